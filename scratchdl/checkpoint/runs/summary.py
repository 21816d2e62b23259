"""What a checkpoint keeps of data, in place of the data."""

import hashlib
from collections.abc import Iterator
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from scratchdl._state import walk
from scratchdl.checkpoint.runs import opening
from scratchdl.data.dataset import Dataset


class Summary(NamedTuple):
    digest: str
    generators: list[Any]  # such as a random transform's, within a torch data set
    memory: set[int]  # where its tensors lie


def summarise(data: Any) -> Summary:
    digest, generators, memory = hashlib.sha256(), [], set()
    for part in _contents([data], set()):
        if isinstance(part, Tensor):
            memory.add(part.untyped_storage().data_ptr())
            digest.update(repr(list(part.shape)).encode())
            values = part.detach().cpu().contiguous().flatten()
            digest.update(values.view(torch.uint8).numpy().data)
        elif isinstance(part, np.ndarray) and not part.dtype.hasobject:
            digest.update(part.tobytes())
        elif isinstance(part, list | tuple):  # such as the rows of a split
            digest.update(repr([x for x in part if isinstance(x, int)]).encode())
        elif isinstance(part, opening.GENERATORS):
            generators.append(part)
    return Summary(digest.hexdigest(), generators, memory)


def _contents(things: Any, opened: set[int]) -> Iterator[Any]:
    """The walk over a model stops at data sets and functions. This goes on."""
    for part in walk(things):
        yield part
        is_closed = isinstance(part, torch.utils.data.Dataset | FunctionType)
        if is_closed and id(part) not in opened:
            opened.add(id(part))
            if isinstance(part, Dataset):
                yield from (part.images, part.targets)
            else:
                yield from _contents(opening.attributes_of(part) or vars(part), opened)
