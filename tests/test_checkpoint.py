import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch

import scratchdl as sd

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1.safetensors"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.mark.parametrize(
    "make",
    [
        lambda: sd.SoftmaxRegression(784, 10),
        lambda: sd.MLP(784, 5, 10).to(torch.float64),
        lambda: sd.MLP(784, 6, 5, 10, activation="tanh", loss="cross_entropy"),
    ],
)
def test_a_loaded_model_trains_on_as_the_original_would(make, path):
    def one_epoch(model):
        optimizer = sd.SGD(model.parameters(), lr=0.1)
        return sd.train_epoch(model, sd.Batches(data, 100), optimizer)

    model, (_, data) = make(), sd.load_fashion_mnist(sample=True)
    one_epoch(model)
    sd.save(model, path)
    loaded = sd.load(path)
    assert repr(loaded) == repr(model) and loaded.classes == data.classes
    assert one_epoch(loaded) == one_epoch(model)


def test_a_new_process_gives_the_same_outputs(path):
    model = sd.MLP(4, 5, 3, activation="relu")
    sd.save(model, path)
    program = (
        "import sys, torch, scratchdl as sd\n"
        "print(sd.load(sys.argv[1])(torch.eye(4)).tolist())"
    )
    output = subprocess.check_output([sys.executable, "-c", program, path], text=True)
    assert output.strip() == str(model(torch.eye(4)).tolist())


def test_format_version_1_still_opens():
    """The fixture stands for users' files, so it must never be written again."""
    model = sd.load(VERSION_1)
    assert repr(model) == "MLP(2, 3, 2, activation='relu', loss='cross_entropy')"
    assert model.classes == ["café", "thé"]
    assert [p.tolist() for p in model.parameters()] == [
        [[1, 2], [-3, 4], [5, -6]],
        [0.5, 0, -0.5],
        [[1, 0, -1], [0.25, 2, 0]],
        [0, 1],
    ]
    # By hand: the hidden layer is (3.5, 1, 0), so the logits are (3.5, 3.875).
    expected = torch.tensor([[3.5, 3.875]]).softmax(1)
    torch.testing.assert_close(model(torch.ones(1, 2)), expected)


def test_an_interrupted_save_leaves_the_old_file_whole(path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    sd.save(sd.MLP(4, 2), path)
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sd.save(sd.MLP(9, 9), path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_file_cut_anywhere_is_called_truncated(path):
    content = VERSION_1.read_bytes()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="truncated"):
            sd.load(path)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: torch.save({"W": torch.eye(2)}, path),
        lambda path: path.write_text("<html>Not found</html>"),
        lambda path: path.write_text("hello"),
        lambda path: safetensors.torch.save_file({"W": torch.eye(2)}, path),
    ],
)
def test_a_foreign_file_is_named(write, path):
    write(path)
    with pytest.raises(ValueError, match="not a scratchdl model"):
        sd.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": "3"}, "newer.*Upgrade"),
        ({"sizes": "[2, 3000000000, 2]"}, "damaged.*sizes"),
        ({"activation": "swish"}, "damaged.*swish"),
        ({"classes": "["}, "damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_named(change, cause, path):
    with safetensors.safe_open(VERSION_1, "pt") as file:
        metadata = file.metadata() | change
    safetensors.torch.save_file(safetensors.torch.load_file(VERSION_1), path, metadata)
    with pytest.raises(ValueError, match=cause):
        sd.load(path)


def test_what_could_not_be_loaded_is_not_saved(path):
    model = sd.MLP(4, 2)
    model.classes = ["one", "too", "many"]
    with pytest.raises(ValueError, match="2 class names"):
        sd.save(model, path)
    with pytest.raises(TypeError, match="not a Linear"):
        sd.save(torch.nn.Linear(4, 2), path)
    assert not path.exists()


@pytest.mark.parametrize(
    "make", [lambda: sd.MLP(4, 3, 2), lambda: sd.SoftmaxRegression(4, 2)]
)
@pytest.mark.parametrize("setting", [("activation", "relu"), ("loss", "squared_error")])
def test_a_reloaded_model_is_the_one_saved_after_a_setting_changes(make, setting, path):
    setattr(model := make(), *setting)
    sd.save(model, path)
    assert torch.equal(sd.load(path)(torch.eye(4)), model(torch.eye(4)))
    with safetensors.safe_open(path, "pt") as file:
        assert file.metadata()["format_version"] == "1"


def test_a_file_whose_end_never_arrived_is_called_damaged(path):
    sd.save(sd.MLP(784, 50, 10), path)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(ValueError, match=r"damaged.*checksum"):
        sd.load(path)


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_diverged_model_does_not_replace_a_good_file(value, path):
    sd.save(model := sd.MLP(4, 2), path)
    model.biases[0][1] = value
    with pytest.raises(ValueError, match=r"layers\.0\.bias is not finite"):
        sd.save(model, path)
    assert sd.load(path).biases[0].tolist() == [0, 0]


def test_a_file_replaced_while_it_is_read_loads_as_it_was(path, monkeypatch):
    def replace_first(text):
        monkeypatch.undo()
        sd.save(sd.MLP(784, 100, 10), path)
        return json.loads(text)

    sd.save(model := sd.MLP(784, 50, 10), path)
    monkeypatch.setattr(json, "loads", replace_first)
    assert torch.equal(sd.load(path).weights[0], model.weights[0])
    assert sd.load(path).sizes == (784, 100, 10)
