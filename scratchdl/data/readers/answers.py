"""Turning a user's labels, class names and targets into tensors and a list."""

import re
import unicodedata
import warnings
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scratchdl._arrays import to_array
from scratchdl._ranges import channels_first
from scratchdl.data.names import any_moved, listed, positions
from scratchdl.data.readers.numbers import is_numeric, place_of, to_numbers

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


def to_labels(labels: Any, names: list[str] | None) -> tuple[Tensor, list[str] | None]:
    """Int64 indices of shape (n,), and the names, which the labels may be."""
    array = to_array(labels, "labels")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.dtype.kind == "S":
        array = np.char.decode(array)
    if array.ndim == 1 and array.dtype.kind not in "biuf" and not _are_numbers(array):
        array, names = _from_text(array, names, labels)
    array = to_numbers(array, "labels")
    if is_one_hot(array):
        array = array.argmax(1)
    if array.ndim != 1:
        raise ValueError(
            f"Labels of shape {array.shape} are neither class indices, shape (n,), "
            "nor one-hot rows with exactly one 1 each. Give one class for each image, "
            "or targets= for real values."
        )
    array = array.astype(np.float64)
    for is_bad, fault in (
        (~np.isfinite(array), "is missing (NaN or infinite). Drop that example"),
        (array != array.round(), "is not a whole number. For those, use targets="),
        (array < 0, "is negative. Number the classes from 0, or give them as text"),
        (
            array >= MAX_CLASSES,
            f"is past the limit of {MAX_CLASSES:,} classes. For real "
            "values, use targets=",
        ),
    ):
        if is_bad.any():
            first = int(is_bad.argmax())
            place = _place(labels, first)
            raise ValueError(f"Label {array[first]:g}, of {place}, {fault}.")
    return torch.from_numpy(array.astype(np.int64)), names


def renumbered(labels: Tensor, own: list[str], wanted: list[str]) -> Tensor:
    """Labels that count through `wanted`, unless those are simply new names."""
    found, used = positions(own, wanted), np.unique(labels.numpy()).tolist()
    unknown = [own[i] for i in used if i < len(own) and found[i] < 0]
    if not unknown and max(used, default=0) < len(own):
        return torch.tensor(found, device="cpu")[labels]
    if unknown and any_moved(found):
        raise ValueError(
            f"The data has {listed(unknown)}, which is not among the classes "
            f"{listed(wanted)}. Add it to them, or leave out its examples."
        )
    return labels


def is_one_hot(array: NDArray[Any]) -> bool:
    is_binary = array.ndim == 2 and np.isin(array, (0, 1)).all()
    return bool(is_binary and (array.sum(1) == 1).all())


def are_real_values(answers: Any) -> bool:
    """For answers that come unannounced, as the second of each pair does."""
    array = to_array(answers, "labels")
    if array.dtype.kind != "f" or is_one_hot(array):
        return False
    is_whole = np.array_equal(array, array.round(), equal_nan=True)
    return array.size > len(array) or not is_whole


def to_targets(values: Any) -> Tensor:
    """Float32 of shape (n, ...), unscaled."""
    if hasattr(values, "to_frame"):  # so that a bad cell is named by row and column
        array = to_numbers(values.to_frame(), "targets")[:, 0]
    else:
        array = to_numbers(values, "targets")
    if array.ndim == 0 or array.size == 0:
        raise ValueError("The targets are empty. Give one or more for each example.")
    if array.ndim == 4:
        array = channels_first(array)
    targets = torch.from_numpy(np.require(array, np.float32, ["C", "W"]))
    is_finite = targets.isfinite().reshape(len(targets), -1).all(dim=1)
    if not is_finite.all():
        raise ValueError(
            f"The target of example {int(is_finite.int().argmin())} is missing (NaN or "
            "infinite). Drop that example."
        )
    return targets


def _are_numbers(cells: NDArray[Any]) -> bool:
    return all(isinstance(cell, Real) for cell in cells)


def _from_text(
    array: NDArray[Any], names: list[str] | None, labels: Any
) -> tuple[NDArray[Any], list[str] | None]:
    """Each word's number. Words that are all class indices already stay those."""
    cells = [unicodedata.normalize("NFC", str(cell).strip()) for cell in array.tolist()]
    unique, which = np.unique(cells, return_inverse=True)
    words: list[str] = unique.tolist()

    def refuse(is_bad: Any, fault: str, remedy: str) -> None:
        if (rows := np.flatnonzero(np.array(is_bad, bool)[which])).size:
            word, place = words[which[rows[0]]], _place(labels, rows[0])
            raise ValueError(f"The label of {place} {fault.format(word)}. {remedy}")

    if names is not None and min(found := positions(words, names), default=0) >= 0:
        return np.array(found)[which], names
    has_none = any(cell is None for cell in array.tolist())
    is_blank = [w.upper() in BLANKS or (has_none and w == "None") for w in words]
    refuse(
        is_blank,
        "is missing ({!r})",
        f"Drop such examples, as pandas' dropna does. {IF_A_CLASS}",
    )
    is_number = np.array([is_numeric(word) for word in words])
    is_padded = any(re.fullmatch(r"0\d+", word) for word in words)
    if names is None and is_padded and all(map(str.isdecimal, words)):
        return _from_codes(words, which)
    if is_number.all() and not any(word.startswith("-") for word in words):
        return unique.astype(np.float64)[which], names
    if names is not None:
        remedy = f"They are {listed(names)}. Mend it, or add it to them."
        refuse(np.less(found, 0), "is {!r:.40}, which is not among the classes", remedy)
    remedy = f"Mend it. {IF_A_CLASS}"
    is_error = [word.startswith("#") for word in words]  # as spreadsheets write them
    refuse(is_error, "should be a class, not {!r:.40}", remedy)
    if is_number[which].mean() > 0.75:
        refuse(~is_number, "should be a number like the rest, not {!r:.40}", remedy)
    if is_number.all() and not all(float(word).is_integer() for word in words):
        return unique.astype(np.float64)[which], None
    _warn_of_twins(words)
    return which, words


def _from_codes(words: list[str], which: Any) -> tuple[NDArray[Any], list[str]]:
    """Zeros in front are kept. 01 to 12 count the classes, and 02134 is just a name."""
    if (width := len(words[0])) > 3 or any(len(word) != width for word in words):
        return which, words
    numbers = np.array(words).astype(np.int64)
    return numbers[which], [f"{i:0{width}}" for i in range(numbers.max() + 1)]


def _warn_of_twins(words: list[str]) -> None:
    """The letters a and A may be two classes. Cat and cat are likely one."""
    seen: dict[str, str] = {}
    for word in words:
        plain = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
        if len(plain) > 1 and seen.setdefault(plain, word) != word:
            warnings.warn(
                f"{seen[plain]!r} and {word!r} count as two classes. If they are one, "
                "spell them alike. If not, list all the names in classes=.",
                stacklevel=6,
            )


def _place(labels: Any, row: int) -> str:
    if hasattr(labels, "to_frame") and labels.name is not None:
        return place_of(labels, row, labels.name)
    return f"example {row}"
