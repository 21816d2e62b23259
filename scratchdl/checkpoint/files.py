"""Writing and reading the safetensors file itself, whole or not at all."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from scratchdl._drafts import draft_beside

NEWEST_FORMAT = 2
RUN = "scratchdl-run"  # the format of a checkpoint, which has versions of its own
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit

Metadata = dict[str, str]
Tensors = dict[str, Tensor]


def write(path: Path, metadata: Metadata, tensors: Tensors) -> None:
    metadata = {"format": "scratchdl"} | metadata | {"sha256": _checksum(tensors)}
    content = safetensors.torch.save(tensors, metadata)
    path = path.resolve()  # write through a link, not over it
    with draft_beside(path) as draft:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def read(
    path: Path, check_origin: Callable[[Path, Metadata], None]
) -> tuple[Metadata, Tensors]:
    # Opened only once, since another process may replace the file at any moment.
    with path.open("rb") as file:
        # Such a file opens with a small length in eight bytes, then a JSON object.
        start = file.read(10)
        if not b'\0\0\0\0{"'.startswith(start[4:]):
            raise ValueError(
                f"{path} is not a scratchdl model: it is not a safetensors file. Only "
                "files that sd.save wrote can be loaded, and never a pickle."
            )
        length = min(int.from_bytes(start[:8], "little"), MAX_HEADER_BYTES)
        header = start[8:] + file.read(max(0, length - 2))
        try:
            metadata = dict(json.loads(header).get("__metadata__") or {})
        except (ValueError, TypeError, RecursionError):
            raise _damaged(path) from None
        check_origin(path, metadata)
        try:
            tensors = safetensors.torch.load(start[:8] + header + file.read())
        except safetensors.SafetensorError:
            raise _damaged(path) from None
    if "sha256" in metadata and metadata["sha256"] != _checksum(tensors):
        raise _damaged(path, ": its weights do not match their checksum")
    return metadata, {name: tensor.clone() for name, tensor in tensors.items()}


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _checksum(tensors: Tensors) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        if tensors[name].numel():
            digest.update(tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def _damaged(path: Path, sign: str = "") -> ValueError:
    return ValueError(
        f"{path} is truncated or damaged{sign}. Copy, download or save it again."
    )


def check_is_model(path: Path, metadata: Metadata) -> None:
    if metadata.get("format") == RUN:
        raise ValueError(
            f"{path} is a run's checkpoint, not a model file. Run its script again, "
            "which fills the model from it, and then call sd.save."
        )
    if metadata.get("format") != "scratchdl":
        raise ValueError(
            f"{path} is not a scratchdl model: another program wrote this "
            "safetensors file. Read its tensors with safetensors.torch.load_file."
        )
    version = str(metadata.get("format_version", ""))
    if not version.isdecimal():
        raise ValueError(f"{path} is damaged: it has no format version. Save it again.")
    if int(version) > NEWEST_FORMAT:
        raise ValueError(
            f"{path} has format version {version}, newer than this release reads "
            f"({NEWEST_FORMAT}). Upgrade scratchdl."
        )
