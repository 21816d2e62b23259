"""From a tensor to a copy, another type, a Python value, or a fact about it."""

from functools import partial
from typing import Any

import numpy as np

from stand_in.dispatch import METHOD, TORCH, operation
from stand_in.errors import refusal
from stand_in.kinds import BY_NAME, Array, Kind, is_array
from stand_in.tensor import Size, Tensor, device, wrap


@operation("to type type_as", METHOD)
def to(x: Array, *targets: Any, dtype: Kind = None, copy: bool = False) -> Array:
    for target in targets:
        if isinstance(target, str | device):
            device(str(target))
        else:
            dtype = target.dtype if is_array(target) else target
    return x.astype(x.dtype if dtype is None else kind_of(dtype), copy=copy)


def kind_of(dtype: Any) -> Kind:
    """torch takes Python's `float` and `int` for its own widest types."""
    known = {bool: "bool", int: "int64", float: "float64"}
    return dtype if isinstance(dtype, np.dtype) else np.dtype(known[dtype])


for name in "bool", "double", "float", "half", "int", "long", "short":
    operation(name, METHOD)(partial(to, dtype=BY_NAME[name].kind))
operation("byte", METHOD)(partial(to, dtype=np.dtype("uint8")))
operation("cpu", METHOD)(lambda x: x)
operation("clone")(lambda x: x.copy(order="K"))
operation("detach")(lambda x: x.view())
operation("contiguous", METHOD)(lambda x: np.asarray(x, order="C"))

operation("dim ndimension", METHOD)(lambda x: x.ndim)
operation("numel")(lambda x: x.size)
operation("nelement", METHOD)(lambda x: x.size)
operation("element_size", METHOD)(lambda x: x.itemsize)
operation("is_floating_point")(lambda x: x.dtype.kind == "f")
operation("tolist", METHOD)(lambda x: x.tolist())
operation("__contains__", METHOD)(lambda x, value: bool((x == value).any()))
operation("get_default_dtype", TORCH, takes="anything")(lambda: BY_NAME["float32"])


@operation("size", METHOD)
def size(x: Array, dim: int | None = None) -> Size | int:
    if dim is not None and not -x.ndim <= dim < x.ndim:
        raise refusal(f"There is no dim {dim} among {x.ndim} axes.", IndexError)
    return Size(x.shape) if dim is None else int(x.shape[dim])


@operation("item", METHOD)
def item(x: Array, kind: type[Exception] = RuntimeError) -> Any:
    if x.size != 1:
        raise refusal(f"A tensor of shape {x.shape} is not one single value.", kind)
    return x.item()


@operation("__index__", METHOD)
def as_index(x: Array) -> int:
    if x.dtype.kind == "f":
        raise refusal("Only a tensor of whole numbers can be an index.", TypeError)
    return int(item(x, TypeError))


def _as_int(x: Array) -> int:
    if not np.isfinite(value := item(x, ValueError)):
        raise refusal(f"{value} cannot be made a whole number.", ValueError)
    return int(value)


operation("__bool__", METHOD)(lambda x: bool(item(x)))
operation("__float__", METHOD)(lambda x: float(item(x, ValueError)))
operation("__int__", METHOD)(_as_int)


def _set_data(tensor: Tensor, other: Tensor) -> None:
    tensor._array = other._array


for name, member in {
    "numpy": lambda tensor, *, force=False: tensor._array,
    "data": property(lambda tensor: wrap(tensor._array), _set_data),
}.items():
    setattr(Tensor, name, member)
