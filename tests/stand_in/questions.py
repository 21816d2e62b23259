"""What is asked of both torch and the stand-in. As a script, it serves the stand-in."""

import json
import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).resolve().parents[2]

with patch.object(sys, "path", [str(ROOT / "docs/_browser"), *sys.path]):
    import judging
    import page_names
    from stand_in.errors import Lacking

TENSORS = """
import math, numpy as np, torch, torch.nn.functional as F
seeded = lambda: torch.Generator().manual_seed(7)
g = seeded()
X, Y = torch.randn(3, 4, generator=g), torch.randn(3, 4, generator=g)
v, S = torch.randn(4, generator=g), torch.randn(4, 4, generator=g)
B, W = torch.randn(2, 3, 4, 6, generator=g), torch.randn(5, 3, 2, 3, generator=g)
P, M, lone = X.abs() / 4, X > 0, torch.tensor(1.5)
N, y = torch.tensor([[3, 1, 1, 0], [2, 2, 0, 1], [0, 3, 3, 3]]), torch.tensor([2, 0, 2])
"""


def judge(request):
    with warnings.catch_warnings(action="ignore"):
        return judging.judge(**request)


def listed_mistakes(request):
    """The verdict on each mistake that the checker lists, given a right answer."""
    from scratchdl.course import exercises
    from scratchdl.course.exercises._marking import mark

    messages = []

    def mark_each(answer, solution, cases, mistakes, **options):
        cases = list(cases)
        for ways in mistakes.values():
            for mistake in ways if isinstance(ways, list) else [ways]:
                verdict = mark(mistake, solution, cases, mistakes, **options)
                messages.append(verdict.message)
        return mark(answer, solution, cases, mistakes, **options)

    check = getattr(exercises, f"check_{request['exercise']}")
    names = page_names.namespace(request["earlier"])
    exec(request["answer"], names)
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name.startswith(exercises.__name__) and vars(module).get("mark") is mark:
                stack.enter_context(patch.object(module, "mark", mark_each))
        check(names[request["name"]])
    return messages


def evaluate(code):
    """The value of its last statement, after any others that `;` parts from it."""
    names = {}
    exec(TENSORS, names)
    before, _, last = code.rpartition(";")
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(before, names)
            return described(eval(last.strip(), names))
    except Exception:
        return "refused"
    except Lacking as lack:
        return f"lacks {lack}"


def described(value):
    if isinstance(value, sys.modules["torch"].Tensor):
        return [str(value.dtype), list(value.shape), value.flatten().tolist()]
    if isinstance(value, tuple | list):
        return [described(part) for part in value]
    return [type(value).__name__, value]


def offered(_):
    """The full name of everything that the stand-in has."""
    homes = {name: home for name, home in sys.modules.items() if name[:5] == "torch"}
    homes["torch.Tensor"] = sys.modules["torch"].Tensor
    names = [(home, name) for home in homes for name in vars(homes[home])]
    return [f"{home}.{name}" for home, name in names if not name.startswith("_")]


if __name__ == "__main__":
    judging.start(str(ROOT))
    for line in sys.stdin:
        question, argument = json.loads(line)
        try:
            reply = globals()[question](argument)
        except Lacking as lack:
            reply = f"lacks {lack}"
        print(json.dumps(reply), flush=True)
