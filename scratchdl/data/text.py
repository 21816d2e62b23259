"""A text as a data set: windows of tokens, each labelled with the next."""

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

Token = str | int


class Text(Dataset):
    """A text cut into windows, for a model to learn the next token.

    The windows follow one another, and a model is measured on those. Shuffled
    [`Batches`][scratchdl.Batches] start each window at a random position, so that the
    model learns to go on from anywhere. The windows and their labels are views of one
    tensor, so a token takes eight bytes.

    Args:
        text: A str in any script, whose tokens are its characters. Or a list of any
            tokens, such as words or ids. Read a file with
            `Path(name).read_text("utf-8-sig")`. Older files from Windows need
            `"cp1252"` for what it calls ANSI, or `"utf-16"` for Unicode.
        context: $T$, the tokens in a window.
        classes: The vocabulary, such as a model's `classes`. The default is each
            different token of the text, sorted.

    Attributes:
        images (Tensor): The inputs: int64 of shape `(n, T)`.
        labels (Tensor): The same shape: at each position, the token that comes next.
        classes (list[str]): The vocabulary. A model keeps it, and matches any other
            `Text` to it.

    Examples:
        >>> data = sd.Text("To be, or not to be", context=6)
        >>> data
        Text(3 windows of 6 characters, 9 different)
        >>> inputs, labels = data[1]
        >>> data.decode(inputs), data.decode(labels)
        (' or no', 'or not')
    """

    has_names = is_text = True

    def __init__(
        self,
        text: str | Sequence[Token],
        context: int = 64,
        *,
        classes: Iterable[Token] | None = None,
    ) -> None:
        check_count("context", context)
        _check_is_text(text)
        self._unit = "characters" if isinstance(text, str) else "tokens"
        if len(text) <= context:
            raise ValueError(
                f"The text has {len(text)} {self._unit}, but one window and its labels "
                f"need {context + 1}. Give a longer text, or a smaller context."
            )
        check_fits("The text", 2 * len(text), "Use a part of it: text[:count].")
        self._kind = str if isinstance(text[0], str) else int
        self.classes = list(map(str, sorted(set(text)) if classes is None else classes))
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("classes has a token twice. Give each just once.")
        self._hold(self.encode(text), int(context))

    def encode(self, text: str | Sequence[Token]) -> Tensor:
        """Each token's number, as int64 of shape `(len(text),)`.

        Raises:
            ValueError: A token is not in the vocabulary. It is named.

        Examples:
            >>> sd.Text("abracadabra", context=4).encode("bad")
            tensor([1, 0, 3])
        """
        if not isinstance(text, str | list | tuple):
            raise TypeError(f"encode takes a str or a list, not {type(text).__name__}.")
        used = list(set(text))
        numbers = dict(zip(used, places_in(self.classes, used), strict=True))
        ids = np.fromiter(map(numbers.__getitem__, text), np.int64, len(text))
        return torch.from_numpy(ids)

    def decode(self, ids: Tensor | Iterable[int]) -> Any:
        """The text that one sequence of numbers stands for: a str, or a list.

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
        tokens: list[Any] = [self._kind(self.classes[i]) for i in found]
        return "".join(tokens) if self._unit == "characters" else tokens

    def split(self, held_out: int, *, seed: int | None = None) -> tuple[Self, Self]:
        """Set aside the end of the text. No token of it is in the rest.

        Args:
            held_out: How many windows to set aside.
            seed: Not used, since nothing is drawn.

        Returns:
            The rest, then the end. Both keep the whole vocabulary. If the text filled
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
                "on. Hold out fewer: it counts windows, not tokens."
            )
        return self._with(lambda ids: ids[:cut]), self._with(lambda ids: ids[cut:])

    def shuffled(self, generator: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """Every possible window, and for each of ours one that starts within it."""
        (n, context), (*_, order) = self.images.shape, super().shuffled(generator)
        if self._has_other_labels():
            return self.images, self.labels, order
        windows = self._ids.unfold(0, context + 1, 1)
        shifts = torch.randint(context, (n,), generator=generator, device="cpu")
        starts = (order * context + shifts) % len(windows)
        return windows[:, :-1], windows[:, 1:], starts

    def _has_other_labels(self) -> bool:
        return self.labels.data_ptr() != self._ids[1:].data_ptr()

    def _hold(self, ids: Tensor, context: int) -> None:
        n = (len(ids) - 1) // context
        self._ids = ids
        self.images = ids[: n * context].view(n, context)
        self.labels = ids[1 : n * context + 1].view(n, context)

    def _with(self, change: Callable[[Tensor], Tensor]) -> Self:
        if self._has_other_labels():
            raise ValueError(
                "This text's labels were replaced, and a copy would lose them. Use "
                "sd.Dataset(text.images, text.labels, text.classes)."
            )
        other = copy.copy(self)
        other._hold(change(self._ids), self.images.shape[1])
        return other

    def __repr__(self) -> str:
        (n, context), k = self.images.shape, len(self.classes)
        return f"Text({n:,} windows of {context} {self._unit}, {k:,} different)"


def places_in(vocabulary: Sequence[str], tokens: Iterable[Any]) -> list[int]:
    """Each token's number. Unlike class names, they must match exactly."""
    numbers, names = {name: i for i, name in enumerate(vocabulary)}, [*map(str, tokens)]
    if unknown := sorted(set(names) - set(numbers)):
        raise ValueError(
            f"The text has {listed(unknown)}, outside the vocabulary of "
            f"{len(vocabulary):,} tokens. Replace or remove them, or train a new model "
            "on a text that has them."
        )
    return [numbers[name] for name in names]


def _check_is_text(text: Any) -> None:
    is_name = isinstance(text, str) and len(text) < 4096 and "\n" not in text
    if isinstance(text, os.PathLike) or (is_name and _names_a_file(text)):
        raise TypeError(
            f"{os.fspath(text)!r:.80} is a path, not the text. Read it first: "
            'pathlib.Path(path).read_text("utf-8").'
        )
    kinds = set(map(type, text)) if isinstance(text, list | tuple) else {type(text)}
    are_tokens = isinstance(text, list | tuple) and kinds <= {int}
    if not are_tokens and not all(issubclass(kind, str) for kind in kinds):
        raise TypeError(
            "The text must be one str, a list of str or a list of int, not this "
            f"{type(text).__name__}. Use .decode() on bytes, .read() on an open file, "
            "and .tolist() on an array."
        )


def _names_a_file(name: str) -> bool:
    return name.lower().endswith(".txt") or os.path.exists(name)  # noqa: PTH110
