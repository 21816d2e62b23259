"""The bridge to PyTorch: a `backprop` that leaves the calculus to autograd."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from scratchdl.losses import cross_entropy


class AutogradModel:
    """Give an `nn.Module`, or a function with its parameters, a `backprop` method.

    [`train`][scratchdl.train] wraps a bare `nn.Module` in this by itself. Use it
    directly for a function or for another loss.

    Args:
        function: Maps `(n, ...)` images to `(n, classes)` outputs. The default loss
            expects logits.
        parameters: The tensors to train. A module supplies its own.
        loss: Maps outputs and `(n,)` labels to the loss, for the batch or for each
            example.

    Examples:
        >>> W = torch.zeros(10, 784)
        >>> model = sd.AutogradModel(lambda X: X.flatten(1) @ W.T, [W])
        >>> loss, logits = model.backprop(torch.rand(2, 784), torch.tensor([7, 2]))
        >>> loss, W.grad.shape
        (tensor(2.3026), torch.Size([10, 784]))
    """

    def __init__(
        self,
        function: Callable[[Tensor], Tensor],
        parameters: Iterable[Tensor] | None = None,
        *,
        loss: Callable[[Tensor, Tensor], Tensor] = cross_entropy,
    ) -> None:
        self.function, self._loss = function, loss
        self._parameters: list[Tensor]
        if parameters is not None:
            self._parameters = [p.requires_grad_() for p in parameters]
        elif isinstance(function, nn.Module):
            self._parameters = list(function.parameters())
        else:
            raise TypeError(
                "A model needs a backprop method, or must be an nn.Module. For a "
                "plain function, use sd.AutogradModel(function, [W, b])."
            )

    def __call__(self, images: Tensor) -> Tensor:
        return self.function(images)

    def parameters(self) -> list[Tensor]:
        return self._parameters

    def backprop(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        for parameter in self._parameters:
            parameter.grad = None  # autograd adds to what it finds
        with torch.enable_grad():
            outputs = self.function(images)
            loss = self._loss(outputs, labels).mean()
            loss.backward()  # type: ignore[no-untyped-call]
        return loss.detach(), outputs.detach()


@contextmanager
def in_mode(model: Any, *, training: bool) -> Iterator[None]:
    """Put a module in train or eval mode for a while. Other models have no mode."""
    module = model.function if isinstance(model, AutogradModel) else model
    if not isinstance(module, nn.Module):
        yield
        return
    modes_before = {layer: layer.training for layer in module.modules()}
    module.train(training)
    try:
        yield
    finally:
        for layer, mode in modes_before.items():
            layer.training = mode


def device_of(model: Any) -> torch.device | None:
    """Where the model's parameters are, or None for a function that names none."""
    parameters = model.parameters() if hasattr(model, "parameters") else []
    return next((parameter.device for parameter in parameters), None)
