"""Filling in the history, and noticing when a run diverges."""

import math
import warnings
from typing import Any

import torch
from torch import Tensor

from scratchdl._targets import are_labels
from scratchdl.metrics import Accumulator, accuracy, count_correct, loss_and_accuracy
from scratchdl.protocols import Data
from scratchdl.training.history import DivergenceError, History
from scratchdl.training.progress import Progress

STEPS_BETWEEN_READS = 50
MOST_OUTPUTS_HELD = 2_000_000  # with a large alphabet, 50 batches would be gigabytes
HELD_OUT_NOT_FINITE = (
    "The loss on the validation or test set is not finite, though the weights are. "
    "Look for NaN or infinity in it: sd.Dataset(...) of it names the example."
)


class Recorder:
    """Collects an epoch's steps, inside a `with`, and reads their numbers in bulk.

    Reading one number from a tensor costs as much as a small operation on a CPU, and
    on a GPU it waits for all queued work. So steps are only stored as they come.
    """

    def __init__(self, history: History, display: Progress) -> None:
        self._history, self._display = history, display
        self._unread: list[tuple[Tensor, Tensor, Tensor]] = []
        self.has_labels = True
        self.totals = Accumulator(3)  # this epoch's loss, correct answers and examples

    def __enter__(self) -> None: ...

    def __exit__(self, *_: object) -> None:
        self._read()  # after Ctrl-C too, so that no finished step is lost

    def note_step(self, loss: Tensor, outputs: Tensor, labels: Tensor) -> None:
        self._unread.append((loss, outputs, labels))
        steps = len(self._unread)
        if steps == STEPS_BETWEEN_READS or steps * outputs.numel() > MOST_OUTPUTS_HELD:
            self._read()

    def note_epoch(
        self,
        model: Any,
        test_set: Data | None = None,
        validation_set: Data | None = None,
    ) -> None:
        loss, correct, examples = (self.totals[i] for i in range(3))
        self.totals = Accumulator(3)
        if examples == 0:
            raise ValueError(
                "The training data is empty: it gave no batches. If it is a "
                "generator, one epoch uses it up; give sd.Batches or a list."
            )
        if not all(p.isfinite().all() for p in getattr(model, "parameters", list)()):
            raise self._divergence("A weight is not finite", updated=True)

        history = self._history
        right = correct / examples if self.has_labels else None
        figures = [
            (history.train_loss, loss / examples),
            (history.train_accuracy, right),
        ]
        if validation_set is not None:
            lists = history.validation_loss, history.validation_accuracy
            figures += zip(lists, loss_and_accuracy(model, validation_set), strict=True)
        if test_set is not None and self.has_labels:
            figures.append((history.test_accuracy, accuracy(model, test_set)))
        elif test_set is not None:
            figures.append((history.test_loss, loss_and_accuracy(model, test_set)[0]))
        for values, figure in figures:  # last, so that Ctrl-C leaves no half epoch
            if figure is not None:
                values.append(figure)
        self._display.show_epoch(history)
        held_out_losses = history.validation_loss[-1:] + history.test_loss[-1:]
        if not all(map(math.isfinite, held_out_losses)):
            warnings.warn(HELD_OUT_NOT_FINITE, RuntimeWarning, stacklevel=3)

    def _read(self) -> None:
        steps, self._unread = self._unread, []
        if not steps:
            return
        losses, outputs, labels = zip(*steps, strict=True)
        self.has_labels = self.has_labels and are_labels(outputs[0], labels[0])
        for loss, batch in zip(torch.stack(losses).tolist(), labels, strict=True):
            self._history.batch_loss.append(loss)
            if not math.isfinite(loss):
                updated = len(self._history.batch_loss) > 1
                raise self._divergence(f"The loss is not finite ({loss})", updated)
            count = batch.numel() if self.has_labels else len(batch)
            self.totals.add(loss * count, 0, count)
        if self.has_labels:  # in sequences, each place counts as an example
            rows = torch.cat([batch.flatten(0, -2) for batch in outputs])
            answers = torch.cat([batch.flatten() for batch in labels])
            self.totals.add(0, count_correct(rows, answers), 0)
        self._display.show_steps(self._history)

    def _divergence(self, symptom: str, updated: bool) -> DivergenceError:
        step, epoch = len(self._history.batch_loss), len(self._history.train_loss) + 1
        cause = (
            "The learning rate is probably too high: start from a new model "
            "with a tenth of it, and check that the pixels are finite and in [0, 1]."
            if updated
            else "Nothing had been updated yet, so look for NaN or huge values in the "
            "images or the starting weights."
        )
        error = DivergenceError(f"{symptom} at step {step}, in epoch {epoch}. {cause}")
        error.history = self._history
        return error
