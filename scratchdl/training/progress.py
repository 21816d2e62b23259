"""Telling the user how training is going."""

import sys

from scratchdl._util import wants_bar
from scratchdl.training.history import History


class Progress:
    """A line for each epoch and, where it suits, a bar for the whole run."""

    def __init__(self, epochs: int, steps: int | None, *, enabled: bool) -> None:
        self._epochs, self._enabled, self._bar = epochs, enabled, None
        if enabled and wants_bar(sys.stdout):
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
        figures = [
            ("loss", history.train_loss, ".4f"),
            ("train accuracy", history.train_accuracy, ".2%"),
            ("validation loss", history.validation_loss, ".4f"),
            ("validation accuracy", history.validation_accuracy, ".2%"),
            ("test loss", history.test_loss, ".4f"),
            ("test accuracy", history.test_accuracy, ".2%"),
        ]
        line = f"epoch {epoch}"
        for name, values, style in figures:
            if values:  # a regression's loss may be too small for four decimals
                is_tiny = style == ".4f" and 0 < values[-1] < 0.001
                line += f"  {name} {values[-1]:{'.2e' if is_tiny else style}}"
        self.say(line)

    def say(self, line: str) -> None:
        if self._bar is not None:
            self._bar.write(line, file=sys.stdout)
        elif self._enabled:
            print(line, flush=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
