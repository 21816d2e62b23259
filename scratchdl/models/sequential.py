"""A model made of any layers and any loss."""

from contextlib import nullcontext
from typing import Any, Self

import torch
from torch import Tensor

from scratchdl._checks import choose
from scratchdl._random import make_generator
from scratchdl._state import move, tensors_in
from scratchdl._targets import as_answers, loss_and_gradient, most_likely
from scratchdl.data.reading import as_inputs
from scratchdl.layers.chain import Chain
from scratchdl.layers.guards import go_back
from scratchdl.layers.layer import Layer
from scratchdl.losses import LOSSES, MSE, Loss

ROWS_AT_ONCE = 250  # when answering, so that memory does not grow with the input


class Sequential(Chain):
    """Layers one after another, and a loss. It goes wherever an `MLP` does.

    `backprop` trains and a call evaluates, so there is no mode to switch. Inside
    another `Sequential` it is a layer like any other, and its loss is not used.

    Args:
        *layers: In order. One that has parameters may appear only once.
        loss: `"cross_entropy"`, `"squared_error"`, `"mse"`, or a
            [`Loss`][scratchdl.Loss].
        seed: Fixes dropout, and the starting weights of new layers. Weights that have
            been trained, set, loaded or seeded are kept. Making a layer draws one
            number from torch's global generator, as its seed until then.

    Attributes:
        layers (Sequence[Layer]): As given.
        classes (list[str] | None): The class names, once `train` has seen them.

    Examples:
        >>> sd.Sequential(
        ...     layers.Conv2d(1, 8, 5), layers.MaxPool2d(2), layers.ReLU(),
        ...     layers.Flatten(), layers.Linear(1152, 10), seed=1,
        ... )
        Sequential                parameters
          0 Conv2d(1, 8, 5)              208
          1 MaxPool2d(2)                   0
          2 ReLU()                         0
          3 Flatten()                      0
          4 Linear(1152, 10)          11,530
        loss CrossEntropy()           11,738
    """

    def __init__(
        self,
        *layers: Layer,
        loss: str | Loss = "cross_entropy",
        seed: int | None = None,
    ) -> None:
        super().__init__(*layers)
        self.loss = loss
        self.classes: list[str] | None = None
        if seed is not None:
            self.reseed(make_generator(seed))

    def backprop(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Run forward in training, then back, and set `.grad` on every parameter.

        Args:
            images: Shape `(n, ...)`.
            labels: Class indices of shape `(n,)`, or real targets.

        Returns:
            The batch's mean loss, shape `()`, and the outputs.
        """
        for parameter in self.parameters():
            parameter.grad = None
        logits, caches = self.forward(self._as_input(images), training=True)
        loss, G = loss_and_gradient(self.loss, logits, labels)
        # In a gradient check autograd follows the way forward, but not the way back.
        with torch.no_grad() if loss.requires_grad else nullcontext():
            self._backward_to_parameters(G, caches)
        return loss, self.loss.output(logits)

    def _backward_to_parameters(self, G: Tensor, caches: list[Any]) -> None:
        """As `backward`, but the images need no gradient, so it stops sooner."""
        steps = list(zip(self.layers, caches, strict=True))
        while steps and not steps[0][0].parameters():
            del steps[0]
        for layer, cache in steps[:0:-1]:
            G = go_back(layer, G, cache)
        for layer, cache in steps[:1]:
            if "set_gradients" in vars(type(layer)):  # a subclass may do more
                layer.set_gradients(G, cache[0])  # type: ignore[attr-defined]
            else:
                go_back(layer, G, cache)

    def logits(self, images: Tensor) -> Tensor:
        """What the last layer gives for `(n, ...)` images, before any softmax."""
        images = as_inputs(self, images)
        parts = torch.split(images, ROWS_AT_ONCE) if images.dim() > 1 else [images]
        return torch.cat(
            [self.forward(self._as_input(X), training=False)[0] for X in parts]
        )

    def __call__(self, images: Any) -> Tensor:
        """The outputs: the logits, after the softmax or sigmoid that the loss uses."""
        logits = self.logits(images)
        return as_answers(self.loss.output(logits), logits)

    def predict(self, images: Any) -> Tensor:
        """The `(n,)` indices of the highest outputs. An output of NaN is an error.

        Like a call, it takes a float tensor as it is. A `Dataset`, an array or a
        DataFrame is [read as the training set was](data.md#where-a-model-meets-data).
        """
        return most_likely(self(images), is_real=isinstance(self.loss, MSE))

    def evaluate(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and the outputs outside training, with no gradients set."""
        logits = self.logits(images)
        loss, _ = loss_and_gradient(self.loss, logits, labels)
        return loss, self.loss.output(logits)

    @property
    def loss(self) -> Loss:
        """The loss, as an object. It can be set to another, or to a name."""
        return self._loss

    @loss.setter
    def loss(self, loss: str | Loss) -> None:
        remedy = " Or give an instance of a class derived from sd.Loss."
        self._loss = (
            loss if isinstance(loss, Loss) else choose("loss", loss, LOSSES, remedy)()
        )

    def to(self, target: torch.device | torch.dtype | str) -> Self:
        """Move the model to a device or a dtype, in place, and return it."""
        move(tensors_in(self), target)
        return self

    def name_classes(self, names: list[str]) -> None:
        """Set `classes`. `train` calls this if there is a name for each output."""
        self.classes = names

    def _as_input(self, images: Tensor) -> Tensor:
        images = as_inputs(self, images)
        return images.to(next(iter(self.parameters()), images).dtype)

    def __repr__(self) -> str:
        def count(part: Layer) -> int:
            return sum(parameter.numel() for parameter in part.parameters())

        rows = [(type(self).__name__, "parameters")]
        for position, layer in enumerate(self.layers):
            text = Chain.__repr__(layer) if isinstance(layer, Chain) else repr(layer)
            rows.append((f"{position:3} {text}", f"{count(layer):,}"))
        rows.append((f"loss {self.loss}", f"{count(self):,}"))
        width = min(64, max(len(name) for name, _ in rows))
        return "\n".join(f"{name:{width}}{number:>16}" for name, number in rows)
