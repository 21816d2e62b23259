"""How many pages to run at once."""

import os
from pathlib import Path

import psutil
from mkdocs.exceptions import PluginError

BYTES_PER_WORKER = 1_800_000_000  # the hungriest page, with the process that drives it
CGROUP = Path("/sys/fs/cgroup")  # a container's limits, which psutil does not see


def worker_count() -> int:
    setting = os.environ.get("SCRATCHDL_WORKERS", "").strip()
    if not setting:
        return max(1, min(_cores(), _free_bytes() // BYTES_PER_WORKER))
    if not setting.isdecimal() or int(setting) < 1:
        raise PluginError(
            f"SCRATCHDL_WORKERS is {setting!r}. It must be a whole number, 1 or more. "
            "Unset it to let the build choose from the cores and the free memory."
        )
    return int(setting)


def _cores() -> int:
    process = psutil.Process()
    has_affinity = hasattr(process, "cpu_affinity")  # macOS has none
    cores = len(process.cpu_affinity()) if has_affinity else os.cpu_count() or 1
    match _limit("cpu.max"):
        case [quota, period]:
            return min(cores, round(quota / period))
    return cores


def _free_bytes() -> int:
    return min([int(psutil.virtual_memory().available), *_limit("memory.max")])


def _limit(name: str) -> list[int]:
    try:
        return [int(word) for word in (CGROUP / name).read_text().split()]
    except (OSError, ValueError):  # there is none, or it is "max"
        return []
