"""The hook that lets a keyboard reach, and so scroll, whatever may be too wide."""

import re
from typing import Any

CODE_BLOCK = re.compile(r"(<pre>(?:<span></span>)?<code>)(.*?)(</code>)", re.DOTALL)


def on_page_content(content: str, **_: Any) -> str:
    # On a span inside, because the theme's script removes it from the code element.
    content = CODE_BLOCK.sub(r'\1<span tabindex="0">\2</span>\3', content)
    return re.sub(r'<(table|div class="maths")>', r'<\1 tabindex="0">', content)
