"""The training loop."""

import os
from collections.abc import Callable

import torch
from torch import nn

from scratchdl._checks import check_count, check_positive, loss_and_outputs
from scratchdl._state import in_mode
from scratchdl.bridge.autograd import with_backprop
from scratchdl.protocols import BatchSource, Data, Model, Optimizer, Schedule
from scratchdl.training.clipping import Clipped
from scratchdl.training.history import History
from scratchdl.training.preparing import count_steps, prepare
from scratchdl.training.progress import Progress
from scratchdl.training.recording import Recorder
from scratchdl.training.resuming import Checkpoint, NoCheckpoint, Run
from scratchdl.training.scheduling import Scheduled, check_schedule
from scratchdl.training.standstill import Standstill
from scratchdl.training.stopping import EarlyStopping


def one_epoch(
    model: Model, batches: BatchSource, optimizer: Optimizer, recorder: Recorder
) -> None:
    """All of learning: for each batch, find the gradients and take a step."""
    with in_mode(model, training=True), recorder:
        for images, labels in batches:
            loss, outputs = loss_and_outputs(model.backprop(images, labels))
            optimizer.step()
            recorder.note_step(loss, outputs, labels)


def train(
    model: Model | nn.Module,
    batches: BatchSource,
    optimizer: Optimizer,
    epochs: int,
    *,
    test_set: Data | None = None,
    validation_set: Data | None = None,
    patience: int | None = None,
    schedule: Schedule | None = None,
    clip: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    on_epoch: Callable[[History], object] | None = None,
    progress: bool = True,
) -> History:
    """Train a model in place: for each batch, `model.backprop`, then `optimizer.step`.

    Ctrl-C ends the run early and returns the history so far, with a usable model. After
    the first epoch, a parameter or an optimizer that will never move gets a warning.

    Args:
        model: A model of this package, your own with the same `backprop`,
            `parameters` and `__call__`, or an `nn.Module` that returns logits and is
            trained under cross-entropy.
        batches: Pairs of `(n, ...)` images and their labels or real targets, such as
            `Batches` or a `DataLoader`. They are moved to the model's device.
        optimizer: One of this package, of `torch.optim`, or anything with a `step()`.
        epochs: How many passes to make over the batches, at most.
        test_set: Data whose accuracy is recorded after each epoch or, if it has real
            targets, its loss. It may be anything that
            [`accuracy`][scratchdl.accuracy] takes, and is tried before the first step.
        validation_set: The same, but both its loss and its accuracy are recorded.
        patience: Stop once this many epochs in a row have brought no new lowest
            validation loss. However the run ends, the model goes back to the weights
            and running statistics that had the lowest.
        schedule: Maps the share of steps taken to a factor on the learning rate, as
            [`cosine_decay`][scratchdl.cosine_decay] does.
        clip: Before each step, shorten the gradient to this length if it is longer.
            All the parameters' gradients count as one vector.
        checkpoint: A file in which to save the whole run, after each epoch and on
            Ctrl-C. If it is there already, the run goes on from it, to the result
            that an unbroken run has. See [Checkpoints](training.md#checkpoints).
        on_epoch: Called with the history after each epoch.
        progress: Print a line for each epoch and, in a terminal or a notebook, a
            bar with the loss and the time left. `False` prints nothing.

    Returns:
        The losses and accuracies of the run.

    Raises:
        DivergenceError: The loss or a weight stopped being finite. Losses are read
            every 50 steps, so the error comes at most that long after the step it
            names.
        ValueError: The checkpoint is of another model, other data or other settings.

    Examples:
        >>> train_set, test_set = sd.load_mnist(sample=True)
        >>> model = sd.SoftmaxRegression(784, 10, seed=1)
        >>> batches = sd.Batches(train_set, batch_size=50, shuffle=True, seed=1)
        >>> optimizer = sd.SGD(model.parameters(), lr=0.1)
        >>> history = sd.train(
        ...     model, batches, optimizer, epochs=3, test_set=test_set, progress=False
        ... )
        >>> len(history.batch_loss), history.test_accuracy[-1] > 0.75
        (120, True)
    """
    check_count("epochs", epochs)
    if clip is not None:
        check_positive("clip, the gradient's greatest length,", clip)
    stopping = EarlyStopping(patience, validation_set)
    trainable, held_out = with_backprop(model), (test_set, validation_set)
    standstill = Standstill(trainable, optimizer)
    feed = prepare(trainable, batches, optimizer, epochs, *held_out)
    steps = count_steps(feed, epochs)
    if schedule is not None:
        check_schedule(optimizer, schedule, steps)
    history, display = History(), Progress(epochs, steps, enabled=progress)
    recorder, saving = Recorder(history, display), NoCheckpoint()
    grad_mode = torch.is_grad_enabled()
    try:
        if checkpoint is not None:
            given = model, batches, optimizer, epochs, *held_out, schedule, clip
            run = Run(*given, on_epoch, history, recorder, stopping, display)
            saving = Checkpoint(checkpoint, run)
            saving.resume()
        resumed_at = len(history.batch_loss)
        if schedule is not None:
            optimizer = Scheduled(optimizer, schedule, steps or 0, resumed_at)
        if clip is not None:
            optimizer = Clipped(optimizer, trainable, clip)

        with saving:
            for _ in range(len(history.train_loss), epochs):
                if stopping.is_due(history):
                    break
                one_epoch(trainable, saving.rest_of_epoch(feed), optimizer, recorder)
                recorder.note_epoch(trainable, *map(feed.held_out, held_out))
                # A schedule may start at 0, so one step of it proves nothing.
                if not resumed_at and (schedule is None or len(history.batch_loss) > 1):
                    standstill.report()
                stopping.note_epoch(trainable, history)
                if on_epoch is not None:
                    on_epoch(history)
                saving.note_epoch()
    except KeyboardInterrupt:
        torch.set_grad_enabled(grad_mode)  # it may have come as no_grad() began
        history.interrupted = True
        display.say(f"Interrupted after {len(history.batch_loss)} steps.")
    finally:
        stopping.restore_best(history, display)
        display.close()
    return history


def train_epoch(
    model: Model | nn.Module, batches: BatchSource, optimizer: Optimizer
) -> tuple[float, float]:
    """Make one silent pass over the batches, for a loop of your own.

    Args:
        model: As for [`train`][scratchdl.train].
        batches: As there.
        optimizer: As there.

    Returns:
        The loss and the accuracy, as running means weighted by example. Real targets
            have no accuracy, so it is NaN.

    Examples:
        >>> model = sd.SoftmaxRegression(2, 2, seed=1)
        >>> batches = sd.Batches(sd.Dataset(torch.eye(2), [0, 1]), batch_size=2)
        >>> optimizer = sd.SGD(model.parameters(), lr=1.0)
        >>> [sd.train_epoch(model, batches, optimizer) for _ in range(2)][-1][1]
        1.0
    """
    trainable = with_backprop(model)
    standstill = Standstill(trainable, optimizer)
    feed = prepare(trainable, batches, optimizer, epochs=1)
    history = History()
    recorder = Recorder(history, Progress(1, None, enabled=False))
    one_epoch(trainable, feed, optimizer, recorder)
    recorder.note_epoch(trainable)
    standstill.report()
    return history.train_loss[0], (history.train_accuracy or [torch.nan])[0]
