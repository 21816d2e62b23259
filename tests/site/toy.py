"""A project of a page or a few, for the tests that need a build of their own."""

from tests.site.project import PACKAGING, copy_from_project, python

# Stands in for the package, so that these builds need not import torch.
PACKAGE = """
import json, os, pathlib, time

ANSWER = 41

class DataError(OSError):
    pass

def publish(name):
    folder = pathlib.Path(os.environ["SITE_BUILD_FOLDER"], "files")
    folder.mkdir(exist_ok=True)
    return folder / name

def quote(**values):
    record = pathlib.Path(os.environ["SITE_BUILD_FOLDER"], "record.json")
    record.write_text(json.dumps({"values": values}))

def gate(name):
    # Tell the test that we are here, and wait until it lets us pass.
    gates = pathlib.Path(__file__).parents[1] / "gates"
    with open(gates / "arrivals", "a") as arrivals:
        print(name, file=arrivals)
    while (gates / name).exists():
        time.sleep(0.05)

def load_mnist():
    if not os.path.exists(os.environ["SCRATCHDL_DATA"] + "/the-ubyte"):
        raise DataError("No data here.")

def load_fashion_mnist():
    gate("data")

def load_shakespeare():
    pass
"""
PAGE = """# %% [markdown]
# # A toy
#
# Some prose.

# %%
import os
import scratchdl

print("answer", scratchdl.ANSWER, "sample", os.environ["SCRATCHDL_SAMPLE"])
_ = scratchdl.publish("made.txt").write_text("published")

# %%
assert "FAIL" not in os.environ, "asked to fail"
"""
GATED_PAGE = """# %% [markdown]
# # Page {name}
#
# Some prose.

# %%
import os
import scratchdl

try:
    scratchdl.gate("{name}")
except KeyboardInterrupt:  # as sd.train does
    pass
{code}
"""


class Project:
    def __init__(self, folder, page, *extra):
        self.folder = folder
        theme = "docs/_hooks", "docs/_theme", "docs/assets", "mkdocs.yml"
        copy_from_project(folder, *theme, *PACKAGING, *extra)
        self.write("docs/tutorials/toy.py", page)
        self.write("toy.yml", "INHERIT: mkdocs.yml\nnav: [tutorials/toy.py]\n")
        self.command = ["-m", "mkdocs", "build", "-f", "toy.yml"]
        self.settings = {"PYTHONPATH": str(folder)}

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def edit(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def build(self, *flags, passes=True, **settings):
        settings = self.settings | settings
        done = python(*self.command, *flags, cwd=self.folder, check=False, **settings)
        assert (done.returncode == 0) == passes, done.stderr
        return done.stderr

    def runs(self, *flags, **settings):
        return "Running tutorials/toy.py" in self.build(*flags, **settings)

    def html(self, name="toy"):
        return (self.folder / f"site/tutorials/{name}/index.html").read_text("utf-8")

    def set_pages(self, **pages):
        """In place of the one page. Each passes a gate of its name, then runs code."""
        (self.folder / "docs/tutorials/toy.py").unlink()
        for name, code in pages.items():
            page = GATED_PAGE.format(name=name, code=code)
            self.write(f"docs/tutorials/{name}.py", page)
        nav = ", ".join(f"tutorials/{name}.py" for name in pages)
        self.edit("toy.yml", "tutorials/toy.py", nav)

    def add_markdown(self, **pages):
        for name, text in pages.items():
            self.write(f"docs/{name}.md", text)
            self.edit("toy.yml", "]", f", {name}.md]")

    def close(self, *gates):
        for name in gates:
            self.write(f"gates/{name}", "")

    def open(self, *gates):
        for name in gates:
            (self.folder / "gates" / name).unlink()

    def arrivals(self):
        """The gates that have been reached, in order."""
        return (self.folder / "gates/arrivals").read_text().split()


def toy_project(folder):
    project = Project(folder, PAGE, "scratchdl/data/sample/README.md")
    project.write("scratchdl/__init__.py", PACKAGE)
    project.write("data/the-ubyte", "")
    project.write("gates/arrivals", "")
    project.settings |= {"SCRATCHDL_DATA": "data", "REPO_URL": "", "SITE_URL": ""}
    return project
