"""A Griffe extension that spells out, in signatures, the package's private type names.

An alias with a docstring keeps its name, and needs an entry in the reference.
"""

import dataclasses
from typing import Any

import griffe


class SpellOutAliases(griffe.Extension):
    def on_function(self, *, func: griffe.Function, **_: Any) -> None:
        func.returns = _spelled_out(func.returns, func.package)
        for parameter in func.parameters:
            parameter.annotation = _spelled_out(parameter.annotation, func.package)

    def on_attribute(self, *, attr: griffe.Attribute, **_: Any) -> None:
        attr.annotation = _spelled_out(attr.annotation, attr.package)


def _spelled_out(part: Any, package: griffe.Module) -> Any:
    if isinstance(part, griffe.ExprName):
        root, _, path = part.canonical_path.partition(".")
        if root == package.name:
            named = package[path]
            if named.is_attribute and not named.docstring:
                return _spelled_out(named.value, package)
    elif isinstance(part, list):
        return [_spelled_out(item, package) for item in part]
    elif isinstance(part, griffe.Expr) and not isinstance(part, griffe.ExprAttribute):
        names = [field.name for field in dataclasses.fields(part)]
        changes = {name: _spelled_out(getattr(part, name), package) for name in names}
        return dataclasses.replace(part, **changes)
    return part
