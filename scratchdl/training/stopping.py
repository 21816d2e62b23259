"""Stopping when the validation loss no longer falls, and going back to its lowest."""

import math
from typing import Any

from scratchdl._checks import check_count
from scratchdl._state import Snapshot
from scratchdl.training.history import History
from scratchdl.training.progress import Progress


class EarlyStopping:
    """With no `patience` it does nothing."""

    def __init__(self, patience: int | None, validation_set: object) -> None:
        if patience is not None:
            check_count("patience", patience)
            if validation_set is None:
                raise ValueError(
                    "patience watches the validation loss, so it needs "
                    "validation_set=. Hold some examples out with train_set.split(n)."
                )
        self.patience, self._lowest_loss = patience, math.inf
        self._best: Snapshot | None = None

    def note_epoch(self, model: Any, history: History) -> None:
        if self.patience and history.validation_loss[-1] < self._lowest_loss:
            self.keep(model, history, len(history.validation_loss))

    def keep(self, model: Any, history: History, epoch: int) -> None:
        """Take the model as it is now for that epoch's, and the best so far."""
        self._best = Snapshot(model, list(model.parameters()))
        self._lowest_loss = history.validation_loss[epoch - 1]
        history.best_epoch = epoch

    def is_due(self, history: History) -> bool:
        if self.patience is None or history.best_epoch is None:
            return False  # a loss of NaN says nothing of when to stop
        return len(history.train_loss) - history.best_epoch >= self.patience

    def restore_best(self, history: History, display: Progress) -> None:
        if self._best is not None:
            self._best.restore()
            display.say(
                f"Kept the model of epoch {history.best_epoch}, which had the lowest "
                "validation loss."
            )
