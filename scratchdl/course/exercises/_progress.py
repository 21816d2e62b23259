"""How far a learner is with a notebook's exercises."""

import inspect
import io
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

from scratchdl.course import exercises
from scratchdl.course.exercises._marking import Verdict
from scratchdl.course.exercises._memory import has_passed


def print_progress(names: Mapping[str, Any], /, **answers: str) -> None:
    """Check a notebook's answers, and print which are right, wrong and untried.

    An answer that leaves the job to torch or to this package is listed as borrowed.
    One that passed in its own cell stays right if a later cell reuses a name, as it
    does for the marker.

    Args:
        names: The notebook's `globals()`.
        **answers: For each checker, without its `check_`, the name of your answer.

    Examples:
        >>> def my_softmax(Z):
        ...     return Z.exp()
        >>> exercises.print_progress(
        ...     globals(), softmax="my_softmax", accuracy="my_accuracy"
        ... )
        0 of 2 right
        wrong:    my_softmax
        untried:  my_accuracy
    """
    states = "right", "borrowed", "wrong", "blank"
    groups: dict[str, list[str]] = {state: [] for state in states}
    changed = []
    for exercise, name in answers.items():
        check, answer = getattr(exercises, f"check_{exercise}"), names.get(name)
        with redirect_stdout(io.StringIO()):
            state = "blank" if answer is None else state_of(answer, check(answer))
        if state != "right" and has_passed(exercise, name, names):
            state = "right"
            changed.append(name)
        groups[state].append(name)
    groups["untried"] = groups.pop("blank")
    print(f"{len(groups['right'])} of {len(answers)} right")
    for state, group in groups.items():
        if group:
            print(f"{state + ':':<10}{', '.join(group)}")
    if changed:
        print(f"Right when checked, but a name has changed since: {', '.join(changed)}")
        print("To be sure, restart and run all cells before you hand this in.")


def state_of(answer: Any, verdict: Verdict) -> str:
    if verdict:
        return "borrowed" if verdict.borrowed else "right"
    return "blank" if _is_untouched(answer) else "wrong"


def _is_untouched(answer: Any) -> bool:
    """Its code tells. Its error would not, for it may call an earlier, blank answer."""
    parts = vars(answer).values() if isinstance(answer, type) else [answer]
    functions = [inspect.unwrap(getattr(part, "fget", part)) for part in parts]
    codes = [f.__code__ for f in functions if inspect.isfunction(f)]
    untouched = _stub.__code__.co_code, _stub.__code__.co_names
    return {(code.co_code, code.co_names) for code in codes} == {untouched}


def _stub() -> None:
    raise NotImplementedError
