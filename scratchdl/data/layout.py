"""The top of a CSV file: its separator, any title, and its header."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, TextIO

from scratchdl._util import listed
from scratchdl.data.labels import BLANKS

LINES = 50
SEPARATORS = ";\t,"  # in a tie the comma loses, since it may also be in the numbers
NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?")

Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    sep: str
    names: list[str]
    is_named: bool  # by a header or by names=
    lines_above: int  # the first example
    is_skipped: Callable[[int], bool]  # for pandas' skiprows


def find_layout(file: TextIO, options: dict[str, Any]) -> Layout:
    """`options` are pandas'. What they say is not looked for."""
    is_skipped = _as_test(options.get("skiprows"))
    kept = ((i, line) for i, line in enumerate(file) if not is_skipped(i))
    top = dict(islice(kept, LINES))
    comment = options.get("comment") or "\n"
    lines = [line.rstrip("\r\n").split(comment)[0] for line in top.values()]
    sep = options.get("sep") or options.get("delimiter") or _separator(lines)
    quoting = {k: v for k, v in options.items() if k in ("quotechar", "escapechar")}
    rows = _cells(lines, sep, **quoting)
    if not (filled := [i for i, row in enumerate(rows) if any(row)]):
        raise ValueError("It is empty. If a long preamble comes first, give skiprows=.")
    if len(last := rows[filled[-1]]) == _usual_width(rows) == 1 and " " in last[0]:
        raise ValueError(
            f"Each line is one cell, such as {last[0]!r:.40}. If spaces part the "
            'columns, give sep=r"\\s+". Otherwise give the mark that does as sep=.'
        )

    names = options.get("names")
    header = options.get("header", "infer" if names is None else None)
    if header in ("infer", None):  # a title fills no more than half of a row
        width = _usual_width(rows)
        start = next(i for i in filled if 2 * sum(map(bool, rows[i])) > width)
        start = start if header else filled[0]
    elif type(header) is int and header in range(len(filled)):
        start = filled[header]
    else:
        raise ValueError(
            f"header={header!r} is no row near the top. Give 0 for the first, or None "
            "if there is no header. Pass over a long preamble with skiprows=."
        )
    if header == "infer":
        _check_is_header(rows[start:], filled.index(start))
    above = list(top)[start] + (header is not None)
    return Layout(
        sep,
        _names(rows[start], header is not None)
        if names is None
        else [*map(str, names)],
        is_named=header is not None or names is not None,
        lines_above=above,
        is_skipped=lambda i: i < above or is_skipped(i),
    )


def _as_test(skiprows: Any) -> Callable[[int], bool]:
    """pandas takes a count, some line numbers or a test."""
    if callable(skiprows):
        return lambda i: bool(skiprows(i))
    numbers = set(skiprows) if hasattr(skiprows, "__iter__") else range(skiprows or 0)
    return lambda i: i in numbers


def _cells(lines: list[str], sep: str, **quoting: Any) -> Rows:
    if sep == r"\s+":
        lines, sep = [" ".join(line.split()) for line in lines], " "
    elif len(sep) > 1:  # any other pattern, for which pandas too ignores quotes
        lines, sep = [re.sub(sep, "\x1f", line.strip()) for line in lines], "\x1f"
    rows = [
        csv.reader([x], delimiter=sep, skipinitialspace=True, **quoting) for x in lines
    ]
    return [[cell.strip() for cell in next(row, [])] for row in rows]


def _separator(lines: list[str]) -> str:
    """The one that cuts the most lines in a row into equally many cells."""

    def longest_run(sep: str) -> int:
        unquoted = (re.sub(r'"[^"]*"', "", line) for line in lines if line.strip())
        runs = groupby(line.count(sep) for line in unquoted)
        return max((len(list(run)) for count, run in runs if count), default=0)

    return max(SEPARATORS, key=longest_run)


def _usual_width(rows: Rows) -> int:
    counts = Counter(sum(map(bool, row)) for row in rows if any(row))
    return max(counts, key=lambda width: (counts[width], width))


def _check_is_header(rows: Rows, place: int) -> None:
    """A row with numbers in it is surely a header only if it has a word over one."""
    top, under = rows[0], next(filter(any, rows[1:]), [])
    has_word_over_number = any(
        cell[:1].isalpha() and cell.upper() not in BLANKS and NUMBER.fullmatch(below)
        for cell, below in zip(top, under, strict=False)
    )
    is_labelled = any(cell.casefold() == "label" for cell in top)
    if any(map(NUMBER.fullmatch, top)) and not has_word_over_number and not is_labelled:
        raise ValueError(
            f"The first row, {listed(top)}, may be an example or the columns' names. "
            f"If it names them, give header={place}. If not, give header=None"
            + " and skiprows= to pass over the title" * (place > 0)
            + "."
        )


def _names(row: list[str], is_header: bool) -> list[str]:
    names = [
        (cell or f"Unnamed: {i}") if is_header else str(i) for i, cell in enumerate(row)
    ]
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"The header has {listed(twice)} twice. Rename or delete one.")
    return names
