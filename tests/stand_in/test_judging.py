"""What an answer can use in the page, and what the reader is told."""

import pytest

RIGHT = "def f(delta):\n    return delta.sum(0)\n"
PAGE = [
    "import torch\nimport scratchdl as sd\nimport no_such_library\nAXIS = 1 - 1",
    "def total(X): return X.sum(AXIS)\ndef scaled(X): return X * W",
    "train_set, _ = sd.load_mnist()\nfor W in train_set: pass",
    "class Node: pass\nNode.size = 2",
    "def half_written(",
]


@pytest.fixture
def judge(stand_in):
    asked = {"exercise": "bias_gradient", "name": "f", "earlier": PAGE}
    return lambda answer: stand_in("judge", asked | {"answer": answer})


def returning(value):
    return f"def f(delta):\n    return {value}"


@pytest.mark.parametrize(
    "answer",
    [
        returning("total(delta)"),
        returning("sd.relu(delta).sum(0) - torch.relu(-delta).sum(0)"),
        "from torch.nn import functional as F\nimport numpy\n" + RIGHT,
        "class Helper(sd.layers.Layer):\n    axis = AXIS\n" + RIGHT,
    ],
)
def test_an_answer_can_use_the_pages_names_and_the_package(judge, answer):
    assert judge(answer) == {"state": "right", "message": "Correct.", "output": ""}


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        (returning("delta.cummax(0)"), "Tensor.cummax"),
        (returning("train_set"), "variable train_set"),
        (returning("scaled(delta)"), "variable W"),
        (returning("Node.size"), "variable Node"),
        (returning("no_such_library"), "module no_such_library"),
        (returning("sd.to_torch"), "scratchdl.to_torch"),
        ("import torch.optim\n" + RIGHT, "module torch.optim"),
        ("def f(delta):\n    try: return delta.cummax(0)\n    except: pass", "cummax"),
    ],
)
def test_what_only_a_notebook_has_is_named_and_not_judged(judge, answer, name):
    verdict = judge(answer)
    assert verdict["state"] == "lacking" and name in verdict["message"], verdict
    assert verdict["message"].startswith("This cannot run here")
    assert judge(RIGHT)["state"] == "right"


@pytest.mark.parametrize(
    ("answer", "state", "shown"),
    [
        ("\n" + returning("nowhere"), "wrong", ["line 3, in f", "NameError"]),
        (returning("delta @ delta[0, :1]"), "wrong", ["line 2, in f", "columns"]),
        (returning("sd.softmx(delta)"), "wrong", ["line 2, in f", "softmx"]),
        (returning("f(delta)"), "wrong", []),
        ("def f(delta):\nreturn 1", "error", ["line 2", "IndentationError"]),
        ("raise SystemExit", "error", ["line 1"]),
        (
            RIGHT + "print(f(torch.ones(2, 1)))\n1 / 0",
            "right",
            ["tensor([2.])", "line 4"],
        ),
        ("print('x' * 10**6)\n" + RIGHT, "right", ["[and more]"]),
    ],
)
def test_prints_and_errors_show_with_the_readers_line_numbers(
    judge, answer, state, shown
):
    verdict = judge(answer)
    assert verdict["state"] == state and len(verdict["output"]) < 11_000
    assert all(words in verdict["output"] for words in shown), verdict
    assert ".py" not in verdict["output"]


def test_a_renamed_answer_counts_if_it_is_right_as_it_does_for_the_marker(judge):
    assert judge(RIGHT.replace("def f", "def g"))["state"] == "right"
    assert "must define `f`" in judge("def g(delta): return delta")["message"]


def test_a_borrowed_answer_is_noticed(stand_in):
    for call, owner in ("Z.softmax(1)", "torch's"), ("sd.softmax(Z)", "scratchdl's"):
        asked = {"exercise": "softmax", "name": "f", "earlier": PAGE}
        verdict = stand_in("judge", asked | {"answer": f"def f(Z): return {call}"})
        assert verdict["state"] == "borrowed" and owner in verdict["message"]
