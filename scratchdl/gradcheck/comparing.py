"""Judging gradients twice: at the given point, and a small random step away.

The given point is often special. At ones and zeros a forgotten factor does not show,
and at a corner or a tie more than one slope is right. A random point is neither.
"""

import math

from torch import Tensor

from scratchdl.gradcheck.draws import random_steps
from scratchdl.gradcheck.judging import Gradients, judge
from scratchdl.gradcheck.references import by_autograd
from scratchdl.gradcheck.replay import Replay, Run, replayed
from scratchdl.gradcheck.report import REMEDIES, TOLERANCE, Doubt, ParameterCheck
from scratchdl.gradcheck.trial import gradient_of, trial_run

ENTRIES = 16  # nudged in each tensor: this many largest, and this many at random
ENTRIES_ASIDE = 1  # the same a step away, besides those that were left open
STEP_ASIDE = 1e-2  # as a share of each entry, so that its sign stays; 0 moves as 1 does

CORNERS = (
    "The gradient for {} met corners or ties, where the slopes on the two sides "
    "differ, so it was judged a small random step away."
)
HIDDEN = (
    "The gradient for {} agrees at first, but not in a second call a small random step "
    "away. Look for a factor that starts at 1, a term that starts at 0, or something "
    "kept from the call before."
)


def compare_all(
    owner: object, tensors: dict[str, Tensor], run: Run
) -> tuple[list[ParameterCheck], tuple[str, ...]]:
    """A check of each tensor's gradient, and notes for the report."""
    with replayed(owner, list(tensors.values()), run) as loss:
        notes = trial_run(owner, tensors, loss)
        first = [judge(found, loss, ENTRIES, []) for found in _gradients(tensors, loss)]
        here = aside = [check for check, _ in first]
        if _step_aside(list(tensors.values()), loss):
            rows = zip(_gradients(tensors, loss), first, strict=True)
            aside = [judge(g, loss, ENTRIES_ASIDE, left)[0] for g, (_, left) in rows]

    checks = list(map(_deciding, here, aside))
    pairs = list(zip(here, checks, strict=True))
    if cornered := [a.name for a, b in pairs if b and not a]:
        notes.append(CORNERS.format(" and ".join(cornered)))
    if hidden := [a.name for a, b in pairs if a and _is_wrong(b)]:
        notes.append(HIDDEN.format(" and ".join(hidden)))
    notes += dict.fromkeys(REMEDIES[c._doubt] for c in checks if c._doubt)
    return checks, tuple(notes)


def _gradients(tensors: dict[str, Tensor], loss: Run) -> list[Gradients]:
    loss()  # with autograd off, as in training
    by_hand = [gradient_of(*item).flatten() for item in tensors.items()]
    rows = zip(tensors, by_hand, by_autograd(loss, [*tensors.values()]), strict=True)
    return [
        Gradients(name, tensors[name], hand, autograd.flatten(), rounding)
        for name, hand, (autograd, rounding) in rows
    ]


def _step_aside(tensors: list[Tensor], loss: Replay) -> bool:
    """Go on as training would, to other values. Return whether they have a loss."""
    loss.move_on()
    for tensor, step in zip(tensors, random_steps(tensors), strict=True):
        tensor.data = tensor + STEP_ASIDE * step * tensor.where(tensor != 0, 1.0)
    try:
        return math.isfinite(loss())
    except (ValueError, AssertionError):  # such as "probabilities must add up to 1"
        return False


def _deciding(here: ParameterCheck, aside: ParameterCheck) -> ParameterCheck:
    """Which of the two verdicts stands."""
    if here:
        says_nothing = aside._doubt in (Doubt.CORNERS, Doubt.NOT_FINITE)
        return here if aside or says_nothing else aside
    if not aside:
        return here if _is_wrong(here) or not _is_wrong(aside) else aside
    # Corners can mislead one reference. They cannot explain that both object.
    errors = here.autograd_error, here.finite_difference_error
    both_object = _is_wrong(here) and not any(error <= TOLERANCE for error in errors)
    stands = both_object or here._doubt in (Doubt.ODD_SLOPE, Doubt.NOT_FINITE)
    return here if stands else aside


def _is_wrong(check: ParameterCheck) -> bool:
    return check.is_judged and not check
