import gzip
import hashlib
import struct
from dataclasses import replace

import numpy as np
import pytest

from scratchdl.data import catalogue, idx, mnist


def _idx_files(seed):
    rng = np.random.default_rng(seed)
    shapes = (20, 28, 28), (20,), (8, 28, 28), (8,)
    return {
        name: struct.pack(f">2xBB{len(shape)}I", 8, len(shape), *shape)
        + rng.integers(256 if len(shape) > 1 else 10, size=shape, dtype="u1").tobytes()
        for name, shape in zip(catalogue.FILE_NAMES, shapes, strict=True)
    }


@pytest.fixture
def tiny(monkeypatch):
    """Tiny stand-ins for both data sets: each one's unpacked files, by folder name."""
    contents = {}
    for seed, constant in enumerate(("MNIST", "FASHION_MNIST")):
        files = _idx_files(seed)
        sums = tuple(hashlib.sha256(content).hexdigest() for content in files.values())
        entry = replace(getattr(catalogue, constant), sha256=sums, sources=())
        for module in (idx, mnist):
            monkeypatch.setattr(module, constant, entry)
        contents[entry.folder] = files
    return contents


@pytest.fixture
def write_files(tmp_path):
    def write(files, layout="MNIST/raw/{name}"):
        for name, content in files.items():
            path = tmp_path / layout.format(name=name, dot=name.replace("-idx", ".idx"))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(
                gzip.compress(content) if path.suffix == ".gz" else content
            )

    return write
