"""Erasing the lines of lined or squared paper."""

import numpy as np
import scipy

from scratchdl.course.handwriting.masks import Floats

STEEPEST = 1 / 4  # the slope of a line tilted by about 15°
BEND = 3  # a line may wander within this many pixels
FINE = 7  # pixels: no rule is this wide
STEP = 6  # a line is sampled at every so many pixels
GAPS = 1 / 4  # the share of a line that may be missing
SHORTEST, TIGHT_SHORTEST = 1 / 3, 3 / 4  # as shares of the picture's width
OVERSHOOT = 1.15  # erase a little more than was measured, to leave no trace

# As shares of the strongest ink.
VISIBLE, STRONG, FULL = 0.35, 0.6, 0.8
MANY_LINES = 4
MOST_INKED = 0.2  # the share of ruled paper that can be at full strength


def erase_rules(ink: Floats, *, tight: bool) -> Floats:
    """Strokes cross a `tight` crop too, so there a rule must be fine and unbroken."""
    gaps, shortest = (0, TIGHT_SHORTEST) if tight else (GAPS, SHORTEST)
    fine = scipy.ndimage.white_tophat(ink, FINE) if tight else ink
    across = _spare_strokes(_lines_across(fine, gaps, shortest), ink)
    down = _spare_strokes(_lines_across(fine.T, gaps, shortest), ink.T)
    return np.maximum(ink - OVERSHOOT * np.maximum(across, down.T), 0)


def _lines_across(ink: Floats, gaps: float, shortest: float) -> Floats:
    """At each pixel, the strength of the strongest line that crosses the picture."""
    height, width = ink.shape
    columns = scipy.ndimage.maximum_filter1d(ink[:, ::STEP], BEND, axis=0)
    x = np.arange(columns.shape[1])
    most = round(STEEPEST * width)
    drops = np.arange(-most, most + 1, BEND)[:, None, None]
    offsets = np.round(drops * (x / len(x) - 0.5)).astype(int)  # (tilts, 1, x)

    # Follow every tilt from every row. Beyond the picture the samples are infinite.
    columns = np.pad(columns, ((most + 1, most + 1), (0, 0)), constant_values=np.inf)
    margin = most // 2 + 1
    rows = np.arange(-margin, height + margin)[:, None]
    along = (rows + offsets + most + 1).clip(0, len(columns) - 1)
    samples = np.sort(columns[along, x], axis=2)  # (tilts, rows, x)
    inside = np.isfinite(samples).sum(axis=2, keepdims=True)

    # A line is as strong as its weakest part, once its gaps are forgiven.
    strengths = np.take_along_axis(samples, (gaps * inside).astype(int), axis=2)
    strengths[inside < shortest * len(x)] = 0  # it only cuts a corner
    starts = np.arange(height)[:, None] - offsets + margin
    found = np.take_along_axis(strengths, starts, axis=1).max(axis=0)
    return np.asarray(found.repeat(STEP, axis=1)[:, :width])


def _spare_strokes(lines: Floats, ink: Floats) -> Floats:
    """A long stroke can cross the picture too. Rules are faint, or many."""
    middle = lines[:, lines.shape[1] // 2]
    _, count = scipy.ndimage.label(middle > VISIBLE * ink.max())
    if count >= MANY_LINES and np.mean(ink > FULL * ink.max()) <= MOST_INKED:
        return lines
    is_strong = lines > STRONG * ink.max()
    is_near = scipy.ndimage.maximum_filter(is_strong, (3 * BEND, 3 * STEP))
    return np.where(is_near, np.float32(0), lines)
