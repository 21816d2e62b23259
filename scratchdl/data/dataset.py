"""A data set, held in memory as tensors."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal, Self

import torch
from torch import Tensor

from scratchdl._arrays import to_array
from scratchdl._checks import check_count
from scratchdl._random import make_generator
from scratchdl._ranges import Spread
from scratchdl.data.names import CLASS_NAMES, column_names, names_of
from scratchdl.data.readers.answers import renumbered, to_labels, to_names, to_targets
from scratchdl.data.readers.inputs import divided, spread_of, wrong_shape
from scratchdl.data.readers.memory import check_fits
from scratchdl.data.readers.numbers import to_numbers
from scratchdl.data.readers.sources import Parts, gather
from scratchdl.data.reading import Reading
from scratchdl.data.scale import choose_scale
from scratchdl.data.tokens import are_at_each_place, to_tokens


class Dataset(torch.utils.data.Dataset[tuple[Tensor, Tensor]]):
    """Inputs with their labels, with real-valued targets, or with neither, to predict
    on. It is a map-style torch data set, so a `DataLoader` can read it.

    Args:
        images: The inputs: an array, a tensor or a DataFrame of shape `(n, values)`,
            `(n, height, width)`, or that with a channel axis first or last. Or
            [anything that holds the labels too](data.md#what-a-data-set-is-made-from).
        labels: Class indices of shape `(n,)`, class names, one-hot rows, or the name
            of the column that holds them. At most 100,000 classes. Sequences of shape
            `(n, T)` or `(n, T, d)` may have a label at each place, shape `(n, T)`.
        classes: A name for each class, as a list or as a dict between names and
            numbers. The default is its number. Data that has these names already is
            renumbered to their order.
        targets: In place of `labels`, real values of shape `(n, ...)`, which are not
            scaled, or the name of their column. For an autoencoder give the very
            object that is `images`: it is then scaled as they are. With targets,
            inputs may have shape `(n,)`.
        scale: What to divide the inputs by. It is 1 for values in [0, 1], and for
            centred floats, which go below zero and stay within ±32. Otherwise it is
            255 for `uint8`, and for other integers in 0-255 that reach 64. Any other
            range is an error until you give it. Dividing by 255 unasked gets a warning
            if the inputs do not look like pixels, and so does a scale that leaves the
            values too small or too large to learn from.
        tokens: Keep the inputs as int64, for an embedding. Integers that
            have a label at each place are kept so in any case.

    Attributes:
        images (Tensor): float32 unless tokens, shape `(n, channels, height, width)`, or
            `(n, values)` if they came flat. Float32 input is shared, not copied.
        labels (Tensor): int64, shape `(n,)` or `(n, T)`. Absent if there are none.
        classes (list[str]): The class names. Empty if there are no labels.
        scale (float): What the inputs were divided by.
        columns (list[str] | None): The names of a table's input columns.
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
    scale: float = 1
    columns: list[str] | None = None
    ids: list[str] | None = None
    _real_targets: Tensor | None = None
    _record = Reading()
    _has_names = False
    _was_told = False  # its scale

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
        if tokens and scale not in (None, 1):
            raise TypeError("Tokens are never divided. Leave out scale= or tokens=.")
        if targets is not None and (labels is not None or classes is not None):
            raise TypeError("Give either labels and classes, or targets=, not both.")
        parts = gather(images, labels, targets)
        device = parts.inputs.device if isinstance(parts.inputs, Tensor) else None
        self._hold_inputs(parts, scale, tokens)
        self.images, self.ids = self.images.to(device), parts.ids
        self.classes: list[str] = []
        if parts.answers is None:
            return
        if targets is images:
            self._real_targets = self.images
        elif parts.are_real:
            self._real_targets = to_targets(parts.answers).to(device)
        else:
            self._hold_labels(parts, None if classes is None else to_names(classes))
            self.labels = self.labels.to(device)
        if len(self.images) != len(self.targets):
            one, answer = ("input", "target") if parts.are_real else ("image", "label")
            raise ValueError(
                f"The lengths differ: {len(self.images)} {one}s but "
                f"{len(self.targets)} {answer}s. Give one {answer} for each {one}."
            )

    def _hold_inputs(self, parts: Parts, scale: float | None, tokens: bool) -> None:
        array, origin = to_numbers(parts.inputs, "images"), parts.origin
        if parts.are_real and array.ndim == 1:
            array = array[:, None]
        if array.ndim < 2 and array.size:
            raise wrong_shape(array)
        self.columns = origin.columns if origin else column_names(parts.inputs)
        is_sequence = not parts.are_real and are_at_each_place(parts.answers, array)
        is_whole = array.ndim == 2 and array.dtype.kind in "iu"
        if origin is not None and scale is None and not tokens:  # read already
            self.scale, self._was_told = origin.scale, origin._was_told
            self._record = record = origin._record
            array = array if record.form else spread_of(array).array
            self.images = to_tokens(array) if record.has_tokens else divided(array, 1)
        elif tokens or (is_sequence and is_whole and scale in (None, 1)):
            self.images, self._record = to_tokens(array), Reading(form="tokens")
        else:
            raw = Spread(array) if is_sequence else spread_of(array)
            self.scale, self._was_told = choose_scale(raw, scale), scale is not None
            self.images = divided(raw.array, self.scale)
            form: Literal["sequences"] | None = "sequences" if is_sequence else None
            self._record = replace(Reading.decide(raw, self.scale), form=form)

    def _hold_labels(self, parts: Parts, wanted: list[str] | None) -> None:
        own = None if parts.names is None else to_names(parts.names)
        places = self.images.shape[:2]
        array = to_array(parts.answers, "labels") if self._record.form else None
        if array is not None and array.shape == places and places[1] > 1:
            labels, names = to_labels(array.reshape(-1), own or wanted)
            self.labels = labels.reshape(places)
        else:
            self.labels, names = to_labels(parts.answers, own or wanted)
        if own and wanted:
            self.labels = renumbered(self.labels, own, wanted)
        highest = int(self.labels.max()) if len(self.labels) else 0
        names = names if wanted is None else wanted
        self._has_names = names is not None
        self.classes = to_names(range(highest + 1)) if names is None else names
        if highest >= len(self.classes):
            raise ValueError(
                f"Label {highest} is out of range for {len(self.classes)} class "
                "names. Number the classes from 0, and name each one."
            )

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
        answers = self.targets[index]
        if answers.dim() and (names := names_of(self)):
            setattr(answers, CLASS_NAMES, names)
        return self.images[index], answers

    def split(self, held_out: int, *, seed: int | None = None) -> tuple[Self, Self]:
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
        check_fits("A split's copy", self.images.numel(), "Slice the data set instead.")
        order = torch.randperm(len(self), generator=make_generator(seed), device="cpu")
        return self._pick(order[held_out:]), self._pick(order[:held_out])

    def to(self, device: torch.device | str) -> Self:
        """Return the data set on a device. As with a tensor, this one stays put.

        Examples:
            >>> sd.Dataset(torch.eye(2), [0, 1]).to("cpu").images.device
            device(type='cpu')
        """
        return self._with(lambda tensor: tensor.to(device))

    def _pick(self, rows: Tensor) -> Self:
        other = self._with(lambda tensor: tensor[rows])
        other.ids = self.ids and [self.ids[row] for row in rows.tolist()]
        return other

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
