"""The state of a run's parts at one moment: taking it, and putting it back.

No object is made or imported. Live ones are filled in place, since others hold them.
"""

import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from scratchdl.files import generators
from scratchdl.files.generators import GENERATORS
from scratchdl.files.holdings import (
    contents,
    digest_of_data,
    has_state_dict,
    set_content,
    within_data,
)
from scratchdl.state import path_names, readable, walk

CONSTANT = torch.dtype, np.dtype, Enum, range, slice, bytes, complex
STATE_DICT = "state_dict()"


@dataclass
class Moment:
    """An entry for each path, which JSON can hold, and the tensors by their paths."""

    entries: dict[str, Any] = field(default_factory=dict)
    tensors: dict[str, Tensor] = field(default_factory=dict)


class Parts:
    """The live objects, by name. Data never changes, so only its digest is kept."""

    def __init__(self, parts: dict[str, Any], parameters: list[Tensor]) -> None:
        self._parts, self._parameters = parts, parameters
        self._data: dict[int, tuple[Any, str, list[Any]]] = {}
        self._data_memory: set[int] = set()
        for name in ("batches", "test_set", "validation_set"):
            if isinstance(parts[name], list | tuple):
                self._parts = self._parts | {name: _Listed(parts[name])}

    def capture(self, *names: str) -> Moment:
        """The named parts, or else all. The tensors are copies."""
        moment, first_paths = Moment(), dict[int, tuple[Any, str]]()
        parts = {name: self._parts[name] for name in names or self._parts}
        for path, thing in walk(parts, self._opens):
            entry = _as_value(thing)
            if entry is NotImplemented and id(thing) in first_paths:
                entry = {"same": first_paths[id(thing)][1]}
            elif entry is NotImplemented:
                entry = self._entry(thing, path, moment.tensors)
                if not isinstance(thing, tuple):
                    first_paths[id(thing)] = thing, path
            moment.entries[path] = entry
        return moment

    def restore(self, moment: Moment, *names: str) -> None:
        done: dict[str, Any] = {}
        for name in names or self._parts:
            if name in moment.entries:
                self._put_back(moment, name, self._parts[name], done)

    def _opens(self, thing: Any) -> dict[str, Any] | None:
        if _as_value(thing) is not NotImplemented:
            return None
        if isinstance(thing, DataLoader):
            return vars(thing) | {
                "dataset": _as_data(thing.dataset)
            }  # it may be a list
        if isinstance(thing, torch.utils.data.Dataset):
            return {"generators": self._note_data(thing)[2]}
        if has_state_dict(thing):
            return {STATE_DICT: thing.state_dict()}
        return contents(thing)

    def _note_data(self, data: Any) -> tuple[Any, str, list[Any]]:
        """The data, its digest, and the generators within, as a random transform's."""
        data = data.items if isinstance(data, _Listed) else data
        if id(data) not in self._data:
            parts = within_data(data)
            drawn_from = [part for part in parts if isinstance(part, GENERATORS)]
            self._data[id(data)] = data, digest_of_data(data), drawn_from
            self._data_memory |= {_memory(t) for t in parts if isinstance(t, Tensor)}
        return self._data[id(data)]

    def _entry(self, thing: Any, path: str, tensors: dict[str, Tensor]) -> Any:
        if isinstance(thing, Tensor | np.ndarray):
            tensors[path] = _copy(thing, path)
            return _describe(thing, tensors[path])
        if isinstance(thing, GENERATORS):
            state = generators.get_state(thing)
            return {"generator": state, "seed": generators.chosen_seed(thing)}
        if isinstance(thing, torch.utils.data.Dataset):
            return {"data": self._note_data(thing)[1]}
        if isinstance(thing, dict):
            return {"dict": [self._key(key, path) for key in thing]}
        if isinstance(thing, set | frozenset):
            return {"set": sorted((self._key(key, path) for key in thing), key=str)}
        if isinstance(thing, list | tuple | deque):
            return {"tuple" if isinstance(thing, tuple) else "list": len(thing)}
        if isinstance(thing, DataLoader) and thing.persistent_workers:
            raise TypeError(
                f"A checkpoint cannot hold the random state of {path}'s workers, "
                "which outlast an epoch. Leave persistent_workers out."
            )
        names = [STATE_DICT] if has_state_dict(thing) else contents(thing)
        if names is None and _hides_its_state(thing):
            raise _cannot_save(thing, path)
        if names is None:  # a class, a module, a path, a device or the like
            return {"constant": getattr(thing, "__name__", "")}
        return {
            "object": getattr(thing, "__name__", type(thing).__name__),
            "has": [*names],
        }

    def _put_back(
        self, moment: Moment, path: str, live: Any, done: dict[str, Any]
    ) -> Any:
        """What `path` should hold: `live` itself, if that could be filled."""

        def part(name: object, live_part: Any) -> Any:
            return self._put_back(moment, f"{path}.{name}", live_part, done)

        done[path] = live  # now, for a part that refers to its owner
        match entry := moment.entries[path]:
            case {"same": first}:
                live = done.get(first, live)
            case {"tensor": _}:
                live = self._filled(live, moment.tensors[path], entry)
            case {"generator": state}:
                generators.set_state(live, state)
            case {"data": _}:
                part("generators", list(self._note_data(live)[2]))
            case {"dict": stored}:
                keys = [self._live_key(key) for key in stored]
                live = live if isinstance(live, dict) else {}
                pairs = zip(keys, path_names(keys), strict=True)
                items = {key: part(name, live.get(key)) for key, name in pairs}
                live.clear()
                for key, value in items.items():  # a Counter's update would add
                    live[key] = value
            case {"set": stored} if not isinstance(live, frozenset):
                live = live if isinstance(live, set) else set()
                live.clear()
                live.update(map(self._live_key, stored))
            case {"list": count} | {"tuple": count}:
                held = list(live) if isinstance(live, list | tuple | deque) else []
                padded = held + [None] * count
                new = [part(i, padded[i]) for i in range(count)]
                if "list" in entry:
                    live = live if isinstance(live, list | deque) else []
                    live.clear()
                    live.extend(new)
                elif list(map(id, new)) != list(map(id, held)) or live is None:
                    live = tuple(new)
            case {"has": [name]} if name == STATE_DICT:
                live.load_state_dict(part(name, live.state_dict()))
            case {"has": names}:
                known = self._opens(live) or {}
                for name in names:
                    if isinstance(live, FunctionType) and name not in known:
                        continue  # an edit has taken the variable out
                    if (new := part(name, known.get(name))) is not known.get(name, ...):
                        set_content(live, name, new)
            case dict():
                pass  # a constant
            case _ if _as_value(live) != entry:
                live = entry
        done[path] = live
        return live

    def _filled(self, live: Any, saved: Tensor, entry: dict[str, Any]) -> Any:
        if dtype := entry.get("array"):
            values = saved.numpy().astype(dtype)
            is_equal = isinstance(live, np.ndarray) and np.array_equal(live, values)
            return live if is_equal else values
        fits = isinstance(live, Tensor) and live.is_leaf
        if fits and (live.shape, live.dtype) == (saved.shape, saved.dtype):
            is_equal = live.detach().cpu().equal(saved)
            # A cached input may be a view of the data, which must not be written to.
            if is_equal or _memory(live) not in self._data_memory:
                if not is_equal:
                    live.detach().copy_(saved)
                return live.requires_grad_(entry["requires_grad"])
        device = "cpu" if entry["on_cpu"] else self._parameters[0].device
        return torch.empty_permuted(
            saved.shape, entry["order"], dtype=saved.dtype, device=device
        ).copy_(saved)

    def _key(self, key: Any, path: str) -> Any:
        """A rule of the user's may file its memory under a parameter, or its id."""
        for index, parameter in enumerate(self._parameters):
            if key is parameter or (isinstance(key, int) and key == id(parameter)):
                return {"parameter" if key is parameter else "id": index}
        if isinstance(key, tuple):
            return [self._key(part, path) for part in key]
        if key is None or isinstance(key, int | float | str):
            return key
        raise _cannot_save(key, f"a key of {path}")

    def _live_key(self, key: Any) -> Any:
        match key:
            case {"parameter": index}:
                return self._parameters[index]
            case {"id": index}:
                return id(self._parameters[index])
            case list():
                return tuple(map(self._live_key, key))
        return key


class _Listed(torch.utils.data.Dataset[Any]):
    """Marks a plain list or pair as data, so that it is not saved."""

    def __init__(self, items: Any) -> None:
        self.items = items


def _as_data(data: Any) -> Any:
    return data if isinstance(data, torch.utils.data.Dataset) else _Listed(data)


def _as_value(thing: Any) -> Any:
    """The entry of something that holds nothing else, or NotImplemented."""
    if isinstance(thing, CONSTANT):
        return {"constant": repr(thing)}
    if isinstance(thing, np.generic):
        return thing.item()
    return (
        thing
        if thing is None or isinstance(thing, int | float | str)
        else NotImplemented
    )


def _hides_its_state(thing: Any) -> bool:
    """Of things with no attributes, an iterator has a place, and a user's may too."""
    library = type(thing).__module__.partition(".")[0]
    is_known = library in {"torch", "numpy", *sys.stdlib_module_names}
    return isinstance(thing, Iterator) or not (is_known or isinstance(thing, type))


def _copy(array: Any, path: str) -> Tensor:
    try:
        if isinstance(
            array, np.ndarray
        ):  # old safetensors has no wide unsigned numbers
            return torch.tensor(
                array.astype(np.int64) if array.dtype.kind == "u" else array.copy()
            )
        copy: Tensor = array.detach().cpu().clone(memory_format=torch.contiguous_format)
    except (TypeError, RuntimeError):  # words in an array, or a sparse tensor
        raise _cannot_save(array, path) from None
    return copy


def _describe(array: Any, copy: Tensor) -> dict[str, Any]:
    tensor = array if isinstance(array, Tensor) else copy
    return {
        "tensor": f"{copy.dtype} of shape {tuple(copy.shape)}",
        "array": None if tensor is array else str(array.dtype),
        "requires_grad": tensor.requires_grad,
        "order": list(tensor.dim_order()),  # of its memory, which affects rounding
        "on_cpu": tensor.is_cpu,
        "digest": digest_of_data(copy),
    }


def _memory(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _cannot_save(thing: object, path: str) -> TypeError:
    return TypeError(
        f"A checkpoint cannot hold {readable(path)}, a {type(thing).__name__}. It "
        "holds numbers, text, tensors, random generators, and lists, dicts and objects "
        "of them. Use those, or give its owner state_dict() and load_state_dict()."
    )
