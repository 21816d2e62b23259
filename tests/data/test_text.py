import hashlib
import string
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import torch

import scratchdl as sd
from scratchdl.data import shakespeare
from tests.loopback import serve

SCRIPTS = "Être, ou не быть?\r\n生きるべきか 🙂 e\u0301 \ud800\0 " * 3


@pytest.mark.parametrize("context", [1, 7, len(SCRIPTS) - 1])
def test_windows_are_views_of_the_text_and_labels_come_next(context):
    data = sd.Text(SCRIPTS, context)
    assert data.classes == sorted(set(SCRIPTS))
    assert data.decode(data.encode(SCRIPTS)) == SCRIPTS and data.decode([]) == ""
    starts = range(0, len(SCRIPTS) - context, context)
    for (inputs, labels), i in zip(data, starts, strict=True):
        assert data.decode(inputs) == SCRIPTS[i : i + context]
        assert data.decode(labels) == SCRIPTS[i + 1 : i + 1 + context]
    rest, held = sd.Text(SCRIPTS, 7).split(2)
    views = rest.images, rest.labels, held.images, held.labels
    assert len({view.untyped_storage().data_ptr() for view in views}) == 1


@pytest.mark.parametrize("length", range(40, 46))
def test_what_is_held_out_is_the_end_and_shares_no_character_with_the_rest(length):
    data = sd.Text("".join(chr(0x400 + i) for i in range(length)), context=5)
    rest, held = data.split(3)
    assert held.labels.flatten().tolist() == list(range(length - 15, length))
    assert rest.labels.max() < held.images.min() and rest.classes == held.classes
    assert len(rest) == len(data) - 3 - (length % 5 == 1)


DATA = sd.Text("abracadabra", context=4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sd.Text("abcd", 4), "has 4 characters.*need 5"),
        (lambda: sd.Text("", 1), "has 0 characters"),
        (lambda: sd.Text("no/such/novel.txt", 4), "is a path"),
        (lambda: sd.Text(__file__, 4), "is a path"),
        (lambda: sd.Text(Path("novel"), 4), "is a path"),
        (lambda: sd.Text(b"bytes, not text", 4), r"\.decode\(\)"),
        (lambda: sd.Text(["a", 1] * 9, 4), "a list of str or a list of int"),
        (lambda: sd.Text("abcabc", 4, classes="ab"), "has 'c', outside"),
        (lambda: sd.Text("abcabc", 4, classes="abca"), "twice"),
        (lambda: sd.Text("abracadabra", 0), "context"),
        (lambda: DATA.encode("A cab"), "' ', 'A', outside the vocabulary"),
        (lambda: DATA.decode([5]), "Token 5 is out of range"),
        (lambda: DATA.decode([-1]), "Token -1 is out of range"),
        (lambda: DATA.decode([0.5]), "whole numbers"),
        (lambda: DATA.decode(DATA.images), "a row at a time"),
        (lambda: DATA.split(2), "counts windows"),
    ],
)
def test_what_cannot_work_is_named(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()


def test_a_part_of_a_text_stays_tokens():
    part = DATA.take([1])
    assert part.images.equal(DATA.images[1:]) and part.images.dtype == torch.int64
    assert part.labels.equal(DATA.labels[1:]) and part.classes == DATA.classes


PLAY = "FIRST ACTOR:\nWords, words.\n"


@pytest.fixture
def mirror(monkeypatch):
    """What it serves for each path, to be changed by the test."""
    pages = {"/TinyShakespeare/input.txt": PLAY.encode()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

    monkeypatch.setattr(
        shakespeare, "SHA256", hashlib.sha256(PLAY.encode()).hexdigest()
    )
    with serve(Handler) as url:
        monkeypatch.setenv("SCRATCHDL_MIRROR", url)
        yield pages


def test_the_plays_are_downloaded_once_and_read_as_windows_saves_them(mirror, tmp_path):
    assert sd.load_shakespeare(tmp_path) == PLAY
    mirror.clear()
    assert sd.load_shakespeare(tmp_path) == PLAY
    path = tmp_path / "TinyShakespeare" / "input.txt"
    path.write_text(PLAY, encoding="utf-8-sig", newline="\r\n")
    assert sd.load_shakespeare(tmp_path) == PLAY
    path.write_text(PLAY[:9])
    with pytest.raises(sd.DataError, match=r"input\.txt is truncated.*move it away"):
        sd.load_shakespeare(tmp_path)
    assert path.read_text() == PLAY[:9]


@pytest.mark.parametrize(
    ("body", "cause"), [(b"<html>", "HTML"), (b"\xff", "checksum")]
)
def test_a_wrong_download_leaves_nothing_and_the_sample_works(
    body, cause, mirror, tmp_path, monkeypatch
):
    mirror["/TinyShakespeare/input.txt"] = body
    with pytest.raises(sd.DataError, match=f"(?s){cause}.*sample=True"):
        sd.load_shakespeare(tmp_path)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
    monkeypatch.setenv("SCRATCHDL_SAMPLE", "1")
    assert " the " in sd.load_shakespeare(tmp_path)


def test_the_sample_has_the_letters_that_pages_ask_for_by_name():
    text = sd.load_shakespeare(sample=True)
    assert set(string.ascii_letters) <= set(text)
    assert set(string.ascii_lowercase + "T \n") <= set(text[:20_000])  # as some cut it


@pytest.mark.slow
def test_the_real_text_has_its_published_size(full_data):
    data = sd.Text(text := sd.load_shakespeare(full_data))
    assert (len(text), len(data.classes)) == (1_115_394, 65)
