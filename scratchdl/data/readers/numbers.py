"""Turning whatever holds numbers into an array of them, or saying why it can't."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scratchdl._arrays import to_array

# Noted on a table whose text writes numbers otherwise: what each mark stands for.
NUMBER_MARKS = "number_marks"


def to_numbers(values: Any, name: str) -> NDArray[Any]:
    if hasattr(values, "iloc") and values.ndim == 2:
        return _from_table(values)
    array = to_array(values, name)
    if array.dtype.kind in "biuf":
        return array
    for index, row in enumerate(np.atleast_1d(array)):
        if not is_numeric(row):
            cell = next(c for c in np.ravel(row).tolist() if not is_numeric(c))
            place = f", as in example {index}" if array.ndim else ""
            raise ValueError(f"The {name} must be numbers, not {cell!r:.40}{place}.")
    return whole_if_all_are(array.astype(np.float64))


def is_numeric(values: Any) -> bool:
    try:
        np.asarray(values).astype(np.float64)
    except (TypeError, ValueError):
        return False
    return values is not None


def whole_if_all_are(array: NDArray[Any]) -> NDArray[Any]:
    """Text has no type, so there 255.0 is as good a byte as 255."""
    is_whole = np.all(np.abs(array) < 2**15) and np.array_equal(array, array.round())
    return array.astype(np.int16) if is_whole else array


def place_of(table: Any, row: int, column: object) -> str:
    """A cell of a DataFrame, as its reader would look for it."""
    return f"{table.index.name or 'row'} {table.index[row]}, column {column!r}"


def _from_table(table: Any) -> NDArray[Any]:
    import pandas as pd

    if table.shape[1] == 0:
        raise ValueError(
            "The table has no columns of inputs. If you picked them by name, no name "
            "matched: look at frame.columns, or let sd.load_csv(path) pick them."
        )
    is_plain = [isinstance(t, np.dtype) and t.kind in "biuf" for t in table.dtypes]
    if all(is_plain) and (array := table.to_numpy()).dtype.kind != "O":
        numbers: NDArray[Any] = array
    else:
        parsed = table.copy(deep=False)
        for i in np.flatnonzero(np.logical_not(is_plain)):
            cells = table.iloc[:, i].astype(object)
            if marks := table.attrs.get(NUMBER_MARKS):
                cells = cells.map(functools.partial(_respelled, marks=marks))
            parsed.isetitem(i, pd.to_numeric(cells, errors="coerce"))
        numbers = whole_if_all_are(parsed.to_numpy(np.float64))
    if not (is_finite := np.isfinite(numbers)).all():
        row, column = divmod(int(is_finite.argmin()), numbers.shape[1])
        raise ValueError(_bad_cell(table, row, column, is_finite))
    return numbers


def _respelled(cell: Any, marks: dict[str, str]) -> Any:
    return cell.translate(str.maketrans(marks)) if isinstance(cell, str) else cell


def _bad_cell(table: Any, row: int, i: int, is_sound: NDArray[Any]) -> str:
    """The first cell that is no number, and a remedy for all such cells."""
    cell, name = table.iat[row, i], table.columns[i]
    text = cell if isinstance(cell, str) else ""
    leave_out = f"leave it out: load_csv takes ignore=[{name!r}]."
    how_to = 'See "A table with words or gaps" in the how-to "Train on your own data".'
    if {",", "."} & set(text) and is_numeric(text.replace(",", "").replace(".", "")):
        remedy = (
            'Say how numbers are written: load_csv takes decimal="," and '
            'thousands=".", or decimal="." and thousands=",".'
        )
    elif is_sound[:, i].any():
        remedy = (
            f"Mend all such cells (at least {np.sum(~is_sound):,}), or read the table "
            "with pandas, naming any mark for a gap in na_values=. Then use dropna() "
            f"or fillna(), and give the result to sd.Dataset. {how_to}"
        )
    elif text[:1].isdigit():
        remedy = (
            'If spaces part the columns, load_csv takes sep=r"\\s+". Otherwise write '
            f"plain numbers in that column, with no units or spaces, or {leave_out}"
        )
    else:
        remedy = (
            f"That column holds no number. If it is the classes, give labels={name!r}. "
            "Otherwise turn words into numbers with pandas.get_dummies, or "
            f"{leave_out} {how_to}"
        )
    found = repr(text)[:40] if text else "no finite value (NaN)"
    place = place_of(table, row, name)
    return f"Expected a number at {place}, but found {found}. {remedy}"
