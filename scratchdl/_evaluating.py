"""Running a model over data, in a way that changes neither."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from scratchdl._checks import check_is_model, loss_and_outputs
from scratchdl._feeding import Feed
from scratchdl._state import Snapshot, device_of, in_mode
from scratchdl.bridge.autograd import with_backprop
from scratchdl.data.batches import Batches
from scratchdl.data.dataset import Dataset
from scratchdl.data.names import names_of, renumbering
from scratchdl.data.readers.sources import is_pair_of_arrays, pick_keys
from scratchdl.protocols import Data, Evaluates

EVALUATION_BATCH_SIZE = 1000  # memory stays flat however large the data set is


def each_batch(model: Any, data: Data) -> Iterator[tuple[Tensor, Tensor]]:
    """The inputs and the targets, in the model's order and on its device."""
    check_is_model(model)
    device, is_empty = device_of(model), True
    with _shuffles_untouched(data):
        data = _in_memory_if_need_be(data)
        numbers = renumbering(names_of(data), getattr(model, "classes", None))
        for images, targets in Feed(model, _batches(data), numbers, data):
            is_empty = False
            yield images.to(device), targets.to(device)
    if is_empty:
        raise ValueError("The data is empty. Give at least one example to evaluate.")


def evaluate(model: Any, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """The loss and the outputs, from whichever method the model offers."""
    model = with_backprop(model)
    with in_mode(model, training=False):
        if _offers_evaluate(model):
            with torch.no_grad():
                return loss_and_outputs(model.evaluate(images, targets))
        before = Snapshot(model, list(model.parameters()), torch.default_generator)
        try:
            loss, outputs = loss_and_outputs(model.backprop(images, targets))
        finally:
            before.restore()
        return loss.detach(), outputs.detach()


def _offers_evaluate(model: Any) -> bool:
    """An `evaluate` that is inherited knows nothing of a `backprop` written later."""
    author = next((c for c in type(model).__mro__ if "backprop" in vars(c)), object)
    return issubclass(author, Evaluates)


def _in_memory_if_need_be(data: Any) -> Any:
    """Batches, and examples that are tensors already, are read as they come."""
    if isinstance(data, Batches):
        return data.dataset
    if is_pair_of_arrays(data):
        is_ready = _is_ready(data[0]) and isinstance(data[1], Tensor)
    elif isinstance(data, torch.utils.data.Dataset):
        is_ready = isinstance(data, Dataset | IterableDataset) or _gives_tensors(data)
    elif isinstance(data, Mapping) or hasattr(data, "iloc"):
        is_ready = False
    else:
        is_ready = _is_batch(_first_of(data))
    return data if is_ready else Dataset(data)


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


def _batches(data: Any) -> Any:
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
            return DataLoader(data, EVALUATION_BATCH_SIZE)
        case _:
            return data
    starts = range(0, len(images), size := EVALUATION_BATCH_SIZE)
    return ((images[i : i + size], targets[i : i + size]) for i in starts)


@contextmanager
def _shuffles_untouched(data: Data) -> Iterator[None]:
    """Undo a DataLoader's random draws: it makes one even when it does not shuffle."""
    generator = getattr(data, "generator", None) or torch.default_generator
    state = generator.get_state()
    try:
        yield
    finally:
        generator.set_state(state)
