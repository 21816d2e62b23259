"""The part that runs in the kernel: define one answer, and give it to its checker."""

import __future__

import json
import os
import re
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from scratchdl.course import exercises
from scratchdl.course.exercises._progress import state_of

READY = "The kernel is ready."
STATES = "right", "borrowed", "wrong", "blank", "error", "timeout"
MOST_SHOWN = 10_000  # characters
# What the student's computer may have had: a file, the network, or a newer library.
LACKING = re.compile(
    r"raised ((Import|ModuleNotFound|FileNotFound|Permission|OS|URL|\w*Connection\w*)"
    r"Error: .*|AttributeError: module .*)"
)


class Mark(NamedTuple):
    state: str  # one of STATES
    feedback: str
    doubts: Sequence[str] = ()  # how the marker itself may have cost this mark


def try_answer(exercise: str, name: str, steps: list[str], own_step: int) -> Mark:
    check = getattr(exercises, f"check_{exercise}")
    names: dict[str, Any] = {"__name__": "__main__", "display": print}
    with (
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
    ):
        failures = _run(steps, names)
        reports = [_report(steps[step], error) for step, error in failures.items()]
        doubts = [_doubt(steps[step], error) for step, error in failures.items()]
        if own_step in failures:
            return Mark("error", "\n".join(reports), doubts)
        try:
            verdict = check(names[name])
        except BaseException as error:  # such as SystemExit
            return Mark("error", _report(steps[own_step], error), doubts)
    state = state_of(names[name], verdict)
    if lacking := LACKING.search(verdict.message):
        doubts.append(f"It needs something that the marker lacks ({lacking[1]:.200}).")
    feedback = "\n".join([verdict.message, *reports * (state == "wrong")])
    return Mark(state, feedback, doubts)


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
    details = "".join(traceback.format_exception_only(error)).rstrip()
    return f"This failed: {first_line(step)}\n{details}"


def _doubt(step: str, error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
        return (
            f"The marker's {python} cannot read `{first_line(step)}`. A newer one may."
        )
    cause = f"{type(error).__name__}: {error!s:.200}"
    return f"`{first_line(step)}` failed in the marker ({cause})."


def first_line(source: str) -> str:
    return source.strip().partition("\n")[0][:100]


def _serve() -> None:
    """A line of JSON in, and a line out, on pipes that `input` and `print` miss."""
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in 0, 1, 2:
        os.dup2(nowhere, stream)
    print(f"\n{READY}", file=replies, flush=True)
    for request in requests:
        state, feedback, doubts = try_answer(*json.loads(request))
        reply = json.dumps([state, feedback[:MOST_SHOWN], doubts])
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    _serve()
