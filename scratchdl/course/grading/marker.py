"""Marking one notebook, and many at once."""

import os
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock

import psutil
from tqdm import tqdm

from scratchdl._util import wants_bar
from scratchdl.course.grading.cells import Cell, read_cells
from scratchdl.course.grading.finding import SETS, Answer, answers_to, unseen, which_set
from scratchdl.course.grading.kernel import MOST_BYTES, Kernel
from scratchdl.course.grading.trying import Mark, first_line

NOT_FOUND = "No answer was found: no code cell defines `{}`."

_reading = Lock()  # neither Python's parser nor its warning filters are safe in threads


@dataclass
class Row:
    title: str = ""  # of its set of exercises, or empty if it could not be marked
    marks: dict[str, Mark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    marker_failed: bool = False

    @property
    def total(self) -> int | None:
        right = sum(mark.state == "right" for mark in self.marks.values())
        return None if self.marker_failed else right


def mark_all(paths: list[Path], seconds: float, sandboxed: bool) -> list[Row]:
    cancelled = Event()

    def mark(path: Path) -> Row:
        return mark_notebook(path, Kernel(seconds, sandboxed, cancelled))

    room = psutil.virtual_memory().available // MOST_BYTES
    pool = ThreadPoolExecutor(max(1, min(os.cpu_count() or 1, room, 4)))
    try:
        rows, hidden = pool.map(mark, paths), not wants_bar(sys.stderr)
        return list(tqdm(rows, total=len(paths), unit="notebook", disable=hidden))
    finally:  # after Ctrl-C, wait for no answer
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def mark_notebook(path: Path, kernel: Kernel) -> Row:
    try:
        with _reading, warnings.catch_warnings(action="ignore"):
            cells = read_cells(path)
    except OSError as error:
        return _failed(error)
    except Exception as error:  # any file at all can be handed in
        cause = f"{type(error).__name__}: {error}"
        return Row(notes=[f"This file cannot be read as a notebook ({cause})."])
    try:
        with kernel:
            return mark_cells(cells, kernel.mark)
    except Exception as error:  # such as a kernel that would not start
        return _failed(error)


def _failed(error: Exception) -> Row:
    note = f"Not marked, since the marker failed ({type(error).__name__}: {error})."
    return Row(notes=[note], marker_failed=True)


def mark_cells(cells: list[Cell], attempt: Callable[[str, Answer], Mark]) -> Row:
    title = which_set(cells)
    if title is None:
        return Row(notes=["This notebook holds none of the course's exercises."])
    row = Row(title)
    for exercise, name in SETS[title].items():
        marks = []
        for answer in answers_to(exercise, title, cells):
            state, feedback, doubts = attempt(exercise, answer)
            if answer.name != name:
                feedback = f"Your `{answer.name}` was taken for the answer. {feedback}"
            marks.append(Mark(state, feedback, [*doubts, *_skips(answer.skipped)]))
            if state == "right":
                break
        if not marks:
            marks.append(Mark("error", NOT_FOUND.format(name), _skips(unseen(cells))))
            row.notes.append(marks[0].feedback)
        # A right attempt counts. Failing that, the likeliest that is not blank.
        best = min(marks, key=lambda m: (m.state != "right", m.state == "blank"))
        row.marks[exercise] = best
        doubts = list({doubt: None for mark in marks for doubt in mark.doubts})
        if doubts and best.state != "right":
            row.notes.append(f"Read `{name}` yourself. {' '.join(doubts)}")
    return row


def _skips(sources: list[str]) -> list[str]:
    return [f"The marker skipped `{first_line(source)}`." for source in sources]
