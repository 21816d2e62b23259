"""Giving anyone's model what training and measuring need of it."""

from typing import Any

import torch
from torch import Tensor, nn

from scratchdl._checks import check_is_model, loss_and_outputs
from scratchdl.bridge.autograd import AutogradModel, in_mode
from scratchdl.models.base import HasSchema
from scratchdl.protocols import Evaluates
from scratchdl.state import Snapshot


def as_model(model: Any) -> Any:
    """One of this package's as it is. Any other is wrapped, and so gets a schema."""
    check_is_model(model)
    if isinstance(model, HasSchema):
        return model
    is_bare_module = isinstance(model, nn.Module) and not hasattr(model, "backprop")
    wrapper = AutogradModel(model) if is_bare_module else Wrapper(model)
    wrapper.classes = getattr(model, "classes", None)
    return wrapper


class Wrapper(HasSchema):
    """A model with a `backprop` of its own, or a function that is only measured."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def __call__(self, X: Tensor) -> Any:
        with in_mode(self.function, training=False):
            return self.function(X)

    def logits(self, X: Tensor) -> Any:
        with in_mode(self.function, training=False):
            return getattr(self.function, "logits", self.function)(X)

    def parameters(self) -> list[Tensor]:
        return list(getattr(self.function, "parameters", list)())

    def backprop(self, X: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        self._check_has_loss()
        with in_mode(self.function, training=True):
            return loss_and_outputs(self.function.backprop(X, y))

    def evaluate(self, X: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        self._check_has_loss()
        with in_mode(self.function, training=False):
            return evaluate(self.function, X, y)

    def _check_has_loss(self) -> None:
        if not hasattr(self.function, "backprop"):
            raise TypeError(
                "A model needs a backprop method, or must be an nn.Module. For a "
                "plain function, use sd.AutogradModel(function, [W, b])."
            )


def evaluate(model: Any, X: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """The loss and the outputs: from `evaluate`, or from a `backprop`, undone."""
    # An `evaluate` that is inherited knows nothing of a `backprop` written later.
    author = next((c for c in type(model).__mro__ if "backprop" in vars(c)), object)
    if issubclass(author, Evaluates):
        with torch.no_grad():
            return loss_and_outputs(model.evaluate(X, y))
    before = Snapshot(model, list(model.parameters()), torch.default_generator)
    try:
        loss, outputs = loss_and_outputs(model.backprop(X, y))
    finally:
        before.restore()
    return loss.detach(), outputs.detach()
