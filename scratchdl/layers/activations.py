"""Layers that bend each entry by itself, so that backward multiplies by a slope."""

import math

from torch import Tensor

from scratchdl import functional
from scratchdl._checks import choose
from scratchdl.layers.layer import Layer


class ReLU(Layer):
    r"""Keep positive entries and set the rest to zero. Any shape goes through.

    $$A = \max(X, 0), \qquad \partial L / \partial X = G \odot [A > 0]$$

    Examples:
        >>> layers.ReLU().forward(torch.tensor([[-2.0, 3.0]]), training=True)[0]
        tensor([[0., 3.]])
    """

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Tensor]:
        A = functional.relu(X)
        return A, A

    def backward(self, G: Tensor, A: Tensor) -> Tensor:
        return G * functional.relu_derivative(A)


class Sigmoid(Layer):
    r"""Squash each entry into the range from 0 to 1.

    $$A = \sigma(X), \qquad \partial L / \partial X = G \odot A \odot (1 - A)$$

    Examples:
        >>> layers.Sigmoid().forward(torch.zeros(1, 2), training=True)[0]
        tensor([[0.5000, 0.5000]])
    """

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Tensor]:
        A = functional.sigmoid(X)
        return A, A

    def backward(self, G: Tensor, A: Tensor) -> Tensor:
        return G * functional.sigmoid_derivative(A)


class Tanh(Layer):
    r"""Squash each entry into the range from -1 to 1.

    $$A = \tanh(X), \qquad \partial L / \partial X = G \odot (1 - A^2)$$

    Examples:
        >>> layers.Tanh().forward(torch.ones(1, 1), training=True)[0]
        tensor([[0.7616]])
    """

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Tensor]:
        A = functional.tanh(X)
        return A, A

    def backward(self, G: Tensor, A: Tensor) -> Tensor:
        return G * functional.tanh_derivative(A)


class GELU(Layer):
    r"""A smooth ReLU: each entry times the chance $\Phi$ that a standard normal
    number lies below it. The slope of $\Phi$ is the bell curve $\varphi$.

    $$\begin{aligned}
    A &= X \odot \Phi(X) \\
    \partial L / \partial X &= G \odot \big(\Phi(X) + X \odot \varphi(X)\big)
    \end{aligned}$$

    Two inputs can give one output, so the cache must hold $X$ and not $A$.

    GPT-2 was trained with a close copy of $\Phi$, which then takes its place, as the
    copy's slope takes that of $\varphi$. With $a = \sqrt{2 / \pi}$ and $c = 0.044715$:

    $$\begin{aligned}
    u &= a\,(x + c\,x^3) \\
    \Phi(x) &\approx (1 + \tanh u) / 2 = \sigma(2u) \\
    \varphi(x) &\approx 2a\,(1 + 3c\,x^2)\,\sigma'(2u)
    \end{aligned}$$

    Args:
        approximate: `"none"` for $\Phi$ itself, or `"tanh"` for the copy.

    Examples:
        >>> X = torch.tensor([[-1.0, 1.0]])
        >>> layers.GELU().forward(X, training=True)[0]
        tensor([[-0.1587,  0.8413]])
        >>> layers.GELU(approximate="tanh").forward(X, training=True)[0]
        tensor([[-0.1588,  0.8412]])
    """

    approximate = "none"  # for model files that do not say
    _A, _C = math.sqrt(2 / math.pi), 0.044715

    def __init__(self, approximate: str = "none") -> None:
        choose("approximate", approximate, dict.fromkeys(["none", "tanh"]))
        self.approximate = approximate

    def forward(
        self, X: Tensor, *, training: bool
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        if self.approximate == "tanh":
            Phi = functional.sigmoid(2 * self._A * (X + self._C * X**3))
        else:
            Phi = (1 + (X / math.sqrt(2)).erf()) / 2
        return X * Phi, (X, Phi)

    def backward(self, G: Tensor, cache: tuple[Tensor, Tensor]) -> Tensor:
        X, Phi = cache
        if self.approximate == "tanh":
            slope = functional.sigmoid_derivative(Phi)
            phi = 2 * self._A * (1 + 3 * self._C * X * X) * slope
        else:
            phi = (-X * X / 2).exp() / math.sqrt(2 * math.pi)
        return G * (Phi + X * phi)
