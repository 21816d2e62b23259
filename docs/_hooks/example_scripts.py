"""The hook that offers `examples/` as one download, since its scripts share modules."""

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


def on_files(files: Files, config: MkDocsConfig) -> None:
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for path in sorted(Path(config.config_file_path).parent.glob("examples/*.py")):
            archive.writestr(f"examples/{path.name}", path.read_bytes())
    files.append(File.generated(config, URI, content=content.getvalue()))


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    url = get_relative_url(URI, page.file.src_uri)
    return MENTION.sub(rf"[\g<0>]({url})", markdown)
