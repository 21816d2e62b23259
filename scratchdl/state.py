"""What an object holds: the one walk over a model, an optimizer or anything else."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

Opener = Callable[[Any], Mapping[str, Any] | None]


def attributes(thing: object) -> dict[str, Any] | None:
    """None for functions, loggers, data sets and the like: they are no model's part."""
    library = type(thing).__module__.partition(".")[0]
    is_part = isinstance(thing, SimpleNamespace) or (
        library not in sys.stdlib_module_names
        and hasattr(thing, "__dict__")
        and not isinstance(thing, Tensor | type | torch.utils.data.Dataset)
    )
    return vars(thing) if is_part else None


def walk(root: object, opens: Opener | None = attributes) -> Iterator[tuple[str, Any]]:
    """The root and everything within it, each with a path such as "layers.0.weight".

    It opens lists, tuples and dicts, and `opens` says what any other object holds.
    A thing that is met again is given again, but is not opened, so a cycle ends there.
    """
    waiting, opened = [("", root)], {}
    while waiting:
        path, thing = waiting.pop()
        yield path, thing
        if id(thing) in opened:
            continue
        if isinstance(thing, dict):
            parts: Any = zip(path_names(thing), thing.values(), strict=True)
        elif isinstance(thing, list | tuple | deque):
            parts = enumerate(thing)
        elif opens and (held := opens(thing)):
            parts = held.items()
        else:
            continue
        if not isinstance(thing, tuple):  # equal tuples are one object only by chance
            opened[id(thing)] = thing  # held, so that its id is not reused
        prefix = path and f"{path}."
        waiting += reversed([(f"{prefix}{name}", part) for name, part in parts])


def path_names(keys: Iterable[object]) -> list[str]:
    """A dict's key stands in a path if it is a plain word. Otherwise its place does."""
    return [
        key if isinstance(key, str) and key.isidentifier() else str(place)
        for place, key in enumerate(keys)
    ]


def state(thing: object) -> dict[str, Any]:
    """The tensors, generators and plain values within it, by their paths.

    A tensor that is tied is there once, under the first path that leads to it.
    """
    found: dict[str, Any] = {}
    seen = set()
    for path, part in walk(thing):
        if isinstance(part, Tensor | torch.Generator) and id(part) not in seen:
            found[path] = part
            seen.add(id(part))
        elif part is None or isinstance(part, int | float | str):
            found[path] = part
    return found


def tensors_in(thing: object) -> list[Tensor]:
    return [part for part in state(thing).values() if isinstance(part, Tensor)]


def name_within(model: object, tensor: Tensor) -> str:
    """Such as "model.layers.0.weight", for a message."""
    for path, part in state(model).items():
        if part is tensor:
            return readable(f"model.{path}")
    return f"A parameter of shape {tuple(tensor.shape)}"


def readable(path: str) -> str:
    """Without the steps that the reader's own code does not spell out."""
    for step in ("._modules.", "._parameters.", "._buffers.", ".state_dict()."):
        path = path.replace(step, ".")
    return path


class Snapshot:
    """The attributes, tensors and random generators within the roots, as they are now.

    Each tensor keeps its identity and its memory, which optimizers and views rely on.
    """

    def __init__(self, *roots: object, but: Iterable[Tensor] = ()) -> None:
        left_out = set(map(id, but))
        things = {id(x): x for _, x in walk(roots) if id(x) not in left_out}.values()
        dicts = [x if isinstance(x, dict) else attributes(x) for x in things]
        self._dicts = [(d, dict(d)) for d in dicts if d is not None]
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
        for generator, draws in self._generators:
            generator.set_state(draws)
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
    """Where the model's parameters are, or None if it has none."""
    return next((parameter.device for parameter in model.parameters()), None)
