"""The tensor itself. Its methods are the operations that the other files register."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stand_in.errors import Lacking
from stand_in.kinds import BY_KIND, Array

# The package asks whether a tensor has this mark. It is no attribute of torch's.
MARKS = ("is_squashed",)


class Size(tuple[int, ...]):
    def numel(self) -> int:
        return math.prod(self)

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return Size(part) if isinstance(part, tuple) else part

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


@dataclass(frozen=True)
class device:
    type: str

    def __post_init__(self) -> None:
        if self.type != "cpu":
            raise Lacking(f"the device {self.type!r}")

    def __str__(self) -> str:
        return self.type


class _TensorClass(type):
    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Lacking(f"Tensor.{name}")


class Tensor(metaclass=_TensorClass):
    _array: Array
    backward: Any
    device = device("cpu")
    _grad: "Tensor | None" = None
    grad_fn = None
    is_cpu = True
    is_cuda = is_meta = is_sparse = False
    __array_priority__ = 1000  # so that NumPy leaves `np.float64(2) * tensor` to us

    def __init__(self, values: Any = None, *_: int) -> None:
        if not isinstance(values, list):
            raise Lacking("torch.Tensor with these arguments")
        self._array = np.array(values, "float32")

    @property
    def shape(self) -> Size:
        return Size(self._array.shape)

    @property
    def ndim(self) -> int:
        return len(self._array.shape)

    @property
    def dtype(self) -> Any:
        return BY_KIND[self._array.dtype]

    @property
    def grad(self) -> "Tensor | None":
        return self._grad

    @grad.setter
    def grad(self, grad: Any) -> None:
        if grad is not None:
            if not isinstance(grad, Tensor):
                raise TypeError(f"grad must be a tensor, not a {type(grad).__name__}.")
            if (grad.shape, grad.dtype) != (self.shape, self.dtype):
                raise RuntimeError(
                    f"grad must be {self.dtype} of shape {tuple(self.shape)}, like its "
                    f"tensor, not {grad.dtype} of shape {tuple(grad.shape)}."
                )
        self._grad = grad

    @property
    def requires_grad(self) -> bool:
        return False

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if wanted:
            raise Lacking("autograd")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in MARKS:
            raise AttributeError(f"'Tensor' object has no attribute '{name}'")
        raise Lacking(f"Tensor.{name}")

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of a 0-d tensor")
        return len(self._array)

    def __iter__(self) -> Iterator["Tensor"]:
        if not self.ndim:
            raise TypeError("iteration over a 0-d tensor")
        return (wrap(self._array[row, ...]) for row in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self._array.astype(dtype or self._array.dtype, copy=bool(copy))

    def __array_wrap__(self, array: Array, *_: Any) -> "Tensor":
        return wrap(array.astype("uint8") if array.dtype == bool else array)

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if self.ndim else format(self.item(), spec)

    def __repr__(self) -> str:
        finite = self._array[np.isfinite(self._array)]
        entries = np.array2string(
            self._array,
            precision=4,
            separator=", ",
            prefix="tensor(",
            floatmode="fixed" if (finite % 1).any() else "maxprec",
        )
        is_usual = self._array.dtype in ("bool", "int64", "float32")
        return f"tensor({entries}{'' if is_usual else f', dtype={self.dtype}'})"


def wrap(array: Array) -> Tensor:
    tensor = object.__new__(Tensor)
    tensor._array = np.asarray(array)
    if tensor._array.dtype not in BY_KIND:
        raise Lacking(f"tensors of {tensor._array.dtype}")
    return tensor
