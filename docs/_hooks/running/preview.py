"""Under `mkdocs serve`: running the pages in the background, and rebuilding after."""

import logging
import tempfile
import threading
import time
from pathlib import Path

from mkdocs.livereload import LiveReloadServer

from running.reloading import Reloader
from running.runs import Outcome, Run, join
from running.scheduler import OPENED, POLL_SECONDS, Scheduler
from running.sources import Source

log = logging.getLogger("mkdocs.hooks.preview")

# The server answers nothing during a rebuild, so unasked results arrive in batches.
BATCH_SECONDS = 45


class Preview:
    def __init__(self, cache: Path) -> None:
        self._scheduler = Scheduler(cache)
        self._lock = threading.Lock()  # builds, requests and our thread all come here
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._trigger = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._shown: dict[str, Outcome] = {}
        self._shown_at = time.monotonic()
        self._awaited: set[str] = set()
        # For each page of the site, by its URL.
        self._own: dict[str, list[str]] = {}
        self._keys: dict[str, list[str]] = {}
        self._versions: dict[str, int] = {}

    def runs(self, sources: dict[str, Source]) -> tuple[dict[str, Run], bool]:
        """The pages as far as they have run, and whether that is on the sample."""
        with self._lock:
            self._scheduler.plan(sources)
            self._awaited |= self._scheduler.asked
            self._note_shown()
            runs = {uri: join(sources[uri], self._shown.get(uri)) for uri in sources}
            on_sample = bool(self._scheduler.data.on_sample())
        for run in runs.values():
            if run.failure:
                log.error(f"{run.failure.headline(run.source)} Its page says why.")
        return runs, on_sample

    def note_runs(self, url: str, own: list[Run], quoted: list[Run]) -> None:
        """Opening the page at `url` will put its `own` runs first."""
        self._own[url] = [run.uri for run in own]
        self._keys[url] = [run.key for run in own + quoted]

    def note_page(self, url: str, html: str, assets: Path) -> None:
        """A plot, a style or a script can change while the HTML stays the same."""
        edits = [path.stat().st_mtime_ns for path in assets.rglob("*")]
        self._versions[url] = hash((html, *self._keys[url], *edits))

    def start(self, server: LiveReloadServer) -> None:
        server.set_app(Reloader(server, self._versions, self._put_first))
        server.watch(self._trigger.name)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        self._scheduler.close()
        self._trigger.cleanup()

    def _put_first(self, url: str) -> None:
        with self._lock:
            for uri in self._own[url]:
                self._awaited.add(uri)
                self._scheduler.put_first(uri, OPENED)

    def _work(self) -> None:
        while not self._stopping.wait(POLL_SECONDS):
            with self._lock:
                self._scheduler.advance()
                if self._is_time_to_show():
                    self._note_shown()
                    Path(self._trigger.name, "news").write_text(str(time.time()))

    def _is_time_to_show(self) -> bool:
        outcomes = self._scheduler.outcomes
        news = {uri for uri in outcomes if outcomes[uri] is not self._shown.get(uri)}
        return bool(news) and (
            self._scheduler.is_idle
            or not self._awaited.isdisjoint(news)
            or time.monotonic() - self._shown_at > BATCH_SECONDS
        )

    def _note_shown(self) -> None:
        self._shown = dict(self._scheduler.outcomes)
        self._shown_at = time.monotonic()
        self._awaited -= set(self._shown)
