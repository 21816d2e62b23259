"""Where a model meets inputs: they are read as its training set's were."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor

from scratchdl._checks import check_floats
from scratchdl._state import device_of
from scratchdl.data.names import column_order, is_dataset, origin_of
from scratchdl.data.readers.inputs import channels_first, divided, spread_of
from scratchdl.data.readers.numbers import to_numbers


def as_inputs(model: Any, given: Any) -> Tensor:
    """A float tensor as it is, a data set's inputs, or an array or a table scaled."""
    if isinstance(given, Tensor):
        check_floats(given)
        return given
    reading = reading_of(model)
    if is_dataset(given):
        order = columns_for(reading, given)
        inputs: Tensor = given.images if order is None else given.images[:, order]
    else:
        inputs = _from_array(given, reading)
    return inputs.to(device_of(model))


def reading_of(model: Any) -> dict[str, Any]:
    """What `train` noted of its data: any `columns`, and a `scale` out of the usual."""
    return getattr(model, "_reading", None) or {}


def note_reading(model: Any, reading: dict[str, Any]) -> None:
    if reading or reading_of(model):
        model._reading = reading


def reading_from(data: Any) -> dict[str, Any]:
    columns = {"columns": data.columns} if data.columns else {}
    return columns | ({"scale": data.scale} if data._has_own_scale else {})


def columns_for(reading: dict[str, Any], data: Any) -> list[int] | None:
    """The order in which to take a data set's columns. Its scale is checked too."""
    if data.scale not in (1, scale := reading.get("scale", data.scale)):
        warnings.warn(
            f"These inputs were divided by {data.scale:g}, but the model's training "
            f"set by {scale:g}. Make the data set with scale={scale:g}.",
            stacklevel=2,
        )
    return column_order(data.columns, reading.get("columns"))


def column_names(table: Any) -> list[str] | None:
    is_table = hasattr(table, "iloc") and table.ndim == 2
    if not is_table or not all(isinstance(name, str) for name in table.columns):
        return None
    return [name.strip() for name in table.columns]


def _from_array(given: Any, reading: dict[str, Any]) -> Tensor:
    _refuse_pairs(given)
    if order := column_order(column_names(given), reading.get("columns")):
        given = given.iloc[:, order]
    array = to_numbers(given, "inputs")
    spread = spread_of(channels_first(array) if array.ndim > 2 else array)
    if spread.is_scaled:
        scale = 1.0
    elif "scale" in reading:
        scale = reading["scale"]
    elif spread.usual_scale() is None and spread.is_measurements():
        scale = 1.0
    else:
        scale = spread.choose_scale(None)
    return divided(spread.array, scale)


def _refuse_pairs(given: Any) -> None:
    if isinstance(given, tuple | torch.utils.data.Dataset) or origin_of(given):
        raise TypeError(
            f"Give the inputs alone, not a {type(given).__name__}, or give "
            "sd.Dataset(...) of it."
        )


def examples_in(data: Any, *, targets: bool) -> Tensor:
    """The inputs or the real targets, as a model gets them, and at least (n, 1)."""
    if is_dataset(data):
        data = data.targets if targets else data.images
    elif not isinstance(data, Tensor):
        _refuse_pairs(data)
        array = np.atleast_1d(to_numbers(data, "examples"))
        spread = spread_of(channels_first(array) if array.ndim > 2 else array)
        usual = spread.usual_scale()
        is_kept = targets or (usual == 1 if usual else spread.is_measurements())
        data = divided(spread.array, 1) if is_kept and len(array) > 1 else None
    if data is None or not data.is_floating_point():
        raise TypeError(
            "Give the training set itself, an sd.Dataset, so that it is measured as "
            "the model will get it. With inverse=True it needs real targets."
        )
    values: Tensor = data.detach()
    return values.reshape(-1, 1) if values.dim() < 2 else values
