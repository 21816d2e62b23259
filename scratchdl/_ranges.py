"""What the range of an array's values says of them: pixels, measurements or neither."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from scratchdl._arrays import as_tensor, to_array
from scratchdl.protocols import Examples

FEWEST_PIXELS = 16  # a narrower table is no picture
ABOUT_ONE = 1.001


class Spread:
    """The range of an array of examples, once they are known to be there and finite."""

    def __init__(self, array: NDArray[Any]) -> None:
        if array.size == 0:
            raise ValueError("The data is empty. Give at least one image.")
        self.array = array
        self.lowest, self.highest = float(array.min()), float(array.max())
        if not np.isfinite([self.lowest, self.highest]).all():
            first = next(i for i, row in enumerate(array) if not np.isfinite(row).all())
            raise ValueError(
                f"Image {first} holds NaN or infinity. Drop such images, or fill the "
                "gaps with np.nan_to_num."
            )
        self.largest = max(-self.lowest, self.highest)
        self.is_scaled = self.lowest >= 0 and self.highest <= ABOUT_ONE

    def usual_scale(self) -> float | None:
        """What `sd.Dataset` divides by if it is not told. None if it must be told."""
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

    def is_measurements(self) -> bool:
        """Pixels are many, share one range, and come near zero somewhere."""
        if self.array.ndim > 2:
            return False
        if self.array[0].size < FEWEST_PIXELS or self.lowest > self.highest / 2:
            return True
        peaks = np.abs([self.array.min(0), self.array.max(0)], dtype=float).max(0)
        is_bytes = self.lowest >= 0 and self.highest == 255
        return not is_bytes and bool(np.median(peaks[peaks > 0]) < self.largest / 2)

    def needs_no_scale(self) -> bool:
        usual = self.usual_scale()
        return usual == 1 if usual else self.is_measurements()

    def __str__(self) -> str:
        dtype = self.array.dtype
        return f"The {dtype} inputs run from {self.lowest:g} to {self.highest:g}"


def channels_first(array: NDArray[Any]) -> NDArray[Any]:
    """Pictures as (n, channels, height, width). Anything else stays as it is."""
    if array.ndim == 3:
        return array[:, None]
    counts = 1, 3, 4
    if array.ndim == 4 and array.shape[3] in counts and array.shape[1] not in counts:
        return array.transpose(0, 3, 1, 2)
    return array


def as_measured(data: Any, *, targets: bool) -> Tensor:
    """Inputs or real targets as a model will get them, and at least (n, 1).

    An array that `sd.Dataset` might divide is refused: its statistics would be wrong.
    """
    if isinstance(data, Examples):
        data = getattr(data, "targets" if targets else "images")
    elif isinstance(data, tuple) or hasattr(data, "dataset"):
        data = None
    elif not isinstance(data, Tensor):
        array = np.atleast_1d(to_array(data, "examples"))
        array = array if array.dtype.kind in "biuf" else as_tensor(array).numpy()
        spread = Spread(channels_first(array))
        is_kept = len(array) > 1 and (targets or spread.needs_no_scale())
        data = as_tensor(spread.array).float() if is_kept else None
    if data is None or not data.is_floating_point():
        raise TypeError(
            "Give the training set itself, an sd.Dataset, so that it is measured as "
            "the model will get it. With inverse=True it needs real targets."
        )
    values: Tensor = data.detach()
    return values.reshape(-1, 1) if values.dim() < 2 else values
