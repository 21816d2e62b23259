"""Private random generators, so that a seed never touches torch's global one."""

import torch


def make_generator(seed: int | None) -> torch.Generator:
    """Without a seed, draw one from torch, so that `torch.manual_seed` still works."""
    if seed is None:
        seed = int(torch.randint(2**62, ()))
    return torch.Generator().manual_seed(int(seed))
