"""Applying a learning-rate schedule to either kind of optimizer."""

from collections.abc import Callable
from typing import Any


class Scheduled:
    """An optimizer whose learning rate is scaled by `schedule` at each step."""

    def __init__(
        self, optimizer: Any, schedule: Callable[[float], float], steps: int | None
    ) -> None:
        if steps is None:
            raise TypeError(
                "A schedule needs the number of steps, but these batches have no "
                "len(). Use sd.Batches, a DataLoader or a list."
            )
        # torch.optim keeps its rates in a list of dicts; sd.SGD in an attribute.
        self._groups = getattr(optimizer, "param_groups", None) or [vars(optimizer)]
        if "lr" not in self._groups[0]:
            raise TypeError("A schedule needs an optimizer with an `lr` attribute.")
        self.optimizer, self._schedule = optimizer, schedule
        self._steps, self._steps_taken = steps, 0

    def step(self) -> None:
        factor = self._schedule(self._steps_taken / self._steps)
        rates = [group["lr"] for group in self._groups]
        try:
            for group, rate in zip(self._groups, rates, strict=True):
                group["lr"] = rate * factor
            self.optimizer.step()
        finally:
            for group, rate in zip(self._groups, rates, strict=True):
                group["lr"] = rate
        self._steps_taken += 1
