"""The hook that quotes a function of the package, so that a page cannot fall behind."""

import ast
import re
import textwrap
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mkdocs.exceptions import PluginError

MARK = re.compile(r"<!-- source: scratchdl\.([a-z_.]+)\.((?:[A-Z]\w*\.)?\w+) -->")


def on_page_markdown(markdown: str, **_: Any) -> str:
    return MARK.sub(lambda mark: _block(mark[1], mark[2]), markdown)


def _block(module: str, name: str) -> str:
    """The function without its docstring, which the reference shows."""
    spec = find_spec("scratchdl")  # found but not imported: torch is slow to load
    assert spec is not None and spec.origin is not None
    path = Path(spec.origin).parent.joinpath(*module.split(".")).with_suffix(".py")
    text = path.read_text(encoding="utf-8")
    node: Any = ast.parse(text)
    for part in name.split("."):
        node = next((n for n in node.body if getattr(n, "name", "") == part), None)
        if node is None:
            raise PluginError(f"{path} has no {name} to quote.")
    lines = text.splitlines()[: node.end_lineno]
    if ast.get_docstring(node):
        del lines[node.body[0].lineno - 1 : node.body[0].end_lineno]
    code = textwrap.dedent("\n".join(lines[node.lineno - 1 :]))
    return f'```{{ .python .no-copy title="{name}" }}\n{code}\n```'
