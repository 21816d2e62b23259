"""Ordinary habits cost no mark. Where the marker may have cost one, it says so."""

import pytest

import scratchdl as sd
from scratchdl.course.grading.finding import SETS
from tests.grading.editing import code, states

SETUP = "import torch\nimport scratchdl as sd"
SLOPE = "def sigmoid_slope(z):\n    return z.sigmoid() * ({} - z.sigmoid())\n"
ONE, CHECK = SLOPE.format("one"), "sd.exercises.check_sigmoid_derivative(sigmoid_slope)"
OTHERS = (
    "def output_delta(A, Y):\n    return 2 * (A - Y) / len(A) * A * (1 - A)",
    "def hidden_delta(delta, W, A):\n    return delta @ W * A * (1 - A)",
)

# The cells of a right first answer. These run as they are, from top to bottom.
PLAIN_PYTHON = {
    "a constant reused later": ["one = 1\n" + ONE + CHECK, "one = 2"],
    "a constant reused after the check": ["one = 1\n" + ONE + CHECK + "\none = 2"],
    "a constant mended before the check": [
        "one = 2\n" + ONE,
        "one = 1",
        CHECK,
        "one = 3",
    ],
    "a constant mended and never checked": ["one = 2\n" + ONE, "one = 1"],
    "a constant built up": ["one = 3", "one -= 2", ONE + CHECK, "one += 5"],
    "a constant deleted": ["one = 1\n" + ONE + CHECK, "del one"],
    "a helper reused later": [
        "def helper(): return 1\n" + SLOPE.format("helper()") + CHECK,
        "def helper(x): return x",
    ],
    "a built-in hidden later": [SLOPE.format("max(0, 1)") + CHECK, "max = 0.9"],
    "an import hidden later": [SLOPE.format("torch.ones(())") + CHECK, "torch = None"],
    "the answer's name reused": [SLOPE.format(1) + CHECK, "sigmoid_slope = 0.25"],
    "a new name, checked in the next cell": [
        SLOPE.format(1).replace("sigmoid_slope", "mine"),
        CHECK.replace("sigmoid_slope", "mine"),
    ],
    "a table filled in another cell": [
        "ones = []\nfor i in range(3):\n    ones.append(i)",
        SLOPE.format("ones[1]") + CHECK,
    ],
    "a table filled by a call": [
        "def fill(table): table['one'] = 1\nsettings = {}\nfill(settings)",
        SLOPE.format("settings['one']") + CHECK,
    ],
    "a global set by a call": [
        "def set_up():\n    global one\n    one = 1\nset_up()",
        ONE + CHECK,
    ],
    "a method added in a later cell": [
        "class Box: pass\n" + SLOPE.format("Box.one"),
        "setattr(Box, 'one', 1)",
        CHECK,
    ],
    "an earlier attempt built on": [
        SLOPE.format(2),
        "old = sigmoid_slope\ndef sigmoid_slope(z):\n    return old(z) - z.sigmoid()",
        CHECK,
    ],
}
IN_JUPYTER = {
    "a check deleted": ["one = 1\n" + ONE, "one = 2"],
    "a helper below, and a constant reused": [
        "one = 1\n" + SLOPE.format("same(one)"),
        "def same(x): return x",
        "one = 2",
    ],
    "a timed line": ["%time one = 1", "two = %time 2 * one", SLOPE.format("two / 2")],
    "a library that the teacher lacks": [
        "import absent, math",
        SLOPE.format("math.e**0"),
    ],
    "a display": [SLOPE.format(1).replace("return", "display(z); return")],
    "newer syntax beside it": ["one = 1\n" + ONE + 'print(f"{dict(a=1)["a"]}" $)'],
}


def notebook(*sources):
    return {"cells": [code(source) for source in (SETUP, *sources, *OTHERS)]}


@pytest.mark.parametrize("habit", PLAIN_PYTHON | IN_JUPYTER)
def test_a_habit_costs_no_mark(mark, habit):
    row = mark(notebook(*(PLAIN_PYTHON | IN_JUPYTER)[habit]))
    assert states(row) == ["right"] * 3 and not row.notes


@pytest.mark.parametrize("habit", PLAIN_PYTHON)
@pytest.mark.parametrize(("slip", "right"), [("* (", 3), ("* 2 * (", 2)])
def test_the_progress_cell_agrees_with_the_marker(mark, capsys, habit, slip, right):
    work = notebook(*(source.replace("* (", slip) for source in PLAIN_PYTHON[habit]))
    names = {}
    for cell in work["cells"]:
        exec(cell["source"], names)
    sd.exercises.print_progress(names, **SETS["mlp"])
    assert capsys.readouterr().out.startswith(f"{right} of 3 right")
    assert mark(work).total == right


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        (["%run helpers.py", ONE], "skipped `get_ipython().run_line_magic('run'"),
        (["%run answers.py"], "answers.py"),
        (["exec('one = 1')", ONE], "skipped `exec("),
        (["torch.one = 1", SLOPE.format("torch.one")], "skipped `torch.one = 1`"),
        (["from helpers import one", ONE], "No module named 'helpers'"),
        (["one = int(open('one.txt').read())", ONE], "FileNotFoundError"),
        ([SLOPE.format("int(open('one.txt').read())")], "FileNotFoundError"),
        (["import math", SLOPE.format("math.newer()")], "has no attribute 'newer'"),
        ([SLOPE.format("$1")], "cannot read `def sigmoid_slope(z):`. A newer one"),
        (["one = $1", ONE], "cannot read `one = $1`"),
        (["if True:\n    one = $1", ONE], "skipped `if True:`"),
    ],
)
def test_the_note_tells_when_the_marker_may_be_the_cause(mark, sources, words):
    row = mark(notebook(*sources))
    assert row.total == 2
    assert "Read `sigmoid_slope` yourself." in row.notes[-1] and words in row.notes[-1]


def test_a_plain_mistake_gets_no_note(mark):
    busy = "%pip install x\n%matplotlib inline\nfor i in range(9): print(i)\nprint(1"
    row = mark(notebook(busy, "one = 2", ONE + CHECK))
    assert states(row) == ["wrong", "right", "right"] and not row.notes
