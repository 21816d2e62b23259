"""Digits by writers who are not in MNIST, as points along the pen's path."""

from importlib.resources import files

import numpy as np
import torch
from torch import Tensor


def load_pen_digits() -> tuple[Tensor, Tensor]:
    """Alpaydin and Alimoglu's 10,992 digits, written on a tablet. They ship with the
    package, under CC BY 4.0.

    A digit is eight points, evenly spaced along the pen's path. Each axis was then
    stretched to the same range, and nothing says where the pen was lifted. The rows do
    not name their writers, so any split has the same people on both sides.

    Returns:
        The points, float32 of shape `(n, 8, 2)`, and the labels, `(n,)`. A point is
            $(x, y)$ in [0, 1], with $y$ running downwards as an image's rows do.

    Examples:
        >>> points, labels = sd.load_pen_digits()
        >>> points.shape, labels[:3]
        (torch.Size([10992, 8, 2]), tensor([8, 2, 1]))
        >>> points[1, [0, -1]]  # a 2 starts at the top left, and ends bottom right
        tensor([[0.0000, 0.1100],
                [1.0000, 0.9400]])
    """
    resource = files("scratchdl.course.handwriting") / "pen_digits.npz"
    with resource.open("rb") as file, np.load(file) as archive:
        points, labels = (
            torch.tensor(archive["points"]),
            torch.tensor(archive["labels"]),
        )
    points[..., 1] = 100 - points[..., 1]
    return points / 100, labels.long()
