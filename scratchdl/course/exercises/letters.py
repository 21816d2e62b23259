"""Checkers for models of the next letter."""

from functools import partial

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.functional import one_hot, softmax


@remembered
def check_fall_back(answer: Function) -> Verdict:
    """Check `answer(counts, shorter, alpha)`: each row of `counts` as probabilities,
    after `alpha` made-up sightings have been shared out as that row of `shorter` says.
    Both tensors are `(n, k)`, and the rows of `shorter` are probabilities.

    Examples:
        >>> exercises.check_fall_back(lambda counts, shorter, alpha: shorter)
        Not yet. The counts are not used.
    """

    def shares(counts: Tensor, dim: int = 1) -> Tensor:
        return counts / counts.sum(dim, keepdim=True)

    def solution(counts: Tensor, shorter: Tensor, alpha: float) -> Tensor:
        return shares(counts + alpha * shorter)

    mistakes: dict[str, Function | list[Function]] = {
        "The counts are not used.": lambda N, P, alpha: P,
        "The made-up sightings are shared evenly. Share them as `shorter` says.": [
            lambda N, P, alpha: shares(N + alpha),
            lambda N, P, alpha: shares(N + alpha / N.shape[1]),
        ],
        "The divisor leaves out the made-up sightings.": (
            lambda N, P, alpha: (N + alpha * P) / N.sum(1, keepdim=True)
        ),
        "A row gains alpha sightings in all, and not alpha for each letter.": (
            lambda N, P, a: (N + a * P) / (N.sum(1, keepdim=True) + a * N.shape[1])
        ),
        "Those are counts. Divide each row by its total.": (
            lambda N, P, alpha: N + alpha * P
        ),
        "The columns add up to 1, but it is the rows that should.": (
            lambda N, P, alpha: shares(N + alpha * P, dim=0)
        ),
    }
    counts = torch.tensor([[0.0, 0, 0, 0], [9, 0, 30, 1], [0, 1, 0, 0]])
    cases = [
        (row(3, 0), row(0.25, 0.75), 2.0),
        (counts, softmax(normal(3, 4)), 5.0),
        (counts[:, :3], softmax(normal(3, 3, seed=1)), 0.5),
    ]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_fill_gap(answer: Function) -> Verdict:
    """Check `answer(P, before, after)`: the `(k,)` probabilities of a missing letter,
    given the tokens on each side of it. Row `j` of the `(k, k)` table `P` holds the
    probabilities of what follows `j`.

    Examples:
        >>> exercises.check_fill_gap(lambda P, before, after: P[before])
        Not yet. That uses only the letter before. The letter after is evidence too.
    """

    def shares(weights: Tensor) -> Tensor:
        return weights / weights.sum()

    def solution(P: Tensor, before: int, after: int) -> Tensor:
        return shares(P[before] * P[:, after])

    mistakes: dict[str, Function] = {
        "That uses only the letter before. The letter after is evidence too.": (
            lambda P, before, after: P[before]
        ),
        "The proportions are right, but they do not add up to 1.": (
            lambda P, before, after: P[before] * P[:, after]
        ),
        "A row of P says what follows a letter. What leads to it is in a column.": (
            lambda P, before, after: shares(P[before] * P[after])
        ),
        "Both pairs must happen, so their probabilities multiply.": (
            lambda P, before, after: shares(P[before] + P[:, after])
        ),
        "That reads the text backwards. The row is the earlier letter of a pair.": (
            lambda P, before, after: solution(P, after, before)
        ),
    }
    cases = [
        (torch.tensor([[0.2, 0.8], [0.6, 0.4]]), 0, 0),
        (softmax(normal(3, 3)), 2, 0),
        (softmax(normal(5, 5, seed=1)), 1, 3),
    ]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_temperature_slope(answer: Function) -> Verdict:
    """Check `answer(Z, y, tau)`: the slope in `tau` of the mean cross-entropy of the
    logits `Z / tau`. `Z` is `(n, k)`, and `y` holds the `(n,)` true classes.

    Examples:
        >>> bool(exercises.check_temperature_slope(lambda Z, y, tau: 0))
        False
    """
    mistakes: dict[str, Function] = {
        "The sign is wrong: a higher temperature makes the logits smaller.": (
            lambda Z, y, tau: -_temperature_slope(Z, y, tau)
        ),
        "That is a sum over the examples, but the loss is their mean.": (
            lambda Z, y, tau: len(Z) * _temperature_slope(Z, y, tau)
        ),
        "The slope of 1 / tau needs the square of tau.": (
            lambda Z, y, tau: tau * _temperature_slope(Z, y, tau)
        ),
        "That is the slope in 1 / tau. One step of the chain rule is left.": (
            lambda Z, y, tau: -(tau**2) * _temperature_slope(Z, y, tau)
        ),
        "The probabilities must be those at this temperature.": (
            partial(_temperature_slope, tempered=False)
        ),
    }
    cases = [
        (row(2, 0), torch.tensor([1]), 2.0),
        (3 * normal(4, 3), torch.tensor([2, 0, 0, 1]), 0.7),
        (2 * normal(2, 5, seed=1), torch.tensor([4, 1]), 1.5),
    ]
    return mark(answer, _temperature_slope, cases, mistakes)


def _temperature_slope(
    Z: Tensor, y: Tensor, tau: float, *, tempered: bool = True
) -> Tensor:
    P = softmax(Z / tau if tempered else Z)
    return ((one_hot(y, Z.shape[1]) - P) * Z).sum(dim=1).mean() / tau**2
