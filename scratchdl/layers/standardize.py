"""Standardising, with statistics that are fitted once and saved with the model."""

from typing import Any

import torch
from torch import Tensor

from scratchdl.layers.layer import Layer


class Standardize(Layer):
    r"""Give each column mean 0 and standard deviation 1, as measured on a training set.

    As a model's first layer it puts measurements in any units on one footing, and
    centres pictures, such as dark ink on white, whose pixels are far from zero.

    $$A = (X - m) / s, \qquad \partial L / \partial X = G / s$$

    $m$ and $s$ are measured once, here, and are saved with the model but not learned.
    For images a column is a whole channel, and for sequences of shape `(n, T, d)` it is
    one of the $d$ measurements. A constant column gets $s = 1$.

    Args:
        data: The training set, or a tensor of its inputs. Leave out test and
            validation data, which must have no part in the model.
        inverse: Measure the real targets, and compute $A = X \odot s + m$. As the last
            layer, that lets the rest work near zero while the model answers in the
            targets' own units. The loss is in those units too, so train with Adam,
            whose steps do not depend on them.

    Attributes:
        mean (Tensor): $m$, shape `(d,)`, or `(channels, 1, 1)` for images.
        std (Tensor): $s$, of the same shape.

    Examples:
        >>> X = torch.tensor([[1.0, 1000.0], [3.0, 5000.0]])
        >>> layers.Standardize(X).forward(X, training=False)[0]
        tensor([[-1., -1.],
                [ 1.,  1.]])
    """

    _not_learned = ("mean", "std")

    def __init__(self, data: Any, *, inverse: bool = False) -> None:
        self.inverse = bool(inverse)
        X = _measured(data, "targets" if inverse else "images")
        X = X.flatten(0, 1) if X.dim() == 3 else X  # a row for each position
        axes = [0, *range(2, X.dim())]  # all but the columns
        std, mean = torch.std_mean(X, dim=axes, correction=0, keepdim=True)
        self.mean, self.std = mean[0], std[0].where(std[0] > 0, 1.0)

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, None]:
        self._check(X)
        A = X * self.std + self.mean if self.inverse else (X - self.mean) / self.std
        return A.to(torch.result_type(X, 1.0)), None  # m and s may be more precise

    def backward(self, G: Tensor, cache: None) -> Tensor:
        return (G * self.std if self.inverse else G / self.std).to(G.dtype)

    def _check(self, X: Tensor) -> None:
        is_sequences = X.dim() == 3 and self.mean.dim() == 1
        axes = X.shape[2:] if is_sequences else X.shape[1:]
        if len(axes) != self.mean.dim() or axes[0] != len(self.mean):
            sides = ", height, width" * (self.mean.dim() == 3)
            raise ValueError(
                f"{self} was fitted on shape (n, {len(self.mean)}{sides}), but got "
                f"{tuple(X.shape)}. Make all data in the way of the training set, and "
                f"put this layer {'last' if self.inverse else 'first'}."
            )


def _measured(data: Any, part: str) -> Tensor:
    """A data set's inputs or targets, or else the tensor itself, as at least (n, 1)."""
    X = getattr(data, part, data)
    if not isinstance(X, Tensor) or not X.is_floating_point():
        raise TypeError(
            "Give the training set itself, an sd.Dataset, so that it is measured as "
            "the model will get it. With inverse=True it needs real targets."
        )
    return X.detach().reshape(-1, 1) if X.dim() < 2 else X.detach()
