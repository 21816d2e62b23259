"""The teacher's table, and a file of feedback for each notebook."""

import csv
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from scratchdl.course.grading.finding import SETS
from scratchdl.course.grading.marker import Row


def feedback_folder(table: Path) -> Path:
    return table.with_name(f"{table.stem}-feedback")


@contextmanager
def drafted(table: Path) -> Iterator[Path]:
    """Where to write the table. It and its feedback move into place only when whole."""
    table.parent.mkdir(parents=True, exist_ok=True)
    if table.exists():
        table.open("a").close()  # fail now, and not after the marking
    with TemporaryDirectory(prefix=".marking-", dir=table.parent) as folder:
        draft, feedback = Path(folder, table.name), feedback_folder(table)
        yield draft
        if table.exists():
            shutil.copymode(table, draft)
        draft.replace(table)
        if feedback.exists():
            shutil.copymode(feedback, feedback_folder(draft))
            feedback.rename(Path(folder, "earlier"))
        feedback_folder(draft).rename(feedback)


def write(rows: dict[str, Row], table: Path) -> None:
    _write_table(rows, table)
    for name, row in rows.items():
        _write_feedback(name, row, feedback_folder(table) / f"{name}.txt")


def _write_table(rows: dict[str, Row], path: Path) -> None:
    titles = [row.title for row in rows.values()]
    columns = list({e: None for title in SETS if title in titles for e in SETS[title]})
    usual = max(titles, key=titles.count)
    has_usual = usual and titles.count(usual) > len(titles) / 2
    # Excel takes a file for UTF-8 only if it starts with the mark that "sig" adds.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(["notebook", "set", *columns, "total", "note"])
        for name, row in rows.items():
            states = {exercise: mark.state for exercise, mark in row.marks.items()}
            otherwise = "" if row.title or row.marker_failed else "error"
            cells = [states.get(column, otherwise) for column in columns]
            notes = row.notes
            if has_usual and row.title not in ("", usual):
                notes = [f"Most of the others are {usual}.", *notes]
            note = _as_text(" ".join(notes))
            table.writerow([_as_text(name), row.title, *cells, row.total, note])


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return re.sub(r"^(?=\s*[=+\-@])", "'", text)


def _write_feedback(name: str, row: Row, path: Path) -> None:
    parts = [name, f"{row.total} of {len(row.marks)} right"] if row.marks else [name]
    for exercise, mark in row.marks.items():
        parts.append(f"{SETS[row.title][exercise]}: {mark.state}\n{mark.feedback}")
    path.parent.mkdir(parents=True, exist_ok=True)
    text = "\n\n".join(parts if row.marks else parts + row.notes)
    path.write_text(f"{text}\n", encoding="utf-8", errors="replace")
