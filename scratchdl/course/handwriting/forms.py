"""Erasing the printed box that a form puts round a digit, or what a crop left of it."""

import numpy as np
import scipy

from scratchdl.course.handwriting.masks import Mask, box_of, find_marks, pen_width, rim

EDGE_BAND = 0.1  # of the picture's height or width
SAME_PEN = 0.7  # a piece at least this wide, against the rest, is by the same pen

TILTS = np.radians(np.arange(-15, 16))
WOBBLE = 3  # a side may wander within this many pixels
SMALLEST_BOX = 0.2  # of the picture
# As shares of the box.
STRAIGHT = 0.8  # a side runs at least this far
SMALLEST_CONTENT = 0.2
WIDEST_SIDE = 0.08


def erase_form(inked: Mask) -> Mask:
    marks, boxes = find_marks(inked)
    for number, box in enumerate(boxes, 1):
        if min(inked[box].shape) >= SMALLEST_BOX * min(inked.shape):
            inked = _without_box(inked, marks == number)
    return _without_slivers(inked)


def _without_box(inked: Mask, mark: Mask) -> Mask:
    """Erase a mark's straight sides, if they have something like a digit inside."""
    sides, count = _straight_sides(mark)
    if count < 2:
        return inked
    # Two or three sides may be a digit's own, unless what they hold is apart from them.
    rest = inked & ~(sides if count >= 4 else mark)
    inside = rest[box_of(mark)]
    marks, boxes = find_marks(inside)
    for number, box in enumerate(boxes, 1):
        is_tall = len(inside[box]) >= SMALLEST_CONTENT * len(inside)
        if is_tall and (count >= 4 or number not in rim(marks)):
            # Where a stroke runs along a side, the two are thicker than the side alone.
            wider = round(pen_width(sides)) + 2
            along: Mask = scipy.ndimage.grey_opening(mark, wider)
            return (inked & ~sides) | along
    return inked


def _straight_sides(mark: Mask) -> tuple[Mask, int]:
    """The thin lines that run right across a mark or down it, and their number."""
    y, x = np.nonzero(mark)
    cos, sin = np.cos(TILTS)[:, None], np.sin(TILTS)[:, None]
    rows, columns = y * cos - x * sin, x * cos + y * sin
    # Turned upright, a box takes up the least room.
    upright = np.argmin(np.ptp(rows, axis=1) * np.ptp(columns, axis=1))
    rows, columns = (np.round(v[upright] - v[upright].min()) for v in (rows, columns))
    rows, columns = rows.astype(int), columns.astype(int)
    turned = np.zeros((rows.max() + 1, columns.max() + 1), bool)
    turned[rows, columns] = True
    (in_row, across), (in_column, down) = _full_rows(turned), _full_rows(turned.T)
    sides = np.zeros_like(mark)
    sides[y, x] = in_row[rows] | in_column[columns]
    return sides, min(across, 2) + min(down, 2) if across and down else 0


def _full_rows(mark: Mask) -> tuple[Mask, int]:
    """Which rows hold a thin line that runs right across, and how many such lines."""
    is_full = (
        scipy.ndimage.maximum_filter1d(mark, WOBBLE, axis=0).mean(axis=1) > STRAIGHT
    )
    lines, count = scipy.ndimage.label(is_full)
    if count and np.bincount(lines)[1:].max() > WOBBLE + WIDEST_SIDE * len(mark):
        return np.zeros_like(is_full), 0
    return scipy.ndimage.binary_dilation(is_full), count


def _without_slivers(inked: Mask) -> Mask:
    """Erase the marks that keep to the picture's edge."""
    marks, _ = find_marks(inked)
    top, left = (max(1, round(EDGE_BAND * side)) for side in inked.shape)
    rest = inked & np.isin(marks, marks[top:-top, left:-left])
    if not rest.any():
        return inked
    slivers = inked & ~rest
    # A digit that is cropped to its ink can have a loose bar there, as a 5 does.
    is_cropped = slivers.any() and rest[-top // 2 :].any() and not slivers[top:].any()
    if is_cropped and pen_width(slivers) > SAME_PEN * pen_width(rest):
        return inked
    return rest
