"""What readers copy and download. Running a page is dear, so one test does it."""

import json
import re

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

from scratchdl.course.grading.marker import mark_all
from tests.site.project import (
    DOCS,
    EXECUTED,
    REPO_URL,
    ROOT,
    SITE_URL,
    TUTORIALS,
    python,
    read,
)

INSTALL = f"\n    %pip install -q git+{REPO_URL}"
CHECK = "exercises.check_"


def download(site, name, ending):
    return site / "downloads" / (name.split("/")[1] + ending)


def sources(path, kind="code"):
    cells = jupytext.read(path).cells
    return [c.source for c in cells if c.cell_type == kind and INSTALL not in c.source]


def solutions_of(name):
    cells = jupytext.read(DOCS / f"{name.rstrip('/')}.py").cells
    return [c.source for c in cells if "solution" in c.metadata.get("tags", [])]


def is_answer(cell):
    return cell.startswith("# Your answer")


@pytest.mark.parametrize("name", EXECUTED)
def test_copied_cells_and_answer_cells_run_and_each_cell_can_run_again(
    page, site, name, reader_settings, tmp_path
):
    page.goto(f"./{name}")
    for summary in page.locator("details:is(.success, .note) summary").all():
        summary.click()
    blocks = []
    for button in page.locator("article [data-clipboard-target]").all():
        button.click()
        blocks.append(page.evaluate("navigator.clipboard.readText()"))
    printed = "\n".join(page.locator("article .output code").all_inner_texts())
    plots = page.locator("article .highlight + p > .figure").count()

    # Every download holds these same cells, so that one run stands for them all.
    solutions, notebook = solutions_of(name), sources(download(site, name, ".ipynb"))
    assert notebook == sources(download(site, name, ".py"))
    progress = [notebook.pop()] if CHECK in "".join(solutions) else []
    if solutions:
        assert blocks + progress == sources(download(site, name, "-solutions.ipynb"))
    fork = blocks.index(solutions[0]) if solutions else len(blocks)
    assert notebook[:fork] == blocks[:fork]
    unsolved, solved = notebook[fork:], blocks[fork:]
    others = [cell for cell in solved if cell not in solutions]
    assert [cell for cell in unsolved if not is_answer(cell)] == others

    unsolved, solved = unsolved + progress, solved + progress
    plan = {"shared": blocks[:fork], "unsolved": unsolved, "solved": solved}
    (tmp_path / "plan.json").write_text(json.dumps(plan), encoding="utf-8")
    command = ROOT / "tests" / "exercises" / "run_cells.py", "plan.json"
    backend = "module://announcing_backend"
    done = python(*command, cwd=tmp_path, MPLBACKEND=backend, **reader_settings)
    assert not done.stderr, done.stderr

    shared_output, *answer_outputs, solved_output, _ = done.stdout.split("\f")
    lines = [line for line in (shared_output + solved_output).splitlines() if line]
    checks = "".join(unsolved).count(CHECK)
    if progress:
        *lines, count, right = lines
        assert count == f"{checks} of {checks} right"
        untried = right.replace("right:  ", "untried:")
        assert answer_outputs[-1].splitlines() == [f"0 of {checks} right", untried]
    assert lines.count("<figure>") == plots
    assert len(lines) - plots == len([line for line in printed.splitlines() if line])
    for cell, output in zip(unsolved, answer_outputs, strict=True):
        if is_answer(cell):
            verdict = (
                "Not yet. Write your answer in place of `raise NotImplementedError`."
            )
            assert output.splitlines() == [verdict] * cell.count(CHECK), cell
    assert solved_output.splitlines().count("Correct.") == checks


@pytest.mark.parametrize("name", TUTORIALS)
def test_solutions_are_only_on_the_page_and_in_their_own_download(site, name):
    page = read(site, name)
    folds = page.select("details.success")
    answers = list(filter(is_answer, sources(download(site, name, ".ipynb"))))
    for fold, answer in zip(folds, answers, strict=True):
        assert (CHECK in answer) == (CHECK in fold.get_text()), answer
    assert page.select(".downloads a[download][href$='-solutions.ipynb']")

    for ending, shown in ("-solutions.ipynb", len(folds)), (".ipynb", 0), (".py", 0):
        prose = "\n".join(sources(download(site, name, ending), "markdown"))
        assert len(re.findall(r"(?m)^(<details><summary>)?Solution\b", prose)) == shown
        assert len(re.findall(r"(?m)^(<details><summary>)?Hint\b", prose)) >= len(folds)
        for fold in folds:
            for words in re.findall(r"[A-Za-z ]{40,}", "|".join(_prose_of(fold))):
                assert (words.strip() in prose) == bool(shown), words

    results = re.findall(r"(?m)^ +return (.{12,})$", "\n".join(solutions_of(name)))
    for text in "\n".join(answers), read(site, "reference/exercises/").get_text():
        assert not [result for result in results if result in text]


def _prose_of(fold):
    return [
        t for p in fold.select("p") for t in p.find_all(string=True, recursive=False)
    ]


def test_a_checkers_entry_shows_no_source_and_no_equation(site):
    article = read(site, "reference/exercises/").article
    assert article.select("#scratchdl\\.exercises\\.check_softmax")
    assert not article.select("details, math[display=block]")


@pytest.mark.parametrize("name", EXECUTED)
def test_a_notebook_needs_nothing_from_mkdocs(site, name):
    for ending in [".ipynb", "-solutions.ipynb"] if solutions_of(name) else [".ipynb"]:
        notebook = nbformat.read(download(site, name, ending), 4)
        nbformat.validate(notebook)
        assert notebook.cells[1].source.endswith(INSTALL)
        prose = "\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")
        assert not re.findall(r"(?<!`)\?\?\?|!!!|\{\{|\{ \.|\]\[scratchdl", prose)
        for link in re.findall(r"\]\((?!data:)([^)#]*)", prose):
            assert link.startswith(SITE_URL)
            assert (site / link.removeprefix(SITE_URL)).exists()
    colab = "github/OWNER/REPOSITORY/blob/notebooks/"
    assert read(site, name).select(
        f"a[href$='{colab}{download(site, name, '.ipynb').name}']"
    )


def test_no_comment_of_the_builds_is_left_in_a_download(site):
    paths = [*site.glob("downloads/*.ipynb"), *site.glob("downloads/*.py")]
    assert not [path.name for path in paths if "<!--" in path.read_text("utf-8")]
    prose = "".join(sources(site / "downloads" / "mlp.ipynb", "markdown"))
    assert f"({SITE_URL}tutorials/mlp/#every-number-step-by-step) has a worked" in prose


def test_the_marker_reads_a_real_download(site):
    (row,) = mark_all([site / "downloads" / "mlp-solutions.ipynb"], 30, sandboxed=True)
    assert (row.title, row.total, row.notes) == ("mlp", 3, [])


def test_a_notebook_runs_in_a_kernel(site, reader_settings, tmp_path, monkeypatch):
    notebook = nbformat.read(site / "downloads" / "softmax-regression.ipynb", 4)
    # The install cell must not call pip here. If it does, this keeps it offline.
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    for setting, value in reader_settings.items():
        monkeypatch.setenv(setting, value)
    monkeypatch.delenv("MPLBACKEND")
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert notebook.cells[1].source.endswith(INSTALL) and not notebook.cells[1].outputs
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert all(output.get("name") != "stderr" for output in outputs)
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Not yet." in printed and "Correct." not in printed


def test_code_blocks_in_the_readme_and_in_markdown_pages_run(reader_settings, tmp_path):
    programs = [
        "\n".join(re.findall(r"(?s)```python\n(.*?)```", path.read_text("utf-8")))
        for path in (ROOT / "README.md", *DOCS.rglob("*.md"))
    ]
    assert programs[0]
    for program in filter(None, programs):
        assert not python("-c", program, cwd=tmp_path, **reader_settings).stderr
