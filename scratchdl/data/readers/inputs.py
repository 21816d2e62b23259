"""From a user's array to the float32 tensor that a model reads."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scratchdl.data.readers.memory import check_fits
from scratchdl.data.scale import Spread

CHANNEL_COUNTS = (1, 3, 4)
TOO_LARGE = "Use fewer or smaller examples, or train from a DataLoader."


def spread_of(array: NDArray[Any]) -> Spread:
    """The range of the examples, once they are known to be there and finite."""
    if array.size == 0:
        raise ValueError("The data is empty. Give at least one image.")
    if array.dtype != np.float32:
        check_fits(f"Inputs of shape {array.shape}", array.size, TOO_LARGE)
    spread = Spread(array)
    if not np.isfinite([spread.lowest, spread.highest]).all():
        first = next(i for i, row in enumerate(array) if not np.isfinite(row).all())
        raise ValueError(
            f"Image {first} holds NaN or infinity. Drop such images, or fill the "
            "gaps with np.nan_to_num."
        )
    return spread


def divided(array: NDArray[Any], scale: float) -> Tensor:
    """Float32 input that needs no dividing is shared, not copied."""
    if scale != 1:
        check_fits(f"Inputs of shape {array.shape}", array.size, TOO_LARGE)
        array = np.divide(array, scale, dtype=np.float32, order="C")
    return torch.from_numpy(np.require(array, np.float32, ["C", "W"]))


def channels_first(array: NDArray[Any]) -> NDArray[Any]:
    """Shape (n, values) or (n, channels, height, width)."""
    if array.ndim == 2 or array.size == 0:
        return array
    if array.ndim == 3:
        return array[:, None]
    if array.ndim != 4:
        raise ValueError(
            f"Images of shape {array.shape} need to be (n, values), (n, height, "
            "width), or that with a channel axis. One image needs image[None], and "
            "one value an example needs values[:, None]."
        )
    if array.shape[3] in CHANNEL_COUNTS and array.shape[1] not in CHANNEL_COUNTS:
        return array.transpose(0, 3, 1, 2)
    return array
