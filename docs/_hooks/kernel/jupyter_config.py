"""Read by mkdocs-jupyter's nbconvert, through JUPYTER_CONFIG_PATH."""

import execution

c = get_config()  # type: ignore[name-defined]  # noqa: F821
c.KernelManager.transport_encryption = "auto"
c.NotebookClient.timeout = 900  # seconds a cell, so that a hang ends the build
c.NotebookClient.on_cell_execute = execution.note_cell
c.NotebookClient.on_notebook_start = execution.let_signals_stop_the_build
