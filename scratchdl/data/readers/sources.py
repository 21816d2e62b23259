"""Finding the inputs and the answers in whatever holds both."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from scratchdl._arrays import to_array
from scratchdl._checks import refuse_path
from scratchdl.data.names import column_names, is_dataset, listed, names_of, origin_of
from scratchdl.data.readers.answers import are_real_values
from scratchdl.data.readers.inputs import TOO_LARGE
from scratchdl.data.readers.memory import check_fits
from scratchdl.data.readers.tables import LABELS, find_column, pandas, split_table
from scratchdl.data.readers.vision import as_it_should_look

INPUTS = "image", "images", "img", "pixel_values", "pixels", "data", "inputs", "x"


@dataclass
class Parts:
    inputs: Any
    answers: Any = None
    names: Any = None
    ids: list[str] | None = None
    are_real: bool = False  # the answers, as opposed to labels
    origin: Any = None  # the sd.Dataset that they come from, if any


def gather(source: Any, labels: Any, targets: Any) -> Parts:
    """The answers are given, or are in a column that is named, or are looked for."""
    given = labels if targets is None else targets
    if given is not None and not _names_columns(given, source):
        name = getattr(given, "name", None)
        if isinstance(name, str) and name in (column_names(source) or []):
            warnings.warn(
                f"The inputs include the column {name!r}, so the model is shown the "
                "answers. Give that column's name in place of its values.",
                stacklevel=3,
            )
        origin = source if is_dataset(source) else None
        inputs = source if origin is None else origin.images
        return Parts(inputs, given, are_real=targets is not None, origin=origin)
    parts = take_apart(source, given)
    parts.origin = origin_of(source)
    if parts.answers is None and given is not None:
        raise ValueError(f"{given!r} can name no column: this data has none.")
    if given is not None:
        parts.are_real = targets is not None
    elif parts.origin is not None:
        parts.are_real = not parts.origin.classes
    elif parts.answers is not None:
        parts.are_real = are_real_values(parts.answers)
    return parts


def _names_columns(given: Any, source: Any) -> bool:
    if isinstance(given, list) and hasattr(source, "iloc") and source.ndim == 2:
        return all(isinstance(name, str) and name in source for name in given)
    return isinstance(given, str)


def take_apart(source: Any, column: Any) -> Parts:
    refuse_path(source)
    if is_dataset(source):
        answers = getattr(source, "labels", source._real_targets)
        return Parts(source.images, answers, names_of(source), source.ids)
    if hasattr(source, "iloc") and source.ndim == 2:
        if len(source) and any(map(_axes, source.iloc[0])):  # an image in each cell
            return _from_columns(source.to_dict("list"), column)
        inputs, answers, ids = split_table(source, column)
        return Parts(inputs, answers, ids=ids)
    if isinstance(source, Mapping):
        return _from_columns(source, column)
    if hasattr(source, "__array__"):
        return Parts(source)
    if is_pair_of_arrays(source):
        return Parts(source[0], source[1], names_of(source))
    if isinstance(source, torch.utils.data.TensorDataset) and len(source.tensors) == 2:
        return Parts(source.tensors[0], source.tensors[1])
    if hasattr(source, "batch_size") and hasattr(source, "dataset"):
        return take_apart(source.dataset, column)
    return _from_rows(source, column)


def pick_keys(row: Mapping[Any, Any], column: Any = None) -> tuple[Any, Any]:
    """Which keys of a dict hold the inputs and the answers. Either may be None."""
    keys = list(row)
    answers = find_column(keys, column, (*LABELS, "y"))
    inputs = find_column(keys, None, INPUTS)
    if inputs is None and len(keys) == 1 + (answers is not None):
        inputs = next(key for key in keys if key != answers)
    return inputs, answers


def _from_columns(columns: Mapping[Any, Any], column: Any) -> Parts:
    inputs, answers = pick_keys(columns, column)
    if inputs is None or _axes(columns[inputs]) < 2:
        if all(_axes(values) == 1 for values in columns.values()):
            return take_apart(pandas().DataFrame(dict(columns)), column)
        raise ValueError(
            f"Cannot tell the inputs among the dict's keys {listed(list(columns))}. "
            "Pick what you need, as in sd.Dataset(data['x_train'], data['y_train'])."
        )
    found = None if answers is None else columns[answers]
    is_named = found is not None and np.asarray(found).dtype.kind in "iu"
    names = columns.get("target_names") if is_named else None  # scikit-learn's
    return Parts(columns[inputs], found, names)


def _from_rows(source: Any, column: Any) -> Parts:
    rows, count = _each_row(as_it_should_look(source))
    first, names = next(rows, None), names_of(source)
    if first is None:
        raise ValueError("The data is empty. Give at least one image.")
    rows, keys = chain([first], rows), (0, 1)
    if isinstance(first, Mapping):
        keys = pick_keys(first, column)
        if not any(map(_axes, first.values())):
            return take_apart(pandas().DataFrame(rows), column)
        if keys[0] is None:
            raise ValueError(
                f"The rows are dicts with the keys {listed(list(first))}. Name the one "
                "that holds the inputs 'image', or give (image, label) pairs."
            )
        feature = getattr(source, "features", {}).get(keys[1])  # Hugging Face's
        names = getattr(feature, "names", names)
    elif not _is_example(first, source):
        return Parts(stack(rows, count))
    elif len(first) > 2:
        raise ValueError(
            f"Each example has {len(first)} parts. Give (image, label) pairs."
        )
    answers = []

    def each_input() -> Iterable[Any]:
        for row in rows:
            if keys[1] is not None and len(row) > 1:
                answer = row[keys[1]]
                answers.append(_array(answer) if hasattr(answer, "ndim") else answer)
            yield row[keys[0]]

    return Parts(stack(each_input(), count), answers or None, names)


def stack(examples: Iterable[Any], count: int) -> NDArray[Any]:
    """One array of all the examples. The first shows whether they will fit."""
    arrays: list[NDArray[Any]] = []
    for array in map(_array, examples):
        if not arrays:
            what = f"{count:,} examples of shape {array.shape}"
            check_fits(what, count * array.size * (4 + array.itemsize) // 4, TOO_LARGE)
        elif array.shape != arrays[0].shape:
            raise ValueError(
                f"The images differ in size: example 0 has shape {arrays[0].shape}, "
                f"and example {len(arrays)} has {array.shape}. Bring all to one size "
                "and colour mode. If these are whole sets or batches, give just one."
            )
        arrays.append(array)
    return np.array(arrays)


def _array(example: Any) -> NDArray[Any]:
    if getattr(example, "mode", None) == "P":  # its numbers index a palette
        example = example.convert("RGB")
    return to_array(example, "images")


def _each_row(source: Any) -> tuple[Any, int]:
    is_stream = isinstance(source, torch.utils.data.IterableDataset)
    if hasattr(source, "__len__") and hasattr(source, "__getitem__") and not is_stream:
        return (source[i] for i in range(len(source))), len(source)
    if not isinstance(source, Iterable):
        raise TypeError(
            f"A {type(source).__name__} is not data. Give arrays, as in "
            "sd.Dataset(images, labels), a table, or a torch data set."
        )
    rows = list(source)
    return iter(rows), len(rows)


def _axes(value: Any) -> int:
    if isinstance(value, list | tuple):
        return 1 + (_axes(value[0]) if value else 0)
    return 2 if isinstance(value, Image.Image) else getattr(value, "ndim", 0)


def _is_example(row: Any, source: Any = None) -> bool:
    """Whether it is an input with its answer, rather than a row of numbers."""
    if not isinstance(row, list | tuple) or not row:
        return False
    if isinstance(source, torch.utils.data.Dataset):
        return isinstance(row, tuple) or _axes(row[0]) > 0
    return _axes(row[0]) > _axes(row[-1])


def is_pair_of_arrays(source: Any) -> bool:
    if not isinstance(source, list | tuple) or len(source) != 2:
        return False
    inputs, answers = source
    if _is_example(inputs) or not _axes(answers):
        return False
    is_tuple = isinstance(source, tuple)
    return _axes(inputs) > _axes(answers) or (is_tuple and hasattr(inputs, "ndim"))
