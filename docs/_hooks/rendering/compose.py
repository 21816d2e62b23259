"""Writing a page's Markdown from the runs, for MkDocs to render."""

import html
import re
import textwrap
from collections.abc import Callable
from typing import Any

from mkdocs.exceptions import PluginError
from mkdocs.utils import get_relative_url

from running.runs import Run

PLACEHOLDER = re.compile(r"\{\{ (?:([\w-]+)\.)?(\w+) \}\}")
RESULTS_TABLE = "{{ results_table }}"
PENDING = '<span class="pending">pending</span>'
SAMPLE_BANNER = """!!! warning "Built on the sample data"
    The full data sets were not available, so the numbers and plots here come from a
    few thousand images, or from Python's help text in place of Shakespeare. They are
    worse than the full results, and may not bear out the text."""

Output = dict[str, Any]


def page_markdown(run: Run, page_url: str) -> str:
    parts = []
    for cell in run.cells:
        blocks = [cell.source] if cell.kind == "prose" else []
        if cell.kind in ("code", "solution"):
            blocks.append(fence(cell.source, "python"))
        for output in cell.outputs:
            if output["kind"] == "figure":
                blocks.append(figure_html(output, page_url))
            elif output["kind"] == "markdown":
                blocks.append(output["text"])
            elif output["kind"] == "stdout":
                blocks.append(fence(output["text"], "{ .text .no-copy .output }"))
            elif output["kind"] == "error":
                blocks.append(fence(output["text"], "{ .text .error #failure }"))
        # Indented, a cell falls inside the folded block that the prose opened.
        indent = "    " if cell.kind == "solution" or cell.is_folded else ""
        parts += [textwrap.indent(block, indent) for block in blocks]
    return "\n\n".join(parts)


def fill(
    text: str, uri: str, runs: dict[str, Run], draw: Callable[[Output], str]
) -> str:
    """Fill in `{{ name }}` from this page's run, `{{ page.name }}` from another's."""

    def replacement(match: re.Match[str]) -> str:
        if match[0] == RESULTS_TABLE:
            return _results_table(runs, uri)
        for run in _meant(match, uri, runs):
            if not run.is_done:
                return PENDING
            if match[2] in run.values:
                value = run.values[match[2]]
                return value if isinstance(value, str) else draw(value)
        raise PluginError(f"{uri}: no run gave a value for {match[0]}.")

    return PLACEHOLDER.sub(replacement, text)


def quoted_runs(text: str, uri: str, runs: dict[str, Run]) -> list[Run]:
    """The runs that `fill` would draw on, in the site's order."""
    matches = PLACEHOLDER.finditer(text)
    meant = {run.uri for match in matches for run in _meant(match, uri, runs)}
    return [run for run in runs.values() if run.uri in meant]


def _meant(match: re.Match[str], uri: str, runs: dict[str, Run]) -> list[Run]:
    if match[0] == RESULTS_TABLE:
        return [run for run in runs.values() if run.results or run.source.reports]
    if match[1]:
        return [run for run in runs.values() if run.name == match[1]]
    return [runs[uri]] if uri in runs else []


def below_title(markdown: str, block: str) -> str:
    return re.sub(r"(?m)^# .*$", lambda m: f"{m[0]}\n\n{block}", markdown, count=1)


def figure_html(figure: Output, page_url: str) -> str:
    """A link too, so that a small screen can open the figure at full size."""
    url, (width, height) = get_relative_url(figure["uri"], page_url), figure["size"]
    return (
        f'<a class="figure" href="{url}"><img src="{url}" width="{width}" '
        f'height="{height}" alt="{html.escape(figure["alt"])}"></a>'
    )


def _results_table(runs: dict[str, Run], uri: str) -> str:
    lines = [
        "| Model | Data | This build | Published | Source |",
        "| --- | --- | ---: | ---: | --- |",
    ]
    rows = [(row, run) for run in runs.values() for row in run.results]
    rows.sort(key=lambda pair: pair[0][0] != "MNIST")
    for (data, model, section, *figures), run in rows:
        link = f"[{model}]({get_relative_url(run.uri, uri)}#{section})"
        lines.append(f"| {' | '.join([link, data, *figures])} |")
    return "\n".join(lines)


def fence(text: str, header: str) -> str:
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{ticks}{header}\n{text.rstrip()}\n{ticks}"
