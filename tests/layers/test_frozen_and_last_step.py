import pytest
import torch
from torch.testing import assert_close

import scratchdl as sd
from scratchdl import layers
from scratchdl.state import tensors_in
from tests.custom import fit

X = torch.randn(60, 5, 3, generator=torch.Generator().manual_seed(1))
DATA = sd.Dataset(X, (X[:, -1, 0] > 0).long())


def test_last_step_is_the_last_position_and_passes_the_check():
    assert layers.LastStep().forward(X, training=True)[0].equal(X[:, 4])
    assert sd.check_layer(layers.LastStep(), X[:4])
    with pytest.raises(ValueError, match=r"expects shape \(n, T, d\)"):
        layers.LastStep().forward(X[0], training=True)


def test_a_frozen_body_never_changes_and_the_layers_around_it_learn(tmp_path):
    body = sd.Sequential(layers.Linear(4, 4), layers.BatchNorm(4), layers.Dropout())
    parts = layers.LSTM(3, 4), layers.LastStep(), layers.Frozen(body)
    model = sd.Sequential(*parts, layers.Linear(4, 2), seed=1)
    before = [t.clone() for t in tensors_in(model)]
    assert sd.check_gradients(model, *DATA[:6])
    fit(model, DATA)
    frozen = set(tensors_in(body))
    for tensor, old in zip(tensors_in(model), before, strict=True):
        assert tensor.equal(old) == (tensor in frozen)
    assert all(p.grad is None for p in body.parameters())
    assert_close(model.backprop(*DATA[:])[1], model(X))  # with no dropout

    sd.save(model, tmp_path / "model")
    loaded = sd.load(tmp_path / "model")
    assert loaded(X).equal(model(X)) and len(loaded.parameters()) == 6
    assert "Frozen(Sequential(Linear(4, 4), " in repr(loaded)


def test_an_optimizer_that_still_holds_a_frozen_layer_does_not_move_it():
    model = sd.Sequential(layers.LastStep(), body := layers.Linear(3, 3), seed=1)
    optimizer, batches = sd.Adam(model.parameters()), sd.Batches(DATA, 20)
    sd.train_epoch(model, batches, optimizer)
    before, head = body.weight.clone(), layers.Linear(3, 2)
    tuned = sd.Sequential(layers.Frozen(model), head)
    sd.train_epoch(tuned, batches, sd.Adam(body.parameters() + head.parameters()))
    assert body.weight.equal(before)
