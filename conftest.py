"""Set-up shared by the tests and the docstring examples."""

import os
import signal
import sys

import pytest
import torch

import scratchdl as sd

# A shell's background job ignores Ctrl-C, and so would each process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["MPLBACKEND"] = "Agg"
# Under `-n`, a worker's idle threads would otherwise spin on the others' cores.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
# Tests never reach a real download source. Nothing listens on this loopback port.
os.environ["SCRATCHDL_MIRROR"] = "http://127.0.0.1:9"
for setting in ("SCRATCHDL_SAMPLE", "SCRATCHDL_PROGRESS"):
    os.environ.pop(setting, None)


@pytest.fixture(autouse=True)
def _example_names(doctest_namespace):
    doctest_namespace.update(
        sd=sd, torch=torch, exercises=sd.exercises, layers=sd.layers
    )


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session", autouse=True)
def _private_cache_folder(tmp_path_factory):
    """Keep the tests out of the user's own data folder."""
    if not os.environ.get("SCRATCHDL_DATA"):
        os.environ["SCRATCHDL_DATA"] = str(tmp_path_factory.mktemp("no-data"))


def pytest_collection_modifyitems(config, items):
    """Without a GPU its tests are deselected, since a skip would fail in CI."""
    if not torch.cuda.is_available():
        gpus = [item for item in items if item.get_closest_marker("cuda")]
        config.hook.pytest_deselected(items=gpus)
        items[:] = [item for item in items if item not in gpus]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skipped check is a failed one."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
    return report
