"""Telling a table's inputs from its answers and its IDs, by the columns' names."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

from scratchdl.data.names import listed

LABELS = "label", "labels", "class", "target", "fine_label", "fine_labels"
# id, image_id, PassengerId, and what pandas calls an index that was written out.
ID = re.compile(r"(?i:(.*[ _.-]|image)?id|index)|.*[a-z]I[dD]|Unnamed: 0")


def pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError("Tables need pandas. Run: pip install pandas") from None
    return pandas


def find_column(names: Sequence[Any], wanted: Any, usual: Sequence[str] = ()) -> Any:
    """The name as the table spells it. With none wanted, any of the usual ones."""
    if wanted is not None and wanted in names:
        return wanted
    spelled = {_plain(name): name for name in reversed(names)}
    if wanted is None:
        return next((spelled[name] for name in usual if name in spelled), None)
    if _plain(wanted) not in spelled:
        raise ValueError(
            f"There is no column {wanted!r}. The columns are {listed(names, 15)}."
        )
    return spelled[_plain(wanted)]


def split_table(table: Any, wanted: Any) -> tuple[Any, Any, list[str] | None]:
    """The inputs, the answers and the IDs. `wanted` is a column, a list, or None."""
    names = list(table.columns)
    if isinstance(wanted, list):
        taken = chosen = [find_column(names, name) for name in wanted]
    else:
        chosen = label_column(names) if wanted is None else find_column(names, wanted)
        taken = [] if chosen is None else [chosen]
    ids = [name for name in id_columns(names) if name not in taken]
    return (
        table.drop(columns=taken + ids),
        table[chosen] if taken else None,
        [str(value).strip() for value in table[ids[0]]] if ids else None,
    )


def label_columns(names: Sequence[Any]) -> list[Any]:
    """Those that are named as answers usually are, the likeliest first."""
    found = [name for name in names if _plain(name) in LABELS]
    return sorted(found, key=lambda name: LABELS.index(_plain(name)))


def label_column(names: Sequence[Any]) -> Any:
    first, *others = label_columns(names) or [None]
    if others:
        warnings.warn(
            f"The column {first!r} was taken as the answers, and {listed(others)} as "
            "input. Say which holds the answers, with labels= or targets=.",
            stacklevel=4,
        )
    return first


def id_columns(names: Sequence[Any]) -> list[Any]:
    """One that the author named comes before a row number that pandas wrote."""
    found = [name for name in names if ID.fullmatch(str(name).strip())]
    return sorted(found, key=lambda name: name in ("Unnamed: 0", "index"))


def _plain(name: Any) -> str:
    return (name.decode() if isinstance(name, bytes) else str(name)).strip().casefold()
