"""Where each kind of thing keeps its state."""

import dis
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np
import torch

from scratchdl._state import may_hold_state
from scratchdl.data.dataset import Dataset
from scratchdl.protocols import HasState


class GlobalGenerators:
    """What `torch.rand`, `np.random.rand` and `random.random` draw from, as one."""

    def get_state(self) -> dict[str, Any]:
        has_gpus = torch.cuda.is_initialized()  # type: ignore[no-untyped-call]
        gpus = torch.cuda.get_rng_state_all() if has_gpus else []
        return {
            "torch": torch.get_rng_state(),
            "gpus": gpus,
            "numpy": np.random.get_state(legacy=False),
            "python": random.getstate(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        torch.set_rng_state(state["torch"])
        torch.cuda.set_rng_state_all(state["gpus"][: torch.cuda.device_count()])
        np.random.set_state(state["numpy"])
        random.setstate(state["python"])


GENERATORS = (
    GlobalGenerators,
    torch.Generator,
    np.random.Generator,
    np.random.RandomState,
    random.Random,
)


def generator_state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    if isinstance(generator, random.Random):
        return generator.getstate()
    return generator.get_state()


def set_generator_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.set_state(state)


def keeps_its_own_state(thing: object) -> bool:
    """A module's `state_dict` leaves its settings out, so it is opened instead."""
    return isinstance(thing, HasState) and not isinstance(thing, torch.nn.Module | type)


def attributes_of(thing: Any) -> dict[str, Any] | None:
    """What an object holds, or a function can see. None if there is no telling."""
    if isinstance(thing, FunctionType):
        return {name: get() for name, get, _ in _variables(thing)}
    if isinstance(thing, MethodType):
        return {"self": thing.__self__}
    if isinstance(thing, partial):
        return {"func": thing.func, "args": thing.args, "keywords": thing.keywords}
    if isinstance(thing, torch.nn.Module):  # train sets the mode, and hooks are code
        items = vars(thing).items()
        return {k: v for k, v in items if k != "training" and "_hooks" not in k}
    return vars(thing) if may_hold_state(thing) else None


def within_reach(thing: Any) -> list[Any]:
    """For `walk`, to take it through functions and data sets too."""
    if isinstance(thing, Dataset):
        return [thing.images, thing.targets]
    if isinstance(thing, torch.utils.data.Dataset):
        return [vars(thing)]
    attributes = attributes_of(thing)
    return [attributes] if attributes else []


def chosen_seed(generator: Any) -> int | None:
    """None unless a person chose it. Those that torch draws are huge, and differ."""
    seed = generator.initial_seed() if isinstance(generator, torch.Generator) else None
    return seed if seed is not None and seed <= 2**32 else None


def set_attribute(thing: Any, name: str, value: Any) -> None:
    if isinstance(thing, FunctionType):
        next(put for known, _, put in _variables(thing) if known == name)(value)
    else:
        vars(thing)[name] = value


def _variables(
    function: FunctionType,
) -> Iterator[tuple[str, Callable[[], Any], Callable[[Any], None]]]:
    """Each name that it takes from outside, with a way to read it and to set it."""
    code, space = function.__code__, function.__globals__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        contents = cell, "cell_contents"
        with suppress(ValueError):  # the variable is not set yet
            getattr(*contents)
            yield name, partial(getattr, *contents), partial(setattr, *contents)
    for name in ("__defaults__", "__kwdefaults__"):
        yield name, partial(getattr, function, name), partial(setattr, function, name)
    library = (function.__module__ or "").partition(".")[0]
    is_installed = library in {"scratchdl", *sys.stdlib_module_names}
    if not is_installed and "-packages" not in code.co_filename:
        for name in sorted(_global_names(code) & space.keys()):
            yield name, partial(space.get, name), partial(space.__setitem__, name)


def _global_names(code: CodeType) -> set[str]:
    names = {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
    inner = (c for c in code.co_consts if isinstance(c, CodeType))  # comprehensions
    return names.union(*map(_global_names, inner))
