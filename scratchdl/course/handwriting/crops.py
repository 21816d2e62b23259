"""Recognising a picture that is cropped so tightly that its digit fills the frame."""

import numpy as np
import scipy

from scratchdl.course.handwriting.masks import (
    Floats,
    Mask,
    box_of,
    find_marks,
    largest_mark,
    length_in_widths,
    rim,
    thickness,
)
from scratchdl.course.handwriting.paper import FAINTEST_WRITING, is_written_on
from scratchdl.course.handwriting.rules import FINE, erase_rules

INK_LEVEL = 0.4  # of the way from the paper's brightness to the ink's

# As shares of the picture.
LEAST_SPAN = 0.7
NEAR_EDGE = 0.1
OFF_CENTRE = 0.25
MOST_RIM = 0.75
TALLEST_PIECE = 0.4  # a taller one would be a digit of its own

LEAST_LENGTH = 1.3  # of the strokes, in their own widths
SMALLEST_WRITING = 8  # pixels
FINER = 4  # no stroke is this many times finer than another of its digit
MOST_GAPS = 10  # the pieces that a digit can cut its paper into


def rim_share(brightness: Floats) -> float | None:
    """If dark strokes fill the frame, the share of its rim that they cover.

    A tight crop's paper can look like strokes too, but it covers more of the rim.
    """
    inked = brightness < brightness.max() - INK_LEVEL * np.ptp(brightness)
    if not inked.any():
        return None
    mark = largest_mark(inked)
    _, pieces = find_marks(inked & ~mark)
    share = float(rim(inked).mean())
    is_tight = (
        share < MOST_RIM
        and all(len(inked[box]) < TALLEST_PIECE * len(inked) for box in pieces)
        and _fills_the_middle(mark)
        and _is_like_strokes(mark)
        and not is_written_on(-brightness)
        and not _lies_by_a_digit(inked, brightness)
    )
    return share if is_tight else None


def _fills_the_middle(mark: Mask) -> bool:
    """A shadow or a table lies to one side."""
    box = box_of(mark)
    centre = np.divide(scipy.ndimage.center_of_mass(mark), mark.shape)
    near = max(1, round(NEAR_EDGE * max(mark.shape)))
    return bool(
        max(mark[box].shape) >= LEAST_SPAN * max(mark.shape)
        and len(mark[box]) >= LEAST_SPAN * len(mark)
        and mark[near:-near, near:-near].sum() < mark.sum()
        and np.abs(centre - 0.5).max() < OFF_CENTRE
    )


def _is_like_strokes(mark: Mask) -> bool:
    """Neither a grid nor a broad patch. A patch in a corner is likely a shadow."""
    _, gaps = scipy.ndimage.label(~mark)
    corners = mark[[0, 0, -1, -1], [0, -1, 0, -1]].sum()
    length = length_in_widths(scipy.ndimage.grey_closing(mark, FINE))
    return bool(gaps <= MOST_GAPS and length > LEAST_LENGTH + corners)


def _lies_by_a_digit(inked: Mask, brightness: Floats) -> bool:
    """Whether something much finer or fainter is written beside the dark parts."""
    broad = scipy.ndimage.grey_opening(inked, 1 + int(thickness(inked) / FINER))
    is_beside = ~scipy.ndimage.maximum_filter(broad, 2 * FINE)
    fine = erase_rules(scipy.ndimage.black_tophat(brightness, FINE), tight=True)
    writing = is_beside & (fine > FAINTEST_WRITING * np.ptp(brightness))
    _, boxes = find_marks(writing)
    return any(min(writing[box].shape) >= SMALLEST_WRITING for box in boxes)
