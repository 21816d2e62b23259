"""Naming the layer, which anyone may have written, when a chain of them goes wrong."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from scratchdl.layers.layer import Layer


def output_and_cache(result: Any, layer: Layer) -> tuple[Tensor, Any]:
    """What `forward` returned, if it is what it should be."""
    match result:
        case (Tensor() as A, cache):
            return A, cache
    raise TypeError(
        f"{layer}'s forward must return two things: the output, and a cache for "
        "backward. If backward needs nothing, end with `return A, None`."
    )


def gradient_shape(X: Tensor) -> torch.Size | None:
    """Tokens have no gradient, so for them `backward` may return anything."""
    return X.shape if X.is_floating_point() else None


def check_input_gradient(grad_X: Any, layer: Layer, shape: torch.Size | None) -> None:
    if shape is not None and (not isinstance(grad_X, Tensor) or grad_X.shape != shape):
        is_tensor = isinstance(grad_X, Tensor)
        found = f"shape {tuple(grad_X.shape)}" if is_tensor else type(grad_X).__name__
        raise ValueError(
            f"{layer}'s backward must return dL/dX, with the input's shape "
            f"{tuple(shape)}, but it returned {found}."
        )


def name_the_layer(error: Exception, position: int, layer: Layer, X: Tensor) -> None:
    """Raise an error from `forward` again with its place, if that helps to mend it."""
    if not X.is_floating_point() and type(error) is IndexError:
        raise ValueError(
            f"Layer {position}: {layer} got a token that is out of range ({error}). "
            "Give it a row for each token."
        ) from error
    if not X.is_floating_point() and type(error) in (RuntimeError, NotImplementedError):
        raise TypeError(
            f"Layer {position}: {layer} failed on integers ({error}). For tokens, "
            "start the model with layers.Embedding. Anything else must be a float "
            "tensor: sd.Dataset(images).images converts and scales them."
        ) from error
    if type(error) in (ValueError, RuntimeError):
        is_named = str(error).startswith(repr(layer))
        cause = "" if is_named else f"{layer} failed on shape {tuple(X.shape)}. "
        raise type(error)(f"Layer {position}: {cause}{error}") from error
    if isinstance(error, AttributeError) and error.obj is layer:
        error.add_note(
            f"Layer {position} lacks {error.name!r}. Set it in __init__: reseed is "
            "called only by a model that has a seed."
        )


def check_layers(owner: str, layers: Sequence[Any]) -> None:
    if not layers:
        raise ValueError(f"{owner} needs a layer, such as layers.Linear(784, 10).")
    for layer in layers:
        if isinstance(layer, Layer):
            continue
        if isinstance(layer, list | tuple):
            remedy = f"Unpack it: {owner}(*your_layers)."
        elif isinstance(layer, type):
            remedy = f"Call it: {layer.__name__}()."
        elif isinstance(layer, torch.nn.Module):
            remedy = "Convert PyTorch's modules with sd.from_torch."
        else:
            remedy = "Derive your own from layers.Layer."
        raise TypeError(f"{owner} takes layers, not a {type(layer).__name__}. {remedy}")
