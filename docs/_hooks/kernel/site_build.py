"""What a page's `build` cells call. Readers never see these cells."""

import json
import os
import platform
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import psutil
import scratchdl as sd
import torch
from IPython.display import display

_FOLDER = Path(os.environ["SITE_BUILD_FOLDER"])
_ON_SAMPLE = os.environ["SCRATCHDL_SAMPLE"] == "1"
_record: dict[str, Any] = {"values": {}, "results": []}


def expect(holds: object, claim: str) -> None:
    """Fail the build unless a claim holds."""
    if not holds:
        raise AssertionError(f"The page's claim does not hold: {claim}")


def expect_on_full_data(holds: object, claim: str) -> None:
    """The same, for a claim about results that the small sample cannot reach."""
    expect(holds or _ON_SAMPLE, claim)


def expect_correct(*verdicts: sd.exercises.Verdict) -> None:
    for verdict in verdicts:
        is_right = verdict and not verdict.borrowed
        expect(is_right, f"the worked solution is right. {verdict}")


def quote(**values: str) -> None:
    """Give the text for `{{ name }}` in the prose."""
    _record["values"] |= values
    _save()


def report(
    data: str,
    model: str,
    accuracy: float,
    published: str = "",
    source: str = "",
    *,
    section: str,
) -> None:
    """Add a test accuracy to the results page, linked to the heading of its code."""
    row = [data, model, section, f"{accuracy:.2%}", published, source]
    _record["results"].append(row)
    _save()


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text: int = 1) -> None:
    """Show a table whose first `text` columns are words, and the rest numbers."""
    rule = ["---"] * text + ["---:"] * (len(header) - text)
    _show("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows]))


def run_details(seeds: str, seconds: float) -> None:
    threads = torch.get_num_threads()
    machine = (
        f"Python {platform.python_version()}, torch {torch.__version__} and "
        f"scratchdl {sd.__version__}, with {threads} thread{'s' * (threads > 1)} on "
        f"{_processor()} ({platform.system()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB)"
    )
    quote(machine=machine)
    _show(f"*Trained in {seconds:.1f} s with {seeds}, using {machine}.*")


def publish(name: str) -> Path:
    """Where to write a file for the site to serve as `name`."""
    path = _FOLDER / "files" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def _show(markdown: str) -> None:
    display({"text/markdown": markdown}, raw=True)


def _save() -> None:
    (_FOLDER / "record.json").write_text(json.dumps(_record), encoding="utf-8")
