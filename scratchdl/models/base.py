"""What every model can do once it has logits. Here, and only here, it meets data."""

from typing import Any, Self

import torch
from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._checks import check_floats
from scratchdl._state import device_of, move, tensors_in
from scratchdl._targets import as_answers, lined_up, loss_and_delta, most_likely
from scratchdl.data.dataset import Dataset
from scratchdl.data.matching import Matching, letters_for
from scratchdl.data.names import origin_of
from scratchdl.data.reading import Reading
from scratchdl.layers.tying import refuse_view_ties
from scratchdl.losses import Loss
from scratchdl.protocols import Remembers


class Network:
    """What `MLP` and `Sequential` share. Each adds its forward and backward passes."""

    classes: list[str] | None = None
    _reading: dict[str, Any] | None = None  # a Reading, as a model file stores it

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

        Raises:
            ValueError: There are no classes to choose among: the model has one output,
                or was trained on real values. Or an output is NaN.

        Examples:
            >>> sd.MLP(784, 50, 10).predict(torch.rand(4, 1, 28, 28)).shape
            torch.Size([4])
        """
        if reading_of(self).has_real_targets:
            raise ValueError(
                "predict chooses among classes, but this model was trained on real "
                "values. For those, call model(inputs). If you do want the position of "
                "the highest, use model(inputs).argmax(dim=1)."
            )
        return most_likely(self(images))

    def evaluate(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and the outputs outside training, with no gradients set."""
        logits, criterion = self.logits(images), self._criterion()
        result = criterion.forward(logits, lined_up(logits, as_tensor(labels)))
        return loss_and_delta(result, criterion, logits)[0], criterion.output(logits)

    def to(self, target: torch.device | torch.dtype | str) -> Self:
        """Move the model to a device or a dtype, in place, and return it.

        Examples:
            >>> sd.MLP(784, 50, 10).to("cpu").to(torch.float64).weights[0].dtype
            torch.float64
        """
        refuse_view_ties(self, target)
        move(tensors_in(self), target)
        return self

    def name_classes(self, names: list[str]) -> None:
        """Set `classes`. `train` calls this if there is a name for each output."""
        self.classes = names

    def _criterion(self) -> Loss:
        raise NotImplementedError


def as_inputs(model: Any, given: Any, *, may_be_tokens: bool = False) -> Tensor:
    """A tensor as it is. Anything else is read as the training set was."""
    if isinstance(given, Tensor):
        is_whole = may_be_tokens and given.dtype in (torch.int32, torch.int64)
        if not is_whole or reading_of(model).scale is not None:  # it trained on floats
            check_floats(given)
        return given
    if isinstance(given, Dataset):
        inputs = Matching(given, reading_of(model)).inputs(given.images)
        if (
            numbers := letters_for(
                getattr(model, "classes", None), given, reading_of(model)
            )
        ) is not None:
            inputs = numbers.to(inputs.device)[inputs]
    elif isinstance(given, tuple | torch.utils.data.Dataset) or origin_of(given):
        raise TypeError(
            f"Give the inputs alone, not a {type(given).__name__}, or give "
            "sd.Dataset(...) of it."
        )
    else:
        inputs = reading_of(model).read(given)
    return inputs.to(device_of(model))


def reading_of(model: Any) -> Reading:
    return Reading.from_dict(getattr(model, "_reading", None) or {})


def note_reading(model: Any, reading: Reading) -> None:
    if isinstance(model, Remembers):
        vars(model)["_reading"] = reading.as_dict()
