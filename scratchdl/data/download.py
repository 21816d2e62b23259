"""Fetching a data set's missing files."""

import os
import sys
import tempfile
from pathlib import Path

from scratchdl.data.catalogue import Entry
from scratchdl.data.idx import DataError, read_idx

STALL_SECONDS = 8


def download(entry: Entry, names: list[str], folder: Path) -> None:
    """Put each of `names` in `folder` as an archive, trying each source in turn."""
    missing, failures = list(names), []
    for source in _sources(entry):
        try:
            while missing:
                _fetch(f"{source}{missing[0]}.gz", entry, missing[0], folder)
                missing.pop(0)
            return
        except DataError as fault:
            failures.append(f"  {source}{missing[0]}.gz {fault}")
        except OSError as error:  # requests' errors are of this kind too
            failures.append(f"  {source}{missing[0]}.gz failed: {error}")
    raise DataError(
        "\n".join(
            [
                f"Could not download {entry.title}:",
                *failures,
                f"Put these files in {folder}:",
                *(f"  {name}.gz" for name in missing),
                "Or point root= or SCRATCHDL_DATA at a folder that has them. To work "
                "offline on the small built-in sample, pass sample=True.",
            ]
        )
    )


def _sources(entry: Entry) -> tuple[str, ...]:
    if mirror := os.environ.get("SCRATCHDL_MIRROR"):
        return (f"{mirror.rstrip('/')}/{entry.folder}/raw/",)
    return entry.sources


def _fetch(url: str, entry: Entry, name: str, folder: Path) -> None:
    """Only a verified file gets its real name, so a failure leaves nothing behind."""
    import pooch

    print(f"Downloading {entry.title}'s {name}.gz", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    downloader = pooch.HTTPDownloader(timeout=STALL_SECONDS)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
        fetched, target = Path(scratch, name), folder / f"{name}.gz"
        downloader(url, str(fetched), None)
        read_idx(fetched, entry, name)
        if not os.path.lexists(target):  # another process may have been quicker
            fetched.rename(target)
