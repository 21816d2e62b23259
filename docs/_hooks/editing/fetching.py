"""Getting other people's files with npm and pip, and proving that they are the ones."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


class FetchError(Exception):
    pass


@dataclass(frozen=True)
class Package:
    tool: str
    requirement: str
    sha256: str


# NumPy's wheel must be for this Pyodide's Python and platform, so all are exact.
PYODIDE = Package(
    "npm",
    "pyodide@314.0.8",
    "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
)
NUMPY = Package(
    "pip",
    "numpy==2.6.0",
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
)
EDITOR = Package(
    "npm",
    "prism-code-editor@5.4.0",
    "b735273a0e5aeed63492d0e2a18d75e7e72ccbb960e25b55d75fc4be3eddffa2",
)
PLATFORM = "--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14"


def fetch(package: Package) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        command = [*_command(package.tool), package.requirement]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        content = b"".join(path.read_bytes() for path in Path(folder).iterdir())
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise FetchError(
            f"{package.tool} could not fetch {package.requirement} ({said:.200})"
        )
    if hashlib.sha256(content).hexdigest() != package.sha256:
        raise FetchError(f"{package.requirement} came with the wrong SHA-256")
    return content


def _command(tool: str) -> list[str]:
    """With no second tries, which would hold up a build that has no network."""
    if tool == "pip":
        alone = "--no-deps", "--only-binary=:all:", "--retries=0", "--quiet"
        return [sys.executable, "-m", "pip", "download", *alone, *PLATFORM]
    if npm := shutil.which("npm"):
        return [
            npm,
            "pack",
            "--ignore-scripts",
            "--fetch-retries=0",
            "--loglevel=error",
        ]
    raise FetchError("npm is not installed")
