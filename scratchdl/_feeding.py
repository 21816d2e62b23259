"""The one way in which anything becomes batches for a model."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._checks import check_is_model, refuse_path
from scratchdl._state import device_of, in_mode
from scratchdl._targets import check_labels
from scratchdl.data.batches import Batches
from scratchdl.data.cutting import cut
from scratchdl.data.matching import Matching, after_first_batch, letters_for
from scratchdl.data.names import names_of, origin_of, renumbering
from scratchdl.data.readers.sources import pick_keys
from scratchdl.data.reading import Reading
from scratchdl.models.base import note_reading
from scratchdl.protocols import HasLogits


class Feed:
    """Pairs of tensors on a model's device, read as its training set was.

    Args:
        model: What will read them.
        data: Batches: pairs or dicts, of tensors or of arrays. Unless it is for
            training, it may be whole data too, which is cut up.
        reading: The record to read it by.
        classes: The model's names, to which the labels are renumbered.
        training: Whether the model learns from it, and so takes note of it.
    """

    def __init__(
        self,
        model: Any,
        data: Any,
        reading: Reading,
        classes: list[str] | None,
        *,
        training: bool = False,
    ) -> None:
        check_is_model(model)
        refuse_path(data)
        self._model, self._reading, self._batches = model, reading, data
        self.source = data
        if not training:
            self._batches, data = cut(data, reading, self._most_rows())
        if not any(hasattr(self._batches, way) for way in ("__iter__", "__getitem__")):
            raise _not_batches(data)
        self._letters = self._numbers = letters_for(classes, data, reading)
        if self._letters is None:
            self._numbers = renumbering(names_of(data), classes)
        origin = origin_of(self.source)
        self._matching = origin and Matching(origin, reading, rescale=not training)
        self._is_to_note, self._width = training, 0

    def held_out(self, data: Any) -> Any:
        """Other data, read as this is, also for a model that can keep no record."""
        classes = getattr(self._model, "classes", None)
        return None if data is None else Feed(self._model, data, self._reading, classes)

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        # On the CPU the loss checks labels, and a data set's are checked all at once.
        device, is_ours = device_of(self._model), isinstance(self._batches, Batches)
        needs_check = device is not None and device.type != "cpu" and not is_ours
        for batch in self._batches:
            images, labels = batch if is_ours else self._as_pair(batch)
            if self._is_to_note:
                self._note(images, labels)
            images, labels = self.read(images, labels)
            if needs_check and not labels.is_meta:
                self._check_range(images, labels)
            yield images.to(device), labels.to(device)

    def read(self, images: Any, labels: Tensor) -> tuple[Tensor, Tensor]:
        """One batch, with its columns, scale and class numbers the model's."""
        if not hasattr(images, "to"):  # neither a tensor nor a holder of tensors
            images = self._reading.read(images)
        elif self._matching:
            images = self._matching.inputs(images)
        if self._letters is not None:
            images = self._letters.to(images.device)[images]
        if self._numbers is not None:
            check_labels(labels, len(self._numbers))
            labels = self._numbers.to(labels.device)[labels.long()]
        return images, labels

    def _most_rows(self) -> int | None:
        """Evaluating keeps nothing for a backward pass, so a few batches fit."""
        if self._reading.has_tokens:  # their outputs alone can be huge
            return self._reading.batch_size
        if isinstance(self._model, HasLogits):  # it takes many inputs a part at a time
            return None
        return 4 * (self._reading.batch_size or 0) or None

    def _as_pair(self, batch: Any) -> tuple[Any, Tensor]:
        if isinstance(batch, Mapping):
            batch = [batch[key] for key in pick_keys(batch) if key is not None]
        if not isinstance(batch, Sequence) or isinstance(batch, str) or len(batch) != 2:
            raise _not_batches(self._batches)
        labels = as_tensor(batch[1], "labels")
        if labels.dim() == 0:
            raise _not_batches(self._batches)
        return batch[0], labels

    def _note(self, images: Any, labels: Tensor) -> None:
        self._is_to_note = False
        self._reading = after_first_batch(images, labels, self._reading)
        note_reading(self._model, self._reading)

    def _check_range(self, images: Tensor, labels: Tensor) -> None:
        """On a GPU, a label out of range would end the kernel with no word of why."""
        if labels.dim() > 2 or labels.is_floating_point() or not callable(self._model):
            return
        if not self._width:
            with torch.no_grad(), in_mode(self._model, training=False):
                outputs = self._model(images[:2].to(device_of(self._model)))
            self._width = outputs.shape[-1] if outputs.dim() == labels.dim() + 1 else 1
        if self._width > 1:  # one output is a yes or a no, under a loss of the user's
            check_labels(labels.cpu(), self._width)


def _not_batches(given: object) -> TypeError:
    return TypeError(
        f"This {type(given).__name__} does not give batches, which are pairs of "
        "tensors, (images, labels). Make a data set with sd.Dataset(images, labels), "
        "and for training wrap it: sd.Batches(train_set, batch_size=100, shuffle=True)."
    )
