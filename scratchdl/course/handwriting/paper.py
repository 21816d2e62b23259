"""Telling ink from paper, however the paper is coloured and lit."""

import numpy as np
import scipy
from numpy.typing import NDArray
from PIL import Image

from scratchdl.course.handwriting.masks import (
    Floats,
    depth,
    largest_mark,
    length_in_widths,
    rim,
)

GRAIN = 0.5  # the blur that calms a camera's noise, in pixels
WIDEST_STROKE = 1 / 3  # as a share of the picture's longer side
RIM_WEIGHT = 0.05  # how much the rim counts, against the middle
SHARP = 0.06  # an edge rises by this share of the picture's contrast in a pixel

DARK = 0.4  # the brightness below which a picture is a dark one
# How many times stronger the sign of light ink must be than that of dark ink.
LIGHT_ON_DARK, LIGHT_ON_PALE = 1.5, 20

SMALLEST_SHEET, SHEET_EDGE = 12, 4  # in pixels, from its edge inwards
LONGEST_SHEET, SHORTEST_WRITING = 2.5, 4.5  # each in its own widths
MOST_WRITTEN = 0.2  # as a share of the sheet
FAINTEST_WRITING = 0.08  # as a share of the picture's contrast


def brightness_of(picture: Image.Image) -> Floats:
    # A plain mean of the channels, since the usual weights make yellow nearly white.
    grey = sum(np.asarray(channel, np.float32) for channel in picture.split())
    return np.asarray(scipy.ndimage.gaussian_filter(grey / (3 * 255), GRAIN))


def ink_is_light(brightness: Floats) -> bool:
    """Wiping out the ink leaves smooth paper. Wiping out its opposite leaves edges."""
    # A sheet stands out from a table as ink does, but it has writing on it.
    if is_written_on(brightness):
        return False
    if is_written_on(-brightness):
        return True
    is_dark = np.average(brightness, weights=_centrality(brightness)) < DARK
    odds = LIGHT_ON_DARK if is_dark else LIGHT_ON_PALE
    return _edges_left(brightness) > odds * _edges_left(-brightness)


def _centrality(values: Floats) -> NDArray[np.float64]:
    return RIM_WEIGHT + np.outer(*map(np.hanning, values.shape))


def _edges_left(values: Floats) -> float:
    """How many sharp edges remain once dark strokes are filled in."""
    steps = scipy.ndimage.morphological_gradient(bare_paper(values, tight=False), 2)
    return 1 + float(_centrality(values)[steps > SHARP * np.ptp(values)].sum())


def is_written_on(values: Floats) -> bool:
    """Whether the highest region is a broad one, with a long thin valley in it."""
    sheet = scipy.ndimage.binary_fill_holes(
        values > (values.max() + np.percentile(rim(values), 25)) / 2
    )
    inwards = depth(np.pad(sheet, 1))[1:-1, 1:-1]
    radius = round(inwards.max())
    if radius < SMALLEST_SHEET or length_in_widths(sheet) > LONGEST_SHEET:
        return False
    valleys = scipy.ndimage.black_tophat(values, 2 * radius) * (inwards > SHEET_EDGE)
    writing = valleys > max(valleys.max() / 2, FAINTEST_WRITING * np.ptp(values))
    if not 0 < writing.sum() < MOST_WRITTEN * sheet.sum():
        return False
    digit = largest_mark(writing)
    is_inside = inwards[digit].min() > SHEET_EDGE + 1
    return bool(is_inside) and length_in_widths(digit) > SHORTEST_WRITING


def bare_paper(brightness: Floats, *, tight: bool) -> Floats:
    """The brightness with dark strokes filled in, and wider things, shadows say, kept.

    What runs along an edge is taken to go on beyond it, as a table does. In a `tight`
    crop it is a stroke, and the strokes are wider too.
    """
    reach = round(WIDEST_STROKE * max(brightness.shape) / (1 if tight else 2))
    if tight:
        padded = np.pad(brightness, reach, constant_values=_paper_level(brightness))
    else:
        padded = np.pad(brightness, reach, mode="edge")
    closed: Floats = scipy.ndimage.grey_closing(padded, 2 * reach + 1, mode="nearest")
    return closed[reach:-reach, reach:-reach]


def _paper_level(brightness: Floats) -> float:
    is_paper = brightness >= (brightness.min() + brightness.max()) / 2
    return float(np.median(brightness[is_paper]))
