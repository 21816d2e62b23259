"""A page's cells, joined with what running them gave."""

import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from running.sources import Source

log = logging.getLogger("mkdocs.hooks.runs")


@dataclass
class Failure:
    cell: int  # counting code cells from 1, or 0 if no cell is to blame
    details: str

    def headline(self, source: Source) -> str:
        if not self.cell:
            return f"{source.uri} failed."
        line = source.line_of(self.cell)
        return f"{source.uri}, code cell {self.cell} (line {line}), failed."


@dataclass
class Outcome:
    """What one execution left. It is held in memory, where no other build can reach."""

    key: str
    failure: Failure | None = None
    outputs: list[list[dict[str, Any]]] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    results: list[list[str]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass
class Cell:
    kind: str  # prose, code, solution (folded away) or build (only its output shows)
    source: str
    outputs: list[dict[str, Any]]
    is_folded: bool = False  # code that a reader must run, and need not read


@dataclass
class Run:
    source: Source
    cells: list[Cell]
    failure: Failure | None = None
    key: str = ""  # empty unless the page has run to its end
    values: dict[str, Any] = field(default_factory=dict)  # for each `{{ name }}`
    results: list[list[str]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def uri(self) -> str:
        return self.source.uri

    @property
    def name(self) -> str:
        return Path(self.uri).stem

    @property
    def is_done(self) -> bool:
        return bool(self.key)


def read_outcome(folder: Path, key: str) -> Outcome:
    record = {}
    if (folder / "record.json").exists():
        record = json.loads((folder / "record.json").read_text(encoding="utf-8"))
    outputs = json.loads((folder / "outputs.json").read_text(encoding="utf-8"))
    made = folder / "files"
    paths = (path for path in sorted(made.rglob("*")) if path.is_file())
    files = {path.relative_to(made).as_posix(): path.read_bytes() for path in paths}
    return Outcome(key, outputs=outputs, files=files, **record)


def join(source: Source, outcome: Outcome | None) -> Run:
    """Prose, tags and alt text come from the source as it is now, not the cache."""
    cells = [cell for cell in source.cells if cell.source.strip()]
    shown = [_shown(cell) for cell in cells]
    code = [
        (cell, original.metadata)
        for cell, original in zip(shown, cells, strict=True)
        if cell.kind != "prose"
    ]
    if outcome is None:
        return Run(source, shown)
    if failure := outcome.failure or _first_flaw(code, outcome):
        if failure.cell:
            error = {"kind": "error", "text": failure.details}
            code[failure.cell - 1][0].outputs.append(error)
        return Run(source, shown, failure)
    values = dict(outcome.values)
    for number, (cell, metadata) in enumerate(code, 1):
        for output in outcome.outputs[number - 1]:
            if output["kind"] == "stderr":
                place = f"{source.uri}, code cell {number},"
                log.warning(f"{place} warned: {output['text']}")
            elif output["kind"] == "figure":
                output = output | {"alt": metadata["alt"]}
                if "name" in metadata:
                    values.setdefault(metadata["name"], output)
            cell.outputs.append(output)
    return Run(source, shown, None, outcome.key, values, outcome.results, outcome.files)


def _shown(cell: Any) -> Cell:
    is_folded = "folded" in cell.metadata.get("tags", [])
    return Cell(_kind(cell), cell.source.strip("\n"), [], is_folded)


def _kind(cell: Any) -> str:
    if cell.cell_type == "markdown":
        return "prose"
    tags = cell.metadata.get("tags", [])
    return next((tag for tag in ("build", "solution") if tag in tags), "code")


def _first_flaw(code: list[tuple[Cell, Any]], outcome: Outcome) -> Failure | None:
    """Refuse output that a reader's script, or a screen reader, would miss."""
    for number, (cell, metadata) in enumerate(code, 1):
        kinds = {output["kind"] for output in outcome.outputs[number - 1]}
        draws = "plt." in cell.source or "sd.plots." in cell.source
        if "notebook-only" in kinds:
            return Failure(number, "It ends in a bare expression. Use print().")
        if "figure" in kinds and not metadata.get("alt"):
            return Failure(number, 'It has a plot, so it needs `# %% alt="..."`.')
        if "figure" in kinds and draws and "plt.show()" not in cell.source:
            return Failure(number, "It has a plot, so it needs plt.show().")
    return None
