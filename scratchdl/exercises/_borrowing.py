"""Noticing that a right answer leaves the job to torch or to this package.

A notebook's source is not always there to read, so the answer is watched as it runs.
One that does any work of its own may use ready-made functions for the other steps.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from scratchdl.exercises._values import Case, Function, attempt, same

READY_MADE = {*dir(torch.nn.functional), "renorm"}
NO_WORK = {
    *("__get__", "__set__", "__len__", "dim", "equal", "size"),
    *("__float__", "as_tensor", "double", "float", "item", "tensor", "to"),
    *("clone", "detach", "requires_grad_", "zeros_like"),
}


def borrowed(
    answer: Function, cases: Sequence[Case], expected: Sequence[Any]
) -> str | None:
    """The name of what does the answer's work for it, if anything does."""
    with _Watcher() as watcher:
        results = [attempt(answer, case) for case in cases]
    # An answer that only checks itself against autograd now raises, or is still right.
    if watcher.differentiated and any(
        not isinstance(result, Exception) and not same(result, wanted)
        for result, wanted in zip(results, expected, strict=True)
    ):
        return "torch's autograd"
    return None if watcher.worked else watcher.ready_made


class _Watcher(TorchFunctionMode):
    """Notes who runs each tensor operation, and doubles autograd's gradients."""

    worked = differentiated = False
    ready_made: str | None = None

    def __torch_function__(
        self, func: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        if func in (torch.Tensor.backward, torch.autograd.grad):
            self.differentiated = True
            args = _doubled(args[0]), *args[1:]
        elif caller := _library_caller():
            self.ready_made = caller
        elif name in READY_MADE:
            self.ready_made = f"torch's {name}"
        elif name not in NO_WORK:
            self.worked = True
        return func(*args, **(kwargs or {}))


def _doubled(outputs: Any) -> Any:
    return tuple(map(_doubled, outputs)) if isinstance(outputs, tuple) else 2 * outputs


def _library_caller() -> str | None:
    """The ready-made function that the learner called, if we are now inside one."""
    frame, found = inspect.currentframe(), None
    while frame := frame and frame.f_back:
        module = frame.f_globals.get("__name__", "")
        package, function = module.partition(".")[0], frame.f_code.co_qualname
        if module in (__name__, "scratchdl._arrays"):
            continue
        if package not in ("scratchdl", "torch") or module.startswith(__package__):
            break
        if module.startswith("torch.optim"):
            found = "torch.optim"
        elif module.startswith(("scratchdl", "torch.nn")) and "._" not in function:
            found = f"{package}'s {function.removesuffix('.forward')}"
    return found
