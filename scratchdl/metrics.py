"""Measuring a model on a data set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, SupportsFloat

import torch
from torch import Tensor

from scratchdl._checks import check_labels, check_one_label_each
from scratchdl.autograd import device_of, in_mode
from scratchdl.data.batches import Batches
from scratchdl.data.dataset import Dataset
from scratchdl.functional import one_hot
from scratchdl.losses import squared_error

Data = Dataset | Iterable[Sequence[Tensor]]

EVALUATION_BATCH_SIZE = 1000  # memory stays flat however large the data set is


class Accumulator:
    """Running sums of several numbers at once.

    Args:
        count: How many sums to keep.

    Examples:
        >>> totals = sd.Accumulator(2)
        >>> totals.add(90, 100)  # correct, seen
        >>> totals.add(10, 25)
        >>> totals[0] / totals[1]
        0.8
    """

    def __init__(self, count: int) -> None:
        self._sums = [0.0] * count

    def add(self, *values: SupportsFloat) -> None:
        """Add one value to each sum."""
        if len(values) != len(self._sums):
            raise ValueError(f"Expected {len(self._sums)} values, got {len(values)}.")
        self._sums = [s + float(v) for s, v in zip(self._sums, values, strict=True)]

    def __getitem__(self, index: int) -> float:
        return self._sums[index]


def count_correct(outputs: Tensor, labels: Tensor) -> int:
    r"""Count the rows whose highest output is at the label.

    $$\sum_i \left[\operatorname{argmax}_j A_{ij} = y_i\right]$$

    Args:
        outputs: Logits or probabilities, shape `(n, classes)`.
        labels: Class indices, shape `(n,)`.

    Examples:
        >>> sd.count_correct(torch.tensor([[0.1, 0.9]]), torch.tensor([1]))
        1
    """
    check_one_label_each(outputs, labels)
    return int((outputs.argmax(dim=1) == labels).sum())


def accuracy(model: Callable[[Tensor], Tensor], data: Data) -> float:
    """The share of examples that the model gets right, from 0 to 1.

    Like the other metrics, it runs with autograd off and a module in eval mode, and
    it leaves later shuffles as they would have been.

    Args:
        model: Anything that maps `(n, ...)` images to `(n, classes)` outputs.
        data: A `Dataset`, or batches of `(images, labels)` such as a `DataLoader`.
            Of `Batches` it takes the whole data set, with no transform.

    Examples:
        >>> data = sd.Dataset(torch.eye(4), [0, 1, 2, 0])
        >>> sd.accuracy(lambda images: images, data)
        0.75
    """
    return _mean(count_correct, model, data)


def mean_squared_error(model: Callable[[Tensor], Tensor], data: Data) -> float:
    r"""The squared error against one-hot targets, averaged over examples and classes.

    $$\text{MSE} = \frac{1}{nk} \sum_i \sum_j (A_{ij} - Y_{ij})^2$$

    Args:
        model: Maps images to outputs $A$ between 0 and 1, shape `(n, k)`.
        data: As for [`accuracy`][scratchdl.accuracy].

    Examples:
        >>> data = sd.Dataset(torch.eye(2), [0, 0])
        >>> sd.mean_squared_error(lambda images: images, data)
        0.5
    """

    def batch_total(outputs: Tensor, labels: Tensor) -> Tensor:
        n, k = outputs.shape
        return squared_error(outputs, one_hot(labels, k)) * n / k

    return _mean(batch_total, model, data)


def confusion_matrix(model: Callable[[Tensor], Tensor], data: Data) -> Tensor:
    """Count how often each class is taken for each other.

    Args:
        model: Maps `(n, ...)` images to `(n, classes)` outputs.
        data: As for [`accuracy`][scratchdl.accuracy].

    Returns:
        Counts of shape `(classes, classes)`: a row for each true class, and a
            column for each prediction.

    Examples:
        >>> sd.confusion_matrix(lambda images: images, sd.Dataset(torch.eye(2), [0, 0]))
        tensor([[1, 1],
                [0, 0]])
    """
    counts = torch.tensor(0)
    for outputs, labels in _outputs(model, data):
        k = outputs.shape[1]
        cells = labels.long() * k + outputs.argmax(dim=1)
        counts = counts + cells.bincount(minlength=k * k).reshape(k, k).cpu()
    return counts


def _mean(
    batch_total: Callable[[Tensor, Tensor], SupportsFloat], model: Any, data: Data
) -> float:
    totals = Accumulator(2)
    for outputs, labels in _outputs(model, data):
        totals.add(batch_total(outputs, labels), len(labels))
    return totals[0] / totals[1]


def _outputs(model: Any, data: Data) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield the model's outputs and the labels, batch by batch."""
    device, is_empty = device_of(model), True
    with _shuffles_untouched(data):
        for images, labels in _batches(data):
            with torch.no_grad(), in_mode(model, training=False):
                outputs = model(images.to(device))
            check_labels(labels.cpu(), outputs.shape[1])
            is_empty = False
            yield outputs, labels.to(device)
    if is_empty:
        raise ValueError("The data is empty. Give at least one example to evaluate.")


def _batches(data: Data) -> Iterable[Sequence[Tensor]]:
    if isinstance(data, Batches):
        data = data.dataset
    if isinstance(data, torch.utils.data.Dataset) and not isinstance(
        data, torch.utils.data.IterableDataset
    ):
        return Batches(data, EVALUATION_BATCH_SIZE, seed=0)
    return data


@contextmanager
def _shuffles_untouched(data: Data) -> Iterator[None]:
    """Undo a DataLoader's random draws: it makes one even when it does not shuffle."""
    generator = getattr(data, "generator", None) or torch.default_generator
    state = generator.get_state()
    try:
        yield
    finally:
        generator.set_state(state)
