"""The two references: autograd, and finite differences."""

import math

import torch
from torch import Tensor
from torch.autograd.graph import saved_tensors_hooks

from scratchdl.gradcheck.replay import Run

EPSILON = 1e-6


def by_autograd(loss: Run, tensors: list[Tensor]) -> list[tuple[Tensor, float]]:
    """Each tensor's gradient and its rounding error. NaN if autograd refuses a step."""
    try:
        for tensor in tensors:
            tensor.requires_grad_()
        # Autograd keeps copies, so that a step like P[range(n), y] -= 1 spoils nothing.
        with torch.enable_grad(), saved_tensors_hooks(_copy, lambda saved: saved):
            value = loss()
        if not value.requires_grad:
            raise TypeError(
                "Autograd cannot follow the forward pass to the loss. Compute it with "
                "tensor operations, and with no torch.no_grad() or .detach()."
            )
        # But for rounding, the factor would change nothing.
        first, second = (_gradients(value, tensors, factor) for factor in (1, math.pi))
    except RuntimeError:  # the same code has just run without autograd
        return [(torch.full_like(tensor, math.nan), math.nan) for tensor in tensors]
    finally:
        for tensor in tensors:
            tensor.requires_grad_(False)
    return [(a, float((a - b).abs().max())) for a, b in zip(first, second, strict=True)]


def _copy(tensor: Tensor) -> Tensor:
    return tensor.detach().clone()


def _gradients(value: Tensor, tensors: list[Tensor], factor: float) -> list[Tensor]:
    G = torch.full_like(value, factor)
    found = torch.autograd.grad(
        value, tensors, G, retain_graph=True, materialize_grads=True
    )
    return [gradient / factor for gradient in found]


def slope(loss: Run, tensor: Tensor, entries: list[int]) -> float:
    """The centred finite difference, as these entries move together."""
    above, below = (_nudged(loss, tensor, entries, s) for s in (EPSILON, -EPSILON))
    return (above - below) / (2 * EPSILON)


def roughness(loss: Run, tensor: Tensor, entries: list[int]) -> float:
    """0 where the loss is smooth, and at a corner the jump in its slope.

    Of the slopes over four short stretches in a row, each differs from the one before
    by the same amount if the loss merely curves.
    """
    steps = [EPSILON * share for share in (-1, -0.5, 0, 0.5, 1)]
    values = [_nudged(loss, tensor, entries, step) for step in steps]
    slopes = torch.tensor(values, dtype=torch.float64).diff() / (EPSILON / 2)
    return float(slopes.diff().diff().abs().max())


def _nudged(loss: Run, tensor: Tensor, entries: list[int], step: float) -> float:
    values = tensor.view(-1)
    original = values[entries]
    values[entries] = original + step
    try:
        return float(loss())
    finally:
        values[entries] = original
