"""Checking that a model's outputs and their labels or targets go together."""

import math
from typing import Any

from torch import Tensor

IGNORED = -100  # as in PyTorch: the label of a position that is only padding
FOR_REAL_VALUES = (
    "To predict real values, use sd.Dataset(inputs, targets=values) and an "
    'sd.Sequential with loss="mse".'
)
# Noted on what a model answers, since values cannot show that a sigmoid made them.
IS_SQUASHED = "is_squashed"


def check_one_label_each(rows: Tensor, labels: Tensor) -> None:
    """Refuse shapes that broadcasting would turn into a wrong answer."""
    if not rows.is_floating_point() and rows.shape == labels.shape:
        raise ValueError(
            "Expected a score for each class, but these are predictions. Give the "
            "model, or its outputs model(images), in place of model.predict. To count "
            "right predictions, use (predictions == labels).sum()."
        )
    if rows.dim() == 3 and labels.shape == rows.shape[:2]:  # one at each place
        return
    if rows.dim() == 3 and labels.dim() == 2:
        raise ValueError(
            f"Outputs of shape {tuple(rows.shape)} need a label at each place, shape "
            f"{tuple(rows.shape[:2])}, not {tuple(labels.shape)}. The classes must be "
            "on the outputs' last axis."
        )
    if rows.dim() != 2:
        raise ValueError(
            f"Labels need outputs of shape (n, classes), not {tuple(rows.shape)}. End "
            "the model with layers.Flatten() and a layers.Linear to the classes."
        )
    if labels.shape != rows.shape[:1]:
        raise ValueError(
            f"Expected one label for each of {len(rows)} examples, shape "
            f"({len(rows)},), but the labels have shape {tuple(labels.shape)}. "
            "Give class indices; for one-hot rows, use labels.argmax(dim=1). "
            + FOR_REAL_VALUES
        )


def check_labels(labels: Tensor, num_classes: int) -> None:
    if labels.dim() not in (1, 2) or labels.is_floating_point():
        raise ValueError(
            "Labels must be whole numbers of shape (n,) or (n, T), not "
            f"{labels.dtype} of shape {tuple(labels.shape)}. Use labels.long(), "
            f"or labels.argmax(dim=1) for one-hot rows. {FOR_REAL_VALUES}"
        )
    _check_not_empty(labels)
    # Reading a value from a GPU would wait for it; `train` checks those once, first.
    if labels.is_cpu:
        lowest, highest = map(int, labels.aminmax())
        if lowest == IGNORED:
            lowest = int(labels.where(labels != IGNORED, 0).min())
        if lowest < 0 or highest >= num_classes:
            raise ValueError(
                f"Label {lowest if lowest < 0 else highest} is out of range: with "
                f"{num_classes} classes, labels run from 0 to {num_classes - 1}. "
                "Number the classes from 0, and give the model one output for each."
                + (f" {FOR_REAL_VALUES}" if num_classes == 1 else "")
            )


def may_ignore(labels: Tensor) -> bool:
    """Whether any may be `IGNORED`. On a GPU, looking would cost more than allowing."""
    if labels.is_floating_point() or not labels.numel():
        return False
    return not labels.is_cpu or int(labels.min()) < 0


def check_are_probabilities(logits: Tensor, rows: Tensor) -> None:
    fits = rows.shape == logits.shape and rows.dim() > 1 and rows.numel() > 0
    if fits and rows.is_cpu:
        fits = bool(rows.min() >= 0 and (rows.sum(dim=-1) - 1).abs().max() < 0.01)
    if not fits:
        raise ValueError(
            "Labels must be whole numbers, or rows of probabilities that sum to 1, in "
            f"the outputs' shape {tuple(logits.shape)}. These are {rows.dtype} of "
            f"shape {tuple(rows.shape)}. For class indices, use labels.long(). For a "
            'yes or a no at each output, use loss="binary_cross_entropy". '
            + FOR_REAL_VALUES
        )


def as_class_weights(weight: Tensor) -> Tensor:
    if weight.dim() != 1 or not (weight.isfinite() & (weight >= 0)).all():
        raise ValueError(
            "weight must hold one finite number for each class, each 0 or more. A "
            "class with no examples makes 1 / counts infinite: use counts.clamp(min=1)."
        )
    return weight.detach().clone() if weight.is_floating_point() else weight.float()


def check_weight_for_each(weight: Tensor, num_classes: int) -> None:
    if len(weight) != num_classes:
        raise ValueError(
            f"The loss has {len(weight)} class weights, but the model has "
            f"{num_classes} outputs. Give one weight for each."
        )


def as_yes_or_no(outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Y, from 0 to 1 in the outputs' shape, and a mask of the entries that count."""
    _check_not_empty(targets)
    if targets.shape == outputs.shape[:-1] and outputs.shape[-1] == 1:
        targets = targets[..., None]
    if targets.shape != outputs.shape:
        raise ValueError(
            f"Outputs of shape {tuple(outputs.shape)} each need a yes or a no, but the "
            f"targets have shape {tuple(targets.shape)}. Give the model one output for "
            'each. To choose one of several classes, use loss="cross_entropy".'
        )
    counts = targets != IGNORED
    Y = targets.where(counts, 0).to(outputs.dtype)
    if Y.is_cpu and not 0 <= Y.min() <= Y.max() <= 1:
        raise ValueError(
            f"The targets run from {Y.min():g} to {Y.max():g}, but this loss needs 0 "
            "for no and 1 for yes, or a probability between."
        )
    return Y, counts


def _check_not_empty(targets: Tensor) -> None:
    if targets.numel() == 0:
        raise ValueError("The batch is empty. Give at least one example.")


def lined_up(outputs: Tensor, targets: Tensor) -> Tensor:
    """Real targets in the outputs' shape, where they differ only in being flat.

    Outputs of shape (n, 1) less targets of shape (n,) would broadcast to (n, n).
    """
    if not targets.is_floating_point():
        return targets
    are_as_many = len(targets) == len(outputs) and targets.numel() == outputs.numel()
    if are_as_many and min(targets.dim(), outputs.dim()) <= 2:
        targets = targets.reshape(outputs.shape)
    return targets.to(outputs.dtype)


def check_targets_fit(outputs: Tensor, targets: Tensor) -> Tensor:
    _check_not_empty(targets)
    targets = lined_up(outputs, targets)
    if targets.shape != outputs.shape:
        raise ValueError(
            f"Outputs of shape {tuple(outputs.shape)} do not fit real targets of shape "
            f"{tuple(targets.shape)}. Give the model one output for each value to "
            "predict. If the targets are class indices, use labels.long()."
        )
    return targets


def check_sigmoid_can_reach(targets: Tensor) -> None:
    if targets.is_floating_point() and targets.is_cpu:
        lowest, highest = map(float, targets.detach().aminmax())
        if lowest < -0.001 or highest > 1.001:
            raise ValueError(
                f"The targets run from {lowest:g} to {highest:g}, but under "
                '"squared_error" outputs are sigmoids, from 0 to 1. Use an '
                'sd.Sequential with loss="mse".'
            )


def are_labels(outputs: Tensor, targets: Tensor) -> bool:
    """Whether each target names one of the outputs, so that accuracy has a meaning."""
    has_classes = outputs.dim() in (2, 3) and outputs.shape[-1] > 1
    are_whole = not targets.is_floating_point()
    return has_classes and are_whole and targets.shape == outputs.shape[:-1]


def as_answers(outputs: Tensor, logits: Tensor) -> Tensor:
    if outputs is not logits:
        setattr(outputs, IS_SQUASHED, True)
    return outputs


def check_are_logits(logits: Tensor) -> None:
    if hasattr(logits, IS_SQUASHED) or _look_like_probabilities(logits.detach()):
        raise ValueError(
            "cross_entropy takes logits, but these are probabilities, so softmax would "
            "be applied twice. Give it model.logits(images), or use "
            "sd.mean_loss(model, data). A module must not end in a softmax. If they "
            "really are logits, add 1 to them, which leaves the loss the same."
        )


def _look_like_probabilities(rows: Tensor) -> bool:
    if not rows.is_cpu or rows.min() < 0 or rows.equal(rows.round()):
        return False
    return bool(((rows.sum(dim=-1) - 1).abs() < 1e-4).all())


def most_likely(outputs: Tensor, logits: Tensor) -> Tensor:
    """The position of each row's highest output."""
    if outputs.dim() not in (2, 3) or outputs.shape[-1] == 1:
        raise ValueError(
            "predict chooses among classes, with an output for each, but the outputs "
            f"have shape {tuple(outputs.shape)}. For real values, call model(inputs). "
            'For a yes or a no, train with loss="binary_cross_entropy".'
        )
    check_not_nan(outputs)  # argmax would answer all the same
    if logits.shape == outputs.shape:  # a sigmoid rounds all large logits to 1
        is_highest = outputs == outputs.amax(dim=-1, keepdim=True)
        outputs = logits.masked_fill(~is_highest, -math.inf)
    return outputs.argmax(dim=-1)


def check_not_nan(outputs: Tensor) -> None:
    if not outputs.is_meta and outputs.isnan().any():
        raise ValueError(
            "The outputs are NaN for some examples, which so have no answer. If "
            "images.isfinite().all() is false, mend the images: dividing by a standard "
            "deviation of 0 is a common cause. Otherwise training diverged: start from "
            "a new model, with a lower learning rate."
        )


def loss_and_delta(result: Any, loss: object, logits: Tensor) -> tuple[Tensor, Tensor]:
    """What a loss's `forward` returned, if it is what it should be."""
    match result:
        case (Tensor(ndim=0) as value, Tensor(shape=logits.shape) as delta):
            return value, delta.to(logits.dtype)
    raise TypeError(
        f"{loss}'s forward must return two tensors: the mean loss, of shape (), and "
        f"its gradient, of the logits' shape {tuple(logits.shape)}."
    )
