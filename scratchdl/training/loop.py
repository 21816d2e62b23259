"""The training loop."""

import os
from collections.abc import Callable

import torch
from torch import nn

from scratchdl.bridge.wrapper import as_model
from scratchdl.protocols import BatchSource, Data, Model, Optimizer, Schedule
from scratchdl.training.history import History
from scratchdl.training.plan import Plan, prepare
from scratchdl.training.run import Run
from scratchdl.training.steps import clip_gradients, step_at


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
    resume: bool = False,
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
        clip: Before each step, scale the gradient down to this norm if its norm is
            larger. The gradients that the optimizer applies count as one vector.
        checkpoint: A file in which to save the whole run, after each epoch, and on
            Ctrl-C or SIGTERM. If it is there already, the run goes on from it, to the
            result that an unbroken run has. See
            [Checkpoints](training.md#checkpoints).
        resume: Go on from the checkpoint even if that replaces weights which are not
            the run's own. A model with no seed needs this, since it starts elsewhere
            each time.
        on_epoch: Called with the history after each epoch.
        progress: Print a line for each epoch and, in a terminal or a notebook, a
            bar with the loss and the time left. `False` prints neither.

    Returns:
        The losses and accuracies of the run.

    Raises:
        DivergenceError: The loss or a weight stopped being finite. Losses are read
            every 50 steps, so the error comes at most that long after the step it
            names.
        ValueError: The checkpoint is of another model, other data, other settings
            or other code.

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
    net = as_model(model)  # a module is wrapped, to give it a backprop
    plan = Plan(
        model=model,
        batches=batches,
        optimizer=optimizer,
        epochs=epochs,
        test_set=test_set,
        validation_set=validation_set,
        patience=patience,
        schedule=schedule,
        clip=clip,
        on_epoch=on_epoch,
    )
    prepare(net, plan)  # refuses what does not fit, while that still loses nothing

    with Run(net, plan, checkpoint, resume=resume, progress=progress) as run:
        while not run.is_over():
            for X, y in run.rest_of_epoch():
                loss, outputs = net.backprop(X, y)
                if clip is not None:
                    clip_gradients(run.updated, clip)
                if schedule is None:
                    optimizer.step()
                else:
                    step_at(schedule(run.share_done()), optimizer)
                run.note_step(loss, outputs, y)
            run.note_epoch()  # measures and saves
            if on_epoch is not None:
                run.call_back()
    return run.history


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
    history = train(model, batches, optimizer, epochs=1, progress=False)
    if history.interrupted:  # it is for the caller's loop to end
        raise KeyboardInterrupt
    return history.train_loss[0], (history.train_accuracy or [torch.nan])[0]
