import re

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

from tests.site.project import DOCS, EXECUTED, REPO_URL, ROOT, SITE_URL, python


def code_of(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def download(site, name, ending):
    return site / "downloads" / (name.split("/")[1] + ending)


@pytest.mark.parametrize("name", EXECUTED)
def test_what_the_copy_buttons_give_runs_and_shows_its_results(
    page, site, name, reader_settings, tmp_path
):
    page.goto(f"./{name}")
    for summary in page.locator("details.success summary").all():
        summary.click()
    blocks = []
    for button in page.locator("article [data-clipboard-target]").all():
        button.click()
        blocks.append(page.evaluate("navigator.clipboard.readText()"))
    assert blocks == code_of(jupytext.read(download(site, name, ".py")))

    (tmp_path / "copied.py").write_text("\n".join(blocks), encoding="utf-8")
    backend = "module://announcing_backend"
    done = python("copied.py", cwd=tmp_path, MPLBACKEND=backend, **reader_settings)
    printed = "\n".join(page.locator("article .output code").all_inner_texts())
    plots = page.locator("article .highlight + p > .figure").count()
    lines = [line for line in done.stdout.splitlines() if line]
    assert lines.count("<figure>") == plots
    assert len(lines) - plots == len([line for line in printed.splitlines() if line])
    assert not done.stderr


@pytest.mark.parametrize("name", EXECUTED)
def test_the_notebook_runs_and_needs_nothing_from_mkdocs(
    site, name, reader_settings, tmp_path, monkeypatch
):
    notebook = nbformat.read(download(site, name, ".ipynb"), 4)
    nbformat.validate(notebook)
    prose = "\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")
    assert not re.findall(r"\?\?\?|!!!|\{\{|\{ \.|\]\[scratchdl", prose)
    for link in re.findall(r"\]\((?!data:)([^)#]*)", prose):
        assert (
            link.startswith(SITE_URL) and (site / link.removeprefix(SITE_URL)).exists()
        )

    assert notebook.cells.pop(1).source == f"%pip install -q git+{REPO_URL}"
    colab = (
        f"github/OWNER/REPOSITORY/blob/gh-pages/downloads/{name.split('/')[1]}.ipynb"
    )
    assert colab in (site / name / "index.html").read_text(encoding="utf-8")

    for setting, value in reader_settings.items():
        monkeypatch.setenv(setting, value)
    monkeypatch.delenv("MPLBACKEND")
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs and all(output.get("name") != "stderr" for output in outputs)


def test_code_blocks_in_the_readme_and_in_markdown_pages_run(reader_settings, tmp_path):
    programs = [
        "\n".join(re.findall(r"(?s)```python\n(.*?)```", path.read_text("utf-8")))
        for path in (ROOT / "README.md", *DOCS.rglob("*.md"))
    ]
    assert programs[0]
    for program in filter(None, programs):
        assert not python("-c", program, cwd=tmp_path, **reader_settings).stderr
