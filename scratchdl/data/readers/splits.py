"""Telling folders that hold whole data sets from folders that hold classes."""

import re
import warnings
from collections import Counter, defaultdict
from pathlib import Path

from scratchdl.data.names import listed

# train, seg_test, Training Set, val2017
SPLIT = re.compile(
    r"(?:.*_)?(train|test|val)(?:ing|id|idation)?"
    r"[ _-]?(?:set|data|dataset|images|split)?[ _-]?\d*"
)


def check_not_splits(root: Path, files: list[Path], is_confirmed: bool) -> None:
    """Refuse what is surely a split, and warn of what may be one.

    The files lie in folders within the root. `is_confirmed` says that the caller has
    listed classes, and so has said what the folders are.
    """
    inner: dict[str, set[str]] = defaultdict(set)  # "" stands for a picture
    for file in files:
        inner[file.parts[0]].add(file.parts[1] if len(file.parts) > 2 else "")
    folders = sorted(inner)
    kinds = {name: m[1] for name in folders if (m := SPLIT.fullmatch(name.lower()))}
    nested = [name for name in folders if "" not in inner[name]]
    # One kind of split alone may be the class "train".
    if len(set(kinds.values())) > 1 or len(folders) == len(nested) == 1:
        raise ValueError(
            f"{root} holds {listed(folders)}, which look like whole data sets and not "
            f"classes. Load one at a time, such as {root / list(kinds or folders)[-1]}."
        )
    uses = Counter(name for folder in nested for name in inner[folder])
    doubtful = [
        folder
        for folder in nested
        if sum(folder in kinds or uses[name] > 1 for name in inner[folder]) > 1
    ]
    if doubtful and not is_confirmed:
        warnings.warn(
            f"The classes were taken to be {listed(folders)}. If so, list them in "
            f"classes=. If they are {listed(sorted(inner[doubtful[-1]]))}, load one "
            f"data set at a time, such as {root / doubtful[-1]}.",
            stacklevel=4,
        )
