"""The hook that puts the worked example of backprop where a page has its marker.

It is complete as it stands, for print and for readers without JavaScript.
`assets/stepper/page.js` copies it, and refills each number from the engine.
"""

import json
import re
from typing import Any

from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

from rendering.stepper_diagram import diagram
from rendering.stepper_steps import GIVEN, STAGES, Stage, work_out, written

MARKER = "<!-- stepper -->"
SLOT = re.compile(r"\{(\w+)\}")
SECTION = """## Every number, step by step

Here are those equations at work in a network small enough to show every number: two
inputs, two hidden units and two outputs. It sees one example, whose targets are
$Y = (1, 0)$. In the picture, each value has its gradient under it, in orange.

<link rel="stylesheet" href="{assets}/stepper.css">
<div id="worked" class="stepper" markdown>
<p class="no-controls" data-search-exclude>This example's controls have not loaded, so
all its steps are shown at once. Check your connection and that JavaScript is on, and
reload.</p>
<div class="diagram">{diagram}</div>

{stages}

{nudge}

</div>
<script type="application/json" id="worked-given">{given}</script>
<script type="module" src="{assets}/page.js"></script>
"""


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    if MARKER not in markdown:
        return markdown
    values = work_out()
    section = SECTION.format(
        assets=get_relative_url("assets/stepper", page.url),
        diagram=diagram(values),
        stages="\n\n".join(_stage(stage, values) for stage in STAGES),
        nudge=_nudge(values),
        given=json.dumps(GIVEN),
    )
    return markdown.replace(MARKER, section)


def _stage(stage: Stage, values: dict[str, float]) -> str:
    def filled(text: str) -> str:
        def number(slot: re.Match[str]) -> str:
            shown = written(values[slot[1]], 4)
            if shown[0] == "−" and text[: slot.start()].endswith(("× ", "+ ", "− ")):
                shown = f"({shown})"
            return f'<span data-value="{slot[1]}">{shown}</span>'

        return SLOT.sub(number, text)

    sums = "".join(
        f'<li data-gives="{name}">{_symbol(name)} = {filled(text)} =&nbsp;'
        f"<b>{filled(f'{{{name}}}')}</b></li>"
        for name, text in stage.sums.items()
    )
    return (
        f'<div class="stage" data-phase="{stage.phase}" markdown>\n\n'
        f"**{stage.phase}.** {filled(stage.words)}\n\n$${stage.equation}$$\n\n"
        f'<ul class="sums">{sums}</ul>\n\n</div>'
    )


def _nudge(values: dict[str, float], name: str = "W1_11", size: float = 0.01) -> str:
    up, down = (work_out(GIVEN | {name: GIVEN[name] + s})["L"] for s in (size, -size))
    return (
        f'<p class="nudge-result">To test a gradient, move {_symbol(name)} up and down '
        f"by {size}, and measure the loss: ({up:.7f} − {down:.7f}) / {2 * size} = "
        f"<b>{written((up - down) / (2 * size), 4)}</b>. "
        f"Backprop gave <b>{written(values[f'd{name}'], 4)}</b>.</p>"
    )


def _symbol(name: str) -> str:
    """`dW2_12` as the gradient of row 1, column 2 of W2, in the tutorial's notation."""
    if name.startswith("new"):
        return f"new {_symbol(name.removeprefix('new'))}"
    if name.startswith("dZ"):
        return _symbol(name.replace("dZ", "Δ"))
    if name.startswith("d"):
        return f"∂L/∂{_symbol(name[1:])}"
    return re.sub(r"(\w)(\d)_(\d+)", r"(\1<sub>\2</sub>)<sub>\3</sub>", name)
