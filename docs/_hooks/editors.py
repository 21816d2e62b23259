"""The hook that puts an editor under each coding exercise, and Python behind it."""

import json
import logging
import os
import tomllib
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

from editing import markup, packing
from editing.fetching import FetchError
from editing.sheets import Sheet, read_sheet
from running.sources import read_sources

log = logging.getLogger("mkdocs.hooks.editors")
_say_once = cache(log.info)  # not at each of a server's rebuilds

FOLDER = "python"  # in the site
SETS = "scratchdl/course/grading/sets.toml"
SERVER_WAITS = 3  # seconds, for the first fetch

_command = ""
_fetch: Future[packing.Contents] | None = None
_sheets: dict[str, Sheet] = {}  # by source; empty when the editors are off
_downloads: dict[str, dict[str, int]] = {}  # for each of those, its files' sizes


def on_startup(command: str, **_: Any) -> None:
    global _command
    _command = command


def on_files(files: Files, config: MkDocsConfig) -> None:
    root = Path(config.config_file_path).resolve().parent
    sheets = _read_sheets(root, Path(config.docs_dir))
    _sheets.clear()
    if not sheets or not (shared := _third_parties(root / ".cache" / FOLDER)):
        return
    _sheets.update(sheets)
    shared = shared | packing.own_code(root)
    published = dict(shared)
    for uri, sheet in sheets.items():
        own = packing.packed("cells.json", json.dumps(sheet.cells).encode())
        published |= own
        _downloads[uri] = {
            name: len(content)
            for name, content in (shared | own).items()
            if name.endswith(".bin")
        }
    for name, content in published.items():
        files.append(File.generated(config, f"{FOLDER}/{name}", content=content))


def _read_sheets(root: Path, docs: Path) -> dict[str, Sheet]:
    """Of the tutorials that the marker knows."""
    if not (root / SETS).exists():
        return {}
    titles = tomllib.loads((root / SETS).read_text(encoding="utf-8"))
    paths = {
        f"tutorials/{p.name}": p
        for p in docs.glob("tutorials/*.py")
        if p.stem in titles
    }
    return {uri: read_sheet(source) for uri, source in read_sources(paths).items()}


def _third_parties(folder: Path) -> packing.Contents | None:
    global _fetch
    is_first_build = _fetch is None
    _fetch = _fetch or ThreadPoolExecutor(1).submit(packing.third_parties, folder)
    patience = SERVER_WAITS * is_first_build if _command == "serve" else None
    try:
        return _fetch.result(patience)
    except TimeoutError:
        _say_once("The exercises' editors are being fetched, for a later rebuild.")
    except FetchError as error:
        if os.environ.get("CI") or _command == "gh-deploy":
            raise PluginError(
                f"The exercises' editors cannot be built: {error}."
            ) from error
        _say_once(f"Building without the exercises' editors: {error}.")
    return None


def on_page_content(content: str, page: Page, files: Files, **_: Any) -> str:
    def url(uri: str) -> str:
        return get_relative_url(uri, page.url)

    if _sheets and '<div class="course"' in content:
        return content + markup.script(
            url("assets/exercise/course.js"), _course(files, page)
        )
    if not (sheet := _sheets.get(page.file.src_uri)):
        return content
    notebook = f"downloads/{page.file.name}.ipynb"
    for exercise in sheet.exercises:
        link = url(notebook) if files.get_file_from_path(notebook) else None
        content = markup.with_editor(content, exercise, link)
    if not (here := [each for each in sheet.exercises if not each.needs_torch]):
        return content
    settings = {
        "notebook": url(notebook),
        "downloads": _downloads[page.file.src_uri],
        "exercises": [
            {
                "checker": each.checker,
                "name": each.name,
                "cellsBefore": each.cells_before,
            }
            for each in here
        ],
    }
    return content + markup.script(url("assets/exercise/page.js"), settings)


def _course(files: Files, page: Page) -> dict[str, list[str]]:
    """For each link to a tutorial, the exercises that can be done in its page."""
    return {
        get_relative_url(file.url, page.url): [
            each.checker for each in sheet.exercises if not each.needs_torch
        ]
        for file in files
        if (sheet := _sheets.get(file.src_uri))
    }
