"""Saving a model to one safetensors file, and loading it again."""

import json
import os
import tempfile
from itertools import pairwise
from pathlib import Path

import safetensors.torch
from torch import Tensor

from scratchdl.models import MLP, SoftmaxRegression

FORMAT_VERSION = 1


def save(model: MLP, path: str | os.PathLike[str]) -> None:
    """Write a model's architecture, weights and class names to one file.

    The file is replaced in one step, so an interrupted save leaves the old one whole.

    Args:
        model: An `MLP` or a `SoftmaxRegression`.
        path: Where to write, usually ending in `.safetensors`.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     sd.save(sd.MLP(784, 50, 10), f"{folder}/digits.safetensors")
        ...     [file.name for file in pathlib.Path(folder).iterdir()]
        ['digits.safetensors']
    """
    if type(model) not in (MLP, SoftmaxRegression):
        raise TypeError(
            "save(model, path) stores an sd.MLP or sd.SoftmaxRegression, not a "
            f"{type(model).__name__}. For other models, see safetensors.torch."
        )
    metadata = {
        "format": "scratchdl",
        "format_version": str(FORMAT_VERSION),
        "model": type(model).__name__,
        "sizes": json.dumps(model.sizes),
        "activation": model.activation,
        "loss": model.loss,
    }
    if model.classes is not None:
        metadata["classes"] = json.dumps([str(name) for name in model.classes])
    tensors = {
        name: parameter.detach().cpu().contiguous()
        for name, parameter in zip(
            _shapes(model.sizes), model.parameters(), strict=True
        )
    }
    _build(metadata, tensors)  # never replace a file by one that would not load
    _write_whole(Path(path).expanduser(), safetensors.torch.save(tensors, metadata))


def load(path: str | os.PathLike[str]) -> MLP:
    """Read a model that [`save`][scratchdl.save] wrote. No code in the file is run.

    Returns:
        The model, on the CPU, ready to predict or to train on.

    Raises:
        ValueError: The file is truncated, damaged, foreign, or from a newer release.
            The message says which.

    Examples:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     sd.save(sd.MLP(784, 50, 10), f"{folder}/digits.safetensors")
        ...     sd.load(f"{folder}/digits.safetensors")
        MLP(784, 50, 10, activation='sigmoid', loss='squared_error')
    """
    path = Path(path).expanduser()
    with path.open("rb") as raw:
        start = raw.read(10)
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            _check_origin(path, metadata)
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
    except safetensors.SafetensorError:
        # Such a file opens with a small length in eight bytes, then a JSON object.
        if b'\0\0\0\0{"'.startswith(start[4:]):
            raise ValueError(
                f"{path} is truncated or damaged. Copy, download or save it again."
            ) from None
        raise ValueError(
            f"{path} is not a scratchdl model: it is not a safetensors file. Only "
            "files that sd.save wrote can be loaded, and never a pickle."
        ) from None
    try:
        return _build(metadata, tensors)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged ({error!r}). Save it again.") from None


def _check_origin(path: Path, metadata: dict[str, str]) -> None:
    if metadata.get("format") != "scratchdl":
        raise ValueError(
            f"{path} is not a scratchdl model: another program wrote this "
            "safetensors file. Read its tensors with safetensors.torch.load_file."
        )
    version = metadata.get("format_version", "")
    if not version.isdecimal():
        raise ValueError(f"{path} is damaged: it has no format version. Save it again.")
    if int(version) > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than this release reads "
            f"({FORMAT_VERSION}). Upgrade scratchdl."
        )


def _shapes(sizes: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """Each tensor's name and shape, in the order of `MLP.parameters`."""
    shapes: dict[str, tuple[int, ...]] = {}
    for layer, (inputs, units) in enumerate(pairwise(sizes)):
        shapes[f"layers.{layer}.weight"] = (units, inputs)
        shapes[f"layers.{layer}.bias"] = (units,)
    return shapes


def _build(metadata: dict[str, str], tensors: dict[str, Tensor]) -> MLP:
    sizes = tuple(json.loads(metadata["sizes"]))
    shapes = _shapes(sizes)
    if shapes != {name: tuple(tensor.shape) for name, tensor in tensors.items()}:
        raise ValueError(f"The weights do not fit the layer sizes {sizes}.")
    model: MLP
    if metadata["model"] == "SoftmaxRegression":
        model = SoftmaxRegression(*sizes, seed=0)
    else:
        activation, loss = metadata["activation"], metadata["loss"]
        model = MLP(*sizes, activation=activation, loss=loss, seed=0)
    parameters = [tensors[name] for name in shapes]
    model.weights, model.biases = parameters[0::2], parameters[1::2]
    model.classes = json.loads(metadata.get("classes", "null"))
    if model.classes is not None and len(model.classes) != sizes[-1]:
        raise ValueError(f"Give {sizes[-1]} class names, not {len(model.classes)}.")
    return model


def _write_whole(path: Path, content: bytes) -> None:
    path = path.resolve()  # write through a link, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".saving-") as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
