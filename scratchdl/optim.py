"""Update rules, and schedules for their learning rate."""

import math

from torch import Tensor

from scratchdl._checks import check_not_negative
from scratchdl._update_rule import Parameters
from scratchdl._update_rule import UpdateRule as UpdateRule
from scratchdl.protocols import Schedule


class SGD(UpdateRule):
    r"""Stochastic gradient descent, with the same steps as `torch.optim.SGD`.

    For each parameter $\theta$, with a velocity $v$ of the same shape that starts
    at zero:

    $$\begin{aligned}
    g &= \partial L / \partial \theta + \lambda \theta \\
    v &\leftarrow \mu v + g \\
    \theta &\leftarrow \theta - \eta v
    \end{aligned}$$

    Args:
        parameters: The tensors to update, or [groups](optimizers.md#groups) of them.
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

    momentum: float

    def __init__(
        self,
        parameters: Parameters,
        lr: float,
        *,
        momentum: float = 0.0,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(parameters, lr, weight_decay, momentum=momentum)

    def step(self) -> None:
        """Move each parameter that has a `.grad`, in place."""
        for index, theta, direction in self._gradients():
            lr, decay, momentum = self._get(index, "lr", "weight_decay", "momentum")
            if decay:
                direction = direction.add(theta, alpha=decay)
            if momentum:
                velocity = self._recall("velocity", index, like=theta)
                direction = velocity.mul_(momentum).add_(direction)
            theta.sub_(direction, alpha=lr)  # theta -= lr * direction


class Adam(UpdateRule):
    r"""A step of its own size for each entry, the same as `torch.optim.Adam` takes.

    It keeps running means $m$ of the gradient and $v$ of its square. They start at
    zero, which makes them too small at an early step $t$; the hats correct for that.

    $$\begin{aligned}
    g &= \partial L / \partial \theta + \lambda \theta \\
    m &\leftarrow \beta_1 m + (1 - \beta_1)\,g, & \hat m &= m / (1 - \beta_1^t) \\
    v &\leftarrow \beta_2 v + (1 - \beta_2)\,g^2, & \hat v &= v / (1 - \beta_2^t) \\
    \theta &\leftarrow \theta - \eta\,\hat m / (\sqrt{\hat v} + \epsilon)
    \end{aligned}$$

    Args:
        parameters: The tensors to update, or [groups](optimizers.md#groups) of them.
        lr: The learning rate $\eta$, which is about how far an entry moves in a step.
        betas: $\beta_1$ and $\beta_2$, each from 0 up to but not including 1.
        eps: $\epsilon$, which keeps a zero gradient from dividing by zero.
        weight_decay: $\lambda$.

    Examples:
        >>> w = torch.tensor([1.0, 1.0])
        >>> w.grad = torch.tensor([200.0, 0.002])
        >>> sd.Adam([w], lr=0.1).step()
        >>> w
        tensor([0.9000, 0.9000])
    """

    betas: tuple[float, float]
    eps: float

    def __init__(
        self,
        parameters: Parameters,
        lr: float = 1e-3,
        *,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(parameters, lr, weight_decay, betas=betas, eps=eps)

    def step(self) -> None:
        """Move each parameter that has a `.grad`, in place."""
        for index, theta, g in self._gradients():
            lr, decay = self._get(index, "lr", "weight_decay")
            (beta1, beta2), eps = self._get(index, "betas", "eps")
            if decay:
                g = self._decay(theta, g, lr, decay)
            t = self._count_step(index)
            m, v = self._recall("m", index, theta), self._recall("v", index, theta)
            m.lerp_(g, 1 - beta1)  # m = beta1 * m + (1 - beta1) * g
            v.lerp_(g * g, 1 - beta2)
            m_hat, v_hat = m / (1 - beta1**t), v / (1 - beta2**t)
            theta.sub_(m_hat / (v_hat.sqrt() + eps), alpha=lr)

    def _decay(self, theta: Tensor, g: Tensor, lr: float, decay: float) -> Tensor:
        return g + decay * theta


class AdamW(Adam):
    r"""[`Adam`][scratchdl.Adam] with its weight decay kept out of $g$, where dividing
    by $\sqrt{\hat v}$ would rescale it. As in `torch.optim.AdamW`, each step begins:

    $$\theta \leftarrow (1 - \eta \lambda)\,\theta$$

    The arguments are Adam's, but `weight_decay` is 0.01 by default.

    Examples:
        >>> w = torch.tensor([1.0])
        >>> w.grad = torch.tensor([0.0])
        >>> sd.AdamW([w], lr=0.1, weight_decay=0.5).step()
        >>> w
        tensor([0.9500])
    """

    def __init__(
        self,
        parameters: Parameters,
        lr: float = 1e-3,
        *,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(
            parameters, lr, betas=betas, eps=eps, weight_decay=weight_decay
        )

    def _decay(self, theta: Tensor, g: Tensor, lr: float, decay: float) -> Tensor:
        theta *= 1 - lr * decay
        return g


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


def warm_up(share: float = 0.1, then: Schedule = cosine_decay) -> Schedule:
    r"""Make a schedule that raises the learning rate from zero, then follows another.

    The first gradients are large and Adam has seen few of them, so short steps are
    safer there.

    $$\eta_t = \eta \cdot \begin{cases} t / w & t < w \\
    f\big((t - w) / (1 - w)\big) & t \ge w \end{cases}$$

    Args:
        share: $w$, the share of all steps that the rise takes, below 1.
        then: $f$, the schedule for the rest.

    Examples:
        >>> schedule = sd.warm_up(0.2)
        >>> [round(schedule(t), 2) for t in (0, 0.1, 0.2, 0.6, 1)]
        [0.0, 0.5, 1.0, 0.5, 0.0]
    """
    check_not_negative("The warm-up's share of the steps", share, below=1)

    def schedule(t: float) -> float:
        return t / share if t < share else then((t - share) / (1 - share))

    return schedule
