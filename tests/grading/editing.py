"""What students do to a notebook."""

import copy
import json


def code(source):
    return {"cell_type": "code", "metadata": {}, "source": source}


def answer_cells(notebook):
    return [cell for cell in notebook["cells"] if "scratchdl" in cell["metadata"]]


def answered(notebook, *sources):
    """A copy with these in its first answer cells. None leaves one as it is."""
    notebook = copy.deepcopy(notebook)
    for cell, source in zip(answer_cells(notebook), sources, strict=False):
        cell["source"] = cell["source"] if source is None else source
    return notebook


def without_metadata(notebook):
    keys = "cell_type", "source"
    return {"cells": [{key: cell[key] for key in keys} for cell in notebook["cells"]]}


def states(row):
    return [mark.state for mark in row.marks.values()]


def hand_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / name).write_text(text, encoding="utf-8")
