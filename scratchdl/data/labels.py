"""From labels, class names and real targets to tensors and a list of names."""

import unicodedata
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scratchdl._arrays import to_array
from scratchdl._targets import IGNORED
from scratchdl._util import listed
from scratchdl.data.inputs import check_finite, place_of, to_numbers
from scratchdl.data.names import positions

MAX_CLASSES = 100_000
BLANKS = "", "NAN", "NA", "N/A", "<NA>", "NULL"
IF_A_CLASS = "If that is the name of a class, list them all in classes=."


def to_names(classes: Any) -> list[str]:
    """The names in the order of their numbers, from a list or a dict either way up."""
    if isinstance(classes, str | set | frozenset | Integral):
        raise TypeError(
            "classes takes the names in the order of their numbers, such as "
            f"['cat', 'dog'], not {classes!r:.60}."
        )
    if not isinstance(classes, Mapping):
        return [str(name) for name in classes]
    ways = [list(classes.items()), [(v, k) for k, v in classes.items()]]
    # Integers are the numbers if either side has them. From JSON they come as text.
    ways.sort(key=lambda pairs: not all(isinstance(i, Integral) for i, _ in pairs))
    for pairs in ways:
        named = {int(i): str(name) for i, name in pairs if str(i).isdecimal()}
        if named and len(named) == len(classes) and max(named) < MAX_CLASSES:
            return [named.get(i, str(i)) for i in range(max(named) + 1)]
    raise ValueError(
        "A dict of classes must pair each name with a number of its own, as in "
        f"{{'cat': 0, 'dog': 1}}, not {classes!r:.60}."
    )


def to_labels(given: Any, names: list[str] | None) -> tuple[Tensor, list[str] | None]:
    """Int64 of shape (n,), and the names. Text is a name, and a number is an index."""
    array = to_array(given, "labels")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.dtype.kind not in "biuf" and array.ndim == 1 and not _are_numbers(array):
        array, names = _from_text(array, names, given)
    if array.dtype.kind == "U":
        raise ValueError(
            "Labels at each position must be integers. Give their names as classes=."
        )
    array = to_numbers(array, "labels").astype(np.float64)
    if is_one_hot(array):
        array = array.argmax(1)
    if array.ndim != 1:
        raise ValueError(
            f"Labels of shape {array.shape} are neither class indices, shape (n,), "
            "nor one-hot rows with exactly one 1 each. Give one class for each "
            "example, or targets= for real values. For several labels at once, use "
            'targets= with loss="binary_cross_entropy".'
        )
    for is_bad, fault in (
        (~np.isfinite(array), "is missing (NaN or infinite). Drop that example"),
        (array != array.round(), "is not a whole number. For those, use targets="),
        (
            (array < 0) & (array != IGNORED),
            "is negative. Number the classes from 0, or give them as text",
        ),
        (
            array >= MAX_CLASSES,
            f"is past the limit of {MAX_CLASSES:,} classes. For real "
            "values, use targets=",
        ),
    ):
        if is_bad.any():
            first = int(is_bad.argmax())
            place = _place(given, first)
            raise ValueError(f"Label {array[first]:g}, of {place}, {fault}.")
    return torch.from_numpy(array.astype(np.int64)), names


def to_targets(given: Any) -> Tensor:
    """Float32 of shape (n, ...), unscaled."""
    if hasattr(given, "to_frame"):  # so that a bad cell is named by row and column
        array = to_numbers(given.to_frame(), "targets")[:, 0]
    else:
        array = to_numbers(given, "targets")
    check_finite(array, "The target of example")
    return torch.from_numpy(np.require(array, np.float32, ["C", "W"]))


def is_one_hot(array: NDArray[Any]) -> bool:
    is_binary = array.ndim == 2 and np.isin(array, (0, 1)).all()
    return bool(is_binary and (array.sum(1) == 1).all())


def renumbered(
    labels: Tensor, numbers: Tensor, own: list[str], known: list[str]
) -> Tensor:
    """`numbers` has the place in `known` of each of the `own` names, or -1."""
    new = numbers.to(labels.device)[labels.clamp(min=0)].where(
        labels != IGNORED, IGNORED
    )
    if (is_unknown := new == -1).any():
        unknown = [own[i] for i in sorted(set(labels[is_unknown].tolist()))]
        raise ValueError(
            f"The data has {listed(unknown)}, but the known classes are "
            f"{listed(known)}. Leave those examples out with data.take(rows) or, if "
            "the names are only spelled differently, set data.classes to the known "
            "spelling."
        )
    return new


def _are_numbers(cells: NDArray[Any]) -> bool:
    return all(isinstance(cell, Real) for cell in cells)


def _from_text(
    array: NDArray[Any], names: list[str] | None, given: Any
) -> tuple[NDArray[Any], list[str]]:
    """Each word's number: its place among the names, or else among the sorted words."""
    array = np.char.decode(array) if array.dtype.kind == "S" else array
    cells = ["" if cell is None else str(cell).strip() for cell in array.tolist()]
    cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    unique, which = np.unique(cells, return_inverse=True)
    words: list[str] = unique.tolist()

    def refuse(is_bad: list[bool], fault: str, remedy: str) -> None:
        if (rows := np.flatnonzero(np.array(is_bad)[which])).size:
            word, place = words[which[rows[0]]], _place(given, rows[0])
            raise ValueError(f"The label of {place} is {word!r:.40}, {fault}. {remedy}")

    if names is not None:
        found = positions(words, names)
        remedy = f"They are {listed(names)}. Mend it, or add it to them."
        refuse([i < 0 for i in found], "which is not among the classes", remedy)
        return np.array(found)[which], names
    # Spreadsheets write #N/A, #REF! and the like.
    is_blank = [word.upper() in BLANKS or word.startswith("#") for word in words]
    remedy = f"Drop such examples, as pandas' dropna does. {IF_A_CLASS}"
    refuse(is_blank, "so it is missing", remedy)
    is_word = [not word.isdecimal() for word in words]
    if 0 < np.array(is_word)[which].mean() < 0.25 and not words[0].startswith("-"):
        refuse(is_word, "though the rest are numbers", f"Mend it. {IF_A_CLASS}")
    # The letters a and A may be two classes. Cat and cat are more likely one.
    plain = [unicodedata.normalize("NFKC", w).casefold().rstrip(".") for w in words]
    first = dict(zip(plain[::-1], words[::-1], strict=True))
    is_twin = [len(p) > 1 and first[p] != w for p, w in zip(plain, words, strict=True)]
    remedy = f"Spell them alike. {IF_A_CLASS}"
    refuse(is_twin, "which others spell in another way", remedy)
    return which, words


def _place(labels: Any, row: int) -> str:
    if hasattr(labels, "to_frame") and labels.name is not None:
        return place_of(labels, row, labels.name)
    return f"example {row}"
