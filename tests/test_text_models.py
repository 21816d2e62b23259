"""Training on a text, so that what the model learns is what writing asks of it."""

import pytest
import torch

import scratchdl as sd
from scratchdl import layers
from tests.custom import fit

WORDS = ["the", "cat", "sat", ".", "a", "dog", "ran", "!"]


def bigram(data):
    k = len(data.classes)
    fit(model := sd.Sequential(layers.Embedding(k, k), seed=1), data, 6, lr=0.5)
    return model


@pytest.mark.parametrize("length", [7, 8, 30, 31])
def test_shuffled_windows_start_everywhere_and_are_windows_of_the_text(length):
    data = sd.Text(list(range(length)), context=6)
    batches, starts = sd.Batches(data, 2, shuffle=True, seed=1), set()
    for _ in range(80):
        X, y = map(torch.cat, zip(*batches, strict=True))
        assert X.equal(X[:, :1] + torch.arange(6)) and y.equal(X + 1)
        assert len(X) == len(data)
        starts |= set(X[:, 0].tolist())
    assert starts == set(range(length - 6))
    assert next(iter(sd.Batches(data, 99)))[0].equal(data.images)


def test_no_shuffled_window_reaches_into_the_held_out_end():
    rest, end = sd.Text(list(range(40)), context=4).split(2)
    batches = sd.Batches(rest, 99, shuffle=True, seed=1)
    assert max(y.max() for _ in range(50) for _, y in batches) < end.images.min()


def test_labels_that_were_replaced_are_the_ones_trained_on():
    data = sd.Text("abcabcabc", context=4)
    data.labels = torch.full_like(data.labels, -100)
    assert (next(iter(sd.Batches(data, 2, shuffle=True)))[1] == -100).all()
    with pytest.raises(ValueError, match="would lose them"):
        data.to("cpu")


def test_lines_as_long_as_the_windows_are_written_back():
    line = "one cat, 2 cats\n"
    data = sd.Text(line * 300, context=len(line))
    k = len(data.classes)
    parts = layers.Embedding(k, 24), layers.Positions(16, 24), layers.LSTM(24, 24)
    fit(model := sd.Sequential(*parts, layers.Linear(24, k), seed=1), data, 25, 0.03)
    assert sd.generate(model, "one", 3 * len(line) - 3, temperature=0) == 3 * line


@pytest.mark.parametrize("starts_at_zero", [False, True])
def test_a_model_that_sees_the_next_token_is_refused(starts_at_zero):
    def make(causal):
        attention = layers.SelfAttention(8, 2, causal)
        attention.out_proj.weight *= not starts_at_zero
        parts = layers.Embedding(3, 8), layers.Residual(attention), layers.Linear(8, 3)
        return sd.Sequential(*parts, seed=1)

    data = sd.Text("abcacb" * 200, context=4)
    with pytest.raises(ValueError, match="causal=True"):
        fit(make(causal=False), data)
    fit(make(causal=True), data)
    fit(make(causal=False), sd.Dataset(data.images, data.labels))


@pytest.mark.parametrize("tokens", [WORDS, [10, 2, 300, 4, 0]])
def test_any_list_of_tokens_is_a_text_and_gives_a_list(tokens, tmp_path):
    data = sd.Text(tokens * 20, context=3)
    assert data.decode(data.encode(tokens)) == tokens
    sd.save(bigram(data), tmp_path / "model")
    model = sd.load(tmp_path / "model")
    assert sd.generate(model, tokens[:1], len(tokens) - 1, temperature=0) == tokens
    for stop in (tokens[3], tokens[2:4]):
        assert (
            sd.generate(model, tokens[:1], 99, temperature=0, stop=stop) == tokens[:4]
        )
    with pytest.raises(ValueError, match="as a list too"):
        sd.generate(model, "the", 1)


def test_stop_counts_only_what_was_written():
    model = bigram(sd.Text("ab.\n" * 30, context=4))
    assert sd.generate(model, "b.", 99, temperature=0, stop=".\n") == "b.\nab.\n"
    assert sd.generate(model, "a", 1, temperature=0, stop=".\n") == "ab"


def test_a_given_vocabulary_numbers_the_inputs_and_the_labels():
    model = bigram(sd.Text("abcd" * 30, context=4))
    data = sd.Text("bcdbc", context=2, classes=model.classes)
    assert data.classes == list("abcd") and data.images.tolist() == [[1, 2], [3, 1]]
    assert sd.mean_loss(model, data) == sd.mean_loss(model, sd.Text("bcdbc", context=2))
    with pytest.raises(TypeError, match=r"sd\.Text\(text, classes="):
        sd.Dataset(data, classes=list("abcde"))


def test_spare_outputs_keep_the_vocabulary_and_are_never_written():
    model = sd.Sequential(layers.Embedding(9, 9), seed=1)
    fit(model, sd.Text("a" + "xzy" * 99, context=6), 8, lr=0.5)
    assert sd.mean_loss(model, sd.Text("xzy" * 9, context=6)) < 0.5
    assert set(sd.generate(model, "x", 60, temperature=50, seed=1)) == set("axyz")
