"""Where the data sets are kept, and whether to use their samples."""

import os
from pathlib import Path

from platformdirs import user_cache_dir

from scratchdl._checks import choose

Root = str | os.PathLike[str] | None


def root_folder(root: Root) -> Path:
    root = root or os.environ.get("SCRATCHDL_DATA") or user_cache_dir("scratchdl")
    return Path(root).expanduser()


def wants_sample(sample: bool | None) -> bool:
    if sample is not None:
        return sample
    setting = os.environ.get("SCRATCHDL_SAMPLE") or "0"
    return choose("SCRATCHDL_SAMPLE", setting, {"0": False, "1": True})
