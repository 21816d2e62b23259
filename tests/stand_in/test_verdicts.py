"""The checkers say the same on the stand-in as on torch, or give no verdict."""

import ast
import copy

import pytest

from scratchdl.course.grading.finding import SETS
from tests.exercises.other_styles import ANSWERS
from tests.stand_in import questions
from tests.stand_in.sheets import EXERCISES, IN_THE_PAGE, SHEETS, request

SLIPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.MatMult,
    ast.MatMult: ast.Mult,
}


def test_the_build_finds_the_exercises_that_the_marker_knows():
    for title, sheet in SHEETS.items():
        found = {each.checker: each.name for each in sheet.exercises}
        assert found == SETS.get(title, {})


@pytest.mark.parametrize("checker", IN_THE_PAGE)
def test_the_solution_the_stub_and_each_listed_mistake(stand_in, checker):
    solved = request(checker, EXERCISES[checker].solution)
    blank = request(checker, EXERCISES[checker].stub)
    for asked, state in (solved, "right"), (blank, "blank"):
        verdict = stand_in("judge", asked)
        assert verdict["state"] == state, verdict
        assert verdict["message"] == questions.judge(asked)["message"]
    messages = questions.listed_mistakes(solved)
    assert messages and stand_in("listed_mistakes", solved) == messages


@pytest.mark.parametrize("checker", sorted(set(EXERCISES) - set(IN_THE_PAGE)))
def test_an_exercise_has_no_editor_only_if_it_cannot_run(stand_in, checker):
    asked = request(checker, EXERCISES[checker].solution)
    assert stand_in("judge", asked)["state"] == "lacking"


def test_nine_in_ten_right_answers_in_other_styles_run_and_none_is_wrong(stand_in):
    asked = [
        request(checker, answer)
        for checker in IN_THE_PAGE
        for answer in ANSWERS.get(checker, [])
    ]
    verdicts = [(each["answer"], stand_in("judge", each)) for each in asked]
    others = [(answer, v) for answer, v in verdicts if v["state"] != "right"]
    assert not [(answer, v) for answer, v in others if v["state"] != "lacking"]
    assert len(asked) >= 100 and len(others) <= len(asked) / 10, others


def slips(source):
    """The source with one slip of the hand: an operator, a number or a keyword."""
    tree = ast.parse(source)
    for place in range(len(list(ast.walk(tree)))):
        node = list(ast.walk(tree))[place]
        if isinstance(node, ast.BinOp) and type(node.op) in SLIPS:
            change = {"op": SLIPS[type(node.op)]()}
        elif isinstance(node, ast.Constant) and type(node.value) is int:
            change = {"value": node.value + 1}
        elif isinstance(node, ast.Call) and node.keywords:
            change = {"keywords": node.keywords[:-1]}
        else:
            continue
        slipped = copy.deepcopy(tree)
        vars(list(ast.walk(slipped))[place]).update(change)
        yield ast.unparse(slipped)


@pytest.mark.parametrize("checker", IN_THE_PAGE)
def test_a_slip_in_the_solution_gets_torchs_mark(stand_in, checker):
    solution = EXERCISES[checker].solution
    if "while " in solution:  # a slip could make it endless
        solution = EXERCISES[checker].stub
    for answer in slips(solution):
        asked = request(checker, answer)
        states = "lacking", questions.judge(asked)["state"]
        assert stand_in("judge", asked)["state"] in states, answer
