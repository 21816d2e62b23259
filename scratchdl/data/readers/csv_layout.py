"""Seeing from a CSV file's first lines where its table is, and how it is written."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scratchdl.data.names import listed
from scratchdl.data.readers.tables import pandas

LINES = 50
SEPARATORS = ";\t|,"  # the comma is last, since it may also be in the numbers
NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?")
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # or three decimals: who can say?
OPTIONS = "encoding", "sep", "decimal", "thousands", "skiprows", "nrows"


@dataclass
class Layout:
    names: list[str]
    has_header: bool
    empty: list[str]  # columns with no name and, so far, no cells
    first_line: int  # of the examples, counted from 1
    estimated_rows: int
    options: dict[str, Any]  # for pandas.read_csv

    def number_marks(self) -> dict[str, str]:
        """Beside decimal commas, 1.200 is not to be read as 1.2."""
        marks = {",": ".", ".": "?"} if self.options["decimal"] == "," else {}
        thousands = self.options.get("thousands")
        return marks | ({thousands: ""} if thousands else {})


def find_layout(path: Path, options: dict[str, Any]) -> Layout:
    if unknown := [name for name in options if name not in OPTIONS]:
        raise TypeError(
            f"load_csv takes the options {listed(OPTIONS)}, not {listed(unknown)}. For "
            "others, call sd.Dataset(pandas.read_csv(path, ...))."
        )
    skipped = options.get("skiprows", 0)
    lines = _first_lines(path, options.get("encoding"), skipped)
    sep = options.get("sep") or _separator(lines)
    rows = _cells(lines, sep)
    width = _usual_width(rows)
    start = next(i for i, row in enumerate(rows) if 2 * _filled(row) > width)
    top, *below = [row for row in rows[start:] if _filled(row)]
    has_header = _is_header(top, below)
    names, empty = _names(top, below if has_header else [top, *below], has_header)

    cells = [cell for row in rows[start + has_header :] for cell in row]
    commas = [cell for cell in cells if DECIMAL_COMMA.fullmatch(cell)]
    decimal = "." if all(map(THOUSANDS.fullmatch, commas)) else ","
    above = skipped + start + has_header
    rows_in_file = path.stat().st_size // (1 + max(map(len, lines[-5:])))
    return Layout(
        names,
        has_header,
        empty,
        first_line=above + 1,
        estimated_rows=min(rows_in_file, options.get("nrows") or rows_in_file),
        options={"decimal": decimal, **options, "sep": sep, "skiprows": above},
    )


def _first_lines(path: Path, encoding: str | None, skipped: int) -> list[str]:
    if path.is_dir() or path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise ValueError(
            "It is not a CSV file. Save a spreadsheet as CSV, and read a folder of "
            "pictures with sd.load_folder."
        )
    lines: list[str] = (
        pandas()
        .read_csv(  # whole lines, unpacked and decoded
            path,
            sep="\x1f",
            names=["line"],
            dtype=str,
            na_filter=False,
            quoting=csv.QUOTE_NONE,
            skip_blank_lines=False,
            skiprows=skipped,
            nrows=LINES,
            encoding=encoding,
        )["line"]
        .tolist()
    )
    if not any(re.search(r"\w", line) for line in lines):
        raise ValueError("It is empty.")
    return lines


def _cells(lines: list[str], sep: str) -> list[list[str]]:
    if len(sep) != 1:
        raise ValueError(f"sep must be one character, not {sep!r}.")
    rows = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(filter(None, map(_filled, rows)))
    return max(counts, key=lambda width: (counts[width], width))


def _separator(lines: list[str]) -> str:
    return next((s for s in SEPARATORS if _usual_width(_cells(lines, s)) > 1), ",")


def _is_header(top: list[str], below: list[list[str]]) -> bool:
    """It has words over numbers, or it counts the columns, as pandas' default does."""
    numbers = [cell for cell in top if NUMBER.fullmatch(cell)]
    counts = ([str(i + first) for i in range(len(numbers))] for first in (0, 1))
    if not numbers or (len(numbers) > 2 and numbers in counts):
        return True
    return any(
        cell[:1].isalpha() and NUMBER.fullmatch(under)
        for cell, under in zip(top, below[0] if below else [], strict=False)
    )


def _names(
    top: list[str], examples: list[list[str]], has_header: bool
) -> tuple[list[str], list[str]]:
    """Each column's name, and those of the columns that hold nothing."""
    names = [
        (cell or f"Unnamed: {i}") if has_header else str(i)
        for i, cell in enumerate(top)
    ]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"The header has {listed(twice)} twice. Rename or delete one.")
    used = {i for row in [top, *examples] for i, cell in enumerate(row) if cell}
    return names, [name for i, name in enumerate(names) if i not in used]
