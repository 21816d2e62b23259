"""Where things are, and how to run commands as a user would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
SUB_PATH = "/some/sub-path/"
SITE_URL = f"https://example.org{SUB_PATH}"
REPO_URL = "https://github.com/OWNER/REPOSITORY"


def _urls(*patterns):
    sources = sorted(path for pattern in patterns for path in DOCS.glob(pattern))
    names = [path.relative_to(DOCS).with_suffix("").as_posix() for path in sources]
    return [f"{name}/".removesuffix("index/") for name in names]


EXECUTED = _urls("tutorials/*.py", "how-to/*.py")
PAGES = EXECUTED + _urls("**/*.md")


def python(*arguments, cwd, check=True, **settings):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in settings.items()},
        capture_output=True,
        text=True,
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def copy_from_project(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, folder / name)


def install(source, target):
    """Install it alone, offline. On PYTHONPATH, `target` then hides the checkout."""
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"
    python("-m", "pip", "install", *offline, "--target", target, source, cwd=target)
