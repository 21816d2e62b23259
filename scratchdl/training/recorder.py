"""Filling in the history, and noticing when a run diverges."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from scratchdl._targets import IGNORED
from scratchdl.metrics import (
    Accumulator,
    accuracy,
    has_answers,
    is_binary,
    loss_and_accuracy,
    said_and_true,
    weighted_count,
)
from scratchdl.protocols import Data
from scratchdl.training.history import DivergenceError, History
from scratchdl.training.progress import Progress

STEPS_BETWEEN_READS = 50
MOST_OUTPUTS_HELD = 2_000_000  # with a large vocabulary, 50 batches would be gigabytes


class Recorder:
    """Collects an epoch's steps, and reads their numbers in bulk.

    Reading one number from a tensor costs as much as a small operation on a CPU, and
    on a GPU it waits for all queued work. So steps are only stored as they come.
    """

    def __init__(self, model: Any, history: History, display: Progress) -> None:
        self._model, self._history, self._display = model, history, display
        self._unread: list[tuple[Tensor, Tensor, Tensor]] = []
        self.has_labels = True
        # This epoch's loss, correct answers, examples, and examples by class weight.
        self.totals = Accumulator(4)

    def count_steps(self) -> int:
        return len(self._history.batch_loss) + len(self._unread)

    def note_step(self, loss: Tensor, outputs: Tensor, labels: Tensor) -> None:
        self._unread.append((loss, outputs, labels))
        steps = len(self._unread)
        if steps == STEPS_BETWEEN_READS or steps * outputs.numel() > MOST_OUTPUTS_HELD:
            self.read()

    def note_epoch(self, test_set: Data | None, validation_set: Data | None) -> None:
        self.read()
        model, history = self._model, self._history
        loss, correct, examples, weighted = (self.totals[i] for i in range(4))
        if weighted == 0:
            raise ValueError(
                "The training data is empty: it gave no labels that count. If it is a "
                "generator, one epoch uses it up; give sd.Batches or a list."
            )
        if not all(p.isfinite().all() for p in model.parameters()):
            raise self._divergence("A weight is not finite")

        figures = {"train_loss": loss / weighted}
        if self.has_labels:
            figures["train_accuracy"] = correct / examples
        if validation_set is not None:
            figures["validation_loss"], right = loss_and_accuracy(model, validation_set)
            figures |= {} if right is None else {"validation_accuracy": right}
        if test_set is not None and self.has_labels:
            figures["test_accuracy"] = accuracy(model, test_set)
        elif test_set is not None:
            figures["test_loss"], right = loss_and_accuracy(model, test_set)
            figures |= {} if right is None else {"test_accuracy": right}
        if not all(map(math.isfinite, figures.values())):
            raise self._divergence("The held-out loss is not finite")

        self.totals = Accumulator(4)
        for name, figure in figures.items():  # last, so Ctrl-C leaves no half epoch
            getattr(history, name).append(figure)
        self._display.show_epoch(history)

    def read(self) -> None:
        """Bring the history and the totals up to date."""
        steps, self._unread = self._unread, []
        if not steps:
            return
        losses, outputs, labels = zip(*steps, strict=True)
        self.has_labels &= has_answers(self._model, outputs[0], labels[0])
        counts = self._count(outputs, labels) if self.has_labels else map(len, labels)
        values = torch.stack(losses).tolist()
        for loss, count, y in zip(values, counts, labels, strict=True):
            self._history.batch_loss.append(loss)
            if not math.isfinite(loss):
                raise self._divergence(f"The loss is not finite ({loss})")
            weighted = weighted_count(self._model, y, count)
            self.totals.add(loss * weighted, 0, count, weighted)
        self._display.show_steps(self._history)

    def _count(self, outputs: Sequence[Tensor], labels: Sequence[Tensor]) -> list[int]:
        """Add up the right answers, and return how many answers each step had."""
        rows = torch.cat([batch.reshape(-1, batch.shape[-1]) for batch in outputs])
        targets = torch.cat([batch.flatten() for batch in labels])
        targets = targets.reshape(rows.shape) if is_binary(self._model) else targets
        said, truth = said_and_true(self._model, rows, targets)
        self.totals.add(0, (said == truth).sum(), 0, 0)
        if len(truth) == targets.numel():
            return [batch.numel() for batch in labels]
        return [int((batch != IGNORED).sum()) for batch in labels]

    def _divergence(self, symptom: str) -> DivergenceError:
        losses, epoch = self._history.batch_loss, len(self._history.train_loss) + 1
        cause = (
            "The learning rate is probably too high: start from a new model "
            "with a tenth of it, and check that the pixels are finite and in [0, 1]."
            if math.isfinite(losses[0])
            else "Nothing had been updated yet, so look for NaN or huge values in the "
            "images or the starting weights."
        )
        place = f"at step {len(losses)}, in epoch {epoch}"
        error = DivergenceError(f"{symptom} {place}. {cause}")
        error.history = self._history
        return error
