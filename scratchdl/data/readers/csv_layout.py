"""Seeing from a CSV file's first lines what the options leave unsaid about it."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, filterfalse, pairwise
from pathlib import Path
from typing import Any

from scratchdl.data.names import listed
from scratchdl.data.readers.answers import BLANKS
from scratchdl.data.readers.tables import pandas

LINES = 50
SEPARATORS = ";\t|,"  # the comma is last, since it may also be in the numbers
SPACES = r"\s+"
NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?")
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # or three decimals: who can say?
DECODING = "encoding", "encoding_errors", "compression", "lineterminator"
QUOTING = "quotechar", "quoting", "escapechar"

Rows = list[list[str]]


@dataclass
class Layout:
    names: list[str]
    is_named: bool  # by a header or by names=
    empty: list[str]  # columns with no name and, so far, no cells
    first_line: int  # of the examples, counted from 1
    counts_lines: bool  # no option leaves out lines below that
    estimated_rows: int
    options: dict[str, Any]  # for pandas.read_csv

    def number_marks(self) -> dict[str, str]:
        """Beside decimal commas, 1.200 is not to be read as 1.2."""
        marks = {",": ".", ".": "?"} if self.options["decimal"] == "," else {}
        thousands = self.options.get("thousands")
        return marks | ({thousands: ""} if thousands else {})


def find_layout(path: Path, given: dict[str, Any]) -> Layout:
    options = dict(given)
    names, header = options.pop("names", None), options.pop("header", "infer")
    is_skipped = _as_test(options.pop("skiprows", 0))
    lines = _first_lines(path, is_skipped, options)
    sep = options.pop("delimiter", None) or options.get("sep") or _separator(lines)
    quoting = {name: options[name] for name in QUOTING if name in options}
    rows = _cells(lines, sep, **quoting)
    filled = [i for i, row in enumerate(rows) if any(row)]
    last = rows[filled[-1]]
    if len(last) == _usual_width(rows) == 1 and len(last[0].split()) > 1:
        raise ValueError(
            f"Each line is one cell, such as {last[0]!r:.40}. If spaces part the "
            f'columns, give sep=r"{SPACES}". Otherwise give the mark that does as sep=.'
        )

    if header == "infer" and names is None:
        start, has_header = _find_top(rows)
    elif header in ("infer", None):
        start, has_header = filled[0], False
    elif type(header) is int and 0 <= header < len(filled):
        start, has_header = filled[header], True
    else:
        raise ValueError(
            f"header={header!r} is no row near the top. Give 0 for the first, or None "
            "if there is no header. Pass over a long preamble with skiprows=."
        )
    own, empty = _names(rows[start:], has_header, names)
    if "decimal" not in options:
        options["decimal"] = _decimal(rows[start + has_header :], sep, options)
    line_numbers = filterfalse(is_skipped, count())
    above = [next(line_numbers) for _ in rows][start] + has_header
    rows_in_file = path.stat().st_size // (1 + max(map(len, lines[-5:])))
    return Layout(
        own,
        is_named=has_header or names is not None,
        empty=empty,
        first_line=above + 1,
        counts_lines=isinstance(given.get("skiprows", 0), int)
        and not {"comment", "on_bad_lines"} & set(given),
        estimated_rows=min(rows_in_file, options.get("nrows") or rows_in_file),
        options=options
        | {"sep": sep, "skiprows": lambda i: i < above or is_skipped(i)},
    )


def _as_test(skiprows: Any) -> Callable[[int], bool]:
    """pandas takes a count, some line numbers or a test."""
    if callable(skiprows):
        return lambda i: bool(skiprows(i))
    numbers = set(skiprows) if hasattr(skiprows, "__iter__") else range(skiprows or 0)
    return lambda i: i in numbers


def _first_lines(
    path: Path, is_skipped: Callable[[int], bool], options: dict[str, Any]
) -> list[str]:
    if path.is_dir() or path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise ValueError(
            "It is not a CSV file. Save a spreadsheet as CSV, and read a folder of "
            "pictures with sd.load_folder."
        )
    table = pandas().read_csv(  # whole lines, unpacked and decoded
        path,
        sep="\x1f",
        names=["line"],
        dtype=str,
        na_filter=False,
        quoting=csv.QUOTE_NONE,
        skip_blank_lines=False,
        skiprows=is_skipped,
        nrows=LINES,
        **{name: options[name] for name in DECODING if name in options},
    )
    lines = [line.split(options.get("comment") or "\n")[0] for line in table["line"]]
    if not any(re.search(r"\w", line) for line in lines):
        raise ValueError("It is empty. If a long preamble comes first, give skiprows=.")
    return lines


def _cells(lines: list[str], sep: str, **quoting: Any) -> Rows:
    if sep == SPACES:
        lines, sep = [" ".join(line.split()) for line in lines], " "
    elif len(sep) > 1:  # any other pattern, for which pandas too ignores quotes
        lines, sep = [re.sub(sep, "\x1f", line.strip()) for line in lines], "\x1f"
    rows = csv.reader(lines, delimiter=sep, skipinitialspace=True, **quoting)
    return [[cell.strip() for cell in row] for row in rows]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _usual_width(rows: Rows) -> int:
    counts = Counter(filter(None, map(_filled, rows)))
    return max(counts, key=lambda width: (counts[width], width))


def _separator(lines: list[str]) -> str:
    for sep in SEPARATORS:
        with suppress(csv.Error):  # the wrong one makes a wide line one huge cell
            if _usual_width(_cells(lines, sep)) > 1:
                return sep
    return ","


def _find_top(rows: Rows) -> tuple[int, bool]:
    """The first row under any title, and whether it is a header.

    A header has words over numbers, or it counts the columns as pandas' default does.
    """
    width = _usual_width(rows)
    start = next(i for i, row in enumerate(rows) if 2 * _filled(row) > width)
    top, under = rows[start], next(filter(any, rows[start + 1 :]), [])
    numbers = [cell for cell in top if NUMBER.fullmatch(cell)]
    counts = ([str(i + first) for i in range(len(numbers))] for first in (0, 1))
    has_words = any(
        cell[:1].isalpha() and cell.upper() not in BLANKS and NUMBER.fullmatch(below)
        for cell, below in zip(top, under, strict=False)
    )
    if has_words or not numbers or (len(numbers) > 2 and numbers in counts):
        return start, True
    if _is_series(top) and not _is_series(under):
        warnings.warn(
            f"The first row, {listed(top)}, was read as an example. If it names the "
            f"columns, give header={sum(map(any, rows[:start]))}. If not, header=None.",
            stacklevel=4,
        )
    return start, False


def _is_series(row: list[str]) -> bool:
    """Whether its whole numbers rise evenly, as years or wavelengths do."""
    numbers = [int(cell) for cell in row if cell.isdecimal()]
    steps = {b - a for a, b in pairwise(numbers)}
    is_even = len(steps) == 1 and min(steps) > 0
    return is_even and (len(numbers) > 2 or (steps == {1} and numbers[0] > 1000))


def _decimal(examples: Rows, sep: str, options: dict[str, Any]) -> str:
    thousands = options.get("thousands")
    if thousands == ".":
        return ","
    numbers = [cell for row in examples for cell in row if NUMBER.fullmatch(cell)]
    if not all(map(THOUSANDS.fullmatch, filter(DECIMAL_COMMA.fullmatch, numbers))):
        return ","
    # Semicolons go with decimal commas, and three fixed decimals would spare no cell.
    points = [cell for cell in numbers if "." in cell]
    is_odd = sep == ";" or any(
        any(map(str.isdecimal, column))
        and any(re.search(r"\.\d\d0$", cell) for cell in column)
        for column in zip(*filter(any, examples), strict=False)
    )
    if points and is_odd and not thousands and all(map(THOUSANDS.fullmatch, points)):
        warnings.warn(
            f"{points[0]} was read as {float(points[0]):g}. If the point marks "
            'thousands, give thousands=".". If not, decimal=".".',
            stacklevel=4,
        )
    return "."


def _names(rows: Rows, has_header: bool, given: Any) -> tuple[list[str], list[str]]:
    """Each column's name, and those of the columns that hold nothing."""
    if given is not None:
        return [str(name) for name in given], []
    names = [
        (cell or f"Unnamed: {i}") if has_header else str(i)
        for i, cell in enumerate(rows[0])
    ]
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"The header has {listed(twice)} twice. Rename or delete one.")
    used = {i for row in rows for i, cell in enumerate(row) if cell}
    return names, [name for i, name in enumerate(names) if i not in used]
