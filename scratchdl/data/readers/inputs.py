"""From a user's array to the float32 tensor that a model reads."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scratchdl._ranges import Spread, channels_first
from scratchdl.data.readers.memory import check_fits

TOO_LARGE = "Use fewer or smaller examples, or train from a DataLoader."


def spread_of(array: NDArray[Any]) -> Spread:
    """The examples with any channels first, and their range."""
    if array.ndim > 4 and array.shape[1] == 1:
        raise ValueError(
            f"Images of shape {array.shape} are batches of one image each, as "
            "sd.read_digit gives. Join them with torch.cat(images)."
        )
    if array.ndim > 4:
        raise wrong_shape(array)
    if array.dtype != np.float32:
        check_fits(f"Inputs of shape {array.shape}", array.size, TOO_LARGE)
    return Spread(channels_first(array))


def wrong_shape(array: NDArray[Any]) -> ValueError:
    return ValueError(
        f"Images of shape {array.shape} need to be (n, values), (n, height, width), or "
        "that with a channel axis. One image needs image[None], one value an example "
        "needs values[:, None], and a list of batches needs torch.cat(batches)."
    )


def divided(array: NDArray[Any], scale: float | NDArray[Any]) -> Tensor:
    """Float32 input that needs no dividing is shared, not copied."""
    if np.any(scale != 1):
        check_fits(f"Inputs of shape {array.shape}", array.size, TOO_LARGE)
        array = np.divide(array, scale, dtype=np.float32, order="C")
    return torch.from_numpy(np.require(array, np.float32, ["C", "W"]))
