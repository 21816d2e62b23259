"""Each loss beside its gradient. All are means over the batch."""

from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._checks import check_share
from scratchdl._targets import (
    check_are_logits,
    check_labels,
    check_one_label_each,
    check_sigmoid_can_reach,
    check_targets_fit,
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
            they are `(n, T)`, and each place counts as an example.

    Returns:
        The loss, shape `()`.

    Examples:
        >>> sd.cross_entropy(torch.zeros(4, 10), torch.tensor([7, 2, 1, 0]))  # log 10
        tensor(2.3026)
    """
    logits, labels = as_tensor(logits), as_tensor(labels)
    check_one_label_each(logits, labels)
    check_labels(labels, logits.shape[-1])
    check_are_logits(logits)
    return -log_softmax(logits).gather(-1, labels.long().unsqueeze(-1)).mean()


class CrossEntropy(Loss):
    r"""Softmax outputs under cross-entropy: the loss named `"cross_entropy"`.

    $$L = -\frac{1}{n} \sum_i \sum_j Y_{ij} \log P_{ij}, \qquad
    \Delta = \frac{1}{n} (P - Y)$$

    In sequences, with logits of shape `(n, T, classes)`, each place is an example.

    Args:
        label_smoothing: The share of each one-hot row of $Y$ that is spread evenly over
            all the classes, so that the model gains nothing by being ever surer.

    Examples:
        >>> loss = sd.CrossEntropy(label_smoothing=0.1)
        >>> loss.forward(torch.zeros(1, 2), torch.tensor([0]))
        (tensor(0.6931), tensor([[-0.4500,  0.4500]]))
    """

    def __init__(self, label_smoothing: float = 0.0) -> None:
        check_share("label_smoothing", label_smoothing)
        self.label_smoothing = float(label_smoothing)

    def forward(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        logits, labels = as_tensor(logits), as_tensor(labels)
        check_one_label_each(logits, labels)
        n, k = labels.numel(), logits.shape[-1]
        log_P = log_softmax(logits)
        Y = one_hot(labels, k).to(log_P.dtype)
        loss = -log_P.gather(-1, labels.long().unsqueeze(-1)).mean()
        if share := self.label_smoothing:
            Y = (1 - share) * Y + share / k
            loss = (1 - share) * loss - share * log_P.mean()
        return loss, (softmax(logits) - Y) / n

    def output(self, logits: Tensor) -> Tensor:
        return softmax(logits)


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
        Y, n = as_targets(targets, A), len(A)
        check_sigmoid_can_reach(targets)
        return squared_error(A, Y), (A - Y) * (2 / n) * sigmoid_derivative(A)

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
        error = logits - as_targets(targets, logits)
        return (error * error).mean(), 2 * error / error.numel()


def as_targets(targets: Tensor, outputs: Tensor) -> Tensor:
    """Y, in the shape of the outputs: real values as they are, and labels one-hot."""
    if targets.is_floating_point():
        return check_targets_fit(outputs, targets)
    check_one_label_each(outputs, targets)
    return one_hot(targets, outputs.shape[-1]).to(outputs.dtype)


LOSSES: dict[str, type[Loss]] = {
    "cross_entropy": CrossEntropy,
    "squared_error": SquaredError,
    "mse": MSE,
}
