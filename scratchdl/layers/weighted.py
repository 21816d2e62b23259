"""What `Linear` and `Conv2d` share: a weight, a bias, and how they start."""

import math

import torch
from torch import Tensor

from scratchdl._random import make_generator, normal
from scratchdl.layers.layer import Layer

# Noted on a weight that no seed has fixed. If its sum is another, it has been changed.
UNSEEDED_SUM = "unseeded_sum"


class Weighted(Layer):
    """What `Linear` and `Conv2d` share: a weight, a bias, and He initialisation."""

    weight: Tensor
    bias: Tensor | None

    def __init__(self, shape: tuple[int, ...], bias: bool) -> None:
        self.weight = he_weights(shape, make_generator(None))
        self.bias = torch.zeros(shape[0]) if bias else None
        setattr(self.weight, UNSEEDED_SUM, _sum(self.weight))

    def reseed(self, generator: torch.Generator) -> None:
        """Draw the weights again, unless they were seeded, trained, set or loaded."""
        drawn = vars(self.weight).pop(UNSEEDED_SUM, None)
        if drawn is not None and drawn == _sum(self.weight):
            self.weight.detach().copy_(he_weights(self.weight.shape, generator))


def he_weights(shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
    """Normal, with standard deviation sqrt(2 / d) for a unit with d inputs."""
    return math.sqrt(2 / math.prod(shape[1:])) * normal(shape, generator)


def _sum(weight: Tensor) -> float:
    """Taken on the CPU, since another device rounds otherwise. Meta has no values."""
    return 0.0 if weight.is_meta else float(weight.detach().cpu().sum())
