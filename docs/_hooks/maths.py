"""The hook that turns LaTeX into MathML at build time, so pages need no script."""

import html
import re
from typing import Any

from bs4 import BeautifulSoup
from math_core import LatexError, LatexToMathML
from mkdocs.exceptions import PluginError
from mkdocs.structure.pages import Page

ARITHMATEX = re.compile(r'<(span|div) class="arithmatex">\\.(.*?)\\.</\1>', re.DOTALL)
DISPLAY = '<math display="block" data-search-exclude="true">{}</math>'
QUADS = "1em", "2em"
# Chromium does not stretch an overline, so site.css draws it.
OVERLINE = (
    '<mo stretchy="true">\u0332</mo></mover>',
    '<mo class="bar">\u0305</mo></mover>',
)
# site.css raises hats and pads them, but Firefox fits a root's bar to the ink alone.
ROOT_OVER_HAT = re.compile(r"<msqrt>(?=(?:(?!</msqrt>).)*<mover accent)")
STRUT = '<mspace height="0.95em"></mspace>'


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
        mathml = ROOT_OVER_HAT.sub(f"<msqrt>{STRUT}", mathml.replace(*OVERLINE))
        if tag == "span":
            return f'<span class="maths">{mathml}</span>'
        return f'<div class="maths">{_breakable(mathml)}</div>'

    return ARITHMATEX.sub(to_mathml, content)


def _breakable(mathml: str) -> str:
    """Browsers break no line of MathML, so cut it into pieces that they can wrap.

    Equations part at a `\\quad` or wider, and the steps of one before each `=`.
    """
    equations: list[list[str]] = [[""]]
    depth = 0  # in brackets
    for element in BeautifulSoup(mathml, "html.parser").select("math > *"):
        depth += sum(map(element.text.count, "([{"))
        depth -= sum(map(element.text.count, ")]}"))
        if not depth and element.name == "mspace" and element.get("width") in QUADS:
            equations.append([""])
            continue
        if not depth and element.text in ("=", "≈") and equations[-1][-1]:
            equations[-1].append("")
        equations[-1][-1] += str(element)
    return "".join(
        f"<span>{''.join(DISPLAY.format(step) for step in steps)}</span>"
        for steps in equations
        if any(steps)
    )
