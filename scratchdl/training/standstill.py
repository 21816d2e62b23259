"""Noticing, early in a run, a parameter or an optimizer that will never move."""

import warnings
from typing import Any

from torch import Tensor

from scratchdl._state import name_within, tensors_in


def updated_by(optimizer: Any) -> list[Tensor]:
    """Empty if it keeps its parameters under a name of its own."""
    groups = getattr(optimizer, "param_groups", [])
    return tensors_in(groups, getattr(optimizer, "parameters", []))


def memory_of(tensors: Any) -> set[int]:
    return {tensor.data_ptr() for tensor in tensors}


def _parameters(model: Any) -> list[Tensor]:
    return list(getattr(model, "parameters", list)())


class Standstill:
    """Keeps a copy of the parameters, and compares with it once."""

    def __init__(self, model: Any, optimizer: Any) -> None:
        self._model, self._optimizer = model, optimizer
        self._start = [(p, p.detach().clone()) for p in _parameters(model)]

    def report(self) -> None:
        for fault in self._faults() if self._start else []:
            warnings.warn(fault, stacklevel=3)
        self._start = []

    def _faults(self) -> list[str]:
        model, parameters = self._model, _parameters(self._model)
        known = {id(p) for p, _ in self._start}
        updated = memory_of(updated_by(self._optimizer))
        held = memory_of(tensors_in(self._optimizer))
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
        if left_out and updated - memory_of(parameters) and not faults:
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
        return hasattr(self._model, "uses_autograd") and not parameter.requires_grad
