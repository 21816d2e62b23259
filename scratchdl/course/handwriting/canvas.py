"""Choosing the paper for a digit that was drawn on a transparent canvas."""

from typing import Any

import numpy as np
import scipy
from PIL import Image

from scratchdl.course.handwriting.masks import Mask, size_of
from scratchdl.course.handwriting.source import thumbnail
from scratchdl.data.picture import NEARLY_WHITE, on_paper

ONE_COLOUR = 16  # the most that its levels vary
SMALLEST_DIGIT = 0.25  # as a share of all that is drawn
OUTLINE = 0.9  # the share of a drawing's edge that an outline takes up


def opaque(picture: Image.Image, light: bool | None) -> Image.Image:
    """Fill any transparent parts with a colour on which the ink shows."""
    if picture.mode != "RGBA":
        return picture
    return on_paper(picture, _paper(thumbnail(picture), light))


def _paper(pixels: Any, light: bool | None) -> Any:
    is_drawn = pixels[..., 3] > pixels[..., 3].max() // 2
    drawn = pixels[is_drawn, :3]
    if not len(drawn):
        return 255
    usual = np.median(drawn, axis=0)
    if is_drawn.mean() >= 0.5 and np.ptp(drawn, axis=0).max() >= ONE_COLOUR:
        return usual  # a sheet, with its own paper
    if light is None:
        is_dark = is_drawn & (pixels[..., :3].mean(axis=2) < 128)
        is_erased = usual.min() >= NEARLY_WHITE and _is_writing(is_dark, is_drawn)
        light = usual.mean() > 127 and not is_erased
    return 0 if light else 255


def _is_writing(is_dark: Mask, is_drawn: Mask) -> bool:
    """Beside dark writing, white is an eraser. Beside a speck or an outline, ink."""
    edge = is_drawn & ~scipy.ndimage.binary_erosion(is_drawn)
    return bool(
        is_dark.any()
        and size_of(is_dark) > SMALLEST_DIGIT * size_of(is_drawn)
        and is_dark[edge].mean() < OUTLINE
    )
