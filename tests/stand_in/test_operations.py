"""Each operation of the stand-in gives torch's values, types and refusals."""

import ast
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
import torch

from tests.stand_in import questions
from tests.stand_in.sheets import SHEETS

TEXT = Path(__file__).with_name("uses.txt").read_text(encoding="utf-8")
LINES = [line for line in TEXT.splitlines() if line and not line.startswith("#")]
# Autograd and modules, for which the page sends a reader to the notebook.
LEFT_OUT = re.compile(r"torch\.(autograd|optim|utils|nn\.[A-Z])|requires_grad_")
# A call such as `.index()` or `.values()` is on a list or a dict.
METHODS = set(dir(torch.Tensor)) - set(dir(list)) - set(dir(dict)) | {"sort"}


def agree(ours, theirs):
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    if isinstance(theirs, float):
        return ours == pytest.approx(theirs, rel=1e-4, abs=1e-5, nan_ok=True)
    return ours == theirs


@pytest.mark.parametrize("line", LINES, ids=lambda line: line[:30])
def test_it_does_what_torch_does(stand_in, line):
    results = [
        (code, stand_in("evaluate", code), questions.evaluate(code))
        for code in line.split(" ¦ ")
    ]
    assert not [result for result in results if not agree(*result[1:])]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("torch.fft.fft(X)", "torch.fft"),
        ("X.cummax(0)", "Tensor.cummax"),
        ("torch.Tensor.cummax", "Tensor.cummax"),
        ("torch.tensor([np.ones(2)])", "mixing"),
        ("torch.linalg.qr(S)", "torch.linalg.qr"),
        ("F.pad(B, (1, 1, 1, 1), mode='reflect')", "torch.nn.functional.pad with"),
        ("torch.add(X, Y, out=P)", "torch.add with"),
        ("torch.ones(1, requires_grad=True)", "autograd"),
        ("X.T.view(-1)", "Tensor.view"),
        ("X[1:] = X[:-1]; X", "writing to a tensor from a view"),
        ("X * np.ones(4)", "mixing"),
    ],
)
def test_what_it_lacks_is_named_and_is_no_exception(stand_in, code, name):
    assert stand_in("evaluate", code).startswith(f"lacks {name}")


def test_it_offers_nothing_that_torch_does_not(stand_in):
    names = stand_in("offered")
    assert len(names) > 500
    for name in names:
        home, _, last = name.rpartition(".")
        assert hasattr(resolve_name(home), last), name


def operations_in(cell):
    for node in ast.walk(ast.parse(cell)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            called = re.sub(
                r"^(F|nn\.functional)\.", "torch.nn.functional.", ast.unparse(node.func)
            )
            if re.fullmatch(r"torch[\w.]*", called):
                yield called
            elif node.func.attr in METHODS:
                yield f"torch.Tensor.{node.func.attr}"


def test_it_has_every_operation_that_a_tutorial_shows_before_an_exercise(stand_in):
    shown = {
        name
        for sheet in SHEETS.values()
        for exercise in sheet.exercises
        if not exercise.needs_torch
        for cell in sheet.cells[: exercise.cells_before]
        for name in operations_in(cell)
    }
    missing = shown - set(stand_in("offered"))
    assert len(shown) > 50 and not [
        name for name in missing if not LEFT_OUT.search(name)
    ]
