import os

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision import datasets, transforms

import scratchdl as sd

INK = np.full((12, 8), 255, np.uint8)
INK[1:10, 1] = INK[1, 1:6] = 0


def write(path, image=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (image or Image.fromarray(INK)).save(path, **options)


def test_it_agrees_with_torchvision_on_plain_pictures(tmp_path):
    colours = np.random.default_rng(0).integers(256, size=(3, 20, 30, 3), dtype="u1")
    for name, pixels in zip(["b/1", "a/2", "a/more/1"], colours, strict=True):
        write(tmp_path / f"{name}.png", Image.fromarray(pixels))
    steps = transforms.Compose([transforms.Resize((8, 6)), transforms.ToTensor()])
    theirs = datasets.ImageFolder(tmp_path, steps)
    ours = sd.load_folder(tmp_path, resize=(8, 6))
    assert ours.classes == theirs.classes and ours.labels.tolist() == theirs.targets
    assert torch.equal(ours.images, torch.stack([image for image, _ in theirs]))
    assert sd.load_folder(tmp_path, ["b", "c", "a"]).labels.tolist() == [2, 2, 0]


def test_phone_photos_transparency_and_16_bits_come_out_as_they_look(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    write(tmp_path / "a/turned.png", Image.fromarray(np.rot90(INK)), exif=exif)
    write(tmp_path / "a/clear.png", Image.fromarray(np.dstack([0 * INK, 255 - INK])))
    write(tmp_path / "a/deep.png", Image.fromarray(INK.astype(np.uint16) * 257))
    expected = torch.tensor(INK).expand(3, 3, 12, 8) / 255
    assert torch.equal(sd.load_folder(tmp_path).images, expected)


def test_clutter_is_passed_over_and_loose_pictures_have_no_labels(tmp_path):
    for name in ("7/1.png", "7/.ipynb_checkpoints/1.png", ".cache/1.png", "9/2.PNG"):
        write(tmp_path / name)
    for name in (".DS_Store", "7/._1.png", "9/Thumbs.db"):
        (tmp_path / name).write_text("clutter")
    data = sd.load_folder(tmp_path, grey=True)
    assert (data.ids, data.classes) == (["7/1.png", "9/2.PNG"], ["7", "9"])
    assert data.labels.tolist() == [0, 1] and data.images.shape == (2, 1, 12, 8)
    (tmp_path / "7/notes.txt").write_text("-")
    assert "no labels" in repr(sd.load_folder(tmp_path / "7"))


def test_every_unreadable_file_is_named(tmp_path):
    write(tmp_path / "a/1.png")
    (tmp_path / "a/cut.png").write_bytes((tmp_path / "a/1.png").read_bytes()[:50])
    (tmp_path / "a/page.jpg").write_text("<html>")
    with pytest.raises(ValueError, match=r"(?s)2 of 3 files.*cut\.png.*page\.jpg"):
        sd.load_folder(tmp_path)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "no pictures"),
        (["train/a/1.png", "test/a/1.png"], "whole data sets"),
        (["unpacked/a/1.png", "unpacked/b/1.png"], "whole data sets"),
        (["a/1.png", "stray.png"], "stray.png"),
    ],
)
def test_a_wrong_layout_is_named(tmp_path, names, cause):
    for name in names:
        write(tmp_path / name)
    with pytest.raises(ValueError, match=cause):
        sd.load_folder(tmp_path)


def test_sizes_that_differ_need_resize_and_a_bar_shows(tmp_path, capsys, monkeypatch):
    write(tmp_path / "1.png")
    write(tmp_path / "2.png", Image.new("L", (5, 5)))
    with pytest.raises(ValueError, match=r"2\.png has shape \(5, 5\).*resize=64"):
        sd.load_folder(tmp_path)
    monkeypatch.setenv("SCRATCHDL_PROGRESS", "bar")
    assert len(sd.load_folder(tmp_path, resize=64, progress=False)) == 2
    assert not capsys.readouterr().out
    sd.load_folder(tmp_path, resize=64)
    assert "0/2" in capsys.readouterr().out


def test_a_class_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):
        if path.endswith("b"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    for name in "ab":
        write(tmp_path / name / "1.png")
    with monkeypatch.context() as patch:  # root could read it whatever its mode
        patch.setattr(os, "scandir", scandir)
        with pytest.raises(PermissionError, match="b cannot be read"):
            sd.load_folder(tmp_path)
