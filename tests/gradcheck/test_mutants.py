"""For every layer and loss, wrong gradients fail and right ones pass, on any seed."""

import pytest
import torch

import scratchdl as sd
from scratchdl import layers
from tests.gradcheck.pieces import verdicts, with_method, written

SEEDS = 0, 1, 42
ROWS, IMAGES = (4, 4), (2, 2, 4, 4)  # square, so that a wrong axis keeps the shape
SEQUENCES = (2, 4, 4)

LAYERS = {
    layers.ReLU: (layers.ReLU, ROWS),
    layers.Sigmoid: (layers.Sigmoid, ROWS),
    layers.Tanh: (layers.Tanh, ROWS),
    layers.GELU: (layers.GELU, ROWS),
    layers.Flatten: (layers.Flatten, IMAGES),
    layers.Dropout: (layers.Dropout, ROWS),
    layers.Linear: (lambda: layers.Linear(4, 4), ROWS),
    layers.BatchNorm: (lambda: layers.BatchNorm(4), ROWS),
    layers.Conv2d: (lambda: layers.Conv2d(2, 2, 2), IMAGES),
    layers.MaxPool2d: (lambda: layers.MaxPool2d(2), IMAGES),
    layers.Residual: (lambda: layers.Residual(layers.Tanh()), ROWS),
    layers.Standardize: (lambda: layers.Standardize(torch.rand(9, 4)), ROWS),
    layers.Embedding: (lambda: layers.Embedding(4, 4), ROWS),
    layers.Positions: (lambda: layers.Positions(4, 4), SEQUENCES),
    layers.LayerNorm: (lambda: layers.LayerNorm(4), SEQUENCES),
    layers.RNN: (lambda: layers.RNN(4, 4), SEQUENCES),
    layers.LSTM: (lambda: layers.LSTM(4, 4), SEQUENCES),
    layers.SelfAttention: (lambda: layers.SelfAttention(4, 2, True), SEQUENCES),
    layers.LastStep: (layers.LastStep, SEQUENCES),
    layers.Frozen: (lambda: layers.Frozen(layers.Linear(4, 4)), ROWS),
}
LOSSES = [sd.CrossEntropy(), sd.CrossEntropy(0.1), sd.SquaredError(), sd.MSE()]
MISTAKES = {
    "factor": lambda gradient: gradient / 2,
    "sign": lambda gradient: -gradient,
    "axis": lambda g: g.mT if g.dim() > 1 and g.mT.shape == g.shape else g.flip(0),
    "mask": lambda gradient: gradient * (gradient.abs() < gradient.abs().max()),
}


def spoiled_layer(layer, mistake):
    def backward(self, G, cache):
        grad_X = type(layer).backward(self, G, cache)
        for parameter in self.parameters():
            parameter.grad = mistake(parameter.grad).contiguous()
        return mistake(grad_X)

    return with_method(layer, "backward", backward)


def spoiled_loss(loss, mistake):
    def forward(self, logits, targets):
        value, delta = loss.forward(logits, targets)
        return value, mistake(delta)

    return with_method(loss, "forward", forward)


def test_no_layer_is_left_out():
    assert {kind.__name__ for kind in LAYERS} == set(layers.__all__) - {"Layer"}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", LAYERS)
def test_a_layer_passes_and_each_gradient_of_its_mutants_fails(kind, seed):
    make, shape = LAYERS[kind]
    torch.manual_seed(seed)
    X = torch.randint(4, shape) if kind is layers.Embedding else torch.randn(shape)
    layer = make()
    assert sd.check_layer(layer, X)
    for name, mistake in MISTAKES.items():
        report = sd.check_layer(spoiled_layer(layer, mistake), X)
        assert set(verdicts(report)) == {"WRONG"}, f"{name}\n{report}"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_a_loss_passes_and_its_mutants_fail(loss, seed):
    torch.manual_seed(seed)
    logits, labels = torch.randn(ROWS), torch.randint(4, (4,))
    assert sd.check_loss(loss, logits, labels)
    for name, mistake in MISTAKES.items():
        report = sd.check_loss(spoiled_loss(loss, mistake), logits, labels)
        assert verdicts(report) == ["WRONG"], f"{name}\n{report}"


def softmax_backward(G, X, dim=1):
    P = X.softmax(1)
    return P * (G - (G * P).sum(dim, keepdim=True))


# A forward pass, then right backward passes, then wrong ones.
STYLES = {
    "relu": (
        lambda X: X.clamp(min=0),
        [
            lambda G, X: G * (X > 0),
            lambda G, X: G * (X >= 0).float(),
            lambda G, X: torch.where(X > 0, G, torch.zeros(G.shape)),
            lambda G, X: G.clone().masked_fill_(X <= 0, 0),
        ],
        [lambda G, X: G * (G > 0), lambda G, X: X.clamp(min=0), lambda G, X: G],
    ),
    "square": (
        lambda X: X.float() ** 2,
        [lambda G, X: 2 * G * X],
        [lambda G, X: 2 * G * G, lambda G, X: 2 * X * X, lambda G, X: 0 * G],
    ),
    "tanh": (
        torch.tanh,
        [lambda G, X: G / X.cosh() ** 2, lambda G, X: G - G * X.tanh().pow_(2)],
        [lambda G, X: G * (1 - G.tanh() ** 2), lambda G, X: G * (1 - X * X)],
    ),
    "softmax": (
        lambda X: (X - X.max().detach()).softmax(1),
        [softmax_backward],
        [lambda G, X: softmax_backward(G, X, dim=0)],
    ),
    "fixed mask": (
        lambda X: X * torch.ones(ROWS).tril(),
        [lambda G, X: G.tril()],
        [lambda G, X: G.triu(), lambda G, X: G],
    ),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", STYLES)
def test_a_learners_backward_pass_gets_its_verdict(name, seed):
    forward, right, wrong = STYLES[name]
    torch.manual_seed(seed)
    X = torch.randn(ROWS)
    for backward in right + wrong:
        report = sd.check_layer(written(forward, backward), X)
        assert verdicts(report) == ["ok" if backward in right else "WRONG"], report
