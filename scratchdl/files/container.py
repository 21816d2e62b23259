"""Writing and reading the safetensors file itself, whole or not at all."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import safetensors.torch
import torch
from torch import Tensor

from scratchdl._util import draft_beside

MODEL, RUN = "scratchdl", "scratchdl-run"  # the two formats, each with its own versions
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit

Metadata = dict[str, str]
Tensors = dict[str, Tensor]


class DamagedError(ValueError):
    """A file starts as safetensors does, but cannot be read to its end."""


def write(path: Path, metadata: Metadata, tensors: Tensors) -> None:
    metadata = {"format": MODEL} | metadata | {"sha256": _checksum(tensors)}
    content = safetensors.torch.save(tensors, metadata)
    target = path.resolve()  # write through a link, not over it
    with naming(path), draft_beside(target) as draft:
        with draft.open("xb") as file:
            if target.is_file():  # first, so that a private file is never readable
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, target)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """An error names the user's path, and not the draft's."""
    try:
        yield
    except OSError as error:
        raise type(error)(
            f"{path} cannot be written: {error.strerror or error}. Any file there is "
            "as it was. Free some space, or give a path that you can write to."
        ) from None


def _replace(draft: Path, target: Path) -> None:
    """Windows refuses for a moment while a virus scanner has either file open."""
    for seconds in (0.05, 0.2, 0.5, 1):
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(seconds)
    draft.replace(target)


def read(
    path: Path, check_origin: Callable[[Path, Metadata], None]
) -> tuple[Metadata, Tensors]:
    # Opened only once, since another process may replace the file at any moment.
    with path.open("rb") as file:
        metadata = _read_metadata(path, file)
        check_origin(path, metadata)
        file.seek(0)
        try:
            tensors = safetensors.torch.load(file.read())
        except safetensors.SafetensorError:
            raise _damaged(path) from None
    if "sha256" in metadata and metadata["sha256"] != _checksum(tensors):
        raise _damaged(path, ": its weights do not match their checksum")
    return metadata, {name: tensor.clone() for name, tensor in tensors.items()}


def metadata_of(path: Path) -> Metadata:
    with path.open("rb") as file:
        return _read_metadata(path, file)


def _read_metadata(path: Path, file: BinaryIO) -> Metadata:
    # Such a file opens with a small length in eight bytes, then a JSON object.
    start = file.read(10)
    if not b'\0\0\0\0{"'.startswith(start[4:]):
        raise ValueError(
            f"{path} is not a scratchdl model: it is not a safetensors file. Only "
            "files that sd.save wrote can be loaded, and never a pickle."
        )
    length = min(int.from_bytes(start[:8], "little"), MAX_HEADER_BYTES)
    try:
        header = json.loads(start[8:] + file.read(max(0, length - 2)))
        return dict(header.get("__metadata__") or {})
    except (ValueError, TypeError, RecursionError):
        raise _damaged(path) from None


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _checksum(tensors: Tensors) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        if tensors[name].numel():
            digest.update(tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def _damaged(path: Path, sign: str = "") -> DamagedError:
    return DamagedError(
        f"{path} is truncated or damaged{sign}. Copy, download or save it again."
    )
