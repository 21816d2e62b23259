"""Giving a digit's strokes the pen, the size and the place that MNIST's have."""

import numpy as np
import scipy
from PIL import Image

from scratchdl.course.handwriting.masks import (
    Floats,
    Mask,
    box_of,
    depth,
    pen_width,
    size_of,
)

SIDE, BOX, CENTRE = 28, 20, 14
PEN_WIDTHS = 0.125, 0.2  # MNIST's usual strokes, as shares of the digit's size
MOST_THINNING = 0.2  # of the pen's width on each side, or thin parts would break


def adjust_pen(strokes: Mask) -> Floats:
    """Crop to the digit, and redraw it with a pen as wide as MNIST's writers used."""
    size, width = size_of(strokes), pen_width(strokes)
    wanted = np.clip(width / size, *PEN_WIDTHS)
    grow = (wanted * size - width) / (2 * (1 - wanted))  # the digit grows with its pen
    strokes = np.pad(strokes[box_of(strokes)], max(0, int(grow)) + 1)
    if grow > 0:
        strokes = depth(~strokes) <= grow
    elif grow < 0:
        strokes = depth(strokes) > min(-grow, MOST_THINNING * width)
    return np.asarray(strokes[box_of(strokes)], dtype=np.float32)


def centre(strokes: Floats) -> Floats:
    """Fit into 20 × 20, with the centre of mass at index (14, 14) of 28 × 28."""
    margin, pixel = max(strokes.shape), max(strokes.shape) / BOX
    mass = np.array(scipy.ndimage.center_of_mass(strokes))
    top, left = margin + mass + 0.5 - (CENTRE + 0.5) * pixel
    window = left, top, left + SIDE * pixel, top + SIDE * pixel
    page = Image.fromarray(np.pad(strokes, margin))
    small = page.resize((SIDE, SIDE), Image.Resampling.BOX, window)
    return np.asarray(small).clip(0, 1)
