"""What `train` settles before its first step, while a refusal still loses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from scratchdl._checks import check_labels, check_positive
from scratchdl._schedule import Scheduled
from scratchdl.autograd import AutogradModel, device_of, in_mode
from scratchdl.data.batches import Batches
from scratchdl.data.dataset import Dataset
from scratchdl.models import MLP, SoftmaxRegression
from scratchdl.optim import SGD


def prepare(model: Any, batches: Any, optimizer: Any, test_set: Any = None) -> Any:
    """Check that the parts fit, and return the model with a `backprop` method."""
    if isinstance(batches, Dataset):
        raise TypeError(
            "Training takes batches, not a data set. Wrap it: "
            "sd.Batches(train_set, batch_size=100, shuffle=True)."
        )
    if not hasattr(model, "backprop"):
        model = AutogradModel(model)
    _check_optimizer(model, optimizer)
    for data in (batches, test_set):
        dataset = getattr(data, "dataset", data)
        if isinstance(dataset, Dataset) and callable(model):
            _check_data(model, dataset, getattr(data, "transform", None))
    _name_classes(model, getattr(getattr(batches, "dataset", None), "classes", None))
    return model


def count_steps(batches: Any, epochs: int) -> int | None:
    try:
        return len(batches) * epochs
    except TypeError:  # a stream does not know its length
        return None


@contextmanager
def autograd_off(model: Any, batches: Any, optimizer: Any) -> Iterator[None]:
    """Skip autograd's bookkeeping when no user's code, which may need it, will run."""
    rule = optimizer.optimizer if isinstance(optimizer, Scheduled) else optimizer
    if not (
        type(model) in (MLP, SoftmaxRegression)
        and type(rule) is SGD
        and type(batches) is Batches
        and batches.transform is None
    ):
        yield
        return
    try:
        with torch.inference_mode():
            yield
    finally:
        for parameter in model.parameters():
            if parameter.grad is not None:  # tensors made in that mode are read-only
                parameter.grad = parameter.grad.clone()


def _check_optimizer(model: Any, optimizer: Any) -> None:
    if isinstance(optimizer, SGD):
        check_positive("The learning rate lr", optimizer.lr)
        updated = optimizer.parameters
    elif isinstance(optimizer, torch.optim.Optimizer):
        updated = [p for group in optimizer.param_groups for p in group["params"]]
    elif hasattr(optimizer, "step"):
        return
    else:
        raise TypeError("The optimizer needs a step() method, as sd.SGD has.")
    if set(map(id, updated)).isdisjoint(map(id, model.parameters())):
        raise ValueError(
            "The optimizer holds none of this model's parameters, so nothing would "
            "train. After making a new model, make a new optimizer for it."
        )


def _check_data(model: Any, dataset: Dataset, transform: Any) -> None:
    if isinstance(model, MLP):
        check_labels(dataset.labels.cpu(), model.sizes[-1])
    if transform is None:  # a transform may change the size, and use up random numbers
        with torch.no_grad(), in_mode(model, training=False):
            outputs = model(dataset.images[:2].to(device_of(model)))
        check_labels(dataset.labels.cpu(), outputs.shape[1])


def _name_classes(model: Any, classes: list[str] | None) -> None:
    """Note the class names for `save`. Bare numbers never replace real names."""
    if isinstance(model, MLP) and classes and len(classes) == model.sizes[-1]:
        names = [str(name) for name in classes]
        if model.classes is None or names != [str(i) for i in range(len(names))]:
            model.classes = names
