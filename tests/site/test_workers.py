"""Pages run side by side: their order, their number, and how they stop."""

import importlib
import os
import re
import signal
from types import SimpleNamespace

import pytest
from mkdocs.exceptions import PluginError

from tests.site.project import DOCS
from tests.site.running import Running, is_gone, until

PUBLISHES = '_ = scratchdl.publish("model.txt").write_text("weights")'
NEEDS = '\n# %% needs="model.txt"\nprint("got", open("model.txt").read())'
SURROUNDINGS = """
print([os.environ[f"{name}_NUM_THREADS"] for name in ("OMP", "MKL", "OPENBLAS")])
print("folder", os.listdir())
"""


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.syspath_prepend(DOCS / "_hooks")
    return lambda name: importlib.import_module(f"running.{name}")


def test_the_longest_chain_starts_first_and_a_page_follows_what_it_needs(toy):
    toy.set_pages(quick="", medium="", head=PUBLISHES, tail=NEEDS)
    costs = 'SECONDS = {"medium": 50, "head": 20, "tail": 40,\n'
    toy.edit("docs/_hooks/running/ordering.py", "SECONDS = {\n", costs)
    log = toy.build("--strict", SCRATCHDL_WORKERS=1)
    assert toy.arrivals() == ["data", "head", "medium", "tail", "quick"]
    assert "Running tutorials/medium.py (3 of 4 pages left)" in log
    assert "got weights" in toy.html("tail")


def test_pages_run_side_by_side_each_on_one_thread_in_an_empty_folder(toy):
    toy.set_pages(a=PUBLISHES + SURROUNDINGS, after=NEEDS, b=SURROUNDINGS, c="")
    toy.close("a", "b")
    with Running(toy, "build", SCRATCHDL_WORKERS="2", OMP_NUM_THREADS="2") as build:
        build.reaches("a", "b")
        assert "Running tutorials/a.py, tutorials/b.py (4 of 4 pages" in build.log()
        assert len(toy.arrivals()) == 3  # the data check, and no third page
        toy.open("b")
        build.until(lambda: "Ran tutorials/c.py" in build.log())
        assert "after" not in toy.arrivals()
        toy.open("a")
        assert build.wait() == 0
    for page in map(toy.html, "ab"):
        assert "['1', '1', '1']" in page.replace("&#39;", "'") and "folder []" in page
    assert "Running" not in toy.build(SCRATCHDL_WORKERS=1)


def test_a_failure_stops_the_other_pages_and_publishes_nothing(toy):
    toy.set_pages(long="", bad="1 / 0", later="")
    toy.close("long", "bad")
    with Running(toy, "build", SCRATCHDL_WORKERS="2") as build:
        build.reaches("long", "bad")
        started = build.descendants()
        toy.open("bad")
        assert build.wait() != 0
        assert "tutorials/bad.py, code cell 1 (line 7), failed" in build.log()
    until(lambda: all(map(is_gone, started)))
    assert "later" not in toy.arrivals() and not any(toy.folder.glob("site/**/*.html"))


def test_a_kernel_that_dies_fails_the_build(toy):
    toy.set_pages(dies="os._exit(1)")
    assert "tutorials/dies.py, code cell 1 (line 7), failed" in toy.build(passes=False)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_leaves_no_process_and_keeps_only_the_finished_pages(toy, how):
    toy.set_pages(done="", cut="")
    toy.close("cut")
    with Running(toy, "build", SCRATCHDL_WORKERS="2") as build:
        build.reaches("cut")
        build.until(lambda: "Ran tutorials/done.py" in build.log())
        started = build.descendants()
        os.killpg(build.process.pid, how)
        assert build.wait() != 0
    assert len(started) >= 2  # a worker and its kernel
    until(lambda: all(map(is_gone, started)))
    toy.open("cut")
    assert re.findall(r"Ran (\S+)", toy.build("--strict")) == ["tutorials/cut.py"]
    assert not any(toy.folder.glob(".cache/**/draft-*"))


def test_two_builds_at_once_share_the_pages_and_the_cache(toy):
    toy.set_pages(a=PUBLISHES, b=NEEDS)
    toy.close("a")
    with Running(toy, "build", "--strict") as first:
        first.reaches("a")
        with Running(toy, "build", "--strict", "-d", "other") as second:
            second.until(lambda: "Waiting for another build" in second.log())
            toy.open("a")
            assert first.wait() == second.wait() == 0
    assert toy.arrivals() == ["data", "a", "b"]
    assert (toy.folder / "other/tutorials/b/index.html").read_text() == toy.html("b")


def test_a_run_during_which_the_package_changed_is_not_published(toy):
    toy.set_pages(a="print('answer', scratchdl.ANSWER)")
    toy.close("a")
    with Running(toy, "build") as build:
        build.reaches("a")
        toy.edit("scratchdl/__init__.py", "41", "420")
        toy.open("a")
        assert build.wait() == 0
    assert "answer 420" in toy.html("a")


def test_a_need_that_no_earlier_page_meets_fails_the_strict_build(toy):
    toy.set_pages(early='\n# %% needs="model.txt"\npass', late=PUBLISHES)
    assert "which no earlier page publishes" in toy.build("--strict", passes=False)


@pytest.mark.parametrize(
    ("cores", "gigabytes", "limits", "setting", "workers"),
    [
        (8, 64, {}, "", 8),
        (8, 4, {}, "", 2),
        (8, 1, {}, "", 1),
        (8, 64, {"cpu.max": "max 100000", "memory.max": "max"}, "", 8),
        (8, 64, {"cpu.max": "300000 100000"}, "", 3),
        (8, 64, {"memory.max": "4000000000"}, "", 2),
        (2, 1, {}, "5", 5),
    ],
)
def test_the_number_of_workers_follows_the_cores_the_memory_and_the_setting(
    hook, monkeypatch, tmp_path, cores, gigabytes, limits, setting, workers
):
    machine = SimpleNamespace(
        Process=lambda: SimpleNamespace(cpu_affinity=lambda: range(cores)),
        virtual_memory=lambda: SimpleNamespace(available=gigabytes * 10**9),
    )
    for name, text in limits.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(hook("capacity"), "psutil", machine)
    monkeypatch.setattr(hook("capacity"), "CGROUP", tmp_path)
    monkeypatch.setenv("SCRATCHDL_WORKERS", setting)
    assert hook("capacity").worker_count() == workers


@pytest.mark.parametrize("setting", ["0", "-1", "1.5", "many"])
def test_a_bad_number_of_workers_is_refused(hook, monkeypatch, setting):
    monkeypatch.setenv("SCRATCHDL_WORKERS", setting)
    with pytest.raises(PluginError, match=r"SCRATCHDL_WORKERS is .* whole number"):
        hook("capacity").worker_count()


def test_the_table_of_costs_names_only_pages_that_exist(hook):
    assert set(hook("ordering").SECONDS) <= {path.stem for path in DOCS.glob("*/*.py")}
