import pytest
import torch
from torch.nn import functional as F

from tests.exercises.by_name import check


def total(N):
    return N.sum(1, keepdim=True)


def as_a_mixture(N, P, alpha):
    trust = total(N) / (total(N) + alpha)
    return trust * N / total(N).clamp(min=1) + (1 - trust) * P


def by_bayes(P, before, after):
    chances = [P[before, c] * P[c, after] for c in range(len(P))]
    return [float(chance / (P @ P)[before, after]) for chance in chances]


def shares(weights):
    return F.normalize(weights, p=1, dim=0)


def by_autograd(Z, y, tau):
    tau = torch.tensor(tau, requires_grad=True)
    return torch.autograd.grad(F.cross_entropy(Z / tau, y), tau)[0]


def slope(factor=lambda n, tau: 1 / (n * tau**2), heat=lambda tau: tau):
    def answer(Z, y, tau):
        expected = ((Z / heat(tau)).softmax(1) * Z).sum(1)
        return (Z[range(len(y)), y] - expected).sum().item() * factor(len(y), tau)

    return answer


RIGHT = {
    "fall_back": [as_a_mixture, lambda N, P, a: (N + a * P) / (total(N) + a)],
    "fill_gap": [by_bayes, lambda P, a, b: (P[a].log() + P.T[b].log()).softmax(0)],
    "temperature_slope": [by_autograd, slope()],
}
WRONG = [
    ("fall_back", lambda N, P, a: P.clone(), "not used"),
    ("fall_back", lambda N, P, a: F.normalize(N + a, p=1), "evenly"),
    ("fall_back", lambda N, P, a: (N + a / len(N.T)) / (total(N) + a), "evenly"),
    ("fall_back", lambda N, P, a: (N + a * P) / total(N), "divisor"),
    ("fall_back", lambda N, P, a: (N + a * P) / total(N + a), "in all"),
    ("fall_back", lambda N, P, a: a * P + N, "are counts"),
    ("fall_back", lambda N, P, a: F.normalize(N + a * P, p=1, dim=0), "columns"),
    ("fall_back", lambda N, P, a: (N + a * P) / (N.sum(1) + a), "keepdim"),
    ("fill_gap", lambda P, a, b: shares(P[a]), "only the letter before"),
    ("fill_gap", lambda P, a, b: P[a] * P.T[b], "do not add up"),
    ("fill_gap", lambda P, a, b: shares(P[a] * P[b]), "in a column"),
    ("fill_gap", lambda P, a, b: shares(P[a] + P.T[b]), "multiply"),
    ("fill_gap", lambda P, a, b: by_bayes(P.T, a, b), "backwards"),
    ("temperature_slope", slope(lambda n, tau: -1 / (n * tau**2)), "sign"),
    ("temperature_slope", slope(lambda n, tau: 1 / tau**2), "their mean"),
    ("temperature_slope", slope(lambda n, tau: 1 / (n * tau)), "square"),
    ("temperature_slope", slope(lambda n, tau: -1 / n), "slope in 1 / tau"),
    ("temperature_slope", slope(heat=lambda tau: 1), "at this temperature"),
]


@pytest.mark.parametrize("name", RIGHT)
def test_accepts_right_answers(name):
    for answer in RIGHT[name]:
        verdict = check(name, answer)
        assert verdict, verdict


@pytest.mark.parametrize(("name", "answer", "words"), WRONG)
def test_names_the_mistake(name, answer, words):
    verdict = check(name, answer)
    assert not verdict
    assert words in verdict.message
