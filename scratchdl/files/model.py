"""`save` and `load`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from scratchdl.files import container
from scratchdl.files import model_format_1 as format1
from scratchdl.files import model_format_2 as format2
from scratchdl.layers import Layer
from scratchdl.layers.tying import refuse_view_ties
from scratchdl.losses import Loss
from scratchdl.models import MLP, Sequential, SoftmaxRegression

NEWEST_FORMAT = 2


def save(model: MLP | Sequential, path: str | os.PathLike[str]) -> None:
    """Write a model's architecture, weights, statistics and class names to one file.

    An older model is replaced in one step, so an interrupted save leaves it whole.
    A process killed meanwhile leaves a `.partial` file beside it, which you can delete.

    Args:
        model: An `MLP`, a `SoftmaxRegression` or a `Sequential`. Of a layer or a loss
            of your own, the class's name and the attributes are stored, but no code.
        path: Where to write, usually ending in `.safetensors`.

    Raises:
        ValueError: A weight is not finite, or is tied to another through a view. Or
            `path` is another kind of file. Any file at `path` stays as it was.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     sd.save(sd.MLP(784, 50, 10), f"{folder}/digits.safetensors")
        ...     [file.name for file in pathlib.Path(folder).iterdir()]
        ['digits.safetensors']
    """
    if isinstance(model, Sequential):
        metadata, tensors = format2.describe(model)
    elif type(model) in (MLP, SoftmaxRegression):  # format 1 can name no other class
        metadata, tensors = format1.describe(model)
        format1.build(metadata, tensors)  # never replace a file by one that won't load
    else:
        raise TypeError(
            "save(model, path) stores an sd.MLP, sd.SoftmaxRegression or "
            f"sd.Sequential, not a {type(model).__name__}. Convert a module with "
            "sd.from_torch. For other models, see safetensors.torch."
        )
    refuse_view_ties(model)
    learned = set(map(id, model.parameters()))
    for name, tensor in tensors.items():
        if tensor.isnan().any() or (id(tensor) in learned and tensor.isinf().any()):
            raise ValueError(
                f"The model's {name} is not finite, so nothing was written. If "
                "training diverged, start from a new model with a lower learning rate."
            )
    copies = {
        name: t.detach().cpu().contiguous().clone() for name, t in tensors.items()
    }
    path = Path(path).expanduser()
    _check_may_replace(path)
    container.write(path, metadata, copies)


def load(path: str | os.PathLike[str], *, custom: Iterable[type] = ()) -> Any:
    """Read a model that [`save`][scratchdl.save] wrote. No code in the file is run,
    and nothing that it names is imported.

    Args:
        path: The file.
        custom: The classes of any layers and losses of your own that it holds.

    Returns:
        The `MLP`, `SoftmaxRegression` or `Sequential`, on the CPU, ready to predict or
            to train on.

    Raises:
        ValueError: The file is truncated, damaged, foreign or from a newer release, or
            it needs a class that is not in `custom`. The message says which.

    Examples:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     sd.save(sd.MLP(784, 50, 10), f"{folder}/digits.safetensors")
        ...     sd.load(f"{folder}/digits.safetensors")
        MLP(784, 50, 10, activation='sigmoid', loss='squared_error')
    """
    classes = list(custom) if isinstance(custom, Iterable) else [custom]
    if not all(isinstance(c, type) and issubclass(c, Layer | Loss) for c in classes):
        raise TypeError(
            "custom takes classes derived from layers.Layer or sd.Loss, as in "
            f"custom=[Swish] with no (), not {custom!r}."
        )
    path = Path(path).expanduser()
    metadata, tensors = container.read(path, _check_is_model)
    try:
        if int(metadata["format_version"]) < 2:
            return format1.build(metadata, tensors)
        return format2.build(metadata, tensors, classes)
    except format2.MissingClassError as names:
        wanted = ", ".join([*(kind.__name__ for kind in classes), str(names)])
        raise ValueError(
            f"{path} needs code that a file cannot hold: {names}. Define or import "
            f"it, then call sd.load(path, custom=[{wanted}])."
        ) from None
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged ({error!r}). Save it again.") from None


def _check_may_replace(path: Path) -> None:
    """A damaged model may be replaced. A run, or any other file, would be lost."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        is_model = container.metadata_of(path).get("format") == container.MODEL
    except container.DamagedError:
        is_model = path.stat().st_size > 8  # shorter, it could be anything
    except ValueError:
        is_model = False
    if not is_model:
        raise ValueError(
            f"{path} is there already and is no model file, so nothing was written. "
            "Give another path, or delete it first."
        )


def _check_is_model(path: Path, metadata: container.Metadata) -> None:
    if metadata.get("format") == container.RUN:
        raise ValueError(
            f"{path} is a run's checkpoint, not a model file. Run its script again, "
            "which fills the model from it, and then call sd.save."
        )
    if metadata.get("format") != container.MODEL:
        raise ValueError(
            f"{path} is not a scratchdl model: another program wrote this "
            "safetensors file. Read its tensors with safetensors.torch.load_file."
        )
    version = str(metadata.get("format_version", ""))
    if not version.isdecimal():
        raise ValueError(f"{path} is damaged: it has no format version. Save it again.")
    if int(version) > NEWEST_FORMAT:
        raise ValueError(
            f"{path} has format version {version}, newer than this release reads "
            f"({NEWEST_FORMAT}). Upgrade scratchdl."
        )
