"""Measuring a model on a data set."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, SupportsFloat

import torch
from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._targets import (
    IGNORED,
    are_labels,
    as_yes_or_no,
    check_labels,
    check_not_nan,
    check_one_label_each,
    most_likely,
)
from scratchdl.bridge.wrapper import as_model, evaluate
from scratchdl.losses import BinaryCrossEntropy, CrossEntropy, as_targets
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
    if outputs.shape[-1] == 1:
        raise ValueError(
            "One output is always the highest. For a yes or a no, use sd.accuracy, or "
            "((outputs[:, 0] > 0.5) == labels).sum()."
        )
    highest, answers = outputs.max(dim=-1)
    return int(((answers == labels) & ~highest.isnan()).sum())


def accuracy(model: Callable[[Tensor], Tensor], data: Data) -> float:
    """The share of examples that the model gets right, from 0 to 1.

    Like the other metrics, it runs with autograd off and a module in eval mode, and
    it leaves later shuffles as they would have been. Outputs that are NaN are
    an error. In sequences each position counts, apart from those labelled -100. Under
    binary cross-entropy each output counts.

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
    answers = _answers(as_model(model), data)
    return _mean(((said == truth).sum(), len(truth)) for said, truth, _ in answers)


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
    model = as_model(model)

    def total_and_count(A: Tensor, targets: Tensor) -> tuple[Tensor, Any]:
        if is_binary(model):
            Y, counts = as_yes_or_no(A, targets)
            return (counts * (A - Y) ** 2).sum(), counts.sum()
        Y, share = as_targets(targets, A)
        return ((A - Y) ** 2).sum(), A.numel() * share

    return _mean(total_and_count(A, targets) for _, A, targets in _outputs(model, data))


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
    losses, rights = [], []
    for images, targets in each_batch(model, data):
        loss, outputs = evaluate(model, images, targets)
        check_not_nan(outputs)
        count = float(len(targets))
        if has_answers(model, outputs, targets):
            said, truth = said_and_true(model, outputs, targets, images)
            rights.append(((said == truth).sum(), count := len(truth)))
        count = weighted_count(model, targets, count)
        losses.append((float(loss) * count, count))
    return _mean(losses), _mean(rights) if rights else None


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
    counts = torch.tensor(0, device="cpu")
    for said, truth, k in _answers(as_model(model), data):
        cells = (truth * k + said).bincount(minlength=k * k)
        counts = counts + cells.reshape(k, k).cpu()
    return counts


def weighted_count(model: Any, targets: Tensor, count: float) -> float:
    """What a batch's loss was divided by: `count`, or the sum of its class weights."""
    loss = getattr(model, "loss", None)
    weight = loss.weight if isinstance(loss, CrossEntropy) else None
    if weight is None or targets.is_floating_point():
        return count
    return float(weight.to(targets.device)[targets[targets != IGNORED].long()].sum())


def is_binary(model: Any) -> bool:
    return isinstance(getattr(model, "loss", None), BinaryCrossEntropy)


def has_answers(model: Any, outputs: Tensor, targets: Tensor) -> bool:
    """Whether an output is right or wrong, so that accuracy has a meaning."""
    return is_binary(model) or are_labels(outputs, targets)


def said_and_true(
    model: Any, outputs: Tensor, targets: Tensor, images: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The model's answers and the right ones, both flat, without any padding.

    Where rounding has made a tie, the logits of the `images` decide, as in `predict`.
    """
    if is_binary(model):
        Y, counts = as_yes_or_no(outputs, targets)
        return (outputs > 0.5)[counts].long(), (Y > 0.5)[counts].long()
    highest, said = outputs.max(dim=-1)
    if images is not None and isinstance(model, Network):
        has_ties = (outputs == highest[..., None]).sum() > highest.numel()
        said = most_likely(outputs, model.logits(images)) if has_ties else said
    counts = targets != IGNORED
    return said[counts], targets[counts].long()


def _mean(totals_and_counts: Iterable[tuple[SupportsFloat, SupportsFloat]]) -> float:
    sums = Accumulator(2)
    for total, count in totals_and_counts:
        sums.add(total, count)
    if sums[1] == 0:
        raise ValueError("Every label is -100 or has no weight, so nothing counts.")
    return sums[0] / sums[1]


def _outputs(model: Any, data: Data) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """The inputs, the model's outputs and the targets, batch by batch."""
    for images, targets in each_batch(model, data):
        with torch.no_grad():
            outputs = model(images)
        check_not_nan(outputs)
        if not targets.is_floating_point() and not is_binary(model):
            check_one_label_each(outputs, targets)
            check_labels(targets.cpu(), outputs.shape[-1])
        yield images, outputs, targets


def _answers(model: Any, data: Data) -> Iterator[tuple[Tensor, Tensor, int]]:
    """What the model says, what is true, and the number of classes."""
    for images, outputs, targets in _outputs(model, data):
        if targets.is_floating_point() and not is_binary(model):
            raise ValueError(
                "Right and wrong answers need labels that are whole numbers, but this "
                "data has real targets. Measure it with sd.mean_loss(model, data). If "
                "they are class indices, use labels.long()."
            )
        k = 2 if is_binary(model) else outputs.shape[-1]
        yield *said_and_true(model, outputs, targets, images), k
