"""Train one hidden layer on distorted MNIST, as Simard et al. (2003) did."""

import argparse
import time
from statistics import mean

import scratchdl as sd


def train_one(train_set: sd.Dataset, epochs: int, seed: int) -> sd.MLP:
    model = sd.MLP(784, 800, 10, activation="relu", loss="cross_entropy", seed=seed)
    distort = sd.Distortion(rotation=12, scale=0.12, shift=1, elastic=0.7, seed=seed)
    batches = sd.Batches(train_set, 256, shuffle=True, transform=distort, seed=seed)
    optimizer = sd.SGD(model.parameters(), lr=0.25, momentum=0.9, weight_decay=2e-5)
    history = sd.train(model, batches, optimizer, epochs, schedule=sd.cosine_decay)
    if history.interrupted:
        raise SystemExit("Stopped early, so there is no result to report.")
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=120)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument(
        "--validate",
        action="store_true",
        help="measure on a held-out sixth of the training set, to choose settings",
    )
    options = parser.parse_args()

    train_set, measured_set = sd.load_mnist()
    if options.validate:
        train_set, measured_set = train_set.split(len(train_set) // 6, seed=1)
    accuracies, lines = [], []
    for seed in options.seeds:
        start = time.perf_counter()
        model = train_one(train_set, options.epochs, seed)
        seconds = time.perf_counter() - start
        accuracies.append(sd.accuracy(model, measured_set))
        lines.append(f"seed {seed}: {accuracies[-1]:.2%} in {seconds:.0f} s")
    kind = "validation" if options.validate else "test"
    print(*lines, f"mean {kind} accuracy {mean(accuracies):.2%}", sep="\n")


if __name__ == "__main__":
    main()
