"""Pictures keep what tells them apart, and splits do not become classes."""

import numpy as np
import pytest
from PIL import Image

import scratchdl as sd


def write(path, pixels=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.zeros((2, 2), "u1") if pixels is None else pixels).save(path)


def levels(data):
    return data.images[:, 0, 0, 0].tolist()


@pytest.mark.parametrize(
    ("dtype", "values", "white"),
    [("u2", [1000, 1001, 60000], 65535), ("f4", [0.1, 0.1001, 0.9], 1)],
)
def test_deep_pictures_keep_their_levels(tmp_path, dtype, values, white):
    for i, value in enumerate(values):
        write(tmp_path / f"a/{i}.tiff", np.full((4, 4), value, dtype))
    write(tmp_path / "b/bytes.png", np.full((4, 4), 51, "u1"))
    wanted = [*np.divide(values, white), 0.2]
    for options in ({}, {"resize": 2, "grey": True}):
        assert levels(sd.load_folder(tmp_path, **options)) == pytest.approx(wanted)


def test_floats_with_no_white_are_refused(tmp_path):
    for i, value in enumerate([-100, 0, 300]):
        write(tmp_path / f"a/{i}.tiff", np.full((4, 4), value, "f4"))
    with pytest.raises(ValueError, match="run from -100 to 300"):
        sd.load_folder(tmp_path)


@pytest.mark.parametrize(("level", "paper"), [(120, 1), (135, 1), (255, 0)])
@pytest.mark.parametrize("rows", [2, 6])
def test_transparent_parts_are_white_unless_all_would_be(tmp_path, level, paper, rows):
    pixels = np.zeros((8, 8, 4), "u1")
    pixels[-rows:] = level, level, level, 255
    pixels[-1, -1, :3] = level - 30
    write(tmp_path / "1.png", pixels)
    image = sd.load_folder(tmp_path).images[0, 0]
    assert (image[0, 0], image[-1, 0]) == pytest.approx((paper, level / 255))


@pytest.mark.parametrize(
    "splits", [("Training Data", "Testing Data"), ("train2017", "val2017")]
)
@pytest.mark.parametrize("within", ["cat/1.png", "1.png"])
def test_splits_are_refused_by_their_names(tmp_path, splits, within):
    for split in splits:
        write(tmp_path / split / within)
    with pytest.raises(ValueError, match="whole data sets"):
        sd.load_folder(tmp_path)


@pytest.mark.parametrize(
    "folders",
    [
        ["lernen/cat", "lernen/dog", "pruefen/cat", "pruefen/dog"],
        ["new", "train/cat", "train/dog"],
    ],
)
def test_splits_under_other_names_are_refused_until_listed(tmp_path, folders):
    for folder in folders:
        write(tmp_path / folder / "1.png")
    outer = sorted({folder.split("/")[0] for folder in folders})
    with pytest.raises(ValueError, match=f"Load one.*{outer[-1]}"):
        sd.load_folder(tmp_path)
    assert sd.load_folder(tmp_path / outer[-1]).classes == ["cat", "dog"]
    assert sd.load_folder(tmp_path, outer).classes == outer


def test_classes_that_only_sound_like_splits(tmp_path):
    names = ["bullet_train", "steam_train", "test_tube"]
    for name in names:
        write(tmp_path / name / "images/1.png")
    assert sd.load_folder(tmp_path).classes == names
