"""Set-ups that would run to the end with no error, and learn little or nothing."""

import warnings
from typing import Any

import torch
from torch import Tensor

from scratchdl import layers
from scratchdl._checks import check_positive
from scratchdl.bridge.autograd import AutogradModel
from scratchdl.losses import BinaryCrossEntropy, CrossEntropy, SquaredError
from scratchdl.models import Sequential
from scratchdl.state import name_within, tensors_in

SMALLEST_VARIANCE = 1e-7  # of targets: their gradients are about this size too
SMALLEST_FLOAT16 = 6e-8


def check_optimizer(model: Any, optimizer: Any) -> None:
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise TypeError(
            "The optimizer must be an object with a step() method, such as "
            "sd.SGD(model.parameters(), lr=0.1)."
        )
    if not (listed := _listed_by(optimizer)) or not model.parameters():
        return
    if isinstance(getattr(optimizer, "lr", None), int | float):
        check_positive("The learning rate lr", optimizer.lr)
    if _memory_of(listed).isdisjoint(_memory_of(model.parameters())):
        raise ValueError(
            "The optimizer holds none of this model's parameters, so nothing would "
            "train. After making a new model, make a new optimizer for it."
        )
    is_half = any(p.dtype == torch.float16 for p in model.parameters())
    if is_half and 0 < _epsilon_of(optimizer) < SMALLEST_FLOAT16:
        raise ValueError(
            "In float16 the optimizer's eps rounds to zero, and its steps to NaN. Use "
            "model.to(torch.bfloat16) or float32, or give the optimizer eps=1e-3."
        )


def check_is_causal(model: Any, X: Tensor) -> None:
    """Change the later tokens of a window. The outputs before them must not change."""
    half = X.shape[1] // 2 if X.dim() == 2 and not X.is_floating_point() else 0
    if not half or X.is_meta or not callable(getattr(model, "function", model)):
        return
    other = torch.cat([X[:1, :half], (X[:1, half:] + 1) % len(model.classes)], dim=1)
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        first, again, changed = map(
            getattr(model, "logits", model), (X[:1], X[:1], other)
        )
    if first.shape[:2] != other.shape or not first.equal(again):
        return  # it has no output for each position, or it is random
    if (first - changed)[:, :half].abs().max() > 1e-5 * first.abs().max():
        raise ValueError(
            "The model can see the token that it is to predict: its outputs depend on "
            "later positions. Its loss would fall, and it would write rubbish. Give "
            "attention causal=True. To train it all the same, use "
            "sd.Dataset(text.images, text.labels)."
        )


def updated_by(optimizer: Any, model: Any) -> list[Tensor]:
    """The model's parameters that the optimizer holds. All, if it shows none."""
    held = _memory_of(_listed_by(optimizer) or tensors_in(optimizer))
    parameters = list(model.parameters())
    return [p for p in parameters if p.data_ptr() in held] or parameters


def warn_if_squashed_twice(model: Any) -> None:
    last, loss = model, getattr(model, "loss", None)
    while isinstance(last, Sequential):
        last = last.layers[-1]
    if not isinstance(last, layers.Sigmoid | layers.Tanh | layers.ReLU):
        return
    fault = (
        f"The model ends in {last}, and {loss} applies its own softmax or sigmoid, so "
        "the outputs cannot reach both 0 and 1. Leave the last activation out."
    )
    if isinstance(loss, BinaryCrossEntropy):  # it might never be able to say no
        raise ValueError(fault)
    if isinstance(loss, CrossEntropy | SquaredError):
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


class Standstill:
    """Keeps a copy of the parameters, and compares with it once."""

    def __init__(self, model: Any, optimizer: Any) -> None:
        self._model, self._optimizer = model, optimizer
        self._start = [(p, p.detach().clone()) for p in model.parameters()]

    def report(self) -> None:
        for fault in self._faults() if self._start else []:
            warnings.warn(fault, stacklevel=4)
        self._start = []

    def _faults(self) -> list[str]:
        model, parameters = (
            getattr(self._model, "function", self._model),
            list(self._model.parameters()),
        )
        known = {id(p) for p, _ in self._start}
        updated = _memory_of(_listed_by(self._optimizer))
        held = _memory_of(tensors_in(self._optimizer))
        still = [p for p, start in self._start if p.equal(start.to(p))]
        faults = [
            f"{name_within(model, p)} appeared during training, and now counts as a "
            "parameter. If forward keeps it for backward, return it as the cache."
            for p in parameters
            if id(p) not in known and p.grad is None
        ]
        faults += [
            f"{name_within(model, p)} gets no gradient, so it will never be learned. "
            "Set its .grad in the backward pass or, if it is a constant or a cache, "
            "write a parameters() method that leaves it out."
            for p in still
            if p.grad is None and p.data_ptr() in held and not self._is_frozen(p)
        ]
        left_out = [p for p in still if p.data_ptr() not in updated]
        if left_out and updated - _memory_of(parameters) and not faults:
            faults.append(
                f"The optimizer does not hold {name_within(model, left_out[0])}, but a "
                "tensor that the model no longer has. After replacing a parameter or a "
                "layer, make a new optimizer."
            )
        has_slope = any(p.grad is not None and p.grad.any() for p in still)
        if held and has_slope and len(still) == len(self._start):
            faults.append(
                "No parameter has moved, though there are gradients. Check that the "
                "learning rate is not zero or tiny, that the optimizer was made for "
                "this model, and that step() works in place: `theta -= ...`."
            )
        return faults

    def _is_frozen(self, parameter: Tensor) -> bool:
        return isinstance(self._model, AutogradModel) and not parameter.requires_grad


def _listed_by(optimizer: Any) -> list[Tensor]:
    """Empty if it keeps its parameters under a name of its own."""
    groups = [group["params"] for group in getattr(optimizer, "param_groups", [])]
    return tensors_in([groups, getattr(optimizer, "parameters", [])])


def _memory_of(tensors: Any) -> set[int]:
    return {tensor.data_ptr() for tensor in tensors}


def _epsilon_of(optimizer: Any) -> float:
    settings = getattr(optimizer, "defaults", {})  # where torch.optim keeps it
    eps = getattr(optimizer, "eps", settings.get("eps"))
    return eps if isinstance(eps, float) else 0.0
