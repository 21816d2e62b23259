"""Under `mkdocs serve`: seeing which page a reader opens, and reloading only news.

MkDocs reloads every tab after every rebuild. While results fill in, that would wipe
the lab's run or a drawing each time that some other page finished.
"""

import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote, urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

from mkdocs.livereload import LiveReloadServer

# MkDocs stamps a page with its build's epoch. The tab then polls for a later one.
STAMP = re.compile(rb"livereload\((\d+), \d+\);")
POLL = re.compile(r"/livereload/(\d+)/\d+")


class Reloader:
    """A WSGI app around the server's. `versions` differ whenever a page's looks do."""

    def __init__(
        self,
        server: LiveReloadServer,
        versions: dict[str, int],
        on_open: Callable[[str], None],
    ) -> None:
        self._server = server
        self._versions = versions
        self._on_open = on_open
        self._served: dict[tuple[str, int], int] = {}  # by URL and epoch

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        if poll := POLL.fullmatch(environ["PATH_INFO"]):
            epoch = self._await_change(environ, int(poll[1]))
            start_response("200 OK", [("Content-Type", "text/plain")])
            return [b"%d" % epoch]
        response = self._server.serve_request(environ, start_response)
        if (url := self._page_url(environ["PATH_INFO"])) not in self._versions:
            return response
        self._on_open(url)
        page = b"".join(response)
        if stamp := STAMP.search(page):
            self._served[url, int(stamp[1])] = self._versions[url]
        return [page]

    def _await_change(self, environ: WSGIEnvironment, shown: int) -> int:
        """A later epoch if the tab's page has changed, or its own after a time-out."""
        url = self._page_url(unquote(urlsplit(environ.get("HTTP_REFERER", "")).path))
        version, epoch = self._served.get((url, shown)), shown
        while True:
            poll = environ | {"PATH_INFO": f"/livereload/{epoch}/0"}
            latest = int(b"".join(self._server.serve_request(poll, lambda *_: None)))
            if latest <= epoch:
                return shown
            if version is None or version != self._versions.get(url):
                return latest
            epoch = latest

    def _page_url(self, path: str) -> str:
        return path.removeprefix(self._server.mount_path).removesuffix("index.html")
