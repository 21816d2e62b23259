"""What a checkpoint takes each thing to hold. Nothing searches for more."""

import hashlib
import inspect
import sys
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from scratchdl.data.dataset import Dataset
from scratchdl.files.generators import GENERATORS
from scratchdl.protocols import HasState
from scratchdl.state import attributes, walk


def contents(thing: Any) -> dict[str, Any] | None:
    """An object's attributes, or what a function uses from outside."""
    if isinstance(thing, FunctionType):
        return _variables(thing)
    if isinstance(thing, MethodType):
        return {"self": thing.__self__}
    if isinstance(thing, partial):
        return {"func": thing.func, "args": thing.args, "keywords": thing.keywords}
    if isinstance(thing, torch.nn.Module):  # train sets the mode, and hooks are code
        items = vars(thing).items()
        return {k: v for k, v in items if k != "training" and "_hooks" not in k}
    return None if isinstance(thing, GENERATORS) else attributes(thing)


def set_content(thing: Any, name: str, value: Any) -> None:
    if not isinstance(thing, FunctionType):
        vars(thing)[name] = value
    elif name in (names := thing.__code__.co_freevars) and thing.__closure__:
        thing.__closure__[names.index(name)].cell_contents = value
    elif name in thing.__globals__:
        thing.__globals__[name] = value


def has_state_dict(thing: object) -> bool:
    """A module's `state_dict` leaves its settings out, so its attributes count."""
    return isinstance(thing, HasState) and not isinstance(thing, torch.nn.Module | type)


def stepped_by(callback: Any, saved_already: list[Any]) -> list[Any]:
    """Of what a callback names, the things with a `state_dict`."""
    owner = getattr(callback, "__self__", callback)

    def opens(thing: Any) -> dict[str, Any] | None:
        is_code = thing is owner or isinstance(
            thing, FunctionType | MethodType | partial
        )
        return contents(thing) if is_code and not isinstance(thing, HasState) else None

    known = {id(part) for _, part in walk(saved_already)}
    found = {id(x): x for _, x in walk(callback, opens) if id(x) not in known}
    return [
        x for x in found.values() if isinstance(x, HasState) and not isinstance(x, type)
    ]


def within_data(data: Any) -> list[Any]:
    """All that a data set holds, with its transforms, in order and once each."""
    return list({id(part): part for _, part in walk(data, _data_contents)}.values())


def digest_of_data(data: Any) -> str:
    """What a checkpoint keeps in place of data. Stored files depend on each byte."""
    digest = hashlib.sha256()
    for part in within_data(data):
        if isinstance(part, Tensor):
            digest.update(repr(list(part.shape)).encode())
            values = part.detach().cpu().contiguous().flatten()
            digest.update(values.view(torch.uint8).numpy().data)
        elif isinstance(part, np.ndarray) and not part.dtype.hasobject:
            digest.update(part.tobytes())
        elif isinstance(part, list | tuple | dict):  # such as a split's rows
            digest.update(_plain_values(part))
        elif not isinstance(part, Dataset) and (settings := _data_contents(part)):
            digest.update(_plain_values(settings))
    return digest.hexdigest()


def _plain_values(held: Any) -> bytes:
    values = held.values() if isinstance(held, dict) else held
    return repr([x for x in values if isinstance(x, int | float | str)]).encode()


def _data_contents(thing: Any) -> dict[str, Any] | None:
    if isinstance(thing, Dataset):
        return {"images": thing.images, "targets": thing.targets}
    return (
        vars(thing) if isinstance(thing, torch.utils.data.Dataset) else contents(thing)
    )


def _variables(function: FunctionType) -> dict[str, Any]:
    try:
        outside = inspect.getclosurevars(function)
    except ValueError:  # a variable of its closure has no value yet
        return {}
    library = (function.__module__ or "").partition(".")[0]
    is_installed = library in {"scratchdl", *sys.stdlib_module_names} or (
        "-packages" in function.__code__.co_filename
    )
    return {
        **outside.nonlocals,
        "__defaults__": function.__defaults__,
        "__kwdefaults__": function.__kwdefaults__,
        **({} if is_installed else dict(sorted(outside.globals.items()))),
    }
