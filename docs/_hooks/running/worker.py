"""The program that runs one page through mkdocs-jupyter. `execution.py` starts it.

It leaves `outputs.json` and the figures in the page's folder, or else `failure.json`.
Only its kernel imports torch.
"""

import base64
import contextlib
import io
import json
import os
import re
import sys
import threading
from pathlib import Path
from typing import Any

import psutil
from mkdocs_jupyter.convert import nb2html
from PIL import Image

_started_cells: list[Any] = []


def note_cell(cell: Any, **_: Any) -> None:
    """nbclient calls this before each code cell, and then fills in its outputs."""
    # The page has been read. In the kernel's folder it could be listed or imported.
    Path(sys.argv[1]).unlink(missing_ok=True)
    _started_cells.append(cell)


def run(page: Path, folder: Path) -> None:
    try:
        nb2html(str(page), execute=True, allow_errors=False)
    except Exception as error:
        # Of a cell's error keep the traceback, without its terminal colours.
        details = re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip()
        failure = {"cell": len(_started_cells), "details": details}
        (folder / "failure.json").write_text(json.dumps(failure), encoding="utf-8")
        return
    outputs = [
        _outputs(cell, folder, f"figures/{page.stem}-{number}")
        for number, cell in enumerate(_started_cells, 1)
    ]
    (folder / "outputs.json").write_text(json.dumps(outputs), encoding="utf-8")


def _end_with(build: int) -> None:
    """For a build that is killed outright, and so cannot stop its pages."""
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(build).wait()
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)


def _outputs(cell: Any, folder: Path, prefix: str) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    for output in cell.outputs:
        data = output.get("data", {})
        if output.output_type == "stream":
            if found and found[-1]["kind"] == output.name:
                found[-1]["text"] += output.text
            else:
                found.append({"kind": output.name, "text": output.text})
        elif output.output_type == "display_data" and "image/png" in data:
            uri = f"{prefix}-{len(found)}.webp"
            found.append(_save_figure(data["image/png"], folder, uri))
        elif "text/markdown" in data:
            found.append({"kind": "markdown", "text": data["text/markdown"]})
        else:
            found.append({"kind": "notebook-only"})
    return found


def _save_figure(png: str, folder: Path, uri: str) -> dict[str, Any]:
    path = folder / "files" / uri
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")
    image.save(path, lossless=True)  # well under half the size of the PNG
    return {"kind": "figure", "uri": uri, "size": [side // 2 for side in image.size]}


if __name__ == "__main__":
    page, folder, build = sys.argv[1:]
    threading.Thread(target=_end_with, args=[int(build)], daemon=True).start()
    run(Path(page), Path(folder))
