"""Each loss beside its gradient. All are means over the batch."""

from typing import Any

import torch
from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._checks import check_share
from scratchdl._targets import (
    IGNORED,
    as_class_weights,
    as_yes_or_no,
    check_are_logits,
    check_are_probabilities,
    check_labels,
    check_one_label_each,
    check_sigmoid_can_reach,
    check_targets_fit,
    check_weight_for_each,
    may_ignore,
)
from scratchdl._util import describe
from scratchdl.functional import (
    log_softmax,
    one_hot,
    sigmoid,
    sigmoid_derivative,
    softmax,
)


class Loss:
    """The base of every loss. To write your own, give it `forward`.

    Examples:
        >>> class Absolute(sd.Loss):
        ...     def forward(self, logits, targets):
        ...         error = logits - targets
        ...         return error.abs().mean(), error.sign() / error.numel()
        >>> bool(sd.check_loss(Absolute(), torch.randn(8, 2), torch.randn(8, 2)))
        True
    """

    def forward(self, logits: Tensor, targets: Tensor, /) -> tuple[Tensor, Tensor]:
        r"""Compute the loss and its gradient.

        Args:
            logits: $Z$, what the last layer gives, shape `(n, ...)`.
            targets: Class indices of shape `(n,)` or `(n, T)`, or real values. Those
                arrive in the shape of the logits if as many, and either is flat.

        Returns:
            $L$, the mean over the batch, and $\Delta = \partial L / \partial Z$.
        """
        raise NotImplementedError(
            f"{type(self).__name__} needs a method forward(self, logits, targets)."
        )

    def output(self, logits: Tensor) -> Tensor:
        """What a model answers under this loss. By default, the logits themselves."""
        return logits

    def __repr__(self) -> str:
        return describe(self)


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    r"""The mean of minus the log-probability of the right class.

    $$L = -\frac{1}{n} \sum_i \log P_{i, y_i}, \qquad P = \operatorname{softmax}(Z)$$

    Args:
        logits: $Z$, the scores before softmax, shape `(n, classes)`. Take them from
            `model.logits(images)`: `model(images)` is $P$, which is refused here.
        labels: $y$, class indices, shape `(n,)`. For logits of shape `(n, T, classes)`
            they are `(n, T)`, and each position counts as an example. The label -100
            is left out. Rows of probabilities are targets too.

    Returns:
        The loss, shape `()`.

    Examples:
        >>> sd.cross_entropy(torch.zeros(4, 10), torch.tensor([7, 2, 1, 0]))  # log 10
        tensor(2.3026)
    """
    logits, labels = as_tensor(logits), as_tensor(labels)
    if labels.is_floating_point() or may_ignore(labels):
        loss = CrossEntropy().forward(logits, labels)[0]
        check_are_logits(logits)
        return loss
    check_one_label_each(logits, labels)
    check_labels(labels, logits.shape[-1])
    check_are_logits(logits)
    return -log_softmax(logits).gather(-1, labels.long().unsqueeze(-1)).mean()


class CrossEntropy(Loss):
    r"""Softmax outputs under cross-entropy: the loss named `"cross_entropy"`.

    $$L = -\frac{1}{n} \sum_i \sum_j Y_{ij} \log P_{ij}, \qquad
    \Delta = \frac{1}{n} (P - Y)$$

    In sequences, with logits of shape `(n, T, classes)`, each position is an example.
    A label of -100 marks padding, which counts neither in the sum nor in $n$. Rows of
    probabilities, or soft targets, may stand in for the labels, and are then $Y$.

    Args:
        label_smoothing: The share of each one-hot row of $Y$ that is spread evenly over
            all the classes, so that the model gains nothing by being ever surer.
        weight: A factor for each class, by which its column of $Y$ is multiplied, so
            that a rare class can count for more. As in PyTorch, $n$ is then the sum
            of the labels' weights.

    Examples:
        >>> loss = sd.CrossEntropy(label_smoothing=0.1)
        >>> loss.forward(torch.zeros(1, 2), torch.tensor([0]))
        (tensor(0.6931), tensor([[-0.4500,  0.4500]]))
    """

    weight: Tensor | None = None

    def __init__(self, label_smoothing: float = 0.0, *, weight: Any = None) -> None:
        check_share("label_smoothing", label_smoothing)
        self.label_smoothing = float(label_smoothing)
        if weight is not None:
            self.weight = as_class_weights(as_tensor(weight, "class weights"))

    def forward(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        logits, labels = as_tensor(logits), as_tensor(labels)
        if self.weight is not None or labels.is_floating_point() or may_ignore(labels):
            return self._with_uneven_rows(logits, labels)
        check_one_label_each(logits, labels)
        n, k = labels.numel(), logits.shape[-1]
        log_P = log_softmax(logits)
        Y = one_hot(labels, k).to(log_P.dtype)
        loss = -log_P.gather(-1, labels.long().unsqueeze(-1)).mean()
        if share := self.label_smoothing:
            Y = (1 - share) * Y + share / k
            loss = (1 - share) * loss - share * log_P.mean()
        return loss, (softmax(logits) - Y) / n

    def _with_uneven_rows(
        self, logits: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The same for any Y. A row's sum m is then not always 1: n Δ = m P - Y."""
        k, log_P = logits.shape[-1], log_softmax(logits)
        w = log_P.new_ones(k) if self.weight is None else self.weight.to(log_P)
        check_weight_for_each(w, k)
        if labels.is_floating_point():
            check_are_probabilities(logits, labels)
            Y, n = labels.to(log_P.dtype), log_P.new_tensor(labels.numel() // k)
        else:
            check_one_label_each(logits, labels)
            Y = one_hot(labels, k).to(log_P.dtype)  # a row of zeros for padding
            n = (Y * w).sum()
        n = n.where(n > 0, 1)  # with nothing to count, the loss is 0
        share = self.label_smoothing
        Y = w * ((1 - share) * Y + share * Y.mean(dim=-1, keepdim=True))
        m = Y.sum(dim=-1, keepdim=True)
        return -(Y * log_P.where(Y > 0, 0)).sum() / n, (m * softmax(logits) - Y) / n

    def output(self, logits: Tensor) -> Tensor:
        return softmax(logits)


class BinaryCrossEntropy(Loss):
    r"""A sigmoid for each output, under cross-entropy: the loss named
    `"binary_cross_entropy"`. Each output is a yes or a no by itself, so an example may
    have several labels. As in `torch.nn.BCEWithLogitsLoss`, the mean is over all $nk$
    entries.

    $$\begin{aligned}
    L &= -\frac{1}{nk} \sum_{i,j} \big(Y_{ij} \log A_{ij} \\
    &\qquad + (1 - Y_{ij}) \log(1 - A_{ij})\big) \\
    A &= \sigma(Z), \qquad \Delta = \frac{1}{nk} (A - Y)
    \end{aligned}$$

    It takes targets from 0 to 1 in the outputs' shape or, for one output, the labels 0
    and 1. An entry of -100 is left out.

    Examples:
        >>> sd.BinaryCrossEntropy().forward(torch.zeros(1, 2), torch.tensor([[1.0, 0]]))
        (tensor(0.6931), tensor([[-0.2500,  0.2500]]))
    """

    def forward(self, logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        Z = as_tensor(logits)
        Y, counts = as_yes_or_no(Z, as_tensor(targets))
        n = counts.sum().clamp(min=1)
        # log(1 + e^Z) - Y Z is the same loss, and cannot overflow in this form.
        losses = torch.logaddexp(Z, torch.zeros_like(Z)) - Y * Z
        return (counts * losses).sum() / n, counts * (sigmoid(Z) - Y) / n

    def output(self, logits: Tensor) -> Tensor:
        return sigmoid(logits)


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    r"""Squared error, summed over the classes and averaged over the batch.

    $$L = \frac{1}{n} \sum_i \sum_j (A_{ij} - Y_{ij})^2$$

    [`mean_squared_error`][scratchdl.mean_squared_error] averages over the classes
    too, so with ten classes it is a tenth of this.

    Args:
        outputs: $A$, shape `(n, classes)`.
        targets: $Y$, one-hot rows, shape `(n, classes)`.

    Returns:
        The loss, shape `()`.

    Examples:
        >>> targets = sd.one_hot(torch.tensor([0]), 2)
        >>> sd.squared_error(torch.tensor([[0.5, 0.5]]), targets)
        tensor(0.5000)
    """
    outputs, targets = as_tensor(outputs), as_tensor(targets)
    if outputs.shape != targets.shape:
        raise ValueError(
            f"Outputs of shape {tuple(outputs.shape)} need targets of that shape, "
            f"not {tuple(targets.shape)}. sd.one_hot turns labels into targets."
        )
    error = outputs - targets
    return (error * error).sum() / outputs.shape[0]


class SquaredError(Loss):
    r"""Sigmoid outputs under [`squared_error`][scratchdl.squared_error]: the loss named
    `"squared_error"`. It takes labels, or real targets from 0 to 1.

    $$A = \sigma(Z), \qquad \Delta = \frac{2}{n} (A - Y) \odot A \odot (1 - A)$$

    Examples:
        >>> sd.SquaredError().forward(torch.zeros(1, 2), torch.tensor([0]))
        (tensor(0.5000), tensor([[-0.2500,  0.2500]]))
    """

    def forward(self, logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        A, targets = sigmoid(logits), as_tensor(targets)
        (Y, share), n = as_targets(targets, A), len(A)
        check_sigmoid_can_reach(targets)
        delta = (A - Y) * (2 / (n * share)) * sigmoid_derivative(A)
        return squared_error(A, Y) / share, delta

    def output(self, logits: Tensor) -> Tensor:
        return sigmoid(logits)


class MSE(Loss):
    r"""Linear outputs under the mean squared error, for regression: the loss named
    `"mse"`. As in `torch.nn.MSELoss`, the mean is over all $nk$ entries.

    $$L = \frac{1}{nk} \sum_i \sum_j (Z_{ij} - Y_{ij})^2, \qquad
    \Delta = \frac{2}{nk} (Z - Y)$$

    Examples:
        >>> sd.MSE().forward(torch.tensor([[3.0]]), torch.tensor([[1.0]]))
        (tensor(4.), tensor([[4.]]))
    """

    def forward(self, logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        logits, targets = as_tensor(logits), as_tensor(targets)
        Y, share = as_targets(targets, logits)
        error = logits - Y
        return (error * error).mean() / share, 2 * error / (error.numel() * share)


def as_targets(targets: Tensor, outputs: Tensor) -> tuple[Tensor, Any]:
    """Y in the outputs' shape, and the share of it that is not padding.

    Real values stay as they are, and labels become one-hot rows.
    """
    if targets.is_floating_point():
        return check_targets_fit(outputs, targets), 1
    check_one_label_each(outputs, targets)
    Y = one_hot(targets, outputs.shape[-1]).to(outputs.dtype)
    if not may_ignore(targets):
        return Y, 1
    counts = targets != IGNORED
    Y = Y.where(counts[..., None], outputs.detach())  # so that padding has no error
    return Y, counts.sum().clamp(min=1).to(Y.dtype) / counts.numel()


LOSSES: dict[str, type[Loss]] = {
    "cross_entropy": CrossEntropy,
    "squared_error": SquaredError,
    "mse": MSE,
    "binary_cross_entropy": BinaryCrossEntropy,
}
