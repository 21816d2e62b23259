"""What may stand between a gradient and its step: clipping, and the schedule."""

from typing import Any

import torch
from torch import Tensor


def clip_gradients(parameters: list[Tensor], largest_norm: float) -> None:
    """Scale all the gradients down alike, if as one vector their norm is too large."""
    grads = {p: p.grad for p in parameters if p.grad is not None}
    if grads:
        # In float32, since a float16's square soon overflows.
        squares = [grad.detach().float().square().sum() for grad in grads.values()]
        norm = torch.stack(squares).sum().sqrt()
        factor = (float(largest_norm) / norm).clamp(max=1)
        for parameter, grad in grads.items():
            parameter.grad = grad * factor


def step_at(factor: float, optimizer: Any) -> None:
    """Take one step with each learning rate multiplied by `factor`."""
    groups = getattr(optimizer, "param_groups", [])
    group_rates = [(group, group["lr"]) for group in groups if "lr" in group]
    # In torch.optim each group has a rate. Ours may follow the optimizer's.
    rate = None if groups and len(group_rates) == len(groups) else optimizer.lr

    def set_rates(times: float) -> None:
        for group, group_rate in group_rates:
            group["lr"] = group_rate * times
        if rate is not None:
            optimizer.lr = rate * times

    try:
        set_rates(factor)
        optimizer.step()
    finally:
        set_rates(1)
