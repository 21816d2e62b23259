"""Inputs that are tokens, and labels at every place of a sequence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scratchdl._arrays import to_array
from scratchdl.data.names import listed
from scratchdl.data.readers.answers import is_one_hot


def to_tokens(array: NDArray[Any]) -> Tensor:
    """Int64, in the same shape."""
    if array.size == 0:
        raise ValueError("The data is empty. Give at least one sequence.")
    if array.dtype.kind == "f" and (is_odd := array % 1 != 0).any():
        raise ValueError(
            f"Tokens are whole numbers, but one is {array[is_odd][0]:g}. Give the ids "
            "as they are, undivided."
        )
    return torch.from_numpy(np.require(array, np.int64, ["C", "W"]))


def are_at_each_place(labels: Any, inputs: NDArray[Any]) -> bool:
    """Whether they are whole numbers of shape (n, T), for inputs that begin so too."""
    if labels is None or inputs.ndim not in (2, 3):
        return False
    array = to_array(labels, "labels")
    fits = array.shape == inputs.shape[:2] and array.shape[1] > 1
    return fits and array.dtype.kind in "iu" and not is_one_hot(array)


def places_in(alphabet: Sequence[str], characters: Sequence[str]) -> list[int]:
    """Each character's number. Unlike class names, they must match exactly."""
    numbers = {character: i for i, character in enumerate(alphabet)}
    if unknown := sorted(set(characters) - set(numbers)):
        raise ValueError(
            f"The text has {listed(unknown)}, outside the alphabet of {len(alphabet)} "
            "characters. Replace or remove them, or train a new model on a text that "
            "has them."
        )
    return [numbers[character] for character in characters]
