"""Saving a run as it goes, and going on from what was saved."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from scratchdl._state import walk
from scratchdl.checkpoint.files import Tensors
from scratchdl.checkpoint.runs import file, opening
from scratchdl.checkpoint.runs.capturing import Capturer
from scratchdl.checkpoint.runs.restoring import Restorer
from scratchdl.protocols import Schedule
from scratchdl.training.history import History
from scratchdl.training.interrupting import Interruption
from scratchdl.training.preparing import count_steps
from scratchdl.training.progress import Progress
from scratchdl.training.recording import Recorder
from scratchdl.training.stopping import EarlyStopping

DRAWN_FROM = "batches", "randomness"  # the parts that decide what an epoch holds


@dataclass
class Run:
    """All that a call to `train` was given, and keeps."""

    model: Any
    batches: Any
    optimizer: Any
    epochs: int
    test_set: Any
    validation_set: Any
    schedule: Schedule | None
    clip: float | None
    on_epoch: Any
    history: History
    recorder: Recorder
    stopping: EarlyStopping
    display: Progress

    def parts(self) -> dict[str, Any]:
        """What a checkpoint holds, under the names that its messages use."""
        held = walk(self.model, self.optimizer)
        in_reach = walk(self.on_epoch, opens=opening.within_reach, but=held)
        has_own_seed = getattr(self.model, "_seed", None) is not None
        global_seed = opening.chosen_seed(torch.default_generator)
        schedule = self.schedule and {
            "epochs": self.epochs,  # without a schedule, a run can be made longer
            "factors": [f"{self.schedule(i / 64):.6g}" for i in range(64)],
            "function": self.schedule,
        }
        return {
            "model": self.model,
            "optimizer": self.optimizer,
            "batches": self.batches,
            "randomness": opening.GlobalGenerators(),
            "torch.manual_seed": None if has_own_seed else global_seed,
            "test_set": self.test_set,
            "validation_set": self.validation_set,
            "schedule": schedule,
            "clip": self.clip and float(self.clip),
            "patience": self.stopping.patience,
            # Such as one of torch's schedulers, which a callback steps.
            "on_epoch": [
                x
                for x in in_reach
                if opening.keeps_its_own_state(x) or isinstance(x, torch.nn.Module)
            ],
        }


class NoCheckpoint:
    """What `train` uses when it has no path."""

    def __enter__(self) -> None: ...
    def __exit__(self, *_: object) -> None: ...
    def resume(self) -> None: ...
    def note_epoch(self) -> None: ...

    def rest_of_epoch(self, feed: Iterable[Any]) -> Iterable[Any]:
        return feed


class Checkpoint(NoCheckpoint):
    """Saves after each epoch and, inside a `with`, after the step that Ctrl-C meets."""

    def __init__(self, path: str | os.PathLike[str], run: Run) -> None:
        if not isinstance(path, str | os.PathLike) or Path(path).expanduser().is_dir():
            raise ValueError(
                f"checkpoint is the path of a file, such as 'run.safetensors', not "
                f"{path!r}."
            )
        self._path, self._run, self._parts = Path(path).expanduser(), run, run.parts()
        self._capturer = Capturer(list(getattr(run.model, "parameters", list)()))
        for data in (run.batches, run.test_set, run.validation_set):
            if isinstance(data, list | tuple):
                self._capturer.note_data(data)
        start, self._start_tensors = self._capturer.capture(self._parts, "start")
        self._saved = file.SavedRun(start, {}, {}, {}, {})
        self._tensors: Tensors = {}
        self._steps = 0  # taken in this epoch
        self._interruption, self._is_between_steps = Interruption(), False
        file.check_writable(self._path)

    def resume(self) -> None:
        """Put everything as the file has it, if there is one and it is this run's."""
        live, self._start_tensors = self._start_tensors, {}
        if not self._path.exists():
            return
        run, (saved, self._tensors) = self._run, file.read(self._path)
        file.check_belongs(self._path, saved, self._saved.start, self._tensors | live)
        if fault := file.objects_made_later(saved, self._saved.start):
            raise ValueError(f"In {self._path}, {fault} {file.REMEDY}")
        if (done := saved.progress["epochs"]) > run.epochs:
            raise ValueError(
                f"{self._path} has trained for {done} epochs, more than {run.epochs}. "
                f"{file.REMEDY}"
            )
        self._saved, self._steps = saved, saved.progress["steps"]
        for name in saved.progress["lists"]:
            setattr(run.history, name, self._tensors[f"history/{name}"].tolist())
        if best_epoch := saved.progress["best_epoch"]:
            self._restore(saved.best)
            run.stopping.keep(run.model, run.history, best_epoch)
        self._restore(saved.now)
        run.recorder.totals.add(*saved.progress["totals"])
        run.recorder.has_labels = saved.progress["has_labels"]
        steps = len(run.history.batch_loss)
        is_over = done == run.epochs or run.stopping.is_due(run.history)
        run.display.say(
            f"Loaded the finished run in {self._path}. Delete it to train again."
            if is_over
            else f"Resuming from {self._path}: epoch {done + 1}, after {steps} steps."
        )

    def rest_of_epoch(self, feed: Iterable[Any]) -> Iterable[Any]:
        """The batches that this epoch has not yet trained on."""
        batches = iter(feed)
        if self._steps:  # draw the same order again, and pass over what is done
            self._restore(self._saved.epoch_start)
            for _ in islice(batches, self._steps):
                pass
            self._restore(self._saved.now)
        else:
            self._saved.epoch_start = self._capture("epoch_start", *DRAWN_FROM)
        return self._until_interrupted(batches, count_steps(feed, 1))

    def note_epoch(self) -> None:
        history, self._steps = self._run.history, 0
        if history.best_epoch == len(history.train_loss):
            self._saved.best = self._capture("best", "model")
        self._save()

    def __enter__(self) -> None:
        self._interruption.__enter__()

    def __exit__(self, *_: object) -> None:
        try:
            if self._is_between_steps:
                self._save()
                self._run.display.say(f"Saved the run in {self._path}.")
        finally:
            self._interruption.__exit__()

    def _until_interrupted(
        self, batches: Iterator[Any], steps: int | None
    ) -> Iterator[Any]:
        while not self._interruption.is_wanted or self._steps == steps:  # let it end
            if (batch := next(batches, None)) is None:
                return
            yield batch
            self._steps += 1
        self._is_between_steps = True
        raise KeyboardInterrupt

    def _save(self) -> None:
        history, totals = self._run.history, self._run.recorder.totals
        lists = {k: v for k, v in vars(history).items() if isinstance(v, list)}
        for name, values in lists.items():
            self._tensors[f"history/{name}"] = torch.tensor(
                values, dtype=torch.float64, device="cpu"
            )
        self._saved.now = self._capture("now", *self._parts)
        self._saved.progress = {
            "epochs": len(history.train_loss),
            "steps": self._steps,
            "best_epoch": history.best_epoch,
            "totals": [totals[i] for i in range(3)],
            "has_labels": self._run.recorder.has_labels,
            "lists": list(lists),
        }
        file.write(self._path, self._saved, self._tensors)
        if fault := file.objects_made_later(self._saved, self._saved.start):
            warnings.warn(fault, stacklevel=4)

    def _capture(self, moment: str, *names: str) -> Any:
        parts = {name: self._parts[name] for name in names}
        trees, tensors = self._capturer.capture(parts, moment)
        others = {k: t for k, t in self._tensors.items() if not k.startswith(moment)}
        self._tensors = others | tensors
        return trees

    def _restore(self, trees: dict[str, Any]) -> None:
        Restorer(self._capturer, self._tensors).restore(self._parts, trees)
