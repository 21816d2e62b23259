"""A Python for one student's answers, replaced whenever an answer brings it down.

It is spoken to through pipes, so it needs no port and no network.
"""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from subprocess import PIPE, STDOUT
from tempfile import TemporaryDirectory
from threading import Event, Thread

import psutil

from scratchdl.course.grading import sandbox
from scratchdl.course.grading.finding import Answer
from scratchdl.course.grading.trying import READY, STATES, Mark

COMMAND = [sys.executable, "-m", "scratchdl.course.grading.trying"]
MOST_BYTES = 2 * 10**9
LONGEST_REPLY = 10**6
STARTS, SECONDS_TO_START = 3, 120
DIED = "Python crashed, or was told to quit."


class StartError(Exception):
    pass


class _LostError(Exception):
    """The kernel is of no more use. The arguments are a state and its cause."""


class Kernel(ExitStack):
    def __init__(self, seconds: float, sandboxed: bool, cancelled: Event) -> None:
        super().__init__()
        self.seconds, self.sandboxed, self.cancelled = seconds, sandboxed, cancelled
        self.is_running = False

    def mark(self, exercise: str, answer: Answer) -> Mark:
        if not self.is_running:
            self._start()
        request = json.dumps([exercise, answer.name, answer.steps, answer.own_step])
        try:
            return _read_mark(self._wait_for(lambda: self._ask(request), self.seconds))
        except _LostError as error:
            self.close()
            state, cause = error.args
            return Mark(state, cause, [cause])

    def _start(self) -> None:
        for _ in range(STARTS):
            try:
                self._launch()
                said = self._wait_for(self._last_words, SECONDS_TO_START)
            except (OSError, _LostError) as error:
                said = str(error.args[-1])
            if said == READY:
                self.is_running = True
                return
            self.close()
        raise StartError(f"Python did not start in {STARTS} tries. {said}")

    def _launch(self) -> None:
        folder = self.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        self.process = psutil.Popen(
            (sandbox.command(folder) if self.sandboxed else []) + COMMAND,
            cwd=folder,
            env=sandbox.environment(folder),
            stdin=PIPE,
            stdout=PIPE,
            stderr=STDOUT,
            bufsize=0,  # a buffer's lock would hold up closing the pipe
            start_new_session=True,  # Ctrl-C is for the marker
        )
        self.enter_context(self.process)
        self.callback(self._kill)

    def _last_words(self) -> str:
        """Either that it is ready, or why it is not."""
        said, output = DIED, self.process.stdout
        with suppress(OSError, ValueError):  # it has ended
            while said != READY and (line := output.readline()):
                said = line.decode(errors="replace").strip()
        return said

    def _ask(self, request: str) -> str:
        process = self.process
        with suppress(OSError, ValueError):  # it has ended
            process.stdin.write(f"{request}\n".encode())
            return str(process.stdout.readline(LONGEST_REPLY), "utf-8")
        return ""

    def _wait_for(self, talk: Callable[[], str], seconds: float) -> str:
        replies = SimpleQueue[str]()
        Thread(target=lambda: replies.put(talk()), daemon=True).start()
        deadline = time.monotonic() + seconds
        while not self.cancelled.is_set():
            with suppress(Empty):
                return replies.get(timeout=0.05)
            if time.monotonic() > deadline:
                raise _LostError("timeout", f"Stopped after {seconds:g} seconds.")
            with suppress(psutil.Error):  # a process may end at any moment
                if sum(p.memory_info().rss for p in self._family()) > MOST_BYTES:
                    limit = f"{MOST_BYTES / 1e9:g} GB"
                    raise _LostError("error", f"Stopped at {limit} of memory.")
        raise CancelledError

    def _family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def _kill(self) -> None:
        self.is_running = False
        with suppress(psutil.Error):
            for member in self._family():
                with suppress(psutil.Error):
                    member.kill()


def _read_mark(reply: str) -> Mark:
    with suppress(ValueError):
        match json.loads(reply):
            case [state, str(feedback), list(doubts)] if state in STATES:
                return Mark(state, feedback, list(map(str, doubts)))
    raise _LostError("error", DIED)
