"""Opening a user's picture as upright, opaque RGB."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from torch import Tensor

Source = str | os.PathLike[str] | Image.Image | NDArray[Any] | Tensor

MAX_PIXELS = 51_000_000  # just above what a "50 megapixel" camera writes
TOO_LARGE = "The image is over the limit of 51 megapixels. Crop or shrink it first."


def open_picture(source: Source) -> Image.Image:
    if isinstance(source, str | os.PathLike):
        image = _read_file(Path(source).expanduser())
    elif isinstance(source, Image.Image):
        _check_size(*source.size)
        image = ImageOps.exif_transpose(source)
    else:
        image = _from_array(
            source.detach().cpu() if isinstance(source, Tensor) else source
        )
    if image.mode.startswith(("I", "F")):  # convert() would clip 16-bit grey to white
        image = _from_array(image)
    if image.has_transparency_data:
        return _on_paper(image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(TOO_LARGE)
    if min(width, height) == 0:
        raise ValueError("The image is empty: it has no pixels.")


def _read_file(path: Path) -> Image.Image:
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        try:
            image = Image.open(file)
            _check_size(*image.size)  # from the header, before anything is decoded
            ImageOps.exif_transpose(image, in_place=True)
        except Image.DecompressionBombError:
            raise ValueError(TOO_LARGE) from None
        except UnidentifiedImageError:
            raise ValueError(
                f"{path} is not an image that Pillow can read. Save it as PNG or "
                "JPEG; HEIC, PDF and SVG files need converting."
            ) from None
        except (OSError, SyntaxError) as error:
            raise ValueError(f"{path} is damaged ({error}). Save it again.") from None
    return image


def _from_array(source: Any) -> Image.Image:
    array = np.asarray(source)
    pixels = array.squeeze() if array.ndim > 2 else array
    if pixels.ndim == 3 and pixels.shape[0] <= 4 < pixels.shape[2]:
        pixels = pixels.transpose(1, 2, 0)
    is_image = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
    if not is_image or pixels.dtype.kind not in "biuf":
        raise ValueError(
            "Expected a path, a Pillow image, or one image's numbers of shape (height, "
            f"width) with or without channels, not {array.dtype} of {array.shape}."
        )
    _check_size(*pixels.shape[:2])
    if pixels.dtype != np.uint8:
        lowest, highest = min(0.0, float(pixels.min())), float(pixels.max())
        if not np.isfinite(pixels).all():
            raise ValueError("The image holds NaN or infinity. Use np.nan_to_num.")
        pixels = np.subtract(pixels, lowest, dtype=np.float32)
        pixels *= 255 / (highest - lowest or 1)
        pixels = pixels.round().astype(np.uint8)
    return Image.fromarray(pixels)


def _on_paper(image: Image.Image) -> Image.Image:
    """Fill the transparent parts with a colour on which the ink shows."""
    small = np.asarray(image.reduce(1 + max(image.size) // 256)).reshape(-1, 4)
    drawn = small[small[:, 3] > small[:, 3].max() // 2, :3]
    colour = np.median(drawn, axis=0) if len(drawn) else np.zeros(3)
    if len(drawn) < len(small) / 2 or np.ptp(drawn, axis=0).max() < 16:
        colour = np.full(3, 0 if colour.mean() > 127 else 255)  # it was the ink's
    paper = Image.new("RGB", image.size, tuple(int(value) for value in colour))
    paper.paste(image, mask=image)
    return paper
