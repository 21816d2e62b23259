"""Numbers as a CSV file writes them, with a decimal point or a decimal comma."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scratchdl.data.inputs import not_a_number, place_of

THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # or three decimals: who can say?
WHICH = (
    'Say how numbers are written: decimal="," and thousands=".", or decimal="." and '
    'thousands=",".'
)
TRUTHS = {"true": 1.0, "false": 0.0}


class Numerals:
    """Reads tables of text, a part of the file at a time.

    Unless it is told the marks, a point and a comma both start the decimals. It notes
    what it meets, and `check_no_doubt` then says whether that was safe.
    """

    def __init__(self, sep: str, decimal: str | None, thousands: str | None) -> None:
        self._sep, self._is_told = sep, bool(decimal or thousands)
        self._marks = {",": "."}
        if self._is_told:
            decimal = decimal or ("," if thousands == "." else ".")
            self._marks = {".": "?", decimal: "."} | (
                {thousands: ""} if thousands else {}
            )
        self._first: dict[str, str] = {}  # for each mark, a cell that has it
        self._sure: set[str] = set()  # the marks that cannot be for thousands
        # The columns that have a cell like 950, and those that have one like 1.200.
        self._whole: set[Any] = set()
        self._padded: set[Any] = set()

    def read(self, table: Any) -> NDArray[np.float32]:
        import pandas as pd

        # Pixels have few different cells, and each is then looked at once.
        cells = table.to_numpy(object, na_value="")
        which, unique = pd.factorize(cells.ravel())
        which, words = which.reshape(cells.shape), [str(w).strip() for w in unique]
        marks = str.maketrans(self._marks)
        values = np.array([_number(word.translate(marks)) for word in words])
        if (is_bad := ~np.isfinite(values)).any():
            row, column = divmod(int(is_bad[which].argmax()), cells.shape[1])
            cell = words[which[row, column]]
            if re.fullmatch(r"[-+]?[\d.,]*\d", cell):
                place = place_of(table, row, table.columns[column])
                raise ValueError(f"Cannot read {cell!r}, at {place}. {WHICH}")
            raise ValueError(not_a_number(table, row, column))
        if not self._is_told:
            self._note(table, words, which)
        return np.asarray(values[which], np.float32)

    def check_no_doubt(self) -> None:
        if len(self._first) > 1:
            cells = " and ".join(self._first.values())
            raise ValueError(f"It has both {cells}. {WHICH}")
        for mark in self._first.keys() - self._sure:
            # Semicolons go with decimal commas. Fixed decimals would spare no cell.
            if mark == "," or self._sep == ";" or self._whole & self._padded:
                raise ValueError(
                    f"In {self._first[mark]}, the mark may be for decimals or for "
                    f'thousands. Give decimal="{mark}" or thousands="{mark}".'
                )

    def _note(self, table: Any, words: list[str], which: NDArray[Any]) -> None:
        for mark in {".", ","} - self._sure:
            if marked := [i for i, word in enumerate(words) if mark in word]:
                row, column = divmod(int((which == marked[0]).argmax()), which.shape[1])
                place = place_of(table, row, table.columns[column])
                self._first.setdefault(mark, f"{words[marked[0]]} ({place})")
            if any(not THOUSANDS.fullmatch(words[i]) for i in marked):
                self._sure.add(mark)
        if "." not in self._sure:
            is_whole = np.array([word.isdecimal() for word in words])
            is_padded = np.array(["." in w and w.endswith("0") for w in words])
            self._whole.update(table.columns[is_whole[which].any(0)])
            self._padded.update(table.columns[is_padded[which].any(0)])


def _number(word: str) -> float:
    try:
        return float(word.replace("_", "?"))  # Python alone reads 1_000
    except ValueError:
        return TRUTHS.get(word.lower(), np.nan)
