"""Minibatches of a data set."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from torch import Tensor

from scratchdl._checks import check_count
from scratchdl._random import make_generator
from scratchdl.data.dataset import Dataset, as_dataset

MOST_ROWS = 1000
MOST_VALUES = 800_000  # a thousand digits, or sixteen colour photos of 128 x 128
MOST_TOKENS = 4096  # each becomes a score for every class


class Batches:
    """The `(images, labels)` batches of a data set. Each loop over it is one epoch.

    A data set with real `targets` gives those in place of labels.

    Args:
        dataset: A `Dataset`, a slice of one, or an `(images, labels)` pair.
        batch_size: Examples in a batch. The last batch holds what is left.
        shuffle: Visit the examples in a new random order each epoch. The windows of a
            [`Text`][scratchdl.Text] then start at random positions too.
        transform: Applied to each batch of images, as a
            [`Distortion`][scratchdl.Distortion] is.
        seed: Fixes the sequence of orders.

    Examples:
        >>> train_set, _ = sd.load_mnist(sample=True)
        >>> batches = sd.Batches(train_set, batch_size=900, shuffle=True, seed=1)
        >>> [tuple(images.shape) for images, labels in batches]
        [(900, 1, 28, 28), (900, 1, 28, 28), (200, 1, 28, 28)]
    """

    def __init__(
        self,
        dataset: Dataset | tuple[Any, Any],
        batch_size: int,
        *,
        shuffle: bool = False,
        transform: Callable[[Tensor], Tensor] | None = None,
        seed: int | None = None,
    ) -> None:
        check_count("batch_size, the batch size,", batch_size)
        self.dataset = as_dataset(dataset)
        self.batch_size = int(batch_size)
        self.shuffle, self.transform = shuffle, transform
        self._generator = make_generator(seed)

    def __len__(self) -> int:
        return math.ceil(len(self.dataset) / self.batch_size)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        images, labels = self.dataset.images, self.dataset.targets
        if self.shuffle:
            images, labels, order = self.dataset.shuffled(self._generator)
            order = order.to(labels.device)
        for start in range(0, len(self.dataset), self.batch_size):
            rows = slice(start, start + self.batch_size)
            if self.shuffle:  # index_select is images[chosen], at over twice the speed
                chosen = order[rows]
                batch, answers = (t.index_select(0, chosen) for t in (images, labels))
            else:
                batch, answers = images[rows], labels[rows]
            if self.transform is not None:
                # A slice shares the data set's memory, which must not be changed.
                batch = self.transform(batch if self.shuffle else batch.clone())
            yield batch, answers


def rows_at_once(example: Tensor, at_most: int | None = None) -> int:
    """How many such inputs to evaluate together, so that memory stays flat."""
    room = MOST_VALUES if example.is_floating_point() else MOST_TOKENS
    fitting = room // max(1, example.numel())
    return max(1, min(fitting, MOST_ROWS, at_most or MOST_ROWS))
