"""A run under way: how far it has come, its history, and its best weights."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, Self

import torch
from torch import Tensor

from scratchdl._checks import loss_and_outputs
from scratchdl.data.dataset import source_of
from scratchdl.model_inputs import for_model
from scratchdl.state import Snapshot
from scratchdl.training.cautions import Standstill, check_is_causal, updated_by
from scratchdl.training.checkpoint import Checkpoint
from scratchdl.training.history import History
from scratchdl.training.plan import Plan
from scratchdl.training.progress import Progress
from scratchdl.training.recorder import Recorder


class Run:
    """The bookkeeping of `train`, so that its loop can be all learning.

    Entering it resumes from any checkpoint. Leaving it, also by Ctrl-C, puts back the
    best weights if there is a `patience`.
    """

    def __init__(
        self,
        model: Any,
        plan: Plan,
        path: str | os.PathLike[str] | None,
        *,
        resume: bool,
        progress: bool,
    ) -> None:
        if resume and path is None:
            raise TypeError("resume=True needs the checkpoint= to resume from.")
        self._model, self._plan, self._steps = model, plan, plan.count_steps()
        self._path, self._may_replace = path, resume
        self.history = History()
        self.updated: list[Tensor] = []  # the parameters that the optimizer moves
        self._display = Progress(plan.epochs, self._steps, enabled=progress)
        self._recorder = Recorder(model, self.history, self._display)
        self._standstill: Standstill | None = Standstill(model, plan.optimizer)
        self._checkpoint: Checkpoint | None = None
        self._best: Snapshot | None = None
        self._is_text = getattr(source_of(plan.batches), "is_text", False)
        self._window: Tensor | None = None  # of a text, to try the model on
        self._grad_mode = torch.is_grad_enabled()

    def __enter__(self) -> Self:
        with ExitStack() as self._ending:
            self._ending.callback(self._display.close)
            if self._path is not None:
                self._resume(self._path)
            self._ending = self._ending.pop_all()
        return self

    def is_over(self) -> bool:
        epoch, best = len(self.history.train_loss), self.history.best_epoch
        is_stale = best is not None and epoch - best >= (
            self._plan.patience or math.inf
        )
        return epoch >= self._plan.epochs or is_stale

    def share_done(self) -> float:
        return self._recorder.count_steps() / (self._steps or math.inf)

    def rest_of_epoch(self) -> Iterator[tuple[Tensor, Tensor]]:
        """The batches that this epoch has not yet trained on."""
        self.updated = updated_by(self._plan.optimizer, self._model)
        batches = for_model(self._model, self._plan.batches)
        if self._checkpoint:
            batches = self._checkpoint.rest_of(batches)
        for step, (X, y) in enumerate(batches):
            if step == 0:
                self._note_first_batch(X, y)
            yield X, y

    def note_step(self, loss: Tensor, outputs: Tensor, y: Tensor) -> None:
        self._recorder.note_step(*loss_and_outputs((loss, outputs)), y)

    def note_epoch(self) -> None:
        """Measure on the held-out data, keep the model if it is the best, and save."""
        plan, history = self._plan, self.history
        self._check_is_causal()  # again, since weights that start at zero hide a leak
        self._recorder.note_epoch(plan.test_set, plan.validation_set)
        losses = history.validation_loss
        if plan.patience and losses[-1] < min(losses[:-1], default=math.inf):
            history.best_epoch = len(losses)
            self._keep_best()
        if self._checkpoint:
            self._checkpoint.note_epoch()
        # A schedule may start at 0, so one step of it proves nothing.
        if self._standstill and (plan.schedule is None or len(history.batch_loss) > 1):
            self._standstill.report()

    def call_back(self) -> None:
        if self._plan.on_epoch is not None:
            self._plan.on_epoch(self.history)
        if self._checkpoint:  # it may have changed the run, as a scheduler does
            self._checkpoint.note_call_back()

    def __exit__(self, kind: type | None, *_: object) -> bool:
        with self._ending:
            try:
                self._recorder.read()  # so that no finished step is lost
                is_stopped = bool(self._checkpoint and self._checkpoint.note_end(kind))
                if is_stopped or kind is KeyboardInterrupt:
                    torch.set_grad_enabled(self._grad_mode)  # in case no_grad() began
                    self.history.interrupted = True
                    steps = len(self.history.batch_loss)
                    self._display.say(f"Interrupted after {steps} steps.")
            finally:
                self._restore_best()
        return self.history.interrupted

    def _resume(self, path: str | os.PathLike[str]) -> None:
        self._checkpoint = checkpoint = Checkpoint(
            path, self._model, self._plan, self.history, self._recorder, self._display
        )
        is_resumed = checkpoint.resume(self._may_replace, on_best=self._keep_best)
        self._ending.enter_context(checkpoint.signals)
        if not is_resumed:
            return
        self._standstill = None
        if self.is_over():  # said even with progress=False, since it may be a surprise
            print(f"Loaded the finished run in {path}. Delete it to train again.")
        else:
            epoch, steps = (
                len(self.history.train_loss) + 1,
                len(self.history.batch_loss),
            )
            self._display.say(
                f"Resuming from {path}: epoch {epoch}, after {steps} steps."
            )
        if checkpoint.owes_call_back:
            self.call_back()

    def _note_first_batch(self, X: Tensor, y: Tensor) -> None:
        self._model.schema = self._model.schema.after_batch(X, y)
        self._window = X if self._is_text else None
        self._check_is_causal()

    def _check_is_causal(self) -> None:
        if self._window is not None:
            check_is_causal(self._model, self._window)

    def _keep_best(self) -> None:
        self._best = Snapshot(self._model, list(self._model.parameters()))

    def _restore_best(self) -> None:
        if self._best is not None:
            self._best.restore()
            self._display.say(
                f"Kept the model of epoch {self.history.best_epoch}, which had the "
                "lowest validation loss."
            )
