"""What every model can do once it has logits. Here, and only here, it meets data."""

from typing import Any, Self

import torch
from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._targets import (
    as_answers,
    check_not_nan,
    lined_up,
    loss_and_delta,
    most_likely,
)
from scratchdl.data.schema import Schema
from scratchdl.layers.tying import refuse_view_ties
from scratchdl.losses import BinaryCrossEntropy, CrossEntropy, Loss
from scratchdl.state import device_of, move, tensors_in


class HasSchema:
    """A model that keeps a record of its training data, and reads inputs by it."""

    classes: list[str] | None = None
    _reading: dict[str, Any] | None = None  # the rest of the schema, as files store it

    @property
    def schema(self) -> Schema:
        """The [record][scratchdl.Schema] that `train` leaves. It can be set too."""
        return Schema.from_file(self.classes, self._reading or {})

    @schema.setter
    def schema(self, schema: Schema) -> None:
        self.classes, self._reading = schema.classes, schema.for_file()

    def name_classes(self, names: list[str]) -> None:
        """Set `classes`."""
        self.classes = names

    def read(self, inputs: Any) -> Tensor:
        """The inputs as a tensor on the model's device, read by its schema."""
        if isinstance(inputs, Tensor) and inputs.is_floating_point():
            return inputs
        return self.schema.read(inputs).to(device_of(self))


class Network(HasSchema):
    """What `MLP` and `Sequential` share. Each adds its forward and backward passes."""

    def parameters(self) -> list[Tensor]:
        raise NotImplementedError

    def logits(self, images: Tensor) -> Tensor:
        """Map `(n, ...)` images to `(n, classes)` scores, before softmax or sigmoid."""
        raise NotImplementedError

    def __call__(self, images: Any) -> Tensor:
        """The outputs: the logits, after any softmax or sigmoid that the loss uses.

        Args:
            images: A tensor of floats or tokens, which is taken as it is. Or a
                `Dataset`, an array or a DataFrame, which is [read as the training set
                was](data.md#where-a-model-meets-data).

        Examples:
            >>> sd.MLP(784, 50, 10)(torch.rand(4, 1, 28, 28)).shape
            torch.Size([4, 10])
        """
        logits = self.logits(images)
        return as_answers(self._criterion().output(logits), logits)

    def predict(self, images: Any) -> Tensor:
        """The indices of the highest outputs, shape `(n,)`, or `(n, T)` for sequences.

        Under binary cross-entropy it gives 1 for yes and 0 for no at each output: shape
        `(n, outputs)`, or `(n,)` for one output.

        Raises:
            ValueError: There are no classes to choose among: the model has one output,
                or was trained on real values. Or an output is NaN.

        Examples:
            >>> sd.MLP(784, 50, 10).predict(torch.rand(4, 1, 28, 28)).shape
            torch.Size([4])
        """
        criterion = self._criterion()
        if isinstance(criterion, BinaryCrossEntropy):
            check_not_nan(outputs := self(images))
            return (outputs > 0.5).long().squeeze(-1)
        if self.schema.real_targets and not isinstance(criterion, CrossEntropy):
            raise ValueError(
                "predict chooses among classes, but this model was trained on real "
                "values. For those, call model(inputs). If you do want the position of "
                "the highest, use model(inputs).argmax(dim=1)."
            )
        logits = self.logits(images)
        return most_likely(criterion.output(logits), logits)

    def evaluate(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and the outputs outside training, with no gradients set."""
        logits = self.logits(images)
        return self._loss_and_delta(logits, labels)[0], self._criterion().output(logits)

    def to(self, target: torch.device | torch.dtype | str) -> Self:
        """Move the model to a device or a dtype, in place, and return it.

        Examples:
            >>> sd.MLP(784, 50, 10).to("cpu").to(torch.float64).weights[0].dtype
            torch.float64
        """
        if any(p.to(target) is not p for p in self.parameters()[:1]):
            refuse_view_ties(self)
        move(tensors_in(self), target)
        return self

    def _loss_and_delta(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The loss's `forward`, with what goes in and comes out checked for shape."""
        criterion = self._criterion()
        result = criterion.forward(logits, lined_up(logits, as_tensor(labels)))
        return loss_and_delta(result, criterion, logits)

    def _criterion(self) -> Loss:
        raise NotImplementedError
