"""Copying a model into torch.nn's layers and back: exactly, or not at all."""

from collections.abc import Sequence

import torch
from torch import nn

from scratchdl._state import own_methods
from scratchdl.bridge.twins import layer_twins, module_twins
from scratchdl.layers import Layer, Residual
from scratchdl.losses import Loss
from scratchdl.models import MLP, Sequential


def to_torch(model: Sequential | MLP) -> nn.Sequential:
    """Copy a model into PyTorch's own layers.

    Returns:
        A module in eval mode that gives `model.logits`. Call its `train()` before you
            train it in a loop of your own. A `Residual` becomes a module that adds
            its input to the output of its layers.

    Raises:
        TypeError: A layer or a `forward` of your own has no twin in `torch.nn`.

    Examples:
        >>> sd.to_torch(sd.Sequential(layers.Linear(4, 3), layers.BatchNorm(3)))[0]
        Linear(in_features=4, out_features=3, bias=True)
    """
    with torch.random.fork_rng(devices=[]):  # a new layer or module draws weights
        return nn.Sequential(*module_twins(_layers_of(model))).eval()


def _layers_of(model: object) -> Sequence[Layer]:
    if isinstance(model, MLP):
        return model.as_sequential().layers
    if isinstance(model, Residual):
        return [model]
    name = type(model).__name__
    if not isinstance(model, Sequential):
        raise TypeError(f"to_torch takes an sd.Sequential or an sd.MLP, not {name}.")
    if changed := own_methods(model, Sequential):
        raise TypeError(
            f"{name} has its own {changed}, which has no twin in torch.nn. Convert its "
            "layers with sd.to_torch(sd.Sequential(*model.layers)), and call them from "
            "a module of your own."
        )
    model.parameters()  # refuses one that is used twice
    return model.layers


def from_torch(module: nn.Module, *, loss: str | Loss = "cross_entropy") -> Sequential:
    """Copy an `nn.Sequential` that returns logits into hand-written layers.

    Args:
        module: Made of the modules that have twins in `scratchdl.layers`. A frozen
            weight stays so: it is left out of `parameters()`.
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
    tensors = module.state_dict(keep_vars=True).values()
    if len({t.data_ptr() or id(t) for t in tensors}) < len(tensors):
        raise TypeError(
            "The module uses a tensor twice, which has no twin here. Give each "
            "place its own layer, or train the module as it is with sd.train."
        )
    return Sequential(*layer_twins(module), loss=loss)
