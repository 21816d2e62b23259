"""Layers one after another: the chain rule as two loops."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from scratchdl.layers import guards
from scratchdl.layers.layer import Layer


class Chain(Layer):
    """What `Sequential` and `Residual` share: the chain rule, as two loops."""

    _not_learned: tuple[str, ...] = ("layers",)  # they are asked one by one, below

    def __init__(self, *layers: Layer) -> None:
        guards.check_layers(type(self).__name__, layers)
        self.layers: Sequence[Layer] = layers

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, list[Any]]:
        """Each layer's output is the next one's input."""
        caches = []
        for position, layer in enumerate(self.layers):
            try:
                result = layer.forward(X, training=training)
            except Exception as error:
                guards.name_the_layer(error, position, layer, X)
                raise
            A, cache = guards.output_and_cache(result, layer)
            caches.append((cache, guards.gradient_shape(X)))
            X = A
        return X, caches

    def backward(self, G: Tensor, caches: list[Any]) -> Tensor:
        """The gradient for each layer's input is the $G$ of the layer before it.

        A parameter that is used in several places gets the sum of their gradients.
        """
        sums: dict[Tensor, Tensor] = {}
        for layer, (cache, shape) in zip(self.layers[::-1], caches[::-1], strict=True):
            parameters = layer.parameters()
            _make_room(parameters, sums)
            G = layer.backward(G, cache)
            _add_up(parameters, sums)
            guards.check_input_gradient(G, layer, shape)
        return G

    def parameters(self) -> list[Tensor]:
        """Every layer's parameters, then any that a subclass adds, once each."""
        found = [p for layer in self.layers for p in layer.parameters()]
        return list(dict.fromkeys(found + super().parameters()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.layers))})"


def _make_room(parameters: list[Tensor], sums: dict[Tensor, Tensor]) -> None:
    """So that another use of a parameter cannot write into the sum so far."""
    for reused in filter(sums.__contains__, parameters):
        reused.grad = None


def _add_up(parameters: list[Tensor], sums: dict[Tensor, Tensor]) -> None:
    for p in parameters:
        if p.grad is not None:
            sums[p] = sums[p] + p.grad if p in sums else p.grad
        p.grad = sums.get(p)
