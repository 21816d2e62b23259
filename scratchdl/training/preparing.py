"""What `train` settles before its first step, while a refusal still loses nothing."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import Any

import torch
from torch import Tensor

from scratchdl._checks import check_positive
from scratchdl._evaluating import each_batch, evaluate
from scratchdl._feeding import Feed
from scratchdl._state import device_of, in_mode, tensors_in
from scratchdl._targets import check_labels
from scratchdl.bridge.autograd import with_backprop
from scratchdl.data.dataset import Dataset
from scratchdl.data.names import (
    any_moved,
    are_bare_numbers,
    listed,
    names_of,
    origin_of,
    positions,
    renumbering,
)
from scratchdl.data.reading import note_reading, reading_from, reading_of
from scratchdl.protocols import Data


def prepare(
    model: Any, batches: Any, optimizer: Any, epochs: int, *held_out: Data | None
) -> tuple[Any, Feed]:
    """Check that the parts fit. Return a model with `backprop`, and its batches."""
    if isinstance(batches, Dataset):
        raise TypeError(
            "Training takes batches, not a data set. Wrap it: "
            "sd.Batches(train_set, batch_size=100, shuffle=True)."
        )
    model = with_backprop(model)
    _check_optimizer(model, optimizer)
    names, known = names_of(batches), getattr(model, "classes", None)
    keeps_names = _keeps_names(names, known)
    numbers = renumbering(names, known) if keeps_names else None
    training = Feed(model, batches, numbers)

    train_set, width = getattr(batches, "dataset", None), None
    if isinstance(train_set, Dataset) and callable(model):
        targets = train_set.targets
        # A transform may change the size, and trying it would use up random numbers.
        is_changed = getattr(batches, "transform", None) is not None
        with suppress(Exception) if is_changed else nullcontext():
            width = _rehearse(model, *training.match(train_set.images[:2], targets))
    before = getattr(model, "classes", None), reading_of(model)
    try:
        _note_names(model, batches, width, keeps_names, training)
        for data in held_out:
            if data is not None:
                _check_held_out(model, data, epochs, train_set)
                if not getattr(model, "classes", None):
                    _check_same_classes(names_of(data), names)
    except Exception:
        if hasattr(model, "name_classes"):
            model.classes = before[0]
            note_reading(model, before[1])
        raise
    return model, training


def _keeps_names(names: list[str] | None, known: list[str] | None) -> bool:
    """A model keeps its classes if they include the data's, or else takes those."""
    if not names or not known:
        return bool(known)
    found = positions(names, known)
    is_first_naming = are_bare_numbers(known) and found == list(range(len(known)))
    return min(found) >= 0 and not is_first_naming


def _note_names(
    model: Any, batches: Any, width: int | None, keeps_names: bool, training: Feed
) -> None:
    """Note on the model what later data is to be matched with, and `save` stores."""
    if not hasattr(model, "name_classes"):
        return
    origin = origin_of(batches)
    names = names_of(batches) or getattr(origin, "classes", None)
    if names and not keeps_names:
        model.classes = None  # the old ones no longer say what the outputs mean
        if width in (None, len(names)):
            model.name_classes(list(names))
    if origin is not None:
        old = dict(reading_of(model))
        if origin.scale != 1:  # at 1 it may be the same data, scaled beforehand
            old.pop("scale", None)
        kept = {"columns": old["columns"]} if training.columns else {}
        note_reading(model, old | reading_from(origin) | kept)


def count_steps(batches: Any, epochs: int) -> int | None:
    try:
        return len(batches) * epochs
    except TypeError:  # a stream does not know its length
        return None


def _check_optimizer(model: Any, optimizer: Any) -> None:
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise TypeError(
            "The optimizer must be an object with a step() method, such as "
            "sd.SGD(model.parameters(), lr=0.1)."
        )
    groups = getattr(optimizer, "param_groups", [])
    updated = tensors_in(groups, getattr(optimizer, "parameters", []))
    if not updated:  # it keeps them under a name of its own
        return
    if not groups and isinstance(getattr(optimizer, "lr", None), int | float):
        check_positive("The learning rate lr", optimizer.lr)
    if _memory_of(updated).isdisjoint(_memory_of(model.parameters())):
        raise ValueError(
            "The optimizer holds none of this model's parameters, so nothing would "
            "train. After making a new model, make a new optimizer for it."
        )


def _memory_of(tensors: list[Tensor]) -> set[int]:
    return {tensor.data_ptr() for tensor in tensors}


def _rehearse(model: Any, images: Tensor, targets: Tensor) -> int:
    """Try two examples, check every label, and return the number of outputs."""
    images = images[:2].to(device_of(model))
    if targets.is_floating_point():
        return evaluate(model, images, targets[:2].to(images.device))[1][0].numel()
    with torch.no_grad(), in_mode(model, training=False):
        outputs: Tensor = model(images)
    if outputs.dim() == 2:  # otherwise the loss says what it needs
        check_labels(targets.cpu(), outputs.shape[1])
    return outputs[0].numel()


def _check_held_out(model: Any, data: Any, epochs: int, train_set: Any) -> None:
    if isinstance(data, Iterator):  # trying it would use it up
        if epochs > 1:
            raise TypeError(
                "The test or validation set is a generator, which one epoch uses up. "
                "Give an sd.Dataset or a list."
            )
        return
    for images, targets in each_batch(model, data):
        _check_same_kind(targets, train_set)
        _rehearse(model, images, targets)


def _check_same_classes(theirs: list[str] | None, ours: list[str] | None) -> None:
    """A model that holds no names cannot have labels renumbered for it later."""
    numbers = renumbering(theirs, ours)
    if numbers is not None and any_moved(numbers.tolist()):
        raise ValueError(
            f"The test or validation set has the classes {listed(theirs or [])}, and "
            f"the training set {listed(ours or [])}. Number them alike with "
            "sd.Dataset(test_set, classes=train_set.classes)."
        )


def _check_same_kind(targets: Tensor, train_set: Any) -> None:
    kinds = ("labels", "real targets")
    if isinstance(train_set, Dataset):
        theirs, ours = (
            kinds[t.is_floating_point()] for t in (train_set.targets, targets)
        )
        if theirs != ours:
            raise ValueError(
                f"The training data has {theirs}, but the test or validation set has "
                f"{ours}. Make both data sets in the same way."
            )
