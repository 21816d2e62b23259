"""What a student's code is given: bubblewrap's options, and a clean environment."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

SETTINGS = {
    "SCRATCHDL_SAMPLE": "1",
    "OMP_NUM_THREADS": "1",
    "MPLBACKEND": "Agg",
    "PYTHONUTF8": "1",
    "USERNAME": "student",  # torch asks for a name
}
FOLDERS = "HOME", "USERPROFILE", "TMPDIR", "TEMP"
NEEDED_TO_START = "PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "WINDIR"
SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/sys/devices/system/cpu"),
)
PACKAGE = Path(__file__).parents[2]


def environment(folder: str) -> dict[str, str]:
    kept = {name: os.environ[name] for name in NEEDED_TO_START if name in os.environ}
    path = os.pathsep.join(map(str, _python_path()))
    return kept | SETTINGS | dict.fromkeys(FOLDERS, folder) | {"PYTHONPATH": path}


def command(folder: str) -> list[str]:
    """Put before a command, to run it with no network and only `folder` to write to."""
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--cap-drop", "ALL"]
    words += ["--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"]
    words += ["--bind", folder, "/dev/shm"]
    for path in _readable():
        words += ["--ro-bind", str(path), str(path)]
    words += ["--bind", folder, folder, "--chdir", folder]
    for made_by_bubblewrap in "/proc", "/dev", "/":
        words += ["--remount-ro", made_by_bubblewrap]
    return [*words, "--"]


def why_unavailable() -> str | None:
    if not shutil.which("bwrap"):
        return "Install your system's `bubblewrap` package, which only Linux has."
    with TemporaryDirectory() as folder:
        trial = subprocess.run(
            [*command(folder), sys.executable, "-c", "pass"],
            env=environment(folder),
            capture_output=True,
            errors="replace",
        )
    if trial.returncode:
        return f"Bubblewrap is installed, but fails here ({trial.stderr.strip()})."
    return None


def can_read(path: Path) -> bool:
    return any(map(path.resolve().is_relative_to, _readable()))


def _readable() -> list[Path]:
    """Python, its libraries and this package, but not the projects that hold them."""
    paths = {*map(Path, SYSTEM), PACKAGE}
    for prefix in sys.prefix, sys.base_prefix:
        paths |= {Path(prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg")}
    paths |= {path for path in _python_path() if any(path.glob("*.dist-info"))}
    paths |= {path.resolve() for path in paths}
    return sorted(p for p in paths if p.exists() and paths.isdisjoint(p.parents))


def _python_path() -> list[Path]:
    return [Path(entry).absolute() for entry in sys.path]
