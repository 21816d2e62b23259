"""The file of a run. It is never written over anything but this run's own last save."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from scratchdl._util import draft_beside
from scratchdl.files import container, run_format_1
from scratchdl.files.container import Metadata, digest_of
from scratchdl.files.moment import Moment

NEWEST_FORMAT = 2
MOMENTS = "start", "now", "epoch_start", "best"
REMEDY = "It was left as it is. To start a new run, give another path or delete it."


@dataclass
class SavedRun:
    """The run's parts at four moments, and how far it has come."""

    start: Moment  # only to compare with, so its tensors are not written
    now: Moment = field(default_factory=Moment)
    epoch_start: Moment = field(default_factory=Moment)  # what batches are drawn from
    best: Moment = field(default_factory=Moment)  # the model alone, under `patience`
    progress: dict[str, Any] = field(default_factory=dict)
    history: dict[str, list[float]] = field(default_factory=dict)


class RunFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._own_digest: str | None = None  # of what was last read or written
        with container.naming(path), draft_beside(path.resolve()) as draft:
            draft.touch()  # so that a bad path is found now, and not after an epoch

    def read(self) -> SavedRun | None:
        if not self.path.exists():
            return None
        try:
            metadata, tensors = container.read(self.path, _check_origin)
            if digest_of(metadata.get("run", "")) != metadata.get("run_sha256"):
                raise ValueError
        except ValueError:
            raise ValueError(
                f"{self.path} is not a checkpoint of sd.train, or is damaged. {REMEDY}"
            ) from None
        except _NewerFormatError as error:
            raise ValueError(*error.args) from None
        self._own_digest, stored = metadata["sha256"], json.loads(metadata["run"])
        if metadata["format_version"] == "1":
            stored, tensors = run_format_1.as_format_2(stored, tensors)

        def under(folder: str) -> container.Tensors:
            names = (name.partition("/") for name in tensors)
            return {b: tensors[f"{a}/{b}"] for a, _, b in names if a == folder}

        return SavedRun(
            **{name: Moment(stored[name], under(name)) for name in MOMENTS},
            progress=stored["progress"],
            history={name: t.tolist() for name, t in under("history").items()},
        )

    def write(self, run: SavedRun) -> None:
        tensors = {
            f"history/{name}": torch.tensor(values, dtype=torch.float64, device="cpu")
            for name, values in run.history.items()
        }
        for name in MOMENTS[1:]:
            tensors |= {f"{name}/{p}": t for p, t in getattr(run, name).tensors.items()}
        moments = {name: getattr(run, name).entries for name in MOMENTS}
        text = json.dumps(moments | {"progress": run.progress})
        metadata = {"format": container.RUN, "format_version": str(NEWEST_FORMAT)}
        metadata |= {"run": text, "run_sha256": digest_of(text)}
        if self.path.exists() and self._digest() != self._own_digest:
            raise FileExistsError(
                f"Something else has written {self.path} during this run, so it was "
                "not replaced. The model keeps what it has learned. Give each run a "
                "path of its own."
            )
        container.write(self.path, metadata, tensors)
        self._own_digest = self._digest()

    def _digest(self) -> str:
        try:
            return container.metadata_of(self.path).get("sha256", "")
        except ValueError:
            return ""


class _NewerFormatError(Exception):
    pass


def _check_origin(path: Path, metadata: Metadata) -> None:
    if metadata.get("format") != container.RUN:
        raise ValueError
    if (version := int(metadata.get("format_version", ""))) > NEWEST_FORMAT:
        raise _NewerFormatError(
            f"{path} has checkpoint format {version}, newer than this release reads "
            f"({NEWEST_FORMAT}). Upgrade scratchdl."
        )
