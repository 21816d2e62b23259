"""What `train` settles before its first step, while a refusal still loses nothing."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import Any

import torch
from torch import Tensor

from scratchdl._checks import check_positive
from scratchdl._evaluating import each_batch, evaluate
from scratchdl._feeding import Feed
from scratchdl._state import device_of, in_mode
from scratchdl._targets import check_labels
from scratchdl.data.dataset import Dataset
from scratchdl.data.matching import after_training_on
from scratchdl.data.names import (
    any_moved,
    are_bare_numbers,
    listed,
    names_of,
    origin_of,
    positions,
    renumbering,
)
from scratchdl.models.base import reading_of
from scratchdl.protocols import Data, Remembers
from scratchdl.training import cautions
from scratchdl.training.standstill import memory_of, updated_by


def prepare(
    model: Any, batches: Any, optimizer: Any, epochs: int, *held_out: Data | None
) -> Feed:
    """Check that the parts fit, and name the model's classes. Return its batches."""
    if isinstance(batches, Dataset):
        raise TypeError(
            "Training takes batches, not a data set. Wrap it: "
            "sd.Batches(train_set, batch_size=100, shuffle=True)."
        )
    _check_optimizer(model, optimizer)
    names, known = names_of(batches), getattr(model, "classes", None)
    origin, reading = origin_of(batches), reading_of(model)
    if origin is not None:
        reading = after_training_on(origin, reading)
    keeps_names = bool(known) if reading.form == "text" else _keeps_names(names, known)
    feed = Feed(model, batches, reading, known if keeps_names else None, training=True)

    train_set, width = getattr(batches, "dataset", None), None
    if isinstance(train_set, Dataset) and callable(model):
        targets = train_set.targets
        # A transform may change the size, and trying it would use up random numbers.
        is_changed = getattr(batches, "transform", None) is not None
        with suppress(Exception) if is_changed else nullcontext():
            width = _rehearse(model, *feed.read(train_set.images[:2], targets))
        cautions.warn_if_tiny(targets, optimizer)
    cautions.warn_if_squashed_twice(model)
    cautions.warn_of_view_ties(model)
    try:
        if not keeps_names:
            _name_classes(model, names or getattr(origin, "classes", None), width)
        for data in held_out:
            if data is not None:
                _check_held_out(model, feed, data, epochs, train_set)
                if not getattr(model, "classes", None):
                    _check_same_classes(names_of(data), names)
    except Exception:
        if isinstance(model, Remembers):
            vars(model)["classes"] = known
        raise
    return feed


def _keeps_names(names: list[str] | None, known: list[str] | None) -> bool:
    """A model keeps its classes if they include the data's, or else takes those."""
    if not names or not known:
        return bool(known)
    found = positions(names, known)
    is_first_naming = are_bare_numbers(known) and found == list(range(len(known)))
    return min(found) >= 0 and not is_first_naming


def _name_classes(model: Any, names: list[str] | None, width: int | None) -> None:
    if names and isinstance(model, Remembers):
        vars(model)["classes"] = None  # the old ones no longer say what outputs mean
        if width in (None, len(names)):
            model.name_classes(list(names))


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
    if not (updated := updated_by(optimizer)):
        return
    cautions.check_precision(model, optimizer)
    if isinstance(getattr(optimizer, "lr", None), int | float):
        check_positive("The learning rate lr", optimizer.lr)
    if memory_of(updated).isdisjoint(memory_of(model.parameters())):
        raise ValueError(
            "The optimizer holds none of this model's parameters, so nothing would "
            "train. After making a new model, make a new optimizer for it."
        )


def _rehearse(model: Any, images: Tensor, targets: Tensor) -> int:
    """Try two examples, check every label, and return the number of outputs."""
    images = images[:2].to(device_of(model))
    if targets.is_floating_point():
        return evaluate(model, images, targets[:2].to(images.device))[1][0].numel()
    with torch.no_grad(), in_mode(model, training=False):
        outputs: Tensor = model(images)
    if outputs.dim() != targets.dim() + 1:
        return outputs[0].numel()  # the loss will say what it needs
    check_labels(targets.cpu(), outputs.shape[-1])
    return outputs.shape[-1]


def _check_held_out(
    model: Any, feed: Feed, data: Any, epochs: int, train_set: Any
) -> None:
    if isinstance(data, Iterator):  # trying it would use it up
        if epochs > 1:
            raise TypeError(
                "The test or validation set is a generator, which one epoch uses up. "
                "Give an sd.Dataset or a list."
            )
        return
    for images, targets in each_batch(model, feed.held_out(data)):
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
