"""What holds for every checker: no false advice, and no false accusation."""

import itertools
import math
import re
import sys

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

import scratchdl as sd
from scratchdl import exercises
from scratchdl.course.exercises import _layers
from scratchdl.course.exercises._marking import mark

NO_ADVICE = "\nSmallest failing input:\n"
every_checker = pytest.mark.parametrize(
    "check", [check for name, check in vars(exercises).items() if name[:6] == "check_"]
)


def zeros(*case):
    return 0 * case[0]


class ZeroLayer:
    def __init__(self, slope=None):
        self.slope = slope

    def forward(self, X, *, training):
        return 0 * X, None

    def backward(self, G, cache):
        if self.slope is not None:
            self.slope.grad = 0 * self.slope
        return 0 * G


UNRELATED = [
    lambda *_: 0,
    lambda *_: 1.0,
    lambda *_: (0, 0),
    lambda *_: math.nan,
    lambda *_: 1 / 0,
    lambda *_: torch.ones(2) + torch.ones(3),
    zeros,
    lambda *case: (zeros(*case), zeros(*case)),
    lambda *case: (zeros(*case), [zeros]),
    lambda *case: (zeros(*case), [zeros, zeros]),
    lambda *case: case[0].argmin(dim=-1),
    lambda *case: case[0] != case[-1],
    ZeroLayer,
]


@every_checker
def test_an_unrelated_answer_gets_no_advice(check):
    for number, answer in enumerate(UNRELATED):
        verdict = check(answer)
        assert not verdict
        says_only_the_form = "A rule is a function of G" in verdict.message
        assert NO_ADVICE in verdict.message or says_only_the_form, (number, verdict)


@every_checker
def test_an_unfinished_answer_gets_a_verdict_too(check):
    def untouched(*_):
        raise NotImplementedError

    assert "Write your answer" in check(untouched).message
    assert "raised ZeroDivisionError" in check(lambda *_: 1 / 0).message
    assert "without calling it" in check(torch.ones(1)).message
    assert not check(lambda *_: None)


def tripled(value):
    if isinstance(value, tuple | list):
        return tuple(map(tripled, value))
    return 3 * value


@every_checker
def test_a_constant_factor_is_named(check, monkeypatch):
    def mark_tripled(answer, solution, *rest, **options):
        verdict = mark(lambda *c: tripled(solution(*c)), solution, *rest, **options)
        assert " is 3 times what it should be." in verdict.message
        raise StopIteration

    for module in sys.modules[check.__module__], _layers:
        monkeypatch.setattr(module, "mark", mark_tripled, raising=False)
    with pytest.raises(StopIteration):
        check(lambda *_: 1 / 0)


def test_a_factor_in_one_part_is_named_with_that_part():
    verdict = exercises.check_l1_penalty(
        lambda W, s: (s * W.abs().sum(), 2 * s * W.sign())
    )
    assert verdict.message == "Not yet. The gradient is 2 times what it should be."


@every_checker
def test_a_docstring_shows_no_equation_and_no_right_answer(check):
    assert not re.findall(r"\$\$|Correct\.|are right|\bTrue\n", check.__doc__)


def test_no_mix_of_slips_in_accuracy_is_taken_for_another():
    named = {
        ("argmax", 1, False, "eq", "mean"): "Correct.",
        ("argmax", 1, False, "eq", "sum"): "count",
        ("argmax", 0, False, "eq", "mean"): "wrong axis",
        ("argmax", None, False, "eq", "mean"): "whole matrix",
        ("argmax", None, True, "eq", "mean"): "whole matrix",
        ("argmax", 0, True, "eq", "mean"): "wrong axis",
        ("argmax", 1, True, "eq", "mean"): "Drop keepdim",
        ("amax", 1, False, "eq", "mean"): "its position",
    }
    for steps in itertools.product(
        ["argmax", "argmin", "amax", "amin"],
        [1, 0, None],
        [False, True],
        ["eq", "ne"],
        ["mean", "sum"],
    ):

        def answer(P, y, steps=steps):
            pick, dim, keepdim, compare, reduce = steps
            picked = getattr(P, pick)(dim=dim, keepdim=keepdim)
            return getattr(getattr(picked, compare)(y).float(), reduce)()

        message = exercises.check_accuracy(answer).message
        assert named.get(steps, NO_ADVICE) in message, (steps, message)


def test_a_mistake_that_explains_only_some_cases_is_not_named():
    cases = [(torch.tensor([2.0, 3.0]),), (torch.tensor([2.0]),), (torch.tensor(1.0),)]
    mistakes = {"You double.": lambda x: 2 * x}
    assert "double" in mark(lambda x: x + x, torch.sqrt, cases, mistakes).message
    assert mark(lambda x: x * x, torch.sqrt, cases, mistakes).message == (
        "Not yet. The result is wrong.\n"
        "Smallest failing input:\n"
        "  x = [2]\n"
        "Expected: [1.4142]\n"
        "Yours:    [4]"
    )


def test_a_difference_is_shown_even_inside_a_large_tensor():
    def answer(X):
        return X.index_put((torch.tensor(4), torch.tensor(5)), torch.tensor(7.0))

    verdict = mark(answer, torch.abs, [(torch.ones(9, 9),)], {})
    assert "is 7 at [4, 5], not 1." in verdict.message


SHIFTS = [
    lambda Z: Z,
    lambda Z: Z - Z.max(),
    lambda Z: Z - Z.max(1).values,
    lambda Z: Z - Z.max(1, keepdim=True)[0],
]


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_wrong_sum_in_softmax_is_named_however_it_is_shifted(shift):
    def verdict(**axes):
        answer = lambda Z: shift(Z).exp() / shift(Z).exp().sum(**axes)  # noqa: E731
        return exercises.check_softmax(answer).message

    assert "whole batch's sum" in verdict()
    assert "keepdim" in verdict(dim=1)


def test_a_missing_keepdim_is_named_where_it_only_raises():
    cases = [(torch.arange(6.0).view(2, 3),)]

    def verdict(answer):
        return mark(answer, lambda X: X - X.mean(1, True), cases, {}).message

    assert "keepdim" in verdict(lambda X: X - X.mean(1))
    assert "keepdim" in verdict(lambda X: X - torch.sum(X, axis=-1) / 3)
    assert NO_ADVICE in verdict(lambda X: X + X.mean(1))


def by_optimizer(theta, v, g, lr, mu):
    theta = theta.clone()
    theta.grad = g
    optimizer = torch.optim.SGD([theta], lr=lr, momentum=mu)
    optimizer.state[theta]["momentum_buffer"] = v = v.clone()
    optimizer.step()
    return theta, v


def by_backward(X, G):
    X = X.clone().requires_grad_()
    A = F.layer_norm(X, X.shape[1:])
    (A * G).sum().backward()
    return A.detach(), X.grad


def with_softmax_rule(value):
    return lambda Z: (value(Z), [lambda G: G * Z.softmax(1)])


def shifted_for_torch(Z):
    top = Z.amax(1, True)
    return top + torch.logsumexp(Z - top, 1, True)


def half_by_torch(Z, Y):
    costs = F.binary_cross_entropy_with_logits(Z, Y, reduction="none")
    return costs.sum() / len(Z), (Z.sigmoid() - Y) / len(Z)


def pooled_by_torch(X, G):
    return F.avg_pool2d(X, 2), torch.kron(G, torch.ones(1, 1, 2, 2)) / 4


def relu_by_backward(G, Z):
    Z = Z.clone().requires_grad_()
    Z.relu().backward(G)
    return Z.grad


def by_our_layer(X, G):
    layer = sd.layers.LayerNorm(X.shape[1])
    A, cache = layer.forward(X, training=True)
    return A, layer.backward(G, cache)


def by_our_optimizer(theta, v, g, lr, mu):
    theta = theta.clone()
    theta.grad = v = mu * v + g
    sd.SGD([theta], lr=lr).step()
    return theta, v


def clipped_by_torch(grad_W, grad_b, limit):
    W, b = torch.zeros_like(grad_W), torch.zeros_like(grad_b)
    W.grad, b.grad = grad_W.clone(), grad_b.clone()
    nn.utils.clip_grad_norm_([W, b], limit)
    return W.grad, b.grad


def smoothed(loss):
    def answer(Z, y, share):
        Y = (1 - share) * F.one_hot(y, Z.shape[1]) + share / Z.shape[1]
        return loss(Z, y, Y, share), (Z.softmax(1) - Y) / len(Z)

    return answer


def huber_by_torch(Z, Y, width):
    loss = F.huber_loss(Z, Y, reduction="sum", delta=width)
    return loss / len(Z), (Z - Y).clamp(-width, width) / len(Z)


def padded_by_torch(Q, K, V, lengths):
    sees = torch.arange(Q.shape[1]) < lengths[:, None, None]
    return F.scaled_dot_product_attention(Q, K, V, sees)


def by_torch_and_tested(Z):
    P = Z.softmax(1)
    assert torch.allclose(P.sum(1), torch.ones(len(Z)))
    return P


BORROWED = [
    ("relu_backward", relu_by_backward, "autograd"),
    ("relu_backward", lambda G, Z: torch.func.vjp(F.relu, Z)[1](G)[0], "vjp"),
    ("sigmoid_derivative", torch.func.grad(lambda z: z.sigmoid().sum()), "autograd"),
    ("layer_norm", by_our_layer, "scratchdl's LayerNorm"),
    ("momentum_step", by_our_optimizer, "scratchdl's SGD"),
    ("gradient_clipping", clipped_by_torch, "clip_grad_norm_"),
    ("huber", huber_by_torch, "huber_loss"),
    ("padded_attention", padded_by_torch, "scaled_dot_product_attention"),
    ("softmax", by_torch_and_tested, "torch's softmax"),
    (
        "smoothed_loss",
        smoothed(lambda Z, y, Y, share: F.cross_entropy(Z, y, label_smoothing=share)),
        "label_smoothing",
    ),
    ("log_sum_exp", with_softmax_rule(lambda Z: Z.logsumexp(1, True)), "logsumexp"),
    ("log_sum_exp", with_softmax_rule(lambda Z: Z.logsumexp(1)[:, None]), "logsumexp"),
    ("log_sum_exp", with_softmax_rule(shifted_for_torch), "logsumexp"),
    ("softmax", lambda Z: torch.special.softmax(Z, 1), "torch's softmax"),
    ("softmax", lambda Z: (Z - Z.amax(1, True)).softmax(1), "torch's softmax"),
    ("binary_cross_entropy", half_by_torch, "binary_cross_entropy_with_logits"),
    ("average_pool", pooled_by_torch, "avg_pool2d"),
    ("softmax", sd.softmax, "scratchdl's softmax"),
    ("softmax", lambda Z: sd.softmax(Z.double()).float(), "scratchdl's softmax"),
    ("softmax", lambda Z: torch.softmax(Z, 1), "torch's softmax"),
    ("softmax", lambda Z: Z.softmax(dim=-1), "torch's softmax"),
    ("softmax", nn.Softmax(dim=1), "torch's softmax"),
    ("cross_entropy", F.cross_entropy, "torch's cross_entropy"),
    ("cross_entropy", lambda Z, y: sd.cross_entropy(Z, y).item(), "scratchdl's"),
    ("cross_entropy", lambda Z, y: sd.CrossEntropy().forward(Z, y)[0], "CrossEntropy"),
    ("accuracy", lambda P, y: sd.count_correct(P, y) / len(y), "count_correct"),
    ("sigmoid_derivative", lambda z: sd.sigmoid_derivative(sd.sigmoid(z)), "_deriv"),
    ("cosine_schedule", lambda lr, i, n: lr * sd.cosine_decay(i / n), "cosine_decay"),
    ("max_norm", lambda W, limit: W.renorm(2, 0, limit), "torch's renorm"),
    ("momentum_step", by_optimizer, "torch's SGD"),
    ("layer_norm", by_backward, "layer_norm"),
]


@pytest.mark.parametrize(("name", "answer", "words"), BORROWED)
def test_an_answer_that_only_calls_a_library_is_told_so(name, answer, words):
    verdict = getattr(exercises, f"check_{name}")(answer)
    assert words in verdict.message and "Write it yourself" in verdict.message
    assert verdict  # its values are right, and programs rely on that
    assert verdict.borrowed


def test_a_verdict_is_not_borrowed_unless_it_says_so():
    assert not exercises.Verdict(True, "Correct.").borrowed
    assert not exercises.check_softmax(lambda Z: Z.softmax(0)).borrowed


def measured(function, X, G, eps=1e-6):
    """The gradient for X of the sum of G * function(X), an entry at a time."""
    X, grad = X.double().clone(), torch.zeros_like(X)
    for index in np.ndindex(*X.shape):
        X[index] += eps
        above = (G * function(X)).sum().item()
        X[index] -= 2 * eps
        grad[index] = (above - (G * function(X)).sum().item()) / (2 * eps)
        X[index] += eps
    return grad


def normalised(X):
    return (X - X.mean(1, True)) / (X.var(1, False, True) + 1e-5).sqrt()


def as_in_the_first_tutorial(x, y, p, w, b):
    def loss(p, w, b):
        return ((p * x**2 + w * x + b - y) ** 2).mean().item()

    return (
        (loss(p + 0.01, w, b) - loss(p - 0.01, w, b)) / 0.02,
        (loss(p, w + 0.01, b) - loss(p, w - 0.01, b)) / 0.02,
        (loss(p, w, b + 0.01) - loss(p, w, b - 0.01)) / 0.02,
    )


def one_rule_measured(A, B):
    return A / B, [lambda G: G / B, lambda G: measured(lambda B: A / B, B, G)]


def centred(z, eps=1e-4):
    return (sd.sigmoid(z.double() + eps) - sd.sigmoid(z.double() - eps)) / (2 * eps)


def one_sided(z):
    return ((z.double() + 1e-7).sigmoid() - z.double().sigmoid()) / 1e-7


NUDGED = [
    ("parabola_gradient", as_in_the_first_tutorial),
    ("sigmoid_derivative", centred),
    ("sigmoid_derivative", one_sided),
    ("relu_backward", lambda G, Z: measured(torch.relu, Z, G)),
    ("layer_norm", lambda X, G: (normalised(X), measured(normalised, X, G))),
    ("divide", one_rule_measured),
]


@pytest.mark.parametrize(("name", "answer"), NUDGED)
def test_a_gradient_that_is_only_measured_is_told_so(name, answer):
    verdict = getattr(exercises, f"check_{name}")(answer)
    assert verdict and verdict.borrowed and "nudging" in verdict.message


def test_looking_for_nudges_does_not_trap_a_loop_of_small_steps():
    def answer(x):
        while x < 50:
            x = x + 1
        return x

    assert mark(answer, lambda x: 50, [(torch.tensor(0.0),)], {}).message == "Correct."


@pytest.mark.parametrize(
    ("cache", "answer"),
    [
        ({"A": torch.ones(2)}, lambda cache: cache["A"].mul_(2)),
        ({"A": torch.ones(2)}, lambda cache: 2 * cache.pop("A")),
        ([torch.ones(2)], lambda cache: 2 * cache.pop()),
    ],
)
def test_an_answer_may_not_use_up_its_cache(cache, answer):
    verdict = mark(answer, lambda cache: torch.full((2,), 2), [(cache,)], {})
    assert "changed its input" in verdict.message


def softmax(Z):
    E = (Z - Z.amax(1, True)).exp()
    return E / E.sum(1, True)


def compared_with_torch(Z):
    assert torch.allclose(softmax(Z), F.softmax(Z, 1))
    return softmax(Z)


def compared_with_autograd(G, Z):
    mine, Z = G * (Z > 0), Z.clone().requires_grad_()
    Z.relu().backward(G)
    assert torch.equal(mine, Z.grad)
    return mine


class OwnModule(nn.Module):
    def forward(self, Z):
        return softmax(Z)


def cosine_decay(done):
    return (1 + math.cos(math.pi * done)) / 2


def compared_with_a_nudge(z):
    mine = z.sigmoid() * (-z).sigmoid()
    print(torch.allclose(mine.double(), centred(z)))
    return mine


def compared_with_logsumexp(Z):
    mine = Z.amax(1, True) - softmax(Z).amax(1, True).log()
    print(mine - Z.logsumexp(1, True))
    return mine


def by_loops(X, P, Y):
    grad = torch.zeros(P.shape[1], X.shape[1])
    for i, j, q in np.ndindex(*P.shape, X.shape[1]):
        grad[j, q] += (P[i, j] - Y[i, j]) * X[i, q] / len(X)
    return grad


def turned_by_hand(G, W):
    return F.conv2d(G, W.flip(2, 3).transpose(0, 1), padding=W.shape[-1] - 1)


def by_tensors(f, x, eps):
    x = torch.tensor(x, dtype=torch.float64)
    return (f(x + eps) - f(x - eps)) / (2 * eps)


def compared_with_our_schedule(lr, step, steps):
    mine = cosine_decay(step / steps)
    assert math.isclose(mine, sd.cosine_decay(step / steps), abs_tol=1e-9)
    return lr * mine


def compared_with_our_count(P, y):
    print(sd.count_correct(P, y))
    return (P.argmax(1) == y).float().mean().item()


HONEST = [
    ("cosine_schedule", compared_with_our_schedule),
    ("accuracy", compared_with_our_count),
    ("smoothed_loss", smoothed(lambda Z, y, Y, share: F.cross_entropy(Z, Y))),
    ("sigmoid_derivative", lambda z: z.sigmoid() - z.sigmoid() ** 2),
    ("sigmoid_derivative", compared_with_a_nudge),
    ("log_sum_exp", with_softmax_rule(compared_with_logsumexp)),
    ("weight_gradient", by_loops),
    ("input_gradient", turned_by_hand),
    ("finite_difference", by_tensors),
    ("cross_entropy", lambda Z, y: (Z.logsumexp(1) - Z[range(len(y)), y]).mean()),
    ("cross_entropy", lambda Z, y: F.nll_loss(Z - Z.logsumexp(1, True), y)),
    ("softmax", softmax),
    ("softmax", compared_with_torch),
    ("softmax", nn.Sequential(OwnModule())),
    ("relu_backward", compared_with_autograd),
    ("relu_backward", lambda G, Z: G * sd.relu_derivative(sd.relu(Z))),
    ("cross_entropy", lambda Z, y: -sd.log_softmax(Z)[range(len(y)), y].mean()),
    ("sigmoid_derivative", lambda z: z.sigmoid() * (1 - sd.sigmoid(z))),
    ("sigmoid_derivative", lambda z: (a := np.asarray(sd.sigmoid(z))) * (1 - a)),
    ("bias_gradient", sum),
    ("bias_gradient", lambda delta: delta.sum(0)),
    ("cosine_schedule", lambda lr, i, n: lr * cosine_decay(i / n)),
]


@pytest.mark.parametrize(("name", "answer"), HONEST)
def test_an_answer_that_does_its_own_work_is_simply_correct(name, answer):
    verdict = getattr(exercises, f"check_{name}")(answer)
    assert verdict == exercises.Verdict(True, "Correct.", borrowed=False)
