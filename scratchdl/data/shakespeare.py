"""Loading Tiny Shakespeare."""

import hashlib
from importlib.resources import files
from pathlib import Path

from scratchdl.data.download import Wanted, download
from scratchdl.data.idx import DataError
from scratchdl.data.settings import Root, root_folder, wants_sample

TITLE, FOLDER, NAME = "Tiny Shakespeare", "TinyShakespeare", "input.txt"
SOURCES = (
    "https://raw.githubusercontent.com/karpathy/char-rnn/"
    "6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare/",
)
SHA256 = "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed"
LENGTH = 1_115_394


def load_shakespeare(root: Root = None, *, sample: bool | None = None) -> str:
    """Load Tiny Shakespeare, a part of the plays, downloading it the first time.

    Args:
        root: The folder that holds, or will hold, `TinyShakespeare/input.txt`. The
            default is `SCRATCHDL_DATA`, or else your cache folder.
        sample: Use a stand-in that needs no download: a fixed copy of the English of
            Python's own `help()`. The default is whether `SCRATCHDL_SAMPLE` is `1`.

    Returns:
        1,115,394 characters, 65 different, for [`Text`][scratchdl.Text].

    Raises:
        DataError: The file is wrong, or is missing and cannot be downloaded.

    Examples:
        >>> len(sd.load_shakespeare(sample=True))
        200000
    """
    if wants_sample(sample):
        return (files("scratchdl.data") / "sample" / "help.txt").read_text("ascii")
    path = root_folder(root) / FOLDER / NAME
    if not path.exists():
        download(Wanted(TITLE, FOLDER, SOURCES, {NAME: _read}), path.parent)
    try:
        return _read(path)
    except DataError as fault:
        raise DataError(
            f"{path} {fault}. Replace it, or move it away to have it downloaded."
        ) from None


def _read(path: Path) -> str:
    """Git and editors on Windows change line endings, which text mode changes back."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(LENGTH + 1)
    if hashlib.sha256(text.encode()).hexdigest() == SHA256:
        return text
    if text.lstrip().startswith("<"):
        raise DataError("is an HTML page, not the text")
    raise DataError(
        f"is truncated, changed, or is not {TITLE}: its checksum is wrong. For a text "
        "of your own, give sd.Text the file's contents"
    )
