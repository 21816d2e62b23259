"""Reading a CSV file into a data set. pandas parses it."""

import csv
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from scratchdl.data.dataset import Dataset
from scratchdl.data.names import listed
from scratchdl.data.readers.csv_layout import Layout, find_layout
from scratchdl.data.readers.memory import check_fits
from scratchdl.data.readers.numbers import NUMBER_MARKS, to_numbers, whole_if_all_are
from scratchdl.data.readers.tables import (
    find_column,
    id_columns,
    label_column,
    label_columns,
    pandas,
    split_table,
)

CELLS_AT_ONCE = 4_000_000  # pandas holds a cell in 8 bytes or more, and we in 4
SPARE = "a column past the header's last"
NOT_OPTIONS = "chunksize", "iterator", "dialect"
SUMMARY = re.compile(r"(?i)\s*((grand |sub)?totals?|sum|average|mean)\W*")


def load_csv(
    path: str | os.PathLike[str],
    labels: str | int | None = None,
    classes: Iterable[object] | None = None,
    *,
    targets: str | int | list[str] | None = None,
    ignore: Sequence[str] = (),
    shape: tuple[int, ...] | None = None,
    scale: float | None = None,
    **options: Any,
) -> Dataset:
    r"""Read a table that has a row for each example. It needs `pip install pandas`.

    Commas, semicolons or tabs may part the cells, and decimals may have a point or a
    comma. A title above the header and empty rows are skipped. Names match in any case.
    A column named like `id`, `image_id` or `PassengerId` becomes `ids`, and every
    other column is an input. With no header, pick columns by their places, as in
    `labels=0`. The data set's `columns` is then None, unless you give `names`.

    The inputs must be numbers, with no gaps. Any other table
    [needs pandas first](../how-to/your-own-data.py#a-table-with-words-or-gaps).

    Args:
        path: The file, in UTF-8. It may be packed, as `.gz` or `.zip`.
        labels: The column of class names or numbers. The default is one named `label`,
            `class` or `target`. If there is none, the data set has no labels.
        classes: As for [`Dataset`][scratchdl.Dataset].
        targets: In place of `labels`, the column or the columns of real values.
        ignore: Columns to leave out.
        shape: For pixels, `(height, width)`, or that with a channel axis first or last.
            Columns named like `pixel7` or `2x5` are placed by those numbers.
        scale: As for `Dataset`. Give 1 for measurements, and start the model with
            [`Standardize`][scratchdl.layers.Standardize].
        **options: For `pandas.read_csv`, such as `header`, `names`, `usecols`,
            `na_values`, `comment`, `encoding`, `decimal`, `thousands` or `nrows`. Give
            `sep=r"\s+"` for columns that are lined up with spaces.

    Raises:
        ValueError: A cell is empty or is not a number, and its line and column are
            named. Or the table would not fit in memory.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "fruit.csv")
        ...     _ = path.write_text("Id;Grams;Kind\n7;180,5;pear\n9;4,25;grape\n")
        ...     data = sd.load_csv(path, labels="kind", scale=1)
        >>> data.columns, data.images.tolist(), data.classes, data.ids
        (['Grams'], [[180.5], [4.25]], ['grape', 'pear'], ['7', '9'])
    """
    path, wanted = Path(path).expanduser(), labels if targets is None else targets
    if refused := [name for name in NOT_OPTIONS if name in options]:
        raise TypeError(
            f"load_csv does not take {listed(refused)}. Call pandas.read_csv yourself, "
            "and give its table to sd.Dataset."
        )
    layout = None
    try:
        layout = find_layout(path, options)
        inputs, answers, ids, columns = _read(path, layout, wanted, targets, ignore)
        if shape is not None:
            inputs, columns = _reshaped(inputs, shape, columns), None
        if targets is None:
            data = Dataset(inputs, answers, classes, scale=scale)
        else:
            data = Dataset(inputs, labels, classes, targets=answers, scale=scale)
    except UnicodeError:
        raise ValueError(
            f'{path} is not text in UTF-8. Save it as "CSV UTF-8", or name its '
            'encoding: encoding="cp1252" for Excel\'s plain CSV in Western languages, '
            'or encoding="utf-16" for its "Unicode Text".'
        ) from None
    except (ValueError, EOFError, csv.Error) as error:
        message = f"{path}: {str(error).strip()}"
        if layout and not layout.is_named and "header" not in options:
            message += " No header was found. If the first row is one, give header=0."
        raise ValueError(message) from None
    data.ids, data.columns = ids, columns if layout.is_named else None
    return data


def _read(
    path: Path, layout: Layout, wanted: Any, targets: Any, ignore: Sequence[str]
) -> tuple[Any, Any, list[str] | None, list[str] | None]:
    """The inputs as one array, the answers, the IDs and the inputs' names."""
    names = layout.names
    unwanted = [ignore] if isinstance(ignore, str) else ignore
    left_out = [find_column(names, name) for name in unwanted]
    as_text = id_columns(names)  # or 007 would become 7
    if targets is None:
        as_text += (
            label_columns(names) if wanted is None else [find_column(names, wanted)]
        )
    blocks, answers, ids = [], [], []
    for table in _chunks(path, layout, as_text):
        kept = table.drop(columns=left_out, errors="ignore")
        wanted = label_column(list(kept)) if wanted is None else wanted
        inputs, found, some_ids = split_table(kept, wanted)
        blocks.append(whole_if_all_are(to_numbers(inputs, "inputs").astype(np.float32)))
        answers.append(found)
        ids += some_ids or []
        if len(blocks) == 1:  # from here on the rows are held twice, to be joined
            rows = max(len(table), layout.estimated_rows)
            what = f"About {rows:,} rows of {inputs.shape[1]:,} inputs"
            check_fits(what, 2 * rows * inputs.shape[1], "Read some with nrows=.")
        else:
            check_fits("The table", sum(b.size for b in blocks), "Read less: nrows=.")
    if not blocks:
        raise ValueError("It has a header, but no rows under it.")
    _refuse_summary(table)
    found = None if answers[0] is None else pandas().concat(answers)
    return np.concatenate(blocks), found, ids or None, list(inputs.columns)


def _chunks(path: Path, layout: Layout, as_text: list[str]) -> Iterator[Any]:
    """Parts of the table, indexed by their places in the file, without empty rows."""
    pd, options = pandas(), _pandas_options(layout, as_text)
    # pandas does not count the lines that it leaves out between the examples.
    unit, first = ("line", layout.first_line) if layout.counts_lines else ("row", 1)
    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # the cell gets named
        warnings.simplefilter("error", pd.errors.ParserWarning)
        warnings.filterwarnings("ignore", "Falling back|Both a converter")
        try:
            read = pd.read_csv(path, **options)
            for table in stack.enter_context(read) if options["chunksize"] else [read]:
                table.index = pd.RangeIndex(first, first + len(table), name=unit)
                first += len(table)
                for name in table.columns.intersection([*as_text, SPARE]):
                    cells = table[name].map(
                        lambda c: str(c).strip(), na_action="ignore"
                    )
                    table[name] = cells.where(cells != "")
                table = table.dropna(how="all")
                table.attrs[NUMBER_MARKS] = layout.number_marks()
                unnamed = table.columns.intersection([SPARE, *layout.empty])
                _refuse_strays(table[unnamed])
                if len(table):
                    yield table.drop(columns=unnamed)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise ValueError(
                f"A row has more cells than the header, or an open quote ({error})."
            ) from None


def _pandas_options(layout: Layout, as_text: list[str]) -> dict[str, Any]:
    given, names = layout.options, layout.names
    rows = max(1, CELLS_AT_ONCE // len(names))
    options = {"index_col": False, **given}
    if "na_values" in given:  # a converter would hide those gaps
        types = given.get("dtype") or {}
        types = types if isinstance(types, dict) else dict.fromkeys(names, types)
        options["dtype"] = types | dict.fromkeys(as_text, str)
    else:  # NA may be a class, so only an empty cell is a gap
        options = {"keep_default_na": False, "na_values": [""], **options}
        own = given.get("converters") or {}  # faster than dtype= on a wide table
        options["converters"] = dict.fromkeys(as_text, str) | own
    return options | {
        "names": names if given.get("usecols") is not None else [*names, SPARE],
        "skip_blank_lines": False,
        "chunksize": None if given.get("skipfooter") else rows,
    }


def _refuse_strays(unnamed: Any) -> None:
    if (is_stray := unnamed.notna().any(axis=1)).any():
        raise ValueError(
            f"{unnamed.index.name.title()} {is_stray.idxmax()} has a cell under no "
            "column's name. Remove it. If a comma within a number or a name parted "
            "it, put that in quotes."
        )


def _refuse_summary(table: Any) -> None:
    for cell in table.iloc[-1]:
        is_word = isinstance(cell, str) and SUMMARY.fullmatch(cell)
        if is_word and (table == cell).to_numpy().sum() == 1:  # or it is a class
            raise ValueError(
                f"{table.index.name.title()} {table.index[-1]} sums up the others "
                f"({cell!r}), and is no example. Delete it, or give skipfooter=1."
            )


def _reshaped(inputs: Any, shape: tuple[int, ...], columns: Any) -> Any:
    if np.prod(shape) != inputs.shape[1]:
        raise ValueError(
            f"shape={shape} needs {np.prod(shape):,} columns of pixels, but there are "
            f"{inputs.shape[1]:,}: {listed(columns)}. Name any that is not a pixel in "
            "labels= or ignore=."
        )
    # Names such as pixel7 or 2x5 give each pixel's place, whatever the file's order.
    places = [[int(n) for n in re.findall(r"\d+", name)] for name in columns]
    is_numbered = len({re.sub(r"\d+", "#", name) for name in columns}) == 1
    order = sorted(range(len(columns)), key=places.__getitem__)
    if is_numbered and order != sorted(order):
        inputs = inputs[:, order]
    return inputs.reshape(-1, *np.atleast_1d(shape))
