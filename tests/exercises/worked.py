"""The assignments' worked solutions, as they are or with one change to their text."""

import ast
import re
from pathlib import Path

from tests.exercises.by_name import check

FOLDER = Path(__file__).resolve().parents[2] / "assignments"
KEPT = ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef


def source_of(part):
    return (FOLDER / f"part-{part}.py").read_text(encoding="utf-8")


def definitions(source):
    tree, names = ast.parse(source), {"__name__": "notebook"}
    tree.body = [node for node in tree.body if isinstance(node, KEPT)]
    exec(compile(tree, "notebook", "exec"), names)
    return names


def verdict(part, exercise, old="", new="", *, instead=""):
    """With `new` for `old`, or with `instead` defined over the solution's names."""
    source = source_of(part)
    if old:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    (name,) = re.findall(rf"check_{exercise}\((\w+)\)", source)
    return check(exercise, definitions(source + instead)[name])


def assert_named(found, advice):
    assert not found and advice in found.message, found.message
