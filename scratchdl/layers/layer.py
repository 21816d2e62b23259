"""What every layer is: a forward pass, and the backward pass that belongs to it."""

from typing import Any

import torch
from torch import Tensor

from scratchdl._util import describe
from scratchdl.state import walk


class Layer:
    r"""The base of every layer. To write your own, give it `forward` and `backward`.

    A layer keeps no cache and no mode, only its settings and its tensors. Each float
    tensor among its attributes is a parameter, unless you override `parameters`.

    Examples:
        >>> class Scale(layers.Layer):
        ...     def __init__(self, size):
        ...         self.weight = torch.ones(size)
        ...
        ...     def forward(self, X, *, training):
        ...         return X * self.weight, X
        ...
        ...     def backward(self, G, X):
        ...         self.weight.grad = (G * X).sum(dim=0)
        ...         return G * self.weight
        >>> bool(sd.check_layer(Scale(5), torch.randn(8, 5)))
        True
    """

    generator: torch.Generator | None = None  # torch's own, until a seed gives another
    _not_learned: tuple[str, ...] = ()  # the attributes that hold no parameters

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Any]:
        """Compute the output, and leave `X` unchanged.

        Args:
            X: The input, shape `(n, ...)`.
            training: True in `backprop`, and false when the model is only asked for
                answers. Then no example may affect another's output.

        Returns:
            The output $A$, and a cache: whatever `backward` will need.
        """
        raise NotImplementedError(
            f"{type(self).__name__} needs a method forward(self, X, *, training)."
        )

    def backward(self, G: Tensor, cache: Any, /) -> Tensor:
        r"""Set `.grad` on each parameter, and leave `G` unchanged.

        Args:
            G: $\partial L / \partial A$, with the output's shape.
            cache: What `forward` returned beside the output.

        Returns:
            $\partial L / \partial X$, with the input's shape.
        """
        raise NotImplementedError(
            f"{type(self).__name__} needs a method backward(self, G, cache)."
        )

    def parameters(self) -> list[Tensor]:
        """The tensors to learn: this layer's, and those of any layers that it holds.

        Override it to leave out a constant or a running statistic. Those are still
        saved, moved and restored with the layer.
        """
        held = [x for name, x in vars(self).items() if name not in self._not_learned]
        found: list[Tensor] = []
        for _, part in walk(held, opens=None):
            if isinstance(part, Layer):
                found += part.parameters()
            elif isinstance(part, Tensor) and part.is_floating_point():
                found.append(part)
        return list(dict.fromkeys(found))  # a tied one once

    def reseed(self, generator: torch.Generator) -> None:
        """Take all randomness from `generator`. A model with a `seed` calls this.

        Override it if your layer draws random numbers, and keep the generator as
        `self.generator`. Until then that is None, which means torch's global one.
        """
        held = {id(part): part for _, part in walk(vars(self), opens=None)}
        for part in held.values():
            if isinstance(part, Layer):
                part.reseed(generator)

    def __repr__(self) -> str:
        return describe(self)
