"""How weights start, and how a model's seed fixes those that are still new."""

import math

import torch
from torch import Tensor

from scratchdl._random import make_generator, normal
from scratchdl.layers.layer import Layer

# Noted on a weight that no seed has fixed: its standard deviation, and its sum. If its
# sum is another, it has been changed.
UNSEEDED = "unseeded"


class Weighted(Layer):
    """What `Linear` and `Conv2d` share: a weight, a bias, and He initialisation."""

    weight: Tensor
    bias: Tensor | None

    def __init__(self, shape: tuple[int, ...], bias: bool) -> None:
        d = math.prod(shape[1:])  # the inputs of one unit
        self.weight = new_weights(shape, std=math.sqrt(2 / d))
        self.bias = torch.zeros(shape[0]) if bias else None

    def reseed(self, generator: torch.Generator) -> None:
        """Draw the weights again, unless they were seeded, trained, set or loaded."""
        draw_again(self.weight, generator)


def new_weights(shape: tuple[int, ...], std: float) -> Tensor:
    """Normal, with a note that lets `draw_again` replace them once."""
    weight = std * normal(shape, make_generator(None))
    setattr(weight, UNSEEDED, (std, _sum(weight)))
    return weight


def draw_again(weight: Tensor, generator: torch.Generator) -> None:
    """In place, so that a tie holds. Weights that are no longer new are kept."""
    std, drawn = vars(weight).pop(UNSEEDED, (None, None))
    if std is not None and drawn == _sum(weight):
        weight.detach().copy_(std * normal(weight.shape, generator))


def _sum(weight: Tensor) -> float:
    """Taken on the CPU, since another device rounds otherwise. Meta has no values."""
    return 0.0 if weight.is_meta else float(weight.detach().cpu().sum())
