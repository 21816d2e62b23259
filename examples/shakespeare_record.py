"""Train an LSTM on Tiny Shakespeare, and measure its loss on the last tenth."""

import argparse
import time
from collections.abc import Iterator
from statistics import mean
from typing import Any

import torch
from torch import Tensor

import scratchdl as sd
from scratchdl import layers

CONTEXT, BATCH_SIZE, STEPS_AN_EPOCH = 128, 24, 300
UNITS, DROPOUT, LR, WEIGHT_DECAY = 384, 0.15, 0.01, 0.3


class RandomWindows:
    """Batches of windows that start at random positions, 300 to an epoch.

    Shuffled `sd.Batches` would do as well, but these draws gave the recorded results.
    """

    def __init__(self, data: sd.Text, seed: int) -> None:
        self.windows = data.images.flatten().unfold(0, CONTEXT + 1, 1)  # all, as views
        self.generator = torch.Generator().manual_seed(seed)

    def __len__(self) -> int:
        return STEPS_AN_EPOCH

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        shape = STEPS_AN_EPOCH, BATCH_SIZE
        for starts in torch.randint(len(self.windows), shape, generator=self.generator):
            batch = self.windows[starts]
            yield batch[:, :-1], batch[:, 1:]


def train_one(data: sd.Text, epochs: int, seed: int) -> sd.Sequential:
    k = len(data.classes)
    model = sd.Sequential(
        layers.Embedding(k, 64),
        layers.LayerNorm(64),
        layers.LSTM(64, UNITS),
        layers.Dropout(DROPOUT),
        layers.Linear(UNITS, k),
        seed=seed,
    )
    matrices = [p for p in model.parameters() if p.dim() > 1]
    others = [p for p in model.parameters() if p.dim() == 1]
    groups: list[dict[str, Any]] = [
        {"params": matrices},
        {"params": others, "weight_decay": 0},
    ]
    optimizer = sd.AdamW(groups, LR, betas=(0.9, 0.99), weight_decay=WEIGHT_DECAY)
    batches, schedule = RandomWindows(data, seed), sd.warm_up(0.05, lambda t: 1 - t)
    history = sd.train(model, batches, optimizer, epochs, schedule=schedule, clip=1.0)
    if history.interrupted:
        raise SystemExit("Stopped early, so there is no result to report.")
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=10, help="of 300 steps each")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument(
        "--validate",
        action="store_true",
        help="measure on the end of the first nine tenths, to choose settings",
    )
    options = parser.parse_args()

    data = sd.Text(sd.load_shakespeare(), CONTEXT)
    train_set, measured_set = data.split(len(data) // 10)
    if options.validate:
        train_set, measured_set = train_set.split(len(train_set) // 20)
    losses = []
    for seed in options.seeds:
        start = time.process_time()
        model = train_one(train_set, options.epochs, seed)
        seconds = time.process_time() - start
        losses.append(sd.mean_loss(model, measured_set))
        print(f"seed {seed}: {losses[-1]:.4f} in {seconds:.0f} s of processor time")
    kind = "validation" if options.validate else "test"
    print(f"mean {kind} loss {mean(losses):.4f}, in nats a character")


if __name__ == "__main__":
    main()
