"""The direction of imports, and the path of one training step."""

import ast
import re
import sys
from pathlib import Path

import pytest
import torch

import scratchdl as sd
from scratchdl import layers

PACKAGE = Path(sd.__file__).parent
GROUPS = [  # each may import from itself and from those above it
    "_arrays _checks _random _targets _update_rule _util protocols state",
    "functional losses optim layers",
    "data",
    "models",
    "model_inputs generation metrics training gradcheck files bridge",
    "plots",
    "course __main__",
    "__init__",
]
LEVELS = {name: i for i, names in enumerate(GROUPS) for name in names.split()}


def imports_of(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would escape this test"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def forbidden(part, source):
    level, found = LEVELS[part], []
    for name in imports_of(source):
        library, inner, *_ = [*name.split("."), "__init__"]
        if library == "scratchdl":
            is_allowed = LEVELS.get(inner, LEVELS["__init__"]) <= level
        else:
            is_allowed = level > 1 or library in {
                "torch",
                "numpy",
                *sys.stdlib_module_names,
            }
        found += [] if is_allowed else [name]
    return found


def test_imports_run_one_way():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        assert not forbidden(part, path.read_text(encoding="utf-8")), path


@pytest.mark.parametrize(
    "line",
    [
        "from scratchdl.data.dataset import Dataset",
        "from scratchdl import Dataset",
        "import scratchdl",
        "def f():\n    import pandas",
    ],
)
def test_the_maths_could_not_import_the_door_unnoticed(line):
    assert forbidden("functional", line)


def test_a_step_crosses_just_the_files_that_its_page_lists():
    class Watching(sd.Batches):
        def __iter__(self):
            for step, batch in enumerate(super().__iter__()):
                sys.setprofile(note if step == 1 else None)
                yield batch

    def note(frame, event, _):
        if (path := Path(frame.f_code.co_filename)).is_relative_to(PACKAGE):
            seen.add(path.relative_to(PACKAGE).as_posix())
            calls.add(frame.f_code.co_qualname)

    seen, calls = {"training/loop.py"}, set()  # the loop is under way already
    model = sd.Sequential(layers.Linear(3, 3), layers.ReLU(), layers.Linear(3, 3))
    batches = Watching(sd.Dataset(torch.eye(3), [0, 1, 2]), 1)
    sd.train(model, batches, sd.SGD(model.parameters(), 0.1), 1, progress=False)
    page = Path(__file__).parents[1] / "docs" / "reference" / "one-step.md"
    listed = set(re.findall(r"`([\w/]+\.py)`", page.read_text(encoding="utf-8")))
    assert seen == listed and "Chain.backward" in calls
