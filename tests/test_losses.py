import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close

import scratchdl as sd
from scratchdl import layers
from tests.custom import Absolute, every_layer, fit
from tests.twins import torch_squared_error


@pytest.mark.parametrize(
    ("loss", "theirs", "takes_labels"),
    [
        (sd.CrossEntropy(), F.cross_entropy, True),
        (sd.CrossEntropy(0.1), nn.CrossEntropyLoss(label_smoothing=0.1), True),
        (sd.SquaredError(), torch_squared_error, True),
        (sd.MSE(), nn.MSELoss(), False),
        (Absolute(), nn.L1Loss(), False),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("shape", [(1, 4), (7, 3), (5, 1)])
def test_a_loss_and_its_gradient_match_torchs(loss, theirs, takes_labels, shape):
    generator = torch.Generator().manual_seed(1)
    logits, targets = 3 * torch.randn(2, *shape, generator=generator).double()
    targets = targets.argmax(dim=1) if takes_labels else targets
    expected = theirs(given := logits.clone().requires_grad_(), targets)
    expected.backward()
    assert_close(
        loss.forward(logits, targets), (expected, given.grad), rtol=0, atol=1e-12
    )
    assert sd.check_loss(loss, logits, targets)


@pytest.mark.parametrize(
    "loss", ["mse", Absolute()], ids=lambda value: type(value).__name__
)
def test_flat_targets_are_not_broadcast_against_a_column(loss):
    model, x = sd.Sequential(layers.Linear(1, 1), loss=loss), torch.rand(5, 1)
    assert model.backprop(x, model(x)[:, 0])[0] == 0


def test_probabilities_in_place_of_logits_are_refused_and_the_remedies_work(mnist):
    images, labels = mnist[1][:]
    softmax = every_layer()
    for outputs in (softmax(images), softmax(images)[:], sd.MLP(784, 10)(images)):
        with pytest.raises(ValueError, match=r"model\.logits"):
            sd.cross_entropy(outputs, labels)
    truth = F.cross_entropy(sd.to_torch(softmax)(images), labels).item()
    assert sd.cross_entropy(softmax.logits(images), labels) == pytest.approx(truth)
    assert sd.mean_loss(softmax, mnist[1]) == pytest.approx(truth)
    sd.cross_entropy(torch.eye(3), torch.arange(3))  # these may well be logits


def test_a_curve_is_fitted_with_no_word_of_accuracy(capsys):
    x = torch.linspace(-2, 2, 400)
    data, held = sd.Dataset(x, targets=x.sin()).split(100, seed=1)
    chain = layers.Linear(1, 16), layers.Tanh(), layers.Linear(16, 1)
    model = sd.Sequential(*chain, loss="mse", seed=1)
    history = fit(model, data, 30, validation_set=held, test_set=held, progress=True)
    error = F.mse_loss(model(held.images)[:, 0], held.targets).item()
    assert error < 0.005
    for figure in (history.validation_loss[-1], history.test_loss[-1]):
        assert figure == pytest.approx(error) == sd.mean_squared_error(model, held)
    assert history.train_accuracy == history.validation_accuracy == []
    assert "accuracy" not in capsys.readouterr().out and model.classes is None
    assert [a.get_ylabel() for a in sd.plots.learning_curves(history).axes] == ["loss"]
    with pytest.raises(ValueError, match="mean_loss"):
        sd.accuracy(model, held)


def test_an_autoencoders_targets_are_scaled_as_its_images_are(mnist):
    pixels = (255 * mnist[1].images[:, 0]).byte()
    data = sd.Dataset(pixels, targets=pixels)
    assert data.targets.max() == 1
    losses = fit(sd.MLP(784, 16, 784, seed=1), data, 3).train_loss
    assert losses[-1] < losses[0] / 2


@pytest.mark.parametrize(
    ("loss", "width", "cause"),
    [
        ("cross_entropy", 1, 'loss="mse"'),
        ("squared_error", 1, 'loss="mse"'),
        ("mse", 3, "one output for each value"),
    ],
)
def test_real_targets_that_do_not_fit_are_refused(loss, width, cause):
    data = sd.Dataset(torch.eye(4), targets=[0.5, 7, 2, -1])
    with pytest.raises(ValueError, match=cause):
        fit(sd.Sequential(layers.Linear(4, width), loss=loss), data)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"targets": [1, torch.nan]}, "example 1 holds NaN"),
        ({"targets": [1.0]}, "2 inputs but 1 answers"),
        ({"targets": [1, 2], "labels": [0, 1]}, "not both"),
        ({"labels": [0.5, 1]}, "targets="),
    ],
)
def test_bad_targets_are_named(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        sd.Dataset(torch.eye(2), **arguments)
