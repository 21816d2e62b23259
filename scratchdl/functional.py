"""Functions of tensors, each beside its derivative.

A derivative takes the activation `a = f(z)`, not `z`: the forward pass has already
computed `a`, and all three slopes follow from it. `as_tensor` lets a learner try
each function on a plain number or a list.
"""

import torch
from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._targets import check_labels, may_ignore


def sigmoid(z: Tensor) -> Tensor:
    r"""Squash each entry into the range from 0 to 1.

    $$\sigma(z) = \frac{1}{1 + e^{-z}}$$

    Args:
        z: Any shape. The result has the same shape.

    Examples:
        >>> sd.sigmoid(torch.tensor([-1000.0, 0.0, 2.0])).round(decimals=4)
        tensor([0.0000, 0.5000, 0.8808])
    """
    return as_tensor(z).sigmoid()  # 1 / (1 + (-z).exp()), but it cannot overflow


def sigmoid_derivative(a: Tensor) -> Tensor:
    r"""The sigmoid's slope, from its output.

    $$\sigma'(z) = a\,(1 - a), \qquad a = \sigma(z)$$

    Args:
        a: Activations of any shape. The result has the same shape.

    Examples:
        >>> sd.sigmoid_derivative(sd.sigmoid(torch.tensor(0.0)))
        tensor(0.2500)
    """
    a = as_tensor(a)
    return a - a * a


def tanh(z: Tensor) -> Tensor:
    r"""Squash each entry into the range from -1 to 1: a stretched sigmoid.

    $$\tanh(z) = 2\,\sigma(2z) - 1$$

    Args:
        z: Any shape. The result has the same shape.

    Examples:
        >>> sd.tanh(torch.tensor([-1000.0, 0.0, 1.0]))
        tensor([-1.0000,  0.0000,  0.7616])
    """
    return as_tensor(z).tanh()


def tanh_derivative(a: Tensor) -> Tensor:
    r"""The slope of tanh, from its output.

    $$\tanh'(z) = 1 - a^2, \qquad a = \tanh(z)$$

    Args:
        a: Activations of any shape. The result has the same shape.

    Examples:
        >>> sd.tanh_derivative(sd.tanh(torch.tensor(0.0)))
        tensor(1.)
    """
    a = as_tensor(a)
    return 1 - a * a


def relu(z: Tensor) -> Tensor:
    r"""Keep positive entries and set the rest to zero.

    $$\operatorname{relu}(z) = \max(z, 0)$$

    Args:
        z: Any shape. The result has the same shape.

    Examples:
        >>> sd.relu(torch.tensor([-2.0, 0.0, 3.0]))
        tensor([0., 0., 3.])
    """
    return as_tensor(z).relu()  # not clamp, whose slope at 0 varies with the version


def relu_derivative(a: Tensor) -> Tensor:
    r"""ReLU's slope, from its output. At the corner it is 0, as in PyTorch.

    $$\operatorname{relu}'(z) = \begin{cases} 1 & a > 0 \\ 0 & a = 0 \end{cases}
    \qquad a = \operatorname{relu}(z)$$

    Args:
        a: Activations of any shape. The result has the same shape.

    Examples:
        >>> sd.relu_derivative(sd.relu(torch.tensor([-2.0, 0.0, 3.0])))
        tensor([0., 0., 1.])
    """
    return as_tensor(a).sign().clamp(min=0)


def softmax(logits: Tensor) -> Tensor:
    r"""Turn each row of logits into probabilities that sum to 1.

    $$P_{ij} = \frac{e^{Z_{ij} - m_i}}{\sum_c e^{Z_{ic} - m_i}},
    \qquad m_i = \max_c Z_{ic}$$

    The row's maximum cancels out. Subtracting it keeps `exp` from overflowing.

    Args:
        logits: Shape `(n, classes)`. The result has the same shape.

    Examples:
        >>> sd.softmax(torch.tensor([[1000.0, 0.0], [-1000.0, -1001.0]]))
        tensor([[1.0000, 0.0000],
                [0.7311, 0.2689]])
    """
    logits = as_tensor(logits)
    exps = (logits - logits.amax(dim=-1, keepdim=True)).exp()
    return exps / exps.sum(dim=-1, keepdim=True)


def log_softmax(logits: Tensor) -> Tensor:
    r"""The logarithm of softmax, finite even where a probability rounds to zero.

    $$\log P_{ij} = (Z_{ij} - m_i) - \log \sum_c e^{Z_{ic} - m_i},
    \qquad m_i = \max_c Z_{ic}$$

    Args:
        logits: Shape `(n, classes)`. The result has the same shape.

    Examples:
        >>> sd.log_softmax(torch.tensor([[1000.0, 0.0]]))
        tensor([[    0., -1000.]])
    """
    logits = as_tensor(logits)
    shifted = logits - logits.amax(dim=-1, keepdim=True)
    return shifted - shifted.exp().sum(dim=-1, keepdim=True).log()


def one_hot(labels: Tensor, num_classes: int) -> Tensor:
    r"""Turn each label into a row of zeros with a single 1.

    $$Y_{ij} = \begin{cases} 1 & j = y_i \\ 0 & j \ne y_i \end{cases}$$

    Args:
        labels: Class indices, shape `(n,)` or `(n, T)`. The label -100 marks padding,
            and gets a row of zeros.
        num_classes: The length of a row.

    Returns:
        Floats of that shape, with a last axis of `num_classes` added.

    Examples:
        >>> sd.one_hot(torch.tensor([2, 0]), 3)
        tensor([[0., 0., 1.],
                [1., 0., 0.]])
    """
    labels = as_tensor(labels)
    check_labels(labels, num_classes)
    if may_ignore(labels):
        return (
            labels[..., None] == torch.arange(num_classes).to(labels.device)
        ).float()
    zeros = torch.zeros(*labels.shape, num_classes, device=labels.device)
    return zeros.scatter_(-1, labels.long().unsqueeze(-1), 1.0)
