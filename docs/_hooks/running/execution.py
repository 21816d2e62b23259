"""One page at work, in a process, a folder and an environment of its own."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path, PurePosixPath

from running import processes
from running.runs import Failure
from running.sources import Source

WORKER = Path(__file__).resolve().with_name("worker.py")
KERNEL_FOLDER = WORKER.parent.with_name("kernel")
# The thread count changes rounding, so it must not follow the number of workers.
ONE_THREAD = {
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


class Execution:
    """Starts the page, with `inputs` in its working folder. It writes to `folder`."""

    def __init__(
        self, source: Source, inputs: dict[str, bytes], folder: Path, on_sample: bool
    ) -> None:
        self.folder = folder
        self.started = time.monotonic()
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        scratch = Path(self._scratch.name)
        (scratch / "work").mkdir()
        # mkdocs-jupyter 0.27 starts the kernel beside the page, and 0.26 in our `cwd`.
        page = scratch / "work" / PurePosixPath(source.uri).name
        page.write_text(source.text, encoding="utf-8")  # safe from later edits
        for name, content in inputs.items():
            (scratch / "work" / PurePosixPath(name).name).write_bytes(content)
        self._log = scratch / "log.txt"
        with self._log.open("wb") as log:
            self._process = processes.start_python(
                *(WORKER, page, folder, os.getpid()),
                cwd=scratch / "work",
                env=_environment(scratch, folder, on_sample),
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def failure(self) -> Failure | None:
        """What went wrong, once it has ended."""
        if status := self._process.returncode:
            log = self._log.read_text(encoding="utf-8", errors="replace")
            return Failure(0, f"{log}Its process ended with status {status}.")
        if (path := self.folder / "failure.json").exists():
            return Failure(**json.loads(path.read_text(encoding="utf-8")))
        return None

    def close(self) -> None:
        processes.end(self._process)
        self._scratch.cleanup()


def _environment(scratch: Path, folder: Path, on_sample: bool) -> dict[str, str]:
    """Ours, with no user's setting left that would disturb a page."""
    settings = os.environ | ONE_THREAD
    if root := settings.get("SCRATCHDL_DATA"):
        settings["SCRATCHDL_DATA"] = str(Path(root).expanduser().resolve())
    paths = [str(KERNEL_FOLDER), *settings.get("PYTHONPATH", "").split(os.pathsep)]
    return settings | {
        "IPYTHONDIR": str(scratch),
        "JUPYTER_CONFIG_PATH": str(KERNEL_FOLDER),
        "MATPLOTLIBRC": str(KERNEL_FOLDER),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PYTHONDONTWRITEBYTECODE": "1",  # `mkdocs serve` would take that for an edit
        "PYTHONPATH": os.pathsep.join(str(Path(p).resolve()) for p in paths if p),
        "SCRATCHDL_PROGRESS": "lines",
        "SCRATCHDL_SAMPLE": str(int(on_sample)),
        "SITE_BUILD_FOLDER": str(folder),
    }
