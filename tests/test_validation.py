"""Held-out data during training, and stopping early."""

import pytest
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader, Subset, TensorDataset

import scratchdl as sd
from tests.custom import every_layer, fit


class OnlyBackprop:
    """A user's model with the three methods and no more."""

    def __init__(self):
        self.inner, self.steps = sd.MLP(784, 30, 10, loss="cross_entropy", seed=1), 0

    def __call__(self, images):
        return self.inner(images)

    def parameters(self):
        return self.inner.parameters()

    def backprop(self, images, labels):
        self.steps += 1
        return self.inner.backprop(images, labels)


MODELS = [every_layer, lambda: sd.to_torch(every_layer()), OnlyBackprop]


@pytest.fixture
def few(mnist):
    """So few, and so often wrongly labelled, that a model soon overfits."""
    images, labels = mnist[0][:100]
    return sd.Dataset(images, torch.cat([labels[:60], labels[60:].roll(1)]))


@pytest.mark.parametrize("make", MODELS)
def test_patience_stops_and_goes_back_to_the_best_model(make, few, mnist, capsys):
    model, held = make(), mnist[1][:200]
    history = fit(model, few, 99, validation_set=held, patience=3, progress=True)
    losses, best = history.validation_loss, history.best_epoch
    assert losses[best - 1] == min(losses) < losses[-1] and len(losses) == best + 3
    assert sd.mean_loss(model, held) == min(losses)
    assert sd.accuracy(model, held) == history.validation_accuracy[best - 1]
    out = capsys.readouterr().out
    assert "validation accuracy" in out and f"Kept the model of epoch {best}" in out
    left, right = sd.plots.learning_curves(history).axes
    assert list(left.lines[1].get_ydata()) == losses and len(right.lines) == 3


def test_ctrl_c_goes_back_to_the_best_model_too(few, mnist):
    def spoil_and_interrupt(history):
        model.layers[2].running_mean += 9
        raise KeyboardInterrupt

    model = every_layer()
    options = {
        "validation_set": mnist[1],
        "patience": 2,
        "on_epoch": spoil_and_interrupt,
    }
    history = fit(model, few, 5, **options)
    assert history.interrupted
    assert [sd.mean_loss(model, mnist[1])] == history.validation_loss


@pytest.mark.parametrize("make", [every_layer, OnlyBackprop])
def test_validating_does_not_change_the_run(make, few, mnist):
    model = make()
    watched = fit(model, few, 3, validation_set=mnist[1])
    assert watched.batch_loss == fit(make(), few, 3).batch_loss
    assert getattr(model, "steps", 6) == 6
    truth = F.nll_loss(model(mnist[1].images).log(), mnist[1].labels).item()
    assert watched.validation_loss[-1] == pytest.approx(truth, rel=1e-5)


@pytest.mark.parametrize("argument", ["test_set", "validation_set"])
def test_held_out_data_works_or_is_refused_before_any_step(argument, few, mnist):
    images, labels = mnist[1][:]
    for given in (
        (images, labels),
        (images.numpy(), labels.numpy()),
        DataLoader(Subset(mnist[1], range(500)), 100),
    ):
        history = fit(model := sd.MLP(784, 10), few, **{argument: given})
        shares = history.test_accuracy + history.validation_accuracy
        assert shares == [sd.accuracy(model, mnist[1])]

    late_fault = TensorDataset(images, labels.index_fill(0, torch.tensor(499), 10))
    before = model.weights[0].clone()
    for given, cause in [
        (DataLoader(late_fault, 100), "Label 10"),
        (images, "pairs of tensors"),
        ("test.csv", "sd.load_csv"),
        ((images, labels[:9]), "lengths differ"),
        ([], "empty"),
        (iter([(images, labels)]), "generator"),
        (sd.Dataset(images, targets=labels), "real targets"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            fit(model, few, 2, **{argument: given})
    with pytest.raises(ValueError, match="needs validation_set"):
        fit(model, few, patience=2)
    assert torch.equal(before, model.weights[0])
