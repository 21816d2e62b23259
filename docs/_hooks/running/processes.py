"""Starting Python in a process of its own, and ending it with all that it started."""

import contextlib
import subprocess
import sys
from typing import Any

import psutil


def start_python(*arguments: object, **options: Any) -> subprocess.Popen[bytes]:
    """Out of the reach of Ctrl-C, on which `sd.train` would return half a run."""
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        options["start_new_session"] = True
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)


def end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            parent.suspend()  # or it could start a kernel after we have looked
            for child in parent.children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.kill()
        process.kill()
    process.wait()
