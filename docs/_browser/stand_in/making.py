"""New tensors."""

import math
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from stand_in.converting import kind_of, to
from stand_in.dispatch import METHOD, TORCH, operation
from stand_in.errors import refusal
from stand_in.kinds import Array, Kind, Operand, is_array, result_kind, widest

maker = partial(operation, takes="anything")


def sizes(given: tuple[Any, ...]) -> tuple[int, ...]:
    """Whole numbers that were given one by one, or together."""
    if len(given) == 1 and isinstance(given[0], tuple | list):
        given = tuple(given[0])
    if any(isinstance(size, float) for size in given):
        raise refusal(f"Sizes must be whole numbers, not {given}.", TypeError)
    return tuple(map(operator.index, given))


@operation("tensor", TORCH, takes="arrays")
def tensor(data: Any, dtype: Kind = None) -> Array:
    if is_array(data):
        return to(np.array(data), dtype=dtype)
    kinds: list[Kind] = []
    values = _plain(data, kinds)
    try:
        array = np.array(values)
    except ValueError:
        raise refusal("The rows differ in length.", ValueError) from None
    return to(
        array, dtype=widest(kinds or [np.dtype("float32")]) if dtype is None else dtype
    )


def _plain(data: Any, kinds: list[Kind]) -> Any:
    """Nested lists of Python's numbers, with a note of the type that each had."""
    if isinstance(data, Sequence) and not isinstance(data, str | bytes):
        return [_plain(part, kinds) for part in data]
    if is_array(data) and data.size != 1:
        raise refusal("A list of tensors is no tensor. Use torch.stack.", ValueError)
    if not is_array(data) and not isinstance(data, int | float | complex):
        raise refusal(f"A {type(data).__name__} cannot be made a tensor.", TypeError)
    kinds.append(result_kind(data))
    return data.item() if is_array(data) else data


@operation("as_tensor asarray from_numpy", TORCH, takes="arrays")
def as_tensor(data: Any, dtype: Kind = None) -> Array:
    return to(data, dtype=dtype) if is_array(data) else tensor(data, dtype)


@maker("full", TORCH)
def full(size: Any, fill_value: Operand, *, dtype: Kind = None) -> Array:
    if not isinstance(size, tuple | list):
        raise refusal("full needs its size as a tuple.", TypeError)
    value = fill_value.item() if is_array(fill_value) else fill_value
    kind = result_kind(value) if dtype is None else kind_of(dtype)
    return np.full(sizes((size,)), value, kind)


@operation("full_like", TORCH)
def full_like(x: Array, fill_value: Operand, *, dtype: Kind = None) -> Array:
    return np.full_like(x, fill_value, None if dtype is None else kind_of(dtype))


@operation("new_full", METHOD)
def new_full(x: Array, size: Any, fill_value: Operand, *, dtype: Kind = None) -> Array:
    return full(size, fill_value, dtype=x.dtype if dtype is None else dtype)


@operation("new_tensor", METHOD, takes="arrays")
def new_tensor(x: Array, data: Any, *, dtype: Kind = None) -> Array:
    return tensor(data, x.dtype if dtype is None else dtype)


def _filled(value: float, *given: Any, size: Any = None, dtype: Kind = None) -> Array:
    return full(sizes(given) if size is None else size, value, dtype=dtype)


def _new_filled(value: float, x: Array, *given: Any, dtype: Kind = None) -> Array:
    return new_full(x, sizes(given), value, dtype=dtype)


for name, value in ("zeros", 0.0), ("ones", 1.0), ("empty", 0.0):
    maker(name, TORCH)(partial(_filled, value))
    operation(f"new_{name}", METHOD)(partial(_new_filled, value))
    operation(f"{name}_like", TORCH)(partial(full_like, fill_value=value))


@maker("arange", TORCH)
def arange(
    start: Operand = 0, end: Operand = None, step: Operand = 1, *, dtype: Kind = None
) -> Array:
    given: Any = (0, start, step) if end is None else (start, end, step)
    start, end, step = (x.item() if is_array(x) else x for x in given)
    if not step or (end - start) * step < 0:
        raise refusal(f"Steps of {step} do not lead from {start} to {end}.")
    values = start + step * np.arange(math.ceil((end - start) / step), dtype="int64")
    return to(values, dtype=result_kind(start, end, step) if dtype is None else dtype)


@maker("linspace", TORCH)
def linspace(start: Operand, end: Operand, steps: int, *, dtype: Kind = None) -> Array:
    values = np.linspace(float(start), float(end), steps)
    return values.astype("float32" if dtype is None else kind_of(dtype))


@maker("logspace", TORCH)
def logspace(start: float, end: float, steps: int, base: float = 10.0) -> Array:
    return np.logspace(start, end, steps, base=base).astype("float32")


@maker("eye", TORCH)
def eye(n: int, m: int | None = None, *, dtype: Kind = None) -> Array:
    return np.eye(n, m, dtype="float32" if dtype is None else kind_of(dtype))


@maker("tril_indices", TORCH)
def tril_indices(row: int, col: int, offset: int = 0) -> Array:
    return np.array(np.tril_indices(row, offset, col), "int64")


@maker("triu_indices", TORCH)
def triu_indices(row: int, col: int, offset: int = 0) -> Array:
    return np.array(np.triu_indices(row, offset, col), "int64")


@maker("meshgrid", TORCH)
def meshgrid(*lines: Any, indexing: Any = "ij") -> tuple[Array, ...]:
    lines = lines if is_array(lines[0]) else lines[0]
    return tuple(np.meshgrid(*lines, indexing=indexing))


@operation("cartesian_prod", TORCH)
def cartesian_prod(first: Array, second: Array, *others: Array) -> Array:
    return np.stack([grid.ravel() for grid in meshgrid(first, second, *others)], axis=1)
