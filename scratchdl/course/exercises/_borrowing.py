"""Noticing that a right answer leaves its job to a call that the exercise forbids.

An answer may make such a call to test itself. So it is run again, and the call is given
spoiled numbers. One that tests itself then raises an exception, or is still right.
"""

import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from scratchdl.course.exercises._values import Case, Function, attempt, same

AUTOGRAD = "autograd", "jacfwd", "jacrev", "jvp", "vjp"  # the rest are torch.func's


def borrowed(
    answer: Function, cases: Sequence[Case], right: Sequence[Any], forbidden: list[str]
) -> str | None:
    """The forbidden call that the answer's results depend on, if there is one."""
    watcher = _Spoiler(forbidden)
    for case in cases:
        watcher.attempt(answer, case)
    for name, package in watcher.called.items():
        for case, wanted in zip(cases, right, strict=True):
            result = _Spoiler([name]).attempt(answer, case)
            if not isinstance(result, Exception) and not same(result, wanted):
                return f"{package}'s {name}"
    return None


class _Spoiler(TorchFunctionMode):
    """Spoils the arguments of the named calls, and notes whose they were."""

    def __init__(self, names: list[str]) -> None:
        self.names = set(names)
        self.called: dict[str, str] = {}

    def attempt(self, answer: Function, case: Case) -> Any:
        profiler = sys.getprofile()
        sys.setprofile(self._on_python_call)
        try:
            with self:
                return attempt(answer, case)
        finally:
            sys.setprofile(profiler)

    def __torch_function__(
        self, func: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        names = [getattr(func, "__name__", "").removeprefix("special_")]
        names += [k for k, v in (kwargs or {}).items() if isinstance(v, float) and v]
        if func in (torch.Tensor.backward, torch.autograd.grad):
            names = ["autograd"]
        for name in self.names.intersection(names):
            self.called.setdefault(name, "torch")
            args = *map(_spoiled, args[:1]), *args[1:]
        return func(*args, **(kwargs or {}))

    def _on_python_call(self, frame: FrameType, event: str, _: Any) -> None:
        function = frame.f_code.co_qualname
        for name in self.names.intersection([function, function.partition(".")[0]]):
            package = frame.f_globals.get("__name__", "").partition(".")[0]
            if event == "call" and package in ("scratchdl", "torch"):
                self.called.setdefault(name, package)
                arguments = frame.f_locals  # a profiler may change them
                arguments.update({k: _spoiled(v) for k, v in arguments.items()})


def _spoiled(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_spoiled, value))
    if isinstance(value, torch.Tensor) and value.is_floating_point():
        with torch.enable_grad():
            return (1 - value) / 2  # in reverse order, so that an argmax moves too
    return value / 3 + 0.01 if isinstance(value, float) else value
