"""Padding, class weights, soft targets, and a yes or a no for each output."""

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

import scratchdl as sd
from scratchdl import layers
from tests.custom import fit

GENERATOR = torch.Generator().manual_seed(1)
LOGITS = 3 * torch.randn(6, 5, 3, generator=GENERATOR).double()
LABELS = torch.randint(3, (6, 5), generator=GENERATOR)
PADDED = LABELS.where(torch.rand(6, 5, generator=GENERATOR) < 0.6, -100)
SOFT = torch.randn(6, 5, 3, generator=GENERATOR).double().softmax(-1)
WEIGHT = torch.tensor([0.5, 3, 0]).double()
X = torch.randn(200, 4, generator=GENERATOR)


def assert_matches(loss, theirs, logits, targets):
    expected = theirs(given := logits.clone().requires_grad_())
    expected.backward()
    assert_close(loss.forward(logits, targets), (expected, given.grad))
    assert sd.check_loss(loss, logits, targets)


@pytest.mark.parametrize("targets", [LABELS, PADDED, SOFT], ids=["all", "some", "soft"])
@pytest.mark.parametrize("weight", [None, WEIGHT])
@pytest.mark.parametrize("smoothing", [0, 0.2])
def test_cross_entropy_matches_torchs(targets, weight, smoothing):
    def theirs(Z):
        flat = Z.flatten(0, 1), targets.flatten(0, 1)
        return F.cross_entropy(*flat, weight, label_smoothing=smoothing)

    assert_matches(sd.CrossEntropy(smoothing, weight=weight), theirs, LOGITS, targets)
    if weight is None and not smoothing:
        assert_close(sd.cross_entropy(LOGITS, targets), theirs(LOGITS))


@pytest.mark.parametrize("loss", [sd.CrossEntropy(), sd.SquaredError(), sd.MSE()])
def test_padding_is_as_if_it_were_not_there(loss):
    Z, y = LOGITS.flatten(0, 1), PADDED.flatten()
    assert_matches(loss, lambda Z: loss.forward(Z[y >= 0], y[y >= 0])[0], Z, y)
    value, delta = loss.forward(Z, torch.full_like(y, -100))
    assert value == 0 and not delta.any()


@pytest.mark.parametrize("size", [1, 500])
@pytest.mark.parametrize("targets", [SOFT, (SOFT > 0.3).long()], ids=["soft", "hard"])
def test_binary_cross_entropy_matches_torchs(size, targets):
    def theirs(Z):
        return F.binary_cross_entropy_with_logits(Z, targets.double())

    assert_matches(sd.BinaryCrossEntropy(), theirs, size * LOGITS, targets)


def test_the_metrics_and_the_history_leave_padding_out():
    data = sd.Dataset(LABELS, PADDED, ["a", "b", "c"], tokens=True)
    model = sd.Sequential(layers.Embedding(3, 3), seed=1)
    history = fit(model, data, 6, lr=0.5, validation_set=data)
    assert history.train_accuracy[-1] == history.validation_accuracy[-1] == 1
    expected = F.cross_entropy(model.logits(LABELS).mT, PADDED).item()
    assert sd.mean_loss(model, list(sd.Batches(data, 1))) == pytest.approx(expected)
    assert sd.confusion_matrix(model, data).sum() == (PADDED >= 0).sum()
    assert sd.accuracy(model, sd.Dataset(data, classes=["c", "a", "b"])) == 1
    errors = (model(LABELS) - F.one_hot(LABELS))[PADDED >= 0]
    assert sd.mean_squared_error(model, data) == pytest.approx(errors.square().mean())


def test_class_weights_are_saved_and_measured_as_torch_measures_them(tmp_path):
    data, weight = sd.Dataset(X, (X[:, 0] > 1).long()), torch.tensor([1.0, 6])
    model = sd.Sequential(layers.Linear(4, 2), loss=sd.CrossEntropy(weight=weight))
    fit(model, data)
    sd.save(model, tmp_path / "model")
    expected = F.cross_entropy(model.logits(X), data.labels, weight).item()
    loaded = sd.load(tmp_path / "model")
    assert sd.mean_loss(loaded, list(sd.Batches(data, 7))) == pytest.approx(expected)
    assert len(loaded.parameters()) == 2 and sd.check_gradients(loaded, *data[:9])


def test_a_model_taught_soft_targets_predicts_and_is_measured_on_labels():
    model, labelled = sd.Sequential(layers.Linear(4, 4), seed=1), (X, X.argmax(1))
    soft = sd.Dataset(X, targets=(3 * X).softmax(1))
    history = fit(model, soft, 15, lr=0.2, test_set=labelled)
    right = (model.predict(X) == X.argmax(1)).float().mean()
    assert history.test_accuracy[-1] == pytest.approx(right) and right > 0.9


@pytest.mark.parametrize("outputs", [1, 4])
def test_accuracy_and_predict_follow_binary_cross_entropy(outputs, tmp_path):
    truth = (X[:, :outputs] > 0).long().squeeze(1)
    data = sd.Dataset(X, truth) if outputs == 1 else sd.Dataset(X, targets=truth)
    model = sd.Sequential(
        layers.Linear(4, outputs), loss="binary_cross_entropy", seed=1
    )
    history = fit(model, data, 8, lr=0.2, validation_set=data, test_set=data)
    sd.save(model, tmp_path / "model")
    said = sd.load(tmp_path / "model").predict(X)
    right = (said == truth).float().mean().item()
    assert said.shape == truth.shape and 0.9 < history.train_accuracy[-1] <= 1
    for measured in (history.test_accuracy[-1], history.validation_accuracy[-1]):
        assert measured == pytest.approx(right)
    assert sd.confusion_matrix(model, data).trace() == (said == truth).sum()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sd.CrossEntropy().forward(LOGITS, SOFT > 0.3), "label at each|shape"),
        (lambda: sd.CrossEntropy().forward(LOGITS, 2 * SOFT), "binary_cross_entropy"),
        (lambda: sd.CrossEntropy().forward(LOGITS, PADDED - 1), "out of range"),
        (lambda: sd.CrossEntropy(weight=[1, 2]).forward(LOGITS, LABELS), "2 class"),
        (lambda: sd.count_correct(X[:, :1], torch.zeros(200).long()), "One output"),
        (
            lambda: fit(
                sd.Sequential(
                    layers.Linear(4, 4), layers.Sigmoid(), loss=sd.BinaryCrossEntropy()
                ),
                (X, X),
            ),
            "last activation",
        ),
        (lambda: sd.CrossEntropy(weight=1 / torch.zeros(2)), "clamp"),
        (lambda: sd.BinaryCrossEntropy().forward(LOGITS, LABELS), "one output for"),
        (lambda: sd.BinaryCrossEntropy().forward(LOGITS, 9 * SOFT), "1 for yes"),
        (
            lambda: sd.accuracy(lambda X: X, (X, torch.full((200,), -100))),
            "Every label",
        ),
    ],
)
def test_targets_that_cannot_work_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_an_epochs_weighted_loss_is_that_of_all_its_examples_at_once():
    X, y = torch.linspace(-1, 1, 40)[:, None], torch.tensor([1, 1] + [0] * 38)
    weight = torch.tensor([1.0, 20])
    loss = sd.CrossEntropy(weight=weight)
    model = sd.Sequential(sd.layers.Linear(1, 2), loss=loss, seed=1)
    expected = torch.nn.functional.cross_entropy(model.logits(X), y, weight).item()
    optimizer = sd.SGD(model.parameters(), 1e-7)
    history = sd.train(model, sd.Batches((X, y), 5), optimizer, 1, progress=False)
    assert history.train_loss[0] == pytest.approx(expected, rel=1e-3)
