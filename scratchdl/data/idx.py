"""Reading and verifying one file in MNIST's IDX format."""

import gzip
import hashlib
import math
import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scratchdl.data.catalogue import FASHION_MNIST, FILE_NAMES, MNIST, Entry

MAX_BYTES = 48_000_000  # just above the largest of the files, unpacked


class DataError(OSError):
    """A data set's files are missing or wrong. The message says what to do.

    Examples:
        >>> try:
        ...     train_set, test_set = sd.load_mnist()
        ... except sd.DataError:  # offline, say
        ...     train_set, test_set = sd.load_mnist(sample=True)
        >>> train_set.images.shape[1:]
        torch.Size([1, 28, 28])
    """


def read_idx(path: Path, entry: Entry, name: str) -> NDArray[np.uint8]:
    """Return the array in `path`, provided that it is `entry`'s file `name`."""
    content = _unpack(path)
    digest = hashlib.sha256(content).hexdigest()
    if digest != entry.sha256[FILE_NAMES.index(name)]:
        raise DataError(_diagnose(content, digest, entry, name))
    shape, start = _header(content)
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


def _unpack(path: Path) -> bytes:
    # The name is no guide: browsers and proxies unpack a .gz and keep its ending.
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    try:
        with gzip.open(path) if is_packed else path.open("rb") as stream:
            return stream.read(MAX_BYTES)
    except EOFError:
        raise DataError("is truncated: the archive ends early") from None
    except (gzip.BadGzipFile, zlib.error):
        raise DataError("is a damaged archive") from None


def _header(content: bytes) -> tuple[tuple[int, ...], int]:
    """The fourth byte counts the axes, whose lengths follow. Then the data starts."""
    axes = content[3]
    return struct.unpack_from(f">{axes}I", content, 4), 4 + 4 * axes


def _diagnose(content: bytes, digest: str, entry: Entry, name: str) -> str:
    for known in (MNIST, FASHION_MNIST):
        if digest in known.sha256:
            found = FILE_NAMES[known.sha256.index(digest)]
            return f"holds {known.title}'s {found}, not {entry.title}'s {name}"
    if content.lstrip().startswith(b"<"):
        return "is an HTML page, not data"
    if len(content) < 16:
        return f"is truncated: it has only {len(content)} bytes"
    if content[:4] not in (b"\0\0\x08\x01", b"\0\0\x08\x03"):
        return "is not an IDX file"
    shape, start = _header(content)
    if len(content) < (expected := start + math.prod(shape)) < MAX_BYTES:
        return f"is truncated: it has {len(content):,} of {expected:,} bytes"
    return f"is damaged, or is not {entry.title}: its checksum is wrong"
