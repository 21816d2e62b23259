"""Choosing between the full data and the sample."""

import logging
import os
import subprocess
import sys
from pathlib import Path

from mkdocs.exceptions import PluginError
from platformdirs import user_cache_dir

log = logging.getLogger("mkdocs.hooks.data")

NO_DATA = 3
PROBE = f"""
import sys
import scratchdl as sd
try:
    sd.load_mnist(), sd.load_fashion_mnist()
except sd.DataError as error:
    print(error)
    sys.exit({NO_DATA})
"""

_failures: dict[str, str] = {}  # so that `mkdocs serve` tries a download only once


def must_use_sample(cache: Path) -> bool:
    """Whether the full data can't be had. That warns, so `--strict` fails."""
    if os.environ.get("SCRATCHDL_SAMPLE") == "1":
        reason = "SCRATCHDL_SAMPLE is 1."
    else:
        reason = _why_not_full(cache / "verified-data.txt")
    if reason:
        log.warning(f"Building on the sample data. {reason}")
    return bool(reason)


def _why_not_full(stamp: Path) -> str:
    files = _data_files()
    if stamp.exists() and stamp.read_text(encoding="utf-8") == files:
        return ""
    if files in _failures:
        return _failures[files]
    log.info("Checking the data sets, and downloading any that is missing")
    # In a process of its own, so that torch and the data leave memory again.
    # It keeps our stderr, where a download shows its progress.
    probe = subprocess.run(
        [sys.executable, "-c", PROBE], stdout=subprocess.PIPE, text=True
    )
    if probe.returncode == NO_DATA:
        return _failures.setdefault(files, probe.stdout.strip())
    if probe.returncode:
        raise PluginError("scratchdl failed to load the data, with the error above.")
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.write_text(_data_files(), encoding="utf-8")
    return ""


def _data_files() -> str:
    """A listing that changes whenever a data file does."""
    setting = os.environ.get("SCRATCHDL_DATA") or user_cache_dir("scratchdl")
    root = Path(setting).expanduser().resolve()
    places = ("", "*ubyte*/", "*MNIST/**/")
    paths = sorted(path for place in places for path in root.glob(f"{place}*ubyte*"))
    return repr([root, *((p, p.stat().st_size, p.stat().st_mtime_ns) for p in paths)])
