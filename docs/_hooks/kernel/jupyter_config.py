"""Read by mkdocs-jupyter's nbconvert in `worker.py`, through JUPYTER_CONFIG_PATH."""

import sys
from pathlib import Path

c = get_config()  # type: ignore[name-defined]  # noqa: F821
c.KernelManager.connection_file = str(Path("../kernel.json").resolve())
if sys.platform == "win32":
    c.KernelManager.transport_encryption = "auto"
else:  # kernels that start together could pick the same TCP port
    c.KernelManager.transport = "ipc"
    c.KernelManager.ip = "../kernel"  # relative, since a socket's path must be short
# Seconds a cell, so that a hang ends the build. The longest takes some minutes, and
# this leaves room for a machine that is three times slower, and busy.
c.NotebookClient.timeout = 3600
c.NotebookClient.on_cell_execute = sys.modules["__main__"].note_cell
