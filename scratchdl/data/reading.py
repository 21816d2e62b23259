"""The record of how a training set was read, by which all later data is read too."""

import warnings
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from scratchdl._ranges import ABOUT_ONE, Spread
from scratchdl.data.names import column_names, column_order
from scratchdl.data.readers.inputs import divided, spread_of
from scratchdl.data.readers.numbers import to_numbers
from scratchdl.data.scale import are_pixels, choose_scale
from scratchdl.data.tokens import to_tokens

DIMMEST_BYTES = 16  # a picture whose brightest pixel is below this is not in bytes
FAR_OUTSIDE = 32  # times the training set's largest value

# People give a model raw examples, and also ones that they have scaled themselves.
# The training set shows what, if anything, tells a scaled example from a raw one.
Sign = Literal[
    "dim",  # its brightest pixel is below DIMMEST_BYTES
    "fractions",  # it is from 0 to 1 and has fractions, which no raw example has
    "small",  # it is from 0 to 1, which no raw example is
    "none",  # nothing does, so every example is divided
]


@dataclass(frozen=True)
class Reading:
    """What was decided about a model's training set. Its classes are `model.classes`.

    Attributes:
        columns: The names of a table's columns, in the model's order.
        scale: What raw inputs are divided by.
        sign: What shows that an example is scaled already. None in older files.
        largest: The size of the largest input, once scaled.
        has_real_targets: Whether the model was taught values, and not classes.
        form: What the inputs are, if not pictures or rows: `"sequences"` of floats,
            `"tokens"`, or a `"text"`, whose tokens are numbered as its classes are.
        length: The most tokens that a training sequence has held.
        batch_size: The most examples that training has fitted in memory at once.
    """

    columns: list[str] | None = None
    scale: float | None = None
    sign: Sign | None = None
    largest: float | None = None
    has_real_targets: bool = False
    form: Literal["sequences", "tokens", "text"] | None = None
    length: int | None = None
    batch_size: int | None = None

    @property
    def has_tokens(self) -> bool:
        return self.form in ("tokens", "text")

    @classmethod
    def decide(cls, raw: Spread, scale: float) -> Self:
        """The record for a training set whose inputs are divided by `scale`."""
        sign = _sign(raw, scale)
        scale, largest = (255.0, 1.0) if sign == "dim" else (scale, raw.largest / scale)
        return cls(scale=scale, sign=sign, largest=largest)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(**{f.name: stored[f.name] for f in fields(cls) if f.name in stored})

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def read(self, given: Any) -> Tensor:
        """An array or a table as inputs. No example's result depends on another."""
        if order := column_order(column_names(given), self.columns):
            given = given.iloc[:, order]
        array = np.atleast_1d(to_numbers(given, "inputs"))
        if self.has_tokens:
            return to_tokens(array)
        raw = Spread(array) if self.form == "sequences" else spread_of(array)
        if self.sign is None:
            return divided(raw.array, guess_scale(raw, self.scale))
        is_scaled = _are_scaled(raw.array, self.sign)
        self._warn_if_odd(raw, is_scaled)
        scales = np.where(is_scaled, 1, self.scale or 1)
        return divided(raw.array, scales.reshape(-1, *[1] * (raw.array.ndim - 1)))

    def must_rescale(self, scale: float, was_given: bool) -> bool:
        """Whether a data set that was divided by `scale` is to be read again."""
        if self.scale in (None, scale) or self.sign == "dim":
            return False  # pictures end up from 0 to 1, whatever their depth
        is_read_again = self.sign is not None and (scale == 1 or not was_given)
        if scale != 1:
            warnings.warn(
                f"These inputs were divided by {scale:g}, but the model's training set "
                f"by {self.scale:g}{', so that is used here' * is_read_again}. Make "
                f"the data set with scale={self.scale:g}.",
                stacklevel=2,
            )
        return is_read_again

    def _warn_if_odd(self, raw: Spread, is_scaled: NDArray[np.bool_]) -> None:
        scale, largest = self.scale or 1, self.largest or np.inf
        if is_scaled.all():
            return
        if raw.largest / scale > (2 if self.sign == "dim" else FAR_OUTSIDE) * largest:
            warnings.warn(
                f"{raw}, far outside the training set's, which reached "
                f"{largest * scale:g}. If they are in other units, divide them "
                "yourself and give a float tensor, which is taken as it is.",
                stacklevel=2,
            )
        elif raw.array[is_scaled].any():
            warnings.warn(
                f"Example {is_scaled.argmax()} is so small that it was taken to be "
                f"scaled already, though others were divided by {scale:g}. To divide "
                f"them all, give sd.Dataset(inputs, scale={scale:g}).",
                stacklevel=2,
            )


def guess_scale(raw: Spread, noted: float | None = None) -> float:
    """For a model with no record: an untrained one, or one from an older file."""
    if raw.is_scaled:
        return 1
    return noted or (1 if raw.needs_no_scale() else choose_scale(raw, None))


def _sign(raw: Spread, scale: float) -> Sign:
    def is_seen(sign: Sign) -> bool:  # a blank example is the same either way
        return bool(raw.array[_are_scaled(raw.array, sign)].any())

    if scale == 1:
        return "dim" if raw.is_scaled and are_pixels(raw) else "none"
    if scale == 255 and are_pixels(raw) and not is_seen("dim"):
        return "dim"
    if not _has_fractions(raw.array).any() and np.any(raw.array % np.float32(scale)):
        return "fractions"
    return "none" if is_seen("small") else "small"


def _are_scaled(array: NDArray[Any], sign: Sign) -> NDArray[np.bool_]:
    """For each example, whether it shows the sign."""
    within = tuple(range(1, array.ndim))
    if sign == "dim":
        found = array.max(within) < DIMMEST_BYTES
    else:
        found = (array.min(within) >= 0) & (array.max(within) <= ABOUT_ONE)
    if sign == "fractions":
        found &= _has_fractions(array)
    return np.asarray(found & (sign != "none"))


def _has_fractions(array: NDArray[Any]) -> NDArray[np.bool_]:
    if array.dtype.kind != "f":
        return np.zeros(len(array), bool)
    return np.asarray((array != array.round()).any(tuple(range(1, array.ndim))))
