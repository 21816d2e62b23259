"""Measuring masks: arrays that are true where there is ink."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

RIM = 2  # pixels


def find_marks(mask: Mask) -> tuple[NDArray[np.int32], list[tuple[slice, slice]]]:
    """Number the connected marks from 1, and find the box round each."""
    marks, _ = scipy.ndimage.label(mask, np.ones((3, 3)))
    return marks, scipy.ndimage.find_objects(marks)


def largest_mark(mask: Mask) -> Mask:
    marks, _ = find_marks(mask)
    return np.asarray(marks == 1 + np.argmax(np.bincount(marks.ravel())[1:]))


def box_of(mask: Mask) -> tuple[slice, slice]:
    rows, columns = scipy.ndimage.find_objects(mask.astype(np.uint8))[0]
    return rows, columns


def size_of(mask: Mask) -> int:
    return int(max(mask[box_of(mask)].shape))


def depth(mask: Mask) -> NDArray[np.float64]:
    """Each pixel's distance to the nearest one outside the mask."""
    return np.asarray(scipy.ndimage.distance_transform_edt(mask))


def _depths(mask: Mask) -> NDArray[np.float64]:
    """The depth of each inked pixel, as if paper lay beyond the picture."""
    cropped = np.pad(mask[box_of(mask)], 1)
    return depth(cropped)[cropped]


def pen_width(mask: Mask) -> float:
    """Across a stroke the depth runs from 1 to half its width, and back."""
    return float(4 * _depths(mask).mean() - 2)


def thickness(mask: Mask) -> float:
    """The width of the widest part."""
    return float(2 * _depths(mask).max())


def rim(pixels: NDArray[Any]) -> NDArray[Any]:
    sides = pixels[:RIM], pixels[-RIM:], pixels[:, :RIM], pixels[:, -RIM:]
    return np.concatenate([side.ravel() for side in sides])


def length_in_widths(mask: Mask) -> float:
    """About 1 for a blot or a sheet, and much more for a stroke."""
    return float(mask.sum() / thickness(mask) ** 2)
