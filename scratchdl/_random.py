"""Private random generators, so that a seed never touches torch's global one.

They live on the CPU, and so each draw names it, whatever torch's default device is.
That also gives one seed the same numbers on every device.
"""

from collections.abc import Sequence

import torch
from torch import Tensor


def make_generator(seed: int | None) -> torch.Generator:
    """Without a seed, draw one from torch, so that `torch.manual_seed` still works."""
    if seed is None:
        seed = int(torch.randint(2**62, (), device="cpu"))
    return torch.Generator().manual_seed(int(seed))


def normal(shape: Sequence[int], generator: torch.Generator) -> Tensor:
    """`torch.randn(shape)` from a private generator, on torch's default device."""
    draws = torch.randn(shape, generator=generator, device="cpu")
    return draws.to(default_device())


def default_device() -> torch.device:
    """Before torch 2.8, `get_default_device` ignores `with torch.device(...)`."""
    return torch.empty(0).device
