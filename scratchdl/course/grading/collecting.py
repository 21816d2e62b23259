"""Finding the notebooks in a folder, and naming all that is left out."""

from collections.abc import Iterator
from pathlib import Path


def handed_in(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Each notebook with None, and anything else with why it is left out."""
    try:
        for path in sorted(folder.iterdir()):
            if path.name[0] == "." or path.name == "__MACOSX":
                continue
            reason = _why_left_out(path)
            if reason is None and path.is_dir():
                yield from handed_in(path)
            else:
                yield path, reason
    except OSError as error:
        yield folder, f"cannot be read ({error.strerror})"


def _why_left_out(path: Path) -> str | None:
    if path.is_symlink():
        # An archive can hold a link to anywhere, such as another student's folder.
        try:
            if not path.is_file():
                return "is a link to a folder, or to nothing"
        except OSError as error:
            return f"cannot be read ({error.strerror})"
    if path.is_dir():
        table = path.parent / f"{path.name.removesuffix('-feedback')}.csv"
        is_ours = path.name.endswith("-feedback") and table.exists()
        return "holds earlier feedback" if is_ours else None
    # A browser may save `a.ipynb.json`.
    is_notebook = path.is_file() and ".ipynb" in map(str.lower, path.suffixes)
    return None if is_notebook else "is no notebook"
