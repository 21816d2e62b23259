"""The hook that takes the solutions out of a download."""

import importlib

import pytest

from tests.site.project import DOCS

QUESTION = """**1. Ask.** Write `Double(size)`.

??? tip "Hint"
    Think."""
SOLUTION = """

??? success "Solution"
    A secret.

    $$x = secret$$"""


@pytest.fixture
def unsolved(monkeypatch):
    monkeypatch.syspath_prepend(DOCS / "_hooks")
    answers = importlib.import_module("rendering.answers")

    def sources(*solutions, prose=QUESTION + SOLUTION):
        cells = [("prose", prose), *(("solution", code) for code in solutions)]
        kept = answers.without_solutions([answers.Cell(*cell, []) for cell in cells])
        return [cell.source for cell in kept]

    return sources


def test_a_function_keeps_only_its_signature_its_docstring_and_its_checker(unsolved):
    cells = unsolved(
        "def secret(Z): return Z",
        "def f(Z, *, eps=0.1):\n    'Z is (n, k).'\n    return secret(Z)\n"
        "print(sd.exercises.check_softmax(lambda Z: secret(Z)))\n"
        "print(sd.exercises.check_softmax(f), f(secret))",
    )
    assert cells == [
        QUESTION,
        '# Your answer\ndef f(Z, *, eps=0.1):\n    """Z is (n, k)."""\n'
        "    raise NotImplementedError\n\n\n"
        "print(sd.exercises.check_softmax(f))",
    ]


def test_a_class_that_the_question_names_keeps_its_public_methods(unsolved):
    _, answer = unsolved(
        "class Double(Layer):\n    secret = 2\n"
        "    def __init__(self, size): self.size = size\n"
        "    def _secret(self): pass\n"
        "print(Double(3))"
    )
    assert answer == (
        "# Your answer\nclass Double(Layer):\n"
        "    def __init__(self, size):\n        raise NotImplementedError"
    )


def test_a_question_needs_no_fold_and_a_stub_keeps_its_decorators(unsolved):
    _, answer = unsolved(
        'class Double:\n    """One line.\n\n    Another.\n    """\n'
        "    @staticmethod\n    def forward(X): return secret",
        prose=QUESTION,
    )
    assert answer == (
        '# Your answer\nclass Double:\n    """One line.\n\n    Another.\n    """\n\n'
        "    @staticmethod\n    def forward(X):\n        raise NotImplementedError"
    )


def test_an_experiment_or_a_question_with_no_code_gets_an_empty_cell(unsolved):
    assert unsolved("print(secret)") == [QUESTION, "# Your answer"]
    prose = f"{QUESTION}{SOLUTION}\n\nNext.{SOLUTION}\n\n## Project"
    assert unsolved(prose=prose) == [
        *(QUESTION, "# Your answer", "Next.", "# Your answer", "## Project")
    ]
