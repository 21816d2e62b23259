"""A small stand-in for torch over NumPy, with no autograd, for checking exercises.

An operation does what torch does, refuses what torch refuses, or raises `Lacking`.
`dispatch.py` says how one is written.
"""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np

from stand_in import (  # noqa: F401 (each registers its operations)
    converting,
    dispatch,
    elementwise,
    functional,
    indexing,
    kinds,
    making,
    operators,
    products,
    randomness,
    reductions,
    shapes,
    sorting,
    windows,
)
from stand_in.errors import Lacking
from stand_in.tensor import Size, Tensor, device

Example = TypeVar("Example")


class _Module(ModuleType):
    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        raise Lacking(f"{self.__name__}.{name}")


class _Dataset(Generic[Example]):
    """The package's annotations name it."""


def _no_effect(decorated: Any = None) -> Any:
    """For `with torch.no_grad():`, and as a decorator with or without brackets."""

    @contextmanager
    def block() -> Iterator[None]:
        yield

    return decorated if callable(decorated) else block()


def _autograd(*_: Any, **__: Any) -> NoReturn:
    """The checkers name it, to notice an answer that calls it."""
    raise Lacking("autograd")


def install() -> None:
    """From now on, `import torch` gives the stand-in."""
    np.seterr(all="ignore")  # torch overflows in silence
    contents = dispatch.MODULES
    contents["torch"] |= kinds.BY_NAME | {
        "Generator": randomness.Generator,
        "Size": Size,
        "Tensor": Tensor,
        "device": device,
        "dtype": kinds.dtype,
        "finfo": kinds.finfo,
        "is_tensor": lambda value: isinstance(value, Tensor),
        "manual_seed": randomness.DEFAULT.manual_seed,
        "newaxis": None,
        **dict.fromkeys(["enable_grad", "inference_mode", "no_grad"], _no_effect),
        **{name: getattr(math, name) for name in ("e", "inf", "nan", "pi")},
    }
    contents["torch.autograd"]["grad"] = _autograd
    contents["torch.overrides"]["TorchFunctionMode"] = dispatch.TorchFunctionMode
    contents["torch.utils.data"]["Dataset"] = _Dataset
    contents["torch.nn"] = contents["torch.utils"] = {}
    Tensor.backward = _autograd
    for name in sorted(contents):
        module = sys.modules[name] = _Module(name)
        vars(module).update(contents[name])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
