"""`scratchdl grade`, with real kernels. Each costs seconds, so they are few."""

import csv
import json
import sys

import psutil
import pytest

from scratchdl.__main__ import main
from scratchdl.course.grading import kernel, marker
from scratchdl.course.grading.trying import Mark
from tests.grading.editing import answered, code, states
from tests.site.project import DOCS, ROOT, python

LAYERS = DOCS / "tutorials" / "layers.py"


def hand_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / name).write_text(text, encoding="utf-8")


def table(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_a_class_from_start_to_finish(download, tmp_path):
    mixed = answered(
        download(solved=False),
        "sigmoid_slope = lambda z: sd.sigmoid_derivative(sd.sigmoid(z))",
        "def output_delta(A, Y):\n    print('Correct.')\n    return A - Y",
    )
    files = {
        "Zoë/final (1).IPYNB.json": mixed,
        "Zoë/.ipynb_checkpoints/final-checkpoint.ipynb": mixed,
        "__MACOSX/Zoë/._final.ipynb": "",
        "=1+1.ipynb": download(solved=True),
        "cut short.ipynb": json.dumps(mixed)[:500],
        "shopping.ipynb": {"cells": [code("eggs = 6")]},
        "late.zip": "",
    }
    hand_in(tmp_path / "in", files)
    command = "-m", "scratchdl", "grade", "in", "--out", "out/week.csv"
    done = python(*command, cwd=tmp_path, SCRATCHDL_PROGRESS="bar", PYTHONPATH=ROOT)
    assert "4/4" in done.stderr
    assert "no sandbox" in done.stdout and "late.zip" in done.stdout

    rows = table(tmp_path / "out" / "week.csv")
    assert [",".join(row[:-1]) for row in rows] == [
        "notebook,set,sigmoid_derivative,output_delta,hidden_delta,total",
        "'=1+1.ipynb,mlp,right,right,right,3",
        "Zoë/final (1).IPYNB.json,mlp,borrowed,wrong,blank,0",
        "cut short.ipynb,,error,error,error,0",
        "shopping.ipynb,,error,error,error,0",
    ]
    assert "cannot be read" in rows[3][-1] and "none of the" in rows[4][-1]
    folder = tmp_path / "out" / "week-feedback"
    assert len(list(folder.rglob("*.txt"))) == 4
    feedback = (folder / "Zoë/final (1).IPYNB.json.txt").read_text(encoding="utf-8")
    assert "output_delta: wrong\nNot yet. " in feedback
    assert "cannot be read" in (folder / "cut short.ipynb.txt").read_text("utf-8")


@pytest.mark.slow
def test_a_loop_a_crash_and_a_hog_each_cost_one_answer(download, tmp_path, monkeypatch):
    notebook = answered(
        download(LAYERS, solved=True),
        "def PReLU(slope):\n    while True:\n        print('again')",
        "import os\ndef Softmax():\n    os._exit(1)",
        "def huber(*_):\n    held = torch.ones(3 * 10**8)\n    while True: pass",
    )
    hand_in(tmp_path, {"a.ipynb": notebook})
    monkeypatch.setattr(kernel, "MOST_BYTES", 12 * 10**8)
    before = psutil.Process().children()
    row = marker.mark_notebook(tmp_path / "a.ipynb", seconds=10)
    assert states(row) == ["timeout", "error", "error", "right"]
    assert "crashed" in row.marks["softmax_layer"].feedback
    assert "memory" in row.marks["huber"].feedback
    assert psutil.Process().children() == before


def test_a_notebook_of_another_set_stands_out(download, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel.Kernel, "mark", lambda *_: Mark("right", "Correct."))
    usual, other = download(solved=True), download(LAYERS, solved=True)
    hand_in(tmp_path, {"+a.ipynb": other, "-b.ipynb": usual, "@c.ipynb": usual})
    for _ in range(2):  # the first run's feedback is no notebook
        main(["grade", str(tmp_path), "--out", str(tmp_path / "marks.csv")])
    assert [",".join(row) for row in table(tmp_path / "marks.csv")[1:]] == [
        "'+a.ipynb,layers,,,,right,right,right,right,4,Most of the others are mlp.",
        "'-b.ipynb,mlp,right,right,right,,,,,3,",
        "'@c.ipynb,mlp,right,right,right,,,,,3,",
    ]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("nowhere", "is not a folder"),
        ("taken.csv", "Unpack"),
        (". --out a.ipynb", "must end in .csv"),
        (". --out taken.csv", "choose another --out"),
        (". --timeout 0", "more than 0"),
    ],
)
def test_a_bad_command_is_explained(tmp_path, monkeypatch, capsys, arguments, advice):
    hand_in(tmp_path, {"a.ipynb": "{}", "taken.csv/a.zip": ""})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        main(["grade", *arguments.split()])
    assert advice in f"{stop.value} {capsys.readouterr().err}"
    assert (tmp_path / "a.ipynb").read_text() == "{}"


def test_ctrl_c_is_no_crash_and_keeps_the_last_marks(tmp_path, monkeypatch):
    def press_ctrl_c(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(marker, "mark_notebook", press_ctrl_c)
    hand_in(tmp_path, {"a.ipynb": "{}", "marks.csv": "last week"})
    with pytest.raises(SystemExit, match="Run it again"):
        main(["grade", str(tmp_path), "--out", str(tmp_path / "marks.csv")])
    assert (tmp_path / "marks.csv").read_text() == "last week"


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nbclient", None)
    for name in [
        name for name in sys.modules if name.startswith("scratchdl.course.grading")
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.delattr("scratchdl.course.grading")
    with pytest.raises(SystemExit, match=r"needs nbclient.*`teach` extra"):
        main(["grade", str(tmp_path)])
