"""Learned positions: a row for each place in a sequence."""

import torch
from torch import Tensor

from scratchdl._checks import check_count
from scratchdl.layers.layer import Layer
from scratchdl.layers.sequences import check_sequences
from scratchdl.layers.weighted import draw_again, new_weights


class Positions(Layer):
    r"""Add a learned row to each position, which tells attention where it stands.

    $$\begin{aligned}
    A_{it} &= X_{it} + W_t \\
    \partial L / \partial W_t &= \textstyle\sum_i G_{it} \\
    \partial L / \partial X &= G
    \end{aligned}$$

    Args:
        max_length: The longest $T$. A shorter sequence uses the first rows, and the
            gradient of the others is zero.
        embedding_dim: $d$. The input and the output have shape `(n, T, d)`.

    Attributes:
        weight (Tensor): $W$, shape `(max_length, d)`. It starts as an `Embedding`'s
            does, so that neither drowns the other.

    Examples:
        >>> positions = layers.Positions(64, 5)
        >>> A, cache = positions.forward(torch.zeros(1, 3, 5), training=True)
        >>> torch.equal(A[0], positions.weight[:3])
        True
    """

    def __init__(self, max_length: int, embedding_dim: int) -> None:
        check_count("max_length", max_length)
        check_count("embedding_dim", embedding_dim)
        self.max_length = int(max_length)
        self.embedding_dim = d = int(embedding_dim)
        self.weight = new_weights((self.max_length, d), std=(2 / d) ** 0.5)

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, int]:
        self._check(X)
        T = X.shape[1]
        return X + self.weight[:T], T

    def backward(self, G: Tensor, T: int) -> Tensor:
        self.weight.grad = torch.zeros_like(self.weight)
        self.weight.grad[:T] = G.sum(dim=0)
        return G

    def reseed(self, generator: torch.Generator) -> None:
        draw_again(self.weight, generator)

    def _check(self, X: Tensor) -> None:
        check_sequences(self, X, "embedding_dim")
        if (T := X.shape[1]) > self.max_length:
            raise ValueError(
                f"{self} has {self.max_length} positions, but got a sequence of {T}. "
                f"Keep its end, X[:, -{self.max_length}:], or make max_length {T}."
            )
