"""Argument checks, kept apart so that the maths reads without them."""

import math
import os
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

from torch import Tensor

T = TypeVar("T")


def check_count(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a positive whole number, not {value!r}.")


def check_positive(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}.")


def check_not_negative(name: str, value: Any, below: float = math.inf) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < below:
        limit = "finite" if below == math.inf else f"below {below}"
        raise ValueError(f"{name} must be 0 or more and {limit}, not {value!r}.")


def choose(name: str, value: Any, options: Mapping[str, T], remedy: str = "") -> T:
    if value not in options:
        raise ValueError(
            f"Unknown {name} {value!r}. Choose from {list(options)}.{remedy}"
        )
    return options[value]


def loss_and_outputs(result: Any) -> tuple[Tensor, Tensor]:
    """What a user's own `backprop` returned, if it is what it should be."""
    match result:
        case (Tensor() as loss, Tensor() as outputs):
            return loss, outputs
    raise TypeError(
        "backprop must return two tensors, (loss, outputs). Do not call .item() on "
        "the loss."
    )


def refuse_path(given: Any) -> None:
    if isinstance(given, str | os.PathLike):
        raise TypeError(
            f"{os.fspath(given)!r:.80} is a path or a name, not data. Read a table "
            "with sd.load_csv(path), a folder of pictures with sd.load_folder(path), "
            "and a NumPy file with sd.Dataset(np.load(path)). For a text, use "
            "sd.Text(text), and to write with a model, sd.generate(model, prompt)."
        )


def check_floats(images: Any) -> None:
    if not isinstance(images, Tensor) or not images.is_floating_point():
        found = images.dtype if isinstance(images, Tensor) else type(images).__name__
        raise TypeError(
            f"Images must be a float tensor, not {found}. "
            "sd.Dataset(images, scale=...).images converts and scales them."
        )


def as_rows(images: Tensor, weights: Tensor) -> Tensor:
    """Flatten each image to a row that the first layer's `weights` can multiply."""
    check_floats(images)
    if images.dim() < 2 or images.shape[1:].numel() != weights.shape[1]:
        raise ValueError(
            f"Wrong image size: the model takes {weights.shape[1]} values an image, "
            f"but a batch of shape {tuple(images.shape)} has "
            f"{images.shape[1:].numel()}. Resize the images or change the model's "
            "input size. A single image needs a batch axis: image[None]."
        )
    rows = images.flatten(1)
    return rows if rows.dtype == weights.dtype else rows.to(weights.dtype)


def check_share(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}.")


def height_and_width(resize: Any) -> list[int]:
    size = list(resize) if isinstance(resize, tuple | list) else [resize, resize]
    for side in size:
        check_count("resize", side)
    if len(size) != 2:
        raise ValueError(f"resize must be a side or (height, width), not {resize!r}.")
    return size


def check_is_model(model: Any) -> None:
    if isinstance(model, type):
        raise TypeError(f"{model.__name__} is a class. Call it to make a model.")
    if not callable(model) and not hasattr(model, "backprop"):
        raise TypeError(
            f"The first argument must be a model, not a {type(model).__name__}, and "
            "the data comes second. If you have predictions already, the share that "
            "is right is (predictions == labels).float().mean()."
        )


def own_methods(thing: object, kind: type) -> str:
    """Which of the methods that decide its answers it has not got from `kind`."""
    added = [thing, *(c for c in type(thing).__mro__ if c not in kind.__mro__)]
    names = "forward", "logits"
    return " and ".join(n for n in names if any(n in vars(part) for part in added))
