"""Fetching a data set's missing files."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from scratchdl._util import draft_beside, wants_bar
from scratchdl.data.idx import DataError

STALL_SECONDS = 8
BACKOFF_SECONDS = 1.0  # the retries wait 0, 2 and 4 times this
BUSY = 408, 429, 500, 502, 503, 504  # the HTTP statuses that may soon pass


@dataclass(frozen=True)
class Wanted:
    title: str
    on_mirror: str  # their folder there
    sources: tuple[str, ...]
    files: Mapping[str, Callable[[Path], object]]  # each name, and what verifies it


def download(wanted: Wanted, folder: Path) -> None:
    """Put each of the files in `folder`, trying each source in turn."""
    missing, failures = list(wanted.files), []
    for source in _sources(wanted):
        try:
            while missing:
                _fetch(source, wanted, missing[0], folder)
                missing.pop(0)
            return
        except DataError as fault:
            failures.append(f"  {source}{missing[0]} {fault}")
        except OSError as error:  # requests' errors are of this kind too
            failures.append(f"  {source}{missing[0]} failed: {error}")
    raise DataError(
        "\n".join(
            [
                f"Could not download {wanted.title}:",
                *failures,
                f"Put these files in {folder}:",
                *(f"  {name}" for name in missing),
                "Or point root= or SCRATCHDL_DATA at a folder that has them. To work "
                "offline on the small built-in sample, pass sample=True.",
            ]
        )
    )


def _sources(wanted: Wanted) -> tuple[str, ...]:
    if mirror := os.environ.get("SCRATCHDL_MIRROR"):
        return (f"{mirror.rstrip('/')}/{wanted.on_mirror}/",)
    return wanted.sources


def _fetch(source: str, wanted: Wanted, name: str, folder: Path) -> None:
    """Only a verified file gets its real name, so a failure leaves nothing behind."""
    print(f"Downloading {wanted.title}'s {name}", file=sys.stderr)
    target = folder / name
    with draft_beside(target) as draft:
        _copy(source + name, draft)
        wanted.files[name](draft)
        if not os.path.lexists(target):  # another process may have been quicker
            draft.replace(target)


def _copy(url: str, path: Path) -> None:
    import requests
    from requests.adapters import HTTPAdapter, Retry
    from tqdm import tqdm

    retries = Retry(
        total=3,
        connect=0,  # so that being offline fails at once
        read=1,
        status_forcelist=BUSY,
        backoff_factor=BACKOFF_SECONDS,
        respect_retry_after_header=False,  # it may ask for hours
        raise_on_status=False,
    )
    with path.open("xb") as file, requests.Session() as session:
        for scheme in "http://", "https://":
            session.mount(scheme, HTTPAdapter(max_retries=retries))
        response = session.get(url, stream=True, timeout=STALL_SECONDS)
        response.raise_for_status()
        size, is_hidden = response.raw.length_remaining, not wants_bar(sys.stderr)
        bar = tqdm(total=size, unit="B", unit_scale=True, disable=is_hidden)
        with response, bar:
            for chunk in response.iter_content(2**16):
                bar.update(file.write(chunk))
