"""Every tutorial's exercises, as the build finds them."""

import sys
from unittest.mock import patch

from tests.site.project import DOCS

with patch.object(sys, "path", [str(DOCS / "_hooks"), *sys.path]):
    from editing.sheets import read_sheet
    from running.sources import read_sources

SHEETS = {
    title: read_sheet(source)
    for title, source in read_sources(
        {path.stem: path for path in sorted(DOCS.glob("tutorials/*.py"))}
    ).items()
}
EXERCISES = {each.checker: each for s in SHEETS.values() for each in s.exercises}
IN_THE_PAGE = [name for name, each in EXERCISES.items() if not each.needs_torch]
TITLES = {each.checker: t for t, sheet in SHEETS.items() for each in sheet.exercises}


def request(checker, answer):
    """What the page asks of `judge`, once the exercises above this one are solved."""
    exercise, sheet = EXERCISES[checker], SHEETS[TITLES[checker]]
    above = sheet.exercises[: sheet.exercises.index(exercise)]
    earlier = sheet.cells[: exercise.cells_before] + [each.solution for each in above]
    return {
        "exercise": checker,
        "name": exercise.name,
        "answer": answer,
        "earlier": earlier,
    }
