"""Random distortions that make new training images out of old ones."""

import math

import torch
from torch import Tensor
from torch.nn.functional import grid_sample, interpolate

from scratchdl._arrays import as_tensor
from scratchdl._checks import check_not_negative
from scratchdl._random import make_generator

KNOTS = 5  # the elastic field is drawn on a grid of this many points a side


class Distortion:
    r"""Rotate, scale, shift and bend each image of a batch in its own random way.

    The output's pixel at position $p$, measured from the centre, is read from the
    input at

    $$r\,R_\alpha\,p + u + e(p),$$

    where $R_\alpha$ rotates by $\alpha$. The elastic field $e$ is drawn at 5 × 5
    points and interpolated smoothly between them. Outside the input, pixels are 0.

    Args:
        rotation: The largest angle $\alpha$, in degrees.
        scale: The largest distance of $r$ from 1.
        shift: The largest $u$ along each axis, in pixels.
        elastic: The standard deviation of $e$ at those points, in pixels.
        seed: Fixes the sequence of distortions.

    Examples:
        >>> distort = sd.Distortion(rotation=10, scale=0.1, shift=1.5, seed=1)
        >>> distort(torch.rand(64, 1, 28, 28)).shape
        torch.Size([64, 1, 28, 28])
    """

    def __init__(
        self,
        *,
        rotation: float = 0.0,
        scale: float = 0.0,
        shift: float = 0.0,
        elastic: float = 0.0,
        seed: int | None = None,
    ) -> None:
        check_not_negative("rotation", rotation)
        check_not_negative("scale", scale, below=1)
        check_not_negative("shift", shift)
        check_not_negative("elastic", elastic)
        self.rotation, self.scale = rotation, scale
        self.shift, self.elastic = shift, elastic
        self._generator = make_generator(seed)

    def __call__(self, images: Tensor) -> Tensor:
        """Distort images of shape `(n, channels, height, width)` into a new tensor."""
        images = as_tensor(images, "images")
        if images.dim() != 4:
            raise ValueError(
                "Distortion needs images of shape (n, channels, height, width), not "
                f"{tuple(images.shape)}. Reshape flat images first."
            )
        n, _, height, width = images.shape
        draws = torch.rand(4, n, 1, 1, generator=self._generator, device="cpu")
        angle, zoom, u_x, u_y = (2 * draws - 1).to(images)
        angle, r = angle * math.radians(self.rotation), 1 + zoom * self.scale
        r_cos, r_sin = r * angle.cos(), r * angle.sin()
        u_x, u_y = u_x * self.shift, u_y * self.shift
        x = _from_centre(width).to(images)
        y = _from_centre(height).to(images)[:, None]

        # e(p) + r R p + u at p = (x, y), a term at a time because copies are slow.
        source = self._elastic_field(images)  # (2, n, height, width)
        source_x, source_y = source  # views, so changing them changes source
        source_x += r_cos * x + u_x
        source_x -= r_sin * y
        source_y += r_sin * x + u_y
        source_y += r_cos * y

        # grid_sample wants positions that run from -1 to 1 across the image.
        source_x *= 2 / width
        source_y *= 2 / height
        return grid_sample(images, source.movedim(0, -1), align_corners=False)

    def _elastic_field(self, images: Tensor) -> Tensor:
        n, _, height, width = images.shape
        if not self.elastic:
            return images.new_zeros(2, n, height, width)
        knots = torch.randn(2, n, KNOTS, KNOTS, generator=self._generator, device="cpu")
        knots = self.elastic * knots.to(images)
        return _smooth(height).to(images) @ knots @ _smooth(width).to(images).T


def _from_centre(size: int) -> Tensor:
    return torch.arange(size, device="cpu") - (size - 1) / 2


def _smooth(size: int) -> Tensor:
    """The (size, KNOTS) matrix that interpolates cubically along one axis.

    Two products with it are several times faster than interpolating each field.
    """
    identity = torch.eye(KNOTS, device="cpu")[None, None]
    return interpolate(identity, (size, KNOTS), mode="bicubic", align_corners=True)[
        0, 0
    ]
