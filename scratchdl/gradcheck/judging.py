"""Holding one hand-written gradient against the two references, at one point."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from scratchdl.gradcheck.draws import random_entries
from scratchdl.gradcheck.references import roughness, slope
from scratchdl.gradcheck.replay import Replay
from scratchdl.gradcheck.report import TOLERANCE, Doubt, ParameterCheck


@dataclass(frozen=True)
class Nudge:
    """What finite differences found as some entries moved together."""

    entries: list[int]
    slope: float
    error: float
    jump: float = 0.0  # in the slope, if they met a corner and so cannot judge


@dataclass(frozen=True)
class Gradients:
    """A tensor's gradient by hand and by autograd, both flat."""

    name: str
    tensor: Tensor
    by_hand: Tensor
    by_autograd: Tensor
    rounding: float  # autograd's

    @property
    def largest(self) -> float:
        return float(self.by_autograd.nan_to_num(0, 0, 0).abs().max())

    @cached_property
    def gaps(self) -> Tensor:
        return (self.by_hand - self.by_autograd).abs()


def judge(
    found: Gradients, loss: Replay, count: int, suspects: list[int]
) -> tuple[ParameterCheck, list[int]]:
    """The verdict, and the entries that finite differences could not confirm.

    They try the `suspects`, the `count` largest entries, and `count` at random.
    """
    centre = float(loss())
    size = max(1, abs(centre))
    check = ParameterCheck(
        shape=tuple(found.tensor.shape),
        autograd_error=_autograd_error(found, size),
        finite_difference_error=math.nan,
        size_ratio=float(found.by_hand.norm() / found.by_autograd.norm()),
        name=found.name,
    )
    is_finite = found.by_hand.isfinite() | found.by_autograd.isfinite()
    if not math.isfinite(centre) or not is_finite.all():
        return _in_doubt(check, Doubt.NOT_FINITE), []

    # Rounding in the loss hides any slope far below this from finite differences.
    scale = max(found.largest, 1e-3 * size)
    allowed = TOLERANCE * scale
    is_disputed = not check.autograd_error <= TOLERANCE
    worst = _top(found.gaps, count) if is_disputed else []
    entries = dict.fromkeys(worst + suspects + _usual_entries(found, count))
    nudges = []
    for entry in entries:
        nudges.append(nudge := _nudge(found, loss, [entry], allowed))
        if is_disputed and not nudge.jump and not nudge.error <= allowed:
            break  # both references object, and more entries cannot change that
    cornered = [nudge.entries[0] for nudge in nudges[: len(worst)] if nudge.jump]
    nudges += [_nudge(found, loss, t, allowed) for t in _ties(found.tensor, cornered)]

    errors = [nudge.error for nudge in nudges if not nudge.jump]
    error = float(torch.tensor(errors or [math.nan]).max()) / scale
    check = replace(check, finite_difference_error=error)
    if errors and not error <= TOLERANCE:
        doubt = None  # it is wrong
    elif is_disputed:
        doubt = _doubt_of_autograd(found, nudges, allowed, size)
    else:
        doubt = None if errors else Doubt.CORNERS
    unconfirmed = [nudge.entries[0] for nudge in nudges if not nudge.error <= allowed]
    return _in_doubt(check, doubt) if doubt else check, unconfirmed


def _autograd_error(found: Gradients, size: float) -> float:
    """Relative however small the gradient is, unless it is nothing but rounding."""
    is_zero = found.largest <= 1e3 * found.rounding  # as for a bias before BatchNorm
    scale = max(found.largest, 1e-9 * size) if is_zero else found.largest
    return float(found.gaps.max() / scale)


def _usual_entries(found: Gradients, count: int) -> list[int]:
    at_random = random_entries(len(found.by_hand), count)
    return _top(found.by_hand.abs(), count) + at_random


def _ties(tensor: Tensor, entries: list[int]) -> list[list[int]]:
    """Each of the entries with all its equals, if it has any.

    Pixels that tie in pooling have a corner each, but none when they move together.
    """
    values = tensor.flatten()
    distinct = sorted(set(values[entries].tolist()))
    ties = [(values == value).nonzero()[:, 0].tolist() for value in distinct]
    return [tie for tie in ties if len(tie) > 1]


def _top(values: Tensor, count: int) -> list[int]:
    return values.topk(min(count, len(values))).indices.tolist()  # NaN comes first


def _nudge(found: Gradients, loss: Replay, entries: list[int], allowed: float) -> Nudge:
    by_hand = float(found.by_hand[entries].sum())
    is_likely = found.gaps[entries].sum() <= allowed  # so try the quick way first
    measured = slope(loss.as_written, found.tensor, entries) if is_likely else math.nan
    if not abs(by_hand - measured) <= allowed:
        measured = slope(loss, found.tensor, entries)
    error = abs(by_hand - measured)
    if error <= allowed or not math.isfinite(by_hand):
        return Nudge(entries, measured, error)
    # Jumps at many corners can nearly cancel, so even a small one excuses the error.
    jump = roughness(loss, found.tensor, entries)
    is_smooth = jump <= min(allowed, error / 100)
    return Nudge(entries, measured, error, 0.0 if is_smooth else jump)


def _doubt_of_autograd(
    found: Gradients, nudges: list[Nudge], allowed: float, size: float
) -> Doubt | None:
    """Any reason not to take autograd's word, when it alone objects."""
    worst = nudges[0]
    if worst.jump:
        corners = [n for n in nudges if n.jump and len(n.entries) == 1]
        is_far = max(n.error for n in corners) > 2 * max(n.jump for n in corners)
        return Doubt.ODD_SLOPE if is_far else Doubt.CORNERS
    autograds_error = abs(float(found.by_autograd[worst.entries]) - worst.slope)
    if not autograds_error <= max(allowed, 10 * worst.error):
        return Doubt.AUTOGRAD
    return Doubt.TOO_SMALL if found.gaps.max() <= 1e-14 * size else None


def _in_doubt(check: ParameterCheck, doubt: Doubt) -> ParameterCheck:
    return replace(check, is_judged=False, _doubt=doubt)
