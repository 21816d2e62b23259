"""Keeping a page's outputs until anything that they depend on changes."""

import ast
import contextlib
import hashlib
import json
import shutil
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout

from running.execution import KERNEL_FOLDER, WORKER
from running.runs import Outcome, read_outcome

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


def cache_key(shared: str, code: list[str], inputs: dict[str, bytes]) -> str:
    """A digest of a page's code cells, the files it needs, and `shared_digest()`."""
    digest = hashlib.sha256(json.dumps([shared, code, list(inputs)]).encode())
    digest.update(b"".join(inputs.values()))
    return digest.hexdigest()[:20]


def shared_digest() -> str:
    """Of what every page depends on: the package, the build's helpers and versions."""
    versions = [sys.version, *map(version, LIBRARIES)]
    digest = hashlib.sha256(json.dumps(versions).encode())
    spec = find_spec("scratchdl")  # found but not imported: torch is slow to load
    assert spec is not None and spec.origin is not None
    paths = [*Path(spec.origin).parent.rglob("*"), *KERNEL_FOLDER.iterdir()]
    for path in sorted([*paths, WORKER, WORKER.with_name("execution.py")]):
        if path.is_file() and path.suffix not in (".pyc", ".md"):
            with contextlib.suppress(FileNotFoundError):  # an editor's passing file
                content = path.read_bytes()
                if path.suffix == ".py":
                    content = _code_alone(content)
                digest.update(path.name.encode() + b"\0" + content)
    return digest.hexdigest()


@cache
def _code_alone(source: bytes) -> bytes:
    """Python without its docstrings, comments and layout, which change no result."""
    try:
        tree = ast.parse(source)
    except SyntaxError:  # for the page that imports it to report
        return source
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [part for part in node.body if not _is_docstring(part)]
    return ast.dump(tree).encode()


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


class Shelf:
    """Where one page's run on one kind of data is kept. One build at a time uses it.

    A folder gets its key for a name only once the run has ended well, so one that
    failed or was interrupted is never found.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # The system frees this lock if its holder is killed.
        self._lock = FileLock(f"{folder}.lock", timeout=0, thread_local=False)

    def read(self, key: str) -> Outcome | None:
        entry = self._folder / key
        if entry.is_dir():
            with contextlib.suppress(Timeout), self._lock:
                return read_outcome(entry, key) if entry.is_dir() else None
        return None

    def claim(self, key: str) -> Path | None:
        """A folder to run in, unless another build is running the page, or just has."""
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            return None
        if (self._folder / key).is_dir():
            self._lock.release()
            return None
        return Path(tempfile.mkdtemp(prefix="draft-", dir=self._folder))

    def keep(self, draft: Path, key: str) -> Outcome:
        entry = draft.rename(self._folder / key)
        for older in set(self._folder.iterdir()) - {entry}:
            # Renamed first, so that half of an entry is never found under its key.
            older.rename(older.with_name(f"draft-{older.name}"))
        return read_outcome(entry, key)

    def release(self) -> None:
        for draft in self._folder.glob("draft-*"):
            shutil.rmtree(draft, ignore_errors=True)
        self._lock.release()
