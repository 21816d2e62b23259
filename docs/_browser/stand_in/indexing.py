"""Reading and writing chosen entries."""

from typing import Any

import numpy as np

from stand_in.dispatch import METHOD, TORCH, check_apart, operation, store
from stand_in.errors import refusal
from stand_in.kinds import (
    Array,
    Operand,
    common_shape,
    is_array,
    need_mask,
    need_one_kind,
    need_tensors,
)
from stand_in.making import tensor
from stand_in.shapes import axis, expand


def _part(index: Any) -> Any:
    """One part of an index, in a form that means the same to NumPy."""
    if isinstance(index, list | tuple | range):
        index = tensor(index) if len(index) else np.zeros(0, "int64")
    if isinstance(index, slice):
        ends = index.start, index.stop, index.step
        index = slice(*(None if end is None else _part(end) for end in ends))
        if index.step is not None and index.step < 1:
            raise refusal("A slice's step must be above zero. Use flip.", ValueError)
    elif isinstance(index, float) or (is_array(index) and index.dtype.kind == "f"):
        raise refusal("An index needs whole numbers, or True and False.", IndexError)
    elif isinstance(index, bool) or (is_array(index) and index.dtype == "uint8"):
        raise NotImplementedError
    elif is_array(index) and not index.ndim and index.dtype != bool:
        return int(index)
    return index


def _locate(x: Array, index: Any) -> tuple[Array, tuple[Any, ...] | None]:
    """A view, and the tensors that choose from it, if there are any.

    torch applies numbers first. NumPy would count them among the tensors, and so put
    the axes of `x[0, :, rows]` in another order.
    """
    if isinstance(index, list) and not all(isinstance(part, int) for part in index):
        raise NotImplementedError  # its meaning depends on torch's version
    parts = [_part(part) for part in (index if isinstance(index, tuple) else [index])]
    if not any(part is ... for part in parts):
        parts.append(...)
    plain: list[Any] = []
    chosen: list[Any] = []
    for part in parts:
        if is_array(part):
            plain += [slice(None)] * (part.ndim if part.dtype == bool else 1)
            chosen.append(part)
        else:
            plain.append(part)
            if not isinstance(part, int):
                chosen.append(... if part is ... else slice(None))
    return _read(x, tuple(plain)), tuple(chosen) if any(map(is_array, parts)) else None


def _read(x: Array, index: tuple[Any, ...]) -> Array:
    try:
        return x[index]
    except IndexError as error:
        raise refusal(str(error).replace("array", "tensor"), IndexError) from None


@operation("__getitem__", METHOD, takes="arrays")
def get(x: Array, index: Any) -> Array:
    view, chosen = _locate(x, index)
    return view if chosen is None else np.asarray(_read(view, chosen), order="C")


@operation("__setitem__", METHOD, takes="arrays")
def put(x: Array, index: Any, values: Operand) -> None:
    if isinstance(values, list | tuple):
        raise refusal("A list cannot be stored in a tensor.", TypeError)
    view, chosen = _locate(x, index)
    shape = view.shape if chosen is None else _read(view, chosen).shape
    if chosen is not None and is_array(values) and values.size > 1:
        need_one_kind("Writing to chosen entries", x, values)
    check_apart(view, values)
    values = np.asarray(values)
    while values.ndim > len(shape) and len(values) == 1:
        values = values[0]
    view[... if chosen is None else chosen] = expand(values, shape)


@operation("index_put", in_place=True)
def index_put(x: Array, indices: Any, values: Array, accumulate: bool = False) -> Array:
    if is_array(indices):
        raise refusal("index_put needs its indices in a tuple.", TypeError)
    need_tensors("index_put", values, *indices)
    need_one_kind("index_put", x, values)
    result, indices = x.copy(), tuple(map(_part, indices))
    if accumulate:
        np.add.at(result, indices, expand(values, _read(x, indices).shape))
    else:
        put(result, indices, values)
    return result


def _along(x: Array, dim: int, index: Array) -> tuple[Any, ...]:
    _check_places(x, dim, index)
    if index.ndim > 1:
        raise refusal(f"The index must be a vector, not {index.shape}.", IndexError)
    return *[slice(None)] * axis(x, dim), index.reshape(-1)


def _check_places(x: Array, dim: int, index: Array) -> None:
    need_tensors("An index", index)
    if index.dtype not in ("int32", "int64"):
        raise refusal(f"An index needs torch.int64, not torch.{index.dtype}.")
    size = x.shape[axis(x, dim)]
    if ((index < 0) | (index >= size)).any():
        raise refusal(f"An index is out of bounds for dim {dim}, of size {size}.")


@operation("index_select")
def index_select(x: Array, dim: int, index: Array) -> Array:
    return get(x, _along(x, dim, index))


@operation("index_add", in_place=True)
def index_add(
    x: Array, dim: int, index: Array, source: Array, *, alpha: float = 1
) -> Array:
    need_one_kind("index_add", x, source)
    result, places = x.copy(), _along(x, dim, index)
    if source.shape != (shape := x[places].shape):
        raise refusal(f"index_add needs a source of shape {shape}, not {source.shape}.")
    np.add.at(result, places, alpha * source)
    return result


@operation("index_fill", in_place=True)
def index_fill(x: Array, dim: int, index: Array, value: Operand) -> Array:
    result = x.copy()
    result[_along(x, dim, index % x.shape[dim])] = value
    return result


def _each(x: Array, dim: int, index: Array) -> tuple[Array, ...]:
    """For each entry of the index, its own place but along `dim`."""
    _check_places(x, dim, index)
    dim = axis(x, dim)
    if index.ndim != x.ndim or any(
        index.shape[d] > x.shape[d] for d in range(x.ndim) if d != dim
    ):
        raise refusal(f"An index of shape {index.shape} does not fit {x.shape}.")
    places = np.indices(index.shape, sparse=True)
    return *places[:dim], index, *places[dim + 1 :]


@operation("gather")
def gather(x: Array, dim: int, index: Array) -> Array:
    return x[_each(x, dim, index)]


@operation("take_along_dim")
def take_along_dim(x: Array, indices: Array, dim: int) -> Array:
    return np.take_along_axis(x, indices, dim)


operation("take")(lambda x, index: get(x.ravel(), index))


def _scattered(x: Array, index: Array, src: Operand) -> Array:
    if not is_array(src):
        return src
    need_one_kind("scatter", x, src)
    if src.ndim != index.ndim or np.less(src.shape, index.shape).any():
        raise refusal(f"An index of shape {index.shape} does not fit {src.shape}.")
    return src[tuple(map(slice, index.shape))]


@operation("scatter", in_place=True)
def scatter(
    x: Array, dim: int, index: Array, src: Operand = None, *, value: Operand = None
) -> Array:
    result = x.copy()
    result[_each(x, dim, index)] = _scattered(x, index, value if src is None else src)
    return result


@operation("scatter_add", in_place=True)
def scatter_add(x: Array, dim: int, index: Array, src: Array) -> Array:
    need_tensors("scatter_add", src)
    result = x.copy()
    np.add.at(result, _each(x, dim, index), _scattered(x, index, src))
    return result


@operation("masked_fill", in_place=True)
def masked_fill(x: Array, mask: Array, value: Operand) -> Array:
    need_mask("masked_fill", mask)
    common_shape(x, mask)
    return np.where(mask, x.dtype.type(np.asarray(value).item()), x)


@operation("masked_select")
def masked_select(x: Array, mask: Array) -> Array:
    need_mask("masked_select", mask)
    shape = common_shape(x, mask)
    return expand(x, shape)[expand(mask, shape)]


@operation("nonzero")
def nonzero(x: Array, *, as_tuple: bool = False) -> Any:
    places = np.argwhere(x).astype("int64")
    return tuple(places.T) if as_tuple else places


operation("argwhere", TORCH, METHOD)(lambda x: nonzero(x))
operation("zero_", METHOD)(lambda x: store(x, np.zeros((), x.dtype)))
operation("fill_", METHOD)(lambda x, value: store(x, np.asarray(value).reshape(())))


@operation("copy_", METHOD)
def copy(x: Array, source: Operand) -> Array:
    check_apart(x, source)
    return store(x, np.asarray(source))


@operation("fill_diagonal_", METHOD)
def fill_diagonal(x: Array, value: float) -> Array:
    np.fill_diagonal(x, value)
    return x
