"""A transformer's and an LSTM's training step beside torch.nn's."""

from statistics import median

import torch
from torch import nn
from torch.nn import functional as F

import scratchdl as sd
from scratchdl import layers
from tests.benchmarks.turns import take_turns

LETTERS, CONTEXT, STEPS_A_TURN = 65, 64, 3
BLOCKS, WIDTH, HEADS = 4, 128, 4  # nanoGPT's network for a CPU
EMBEDDING, UNITS = 48, 192  # the LSTM's


def our_transformer(d=WIDTH):
    def block():
        attention = layers.SelfAttention(d, HEADS, causal=True)
        mlp = layers.Linear(d, 4 * d), layers.GELU(), layers.Linear(4 * d, d)
        return (
            layers.Residual(layers.LayerNorm(d), attention),
            layers.Residual(layers.LayerNorm(d), *mlp),
        )

    embedding, output = layers.Embedding(LETTERS, d), layers.Linear(d, LETTERS)
    output.weight = embedding.weight
    blocks = [half for _ in range(BLOCKS) for half in block()]
    start = embedding, layers.Positions(CONTEXT, d)
    return sd.Sequential(*start, *blocks, layers.LayerNorm(d), output, seed=1)


class Block(nn.Module):
    def __init__(self, d):
        super().__init__()
        self.norm = nn.LayerNorm(d)
        self.in_proj, self.out_proj = nn.Linear(d, 3 * d), nn.Linear(d, d)
        self.mlp = nn.Sequential(
            nn.LayerNorm(d), nn.Linear(d, 4 * d), nn.GELU(), nn.Linear(4 * d, d)
        )

    def forward(self, X):
        QKV = self.in_proj(self.norm(X)).chunk(3, dim=-1)
        Q, K, V = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in QKV)
        heads = F.scaled_dot_product_attention(Q, K, V, is_causal=True)
        X = X + self.out_proj(heads.transpose(1, 2).flatten(2))
        return X + self.mlp(X)


class TorchTransformer(nn.Module):
    def __init__(self, d=WIDTH):
        super().__init__()
        self.embedding = nn.Embedding(LETTERS, d)
        self.positions = nn.Embedding(CONTEXT, d)
        self.rest = nn.Sequential(
            *(Block(d) for _ in range(BLOCKS)), nn.LayerNorm(d), nn.Linear(d, LETTERS)
        )
        self.rest[-1].weight = self.embedding.weight

    def forward(self, tokens):
        return self.rest(self.embedding(tokens) + self.positions.weight)


def our_lstm():
    return sd.Sequential(
        layers.Embedding(LETTERS, EMBEDDING),
        layers.LSTM(EMBEDDING, UNITS),
        layers.Linear(UNITS, LETTERS),
        seed=1,
    )


class TorchLSTM(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(LETTERS, EMBEDDING)
        self.lstm = nn.LSTM(EMBEDDING, UNITS, batch_first=True)
        self.output = nn.Linear(UNITS, LETTERS)

    def forward(self, tokens):
        return self.output(self.lstm(self.embedding(tokens))[0])


def steps_from_the_same_weights(model, module):
    """For each, a function that takes a step of AdamW and returns the loss."""
    ours, theirs = model.parameters(), list(module.parameters())
    for source, target in zip(ours, theirs, strict=True):
        target.detach().copy_(source)
    settings = {"lr": 1e-3, "weight_decay": 0.1}
    our_adam = sd.AdamW(ours, **settings)
    their_adam = torch.optim.AdamW(theirs, **settings)

    def our_step(tokens, labels):
        loss, _ = model.backprop(tokens, labels)
        our_adam.step()
        return loss.item()

    def their_step(tokens, labels):
        their_adam.zero_grad()
        loss = F.cross_entropy(module(tokens).flatten(0, 1), labels.flatten())
        loss.backward()
        their_adam.step()
        return loss.item()

    return our_step, their_step


RACES = {
    "Transformer, 4 blocks of 128": (our_transformer, TorchTransformer, 12),
    "LSTM of 192": (our_lstm, TorchLSTM, 32),
}


def random_batch(n):
    tokens = torch.randint(LETTERS, (n, CONTEXT + 1))
    return tokens[:, :-1], tokens[:, 1:]


def race(steps, batch_size, rounds):
    """The typical seconds that each takes for a step, once their losses agree."""

    def turn(step):
        return lambda: [step(*random_batch(batch_size)) for _ in range(STEPS_A_TURN)]

    batch = random_batch(batch_size)
    for _ in range(2):  # the second loss shows that the first update was the same too
        first, *others = (step(*batch) for step in steps)
        for loss in others:
            torch.testing.assert_close(loss, first, atol=0, rtol=1e-3)
    seconds, _ = take_turns(dict(enumerate(map(turn, steps))), 1 + rounds)
    return [median(times[1:]) / STEPS_A_TURN for times in seconds.values()]


def report(rounds):
    print("\n| A step with AdamW | Batch | Ours, ms | `torch.nn`, ms | Ours over it |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, (make_ours, make_theirs, n) in RACES.items():
        steps = steps_from_the_same_weights(make_ours(), make_theirs())
        ours, theirs = race(steps, n, rounds)
        times = f"{ours * 1000:.1f} | {theirs * 1000:.1f} | {ours / theirs:.2f}"
        print(f"| {name} | {n} × {CONTEXT} | {times} |")
