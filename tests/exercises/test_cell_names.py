"""No cell reads a name that a later one gives a new meaning.

The site's tests run each cell again at the end of its page. This covers the states in
between, such as a loop that leaves `images` as its short last batch.
"""

import ast

import jupytext
import pytest

from scratchdl.course.grading.scopes import scope_of
from tests.site.project import DOCS, EXECUTED


def globals_read(scope):
    names = {
        symbol.get_name()
        for symbol in scope.get_symbols()
        if symbol.is_global() and symbol.is_referenced()
    }
    return names.union(*map(globals_read, scope.get_children()))


def needed_and_bound(cell):
    needed, bound = set(), set()
    for statement in ast.parse(cell).body:
        scope = scope_of(ast.unparse(statement))
        binds = {
            symbol.get_name() for symbol in scope.get_symbols() if symbol.is_local()
        }
        own = set() if isinstance(statement, ast.Assign) else binds  # as in a `for`
        needed |= globals_read(scope) - own - bound
        bound |= binds
    return needed, bound


def clashes(cells):
    needed_so_far, found = set(), set()
    for needed, bound in map(needed_and_bound, cells):
        found |= needed_so_far & bound
        needed_so_far |= needed
    return found


def test_a_loop_that_takes_over_an_earlier_name_is_found():
    cells = ["X = f()", "def g(): return X", "for X, y in f(): print(y)", "y = 1"]
    assert clashes(cells) == {"X"}


@pytest.mark.parametrize(
    "form", ["[y for X in Z]", "{y for X in Z}", "{X: y for X in Z}"]
)
def test_a_comprehension_reads_names_but_takes_over_none(form):
    assert clashes(["print(X)", form, "y = Z = 1"]) == {"y", "Z"}


@pytest.mark.parametrize("page", EXECUTED)
def test_no_cell_changes_what_an_earlier_one_needs(page):
    cells = jupytext.read(DOCS / f"{page.rstrip('/')}.py").cells
    shown = [cell for cell in cells if "build" not in cell.metadata.get("tags", [])]
    assert not clashes(cell.source for cell in shown if cell.cell_type == "code")
