"""Small runs, as the arguments of `train`. As a script, it trains one and saves it."""

import random
import signal
import sys
from collections import deque
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import scratchdl as sd
from scratchdl import layers

STEPS_AN_EPOCH = 4


def pictures(seed=0):
    """Made of whole numbers, so that they are the same on every processor."""
    generator = torch.Generator().manual_seed(seed)
    images = torch.randint(9, (14, 1, 6, 6), generator=generator) / 8
    return images, torch.arange(14) % 3


def everything(seed=1, lr=0.05, p=0.2, batch_size=4, data_seed=0, units=3):
    model = sd.Sequential(
        layers.Conv2d(1, units, 3),
        layers.BatchNorm(units),
        layers.ReLU(),
        layers.Flatten(),
        layers.Dropout(p),
        layers.Linear(16 * units, 3),
        seed=seed,
    )
    distort = sd.Distortion(rotation=10, elastic=0.5, seed=1)
    data = sd.Dataset(*pictures(data_seed))
    matrices = [p for p in model.parameters() if p.dim() > 1]
    others = [p for p in model.parameters() if p.dim() == 1]
    groups = [{"params": matrices}, {"params": others, "weight_decay": 0, "lr": 0.01}]
    return {
        "model": model,
        "batches": sd.Batches(
            data, batch_size, shuffle=True, transform=distort, seed=1
        ),
        "optimizer": sd.AdamW(groups, lr),
        "epochs": 6,
        "validation_set": sd.Dataset(*pictures(7)),
        "patience": 3,
        "schedule": sd.warm_up(),
        "clip": 1.0,
    }


def text():
    data = sd.Text("to be, or not to be: that is the question " * 2, context=5)
    k = len(data.classes)
    embedding, output = layers.Embedding(k, 4), layers.Linear(4, k)
    output.weight = embedding.weight
    parts = layers.LSTM(4, 4), layers.Dropout(0.1), layers.SelfAttention(4, 2, True)
    model = sd.Sequential(embedding, *parts, output, seed=1)
    return {
        "model": model,
        "batches": sd.Batches(data, 4, shuffle=True, seed=1),
        "optimizer": sd.SGD(model.parameters(), 0.1, momentum=0.9),
        "epochs": 3,
    }


def all_of_torchs():
    """Its randomness is the global generators', and a callback steps its scheduler."""

    def collate(examples):
        images, labels = torch.utils.data.default_collate(examples)
        return images + random.random() + np.random.rand(), labels

    torch.manual_seed(1), np.random.seed(1), random.seed(1)
    model = nn.Sequential(
        nn.Flatten(), nn.BatchNorm1d(36), nn.Dropout(), nn.Linear(36, 3)
    )
    optimizer = torch.optim.Adam(model.parameters(), 0.05)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
    data = TensorDataset(*pictures())
    return {
        "model": model,
        "batches": DataLoader(data, 4, shuffle=True, collate_fn=collate),
        "optimizer": optimizer,
        "epochs": 4,
        "on_epoch": partial(lambda all_of, history: all_of[0].step(), [scheduler]),
    }


class HomeMade:
    def __init__(self, parameters):
        self.parameters, self.lr, self.count = parameters, 0.1, 0
        self.by_id, self.by_tensor, self.latest = {}, {}, deque(maxlen=2)
        self.first, self.seen = None, set()

    def step(self):
        self.count += 1 + len(self.seen)
        self.seen.add(len(self.latest))
        self.latest.append(self.count)
        if self.first is None:
            self.first = [p.grad.clone() for p in self.parameters]
        for p, first in zip(self.parameters, self.first, strict=True):
            self.by_id[id(p)] = 0.9 * self.by_id.get(id(p), 0) + p.grad
            self.by_tensor[p] = 0.5 * self.by_tensor.get(p, 0) + first
            p -= self.lr * (self.by_id[id(p)] + self.by_tensor[p]) / sum(self.latest)


def a_learners_own():
    """It keeps its state in closures and plain attributes, and has real targets."""
    generator, numpys, calls = (
        torch.Generator().manual_seed(1),
        np.random.default_rng(1),
        0,
    )

    def noisy(images):
        nonlocal calls
        calls += 1
        rows = [x + torch.rand(x.shape, generator=generator) for x in images]
        return torch.stack(rows) + numpys.random() / calls

    def halve(history):
        optimizer.lr /= 2

    model = sd.Sequential(layers.Flatten(), layers.Linear(36, 1), loss="mse", seed=1)
    optimizer = HomeMade(model.parameters())
    optimizer.lr = 0.01
    images, _ = pictures()
    data = sd.Dataset(images, targets=images.mean(dim=(1, 2, 3)))
    return {
        "model": model,
        "batches": sd.Batches(data, 4, transform=noisy),
        "optimizer": optimizer,
        "epochs": 3,
        "on_epoch": halve,
    }


def listed():
    model = sd.MLP(36, 4, 3, seed=1)
    return {
        "model": model,
        "batches": list(sd.Batches(pictures(), 4)),
        "optimizer": sd.Adam(model.parameters(), 0.1),
        "epochs": 3,
        "test_set": pictures(7),
    }


def press_ctrl_c(monkeypatch, step, times=1, number=signal.SIGINT):
    """As the loop takes that step, before it has been noted."""
    from scratchdl.training.run import Run

    note_step, steps = Run.note_step, iter(range(1, 10**6))

    def pressing(*arguments):
        for _ in range(times * (next(steps) == step)):
            signal.raise_signal(number)
        note_step(*arguments)

    monkeypatch.setattr(Run, "note_step", pressing)


if __name__ == "__main__":
    run = everything() | {"epochs": 40, "patience": None}
    sd.train(**run, checkpoint=sys.argv[1])
    sd.save(run["model"], sys.argv[2])
