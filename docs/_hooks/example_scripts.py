"""The hook that shows a script of `examples/`, and offers them all as one download.

It is one download because the scripts share modules.
"""

import io
import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

URI = "downloads/examples.zip"
MENTION = re.compile(r"(?<!\[)`(?:python )?examples/[^`\n]*`")
LISTING = re.compile(r"<!-- listing: (examples/\w+\.py) -->")


def on_files(files: Files, config: MkDocsConfig) -> None:
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for path in sorted(Path(config.config_file_path).parent.glob("examples/*.py")):
            archive.writestr(f"examples/{path.name}", path.read_bytes())
    files.append(File.generated(config, URI, content=content.getvalue()))


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, **_: Any) -> str:
    def listing(mark: re.Match[str]) -> str:
        path = Path(config.config_file_path).parent / mark[1]
        return f"```python\n{path.read_text(encoding='utf-8')}```"

    url = get_relative_url(URI, page.file.src_uri)
    return LISTING.sub(listing, MENTION.sub(rf"[\g<0>]({url})", markdown))
