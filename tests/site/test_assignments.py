"""The assignments as the site offers them, and their worked solutions."""

import ast
import re

import jupytext
import nbformat
import pytest

from scratchdl.course.grading.marker import mark_all
from tests.exercises.worked import source_of
from tests.site.project import ROOT, python, read

pytestmark = pytest.mark.parametrize("part", [1, 2, 3, 4])

# The sample text is a fifth of the real one, where the sample images are a thirtieth.
RUN = """
import runpy, sys
import scratchdl as sd
text = sd.load_shakespeare()[:20_000]
sd.load_shakespeare = lambda: text
runpy.run_path(sys.argv[1])
"""


def blank(site, part):
    return site / "downloads" / f"assignment-part-{part}.ipynb"


def solutions(part):
    cells = jupytext.reads(source_of(part), "py:percent").cells
    return [
        cell.source for cell in cells if "solution" in cell.metadata.get("tags", [])
    ]


def states(path):
    (row,) = mark_all([path], 30, sandboxed=True)
    return [mark.state for mark in row.marks.values()]


def test_the_page_links_the_notebook_and_gives_its_targets(site, part):
    page = read(site, "assignments/")
    heading = page.select_one(f"h2#part-{part}")
    assert heading.find_next("a", download=True)["href"].endswith(
        blank(site, part).name
    )
    targets = ast.literal_eval(re.search(r"TARGETS = (.*)", source_of(part))[1])
    cells = (
        page.select_one("#targets")
        .find_next("tbody")
        .select("tr")[part - 1]
        .select("td")
    )
    listed = [cell.get_text() for cell in cells[2:5]]
    assert listed == [f"{x:.1%}" if x < 1 else f"{x:.2f}" for x in targets.values()]


def test_no_solution_reaches_the_site(site, part):
    """A line that a lesson or a layer happens to share is no secret."""
    shown = [*ROOT.glob("docs/*/*.py"), *ROOT.glob("scratchdl/layers/*.py")]
    shown.append(ROOT / "examples" / "one_file_gpt.py")
    public = "".join(path.read_text("utf-8") for path in shown)
    lines = {line.strip() for code in solutions(part) for line in code.splitlines()}
    secrets = {
        line
        for line in lines
        if len(line) > 30
        and re.match(r"(?!def )[\w., ]+ [-+]?= |return ", line)
        and line not in public
        and source_of(part).count(line) == "".join(solutions(part)).count(line)
    }
    assert len(secrets) > 10
    files = [
        path for path in site.rglob("*") if path.suffix in (".ipynb", ".py", ".json")
    ]
    assert blank(site, part) in files
    for path in files:
        text = path.read_text("utf-8")
        assert not [line for line in secrets if line in text], path
    assert not list(site.rglob(f"*part-{part}.py"))


def test_the_marker_finds_it_all_blank_and_the_solution_all_right(site, part, tmp_path):
    assert states(blank(site, part)) == ["blank"] * 6
    notebook = nbformat.read(blank(site, part), 4)
    answers = [
        cell for cell in notebook.cells if cell.source.startswith("# Your answer")
    ]
    for cell, solution in zip(answers, solutions(part), strict=True):
        cell.source = solution
    nbformat.write(notebook, tmp_path / "solved.ipynb")
    assert states(tmp_path / "solved.ipynb") == ["right"] * 6


def test_the_blank_notebook_runs_to_its_progress(site, part, tmp_path):
    cells = nbformat.read(blank(site, part), 4).cells
    del cells[1]  # which installs the package
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    printed = python("-c", code, cwd=tmp_path, SCRATCHDL_SAMPLE=1).stdout
    assert printed.count("in place of `raise NotImplementedError`") == 6
    assert "0 of 6 right\nuntried: " in printed


def test_the_worked_solution_runs_and_learns_the_sample(part, tmp_path):
    path = ROOT / "assignments" / f"part-{part}.py"
    printed = python("-c", RUN, path, cwd=tmp_path, SCRATCHDL_SAMPLE=1).stdout
    assert printed.count("Correct.") == 6
    measure, score = re.findall(r"(?m)^test (accuracy|loss) ([\d.]+)", printed)[-1]
    assert float(score) > 50 if measure == "accuracy" else float(score) < 3.3
