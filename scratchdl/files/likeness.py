"""Whether a saved run is of the live objects, and whether resuming would lose work."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from scratchdl.files.moment import Moment
from scratchdl.files.run import SavedRun
from scratchdl.state import readable

ABSENT = "absent"
SCHEMA = "model._reading", "model.classes"
# Of the schema, only these count.
NAMES = "model._reading.columns.", "model._reading.target_columns.", "model.classes."


def another_run(saved: SavedRun, live: Moment) -> str | None:
    """The first setting, shape or data set that differs, in words.

    A part is as the run began, in a new process, or as it was left, in this one. What
    the run itself changes, such as a counter, is for `would_be_lost`.
    """
    start, now = saved.start.entries, saved.now.entries
    for path in start | live.entries:
        was, left, new = (_label(m, path) for m in (start, now, live.entries))
        is_compared = path.startswith(NAMES) or not path.startswith(SCHEMA)
        if not is_compared or new in (was, left) or was != left:
            continue
        # Another release of a library may add a plain attribute, or drop one.
        if ABSENT not in (was, new) or _is_tensor(
            start.get(path, live.entries.get(path))
        ):
            hint = ", as after an unseeded split" * ("digest" in new)
            return f"{readable(path)} was {was} and is now {new}{hint}"
    for path, tensor in saved.now.tensors.items():
        is_constant = _value(start, path) == _value(now, path)
        if is_constant and not path.startswith("model") and path in live.tensors:
            old, new_values = tensor.double(), live.tensors[path].double()
            if not old.allclose(new_values, atol=1e-6):  # more than rounding
                return f"{readable(path)} holds other values"
    return made_later(saved.now, saved.start)


def would_be_lost(
    saved: SavedRun, live: Moment, parameters: Iterable[Tensor]
) -> str | None:
    """The first thing whose value is neither the run's start nor what it has saved."""
    moments = saved.start.entries, saved.now.entries, saved.best.entries
    # Format 1 kept no digest of the starting weights. New ones have no gradient yet.
    is_new = all(p.grad is None for p in parameters)
    is_new &= saved.progress.get("manual_seed") in (None, torch.initial_seed())
    for path, entry in live.entries.items():
        if path.startswith(SCHEMA) or not any(path in moment for moment in moments):
            continue
        known = [_value(moment, path) for moment in moments]
        is_unknown = _is_tensor(entry) and known[0] is None
        if _value(live.entries, path) not in known and not (is_unknown and is_new):
            return readable(path)
    return None


def made_later(now: Moment, start: Moment) -> str | None:
    """An object that only came about during the run, so that a new process lacks it."""
    for path, entry in now.entries.items():
        is_object = isinstance(entry, dict) and entry.keys() & {"object", "generator"}
        if is_object and _label(now.entries, path) != _label(start.entries, path):
            return (
                f"{readable(path)} is an object that was made during the run. Make it "
                "before you call train, or use a dict"
            )
    return None


def _is_tensor(entry: Any) -> bool:
    return isinstance(entry, dict) and "tensor" in entry


def _value(entries: dict[str, Any], path: str) -> Any:
    entry = entries.get(path)
    return entry["digest"] if _is_tensor(entry) else _label(entries, path)  # type: ignore[index]


def _label(entries: dict[str, Any], path: str) -> str:
    """An entry in words, without a tensor's values or a generator's state."""
    if path not in entries:
        return ABSENT
    match entries[path]:
        case {"tensor": kind, "requires_grad": requires_grad}:
            return f"{kind}{' that requires grad' * requires_grad}"
        case {"seed": seed}:
            return "unseeded" if seed is None else f"seeded with {seed}"
        case {"data": digest}:
            return f"data with the digest {digest[:12]}"
        case {"list": count} | {"tuple": count}:
            return f"a list of {count}"
        case {"set": keys}:
            return f"the set of {keys}"
        case {"dict": keys}:
            return f"a dict of {keys}"
        case {"same": first}:
            return f"the same as {readable(first)}"
        case {"object": name} | {"constant": name}:
            return str(name)
    return repr(entries[path])
