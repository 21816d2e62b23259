"""Finding a notebook's answers, and the least that must run to define each."""

import builtins
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scratchdl.course.grading.cells import Cell, Statement

SETS: dict[str, dict[str, str]] = tomllib.loads(
    Path(__file__).with_name("sets.toml").read_text(encoding="utf-8")
)
# What can make or change names without showing which.
UNSEEN_EFFECTS = re.compile(
    r"run_line_magic\('(run|store|load)\b|run_cell_magic\('(?!timeit|html|markdown)"
    r"|^exec\(|^globals\(\)|^(torch|np|numpy|sys)\.set(?!_printoptions)"
)


@dataclass
class Answer:
    name: str
    steps: list[str]  # the statements to run, in the notebook's order
    own_step: int  # the one that defines it
    skipped: list[str] = field(compare=False)  # those left out, that may matter


def which_set(cells: list[Cell]) -> str | None:
    """The set of exercises that the notebook shows most signs of."""
    code = "\n".join(cell.source for cell in cells)
    tagged = [exercise for cell in cells for exercise in cell.exercises]

    def signs(title: str) -> int:
        return sum(
            (exercise in tagged)
            + (f"exercises.check_{exercise}(" in code)
            + (f'{exercise}="{name}"' in code)  # in the progress cell
            + bool(re.search(rf"(?m)^(def|class) {name}\b", code))
            for exercise, name in SETS[title].items()
        )

    likeliest = max(SETS, key=signs)
    return likeliest if signs(likeliest) else None


def answers_to(exercise: str, title: str, cells: list[Cell]) -> list[Answer]:
    """Whatever may be the answer, likeliest first. Students rename, and try again."""
    statements = [statement for cell in cells for statement in cell.statements]
    checks = {
        place: re.findall(rf"\bcheck_{exercise}\((?:answer=)?(\w+)\)", statement.source)
        for place, statement in enumerate(statements)
    }
    checked = {name for names in checks.values() for name in names}
    asked, renamed = [], []
    for cell in sorted(cells, key=lambda cell: exercise in cell.exercises)[::-1]:
        for own in reversed(cell.statements):
            is_offered = own.is_definition and exercise in cell.exercises
            for name in sorted(own.binds):
                if name == SETS[title][exercise] and not own.has_loop:
                    asked.append((name, own, cell))
                elif name not in SETS[title].values() and (
                    is_offered or name in checked
                ):
                    renamed.append((name, own, cell))
    answers: list[Answer] = []
    for name, own, cell in asked + renamed:
        places = [place for place in checks if name in checks[place]]
        for answer in _readings(name, own, cell, statements, places):
            if answer not in answers:
                answers.append(answer)
    return answers


def _readings(
    name: str,
    own: Statement,
    home: Cell,
    statements: list[Statement],
    checks: list[int],
) -> Iterator[Answer]:
    """With the names as they stood at each check of it, after its cell, and at last.

    Loops and bare calls in other cells mostly train, so they are tried second.
    """
    start = statements.index(own)
    later = range(start + 1, len(statements))
    replaced = next((i for i in later if name in statements[i].binds), len(statements))
    after_cell = min(statements.index(home.statements[-1]) + 1, replaced)
    ends = [*(i for i in checks if start < i <= replaced), after_cell, replaced]
    for in_full in home.statements, statements:
        gives = _what_each_gives(statements, set(in_full))
        for end in ends:
            yield _answer(name, own, gives, end)


def _what_each_gives(
    statements: list[Statement], in_full: set[Statement]
) -> dict[Statement, set[str]]:
    """The names that each makes or changes. Loops and calls count only `in_full`."""
    imported = {name for s in statements if s.is_import for name in s.binds}
    defined = {name for s in statements if s.is_definition for name in s.binds}
    setters = [statement for statement in statements if statement.sets_when_called]
    gives = {}
    for statement in statements:
        names = statement.binds | (statement.alters - imported)
        if statement in in_full:
            names |= statement.calls_on - imported
            names |= statement.passes - imported - defined
            for setter in setters:
                if setter.binds & statement.reads and not statement.is_definition:
                    names |= setter.sets_when_called
        elif statement.has_loop:
            names = set()
        gives[statement] = names
    return gives


def _answer(
    name: str, own: Statement, gives: dict[Statement, set[str]], end: int
) -> Answer:
    """Later statements give only what the first `end` lack: a cell may have moved."""
    statements = list(gives)
    known = {*dir(builtins), "*"}.union(*(s.binds for s in statements[:end]))
    offers = {statement: gives[statement] for statement in statements[:end]}
    for statement in statements[end:]:
        if name not in statement.binds:
            offers[statement] = (gives[statement] & statement.binds) - known
            known |= offers[statement]

    # Earlier attempts stay out, unless something builds on them: `f = wrap(f)`.
    since = statements[statements.index(own) : end]
    needed = {own} | {statement for statement in since if name in gives[statement]}
    while True:
        names = {"*"}.union(*(statement.reads for statement in needed))
        if not (more := {s for s in offers if offers[s] & names} - needed):
            break
        needed |= more
    steps = [statement for statement in statements if statement in needed]
    skipped = [
        statement.source
        for statement in statements[:end]
        if statement not in needed
        and (
            _has_unseen_effects(statement)
            or (statement.alters - gives[statement]) & names
        )
    ]
    return Answer(name, [step.source for step in steps], steps.index(own), skipped)


def unseen(cells: list[Cell]) -> list[str]:
    """The statements that may have defined an answer which cannot be found."""
    return [s.source for c in cells for s in c.statements if _has_unseen_effects(s)]


def _has_unseen_effects(statement: Statement) -> bool:
    if statement.is_definition:  # as is any that Python cannot read
        return not statement.binds and bool(re.match(r"(?!print)\w", statement.source))
    return bool(UNSEEN_EFFECTS.search(statement.source))
