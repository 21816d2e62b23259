"""Running a loss again and again, in float64 and from one and the same state."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch import Tensor

from scratchdl._random import default_device
from scratchdl.gradcheck.precision import AllInFloat64, in_float64
from scratchdl.state import Snapshot, tensors_in

Run = Callable[[], Tensor]  # returns the loss, and sets each tensor's .grad by hand


class Replay:
    """Each call runs the loss from the same random draws and running statistics."""

    def __init__(self, owner: object, parameters: list[Tensor], run: Run) -> None:
        self._owner, self._parameters, self._run = owner, parameters, run
        self._start = self._now()

    def __call__(self) -> Tensor:
        self._start.restore()
        return self.once_more()

    def as_written(self) -> Tensor:
        """Quicker than a call, but any float32 step stays, to round or to give NaN."""
        self._start.restore()
        try:
            return self._run()
        except (RuntimeError, TypeError):  # such as float32 times float64
            return torch.tensor(math.nan)

    def once_more(self) -> Tensor:
        """Run it from wherever the last call left off."""
        with AllInFloat64():
            return self._run()

    def move_on(self) -> None:
        """From now on, start from the state that one call leaves behind."""
        self()
        self._start = self._now()

    def _now(self) -> Snapshot:
        return Snapshot(self._owner, torch.default_generator, but=self._parameters)


@contextmanager
def replayed(owner: object, parameters: list[Tensor], run: Run) -> Iterator[Replay]:
    """Afterwards the owner, its parameters and torch's generator are as they were."""
    everything = owner, parameters, torch.default_generator
    original = Snapshot(*everything)
    try:
        for tensor in tensors_in(everything):
            if tensor.is_leaf:
                had_gradient, tensor.grad = tensor.grad is not None, None
                tensor.data = in_float64(tensor.data).contiguous().clone()
                tensor.requires_grad_(False)
                if had_gradient:  # the backward pass may write into it
                    tensor.grad = torch.zeros_like(tensor)
        is_moved = default_device().type not in ("cpu", "cuda")
        with torch.no_grad(), torch.device("cpu") if is_moved else nullcontext():
            yield Replay(owner, parameters, run)
    finally:
        original.restore()
