import gzip
import sys
import threading
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler

import pytest

import scratchdl as sd
from scratchdl.data import download, mnist
from tests.loopback import serve

FAULTS = ["403", "404", "503", "drop", "stall", "cut-off", "html", "other-data"]


@pytest.fixture
def asked():
    """How many requests the server has had for each path."""
    return Counter()


@pytest.fixture
def server(tiny, asked, monkeypatch):
    """A server whose behaviour is the first part of the path.

    `503,503,good` behaves in those ways in turn, for each file.
    """
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, behaviours, *_, name = self.path.split("/")
            behaviour = behaviours.split(",")[: asked[self.path] + 1][-1]
            asked[self.path] += 1
            if behaviour == "drop":
                return
            folder = "FashionMNIST" if behaviour == "other-data" else "MNIST"
            body = gzip.compress(tiny[folder][name.removesuffix(".gz")])
            if behaviour == "html":
                body = b"<html><body>Please log in</body></html>"
            self.send_response(int(behaviour) if behaviour.isdigit() else 200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Retry-After", "3600")
            self.end_headers()
            self.wfile.write(body[:20] if behaviour in ("cut-off", "stall") else body)
            if behaviour == "stall":
                finished.wait(30)

    monkeypatch.setattr(download, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 0)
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


@pytest.mark.parametrize("faults", ["503", "429,500,502", "drop"])
def test_a_passing_fault_is_retried(faults, server, tiny, tmp_path, monkeypatch):
    use_sources(monkeypatch, server, f"{faults},good")
    sd.load_mnist(tmp_path)
    assert cached(tmp_path) == tiny["MNIST"]


@pytest.mark.parametrize(("fault", "tries"), [("503", 4), ("drop", 2), ("404", 1)])
def test_retries_end(fault, tries, server, asked, tmp_path, monkeypatch):
    use_sources(monkeypatch, server, fault)
    with pytest.raises(sd.DataError):
        sd.load_mnist(tmp_path)
    assert list(asked.values()) == [tries]


@pytest.mark.parametrize(("setting", "bars"), [("bar", True), ("auto", False)])
def test_a_bar_shows_unless_the_output_is_a_log(
    setting, bars, server, tmp_path, monkeypatch, capsys
):
    use_sources(monkeypatch, server, "good")
    monkeypatch.setenv("SCRATCHDL_PROGRESS", setting)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    sd.load_mnist(tmp_path)
    shown = capsys.readouterr()
    assert ("100%|" in shown.err) == bars
    assert shown.err.count("Downloading MNIST") == 4 and not shown.out


def test_downloads_and_saves_get_an_ordinary_files_permissions(
    server, tmp_path, monkeypatch
):
    use_sources(monkeypatch, server, "good")
    sd.load_mnist(tmp_path)
    sd.save(sd.MLP(2, 2, 2), tmp_path / "model.safetensors")
    (tmp_path / "ordinary").touch()
    modes = [path.stat().st_mode for path in tmp_path.rglob("*") if path.is_file()]
    assert len(modes) == 6 and len(set(modes)) == 1
