import pytest
import torch
from sklearn.metrics import accuracy_score

from scratchdl import exercises


def by_weighting_each_example(counts, shares):
    truth, answers = torch.ones_like(counts).nonzero().T
    weights = counts[truth, answers] * (shares / counts.sum(dim=1))[truth]
    return accuracy_score(truth.numpy(), answers.numpy(), sample_weight=weights.numpy())


def when_sure(is_sure=lambda p, label, t: max(p) >= t, count=len):
    def answer(P, y, threshold):
        pairs = zip(P.tolist(), y.tolist(), strict=True)
        right = [p.index(max(p)) == n for p, n in pairs if is_sure(p, n, threshold)]
        return len(right) / len(y), sum(right) / (count(right) or len(y))

    return answer


def anchor(penalty=lambda D: D.square().sum() / 2, factor=1):
    def answer(W, W_start, strength):
        W = W.clone().requires_grad_()
        total = strength * penalty(W - W_start)
        return total.detach(), factor * torch.autograd.grad(total, W)[0]

    return answer


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("expected_accuracy", by_weighting_each_example),
        ("when_sure", when_sure()),
        ("anchor_penalty", anchor()),
    ],
)
def test_accepts_right_answers(name, answer):
    verdict = getattr(exercises, f"check_{name}")(answer)
    assert verdict, verdict


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("expected_accuracy", lambda C, s: (C.diag() / C.sum(1)).mean(), "equally"),
        ("expected_accuracy", lambda C, s: s @ (C.diag() / C.sum(0)), "columns"),
        ("expected_accuracy", lambda C, s: s @ (C.diag() / C.sum()), "all the"),
        ("expected_accuracy", lambda C, s: (s * C.diag() / C.sum(1)).mean(), "a sum"),
        ("when_sure", when_sure(count=lambda right: 0), "answered or not"),
        ("when_sure", when_sure(lambda p, label, t: p[label] >= t), "know the label"),
        ("when_sure", when_sure(lambda p, label, t: max(p) > t), "equal to"),
        ("anchor_penalty", anchor(factor=-1), "sign"),
        ("anchor_penalty", anchor(factor=2), "cancels"),
        ("anchor_penalty", anchor(lambda D: D.square().sum()), "half is missing"),
    ],
)
def test_names_the_mistake(name, answer, words):
    verdict = getattr(exercises, f"check_{name}")(answer)
    assert not verdict
    assert words in verdict.message
