"""Every tutorial and assignment can be marked."""

import re

import pytest

from scratchdl.course.grading.finding import SETS
from tests.grading.editing import states, without_metadata
from tests.site.project import DOCS, ROOT

PAGES = [
    path
    for path in sorted([*DOCS.glob("*/*.py"), *ROOT.glob("assignments/*.py")])
    if re.search(r'(?s)tags=\["solution"\].*exercises\.check_', path.read_text("utf-8"))
]


def test_the_table_has_a_line_for_each_notebook_and_no_other(download):
    lines = {}
    for page in PAGES:
        progress = download(page, solved=False)["cells"][-1]["source"]
        pairs = re.findall(r'(\w+)="(\w+)"', progress)
        if list(SETS.get(page.stem, {}).items()) != pairs:
            lines[page.stem] = ", ".join(f'{key} = "{name}"' for key, name in pairs)
    wanted = "\n".join(f"{title} = {{ {line} }}" for title, line in lines.items())
    assert not wanted, f"scratchdl/course/grading/sets.toml needs:\n{wanted}"
    assert set(SETS) == {page.stem for page in PAGES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
@pytest.mark.parametrize(("solved", "state"), [(True, "right"), (False, "blank")])
def test_solved_is_all_right_and_blank_is_all_blank(
    download, mark, page, solved, state
):
    notebook = download(page, solved=solved)
    for saved in notebook, without_metadata(notebook):
        row = mark(saved)
        assert row.title == page.stem
        assert set(states(row)) == {state}, row
    assert not [step for step in mark.steps if "sd.load_" in step], "nothing trains"
