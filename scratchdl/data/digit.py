"""From a photo or a drawing of one digit to an image like MNIST's."""

import numpy as np
import scipy
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from scratchdl.data.paper import Floats, erase_rules, find_ink
from scratchdl.data.picture import Source, open_picture

Mask = NDArray[np.bool_]

WORKING_SIZE = 256
PEN_WIDTHS = 0.125, 0.2  # MNIST's usual strokes, as shares of the digit's size
BLANK = (
    "No digit found: the image looks blank. Write one digit so that it stands out "
    "from the paper, and crop closer if it is tiny."
)


def read_digit(source: Source) -> Tensor:
    """Normalise a photo or a drawing of one digit as MNIST's digits were.

    The digit is scaled to fit a 20 × 20 box and placed with its centre of mass at
    index (14, 14). Ink is 1 and paper 0, whatever their colours were.

    Args:
        source: A path, a Pillow image, or an array or tensor of one grey or colour
            image. At most 51 megapixels.

    Returns:
        Float32 of shape `(1, 1, 28, 28)`, ready for `model.predict`.

    Raises:
        ValueError: It is blank, too large, or not an image.

    Examples:
        >>> page = torch.ones(300, 400)
        >>> page[50:150, 70:74] = 0  # a thin black 1, off to one side
        >>> digit = sd.read_digit(page)
        >>> digit.shape, int(digit[0, 0].sum(dim=0).argmax())
        (torch.Size([1, 1, 28, 28]), 14)
    """
    return torch.tensor(digit_stages(source)["digit"])[None, None]


def digit_stages(source: Source) -> dict[str, Floats]:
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
    picture = open_picture(source)
    stages, strokes = _look(picture)
    size, zoom = _size(strokes), max(picture.size) / WORKING_SIZE
    if size < WORKING_SIZE / 3:  # a small digit: look again from closer
        rows, columns = _box(strokes)
        corners = np.array([columns.start, rows.start, columns.stop, rows.stop])
        corners = zoom * (corners + max(0.7 * size, 10) * np.array([-1, -1, 1, 1]))
        left, top, right, bottom = corners.clip(0, picture.size * 2).round().tolist()
        stages, strokes = _look(picture.crop((left, top, right, bottom)))
    elif size > 0.7 * WORKING_SIZE or _rim(strokes).any():
        stages, strokes = _look(picture, tight=True)
    if size * zoom < 8 or 2 * _depth(strokes).max() > 0.6 * _size(strokes):
        raise ValueError(BLANK)  # a speck or a blot
    adjusted = _adjust_pen(strokes)
    return stages | {"pen adjusted": adjusted, "digit": _centre(adjusted)}


def _look(picture: Image.Image, tight: bool = False) -> tuple[dict[str, Floats], Mask]:
    scale = WORKING_SIZE / max(picture.size)
    width, height = (max(1, round(side * scale)) for side in picture.size)
    picture = picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
    ink = find_ink(picture, tight=tight)
    clean = erase_rules(ink)
    # The paper's grain and rules set the level below which nothing counts as ink.
    low, middle = np.percentile(ink, [5, 25])
    faintest = min(0.02, 0.15 * scale)  # shrinking fades a hairline
    rule_traces = 0.25 * np.percentile(ink - clean, 99)
    floor = max(faintest + 4 * (middle - low), rule_traces)
    strokes = _pick_strokes(clean, float(floor))
    stages = {
        "picture": np.asarray(picture, dtype=np.float32) / 255,
        "ink": ink,
        "without rules": clean,
        "strokes": strokes.astype(np.float32),
    }
    return stages, strokes


def _pick_strokes(ink: Floats, floor: float) -> Mask:
    """The main mark and the pieces near it, without specks and far-off clutter."""
    level = floor
    for _ in range(2):  # the first round learns how strong this pen's ink is
        marks, count = scipy.ndimage.label(ink > level, np.ones((3, 3)))
        if count == 0:
            raise ValueError(BLANK)
        boxes = scipy.ndimage.find_objects(marks)
        sizes = np.array([max(s.stop - s.start for s in box) for box in boxes])
        amounts = np.bincount(marks.ravel(), ink.ravel() ** 2)[1:]
        on_edge = np.isin(np.arange(1, count + 1), _rim(marks))  # likely clutter
        main = np.argmax(sizes * np.sqrt(amounts) * np.where(on_edge, 0.1, 1))
        strokes: Mask = marks == main + 1
        strength = float(np.percentile(ink[strokes], 95))
        level = max(floor, 0.4 * strength)
    if strength < 1.5 * floor:
        raise ValueError(BLANK)

    while True:  # join the pieces of a broken stroke, which may reach further ones
        size, distance = _size(strokes), _depth(~strokes)
        gaps = np.full(count + 1, np.inf)
        np.minimum.at(gaps, marks.ravel(), distance.ravel())
        # The larger a piece is, the further off it may lie.
        is_near = gaps[1:] < np.minimum(0.4 * size, 0.02 * size + 0.7 * sizes)
        is_near &= (sizes > 0.06 * size) & (~on_edge | (sizes < 1.5 * size))
        joined = strokes | np.append(False, is_near)[marks]
        if joined.sum() == strokes.sum():
            return strokes
        strokes = joined


def _adjust_pen(strokes: Mask) -> Floats:
    """Crop to the digit, and redraw it with a pen as wide as MNIST's writers used."""
    size = _size(strokes)
    strokes = np.pad(strokes[_box(strokes)], size // 4 + 1)
    width = 4 * _depth(strokes)[strokes].mean() - 2  # mean depth is a quarter of it
    wanted = np.clip(width / size, *PEN_WIDTHS)
    grow = (wanted * size - width) / (2 * (1 - wanted))  # the digit grows with its pen
    if grow >= 0:
        strokes = _depth(~strokes) <= grow
    else:
        strokes = _depth(strokes) > min(-grow, width / 5)
    return strokes[_box(strokes)].astype(np.float32)


def _centre(strokes: Floats) -> Floats:
    """Fit into 20 × 20, with the centre of mass at index (14, 14) of 28 × 28."""
    margin, pixel = 2 * max(strokes.shape), max(strokes.shape) / 20
    y, x = np.array(scipy.ndimage.center_of_mass(strokes)) + margin + 0.5
    left, top = x - 14.5 * pixel, y - 14.5 * pixel
    window = left, top, left + 28 * pixel, top + 28 * pixel
    page = Image.fromarray(np.pad(strokes, margin))
    return np.asarray(page.resize((28, 28), Image.Resampling.BOX, window)).clip(0, 1)


def _box(mask: Mask) -> tuple[slice, slice]:
    rows, columns = scipy.ndimage.find_objects(mask.astype(np.uint8))[0]
    return rows, columns


def _rim(pixels: NDArray[np.generic]) -> NDArray[np.generic]:
    sides = pixels[:2], pixels[-2:], pixels[:, :2], pixels[:, -2:]
    return np.concatenate([side.ravel() for side in sides])


def _size(mask: Mask) -> int:
    return max(mask[_box(mask)].shape)


def _depth(mask: Mask) -> NDArray[np.float64]:
    """Each pixel's distance to the nearest one outside the mask."""
    return np.asarray(scipy.ndimage.distance_transform_edt(mask))
