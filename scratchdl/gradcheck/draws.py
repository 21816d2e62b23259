"""The checks' own random numbers, which are the same every time."""

import torch
from torch import Tensor

from scratchdl._random import make_generator

# Seeds that nobody would type. With 0, G would equal the X of a learner who seeds with
# 0, and a backward pass that takes one for the other would be right by accident.
FOR_G, FOR_STEPS, FOR_ENTRIES = 0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D


def random_G(like: Tensor) -> Tensor:
    return _normal(like, make_generator(FOR_G))


def random_steps(tensors: list[Tensor]) -> list[Tensor]:
    generator = make_generator(FOR_STEPS)
    return [_normal(tensor, generator) for tensor in tensors]


def random_entries(size: int, count: int) -> list[int]:
    order = torch.randperm(size, generator=make_generator(FOR_ENTRIES), device="cpu")
    return order[:count].tolist()


def _normal(like: Tensor, generator: torch.Generator) -> Tensor:
    return torch.randn(like.shape, generator=generator, device="cpu").to(like)
