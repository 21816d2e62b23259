"""The file of a run: its format, and whether it belongs to these objects."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from scratchdl._drafts import draft_beside
from scratchdl.checkpoint import files
from scratchdl.checkpoint.files import Metadata, Tensors, digest_of
from scratchdl.checkpoint.runs.comparing import constants, differences, made_later

NEWEST_FORMAT = 1
REMEDY = "It was left as it is. To start a new run, give another path or delete it."


@dataclass
class SavedRun:
    """Trees of the run's parts at four moments, and how far it has come."""

    start: dict[str, Any]  # only to compare with, so its tensors are not kept
    now: dict[str, Any]
    epoch_start: dict[str, Any]  # the batches and the global generators alone
    best: dict[str, Any]  # the model alone, under `patience`
    progress: dict[str, Any]


def write(path: Path, run: SavedRun, tensors: Tensors) -> None:
    tree = json.dumps(asdict(run))
    metadata = {"format": files.RUN, "format_version": str(NEWEST_FORMAT)}
    files.write(path, metadata | {"run": tree, "run_sha256": digest_of(tree)}, tensors)


def read(path: Path) -> tuple[SavedRun, Tensors]:
    try:
        metadata, tensors = files.read(path, _check_origin)
        if digest_of(metadata.get("run", "")) != metadata.get("run_sha256"):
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


def check_belongs(path: Path, run: SavedRun, trees: Any, tensors: Tensors) -> None:
    """`tensors` are the file's, with those of `trees`, which are the live parts."""
    for name, tree in trees.items():
        if name in run.start and (fault := _difference(run, name, tree, tensors)):
            raise ValueError(f"{path} is of another run: {fault}. {REMEDY}")


def objects_made_later(run: SavedRun, trees: Any) -> str | None:
    for name, tree in trees.items():
        if place := next(made_later(run.now.get(name), tree, name), None):
            return (
                f"{place} is an object that was made during the run, so a new process "
                "cannot resume it. Make it before you call train, or use a dict."
            )
    return None


def _difference(run: SavedRun, name: str, tree: Any, tensors: Tensors) -> str | None:
    """A part is as the run began, in a new process, or as it was left, in this one."""
    olds = [moment[name] for moment in (run.start, run.now, run.best) if name in moment]
    found = [next(differences(old, tree, name), "") for old in olds]
    if all(found):
        return found[0] + ", as after an unseeded split" * ("digest" in found[0])
    for place, *names in constants(run.start[name], run.now[name], tree, name):
        old, new = (tensors[name].double() for name in names)
        if old.shape != new.shape or not old.allclose(new, atol=1e-6):  # not rounding
            return f"{place} holds other values"
    return None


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
