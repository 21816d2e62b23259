"""Reading a folder of pictures into a data set."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scratchdl._checks import height_and_width
from scratchdl._util import listed, wants_bar
from scratchdl.data.dataset import Dataset
from scratchdl.data.memory import check_fits
from scratchdl.data.picture import open_example

CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r"}
NOT_PICTURES = {".txt", ".md", ".csv", ".json", ".xml", ".py", ".ipynb", ".zip", ".aae"}
NOT_PICTURES |= {".mov", ".mp4"}  # which a phone keeps beside its photos
# train, seg_test, Training Set, val2017
SPLIT = re.compile(
    r"(?:.*_)?(train|test|val)(?:ing|id|idation)?"
    r"[ _-]?(?:set|data|dataset|images|split)?[ _-]?\d*"
)


def load_folder(
    path: str | os.PathLike[str],
    classes: Iterable[object] | None = None,
    *,
    resize: int | tuple[int, int] | None = None,
    grey: bool = False,
    progress: bool = True,
) -> Dataset:
    """Read pictures from a folder for each class, such as `path/cat/1.jpg`.

    Pictures that lie directly in `path` give a data set with no labels, to predict on.
    Each is turned upright, and 16-bit grey keeps its depth, with white at 65,535.
    Transparent parts become white, or black if all that is drawn is white. Hidden files
    and folders, such as `.DS_Store`, are passed over, as are text files and the like.

    Args:
        path: The folder.
        classes: The names in the order to number them. The default is the folders'
            names, sorted.
        resize: A side, or `(height, width)`, to stretch each picture to. Without it
            they must all have one size.
        grey: Give one channel in place of red, green and blue.
        progress: Show a bar, in a terminal or a notebook.

    Returns:
        Images in [0, 1], of shape `(n, channels, height, width)`, with each file's
            path within the folder in `ids`.

    Raises:
        ValueError: Some files cannot be read, and they are named. Or the pictures would
            not fit in memory. Or the folders are splits, such as `train` and `test`.

    Examples:
        >>> import pathlib, tempfile
        >>> from PIL import Image
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     for colour in ("red", "blue"):
        ...         pathlib.Path(folder, colour).mkdir()
        ...         Image.new("RGB", (90, 60), colour).save(f"{folder}/{colour}/1.png")
        ...     data = sd.load_folder(folder, resize=32, progress=False)
        >>> data, data.ids
        (Dataset(2 images of shape (3, 32, 32), 2 classes), ['blue/1.png', 'red/1.png'])
    """
    from tqdm import tqdm

    root = Path(path).expanduser()
    size = None if resize is None else height_and_width(resize)
    files, names = _find_pictures(root, is_confirmed=classes is not None)
    if size is not None:
        _check_room(len(files), (*size, 1 if grey else 3))
    pictures: list[NDArray[Any]] = []
    faults = []
    is_hidden = not (progress and wants_bar(sys.stdout))
    bar = tqdm(files, unit="picture", file=sys.stdout, leave=False, disable=is_hidden)
    with bar:
        for file in bar:
            try:
                pictures.append(_pixels(root / file, size, grey))
            except (ValueError, OSError) as error:
                is_named = str(root / file) in str(error)
                faults.append(str(error) if is_named else f"{root / file}: {error}")
                continue
            if len(pictures) == 1:
                _check_room(len(files), pictures[0].shape)
            _check_same_size(pictures[-1], pictures[0], root / file)
    if faults:
        count = f"{len(faults):,} of {len(files):,} files cannot be read."
        raise ValueError("\n".join([f"{count} Mend or remove them.", *faults[:20]]))
    images = _on_one_scale(pictures).transpose(0, 3, 1, 2)
    pictures.clear()
    folders = sorted(set(names or []))
    data = Dataset(images, names, folders if classes is None else classes)
    data.ids = [file.as_posix() for file in files]
    return data


def _find_pictures(
    root: Path, is_confirmed: bool
) -> tuple[list[Path], list[str] | None]:
    """The files within the root, and each one's class if they are in folders."""
    if not root.is_dir():
        fault = NotADirectoryError if root.exists() else FileNotFoundError
        raise fault(f"{root.absolute()} is not a folder. An archive needs unpacking.")
    found: list[Path] = []
    for folder, inner, names in os.walk(root, followlinks=True, onerror=_refuse):
        inner[:] = filter(_is_wanted, inner)
        found += (Path(folder, n).relative_to(root) for n in filter(_is_wanted, names))
    files = sorted(file for file in found if file.suffix.lower() not in NOT_PICTURES)
    if not files:
        raise ValueError(f"There are no pictures in {root.absolute()}.")
    in_folders = [file for file in files if len(file.parts) > 1]
    _check_not_splits(root, in_folders, is_confirmed)
    if in_folders and (loose := [file.name for file in files if len(file.parts) == 1]):
        raise ValueError(
            f"{root} has a folder for each class, but also files that are in none: "
            f"{listed(loose)}. Move them into one, or away."
        )
    return files, [file.parts[0] for file in in_folders] or None


def _refuse(error: OSError) -> None:
    raise type(error)(
        f"The folder {error.filename} cannot be read: {error.strerror}. Change its "
        "permissions, or move it away."
    ) from None


def _check_not_splits(root: Path, files: list[Path], is_confirmed: bool) -> None:
    """Folders may hold whole data sets. A caller who lists classes says otherwise."""
    inner: dict[str, set[str]] = defaultdict(set)  # "" stands for a picture
    for file in files:
        inner[file.parts[0]].add(file.parts[1] if len(file.parts) > 2 else "")
    folders = sorted(inner)
    kinds = {name: m[1] for name in folders if (m := SPLIT.fullmatch(name.lower()))}
    nested = [name for name in folders if "" not in inner[name]]
    uses = Counter(name for folder in nested for name in inner[folder])
    doubtful = [
        folder
        for folder in nested
        if sum(folder in kinds or uses[name] > 1 for name in inner[folder]) > 1
    ]
    # One kind of split alone may be the class "train".
    is_sure = len(set(kinds.values())) > 1 or len(folders) == len(nested) == 1
    if is_sure or (doubtful and not is_confirmed):
        one = [*(kinds or doubtful or folders)][-1]
        raise ValueError(
            f"{root} holds {listed(folders)}, which look like whole data sets and not "
            f"classes. Load one at a time, such as {root / one}."
            + " If they are the classes, list them in classes=."
            * (not is_sure)
        )


def _is_wanted(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in CLUTTER


def _pixels(file: Path, size: list[int] | None, grey: bool) -> NDArray[Any]:
    """Shape (height, width, channels): bytes, or floats if it has more than 8 bits."""
    picture = open_example(file)
    if size is not None:
        picture = picture.resize((size[1], size[0]), Image.Resampling.BILINEAR)
    if picture.mode == "F":
        values = np.atleast_3d(np.asarray(picture))
        return np.broadcast_to(values, (*values.shape[:2], 1 if grey else 3))
    return np.atleast_3d(np.asarray(picture.convert("L") if grey else picture))


def _on_one_scale(pictures: list[NDArray[Any]]) -> NDArray[Any]:
    """Bytes if all are bytes, and otherwise floats in [0, 1]."""
    images = np.array(pictures)
    if images.dtype == np.uint8:
        return images
    for image, picture in zip(images, pictures, strict=True):
        image /= 255 if picture.dtype == np.uint8 else 1
    if images.min() < -0.001 or images.max() > 1.001:
        raise ValueError(
            f"The pictures' values run from {images.min():g} to {images.max():g}, "
            "where black is 0 and white is 1. Open the files with Pillow, and give "
            "them to sd.Dataset with the scale= to divide by."
        )
    return images


def _check_room(count: int, shape: tuple[int, ...]) -> None:
    what = f"{count:,} pictures of {shape[0]} x {shape[1]} pixels"
    remedy = "Make them smaller, as with resize=64."
    check_fits(what, count * shape[0] * shape[1] * shape[2], remedy)


def _check_same_size(pixels: NDArray[Any], first: NDArray[Any], file: Path) -> None:
    if pixels.shape != first.shape:
        raise ValueError(
            f"The pictures differ in size: {file} has shape {pixels.shape[:2]}, and "
            f"those before it {first.shape[:2]}. Bring all to one, as with resize=64."
        )
