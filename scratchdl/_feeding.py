"""Batches from any source, made fit for one model."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from scratchdl._state import device_of, in_mode
from scratchdl._targets import check_labels
from scratchdl.data.batches import Batches
from scratchdl.data.names import origin_of
from scratchdl.data.readers.numbers import as_tensor, refuse_path
from scratchdl.data.readers.sources import pick_keys
from scratchdl.data.reading import as_inputs, columns_for, reading_of


class Feed:
    """Pairs of tensors, with the columns and the labels in the model's order.

    Args:
        model: What will read them.
        batches: Pairs or dicts, of tensors or of arrays.
        numbers: For each label, the model's number for that class.
        data: What the batches are cut from, if they do not say.
    """

    def __init__(
        self, model: Any, batches: Any, numbers: Tensor | None, data: Any = None
    ) -> None:
        refuse_path(batches)
        if not hasattr(batches, "__iter__") and not hasattr(batches, "__getitem__"):
            raise not_batches(batches)
        self._model, self._batches, self._numbers = model, batches, numbers
        origin = origin_of(batches if data is None else data)
        self.columns = origin and columns_for(reading_of(model), origin)
        self._width: int | None = None

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        # On the CPU the loss checks labels, and a data set's are checked all at once.
        device, is_ours = device_of(self._model), isinstance(self._batches, Batches)
        needs_check = device is not None and device.type != "cpu" and not is_ours
        for batch in self._batches:
            images, labels = self.match(*(batch if is_ours else self._tensors(batch)))
            if needs_check and not labels.is_meta and callable(self._model):
                self._check_range(images, labels)
            yield images, labels

    def match(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        if self.columns:
            images = images[:, self.columns]
        if self._numbers is not None:
            check_labels(labels, len(self._numbers))
            labels = self._numbers.to(labels.device)[labels.long()]
        return images, labels

    def _tensors(self, batch: Any) -> tuple[Tensor, Tensor]:
        if isinstance(batch, Mapping):
            batch = [batch[key] for key in pick_keys(batch) if key is not None]
        if not isinstance(batch, Sequence) or isinstance(batch, str) or len(batch) != 2:
            raise not_batches(self._batches)
        images, labels = batch[0], as_tensor(batch[1], "labels")
        if labels.dim() == 0:
            raise not_batches(self._batches)
        is_movable = hasattr(images, "to")  # a tensor, or a holder of tensors
        return images if is_movable else as_inputs(self._model, images), labels

    def _check_range(self, images: Tensor, labels: Tensor) -> None:
        """On a GPU, a label out of range would end the kernel with no word of why."""
        if labels.dim() != 1 or labels.is_floating_point():
            return
        if self._width is None:
            with torch.no_grad(), in_mode(self._model, training=False):
                outputs = self._model(images[:2].to(device_of(self._model)))
            self._width = outputs.shape[1] if outputs.dim() == 2 else 0
        if self._width > 1:  # one output is a yes or a no, under a loss of the user's
            check_labels(labels.cpu(), self._width)


def not_batches(given: object) -> TypeError:
    return TypeError(
        f"This {type(given).__name__} does not give batches, which are pairs of "
        "tensors, (images, labels). Make a data set with sd.Dataset(images, labels), "
        "and for training wrap it: sd.Batches(train_set, batch_size=100, shuffle=True)."
    )
