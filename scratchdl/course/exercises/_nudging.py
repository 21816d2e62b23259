"""Noticing a finite difference, which vanishes if near numbers are taken as equal."""

from collections.abc import Sequence
from math import isclose
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from scratchdl.course.exercises._values import Case, Function, attempt, parts

NEAR = 0.05  # as a share of a number's size


def nudged(answer: Function, cases: Sequence[Case], expected: Sequence[Any]) -> bool:
    if any(callable(value) for case in cases for value in case):
        return False  # an unknown function's slope can only be measured
    vanished: dict[int, list[torch.Tensor]] = {}
    for case, wanted in zip(cases, expected, strict=True):
        with _ClosingGaps():
            result = attempt(answer, case)
        pairs = zip(parts(result, wanted), parts(wanted, wanted), strict=False)
        for part, (got, right) in enumerate(pairs):
            if got.shape == right.shape:
                vanished.setdefault(part, []).append(got[right.abs() > 1e-4] == 0)
    return any(torch.cat(zeros).float().mean() > 0.5 for zeros in vanished.values())


class _ClosingGaps(TorchFunctionMode):
    last = 0.0  # the latest number that was taken out of a tensor

    def __torch_function__(
        self, func: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if func is torch.Tensor.sub:
            return result * (result.abs() >= NEAR * args[0].abs())
        if isinstance(result, float):
            is_near = isclose(result, self.last, rel_tol=NEAR)
            result = self.last = self.last if is_near else result
        return result
