"""Refusing data that would not fit in memory, before the system kills the process."""

from contextlib import suppress
from pathlib import Path

SHARE = 0.75  # of the free memory; training needs the rest
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # psutil sees only the host


def check_fits(what: str, values: int, remedy: str) -> None:
    """`values` is how many float32 numbers are about to be made."""
    if (needed := 4 * values) < 10**7:
        return
    if needed > SHARE * (free := free_bytes()):
        raise ValueError(
            f"{what} would take {_size(needed)} of memory. The limit is three "
            f"quarters of the {_size(free)} that is free. {remedy}"
        )


def free_bytes() -> int:
    import psutil

    free: int = psutil.virtual_memory().available + psutil.swap_memory().free
    with suppress(OSError, ValueError):  # no container, or one with no limit
        used = psutil.Process().memory_info().rss
        free = min(free, int(CONTAINER_LIMIT.read_text()) - used)
    return free


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
