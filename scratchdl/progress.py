"""Telling the user how training is going."""

import os
import sys

from scratchdl._checks import choose
from scratchdl.history import History


def wants_bar() -> bool:
    """Bars suit a terminal or a notebook. In a log file they are only noise."""
    interactive = "ipykernel" in sys.modules or sys.stdout.isatty()
    setting = os.environ.get("SCRATCHDL_PROGRESS") or "auto"
    options = {"auto": interactive, "bar": True, "lines": False}
    return choose("SCRATCHDL_PROGRESS", setting, options)


class Progress:
    """A line for each epoch and, where it suits, a bar for the whole run."""

    def __init__(self, epochs: int, steps: int | None, *, enabled: bool) -> None:
        self._epochs, self._enabled, self._bar = epochs, enabled, None
        if enabled and wants_bar():
            from tqdm import tqdm

            # Text on stdout needs no widgets, and Jupyter paints stderr red.
            self._bar = tqdm(total=steps, unit="step", file=sys.stdout, leave=False)

    def show_steps(self, history: History) -> None:
        if self._bar is not None:
            loss = f"loss {history.batch_loss[-1]:.4f}"
            self._bar.set_postfix_str(loss, refresh=False)
            self._bar.update(len(history.batch_loss) - self._bar.n)

    def show_epoch(self, history: History) -> None:
        epoch = f"{len(history.train_loss):{len(str(self._epochs))}}/{self._epochs}"
        line = (
            f"epoch {epoch}  loss {history.train_loss[-1]:.4f}"
            f"  train accuracy {history.train_accuracy[-1]:.2%}"
        )
        if history.test_accuracy:
            line += f"  test accuracy {history.test_accuracy[-1]:.2%}"
        self.say(line)

    def say(self, line: str) -> None:
        if self._bar is not None:
            self._bar.write(line, file=sys.stdout)
        elif self._enabled:
            print(line, flush=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
