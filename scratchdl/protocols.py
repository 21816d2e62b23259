"""What the package asks of the things that it is given. Their classes do not matter."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, runtime_checkable

import torch
from torch import Tensor

Schedule = Callable[[float], float]
"""Maps the share of all steps already taken to a factor on the learning rate."""

BatchSource = Iterable[Sequence[Tensor]]
"""Pairs of inputs and targets, such as `Batches`, a `DataLoader` or a list."""

Data = torch.utils.data.Dataset[Any] | tuple[Any, Any] | BatchSource
"""What a model is measured on: a `Dataset`, inputs with their targets, or batches."""


class Model(Protocol):
    """What training needs of a model. Any object with these methods is one."""

    def __call__(self, images: Tensor, /) -> Tensor:
        """The outputs, with a row for each example."""

    def parameters(self) -> Iterable[Tensor]:
        """The tensors to learn."""

    def backprop(self, images: Tensor, labels: Tensor, /) -> tuple[Tensor, Tensor]:
        """Set `.grad` on each parameter. Return the mean loss and the outputs."""


class Optimizer(Protocol):
    """What training needs of an update rule. A schedule needs an `lr` attribute too."""

    def step(self) -> Any:
        """Move each parameter in place, using its `.grad`."""


@runtime_checkable
class Evaluates(Protocol):
    """A model that can give its loss without training. Others are asked to `backprop`,
    and are then put back as they were."""

    def evaluate(self, images: Tensor, labels: Tensor, /) -> tuple[Tensor, Tensor]:
        """Return what `backprop` does, but set no gradient and change nothing."""


@runtime_checkable
class HasState(Protocol):
    """A piece that tells a checkpoint what to save, in place of all its attributes."""

    def state_dict(self) -> Any:
        """Numbers, text and tensors, in lists and dicts."""

    def load_state_dict(self, state: Any, /) -> Any:
        """Go on from what `state_dict` returned."""
