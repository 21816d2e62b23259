"""A trial run, to name what is amiss before any gradient is compared."""

from torch import Tensor

from scratchdl.gradcheck.replay import Replay
from scratchdl.state import walk

RANDOM = "The loss is random, so the same draws were replayed for every evaluation."
ADDS = (
    "The backward pass adds to the .grad of the call before. It must replace it: "
    "write `.grad = ...` in place of `.grad += ...`."
)
KEPT = (
    "The forward pass keeps {} on the layer, where it counts as a parameter. If "
    "backward needs it, return it as the cache: `return A, X` hands X to "
    "`backward(self, G, X)`. If it is a running statistic, write a parameters() method "
    "that leaves it out."
)


def trial_run(owner: object, tensors: dict[str, Tensor], loss: Replay) -> list[str]:
    """Notes for the report, or an error if nothing can be checked."""
    before = _parameter_names(owner)
    value = loss()
    after = _parameter_names(owner)
    if stale := [name for key, name in before.items() if key not in after]:
        raise ValueError(KEPT.format(stale[0]) + " Then make the layer anew.")
    notes = [KEPT.format(name) for key, name in after.items() if key not in before]

    first = [gradient_of(name, tensor) for name, tensor in tensors.items()]
    if any(_differ(value, loss()) for _ in range(3)):
        raise ValueError(
            "The loss is random: the same inputs give another value each time, "
            "so no gradient can be checked. Draw from torch, as torch.rand does, "
            "or from a torch.Generator that is an attribute; those are replayed."
        )
    fourth = [gradient_of(name, tensor) for name, tensor in tensors.items()]
    if any(map(_has_piled_up, first, fourth)):
        notes.append(ADDS)
    if _differ(value, loss.once_more()):
        notes.append(RANDOM)
    return notes


def _differ(first: Tensor, second: Tensor) -> bool:
    return not first.allclose(second, rtol=1e-12, atol=0, equal_nan=True)


def _has_piled_up(first: Tensor, fourth: Tensor) -> bool:
    return _differ(first, fourth) and not _differ(4 * first, fourth)


def _parameter_names(owner: object) -> dict[int, str]:
    """A name such as "Square.X" for each of the owner's parameters, by its id."""
    ids = set(map(id, owner.parameters())) if hasattr(owner, "parameters") else set()
    return {
        id(tensor): f"{type(part).__name__}.{name}"
        for _, part in walk(owner)
        for name, value in getattr(part, "__dict__", {}).items()
        for tensor in (value if isinstance(value, list | tuple) else [value])
        if id(tensor) in ids
    }


def gradient_of(name: str, tensor: Tensor) -> Tensor:
    if tensor.grad is None:
        raise ValueError(
            f"The backward pass set no .grad on parameter {name}, of shape "
            f"{tuple(tensor.shape)}. Set one or, if it is not to be learned, write a "
            "parameters() method that leaves it out."
        )
    if tensor.grad.shape != tensor.shape:
        raise ValueError(
            f"Parameter {name} has shape {tuple(tensor.shape)}, so its .grad must too, "
            f"but that has shape {tuple(tensor.grad.shape)}."
        )
    return tensor.grad.clone()
