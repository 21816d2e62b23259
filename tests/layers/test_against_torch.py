"""Outputs, gradients and running statistics, in float64, over random shapes."""

import random

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import scratchdl as sd
from scratchdl import layers

seeds = pytest.mark.parametrize("seed", range(25))


@pytest.fixture
def draw(seed):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield random.Random(seed).randint


def assert_twins(layer, module, X, training=True):
    sd.Sequential(layer).to(torch.float64)
    module.double().train(training)
    pairs = list(zip(layer.parameters(), module.parameters(), strict=True))
    for ours, theirs in pairs:
        theirs.data.copy_(ours.normal_())
    X = X.double()
    for _ in range(2):  # the second pass must replace the gradients, not add to them
        given = X.clone().requires_grad_()
        module.zero_grad()
        expected = module(given)
        G = torch.randn_like(expected)
        expected.backward(G)
        A, cache = layer.forward(X, training=training)
        assert_close(
            [A, layer.backward(G, cache), *(ours.grad for ours, _ in pairs)],
            [expected, given.grad, *(theirs.grad for _, theirs in pairs)],
            rtol=1e-9,
            atol=1e-10,
        )
    assert torch.equal(X, given)


@seeds
def test_convolution(draw):
    kernel, stride = (draw(1, 4), draw(1, 4)), (draw(1, 3), draw(1, 3))
    settings = draw(1, 3), draw(1, 4), kernel, stride, (draw(0, 3), draw(0, 2))
    X = torch.randn(draw(1, 3), settings[0], draw(4, 9), draw(4, 11))
    bias = bool(draw(0, 2))
    assert_twins(
        layers.Conv2d(*settings, bias=bias), nn.Conv2d(*settings, bias=bias), X
    )


@seeds
@pytest.mark.parametrize("levels", [1, 2, 1000])
def test_pooling_with_all_many_and_few_ties(draw, levels):
    stride = (draw(1, 3), draw(1, 3)) if draw(0, 1) else None
    settings = (draw(1, 3), draw(1, 4)), stride
    X = torch.randint(-levels, 0, (draw(1, 3), draw(1, 3), draw(3, 9), draw(4, 8)))
    assert_twins(layers.MaxPool2d(*settings), nn.MaxPool2d(*settings), X)


@seeds
def test_batch_norm_and_its_running_statistics(draw):
    d, pixels = draw(1, 4), [draw(1, 4), draw(1, 5)] * draw(0, 1)
    settings = d, 10 ** -draw(2, 5), draw(0, 4) / 4
    layer = layers.BatchNorm(*settings)
    module = (nn.BatchNorm2d if pixels else nn.BatchNorm1d)(*settings)
    for training in (True, True, False):
        X = 5 + 3 * torch.randn(draw(2, 6), d, *pixels)
        assert_twins(layer, module, X, training)
        assert_close(layer.running_mean, module.running_mean)
        assert_close(layer.running_var, module.running_var)


@seeds
def test_linear_flatten_and_activations(draw):
    shape = [draw(1, 5) for _ in range(draw(2, 4))]
    settings = shape[-1], draw(1, 5), bool(draw(0, 1))
    X = (
        3 * torch.randn(shape) * torch.randint(2, shape)
    )  # with zeros, for ReLU's corner
    assert_twins(layers.Linear(*settings), nn.Linear(*settings), X)
    for name in ("Flatten", "ReLU", "Sigmoid", "Tanh", "GELU"):
        assert_twins(getattr(layers, name)(), getattr(nn, name)(), X)
    assert_twins(layers.GELU(approximate="tanh"), nn.GELU(approximate="tanh"), X)


@seeds
def test_residual(draw):
    class Block(nn.Sequential):
        def forward(self, X):
            return X + self[2](self[1](self[0](X)))

    d, h = draw(1, 5), draw(1, 5)
    ours = layers.Residual(layers.Linear(d, h), layers.Tanh(), layers.Linear(h, d))
    theirs = Block(nn.Linear(d, h), nn.Tanh(), nn.Linear(h, d))
    assert_twins(ours, theirs, torch.randn(draw(1, 4), d))


class Calling(nn.Module):
    """For a module that does not take one tensor and return one."""

    def __init__(self, module, call):
        super().__init__()
        self.module, self.call = module, call

    def forward(self, X):
        return self.call(self.module, X)


@pytest.fixture
def sequences(draw, seed):
    """Makes a batch of a given width. Every fifth seed has a single step."""
    return lambda d: torch.randn(draw(1, 3), draw(2, 7) if seed % 5 else 1, d)


@seeds
@pytest.mark.parametrize("dtype", [torch.int64, torch.uint8, torch.float64])
def test_embedding_with_repeated_and_absent_tokens(draw, dtype):
    k, d = draw(1, 7), draw(1, 5)
    tokens = torch.randint(k, [draw(1, 5) for _ in range(draw(1, 3))])
    layer, module = layers.Embedding(k, d), nn.Embedding(k, d).double()
    layer.weight = module.weight.detach().clone()
    expected = module(tokens)
    expected.backward(G := torch.randn_like(expected))
    for _ in range(2):
        A, cache = layer.forward(tokens.to(dtype), training=True)
        assert_close(
            [A, layer.backward(G, cache), layer.weight.grad],
            [expected, torch.zeros(tokens.shape).double(), module.weight.grad],
            rtol=1e-9,
            atol=1e-10,
        )


@seeds
def test_positions(draw, sequences):
    X = sequences(d := draw(1, 5))
    T = X.shape[1]
    longest = T + draw(0, 2)
    module = Calling(nn.Embedding(longest, d), lambda m, X: X + m(torch.arange(T)))
    assert_twins(layers.Positions(longest, d), module, X)


@seeds
def test_layer_norm(draw, sequences):
    settings = draw(1, 7), 10 ** -draw(2, 5)
    X = 5 + 3 * sequences(settings[0])
    for given in (X, X[0], X[None]):
        assert_twins(layers.LayerNorm(*settings), nn.LayerNorm(*settings), given)


@seeds
@pytest.mark.parametrize("name", ["RNN", "LSTM"])
def test_recurrent_layers(draw, sequences, name):
    d, h = draw(1, 5), draw(1, 5)
    module = Calling(getattr(nn, name)(d, h, batch_first=True), lambda m, X: m(X)[0])
    assert_twins(getattr(layers, name)(d, h), module, sequences(d))


@seeds
@pytest.mark.parametrize("causal", [False, True])
def test_self_attention(draw, sequences, seed, causal):
    heads = 1 + seed % 3
    X = sequences(d := heads * draw(1, 3))
    mask = torch.ones(X.shape[1], X.shape[1]).triu(1).bool() if causal else None
    layer = layers.SelfAttention(d, heads, causal)
    theirs = nn.MultiheadAttention(d, heads, batch_first=True)
    assert_twins(layer, Calling(theirs, lambda m, X: m(X, X, X, attn_mask=mask)[0]), X)
    X = X.double()
    _, P = theirs(X, X, X, attn_mask=mask, average_attn_weights=False)
    assert_close(layer.forward(X, training=False)[1].P, P)


@pytest.mark.parametrize("p", [0, 0.25, 0.9])
def test_dropout_drops_its_share_and_keeps_the_mean(p):
    layer, X = layers.Dropout(p), torch.ones(300, 300)
    layer.reseed(torch.Generator().manual_seed(1))
    A, cache = layer.forward(X, training=True)
    assert (A == 0).float().mean() == pytest.approx(p, abs=0.01)
    assert_close(A.max(), nn.Dropout(p)(X).max())
    assert torch.equal(layer.backward(2 * X, cache), 2 * A)
    assert torch.equal(layer.forward(X, training=False)[0], X)
    assert (p == 0) == torch.equal(layer.forward(X, training=True)[0], A)


@pytest.mark.parametrize("shape", [(1, 3), (1, 3, 1, 1)])
def test_a_batch_of_one_uses_the_running_statistics_and_keeps_them(shape):
    layer, X = layers.BatchNorm(3), torch.rand(shape)
    layer.forward(torch.rand(5, 3), training=True)
    before = layer.running_var.clone(), layer.forward(X, training=False)[0]
    assert_close((layer.running_var, layer.forward(X, training=True)[0]), before)
    assert sd.check_layer(layer, X)
