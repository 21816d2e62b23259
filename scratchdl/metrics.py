"""Measuring a model on a data set."""

from collections.abc import Callable, Iterator
from typing import Any, SupportsFloat

import torch
from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._targets import (
    are_labels,
    check_labels,
    check_not_nan,
    check_one_label_each,
    most_likely,
)
from scratchdl.bridge.wrapper import as_model, evaluate
from scratchdl.losses import as_targets, squared_error
from scratchdl.model_inputs import each_batch
from scratchdl.models.base import Network
from scratchdl.protocols import Data, Model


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
    r"""Count the rows whose highest output is at the label. A row with a NaN is wrong.

    $$\sum_i \left[\operatorname{argmax}_j A_{ij} = y_i\right]$$

    Args:
        outputs: Logits or probabilities, shape `(n, classes)` or `(n, T, classes)`.
        labels: Class indices, shape `(n,)` or `(n, T)`.

    Examples:
        >>> sd.count_correct(torch.tensor([[0.1, 0.9]]), torch.tensor([1]))
        1
    """
    outputs, labels = as_tensor(outputs, "outputs"), as_tensor(labels, "labels")
    check_one_label_each(outputs, labels)
    highest, answers = outputs.max(dim=-1)
    return int(((answers == labels) & ~highest.isnan()).sum())


def accuracy(model: Callable[[Tensor], Tensor], data: Data) -> float:
    """The share of examples that the model gets right, from 0 to 1.

    Like the other metrics, it runs with autograd off and a module in eval mode, and
    it leaves later shuffles as they would have been. Outputs that are NaN are
    an error. In sequences, each position counts.

    Args:
        model: Anything that maps `(n, ...)` images to `(n, classes)` outputs.
        data: A `Dataset`, a pair of inputs and labels, or batches, as from a
            `DataLoader`. Of `Batches` it takes the whole data set, with no transform.
            Its classes are [matched to the model's by
            name](data.md#where-a-model-meets-data).

    Examples:
        >>> data = sd.Dataset(torch.eye(4), [0, 1, 2, 0])
        >>> sd.accuracy(lambda images: images, data)
        0.75
    """
    return _mean(lambda said, y: (said == y).sum(), _answers(as_model(model), data))


def mean_squared_error(model: Callable[[Tensor], Tensor], data: Data) -> float:
    r"""The squared error, averaged over examples and outputs. Labels count as one-hot.

    $$\text{MSE} = \frac{1}{nk} \sum_i \sum_j (A_{ij} - Y_{ij})^2$$

    Args:
        model: Maps images to outputs $A$, shape `(n, k)`.
        data: As for [`accuracy`][scratchdl.accuracy].

    Examples:
        >>> data = sd.Dataset(torch.eye(2), [0, 0])
        >>> sd.mean_squared_error(lambda images: images, data)
        0.5
    """

    def batch_total(outputs: Tensor, labels: Tensor) -> Tensor:
        n, k = len(outputs), outputs[0].numel()
        return squared_error(outputs, as_targets(labels, outputs)) * n / k

    return _mean(batch_total, ((A, Y) for _, A, Y in _outputs(as_model(model), data)))


def mean_loss(model: Model | torch.nn.Module, data: Data) -> float:
    """The model's own loss, averaged over the examples, with dropout off.

    Args:
        model: Any model that [`train`][scratchdl.train] takes. If yours has no
            `evaluate` method, its `backprop` gives the loss and is then undone.
        data: As for [`accuracy`][scratchdl.accuracy].

    Examples:
        >>> _, test_set = sd.load_mnist(sample=True)
        >>> model = sd.MLP(784, 10, loss="cross_entropy", weight_std=0)
        >>> round(sd.mean_loss(model, test_set), 4)  # log 10
        2.3026
    """
    return loss_and_accuracy(as_model(model), data)[0]


def loss_and_accuracy(model: Any, data: Data) -> tuple[float, float | None]:
    """Both in one pass. Real targets have no accuracy."""
    totals, has_labels = Accumulator(3), True
    for images, targets in each_batch(model, data):
        loss, outputs = evaluate(model, images, targets)
        check_not_nan(outputs)
        has_labels = has_labels and are_labels(outputs, targets)
        correct = (_said(model, images, outputs) == targets).sum() if has_labels else 0
        count = targets.numel() if has_labels else len(targets)
        totals.add(float(loss) * count, correct, count)
    return totals[0] / totals[2], totals[1] / totals[2] if has_labels else None


def confusion_matrix(model: Callable[[Tensor], Tensor], data: Data) -> Tensor:
    """Count how often each class is taken for each other.

    Args:
        model: Maps `(n, ...)` images to `(n, classes)` outputs.
        data: As for [`accuracy`][scratchdl.accuracy].

    Returns:
        Counts of shape `(classes, classes)`: a row for each true class, and a
            column for each prediction, both in the order of `model.classes`.

    Examples:
        >>> sd.confusion_matrix(lambda images: images, sd.Dataset(torch.eye(2), [0, 0]))
        tensor([[1, 1],
                [0, 0]])
    """
    model, counts = as_model(model), torch.tensor(0, device="cpu")
    for images, outputs, labels in _outputs(model, data, needs_labels=True):
        k = outputs.shape[-1]
        cells = (labels.long() * k + _said(model, images, outputs)).flatten()
        counts = counts + cells.bincount(minlength=k * k).reshape(k, k).cpu()
    return counts


def _mean(
    batch_total: Callable[[Tensor, Tensor], SupportsFloat],
    batches: Iterator[tuple[Tensor, Tensor]],
) -> float:
    totals = Accumulator(2)
    for outputs, targets in batches:
        totals.add(batch_total(outputs, targets), len(targets))
    return totals[0] / totals[1]


def _outputs(
    model: Any, data: Data, *, needs_labels: bool = False
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """The inputs, the model's outputs and the targets, batch by batch."""
    for images, targets in each_batch(model, data):
        with torch.no_grad():
            outputs = model(images)
        check_not_nan(outputs)
        if not targets.is_floating_point():
            check_one_label_each(outputs, targets)
            check_labels(targets.cpu(), outputs.shape[-1])
        elif needs_labels:
            raise ValueError(
                "Right and wrong answers need labels that are whole numbers, but this "
                "data has real targets. Measure it with sd.mean_loss(model, data). If "
                "they are class indices, use labels.long()."
            )
        yield images, outputs, targets


def _answers(model: Any, data: Data) -> Iterator[tuple[Tensor, Tensor]]:
    """What the model says and the labels, flat: each position is an example."""
    for images, outputs, labels in _outputs(model, data, needs_labels=True):
        yield _said(model, images, outputs).flatten(), labels.flatten()


def _said(model: Any, images: Tensor, outputs: Tensor) -> Tensor:
    """The highest output. If rounding made a tie, the logits decide, as in predict."""
    highest, said = outputs.max(dim=-1)
    has_ties = (outputs == highest[..., None]).sum() > highest.numel()
    if has_ties and isinstance(model, Network):
        return most_likely(outputs, model.logits(images))
    return said
