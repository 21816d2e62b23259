"""The part that runs in the kernel: define one answer, and give it to its checker."""

import __future__

import os
import traceback
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from scratchdl.course import exercises
from scratchdl.course.exercises._progress import state_of


class Mark(NamedTuple):
    state: str  # right, borrowed, wrong, blank, error or timeout
    feedback: str


def try_answer(exercise: str, name: str, steps: list[str], own_step: int) -> Mark:
    check = getattr(exercises, f"check_{exercise}")
    names: dict[str, Any] = {"__name__": "__main__"}
    with (
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
    ):
        failures = _run(steps, names)
        reports = [_report(steps[step], error) for step, error in failures.items()]
        if own_step in failures:
            return Mark("error", "\n".join(reports))
        try:
            verdict = check(names[name])
        except BaseException as error:  # such as SystemExit
            return Mark("error", _report(steps[own_step], error))
    state = state_of(names[name], verdict)
    return Mark(state, "\n".join([verdict.message, *reports * (state == "wrong")]))


def _run(steps: list[str], names: dict[str, Any]) -> dict[int, BaseException]:
    """Go round again while it helps, for a cell may have moved above what it needs."""
    waiting = list(range(len(steps)))
    lazy_annotations = __future__.annotations.compiler_flag  # as a cell may have asked
    while True:
        failures: dict[int, BaseException] = {}
        for step in waiting:
            try:
                exec(compile(steps[step], "your code", "exec", lazy_annotations), names)
            except BaseException as error:
                failures[step] = error
        if len(failures) == len(waiting):
            return failures
        waiting = list(failures)


def _report(step: str, error: BaseException) -> str:
    first_line = step.strip().partition("\n")[0]
    details = "".join(traceback.format_exception_only(error)).rstrip()
    return f"This failed: {first_line}\n{details}"
