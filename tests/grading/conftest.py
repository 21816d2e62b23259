import importlib
import json

import pytest

from scratchdl.course.grading.cells import read_cells
from scratchdl.course.grading.marker import mark_cells
from scratchdl.course.grading.trying import try_answer
from tests.site.project import DOCS


@pytest.fixture
def download(monkeypatch):
    """A page's notebook as the site offers it, in plain JSON."""
    monkeypatch.syspath_prepend(DOCS / "_hooks")
    answers, runs, sources = map(
        importlib.import_module,
        ["rendering.answers", "running.runs", "running.sources"],
    )

    def notebook(path=DOCS / "tutorials" / "mlp.py", *, solved):
        cells = runs.join(sources.read_sources({"page": path})["page"], None).cells
        made = answers.notebook(cells if solved else answers.without_solutions(cells))
        return json.loads(json.dumps(made))

    return notebook


@pytest.fixture
def mark(tmp_path):
    """Marks with no kernel, which is quick. `mark.steps` is all the code that ran."""

    def attempt(exercise, answer):
        mark.steps += answer.steps
        return try_answer(exercise, answer.name, answer.steps, answer.own_step)

    def mark(notebook, encoding="utf-8"):
        (tmp_path / "work.ipynb").write_text(json.dumps(notebook), encoding=encoding)
        return mark_cells(read_cells(tmp_path / "work.ipynb"), attempt)

    mark.steps = []
    return mark
