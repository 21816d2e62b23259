"""The update rule, and a schedule for its learning rate."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor

from scratchdl._checks import check_not_negative, check_positive


class SGD:
    r"""Stochastic gradient descent, with the same steps as `torch.optim.SGD`.

    For each parameter $\theta$, with a velocity $v$ of the same shape that starts
    at zero:

    $$\begin{aligned}
    g &= \partial L / \partial \theta + \lambda \theta \\
    v &\leftarrow \mu v + g \\
    \theta &\leftarrow \theta - \eta v
    \end{aligned}$$

    Args:
        parameters: The tensors to update.
        lr: The learning rate $\eta$.
        momentum: $\mu$, from 0 up to but not including 1.
        weight_decay: $\lambda$.

    Examples:
        >>> w = torch.tensor([1.0])
        >>> w.grad = torch.tensor([2.0])
        >>> sd.SGD([w], lr=0.1).step()
        >>> w
        tensor([0.8000])
    """

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        *,
        momentum: float = 0.0,
        weight_decay: float = 0.0,
    ) -> None:
        check_positive("The learning rate lr", lr)
        check_not_negative("momentum", momentum, below=1)
        check_not_negative("weight_decay", weight_decay)
        self.parameters = list(parameters)
        if not self.parameters:
            raise ValueError("SGD got no parameters. Give it model.parameters().")
        self.lr, self.momentum, self.weight_decay = lr, momentum, weight_decay
        self._velocities: dict[int, Tensor] = {}

    def step(self) -> None:
        """Move each parameter that has a `.grad`, in place."""
        for index, parameter in enumerate(self.parameters):
            direction = parameter.grad
            if direction is None:
                continue
            theta = parameter.detach()  # the same memory, hidden from autograd
            if self.weight_decay:
                direction = direction.detach().add(theta, alpha=self.weight_decay)
            if self.momentum:
                velocity = self._velocity(index, like=theta)
                direction = velocity.mul_(self.momentum).add_(direction.detach())
            theta.sub_(direction, alpha=self.lr)  # theta -= lr * direction

    def zero_grad(self) -> None:
        """Clear each `.grad`, for a loop of your own in which autograd adds to it."""
        for parameter in self.parameters:
            parameter.grad = None

    def _velocity(self, index: int, like: Tensor) -> Tensor:
        with torch.inference_mode(False):  # it outlives the mode that `train` sets
            if index not in self._velocities:
                self._velocities[index] = torch.zeros_like(like)
            self._velocities[index] = self._velocities[index].to(like)  # after model.to
        return self._velocities[index]


def cosine_decay(fraction_done: float) -> float:
    r"""A schedule for [`train`][scratchdl.train] that eases the learning rate to zero.

    $$\eta_t = \eta \cdot \frac{1 + \cos(\pi t)}{2}$$

    Args:
        fraction_done: $t$, the share of all steps already taken, from 0 to 1.

    Returns:
        The factor on the learning rate.

    Examples:
        >>> [sd.cosine_decay(t) for t in (0, 0.5, 1)]
        [1.0, 0.5, 0.0]
    """
    return (1 + math.cos(math.pi * fraction_done)) / 2
