"""What a checkpoint keeps of data, in place of the data."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from scratchdl._state import walk
from scratchdl.checkpoint.runs import opening


class Summary(NamedTuple):
    digest: str
    generators: list[Any]  # such as a random transform's, within a torch data set
    memory: set[int]  # where its tensors lie


def summarise(data: Any) -> Summary:
    digest, generators, memory = hashlib.sha256(), [], set()
    for part in walk(data, opens=opening.within_reach):
        if isinstance(part, Tensor):
            memory.add(part.untyped_storage().data_ptr())
            digest.update(repr(list(part.shape)).encode())
            values = part.detach().cpu().contiguous().flatten()
            digest.update(values.view(torch.uint8).numpy().data)
        elif isinstance(part, np.ndarray) and not part.dtype.hasobject:
            digest.update(part.tobytes())
        elif isinstance(part, list | tuple | dict):  # a split's rows, or settings
            items = part.values() if isinstance(part, dict) else part
            plain = [x for x in items if isinstance(x, int | float | str)]
            digest.update(repr(plain).encode())
        elif isinstance(part, opening.GENERATORS):
            generators.append(part)
    return Summary(digest.hexdigest(), generators, memory)
