"""What a page says under `mkdocs serve`, until the runs that it draws on are done."""

import posixpath
import re
import textwrap
from collections.abc import Iterable

from mkdocs.utils import get_relative_url

from rendering.compose import below_title, fence, quoted_runs
from running.runs import Run

# Around a part of a page whose scripts fetch the files of the run that it names.
LIVE = re.compile(r"(?s)<!-- live: (\S+) -->\n(.*?)<!-- /live -->\n")
LINK = re.compile(r"\[([^\]]+)\]\(([\w./-]+)\)")


def own_runs(markdown: str, uri: str, runs: dict[str, Run]) -> list[Run]:
    """The runs without which a page is of little use: its own, or its live part's."""
    uris = [uri, *(live[1] for live in LIVE.finditer(markdown))]
    return [runs[uri] for uri in uris if uri in runs]


def with_notices(markdown: str, uri: str, runs: dict[str, Run]) -> str:
    """Say what is missing, and leave out what cannot work without it."""
    live = [runs[part[1]] for part in LIVE.finditer(markdown)]
    quoted = [run for run in quoted_runs(markdown, uri, runs) if not run.is_done]
    markdown = LINK.sub(lambda link: _file_link(link, uri, runs), markdown)
    markdown = LIVE.sub(lambda part: _live(part[2], runs[part[1]]), markdown)
    if uri in runs and not runs[uri].is_done:
        notice = _own_notice(runs[uri], runs)
    elif missing := [run for run in live if not run.is_done]:
        notice = _notice(
            "Waiting for a tutorial to run",
            f"This page works with files made by {names(missing, uri)}. It will "
            "start by itself when they are there.",
        )
    elif quoted:
        notice = _notice(
            "Some results are still to come",
            f"They come from {names(quoted, uri)}, and will fill in by themselves.",
        )
    else:
        return markdown
    return below_title(markdown, notice)


def _live(html: str, run: Run) -> str:
    """Until it can work, only the anchors of its presets, to which other pages link."""
    presets = re.findall(r'<option (id="[\w-]+")', html)
    anchors = "".join(f"<span {preset}></span>" for preset in presets)
    return html if run.is_done else f"{anchors}\n"


def names(runs: Iterable[Run], uri: str) -> str:
    """Links to their pages from the page at `uri`, as a phrase."""
    *others, last = (
        "this page"
        if run.uri == uri
        else f"[{run.source.title}]({get_relative_url(run.uri, uri)})"
        + " (which failed)" * bool(run.failure)
        for run in runs
    )
    return f"{', '.join(others)} and {last}" if others else last


def _own_notice(run: Run, runs: dict[str, Run]) -> str:
    if run.failure:
        reason, where = run.failure.details, ""
        if run.failure.cell:  # the whole traceback is under the cell
            reason, where = reason.rpartition("\n")[2], "[See the cell](#failure). "
        return _notice(
            "This page failed to run",
            f"{run.failure.headline(run.source)}\n\n"
            f"{fence(reason, '{ .text .error }')}\n\n"
            f"{where}Save a change to the page or the package to run it again.",
            "failure",
        )
    text = (
        "You can read it now. Its outputs, its plots and the numbers marked *pending* "
        "will fill in by themselves, once the data is there and the code has run."
    )
    publishers = [runs[uri] for uri in run.source.needs.values() if uri]
    if missing := [other for other in publishers if not other.is_done]:
        text += f" First it needs a file from {names(missing, run.uri)}."
    return _notice("This page has not run yet", text)


def _file_link(link: re.Match[str], uri: str, runs: dict[str, Run]) -> str:
    target = posixpath.normpath(posixpath.join(posixpath.dirname(uri), link[2]))
    for run in runs.values():
        if not run.is_done and target in run.source.publishes:
            return f"{link[1]} *(once {names([run], uri)} has run)*"
    return link[0]


def _notice(title: str, text: str, kind: str = "info") -> str:
    return f'!!! {kind} "{title}"\n{textwrap.indent(text, "    ")}'
