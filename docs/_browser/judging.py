"""Running a reader's answer, and giving it to the package's checker."""

import ast
import io
import json
import linecache
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from types import FrameType
from typing import Any

import lazy_package
import page_names
import stand_in
from stand_in.errors import Lacking

ANSWER = "your answer"  # its file name, in a traceback
DEFINITIONS = ast.FunctionDef, ast.ClassDef
MOST_PRINTED = 10_000  # characters


def start(root: str) -> None:
    stand_in.install()
    lazy_package.install(Path(root))
    __import__("scratchdl.course.exercises._progress")  # now, while the reader types


def reply(request: str) -> str:
    """`judge`, from JSON to JSON."""
    return json.dumps(judge(**json.loads(request)))


def judge(
    exercise: str, name: str, answer: str, earlier: Sequence[str]
) -> dict[str, str]:
    """A state, a message and what was printed. `earlier` is the code above the answer.

    The state is one of the marker's, or "lacking", which is no verdict at all.
    """
    linecache.cache[ANSWER] = len(answer), None, f"{answer}\n".splitlines(True), ANSWER
    Lacking.met.clear()
    printed, errors = _Printed(), list[BaseException]()
    with redirect_stdout(printed), redirect_stderr(printed):
        try:
            state, message = _verdict(exercise, name, answer, earlier, errors)
        except BaseException as error:  # such as SystemExit
            errors.append(error)
            state, message = (
                "error",
                f"Not yet. Your code raised {type(error).__name__}.",
            )
    if Lacking.met:
        state, errors = "lacking", []
        message = f"This cannot run here: the page lacks {Lacking.met[0]}."
    output = printed.getvalue() + "\n".join(map(_traceback, errors))
    return {"state": state, "message": message, "output": output}


def _verdict(
    exercise: str,
    name: str,
    answer: str,
    earlier: Sequence[str],
    errors: list[BaseException],
) -> tuple[str, str]:
    """As the marker does, go on after a failed statement, and try each definition."""
    from scratchdl.course import exercises
    from scratchdl.course.exercises._progress import state_of

    check = getattr(exercises, f"check_{exercise}")
    names, statements = page_names.namespace(earlier), ast.parse(answer, ANSWER).body
    for statement in statements:
        try:
            exec(compile(ast.Module([statement], []), ANSWER, "exec"), names)
        except Exception as error:
            errors.append(error)
    state, message = "error", f"Not yet. Your code must define `{name}`."
    if name in names:
        verdict = check(names[name])
        state, message = state_of(names[name], verdict), verdict.message
        if " raised " in message:
            errors += _quoted_errors(check, names[name])[:1]
    if state != "right" and not Lacking.met:
        defined = (s.name for s in statements if isinstance(s, DEFINITIONS))
        for other in sorted(set(defined) & set(names) - {name}):
            if _passes(check, names[other]):
                return "right", f"Your `{other}` was taken for the answer. Correct."
    return state, message


def _passes(check: Any, function: Any) -> bool:
    """It is most likely a helper, so nothing that it does is reported."""
    verdict = None
    with redirect_stdout(_Printed()), suppress(BaseException):
        verdict = check(function)
    Lacking.met.clear()
    return bool(verdict and not verdict.borrowed)


def _quoted_errors(check: Any, answer: Any) -> list[BaseException]:
    """A checker keeps only an error's words. So check again, and watch for it."""
    errors: list[BaseException] = []

    def watch(frame: FrameType, event: str, details: Any) -> Any:
        if event == "exception":
            errors.append(details[1])
        return watch if frame.f_code.co_filename == ANSWER else None

    tracer = sys.gettrace()
    sys.settrace(watch)
    try:
        with redirect_stdout(_Printed()):
            message = check(answer).message
    finally:
        sys.settrace(tracer)
    return [e for e in errors if f"{type(e).__name__}: {e}" in message]


def _traceback(error: BaseException) -> str:
    """Through the reader's own lines alone."""
    frames = traceback.extract_tb(error.__traceback__)
    own = traceback.format_list([f for f in frames if f.filename == ANSWER])
    heading = ["Traceback (most recent call last):\n"] if own else []
    return "".join([*heading, *own, *traceback.format_exception_only(error)])


class _Printed(io.StringIO):
    """It stops growing, so that a loop that prints cannot fill the memory."""

    def write(self, text: str) -> int:
        if (room := MOST_PRINTED - self.tell()) >= 0:
            super().write(text if len(text) <= room else f"{text[:room]}\n[and more]\n")
        return len(text)
