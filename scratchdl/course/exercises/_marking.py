"""Giving a verdict on a learner's function."""

import inspect
import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from scratchdl import _random
from scratchdl.course.exercises._borrowing import AUTOGRAD, borrowed
from scratchdl.course.exercises._diagnosis import diagnose
from scratchdl.course.exercises._failure import describe
from scratchdl.course.exercises._nudging import nudged
from scratchdl.course.exercises._values import Case, attempt, copied, same, tensors_in
from scratchdl.course.exercises._values import Function as Function

# The advice for each known mistake, and the way or ways of making that mistake.
Mistakes = Mapping[str, Function | list[Function]]


@dataclass(frozen=True)
class Verdict:
    """A checker's answer: true when the function is right, and advice when printed.

    A function that leaves the job to autograd, or to the function of torch or of this
    package that the exercise is about, gives the right values, so its verdict is true.
    But `borrowed` is true too, and the message says who did the work, in place of
    "Correct." The same holds for a gradient that is measured by finite differences
    where it should be derived.

    Attributes:
        correct: Whether it passed every case.
        message: What is wrong, if anything.
        borrowed: Whether the values are right, but the work is not your own.

    Examples:
        >>> verdict = exercises.check_softmax(lambda Z: None)
        >>> verdict.correct, verdict
        (False, Not yet. Your function returned None. Is a `return` missing?)
    """

    correct: bool
    message: str
    borrowed: bool = False

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return self.message


CORRECT = Verdict(True, "Correct.")
BORROWED = "The values are right, but {} does the work. Write it yourself."
NUDGED = Verdict(
    True,
    "The values are right, but they are measured by nudging. Derive the gradient, and "
    "keep finite differences for testing it.",
    borrowed=True,
)


def mark(
    answer: Function,
    solution: Function,
    cases: Iterable[Case],
    mistakes: Mistakes,
    *,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    forbidden: Sequence[str] = (),
    autograd_allowed: bool = False,
) -> Verdict:
    """Compare with the solution, then with each known mistake.

    `inputs` and `outputs` name the arguments and the parts of the result, where the
    answer's own names and their positions would not do.

    `forbidden` names what would do the whole job, in torch or in this package: a
    function, a class, a `Class.method`, or a keyword of torch's that takes a number.
    Autograd is forbidden too, unless the exercise is in using it.
    """
    if not callable(answer):
        return Verdict(False, "Not yet. Pass the function itself, without calling it.")
    cases = sorted(cases, key=lambda case: sum(t.numel() for t in tensors_in(case)))
    results = [attempt(answer, case) for case in cases]
    expected = [solution(*copied(case)) for case in cases]
    failures = [
        (case, result, wanted)
        for case, result, wanted in zip(cases, results, expected, strict=True)
        if not same(result, wanted)
    ]
    with redirect_stdout(io.StringIO()):  # the answer runs again, and may print
        if not failures:
            calls = [*forbidden] if autograd_allowed else [*forbidden, *AUTOGRAD]
            if done_by := borrowed(answer, cases, expected, calls):
                return Verdict(True, BORROWED.format(done_by), borrowed=True)
            return NUDGED if nudged(answer, cases, expected) else CORRECT
        advice = diagnose(answer, cases, results, expected, mistakes, outputs)
    if advice is None:
        names = max(_argument_names(answer), _argument_names(solution), key=len)
        advice = describe(*failures[0], inputs or names, outputs)
    return Verdict(False, f"Not yet. {advice}")


def _argument_names(answer: Function) -> list[str]:
    try:
        return inspect.getfullargspec(answer).args[inspect.ismethod(answer) :]
    except TypeError:  # a compiled function
        return []


def normal(*shape: int, seed: int = 0) -> Tensor:
    return _random.normal(shape, _random.make_generator(seed))


def row(*values: Any) -> Tensor:
    """A batch of one example, for a case that can be worked by hand."""
    return torch.tensor([values], dtype=torch.float32)
