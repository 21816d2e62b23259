"""Checkers for models that draw pictures: the variational autoencoder, and flows."""

import math
from functools import partial

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import (
    Function,
    Mistakes,
    Verdict,
    mark,
    normal,
    row,
)
from scratchdl.course.exercises._memory import remembered
from scratchdl.functional import softmax


@remembered
def check_normal_kl(answer: Function) -> Verdict:
    """Check `answer(M, S, M0, S0)`: the KL divergence from normals with the means `M`
    and standard deviations `S` to normals with `M0` and `S0`. All four are `(n, c)`.
    The result is `(n,)`, with a sum over each row.

    Examples:
        >>> exercises.check_normal_kl(lambda M, S, M0, S0: M.sum(dim=1)).correct
        False
    """

    def terms(M: Tensor, S: Tensor, M0: Tensor, S0: Tensor) -> Tensor:
        return (((M - M0) ** 2 + S**2) / S0**2 - 1) / 2 + (S0 / S).log()

    def solution(M: Tensor, S: Tensor, M0: Tensor, S0: Tensor) -> Tensor:
        return terms(M, S, M0, S0).sum(dim=1)

    mistakes: Mistakes = {
        "The two are swapped. The average is over draws from M and S.": (
            lambda M, S, M0, S0: solution(M0, S0, M, S)
        ),
        "That is the divergence to the standard normal. Use M0 and S0.": (
            lambda M, S, M0, S0: solution(M, S, 0 * M0, S0 / S0)
        ),
        "The gap between the means must be measured in units of S0 too.": (
            lambda M, S, M0, S0: solution(M * S0, S, M0 * S0, S0)
        ),
        "The logarithm has the wrong sign. A very small S must cost a lot.": (
            lambda M, S, M0, S0: (terms(M, S, M0, S0) + 2 * (S / S0).log()).sum(dim=1)
        ),
        "Equal distributions must give 0. A constant is missing.": (
            lambda M, S, M0, S0: (terms(M, S, M0, S0) + 0.5).sum(dim=1)
        ),
        "Add up the entries of each row.": [
            terms,
            lambda M, S, M0, S0: terms(M, S, M0, S0).mean(dim=1),
        ],
    }
    M, R, M0, R0 = normal(4, 2, 3)
    cases = [
        (row(3), row(0.25), row(1), row(0.5)),
        (M, (R / 2).exp(), M0, (R0 / 2).exp()),
    ]
    return mark(answer, solution, cases, mistakes, forbidden=["Normal"])


@remembered
def check_free_bits(answer: Function) -> Verdict:
    """Check `answer(M, R, floor)`: the gradients for `M` and for `R`, both `(n, c)`,
    of a KL term with free bits. Each column's divergence is averaged over the batch
    and raised to at least `floor`. Then the columns are added up.

    Examples:
        >>> exercises.check_free_bits(lambda M, R, floor: (M, R)).correct
        False
    """

    def costs(M: Tensor, R: Tensor) -> Tensor:
        return (M**2 + (2 * R).exp() - 1) / 2 - R

    def masked(M: Tensor, R: Tensor, mask: Tensor | bool) -> tuple[Tensor, Tensor]:
        return mask * M / len(M), mask * ((2 * R).exp() - 1) / len(M)

    def solution(M: Tensor, R: Tensor, floor: float) -> tuple[Tensor, Tensor]:
        return masked(M, R, costs(M, R).mean(dim=0) > floor)

    mistakes: Mistakes = {
        "The floor is not used. A column below it has no gradient.": (
            lambda M, R, floor: masked(M, R, True)
        ),
        "It is the columns above the floor that keep their gradient.": (
            lambda M, R, floor: masked(M, R, costs(M, R).mean(dim=0) < floor)
        ),
        "Compare the floor with each column's mean over the batch.": [
            lambda M, R, floor: masked(M, R, costs(M, R) > floor),
            lambda M, R, floor: masked(M, R, costs(M, R).sum(dim=0) > floor),
        ],
        "The loss is a mean over the batch, so divide by n.": (
            lambda M, R, floor: tuple(len(M) * G for G in solution(M, R, floor))
        ),
        "The second is the gradient for S. Multiply it by the slope of S in R.": (
            lambda M, R, floor: (
                solution(M, R, floor)[0],
                solution(M, R, floor)[1] / R.exp(),
            )
        ),
    }
    M = torch.tensor([[2.0, 0.2, 1.1], [0.1, -0.3, 0.1], [-1, 0.1, -0.4]])
    cases = [
        (row(2, 0.5), row(-1, 0.1), 0.5),
        (M, normal(3, 3) / 10, 0.4),
        (M[:2], normal(2, 3, seed=1) / 10, 0.2),
        (torch.full((4, 5), 0.1), row(-1.1, -0.6, 0.6, 0.8, 0).repeat(4, 1), 0.6),
    ]
    outputs = "The gradient for M", "The gradient for R"
    return mark(answer, solution, cases, mistakes, outputs=outputs)


@remembered
def check_importance_bound(answer: Function) -> Verdict:
    """Check `answer(log_w)`: for each row of the `(n, K)` logarithms of ratios, the
    logarithm of the mean of those ratios. The result is `(n,)`.

    Examples:
        >>> exercises.check_importance_bound(lambda log_w: log_w.mean(dim=1))
        Not yet. That is the ELBO. Average the ratios, and take the logarithm last.
    """

    def solution(log_w: Tensor) -> Tensor:
        top = log_w.amax(dim=1, keepdim=True)
        return top[:, 0] + (log_w - top).exp().mean(dim=1).log()

    mistakes: Mistakes = {
        "That is the ELBO. Average the ratios, and take the logarithm last.": (
            lambda log_w: log_w.mean(dim=1)
        ),
        "That adds the ratios up. Take their mean.": (
            lambda log_w: solution(log_w) + math.log(log_w.shape[1])
        ),
        "The ratios underflow to 0. Subtract each row's largest logarithm first.": [
            lambda log_w: log_w.exp().mean(dim=1).log(),
            lambda log_w: (log_w - log_w.max()).exp().mean(dim=1).log() + log_w.max(),
        ],
        "Add back the number that you subtracted.": (
            lambda log_w: solution(log_w) - log_w.amax(dim=1)
        ),
    }
    far_apart = torch.tensor([[-20.0], [-900], [-2000]])
    cases = [
        (row(-1, -3),),
        (row(-2000, -3, -900),),
        (2 * normal(2, 3),),
        (3 * normal(3, 4) + far_apart,),
    ]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_velocity_from_noise(answer: Function) -> Verdict:
    """Check `answer(X, t, noise)`: the velocity at the `(n, d)` points `X`, given an
    `(n, d)` guess of the noise that they started from. The times `t` are `(n, 1)`.

    Examples:
        >>> exercises.check_velocity_from_noise(lambda X, t, noise: X - noise)
        Not yet. That is how far the point has come. Divide by the time that it took.
    """

    def solution(X: Tensor, t: Tensor, noise: Tensor) -> Tensor:
        return (X - noise) / t

    mistakes: Mistakes = {
        "That is how far the point has come. Divide by the time that it took.": (
            lambda X, t, noise: X - noise
        ),
        "The noise is at time 0, so the time since then is t, and not 1 - t.": [
            lambda X, t, noise: (X - noise) / (1 - t),
            lambda X, t, noise: (noise - X) / (1 - t),
        ],
        "That points back to the noise.": lambda X, t, noise: (noise - X) / t,
        "That is the clean picture. The velocity is that minus the noise.": (
            lambda X, t, noise: (X - (1 - t) * noise) / t
        ),
    }
    times = torch.tensor([[0.1], [0.6], [0.9]])
    cases = [
        (row(3), row(0.25), row(1)),
        (row(3), row(0.01), row(1)),
        (normal(3, 2), times, normal(3, 2, seed=1)),
    ]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_midpoint(answer: Function) -> Verdict:
    """Check `answer(velocity, X, count)`: where the `(n, d)` points `X` are at time 1,
    after `count` equal sampling steps of the midpoint method from time 0.
    `velocity(X, t)` takes the points and one number.

    Examples:
        >>> exercises.check_midpoint(lambda velocity, X, count: X).correct
        False
    """
    mistakes: Mistakes = {
        "That is Euler's method. Use the velocity at the midpoint.": (
            partial(_midpoint, ahead=0, later=0)
        ),
        "At the midpoint, the time has moved on by half too.": (
            partial(_midpoint, later=0)
        ),
        "The time has moved on by half, but the points have not.": (
            partial(_midpoint, ahead=0)
        ),
        "The trial move should go only half of the way.": [
            partial(_midpoint, ahead=1),
            partial(_midpoint, ahead=1, later=1),
        ],
    }
    cases = [
        (lambda X, t: X + t * t, row(1), 1),
        (lambda X, t: (1 + 3 * t) * (2 * X).tanh() - t * t, normal(3, 2), 6),
    ]
    return mark(answer, _midpoint, cases, mistakes)


def _midpoint(
    velocity: Function, X: Tensor, count: int, *, ahead: float = 0.5, later: float = 0.5
) -> Tensor:
    for i in range(count):
        trial = X + ahead * velocity(X, i / count) / count
        X = X + velocity(trial, (i + later) / count) / count
    return X


@remembered
def check_ideal_guess(answer: Function) -> Verdict:
    """Check `answer(X, t, data)`: for each of the `(n, d)` points `X` at the time `t`,
    which is one number, the mean of the `(k, d)` rows of `data`, each weighted by the
    probability that the point is on its way to that row.

    Examples:
        >>> exercises.check_ideal_guess(lambda X, t, data: X).correct
        False
    """

    def gaps(X: Tensor, centres: Tensor) -> Tensor:
        return ((X[:, None] - centres) ** 2).sum(dim=2)

    def mean(X: Tensor, centres: Tensor, divisor: float, data: Tensor) -> Tensor:
        return softmax(-gaps(X, centres) / divisor) @ data

    def solution(X: Tensor, t: float, data: Tensor) -> Tensor:
        return mean(X, t * data, 2 * (1 - t) ** 2, data)

    def unshifted(X: Tensor, t: float, data: Tensor) -> Tensor:
        weights = (-gaps(X, t * data) / (2 * (1 - t) ** 2)).exp()
        return (weights / weights.sum(dim=1, keepdim=True)) @ data

    mistakes: Mistakes = {
        "At time t, the points on their way to a row are centred on t times it.": (
            lambda X, t, data: mean(X, data, 2 * (1 - t) ** 2, data)
        ),
        "The standard deviation is 1 - t. Divide by twice its square.": [
            lambda X, t, data: mean(X, t * data, 2 * (1 - t), data),
            lambda X, t, data: mean(X, t * data, (1 - t) ** 2, data),
            lambda X, t, data: mean(X, t * data, 2 * t**2, data),
            lambda X, t, data: mean(X, t * data, 2, data),
        ],
        "Average the rows themselves, and not t times them.": (
            lambda X, t, data: t * solution(X, t, data)
        ),
        "Late on, every density underflows to 0. Use a stable softmax.": unshifted,
    }
    cases = [
        (row(1), 0.25, torch.tensor([[0.0], [2.0]])),
        (normal(3, 2), 0.4, normal(4, 2, seed=1)),
        (3 + normal(2, 3, seed=2), 0.95, normal(5, 3, seed=3)),
    ]
    return mark(answer, solution, cases, mistakes)
