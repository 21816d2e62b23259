import pytest
import torch
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode

import scratchdl as sd
from scratchdl import layers
from tests.exercises.by_name import check


def flops_by_torch(k, d, h):
    model = sd.Sequential(
        layers.Embedding(k, d), layers.LSTM(d, h), layers.Linear(h, k)
    )
    tokens = torch.zeros(2, 3, dtype=torch.long)
    with FlopCounterMode(display=False) as counter:
        model.backprop(tokens, tokens)
    return counter.get_total_flops() / tokens.numel()


def flops(each=6, gates=4, state=1, output=1, embedding=0):
    return lambda k, d, h: (
        each * (gates * h * (d + state * h) + output * h * k + embedding * k * d)
    )


def fold_by_probing(gamma, beta, W, b):
    def both(X):
        return F.linear(gamma * X + beta, W, b)

    bias = both(torch.zeros_like(gamma))
    return (both(torch.eye(len(gamma))) - bias).T, bias


def dilated_by_autograd(X, W, G, gap):
    X, W = X.clone().requires_grad_(), W.clone().requires_grad_()
    filters = torch.cat([W.flip(0), torch.ones_like(W[:1])]).T[:, None]
    padded = F.pad(X.mT, (len(W) * gap, 0))
    A = F.conv1d(padded, filters, dilation=gap, groups=X.shape[2]).mT
    return torch.autograd.grad(A, (W, X), G)


def dilated(through=1, mean=False, later=False):
    def answer(X, W, G, gap):
        grad_W, grad_X = torch.zeros_like(W), through * G
        for t in range(X.shape[1]):
            for j, u in enumerate(range(t - gap, -1, -gap)[: len(W)]):
                grad_W[j] += (G[:, t] * X[:, u]).sum(0)
                grad_X[:, t if later else u] += W[j] * G[:, u if later else t]
        return grad_W / (len(X) if mean else 1), grad_X

    return answer


def cubic_by_svd(M, rounds):
    U, s, Vh = torch.linalg.svd(M, full_matrices=False)
    s = s / s.norm()
    for _ in range(rounds):
        s = s * (3 - s * s) / 2
    return U * s @ Vh


def cubic(a=1.5, b=-0.5, divide=True, cube=lambda X: X @ (X.T @ X)):
    def answer(M, rounds):
        X = M / M.norm() if divide else M
        for _ in range(rounds):
            X = a * X + b * cube(X)
        return X

    return answer


RIGHT = {
    "lstm_flops": [flops_by_torch, flops()],
    "fold_norm": [fold_by_probing, lambda g, s, W, b: [W @ g.diag(), b + s @ W.T]],
    "dilated_gradients": [dilated_by_autograd, dilated()],
    "cubic_iteration": [cubic_by_svd, cubic()],
}
WRONG = [
    ("lstm_flops", flops(each=2), "forward pass alone"),
    ("lstm_flops", flops(each=3), "two FLOPs"),
    ("lstm_flops", flops(gates=1), "plain RNN"),
    ("lstm_flops", flops(state=0), "previous hidden state"),
    ("lstm_flops", flops(output=0), "logits"),
    ("lstm_flops", flops(embedding=1), "looks up"),
    ("lstm_flops", lambda *case: flops()(*case) + 1, "is wrong"),
    ("fold_norm", lambda g, s, W, b: fold_by_probing(g, 0 * s, W, b), "is lost"),
    ("fold_norm", lambda g, s, W, b: fold_by_probing(g, g * s, W, b), "old W"),
    ("fold_norm", lambda g, s, W, b: fold_by_probing(g, s, W, 0 * b), "own bias"),
    ("fold_norm", lambda g, s, W, b: ((W.T * g).T, W @ s + b), "columns"),
    ("dilated_gradients", lambda X, W, G, gap: dilated()(X, W, G, 1), "not used"),
    ("dilated_gradients", dilated(later=True), "wrong way"),
    ("dilated_gradients", dilated(through=0), "straight through"),
    ("dilated_gradients", dilated(mean=True), "mean over the examples"),
    ("cubic_iteration", cubic(divide=False), "norm first"),
    ("cubic_iteration", cubic(cube=lambda X: X * X * X), "each entry"),
    ("cubic_iteration", lambda M, rounds: cubic()(M, rounds - 1), "too few"),
    ("cubic_iteration", cubic(a=2, b=-1), "is wrong"),
    ("cubic_iteration", lambda M, rounds: cubic_by_svd(M, 50), "is wrong"),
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


def test_autograd_is_not_a_derivation():
    assert check("dilated_gradients", dilated_by_autograd).borrowed
    assert not check("dilated_gradients", dilated()).borrowed
