"""The answers that have passed, since a later cell may change the names they use."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from scratchdl.course.exercises._marking import Function, Verdict

Checker = Callable[[Function], Verdict]

_passed: dict[str, dict[str, Function]] = defaultdict(dict)  # by exercise and name


def remembered(check: Checker) -> Checker:
    @wraps(check)
    def check_and_remember(answer: Function) -> Verdict:
        verdict = check(answer)
        passed = _passed[check.__name__.removeprefix("check_")]
        name = getattr(answer, "__name__", "")
        if verdict and not verdict.borrowed:
            passed[name] = answer
        elif passed.get(name, answer) is not answer:  # it has been written again
            del passed[name]
        return verdict

    return check_and_remember


def has_passed(exercise: str, name: str, names: Mapping[str, Any]) -> bool:
    """By an answer that is still there, or whose name has only gone to some data."""
    passed = _passed[exercise]
    if name in passed and name in names and not callable(names[name]):
        return True
    return not set(map(id, passed.values())).isdisjoint(map(id, names.values()))
