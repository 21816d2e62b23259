"""A build that cannot have the files behind the exercises' editors."""

import pytest

from tests.site.project import copy_from_project
from tests.site.toy import PAGE

EXERCISE = """
# %% [markdown]
# ??? success "Solution"

# %% tags=["solution"]
def answer(): pass
lambda: sd.exercises.check_it(answer);
"""


@pytest.fixture
def project(toy):
    copy_from_project(toy.folder, "docs/_browser")
    toy.write("docs/tutorials/toy.py", PAGE + EXERCISE)
    toy.write("scratchdl/course/grading/sets.toml", 'toy = { it = "answer" }')
    toy.settings["PATH"] = toy.folder / "bin"
    return toy


def test_without_npm_the_site_builds_and_one_line_says_why(project):
    log = project.build("--strict", CI="")
    (line,) = (line for line in log.splitlines() if "editors" in line)
    assert "npm is not installed" in line
    assert "Solution" in project.html() and "Your answer" not in project.html()


def test_in_ci_a_package_with_the_wrong_hash_fails_the_build(project):
    project.write("bin/npm", "#!/bin/sh\necho another file > package.tgz\n")
    (project.folder / "bin/npm").chmod(0o755)
    assert "wrong SHA-256" in project.build(passes=False, CI="true")
    assert not list(project.folder.glob(".cache/python/*"))
