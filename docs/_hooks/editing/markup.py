"""The HTML of the exercises. `assets/exercise/` brings it to life."""

import html
import json
from typing import Any

from mkdocs.exceptions import PluginError

from editing.sheets import Exercise

SOLUTION = '<details class="success">'
EDITOR = """<div class="exercise" id="answer-{checker}" data-search-exclude>
<p class="exercise-label">Your answer</p>
<pre class="exercise-stub">{stub}</pre>
<p class="exercise-off">The editor is off, since a browser runs no Python from a disk.
The notice at the top of this page says how to serve the site.</p>
<noscript><p>The editor needs JavaScript.</p></noscript>
</div>
"""
NEEDS_TORCH = """<p class="exercise-elsewhere">This exercise needs
<code>torch.nn</code> or autograd, which cannot run in the page.
Do it in {notebook}.</p>
"""
SCRIPT = """<script type="application/json" id="exercise-settings">{settings}</script>
<script type="module" src="{url}"></script>
"""


def with_editor(content: str, exercise: Exercise, notebook_url: str | None) -> str:
    """The editor goes between the question and its folded solution."""
    call = content.find(f">check_{exercise.checker}</span>")  # in highlighted code
    place = content.rfind(SOLUTION, 0, max(call, 0))
    if place < 0:
        raise PluginError(f"check_{exercise.checker} is in no `??? success` block.")
    if exercise.needs_torch:
        link = f'<a href="{notebook_url}" download>the notebook</a>'
        block = NEEDS_TORCH.format(notebook=link if notebook_url else "the notebook")
    else:
        block = EDITOR.format(checker=exercise.checker, stub=html.escape(exercise.stub))
    return content[:place] + block + content[place:]


def script(url: str, settings: Any) -> str:
    return SCRIPT.format(url=url, settings=json.dumps(settings).replace("<", r"\u003c"))
