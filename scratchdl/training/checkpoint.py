"""Saving a run as it goes, and going on from what was saved."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from torch import Tensor

from scratchdl.bridge.wrapper import evaluate
from scratchdl.files import generators, holdings, likeness
from scratchdl.files.moment import Moment, Parts
from scratchdl.files.run import REMEDY, RunFile, SavedRun
from scratchdl.model_inputs import for_model
from scratchdl.training.history import History
from scratchdl.training.plan import Plan
from scratchdl.training.progress import Progress
from scratchdl.training.recorder import Recorder
from scratchdl.training.signals import Signals

Batch = tuple[Tensor, Tensor]
DRAWN_FROM = "batches", "randomness"  # the parts that decide what an epoch holds


class Checkpoint:
    """Saves after each epoch, and after the step that a signal meets."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        model: Any,
        plan: Plan,
        history: History,
        recorder: Recorder,
        display: Progress,
    ) -> None:
        if not isinstance(path, str | os.PathLike) or Path(path).expanduser().is_dir():
            raise ValueError(
                f"checkpoint is the path of a file, such as 'run.safetensors', not "
                f"{path!r}."
            )
        self._model, self._plan = model, plan
        self._history, self._recorder, self._display = history, recorder, display
        self._parts = Parts(_parts_of(plan), list(model.parameters()))
        self._saved = SavedRun(start=self._parts.capture())
        self._file = RunFile(Path(path).expanduser())
        self.signals, self.owes_call_back = Signals(), False
        self._steps = 0  # taken in this epoch
        self._first_batch: Batch | None = None  # of this epoch, or of the last one
        self._is_whole = True  # no step and no callback is under way

    def resume(self, may_replace: bool, on_best: Callable[[], None]) -> bool:
        """Put everything as the file has it, if there is one and it is this run's."""
        live = self._saved.start
        self._saved.start = Moment(live.entries)  # its tensors are needed only here
        if (saved := self._file.read()) is None:
            return False
        path, progress = self._file.path, saved.progress
        if fault := likeness.another_run(saved, live):
            raise ValueError(f"{path} is of another run: {fault}. {REMEDY}")
        if (done := len(saved.history["train_loss"])) > self._plan.epochs:
            raise ValueError(
                f"{path} has trained for {done} epochs, more than {self._plan.epochs}. "
                f"{REMEDY}"
            )
        lost = likeness.would_be_lost(saved, live, self._model.parameters())
        if lost and not may_replace:
            raise ValueError(
                f"Resuming from {path} would replace {lost}, which is neither as that "
                "run began nor as it was saved. The model has trained since, or has "
                "no seed, or another. To replace it all the same, give resume=True. "
                f"Nothing was changed. {REMEDY}"
            )
        try:
            self._check_same_code(saved, may_replace)
        except BaseException:
            self._parts.restore(live)
            raise

        vars(self._history).update(saved.history, best_epoch=progress["best_epoch"])
        if progress["best_epoch"]:
            self._parts.restore(saved.best)
            on_best()
        self._parts.restore(saved.now)
        self._recorder.totals.add(*progress["totals"])
        self._recorder.has_labels = progress["has_labels"]
        self._saved, self._steps = saved, progress["steps"]
        self.owes_call_back = progress.get("owes_call_back", False)
        return True

    def rest_of(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """The epoch's batches from where it was left, until a signal comes."""
        if self._steps:  # draw the same order again, and pass over what is done
            self._parts.restore(self._saved.epoch_start)
            for _ in islice(batches, self._steps):
                pass
            self._parts.restore(self._saved.now)
        elif not self.signals.received:
            self._saved.epoch_start = self._parts.capture(*DRAWN_FROM)
        total = self._plan.count_steps()
        while not self.signals.received or self._steps * self._plan.epochs == total:
            if (batch := next(batches, None)) is None:
                return
            if self._steps == 0:
                self._first_batch = batch[0].clone(), batch[1].clone()
            self._is_whole = False
            yield batch
            self._steps, self._is_whole = self._steps + 1, True
        raise KeyboardInterrupt

    def note_epoch(self) -> None:
        self._steps, self.owes_call_back = 0, self._plan.on_epoch is not None
        if self._history.best_epoch == len(self._history.train_loss):
            self._saved.best = self._parts.capture("model")
        self._save()
        self._is_whole = not self.owes_call_back

    def note_call_back(self) -> None:
        self.owes_call_back, self._is_whole = False, True
        self._save()

    def note_end(self, error: type | None) -> bool:
        """Save if one signal has stopped the run, and return whether it has.

        A terminal signals a loader's workers too, so there the stop is a RuntimeError.
        """
        is_stop = error in (KeyboardInterrupt, RuntimeError) and self._is_whole
        if not is_stop or len(self.signals.received) != 1:
            return False
        if self._steps:
            self._save()
        if self._first_batch:
            self._display.say(f"Saved the run in {self._file.path}.")
        return True

    def _save(self) -> None:
        now, totals = self._parts.capture(), self._recorder.totals
        progress = {
            "steps": self._steps,
            "best_epoch": self._history.best_epoch,
            "totals": [totals[i] for i in range(4)],
            "has_labels": self._recorder.has_labels,
            "owes_call_back": self.owes_call_back,
            "probe": self._probe(now),
        }
        lists = {k: v for k, v in vars(self._history).items() if isinstance(v, list)}
        self._saved = replace(self._saved, now=now, progress=progress, history=lists)
        self._file.write(self._saved)
        if fault := likeness.made_later(now, self._saved.start):
            raise TypeError(f"{self._file.path} could not be resumed: {fault}.")

    def _probe(self, now: Moment) -> dict[str, Any]:
        """The loss on the epoch's first batch. Edited code would give another."""
        assert self._first_batch is not None
        X, y = self._first_batch
        loss = float(evaluate(self._model, X.clone(), y.clone())[0])
        self._parts.restore(now, "model", "randomness")  # in case it drew any numbers
        return {"loss": loss, "batch": holdings.digest_of_data([X, y])}

    def _check_same_code(self, saved: SavedRun, may_replace: bool) -> None:
        self._parts.restore(saved.epoch_start)
        X, y = next(for_model(self._model, self._plan.batches))
        self._first_batch = X.clone(), y.clone()
        self._parts.restore(saved.now)
        new = self._probe(saved.now)
        old = saved.progress.get("probe", new)  # format 1 has none
        # Another processor rounds otherwise.
        if math.isclose(new["loss"], old["loss"], rel_tol=1e-3, abs_tol=1e-6):
            return
        losses = (
            f"was {old['loss']:.4g} when it was saved, and is now {new['loss']:.4g}"
        )
        if new["batch"] == old["batch"]:
            raise ValueError(
                f"{self._file.path} is of other code: with the same weights, the loss "
                f"on one batch {losses}. Undo the edit to the model or the loss. "
                + REMEDY
            )
        if not may_replace:
            raise ValueError(
                f"{self._file.path} had other batches: the loss on the first {losses}. "
                "If their code is the same and they only cannot be repeated, give "
                f"resume=True. {REMEDY}"
            )


def _parts_of(plan: Plan) -> dict[str, Any]:
    """What a checkpoint holds, under the names that its messages use."""
    schedule = plan.schedule and {
        "epochs": plan.epochs,  # without a schedule, a run can be made longer
        "factors": [f"{plan.schedule(i / 64):.6g}" for i in range(64)],
    }
    return {
        "model": plan.model,
        "optimizer": plan.optimizer,
        "batches": plan.batches,
        "randomness": generators.GlobalGenerators(),
        "test_set": plan.test_set,
        "validation_set": plan.validation_set,
        "schedule": schedule,
        "clip": plan.clip and float(plan.clip),
        "patience": plan.patience,
        # Such as one of torch's schedulers, which a callback steps.
        "on_epoch": holdings.stepped_by(plan.on_epoch, [plan.model, plan.optimizer]),
    }
