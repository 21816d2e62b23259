"""Importing only as much of scratchdl as an answer and its checker use.

All of it would need libraries that the page does not have, and time. So each package's
`__init__.py` is read as a list of where its names live, and is not run.
"""

import ast
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from stand_in.errors import Lacking

LAZY = "scratchdl", "scratchdl.course.exercises", "scratchdl.layers"


class _Package(ModuleType):
    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name)
        self.__path__ = [str(folder)]
        self._folder = folder
        self._homes = {
            alias.name: str(node.module)
            for node in ast.parse((folder / "__init__.py").read_bytes()).body
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }

    def __getattr__(self, name: str) -> Any:
        path = self._folder / name
        try:
            if name[:2] != "__" and (path.is_dir() or path.with_suffix(".py").exists()):
                return import_module(f"{self.__name__}.{name}")
            if name in self._homes:
                return getattr(__import__(self._homes[name], fromlist=[name]), name)
        except (ImportError, Lacking):
            Lacking.met.clear()  # the reader knows it by this name, not by its parts
            raise Lacking(f"{self.__name__}.{name}") from None
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


def install(root: Path) -> None:
    """`root` is the folder that holds the package."""
    for name in LAZY:
        sys.modules[name] = _Package(name, root.joinpath(*name.split(".")))
    sys.modules["scratchdl.exercises"] = sys.modules["scratchdl.course.exercises"]
