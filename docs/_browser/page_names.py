"""The names that a notebook would hold by the time it reached an answer.

Imports, functions, classes and constants are made when they are first used. Any other
name stands for data or a trained model, which only the notebook has.
"""

import ast
import builtins
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from stand_in.errors import Lacking

EARLIER = "earlier code"  # its file name, in a traceback
SCOPES = ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension

Recipes = dict[str, ast.stmt | None]


def namespace(cells: Sequence[str]) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "__main__"}
    recipes = {name: how for cell in cells for name, how in _recipes(cell).items()}
    names["__builtins__"] = _Fallback(names, recipes)
    return names


class _Fallback(dict[str, Any]):
    """In the place of the builtins, where Python looks last for a name."""

    def __init__(self, names: dict[str, Any], recipes: Recipes) -> None:
        super().__init__({k: v for k, v in vars(builtins).items() if k not in recipes})
        self.update(__import__=_import, display=print)
        self._names, self._recipes = names, recipes

    def __missing__(self, name: str) -> Any:
        recipe = self._recipes[name]
        if recipe is None:
            raise Lacking(f"the notebook's variable {name}")
        exec(compile(ast.Module([recipe], []), EARLIER, "exec"), self._names)
        return self._names[name]


def _import(name: str, *args: Any, **kwargs: Any) -> Any:
    try:
        return __import__(name, *args, **kwargs)
    except ImportError:
        raise Lacking(f"the module {name}") from None


@lru_cache(maxsize=256)
def _recipes(cell: str) -> Recipes:
    recipes: Recipes = {}
    with suppress(SyntaxError):  # an earlier answer may be half written
        for node in ast.parse(cell).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                recipes[node.name] = node
            elif isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    recipes[alias.asname or alias.name.partition(".")[0]] = node
            else:
                recipe = node if _is_constant(node) else None
                recipes |= dict.fromkeys(_changed(node), recipe)
    return recipes


def _is_constant(node: ast.stmt) -> bool:
    """Made of literals alone, and of none that a later cell could change."""
    fixed = ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp
    return (
        isinstance(node, ast.Assign)
        and all(isinstance(target, ast.Name | ast.Tuple) for target in node.targets)
        and (
            isinstance(node.value, ast.Lambda)
            or all(
                isinstance(p, fixed)
                for p in ast.walk(node.value)
                if isinstance(p, ast.expr)
            )
        )
    )


def _changed(node: ast.AST) -> Iterator[str]:
    """The `a` of each `a = `, `a.b = `, `a[b] = `, `for a in` and inner `def a`."""
    if isinstance(getattr(node, "ctx", None), ast.Store):
        owner = node
        while isinstance(owner, ast.Attribute | ast.Subscript):
            owner = owner.value
        if isinstance(owner, ast.Name):
            yield owner.id
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif not isinstance(node, SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _changed(child)
