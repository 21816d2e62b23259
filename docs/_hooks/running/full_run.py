"""For `mkdocs build`: running every page to its end, or failing at the first fault."""

import contextlib
import time
from pathlib import Path

from mkdocs.exceptions import PluginError

from running.runs import Run, join
from running.scheduler import POLL_SECONDS, Scheduler
from running.sources import Source


def run_all(sources: dict[str, Source], cache: Path) -> tuple[dict[str, Run], bool]:
    """The runs, and whether they are on the sample."""
    runs: dict[str, Run] = {}
    with contextlib.closing(Scheduler(cache)) as scheduler:
        scheduler.plan(sources)
        while True:
            scheduler.advance()
            if scheduler.data.has_crashed:
                raise PluginError(
                    "scratchdl failed to load the data, with the error above."
                )
            for uri, outcome in scheduler.outcomes.items():
                if uri not in runs or runs[uri].key != outcome.key:
                    runs[uri] = _sound(join(sources[uri], outcome))
            if len(scheduler.outcomes) == len(sources):
                in_order = {uri: runs[uri] for uri in sources}
                return in_order, bool(scheduler.data.on_sample())
            time.sleep(POLL_SECONDS)


def _sound(run: Run) -> Run:
    if run.failure:
        raise PluginError(f"{run.failure.headline(run.source)}\n{run.failure.details}")
    return run
