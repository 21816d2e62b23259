"""Max pooling."""

from collections.abc import Iterator
from functools import reduce

import torch
from torch import Tensor

from scratchdl.layers.layer import Layer
from scratchdl.layers.windows import (
    Size,
    channels_first,
    channels_last,
    check_window_fits,
    checked_size,
    places,
    windows,
)

Cache = tuple[Tensor, Tensor]


class MaxPool2d(Layer):
    r"""Shrink each channel of an image, by keeping the largest pixel of each window.

    Let $X_q$ hold the pixel at place $q$ of every window, and let the mask $M_q$ be 1
    where that pixel wins. Of pixels that tie, only the first in reading order wins, as
    in PyTorch. The gradient goes to the winner:

    $$A = \max_q X_q, \qquad
    \partial L / \partial X_q = M_q \odot G$$

    Args:
        kernel_size: A window's side, or `(height, width)`. Rows and columns that do
            not fill a window are dropped.
        stride: The distance from one window to the next. The default is `kernel_size`.

    Examples:
        >>> image = torch.tensor([[[[1.0, 2.0, 0.0, 0.0], [4.0, 3.0, 0.0, 5.0]]]])
        >>> layers.MaxPool2d(2).forward(image, training=True)[0]
        tensor([[[[4., 5.]]]])
    """

    def __init__(self, kernel_size: Size, stride: Size | None = None) -> None:
        self.kernel_size = checked_size("kernel_size", kernel_size)
        self.stride = None if stride is None else checked_size("stride", stride)

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Cache]:
        check_window_fits(self, X, self.kernel_size, padding=0)
        images = channels_last(X)
        A = reduce(torch.maximum, self._pixels(images)).clone()  # never a view of X
        return channels_first(A), (images, A)

    def backward(self, G: Tensor, cache: Cache) -> Tensor:
        images, A = cache
        grad_images = G.new_zeros(images.shape)
        unclaimed = channels_last(G).clone(memory_format=torch.contiguous_format)
        M_q = torch.empty_like(unclaimed)  # floats multiply far faster than booleans
        pairs = zip(self._pixels(images), self._pixels(grad_images), strict=True)
        for X_q, grad_q in pairs:
            won = torch.eq(X_q, A, out=M_q).mul_(unclaimed)
            grad_q += won  # adds, since windows may overlap
            unclaimed -= won  # so that a later pixel which ties gets nothing
        return channels_first(grad_images)

    def _pixels(self, images: Tensor) -> Iterator[Tensor]:
        stride = self.stride or self.kernel_size
        return places(windows(images, self.kernel_size, stride))
