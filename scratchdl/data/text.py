"""A text as a data set: windows of characters, each labelled with the next."""

import copy
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._checks import check_count
from scratchdl._util import listed
from scratchdl.data.dataset import Dataset
from scratchdl.data.memory import check_fits

CHARACTERS_AT_ONCE = 1_000_000


class Text(Dataset):
    """A text in any script, cut into windows for a model to learn the next character.

    The windows follow one another. They and their labels are views of one tensor, so a
    character takes eight bytes.

    Args:
        text: The text itself. Read a file with `Path(name).read_text("utf-8")`.
        context: $T$, the characters in a window.

    Attributes:
        images (Tensor): The inputs: int64 of shape `(n, T)`.
        labels (Tensor): The same shape: at each place, the character that comes next.
        classes (list[str]): The alphabet: each different character, sorted. A model
            keeps it, and matches any other `Text` to it.

    Examples:
        >>> data = sd.Text("To be, or not to be", context=6)
        >>> data
        Text(3 windows of 6 characters, 9 different)
        >>> inputs, labels = data[1]
        >>> data.decode(inputs), data.decode(labels)
        (' or no', 'or not')
    """

    has_names = is_text = True

    def __init__(self, text: str, context: int = 64) -> None:
        check_count("context", context)
        _check_is_text(text)
        if len(text) <= context:
            raise ValueError(
                f"The text has {len(text)} characters, but one window and its labels "
                f"need {context + 1}. Give a longer text, or a smaller context."
            )
        check_fits("The text", 2 * len(text), "Use a part of it: text[:count].")
        self.classes = sorted(set(text))
        self._hold(self.encode(text), int(context))

    def encode(self, text: str) -> Tensor:
        """Each character's number, as int64 of shape `(len(text),)`.

        Raises:
            ValueError: A character is not in the alphabet. It is named.

        Examples:
            >>> sd.Text("abracadabra", context=4).encode("bad")
            tensor([1, 0, 3])
        """
        if not isinstance(text, str):
            raise TypeError(f"encode takes a str, not a {type(text).__name__}.")
        ids = np.empty(len(text), np.int64)
        for start in range(0, len(text), CHARACTERS_AT_ONCE):
            part = text[start : start + CHARACTERS_AT_ONCE]
            used = list(set(part))
            table = np.zeros(1 + ord(max(used)), np.int64)
            table[list(map(ord, used))] = places_in(self.classes, used)
            codes = np.frombuffer(part.encode("utf-32-le", "surrogatepass"), "<u4")
            ids[start : start + len(part)] = table[codes]
        return torch.from_numpy(ids)

    def decode(self, ids: Tensor | Iterable[int]) -> str:
        """The text that one sequence of numbers stands for.

        Examples:
            >>> sd.Text("abracadabra", context=4).decode([1, 0, 3])
            'bad'
        """
        numbers = as_tensor(ids, "ids").squeeze()
        if numbers.dim() > 1 or (numbers.is_floating_point() and numbers.numel()):
            raise ValueError(
                f"decode takes one sequence of whole numbers, not {numbers.dtype} of "
                f"shape {tuple(numbers.shape)}. Decode a batch a row at a time, and "
                "outputs after .argmax(dim=-1)."
            )
        found, k = numbers.flatten().tolist(), len(self.classes)
        if outside := [i for i in found if not 0 <= i < k]:
            raise ValueError(
                f"Token {outside[0]} is out of range: they run from 0 to {k - 1}."
            )
        return "".join(self.classes[i] for i in found)

    def split(self, held_out: int, *, seed: int | None = None) -> tuple[Self, Self]:
        """Set aside the end of the text. No character of it is in the rest.

        Args:
            held_out: How many windows to set aside.
            seed: Not used, since nothing is drawn.

        Returns:
            The rest, then the end. Both keep the whole alphabet. If the text filled
                its windows exactly, the rest is one window short.

        Examples:
            >>> rest, end = sd.Text("To be, or not to be.", context=6).split(1)
            >>> len(rest), end.decode(end.images[0])
            (2, ' to be')
        """
        check_count("held_out", held_out)
        context = self.images.shape[1]
        cut = len(self._ids) - (held_out * context + 1)
        if cut <= context:
            raise ValueError(
                f"Holding out {held_out} of {len(self)} windows leaves none to train "
                "on. Hold out fewer: it counts windows, not characters."
            )
        return self._with(lambda ids: ids[:cut]), self._with(lambda ids: ids[cut:])

    def _hold(self, ids: Tensor, context: int) -> None:
        n = (len(ids) - 1) // context
        self._ids = ids
        self.images = ids[: n * context].view(n, context)
        self.labels = ids[1 : n * context + 1].view(n, context)

    def _with(self, change: Callable[[Tensor], Tensor]) -> Self:
        other = copy.copy(self)
        other._hold(change(self._ids), self.images.shape[1])
        return other

    def __repr__(self) -> str:
        (n, context), k = self.images.shape, len(self.classes)
        return f"Text({n:,} windows of {context} characters, {k:,} different)"


def places_in(alphabet: Sequence[str], characters: Sequence[str]) -> list[int]:
    """Each character's number. Unlike class names, they must match exactly."""
    numbers = {character: i for i, character in enumerate(alphabet)}
    if unknown := sorted(set(characters) - set(numbers)):
        raise ValueError(
            f"The text has {listed(unknown)}, outside the alphabet of {len(alphabet)} "
            "characters. Replace or remove them, or train a new model on a text that "
            "has them."
        )
    return [numbers[character] for character in characters]


def _check_is_text(text: Any) -> None:
    is_name = isinstance(text, str) and len(text) < 4096 and "\n" not in text
    if isinstance(text, os.PathLike) or (is_name and _names_a_file(text)):
        raise TypeError(
            f"{os.fspath(text)!r:.80} is a path, not the text. Read it first: "
            'pathlib.Path(path).read_text("utf-8").'
        )
    if not isinstance(text, str):
        raise TypeError(
            f"The text must be one str, not a {type(text).__name__}. Join lines with "
            '"\\n".join(lines), .decode() bytes, and .read() an open file.'
        )


def _names_a_file(name: str) -> bool:
    return name.lower().endswith(".txt") or os.path.exists(name)  # noqa: PTH110
