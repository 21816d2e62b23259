"""The hook for what may be too wide. `assets/site/fit.js` does the rest."""

import re
from typing import Any

CODE_BLOCK = re.compile(r"(<pre>(?:<span></span>)?<code>)(.*?)(</code>)", re.DOTALL)
OUTPUT = re.compile(r'(<div class="[^"]*\boutput\b.*?<code>)(.*?)(</code>)', re.DOTALL)
LONG_NAME = re.compile(r"(?<!</span>)(?<!<pre>)<code>[^<]*[^<\s]{24}[^<]*</code>")
ROW = re.compile(r"(?m)^.*\S  +\S.*$")  # a line that is set in columns
# A browser may break a line on either side of inline code or maths, even at a comma.
PUNCTUATED = re.compile(
    r"(?s)(?P<before>[(\[“]*)(?:<(?P<tag>a|autoref|strong|em)\b[^>]*>)?"
    r'(?:<code>(?:(?!</code>).)*</code>|<span class="maths">(?:(?!</span>).)*</span>)'
    r"(?(tag)</(?P=tag)>)(?P<after>[^\s<]*)"
)


def on_page_content(content: str, **_: Any) -> str:
    content = OUTPUT.sub(_rows_kept_whole, content)
    content = LONG_NAME.sub(_breakable_at_punctuation, content)
    content = PUNCTUATED.sub(_kept_with_punctuation, content)
    # So that a keyboard can reach it, and scroll it. The tabindex is on a span inside,
    # because the theme's script removes it from the code element.
    content = CODE_BLOCK.sub(r'\1<span tabindex="0">\2</span>\3', content)
    return re.sub(r'<(table|div class="maths")>', r'<\1 tabindex="0">', content)


def _rows_kept_whole(output: re.Match[str]) -> str:
    """A printed sentence may wrap, but a row of a printed table may not."""
    return output[1] + ROW.sub(r'<span class="row">\g<0></span>', output[2]) + output[3]


def _kept_with_punctuation(match: re.Match[str]) -> str:
    if match["before"] or match["after"]:
        return f'<span class="unbroken">{match[0]}</span>'
    return match[0]


def _breakable_at_punctuation(code: re.Match[str]) -> str:
    """Or a narrow screen would break it in the middle of a word."""
    return re.sub(r"(?<=[.(=])(?=[A-Za-z])", "<wbr>", code[0])
