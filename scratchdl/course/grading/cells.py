"""A notebook's top-level statements, with the names that each binds and reads."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from symtable import Symbol, SymbolTable

from IPython.core.inputtransformer2 import TransformerManager

from scratchdl.course.grading.scopes import scope_of

WRAPPING_MAGIC = re.compile(r"(?m)^%%(time|capture|prun)\b.*|(?<![^\s=])%time +")
START = re.compile(r"(?m)^(?!(?:else|elif|except|finally)\b)(?=[\w@%!])")  # perhaps
MOST_STARTS = 30  # lines that look like a statement's start, inside one statement
UNREADABLE = SyntaxError, ValueError, RecursionError, MemoryError


@dataclass(eq=False)
class Statement:
    source: str
    binds: set[str]
    reads: set[str] = field(default_factory=set)
    alters: set[str] = field(default_factory=set)  # as in `Node.add = add`
    calls_on: set[str] = field(default_factory=set)  # as in `rules.append(rule)`
    passes: set[str] = field(default_factory=set)  # as in `fill(table)`
    sets_when_called: set[str] = field(default_factory=set)  # by `global`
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
    """A syntax error spoils only the statement that it is in."""
    source = WRAPPING_MAGIC.sub("", source)
    with suppress(*UNREADABLE):
        return _statements(source)
    parts, statements = START.split(source), []
    while parts:
        for count in range(1, min(len(parts), MOST_STARTS) + 1):
            with suppress(*UNREADABLE):
                statements += _statements("".join(parts[:count]))
                break
        else:
            count = 1
            names = re.findall(r"^\s*(?:def|class) +(\w+)|^(\w+) *=", parts[0])
            binds = set(map("".join, names))
            statements.append(Statement(parts[0], binds, is_definition=True))
        del parts[:count]
    return statements


def _statements(source: str) -> list[Statement]:
    nodes: list[ast.stmt] = []
    for node in ast.parse(TransformerManager().transform_cell(source)).body:
        if isinstance(
            node, ast.Import
        ):  # one missing library must not hold up the rest
            nodes += [ast.Import([alias]) for alias in node.names]
        else:
            nodes.append(node)
    return list(map(_statement, nodes))


def _statement(node: ast.stmt) -> Statement:
    source = ast.unparse(node)
    scope = scope_of(source)
    symbols = [symbol for symbol in _symbols(scope) if symbol.is_global()]
    parts = list(_run_at_once(node))
    stores = [p for p in parts if isinstance(getattr(p, "ctx", None), ast.Store)]
    bare = [part.value for part in parts if isinstance(part, ast.Expr)]
    calls = [(ast.unparse(c.func), c.args) for c in bare if isinstance(c, ast.Call)]
    return Statement(
        source,
        binds={symbol.get_name() for symbol in scope.get_symbols() if symbol.is_local()}
        | {"*" for p in parts if isinstance(p, ast.alias) and p.name == "*"},
        reads={symbol.get_name() for symbol in symbols if symbol.is_referenced()}
        | _names([part.target for part in parts if isinstance(part, ast.AugAssign)]),
        alters=_owners(list(map(ast.unparse, stores)))
        | _names([a for f, args in calls if f == "setattr" for a in args[:1]]),
        calls_on=_owners([function for function, _ in calls]),
        passes=_names([a for f, args in calls if f != "print" for a in args]),
        sets_when_called={
            n for p in ast.walk(node) if isinstance(p, ast.Global) for n in p.names
        },
        is_definition=isinstance(node, ast.FunctionDef | ast.ClassDef),
        is_import=any(isinstance(part, ast.alias) for part in parts),
        has_loop=any(isinstance(part, ast.For | ast.While) for part in parts),
    )


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _run_at_once(child)


def _owners(expressions: list[str]) -> set[str]:
    """The `a` of each `a.b` and `a[b]`."""
    matches = (re.match(r"(\w+)[.\[]", expression) for expression in expressions)
    return {match[1] for match in matches if match}


def _names(nodes: Sequence[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _symbols(scope: SymbolTable) -> Iterator[Symbol]:
    yield from scope.get_symbols()
    for child in scope.get_children():
        yield from _symbols(child)
