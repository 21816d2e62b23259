"""A data set, held in memory as tensors."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from scratchdl._arrays import to_array
from scratchdl._checks import check_count, refuse_path
from scratchdl._random import make_generator
from scratchdl.data.inputs import HOW_TO, is_table, to_floats, to_tokens
from scratchdl.data.labels import (
    is_one_hot,
    renumbered,
    to_labels,
    to_names,
    to_targets,
)
from scratchdl.data.memory import check_fits
from scratchdl.data.names import column_names, positions, take_answers


class Dataset(torch.utils.data.Dataset[tuple[Tensor, Tensor]]):
    """Inputs with their labels, with real-valued targets, or with neither, to predict
    on. It is a map-style torch data set, so a `DataLoader` can read it.

    Args:
        images: The inputs, of shape `(n, ...)`: a tensor, an array, a list or a
            DataFrame. Their type decides
            [how they are read](data.md#how-inputs-are-read). Or a `Dataset`, to
            renumber its labels to the order of `classes`.
        labels: Class indices of shape `(n,)`, class names, one-hot rows, or the name
            of the column that holds them. At most 100,000 classes. Sequences of shape
            `(n, T)` or `(n, T, d)` may have a label at each position, shape `(n, T)`.
            The label -100 marks padding, which no loss or metric counts.
        classes: A name for each class, as a list or as a dict between names and
            numbers. The default is its number.
        targets: In place of `labels`, real values of shape `(n, ...)`, which are not
            scaled, or the name of their column. For an autoencoder give the very
            object that is `images`: it is then scaled as they are.
        scale: What to divide the inputs by. Give 1 for measurements, and start the
            model with [`Standardize`][scratchdl.layers.Standardize].
        tokens: Keep the inputs as int64, for an embedding.

    Attributes:
        images (Tensor): float32, or int64 for tokens. Float32 is shared, not copied.
        labels (Tensor): int64, shape `(n,)` or `(n, T)`. Absent if there are none.
        classes (list[str]): The class names. Empty if there are no labels.
        scale (float): What the inputs were divided by.
        columns (list[str] | None): The names of a table's input columns.
        target_columns (list[str] | None): The names of its columns of real targets.
        ids (list[str] | None): Each example's file name, or its cell in an ID column.

    Examples:
        >>> pixels = torch.full((3, 8, 8), 255, dtype=torch.uint8)
        >>> data = sd.Dataset(pixels, ["cat", "dog", "dog"])
        >>> data
        Dataset(3 images of shape (1, 8, 8), 2 classes)
        >>> image, label = data[2]
        >>> image.max(), data.classes[label]
        (tensor(1.), 'dog')
        >>> x = torch.linspace(-1, 1, 50)
        >>> sd.Dataset(x, targets=x**2)
        Dataset(50 inputs of shape (1,), targets of shape ())
        >>> sd.Dataset(pixels)
        Dataset(3 inputs of shape (1, 8, 8), no labels)
    """

    images: Tensor
    labels: Tensor
    classes: list[str]
    scale: float = 1
    columns: list[str] | None = None
    target_columns: list[str] | None = None
    ids: list[str] | None = None
    given_scale: float | None = None  # the argument, where `scale` is the outcome
    has_names = False  # its default, a number for each class, names nothing
    has_numerals = False  # its labels were numbers in a file, so may be names too
    is_text = False  # then the inputs count through `classes` too
    _real_targets: Tensor | None = None

    def __init__(
        self,
        images: Any,
        labels: Any = None,
        classes: Iterable[object] | None = None,
        *,
        targets: Any = None,
        scale: float | None = None,
        tokens: bool = False,
    ) -> None:
        if targets is not None and (labels is not None or classes is not None):
            raise TypeError("Give either labels and classes, or targets=, not both.")
        names = None if classes is None else to_names(classes)
        answers = labels if targets is None else targets
        if isinstance(images, Dataset) and answers is scale is None and not tokens:
            self._renumber(images, names)
            return
        _refuse_containers(images, answers)
        if is_table(images):
            images, answers, self.ids = take_answers(images, answers)
            self.columns = column_names(images)

        at_each_position = labels is not None and _label_each_position(
            answers, images, is_settled=tokens, names=names
        )
        is_whole = at_each_position and to_array(images, "inputs").ndim == 2
        self._hold_inputs(images, scale, tokens or is_whole)
        self.classes = []
        self.target_columns = None if targets is None else column_names(answers)
        if answers is images:
            self._real_targets = self.images
        elif targets is not None:
            self._real_targets = to_targets(answers).to(self.images.device)
        elif labels is not None:
            self._hold_labels(answers, names, at_each_position)
        if answers is not None and len(self.images) != len(self.targets):
            raise ValueError(
                f"The lengths differ: {len(self.images)} inputs but "
                f"{len(self.targets)} answers. Give one answer for each input."
            )

    def _hold_inputs(self, given: Any, scale: float | None, are_tokens: bool) -> None:
        is_tensor = isinstance(given, Tensor)
        if scale not in (None, 1) and are_tokens:
            raise TypeError("Tokens are never divided. Leave out scale=.")
        if scale not in (None, 1) and is_tensor and given.is_floating_point():
            raise TypeError(
                "A float tensor is ready for a model, so nothing divides it. Divide it "
                "yourself, and all later data too. Or give inputs.numpy() with scale=."
            )
        if are_tokens:
            self.images = to_tokens(given)
        else:
            self.images, self.scale = to_floats(given, scale)
            self.given_scale = None if scale is None else self.scale
        if scale is None and self.scale == 255 and self.images[0].max() < 1.5 / 255:
            _refuse_masks(self.images)
        self.images = self.images.to(given.device) if is_tensor else self.images

    def _hold_labels(self, given: Any, names: list[str] | None, at_each: bool) -> None:
        labels, names = to_labels(
            to_array(given, "labels").ravel() if at_each else given, names
        )
        labels = labels.reshape(self.images.shape[:2]) if at_each else labels
        highest = max(0, int(labels.max())) if labels.numel() else 0
        self.labels, self.has_names = labels.to(self.images.device), names is not None
        self.classes = to_names(range(highest + 1)) if names is None else names
        if highest >= len(self.classes):
            raise ValueError(
                f"Label {highest} is out of range for {len(self.classes)} class "
                "names. Number the classes from 0, and name each one."
            )

    def _renumber(self, other: "Dataset", names: list[str] | None) -> None:
        vars(self).update(vars(other.take(slice(None))))
        if names is None:
            return
        if other.is_text:
            raise TypeError(
                "Give the vocabulary to the text: sd.Text(text, classes=...)."
            )
        labels = other.targets
        if own := names_of(other):
            numbers = torch.tensor(positions(own, names), device="cpu")
            labels = renumbered(labels, numbers, own, names)
        self._hold_labels(labels, names, at_each=labels.dim() == 2)

    @property
    def targets(self) -> Tensor:
        """What a model should answer: the real targets as float32, or the labels."""
        if self._real_targets is not None:
            return self._real_targets
        if not hasattr(self, "labels"):
            raise ValueError(
                "This data set has no labels, so it serves only for "
                "model.predict(data), and its inputs are data.images. To train or "
                "measure, give labels= or targets=: the values, or their column's "
                "name. Pictures need a folder for each class."
            )
        return self.labels

    @targets.setter
    def targets(self, values: Tensor) -> None:
        if self._real_targets is None:
            self.labels = values
        else:
            self._real_targets = values

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int | slice | Tensor) -> tuple[Tensor, Tensor]:
        pair = self.images[index], self.targets[index]
        if pair[0].dim() < self.images.dim():  # one example
            return pair
        part = Slice(pair)
        part.dataset = self
        return part

    def take(self, rows: Any) -> "Dataset":
        """Some of the examples, as a data set with the same classes, columns and scale.

        Args:
            rows: A slice, row numbers, or a mask with an entry for each example.

        Examples:
            >>> train_set, _ = sd.load_mnist(sample=True)
            >>> train_set.take(train_set.labels < 2).labels.unique()
            tensor([0, 1])
        """
        if not isinstance(rows, slice):
            rows = torch.tensor(np.atleast_1d(to_array(rows, "rows")), device="cpu")
        other = Dataset._with(self._as_plain(), lambda tensor: tensor[rows])
        if self.ids:
            numbers = torch.arange(len(self), device="cpu")[rows]
            other.ids = [self.ids[row] for row in numbers.tolist()]
        return other

    def split(
        self, held_out: int, *, seed: int | None = None
    ) -> tuple["Dataset", "Dataset"]:
        """Set aside random examples, to choose settings without the test set.

        Args:
            held_out: How many examples to set aside.
            seed: Fixes which ones.

        Returns:
            The rest, then the examples set aside.

        Examples:
            >>> train_set, _ = sd.load_mnist(sample=True)
            >>> fit_set, validation_set = train_set.split(500, seed=1)
            >>> len(fit_set), len(validation_set)
            (1500, 500)
        """
        check_count("held_out", held_out)
        if held_out >= len(self):
            raise ValueError(
                f"Holding out {held_out} of {len(self)} examples leaves none to "
                "train on. Hold out fewer."
            )
        check_fits("A split's copy", self.images.numel(), "Take fewer rows.")
        order = torch.randperm(len(self), generator=make_generator(seed), device="cpu")
        return self.take(order[held_out:]), self.take(order[:held_out])

    def to(self, device: torch.device | str) -> Self:
        """Return the data set on a device. As with a tensor, this one stays put.

        Examples:
            >>> sd.Dataset(torch.eye(2), [0, 1]).to("cpu").images.device
            device(type='cpu')
        """
        return self._with(lambda tensor: tensor.to(device))

    def shuffled(self, generator: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """For `Batches`: the inputs, the targets, and the rows of one epoch in turn."""
        order = torch.randperm(len(self), generator=generator, device="cpu")
        return self.images, self.targets, order

    def _as_plain(self) -> "Dataset":
        """Some windows of a text are no text any more, so they are a plain data set."""
        if not self.is_text:
            return self
        plain = object.__new__(Dataset)
        vars(plain).update(vars(self), is_text=True, has_names=True)
        return plain

    def _with(self, change: Callable[[Tensor], Tensor]) -> Self:
        other = copy.copy(self)
        for name in ("images", "labels", "_real_targets"):
            if (tensor := getattr(self, name, None)) is not None:
                setattr(other, name, change(tensor))
        return other

    def __repr__(self) -> str:
        shape, classes = tuple(self.images.shape[1:]), len(self.classes)
        if hasattr(self, "labels"):
            return f"Dataset({len(self)} images of shape {shape}, {classes} classes)"
        answers = "no labels"
        if self._real_targets is not None:
            answers = f"targets of shape {tuple(self.targets.shape[1:])}"
        return f"Dataset({len(self)} inputs of shape {shape}, {answers})"


class Slice(tuple[Tensor, Tensor]):
    """What `data[:100]` gives: a pair that knows its data set, and so its names."""

    dataset: Dataset


def as_dataset(data: Any) -> Dataset:
    """A data set as it is, or one of a pair. There, floats are real targets."""
    if isinstance(data, Dataset):
        return data
    if isinstance(data, Slice):
        part = data.dataset.take(slice(0))
        part.images, part.targets, part.ids = *data, None
        return part
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise TypeError(
            f"Expected an sd.Dataset or a pair (inputs, labels), not a "
            f"{type(data).__name__}. To open that, see {HOW_TO}."
        )
    inputs, answers = data
    if to_array(answers, "labels").dtype.kind == "f":
        return Dataset(inputs, targets=answers)
    return Dataset(inputs, answers)


def source_of(data: Any) -> Any:
    """The data set within any slice, Subset, Batches or DataLoader."""
    while hasattr(data, "dataset"):
        data = data.dataset
    if not isinstance(data, torch.utils.data.ConcatDataset):
        return data
    parts = [source_of(part) for part in data.datasets]
    if len({repr((names_of(p), getattr(p, "columns", None))) for p in parts}) > 1:
        raise ValueError(
            "The joined data sets differ in their classes or columns. Make them alike "
            "first, as with sd.Dataset(part, classes=all_the_names)."
        )
    return parts[0]


def names_of(source: Any) -> list[str] | None:
    """The classes that its labels count through, if it names them."""
    classes = getattr(source, "classes", None)
    # torchvision leaves the names as they were when a transform renumbers the labels.
    if classes is None or getattr(source, "target_transform", None) is not None:
        return None
    names = [str(name) for name in classes]
    is_named = getattr(source, "has_names", True) or not are_numbers(names)
    return names if is_named else None


def are_numbers(names: list[str]) -> bool:
    return all(name == str(i) for i, name in enumerate(names))


def _refuse_containers(images: Any, answers: Any) -> None:
    refuse_path(images)
    is_pair = isinstance(images, tuple) and len(images) == 2 and answers is None
    is_rows = isinstance(images, list) and images and isinstance(images[0], Mapping)
    is_array = hasattr(images, "shape") or isinstance(images, list | tuple | range)
    if is_pair or is_rows or not is_array or hasattr(images, "features"):
        raise TypeError(
            "sd.Dataset takes the inputs and the labels apart, each as a tensor, an "
            f"array, a list or a table, not a {type(images).__name__}. For a pair, "
            "write sd.Dataset(*pair). For a dict, a torch data set or Hugging Face's, "
            f'see "Other containers" in {HOW_TO}.'
        )


def _label_each_position(
    labels: Any, inputs: Any, *, is_settled: bool, names: list[str] | None
) -> bool:
    """Whether integers of shape (n, T) go with tokens (n, T) or sequences (n, T, d)."""
    y = to_array(labels, "labels")
    if y.ndim != 2 or y.shape[1] == 1 or y.dtype.kind not in "iu":
        return False
    X = to_array(inputs, "inputs")
    is_sequences = X.ndim == 3 or (X.ndim == 2 and (is_settled or X.dtype.kind in "iu"))
    if not is_sequences or X.shape[:2] != y.shape:
        return False
    is_settled = is_settled or (names is not None and len(names) != y.shape[1])
    if not is_settled and is_one_hot(y):
        raise ValueError(
            f"Labels of shape {y.shape} may be one-hot rows, or a label at each "
            "position. For the first, give labels.argmax(1). For the second, give "
            "tokens=True, or classes=[0, 1]."
        )
    return True


def _refuse_masks(images: Tensor) -> None:
    if 0 < images.max() < 1.5 / 255:
        raise ValueError(
            "The inputs are uint8, so they would be divided by 255, but none is above "
            "1. Give scale=1 to keep them as they are, or scale=255."
        )
