"""Convolution, as one matrix product."""

from collections.abc import Iterable

import torch
from torch import Tensor

from scratchdl._checks import check_count
from scratchdl.layers.weighted import Weighted
from scratchdl.layers.windows import (
    Size,
    channels_first,
    channels_last,
    check_window_fits,
    checked_size,
    padded,
    pair,
    places,
    unpadded,
    windows,
)

Cache = tuple[Tensor, torch.Size]


class Conv2d(Weighted):
    r"""Slide small filters over an image: a linear layer applied to every patch.

    Copy each patch into a row of $U$, and each filter into a row of $W$. With a row of
    $A$ and of $G$ for each patch, the equations are those of `Linear`:

    $$\begin{aligned}
    A &= U W^\top + b \\
    \partial L / \partial W &= G^\top U \\
    \partial L / \partial b &= \textstyle\sum_i G_i \\
    \partial L / \partial U &= G W
    \end{aligned}$$

    A pixel was copied into several patches, so its gradient is the sum over its copies.
    A side of $s$ pixels becomes `(s + 2 * padding - kernel_size) // stride + 1`.

    Args:
        in_channels: The input has shape `(n, in_channels, height, width)`.
        out_channels: The number of filters.
        kernel_size: A filter's side. Like the next two, it may be `(height, width)`.
        stride: The distance from one patch to the next.
        padding: Rows and columns of zeros to add on each side first.
        bias: Whether to add $b$.

    Attributes:
        weight (Tensor): Shape `(out_channels, in_channels, height, width)`. It starts
            normal, with standard deviation $\sqrt{2/d}$ for $d$ values in a patch.
        bias (Tensor | None): Shape `(out_channels,)`. It starts at zero.

    Examples:
        >>> images = torch.rand(8, 1, 28, 28)
        >>> layers.Conv2d(1, 16, 5).forward(images, training=True)[0].shape
        torch.Size([8, 16, 24, 24])
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size = 0,
        *,
        bias: bool = True,
    ) -> None:
        check_count("in_channels", in_channels)
        check_count("out_channels", out_channels)
        self.in_channels, self.out_channels = int(in_channels), int(out_channels)
        self.kernel_size = checked_size("kernel_size", kernel_size)
        self.stride = checked_size("stride", stride)
        self.padding = checked_size("padding", padding, least=0)
        shape = self.out_channels, self.in_channels, *pair(self.kernel_size)
        super().__init__(shape, bias)

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Cache]:
        self._check(X)
        images = padded(channels_last(X), self.padding)
        patches = windows(images, self.kernel_size, self.stride)
        U, W = _as_matrix(patches), channels_last(self.weight).flatten(1)
        A = U @ W.T
        if self.bias is not None:
            A += self.bias
        return channels_first(A.reshape(*patches.shape[:3], len(W))), (U, images.shape)

    def backward(self, G: Tensor, cache: Cache) -> Tensor:
        G, (U, shape) = channels_last(G), cache
        rows = G.flatten(0, 2)  # one for each patch
        grad_W = (U.T @ rows).T  # rows.T @ U, which is quicker this way round
        grad_W = grad_W.reshape(channels_last(self.weight).shape)
        self.weight.grad = channels_first(grad_W).contiguous()
        if self.bias is not None:
            self.bias.grad = rows.sum(dim=0)

        G = G.contiguous()
        W = channels_last(self.weight).flatten(1, 2)  # (filters, places, channels)
        grad_images = G.new_zeros(shape)
        patches = windows(grad_images, self.kernel_size, self.stride)  # a view of it
        for grad_pixels, columns in zip(places(patches), _grad_U(G, W), strict=True):
            grad_pixels += columns
        return channels_first(unpadded(grad_images, self.padding))

    def _check(self, X: Tensor) -> None:
        check_window_fits(self, X, self.kernel_size, self.padding)
        if X.shape[1] != self.in_channels:
            raise ValueError(
                f"{self} expects shape (n, {self.in_channels}, height, width), but got "
                f"{tuple(X.shape)}. If that has its channels second, make its "
                f"in_channels {X.shape[1]}."
            )


def _as_matrix(patches: Tensor) -> Tensor:
    """U: a row for each patch, and a column for each value in a patch."""
    if patches.shape[-1] == 1:  # grey images are far quicker to copy column by column
        return patches.permute(3, 4, 5, 0, 1, 2).flatten(3).flatten(0, 2).T
    return patches.flatten(3).flatten(0, 2)


def _grad_U(G: Tensor, W: Tensor) -> Iterable[Tensor]:
    """G @ W, as the columns for each place in the patch."""
    if W.shape[2] > 3:
        return (G @ W_place for W_place in W.unbind(dim=1))
    # With so few channels those products are narrow and slow, so all are made at once.
    grad_U = (W.flatten(1).T @ G.flatten(0, 2).T).T
    return grad_U.reshape(*G.shape[:3], *W.shape[1:]).unbind(dim=3)
