"""Arrays, lists and numbers as tensors, unscaled."""

from numbers import Integral
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scratchdl._checks import refuse_path


def as_tensor(values: Any, name: str = "values") -> Tensor:
    """A tensor stays as it is. All else becomes float32 or int64."""
    if isinstance(values, Tensor):
        return values
    array = to_array(values, name)
    is_whole = array.dtype.kind in "biu" or (
        array.dtype.kind == "O" and all(isinstance(x, Integral) for x in array.flat)
    )
    try:
        numbers = np.array(array, np.int64 if is_whole else np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"The {name} must be numbers ({error}).") from None
    return torch.from_numpy(numbers)


def to_array(values: Any, name: str) -> NDArray[Any]:
    """An array of any type, text included, from any device."""
    refuse_path(values)
    if isinstance(values, Tensor):
        if values.is_meta:
            raise ValueError(
                f"The {name} are on the meta device, which holds no values. Make the "
                'data set first, then move it with .to("meta").'
            )
        tensor: Tensor = values.detach().cpu()
        return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()
    if hasattr(values, "toarray"):  # a sparse matrix
        values = values.toarray()
    if isinstance(values, list | tuple) and values and isinstance(values[0], Tensor):
        values = [to_array(value, name) for value in values]
    try:
        return np.asarray(values)
    except ValueError:
        raise ValueError(
            f"The {name} differ in size. Bring them all to one size first."
        ) from None


def channels_first(pictures: NDArray[Any]) -> NDArray[Any]:
    """Pictures as (n, channels, height, width). Flat ones stay as they are."""
    if pictures.ndim == 3:
        return pictures[:, None]
    shape, counts = pictures.shape, (1, 3, 4)
    if pictures.ndim == 4 and shape[3] in counts and shape[1] not in counts:
        return pictures.transpose(0, 3, 1, 2)
    return pictures
