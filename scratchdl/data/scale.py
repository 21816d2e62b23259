"""What to divide inputs by, and what to advise where that is in doubt."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scratchdl._checks import check_positive

FEWEST_PIXELS = 16  # a narrower table is no picture
STANDARDIZE = (
    "keep them as they are with scale=1, and make layers.Standardize(train_set) the "
    "first layer of an sd.Sequential"
)


class Spread:
    """The range of an array of examples, and what follows from it."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self.lowest, self.highest = float(array.min()), float(array.max())
        self.largest = max(-self.lowest, self.highest)
        self.is_scaled = self.lowest >= 0 and self.highest <= 1.001

    def usual_scale(self) -> float | None:
        """What to divide by, where the type and the range leave no doubt."""
        dtype = self.array.dtype
        if self.is_scaled:
            return 1
        if dtype == np.uint8:
            return 255
        if dtype.kind in "iu" and self.lowest >= 0 and 64 <= self.highest <= 255:
            return 255  # bytes, as read from a text file
        if dtype.kind == "f" and self.lowest < 0 and self.largest <= 32:
            return 1  # centred or standardised on purpose
        return None

    def choose_scale(self, given: float | None) -> float:
        scale = self.usual_scale() if given is None else given
        if scale is None:
            raise ValueError(
                f"{self}, and models expect about 0 to 1. {self._remedy()} Test data "
                "and new examples need the same scale as the training set."
            )
        check_positive("scale", scale)
        if given != 1 and (fault := self._fault_after(scale)):
            warnings.warn(f"{self}, {fault}. {self._remedy()}", stacklevel=5)
        return scale

    def is_measurements(self) -> bool:
        """Pixels are many, share one range, and come near zero somewhere."""
        if self.array.ndim > 2:
            return False
        if self.array[0].size < FEWEST_PIXELS or self.lowest > self.highest / 2:
            return True
        peaks = np.abs([self.array.min(0), self.array.max(0)], dtype=float).max(0)
        is_bytes = self.lowest >= 0 and self.highest == 255
        return not is_bytes and bool(np.median(peaks[peaks > 0]) < self.largest / 2)

    def _fault_after(self, scale: float) -> str | None:
        result = self.largest / scale
        if scale == 1:
            is_tiny = 0 < result < 0.005  # as 1 / 255 is
            return "which is too small to learn from" if is_tiny else None
        if 0 < result < 0.1:
            return f"so dividing by {scale:g} leaves them too small to learn from"
        if result > 2 and self.is_measurements():
            return f"so dividing by {scale:g} leaves columns of very different sizes"
        return f"so dividing by {scale:g} leaves them large" if result > 32 else None

    def _remedy(self) -> str:
        if self.is_scaled and self.highest >= 0.1:
            return "They are scaled already, so make the data set with scale=1."
        if self.is_measurements():
            return f"For measurements, whose columns may differ in unit, {STANDARDIZE}."
        full = next((n for n in (255, 65535) if n / 4 < self.largest <= n), None)
        return (
            f"For pixels, make the data set with scale={full or self.largest:g}, which "
            f"divides them by that. For anything else, {STANDARDIZE}."
        )

    def __str__(self) -> str:
        dtype = self.array.dtype
        return f"The {dtype} inputs run from {self.lowest:g} to {self.highest:g}"
