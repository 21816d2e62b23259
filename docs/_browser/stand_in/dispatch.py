"""Turning a plain function of NumPy arrays into one of torch's.

Tensors reach it as arrays, and the arrays that it returns leave as tensors. Any error
but a `refusal`, such as an argument that it does not know, becomes `Lacking`. So an
operation need only cover the uses that it gets right.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from stand_in.errors import Lacking, refusal
from stand_in.kinds import Array, common_shape, dtype, is_array, need_tensors, rank
from stand_in.tensor import Size, Tensor, device, wrap

Function = Callable[..., Any]
Same = TypeVar("Same", bound=Function)

MODULES: dict[str, dict[str, Any]] = defaultdict(dict)
METHOD, TORCH, F = "Tensor", "torch", "torch.nn.functional"
LINALG, SPECIAL = "torch.linalg", "torch.special"
PREFIXES = {LINALG: "linalg_", SPECIAL: "special_"}  # checkers go by torch's names
SPELLINGS = {"axis": "dim", "keepdims": "keepdim"}

_modes: list["TorchFunctionMode"] = []


class TorchFunctionMode:
    """Inside its `with` block, it is handed each call to an operation."""

    __torch_function__: Function

    def __enter__(self) -> "TorchFunctionMode":
        _modes.append(self)
        return self

    def __exit__(self, *_: Any) -> None:
        _modes.pop()


def operation(
    names: str, *homes: str, in_place: bool = False, takes: str = "tensor"
) -> Callable[[Same], Same]:
    """Give it each of these names, by default both in `torch` and as a method.

    `in_place` adds the methods that end in `_`. Its first argument is a tensor unless
    it `takes` "anything", or "arrays", which lets in NumPy's own as well.
    """

    def register(function: Same) -> Same:
        for name in names.split():
            for home in homes or (TORCH, METHOD):
                public = _public(function, home, name, takes)
                if home == METHOD:
                    setattr(Tensor, name, public)
                else:
                    MODULES[home][name] = public
            if in_place:
                operation(f"{name}_", METHOD)(_in_place(function))
        return function

    return register


def _public(function: Function, home: str, name: str, takes: str) -> Function:
    def public(*args: Any, **kwargs: Any) -> Any:
        if _modes:
            mode = _modes.pop()
            try:
                return mode.__torch_function__(public, (), args, kwargs)
            finally:
                _modes.append(mode)
        try:
            return _call(function, name, takes, args, kwargs)
        except Exception as error:
            if hasattr(error, "is_refusal") or isinstance(error, RecursionError):
                raise
            if isinstance(error, np.exceptions.AxisError) and error.ndim:
                message = f"There is no dim {error.axis} among {error.ndim} axes."
                raise IndexError(message) from None
            raise Lacking(f"{home}.{name} with these arguments") from error

    public.__name__ = PREFIXES.get(home, "") + name
    return public


def _call(
    function: Function, name: str, takes: str, args: Any, kwargs: dict[str, Any]
) -> Any:
    values = [_inward(value, takes) for value in args]
    options = {SPELLINGS.get(k, k): _inward(v, takes) for k, v in kwargs.items()}
    device(str(options.pop("device", None) or "cpu"))
    if options.pop("requires_grad", False):
        raise Lacking("autograd")
    if takes == "tensor":
        need_tensors(name, values[0])
    result = function(*values, **options)
    if args and isinstance(args[0], Tensor) and result is values[0]:
        return args[0]
    return _outward(result)


def _inward(value: Any, takes: str) -> Any:
    if isinstance(value, Tensor):
        return value._array
    if isinstance(value, list):
        if any(isinstance(part, np.ndarray) for part in value):
            raise Lacking("mixing NumPy's arrays with tensors")
        return [_inward(part, takes) for part in value]
    if isinstance(value, tuple):
        return tuple(_inward(list(value), takes))
    if isinstance(value, dtype):
        return value.kind
    if takes != "arrays" and is_array(value):
        if isinstance(value, np.ndarray):
            raise Lacking("mixing NumPy's arrays with tensors")
        return value.item()
    return value


def _outward(value: Any) -> Any:
    if is_array(value):
        return wrap(value)
    if isinstance(value, tuple) and not isinstance(value, Size):
        return getattr(value, "_make", tuple)(map(_outward, value))
    return value


def _in_place(function: Function) -> Function:
    def overwrite(x: Array, *args: Any, **kwargs: Any) -> Array:
        result = function(x, *args, **kwargs)
        if rank(result.dtype) > rank(x.dtype):
            raise refusal(f"torch.{result.dtype} cannot be stored in torch.{x.dtype}.")
        check_apart(x, *args)
        return store(x, result)

    return overwrite


def store(x: Array, values: Array) -> Array:
    if common_shape(x, values) != x.shape:
        raise refusal(f"A result of shape {values.shape} does not fit in {x.shape}.")
    x[...] = values
    return x


def check_apart(target: Array, *sources: Any) -> None:
    """NumPy copies what overlaps. torch refuses, or reads what it has just written."""
    for source in filter(is_array, sources):
        if np.shares_memory(target, source) and (
            target.__array_interface__ != source.__array_interface__
        ):
            raise Lacking("writing to a tensor from a view that overlaps it")
