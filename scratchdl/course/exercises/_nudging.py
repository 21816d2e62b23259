"""Noticing that a gradient was measured by finite differences, and not derived.

Such an answer does the same sums on nearly the same numbers, and lives on the gap
between them. So it is run with those gaps closed. A derived gradient then moves a
little, but a measured one becomes exactly zero.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from scratchdl.course.exercises._values import (
    Case,
    Function,
    attempt,
    parts,
    tensors_in,
)

NEAR = 0.05  # as a share of the largest entry
MOST_ENTRIES, MOST_KEPT = 1000, 64  # these bound the cost of an operation
MOST_CLOSED = 20_000  # or a loop that counts in a tensor would never end


def nudged(answer: Function, cases: Sequence[Case], expected: Sequence[Any]) -> bool:
    if any(callable(value) for case in cases for value in case):
        return False  # an unknown function's slope can only be measured
    vanished: dict[int, list[Tensor]] = {}
    for case, wanted in zip(cases, expected, strict=True):
        with _ClosingGaps():
            result = attempt(answer, case)
        pairs = zip(parts(result, wanted), parts(wanted, wanted), strict=False)
        for part, (got, right) in enumerate(pairs):
            if got.shape == right.shape:
                vanished.setdefault(part, []).append(got[right.abs() > 1e-4] == 0)
    return any(torch.cat(zeros).float().mean() > 0.5 for zeros in vanished.values())


class _ClosingGaps(TorchFunctionMode):
    """An operation whose result is near to an earlier one gives the earlier one."""

    def __init__(self) -> None:
        self.earlier: dict[tuple[Any, ...], Tensor] = {}
        self.closed = 0

    def __torch_function__(
        self, func: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if self.closed == MOST_CLOSED or not _is_new_and_small(result, args):
            return result
        key = func, result.shape, result.dtype
        entries = result.detach().reshape(1, -1)
        kept = self.earlier.get(key, entries[:0])
        near = kept[(kept - entries).abs().amax(dim=1) < NEAR * entries.abs().max()]
        if len(near):
            self.closed += 1
            return near[0].reshape(result.shape)
        self.earlier[key] = torch.cat([kept, entries])[:MOST_KEPT]
        return result


def _is_new_and_small(result: Any, arguments: Any) -> bool:
    """A view, or a tensor changed in place, must stay itself for writes to reach it."""
    return (
        isinstance(result, Tensor)
        and result.is_floating_point()
        and 0 < result.numel() <= MOST_ENTRIES
        and not any(_share_memory(result, given) for given in tensors_in(arguments))
    )


def _share_memory(a: Tensor, b: Tensor) -> bool:
    return a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()
