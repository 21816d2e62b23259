"""Loading MNIST and Fashion-MNIST."""

import warnings
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from scratchdl._checks import height_and_width
from scratchdl.data.catalogue import FASHION_MNIST, FILE_NAMES, MNIST, Entry
from scratchdl.data.dataset import Dataset
from scratchdl.data.download import Wanted, download
from scratchdl.data.idx import DataError, read_idx
from scratchdl.data.memory import check_fits
from scratchdl.data.settings import Root, root_folder, wants_sample

Size = int | tuple[int, int] | None
Bytes = NDArray[np.uint8]

MAX_SIDE = 256  # the full data already takes 18 GB at this size


def load_mnist(
    root: Root = None, *, resize: Size = None, sample: bool | None = None
) -> tuple[Dataset, Dataset]:
    """Load MNIST's handwritten digits, downloading them the first time.

    Args:
        root: The folder that holds, or will hold, `MNIST/raw/`. The default is
            `SCRATCHDL_DATA`, or else your cache folder.
        resize: A side, or `(height, width)`, of at most 256 to resize the images to.
        sample: Use the 2,000 + 500 images that ship with the package. The default
            is whether `SCRATCHDL_SAMPLE` is `1`.

    Returns:
        The training set of 60,000 and the test set of 10,000. Images are float32 in
            [0, 1], shape `(n, 1, 28, 28)`, as torchvision's `ToTensor` gives them.

    Raises:
        DataError: A file is wrong, or is missing and cannot be downloaded.
        ValueError: At that size the images would not fit in memory.

    Examples:
        >>> train_set, test_set = sd.load_mnist(sample=True)
        >>> train_set.images.shape, test_set.labels[:4]
        (torch.Size([2000, 1, 28, 28]), tensor([7, 2, 1, 0]))
    """
    return _load(MNIST, root, resize, sample)


def load_fashion_mnist(
    root: Root = None, *, resize: Size = None, sample: bool | None = None
) -> tuple[Dataset, Dataset]:
    """Load Fashion-MNIST's pictures of clothes, from `FashionMNIST/raw/`.

    The arguments, sizes and shapes are those of [`load_mnist`][scratchdl.load_mnist].

    Examples:
        >>> train_set, test_set = sd.load_fashion_mnist(sample=True, resize=14)
        >>> train_set.images.shape, train_set.classes[0]
        (torch.Size([2000, 1, 14, 14]), 'T-shirt/top')
    """
    return _load(FASHION_MNIST, root, resize, sample)


def _load(
    entry: Entry, root: Root, resize: Size, sample: bool | None
) -> tuple[Dataset, Dataset]:
    size = None if resize is None else _checked_size(resize)
    sample = wants_sample(sample)
    arrays = _read_sample(entry) if sample else _read_full(entry, root_folder(root))
    train_images, train_labels, test_images, test_labels = arrays
    if size is not None:
        count = len(train_images) + len(test_images)
        what = f"{entry.title} with resize={resize}"
        check_fits(what, count * size[0] * size[1], "Choose a smaller size.")
    return (
        Dataset(_resized(train_images, size), train_labels, entry.classes),
        Dataset(_resized(test_images, size), test_labels, entry.classes),
    )


def _read_sample(entry: Entry) -> list[Bytes]:
    resource = files("scratchdl.data") / "sample" / f"{entry.folder}.npz"
    with resource.open("rb") as file, np.load(file) as archive:
        return [archive[name] for name in FILE_NAMES]


def _read_full(entry: Entry, root: Path) -> list[Bytes]:
    found = {name: _find(entry, name, root) for name in FILE_NAMES}
    if missing := [name for name, array in found.items() if array is None]:
        folder = root / entry.folder / "raw"
        checks = {f"{n}.gz": partial(read_idx, entry=entry, name=n) for n in missing}
        wanted = Wanted(entry.title, f"{entry.folder}/raw", entry.sources, checks)
        download(wanted, folder)
        found |= {
            name: read_idx(folder / f"{name}.gz", entry, name) for name in missing
        }
    return [array for array in found.values() if array is not None]


def _find(entry: Entry, name: str, root: Path) -> Bytes | None:
    """The first sound copy of a file, or None if there is no copy at all."""
    faults: list[str] = []
    for path in _places(entry, name, root):
        try:
            array = read_idx(path, entry, name)
        except DataError as fault:
            faults.append(f"{path} {fault}.")
        else:
            if faults:
                warnings.warn(f"{' '.join(faults)} Using {path}.", stacklevel=2)
            return array
    if faults:
        raise DataError(
            f"{' '.join(faults)} Replace it, or move it away to have it downloaded."
        )
    return None


def _places(entry: Entry, name: str, root: Path) -> list[Path]:
    """The file as torchvision, unpacking by hand, or Kaggle leaves it."""
    stems = (name, name.replace("-idx", ".idx"))
    spellings = [stem + ending for ending in ("", ".gz") for stem in stems]
    return [
        path
        for folder in (root / entry.folder / "raw", root / entry.folder, root)
        for parent in (folder, *(folder / spelling for spelling in spellings))
        for spelling in spellings
        if (path := parent / spelling).is_file()
    ]


def _checked_size(resize: int | tuple[int, int]) -> list[int]:
    if max(size := height_and_width(resize)) > MAX_SIDE:
        raise ValueError(
            f"resize must be a side or (height, width) of at most {MAX_SIDE}, since "
            f"the data is held in memory. It is {resize!r}."
        )
    return size


def _resized(images: Bytes, size: list[int] | None) -> Bytes | torch.Tensor:
    if size is None:
        return images
    from torchvision.transforms.v2.functional import resize

    resized = torch.empty(len(images), 1, *size, dtype=torch.float32, device="cpu")
    for start in range(0, len(images), 500):  # so that only the result takes memory
        part = torch.tensor(images[start : start + 500, None], device="cpu")
        resized[start : start + 500] = resize(part, size, antialias=True) / 255
    return resized
