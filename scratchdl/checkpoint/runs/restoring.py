"""Putting a captured tree back into live objects. No object is made or imported."""

from collections import deque
from typing import Any

import numpy as np
import torch
from torch import Tensor

from scratchdl.checkpoint.files import Tensors
from scratchdl.checkpoint.runs import opening
from scratchdl.checkpoint.runs.capturing import Capturer


class Restorer:
    """Fills things in place where it can, since others hold them too."""

    def __init__(self, capturer: Capturer, tensors: Tensors) -> None:
        self._capturer, self._tensors = capturer, tensors
        self._parameters = capturer.parameters
        self._done: dict[str, Any] = {}

    def restore(self, parts: dict[str, Any], trees: dict[str, Any]) -> None:
        for name, tree in trees.items():
            self._value(tree, parts[name], name)

    def _value(self, node: Any, live: Any, place: str) -> Any:
        """What `place` should hold: `live` itself, if that could be filled."""
        if not isinstance(node, dict):
            is_unchanged = isinstance(live, np.generic) and live.item() == node
            return live if is_unchanged else node
        if "same" in node:
            return self._done[node["same"]]
        self._done[place] = live  # now, for a part that refers to its owner
        self._done[place] = value = self._filled(node, live, place)
        return value

    def _filled(self, node: dict[str, Any], live: Any, place: str) -> Any:
        match node:
            case {"tensor": name}:
                return self._tensor(self._tensors[name], node, live)
            case {"array": name}:
                values = self._tensors[name].numpy()
                is_equal = isinstance(live, np.ndarray) and np.array_equal(live, values)
                return live if is_equal else values.copy()
            case {"generator": state}:
                state = self._value(state, None, f"{place}.state")
                opening.set_generator_state(live, state)
            case {"generators": generators}:
                held = self._capturer.generators_in(live)
                self._value(generators, held, f"{place}.generators")
            case {"list": nodes} | {"tuple": nodes}:
                return self._sequence(nodes, live, place, is_tuple="tuple" in node)
            case {"set": keys} if not isinstance(live, frozenset):
                live = live if isinstance(live, set) else set()
                live.clear()
                live.update(map(self._key, keys))
            case {"dict": pairs}:
                live = live if isinstance(live, dict) else {}
                items = {
                    (key := self._key(k)): self._value(v, live.get(key), f"{place}.{k}")
                    for k, v in pairs
                }
                live.clear()
                for key, value in items.items():
                    live[key] = value
            case {"state": state}:
                live.load_state_dict(self._value(state, live.state_dict(), f"{place}."))
            case {"attributes": nodes}:
                known = opening.attributes_of(live) or {}
                for name, inner in nodes.items():
                    value = self._value(inner, known.get(name), f"{place}.{name}")
                    if name not in known or not _same(known[name], value):
                        opening.set_attribute(live, name, value)
        return live

    def _tensor(self, saved: Tensor, node: dict[str, Any], live: Any) -> Tensor:
        kind = saved.shape, saved.dtype
        if (
            isinstance(live, Tensor)
            and live.is_leaf
            and (live.shape, live.dtype) == kind
        ):
            # A cached input may be a view of the data, which must not be written to.
            is_data = live.untyped_storage().data_ptr() in self._capturer.data_memory
            if live.detach().cpu().equal(saved):
                return live.requires_grad_(node["requires_grad"])
            if not is_data:
                live.detach().copy_(saved)
                return live.requires_grad_(node["requires_grad"])
        device = "cpu" if node["on_cpu"] else self._parameters[0].device
        new = torch.empty_permuted(
            saved.shape, node["order"], dtype=saved.dtype, device=device
        )
        return new.copy_(saved)

    def _sequence(self, nodes: list[Any], live: Any, place: str, is_tuple: bool) -> Any:
        held = list(live) if isinstance(live, list | tuple | deque) else []
        items = [
            self._value(node, held[i] if i < len(held) else None, f"{place}.{i}")
            for i, node in enumerate(nodes)
        ]
        if is_tuple:
            is_unchanged = isinstance(live, tuple) and len(live) == len(items)
            pairs = zip(held, items, strict=False)
            return live if is_unchanged and all(_same(*p) for p in pairs) else (*items,)
        live = live if isinstance(live, list | deque) else []
        live.clear()
        live.extend(items)
        return live

    def _key(self, key: Any) -> Any:
        match key:
            case {"parameter": index}:
                return self._parameters[index]
            case {"id": index}:
                return id(self._parameters[index])
            case list():
                return tuple(map(self._key, key))
        return key


def _same(old: Any, new: Any) -> bool:
    return old is new or (type(old) is type(new) in (int, float, str) and old == new)
