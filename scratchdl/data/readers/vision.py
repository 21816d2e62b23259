"""Where torchvision's data sets would not come out as they should look."""

import copy
import warnings
from typing import Any

import numpy as np
import torch
from PIL import Image

from scratchdl._arrays import to_array
from scratchdl.data.readers.picture import open_example


def as_it_should_look(source: Any) -> Any:
    """Its folders ignore a photo's orientation, transparency and 16-bit depth."""
    if isinstance(source, torch.utils.data.Subset):
        source = copy.copy(source)
        source.dataset = as_it_should_look(source.dataset)
    loader = getattr(source, "loader", None)
    if getattr(loader, "__module__", "") == "torchvision.datasets.folder":
        source = copy.copy(source)
        source.loader = _open_as_rgb
    if type(source).__name__ == "EMNIST" and not _transposes(source.transform):
        warnings.warn(
            "EMNIST stores its images transposed: mirrored and on their side. A model "
            "trained on them misreads upright handwriting. Give EMNIST transform="
            "lambda image: image.transpose(PIL.Image.Transpose.TRANSPOSE).",
            stacklevel=5,
        )
    return source


def _open_as_rgb(path: str) -> Image.Image:
    """torchvision's transforms expect 8 bits."""
    picture = open_example(path)
    if picture.mode != "F":
        return picture
    values = np.asarray(picture)
    if values.min() < 0 or values.max() > 1:
        raise ValueError(
            f"{path} has values beyond black and white, which 8 bits cannot hold. "
            "Read the folder with sd.load_folder."
        )
    return Image.fromarray((255 * values).round().astype(np.uint8)).convert("RGB")


def _transposes(transform: Any) -> bool:
    """Whether a bar across a picture comes out running down it."""
    bar = np.zeros((28, 28), np.uint8)
    bar[12:16] = 255
    after = to_array(transform(Image.fromarray(bar)) if transform else bar, "images")
    if after.ndim < 2:
        return False
    after = after.reshape(-1, *after.shape[-2:])[0]
    return bool(after.mean(axis=0).std() > after.mean(axis=1).std())
