"""A page as a notebook and as a script, free of what only MkDocs understands.

Neither holds the solutions, which would replace the learner's own functions. Those are
in a second notebook.
"""

import base64
import posixpath
import re
import textwrap
from collections.abc import Callable
from urllib.parse import urlsplit

import jupytext
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files
from mkdocs.utils import get_relative_url

import installing
import source
import stepper
from rendering import waiting
from rendering.answers import notebook, without_solutions
from rendering.compose import (
    SAMPLE_BANNER,
    Output,
    below_title,
    fill,
    page_markdown,
    quoted_runs,
)
from running.runs import Cell, Run

ADMONITION = re.compile(r'(?m)^(\?\?\?|!!!) \w+ "(.+)"((?:\n+    .*)*)')
API_LINK = re.compile(r"\[([^\]]+)\]\[scratchdl[\w.]*\]")
PAGE_LINK = re.compile(r"\[([^\]]+)\]\(([\w./-]+\.(?:md|py|safetensors))?(#[\w-]+)?\)")
NOTE = "*Numbers and tables in the text come from the site's build of this page.*"
STEPPER = """## Every number, step by step

[The site](#every-number-step-by-step) has a worked example here, in a network small
enough to show every number. You can change its numbers and step through it."""


def buttons(run: Run, runs: dict[str, Run], config: MkDocsConfig) -> str:
    if missing := _missing(run, runs):
        return (
            "*The notebook and the script to download are waiting for the results of "
            f"{waiting.names(missing, run.uri)}.*"
        )
    stem = get_relative_url(f"downloads/{run.name}", run.uri)
    links = [
        f"[Download notebook]({stem}.ipynb){{ .md-button download }}",
        f"[Download script]({stem}.py){{ .md-button download }}",
    ]
    if _has_solutions(run):
        links.append(
            f"[Download solutions]({stem}-solutions.ipynb){{ .md-button download }}"
        )
    repository = urlsplit(config.repo_url or "")
    if repository.hostname == "github.com":  # Colab opens notebooks only from there
        links.append(
            "[Open in Colab](https://colab.research.google.com/github/"
            f"{repository.path.strip('/').removesuffix('.git')}/blob/notebooks/"
            f"{run.name}.ipynb){{ .md-button }}"
        )
    return " ".join(links) + "\n{ .downloads }"


def render_downloads(
    run: Run, runs: dict[str, Run], files: Files, config: MkDocsConfig, on_sample: bool
) -> dict[str, str]:
    """The text of each download, by its place in the site."""
    if _missing(run, runs):
        return {}
    note = SAMPLE_BANNER if on_sample else NOTE
    stem, texts = f"downloads/{run.name}", {}
    if _has_solutions(run):
        solved, _ = render_cells(run.cells, note, run, runs, files, config)
        texts[f"{stem}-solutions.ipynb"] = solved
        note += "\n\n*The solutions to the exercises are on [the site]().*"
    cells = without_solutions(run.cells)
    blank, script = render_cells(cells, note, run, runs, files, config)
    return texts | {f"{stem}.ipynb": blank, f"{stem}.py": script}


def _missing(run: Run, runs: dict[str, Run]) -> list[Run]:
    """The unfinished runs whose results the downloads would hold."""
    if not run.is_done:
        return [run]
    quoted = quoted_runs(page_markdown(run, run.uri), run.uri, runs)
    return [other for other in quoted if not other.is_done]


def _has_solutions(run: Run) -> bool:
    return without_solutions(run.cells) != run.cells


def render_cells(
    cells: list[Cell],
    note: str,
    run: Run,
    runs: dict[str, Run],
    files: Files,
    config: MkDocsConfig,
) -> tuple[str, str]:
    """These cells as a notebook and as a script, with a note below the title."""

    def portable(text: str, draw: Callable[[Output], str]) -> str:
        text = fill(text, run.uri, runs, draw)
        text = source.on_page_markdown(text.replace(stepper.MARKER, STEPPER))
        text = re.sub(r"(?s)<!--.*?-->", "", text)
        text = re.sub(r"```\{ \.(\w+).*\}", r"```\1", text)
        text = ADMONITION.sub(_portable_admonition, API_LINK.sub(r"\1", text))
        text = PAGE_LINK.sub(lambda link: _link(link, run, files, config), text)
        return re.sub(r"\n{3,}", "\n\n", text).strip()

    rich, plain = [], []
    for index, cell in enumerate(cells):
        if cell.kind in ("code", "solution"):
            rich.append(cell)
            plain.append(cell)
            continue
        texts = [o["text"] for o in cell.outputs if o["kind"] == "markdown"]
        text = cell.source if cell.kind == "prose" else "\n\n".join(texts)
        if index == 0:
            text = below_title(text, note)
        if text:
            rich.append(_prose(portable(text, lambda figure: _embedded(figure, run))))
            text = portable(text, lambda figure: f"(Figure: {figure['alt']})")
            plain.append(_prose(re.sub(r"</?(details|summary)>\n?", "", text).strip()))
        for figure in (o for o in cell.outputs if o["kind"] == "figure"):
            rich.append(_prose(_embedded(figure, run)))
    rich.insert(1, Cell("code", installing.notebook_cell(config), []))
    needs = f"This needs the package: `pip install {installing.source(config)}`"
    plain.insert(1, _prose(needs))

    script = notebook(plain)
    bare = {"notebook_metadata_filter": "-all", "cell_metadata_filter": "-all"}
    script.metadata = {"jupytext": bare}
    return (
        jupytext.writes(notebook(rich), "ipynb"),
        jupytext.writes(script, "py:percent"),
    )


def _prose(text: str) -> Cell:
    return Cell("prose", text, [])


def _portable_admonition(match: re.Match[str]) -> str:
    title, body = match[2], textwrap.dedent(match[3]).strip()
    if match[1] == "???":
        return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
    return textwrap.indent(f"**{title}**\n\n{body}", "> ", lambda _: True)


def _link(link: re.Match[str], run: Run, files: Files, config: MkDocsConfig) -> str:
    """A link to the published site, or only its text if that has no address yet."""
    target = posixpath.join(posixpath.dirname(run.uri), link[2]) if link[2] else run.uri
    file = files.get_file_from_path(posixpath.normpath(target))
    if file is None or not config.site_url:
        return link[1]
    return f"[{link[1]}]({config.site_url}{file.url}{link[3] or ''})"


def _embedded(figure: Output, run: Run) -> str:
    content = base64.b64encode(run.files[figure["uri"]]).decode()
    return f"![{figure['alt']}](data:image/webp;base64,{content})"
