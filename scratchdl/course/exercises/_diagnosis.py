"""Naming a mistake, but only one that explains the result on every case."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from scratchdl.course.exercises._values import (
    Case,
    ChangedInputError,
    Function,
    SecondBackwardError,
    attempt,
    is_as_long,
    parts,
    same,
)

REDUCTIONS = {"amax", "logsumexp", "max", "mean", "norm", "std", "sum", "var"}


def diagnose(
    answer: Function,
    cases: Sequence[Case],
    results: Sequence[Any],
    expected: Sequence[Any],
    mistakes: Mapping[str, Function | list[Function]],
    outputs: Sequence[str],
) -> str | None:
    # torch's own NotImplementedError comes with a message.
    if all(isinstance(r, NotImplementedError) and not r.args for r in results):
        return "Write your answer in place of `raise NotImplementedError`."
    if any(isinstance(result, ChangedInputError) for result in results):
        return (
            "Your function changed its input. Replace in-place operations such "
            "as `x -= y` with `x = x - y`, or work on `x.clone()`."
        )
    if any(isinstance(result, SecondBackwardError) for result in results):
        return (
            "Going back a second time fails, or gives another gradient. Leave what "
            "the forward pass kept as it is, and start each gradient afresh."
        )
    if all(result is None for result in results):
        return "Your function returned None. Is a `return` missing?"
    for advice, ways in mistakes.items():
        for mistake in ways if isinstance(ways, list) else [ways]:
            if _explains([attempt(mistake, c) for c in cases], results, expected):
                return advice
    # The extra axes are ours, and so is any warning that they cause.
    with _KeepingDimensions(), warnings.catch_warnings(action="ignore"):
        repaired = [attempt(answer, case) for case in cases]
    if all(map(same, repaired, expected)):
        return (
            "keepdim=True is missing. Without it, a sum, mean or maximum drops its "
            "axis, and no longer lines up with the rows that it came from."
        )
    return " ".join(_factors(results, expected, outputs)) or None


def _explains(
    mistaken: Sequence[Any], results: Sequence[Any], expected: Sequence[Any]
) -> bool:
    """Many mistakes raise the same error, so a wrong value has to match as well."""
    shares_a_wrong_value = False
    for theirs, result, wanted in zip(mistaken, results, expected, strict=True):
        if same(result, theirs):
            shares_a_wrong_value |= not same(result, wanted)
        elif not isinstance(theirs, Exception) or type(result) is not type(theirs):
            return False
    return shares_a_wrong_value


class _KeepingDimensions(TorchFunctionMode):
    """Runs code as if each reduction along an axis had been given `keepdim=True`."""

    repairs = 0

    def __torch_function__(
        self, func: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        axis = kwargs.get("dim", kwargs.get("axis", args[1] if args[1:] else None))
        is_reduction = getattr(func, "__name__", "") in REDUCTIONS
        if is_reduction and isinstance(axis, int | tuple) and len(args) < 3:
            kwargs = kwargs | {"keepdim": True}
            self.repairs += 1
            if self.repairs > 1000:
                raise RuntimeError("A loop that sums axes away would never end.")
        return func(*args, **kwargs)


def _factors(
    results: Sequence[Any], expected: Sequence[Any], outputs: Sequence[str]
) -> Iterator[str]:
    """A sentence for each wrong part of the result, while a factor explains it."""
    pairs: dict[str, list[tuple[Any, Any]]] = {}
    for result, wanted in zip(results, expected, strict=True):
        if not isinstance(wanted, tuple):
            pairs.setdefault("Every value", []).append((result, wanted))
        elif not is_as_long(result, wanted):
            return
        else:
            for part, pair in enumerate(zip(result, wanted, strict=True)):
                what = outputs[part] if outputs else f"Result {part + 1}"
                pairs.setdefault(what, []).append(pair)
    for what, cases in pairs.items():
        columns = [_side_by_side(*pair) for pair in cases]
        whole = [both for both in columns if both is not None]
        if len(whole) < len(cases):
            return
        if all(same(*both) for both in whole):
            continue
        if factor := _factor(torch.cat(whole, dim=1), least=2):
            yield f"{what} is {factor:.4g} times what it should be."
        elif all(same(*both) or _factor(both, least=1) for both in whole) and (
            factor := _factor(whole[-1], least=3)
        ):
            yield (
                f"{what} is right but for a factor that changes with the input, and is "
                f"{factor:.4g} for the largest. Look at what you divide by."
            )
        else:
            return


def _side_by_side(result: Any, wanted: Any) -> Tensor | None:
    """A row of the result's entries over one of the right entries, if shapes agree."""
    got, right = parts(result, wanted), parts(wanted, wanted)
    if [part.shape for part in got] != [part.shape for part in right]:
        return None
    return torch.cat([part.flatten() for part in got + right]).view(2, -1)


def _factor(both: Tensor, least: int) -> float | None:
    """What turns the second row into the first, if at least so many entries show it."""
    got, right = both
    factor = float(got @ right / (right @ right))
    is_telling = got.isfinite().all() and (got.abs() > 1e-3).sum() >= least
    is_multiple = same(got, factor * right) and not same(got, right)
    return factor if is_telling and is_multiple else None
