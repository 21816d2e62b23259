"""Classes and columns are matched by name wherever a model meets data."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils.data import ConcatDataset, DataLoader, Subset

import scratchdl as sd

NAMES = ["ant", "bee", "cat"]


def one_hot_data(names):
    """Each example's input shows its true class, so a perfect model is the identity."""
    return sd.Dataset(torch.eye(3)[[NAMES.index(n) for n in names]], names)


def perfect(names=NAMES):
    model = sd.SoftmaxRegression(3, 3)
    model.weights[0], model.classes = 9 * torch.eye(3), list(names)
    return model


def train(model, batches, **options):
    optimizer = sd.SGD(model.parameters(), lr=1)
    return sd.train(model, batches, optimizer, 20, progress=False, **options)


WRAPPERS = [
    lambda data: data,
    lambda data: data[:],
    lambda data: sd.Batches(data, 2),
    lambda data: data.take([2, 0, 1]),
    lambda data: DataLoader(Subset(data, [2, 0, 1]), 2),
]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_a_test_set_that_lacks_a_class_is_scored_by_name(wrap):
    data = wrap(one_hot_data(["bee", "cat", "cat"]))
    assert sd.accuracy(perfect(), data) == 1 and sd.mean_loss(perfect(), data) < 0.01
    assert sd.confusion_matrix(perfect(), data).diag().tolist() == [0, 1, 2]


@pytest.mark.parametrize("make", [lambda: sd.MLP(3, 3), lambda: torch.nn.Linear(3, 3)])
def test_held_out_sets_are_matched_to_the_training_set(make):
    batches, lacking = sd.Batches(one_hot_data(NAMES), 3), one_hot_data(["bee", "cat"])
    history = train(make(), batches, test_set=lacking, validation_set=lacking)
    assert history.test_accuracy[-1] == history.validation_accuracy[-1] == 1


@pytest.mark.parametrize("wrap", [sd.Batches, DataLoader])
def test_training_on_with_some_classes_keeps_their_outputs(wrap):
    train(model := perfect(), wrap(one_hot_data(["bee", "cat"]), 2))
    assert model.classes == NAMES and model.predict(torch.eye(3)).tolist() == [0, 1, 2]


def test_training_on_new_classes_renames_them_unless_it_is_refused():
    model, batches = perfect("xyz"), sd.Batches(one_hot_data(NAMES), 3)
    with pytest.raises(ValueError, match="'dog'"):
        train(model, batches, test_set=sd.Dataset(torch.eye(3)[:1], ["dog"]))
    assert model.classes == list("xyz")
    train(model, batches)
    assert model.classes == NAMES


def test_real_names_replace_bare_numbers():
    names, model = ["0 - zero", "1 - one", "2 - two"], perfect("012")
    train(model, sd.Batches(sd.Dataset(torch.eye(3), names), 3))
    assert model.classes == names


@pytest.mark.parametrize("known", [["0", "1", "2"], ["0 - zero", "1 - one", "2 - two"]])
def test_folders_named_by_digit_match_and_unnamed_labels_stay(known):
    folders = sd.Dataset(torch.eye(3)[1:], [0, 1], classes=["1", "2"])
    assert sd.accuracy(perfect(known), folders) == 1
    assert sd.accuracy(perfect(NAMES[::-1]), sd.Dataset(torch.eye(3), [0, 1, 2])) == 1


def test_unknown_classes_are_refused_and_the_remedies_work():
    with pytest.raises(ValueError, match="The data has 'dog'"):
        sd.accuracy(perfect(), sd.Dataset(torch.eye(3), ["bee", "cat", "dog"]))
    with pytest.raises(ValueError, match="joined"):
        joined = ConcatDataset(map(one_hot_data, (NAMES, NAMES[1:])))
        sd.accuracy(perfect(), DataLoader(joined))
    with_dog = sd.Dataset(torch.eye(3).roll(-1, 0), ["bee", "cat", "dog"])
    assert sd.accuracy(perfect(), with_dog.take([0, 1])) == 1
    plural = sd.Dataset(torch.eye(3), ["ants", "bees", "cats"])
    with pytest.raises(ValueError, match=r"set data\.classes"):
        sd.accuracy(perfect(), plural)
    plural.classes = NAMES
    assert sd.accuracy(perfect(), plural) == 1
    assert sd.accuracy(perfect(), sd.Dataset(torch.eye(3)[1:], ["Bee", "CAT"])) == 1


@pytest.mark.parametrize("as_layers", [False, True])
def test_a_saved_model_reads_a_table_as_it_read_its_training_set(as_layers, tmp_path):
    table = pd.DataFrame(200 * np.eye(3, dtype=int), columns=["a", "b", "c"])
    model = sd.MLP(3, 3, seed=1)
    train(model, sd.Batches(sd.Dataset(table, NAMES, scale=200), 3))
    sd.save(model.as_sequential() if as_layers else model, tmp_path / "model")
    loaded, expected = sd.load(tmp_path / "model"), model(torch.eye(3))
    other = table[["c", "a", "b"]].assign(extra=7).rename(columns={"a": "A"})
    for given in (other, table.to_numpy(), sd.Dataset(other, scale=200)):
        torch.testing.assert_close(loaded(given), expected)
    assert sd.accuracy(loaded, sd.Dataset(other, NAMES, scale=200)) == 1
    with pytest.raises(ValueError, match="lack: 'b'"):
        loaded(table.drop(columns="b"))
    with pytest.raises(ValueError, match="lack: 'a', 'b', 'c'"):
        loaded(table.set_axis(list("xyz"), axis=1))
    assert sd.accuracy(loaded, sd.Dataset(other, NAMES, scale=200)[:3]) == 1


def test_a_model_with_spare_outputs_keeps_the_names(tmp_path):
    model = sd.MLP(3, 4, loss="cross_entropy", seed=1)
    train(model, sd.Batches(one_hot_data(NAMES), 3))
    sd.save(model, tmp_path / "model")
    assert sd.accuracy(sd.load(tmp_path / "model"), one_hot_data(["bee", "cat"])) == 1


def test_renumbering_goes_by_name_and_never_by_order():
    data = sd.Dataset(one_hot_data(["bee", "cat"]), classes=NAMES[::-1])
    assert data.labels.tolist() == [1, 0]
    with pytest.raises(ValueError, match="The data has 'cat', 'bee'"):
        sd.Dataset(data, classes=["x", "y", "z"])


@pytest.mark.parametrize("old", ["012", NAMES])
def test_a_smaller_new_head_takes_the_new_classes(old):
    model = sd.Sequential(sd.layers.Linear(3, 2), seed=1)
    model.classes = list(old)
    train(model, sd.Batches(one_hot_data(["bee", "cat"]), 2))
    assert model.classes == ["bee", "cat"]
    assert sd.accuracy(model, one_hot_data(["cat"])) == 1


def test_a_files_numerals_are_names_to_a_model_that_knows_them_so(tmp_path):
    (tmp_path / "test.csv").write_text("a,b,c,label\n0,1,0,0\n0,0,1,1\n")
    data = sd.load_csv(tmp_path / "test.csv")
    assert sd.accuracy(perfect(["-1", "0", "1"]), data) == 1


def test_a_frozen_body_hands_its_columns_and_scale_on():
    table = pd.DataFrame(200 * np.eye(3), columns=["a", "b", "c"])
    body = sd.Sequential(sd.layers.Linear(3, 3), seed=1)
    train(body, sd.Batches(sd.Dataset(table, NAMES, scale=200), 3))
    model = sd.Sequential(sd.layers.Frozen(body))
    torch.testing.assert_close(model(table[["c", "a", "b"]]), body(table))


TABLE = pd.DataFrame({"a": [1.0, 0, 2], "u": [0.0, 1, 2], "v": [9.0, 7, 8]})


@pytest.mark.parametrize("from_file", [False, True])
def test_real_targets_are_matched_by_name_after_saving(from_file, tmp_path):
    def data(targets, table=TABLE):
        if not from_file:
            return sd.Dataset(table, targets=targets)
        table.to_csv(tmp_path / "t.csv", index=False)
        return sd.load_csv(tmp_path / "t.csv", targets=targets)

    model = sd.Sequential(sd.layers.Linear(1, 2), loss="mse", seed=1)
    sd.train_epoch(
        model, sd.Batches(data(["u", "v"]), 3), sd.SGD(model.parameters(), 0.1)
    )
    sd.save(model, tmp_path / "model")
    model = sd.load(tmp_path / "model")
    errors = model(TABLE[["a"]]) - torch.tensor(TABLE[["u", "v"]].to_numpy())
    expected = pytest.approx(errors.square().mean().item())
    assert sd.mean_loss(model, data(["v", "u"])) == expected
    with pytest.raises(ValueError, match="learned the targets"):
        sd.mean_loss(model, data(["u", "w"], TABLE.rename(columns={"v": "w"})))


def test_integers_that_may_be_names_or_indices_are_refused():
    model, X = perfect(["-1", "0", "1"]), torch.eye(3)[1:]
    with pytest.raises(ValueError, match="names, or indices"):
        sd.accuracy(model, sd.Dataset(X, [0, 1]))
    assert sd.accuracy(model, sd.Dataset(X, ["0", "1"])) == 1
    assert sd.accuracy(model, sd.Dataset(X, [1, 2], classes=model.classes)) == 1
    assert sd.accuracy(model, sd.Dataset(X, [1, 2])) == 1  # no class is named 2


def test_an_id_is_no_input_however_the_labels_come():
    table = pd.DataFrame({"id": [1, 2], "a": [0.5, 0.1], "y": [0, 1]})
    assert sd.Dataset(table, "y").columns == ["a"]
    with pytest.raises(ValueError, match="'id', which looks like an ID"):
        sd.Dataset(table[["id", "a"]], table.y)


def test_answers_in_another_order_than_their_inputs_are_refused():
    inputs, answers = TABLE[["a"]].sort_values("a"), pd.Series([0, 1, 2])
    with pytest.raises(ValueError, match="different orders"):
        sd.Dataset(inputs, answers)
    assert sd.Dataset(inputs, answers.loc[inputs.index]).labels.tolist() == [1, 0, 2]
    assert sd.Dataset(inputs, answers.to_numpy()).labels.tolist() == [0, 1, 2]
