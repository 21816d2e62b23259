import math

import pytest
import torch
from torch.distributions import Normal, kl_divergence

from tests.exercises.by_name import check


def kl(M, S, M0, S0):
    return kl_divergence(Normal(M, S), Normal(M0, S0))


def by_ratio(M, S, M0, S0, *, sign=1, one=1, unit=None):
    ratio, gap = (S / S0).square(), ((M - M0) / (unit or S0)).square()
    return 0.5 * (ratio + gap - one - sign * ratio.log()).sum(-1)


def floor_by_autograd(M, R, floor):
    M, R = M.clone().requires_grad_(), R.clone().requires_grad_()
    return torch.autograd.grad(
        kl(M, R.exp(), 0, 1).mean(0).clamp(min=floor).sum(), (M, R)
    )


def floored(keep=lambda K, floor: K.mean(0) >= floor, n=len, slope=lambda S: S * S - 1):
    def answer(M, R, floor):
        S = R.exp()
        kept = keep(0.5 * (M * M + S * S - 1 - 2 * R), floor)
        return [torch.where(kept, G, 0) / n(M) for G in (M, slope(S))]

    return answer


def midpoint(ahead=0.5, later=0.5):
    def answer(velocity, X, count):
        h, t = 1 / count, 0
        for _ in range(count):
            X = X + h * velocity(X + h * ahead * velocity(X, t), t + h * later)
            t += h
        return X

    return answer


def guess(centre=lambda t: t, std=lambda t: 1 - t, shares=lambda L: L.softmax(1)):
    def answer(X, t, data):
        logs = Normal(centre(t) * data, std(t)).log_prob(X[:, None]).sum(2)
        return shares(logs) @ data

    return answer


def by_distances(X, t, data):
    return (-0.5 * (torch.cdist(X, t * data) / (1 - t)) ** 2).softmax(1) @ data


def unstable(L):
    return L.exp() / L.exp().sum(1, keepdim=True)


RIGHT = {
    "normal_kl": [by_ratio],
    "free_bits": [floored()],
    "importance_bound": [lambda L: L.logsumexp(1) - math.log(L.size(1))],
    "velocity_from_noise": [lambda X, t, E: (X - (1 - t) * E) / t - E],
    "midpoint": [midpoint()],
    "ideal_guess": [guess(), by_distances],
}
BORROWED = {"normal_kl": lambda *a: kl(*a).sum(1), "free_bits": floor_by_autograd}
WRONG = [
    ("normal_kl", lambda M, S, M0, S0: by_ratio(M0, S0, M, S), "swapped"),
    ("normal_kl", lambda M, S, M0, S0: by_ratio(M, S, 0, 1), "standard normal"),
    ("normal_kl", lambda *a: by_ratio(*a, unit=1), "units of S0"),
    ("normal_kl", lambda *a: by_ratio(*a, sign=-1), "wrong sign"),
    ("normal_kl", lambda *a: by_ratio(*a, one=0), "constant"),
    ("normal_kl", kl, "Add up"),
    ("normal_kl", lambda *a: kl(*a).mean(1), "Add up"),
    ("free_bits", floored(lambda K, floor: K >= 0), "not used"),
    ("free_bits", floored(lambda K, floor: K.mean(0) <= floor), "above the floor"),
    ("free_bits", floored(lambda K, floor: floor <= K), "column's mean"),
    ("free_bits", floored(lambda K, floor: K.sum(0) >= floor), "column's mean"),
    ("free_bits", floored(n=lambda M: 1), "divide by n"),
    ("free_bits", floored(slope=lambda S: S - 1 / S), "gradient for S"),
    ("importance_bound", lambda L: L.sum(1) / L.size(1), "ELBO"),
    ("importance_bound", lambda L: L.logsumexp(1), "their mean"),
    ("importance_bound", lambda L: (L.exp().sum(1) / L.size(1)).log(), "underflow"),
    ("importance_bound", lambda L: (L.T - L.amax(1)).exp().mean(0).log(), "Add back"),
    ("velocity_from_noise", lambda X, t, E: X - E, "Divide"),
    ("velocity_from_noise", lambda X, t, E: (E - X) / (1 - t), "not 1 - t"),
    ("velocity_from_noise", lambda X, t, E: E / t - X / t, "back to the noise"),
    ("velocity_from_noise", lambda X, t, E: (X - E) / t + E, "clean picture"),
    ("midpoint", midpoint(0, 0), "Euler"),
    ("midpoint", midpoint(later=0), "time has moved on by half too"),
    ("midpoint", midpoint(ahead=0), "points have not"),
    ("midpoint", midpoint(1, 1), "only half"),
    ("ideal_guess", guess(centre=lambda t: 1), "centred"),
    ("ideal_guess", guess(std=lambda t: (1 - t) ** 0.5), "twice its square"),
    ("ideal_guess", guess(std=lambda t: t), "twice its square"),
    ("ideal_guess", lambda X, t, data: t * by_distances(X, t, data), "themselves"),
    ("ideal_guess", guess(shares=unstable), "underflows"),
]


@pytest.mark.parametrize("name", RIGHT)
def test_accepts_right_answers(name):
    for answer in RIGHT[name]:
        verdict = check(name, answer)
        assert verdict and not verdict.borrowed, verdict


@pytest.mark.parametrize("name", BORROWED)
def test_notices_when_torch_does_the_work(name):
    verdict = check(name, BORROWED[name])
    assert verdict and verdict.borrowed, verdict


@pytest.mark.parametrize(("name", "answer", "words"), WRONG)
def test_names_the_mistake(name, answer, words):
    verdict = check(name, answer)
    assert not verdict
    assert words in verdict.message
