"""Keeping a page's outputs until anything that they depend on changes."""

import hashlib
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import jupytext

from execution import KERNEL_FOLDER

LIBRARIES = (
    "matplotlib",
    "mkdocs-jupyter",
    "numpy",
    "pandas",
    "pillow",
    "safetensors",
    "scipy",
    "torch",
    "torchvision",
)


def cache_key(source: Path) -> str:
    """A digest of the page's code cells, the code they call, and the versions."""
    cells = jupytext.read(source).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    versions = [sys.version, *map(version, LIBRARIES)]
    digest = hashlib.sha256(json.dumps([code, versions]).encode())
    spec = find_spec("scratchdl")  # found but not imported: torch is slow to load
    assert spec is not None and spec.origin is not None
    paths = [*Path(spec.origin).parent.rglob("*"), *KERNEL_FOLDER.iterdir()]
    for path in sorted([*paths, KERNEL_FOLDER.with_name("execution.py")]):
        if path.is_file() and path.suffix not in (".pyc", ".md"):
            digest.update(path.name.encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()[:20]


def cached_run(source: Path, shelf: Path, run: Callable[[Path], None]) -> Path:
    """The folder that `run` filled, now or earlier. `shelf` is for one page and data.

    A folder gets its name only once the run has ended well, so one that failed or
    was interrupted is never found.
    """
    while not (entry := shelf / cache_key(source)).is_dir():
        shutil.rmtree(shelf, ignore_errors=True)
        shelf.mkdir(parents=True)
        with tempfile.TemporaryDirectory(dir=shelf) as scratch:
            draft = Path(scratch, "run")
            draft.mkdir()
            run(draft)
            if cache_key(source) == entry.name:  # nothing was edited meanwhile
                draft.rename(entry)
    return entry
