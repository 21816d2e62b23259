import pytest
import torch
from torch.nn import functional as F

from tests.exercises.by_name import check


def torch_rmsprop(theta, v, g, lr, beta):
    theta, v = theta.clone(), v.clone()
    theta.grad = g
    optimizer = torch.optim.RMSprop([theta], lr=lr, alpha=beta)
    optimizer.state[theta] = {"step": torch.tensor(0.0), "square_avg": v}
    optimizer.step()
    return theta, v


def torch_clip(grad_W, grad_b, limit):
    W, b = torch.zeros_like(grad_W), torch.zeros_like(grad_b)
    W.grad, b.grad = grad_W.clone(), grad_b.clone()
    torch.nn.utils.clip_grad_norm_([W, b], limit)
    return W.grad, b.grad


def with_gradient(forward):
    def answer(X, G):
        X = X.clone().requires_grad_()
        A = forward(X)
        return A, torch.autograd.grad(A, X, G)[0]

    return answer


def rmsprop(
    mean=lambda v, g, beta: beta * v + (1 - beta) * g * g,
    divisor=lambda old, new: new.sqrt() + 1e-8,
):
    def answer(theta, v, g, lr, beta):
        new = mean(v, g, beta)
        return theta - lr * g / divisor(v, new), new

    return answer


def norm(W, b):
    return (W.square().sum() + b.square().sum()).sqrt()


def clip(size=norm, most=1):
    def answer(W, b, limit):
        factor = (limit / size(W, b)).clamp(max=most)
        return factor * W, factor * b

    return answer


def layer_norm(dim=1, eps=1e-5, constant=()):
    def forward(X):
        m, s2 = X.mean(dim, True), X.var(dim, correction=0, keepdim=True)
        m = m.detach() if "mean" in constant else m
        s2 = s2.detach() if "spread" in constant else s2
        return (X - m) / (s2 + eps).sqrt()

    return with_gradient(forward)


def with_torchs_variance(X, G):
    r = (X.var(1, keepdim=True) + 1e-5).sqrt()
    A = (X - X.mean(1, True)) / r
    return A, (G - G.mean(1, True) - A * (G * A).mean(1, True)) / r


RIGHT = {
    "rmsprop_step": [torch_rmsprop, rmsprop()],
    "gradient_clipping": [torch_clip, clip()],
    "layer_norm": [with_gradient(lambda X: F.layer_norm(X, X.shape[1:])), layer_norm()],
}
WRONG = [
    ("rmsprop_step", lambda t, v, g, lr, beta: (t - lr * g, v), "plain SGD"),
    ("rmsprop_step", rmsprop(divisor=lambda old, new: old.sqrt() + 1e-8), "old v"),
    ("rmsprop_step", rmsprop(divisor=lambda old, new: new + 1e-8), "root is missing"),
    ("rmsprop_step", rmsprop(divisor=lambda old, new: new.sqrt()), "0 / 0"),
    ("rmsprop_step", rmsprop(divisor=lambda _, v: (v + 1e-8).sqrt()), "under the root"),
    ("rmsprop_step", rmsprop(lambda v, g, b: (1 - b) * v + b * g * g), "shares"),
    ("rmsprop_step", rmsprop(lambda v, g, b: b * v + g * g), "is a sum"),
    ("rmsprop_step", rmsprop(divisor=lambda _, v: -v.sqrt() - 1e-8), "uphill"),
    ("rmsprop_step", lambda *case: rmsprop()(*case)[::-1], "results are swapped"),
    ("gradient_clipping", lambda W, b, limit: (W, b), "Nothing is clipped"),
    ("gradient_clipping", lambda W, b, c: (W.clip(-c, c), b.clip(-c, c)), "each entry"),
    (
        "gradient_clipping",
        lambda W, b, c: [g * (c / g.norm()).clamp(max=1) for g in (W, b)],
        "each tensor",
    ),
    ("gradient_clipping", clip(most=torch.inf), "stretch"),
    ("gradient_clipping", clip(lambda W, b: W.norm() + b.norm()), "two norms"),
    ("gradient_clipping", clip(lambda W, b: norm(W, b) ** 2), "squared norm"),
    ("layer_norm", layer_norm(dim=0), "batch norm"),
    ("layer_norm", with_torchs_variance, "d - 1"),
    ("layer_norm", layer_norm(eps=0), "constant row"),
    ("layer_norm", layer_norm(constant=["mean", "spread"]), "mean and spread"),
    ("layer_norm", layer_norm(constant=["mean"]), "through the mean"),
    ("layer_norm", layer_norm(constant=["spread"]), "through the spread"),
    ("layer_norm", lambda X, G: layer_norm()(X, G)[::-1], "swapped"),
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
