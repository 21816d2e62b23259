"""The bridge to and from torch.nn."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from scratchdl._checks import check_is_model
from scratchdl.bridge.twins import layer_twins, module_twins
from scratchdl.data.reading import as_inputs
from scratchdl.losses import Loss, cross_entropy
from scratchdl.models import MLP, Sequential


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

    uses_autograd = True  # so there is no hand-written gradient to check
    classes: list[str] | None = None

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
        is_tensor = isinstance(images, Tensor)
        return self.function(images if is_tensor else as_inputs(self, images))

    def parameters(self) -> list[Tensor]:
        return self._parameters

    def name_classes(self, names: list[str]) -> None:
        self.classes = names

    def backprop(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Have autograd set each `.grad`. Return the mean loss and the outputs."""
        for parameter in self._parameters:
            parameter.grad = None  # autograd adds to what it finds
        with torch.enable_grad():
            loss, outputs = self.evaluate(images, labels)
            loss.backward()  # type: ignore[no-untyped-call]
        return loss.detach(), outputs.detach()

    def evaluate(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and the outputs, with no gradients set."""
        outputs = self.function(images)
        return self._loss(outputs, labels).mean(), outputs


def with_backprop(model: Any) -> Any:
    """The model as it is, or a bare module wrapped so that it can be trained."""
    check_is_model(model)
    return model if hasattr(model, "backprop") else AutogradModel(model)


def to_torch(model: Sequential | MLP) -> nn.Sequential:
    """Copy a model into PyTorch's own layers.

    Returns:
        A module in eval mode that gives `model.logits`. Call its `train()` before you
            train it in a loop of your own. A `Residual` becomes a module that adds
            its input to the output of its layers.

    Raises:
        TypeError: A layer, such as one of your own, has no twin in `torch.nn`.

    Examples:
        >>> sd.to_torch(sd.Sequential(layers.Linear(4, 3), layers.BatchNorm(3)))[0]
        Linear(in_features=4, out_features=3, bias=True)
    """
    if not hasattr(model, "layers") and not hasattr(model, "as_sequential"):
        raise TypeError(
            f"to_torch takes an sd.Sequential or an sd.MLP, not {type(model).__name__}."
        )
    with torch.random.fork_rng(devices=[]):  # a new module draws weights
        chain = model.as_sequential() if hasattr(model, "as_sequential") else model
        return nn.Sequential(*module_twins(chain.layers)).eval()


def from_torch(module: nn.Module, *, loss: str | Loss = "cross_entropy") -> Sequential:
    """Copy an `nn.Sequential` that returns logits into hand-written layers.

    Args:
        module: Made of the modules that have twins in `scratchdl.layers`.
        loss: As for [`Sequential`][scratchdl.Sequential].

    Raises:
        TypeError: A module, or one of its settings, has no twin. The message names it.

    Examples:
        >>> from torch import nn
        >>> sd.from_torch(nn.Sequential(nn.Linear(4, 3), nn.ReLU())).layers
        (Linear(4, 3), ReLU())
    """
    if not isinstance(module, nn.Module):
        raise TypeError(f"from_torch takes an nn.Module, not {type(module).__name__}.")
    parameters = [p for _, p in module.named_parameters(remove_duplicate=False)]
    if len(set(parameters)) < len(parameters):
        raise TypeError(
            "The module uses a parameter twice, which has no twin here. Give each "
            "place its own layer, or train the module as it is with sd.train."
        )
    return Sequential(*layer_twins(module), loss=loss)
