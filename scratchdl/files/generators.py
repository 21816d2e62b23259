"""The state of a random generator, of torch, NumPy or Python, as plain values."""

import json
import random
from typing import Any

import numpy as np
import torch


class GlobalGenerators:
    """What `torch.rand`, `np.random.rand` and `random.random` draw from, as one."""


GENERATORS = (
    GlobalGenerators,
    torch.Generator,
    np.random.Generator,
    np.random.RandomState,
    random.Random,
)


def get_state(generator: Any) -> Any:
    state: Any
    if isinstance(generator, GlobalGenerators):
        has_gpus = torch.cuda.is_initialized()  # type: ignore[no-untyped-call]
        state = {
            "torch": torch.get_rng_state(),
            "gpus": torch.cuda.get_rng_state_all() if has_gpus else [],
            "numpy": np.random.get_state(legacy=False),
            "python": random.getstate(),
        }
    elif isinstance(generator, np.random.Generator):
        state = generator.bit_generator.state
    elif isinstance(generator, np.random.RandomState):
        state = generator.get_state(legacy=False)
    elif isinstance(generator, random.Random):
        state = generator.getstate()
    else:
        state = generator.get_state()
    return json.loads(json.dumps(state, default=lambda array: array.tolist()))


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, GlobalGenerators):
        torch.set_rng_state(_for_torch(state["torch"]))
        gpus = state["gpus"][: torch.cuda.device_count()]
        torch.cuda.set_rng_state_all(map(_for_torch, gpus))
        np.random.set_state(state["numpy"])
        random.setstate(_for_python(state["python"]))
    elif isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    elif isinstance(generator, random.Random):
        generator.setstate(_for_python(state))
    else:
        generator.set_state(_for_torch(state))


def chosen_seed(generator: Any) -> int | None:
    """None unless a person chose it. Those that torch draws are huge, and differ."""
    seed = generator.initial_seed() if isinstance(generator, torch.Generator) else None
    return seed if seed is not None and seed <= 2**32 else None


def _for_torch(state: list[int]) -> torch.Tensor:
    return torch.tensor(state, dtype=torch.uint8, device="cpu")


def _for_python(state: list[Any]) -> tuple[Any, ...]:
    version, words, spare = state
    return version, tuple(words), spare
