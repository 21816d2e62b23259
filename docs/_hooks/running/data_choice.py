"""Choosing between the full data and the sample."""

import logging
import os
import subprocess
from pathlib import Path

from platformdirs import user_cache_dir

from running import processes

log = logging.getLogger("mkdocs.hooks.data")

NO_DATA = 3
PROBE = f"""
import sys
import scratchdl as sd
try:
    sd.load_mnist(), sd.load_fashion_mnist(), sd.load_shakespeare()
except sd.DataError as error:
    print(error)
    sys.exit({NO_DATA})
"""


class DataChoice:
    """Checks the data in the background, downloading any that is missing."""

    def __init__(self, cache: Path) -> None:
        self.has_crashed = False
        self._stamp = cache / "verified-data.txt"
        self._on_sample: bool | None = None
        self._probe: subprocess.Popen[bytes] | None = None

    def on_sample(self) -> bool | None:
        """Whether the full data can't be had, or None if that is not known yet."""
        if self._on_sample is None:
            self._on_sample = self._poll(self._probe) if self._probe else self._begin()
        return self._on_sample

    def close(self) -> None:
        if self._probe:
            processes.end(self._probe)

    def _begin(self) -> bool | None:
        if os.environ.get("SCRATCHDL_SAMPLE") == "1":
            return _fall_back("SCRATCHDL_SAMPLE is 1.")
        if self._stamp.exists() and self._stamp.read_text("utf-8") == _data_files():
            return False
        log.info("Checking the data sets, and downloading any that is missing")
        # In a process of its own, so that torch and the data leave memory again.
        # It keeps our stderr, where a download shows its progress.
        self._probe = processes.start_python(
            *("-B", "-X", "utf8", "-c", PROBE), stdout=subprocess.PIPE
        )
        return None

    def _poll(self, probe: subprocess.Popen[bytes]) -> bool | None:
        try:
            said, _ = probe.communicate(timeout=0.001)
        except subprocess.TimeoutExpired:
            return None
        if probe.returncode == NO_DATA:
            return _fall_back(said.decode(errors="replace").strip())
        self.has_crashed = probe.returncode != 0
        if not self.has_crashed:
            self._stamp.parent.mkdir(parents=True, exist_ok=True)
            self._stamp.write_text(_data_files(), encoding="utf-8")
        return False


def _fall_back(reason: str) -> bool:
    log.warning(f"Building on the sample data. {reason}")  # so `--strict` fails
    return True


def _data_files() -> str:
    """A listing that changes whenever a data file does."""
    setting = os.environ.get("SCRATCHDL_DATA") or user_cache_dir("scratchdl")
    root = Path(setting).expanduser().resolve()
    places = ("", "*ubyte*/", "*MNIST/**/")
    paths = sorted(path for place in places for path in root.glob(f"{place}*ubyte*"))
    paths += root.glob("TinyShakespeare/input.txt")
    return repr([root, *((p, p.stat().st_size, p.stat().st_mtime_ns) for p in paths)])
