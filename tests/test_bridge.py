import re

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close

import scratchdl as sd
from scratchdl import layers
from tests.custom import Swish, every_layer, fit


@pytest.mark.parametrize("make", [every_layer, lambda: sd.MLP(784, 6, 10).to("cpu")])
def test_a_model_goes_to_torch_and_back_as_a_copy(make, mnist):
    model, images = make(), mnist[1].images[:9]
    fit(model, mnist[1])
    state = torch.get_rng_state()
    module = sd.to_torch(model.to(torch.float64))
    assert torch.equal(state, torch.get_rng_state())
    back, logits = sd.from_torch(module), model.logits(images)
    assert_close((module(images.double()), back.logits(images)), (logits, logits))
    for parameter in module.parameters():
        parameter.data.zero_()
    assert_close((model.logits(images), back.logits(images)), (logits, logits))


def test_a_module_from_torch_has_the_same_gradients(mnist):
    module = nn.Sequential(
        nn.BatchNorm2d(1),
        nn.Sequential(nn.Conv2d(1, 2, (3, 5), padding="same"), nn.Identity()),
        nn.MaxPool2d(3, 2),
        nn.GELU(),
        nn.Flatten(),
        nn.Linear(338, 10, bias=False),
    ).double()
    model, (images, labels) = sd.from_torch(module), mnist[0][:8]
    F.cross_entropy(module(images.double()), labels).backward()
    model.backprop(images, labels)
    assert_close(*([p.grad for p in m.parameters()] for m in (model, module)))
    assert type(sd.to_torch(model)[0]) is nn.BatchNorm2d


class Shifted(nn.ReLU):
    def forward(self, X):
        return super().forward(X) + 1


@pytest.mark.parametrize(
    ("module", "name"),
    [
        (nn.GroupNorm(1, 3), "GroupNorm"),
        (nn.LayerNorm((2, 3)), "normalized_shape"),
        (nn.LayerNorm(3, bias=False), "bias"),
        (nn.LayerNorm(3, elementwise_affine=False), "elementwise_affine"),
        (nn.Embedding(3, 2, padding_idx=0), "padding_idx"),
        (nn.Embedding(3, 2, max_norm=1), "max_norm"),
        (nn.Embedding(3, 2, scale_grad_by_freq=True), "scale_grad_by_freq"),
        (nn.Embedding(3, 2, sparse=True), "sparse"),
        (nn.RNN(2, 2), "RNN"),
        (nn.LSTM(2, 2), "LSTM"),
        (nn.MultiheadAttention(2, 1), "MultiheadAttention"),
        (Shifted(), "Shifted"),
        (nn.Softmax(1), "leave it out"),
        (nn.Conv2d(2, 2, 3, dilation=2), "dilation"),
        (nn.Conv2d(2, 2, 3, groups=2), "groups"),
        (nn.Conv2d(2, 2, 2, padding="same"), "even kernel"),
        (nn.MaxPool2d(2, ceil_mode=True), "ceil_mode"),
        (nn.BatchNorm1d(2, affine=False), "affine"),
        (nn.BatchNorm1d(2, momentum=None), "momentum"),
        (nn.Flatten(0), "start_dim"),
        (nn.Sequential(*[nn.Linear(2, 2)] * 2), "twice"),
    ],
)
def test_a_module_with_no_twin_is_named(module, name):
    with pytest.raises(TypeError, match=f"{name}.*sd.train"):
        sd.from_torch(nn.Sequential(nn.ReLU(), module))


def test_a_layer_with_no_twin_is_named():
    with pytest.raises(TypeError, match=r"Swish\(\) has no twin"):
        sd.to_torch(sd.Sequential(Swish(2)))


@pytest.mark.parametrize(
    "layer",
    [
        layers.Positions(3, 2),
        layers.RNN(2, 2),
        layers.LSTM(2, 2),
        layers.SelfAttention(2, 1),
    ],
    ids=repr,
)
def test_a_layer_for_sequences_with_no_twin_is_named(layer):
    with pytest.raises(TypeError, match=f"{re.escape(repr(layer))} has no twin"):
        sd.to_torch(sd.Sequential(layers.Residual(layer)))


def test_a_model_of_tokens_comes_from_torch_and_goes_back_with_what_was_frozen():
    module = nn.Sequential(
        nn.Embedding.from_pretrained(torch.randn(5, 3)),
        nn.LayerNorm(3, eps=0.1),
        nn.GELU("tanh"),
        nn.Linear(3, 5),
    ).double()
    module[1].bias.requires_grad_(False).normal_()
    model, tokens = sd.from_torch(module), torch.randint(5, (2, 4))
    back = sd.to_torch(model)
    assert_close([model.logits(tokens), back(tokens)], [module(tokens)] * 2)
    assert len(model.parameters()) == 3 and repr(back) == repr(module)
    is_learned = [p.requires_grad for p in back.parameters()]
    assert is_learned == [False, True, False, True, True]


@pytest.mark.parametrize("view", [lambda W: W, lambda W: W.T, lambda W: W[1:]])
def test_a_tie_is_refused_by_name_in_both_directions(view):
    embedding, linear = layers.Embedding(3, 3), layers.Linear(3, 3, bias=False)
    model = sd.Sequential(embedding, layers.Residual(linear))
    module = sd.to_torch(model)
    linear.weight = view(embedding.weight)
    with pytest.raises(ValueError, match=r"twice, by Embedding.* and by Linear"):
        sd.to_torch(model)
    module[1][0].weight = nn.Parameter(view(module[0].weight.detach()))
    with pytest.raises(TypeError, match=r"twice, as 0\.weight and as 1\.0\.weight"):
        sd.from_torch(module)


def test_parameters_that_only_lie_in_one_buffer_are_not_tied():
    module = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    nn.utils.vector_to_parameters(torch.randn(12), module.parameters())
    assert len(sd.from_torch(module).parameters()) == 4
