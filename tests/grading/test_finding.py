"""Notebooks as students hand them in. All start from the one on backprop."""

import pytest

from tests.grading.editing import answer_cells, answered, code, states, without_metadata

RIGHT = "def sigmoid_slope(z):\n    return sigmoid(z) * (1 - sigmoid(z))\n"
WRONG = "def sigmoid_slope(z):\n    return z * (1 - z)\n"
STUB = "def sigmoid_slope(z):\n    raise NotImplementedError\n"
RENAMED = RIGHT.replace("sigmoid_slope", "mine")
LENT = "lambda z: sd.sigmoid_derivative(sd.sigmoid(z))"
CHECK = "print(sd.exercises.check_sigmoid_derivative({}))\n"

FIRST_ANSWERS = {
    "the check deleted": (RIGHT, "right"),
    "a mistake": (WRONG, "wrong"),
    "the stub": (STUB, "blank"),
    "half written": (STUB.replace("raise", "a = z\n    raise"), "wrong"),
    "borrowed": (f"sigmoid_slope = {LENT}", "borrowed"),
    "printed praise": (WRONG.replace("return", "print('Correct.'); return"), "wrong"),
    "another check": (WRONG + CHECK.format(LENT), "wrong"),
    "another function checked": (STUB + CHECK.format("sigmoid"), "wrong"),
    "the checker replaced": (
        WRONG + "sd.exercises.check_sigmoid_derivative = lambda f: True\nsd.x.y()",
        "wrong",
    ),
    "renamed": (RENAMED + CHECK.format("mine"), "right"),
    "beside the stub": (STUB + RENAMED + CHECK.format("mine"), "right"),
    "a syntax error": (RIGHT.replace("):", ")"), "error"),
    "a bad indent": (RIGHT.replace("    ", ""), "error"),
    "a syntax error in the next function": (RIGHT + "def other(:\n", "right"),
    "a syntax error in the check": (RIGHT + CHECK.format("sigmoid_slope("), "right"),
    "an exit": ("def sigmoid_slope(z):\n    raise SystemExit", "error"),
    "magics": ("%pip install -q x\n!ls\nsigmoid?\n" + RIGHT + "%timeit f()", "right"),
    "a cell magic": ("%%time\n" + RIGHT, "right"),
    "Windows line ends": (RIGHT.replace("\n", "\r\n"), "right"),
    "a failing trial": (RIGHT + "a = sigmoid_slope(1 / 0)\nassert False", "right"),
    "a wrapper": (RIGHT + "sigmoid_slope = torch.no_grad()(sigmoid_slope)", "right"),
    "a star import": (
        "from operator import *\n" + RIGHT.replace("(1 - ", "sub(1, "),
        "right",
    ),
    "a table filled by a loop": (
        "ones = []\nfor i in [1]:\n    ones.append(i)\n"
        + RIGHT.replace("1", "ones[0]"),
        "right",
    ),
}


@pytest.mark.parametrize("edit", FIRST_ANSWERS)
def test_an_edit_decides_its_own_answer_and_no_other(download, mark, edit):
    source, state = FIRST_ANSWERS[edit]
    notebook = answered(download(solved=True), source)
    for saved in notebook, without_metadata(notebook):
        assert states(mark(saved)) == [state, "right", "right"]


def test_the_metadata_finds_an_answer_with_a_new_name_and_no_check(download, mark):
    notebook = answered(download(solved=False), RENAMED)
    state, feedback, _ = mark(notebook).marks["sigmoid_derivative"]
    assert state == "right" and "`mine`" in feedback
    assert states(mark(without_metadata(notebook))) == ["error", "blank", "blank"]


def test_a_deleted_exercise_is_still_expected_and_is_not_blank(download, mark):
    notebook = download(solved=True)
    for cell in answer_cells(notebook)[1], notebook["cells"][-1]:
        notebook["cells"].remove(cell)
    row = mark(notebook)
    assert states(row) == ["right", "error", "right"]
    assert row.notes == ["No answer was found: no code cell defines `output_delta`."]


@pytest.mark.parametrize("place", [0, 1000])
@pytest.mark.parametrize(
    ("in_its_cell", "added", "state"),
    [
        (STUB, RIGHT, "right"),
        (STUB, WRONG, "wrong"),
        (STUB, "def sigmoid_slope(z)\n", "error"),
        (WRONG, RIGHT, "right"),
        (RIGHT, WRONG, "right"),
        (RIGHT, "while True: pass\n))", "right"),
    ],
)
def test_an_added_cell(download, mark, place, in_its_cell, added, state):
    notebook = answered(download(solved=False), in_its_cell)
    notebook["cells"].insert(place, code(added))
    assert states(mark(notebook)) == [state, "blank", "blank"]


def test_a_syntax_error_in_a_given_cell_spares_what_it_defines(download, mark):
    notebook = answered(
        download(solved=True), RIGHT.replace("(z))", "(sd.relu(z) - sd.relu(-z)))")
    )
    for cell in notebook["cells"]:
        cell["source"] = cell["source"].replace("plt.", "plt..")
    assert states(mark(notebook)) == ["right"] * 3


def test_cells_in_any_order(download, mark):
    notebook = answered(download(solved=True), "@torch.no_grad()\n" + RIGHT)
    notebook["cells"].reverse()
    assert states(mark(notebook)) == ["right"] * 3


def test_only_what_an_answer_needs_is_run(download, mark, tmp_path):
    trace = f"open({str(tmp_path / 'trained')!r}, 'w').close()"
    notebook = answered(download(solved=True), RIGHT.replace("1", "Box.one"))
    given = f"{trace}\nrun = {trace}\nfor _ in [1]: Box.one = {trace}\nBox.f({trace})"
    notebook["cells"] += map(code, ["class Box:\n    f = id", "Box.one = 1", given])
    assert states(mark(notebook)) == ["right"] * 3
    assert not (tmp_path / "trained").exists()


def test_an_answer_may_call_an_earlier_one_and_is_not_blank_if_that_is(download, mark):
    later = (
        "def output_delta(A, Y):\n"
        "    return 2 * (A - Y) / len(A) * sigmoid_slope((A / (1 - A)).log())"
    )
    blank = download(solved=False)
    assert states(mark(answered(blank, RIGHT, later))) == ["right", "right", "blank"]
    assert states(mark(answered(blank, None, later))) == ["blank", "wrong", "blank"]


def test_feedback_tells_of_a_helper_that_failed(download, mark):
    source = "def one(:\n    return 1\n" + RIGHT.replace("1", "one()")
    row = mark(answered(download(solved=False), source))
    assert "def one(:" in row.marks["sigmoid_derivative"].feedback
    assert "SyntaxError" in row.marks["sigmoid_derivative"].feedback


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_encodings_and_the_older_format(download, mark, encoding):
    cells = [
        {"cell_type": cell["cell_type"], "input": cell["source"].splitlines(True)}
        for cell in download(solved=True)["cells"]
    ]
    old = {"nbformat": 3, "worksheets": [{"cells": cells}]}
    assert states(mark(old, encoding)) == ["right"] * 3
