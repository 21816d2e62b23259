"""The layers for sequences in a model: causality, seeds, files, dtypes and errors."""

import pytest
import torch
from torch.testing import assert_close

import scratchdl as sd
from scratchdl import layers

K, T, D = 7, 5, 6


def every_sequence_layer(seed=1, causal=True):
    embedding, output = layers.Embedding(K, D), layers.Linear(D, K)
    output.weight = embedding.weight
    return sd.Sequential(
        embedding,
        layers.Positions(T, D),
        layers.Residual(layers.LayerNorm(D, 0.01), layers.SelfAttention(D, 2, causal)),
        layers.RNN(D, 3),
        layers.GELU(approximate="tanh"),
        layers.LSTM(3, D),
        output,
        seed=seed,
    )


def tokens(seed=1):
    return torch.randint(K, (3, T), generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("t", range(1, T))
def test_only_a_causal_model_ignores_later_tokens(t, causal):
    model, X = every_sequence_layer(seed=t, causal=causal), tokens(t)
    changed = torch.cat([X[:, :t], (X[:, t:] + 1) % K], dim=1)
    before, after = model.logits(X), model.logits(changed)
    assert torch.equal(before[:, :t], after[:, :t]) == causal
    assert not torch.equal(before[:, t], after[:, t])
    if causal:
        assert_close(model.logits(X[:, :t]), before[:, :t])


def test_a_later_step_is_hidden_however_high_its_score():
    layer, X = layers.SelfAttention(D, 2, causal=True), torch.randn(3, T, D)
    loud = torch.cat([X[:, :-1], 1e12 * X[:, -1:]], dim=1)
    before, after = (layer.forward(x, training=True)[0] for x in (X, loud))
    assert torch.equal(before[:, :-1], after[:, :-1]) and after.isfinite().all()


def test_the_whole_model_passes_the_check():
    assert sd.check_gradients(every_sequence_layer(), tokens(1), tokens(2))


def test_a_seed_fixes_every_starting_weight():
    first, again, other = (every_sequence_layer(s).parameters() for s in (1, 1, 2))
    assert all(map(torch.equal, first, again))
    for a, b in zip(first, other, strict=True):
        assert torch.equal(a, b) == (a.dim() == 1)


@pytest.mark.parametrize("history", ["seeded", "changed", "loaded"])
def test_a_seed_keeps_weights_that_are_not_new(history, tmp_path):
    model = every_sequence_layer(seed=1 if history == "seeded" else None)
    if history == "changed":
        for parameter in model.parameters():
            parameter += 0.1
    if history == "loaded":
        sd.save(model, tmp_path / "model.safetensors")
        model = sd.load(tmp_path / "model.safetensors")
    before = [parameter.clone() for parameter in model.parameters()]
    assert_close(sd.Sequential(*model.layers, seed=2).parameters(), before)


def test_a_model_is_saved_and_loaded(tmp_path):
    model, X = every_sequence_layer(), tokens()
    sd.save(model, tmp_path / "model.safetensors")
    loaded = sd.load(tmp_path / "model.safetensors")
    assert repr(loaded) == repr(model)
    assert torch.equal(loaded.logits(X), model.logits(X))
    for each in (model, loaded):
        each.backprop(X, tokens(2))
    assert_close(*([p.grad for p in m.parameters()] for m in (model, loaded)))


def test_a_gelu_stored_with_no_attributes_is_the_exact_one():
    stored, X = layers.GELU(), torch.randn(3, 4)
    vars(stored).clear()
    assert repr(stored) == "GELU()"
    assert_close(stored.forward(X, training=False)[0], torch.nn.GELU()(X))


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_other_dtypes_give_nearly_the_same_gradients(dtype):
    plain, other = every_sequence_layer(), every_sequence_layer().to(dtype)
    for model in (plain, other):
        model.backprop(tokens(1), tokens(2))
    for ours, expected in zip(other.parameters(), plain.parameters(), strict=True):
        assert ours.grad.dtype == dtype
        assert (ours.grad - expected.grad).norm() < 0.1 * expected.grad.norm()


def test_the_meta_device_needs_no_values():
    X = tokens().to("meta")
    with torch.device("meta"):
        made_there = every_sequence_layer()
    for model in (made_there, every_sequence_layer().to("meta")):
        model.backprop(X, X)
        assert all(p.grad.is_meta for p in model.parameters())


def test_no_two_gradients_share_memory():
    model = every_sequence_layer()
    model.backprop(tokens(1), tokens(2))
    places = [p.grad.data_ptr() for p in model.parameters()]
    assert len(set(places)) == len(places)


@pytest.mark.parametrize(
    ("layer", "X", "message"),
    [
        (layers.Embedding(3, 2), torch.tensor([[0, 3]]), "0 to 2, but got 3"),
        (layers.Embedding(3, 2), torch.tensor([[0, -1]]), "0 to 2, but got -1"),
        (layers.Embedding(3, 2), torch.tensor([[3.0]]), "0 to 2, but got 3"),
        (layers.Embedding(3, 2), torch.tensor([[1, 0.25]]), "0.25.*tokens=True"),
        (layers.Embedding(3, 2), torch.tensor([[torch.nan]]), "but got nan"),
        (layers.Embedding(3, 2), torch.tensor([[torch.inf]]), "but got inf"),
        (layers.Embedding(257, 2), torch.ones(1, 1).bfloat16(), "above 256"),
        (layers.Embedding(2049, 2), torch.ones(1, 1).half(), "above 2048"),
        (layers.Positions(3, 2), torch.ones(1, 4, 2), "3 positions.*sequence of 4"),
        (layers.Positions(3, 2), torch.ones(1, 3, 1), "embedding_dim 1"),
        (layers.Positions(3, 2), torch.ones(3, 2), r"\(n, T, 2\).*X\[None\]"),
        (layers.RNN(2, 3), torch.ones(4, 2).long(), "Embedding first"),
        (layers.RNN(2, 3), torch.ones(4, 0, 2), "at least one position"),
        (layers.LSTM(2, 3), torch.ones(4, 2, 5), "input_size 5"),
        (layers.LSTM(2, 3), torch.ones(4, 1, 2, 2), r"\(n, T, 2\)"),
        (layers.SelfAttention(2, 1), torch.ones(4, 2), r"\(n, T, 2\)"),
        (layers.SelfAttention(2, 1), torch.ones(4, 2, 3), "embed_dim 3"),
        (layers.LayerNorm(2), torch.ones(4, 2, 1), "normalized_shape"),
        (layers.LayerNorm(2), torch.ones(2), "a batch"),
        (layers.Linear(2, 2), torch.ones(4, 5, 3), "sequences.*in_features 3"),
    ],
)
def test_a_wrong_input_is_explained(layer, X, message):
    with pytest.raises(ValueError, match=message) as caught:
        layer.forward(X, training=True)
    assert str(caught.value).startswith(repr(layer))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.uint8])
def test_a_small_dtype_may_hold_every_token(dtype):
    layer = layers.Embedding(256, 2)
    A, _ = layer.forward(torch.arange(256).to(dtype)[None], training=True)
    assert torch.equal(A[0], layer.weight)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: layers.SelfAttention(10, 4), "4 does not divide embed_dim=10"),
        (lambda: layers.SelfAttention(10, 0), "num_heads"),
        (lambda: layers.GELU(approximate="fast"), "'none', 'tanh'"),
        (lambda: layers.LayerNorm((2, 3)), "normalized_shape"),
        (lambda: layers.LSTM(2, 0), "hidden_size"),
    ],
)
def test_a_wrong_setting_is_explained(make, message):
    with pytest.raises(ValueError, match=message):
        make()
