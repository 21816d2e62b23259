"""A checker accepts right answers that look nothing like the worked solution."""

import ast
import math
import tomllib
from functools import cache
from pathlib import Path

import pytest
import torch

import scratchdl as sd
from tests.exercises.by_name import check
from tests.exercises.other_styles import ANSWERS

ROOT = Path(__file__).resolve().parents[2]
SETS = tomllib.loads((ROOT / "scratchdl/course/grading/sets.toml").read_text("utf-8"))
PAGE_OF = {exercise: page for page in SETS for exercise in SETS[page]}
OFFERED = {"convolutions": ["places", "convolve"], "attention": ["attend"]}


@cache
def offered_by(page):
    """The functions of a page that its exercises say to use."""
    if page not in OFFERED:
        return {}
    tree = ast.parse((ROOT / f"docs/tutorials/{page}.py").read_text("utf-8"))
    tree.body = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    names = {"math": math, "torch": torch, "sd": sd}
    exec(compile(tree, page, "exec"), names)
    return {name: names[name] for name in OFFERED[page]}


@pytest.mark.parametrize(
    ("exercise", "source"),
    [
        pytest.param(exercise, source, id=f"{exercise}-{number}")
        for exercise, sources in ANSWERS.items()
        for number, source in enumerate(sources, 1)
    ],
)
def test_it_is_right_and_not_borrowed(exercise, source):
    page = PAGE_OF[exercise]
    names = {"__name__": "notebook", "torch": torch, **offered_by(page)}
    exec(source, names)
    verdict = check(exercise, names[SETS[page][exercise]])
    assert verdict.correct and not verdict.borrowed, verdict.message
