"""The file of a run: its format, and whether it belongs to these objects."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from scratchdl._drafts import draft_beside
from scratchdl.checkpoint import files
from scratchdl.checkpoint.files import Metadata, Tensors
from scratchdl.checkpoint.runs.comparing import differences, made_later

NEWEST_FORMAT = 1
REMEDY = "It was left as it is. To start a new run, give another path or delete it."


@dataclass
class SavedRun:
    """Trees of the run's parts at four moments, and how far it has come."""

    start: dict[str, Any]  # only to compare with, so its tensors are not kept
    now: dict[str, Any]
    epoch_start: dict[str, Any]  # the batches alone, if Ctrl-C came within an epoch
    best: dict[str, Any]  # the model alone, under `patience`
    progress: dict[str, Any]


def write(path: Path, run: SavedRun, tensors: Tensors) -> None:
    tree = json.dumps(asdict(run))
    metadata = {"format": files.RUN, "format_version": str(NEWEST_FORMAT)}
    files.write(path, metadata | {"run": tree, "run_sha256": _sum(tree)}, tensors)


def read(path: Path) -> tuple[SavedRun, Tensors]:
    try:
        metadata, tensors = files.read(path, _check_origin)
        if _sum(metadata.get("run", "")) != metadata.get("run_sha256"):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"{path} is not a checkpoint of sd.train, or it is damaged. {REMEDY}"
        ) from None
    except _NewerFormatError as error:
        raise ValueError(*error.args) from None
    return SavedRun(**json.loads(metadata["run"])), tensors


def check_writable(path: Path) -> None:
    try:
        with draft_beside(path.resolve()) as draft:
            draft.touch()
    except OSError as error:
        raise type(error)(
            f"The checkpoint cannot be written to {path}: {error.strerror}. Give a "
            "path in a folder that you can write to."
        ) from None


def check_belongs(path: Path, run: SavedRun, trees: dict[str, Any]) -> None:
    """Each part is as the run began, in a new process, or as it was left, in this."""
    for name, tree in trees.items():
        olds = [
            moment[name] for moment in (run.start, run.now, run.best) if name in moment
        ]
        found = [next(differences(old, tree, name), None) for old in olds]
        if all(found):
            hint = " Seed any split of the data." * ("digest" in str(found[0]))
            raise ValueError(f"{path} is of another run: {found[0]}.{hint} {REMEDY}")
        if place := next(made_later(run.now[name], tree, name), None):
            raise ValueError(
                f"{path} holds {place}, an object that was only made during the run. "
                f"Make it before you call train. {REMEDY}"
            )


class _NewerFormatError(Exception):
    pass


def _check_origin(path: Path, metadata: Metadata) -> None:
    if metadata.get("format") != files.RUN:
        raise ValueError
    if (version := int(metadata.get("format_version", ""))) > NEWEST_FORMAT:
        raise _NewerFormatError(
            f"{path} has checkpoint format {version}, newer than this release reads "
            f"({NEWEST_FORMAT}). Upgrade scratchdl."
        )


def _sum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
