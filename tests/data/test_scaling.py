"""Each remedy that a message about scale offers is followed, and must train well."""

import numpy as np
import pytest
import torch
from sklearn import datasets
from sklearn.preprocessing import StandardScaler

import scratchdl as sd
from scratchdl import layers

DIGITS, LABELS = datasets.load_digits(return_X_y=True)


def held_out_accuracy(data, standardize=False):
    fit_set, held_out = data.split(len(data) // 4, seed=1)
    model = sd.Sequential(
        *([layers.Standardize(fit_set)] if standardize else []),
        layers.Flatten(),
        layers.Linear(data.images[0].numel(), 32),
        layers.ReLU(),
        layers.Linear(32, len(data.classes)),
        seed=1,
    )
    batches = sd.Batches(fit_set, 32, shuffle=True, seed=1)
    sd.train(model, batches, sd.SGD(model.parameters(), 0.1), 8, progress=False)
    return sd.accuracy(model, held_out)


@pytest.mark.parametrize("shape", [(1, 28, 28), (784,)])
def test_standardising_cures_dark_ink_on_white(mnist, shape):
    data = sd.Dataset(1 - mnist[0].images.reshape(-1, *shape), mnist[0].labels)
    assert held_out_accuracy(data) < 0.7 < 0.84 < held_out_accuracy(data, True)


def test_standardize_matches_scikit_learn_and_has_the_right_gradient():
    layer, X = (
        layers.Standardize(sd.Dataset(DIGITS[:900], scale=1)),
        torch.tensor(DIGITS[900:]).float(),
    )
    expected = StandardScaler().fit(DIGITS[:900]).transform(DIGITS[900:])
    assert np.allclose(layer.forward(X, training=True)[0], expected, atol=1e-4)
    images = torch.rand(9, 3, 4, 5) * torch.tensor([1, 10, 100.0])[:, None, None]
    A, _ = layers.Standardize(images).forward(images, training=False)
    assert np.allclose(A.numpy().std(axis=(0, 2, 3)), 1, atol=1e-5)
    for inverse in (False, True):
        assert sd.check_layer(layers.Standardize(images, inverse=inverse), images)
    with pytest.raises(ValueError, match=r"fitted on shape \(n, 64\)"):
        layer.forward(images, training=False)
    for unscaled in (DIGITS.astype(np.uint8), DIGITS.astype(int) * 15, DIGITS, 64):
        with pytest.raises(TypeError, match="training set itself"):
            layers.Standardize(unscaled)


def test_a_regression_in_large_units_is_fitted_saved_and_converted(tmp_path):
    X = np.random.default_rng(1).normal([100, 0.01], [30, 0.001], size=(200, 2))
    prices = 200_000 + X @ [1000, 2e7]
    data = sd.Dataset(X, targets=prices, scale=1)
    model = sd.Sequential(
        layers.Standardize(data),
        layers.Linear(2, 1),
        layers.Standardize(data, inverse=True),
        loss="mse",
        seed=1,
    )
    optimizer = sd.Adam(model.parameters(), lr=0.05)
    sd.train(model, sd.Batches(data, 20), optimizer, 20, progress=False)
    sd.save(model, tmp_path / "model")
    module = sd.to_torch(model)
    for answers in (
        sd.load(tmp_path / "model")(X),
        module(data.images).detach(),
        sd.from_torch(module, loss="mse")(data.images),
    ):
        assert np.allclose(answers[:, 0], prices, rtol=1e-3)
    with pytest.raises(ValueError, match=r"call model\(inputs\)"):
        model.predict(X)


@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_breast_cancer])
def test_the_remedy_for_measurements_trains_well(load):
    inputs, labels = load(return_X_y=True)
    with pytest.raises(ValueError, match=r"scale=1, and make layers\.Standardize"):
        sd.Dataset(inputs, labels)
    assert held_out_accuracy(sd.Dataset(inputs, labels, scale=1), True) > 0.88
