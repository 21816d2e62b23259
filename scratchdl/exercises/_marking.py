"""Running a learner's function and working out what is wrong with it."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

Function = Callable[..., Any]


@dataclass(frozen=True)
class Verdict:
    """A checker's answer: true when the function is right, and a sentence when printed.

    Attributes:
        correct: Whether it passed every case.
        message: What is likely wrong, if anything.

    Examples:
        >>> verdict = exercises.check_bias_gradient(lambda delta: delta.sum(dim=0))
        >>> verdict.correct, verdict
        (True, Correct.)
    """

    correct: bool
    message: str

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return self.message


def mark(
    answer: Function,
    solution: Function,
    cases: Iterable[tuple[Any, ...]],
    mistakes: Mapping[str, Function],
) -> Verdict:
    """Compare with the solution, then with each known mistake, named by its key."""
    if not callable(answer):
        return Verdict(False, "Not yet. Pass the function itself, without calling it.")
    for case in cases:
        if fault := _fault(answer, solution, case, mistakes):
            return Verdict(False, f"Not yet. {fault}")
    return Verdict(True, "Correct.")


def _fault(
    answer: Function,
    solution: Function,
    case: tuple[Any, ...],
    mistakes: Mapping[str, Function],
) -> str | None:
    arguments = _copy(case)
    try:
        result = answer(*arguments)
    except Exception as error:
        shapes = ", ".join(str(tuple(a.shape)) for a in case if isinstance(a, Tensor))
        given = f" on inputs of shape {shapes}" if shapes else ""
        return f"Your function raised {type(error).__name__}{given}: {error}"
    for before, after in zip(case, arguments, strict=True):
        if isinstance(before, Tensor) and not torch.equal(before, after):
            return (
                "Your function changed its input. Replace in-place operations such "
                "as `x -= y` with `x = x - y`, or work on `x.clone()`."
            )
    if result is None:
        return "Your function returned None. Is a `return` missing?"
    expected = solution(*_copy(case))
    if _same(result, expected):
        return None
    for message, mistake in mistakes.items():
        with suppress(RuntimeError, IndexError):  # some only run on square cases
            if _same(result, mistake(*_copy(case))):
                return message
    return _describe(result, expected)


def _describe(result: Any, expected: Any) -> str:
    """What can still be said about a mistake that is not a known one."""
    if isinstance(expected, tuple):
        if not isinstance(result, tuple | list) or len(result) != len(expected):
            return f"Return {len(expected)} values, in the order that is asked for."
        pairs = zip(result, expected, strict=True)
        return next(_describe(r, e) for r, e in pairs if not _same(r, e))
    got, wanted = _numbers(result), torch.as_tensor(expected).double()
    if got is None:
        return f"Return a tensor or a number, not a {type(result).__name__}."
    if got.shape != wanted.shape:
        return f"The result has shape {tuple(got.shape)}, not {tuple(wanted.shape)}."
    if not got.isfinite().all():
        return "The result holds NaN or infinity. Look for an overflow or a log of 0."
    factor = float((got * wanted).sum() / (wanted * wanted).sum())
    if got.numel() > 1 and factor and _same(got, factor * wanted):
        return f"Every value is {factor:.3g} times what it should be."
    worst = (got - wanted).abs().argmax()
    return (
        f"It gives {got.flatten()[worst]:.4g} where {wanted.flatten()[worst]:.4g} "
        "is right. Work a tiny case by hand, and compare each step."
    )


def _same(result: Any, expected: Any) -> bool:
    if isinstance(expected, tuple):
        is_as_long = isinstance(result, tuple | list) and len(result) == len(expected)
        return is_as_long and all(map(_same, result, expected))
    got, wanted = _numbers(result), torch.as_tensor(expected).double()
    if got is None or got.shape != wanted.shape:
        return False
    return torch.allclose(got, wanted, rtol=2e-4, atol=1e-5, equal_nan=True)


def _numbers(value: Any) -> Tensor | None:
    try:
        return torch.as_tensor(value).detach().double()
    except (TypeError, ValueError, RuntimeError):
        return None


def _copy(case: tuple[Any, ...]) -> list[Any]:
    return [a.clone() if isinstance(a, Tensor) else a for a in case]


def normal(*shape: int, seed: int = 0) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))
