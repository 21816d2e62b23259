"""Bringing data into line with a model's record, and the record with training data."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from scratchdl._arrays import to_array
from scratchdl._ranges import Spread
from scratchdl.data.dataset import Dataset
from scratchdl.data.names import column_names, column_order, names_of, origin_of
from scratchdl.data.readers.inputs import spread_of
from scratchdl.data.readers.numbers import to_numbers
from scratchdl.data.reading import Reading, guess_scale
from scratchdl.data.tokens import are_at_each_place, places_in


class Matching:
    """Decides once what a data set's inputs need, and then does it to any of them."""

    def __init__(
        self, data: Dataset, reading: Reading, *, rescale: bool = True
    ) -> None:
        self._reading, self._scale = reading, data.scale
        self._order = column_order(data.columns, reading.columns)
        self._rescale = rescale and reading.must_rescale(data.scale, data._was_told)

    def inputs(self, images: Tensor) -> Tensor:
        if self._order:
            images = images[:, self._order]
        if self._rescale:
            raw = to_array(images, "inputs")
            if self._scale != 1:  # only whole numbers are divided unasked
                raw = (raw * self._scale).round()
            images = self._reading.read(raw).to(images.device)
        return images


def letters_for(known: list[str] | None, data: Any, reading: Reading) -> Tensor | None:
    """For each character of a text, the model's number. None if they are the same."""
    origin = origin_of(data)
    if not known or (origin._record if origin else reading).form != "text":
        return None
    if (own := names_of(data)) is None or own == list(known):
        return None
    return torch.tensor(places_in(known, own), device="cpu")


def after_training_on(data: Dataset, old: Reading) -> Reading:
    """The record of a model that trains on `data`, perhaps not for the first time."""
    new = data._record
    # At a scale of 1 it may be the earlier data again, scaled beforehand.
    is_as_small = new.largest is not None and new.largest <= 2 * (old.largest or 1)
    if data.scale == 1 and old.scale and is_as_small:
        new = old
    is_reordered = column_order(data.columns, old.columns) is not None
    columns = old.columns if is_reordered else data.columns or old.columns
    return replace(new, columns=columns, length=old.length, batch_size=old.batch_size)


def after_first_batch(images: Any, targets: Tensor, old: Reading) -> Reading:
    """The record once training has begun. With no data set, this batch decides."""
    new = old
    if old.has_tokens or _are_tokens(images, targets):
        length = max(np.shape(images)[-1], old.length or 0)
        form = old.form if old.has_tokens else "tokens"
        new = Reading(old.columns, form=form, length=length)
    elif old.scale is None and not hasattr(images, "to"):
        raw = spread_of(to_numbers(images, "inputs"))
        columns = old.columns or column_names(images)
        new = replace(Reading.decide(raw, guess_scale(raw)), columns=columns)
    elif old.scale is None and _has_values(images) and images.isfinite().all():
        raw = Spread(to_array(images, "inputs"))
        new = replace(Reading.decide(raw, 1.0), columns=old.columns)
        new = replace(new, form="sequences" if images.dim() == 3 else None)
    return replace(
        new,
        has_real_targets=_has_values(targets) and not _stand_for_classes(targets),
        batch_size=max(len(targets), old.batch_size or 0),
    )


def _are_tokens(images: Any, labels: Tensor) -> bool:
    """Integer tensors, which nothing divides. An array must have a label for each."""
    if isinstance(images, Tensor):
        return images.dtype in (torch.int32, torch.int64)
    is_whole = isinstance(images, np.ndarray) and images.dtype.kind in "iu"
    return is_whole and images.ndim == 2 and are_at_each_place(labels, images)


def _has_values(batch: Any) -> bool:
    is_plain = isinstance(batch, Tensor) and not (batch.is_meta or batch.is_sparse)
    return is_plain and batch.numel() > 0


def _stand_for_classes(targets: Tensor) -> bool:
    """Labels, even as floats, or rows of yes and no, or of probabilities."""
    if not targets.is_floating_point():
        return True
    is_whole = targets.equal(targets.round())
    if targets.dim() == 1:
        return is_whole
    are_shares = bool(((targets.sum(dim=-1) - 1).abs() < 1e-3).all())
    return bool(targets.min() >= 0 and targets.max() <= 1) and (is_whole or are_shares)
