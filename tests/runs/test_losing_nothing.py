"""Neither a model's weights nor a file is ever lost to a checkpoint or a save."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn
from tqdm import tqdm

import scratchdl as sd
from scratchdl.files import container
from tests.custom import fit
from tests.runs import recipes

FIXTURES = Path(__file__).parents[1] / "fixtures"
DATA = sd.Dataset(*recipes.pictures())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.safetensors"


def weights(model):
    return [p.tolist() for p in model.parameters()]


def test_running_the_cell_again_does_not_wipe_later_training(path):
    fit(model := sd.MLP(36, 3, seed=1), DATA, checkpoint=path)
    saved = weights(model)
    fit(model, DATA, 3)
    later = weights(model)
    with pytest.raises(ValueError, match=r"replace model\.weights\.0.*resume=True"):
        fit(model, DATA, checkpoint=path)
    assert weights(model) == later
    fit(model, DATA, checkpoint=path, resume=True)
    assert weights(model) == saved


@pytest.mark.parametrize("resume", [False, True])
def test_edited_code_is_refused_and_the_model_stays_as_it_was(resume, path):
    def make(activation):
        class Net(nn.Linear):
            def forward(self, X):
                return activation(super().forward(X.flatten(1)))

        torch.manual_seed(0)
        return Net(36, 3)

    fit(make(torch.relu), DATA, checkpoint=path)
    before = weights(model := make(torch.tanh))
    with pytest.raises(ValueError, match="other code"):
        fit(model, DATA, checkpoint=path, resume=resume)
    assert weights(model) == before


def test_batches_that_cannot_be_repeated_need_resume(path):
    class Drifting:
        calls = 0

        def __iter__(self):
            Drifting.calls += 1
            yield DATA.images * Drifting.calls, DATA.labels * (Drifting.calls < 4)

    def script(**options):
        run = recipes.listed() | {"batches": Drifting()}
        return sd.train(**run, checkpoint=path, **options)

    first = script()
    with pytest.raises(ValueError, match="cannot be repeated, give resume=True"):
        script()
    assert script(resume=True) == first


def test_an_epoch_survives_its_callback_and_the_callback_is_made_up_for(path):
    def script(fails_at):
        run = recipes.all_of_torchs()
        step = run["on_epoch"]

        def on_epoch(history):
            assert len(history.train_loss) != fails_at
            step(history)

        return sd.train(**run | {"on_epoch": on_epoch}, checkpoint=path)

    with pytest.raises(AssertionError):
        script(fails_at=2)
    assert script(fails_at=None) == sd.train(**recipes.all_of_torchs())


def test_a_callbacks_progress_bar_brings_nothing_into_the_file(path, tmp_path):
    with (tmp_path / "log").open("w") as log, tqdm(file=log) as bar:
        bar.notebook = {"other": nn.Linear(999, 999)}
        fit(sd.MLP(36, 3), DATA, checkpoint=path, on_epoch=lambda _: bar.update())
    assert path.stat().st_size < 300_000


def test_a_finished_run_says_so_even_with_no_progress(path, capsys):
    for _ in range(2):
        assert not capsys.readouterr().out
        fit(sd.MLP(36, 3, seed=1), DATA, checkpoint=path)
    assert "Loaded the finished run" in capsys.readouterr().out


def test_sigterm_saves_and_then_ends_the_program(path, monkeypatch):
    with monkeypatch.context() as patch:
        recipes.press_ctrl_c(patch, 6, number=signal.SIGTERM)
        with pytest.raises(SystemExit, match="143"):
            sd.train(**recipes.listed(), checkpoint=path)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    assert sd.train(**recipes.listed(), checkpoint=path) == sd.train(**recipes.listed())


def test_ctrl_c_saves_though_it_ends_a_loaders_workers(path, capsys):
    class Dying:
        is_pressed, batches = False, recipes.listed()["batches"]

        def __iter__(self):
            yield from self.batches[:2]
            if Dying.is_pressed:
                signal.raise_signal(signal.SIGINT)
                raise RuntimeError("DataLoader worker exited unexpectedly")
            yield from self.batches[2:]

    for Dying.is_pressed in (True, False):
        history = sd.train(**recipes.listed() | {"batches": Dying()}, checkpoint=path)
    assert "after 2 steps" in capsys.readouterr().out.split("Resuming")[1]
    assert history == sd.train(**recipes.listed())


def test_a_run_that_took_the_path_meanwhile_is_not_written_over(path):
    def other_run(_):
        shutil.copy(FIXTURES / "run-version-1.safetensors", path)

    with pytest.raises(FileExistsError, match="path of its own"):
        fit(sd.MLP(36, 3), DATA, 2, checkpoint=path, on_epoch=other_run)
    assert path.read_bytes() == (FIXTURES / "run-version-1.safetensors").read_bytes()


@pytest.mark.parametrize(
    "content", [b"a,b\n", b"x,label\n1,cat\n", (FIXTURES / "run-version-1.safetensors")]
)
def test_save_replaces_no_other_kind_of_file(content, path):
    content = content if isinstance(content, bytes) else content.read_bytes()
    path.write_bytes(content)
    with pytest.raises(ValueError, match="is no model file"):
        sd.save(sd.MLP(2, 2), path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("kept", [0, 40, -9])
def test_save_replaces_an_empty_file_or_a_damaged_model(kept, path):
    path.write_bytes((FIXTURES / "version-2.safetensors").read_bytes()[:kept])
    sd.save(sd.MLP(2, 2), path)
    assert sd.load(path).sizes == (2, 2)


def test_a_save_keeps_the_files_permissions(path):
    sd.save(sd.MLP(2, 2), path)
    path.chmod(0o600)
    mode = path.stat().st_mode
    sd.save(sd.MLP(2, 2), path)
    assert path.stat().st_mode == mode


def test_a_rename_is_tried_again_and_a_failure_names_the_path(path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")], os.replace

    def refusing(self, target):
        if refusals:
            raise refusals.pop()
        replace(self, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(container.time, "sleep", lambda _: None)
    sd.save(sd.MLP(2, 2), path)
    refusals += [PermissionError(13, "Access is denied")] * 9
    with pytest.raises(PermissionError, match=r"run\.safetensors cannot be written"):
        sd.save(sd.MLP(3, 3), path)
    assert sd.load(path).sizes == (2, 2) and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["all_of_torchs", "a_learners_own", "listed"])
def test_format_1_of_each_recipe_goes_on_to_the_unbroken_result(name, path, capsys):
    """Commit 130d8b2 wrote the fixtures, at step 6. Never write them again."""
    shutil.copy(FIXTURES / f"run-version-1-{name}.safetensors", path)
    recipe = getattr(recipes, name)
    resumed = sd.train(**recipe(), checkpoint=path)
    assert "epoch 2, after 6 steps" in capsys.readouterr().out
    unbroken = sd.train(**recipe())  # another processor rounds otherwise
    assert resumed.batch_loss == pytest.approx(unbroken.batch_loss, rel=0.01)
    assert sd.train(**recipe(), checkpoint=path) == resumed  # from format 2 by now


def test_format_1_does_not_replace_a_model_that_has_trained(path):
    shutil.copy(FIXTURES / "run-version-1-text.safetensors", path)
    sd.train(**(run := recipes.text()))
    run["optimizer"] = sd.SGD(run["model"].parameters(), 0.1, momentum=0.9)
    with pytest.raises(ValueError, match="resume=True"):
        sd.train(**run, checkpoint=path)
    assert len(sd.train(**recipes.text(), checkpoint=path).train_loss) == 3


@pytest.mark.slow
def test_a_terminated_process_has_saved_its_step(path, tmp_path):
    command = [sys.executable, recipes.__file__, path, tmp_path / "model"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.terminate()
        assert "Saved the run" in process.stdout.read()
    assert process.returncode == 143 and not (tmp_path / "model").exists()


def test_corrected_class_names_are_another_run(path):
    def script(*names):
        data = sd.Dataset(*recipes.pictures(), names)
        fit(sd.MLP(36, 3, seed=1), data, checkpoint=path)

    script("cat", "dog", "fox")
    with pytest.raises(ValueError, match=r"classes\.0 was 'cat' and is now 'dog'"):
        script("dog", "cat", "fox")


def test_format_2_goes_on_to_the_unbroken_result(path, capsys):
    """The fixture was saved at step 6. Never write it again."""
    shutil.copy(FIXTURES / "run-version-2.safetensors", path)
    resumed = sd.train(**recipes.a_learners_own(), checkpoint=path)
    assert "epoch 2, after 6 steps" in capsys.readouterr().out
    unbroken = sd.train(**recipes.a_learners_own())
    assert resumed.train_loss == pytest.approx(unbroken.train_loss, rel=0.01)
