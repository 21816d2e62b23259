"""The hook for search: either spelling, and what `assets/site/search.js` ranks by."""

import json
import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page

# The site's spelling or word, and the one that a reader may type.
VARIANTS = {
    r"(?<=\w{3})is(?=e[drs]*$|ing$|ations?$)": "iz",
    r"(?<=\w{3})iz(?=e[drs]*$|ing$|ations?$)": "is",
    r"(?<=\w{3})our": "or",
    r"^centre(d?)": lambda match: "centered" if match[1] else "center",
    r"^grey": "gray",
    r"^backprop$": "backpropagation",
    r"^convolutions?$": "cnn",
}
WORKER = re.compile(r"assets/javascripts/workers/search\..*\.js")
SECTION = re.compile(r'(?s)<h(\d)[^>]* id="([^"]+)"(.*?)(?=<h\d|\Z)')
# A lesson sets a term in bold where it defines it. A bold sentence is no term.
TERM = re.compile(r"<strong>([\w\s'-]+)</strong>")

_terms: dict[str, list[str]] = {}


def on_files(files: Files, **_: Any) -> None:
    (worker,) = (file for file in files if WORKER.fullmatch(file.src_uri))
    ours = '"use strict";importScripts("../../site/search.js");'
    worker.content_string = ours + worker.content_string


def on_page_content(content: str, page: Page, **_: Any) -> None:
    for level, anchor, text in SECTION.findall(content):
        _terms[page.url if level == "1" else f"{page.url}#{anchor}"] = TERM.findall(
            text
        )


@event_priority(-50)  # after the search plugin has written the index
def on_post_build(config: MkDocsConfig) -> None:
    path = Path(config.site_dir, "search", "search_index.json")
    index = json.loads(path.read_text(encoding="utf-8"))
    fields = index["config"]["fields"]
    for field in "title", "text":  # searched like that field, but never shown
        fields[f"{field}_variants"] = fields[field]
        for section in index["docs"]:
            section[f"{field}_variants"] = _variants(section[field])
    for section in index["docs"]:
        terms = _terms.get(section["location"], [])
        section["defines"] = [f"{term} {_variants(term)}" for term in terms]
    path.write_text(json.dumps(index, separators=(",", ":")), encoding="utf-8")
    # From a disk the theme's script stops without this, though search is off there.
    empty = json.dumps(index | {"docs": []})
    path.with_suffix(".js").write_text(f"var __index = {empty};", encoding="utf-8")


def _variants(text: str) -> str:
    words = set(re.findall(r"[a-z]+", text.lower()))
    rules: Any = VARIANTS.items()
    found = {re.sub(old, new, word) for word in words for old, new in rules}
    return " ".join(sorted(found - words))
