"""Finding a notebook's answers, and the least that must run to define each."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from scratchdl.course.grading.cells import Cell, Statement

SETS: dict[str, dict[str, str]] = tomllib.loads(
    Path(__file__).with_name("sets.toml").read_text(encoding="utf-8")
)


@dataclass
class Answer:
    name: str
    steps: list[str]  # the statements to run, in the notebook's order
    own_step: int  # the one that defines it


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
    cells_by_odds = sorted(cells, key=lambda cell: exercise in cell.exercises)[::-1]
    asked, renamed = [], []
    for cell in cells_by_odds:
        checked = re.findall(rf"\bcheck_{exercise}\((\w+)\)", cell.source)
        for statement in reversed(cell.statements):
            is_offered = statement.is_definition and exercise in cell.exercises
            for name in sorted(statement.binds):
                if name == SETS[title][exercise] and not statement.has_loop:
                    asked.append(_answer(name, statement, cell, cells))
                elif name not in SETS[title].values() and (
                    is_offered or name in checked
                ):
                    renamed.append(_answer(name, statement, cell, cells))
    return asked + renamed


def _answer(name: str, own: Statement, home: Cell, cells: list[Cell]) -> Answer:
    """Loops and bare calls count only in the answer's cell. Elsewhere they train."""
    statements = [statement for cell in cells for statement in cell.statements]
    imported = {n for s in statements if s.is_import for n in s.binds}
    gives = {}
    for statement in statements:
        if statement in home.statements:
            altered = statement.alters | statement.calls_on
            gives[statement] = statement.binds | (altered - imported)
        elif not statement.has_loop:
            gives[statement] = statement.binds | (statement.alters - imported)

    # Other attempts stay out, but `f = wrap(f)` needs those before it.
    builds_on_itself = name in own.reads and not own.is_definition
    for rival in statements[statements.index(own) if builds_on_itself else 0 :]:
        if name in rival.binds and rival is not own:
            gives.pop(rival, None)

    names, needed = {name, "*"}, set[Statement]()
    while more := {s for s in gives if gives[s] & names} - needed:
        needed |= more
        names = names.union(*(statement.reads for statement in more))
    steps = [statement for statement in statements if statement in needed]
    return Answer(name, [step.source for step in steps], steps.index(own))
