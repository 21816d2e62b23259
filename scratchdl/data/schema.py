"""The record of a model's training data, by which all later data is read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from scratchdl._targets import check_labels
from scratchdl._util import listed
from scratchdl.data.dataset import Dataset, are_numbers, names_of, source_of
from scratchdl.data.inputs import (
    are_bytes,
    to_floats,
    to_numbers,
    to_tokens,
)
from scratchdl.data.labels import renumbered
from scratchdl.data.names import column_names, positions
from scratchdl.data.text import places_in

Translation = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Schema:
    """What [`train`][scratchdl.train] saw of a model's data. It is `model.schema`.

    Attributes:
        classes: The class names, which are `model.classes`.
        columns: The names of a table's columns, in the model's order.
        target_columns: The same for its columns of real targets.
        scale: The `scale=` that the training set was given.
        context: For tokens, the most that a training sequence has held.
        real_targets: Whether the model was taught real values, and not labels.
        needs_no_scale: Whether the training set was made with no `scale=`.
        pictures: Whether that was because it came as `uint8`.
        batch_size: The most examples that training has taken at once.

    Examples:
        >>> data = sd.Dataset([[20, 300], [60, 100]], ["wet", "dry"], scale=100)
        >>> model = sd.SoftmaxRegression(2, 2)
        >>> optimizer = sd.SGD(model.parameters(), lr=1)
        >>> _ = sd.train_epoch(model, sd.Batches(data, 2), optimizer)
        >>> model.schema.classes, model.schema.read([[50, 200]])
        (['dry', 'wet'], tensor([[0.5000, 2.0000]]))
    """

    classes: list[str] | None = None
    columns: list[str] | None = None
    scale: float | None = None
    context: int | None = None
    real_targets: bool = False
    needs_no_scale: bool = False
    pictures: bool = False
    batch_size: int | None = None
    target_columns: list[str] | None = None

    def read(self, inputs: Any) -> Tensor:
        """Inputs as the model takes them: from a `Dataset`, an array or a DataFrame.

        A tensor of floats or of tokens is taken as it is.
        """
        if isinstance(inputs, Tensor) and self._is_ready(inputs):
            return inputs
        if isinstance(inputs, Dataset):
            return self._input_translation(inputs)(inputs.images)
        if isinstance(inputs, tuple | torch.utils.data.Dataset) or (
            source_of(inputs) is not inputs
        ):
            raise TypeError(
                f"Give the inputs alone or an sd.Dataset, not {type(inputs).__name__}."
            )
        if order := self._column_order(column_names(inputs)):
            inputs = inputs.iloc[:, order]
        if self.context is not None:
            return to_tokens(inputs)
        self._refuse_other_units(inputs)
        X = to_floats(inputs, self.scale)[0]
        self._refuse_raw_pixels(X)
        return X

    def translation(self, data: Any) -> Translation:
        """What brings the data's tensors to the model's columns and class numbers."""
        source = source_of(data)
        read_inputs = self._input_translation(source)
        own, known = self._names_in(source), self.classes or []
        numbers, order = self._class_numbers(source), self._target_order(source)

        def translate(X: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            if numbers is not None:
                check_labels(y, len(own))
                y = renumbered(y, numbers, own, known)
            return read_inputs(X), y if order is None else y[:, order]

        return translate

    def after(self, data: Any) -> Self:
        """The record of a model that trains on the data, perhaps not as its first."""
        source = source_of(data)
        new = replace(self, classes=self._classes_after(source))
        if not isinstance(source, Dataset):
            return new
        new = replace(new, columns=self.columns or source.columns)
        if set(source.target_columns or []) != set(self.target_columns or []):
            new = replace(new, target_columns=source.target_columns)
        if source.images.is_floating_point() and not self._takes_floats:
            scale = source.given_scale
            pictures = scale is None and source.scale == 255
            new = replace(new, scale=scale, needs_no_scale=not scale, pictures=pictures)
        new = new.after_batch(source.images, source.targets)
        return replace(new, batch_size=self.batch_size)

    def after_batch(self, X: Tensor, y: Tensor) -> Self:
        """The same for one batch, whose types show what no data set may have said."""
        are_tokens = X.dtype in (torch.int32, torch.int64) and not self._takes_floats
        context = max(X.shape[1:2].numel(), self.context or 0) if are_tokens else None
        return replace(
            self,
            context=context,
            real_targets=y.is_floating_point(),
            batch_size=max(len(y), self.batch_size or 0),
        )

    @classmethod
    def from_file(cls, classes: list[str] | None, stored: dict[str, Any]) -> Self:
        is_dim = stored.get("sign") == "dim"  # the model files' word for pictures
        return cls(
            classes=classes,
            columns=stored.get("columns"),
            target_columns=stored.get("target_columns"),
            scale=None if is_dim else stored.get("scale"),
            context=stored.get("length"),
            real_targets=stored.get("has_real_targets", False),
            needs_no_scale=is_dim or stored.get("needs_no_scale", False),
            pictures=is_dim,
            batch_size=stored.get("batch_size"),
        )

    def for_file(self) -> dict[str, Any]:
        stored = {
            "columns": self.columns,
            "target_columns": self.target_columns,
            "scale": self.scale,
            "sign": self.pictures and "dim",
            "needs_no_scale": self.needs_no_scale,
            "has_real_targets": self.real_targets,
            "length": self.context,
            "batch_size": self.batch_size,
        }
        return {name: value for name, value in stored.items() if value}

    @property
    def _takes_floats(self) -> bool:
        return self.scale is not None or self.needs_no_scale

    def _is_ready(self, X: Tensor) -> bool:
        are_tokens = X.dtype in (torch.int32, torch.int64) and not self._takes_floats
        return X.is_floating_point() or are_tokens

    def _input_translation(self, source: Any) -> Callable[[Tensor], Tensor]:
        if not isinstance(source, Dataset):
            return lambda X: X
        self._check_scale(source)
        if order := self._column_order(source.columns):
            return lambda X: X[:, order]
        if source.is_text and (numbers := self._class_numbers(source)) is not None:
            return lambda X: numbers.to(X.device)[X]
        return lambda X: X

    def _column_order(self, names: list[str] | None) -> list[int] | None:
        """Which of a table's columns the model reads. None for all, in their order."""
        if not names or not self.columns or names == self.columns:
            return None
        found = positions(self.columns, names)
        pairs = zip(self.columns, found, strict=True)
        if missing := [name for name, i in pairs if i < 0 or found.count(i) > 1]:
            raise ValueError(
                f"The model was trained on columns that these inputs lack: "
                f"{listed(missing)}. They have {listed(names)}. Add or rename them. "
                "After pd.get_dummies, use .reindex(columns=train_set.columns, "
                "fill_value=0). If load_csv took one for the labels, give the model "
                "pd.read_csv(path)."
            )
        return found

    def _target_order(self, source: Any) -> list[int] | None:
        own, known = getattr(source, "target_columns", None), self.target_columns
        if not own or not known or own == known:
            return None
        if min(found := positions(known, own)) < 0:
            raise ValueError(
                f"The model learned the targets {listed(known)}, but these are "
                f"{listed(own)}. Choose or rename the columns to match."
            )
        return found

    def _names_in(self, source: Any) -> list[str]:
        """A file's 0 and 1 are names to a model that knows -1, 0 and 1 as names."""
        own, known = names_of(source) or [], self.classes or []
        if not any(name.isdecimal() for name in known) or are_numbers(known):
            return own
        if getattr(source, "has_numerals", False):
            return list(source.classes)
        if isinstance(source, Dataset) and not own and source.classes:
            _refuse_names_or_indices(torch.unique(source.labels).tolist(), known)
        return own

    def _class_numbers(self, source: Any) -> Tensor | None:
        """For each of its classes, the model's number or -1. None if they are equal."""
        own, known = self._names_in(source), self.classes
        if not own or not known or own == list(known[: len(own)]):
            return None
        if getattr(source, "is_text", False):
            return torch.tensor(places_in(known, own), device="cpu")
        if not are_numbers(known):
            return torch.tensor(positions(own, known), device="cpu")
        # The model learned bare numbers. Only names that are numbers can differ.
        are_digits = all(name.isdecimal() for name in own)
        return torch.tensor(list(map(int, own)), device="cpu") if are_digits else None

    def _classes_after(self, source: Any) -> list[str] | None:
        """A model keeps its classes if they include the data's, or else takes those."""
        own, known = names_of(source), self.classes or []
        if own is None:  # bare labels, which can only add to other bare numbers
            counted = source.classes if isinstance(source, Dataset) else []
            has_more = are_numbers(known) and len(counted) > len(known)
            return list(counted if has_more else known) or None
        if known and getattr(source, "is_text", False):
            return known
        is_first_naming = are_numbers(known) and not set(own) <= set(known)
        return own if is_first_naming or min(positions(own, known)) < 0 else known

    def _check_scale(self, data: Dataset) -> None:
        if not self._takes_floats or not data.images.is_floating_point():
            return
        if data.scale not in ((1, 255) if self.needs_no_scale else (self.scale,)):
            had = "no scale=" if self.needs_no_scale else f"scale={self.scale:g}"
            raise ValueError(
                f"These inputs were divided by {data.scale:g}, but the model's "
                f"training set had {had}. Make this data set in the same way, or "
                "take a part of one with data.take(rows). To train on in other units, "
                "first set model.schema = sd.Schema()."
            )
        if data.scale == 1 and not data.images.is_meta:
            self._refuse_raw_pixels(data.images)

    def _refuse_raw_pixels(self, X: Tensor) -> None:
        if self.pictures and X.numel() and X.min() >= 0 and X.max() > 1.5:
            raise ValueError(
                f"The model was trained on pictures from 0 to 1, but these reach "
                f"{X.max():g}. Give them as uint8, or as an sd.Dataset with scale=255. "
                "A float tensor is taken as it is."
            )

    def _refuse_other_units(self, inputs: Any) -> None:
        """The two cases in which dividing by `scale` is very likely a mistake."""
        if (
            self.scale not in (1, 255)
            or not (array := to_numbers(inputs, "inputs")).size
        ):
            return
        if self.scale == 1 and are_bytes(inputs, array) and array.max() > 1:
            raise ValueError(
                "These inputs are uint8, as pictures are, but the model's training set "
                "was not divided. Give a float tensor, divided or not as that was."
            )
        if self.scale == 255 and np.abs(array).max() <= 1 and (array % 1).any():
            raise ValueError(
                "The model's training set was divided by 255, but these inputs look "
                "divided already. Give a float tensor, which is taken as it is."
            )


def _refuse_names_or_indices(labels: list[int], known: list[str]) -> None:
    places = positions(labels, known)
    if min(places, default=-1) >= 0 and places != labels:
        raise ValueError(
            f"The model's classes are named {listed(known)}, so integer labels may be "
            "those names, or indices into them. For names, give the labels as text. "
            "For indices, give classes=model.classes."
        )
