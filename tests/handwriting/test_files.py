"""Pictures as cameras save them, and arrays that hold more than one."""

import struct
import sys

import pillow_heif
import pytest
import torch
from PIL import Image, ImageOps

import scratchdl as sd
from scratchdl.course.handwriting.source import open_picture
from tests.handwriting.paths import draw

SEVEN = draw(Image.new("RGB", (200, 160), "white"), 7, (50, 30, 100), 6)


def is_the_seven(source):
    pair = (sd.read_digit(picture).flatten() for picture in (source, SEVEN))
    return torch.cosine_similarity(*pair, dim=0) > 0.95


def exif(*tags):
    """Each tag is its number, its type, a count and four bytes."""
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_undone_as_pillow_undoes_it(orientation, tmp_path):
    path = tmp_path / "photo.jpg"
    SEVEN.save(path, exif=exif((274, 3, 1, bytes([orientation]))))
    with Image.open(path) as photo:
        wanted = sd.read_digit(ImageOps.exif_transpose(photo))
    assert torch.equal(sd.read_digit(path), wanted)


@pytest.mark.parametrize("ending", ["jpg", "png", "webp"])
@pytest.mark.parametrize(
    "tag",
    [
        (282, 2, 3, b"72"),
        (271, 3, 1, b"\1"),
        (34665, 2, 2, b"x"),
        (305, 2, 99, b"\xff"),
    ],
    ids=["text for a ratio", "number for text", "text for a pointer", "cut short"],
)
def test_an_odd_exif_tag_does_no_harm(tag, ending, tmp_path):
    path = tmp_path / f"photo.{ending}"
    SEVEN.rotate(90, expand=True).save(path, exif=exif((274, 3, 1, b"\6"), tag))
    assert is_the_seven(path)


@pytest.mark.parametrize("ending", ["jpg", "png"])
@pytest.mark.parametrize(
    "block", [exif((274, 2, 2, b"x")), exif((274, 3, 1, b"\x63")), b"Exif\0\0nonsense"]
)
def test_an_unreadable_orientation_is_ignored(block, ending, tmp_path):
    SEVEN.save(tmp_path / f"photo.{ending}", exif=block)
    assert is_the_seven(tmp_path / f"photo.{ending}")


@pytest.fixture
def heic(tmp_path):
    """Stored on its side, as a phone does."""
    path, turned = tmp_path / "IMG_0001.HEIC", SEVEN.rotate(90, expand=True)
    photo = pillow_heif.from_bytes("RGB", turned.size, turned.tobytes())
    photo.save(path, exif=exif((274, 3, 1, b"\6")))
    return path


def test_heic_is_read_upright(heic):
    assert is_the_seven(heic)


def test_a_damaged_heic_is_refused(heic):
    heic.write_bytes(heic.read_bytes()[:-200])
    with pytest.raises(ValueError, match=r"IMG_0001\.HEIC is (damaged|not an image)"):
        sd.read_digit(heic)


def test_without_the_plugin_the_error_names_the_extra(heic, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ValueError, match=r"scratchdl\[heic\]"):
        sd.read_digit(heic)


@pytest.mark.parametrize("n", [2, 3, 4, 5])
def test_a_batch_is_refused_with_a_remedy_that_works(mnist, n):
    images = mnist[1].images[:n]
    for batch in (images, images.movedim(1, -1), images.expand(n, 3, 28, 28)):
        with pytest.raises(ValueError, match="for x in images"):
            sd.read_digit(batch)
        assert torch.cat([sd.read_digit(x) for x in batch]).shape == (n, 1, 28, 28)


@pytest.mark.parametrize("n", [2, 3, 4])
def test_a_batch_with_no_channel_axis_is_refused(mnist, n):
    images = mnist[1].images[:n, 0]
    with pytest.raises(ValueError, match="different images"):
        open_picture(images)
