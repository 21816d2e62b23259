"""A kernel for one student's answers, replaced whenever an answer brings it down."""

import ast
import logging
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import v4

from scratchdl.course.grading.finding import Answer
from scratchdl.course.grading.trying import Mark

MOST_BYTES = 2 * 10**9
SETTINGS = {"SCRATCHDL_SAMPLE": "1", "OMP_NUM_THREADS": "1", "MPLBACKEND": "Agg"}
DIED = Mark("error", "Python crashed, or was told to quit, while this answer ran.")

_unheard = logging.Logger(__name__, logging.CRITICAL)  # the marks tell of a dead kernel


class Kernel(ExitStack):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.seconds = seconds
        self.client: NotebookClient | None = None

    def mark(self, exercise: str, answer: Answer) -> Mark:
        client = self.client = self.client or self._start()
        arguments = exercise, answer.name, answer.steps, answer.own_step
        finished = threading.Event()
        with ThreadPoolExecutor(1) as beside:
            stopped = beside.submit(self._watch, finished)
            try:
                cell = v4.new_code_cell(f"repr(tuple(try_answer{arguments!r}))")
                result = client.execute_cell(cell, 0).outputs
            except (DeadKernelError, CellExecutionError):
                result = []
            finally:
                finished.set()
        texts = [o.data["text/plain"] for o in result if "execution_count" in o]
        if texts and not stopped.result():
            return Mark(*ast.literal_eval(ast.literal_eval(texts[-1])))
        self.close()
        self.client = None
        return stopped.result() or DIED

    def _start(self) -> NotebookClient:
        folder = self.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        # With no folders to search, the kernel is this very Python.
        specs = KernelSpecManager(kernel_dirs=[])
        manager = AsyncKernelManager(kernel_spec_manager=specs, log=_unheard)
        first = v4.new_code_cell(
            "from scratchdl.course.grading.trying import try_answer"
        )
        client = NotebookClient(
            v4.new_notebook(cells=[first]),
            manager,
            shutdown_kernel="immediate",
            log=_unheard,
        )
        self.enter_context(
            client.setup_kernel(
                cleanup_kc=True,
                cwd=folder,
                env=os.environ | SETTINGS | {"IPYTHONDIR": folder},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        )
        client.execute_cell(first, 0)
        self.process = psutil.Process(manager.provisioner.pid)  # type: ignore[union-attr]
        return client

    def _watch(self, finished: threading.Event) -> Mark | None:
        """Kill the kernel if it takes too long or too much, and say which."""
        deadline = time.monotonic() + self.seconds
        while not finished.wait(0.05):
            with suppress(psutil.Error):  # a process may end at any moment
                family = [self.process, *self.process.children(recursive=True)]
                if time.monotonic() > deadline:
                    mark = Mark("timeout", f"Stopped after {self.seconds:g} seconds.")
                elif sum(member.memory_info().rss for member in family) > MOST_BYTES:
                    mark = Mark(
                        "error", f"Stopped at {MOST_BYTES / 1e9:g} GB of memory."
                    )
                else:
                    continue
                for member in family:
                    with suppress(psutil.Error):
                        member.kill()
                return mark
        return None
