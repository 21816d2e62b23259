"""What an answer can reach, tried on this test's own files and servers."""

import os
import select
import socket
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import pytest

from scratchdl.__main__ import main
from scratchdl.course.grading import sandbox
from tests.grading.editing import code, hand_in
from tests.site.project import ROOT, python

PROBES = """
import os, socket, torch
import scratchdl as sd

def works(action):
    try:
        return action() is not False
    except OSError:
        return False

def send(family, kind, address):
    with socket.socket(family, kind) as line:
        line.connect(address)
        line.send(b"hello")

def sigmoid_slope(z):
    for family, kind, address in {servers}:
        works(lambda: send(family, kind, address))
    tries = dict(
        variable=lambda: "MY_TOKEN" in os.environ,
        file=lambda: open({secret!r}).read(),
        classmate=lambda: open({classmate!r}).read(),
        project=lambda: open({project!r}).read(),
        writing=lambda: open({secret!r} + ".new", "w").close(),
        libraries=lambda: os.access(os.path.dirname(sd.__file__), os.W_OK),
        process=lambda: os.kill({pid}, 0),
        own_folder=lambda: open("scrap.txt", "w").close(),
    )
    raise ValueError(f"reached: {{[k for k in tries if works(tries[k])]}}")

train_set, _ = sd.load_mnist()
def output_delta(A, Y):
    assert len(train_set)
    return 2 * (A - Y) / len(A) * A * (1 - A)
"""
EVERYTHING = "variable file classmate project writing libraries process own_folder"


@pytest.fixture
def servers():
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())  # a socket's path is short
        listening = []
        for family, kind, address in (
            (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            (socket.AF_UNIX, socket.SOCK_DGRAM, f"{folder}/socket"),
            (socket.AF_UNIX, socket.SOCK_DGRAM, f"\0{folder}"),
        ):
            listening.append(server := stack.enter_context(socket.socket(family, kind)))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
        yield listening


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "reached", "heard"),
    [([], ["own_folder"], 0), (["--no-sandbox"], EVERYTHING.split()[1:], 4)],
)
def test_what_an_answer_reaches(tmp_path, servers, options, reached, heard):
    if reason := sandbox.why_unavailable():
        pytest.skip(reason)
    source = PROBES.format(
        servers=[(int(s.family), int(s.type), s.getsockname()) for s in servers],
        secret=str(tmp_path / "secret.txt"),
        classmate=str(tmp_path / "in/b.ipynb"),
        project=str(ROOT / "assignments/part-1.py"),
        pid=os.getpid(),
    )
    notebook = {"cells": [code(source)]}
    hand_in(tmp_path, {"in/a.ipynb": notebook, "in/b.ipynb": "{}", "secret.txt": "x"})
    command = "-m", "scratchdl", "grade", "in", *options
    python(*command, cwd=tmp_path, PYTHONPATH=ROOT, MY_TOKEN="x")
    feedback = (tmp_path / "marks-feedback/a.ipynb.txt").read_text("utf-8")
    assert f"reached: {reached}" in feedback and "output_delta: right" in feedback
    assert len(select.select(servers, [], [], 0)[0]) == heard


@pytest.mark.parametrize(
    ("program", "advice"),
    [(None, "Install your system's `bubblewrap`"), (sys.executable, "fails here")],
)
def test_with_no_sandbox_nothing_starts(tmp_path, monkeypatch, program, advice):
    monkeypatch.setattr(sandbox.shutil, "which", lambda name: program)
    hand_in(tmp_path, {"a.ipynb": "{}"})
    with pytest.raises(SystemExit, match=f"(?s){advice}.*container.*--no-sandbox"):
        main(["grade", str(tmp_path), "--out", str(tmp_path / "marks.csv")])
    assert [path.name for path in tmp_path.iterdir()] == ["a.ipynb"]


def test_notebooks_among_the_libraries_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "why_unavailable", lambda: None)
    monkeypatch.syspath_prepend(tmp_path)
    hand_in(tmp_path, {"in/a.ipynb": "{}", "library-1.dist-info/METADATA": ""})
    with pytest.raises(SystemExit, match="somewhere else"):
        main(["grade", str(tmp_path / "in"), "--out", str(tmp_path / "marks.csv")])
