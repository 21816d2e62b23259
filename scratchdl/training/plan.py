"""What `train` was given, and the checks of it before the first step."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

from torch import Tensor

from scratchdl._checks import check_count, check_positive
from scratchdl.bridge.wrapper import evaluate
from scratchdl.data.dataset import Dataset, source_of
from scratchdl.layers.tying import refuse_view_ties
from scratchdl.losses import BinaryCrossEntropy, CrossEntropy
from scratchdl.model_inputs import (
    check_are_batches,
    check_in_range,
    count_outputs,
    each_batch,
)
from scratchdl.models.base import Network
from scratchdl.protocols import Schedule
from scratchdl.state import device_of
from scratchdl.training import cautions
from scratchdl.training.history import History


@dataclass(frozen=True)
class Plan:
    """The arguments of `train` that decide its result."""

    model: Any
    batches: Any
    optimizer: Any
    epochs: int
    test_set: Any
    validation_set: Any
    patience: int | None
    schedule: Schedule | None
    clip: float | None
    on_epoch: Callable[[History], object] | None

    def count_steps(self) -> int | None:
        try:
            return len(self.batches) * self.epochs
        except TypeError:  # a stream does not know its length
            return None


def prepare(model: Any, plan: Plan) -> None:
    """Check that the parts fit, and give the model the schema of its data."""
    check_are_batches(plan.batches)
    _check_settings(plan)
    cautions.check_optimizer(model, plan.optimizer)
    if isinstance(model, Network):
        refuse_view_ties(model)
        cautions.warn_if_squashed_twice(model)

    before = model.schema
    try:
        model.schema = before.after(plan.batches)
        if isinstance(train_set := getattr(plan.batches, "dataset", None), Dataset):
            _check_train_set(model, train_set, plan)
        for held_out in (plan.test_set, plan.validation_set):
            if held_out is not None:
                _check_held_out(model, held_out, plan)
    except Exception:
        model.schema = before
        raise


def _check_settings(plan: Plan) -> None:
    check_count("epochs", plan.epochs)
    if plan.clip is not None:
        check_positive("clip, the gradient's largest norm,", plan.clip)
    if plan.patience is not None:
        check_count("patience", plan.patience)
        if plan.validation_set is None:
            raise ValueError(
                "patience watches the validation loss, so it needs validation_set=. "
                "Hold some examples out with train_set.split(n)."
            )
    if (schedule := plan.schedule) is None:
        return
    if plan.count_steps() is None:
        raise TypeError(
            "A schedule needs the number of steps, but these batches have no len(). "
            "Use sd.Batches, a DataLoader or a list."
        )
    if getattr(schedule, "__name__", "") == "warm_up" and callable(schedule(0)):
        raise TypeError("warm_up makes a schedule, so call it: sd.warm_up().")
    if not hasattr(plan.optimizer, "param_groups") and not hasattr(
        plan.optimizer, "lr"
    ):
        raise TypeError("A schedule needs an optimizer with an `lr` attribute.")


def _check_train_set(model: Any, data: Dataset, plan: Plan) -> None:
    X, y = model.schema.translation(data)(data.images[:2], data.targets)
    cautions.warn_if_tiny(y, plan.optimizer)
    # A transform may change the size, and trying it would use up random draws.
    has_transform = getattr(plan.batches, "transform", None) is not None
    with suppress(Exception) if has_transform else nullcontext():
        if (
            1 < count_outputs(model, X, y) < len(model.classes or [])
            and not data.is_text
        ):
            # It has a new, smaller last layer, so its old classes no longer apply.
            model.schema, y = (
                replace(model.schema, classes=None).after(data),
                data.targets,
            )
        _rehearse(model, X, y)


def _rehearse(model: Any, X: Tensor, y: Tensor) -> None:
    """Try two examples, and check every label."""
    if y.is_floating_point():
        evaluate(model, X[:2].to(device_of(model)), y[:2].to(device_of(model)))
    else:
        check_in_range(y, count_outputs(model, X, y))


def _check_held_out(model: Any, data: Any, plan: Plan) -> None:
    if isinstance(data, Iterator):  # trying it would use it up
        if plan.epochs > 1:
            raise TypeError(
                "The test or validation set is a generator, which one epoch uses up. "
                "Give an sd.Dataset or a list."
            )
        return
    kinds = "labels", "real targets"
    # A model that learns from soft targets may well be measured on labels.
    takes_both = isinstance(
        getattr(model, "loss", None), CrossEntropy | BinaryCrossEntropy
    )
    is_known = isinstance(source_of(plan.batches), Dataset) and not takes_both
    for X, y in each_batch(model, data):
        if is_known and y.is_floating_point() != model.schema.real_targets:
            raise ValueError(
                f"The training data has {kinds[model.schema.real_targets]}, but the "
                f"test or validation set has {kinds[y.is_floating_point()]}. Make both "
                "data sets in the same way."
            )
        if not X.is_meta and not (X.isfinite().all() and y.isfinite().all()):
            raise ValueError(
                "The test or validation set holds NaN or infinity. sd.Dataset(...) of "
                "it names the example."
            )
        _rehearse(model, X, y)
