"""Data as a model gets it: batches of tensors, on its device and by its schema."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from scratchdl._arrays import as_tensor, to_array
from scratchdl._checks import refuse_path
from scratchdl._targets import check_labels
from scratchdl.data.batches import Batches, rows_at_once
from scratchdl.data.dataset import Dataset, Slice
from scratchdl.data.inputs import HOW_TO
from scratchdl.data.labels import to_labels
from scratchdl.models.base import Network
from scratchdl.protocols import BatchSource, Data
from scratchdl.state import device_of


def for_model(model: Any, batches: BatchSource) -> Iterator[tuple[Tensor, Tensor]]:
    """One pass over the batches, with the model's columns, class numbers and device."""
    check_are_batches(batches)
    translate, device = model.schema.translation(batches), device_of(model)
    # On the CPU the loss checks the labels, and `prepare` checks a data set's at once.
    is_unchecked = device and device.type != "cpu" and not isinstance(batches, Batches)
    width = 0
    for batch in batches:
        if not _is_batch(batch):
            raise _not_batches(batches)
        X, y = translate(*batch)
        if is_unchecked:  # on a GPU a bad label ends the process with no word of why
            width = width or count_outputs(model, X, y)
            check_in_range(y, width)
        yield X.to(device), y.to(device)


def each_batch(model: Any, data: Data) -> Iterator[tuple[Tensor, Tensor]]:
    """The same, of any data that a model is measured on. Later shuffles stay as due."""
    batches = _cut(model, *_whole(model, data)) if _is_whole(data) else data
    # A DataLoader draws a random number even when it does not shuffle.
    generator = getattr(batches, "generator", None) or torch.default_generator
    draws, is_empty = generator.get_state(), True
    try:
        for batch in for_model(model, batches):  # type: ignore[arg-type]
            is_empty = False
            yield batch
    finally:
        generator.set_state(draws)
    if is_empty:
        raise ValueError("The data is empty. Give at least one example to evaluate.")


def count_outputs(model: Any, X: Tensor, y: Tensor) -> int:
    """How many classes the labels may count through. 1 where that does not apply."""
    if y.is_floating_point() or not callable(getattr(model, "function", model)):
        return 1
    with torch.no_grad():
        outputs: Tensor = model(X[:2].to(device_of(model)))
    return outputs.shape[-1] if outputs.dim() == y.dim() + 1 else 1


def check_in_range(y: Tensor, width: int) -> None:
    if width > 1 and not y.is_meta:  # with one output, the loss says what it needs
        check_labels(y.cpu(), width)


def check_are_batches(batches: Any) -> None:
    refuse_path(batches)
    can_loop = isinstance(batches, Iterable) or hasattr(batches, "__getitem__")
    if isinstance(batches, Dataset) or not can_loop:
        raise _not_batches(batches)


def _is_batch(batch: Any) -> bool:
    is_pair = isinstance(batch, Sequence) and len(batch) == 2
    return is_pair and all(isinstance(t, Tensor) and t.dim() > 0 for t in batch)


def _is_whole(data: Any) -> bool:
    is_pair = isinstance(data, tuple | list) and len(data) == 2
    return isinstance(data, Dataset | Batches) or (is_pair and not _is_batch(data[0]))


def _whole(model: Any, data: Any) -> tuple[Tensor, Tensor]:
    """All the inputs and all the targets, read by the model's schema."""
    data = data.dataset if isinstance(data, Batches) else data
    if isinstance(data, Dataset | Slice):
        return model.schema.translation(data)(*data[:])  # type: ignore[no-any-return]
    X, y = model.schema.read(data[0]), data[1]
    if not isinstance(y, Tensor):
        y = _read_answers(model, y)
    if len(X) != len(y):
        raise ValueError(
            f"The lengths differ: {len(X)} inputs but {len(y)} answers. Give one "
            "answer for each input."
        )
    return X, y


def _read_answers(model: Any, given: Any) -> Tensor:
    """Floats are real targets, integers are labels, and text is the classes' names."""
    if to_array(given, "labels").dtype.kind in "biuf":
        return as_tensor(given, "labels")
    return to_labels(given, model.classes)[0]


def _cut(model: Any, X: Tensor, y: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Evaluating keeps nothing for a backward pass, so a few training batches fit."""
    at_most = model.schema.batch_size
    if at_most and X.is_floating_point():  # for tokens the outputs alone can be huge
        at_most = None if isinstance(model, Network) else 4 * at_most
    size = rows_at_once(X[:1], at_most)
    return [(X[i : i + size], y[i : i + size]) for i in range(0, len(X), size)]


def _not_batches(given: object) -> TypeError:
    return TypeError(
        f"This {type(given).__name__} does not give batches, which are pairs of "
        "tensors, (images, labels). Make a data set with sd.Dataset(images, labels), "
        "and for training wrap it: sd.Batches(train_set, 100, shuffle=True). "
        f'For a dict, a torch data set or Hugging Face\'s, see "Other containers" in '
        f"{HOW_TO}."
    )
