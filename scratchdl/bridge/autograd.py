"""Training a module, or any function, with autograd in place of a backward pass."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from scratchdl.losses import cross_entropy
from scratchdl.models.base import HasSchema


@contextmanager
def in_mode(module: object, *, training: bool) -> Iterator[None]:
    """Put a module in train or eval mode for a while. Nothing else has modes."""
    if not isinstance(module, nn.Module):
        yield
        return
    modes_before = {part: part.training for part in module.modules()}
    try:
        module.train(training)
        yield
    finally:
        for part, mode in modes_before.items():
            part.training = mode


class AutogradModel(HasSchema):
    """Give an `nn.Module`, or a function with its parameters, a `backprop` method.

    [`train`][scratchdl.train] wraps a bare `nn.Module` in this by itself. Use it
    directly for a function or for another loss. A module is in train mode for
    `backprop` and in eval mode for a call, and is then put back as it was.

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

    _is_loss_tried = False

    def __init__(
        self,
        function: Callable[[Tensor], Tensor],
        parameters: Iterable[Tensor] | None = None,
        *,
        loss: Callable[[Tensor, Tensor], Tensor] = cross_entropy,
    ) -> None:
        if not callable(loss):
            raise TypeError(
                f"loss must be a function of the outputs and the labels. For {loss}, "
                "give lambda Z, y: loss.forward(Z, y)[0]."
            )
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
        X = images if isinstance(images, Tensor) else self.read(images)
        with in_mode(self.function, training=False):
            return self.function(X)

    def parameters(self) -> list[Tensor]:
        return self._parameters

    def backprop(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Have autograd set each `.grad`. Return the mean loss and the outputs."""
        for parameter in self._parameters:
            parameter.grad = None  # autograd adds to what it finds
        with torch.enable_grad(), in_mode(self.function, training=True):
            loss, outputs = self._forward(images, labels)
            loss.backward()  # type: ignore[no-untyped-call]
        return loss.detach(), outputs.detach()

    def evaluate(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and the outputs, with no gradients set."""
        with in_mode(self.function, training=False):
            return self._forward(images, labels)

    def _forward(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.function(images)
        if not self._is_loss_tried and _differ_by_one_axis(outputs, labels):
            self._try_loss(outputs, labels)
        return self._loss(outputs, labels).mean(), outputs

    def _try_loss(self, outputs: Tensor, targets: Tensor) -> None:
        """(n, 1) less (n,) is (n, n). A loss that does that ignores the order."""
        shuffled = targets.roll(1, dims=0)
        if self._loss is cross_entropy or targets.is_meta or shuffled.equal(targets):
            return
        perfect = targets.reshape(outputs.shape).to(outputs.dtype)
        right, wrong = (self._loss(perfect, t).mean() for t in (targets, shuffled))
        if right.isfinite() and right > 0 and right.isclose(wrong, atol=0):
            raise ValueError(
                f"The loss holds each output against every target: outputs of shape "
                f"{tuple(outputs.shape)} broadcast against targets of shape "
                f"{tuple(targets.shape)}. In the loss, flatten both."
            )
        self._is_loss_tried = True


def _differ_by_one_axis(outputs: Any, targets: Tensor) -> bool:
    shapes = {tuple(getattr(outputs, "shape", ())), tuple(targets.shape)}
    return shapes == {(len(targets),), (len(targets), 1)}
