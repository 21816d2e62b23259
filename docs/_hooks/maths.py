"""The hook that turns LaTeX into MathML at build time, so pages need no script."""

import html
import re
from typing import Any

from math_core import LatexError, LatexToMathML
from mkdocs.exceptions import PluginError
from mkdocs.structure.pages import Page

ARITHMATEX = re.compile(r'<(span|div) class="arithmatex">\\.(.*?)\\.</\1>', re.DOTALL)


def on_page_content(content: str, page: Page, **_: Any) -> str:
    converter = LatexToMathML(fancy_error=False)

    def to_mathml(match: re.Match[str]) -> str:
        tag, latex = match[1], html.unescape(match[2])
        try:
            mathml = converter.convert_with_global_state(
                latex, displaystyle=tag == "div"
            )
        except LatexError as error:
            raise PluginError(f"{page.file.src_uri}: {latex!r}: {error}") from None
        return f'<{tag} class="maths">{mathml}</{tag}>'

    return ARITHMATEX.sub(to_mathml, content)
