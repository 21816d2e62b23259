"""Cutting whole data, in whatever holds it, into batches to measure a model on."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from scratchdl.data.batches import Batches
from scratchdl.data.dataset import Dataset
from scratchdl.data.readers.sources import gather, is_pair_of_arrays, pick_keys
from scratchdl.data.reading import Reading

MOST_ROWS = 1000
MOST_VALUES = 800_000  # a thousand digits, or sixteen colour photos of 128 x 128
MOST_TOKENS = 4096  # each becomes a score for every class


def rows_at_once(example: Tensor, at_most: int | None = None) -> int:
    """How many such inputs to take together, so that memory stays flat."""
    room = MOST_VALUES if example.is_floating_point() else MOST_TOKENS
    fitting = room // max(1, example.numel())
    return max(1, min(fitting, MOST_ROWS, at_most or MOST_ROWS))


def cut(data: Any, reading: Reading, at_most: int | None) -> tuple[Any, Any]:
    """The batches, and what holds their class names. Given batches stay as they are."""
    if isinstance(data, Batches):
        data = data.dataset
    elif not _is_tensors_or_batches(data):
        data = _read_whole(data, reading)
    match data:
        case Dataset():
            images, targets = data.images, data.targets
        case (Tensor() as images, Tensor() as targets):
            if len(images) != len(targets):
                raise ValueError(
                    f"The lengths differ: {len(images)} images but {len(targets)} "
                    "labels. Give one label for each image."
                )
        case torch.utils.data.Dataset() if not isinstance(data, IterableDataset):
            first = _first_of(data)
            size = rows_at_once(first[0], at_most) if first else at_most or MOST_ROWS
            return DataLoader(data, size), data
        case _:
            return data, data
    size = rows_at_once(images[:1], at_most)
    starts = range(0, len(images), size)
    return ((images[i : i + size], targets[i : i + size]) for i in starts), data


def _read_whole(data: Any, reading: Reading) -> Dataset:
    """As `Dataset(data)`, but with the inputs read as `predict` would read them."""
    parts = gather(data, None, None)
    inputs = parts.inputs
    if not _is_ready(inputs) or not inputs.is_floating_point():
        inputs = reading.read(inputs)
    if parts.are_real:
        whole = Dataset(inputs, targets=parts.answers, scale=1)
    else:
        whole = Dataset(inputs, parts.answers, parts.names, scale=1)
    if reading.form is not None:  # which Dataset might have made floats, or pictures
        whole.images = inputs
    return whole


def _is_tensors_or_batches(data: Any) -> bool:
    if is_pair_of_arrays(data):
        return _is_ready(data[0]) and isinstance(data[1], Tensor)
    if isinstance(data, torch.utils.data.Dataset):
        return isinstance(data, Dataset | IterableDataset) or _gives_tensors(data)
    if isinstance(data, Mapping) or hasattr(data, "iloc"):
        return False
    return _is_batch(_first_of(data))


def _first_of(data: Any) -> Any:
    is_indexed = hasattr(data, "__getitem__") and hasattr(data, "__len__")
    return data[0] if is_indexed and len(data) else None


def _is_ready(images: Any) -> bool:
    return isinstance(images, Tensor) and images.dtype != torch.uint8


def _gives_tensors(examples: Any) -> bool:
    first = _first_of(examples)
    return first is None or (isinstance(first, tuple | list) and _is_ready(first[0]))


def _is_batch(row: Any) -> bool:
    match row:
        case Mapping():
            answers = row.get(pick_keys(row)[1])
        case (_, answers):
            pass
        case _:
            return True  # or no data at all, which the feed will say
    return getattr(answers, "ndim", 0) > 0 or isinstance(answers, list)
