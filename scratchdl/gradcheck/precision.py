"""Running code in float64 that was written for float32.

A nudge of 1e-6 is lost in the rounding of a single float32 step, such as filling a
`torch.zeros(...)`.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


def in_float64(tensor: Tensor) -> Tensor:
    """Apple's GPUs have no float64, so a check runs on CUDA or else on the CPU."""
    tensor = tensor if tensor.is_cuda else tensor.cpu()
    return tensor.double() if tensor.is_floating_point() else tensor


class AllInFloat64(TorchFunctionMode):
    """Within `with`, torch takes and gives float64 in place of float32."""

    def __init__(self) -> None:
        self._borrowed: list[tuple[Tensor, Tensor]] = []

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        function = Tensor.double if function is Tensor.float else function
        options = {key: self._widened(value) for key, value in (kwargs or {}).items()}
        result = function(*map(self._widened, args), **options)
        return result.double() if _is_float32(result) else result

    def _widened(self, argument: Any) -> Any:
        if argument is torch.float32:
            return torch.float64
        if argument is torch.FloatTensor:
            return torch.DoubleTensor
        if _is_float32(argument):  # made elsewhere; a write to a copy would be lost
            self._borrowed.append((argument, argument.data))
            argument.data = argument.data.double()
        return argument

    def __exit__(self, *exception: Any) -> None:
        super().__exit__(*exception)  # type: ignore[no-untyped-call]
        for tensor, memory in self._borrowed:
            values = tensor.data.float()
            tensor.data = memory if memory.equal(values) else values


def _is_float32(thing: Any) -> bool:
    return isinstance(thing, Tensor) and thing.dtype is torch.float32
