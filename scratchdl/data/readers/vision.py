"""Where torchvision's data sets would not come out as they should look."""

import copy
import warnings
from typing import Any

import numpy as np
import torch
from PIL import Image

from scratchdl._arrays import to_array
from scratchdl.data.readers.picture import open_picture


def as_it_should_look(source: Any) -> Any:
    """Its folders ignore a photo's orientation, transparency and 16-bit depth."""
    if isinstance(source, torch.utils.data.Subset):
        source = copy.copy(source)
        source.dataset = as_it_should_look(source.dataset)
    loader = getattr(source, "loader", None)
    if getattr(loader, "__module__", "") == "torchvision.datasets.folder":
        source = copy.copy(source)
        source.loader = open_picture
    if type(source).__name__ == "EMNIST" and not _transposes(source.transform):
        warnings.warn(
            "EMNIST stores its images transposed: mirrored and on their side. A model "
            "trained on them misreads upright handwriting. Give EMNIST transform="
            "lambda image: image.transpose(PIL.Image.Transpose.TRANSPOSE).",
            stacklevel=5,
        )
    return source


def _transposes(transform: Any) -> bool:
    """Whether a bar across a picture comes out running down it."""
    bar = np.zeros((28, 28), np.uint8)
    bar[12:16] = 255
    after = to_array(transform(Image.fromarray(bar)) if transform else bar, "images")
    if after.ndim < 2:
        return False
    after = after.reshape(-1, *after.shape[-2:])[0]
    return bool(after.mean(axis=0).std() > after.mean(axis=1).std())
