"""A run that was stopped and resumed, against one that never had a checkpoint."""

import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import scratchdl as sd
from scratchdl import layers
from scratchdl.state import tensors_in
from tests.runs import recipes
from tests.runs.recipes import everything, press_ctrl_c

RECIPES = [
    everything,
    recipes.text,
    recipes.all_of_torchs,
    recipes.a_learners_own,
    recipes.listed,
]
FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-version-1.safetensors"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.safetensors"


def outcome(run, **options):
    history = sd.train(**run, **options)
    return history, [tensor.tolist() for tensor in tensors_in(run["model"])]


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("stops", [[1], [4], [6, 1, 3]])
def test_after_ctrl_c_new_objects_go_on_to_the_same_bits(
    recipe, stops, path, monkeypatch, capsys
):
    unbroken = outcome(recipe())
    for step in stops:
        with monkeypatch.context() as patch:
            press_ctrl_c(patch, step)
            assert sd.train(**recipe(), checkpoint=path).interrupted
    assert outcome(recipe(), checkpoint=path) == unbroken
    assert f"after {sum(stops)} steps." in capsys.readouterr().out.split("Resuming")[-1]
    assert outcome(recipe(), checkpoint=path) == unbroken
    assert capsys.readouterr().out.startswith("Loaded the finished run")


@pytest.mark.parametrize("recipe", RECIPES)
def test_in_a_notebook_the_same_objects_go_on(recipe, path, monkeypatch):
    unbroken, run = outcome(recipe()), recipe()
    press_ctrl_c(monkeypatch, 10)
    assert sd.train(**run, checkpoint=path).interrupted
    assert outcome(run, checkpoint=path) == unbroken


@pytest.mark.parametrize("is_notebook", [False, True])
def test_a_second_ctrl_c_saves_no_half_step(is_notebook, path, monkeypatch, capsys):
    unbroken, run = outcome(everything()), everything()
    press_ctrl_c(monkeypatch, 7, times=2)
    assert sd.train(**run, checkpoint=path).interrupted
    run = run if is_notebook else everything()  # the first is past its last save
    assert outcome(run, checkpoint=path, resume=is_notebook) == unbroken
    assert "epoch 2, after 4 steps" in capsys.readouterr().out


def test_early_stopping_goes_back_to_an_epoch_from_before_the_break(path, monkeypatch):
    unbroken = outcome(everything() | {"epochs": 30})
    best, ran = unbroken[0].best_epoch, len(unbroken[0].train_loss)
    assert ran == best + 3 < 30
    press_ctrl_c(monkeypatch, (best + 1) * recipes.STEPS_AN_EPOCH + 2)
    assert sd.train(**everything() | {"epochs": 30}, checkpoint=path).interrupted
    assert outcome(everything() | {"epochs": 30}, checkpoint=path) == unbroken


def test_a_run_with_no_schedule_can_be_made_longer_but_not_shorter(path):
    sd.train(**recipes.text(), checkpoint=path)
    longer = outcome(recipes.text() | {"epochs": 5}, checkpoint=path)
    assert longer == outcome(recipes.text() | {"epochs": 5})
    with pytest.raises(ValueError, match="5 epochs, more than 3"):
        sd.train(**recipes.text(), checkpoint=path)


def test_an_unseeded_script_goes_on_and_so_does_one_in_a_thread(path):
    def script(resume=True):
        model = sd.Sequential(layers.Flatten(), layers.Dropout(), layers.Linear(36, 3))
        batches = sd.Batches(recipes.pictures(), 4, shuffle=True)
        optimizer = sd.SGD(model.parameters(), 0.1)
        histories.append(
            sd.train(model, batches, optimizer, 2, checkpoint=path, resume=resume)
        )

    histories = []
    script()
    with pytest.raises(ValueError, match="has no seed"):
        script(resume=False)
    (thread := threading.Thread(target=script)).start()
    thread.join()
    assert histories == [histories[0]] * 2


@pytest.mark.slow
def test_after_kill_9_a_new_process_goes_on_to_the_same_bits(path, tmp_path):
    command = [sys.executable, recipes.__file__, path, tmp_path / "model"]
    for lines in (3, 12):  # an epoch's line comes just before its save
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            said = [process.stdout.readline() for _ in range(lines)]
            process.kill()
    assert said[0].startswith("Resuming")
    subprocess.run(command, check=True, capture_output=True)
    run = everything() | {"epochs": 40, "patience": None}
    resumed = [tensor.tolist() for tensor in tensors_in(sd.load(tmp_path / "model"))]
    assert resumed == outcome(run)[1]


def with_sgd():
    run = everything()
    return run | {"optimizer": sd.SGD(run["model"].parameters(), 0.05)}


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda: everything(units=4), r"model.layers.0.\w+ was 3 and is now 4"),
        (lambda: everything(p=0.3), "model.layers.4.p was 0.2 and is now 0.3"),
        (lambda: everything(seed=2), "was seeded with 1 and is now seeded with 2"),
        (lambda: everything(lr=0.1), "lr was 0.05 and is now 0.1"),
        (lambda: everything(batch_size=5), "batch_size was 4 and is now 5"),
        (lambda: everything(data_seed=1), "batches.dataset was data with"),
        (lambda: everything() | {"epochs": 7}, "epochs was 6 and is now 7"),
        (lambda: everything() | {"schedule": sd.warm_up(0.2)}, "schedule"),
        (lambda: everything() | {"clip": None}, "clip was 1.0 and is now None"),
        (lambda: everything() | {"patience": 2}, "patience was 3"),
        (with_sgd, "optimizer was AdamW and is now SGD"),
        (recipes.listed, "model was Sequential and is now MLP"),
    ],
)
def test_another_runs_file_is_refused_and_nothing_is_touched(other, cause, path):
    sd.train(**everything(), checkpoint=path)
    content, run = path.read_bytes(), other()
    before = [p.tolist() for p in run["model"].parameters()]
    with pytest.raises(ValueError, match=cause):
        sd.train(**run, checkpoint=path)
    assert path.read_bytes() == content
    assert [p.tolist() for p in run["model"].parameters()] == before
    assert list(path.parent.iterdir()) == [path]


class Windows(torch.utils.data.Dataset):
    def __init__(self, text):
        self.text = text

    def __len__(self):
        return 4

    def __getitem__(self, i):
        return torch.full((36,), ord(self.text[i]) / 99), i % 3


class OwnBatches:
    def __init__(self, images):
        self.images = images

    def __iter__(self):
        yield self.images, torch.arange(14) % 3


def sampled(rows):
    return DataLoader(TensorDataset(*recipes.pictures()), 4, sampler=rows)


@pytest.mark.parametrize(
    "batches",
    [
        lambda i: DataLoader(list(zip(*recipes.pictures(i), strict=True)), 4),
        lambda i: DataLoader(Windows(["to be", "or not"][i]), 4),
        lambda i: OwnBatches(recipes.pictures(i)[0]),
        lambda i: sampled(torch.utils.data.SubsetRandomSampler(np.arange(4) + i)),
    ],
)
def test_other_data_is_refused_however_it_is_held(batches, path):
    for _ in range(2):
        sd.train(**recipes.listed() | {"batches": batches(0)}, checkpoint=path)
    with pytest.raises(ValueError, match="another run: batches"):
        sd.train(**recipes.listed() | {"batches": batches(1)}, checkpoint=path)


def test_a_module_is_told_by_torchs_seed_but_not_by_its_mode_or_hooks(path):
    def script(seed, training):
        torch.manual_seed(seed)
        model = nn.Sequential(nn.Flatten(), nn.Linear(36, 3)).train(training)
        model.register_forward_hook(lambda *_: None)
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        run = recipes.listed() | {"model": model, "optimizer": optimizer}
        return outcome(run, checkpoint=path)

    assert script(1, True) == script(1, False)
    with pytest.raises(ValueError, match="has no seed, or another"):
        script(2, True)


def test_an_object_made_during_the_run_is_named_at_the_first_save(path):
    class Box:
        pass

    def boxing():
        made = recipes.a_learners_own()
        optimizer = made["optimizer"]
        return made | {"on_epoch": lambda _: vars(optimizer).update(box=Box())}

    for kind in (TypeError, ValueError):  # at the save, and then on resuming
        with pytest.raises(kind, match=r"box is an object.*before you call train"):
            sd.train(**boxing(), checkpoint=path)


def test_an_mlp_with_another_seed_is_another_run(path):
    sd.train(**recipes.listed(), checkpoint=path)
    model = sd.MLP(36, 4, 3, seed=2)
    run = recipes.listed() | {"model": model}
    with pytest.raises(ValueError, match="seed was 1 and is now 2"):
        sd.train(
            **run | {"optimizer": sd.Adam(model.parameters(), 0.1)}, checkpoint=path
        )


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-9],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content: content.replace(b'steps\\": 0', b'steps\\": 1'),
        lambda content: FIXTURE.with_name("version-2.safetensors").read_bytes(),
    ],
)
def test_a_damaged_file_or_a_model_is_never_written_over(damage, path):
    sd.train(**recipes.listed(), checkpoint=path)
    path.write_bytes(content := damage(path.read_bytes()))
    with pytest.raises(ValueError, match="not a checkpoint of"):
        sd.train(**recipes.listed(), checkpoint=path)
    assert path.read_bytes() == content


def test_a_newer_format_asks_for_an_upgrade_and_load_names_a_checkpoint(path):
    metadata = {"format": "scratchdl-run", "format_version": "3"}
    safetensors.torch.save_file({}, path, metadata)
    with pytest.raises(ValueError, match="Upgrade scratchdl"):
        sd.train(**recipes.listed(), checkpoint=path)
    with pytest.raises(ValueError, match="a run's checkpoint, not a model file"):
        sd.load(path)


def test_what_cannot_be_saved_is_named_before_the_first_step(path):
    class Telling(recipes.HomeMade):
        def state_dict(self):
            return {"count": self.count}

        def load_state_dict(self, state):
            self.count = state["count"]

    run = recipes.a_learners_own()
    run["optimizer"].rates = iter([0.1, 0.2])
    with pytest.raises(TypeError, match=r"optimizer\.rates, a list_iterator"):
        sd.train(**run, checkpoint=path)
    loader = DataLoader(
        TensorDataset(*recipes.pictures()), num_workers=1, persistent_workers=True
    )
    with pytest.raises(TypeError, match="persistent_workers"):
        sd.train(**recipes.listed() | {"batches": loader}, checkpoint=path)
    with pytest.raises(ValueError, match="the path of a file"):
        sd.train(**recipes.listed(), checkpoint=path.parent)
    with pytest.raises(OSError, match="cannot be written"):
        sd.train(**recipes.listed(), checkpoint=FIXTURE / "run")
    assert run["optimizer"].count == 0 and not path.exists()

    counts = []
    for _ in range(2):  # the remedy works
        run = recipes.listed()
        run["optimizer"] = Telling(run["model"].parameters())
        run["optimizer"].rates = iter([0.1, 0.2])
        sd.train(**run, checkpoint=path)
        counts.append(run["optimizer"].count)
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize(
    "make", [lambda: nn.LSTM(3, 4), lambda: nn.TransformerEncoderLayer(4, 2, 8)]
)
def test_torchs_sequence_modules_can_be_held(make, path):
    def script():
        torch.manual_seed(1)
        model = nn.Sequential(nn.Flatten(), nn.Linear(36, 3))
        model[1].held = make().requires_grad_(False)
        optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
        run = recipes.listed() | {"model": model, "optimizer": optimizer}
        return outcome(run, checkpoint=path)

    assert script() == script()


def test_a_cached_input_is_not_restored_into_the_data(path):
    class Caching(layers.Flatten):
        _not_learned = ("X",)

        def forward(self, X, *, training):
            self.X = X
            return super().forward(X, training=training)

    for _ in range(2):
        data = sd.Dataset(*recipes.pictures())
        model = sd.Sequential(Caching(), layers.Linear(36, 3), seed=1)
        optimizer = sd.SGD(model.parameters(), 0.1)
        sd.train(model, sd.Batches(data, 2), optimizer, 1, checkpoint=path)
    assert data.images.equal(recipes.pictures()[0])


def test_format_1_goes_on_from_the_middle_of_an_epoch(path, capsys):
    """Ctrl-C wrote the fixture, at step 6 of `everything()`. Never write it again."""
    shutil.copy(FIXTURE, path)
    resumed = sd.train(**everything(), checkpoint=path)
    assert "epoch 2, after 6 steps" in capsys.readouterr().out
    unbroken = sd.train(**everything())  # another processor rounds otherwise
    assert resumed.batch_loss == pytest.approx(unbroken.batch_loss, rel=0.01)
