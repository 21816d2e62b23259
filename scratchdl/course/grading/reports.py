"""The teacher's table, and a file of feedback for each notebook."""

import csv
import re
from pathlib import Path

from scratchdl.course.grading.finding import SETS
from scratchdl.course.grading.marker import Row


def write_table(rows: dict[str, Row], path: Path) -> None:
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
            cells = [states.get(c, "" if row.title else "error") for c in columns]
            notes = row.notes
            if has_usual and row.title not in ("", usual):
                notes = [f"Most of the others are {usual}.", *notes]
            note = _as_text(" ".join(notes))
            table.writerow([_as_text(name), row.title, *cells, row.total, note])


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return re.sub(r"^(?=\s*[=+\-@])", "'", text)


def write_feedback(name: str, row: Row, path: Path) -> None:
    parts = [name, f"{row.total} of {len(row.marks)} right"] if row.marks else [name]
    for exercise, mark in row.marks.items():
        parts.append(f"{SETS[row.title][exercise]}: {mark.state}\n{mark.feedback}")
    path.parent.mkdir(parents=True, exist_ok=True)
    text = "\n\n".join(parts if row.marks else parts + row.notes)
    path.write_text(f"{text}\n", encoding="utf-8", errors="replace")
