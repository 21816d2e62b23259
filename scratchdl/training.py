"""The training loop."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from torch import Tensor, nn

from scratchdl._checks import check_count, loss_and_outputs
from scratchdl._schedule import Scheduled
from scratchdl._setup import autograd_off, count_steps, prepare
from scratchdl.autograd import device_of, in_mode
from scratchdl.history import EpochRecorder, History
from scratchdl.metrics import Data, accuracy
from scratchdl.progress import Progress

STEPS_BETWEEN_READS = 50


class Model(Protocol):
    """What the loop needs of a model."""

    def __call__(self, images: Tensor, /) -> Tensor: ...
    def parameters(self) -> Iterable[Tensor]: ...
    def backprop(self, images: Tensor, labels: Tensor, /) -> tuple[Tensor, Tensor]: ...


class Optimizer(Protocol):
    """What the loop needs of an update rule."""

    def step(self) -> Any: ...


def train(
    model: Model | nn.Module,
    batches: Iterable[Sequence[Tensor]],
    optimizer: Optimizer,
    epochs: int,
    *,
    test_set: Data | None = None,
    schedule: Callable[[float], float] | None = None,
    on_epoch: Callable[[History], object] | None = None,
    progress: bool = True,
) -> History:
    """Train a model in place: for each batch, `model.backprop`, then `optimizer.step`.

    Ctrl-C ends the run early and returns the history so far, with a usable model.

    Args:
        model: A model of this package, your own with the same `backprop`,
            `parameters` and `__call__`, or an `nn.Module` that returns logits and is
            trained under cross-entropy.
        batches: Pairs of `(n, ...)` images and `(n,)` labels, such as `Batches` or a
            `DataLoader`. They are moved to the model's device.
        optimizer: `SGD`, a `torch.optim` optimizer, or anything with a `step()`.
        epochs: How many passes to make over the batches.
        test_set: Data whose accuracy is recorded after each epoch.
        schedule: Maps the share of steps taken to a factor on the learning rate, as
            [`cosine_decay`][scratchdl.cosine_decay] does.
        on_epoch: Called with the history after each epoch.
        progress: Print a line for each epoch and, in a terminal or a notebook, a
            bar with the loss and the time left. `False` prints nothing.

    Raises:
        DivergenceError: The loss stopped being finite. Losses are read every 50
            steps, so the error comes at most that long after the step it names.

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
    trainable = prepare(model, batches, optimizer, test_set)
    steps = count_steps(batches, epochs)
    if schedule is not None:
        optimizer = Scheduled(optimizer, schedule, steps)
    history, display = History(), Progress(epochs, steps, enabled=progress)
    try:
        for _ in range(epochs):
            loss, right = _epoch(trainable, batches, optimizer, history, display)
            if test_set is not None:
                history.test_accuracy.append(accuracy(trainable, test_set))
            history.train_loss.append(loss)
            history.train_accuracy.append(right)
            display.show_epoch(history)
            if on_epoch is not None:
                on_epoch(history)
    except KeyboardInterrupt:
        history.interrupted = True
        display.say(f"Interrupted after {len(history.batch_loss)} steps.")
    finally:
        display.close()
    return history


def train_epoch(
    model: Model | nn.Module, batches: Iterable[Sequence[Tensor]], optimizer: Optimizer
) -> tuple[float, float]:
    """Make one silent pass over the batches, for a loop of your own.

    The arguments are those of [`train`][scratchdl.train].

    Returns:
        The loss and the accuracy, as running means weighted by example.

    Examples:
        >>> model = sd.SoftmaxRegression(2, 2, seed=1)
        >>> batches = sd.Batches(sd.Dataset(torch.eye(2), [0, 1]), batch_size=2)
        >>> optimizer = sd.SGD(model.parameters(), lr=1.0)
        >>> [sd.train_epoch(model, batches, optimizer) for _ in range(2)][-1][1]
        1.0
    """
    trainable = prepare(model, batches, optimizer)
    silent = Progress(1, None, enabled=False)
    return _epoch(trainable, batches, optimizer, History(), silent)


def _epoch(
    model: Model,
    batches: Iterable[Sequence[Tensor]],
    optimizer: Optimizer,
    history: History,
    display: Progress,
) -> tuple[float, float]:
    device, recorder = device_of(model), EpochRecorder(history)
    try:
        with in_mode(model, training=True), autograd_off(model, batches, optimizer):
            for images, labels in batches:
                images, labels = images.to(device), labels.to(device)
                loss, outputs = loss_and_outputs(model.backprop(images, labels))
                optimizer.step()
                recorder.unread.append((loss, outputs, labels))
                if len(recorder.unread) == STEPS_BETWEEN_READS:
                    recorder.read()
                    display.show_steps(history)
    finally:
        recorder.read()  # after Ctrl-C too, so that no finished step is lost
    means = recorder.means()
    display.show_steps(history)
    return means
