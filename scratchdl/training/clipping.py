"""Clipping the gradient before any optimizer's step."""

import torch

from scratchdl.protocols import Model, Optimizer


class Clipped:
    """An optimizer whose gradient, as one long vector, is never longer than `clip`."""

    def __init__(self, optimizer: Optimizer, model: Model, clip: float) -> None:
        self._optimizer, self._model, self._clip = optimizer, model, float(clip)

    def step(self) -> None:
        grads = {p: p.grad for p in self._model.parameters() if p.grad is not None}
        if grads:
            # In float32, since a float16's square soon overflows.
            squares = [grad.detach().float().square().sum() for grad in grads.values()]
            factor = (self._clip / torch.stack(squares).sum().sqrt()).clamp(max=1)
            for parameter, grad in grads.items():
                parameter.grad = grad * factor
        self._optimizer.step()
