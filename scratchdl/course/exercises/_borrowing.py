"""Noticing that a right answer leaves the job to torch or to this package.

A notebook's source is not always there to read, so the answer is watched as it runs.
One that does any work of its own may use ready-made functions for the other steps, but
not one that could give a whole part of the result from the inputs alone.
"""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from scratchdl.course.exercises._values import (
    Case,
    Function,
    attempt,
    parts,
    same,
    tensors_in,
)

READY_MADE = {
    *dir(torch.nn.functional),
    *("convolution", "logcumsumexp", "logsumexp", "native_layer_norm", "renorm"),
    *("gru", "gru_cell", "lstm", "lstm_cell", "rnn_tanh", "rnn_tanh_cell"),
}
# Too small to be the point of an exercise that has more to it.
STEPS = {"embedding", "linear", "one_hot", "pad", "relu", "sigmoid", "tanh", "unfold"}
NO_WORK = {
    *("__get__", "__set__", "__len__", "dim", "equal", "size"),
    *("__float__", "as_tensor", "double", "float", "item", "tensor", "to"),
    *("clone", "detach", "requires_grad_", "zeros_like"),
    *("__getitem__", "contiguous", "movedim", "permute", "unsqueeze"),
}

Call = tuple[Function, tuple[Any, ...], dict[str, Any]]


def borrowed(
    answer: Function, cases: Sequence[Case], expected: Sequence[Any]
) -> str | None:
    """The name of what does the answer's work for it, if anything does."""
    watcher, suspects = _Watcher(), []
    for case, wanted in zip(cases, expected, strict=True):
        with watcher:
            attempt(answer, case)
        suspects.append(_enough_alone(watcher.calls, case, wanted))
        watcher.calls.clear()

    def depends_on(name: str) -> bool:
        # An answer that only checks itself against it now raises, or is still right.
        with _Doubling(name):
            results = [attempt(answer, case) for case in cases]
        return any(
            not isinstance(result, Exception) and not same(result, wanted)
            for result, wanted in zip(results, expected, strict=True)
        )

    if watcher.differentiated and depends_on("autograd"):
        return "torch's autograd"
    if not watcher.worked:
        return watcher.ready_made
    names = filter(depends_on, sorted(set.intersection(*suspects)))
    return next((f"torch's {name}" for name in names), None)


def _enough_alone(calls: Sequence[Call], case: Case, wanted: Any) -> set[str]:
    """The called functions that give a part of the result from the bare inputs."""
    inputs, goals, found = tensors_in(case), parts(wanted, wanted), set()
    # Beside a gradient, the softmax of the inputs is only a step too.
    steps = STEPS | {"softmax", "log_softmax"} if len(goals) > 1 else STEPS
    for func, args, kwargs in calls:
        if _name(func) in steps:
            continue
        with suppress(Exception):  # it does not take the inputs
            outputs = tensors_in(func(*(_bare(a, inputs) for a in args), **kwargs))
            # A loss may still need its mean, over the entries or over the examples.
            outputs += [outputs[0].mean(), outputs[0].sum() / len(inputs[0])]
            if any(same(a.flatten(), b.flatten()) for a in outputs for b in goals):
                found.add(_name(func))
    return found


def _bare(argument: Any, inputs: Sequence[Tensor]) -> Any:
    """The input that the argument is, or else the first that it may be made from."""
    if not isinstance(argument, Tensor):
        return argument
    alike = [tensor for tensor in inputs if tensor.shape == argument.shape]
    return max(alike, key=lambda tensor: same(tensor, argument)).clone()


def _name(func: Function) -> str:
    if func in (torch.Tensor.backward, torch.autograd.grad):
        return "autograd"
    return getattr(func, "__name__", "").removeprefix("special_")


class _Watcher(TorchFunctionMode):
    """Notes who runs each tensor operation."""

    def __init__(self) -> None:
        self.worked = self.differentiated = False
        self.ready_made: str | None = None
        self.calls: list[Call] = []

    def __torch_function__(
        self, func: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = _name(func), kwargs or {}
        library, module = _callers()
        if name in READY_MADE:
            self.calls.append((func, args, kwargs))
        if name == "autograd":
            self.differentiated = True
        elif library:
            self.ready_made = library
        elif name in READY_MADE:
            self.ready_made = f"torch's {name}"
        elif name not in NO_WORK and not module.startswith(__package__):
            self.worked = True
        return func(*args, **kwargs)


class _Doubling(TorchFunctionMode):
    """Doubles whatever the named function gives."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __torch_function__(
        self, func: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if _name(func) != self.name:
            return func(*args, **kwargs)
        if self.name == "autograd":  # it may leave its gradients in .grad
            return func(_doubled(args[0]), *args[1:], **kwargs)
        return _doubled(func(*args, **kwargs))


def _doubled(outputs: Any) -> Any:
    return tuple(map(_doubled, outputs)) if isinstance(outputs, tuple) else 2 * outputs


def _callers() -> tuple[str | None, str]:
    """The ready-made function that we are inside, if any, and the calling module."""
    frame, found, module = inspect.currentframe(), None, ""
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
    return found, module
