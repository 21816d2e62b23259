"""The types of a tensor's entries, and torch's rules for mixing types and shapes."""

import builtins
from functools import reduce
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from stand_in.errors import Lacking, refusal

Array: TypeAlias = Any  # a tensor's entries: a NumPy array, or one of NumPy's scalars
Operand: TypeAlias = Any  # an `Array`, or one of Python's numbers
Kind: TypeAlias = Any  # a NumPy dtype


class dtype:
    def __init__(self, name: str) -> None:
        self.kind = np.dtype(name)
        self.itemsize = self.kind.itemsize
        self.is_floating_point = self.kind.kind == "f"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "dtype":  # which NumPy asks for
            raise AttributeError(name)
        raise Lacking(f"torch.dtype.{name}")

    def __repr__(self) -> str:
        return f"torch.{self.kind}"


_NAMES = "bool uint8 int8 int16 int32 int64 float16 float32 float64"
_ALIASES = {
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
}
BY_NAME: dict[str, Any] = {name: dtype(name) for name in _NAMES.split()}
BY_KIND = {each.kind: each for each in BY_NAME.values()}
BY_NAME |= {alias: BY_NAME[name] for alias, name in _ALIASES.items()}

_OF_PYTHON = {bool: np.dtype(bool), int: np.dtype("int64"), float: np.dtype("float32")}
_RANK = {"b": 0, "u": 1, "i": 1, "f": 2}


def finfo(of: dtype = BY_NAME["float32"]) -> SimpleNamespace:
    limits = np.finfo(of.kind)
    names = "eps", "max", "min", "resolution", "smallest_normal", "tiny"
    values = {name: builtins.float(getattr(limits, name)) for name in names}
    return SimpleNamespace(bits=limits.bits, **values)


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic)


def rank(kind: Kind) -> int:
    """Truth values, then whole numbers, then floats."""
    return _RANK[kind.kind]


def result_kind(*operands: Operand) -> Kind:
    """Tensors with axes decide. Lone ones, then numbers, count if of a higher rank."""
    groups: list[list[Kind]] = [[], [], []]
    for x in operands:
        if is_array(x):
            groups[0 if x.ndim else 1].append(x.dtype)
        else:
            groups[2].append(_OF_PYTHON[type(x)])
    return max((widest(group) for group in groups if group), key=rank)


def widest(kinds: list[Kind]) -> Kind:
    highest = max(map(rank, kinds))
    return reduce(np.promote_types, (kind for kind in kinds if rank(kind) == highest))


def promoted(*operands: Operand, to_float: bool = False) -> list[Array]:
    """All in one type, once it is known that their shapes go together."""
    kind = result_kind(*operands)
    if to_float and kind.kind != "f":
        kind = np.dtype("float32")
    arrays = [np.asarray(x).astype(kind, copy=False) for x in operands]
    common_shape(*arrays)
    return arrays


def common_shape(*arrays: Array) -> tuple[int, ...]:
    shapes = list(dict.fromkeys(x.shape for x in arrays if x.shape))
    if len(shapes) < 2:
        return shapes[0] if shapes else ()
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise refusal(
            f"The shapes {' and '.join(map(str, shapes))} do not broadcast. Counted "
            "from the last axis, each pair of sizes must be equal, or hold a 1."
        ) from None


def need_floats(name: str, x: Array) -> None:
    if x.dtype.kind != "f":
        raise refusal(f"{name} needs floats, not torch.{x.dtype}. Use .float() first.")


def need_mask(name: str, x: Array) -> None:
    if x.dtype != bool:
        raise refusal(f"{name} needs a mask of True and False, not torch.{x.dtype}.")


def need_one_kind(name: str, *arrays: Array) -> None:
    if len(found := {f"torch.{x.dtype}" for x in arrays}) > 1:
        raise refusal(f"{name} needs one dtype, not {' and '.join(sorted(found))}.")


def need_tensors(name: str, *values: Any) -> None:
    for value in values:
        if not is_array(value):
            message = f"{name} needs a tensor, not a {type(value).__name__}."
            raise refusal(message, TypeError)
