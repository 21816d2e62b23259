"""Opening a picture's file, upright."""

import os
import struct
import warnings
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

MAX_PIXELS = 51_000_000  # just above what a "50 megapixel" camera writes
TOO_LARGE = "The image is over the limit of 51 megapixels. Crop or shrink it first."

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


def open_example(path: str | os.PathLike[str]) -> Image.Image:
    """RGB, or grey floats with white at 1 if it has more than 8 bits.

    Its brightness may be what tells it from the other examples, so nothing is
    stretched, and what is transparent is white unless the picture would vanish.
    """
    image = read_file(Path(path))
    if is_deep(image):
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


def is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def read_file(path: Path) -> Image.Image:
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # odd EXIF
        _prepare_for_heic(file, path)
        try:
            image = Image.open(file)
            if image.width * image.height <= MAX_PIXELS:  # before anything is decoded
                return upright(image)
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


def upright(image: Image.Image) -> Image.Image:
    """`ImageOps.exif_transpose` also writes every tag anew, and fails on an odd one."""
    image.load()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")
        try:
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        except (SyntaxError, ValueError, struct.error):  # a viewer ignores these too
            return image
    return image.transpose(UPRIGHT[orientation]) if orientation in UPRIGHT else image
