"""Which layer is which module of torch.nn. A subclass may differ, so it has no twin."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from scratchdl import layers
from scratchdl.layers import Layer
from scratchdl.models.sequential import Sequential
from scratchdl.state import walk

_WINDOW = "kernel_size", "stride"
_NORM = "num_features", "eps", "momentum"
# module: (layer, the arguments that they share, settings that must have these values)
TWINS: dict[type[nn.Module], tuple[type[Layer], Sequence[str], dict[str, Any]]] = {
    nn.Linear: (layers.Linear, ("in_features", "out_features"), {}),
    nn.Conv2d: (
        layers.Conv2d,
        ("in_channels", "out_channels", *_WINDOW, "padding"),
        {"dilation": 1, "groups": 1, "padding_mode": "zeros"},
    ),
    nn.MaxPool2d: (
        layers.MaxPool2d,
        _WINDOW,
        {"padding": 0, "dilation": 1, "ceil_mode": False, "return_indices": False},
    ),
    nn.BatchNorm1d: (layers.BatchNorm, _NORM, {"affine": 1, "track_running_stats": 1}),
    nn.BatchNorm2d: (layers.BatchNorm, _NORM, {"affine": 1, "track_running_stats": 1}),
    nn.Dropout: (layers.Dropout, ("p",), {}),
    nn.Flatten: (layers.Flatten, (), {"start_dim": 1, "end_dim": -1}),
    nn.ReLU: (layers.ReLU, (), {}),
    nn.Sigmoid: (layers.Sigmoid, (), {}),
    nn.Tanh: (layers.Tanh, (), {}),
    nn.GELU: (layers.GELU, ("approximate",), {}),
    nn.Embedding: (
        layers.Embedding,
        ("num_embeddings", "embedding_dim"),
        {"padding_idx": None, "max_norm": None, "scale_grad_by_freq": 0, "sparse": 0},
    ),
    nn.LayerNorm: (
        layers.LayerNorm,
        ("normalized_shape", "eps"),
        {"elementwise_affine": 1},
    ),
}
LEARNED = "weight", "bias"
TENSORS = *LEARNED, "running_mean", "running_var"
HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"


class Residual(nn.Sequential):
    """torch.nn has no such module."""

    def forward(self, X: Tensor) -> Tensor:
        return X + super().forward(X)  # type: ignore[no-any-return, no-untyped-call]


class Standardize(nn.Module):
    """Nor this. It holds a copy of the layer's statistics."""

    mean: Tensor
    std: Tensor

    def __init__(self, layer: layers.Standardize) -> None:
        super().__init__()
        self.inverse = layer.inverse
        self.register_buffer("mean", _copy(layer.mean))
        self.register_buffer("std", _copy(layer.std))

    def forward(self, X: Tensor) -> Tensor:
        A = X * self.std + self.mean if self.inverse else (X - self.mean) / self.std
        return A.to(torch.result_type(X, 1.0))


def layer_twins(module: Any) -> list[Layer]:
    kind = type(module)
    if any(hooks for name, hooks in vars(module).items() if name in HOOKS):
        raise _no_twin(f"A {kind.__name__} with hooks")
    if "forward" in vars(module):
        raise _no_twin(f"A {kind.__name__} whose forward was replaced")
    if kind is nn.Identity:
        return []
    if kind in (nn.Sequential, Residual):
        inner = [twin for part in module for twin in layer_twins(part)]
        return [layers.Residual(*inner)] if kind is Residual else inner
    if kind is Standardize:
        twin = layers.Standardize(module.mean[None], inverse=module.inverse)
        twin.mean, twin.std = _copy(module.mean), _copy(module.std)
        return [twin]
    if kind in (nn.Softmax, nn.LogSoftmax):
        raise _no_twin(kind.__name__, "The loss applies it, so leave it out")
    if kind in (nn.RNN, nn.LSTM, nn.MultiheadAttention):
        what = f"{kind.__name__}, which returns more than its output,"
        raise _no_twin(what, "Copy its weights into one of our layers")
    if kind not in TWINS:
        raise _no_twin(kind.__name__)
    layer_kind, shared, required = TWINS[kind]
    for name, value in required.items():
        if getattr(module, name) not in (value, (value, value)):
            raise _no_twin(f"{kind.__name__} with {name}={getattr(module, name)!r}")
    arguments = {name: getattr(module, name) for name in shared}
    if isinstance(arguments.get("padding"), str):
        arguments["padding"] = _padding_of(module)
    if kind is nn.LayerNorm:
        arguments["normalized_shape"] = _width_of(module)
    try:
        layer = layer_kind(**arguments)
    except ValueError as error:
        raise _no_twin(f"{module} ({error})") from None
    for name in filter(vars(layer).__contains__, TENSORS):
        tensor = getattr(module, name)
        setattr(layer, name, _copy(tensor))
        if name in LEARNED and tensor is not None and not tensor.requires_grad:
            layer._not_learned += (name,)
    return [layer]


def _padding_of(module: nn.Conv2d) -> tuple[int, ...]:
    if module.padding == "valid":
        return 0, 0
    if any(side % 2 == 0 for side in module.kernel_size):
        raise _no_twin("Conv2d with padding='same' and an even kernel")
    return tuple(side // 2 for side in module.kernel_size)


def _width_of(module: nn.LayerNorm) -> int:
    if len(module.normalized_shape) != 1:
        raise _no_twin(f"LayerNorm with normalized_shape={module.normalized_shape}")
    if module.bias is None:
        raise _no_twin("LayerNorm with bias=False")
    return module.normalized_shape[0]


def _no_twin(what: str, remedy: str = "Replace it") -> TypeError:
    return TypeError(
        f"{what} has no twin in scratchdl.layers. {remedy}, or train the module as it "
        "is: sd.train takes an nn.Module."
    )


def module_twins(chain: Sequence[Layer]) -> list[nn.Module]:
    in_order = [part for _, part in walk(chain) if isinstance(part, Layer)]
    return [_module_twin(layer, in_order) for layer in chain]


def _module_twin(layer: Any, in_order: list[Layer]) -> nn.Module:
    if "forward" in vars(layer):
        raise TypeError(f"The forward of {layer} was replaced, so it has no twin.")
    if type(layer) in (layers.Residual, Sequential):
        container = Residual if type(layer) is layers.Residual else nn.Sequential
        return container(*(_module_twin(part, in_order) for part in layer.layers))
    if type(layer) is layers.Standardize:
        return Standardize(layer)
    kind = next((m for m, twin in TWINS.items() if twin[0] is type(layer)), None)
    if kind is None:
        raise TypeError(
            f"{layer} has no twin in torch.nn. Convert the layers before and after "
            "it, as in sd.to_torch(sd.Sequential(*model.layers[:2])), and join them "
            "with a module of your own."
        )
    if kind is nn.BatchNorm1d and _takes_images(layer, in_order):
        kind = nn.BatchNorm2d
    module = kind(**{name: getattr(layer, name) for name in TWINS[kind][1]})
    for name in filter(vars(layer).__contains__, TENSORS):
        tensor = _copy(getattr(layer, name))
        if name in LEARNED and tensor is not None:
            tensor = nn.Parameter(tensor, requires_grad=name not in layer._not_learned)
        setattr(module, name, tensor)
    return module


def _takes_images(layer: Layer, in_order: list[Layer]) -> bool:
    """torch has a batch norm for rows and one for images. The neighbours say which."""
    gives = {layers.Conv2d: True, layers.MaxPool2d: True, layers.Linear: False}
    position = in_order.index(layer)
    clues = [
        (gives | {layers.Flatten: False}).get(type(x)) for x in in_order[:position]
    ]
    later = [(gives | {layers.Flatten: True}).get(type(x)) for x in in_order[position:]]
    return next((clue for clue in clues[::-1] + later if clue is not None), False)


def _copy(tensor: Tensor | None) -> Any:
    return None if tensor is None else tensor.detach().clone()
