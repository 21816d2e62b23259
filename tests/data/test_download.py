import gzip
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler

import pytest

import scratchdl as sd
from scratchdl.data import download, mnist
from tests.loopback import serve

FAULTS = ["403", "404", "503", "stall", "cut-off", "html", "other-data"]


@pytest.fixture
def server(tiny, monkeypatch):
    """A server whose behaviour is the first part of the path."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, behaviour, *_, name = self.path.split("/")
            folder = "FashionMNIST" if behaviour == "other-data" else "MNIST"
            body = gzip.compress(tiny[folder][name.removesuffix(".gz")])
            if behaviour == "html":
                body = b"<html><body>Please log in</body></html>"
            self.send_response(int(behaviour) if behaviour.isdigit() else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:20] if behaviour in ("cut-off", "stall") else body)
            if behaviour == "stall":
                finished.wait(30)

    monkeypatch.setattr(download, "STALL_SECONDS", 0.5)
    monkeypatch.delenv("SCRATCHDL_MIRROR")
    with serve(Handler) as url:
        yield url
        finished.set()


def use_sources(monkeypatch, server, *behaviours):
    sources = tuple(f"{server}/{behaviour}/" for behaviour in behaviours)
    monkeypatch.setattr(mnist, "MNIST", replace(mnist.MNIST, sources=sources))


def cached(root):
    return {p.stem: gzip.decompress(p.read_bytes()) for p in root.glob("MNIST/raw/*")}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_moves_on_to_the_next_source(
    fault, server, tiny, tmp_path, monkeypatch
):
    use_sources(monkeypatch, server, fault, "good")
    assert len(sd.load_mnist(tmp_path)[0]) == 20
    assert cached(tmp_path) == tiny["MNIST"]


def test_when_all_fail_the_error_says_what_to_do(server, tiny, tmp_path, monkeypatch):
    use_sources(monkeypatch, server, *FAULTS)
    with pytest.raises(sd.DataError) as caught:
        sd.load_mnist(tmp_path)
    files = [f"  {name}.gz" for name in tiny["MNIST"]]
    for part in (*files, *FAULTS, str(tmp_path / "MNIST" / "raw"), "sample=True"):
        assert part in str(caught.value)
    assert cached(tmp_path) == {}


def test_a_mirror_replaces_the_sources_and_fetches_only_what_is_missing(
    server, tiny, write_files, tmp_path, monkeypatch
):
    *present, missing = tiny["MNIST"]
    write_files({name: tiny["MNIST"][name] for name in present})
    use_sources(monkeypatch, server, "404")
    monkeypatch.setenv("SCRATCHDL_MIRROR", f"{server}/good/")
    assert len(sd.load_mnist(tmp_path)[1]) == 8
    names = {path.name for path in tmp_path.glob("MNIST/raw/*")}
    assert names == {*present, f"{missing}.gz"}
