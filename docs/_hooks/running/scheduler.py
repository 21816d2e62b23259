"""Running the pages side by side. Nothing moves unless `advance` is called."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path

from running.capacity import worker_count
from running.data_choice import DataChoice
from running.execution import Execution
from running.ordering import chain_seconds
from running.page_cache import Shelf, cache_key, shared_digest
from running.runs import Outcome
from running.sources import Source

log = logging.getLogger("mkdocs.hooks.scheduler")

POLL_SECONDS = 0.2
UNASKED, OPENED, EDITED = range(3)  # a page takes the worker of one that ranks lower


@dataclass
class Job:
    key: str
    shelf: Shelf
    execution: Execution


class Scheduler:
    def __init__(self, cache: Path) -> None:
        self.data = DataChoice(cache)
        self.sources: dict[str, Source] = {}
        self.outcomes: dict[str, Outcome] = {}
        self._cache = cache
        self._workers = worker_count()
        self._shared = ""
        self._jobs: dict[str, Job] = {}
        self._asked: dict[str, tuple[int, float]] = {}  # each page's rank, and when
        self._status = ""

    @property
    def is_idle(self) -> bool:
        return not self._jobs

    @property
    def asked(self) -> set[str]:
        return set(self._asked)

    def plan(self, sources: dict[str, Source]) -> None:
        """Take the pages as they now are. Drop what is outdated; read what is kept."""
        before, self.sources = self.sources, sources
        shared, self._shared = self._shared, shared_digest()
        if shared != self._shared and self.data.has_crashed:
            self.data = DataChoice(self._cache)
        edited = [
            uri
            for uri, source in sources.items()
            if before and (uri not in before or before[uri].text != source.text)
        ]
        for uri in before:  # in order, so that a page follows those that it needs
            key, outcome = self._key(uri), self.outcomes.get(uri)
            if uri in self._jobs and self._jobs[uri].key != key:
                self._end(uri)
            if outcome and (outcome.key != key or (outcome.failure and uri in edited)):
                del self.outcomes[uri]
        self._read_cache()
        if edited:
            self._asked = {uri: (OPENED, at) for uri, (_, at) in self._asked.items()}
        for uri in edited:
            self.put_first(uri, EDITED)

    def put_first(self, uri: str, rank: int) -> None:
        """Ask for a page, and so for those that it needs."""
        if uri in self.sources and uri not in self.outcomes:
            self._asked[uri] = max(rank, self._rank(uri)), time.monotonic()
            for publisher in filter(None, self.sources[uri].needs.values()):
                self.put_first(publisher, rank)

    def advance(self) -> None:
        """Collect the pages that have ended, and start others. It does not wait."""
        while ended := [u for u, j in self._jobs.items() if j.execution.has_ended()]:
            self._collect(ended[0])
        self._read_cache()
        chains = chain_seconds(self.sources)
        ready = self._ready()
        order = {u: (self._asked.get(u, (UNASKED, 0)), chains[u]) for u in ready}
        for uri in sorted(ready, key=order.__getitem__, reverse=True):
            self._start(uri, ready[uri])
        self._report(list(ready))

    def close(self) -> None:
        self.data.close()
        for uri in list(self._jobs):
            self._end(uri)

    def _ready(self) -> dict[str, str]:
        """The pages that could start, each with its key."""
        idle = (u for u in self.sources if u not in self.outcomes | self._jobs)
        return {uri: key for uri in idle if (key := self._key(uri))}

    def _read_cache(self) -> None:
        for uri in self.sources:
            is_idle = uri not in self.outcomes and uri not in self._jobs
            key = self._key(uri) if is_idle else None
            if key and (outcome := self._shelf(uri).read(key)):
                self._settle(uri, outcome)

    def _start(self, uri: str, key: str) -> None:
        """Start it, if a worker is free or must give way, and no other build has it."""
        is_full = len(self._jobs) >= self._workers
        # Browsing spares the oldest run, or the longest chain might never end.
        others = list(self._jobs)[0 if self._rank(uri) == EDITED else 1 :]
        lower = [other for other in others if self._rank(other) < self._rank(uri)]
        if is_full and not lower:
            return
        shelf = self._shelf(uri)
        if (draft := shelf.claim(key)) is None:
            return
        if is_full:  # the last to have started has the least to lose
            self._end(min(reversed(lower), key=self._rank))
        on_sample = bool(self.data.on_sample())
        execution = Execution(self.sources[uri], self._inputs(uri), draft, on_sample)
        self._jobs[uri] = Job(key, shelf, execution)

    def _collect(self, uri: str) -> None:
        job = self._jobs[uri]
        if shared_digest() != self._shared:  # the package was edited meanwhile
            self.plan(self.sources)
            return
        if failure := job.execution.failure():
            self._settle(uri, Outcome(job.key, failure))
        else:
            self._settle(uri, job.shelf.keep(job.execution.folder, job.key))
            log.info(f"Ran {uri} in {time.monotonic() - job.execution.started:.0f} s")
        self._end(uri)

    def _settle(self, uri: str, outcome: Outcome) -> None:
        self.outcomes[uri] = outcome
        self._asked.pop(uri, None)

    def _end(self, uri: str) -> None:
        job = self._jobs.pop(uri)
        job.execution.close()
        job.shelf.release()

    def _report(self, ready: list[str]) -> None:
        left = len(self.sources) - len(self.outcomes)
        count = f"({left} of {len(self.sources)} pages left)"
        status = ""
        if self._jobs:
            status = f"Running {', '.join(self._jobs)} {count}"
        elif ready:
            status = f"Waiting for another build to run {', '.join(ready)} {count}"
        if status and status != self._status:
            log.info(status)
        self._status = status

    def _key(self, uri: str) -> str | None:
        """None while the page lacks the data, or the run of a page that it needs."""
        if uri not in self.sources or self.data.on_sample() is None:
            return None
        for publisher in filter(None, self.sources[uri].needs.values()):
            if publisher not in self.outcomes or self.outcomes[publisher].failure:
                return None
        return cache_key(self._shared, self.sources[uri].code, self._inputs(uri))

    def _inputs(self, uri: str) -> dict[str, bytes]:
        return {
            name: self.outcomes[publisher].files[name]
            for name, publisher in self.sources[uri].needs.items()
            if publisher and name in self.outcomes[publisher].files
        }

    def _rank(self, uri: str) -> int:
        return self._asked[uri][0] if uri in self._asked else UNASKED

    def _shelf(self, uri: str) -> Shelf:
        data = "sample" if self.data.on_sample() else "full"
        return Shelf(self._cache / "pages" / data / uri)
