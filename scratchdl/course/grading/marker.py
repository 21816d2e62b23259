"""Marking one notebook, and a folder of them."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from tqdm import tqdm

from scratchdl._util import wants_bar
from scratchdl.course.grading.cells import Cell, read_cells
from scratchdl.course.grading.finding import SETS, Answer, answers_to, which_set
from scratchdl.course.grading.kernel import MOST_BYTES, Kernel
from scratchdl.course.grading.trying import Mark

NOT_FOUND = "No answer was found: no code cell defines `{}`."


@dataclass
class Row:
    title: str = ""  # of its set of exercises, or empty if it could not be marked
    marks: dict[str, Mark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return sum(mark.state == "right" for mark in self.marks.values())


def handed_in(folder: Path, feedback: Path) -> tuple[list[Path], list[Path]]:
    """The notebooks, and the other files. A browser may save `a.ipynb.json`."""
    notebooks: list[Path] = []
    others: list[Path] = []
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        is_hidden = any(part[0] == "." or part == "__MACOSX" for part in parts)
        is_ours = path.resolve().is_relative_to(feedback.resolve())
        if path.is_file() and not is_hidden and not is_ours:
            is_notebook = ".ipynb" in map(str.lower, path.suffixes)
            (notebooks if is_notebook else others).append(path)
    return notebooks, others


def mark_all(paths: list[Path], seconds: float) -> list[Row]:
    hidden = not wants_bar(sys.stderr)  # starting a kernel would change its mind
    room = psutil.virtual_memory().available // MOST_BYTES
    with ThreadPoolExecutor(max(1, min(os.cpu_count() or 1, room, 4))) as pool:
        rows = pool.map(lambda path: mark_notebook(path, seconds), paths)
        return list(tqdm(rows, total=len(paths), unit="notebook", disable=hidden))


def mark_notebook(path: Path, seconds: float = 30) -> Row:
    try:
        cells = read_cells(path)
    except Exception as error:  # any file at all can be handed in
        cause = f"{type(error).__name__}: {error}"
        return Row(notes=[f"This file cannot be read as a notebook ({cause})."])
    try:
        with Kernel(seconds) as kernel:
            return mark_cells(cells, kernel.mark)
    except Exception as error:  # such as a kernel that would not start
        return Row(notes=[f"Marking this failed ({type(error).__name__}: {error})."])


def mark_cells(cells: list[Cell], attempt: Callable[[str, Answer], Mark]) -> Row:
    title = which_set(cells)
    if title is None:
        return Row(notes=["This notebook holds none of the course's exercises."])
    row = Row(title)
    for exercise, name in SETS[title].items():
        marks = []
        for answer in answers_to(exercise, title, cells):
            state, feedback = attempt(exercise, answer)
            if answer.name != name:
                feedback = f"Your `{answer.name}` was taken for the answer. {feedback}"
            marks.append(Mark(state, feedback))
            if state == "right":
                break
        if not marks:
            marks.append(Mark("error", NOT_FOUND.format(name)))
            row.notes.append(marks[0].feedback)
        # A right attempt counts. Failing that, the likeliest that is not blank.
        row.marks[exercise] = min(
            marks, key=lambda mark: (mark.state != "right", mark.state == "blank")
        )
    return row
