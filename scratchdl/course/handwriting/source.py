"""What a digit is read from: a file, a Pillow image, an array or a tensor."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from scratchdl.data.picture import MAX_PIXELS, TOO_LARGE, is_deep, read_file, upright

Source = str | os.PathLike[str] | Image.Image | NDArray[Any] | Tensor

ONE_AT_A_TIME = "Read a batch with torch.cat([sd.read_digit(x) for x in images])."
SAME_PICTURE = 0.9  # the least correlation between the channels of one image


def open_picture(source: Source) -> Image.Image:
    """RGB or RGBA. Values of more than 8 bits are stretched to fill 0 to 255."""
    if isinstance(source, str | os.PathLike):
        image = read_file(Path(source).expanduser())
    elif isinstance(source, Image.Image):
        _check_size(*source.size)
        image = upright(source)
    else:
        image = _from_array(
            source.detach().cpu() if isinstance(source, Tensor) else source
        )
    if is_deep(image):  # convert() would clip 16-bit grey to white
        image = _from_array(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(TOO_LARGE)
    if min(width, height) == 0:
        raise ValueError("The image is empty: it has no pixels.")


def _from_array(source: Any) -> Image.Image:
    array = np.asarray(source)
    if math.prod(array.shape[:-3]) > 1:
        raise ValueError(
            f"Expected one image, not a batch of shape {array.shape}. {ONE_AT_A_TIME}"
        )
    pixels = array.squeeze() if array.ndim > 2 else array
    channels_first = pixels.ndim == 3 and pixels.shape[0] <= 4 < pixels.shape[2]
    if channels_first:
        pixels = pixels.transpose(1, 2, 0)
    is_image = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
    if not is_image or pixels.dtype.kind not in "biuf":
        raise ValueError(
            "Expected a path, a Pillow image, or one image's numbers of shape (height, "
            f"width) with or without channels, not {array.dtype} of {array.shape}. "
            + ONE_AT_A_TIME
        )
    _check_size(*pixels.shape[:2])
    if pixels.dtype != np.uint8:
        lowest, highest = min(0.0, float(pixels.min())), float(pixels.max())
        if not np.isfinite(pixels).all():
            raise ValueError("The image holds NaN or infinity. Use np.nan_to_num.")
        pixels = np.subtract(pixels, lowest, dtype=np.float32)
        pixels *= 255 / (highest - lowest or 1)
        pixels = pixels.round().astype(np.uint8)
    image = Image.fromarray(pixels)
    if channels_first and array.ndim == 3 and _channels_are_unrelated(image):
        raise ValueError(
            f"Shape {array.shape} may be one image's channels, but they look like "
            f"different images. {ONE_AT_A_TIME} For one image, give source[None]."
        )
    return image


def _channels_are_unrelated(image: Image.Image) -> bool:
    """A digit shows in the same place in every channel that it shows in at all."""
    planes = np.array([np.ravel(thumbnail(plane)) for plane in image.split()])
    spreads = planes.std(axis=1)
    shown = planes[spreads > spreads.max() / 2]
    return len(shown) > 1 and bool(np.abs(np.corrcoef(shown)).min() < SAME_PICTURE)


def thumbnail(image: Image.Image) -> NDArray[np.uint8]:
    return np.asarray(image.reduce(1 + max(image.size) // 256))
