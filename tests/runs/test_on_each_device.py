"""`pytest -m cuda` runs these on a GPU. They run on the CPU too, so they stay sound."""

import copy

import pytest
import torch
from torch.testing import assert_close

import scratchdl as sd
from scratchdl import layers
from scratchdl.state import walk
from tests.custom import every_layer
from tests.layers.test_sequences import every_sequence_layer, tokens
from tests.runs import recipes

pytestmark = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
)


def for_pictures():
    images = torch.rand(4, 1, 28, 28, generator=torch.Generator().manual_seed(1))
    inner = every_layer().layers
    return sd.Sequential(layers.Standardize(images), *inner), images, torch.arange(4)


def for_tokens():
    return every_sequence_layer(), tokens(1), tokens(2)


def for_whole_sequences():
    body = layers.Frozen(layers.Linear(4, 4))
    parts = layers.Embedding(99, 4), body, layers.LastStep(), layers.Linear(4, 1)
    X = tokens(1)
    return sd.Sequential(*parts, loss="binary_cross_entropy", seed=1), X, X[:, -1] % 2


def an_mlp():
    return sd.MLP(36, 4, 3, seed=1), *recipes.pictures()


MODELS = pytest.mark.parametrize(
    "make", [for_pictures, for_tokens, for_whole_sequences, an_mlp]
)


def test_no_layer_is_left_out(device):
    models = [
        make()[0].to(device) for make in (for_pictures, for_tokens, for_whole_sequences)
    ]
    found = {type(part).__name__ for _, part in walk(models)}
    assert found >= set(layers.__all__) - {"Layer"}


@pytest.mark.slow
@MODELS
def test_the_gradients_are_the_cpus_and_pass_the_check(make, device):
    model, X, y = make()
    moved = copy.deepcopy(model.to(torch.float64)).to(device)
    model.backprop(X, y)
    moved.backprop(X.to(device), y.to(device))
    for ours, theirs in zip(moved.parameters(), model.parameters(), strict=True):
        assert ours.grad.device.type == device
        assert_close(ours.grad.cpu(), theirs.grad)
    assert sd.check_gradients(moved, X.to(device), y.to(device))


@MODELS
def test_a_model_trains_and_is_saved(make, device, tmp_path):
    model, X, y = make()
    optimizer = sd.Adam(model.to(device).parameters(), 0.01)
    history = sd.train(model, [(X, y)], optimizer, 9, test_set=[(X, y)], clip=1.0)
    assert history.train_loss[-1] < history.train_loss[0]
    sd.save(model, tmp_path / "model")
    loaded = sd.load(tmp_path / "model").to(device)
    assert loaded(X.to(device)).equal(model(X.to(device)))


@pytest.mark.parametrize("recipe", [recipes.everything, recipes.text])
def test_a_run_is_resumed(recipe, device, tmp_path, monkeypatch):
    def train(**options):
        run = recipe()
        run["model"].to(device)
        return sd.train(**run, **options)

    unbroken = train()
    recipes.press_ctrl_c(monkeypatch, 6)
    assert train(checkpoint=tmp_path / "run").interrupted
    assert train(checkpoint=tmp_path / "run") == unbroken


@pytest.mark.parametrize(
    "middle",
    [
        lambda: [layers.RNN(16, 16)],
        lambda: [layers.LSTM(16, 16)],
        lambda: [
            layers.Positions(7, 16),
            layers.Residual(layers.SelfAttention(16, 2, True)),
        ],
    ],
)
def test_it_writes_past_its_context_what_needs_a_memory(middle, device):
    data = sd.Text("aabacad" * 9 + "a", context=6)  # what follows "a" depends on more
    parts = layers.Embedding(4, 16), *middle(), layers.Linear(16, 4)
    model = sd.Sequential(*parts, seed=1).to(device)
    optimizer = sd.Adam(model.parameters(), 0.03)
    sd.train(model, sd.Batches(data, 10), optimizer, 80, clip=1.0, progress=False)
    assert sd.generate(model, "aab", 18, temperature=0) == "aabacad" * 3
