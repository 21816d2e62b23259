"""Choosing, among all the marks on the paper, those that make up the digit."""

import numpy as np
import scipy
from numpy.typing import NDArray

from scratchdl.course.handwriting.forms import erase_form
from scratchdl.course.handwriting.masks import (
    Floats,
    Mask,
    depth,
    find_marks,
    rim,
    size_of,
    thickness,
)

STROKE_LEVEL = 0.4  # a stroke ends where its ink falls to this share of its middle's
NEARBY = 15  # how far off that middle is looked for, in pixels
LIGHT_TOUCH = 0.7  # it is taken to have at least this share of the pen's strength
CLEAR_OF_FLOOR = 2  # a pen is at least this many times stronger than the paper's grain

BLOT = 0.65  # a mark that fills this share of the square round it is a blot
FLAT = 5  # one that is this many times wider than tall is an underline or a loose bar
STEEPEST = 0.6  # the slope of such a line, at about 30°
BLOT_DOUBT, FLAT_DOUBT, EDGE_DOUBT = 100.0, 10.0, 10.0

# As shares of the digit's size.
SPECK = 0.06
ANY_GAP, WIDEST_GAP = 0.02, 0.4
LONGEST_LINE = 1.3
GAP_PER_SIZE = 0.7  # the larger a piece is, the further off it may lie


class Marks:
    """The connected marks of a mask. Each array has one entry for each of them."""

    def __init__(self, inked: Mask) -> None:
        self.map, boxes = find_marks(inked)
        heights, widths = np.array([inked[box].shape for box in boxes]).T
        self.sizes = np.maximum(heights, widths)
        self.is_blot = self.totals(inked) > BLOT * self.sizes**2
        is_bar = [_is_tilted_bar(self.map[box] == i) for i, box in enumerate(boxes, 1)]
        self.is_flat = (widths > FLAT * heights) | is_bar
        self.on_edge = np.isin(np.arange(1, len(boxes) + 1), rim(self.map))

    def totals(self, values: Floats | Mask) -> NDArray[np.float64]:
        return np.bincount(self.map.ravel(), values.ravel())[1:].astype(float)


def _is_tilted_bar(mark: Mask) -> bool:
    """Whether it would be flat, if its tilt were taken out."""
    height, width = mark.shape
    if width <= FLAT or height > width:
        return False
    y, x = np.nonzero(mark)
    slope = np.polyfit(x, y, 1)[0]
    return bool(abs(slope) < STEEPEST and width > FLAT * (1 + np.ptp(y - slope * x)))


def measure_pen(ink: Floats, floor: float) -> tuple[float, float]:
    """The strength and the width of the pen, from a rough choice of the main mark."""
    if ink.max() <= floor:
        return 0, 0
    rough = _main_mark(Marks(erase_form(ink > floor)), ink)
    strength = _strength(rough, ink)
    return strength, thickness(rough & (ink > strength / 2))


def pick_strokes(ink: Floats, floor: float, strength: float) -> Mask | None:
    """The main mark and the pieces near it, if any. Nothing below `floor` is ink."""
    nearby = scipy.ndimage.maximum_filter(ink, NEARBY)
    level = STROKE_LEVEL * nearby.clip(LIGHT_TOUCH * strength, strength)
    inked = ink > np.maximum(floor, level)
    if not inked.any():
        return None
    marks = Marks(erase_form(inked))
    strokes = _main_mark(marks, ink)
    if _strength(strokes, ink) < CLEAR_OF_FLOOR * floor:
        return None
    return _with_pieces(strokes, marks)


def _strength(strokes: Mask, ink: Floats) -> float:
    return float(np.percentile(ink[strokes], 95))


def _main_mark(marks: Marks, ink: Floats) -> Mask:
    """Long and inky is likely, unless it is a punched hole, an underline or a table."""
    likelihood = marks.sizes * np.sqrt(marks.totals(ink**2))
    likelihood[marks.is_blot] /= BLOT_DOUBT
    likelihood[marks.is_flat] /= FLAT_DOUBT
    likelihood[marks.on_edge] /= EDGE_DOUBT
    return np.asarray(marks.map == 1 + np.argmax(likelihood))


def _with_pieces(strokes: Mask, marks: Marks) -> Mask:
    """Join the pieces of a broken stroke, each of which may reach further ones."""
    inked = marks.map > 0
    while True:
        size = size_of(strokes)
        may_belong = (marks.sizes > SPECK * size) & (marks.totals(strokes) == 0)
        is_line = marks.on_edge | marks.is_flat
        may_belong &= ~is_line | (marks.sizes < LONGEST_LINE * size)
        if not may_belong.any():
            return strokes
        gaps = np.full(len(marks.sizes), np.inf)
        np.minimum.at(gaps, marks.map[inked] - 1, depth(~strokes)[inked])
        reach = ANY_GAP * size + GAP_PER_SIZE * marks.sizes
        belongs = may_belong & (gaps < np.minimum(reach, WIDEST_GAP * size))
        if not belongs.any():
            return strokes
        strokes = strokes | np.append(False, belongs)[marks.map]
