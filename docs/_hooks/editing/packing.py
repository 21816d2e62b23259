"""The files that a page needs to run Python, made as small as they will go.

Each is gzipped here, since not every server compresses, and named for its content.
"""

import gzip
import hashlib
import io
import posixpath
import re
import tarfile
import tempfile
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from editing import fetching

BROWSER = Path(__file__).parents[2] / "_browser"
PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
)
NOT_FOR_RUNNING = re.compile(
    r"/(tests|f2py|include)/|\.(pyi|pxd|a)$|_tests\.|dist-info/"
)
EDITOR_FILES = (
    "index.js",
    "layout.css",
    "extensions/commands/index.js",
    "languages/python.js",
    "prism/languages/python.js",
)
IMPORT = re.compile(r'(?m)^import .*"(\.[^"]+)";$')

Contents = dict[str, bytes]


def third_parties(cache: Path) -> Contents:
    """Pyodide, NumPy, the editor and their licences. They are fetched only once."""
    recipe = [
        Path(__file__),
        Path(fetching.__file__),
        *sorted(BROWSER.glob("licences/*")),
    ]
    kept = cache / f"{_digest(b''.join(path.read_bytes() for path in recipe))}.zip"
    if not kept.exists():
        archive = _zipped(_fetched())
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            (draft := Path(folder, kept.name)).write_bytes(archive)
            draft.replace(kept)
    return _unzipped(kept.read_bytes())


def own_code(root: Path) -> Contents:
    """The package as it is, and what runs it in the page."""
    code = {
        path.relative_to(base).as_posix(): path.read_bytes()
        for base, pattern in ((root, "scratchdl/**/*.py"), (BROWSER, "**/*.py"))
        for path in base.glob(pattern)
    }
    return packed("checkers.zip", _zipped(code))


def packed(name: str, content: bytes) -> Contents:
    """Not as `.gz`, which some servers tell the browser to unpack."""
    return {f"{name}.{_digest(content)}.bin": gzip.compress(content, 6, mtime=0)}


def _fetched() -> Contents:
    pyodide = _untarred(fetching.fetch(fetching.PYODIDE))
    editor = _untarred(fetching.fetch(fetching.EDITOR))
    numpy = _unzipped(fetching.fetch(fetching.NUMPY))
    needed = {
        name: part for name, part in numpy.items() if not NOT_FOR_RUNNING.search(name)
    }
    files = packed("numpy.zip", _zipped(needed))
    files |= packed(
        "python_stdlib.zip", _zipped(_unzipped(pyodide["python_stdlib.zip"]))
    )
    for name in PYODIDE_FILES:
        files |= packed(name, pyodide[name])
    return files | _editor_files(editor) | {"licences.txt": _licences(numpy, editor)}


def _editor_files(package: Contents) -> Contents:
    """Those that the page names, and all that they import."""
    files, waiting = {}, list(EDITOR_FILES)
    while waiting:
        name = waiting.pop()
        text = package[f"dist/{name}"].decode()
        files[f"editor/{name}"] = re.sub(r"//# sourceMappingURL=.*", "", text).encode()
        for target in IMPORT.findall(text):
            waiting.append(
                posixpath.normpath(f"{posixpath.dirname(name) or '.'}/{target}")
            )
    return files


def _licences(numpy: Contents, editor: Contents) -> bytes:
    """Pyodide's package holds none, so its texts are kept here."""
    texts = {
        f"{fetching.PYODIDE.requirement}, from npm, whose page links to its source": (
            BROWSER / "licences/pyodide.txt"
        ).read_bytes(),
        "CPython, inside Pyodide": (BROWSER / "licences/python.txt").read_bytes(),
        **{name: text for name, text in numpy.items() if "dist-info/licenses/" in name},
        fetching.EDITOR.requirement: editor["LICENSE"],
    }
    return b"\n\n".join(
        f"==== {name} ====\n\n".encode() + text for name, text in texts.items()
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _zipped(files: Contents) -> bytes:
    """Uncompressed, since gzip does better on the whole, and with no dates."""
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            archive.writestr(ZipInfo(name), files[name])
    return buffer.getvalue()


def _unzipped(content: bytes) -> Contents:
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _untarred(content: bytes) -> Contents:
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return {
            member.name.removeprefix("package/"): file.read()
            for member in archive
            if (file := archive.extractfile(member))
        }
