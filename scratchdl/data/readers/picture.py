"""Opening a user's picture upright: by itself, or as one example among many."""

import math
import os
import struct
import warnings
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from torch import Tensor

Source = str | os.PathLike[str] | Image.Image | NDArray[Any] | Tensor

MAX_PIXELS = 51_000_000  # just above what a "50 megapixel" camera writes
TOO_LARGE = "The image is over the limit of 51 megapixels. Crop or shrink it first."
ONE_AT_A_TIME = "Read a batch with torch.cat([sd.read_digit(x) for x in images])."
SAME_PICTURE = 0.9  # the least correlation between the channels of one image

NEARLY_WHITE = 224

HEIC_BRANDS = b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1"
UPRIGHT = {  # for each EXIF orientation, the turn that undoes it
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def open_picture(source: Source) -> Image.Image:
    """RGB or RGBA. Values of more than 8 bits are stretched to fill 0 to 255."""
    if isinstance(source, str | os.PathLike):
        image = _read_file(Path(source).expanduser())
    elif isinstance(source, Image.Image):
        _check_size(*source.size)
        image = _upright(source)
    else:
        image = _from_array(
            source.detach().cpu() if isinstance(source, Tensor) else source
        )
    if _is_deep(image):  # convert() would clip 16-bit grey to white
        image = _from_array(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def open_example(path: str | os.PathLike[str]) -> Image.Image:
    """RGB, or grey floats with white at 1 if it has more than 8 bits.

    Its brightness may be what tells it from the other examples, so nothing is
    stretched, and what is transparent is white unless the picture would vanish.
    """
    image = _read_file(Path(path))
    if _is_deep(image):
        values = np.asarray(image, np.float32) / (1 if image.mode == "F" else 65535)
        if not np.isfinite(values).all():
            raise ValueError(f"{path} holds NaN or infinity. Use np.nan_to_num.")
        return Image.fromarray(values)
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    image = image.convert("RGBA")
    on_white = on_paper(image, 255)
    is_lost = np.min(on_white.getextrema()) >= NEARLY_WHITE and image.getbbox()
    return on_paper(image, 0) if is_lost else on_white


def on_paper(image: Image.Image, colour: Any) -> Image.Image:
    """Fill an RGBA picture's transparent parts with a grey level or a colour."""
    paper = Image.new("RGB", image.size, tuple(np.full(3, colour, int).tolist()))
    paper.paste(image, mask=image)
    return paper


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(TOO_LARGE)
    if min(width, height) == 0:
        raise ValueError("The image is empty: it has no pixels.")


def _read_file(path: Path) -> Image.Image:
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # odd EXIF
        _prepare_for_heic(file, path)
        try:
            image = Image.open(file)
            if image.width * image.height <= MAX_PIXELS:  # before anything is decoded
                return _upright(image)
        except Image.DecompressionBombError:
            pass
        except UnidentifiedImageError:
            raise ValueError(
                f"{path} is not an image that Pillow can read. Save it as PNG or "
                "JPEG; PDF and SVG files need converting."
            ) from None
        except (OSError, SyntaxError, EOFError, ValueError) as error:
            raise ValueError(f"{path} is damaged ({error}). Save it again.") from None
    raise ValueError(TOO_LARGE)


def _prepare_for_heic(file: BinaryIO, path: Path) -> None:
    if file.read(12)[4:] not in HEIC_BRANDS:
        return
    try:
        import pillow_heif
    except ImportError:
        raise ValueError(
            f"{path} is a HEIC photo, which needs the extra scratchdl[heic]. To add it "
            "to this installation, run: pip install pillow-heif"
        ) from None
    pillow_heif.register_heif_opener()


def _upright(image: Image.Image) -> Image.Image:
    """`ImageOps.exif_transpose` also writes every tag anew, and fails on an odd one."""
    image.load()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")
        try:
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        except (SyntaxError, ValueError, struct.error):  # a viewer ignores these too
            return image
    return image.transpose(UPRIGHT[orientation]) if orientation in UPRIGHT else image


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
        warnings.warn(
            f"Shape {array.shape} was read as one image's channels, but they look like "
            f"different images. {ONE_AT_A_TIME} For one image, give source[None].",
            stacklevel=5,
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
