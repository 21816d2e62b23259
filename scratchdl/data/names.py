"""Finding classes and columns by their names."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from scratchdl._util import listed
from scratchdl.data.inputs import is_table

# id, image_id, PassengerId, and what pandas calls an index that was written out.
ID = re.compile(r"(?i:(.*[ _.-]|image)?id)|.*[a-z]I[dD]|Unnamed: 0")


def positions(names: Sequence[object], known: Sequence[object]) -> list[int]:
    """Where each name is among the known, or -1. Case counts only between twins.

    MNIST's "7 - seven" is also "7".
    """

    def spellings(name: object) -> tuple[str, str]:
        exact = unicodedata.normalize("NFC", str(name).strip())  # macOS splits an é
        number, _, word = exact.partition(" - ")
        return exact, (number if word and number.isdigit() else exact).casefold()

    exact: dict[str, int] = {}
    loose: dict[str, int] = {}
    for i, (full, short) in enumerate(map(spellings, known)):
        exact.setdefault(full, i)
        loose[short] = -1 if short in loose else i
    return [exact.get(a, loose.get(b, -1)) for a, b in map(spellings, names)]


def column_names(table: Any) -> list[str] | None:
    if not is_table(table) or not all(isinstance(name, str) for name in table.columns):
        return None
    return [name.strip() for name in table.columns]


def find_column(names: Sequence[Any], wanted: Any) -> Any:
    """The name as the table spells it."""
    if (place := positions([wanted], names)[0]) < 0:
        raise ValueError(
            f"There is no column {wanted!r}. The columns are {listed(names, 15)}."
        )
    return names[place]


def id_columns(names: Sequence[Any]) -> list[Any]:
    """One that the author named comes before a row number that pandas wrote."""
    found = [name for name in names if ID.fullmatch(str(name).strip())]
    return sorted(found, key=lambda name: name == "Unnamed: 0")


def split_table(table: Any, wanted: Any) -> tuple[Any, Any, list[str] | None]:
    """The inputs, the answers and the IDs. `wanted` is a column, a list, or None."""
    names = list(table.columns)
    chosen: Any
    if isinstance(wanted, list):
        taken = chosen = [find_column(names, name) for name in wanted]
    else:
        chosen = None if wanted is None else find_column(names, wanted)
        taken = [] if wanted is None else [chosen]
    ids = [name for name in id_columns(names) if name not in taken]
    return (
        table.drop(columns=taken + ids),
        table[chosen] if taken else None,
        [str(value).strip() for value in table[ids[0]]] if ids else None,
    )


def take_answers(table: Any, answers: Any) -> tuple[Any, Any, list[str] | None]:
    """The same, where the answers may also be given as values."""
    is_list = isinstance(answers, list) and all(isinstance(a, str) for a in answers)
    if answers is None or isinstance(answers, str):
        return split_table(table, answers)
    if is_list and all(name in table for name in answers):
        return split_table(table, answers)
    names = answers.columns if is_table(answers) else [getattr(answers, "name", None)]
    shown = [name for name in names if isinstance(name, str) and name in table]
    if shown and answers is not table:
        raise ValueError(
            f"The inputs include the column {shown[0]!r}, so the model would be shown "
            "the answers. Give that column's name in place of its values."
        )
    if ids := id_columns(list(table.columns)):
        raise ValueError(
            f"The inputs include {ids[0]!r}, which looks like an ID and could give the "
            "answers away. Drop that column, or rename it if it is a real input."
        )
    index = answers.index if hasattr(answers, "iloc") else table.index
    if not index.equals(table.index) and set(index) == set(table.index):
        raise ValueError(
            "The inputs and the answers have the same index in different orders. "
            "Give answers.loc[inputs.index] to pair them by it, or "
            "answers.to_numpy() to pair them by position."
        )
    return table, answers, None
