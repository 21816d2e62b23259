"""Layer normalisation."""

import torch
from torch import Tensor

from scratchdl._checks import check_count, check_positive
from scratchdl.layers.layer import Layer


class LayerNorm(Layer):
    r"""Give each row mean 0 and variance 1, then a learned scale and shift.

    It is `BatchNorm` turned on its side: $m$, $s^2$ and the bar are taken along the
    last axis. No row affects another, so it needs no running averages. The sums are
    over all rows, one for each position of each example.

    $$\begin{aligned}
    \hat X &= (X - m) / \sqrt{s^2 + \epsilon} \\
    A &= \gamma \odot \hat X + \beta \\
    \partial L / \partial \gamma &= \textstyle\sum_i (G \odot \hat X)_i \\
    \partial L / \partial \beta &= \textstyle\sum_i G_i \\
    \hat G &= \gamma \odot G \\
    \frac{\partial L}{\partial X} &= \frac{\hat G - \overline{\hat G}
    - \hat X \odot \overline{\hat G \odot \hat X}}{\sqrt{s^2 + \epsilon}}
    \end{aligned}$$

    Args:
        normalized_shape: $d$, for inputs of shape `(n, d)` or `(n, T, d)`.
        eps: $\epsilon$, which keeps a constant row from dividing by zero.

    Attributes:
        weight (Tensor): $\gamma$, shape `(d,)`. It starts at one.
        bias (Tensor): $\beta$, shape `(d,)`. It starts at zero.

    Examples:
        >>> X = torch.tensor([[10.0, 30.0], [5.0, 1.0]])
        >>> layers.LayerNorm(2).forward(X, training=True)[0].round()
        tensor([[-1.,  1.],
                [ 1., -1.]])
    """

    def __init__(self, normalized_shape: int, eps: float = 1e-5) -> None:
        check_count("normalized_shape", normalized_shape)
        check_positive("eps", eps)
        self.normalized_shape = d = int(normalized_shape)
        self.eps = float(eps)
        self.weight, self.bias = torch.ones(d), torch.zeros(d)

    def forward(
        self, X: Tensor, *, training: bool
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        self._check(X)
        centred = X - _row_mean(X)
        std = (_row_mean(centred * centred) + self.eps).sqrt()
        X_hat = centred / std
        A = torch.addcmul(self.bias, self.weight, X_hat)  # bias + weight * X_hat
        return A, (X_hat, std)

    def backward(self, G: Tensor, cache: tuple[Tensor, Tensor]) -> Tensor:
        X_hat, std = cache
        self.weight.grad = (G * X_hat).flatten(0, -2).sum(dim=0)
        self.bias.grad = G.flatten(0, -2).sum(dim=0)
        G_hat = self.weight * G
        return (G_hat - _row_mean(G_hat) - X_hat * _row_mean(G_hat * X_hat)) / std

    def _check(self, X: Tensor) -> None:
        d = self.normalized_shape
        if X.dim() < 2 or X.shape[-1] != d:
            remedy = "Make its normalized_shape the last axis's length."
            raise ValueError(
                f"{self} expects shape (n, {d}) or (n, T, {d}), but got "
                f"{tuple(X.shape)}. {'Give it a batch.' if X.dim() < 2 else remedy}"
            )


def _row_mean(X: Tensor) -> Tensor:
    return X.mean(dim=-1, keepdim=True)
