"""Later data is read by the training set's record, and each example by itself."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from torch.testing import assert_close
from torch.utils.data import DataLoader, TensorDataset

import scratchdl as sd
from scratchdl import layers
from tests.custom import fit

COUNTS = np.random.default_rng(0).integers(20, 200, (60, 3))
LABELS = (COUNTS[:, 0] > 110).astype(int)


def trained(data, kind="layers"):
    width, k = data.images[0].numel(), len(data.classes)
    model = sd.MLP(width, k, loss="cross_entropy", seed=1)
    model = model.as_sequential() if kind == "layers" else model
    fit(model, data)
    return model


@pytest.mark.parametrize("kind", ["layers", "mlp"])
@pytest.mark.parametrize("scale", [1, 100, 255])
def test_a_row_is_read_alike_alone_as_floats_and_after_saving(kind, scale, tmp_path):
    sd.save(trained(sd.Dataset(COUNTS, LABELS, scale=scale), kind), tmp_path / "model")
    model, rows = (
        sd.load(tmp_path / "model"),
        np.array([[1, 0, 1], [5, 9, 2], [70, 0, 9]]),
    )
    expected = model(torch.tensor(rows / scale).float())
    for given in (rows, rows * 1.0, rows.astype(np.uint8), rows.tolist()):
        assert_close(model(given), expected)
        assert_close(torch.cat([model(given[i : i + 1]) for i in range(3)]), expected)
    assert_close(model(sd.Dataset(rows, scale=1)), expected)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, np.float32, np.uint8])
def test_the_metrics_read_arrays_as_predict_does(form):
    data = sd.Dataset(COUNTS, LABELS, scale=1)
    model = trained(data)
    assert sd.mean_loss(model, (form(COUNTS), LABELS)) == sd.mean_loss(model, data)
    assert model.predict(form(COUNTS)).equal(model.predict(data))


@pytest.mark.parametrize("own", [False, True])
def test_held_out_arrays_are_read_so_for_a_model_that_keeps_no_record(own):
    class Own:
        inner = sd.MLP(3, 2, loss="cross_entropy")
        __call__, parameters, backprop = (
            inner.__call__,
            inner.parameters,
            inner.backprop,
        )

    model = Own() if own else torch.nn.Linear(3, 2)
    data = sd.Dataset(COUNTS, LABELS, scale=1)
    history = fit(model, data, validation_set=(COUNTS, LABELS))
    assert history.validation_loss == [pytest.approx(sd.mean_loss(model, data))]


def test_with_no_data_set_the_first_batch_decides():
    X, y = torch.tensor(COUNTS).float(), torch.tensor(LABELS)
    small = (COUNTS // 4, LABELS)
    for batches in (DataLoader(TensorDataset(X, y), 20), [small, (COUNTS, LABELS)]):
        sd.train_epoch(model := sd.MLP(3, 2), batches, sd.SGD(model.parameters(), 0.1))
        assert model(COUNTS).equal(model(X))


def test_examples_that_were_scaled_beforehand_stay_so(mnist):
    data = sd.Dataset(COUNTS, LABELS, scale=200)
    model = trained(data)
    assert model(data.images.numpy()).equal(model(data))
    images = mnist[1].images[:9]
    for digits in (mnist[1], sd.Dataset(mnist[1].images, mnist[1].labels)):
        model = trained(digits)
        for given in (images, 255 * images, (255 * images).round().byte()):
            assert_close(model(given.numpy()), model(images))
        centred = (images - 0.13) / 0.31
        assert model(centred.numpy()).equal(model(centred))


def test_small_rows_in_training_mean_that_every_row_is_divided():
    amounts = np.vstack([COUNTS + 0.5, [[0.5, 0.25, 1]]])
    model = trained(sd.Dataset(amounts, [*LABELS, 0], scale=200))
    assert_close(model(amounts[-1:]), model(torch.tensor(amounts[-1:] / 200).float()))


def test_a_doubtful_reading_gets_a_word_and_the_remedy_works():
    model = trained(sd.Dataset(COUNTS + 0.5, LABELS, scale=200))
    mixed = np.array([[0.5, 0.25, 1], [90, 20, 30]])
    with pytest.warns(UserWarning, match=r"Example 0 .*scale=200"):
        model(mixed)
    assert_close(model(sd.Dataset(mixed, scale=200)), model(torch.tensor(mixed / 200)))
    with pytest.warns(UserWarning, match="far outside"):
        model(1000 * COUNTS)


@pytest.mark.filterwarnings("ignore:.*as pixels are")
def test_a_test_set_that_guessed_another_scale_is_read_again():
    model = trained(sd.Dataset(COUNTS, LABELS, scale=1))
    with pytest.warns(UserWarning, match="used here"):
        loss = sd.mean_loss(model, sd.Dataset(COUNTS, LABELS))
    assert loss == sd.mean_loss(model, sd.Dataset(COUNTS, LABELS, scale=1))


@pytest.mark.parametrize(
    ("width", "dtype"), [(3, np.int64), (64, np.int64), (64, np.uint8)]
)
def test_token_ids_are_not_divided_in_silence(width, dtype):
    ids = np.random.default_rng(0).integers(70, size=(200, width), dtype=dtype)
    with pytest.warns(UserWarning, match="token ids.*tokens=True"):
        sd.Dataset(ids)
    assert_close(sd.Dataset(ids, tokens=True).images, torch.tensor(ids).long())


@pytest.mark.parametrize(("reading", "divisor"), [({}, 255), ({"scale": 200}, 200)])
def test_a_file_with_no_full_record_is_read_as_before(reading, divisor, tmp_path):
    sd.save(sd.MLP(3, 2), path := tmp_path / "model")
    with safetensors.safe_open(path, "pt") as file:
        metadata = file.metadata() | {"reading": json.dumps(reading)}
    safetensors.torch.save_file(safetensors.torch.load_file(path), path, metadata)
    model, rows = sd.load(path), np.array([[1, 0, 1], [200, 90, 0]])
    with warnings.catch_warnings(action="ignore"):
        assert_close(model(rows), model(torch.tensor(rows / divisor)))
    assert_close(model(rows[:1]), model(torch.tensor(rows[:1] * 1.0)))


def test_a_known_column_is_never_fed_in_as_another():
    table = pd.DataFrame(COUNTS, columns=["east", "north", "south"])
    model = trained(data := sd.Dataset(table, LABELS, scale=1))
    for names in (["north", "south", "west"], ["bay", "east", "north"]):
        with pytest.raises(ValueError, match="reindex"):
            model(new := table.set_axis(names, axis=1))
        mended = new.reindex(columns=data.columns, fill_value=0)
        assert model(mended).equal(model(torch.tensor(mended.to_numpy()).float()))
    with pytest.warns(UserWarning, match="paired in order"):
        assert model(table.set_axis(list("abc"), axis=1)).equal(model(table))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_pixels_that_wrapped_round_are_told_to_be_unsigned(dtype):
    pixels = np.linspace(0, np.iinfo(dtype).max, 64).astype(dtype).reshape(4, 4, 4)
    with pytest.raises(ValueError, match=rf"view\(np\.{dtype.__name__}\)"):
        sd.Dataset(pixels.view(dtype.__name__[1:]))


@pytest.mark.parametrize("size", [1, 2])
def test_a_list_of_batches_is_told_to_be_joined(size, mnist):
    batches = list(mnist[1].images[:6].split(size))
    for read in (sd.Dataset, sd.MLP(784, 10).predict):
        with pytest.raises(ValueError, match=r"torch\.cat"):
            read(batches)


@pytest.mark.parametrize("loss", ["mse", "squared_error"])
def test_predict_answers_only_where_there_are_classes(loss, tmp_path):
    X = torch.rand(20, 2, generator=torch.Generator().manual_seed(1))

    def taught(targets):
        model = sd.Sequential(layers.Linear(2, targets.shape[1]), loss=loss, seed=1)
        fit(model, sd.Dataset(X, targets=targets))
        sd.save(model, tmp_path / "model")
        return sd.load(tmp_path / "model")

    for targets in (X[:, :1].round(), X):
        with pytest.raises(ValueError, match=r"call model\(inputs\)"):
            taught(targets).predict(X)
    for targets in (X.softmax(dim=1), X.round()):
        assert (model := taught(targets)).predict(X).equal(model(X).argmax(dim=1))
    with pytest.raises(ValueError, match="probability of yes"):
        sd.MLP(2, 1).predict(X)
