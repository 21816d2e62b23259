"""Which names a piece of code binds and reads, the same on every Python."""

import ast
from symtable import SymbolTable, symtable


def scope_of(source: str) -> SymbolTable:
    tree = _AsGenerators().visit(ast.parse(source))
    return symtable(ast.unparse(tree), "cell", "exec")


class _AsGenerators(ast.NodeTransformer):
    """Since 3.12, `symtable` gives a comprehension's names to the scope around it.

    They stay private all the same, like a generator's, which it still keeps apart.
    """

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp) -> ast.AST:
        return self.generic_visit(ast.GeneratorExp(node.elt, node.generators))

    visit_SetComp = visit_ListComp

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        parts = [part for part in (node.key, node.value) if part]  # `**` has no value
        return self.generic_visit(ast.GeneratorExp(ast.Tuple(parts), node.generators))
