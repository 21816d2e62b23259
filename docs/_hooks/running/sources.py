"""What a page that runs says about itself, before it has run."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import jupytext

PUBLISH = re.compile(r"""\bpublish\(\s*["']([^"']+)["']\s*\)""")


@dataclass
class Source:
    uri: str
    text: str
    cells: list[Any]
    needs: dict[str, str | None]  # each file of a `needs=`, and the page that makes it

    @property
    def title(self) -> str:
        prose = (cell.source for cell in self.cells if cell.cell_type == "markdown")
        heading = re.search(r"(?m)^# (.+)", next(prose, ""))
        return heading[1] if heading else self.uri

    @property
    def code(self) -> list[str]:
        cells = (cell for cell in self.cells if cell.cell_type == "code")
        return [cell.source for cell in cells if cell.source.strip()]

    @property
    def publishes(self) -> list[str]:
        """The files that it names in full, as `publish("name")`."""
        return PUBLISH.findall("\n".join(self.code))

    @property
    def reports(self) -> bool:
        """Whether it will add a row to the results page."""
        return any(re.search(r"\breport\(", code) for code in self.code)

    def line_of(self, number: int) -> int:
        """Where a code cell starts. Both count from 1."""
        start = end = 0
        for code in self.code[:number]:
            start = max(self.text.find(code, end), end)
            end = start + len(code)
        return self.text.count("\n", 0, start) + 1


def read_sources(paths: dict[str, Path]) -> dict[str, Source]:
    """The pages, in order. Only an earlier one can meet a need, so none is circular."""
    sources: dict[str, Source] = {}
    publishers: dict[str, str] = {}
    for uri, path in paths.items():
        text = path.read_text(encoding="utf-8")
        cells = _parse(text)
        names = [cell.metadata["needs"] for cell in cells if "needs" in cell.metadata]
        needs = {name: publishers.get(name) for name in names}
        sources[uri] = Source(uri, text, cells, needs)
        publishers |= dict.fromkeys(sources[uri].publishes, uri)
    return sources


@lru_cache
def _parse(text: str) -> list[Any]:
    return list(jupytext.reads(text, "py:percent").cells)
