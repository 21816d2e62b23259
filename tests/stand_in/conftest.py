import json
import subprocess
import sys
from subprocess import PIPE

import pytest

from tests.stand_in import questions


def pytest_itemcollected(item):
    """The page has one NumPy, so the oldest and the newest need not be tried."""
    item.add_marker("slow")


@pytest.fixture(scope="session")
def stand_in():
    """Puts one of `questions` to a process in which `import torch` is the stand-in."""
    command = sys.executable, questions.__file__
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:

        def ask(question, argument=None):
            print(json.dumps([question, argument]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask
