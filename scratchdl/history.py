"""What a training run records."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor

from scratchdl.metrics import Accumulator, count_correct


@dataclass
class History:
    """The record of a call to [`train`][scratchdl.train].

    Attributes:
        train_loss: For each finished epoch, the mean loss over its examples, each
            measured just before the step that learned from it.
        train_accuracy: For each finished epoch, measured in the same way.
        test_accuracy: After each finished epoch. Empty without a `test_set`.
        batch_loss: The loss at each step.
        interrupted: Whether Ctrl-C ended the run early.

    Examples:
        >>> history = sd.History(train_loss=[0.8, 0.6])
        >>> history.train_loss[-1], history.test_accuracy
        (0.6, [])
    """

    train_loss: list[float] = field(default_factory=list)
    train_accuracy: list[float] = field(default_factory=list)
    test_accuracy: list[float] = field(default_factory=list)
    batch_loss: list[float] = field(default_factory=list, repr=False)
    interrupted: bool = False


class DivergenceError(FloatingPointError):
    """The loss stopped being finite, so training ended.

    Attributes:
        history (History): The run up to and including the step that failed.

    Examples:
        >>> model = sd.SoftmaxRegression(2, 2)
        >>> batches = [(torch.full((1, 2), torch.nan), torch.tensor([0]))]
        >>> try:
        ...     sd.train_epoch(model, batches, sd.SGD(model.parameters(), lr=0.1))
        ... except sd.DivergenceError as error:
        ...     print(error.history.batch_loss)
        [nan]
    """

    history: History


class EpochRecorder:
    """Collects an epoch's steps and reads their numbers in bulk.

    Reading one number from a tensor costs as much as a small operation on a CPU, and
    on a GPU it waits for all queued work. So steps are only stored as they come.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        self.unread: list[tuple[Tensor, Tensor, Tensor]] = []  # loss, outputs, labels
        self._totals = Accumulator(3)  # loss, correct, examples

    @torch.no_grad()
    def read(self) -> None:
        steps, self.unread = self.unread, []
        if not steps:
            return
        losses, outputs, labels = zip(*steps, strict=True)
        for loss, batch in zip(torch.stack(losses).tolist(), labels, strict=True):
            self.history.batch_loss.append(loss)
            if not math.isfinite(loss):
                raise self._divergence(loss)
            self._totals.add(loss * batch.shape[0], 0, batch.shape[0])
        self._totals.add(0, count_correct(torch.cat(outputs), torch.cat(labels)), 0)

    def means(self) -> tuple[float, float]:
        """The loss and the accuracy over the steps read so far."""
        loss, correct, examples = (self._totals[i] for i in range(3))
        if examples == 0:
            raise ValueError(
                "The training data is empty: it gave no batches. If it is a "
                "generator, one epoch uses it up; give sd.Batches or a list."
            )
        return loss / examples, correct / examples

    def _divergence(self, loss: float) -> DivergenceError:
        step, epoch = len(self.history.batch_loss), len(self.history.train_loss) + 1
        cause = (
            "Nothing had been updated yet, so look for NaN or huge values in the "
            "images or the starting weights."
            if step == 1
            else "The learning rate is probably too high: start from a new model "
            "with a tenth of it, and check that the pixels are finite and in [0, 1]."
        )
        error = DivergenceError(
            f"The loss is not finite ({loss}) at step {step}, in epoch {epoch}. {cause}"
        )
        error.history = self.history
        return error
