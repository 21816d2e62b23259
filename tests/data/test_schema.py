"""Types and arguments decide how data is read. Values never do."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch.testing import assert_close
from torch.utils.data import Subset, TensorDataset

import scratchdl as sd
from scratchdl import layers
from tests.custom import fit

FIXTURES = Path(__file__).parents[1] / "fixtures"
RNG = np.random.default_rng(0)
BYTES = RNG.integers(256, size=(6, 2, 2), dtype=np.uint8)
LABELS = np.arange(6) % 2


def trained_on(inputs, **options):
    model = sd.Sequential(layers.Flatten(), layers.Linear(4, 2), seed=1)
    fit(model, sd.Dataset(inputs, LABELS, **options))
    return model


@pytest.mark.parametrize("brightest", [0, 1, 9, 255])
@pytest.mark.parametrize("held", [np.asarray, torch.tensor])
def test_bytes_are_divided_by_255_however_dark(brightest, held):
    picture = np.full((1, 2, 2), brightest, np.uint8)
    read = trained_on(BYTES).schema.read(held(picture))
    assert_close(read, torch.full((1, 1, 2, 2), brightest / 255))


@pytest.mark.parametrize("value", [0, 0.9, 1, 70])
@pytest.mark.parametrize("held", [np.asarray, pd.DataFrame, list])
def test_every_array_is_divided_by_the_scale_that_was_given(value, held, tmp_path):
    sd.save(trained_on(RNG.uniform(2, 99, (6, 4)), scale=100), tmp_path / "model")
    model = sd.load(tmp_path / "model")
    assert_close(model(held([[value] * 4])), model(torch.full((1, 4), value / 100)))


def test_nothing_divides_a_float_tensor():
    X = torch.full((6, 4), 70.0)
    with pytest.raises(TypeError, match=r"inputs\.numpy\(\)"):
        sd.Dataset(X, LABELS, scale=100)
    assert trained_on(X.numpy(), scale=100).schema.read(X) is X


@pytest.mark.parametrize(
    ("training", "later", "cause"),
    [
        ({}, lambda: BYTES.astype(float), "scale=255"),
        ({}, lambda: BYTES // 9 * 1.0, "as uint8"),
        ({}, lambda: sd.Dataset(BYTES // 9 * 1.0), "as uint8"),
        ({}, lambda: sd.Dataset(BYTES, scale=1), "scale=255"),
        ({}, lambda: sd.Dataset(BYTES, scale=100), "had no scale="),
        ({"scale": 100}, lambda: sd.Dataset(BYTES), "had scale=100"),
        ({"scale": 255}, lambda: BYTES / 255, "divided already"),
        ({"scale": 1}, lambda: BYTES, "was not divided"),
    ],
)
def test_other_units_are_refused(training, later, cause):
    with pytest.raises(ValueError, match=cause):
        trained_on(BYTES, **training)(later())


def test_training_on_in_other_units_needs_a_new_schema():
    model, other = trained_on(BYTES), sd.Dataset(BYTES, LABELS, scale=100)
    with pytest.raises(ValueError, match=r"sd\.Schema\(\)"):
        fit(model, other)
    model.schema = sd.Schema()
    fit(model, other)
    assert model.schema.scale == 100


def test_bytes_of_zeros_and_ones_need_a_scale():
    mask = BYTES // 128
    with pytest.raises(ValueError, match="none is above 1"):
        sd.Dataset(mask)
    assert sd.Dataset(mask, scale=1).images.max() == 1
    assert sd.Dataset(mask.astype(bool)).images.max() == 1


def test_a_time_series_reaches_an_lstm_and_is_standardised_by_measurement():
    series = RNG.normal([15, 1000], [1, 10], (40, 8, 2))
    data = sd.Dataset(series, targets=series[..., :1] - 15, scale=1)
    standardize = layers.Standardize(data)
    expected = (series - series.mean((0, 1))) / series.std((0, 1))
    A, _ = standardize.forward(data.images, training=False)
    assert np.allclose(A, expected, atol=1e-4)
    model = sd.Sequential(standardize, layers.LSTM(2, 1), loss="mse", seed=1)
    losses = fit(model, data, 5).train_loss
    assert losses[-1] < losses[0] and model(series).shape == (40, 8, 1)


def test_labels_that_may_be_one_hot_or_at_each_position_are_refused():
    tokens, marks = RNG.integers(5, size=(3, 3)), np.eye(3, dtype=int)
    with pytest.raises(ValueError, match="may be one-hot rows"):
        sd.Dataset(tokens, marks)
    for settled in ({"tokens": True}, {"classes": [0, 1]}):
        assert sd.Dataset(tokens, marks, **settled).labels.tolist() == marks.tolist()


@pytest.mark.parametrize(
    "container",
    [
        {"image": BYTES, "label": LABELS},
        [{"image": x, "label": y} for x, y in zip(BYTES, LABELS, strict=True)],
        TensorDataset(torch.tensor(BYTES), torch.tensor(LABELS)),
        Subset(sd.Dataset(BYTES, LABELS), [0, 1]),
    ],
)
def test_other_containers_are_pointed_to_the_how_to(container):
    model = trained_on(BYTES)
    for call in (
        sd.Dataset,
        lambda c: sd.Batches(c, 2),
        lambda c: sd.accuracy(model, c),
    ):
        with pytest.raises((TypeError, ValueError), match="Train on your own data"):
            call(container)


def test_pairs_of_arrays_are_measured_as_data_sets_are():
    model = trained_on(BYTES, classes=["no", "yes"])
    expected = sd.mean_loss(model, sd.Dataset(BYTES, LABELS))
    for labels in (LABELS, LABELS.tolist(), np.array(["no", "yes"])[LABELS]):
        assert sd.mean_loss(model, (BYTES, labels)) == expected


def test_take_keeps_the_names_the_scale_and_the_ids():
    table = pd.DataFrame({"id": list("abc"), "x": [10, 20, 30], "kind": list("uvu")})
    data = sd.Dataset(table, "kind", scale=10)
    for rows in (slice(0, 3, 2), [0, 2], data.labels == 0, np.array([0, -1])):
        part = data.take(rows)
        assert (part.images.tolist(), part.ids) == ([[1], [3]], ["a", "c"])
        assert (part.classes, part.columns, part.scale) == (["u", "v"], ["x"], 10)


def test_answers_left_among_the_inputs_are_refused():
    table = pd.DataFrame({"area": [1, 2], "price": [3, 4]})
    for answers in (table["price"], table[["price"]]):
        with pytest.raises(ValueError, match="shown the answers"):
            sd.Dataset(table, targets=answers)
    assert sd.Dataset(table, targets="price").columns == ["area"]


@pytest.mark.parametrize(
    "wrap", [lambda pair: sd.Batches(pair, 2), lambda pair: [pair]]
)
def test_predict_is_refused_after_real_targets_of_any_value(wrap):
    model = sd.Sequential(layers.Linear(2, 2), loss="squared_error")
    batches = wrap((torch.eye(2), torch.eye(2)))
    sd.train_epoch(model, batches, sd.SGD(model.parameters(), 0.1))
    with pytest.raises(ValueError, match=r"argmax\(dim=1\)"):
        model.predict(torch.eye(2))


def test_the_logits_decide_where_the_sigmoid_has_rounded_to_a_tie():
    model = sd.Sequential(layers.Linear(1, 2), loss="squared_error")
    model.layers[0].weight[:] = torch.tensor([[20.0], [30.0]])
    X, y = torch.ones(1, 1), torch.tensor([1])
    assert model.predict(X) == 1 and sd.accuracy(model, (X, y)) == 1
    assert sd.confusion_matrix(model, (X, y))[1, 1] == 1


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("sign", ["dim", "fractions", "small", "none"])
def test_a_file_with_each_sign_answers_as_when_it_was_saved(version, sign):
    """Commit 130d8b2 wrote these fixtures, and the answers. Never write them again."""
    name = f"version-{version}-{sign}"
    stored = json.loads((FIXTURES / "signs.json").read_text())[name]
    model = sd.load(FIXTURES / f"{name}.safetensors")
    inputs = np.array(stored["inputs"], np.uint8 if sign == "dim" else None)
    if sign == "none":
        inputs = pd.DataFrame(inputs, columns=list("abcd")).iloc[:, ::-1]
    assert_close(model(inputs), torch.tensor(stored["outputs"]))
    assert model.classes == ["no", "yes"]
    assert model.schema.scale == {"fractions": 16, "small": 100, "none": 1}.get(sign)


def test_measurements_past_the_limit_are_taken_once_they_are_given_a_scale_of_1():
    model, later = trained_on(RNG.uniform(5, 30, (6, 4))), np.full((1, 4), 35.0)
    with pytest.raises(ValueError, match="scale=1"):
        model(later)
    assert_close(model(sd.Dataset(later, scale=1)), model(torch.tensor(later)))
