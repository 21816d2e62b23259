"""Applying a learning-rate schedule to any optimizer."""

from functools import partial
from typing import Any

from scratchdl.protocols import Schedule


def check_schedule(optimizer: Any, schedule: Schedule, steps: int | None) -> None:
    if steps is None:
        raise TypeError(
            "A schedule needs the number of steps, but these batches have no len(). "
            "Use sd.Batches, a DataLoader or a list."
        )
    if getattr(schedule, "__name__", "") == "warm_up" and callable(schedule(0)):
        raise TypeError("warm_up makes a schedule, so call it: sd.warm_up().")
    if not getattr(optimizer, "param_groups", []) and not hasattr(optimizer, "lr"):
        raise TypeError("A schedule needs an optimizer with an `lr` attribute.")


class Scheduled:
    """An optimizer whose learning rate is scaled by `schedule` at each step."""

    def __init__(
        self, optimizer: Any, schedule: Schedule, steps: int, steps_taken: int
    ) -> None:
        self._optimizer, self._schedule = optimizer, schedule
        self._steps, self._steps_taken = steps, steps_taken

    def step(self) -> None:
        factor = self._schedule(self._steps_taken / self._steps)
        # A group may have a rate of its own. In torch.optim, each one has.
        groups = getattr(self._optimizer, "param_groups", [])
        rates = [(partial(g.__setitem__, "lr"), g["lr"]) for g in groups if "lr" in g]
        if not groups or len(rates) < len(groups):
            rates.append((partial(setattr, self._optimizer, "lr"), self._optimizer.lr))
        try:
            for set_rate, rate in rates:
                set_rate(rate * factor)
            self._optimizer.step()
        finally:
            for set_rate, rate in rates:
                set_rate(rate)
        self._steps_taken += 1
