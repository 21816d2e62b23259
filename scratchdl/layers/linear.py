"""The fully connected layer, and the flattening that images need before it."""

import torch
from torch import Tensor

from scratchdl._checks import check_count
from scratchdl.layers.layer import Layer
from scratchdl.layers.weighted import Weighted


class Linear(Weighted):
    r"""Each output is a weighted sum of all the inputs.

    $$\begin{aligned}
    A &= X W^\top + b \\
    \partial L / \partial W &= G^\top X \\
    \partial L / \partial b &= \textstyle\sum_i G_i \\
    \partial L / \partial X &= G W
    \end{aligned}$$

    Args:
        in_features: $d$. The input has shape `(n, d)`, or more axes before the last.
        out_features: The number of units.
        bias: Whether to add $b$.

    Attributes:
        weight (Tensor): $W$, shape `(out_features, d)`. It starts normal, with He's
            standard deviation $\sqrt{2/d}$.
        bias (Tensor | None): $b$, shape `(out_features,)`. It starts at zero.

    Examples:
        >>> A, cache = layers.Linear(5, 3).forward(torch.rand(8, 5), training=True)
        >>> A.shape
        torch.Size([8, 3])
    """

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        check_count("in_features", in_features)
        check_count("out_features", out_features)
        self.in_features, self.out_features = int(in_features), int(out_features)
        super().__init__((self.out_features, self.in_features), bias)

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Tensor]:
        self._check(X)
        A = X @ self.weight.T
        return (A if self.bias is None else A + self.bias), X

    def backward(self, G: Tensor, X: Tensor) -> Tensor:
        rows = G.flatten(0, -2)  # any extra axes count as examples
        self.weight.grad = rows.T @ X.flatten(0, -2)
        if self.bias is not None:
            self.bias.grad = rows.sum(dim=0)
        return G @ self.weight

    def _check(self, X: Tensor) -> None:
        if X.dim() < 2 or X.shape[-1] != self.in_features:
            size, d = X.shape[1:].numel(), X.shape[-1:].numel()
            flatten = f"layers.Flatten() before it, with in_features {size}."
            remedy = {
                0: "Give it a batch.",
                1: "Give one example as X[None], or one value each as X[:, None].",
                2: f"Make its in_features {size}.",
                3: f"For sequences (n, T, d), make its in_features {d}. For images, "
                f"put {flatten}",
            }.get(X.dim(), f"Put {flatten}")
            raise ValueError(
                f"{self} expects shape (n, {self.in_features}), but got "
                f"{tuple(X.shape)}. {remedy}"
            )


class Flatten(Layer):
    """Lay each example out in one row. The gradient is folded back in the same way.

    Examples:
        >>> images = torch.rand(8, 16, 4, 4)
        >>> layers.Flatten().forward(images, training=True)[0].shape
        torch.Size([8, 256])
    """

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, torch.Size]:
        return X.flatten(1), X.shape

    def backward(self, G: Tensor, shape: torch.Size) -> Tensor:
        return G.reshape(shape)
