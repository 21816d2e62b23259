"""Running a model over data, in a way that changes neither."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from scratchdl._checks import loss_and_outputs
from scratchdl._feeding import Feed
from scratchdl._state import Snapshot, in_mode
from scratchdl.bridge.autograd import with_backprop
from scratchdl.models.base import reading_of
from scratchdl.protocols import Data, Evaluates


def each_batch(model: Any, data: Data) -> Iterator[tuple[Tensor, Tensor]]:
    """The inputs and the targets to measure a model on."""
    if not isinstance(data, Feed):
        data = Feed(model, data, reading_of(model), getattr(model, "classes", None))
    is_empty = True
    with _shuffles_untouched(data.source):
        for batch in data:
            is_empty = False
            yield batch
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


@contextmanager
def _shuffles_untouched(data: Data) -> Iterator[None]:
    """Undo a DataLoader's random draws: it makes one even when it does not shuffle."""
    generator = getattr(data, "generator", None) or torch.default_generator
    state = generator.get_state()
    try:
        yield
    finally:
        generator.set_state(state)
