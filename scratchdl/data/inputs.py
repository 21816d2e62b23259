"""From an array or a table to the tensor that a model reads.

The type and the arguments decide how. A value may be refused, but changes nothing.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scratchdl._arrays import channels_first, to_array
from scratchdl._checks import check_positive
from scratchdl.data.memory import check_fits

LARGEST_UNSCALED = 32  # a standardised value is almost never this far out
HOW_TO = 'the how-to "Train on your own data"'
STANDARDIZE = (
    "give scale=1, and make layers.Standardize(train_set) the first layer of an "
    "sd.Sequential"
)


def to_floats(given: Any, scale: float | None) -> tuple[Tensor, float]:
    """Float32, and what it was divided by. Float32 that needs no dividing is shared."""
    array = to_numbers(given, "inputs")
    is_shared = array.dtype == np.float32 and scale in (None, 1)
    if not is_shared:
        remedy = "Use fewer or smaller examples, or train from a DataLoader."
        check_fits(f"Inputs of shape {array.shape}", array.size, remedy)
    check_finite(array, "Example")
    if array.ndim == 1:
        array = array[:, None]
    if are_bytes(given, array):
        array, scale = channels_first(array), 255 if scale is None else scale
    elif scale is None:
        _check_is_small(array)
        scale = 1
    check_positive("scale", scale)
    if not is_shared:
        array = np.divide(array, scale, dtype=np.float32, order="C")
    return torch.from_numpy(np.require(array, np.float32, ["C", "W"])), float(scale)


def to_tokens(given: Any) -> Tensor:
    """Int64, in the same shape."""
    array = to_numbers(given, "inputs")
    check_finite(array, "Example")
    if array.dtype.kind == "f" and (is_odd := array % 1 != 0).any():
        raise ValueError(
            f"Tokens are whole numbers, but one is {array[is_odd][0]:g}. Give the ids "
            "as they are, undivided."
        )
    return torch.from_numpy(np.require(array, np.int64, ["C", "W"]))


def to_numbers(given: Any, name: str) -> NDArray[Any]:
    if is_table(given):
        return _from_table(given)
    array = to_array(given, name)
    if array.dtype.kind in "biuf":
        return np.atleast_1d(array)
    try:
        return np.atleast_1d(array.astype(np.float64))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The {name} must be numbers ({error}). For words, or for a container "
            f"such as a dict or a torch data set, see {HOW_TO}."
        ) from None


def is_table(given: Any) -> bool:
    return hasattr(given, "iloc") and given.ndim == 2


def are_bytes(given: Any, array: NDArray[Any]) -> bool:
    """Bytes are pictures. In a table they are only small numbers."""
    return array.dtype == np.uint8 and not hasattr(given, "iloc")


def check_finite(array: NDArray[Any], what: str) -> None:
    if array.size == 0:
        raise ValueError("The data is empty. Give at least one example.")
    if not np.isfinite([array.min(), array.max()]).all():
        first = next(i for i, row in enumerate(array) if not np.isfinite(row).all())
        raise ValueError(
            f"{what} {first} holds NaN or infinity. Drop such examples, or fill the "
            "gaps with np.nan_to_num."
        )


def _check_is_small(values: NDArray[Any]) -> None:
    lowest, highest = float(values.min()), float(values.max())
    if max(-lowest, highest) > LARGEST_UNSCALED:
        raise ValueError(
            f"The inputs run from {lowest:g} to {highest:g}, and models expect about 0 "
            "to 1. Say what they are. For pixels, give uint8, or make an sd.Dataset "
            "with the scale to divide by, such as scale=255. For measurements, "
            f"{STANDARDIZE}. For token ids, give tokens=True."
        )


def _from_table(table: Any) -> NDArray[Any]:
    import pandas as pd

    if table.shape[1] == 0:
        raise ValueError("The table has no columns of inputs. Look at frame.columns.")
    is_plain = [isinstance(t, np.dtype) and t.kind in "biuf" for t in table.dtypes]
    numbers: NDArray[Any] = table.to_numpy()
    if not all(is_plain) or numbers.dtype.kind == "O":
        parsed = table.astype(object).apply(pd.to_numeric, errors="coerce")
        numbers = parsed.to_numpy(np.float64)
    if not (is_finite := np.isfinite(numbers)).all():
        row, column = divmod(int(is_finite.argmin()), numbers.shape[1])
        raise ValueError(not_a_number(table, row, column))
    return numbers


def not_a_number(table: Any, row: int, column: int) -> str:
    cell, name = table.iat[row, column], table.columns[column]
    found = f"{cell!r:.40}" if isinstance(cell, str) and cell else "no finite value"
    is_words = all(str(other)[:1].isalpha() for other in table.iloc[:9, column])
    return (
        f"Expected a number at {place_of(table, row, name)}, but found {found}. "
        + f"If that column holds the classes, give labels={name!r}. " * is_words
        + "Mend the cell, or leave the column out, as load_csv's ignore= does. For "
        f"words and gaps, use pandas' get_dummies, dropna and fillna, as in {HOW_TO}."
    )


def place_of(table: Any, row: int, column: object) -> str:
    """A cell of a DataFrame, as its reader would look for it."""
    return f"{table.index.name or 'row'} {table.index[row]}, column {column!r}"
