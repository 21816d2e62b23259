"""Finding all that a model holds, to move it or to put it back as it was."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from scratchdl.protocols import HasModes


def attributes(thing: object) -> list[Any]:
    return [vars(thing)] if may_hold_state(thing) else []


def walk(
    *roots: object,
    opens: Callable[[Any], list[Any]] | None = attributes,
    but: Iterable[object] = (),
) -> Iterator[Any]:
    """The roots and everything within them, in order and once each.

    It opens lists, tuples and dicts. `opens` says what lies within any other object.
    """
    waiting, seen = list(reversed(roots)), {id(thing): thing for thing in but}
    while waiting:
        thing = waiting.pop()
        if id(thing) in seen:
            continue
        seen[id(thing)] = thing  # held, so that its id is not reused
        yield thing
        if isinstance(thing, dict):
            waiting += reversed(thing.values())
        elif isinstance(thing, list | tuple):
            waiting += reversed(thing)
        elif opens:
            waiting += reversed(opens(thing))


def may_hold_state(thing: object) -> bool:
    """Functions, loggers, data sets and the like are no part of a model."""
    library = type(thing).__module__.partition(".")[0]
    return isinstance(thing, SimpleNamespace) or (
        hasattr(thing, "__dict__")
        and library not in sys.stdlib_module_names
        and not isinstance(thing, Tensor | torch.utils.data.Dataset)
    )


def name_within(model: object, tensor: Tensor) -> str:
    """Such as "Scale.weight", for a message."""
    for owner in filter(may_hold_state, walk(model)):
        torchs = getattr(owner, "_parameters", None)  # where a module keeps its own
        named = vars(owner) | (torchs if isinstance(torchs, dict) else {})
        for name, value in named.items():
            if value is tensor:
                return f"{type(owner).__name__}.{name}"
    return f"A parameter of shape {tuple(tensor.shape)}"


def own_methods(thing: object, kind: type) -> str:
    """Which of the methods that decide its answers it has not got from `kind`."""
    added = [thing, *(c for c in type(thing).__mro__ if c not in kind.__mro__)]
    names = "forward", "logits"
    return " and ".join(n for n in names if any(n in vars(part) for part in added))


def tensors_in(*roots: object) -> list[Tensor]:
    return [thing for thing in walk(*roots) if isinstance(thing, Tensor)]


class Snapshot:
    """The attributes, tensors and random generators within the roots, as they are now.

    Each tensor keeps its identity and its memory, which optimizers and views rely on.
    """

    def __init__(self, *roots: object, but: Iterable[Tensor] = ()) -> None:
        left_out = set(map(id, but))
        things = [thing for thing in walk(*roots) if id(thing) not in left_out]
        self._dicts = [(d, dict(d)) for d in things if isinstance(d, dict)]
        self._lists = [(x, list(x)) for x in things if isinstance(x, list)]
        self._generators = [
            (g, g.get_state()) for g in things if isinstance(g, torch.Generator)
        ]
        self._tensors = [
            (t, t.data, t.detach().clone(), t.grad, t.requires_grad)
            for t in things
            if isinstance(t, Tensor) and t.is_leaf
        ]

    def restore(self) -> None:
        for mapping, items in self._dicts:
            mapping.update(items)
            for added in mapping.keys() - items.keys():
                del mapping[added]
        for sequence, entries in self._lists:
            sequence[:] = entries
        for generator, state in self._generators:
            generator.set_state(state)
        for tensor, memory, values, grad, requires_grad in self._tensors:
            if not tensor.is_leaf:  # it was updated in place while autograd watched
                tensor.detach_()
            tensor.grad = None
            tensor.data = memory if memory.equal(values) else memory.copy_(values)
            tensor.grad = grad
            tensor.requires_grad_(requires_grad)


def move(tensors: Iterable[Tensor], target: torch.device | torch.dtype | str) -> None:
    """Move tensors in place. Each keeps its identity, which an optimizer relies on."""
    for tensor in tensors:
        if isinstance(target, torch.dtype) and not tensor.is_floating_point():
            continue
        moved, tensor.grad = tensor.detach().to(target), None
        try:
            tensor.data = moved
        except RuntimeError:  # devices such as "meta" use another kind of tensor
            torch.utils.swap_tensors(tensor, moved)  # type: ignore[no-untyped-call]


def device_of(model: Any) -> torch.device | None:
    """Where the model's parameters are, or None for a function that names none."""
    parameters = model.parameters() if hasattr(model, "parameters") else []
    return next((parameter.device for parameter in parameters), None)


@contextmanager
def in_mode(model: Any, *, training: bool) -> Iterator[None]:
    """Put a module, bare or wrapped in a model, in train or eval mode for a while."""
    candidates = model, getattr(model, "function", None)
    module = next((c for c in candidates if isinstance(c, HasModes)), None)
    if module is None:
        yield
        return
    modes_before = {layer: layer.training for layer in module.modules()}
    try:
        module.train(training)
        yield
    finally:
        for layer, mode in modes_before.items():
            layer.training = mode
