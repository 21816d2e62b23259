"""Matching a model's classes and columns to those of some data, by name."""

import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from scratchdl.protocols import Examples

# Noted on the labels of a slice, which is a plain pair that has no other place for it.
CLASS_NAMES = "class_names"


def listed(names: Sequence[object], most: int = 6) -> str:
    shown = ", ".join(f"{name!r:.40}" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def are_bare_numbers(names: Sequence[str]) -> bool:
    return all(name == str(i) for i, name in enumerate(names))


def is_dataset(data: Any) -> bool:
    """Whether it is an sd.Dataset, whose own file imports this one."""
    return isinstance(data, Examples)


def origin_of(data: Any) -> Any:
    """The sd.Dataset within any Subset, Batches or DataLoader, or else None."""
    while not is_dataset(data) and hasattr(data, "dataset"):
        data = data.dataset
    return data if is_dataset(data) else None


def names_of(data: Any) -> list[str] | None:
    """The classes that the labels count through, if anything in the data names them."""
    if isinstance(data, tuple | list):
        return getattr(data[1], CLASS_NAMES, None) if len(data) == 2 else None
    if is_dataset(data):  # its default, a number for each class, names nothing
        is_named = data._has_names or not are_bare_numbers(data.classes)
        return [str(name) for name in data.classes] if is_named else None
    if isinstance(data, torch.utils.data.ConcatDataset):
        first, *others = map(names_of, data.datasets)
        if any(first and other and other != first for other in others):
            raise ValueError(
                "The joined data sets differ in their classes, so their labels do too. "
                "Make each with sd.Dataset(part, classes=all_the_names) first."
            )
        return first
    if (classes := getattr(data, "classes", None)) is None:  # a Subset or a loader?
        return names_of(data.dataset) if hasattr(data, "dataset") else None
    names = [str(name) for name in classes]
    change = getattr(data, "target_transform", None)
    return names if change is None else _names_after(change, names)


def _names_after(change: Any, names: list[str]) -> list[str] | None:
    """torchvision leaves the names as they were when a transform renumbers labels."""
    try:
        labels = [torch.as_tensor(change(i), device="cpu") for i in range(len(names))]
        new = [int(label.argmax() if label.numel() > 1 else label) for label in labels]
    except (LookupError, RuntimeError, TypeError, ValueError):
        return None
    renamed = {i: name for i, name in zip(new, names, strict=True) if i >= 0}
    if len(set(new)) < len(new) or sorted(renamed) != list(range(len(renamed))):
        return None
    return [renamed[i] for i in range(len(renamed))]


def positions(names: Sequence[str], known: Sequence[str]) -> list[int]:
    """Where each name is among the known, or -1. MNIST's "7 - seven" is also "7"."""

    def spellings(name: object) -> tuple[str, str]:
        exact = unicodedata.normalize("NFC", str(name))  # macOS stores é in two parts
        number, _, word = exact.partition(" - ")
        return exact, (number if word and number.isdigit() else exact).casefold()

    exact: dict[str, int] = {}
    loose: dict[str, int] = {}
    for i, (full, short) in enumerate(map(spellings, known)):
        exact.setdefault(full, i)
        loose[short] = -1 if short in loose else i
    return [exact.get(a, loose.get(b, -1)) for a, b in map(spellings, names)]


def any_moved(found: list[int]) -> bool:
    """Whether the names that do match rule out pairing all of them in order."""
    return any(0 <= j != i for i, j in enumerate(found))


def renumbering(names: list[str] | None, known: list[str] | None) -> Tensor | None:
    """For each of the data's classes, the model's. None if labels stay as they are."""
    if not names or not known or names == list(known[: len(names)]):
        return None
    found = positions(names, known)
    if min(found) >= 0:
        return torch.tensor(found, device="cpu")
    if are_bare_numbers(known) and not any_moved(found):
        return None
    unknown = [name for name, i in zip(names, found, strict=True) if i < 0]
    fault = f"The data has {listed(unknown)}, but the model knows {listed(known)}."
    if len(names) != len(known) or any_moved(found):
        raise ValueError(
            f"{fault} Leave out the classes that it does not know or, if they are only "
            "spelled differently, set data.classes to the model's spelling."
        )
    warnings.warn(
        f"{fault} They were paired in order. If that is right, set data.classes = "
        "model.classes.",
        stacklevel=2,
    )
    return None


def column_names(table: Any) -> list[str] | None:
    is_table = hasattr(table, "iloc") and table.ndim == 2
    if not is_table or not all(isinstance(name, str) for name in table.columns):
        return None
    return [name.strip() for name in table.columns]


def column_order(names: list[str] | None, known: list[str] | None) -> list[int] | None:
    """Which of a table's columns the model reads. None for all of them, in order."""
    if not names or not known or names == known:
        return None
    found = positions(known, names)
    if min(found) >= 0 and len(set(found)) == len(found):
        return found
    missing = [name for name, i in zip(known, found, strict=True) if i < 0]
    fault = (
        f"The model was trained on columns that this table lacks: {listed(missing)}."
    )
    if len(names) != len(known) or any_moved(found):
        raise ValueError(
            f"{fault} It has {listed(names)}. Add or rename them. After "
            "pd.get_dummies, use .reindex(columns=train_set.columns, fill_value=0)."
        )
    warnings.warn(
        f"{fault} The columns were paired in order. Rename them to match by name.",
        stacklevel=2,
    )
    return None
