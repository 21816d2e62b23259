"""Parameters that are used in more than one place."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import torch
from torch import Tensor

from scratchdl._state import name_within, tensors_in
from scratchdl.layers.layer import Layer


def count_uses(layers: Sequence[Layer]) -> int:
    """More than the number of parameters, if some are tied."""
    return sum(
        count_uses(layer.layers)
        if hasattr(layer, "layers")
        else len(layer.parameters())
        for layer in layers
    )


def are_tied(a: Tensor, b: Tensor) -> bool:
    """Whether they are one tensor, or views that have an entry in common."""
    memory = a.untyped_storage().data_ptr()  # 0 on the meta device
    if a is b or not memory or memory != b.untyped_storage().data_ptr():
        return a is b
    return bool(torch.isin(_places(a), _places(b)).any())


def tie_through_a_view(model: Any) -> str | None:
    """What to say of `b.weight = a.weight.T`: two tensors, though one in memory."""
    by_memory = defaultdict(list)
    for tensor in tensors_in(model):
        if tensor.numel() and not tensor.is_meta and not tensor.is_sparse:
            by_memory[tensor.untyped_storage().data_ptr()].append(tensor)
    learned = set(map(id, model.parameters()))
    for first, second in (p for ts in by_memory.values() for p in combinations(ts, 2)):
        is_learned = id(first) in learned and id(second) in learned
        if is_learned and are_tied(first, second):
            return (
                f"{name_within(model, second)} is tied to {name_within(model, first)} "
                "through a view, such as .T, which saving or moving would untie. Give "
                "both layers the very same tensor, and transpose it in a forward of "
                "your own. To untie them and keep their values, .clone() one."
            )
    return None


def refuse_view_ties(model: Any, target: Any = None) -> None:
    """Before the model is copied: to a file, or to a target where it is not yet."""
    if fault := tie_through_a_view(model):
        some = model.parameters()[0]
        if target is None or some.to(target) is not some:
            raise ValueError(fault)


def _places(tensor: Tensor) -> Tensor:
    """Where in its memory each entry lies."""
    size = tensor.untyped_storage().nbytes() // tensor.element_size()
    everywhere = torch.arange(size, device="cpu")
    layout = tensor.shape, tensor.stride(), tensor.storage_offset()
    return everywhere.as_strided(*layout).flatten()
