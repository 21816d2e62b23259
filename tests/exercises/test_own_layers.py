"""The checkers in own_layers.py and regularising.py."""

import pytest
import torch
from torch.nn import functional as F

from tests.exercises.by_name import check


def with_gradient(loss):
    """torch's autograd gives the gradient of this loss for its first argument."""

    def answer(Z, *rest):
        Z = Z.clone().requires_grad_()
        value = loss(Z, *rest)
        return value, torch.autograd.grad(value, Z)[0]

    return answer


def scaled(answer, for_loss=lambda n, k: 1, for_gradient=lambda n, k: 1):
    def wrong(Z, *rest):
        value, G = answer(Z, *rest)
        return for_loss(*Z.shape) * value, for_gradient(*Z.shape) * G

    return wrong


def prelu(for_input=None, for_slope=None):
    class PReLU:
        def __init__(self, slope):
            self.slope = slope

        def forward(self, X, *, training):
            return F.prelu(X, self.slope), X

        def backward(self, G, X):
            by_torch = torch.autograd.functional.vjp(F.prelu, (X, self.slope), G)[1]
            self.slope.grad = for_slope(G, X) if for_slope else by_torch[1]
            return for_input(G, X, self.slope) if for_input else by_torch[0]

    return PReLU


def softmax_layer(rule):
    class Softmax:
        def forward(self, X, *, training):
            return X.softmax(1), X.softmax(1)

        def backward(self, G, A):
            return rule(G, A)

    return Softmax


def by_jacobian(G, A):
    return torch.stack([g @ (a.diag() - a.outer(a)) for g, a in zip(G, A, strict=True)])


class AddingUp(prelu()):
    def backward(self, G, X):
        before = 0 if self.slope.grad is None else self.slope.grad
        grad_X = super().backward(G, X)
        self.slope.grad += before
        return grad_X


class NoCache:
    def forward(self, X, *, training):
        return X


huber = with_gradient(lambda Z, Y, w: F.huber_loss(Z, Y, "sum", w) / len(Z))
bce = with_gradient(
    lambda Z, Y: F.binary_cross_entropy_with_logits(Z, Y, reduction="sum") / len(Z)
)
l1 = with_gradient(lambda W, s: s * W.norm(1))
smoothed = with_gradient(lambda Z, y, s: F.cross_entropy(Z, y, label_smoothing=s))


def huber_with(gradient):
    return lambda Z, Y, w: (huber(Z, Y, w)[0], gradient(Z - Y, w) / len(Z))


def bce_with(costs):
    return lambda Z, Y: (costs(Z, Y).sum() / len(Z), bce(Z, Y)[1])


def l1_with(gradient):
    return lambda W, s: (l1(W, s)[0], gradient(W, s))


def against(targets):
    def loss(Z, y, share):
        n, k = Z.shape
        Y = targets(F.one_hot(y, k), share, k)
        return F.cross_entropy(Z, Y), (Z.softmax(1) - Y) / n

    return loss


def max_norm(norm, most=1):
    return lambda W, limit: W * (limit / norm(W)).clamp(max=most)


RIGHT = {
    "prelu": prelu(),
    "softmax_layer": softmax_layer(by_jacobian),
    "huber": huber,
    "binary_cross_entropy": bce,
    "l1_penalty": l1,
    "max_norm": lambda W, limit: W.renorm(2, 0, limit),
    "smoothed_loss": smoothed,
}
WRONG = [
    ("prelu", AddingUp, "second time"),
    (
        "softmax_layer",
        softmax_layer(lambda G, A: A.mul_(G - (G * A).sum(1, True))),
        "second time",
    ),
    ("prelu", prelu(lambda G, X, s: G * (X > 0)), "ReLU's way back"),
    ("prelu", prelu(lambda G, X, s: G.where(F.prelu(X, s) > 0, s * G)), "sign of the"),
    ("prelu", prelu(for_slope=lambda G, X: (G * X).sum(0)), "counts positive"),
    ("prelu", prelu(for_slope=lambda G, X: -(G * (-X).relu()).mean(0)), "is a mean"),
    ("prelu", prelu(for_slope=lambda G, X: (G * (X < 0)).sum(0)), "lacks the rate"),
    ("prelu", prelu(for_slope=lambda G, X: None), "must set self.slope.grad"),
    ("prelu", prelu(for_slope=lambda G, X: G[0]), "slope.grad is wrong"),
    ("prelu", prelu()(torch.ones(2)), "class itself"),
    ("softmax_layer", softmax_layer(lambda G, A: G * (A - A * A)), "own output"),
    ("softmax_layer", softmax_layer(lambda G, A: A * (G - (G * A).sum())), "batch"),
    ("softmax_layer", softmax_layer(lambda G, A: A * (G - (G * A).sum(0))), "down"),
    ("softmax_layer", softmax_layer(lambda G, A: A * (G - (G * A).sum(1))), "keepdim"),
    ("softmax_layer", softmax_layer(lambda G, A: A * (G - G.sum(1, True))), "G alone"),
    ("softmax_layer", NoCache, "and a cache"),
    ("huber", lambda Z, Y, w: huber(Z, Y, 1e9), "parabola everywhere"),
    ("huber", huber_with(lambda e, w: e.where(e.abs() <= w, e.sign())), "not 1"),
    ("huber", huber_with(lambda e, w: e.where(e.abs() <= w, w)), "lost its sign"),
    ("huber", scaled(huber, for_gradient=lambda n, k: n), "lacks the loss's 1/n"),
    ("huber", scaled(huber, lambda n, k: n, lambda n, k: n), "1/n is missing"),
    ("huber", with_gradient(lambda Z, Y, w: F.huber_loss(Z, Y, delta=w)), "number of"),
    ("huber", scaled(huber, for_loss=lambda n, k: 1 / k), "over every entry"),
    ("huber", scaled(huber, for_gradient=lambda n, k: -1), "sign is flipped"),
    (
        "binary_cross_entropy",
        bce_with(
            lambda Z, Y: -Y * Z.sigmoid().log() - (1 - Y) * (-Z.sigmoid()).log1p()
        ),
        "log of 0",
    ),
    (
        "binary_cross_entropy",
        bce_with(lambda Z, Y: (1 + Z.exp()).log() - Y * Z),
        "overflows",
    ),
    (
        "binary_cross_entropy",
        lambda Z, Y: (bce(Z, Y)[0], bce(Z, Y)[1] * Z.sigmoid() * (-Z).sigmoid()),
        "sigmoid's slope",
    ),
    ("l1_penalty", with_gradient(lambda W, s: s * W.norm() ** 2 / 2), "not square"),
    ("l1_penalty", l1_with(lambda W, s: s * W), "weight decay's gradient"),
    ("l1_penalty", l1_with(lambda W, s: W.sign()), "lacks the strength"),
    ("l1_penalty", l1_with(lambda W, s: s * W.abs() / W), "0 by 0"),
    ("l1_penalty", l1_with(lambda W, s: s - 2 * s * (W < 0)), "zero already"),
    ("l1_penalty", scaled(l1, for_loss=lambda n, k: 1 / (n * k)), "not a mean"),
    ("max_norm", lambda W, limit: W.clip(-limit, limit), "each weight alone"),
    ("max_norm", max_norm(lambda W: W.norm(2, 1, True), torch.inf), "stretches"),
    ("max_norm", lambda W, limit: W.renorm(2, 1, limit), "the columns"),
    ("max_norm", max_norm(torch.norm), "whole matrix"),
    ("max_norm", max_norm(lambda W: (W * W).sum(1, True)), "square root"),
    ("max_norm", max_norm(lambda W: W.norm(dim=1)), "keepdim"),
    ("max_norm", max_norm(lambda W: (W * W).sum(1).sqrt()), "keepdim"),
    ("smoothed_loss", lambda Z, y, s: smoothed(Z, y, 0), "still one-hot"),
    (
        "smoothed_loss",
        lambda Z, y, s: (smoothed(Z, y, s)[0], smoothed(Z, y, 0)[1]),
        "its gradient still",
    ),
    (
        "smoothed_loss",
        lambda Z, y, s: (smoothed(Z, y, 0)[0], smoothed(Z, y, s)[1]),
        "the loss still",
    ),
    (
        "smoothed_loss",
        against(lambda Y, s, k: torch.where(Y == 1, 1 - s, s / (k - 1))),
        "wrong classes only",
    ),
    ("smoothed_loss", against(lambda Y, s, k: Y + s / k), "more than 1"),
]


@pytest.mark.parametrize("name", RIGHT)
def test_agrees_with_torch(name):
    verdict = check(name, RIGHT[name])
    assert verdict, verdict


def test_a_softmax_layer_may_take_its_forward_pass_ready_made():
    assert check("softmax_layer", RIGHT["softmax_layer"]).message == "Correct."


@pytest.mark.parametrize(("name", "answer", "words"), WRONG)
def test_names_the_mistake(name, answer, words):
    verdict = check(name, answer)
    assert not verdict
    assert words in verdict.message
