"""The hook for pages that run. mkdocs-jupyter executes them; MkDocs renders them.

The plugin's own HTML adds 600 KB to a page and understands no admonition,
cross-reference or relative link, so only the cells' outputs are taken from it.
"""

import logging
import signal
from pathlib import Path
from typing import Any

import click
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page

from rendering import compose, downloads, waiting
from running.full_run import run_all
from running.preview import Preview
from running.runs import Run
from running.sources import read_sources

log = logging.getLogger("mkdocs.hooks.notebooks")

_is_preview = False
_preview: Preview | None = None
_runs: dict[str, Run] = {}
_on_sample = False


def on_startup(command: str, dirty: bool) -> None:
    global _is_preview
    if command == "serve":
        # Results can fill in only if the server rebuilds, and rebuilds every page.
        context = click.get_current_context(silent=True)
        _is_preview = not dirty and (context is None or context.params["livereload"])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up, as on Ctrl-C


def on_nav(nav: Navigation, config: MkDocsConfig, files: Files) -> None:
    """Gather every run before rendering any, since pages quote each other's results."""
    global _preview, _runs, _on_sample
    cache = Path(config.config_file_path).resolve().parent / ".cache"
    uris = [page.file.src_uri for page in nav.pages]
    paths = {uri: Path(config.docs_dir, uri) for uri in uris if uri.endswith(".py")}
    if _is_preview:
        _preview = _preview or Preview(cache)
        _runs, _on_sample = _preview.runs(read_sources(paths))
    else:
        _runs, _on_sample = run_all(read_sources(paths), cache)
    for run in _runs.values():
        _check_needs(run)
        for uri, content in run.files.items():
            files.append(File.generated(config, uri, content=content))
    for run in _runs.values():
        texts = downloads.render_downloads(run, _runs, files, config, _on_sample)
        for uri, text in texts.items():
            files.append(File.generated(config, uri, content=text))


def _check_needs(run: Run) -> None:
    for name, uri in run.source.needs.items():
        if uri is None or (_runs[uri].is_done and name not in _runs[uri].files):
            log.warning(
                f"{run.uri} needs {name}, which no earlier page publishes "
                f'with publish("{name}").'
            )


@event_priority(100)
def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, **_: Any) -> str:
    uri = page.file.src_uri
    if run := _runs.get(uri):
        del page.render  # the plugin's override, which would render a notebook
        markdown = compose.page_markdown(run, page.url)
        markdown = compose.below_title(markdown, downloads.buttons(run, _runs, config))
    quoted = compose.quoted_runs(markdown, uri, _runs)
    if _preview:
        _preview.note_runs(page.url, waiting.own_runs(markdown, uri, _runs), quoted)
    has_results = (run and run.is_done) or any(other.is_done for other in quoted)
    if has_results and _on_sample:
        markdown = compose.below_title(markdown, compose.SAMPLE_BANNER)
    return compose.fill(
        waiting.with_notices(markdown, uri, _runs),
        uri,
        _runs,
        draw=lambda figure: compose.figure_html(figure, page.url),
    )


@event_priority(-100)
def on_post_page(output: str, page: Page, config: MkDocsConfig) -> None:
    if _preview:
        _preview.note_page(page.url, output, Path(config.docs_dir, "assets"))


def on_serve(server: LiveReloadServer, **_: Any) -> None:
    if _preview:
        _preview.start(server)


def on_shutdown() -> None:
    if _preview:
        _preview.close()
