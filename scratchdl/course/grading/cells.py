"""A notebook's top-level statements, with the names that each binds and reads."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from symtable import SymbolTable

from IPython.core.inputtransformer2 import TransformerManager

from scratchdl.course.grading.scopes import scope_of

WRAPPING_MAGIC = re.compile(r"(?m)^%%(time|capture)\b.*")
# Where a top-level statement surely starts, for a cell that Python cannot parse.
START = r"^(?:@|def |class |import |from |print\(sd\.)|(?<=\n\n)\w"
PARTS = re.compile(rf"(?ms)(?:^@[^\n]*\n)*.+?(?={START}|\Z)")


@dataclass(eq=False)
class Statement:
    source: str
    binds: set[str]
    reads: set[str] = field(default_factory=set)
    alters: set[str] = field(default_factory=set)  # as in `Node.add = add`
    calls_on: set[str] = field(default_factory=set)  # as in `rules.append(rule)`
    is_definition: bool = False
    is_import: bool = False
    has_loop: bool = False


@dataclass
class Cell:
    source: str
    exercises: list[str]  # those that its metadata says it answers
    statements: list[Statement]


def read_cells(path: Path) -> list[Cell]:
    """Not through nbformat, which refuses a file whose metadata has been removed."""
    notebook = json.loads(path.read_bytes())
    cells = []
    for sheet in notebook.get("worksheets", [notebook]):  # as version 3 has them
        for cell in sheet["cells"]:
            if cell["cell_type"] == "code":
                source = "".join(cell.get("source") or cell.get("input") or "")
                ours = (cell.get("metadata") or {}).get("scratchdl", {})
                cells.append(Cell(source, ours.get("exercises", []), _parse(source)))
    return cells


def _parse(source: str) -> list[Statement]:
    """A syntax error spoils only the definition that it is in."""
    try:
        python = TransformerManager().transform_cell(WRAPPING_MAGIC.sub("", source))
        return [_statement(node) for node in ast.parse(python).body]
    except (SyntaxError, ValueError, RecursionError):
        if len(parts := PARTS.findall(source)) > 1:
            return [statement for part in parts for statement in _parse(part)]
        names = re.findall(r"(?m)^\s*(?:def|class) +(\w+)", source)[:1]
        return [Statement(source, set(names), is_definition=True)]


def _statement(node: ast.stmt) -> Statement:
    source = ast.unparse(node)
    scope = scope_of(source)
    parts = list(_run_at_once(node))
    stores = [p for p in parts if isinstance(getattr(p, "ctx", None), ast.Store)]
    calls = [p.value for p in parts if isinstance(p, ast.Expr)]
    return Statement(
        source,
        binds={symbol.get_name() for symbol in scope.get_symbols() if symbol.is_local()}
        | {"*" for p in parts if isinstance(p, ast.alias) and p.name == "*"},
        reads=_globals_read(scope),
        alters=_owners(stores),
        calls_on=_owners([call.func for call in calls if isinstance(call, ast.Call)]),
        is_definition=isinstance(node, ast.FunctionDef | ast.ClassDef),
        is_import=isinstance(node, ast.Import | ast.ImportFrom),
        has_loop=any(isinstance(part, ast.For | ast.While) for part in parts),
    )


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _run_at_once(child)


def _owners(nodes: list[ast.AST]) -> set[str]:
    """The `a` of each `a.b` and `a[b]`."""
    matches = (re.match(r"(\w+)[.\[]", ast.unparse(node)) for node in nodes)
    return {match[1] for match in matches if match}


def _globals_read(scope: SymbolTable) -> set[str]:
    symbols = scope.get_symbols()
    names = {s.get_name() for s in symbols if s.is_global() and s.is_referenced()}
    return names.union(*map(_globals_read, scope.get_children()))
