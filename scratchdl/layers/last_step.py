"""The end of each sequence."""

import torch
from torch import Tensor

from scratchdl.layers.layer import Layer


class LastStep(Layer):
    r"""Keep each sequence's last position: from shape `(n, T, d)` to `(n, d)`.

    After an `LSTM` or causal attention, that position has seen the whole sequence. So
    pad shorter sequences at the front.

    $$A_i = X_{iT}, \qquad
    \partial L / \partial X_{it} = \begin{cases} G_i & t = T \\ 0 & t < T \end{cases}$$

    Examples:
        >>> layers.LastStep().forward(torch.rand(8, 20, 5), training=True)[0].shape
        torch.Size([8, 5])
    """

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, torch.Size]:
        if X.dim() != 3 or X.shape[1] == 0:
            raise ValueError(
                f"{self} expects shape (n, T, d), but got {tuple(X.shape)}. Put it "
                "after a layer that gives sequences, such as layers.LSTM."
            )
        return X[:, -1], X.shape

    def backward(self, G: Tensor, shape: torch.Size) -> Tensor:
        grad_X = G.new_zeros(shape)
        grad_X[:, -1] = G
        return grad_X
