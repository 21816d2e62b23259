"""Parameters that are used in more than one place."""

from collections import defaultdict
from itertools import combinations
from typing import Any

import torch
from torch import Tensor

from scratchdl.state import name_within


def are_tied(a: Tensor, b: Tensor) -> bool:
    """Whether they are one tensor, or views that have an entry in common."""
    memory = a.untyped_storage().data_ptr()  # 0 on the meta device
    if a is b or not memory or memory != b.untyped_storage().data_ptr():
        return a is b
    return bool(torch.isin(_places(a), _places(b)).any())


def refuse_view_ties(model: Any) -> None:
    """`b.weight = a.weight.T` makes two parameters, though one in memory."""
    by_memory = defaultdict(list)
    for tensor in model.parameters():
        if tensor.numel() and not tensor.is_meta and not tensor.is_sparse:
            by_memory[tensor.untyped_storage().data_ptr()].append(tensor)
    for first, second in (p for ts in by_memory.values() for p in combinations(ts, 2)):
        if first is not second and are_tied(first, second):
            raise ValueError(
                f"{name_within(model, second)} is tied to {name_within(model, first)} "
                "through a view, such as .T. It would take two steps for one, and "
                "saving or moving would untie it. Give both layers the very same "
                "tensor, and transpose it in a forward of your own. To untie them and "
                "keep their values, .clone() one."
            )


def _places(tensor: Tensor) -> Tensor:
    """Where in its memory each entry lies."""
    size = tensor.untyped_storage().nbytes() // tensor.element_size()
    everywhere = torch.arange(size, device="cpu")
    layout = tensor.shape, tensor.stride(), tensor.storage_offset()
    return everywhere.as_strided(*layout).flatten()
