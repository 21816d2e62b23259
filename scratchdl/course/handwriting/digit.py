"""From a photo or a drawing of one digit to an image like MNIST's."""

from typing import Literal

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from scratchdl._checks import choose
from scratchdl.course.handwriting.canvas import opaque
from scratchdl.course.handwriting.crops import rim_share
from scratchdl.course.handwriting.framing import adjust_pen, centre
from scratchdl.course.handwriting.masks import (
    Floats,
    Mask,
    box_of,
    rim,
    size_of,
    thickness,
)
from scratchdl.course.handwriting.paper import brightness_of, ink_is_light
from scratchdl.course.handwriting.source import Source, open_picture
from scratchdl.course.handwriting.view import WORKING_SIZE, View, at_working_size

Ink = Literal["dark", "light"] | None
IS_LIGHT = {"dark": False, "light": True}

SMALL = WORKING_SIZE / 3  # a digit below this size gets a closer look
MARGIN, LEAST_MARGIN = 0.7, 6  # round it then: as a share of its size, and in pixels
RUNS_ON = 0.9 * WORKING_SIZE  # what still fills that look was part of a longer line
SPECK = 8  # the size below which a mark is dirt, in the picture's own pixels
BLOT = 0.6  # a mark this thick, for its size, has no strokes

BLANK = (
    "No digit found: the image looks blank, but for specks or blots. Write one digit "
    "that stands out from the paper, with some paper showing on every side. If there "
    'is one, say which the ink is, with ink="dark" or ink="light".'
)


def read_digit(source: Source, *, ink: Ink = None) -> Tensor:
    """Normalise a photo or a drawing of one digit as MNIST's digits were.

    The digit is scaled to fit a 20 × 20 box and placed with its centre of mass at
    index (14, 14). Ink is 1 and paper 0, whatever their colours were.

    Args:
        source: A path, a Pillow image, or an array or tensor of one grey or colour
            image. At most 51 megapixels. A HEIC file needs the `heic` extra.
        ink: `"dark"` or `"light"`, against the paper. The default is to guess.

    Returns:
        Float32 of shape `(1, 1, 28, 28)`, ready for `model.predict`.

    Raises:
        ValueError: It is blank, too large, a batch, or not an image.

    Examples:
        >>> page = torch.ones(300, 400)
        >>> page[50:150, 70:74] = 0  # a thin black 1, off to one side
        >>> digit = sd.read_digit(page)
        >>> digit.shape, int(digit[0, 0].sum(dim=0).argmax())
        (torch.Size([1, 1, 28, 28]), 14)
    """
    return torch.tensor(digit_stages(source, ink=ink)["digit"])[None, None]


def digit_stages(source: Source, *, ink: Ink = None) -> dict[str, Floats]:
    """What [`read_digit`][scratchdl.read_digit] sees at each stage, to find out why
    a picture is misread.

    Returns:
        An array for each stage, by name. The first is `(height, width, 3)`, the last
            `(28, 28)`, and the others `(height, width)`.

    Examples:
        >>> _, test_set = sd.load_mnist(sample=True)
        >>> list(sd.digit_stages(test_set.images[0]))
        ['picture', 'ink', 'without rules', 'strokes', 'pen adjusted', 'digit']
    """
    light = None if ink is None else choose("ink", ink, IS_LIGHT)
    picture = opaque(open_picture(source), light)
    view = _best_view(picture, *_ink_and_crop(picture, light))
    if view is None or view.strokes is None or _is_dirt(view.strokes, view.zoom):
        raise ValueError(BLANK)
    adjusted = adjust_pen(view.strokes)
    return {
        "picture": np.divide(np.asarray(view.picture), 255, dtype=np.float32),
        "ink": view.ink,
        "without rules": view.without_rules,
        "strokes": view.strokes.astype(np.float32),
        "pen adjusted": adjusted,
        "digit": centre(adjusted),
    }


def _ink_and_crop(picture: Image.Image, given: bool | None) -> tuple[bool, bool]:
    """Whether the ink is light, and whether the digit fills the frame."""
    brightness = brightness_of(at_working_size(picture))
    ways = [False, True] if given is None else [given]
    shares = {light: rim_share(-brightness if light else brightness) for light in ways}
    if fitting := [(s, light) for light, s in shares.items() if s is not None]:
        return min(fitting)[1], True
    return ink_is_light(brightness) if given is None else given, False


def _best_view(picture: Image.Image, light: bool, tight: bool) -> View | None:
    """Look at it all, and then from closer if the digit is small."""
    whole = View(picture, light, tight)
    if tight or whole.strokes is None or size_of(whole.strokes) >= SMALL:
        return whole
    box = _box_round(whole.strokes, whole.zoom, (0, 0), picture)
    close = View(picture.crop(box), light)
    if close.strokes is not None and rim(close.strokes).any():  # it saw only a part
        box = _box_round(close.strokes, close.zoom, box[:2], picture)
        close = View(picture.crop(box), light)
    return None if close.strokes is None or size_of(close.strokes) > RUNS_ON else close


def _box_round(
    strokes: Mask, zoom: float, origin: tuple[int, int], picture: Image.Image
) -> tuple[int, int, int, int]:
    """Where in the picture a view's strokes lie, with a margin."""
    rows, columns = box_of(strokes)
    margin = max(MARGIN * size_of(strokes), LEAST_MARGIN)
    first = origin + zoom * (np.array([columns.start, rows.start]) - margin)
    last = origin + zoom * (np.array([columns.stop, rows.stop]) + margin)
    left, top = np.floor(first).clip(0).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(last), picture.size).astype(int).tolist()
    return left, top, right, bottom


def _is_dirt(strokes: Mask, zoom: float) -> bool:
    size = size_of(strokes)
    return (size + 1) * zoom < SPECK or thickness(strokes) > BLOT * size
