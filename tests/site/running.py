"""A toy project's build or server in the background, with pages that wait at gates."""

import contextlib
import os
import socket
import subprocess
import sys
import time
import urllib.request

import psutil

PATIENCE = 180  # seconds, so that a hang fails the test


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return found


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Running:
    """MkDocs at work. Leaving the `with` block ends it."""

    def __init__(self, toy, *command, **settings):
        self.toy = toy
        self._log = toy.folder / f"log-{time.monotonic_ns()}.txt"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "mkdocs", *command, "-f", "toy.yml"],
                cwd=toy.folder,
                env=os.environ | toy.settings | settings,
                stderr=log,
                start_new_session=True,  # so that a test can press Ctrl-C on its group
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.wait()
        print(self.log())  # pytest shows it if the test fails

    def wait(self):
        return self.process.wait(PATIENCE)

    def log(self):
        return self._log.read_text(encoding="utf-8")

    def until(self, condition):
        def check():
            has_ended = self.process.poll() is not None
            found = condition()
            assert found or not has_ended, "MkDocs has ended."
            return found

        return until(check)

    def reaches(self, *gates):
        self.until(lambda: set(gates) <= set(self.toy.arrivals()))

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


class Serving(Running):
    def __init__(self, toy, *flags, **settings):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"http://{address}/"
        super().__init__(toy, "serve", "-a", address, *flags, **settings)

    def get(self, path):
        """What is there, or nothing if it or the server is not."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with (
            contextlib.suppress(OSError),
            direct.open(self.url + path, timeout=PATIENCE) as response,
        ):
            return response.read().decode()
        return ""

    def shows(self, path, text):
        return self.until(lambda: text in (page := self.get(path)) and page)
