"""A layer that training leaves as it is."""

from typing import Any

from torch import Tensor

from scratchdl.layers.chain import Chain
from scratchdl.layers.guards import check_layers
from scratchdl.layers.layer import Layer


class Frozen(Layer):
    """Use a layer without training it, as for the body of a model that is fine-tuned.

    It has no parameters and is never in training, so dropout is off within it and batch
    norm keeps its statistics. The gradient passes through, to any layers before it.

    Args:
        layer: Any layer, or a whole `Sequential`. It is shared, not copied.

    Examples:
        >>> body = layers.Frozen(layers.Linear(5, 3))
        >>> body.parameters(), bool(sd.check_layer(body, torch.randn(8, 5)))
        ([], True)
    """

    _not_learned = ("layer",)

    def __init__(self, layer: Layer) -> None:
        if isinstance(layer, list | tuple):
            raise TypeError(
                "Frozen takes one layer. Join them: sd.Sequential(*layers)."
            )
        check_layers("Frozen", [layer])
        self.layer = layer

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Any]:
        for parameter in self.layer.parameters() if training else []:
            parameter.grad = (
                None  # an optimizer that still holds it would apply an old one
            )
        return self.layer.forward(X, training=False)

    def backward(self, G: Tensor, cache: Any) -> Tensor:
        before = [(parameter, parameter.grad) for parameter in self.layer.parameters()]
        grad_X = self.layer.backward(G, cache)
        for parameter, grad in before:  # None, unless it is tied to a layer that learns
            parameter.grad = grad
        return grad_X

    def __repr__(self) -> str:
        is_chain = isinstance(self.layer, Chain)  # a Sequential prints as a table
        return f"Frozen({Chain.__repr__(self.layer) if is_chain else self.layer})"  # type: ignore[arg-type]
