"""A tutorial's coding exercises, and the code that comes before each."""

import ast
import re
from dataclasses import dataclass

from rendering.answers import PROMPT, Definition, exercises, without_solutions
from running.runs import Cell, join
from running.sources import Source

CHECK = re.compile(r"(?m)^print\(sd\.exercises\.check_.*")
BEYOND_THE_STAND_IN = re.compile(
    r"\bnn\.[A-Z]|\.autograd\b|\.backward\(\)|requires_grad"
)


@dataclass
class Exercise:
    checker: str  # without its `check_`
    name: str  # of the answer
    stub: str
    solution: str
    cells_before: int  # how many of the sheet's cells a notebook runs first

    @property
    def needs_torch(self) -> bool:
        """Whether its solution uses the modules of `torch.nn`, or autograd."""
        return bool(BEYOND_THE_STAND_IN.search(self.solution))


@dataclass
class Sheet:
    cells: list[str]  # the code that readers see, without the solutions
    exercises: list[Exercise]


def read_sheet(source: Source) -> Sheet:
    cells, sheet = join(source, None).cells, Sheet([], [])
    for cell in without_solutions(cells):
        if cell.kind == "code":
            sheet.cells.append(cell.source)
        stub = CHECK.sub("", cell.source.removeprefix(PROMPT)).strip()
        for checker, name in exercises([cell]).items():
            solution = _solution(checker, cells)
            exercise = Exercise(checker, name, stub, solution, len(sheet.cells))
            sheet.exercises.append(exercise)
    return sheet


def _solution(checker: str, cells: list[Cell]) -> str:
    """Its imports and definitions, without what it goes on to do with them."""
    source = next(cell.source for cell in cells if checker in exercises([cell]))
    kept = Definition | ast.Import | ast.ImportFrom
    nodes = [node for node in ast.parse(source).body if isinstance(node, kept)]
    return "\n\n".join(map(ast.unparse, nodes))
