"""Describing live objects as a JSON tree, with their tensors beside it."""

from collections import deque
from enum import Enum
from logging import Logger
from pathlib import PurePath
from types import BuiltinFunctionType, MethodDescriptorType, ModuleType
from typing import Any
from weakref import ref

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from scratchdl.checkpoint.files import Tensors
from scratchdl.checkpoint.runs import opening
from scratchdl.checkpoint.runs.summary import Summary, summarise

NAMED = type, ModuleType, BuiltinFunctionType, MethodDescriptorType, np.ufunc
CONSTANT = torch.dtype, np.dtype, Enum, range, slice, bytes, complex
IRRELEVANT = torch.device, PurePath, Logger, ref  # they may differ on another machine


class Capturer:
    """Data is taken never to change, so it is only summed up, and only once."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters = parameters
        self.data_memory: set[int] = set()
        self._data: dict[int, tuple[Any, Summary]] = {}

    def capture(self, parts: dict[str, Any], prefix: str) -> tuple[Any, Tensors]:
        """A tree for each part. The tensors are copies, named after `prefix`."""
        self._prefix, self._tensors = prefix, dict[str, Tensor]()
        self._seen: dict[int, tuple[Any, str]] = {}
        return {n: self._node(part, n) for n, part in parts.items()}, self._tensors

    def note_data(self, data: Any) -> None:
        self._data[id(data)] = data, (summary := summarise(data))
        self.data_memory |= summary.memory

    def generators_in(self, data: Any) -> list[Any]:
        return list(self._data[id(data)][1].generators)

    def _node(self, thing: Any, place: str) -> Any:
        if isinstance(thing, CONSTANT):
            return {"constant": repr(thing)}
        if isinstance(thing, np.generic):
            return thing.item()
        if thing is None or isinstance(thing, bool | int | float | str):
            return thing
        if isinstance(thing, IRRELEVANT):
            return {"constant": ""}
        if isinstance(thing, NAMED):
            return {"constant": thing.__name__}
        if id(thing) in self._seen:
            return {"same": self._seen[id(thing)][1]}
        if not isinstance(thing, tuple):  # equal tuples are one object only by chance
            self._seen[id(thing)] = thing, place  # held, so that its id is not reused
        if isinstance(thing, torch.utils.data.Dataset) and id(thing) not in self._data:
            self.note_data(thing)
        if id(thing) in self._data:
            generators = self._node(self.generators_in(thing), f"{place}.generators")
            return {"data": self._data[id(thing)][1].digest, "generators": generators}
        if isinstance(thing, Tensor | np.ndarray):
            return self._array(thing, place)
        if isinstance(thing, opening.GENERATORS):
            state = self._node(opening.generator_state(thing), f"{place}.state")
            return {"generator": state, "seed": opening.chosen_seed(thing)}
        if isinstance(thing, list | tuple | deque | set | frozenset | dict):
            return self._container(thing, place)
        return self._object(thing, place)

    def _array(self, array: Any, place: str) -> Any:
        try:
            tensor = array if isinstance(array, Tensor) else torch.tensor(array.copy())
            copy = tensor.detach().cpu().clone(memory_format=torch.contiguous_format)
        except (TypeError, RuntimeError):  # words in an array, or a sparse tensor
            raise _cannot_save(array, place) from None
        name = f"{self._prefix}/{len(self._tensors)}"
        self._tensors[name] = copy
        return {
            "tensor" if tensor is array else "array": name,
            "kind": f"{tensor.dtype} of shape {tuple(tensor.shape)}",
            "requires_grad": tensor.requires_grad,
            "order": list(tensor.dim_order()),  # of its memory, which affects rounding
            "on_cpu": tensor.is_cpu,
            "digest": None if self._is_parameter(array) else summarise(copy).digest,
        }

    def _is_parameter(self, array: Any) -> bool:
        return any(array is parameter for parameter in self.parameters)

    def _container(self, things: Any, place: str) -> Any:
        if isinstance(things, dict):
            keys = [self._key(key, place) for key in things]
            items = zip(keys, things.values(), strict=True)
            return {"dict": [[k, self._node(v, f"{place}.{k}")] for k, v in items]}
        if isinstance(things, set | frozenset):
            return {"set": sorted((self._key(k, place) for k in things), key=str)}
        nodes = [self._node(thing, f"{place}.{i}") for i, thing in enumerate(things)]
        return {"tuple" if isinstance(things, tuple) else "list": nodes}

    def _key(self, key: Any, place: str) -> Any:
        """A rule of the user's may file its memory under a parameter, or its id."""
        for index, parameter in enumerate(self.parameters):
            if key is parameter or (isinstance(key, int) and key == id(parameter)):
                return {"parameter" if key is parameter else "id": index}
        if isinstance(key, tuple):
            return [self._key(part, place) for part in key]
        if key is None or isinstance(key, bool | int | float | str):
            return key
        raise _cannot_save(key, f"a key of {place}")

    def _object(self, thing: Any, place: str) -> Any:
        name = getattr(thing, "__name__", type(thing).__name__)
        if opening.keeps_its_own_state(thing):
            return {
                "object": name,
                "state": self._node(thing.state_dict(), f"{place}."),
            }
        if isinstance(thing, DataLoader) and thing.persistent_workers:
            raise TypeError(
                f"A checkpoint cannot hold the random state of {place}'s workers, "
                "which outlast an epoch. Leave persistent_workers out."
            )
        if isinstance(thing, DataLoader) and id(thing.dataset) not in self._data:
            self.note_data(thing.dataset)  # it may be a plain list
        if (attributes := opening.attributes_of(thing)) is None:
            raise _cannot_save(thing, place)
        nodes = {k: self._node(v, f"{place}.{k}") for k, v in attributes.items()}
        return {"object": name, "attributes": nodes}


def _cannot_save(thing: object, place: str) -> TypeError:
    return TypeError(
        f"A checkpoint cannot hold {place}, a {type(thing).__name__}. It holds "
        "numbers, text, tensors, random generators, and lists, dicts and objects of "
        "them. Use those, or give its owner state_dict() and load_state_dict()."
    )
