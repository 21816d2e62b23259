"""A model made of any layers and any loss."""

from dataclasses import replace

import torch
from torch import Tensor

from scratchdl._checks import choose
from scratchdl._random import make_generator
from scratchdl.data.batches import rows_at_once
from scratchdl.layers.chain import Chain
from scratchdl.layers.frozen import Frozen
from scratchdl.layers.layer import Layer
from scratchdl.losses import LOSSES, Loss
from scratchdl.models.base import Network
from scratchdl.state import tensors_in

MOST_ROWS = 250  # when answering, so that memory does not grow with the input


class Sequential(Chain, Network):
    """Layers one after another, and a loss. It goes wherever an `MLP` does.

    `backprop` trains and a call evaluates, so there is no mode to switch. Inside
    another `Sequential` it is a layer like any other, and its loss is not used.

    Args:
        *layers: In order. To tie weights, give a layer twice, or give two layers the
            same tensor: `output.weight = embedding.weight`.
        loss: `"cross_entropy"`, `"binary_cross_entropy"`, `"squared_error"`, `"mse"`,
            or a [`Loss`][scratchdl.Loss].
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

    _not_learned = ("layers", "classes", "_reading", "_seed")

    def __init__(
        self,
        *layers: Layer,
        loss: str | Loss = "cross_entropy",
        seed: int | None = None,
    ) -> None:
        super().__init__(*layers)
        self.loss = loss
        self.classes = None
        first = layers[0].layer if isinstance(layers[0], Frozen) else layers[0]
        if isinstance(first, Sequential):  # a trained body reads its inputs as before
            self.schema = replace(
                first.schema, classes=None, real_targets=False, target_columns=None
            )
        self._seed = seed and int(seed)  # by which a checkpoint tells runs apart
        if seed is not None:
            self.reseed(make_generator(seed))

    def backprop(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Run forward in training, then back, and set `.grad` on every parameter.

        Args:
            images: Floats of shape `(n, ...)`, or tokens: integers of shape `(n, T)`.
            labels: Class indices of shape `(n,)` or `(n, T)`, or real targets.

        Returns:
            The batch's mean loss, shape `()`, and the outputs.
        """
        for parameter in self.parameters():
            parameter.grad = None
        # forward and backward are the two loops of Chain, in layers/chain.py.
        logits, caches = self.forward(self._as_input(images), training=True)
        loss, G = self._loss_and_delta(logits, labels)
        with torch.no_grad():  # in a check, autograd follows only the way forward
            self.backward(G, caches)
        return loss, self.loss.output(logits)

    def logits(self, images: Tensor) -> Tensor:
        """What the last layer gives for `(n, ...)` images, before any softmax.

        They go through in parts, none larger than a batch that training has taken.
        """
        X = self._as_input(images)
        most = min(MOST_ROWS, self.schema.batch_size or MOST_ROWS)
        parts = torch.split(X, rows_at_once(X[:1], most)) if X.dim() > 1 else [X]
        return torch.cat([self.forward(part, training=False)[0] for part in parts])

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

    def _criterion(self) -> Loss:
        return self.loss

    def _as_input(self, images: Tensor) -> Tensor:
        """Tokens as int64. Floats in the dtype of the weights, which may be frozen."""
        X = self.read(images)
        if not X.is_floating_point():
            return X.long()
        held = self.parameters() or tensors_in(self.layers)
        return X.to(next((t for t in held if t.is_floating_point()), X).dtype)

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
