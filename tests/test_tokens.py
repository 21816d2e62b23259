"""Integer inputs, labels at every place, tied weights and writing."""

from collections import Counter

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close
from torch.utils.data import DataLoader

import scratchdl as sd
from scratchdl import layers
from tests.custom import fit

TEXT = sd.Text("abcde fgh\n" * 60, context=6)
K = len(TEXT.classes)


class LookUp(layers.Layer):
    """An embedding as a learner would write it."""

    def __init__(self, k=K, d=8):
        self.table = torch.randn(k, d, generator=torch.Generator().manual_seed(1))

    def forward(self, X, *, training):
        return self.table[X], X

    def backward(self, G, X):
        rows = G.flatten(0, -2)
        self.table.grad = torch.zeros_like(self.table).index_add(0, X.flatten(), rows)


def bigram(tied=False):
    first, last = LookUp(), layers.Linear(8, K)
    if tied:
        last.weight = first.table
    return sd.Sequential(first, layers.Linear(8, 8), last, seed=1)


def trained(model):
    fit(model, TEXT, 15, lr=0.1)
    return model


@pytest.mark.parametrize("smoothing", [0, 0.1])
@pytest.mark.parametrize("shape", [(3, 5, 4), (1, 1, 2), (4, 4, 4)])
def test_cross_entropy_at_every_place_is_torchs(shape, smoothing):
    generator = torch.Generator().manual_seed(1)
    logits = torch.randn(shape, generator=generator).double().requires_grad_()
    labels = torch.randint(shape[2], shape[:2], generator=generator)
    expected = F.cross_entropy(logits.mT, labels, label_smoothing=smoothing)
    truth = expected, torch.autograd.grad(expected, logits)[0]
    assert_close(sd.CrossEntropy(smoothing).forward(logits, labels), truth)
    assert_close(sd.cross_entropy(logits, labels), F.cross_entropy(logits.mT, labels))
    for loss in (sd.CrossEntropy(smoothing), sd.SquaredError(), sd.MSE()):
        assert sd.check_loss(loss, logits, labels)


def test_the_metrics_and_the_history_count_every_place():
    model, (ids, labels) = bigram(), TEXT[:]
    logits = model.logits(ids)
    loss, said = float(F.cross_entropy(logits.mT, labels)), logits.argmax(dim=2)
    right = float((said == labels).double().mean())
    assert model.predict(ids).equal(said) and 0 < right < 1
    uneven = [(ids[:9, :2], labels[:9, :2]), (ids[:9, 2:], labels[:9, 2:]), TEXT[9:]]
    for data in (TEXT, (ids, labels), DataLoader(TEXT, 7), uneven):
        assert sd.mean_loss(model, data) == pytest.approx(loss)
        assert sd.accuracy(model, data) == pytest.approx(right)
    counts = sd.confusion_matrix(model, TEXT)
    pairs = zip(labels.flatten().tolist(), said.flatten().tolist(), strict=True)
    assert all(counts[pair] == count for pair, count in Counter(pairs).items())
    still = type("Still", (), {"step": lambda self: None})()
    assert sd.train_epoch(model, uneven, still) == pytest.approx((loss, right))
    axes = sd.plots.confusion_matrix(counts, TEXT.classes).axes[0]
    assert [t.get_text() for t in axes.get_yticklabels()][:3] == [r"'\n'", "' '", "a"]


@pytest.mark.parametrize("tied", [False, True])
def test_a_learners_embedding_is_checked_trained_and_saved(tied, tmp_path):
    model = bigram(tied)
    assert sd.check_layer(model.layers[0], TEXT.images[:3])
    assert sd.check_gradients(model, *TEXT[:3])
    sd.save(trained(model), tmp_path / "model")
    loaded = sd.load(tmp_path / "model", custom=[LookUp])
    assert (loaded.layers[0].table is loaded.layers[2].weight) == tied
    assert sd.accuracy(loaded, (TEXT.images.numpy(), TEXT.labels.numpy())) == 1
    assert loaded.predict(TEXT.images.tolist()).equal(TEXT.labels)
    assert (
        sd.generate(loaded, "gh", 21, temperature=0) == "gh" + "\nabcde fgh" * 2 + "\n"
    )


def test_an_embedding_by_one_hot_rows_in_float32_passes():
    class OneHot(layers.Layer):
        def __init__(self):
            self.W = torch.arange(6.0).reshape(3, 2)

        def forward(self, X, *, training):
            rows = torch.nn.functional.one_hot(X, 3).float()
            return rows @ self.W, rows

        def backward(self, G, rows):
            self.W.grad = rows.flatten(0, 1).T @ G.flatten(0, 1)

    assert sd.check_layer(sd.Sequential(OneHot()), torch.tensor([[2, 0, 2]]))


def test_a_wrong_embedding_fails_and_a_tie_is_never_left_half_summed():
    class Overwriting(LookUp):
        def backward(self, G, X):
            self.table.grad = torch.zeros_like(self.table).index_put([X], G)

    class NoBackward(layers.Layer):
        def forward(self, X, *, training):
            return X, None

    assert "WRONG" in str(sd.check_layer(Overwriting(), TEXT.images[:3]))
    first, _, last = bigram(tied=True).layers
    with pytest.raises(NotImplementedError):
        sd.Sequential(first, NoBackward(), last).backprop(*TEXT[:3])


def test_a_tie_through_a_view_is_refused_and_never_untied_in_silence(tmp_path):
    first, last = layers.Linear(3, 2), layers.Linear(2, 3)
    last.weight = first.weight.T
    model = sd.Sequential(first, last).to("cpu")
    with pytest.raises(ValueError, match="through a view"):
        fit(model, sd.Dataset(torch.eye(3), [0, 1, 2]))
    for copying in (lambda: sd.save(model, tmp_path / "m"), lambda: model.to("meta")):
        with pytest.raises(ValueError, match=r"through a view.*\.clone\(\)"):
            copying()
    apart = torch.ones(6, 2)  # one memory, but no entry in common
    first.weight, last.weight = apart[::2].T, apart[1::2]
    sd.save(model, tmp_path / "m")


def test_tokens_and_sequences_make_a_data_set():
    ids, labels = TEXT.images.numpy(), TEXT.labels.numpy()
    for data in (sd.Dataset(ids, labels), sd.Dataset(1.0 * ids, labels, tokens=True)):
        assert_close(data[:], TEXT[:])
    with pytest.raises(ValueError, match="tokens=True"):
        sd.Dataset(ids + 40, labels[:, -1])
    model = sd.Sequential(LookUp(), layers.Flatten(), layers.Linear(48, K), seed=1)
    fit(model, sd.Dataset(ids, labels[:, -1], tokens=True), 5)
    assert sd.accuracy(model, (ids, labels[:, -1])) == 1
    for read in (model, lambda X: sd.Dataset(X, tokens=True)):
        with pytest.raises(ValueError, match=r"whole numbers, but one is 0\.2"):
            read(ids / 10)

    rows = np.eye(K)[ids]  # (n, T, d), which is no picture
    fit(
        model := sd.Sequential(layers.Linear(K, K)),
        sd.Dataset(rows, labels),
        20,
        lr=0.1,
    )
    assert sd.accuracy(model, (rows, labels)) == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bigram()(torch.tensor([[K]])), "token that is out of range"),
        (lambda: sd.Sequential(layers.Linear(6, 2))(TEXT.images), "layers.Embedding"),
        (lambda: sd.check_layer(layers.ReLU(), TEXT.images), "float tensor"),
        (lambda: bigram().backprop(TEXT.images, TEXT.labels[:, 1:]), "at each place"),
        (lambda: bigram().backprop(TEXT.images, TEXT.labels + 1), "Label 10 is out"),
        (lambda: sd.generate(bigram(), "a", 5), "knows no vocabulary"),
    ],
)
def test_a_slip_with_tokens_is_named(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()


def test_integers_are_no_tokens_to_a_model_that_was_trained_on_floats():
    data = sd.Dataset(TEXT.images, TEXT.labels[:, 0], scale=10)
    fit(model := sd.Sequential(layers.Standardize(data), layers.Linear(6, K)), data)
    assert_close(model(TEXT.images), model(data.images))


def test_another_text_is_matched_to_the_models_alphabet():
    model, fewer = trained(bigram()), sd.Text("cde fgh", context=3)
    for data in (fewer, fewer[:], DataLoader(fewer, 1)):
        assert sd.accuracy(model, data) == 1
    assert TEXT.decode(model.predict(fewer)[0]) == "de "
    assert fit(model, fewer).train_accuracy == [1] and model.classes == TEXT.classes
    for use in (sd.accuracy, fit):
        with pytest.raises(ValueError, match="'A', outside the vocabulary"):
            use(model, sd.Text("Abcde fgh\nbcd", context=3))


def fixed(probabilities):
    model = sd.Sequential(LookUp(3, 3))
    model.layers[0].table[:] = torch.tensor(probabilities).log()
    model.classes = list("abc")
    return model


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, [1, 6, 3]),
        ({"temperature": 0.5}, [1, 36, 9]),
        ({"top_k": 2}, [0, 6, 3]),
        ({"top_k": 9, "temperature": 1e-320}, [0, 1, 0]),
    ],
)
def test_characters_are_drawn_as_the_equation_says(options, weights):
    written = sd.generate(fixed([0.1, 0.6, 0.3]), "a", 600, seed=1, **options)[1:]
    shares = [written.count(letter) / 600 for letter in "abc"]
    assert shares == pytest.approx([w / sum(weights) for w in weights], abs=0.05)
    assert [share > 0 for share in shares] == [w > 0 for w in weights]


def test_a_seed_fixes_the_writing_and_bad_settings_are_named():
    model, state = fixed([0.3, 0.4, 0.3]), torch.get_rng_state()
    first, same, other = (sd.generate(model, "a", 30, seed=s) for s in (1, 1, 2))
    assert first == same != other and state.equal(torch.get_rng_state())
    for change, cause in [
        ({"prompt": ""}, "a token or more"),
        ({"prompt": "aA"}, "'A', outside"),
        ({"length": -1}, "length"),
        ({"temperature": -1}, "temperature"),
        ({"top_k": 0}, "top_k"),
    ]:
        with pytest.raises(ValueError, match=cause):
            sd.generate(model, **{"prompt": "a", "length": 3} | change)


def test_a_module_learns_a_text_and_sees_no_more_than_a_window():
    module, widths = nn.Embedding(K, K), set()
    model = trained(sd.AutogradModel(module))
    module.register_forward_pre_hook(lambda _, given: widths.add(given[0].shape[1]))
    assert sd.generate(model, "a", 9, temperature=0) == "abcde fgh\n"
    assert widths == set(range(1, 7))


def test_large_outputs_are_not_held_for_fifty_steps(monkeypatch):
    reads, tolist = [], torch.Tensor.tolist
    monkeypatch.setattr(torch.Tensor, "tolist", lambda t: reads.append(t) or tolist(t))
    model = sd.Sequential(LookUp(), layers.Linear(8, 20_000))
    sd.train_epoch(model, [TEXT[:9]] * 4, sd.SGD(model.parameters(), 0.1))
    assert [len(losses) for losses in reads] == [2, 2]
