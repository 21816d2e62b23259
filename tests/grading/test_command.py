"""`scratchdl grade`, with real kernels. Each costs seconds, so they are few."""

import csv
import json
import sys
import time
from pathlib import Path

import psutil
import pytest

from scratchdl.__main__ import main
from scratchdl.course.grading import kernel, marker, sandbox
from scratchdl.course.grading.trying import READY, Mark
from tests.grading.editing import answered, code, hand_in, states
from tests.site.project import DOCS, ROOT, python

LAYERS = DOCS / "tutorials" / "layers.py"
STUB = {"cells": [code("def sigmoid_slope(z): pass")]}
# It starts at once, for it imports no torch.
QUICK_KERNEL = f"""
import sys
print({READY!r}, flush=True)
for request in sys.stdin:
    print('["right", "Correct.", []]', flush=True)
"""


@pytest.fixture
def grade(tmp_path, monkeypatch):
    """Runs the command on the folder `in`, with this code for a kernel."""

    def run(*options, kernel_code=QUICK_KERNEL):
        monkeypatch.setattr(kernel, "COMMAND", [sys.executable, "-c", kernel_code])
        main(["grade", "in", "--no-sandbox", *options])

    monkeypatch.chdir(tmp_path)
    hand_in(tmp_path, {"in/a.ipynb": STUB})
    return run


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder).as_posix(): p.read_text("utf-8") for p in files}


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
    command = "-m", "scratchdl", "grade", "in", "--out", "out/week.csv", "--no-sandbox"
    done = python(*command, cwd=tmp_path, SCRATCHDL_PROGRESS="bar", PYTHONPATH=ROOT)
    assert "4/4" in done.stderr
    assert "late.zip" in done.stdout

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
    if reason := sandbox.why_unavailable():
        pytest.skip(reason)
    notebook = answered(
        download(LAYERS, solved=True),
        "def PReLU(slope):\n    while True:\n        print('again')",
        "import os\ndef Softmax():\n    os._exit(1)",
        "def huber(*_):\n    held = torch.ones(3 * 10**8)\n    while True: pass",
    )
    hand_in(tmp_path, {"a.ipynb": notebook})
    monkeypatch.setattr(kernel, "MOST_BYTES", 12 * 10**8)
    before = psutil.Process().children()
    (row,) = marker.mark_all([tmp_path / "a.ipynb"], seconds=10, sandboxed=True)
    assert states(row) == ["timeout", "error", "error", "right"]
    assert "crashed" in row.marks["softmax_layer"].feedback
    assert "memory" in row.marks["huber"].feedback
    assert row.notes[0] == "Read `PReLU` yourself. Stopped after 10 seconds."
    assert psutil.Process().children() == before


def test_a_notebook_of_another_set_stands_out(download, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel.Kernel, "mark", lambda *_: Mark("right", "Correct."))
    usual, other = download(solved=True), download(LAYERS, solved=True)
    hand_in(tmp_path, {"+a.ipynb": other, "-b.ipynb": usual, "@c.ipynb": usual})
    monkeypatch.chdir(tmp_path)
    for out in "old.csv", "marks.csv", "marks.csv":  # earlier feedback is no notebook
        main(["grade", ".", "--out", out, "--replace", "--no-sandbox"])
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
        (". --out taken.csv --replace --no-sandbox", "choose another --out"),
        ("b-feedback --out b.csv --replace", "would replace"),
        (". --timeout 0", "more than 0"),
    ],
)
def test_a_bad_command_is_explained(tmp_path, monkeypatch, capsys, arguments, advice):
    hand_in(
        tmp_path, {"a.ipynb": "{}", "taken.csv/a.zip": "", "b-feedback/b.ipynb": ""}
    )
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        main(["grade", *arguments.split()])
    assert advice in f"{stop.value} {capsys.readouterr().err}"
    assert (tmp_path / "a.ipynb").read_text() == "{}"


@pytest.mark.parametrize("earlier", ["marks.csv", "marks-feedback/gone.ipynb.txt"])
def test_earlier_work_is_replaced_only_when_told(grade, tmp_path, earlier):
    hand_in(tmp_path, {earlier: "very good"})
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match="--replace"):
        grade()
    assert contents(tmp_path) == before
    grade("--replace")
    after = contents(tmp_path)
    assert set(after) == {"in/a.ipynb", "marks.csv", "marks-feedback/a.ipynb.txt"}
    assert "very good" not in str(after)


@pytest.mark.parametrize("earlier", [{}, {"marks.csv": "1", "marks-feedback/a": "2"}])
def test_ctrl_c_waits_for_no_answer_and_changes_nothing(
    grade, tmp_path, monkeypatch, earlier
):
    def press_ctrl_c_in_an_endless_answer(*_, **__):
        while not (tmp_path / "busy").exists():
            time.sleep(0.01)
        raise KeyboardInterrupt

    monkeypatch.setattr(marker, "tqdm", press_ctrl_c_in_an_endless_answer)
    hand_in(tmp_path, earlier | {f"in/{n}.ipynb": STUB for n in range(9)})
    before, children = contents(tmp_path), psutil.Process().children()
    hang = f"open({str(tmp_path / 'busy')!r}, 'w'); sys.stdin.read()"
    endless = QUICK_KERNEL.replace("    print(", f"    {hang}; print(")
    with pytest.raises(SystemExit, match="Run it again"):
        grade("--replace", "--timeout", "inf", kernel_code=endless)
    assert contents(tmp_path) == before | {"busy": ""}
    assert (tmp_path / "marks-feedback").exists() == bool(earlier)
    assert psutil.Process().children() == children


def test_a_kernel_that_fails_to_start_is_tried_again(grade, tmp_path):
    once = f"import os\nif not os.path.exists(p := {str(tmp_path / 'tried')!r}):\n"
    grade(kernel_code=once + "    os.mkdir(p)\n    os._exit(1)" + QUICK_KERNEL)
    assert (tmp_path / "tried").exists()
    assert table(tmp_path / "marks.csv")[1][2] == "right"


def test_a_kernel_that_never_starts_leaves_the_total_empty(grade, tmp_path):
    with pytest.raises(SystemExit, match=r"failed on 'a\.ipynb'"):
        grade(kernel_code="raise MemoryError('no room')")
    *_, total, note = table(tmp_path / "marks.csv")[1]
    assert total == "" and "MemoryError: no room" in note


def test_a_linked_or_unreadable_folder_is_named(grade, tmp_path, monkeypatch, capsys):
    def iterdir(folder, as_usual=Path.iterdir):  # root could read any real folder
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied")
        return as_usual(folder)

    hand_in(tmp_path, {"elsewhere/b.ipynb": STUB, "in/locked/c.ipynb": STUB})
    for link, target in {
        "linked": "elsewhere",
        "broken.ipynb": "nothing",
        "b.ipynb": "elsewhere/b.ipynb",
    }.items():
        (tmp_path / "in" / link).symlink_to(tmp_path / target)
    monkeypatch.setattr(Path, "iterdir", iterdir)
    grade()
    said = capsys.readouterr().out
    assert all(name in said for name in ("linked", "broken.ipynb", "locked"))
    assert [row[0] for row in table(tmp_path / "marks.csv")[1:]] == [
        "a.ipynb",
        "b.ipynb",
    ]


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython.core.inputtransformer2", None)
    for name in [name for name in sys.modules if name.startswith(marker.__package__)]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.delattr("scratchdl.course.grading")
    with pytest.raises(SystemExit, match=r"needs IPython.*`teach` extra"):
        main(["grade", str(tmp_path)])
