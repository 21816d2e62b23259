"""Each loss beside its gradient. Both are means over the batch."""

from torch import Tensor

from scratchdl._checks import check_labels, check_one_label_each
from scratchdl.functional import (
    log_softmax,
    one_hot,
    sigmoid,
    sigmoid_derivative,
    softmax,
)


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    r"""The mean of minus the log-probability of the right class.

    $$L = -\frac{1}{n} \sum_i \log P_{i, y_i}, \qquad P = \operatorname{softmax}(Z)$$

    Args:
        logits: $Z$, the scores before softmax, shape `(n, classes)`.
        labels: $y$, class indices, shape `(n,)`.

    Returns:
        The loss, shape `()`.

    Examples:
        >>> sd.cross_entropy(torch.zeros(4, 10), torch.tensor([7, 2, 1, 0]))  # log 10
        tensor(2.3026)
    """
    check_one_label_each(logits, labels)
    check_labels(labels, logits.shape[-1])
    return -log_softmax(logits).gather(1, labels.long().unsqueeze(1)).mean()


def cross_entropy_backward(
    logits: Tensor, labels: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Softmax outputs under cross-entropy: the loss, P, and delta = (P - Y) / n."""
    n, num_classes = logits.shape
    loss = cross_entropy(logits, labels)
    probabilities = softmax(logits)
    delta = (probabilities - one_hot(labels, num_classes)) / n
    return loss, probabilities, delta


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
    if outputs.shape != targets.shape:
        raise ValueError(
            f"Outputs of shape {tuple(outputs.shape)} need targets of that shape, "
            f"not {tuple(targets.shape)}. sd.one_hot turns labels into targets."
        )
    error = outputs - targets
    return (error * error).sum() / outputs.shape[0]


def squared_error_backward(
    logits: Tensor, labels: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Sigmoid outputs under squared error: the loss, A, and delta.

    By the chain rule, delta = dL/dA * dA/dZ = 2/n (A - Y) * A (1 - A).
    """
    check_one_label_each(logits, labels)
    n, num_classes = logits.shape
    outputs, targets = sigmoid(logits), one_hot(labels, num_classes)
    delta = (outputs - targets) * (2 / n) * sigmoid_derivative(outputs)
    return squared_error(outputs, targets), outputs, delta
