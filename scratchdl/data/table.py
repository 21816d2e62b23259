"""Reading a CSV file into a data set. pandas parses it, once, into cells of text."""

import csv
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scratchdl._arrays import channels_first
from scratchdl._util import listed
from scratchdl.data.dataset import Dataset
from scratchdl.data.labels import to_names
from scratchdl.data.layout import Layout, find_layout
from scratchdl.data.memory import check_fits
from scratchdl.data.names import column_names, find_column, split_table
from scratchdl.data.numerals import Numerals

CELLS_AT_ONCE = 2_000_000  # pandas holds a cell in 8 bytes or more, and we in 4
LABELS = "label", "labels", "class", "target"
SPARE = "a column past the header's last"
OURS = "sep", "delimiter", "header", "names", "skiprows", "decimal", "thousands"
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
    other column is an input. With no header, give `header=None`, and pick columns by
    their places, as in `labels=0`.

    The inputs must be numbers, with no gaps. Any other table
    [needs pandas first](../how-to/your-own-data.py#a-table-with-words-or-gaps).

    Args:
        path: The file, in UTF-8. It may be packed, as `.gz` or `.zip`.
        labels: The column of class names or numbers. The default is the one named
            `label`, `class` or `target`. If there is none, the data set has no labels.
        classes: As for [`Dataset`][scratchdl.Dataset].
        targets: In place of `labels`, the column or the columns of real values.
        ignore: Columns to leave out.
        shape: For pixels, `(height, width)`, or that with a channel axis first or last.
            Columns named like `pixel7` or `2x5` are placed by those numbers. Whole
            numbers up to 255 that reach 64 are divided by 255, and pixels from 0 to 1
            are kept. Any others need a `scale`.
        scale: As for `Dataset`.
        **options: For `pandas.read_csv`, such as `header`, `names`, `usecols`,
            `na_values`, `comment`, `encoding`, `decimal`, `thousands` or `nrows`. Give
            `sep=r"\s+"` for columns that are lined up with spaces.

    Raises:
        ValueError: A cell is empty or is not a number, and its line and column are
            named. Or the file can be read in two ways, as `1.200` or a first row of
            numbers can, and the message gives the option that settles it. Or the table
            would not fit in memory.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "fruit.csv")
        ...     _ = path.write_text("Id;Grams;Kind\n7;180,5;pear\n9;4,25;grape\n")
        ...     data = sd.load_csv(path, labels="kind", scale=1)
        >>> data.columns, data.images.tolist(), data.classes, data.ids
        (['Grams'], [[180.5], [4.25]], ['grape', 'pear'], ['7', '9'])
    """
    path = Path(path).expanduser()
    if refused := [name for name in NOT_OPTIONS if name in options]:
        raise TypeError(
            f"load_csv does not take {listed(refused)}. Call pandas.read_csv yourself, "
            "and give its table to sd.Dataset."
        )
    classes = None if classes is None else to_names(classes)
    try:
        layout = _layout_of(path, options)
        marks = options.get("decimal"), options.get("thousands")
        numerals = Numerals(layout.sep, *marks)
        parts = _parts(path, layout, options)
        wanted = labels if targets is None else targets
        inputs, columns, answers, ids = _split(parts, numerals, wanted, ignore)
        values = None
        if targets is not None:
            cells = answers if answers.ndim > 1 else answers.to_frame()
            values = numerals.read(cells).reshape(answers.shape)
        elif answers is not None:
            labels = _as_labels(answers, classes)
        numerals.check_no_doubt()
        if shape is not None:
            inputs, columns = _as_pictures(inputs, shape, columns, scale), []
        data = Dataset(inputs, labels, classes, targets=values, scale=scale)
    except UnicodeError:
        raise ValueError(
            f'{path} is not text in UTF-8. Save it as "CSV UTF-8", or name its '
            'encoding: encoding="cp1252" for Excel\'s plain CSV in Western languages, '
            'or encoding="utf-16" for its "Unicode Text".'
        ) from None
    except (ValueError, EOFError, csv.Error) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from None
    data.has_numerals = hasattr(data, "labels") and not data.has_names
    if targets is not None and layout.is_named:
        data.target_columns = column_names(answers)
    data.ids, data.columns = ids, columns if columns and layout.is_named else None
    return data


def _layout_of(path: Path, options: dict[str, Any]) -> Layout:
    try:
        from pandas.io.common import get_handle  # unpacks and decodes as read_csv does
    except ImportError:
        raise ImportError("Tables need pandas. Run: pip install pandas") from None
    if path.is_dir() or path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise ValueError(
            "It is not a CSV file. Save a spreadsheet as CSV, and read a folder of "
            "pictures with sd.load_folder."
        )
    encoding = options.get("encoding") or "utf-8-sig"
    with get_handle(
        path,
        "r",
        encoding=encoding,
        errors=options.get("encoding_errors"),
        compression=options.get("compression", "infer"),
    ) as opened:
        return find_layout(opened.handle, options)


def _parts(path: Path, layout: Layout, given: dict[str, Any]) -> Iterator[Any]:
    """The table's text, some rows at a time, indexed by their places in the file."""
    import pandas as pd

    options = {"keep_default_na": False, "index_col": False}  # NA may be a class
    options |= {name: value for name, value in given.items() if name not in OURS}
    # pandas drops a surplus cell in silence if it is on the first line of a part.
    names = layout.names + [SPARE] * (given.get("usecols") is None)
    rows = None if given.get("skipfooter") else max(1, CELLS_AT_ONCE // len(names))
    hides_lines = {"comment", "on_bad_lines"} & set(given) or not isinstance(
        given.get("skiprows", 0), int
    )
    unit, first = ("row", 1) if hides_lines else ("line", layout.lines_above + 1)
    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.simplefilter("error", pd.errors.ParserWarning)
        warnings.filterwarnings("ignore", "Falling back|Both a converter")
        try:
            read = pd.read_csv(
                path,
                sep=layout.sep,
                names=names,
                skiprows=layout.is_skipped,
                skip_blank_lines=False,
                chunksize=rows,
                **options | {"dtype": object},
            )
            for table in stack.enter_context(read) if rows else [read]:
                table.index = pd.RangeIndex(first, first + len(table), name=unit)
                first += len(table)
                if len(table := _without_blanks(table)):
                    yield table
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise ValueError(
                f"A row has more cells than the header, or an open quote ({error})."
            ) from None


def _without_blanks(table: Any) -> Any:
    """No empty rows, and no columns without a name, which must be empty too."""

    def is_blank(cell: Any) -> bool:
        return cell is None or cell != cell or not str(cell).strip()

    rows = [not all(map(is_blank, row)) for row in table.to_numpy()]
    unnamed = [n for n in table if n == SPARE or re.fullmatch(r"Unnamed: \d+", n)]
    empty = [name for name in unnamed if all(map(is_blank, table[name]))]
    for name in set(unnamed) - {*empty, "Unnamed: 0"}:  # the last is pandas' index
        line = next(i for i, cell in table[name].items() if not is_blank(cell))
        raise ValueError(
            f"{table.index.name.title()} {line} has a cell under no column's name. "
            "Name the column, or remove the cell. If a comma within a number or a name "
            "parted it, put that in quotes."
        )
    return table.loc[rows].drop(columns=empty)


def _split(
    parts: Iterator[Any], numerals: Numerals, wanted: Any, ignore: Sequence[str]
) -> tuple[NDArray[Any], list[str], Any, list[str] | None]:
    """The inputs as one array, their names, the answers as text, and the IDs."""
    import pandas as pd

    blocks, answers, ids = [], [], []
    for table in parts:
        unwanted = [ignore] if isinstance(ignore, str) else ignore
        kept = table.drop(columns=[find_column(list(table), name) for name in unwanted])
        wanted = _label_column(list(kept)) if wanted is None else wanted
        _refuse_summary(table)
        inputs, found, some_ids = split_table(kept, wanted)
        blocks.append(numerals.read(inputs))
        answers.append(found)
        ids += some_ids or []
        # Joining the parts will take as much again.
        check_fits("The table", sum(b.size for b in blocks), "Read less, with nrows=.")
    if not blocks:
        raise ValueError("It has a header, but no rows under it.")
    found = None if wanted is None else pd.concat(answers)
    array, columns = np.concatenate(blocks), list(inputs.columns)
    if "index" in columns and len(array) > 2:
        _refuse_row_numbers(array[:, columns.index("index")])
    return array, columns, found, ids or None


def _label_column(names: list[str]) -> str | None:
    found = [name for name in names if name.casefold() in LABELS]
    if len(found) > 1:
        raise ValueError(
            f"Each of the columns {listed(found)} may hold the answers. Say which, "
            "with labels= or targets=."
        )
    return found[0] if found else None


def _as_labels(cells: Any, classes: list[str] | None) -> Any:
    """Plain numbers count the classes. Anything else, such as 007 or -1, names them."""
    words = cells.fillna("").map(lambda cell: str(cell).strip())
    is_number = words.str.fullmatch(r"(0|[1-9]\d*)([.,]\d+)?")
    if not is_number.all() or set(words) <= set(classes or []):
        return words
    return words.str.replace(",", ".").astype(float)


def _refuse_summary(table: Any) -> None:
    for cell in table.iloc[-1]:
        is_word = isinstance(cell, str) and SUMMARY.fullmatch(cell)
        if is_word and (table == cell).to_numpy().sum() == 1:  # or it is a class
            raise ValueError(
                f"{table.index.name.title()} {table.index[-1]} sums up the others "
                f"({cell!r}), and is no example. Delete it, or give skipfooter=1."
            )


def _refuse_row_numbers(column: NDArray[Any]) -> None:
    if not (column % 1).any() and len(np.unique(column)) == len(column):
        raise ValueError(
            "The column 'index' may number the rows, or be an input. Leave it out with "
            "ignore=['index'], or rename it."
        )


def _as_pictures(
    pixels: NDArray[Any],
    shape: tuple[int, ...],
    columns: list[str],
    scale: float | None,
) -> NDArray[Any]:
    if np.prod(shape) != pixels.shape[1]:
        raise ValueError(
            f"shape={shape} needs {np.prod(shape):,} columns of pixels, but there are "
            f"{pixels.shape[1]:,}: {listed(columns)}. Name any that is not a pixel in "
            "labels= or ignore=."
        )
    lowest, highest = pixels.min(), pixels.max()
    if scale is None and lowest >= 0 and highest > 1.001:  # text has no type to go by
        as_bytes = pixels.clip(max=255).astype(np.uint8)
        if highest < 64 or not np.array_equal(as_bytes, pixels):
            raise ValueError(
                f"The pixels run from {lowest:g} to {highest:g}. Give the value of "
                "white as scale=."
            )
        pixels = as_bytes
    # Names such as pixel7 or 2x5 give each pixel's place, whatever the file's order.
    places = [[int(n) for n in re.findall(r"\d+", name)] for name in columns]
    is_numbered = len({re.sub(r"\d+", "#", name) for name in columns}) == 1
    order = sorted(range(len(columns)), key=places.__getitem__)
    if is_numbered and order != sorted(order):
        pixels = pixels[:, order]
    return channels_first(pixels.reshape(-1, *np.atleast_1d(shape)))
