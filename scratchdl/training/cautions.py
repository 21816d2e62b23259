"""Setups that would run to the end with no error, and learn little or nothing."""

import warnings
from typing import Any

import torch
from torch import Tensor

from scratchdl import layers
from scratchdl.layers.tying import tie_through_a_view
from scratchdl.losses import CrossEntropy, SquaredError
from scratchdl.models import Sequential
from scratchdl.models.base import Network

SMALLEST_VARIANCE = 1e-7  # of targets: their gradients are about this size too
SMALLEST_FLOAT16 = 6e-8


def check_precision(model: Any, optimizer: Any) -> None:
    is_half = any(p.dtype == torch.float16 for p in model.parameters())
    if is_half and 0 < _epsilon_of(optimizer) < SMALLEST_FLOAT16:
        raise ValueError(
            "In float16 the optimizer's eps rounds to zero, and its steps to NaN. Use "
            "model.to(torch.bfloat16) or float32, or give the optimizer eps=1e-3."
        )


def warn_if_squashed_twice(model: Any) -> None:
    last, loss = model, getattr(model, "loss", None)
    while isinstance(last, Sequential):
        last = last.layers[-1]
    is_bounded = isinstance(last, layers.Sigmoid | layers.Tanh | layers.ReLU)
    if is_bounded and isinstance(loss, CrossEntropy | SquaredError):
        warnings.warn(
            f"The model ends in {last}, and {loss} applies its own softmax or sigmoid "
            "after that, so the outputs cannot reach both 0 and 1. Leave the last "
            "activation out.",
            stacklevel=4,
        )


def warn_of_view_ties(model: Any) -> None:
    if isinstance(model, Network) and (fault := tie_through_a_view(model)):
        warnings.warn(fault, stacklevel=4)


def warn_if_tiny(targets: Tensor, optimizer: Any) -> None:
    if not targets.is_floating_point() or targets.is_meta:
        return
    variance = float(targets.var(dim=0, correction=0).max())
    is_made_up_for = 0 < _epsilon_of(optimizer) < variance / 10
    if 0 < variance < SMALLEST_VARIANCE and not is_made_up_for:
        warnings.warn(
            f"The targets vary by only about {variance**0.5:.0e}, so the gradients are "
            "too small to learn from, even for Adam, whose eps outweighs them. Use a "
            f"smaller unit: multiply the targets by {variance**-0.5:.0e}.",
            stacklevel=4,
        )


def _epsilon_of(optimizer: Any) -> float:
    settings = getattr(optimizer, "defaults", {})  # where torch.optim keeps it
    eps = getattr(optimizer, "eps", settings.get("eps"))
    return eps if isinstance(eps, float) else 0.0
