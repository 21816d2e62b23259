"""A GPT that learns from a text file, and then writes more like it.

It needs only torch, and uses no autograd. A layer's `forward` returns its
output and a cache. Its `backward` takes G, the loss's gradient for that
output. It sets `.grad` on its parameters, and returns the input's gradient.

Shapes: n windows of T tokens, a width of d, and k tokens in the vocabulary.
"""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

CONTEXT, WIDTH, HEADS, BLOCKS, BATCH_SIZE = 64, 96, 4, 2, 16
LEARNING_RATE, WEIGHT_DECAY, TEMPERATURE = 0.01, 0.1, 0.8


def softmax(Z: Tensor) -> Tensor:
    E = (Z - Z.amax(-1, keepdim=True)).exp()  # shifted, so none overflows
    return E / E.sum(-1, keepdim=True)


def cross_entropy(Z: Tensor, y: Tensor) -> tuple[float, Tensor]:
    """The mean loss of (n, T, k) logits, and its gradient for them."""
    log_P = Z - Z.logsumexp(-1, keepdim=True)
    Y = torch.zeros_like(Z).scatter(-1, y[..., None], 1)  # one-hot rows
    loss = -(Y * log_P).sum().item() / y.numel()
    return loss, (log_P.exp() - Y) / y.numel()


class Embedding:
    """From (n, T) tokens to (n, T, d): a token's row plus its position's."""

    def __init__(self, k: int, context: int, d: int) -> None:
        self.W = torch.randn(k, d) * math.sqrt(2 / d)
        self.positions = torch.randn(context, d) * math.sqrt(2 / d)

    def forward(self, X: Tensor) -> tuple[Tensor, Any]:
        return self.W[X] + self.positions[: X.shape[1]], X

    def backward(self, G: Tensor, X: Tensor) -> Tensor:
        self.W.grad = torch.zeros_like(self.W)
        self.W.grad.index_add_(0, X.flatten(), G.flatten(0, 1))
        self.positions.grad = torch.zeros_like(self.positions)
        self.positions.grad[: X.shape[1]] = G.sum(0)
        return torch.zeros(X.shape)  # a token cannot change by a little


class Linear:
    def __init__(self, d: int, h: int) -> None:
        self.W = torch.randn(h, d) * 0.5 / math.sqrt(d)
        self.b = torch.zeros(h)

    def forward(self, X: Tensor) -> tuple[Tensor, Any]:
        return X @ self.W.T + self.b, X

    def backward(self, G: Tensor, X: Tensor) -> Tensor:
        self.W.grad = G.flatten(0, 1).T @ X.flatten(0, 1)
        self.b.grad = G.sum((0, 1))
        return G @ self.W


class LayerNorm:
    def __init__(self, d: int) -> None:
        self.gamma, self.beta = torch.ones(d), torch.zeros(d)

    def forward(self, X: Tensor) -> tuple[Tensor, Any]:
        centred = X - X.mean(-1, keepdim=True)
        r = ((centred**2).mean(-1, keepdim=True) + 1e-5).sqrt()
        X_hat = centred / r
        return self.gamma * X_hat + self.beta, (X_hat, r)

    def backward(self, G: Tensor, cache: tuple[Tensor, Tensor]) -> Tensor:
        X_hat, r = cache
        self.gamma.grad = (G * X_hat).sum((0, 1))
        self.beta.grad = G.sum((0, 1))
        G_hat = self.gamma * G
        through_r = X_hat * (G_hat * X_hat).mean(-1, keepdim=True)
        return (G_hat - G_hat.mean(-1, keepdim=True) - through_r) / r


class GELU:
    def forward(self, X: Tensor) -> tuple[Tensor, Any]:
        Phi = (1 + (X / math.sqrt(2)).erf()) / 2
        return X * Phi, (X, Phi)

    def backward(self, G: Tensor, cache: tuple[Tensor, Tensor]) -> Tensor:
        X, Phi = cache
        return G * (Phi + X * (-X * X / 2).exp() / math.sqrt(2 * math.pi))


class Attention:
    """From Q, K and V side by side, (n, T, 3d), to (n, T, d)."""

    def __init__(self, heads: int) -> None:
        self.heads = heads

    def forward(self, X: Tensor) -> tuple[Tensor, Any]:
        Q, K, V = map(self.split, X.chunk(3, -1))
        S = Q @ K.mT / math.sqrt(Q.shape[-1])  # (n, heads, T, T)
        is_later = torch.ones(S.shape[-2:], dtype=torch.bool).triu(1)
        P = softmax(S.masked_fill(is_later, -math.inf))
        return self.join(P @ V), (Q, K, V, P)

    def backward(self, G: Tensor, cache: tuple[Tensor, ...]) -> Tensor:
        Q, K, V, P = cache
        G_O = self.split(G)
        G_P, G_V = G_O @ V.mT, P.mT @ G_O
        G_S = P * (G_P - (P * G_P).sum(-1, keepdim=True))
        G_Q = G_S @ K / math.sqrt(Q.shape[-1])
        G_K = G_S.mT @ Q / math.sqrt(Q.shape[-1])
        return torch.cat([self.join(G_Q), self.join(G_K), self.join(G_V)], -1)

    def split(self, X: Tensor) -> Tensor:  # (n, T, d) to (n, heads, T, d_h)
        return X.reshape(*X.shape[:2], self.heads, -1).transpose(1, 2)

    def join(self, X: Tensor) -> Tensor:  # and back
        return X.transpose(1, 2).flatten(2)


class Chain:
    def __init__(self, *layers: Any) -> None:
        self.layers = layers

    def forward(self, X: Tensor) -> tuple[Tensor, Any]:
        caches = []
        for layer in self.layers:
            X, cache = layer.forward(X)
            caches.append(cache)
        return X, caches

    def backward(self, G: Tensor, caches: list[Any]) -> Tensor:
        for layer, cache in zip(self.layers[::-1], caches[::-1], strict=True):
            G = layer.backward(G, cache)  # the chain rule
        return G


class Residual(Chain):
    def forward(self, X: Tensor) -> tuple[Tensor, Any]:
        A, caches = super().forward(X)
        return X + A, caches

    def backward(self, G: Tensor, caches: list[Any]) -> Tensor:
        return G + super().backward(G, caches)


def make_gpt(k: int, context: int, d: int, heads: int, blocks: int) -> Chain:
    parts: list[Any] = [Embedding(k, context, d)]
    for _ in range(blocks):
        attention = Linear(d, 3 * d), Attention(heads), Linear(d, d)
        mlp = Linear(d, 4 * d), GELU(), Linear(4 * d, d)
        parts.append(Residual(LayerNorm(d), *attention))
        parts.append(Residual(LayerNorm(d), *mlp))
    return Chain(*parts, LayerNorm(d), Linear(d, k))


def parameters(layer: Any) -> list[Tensor]:
    if isinstance(layer, Chain):
        return [theta for part in layer.layers for theta in parameters(part)]
    return [held for held in vars(layer).values() if isinstance(held, Tensor)]


def adamw(theta: Any, m: Tensor, v: Tensor, step: int, lr: float) -> None:
    m += 0.1 * (theta.grad - m)  # running means, with betas of 0.9 and 0.99
    v += 0.01 * (theta.grad**2 - v)
    m_hat, v_hat = m / (1 - 0.9**step), v / (1 - 0.99**step)
    theta -= lr * (m_hat / (v_hat.sqrt() + 1e-8) + WEIGHT_DECAY * theta)


def random_windows(ids: Tensor, n: int) -> tuple[Tensor, Tensor]:
    """(n, T) tokens, and as their labels the tokens that come next."""
    starts = torch.randint(len(ids) - CONTEXT, (n, 1))
    windows = ids[starts + torch.arange(CONTEXT + 1)]
    return windows[:, :-1], windows[:, 1:]


def train(gpt: Chain, ids: Tensor, steps: int) -> None:
    cut = len(ids) * 9 // 10
    X_held, y_held = random_windows(ids[cut:], 64)  # held out, to validate
    memory = [(theta, 0 * theta, 0 * theta) for theta in parameters(gpt)]
    for step in range(1, steps + 1):
        X, y = random_windows(ids[:cut], BATCH_SIZE)
        Z, caches = gpt.forward(X)
        loss, delta = cross_entropy(Z, y)
        gpt.backward(delta, caches)
        done = (step - 0.5) / steps  # warm up, then fall in a straight line
        lr = LEARNING_RATE * min(done / 0.05, (1 - done) / 0.95)
        for theta, m, v in memory:
            adamw(theta, m, v, step, lr)
        if step % 200 == 0 or step in (1, steps):
            held_out, _ = cross_entropy(gpt.forward(X_held)[0], y_held)
            print(f"step {step}: loss {loss:.2f}, validation {held_out:.2f}")


def write(gpt: Chain, prompt: list[int], length: int) -> list[int]:
    ids = list(prompt)
    for _ in range(length):
        Z, _ = gpt.forward(torch.tensor([ids[-CONTEXT:]]))
        ids.append(int(torch.multinomial(softmax(Z[0, -1] / TEMPERATURE), 1)))
    return ids[len(prompt) :]


def read(path: Path) -> str:
    not_utf8 = f"{path} is not UTF-8 text. Save it as plain text in UTF-8."
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise SystemExit(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SystemExit(not_utf8) from None
    if "\0" in text:  # UTF-16, or not a text at all
        raise SystemExit(not_utf8)
    if len(text) < (least := 10 * (CONTEXT + 1)):  # a tenth fills a window
        raise SystemExit(f"{path} is too short. It needs {least} characters.")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a GPT, and write.")
    parser.add_argument("file", type=Path, help="a text in UTF-8")
    parser.add_argument("--steps", type=int, default=2000)
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be 1 or more")
    text = read(options.file)
    vocabulary = sorted(set(text))
    token = {character: j for j, character in enumerate(vocabulary)}
    ids = torch.tensor([token[character] for character in text])

    torch.manual_seed(1)
    gpt = make_gpt(len(vocabulary), CONTEXT, WIDTH, HEADS, BLOCKS)
    train(gpt, ids, options.steps)
    written = write(gpt, ids[-CONTEXT:].tolist(), 500)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print("".join(vocabulary[j] for j in written))


if __name__ == "__main__":
    main()
