import cmath
import math

import pytest
import torch

from tests.exercises.by_name import check


def descent_by_autograd(A, Y, lr, steps):
    W = torch.zeros(Y.shape[1], A.shape[1], requires_grad=True)
    for _ in range(steps):
        W = W - lr * torch.autograd.grad((A @ W.T - Y).square().sum(), W)[0]
    return W


def descent(A, Y, lr, steps):
    W = torch.zeros(len(Y.T), len(A.T))
    for _ in range(steps):
        W -= 2 * lr * sum(torch.outer(W @ a - y, a) for a, y in zip(A, Y, strict=True))
    return W


def waves(wave=math.cos, turn=math.tau, sign=-1):
    def answer(a, b, p, frequencies):
        angles = [turn * (a + b + sign * c) / p for c in range(p)]
        return [sum(wave(f * angle) for f in frequencies) for angle in angles]

    return answer


def waves_by_complex_numbers(a, b, p, frequencies):
    roots = [cmath.exp(2j * math.pi * f / p) for f in frequencies]
    return [sum(z**a * z**b / z**c for z in roots).real for c in range(p)]


def hessian_by_autograd(X, v):
    def loss(w):
        return (X @ w - 1).square().mean()

    _, product = torch.autograd.functional.hvp(loss, torch.zeros_like(v), v)
    return product, product @ v / v.norm() ** 2


def hessian(factor=2, mean=True, power=2):
    def answer(X, v):
        H = factor * X.T @ X / (len(X) if mean else 1)
        return H @ v, (v @ H @ v / v.norm() ** power).item()

    return answer


DESCENT = "descent_from_zero"
RIGHT = [
    (DESCENT, descent),
    ("wave_logits", waves()),
    ("wave_logits", waves_by_complex_numbers),
    ("hessian_product", hessian()),
]
WRONG = [
    (DESCENT, lambda A, Y, lr, n: descent(A, Y, lr / 2, n), "factor of 2"),
    (DESCENT, lambda A, Y, lr, n: descent(A, Y, lr / len(A), n), "for a mean"),
    (DESCENT, lambda A, Y, lr, n: descent(A, Y, -lr, n), "uphill"),
    (DESCENT, lambda A, Y, lr, n: descent(A, Y, lr, 1), "one step only"),
    (DESCENT, lambda A, Y, lr, n: 2 * n * lr * Y.T @ A, "first gradient"),
    (DESCENT, lambda A, Y, lr, n: (A.pinverse() @ Y).T, "is wrong"),
    ("wave_logits", lambda a, b, p, fs: waves()(a, b, p, fs[:1]), "only the first"),
    ("wave_logits", lambda *c: torch.tensor(waves()(*c)) / len(c[3]), "mean"),
    ("wave_logits", waves(sign=1), "Subtract c"),
    ("wave_logits", waves(turn=math.pi), "full turn"),
    ("wave_logits", waves(wave=math.sin), "sine"),
    ("wave_logits", lambda a, b, p, fs: torch.eye(p)[(a + b) % p], "is wrong"),
    ("hessian_product", hessian(factor=1), "is 2"),
    ("hessian_product", hessian(mean=False), "their mean"),
    ("hessian_product", hessian(power=0), "must not depend"),
    ("hessian_product", hessian(power=1), "twice"),
]


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_accepts_right_answers(name, answer):
    assert check(name, answer).message == "Correct."


@pytest.mark.parametrize(
    ("name", "answer"),
    [(DESCENT, descent_by_autograd), ("hessian_product", hessian_by_autograd)],
)
def test_autograd_agrees_but_is_not_the_learners_work(name, answer):
    verdict = check(name, answer)
    assert verdict and verdict.borrowed


@pytest.mark.parametrize(("name", "answer", "words"), WRONG)
def test_names_the_mistake(name, answer, words):
    verdict = check(name, answer)
    assert not verdict
    assert words in verdict.message
