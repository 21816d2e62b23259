"""A project of one page, for the tests that need a build of their own."""

from tests.site.project import PACKAGING, copy_from_project, python

# Stands in for the package, so that these builds need not import torch.
PACKAGE = """
import os, pathlib, time

ANSWER = 41

class DataError(OSError):
    pass

def publish(name):
    folder = pathlib.Path(os.environ["SITE_BUILD_FOLDER"], "files")
    folder.mkdir(exist_ok=True)
    return folder / name

def gate(name):
    # Tell the test that we are here, and wait until it lets us pass.
    gates = pathlib.Path(__file__).parents[1] / "gates"
    with open(gates / "arrivals", "a") as arrivals:
        print(name, file=arrivals)
    while (gates / name).exists():
        time.sleep(0.05)

def load_mnist():
    gate("data")
    if not os.path.exists(os.environ["SCRATCHDL_DATA"] + "/the-ubyte"):
        raise DataError("No data here.")

load_fashion_mnist = load_mnist
"""
PAGE = """# %% [markdown]
# # A toy
#
# Some prose.

# %%
import os, time
import scratchdl

print("answer", scratchdl.ANSWER, "sample", os.environ["SCRATCHDL_SAMPLE"])
made = scratchdl.publish("made.txt")
_ = made.write_text("published")

# %%
assert "FAIL" not in os.environ, "asked to fail"
try:
    made.with_name("started").touch()
    time.sleep(float(os.environ.get("PAUSE", 0)))
except KeyboardInterrupt:  # as sd.train does
    pass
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

    def html(self):
        return (self.folder / "site/tutorials/toy/index.html").read_text("utf-8")


def toy_project(folder):
    project = Project(folder, PAGE, "scratchdl/data/sample/README.md")
    project.write("scratchdl/__init__.py", PACKAGE)
    project.write("data/the-ubyte", "")
    project.write("gates/arrivals", "")
    project.settings |= {"SCRATCHDL_DATA": "data", "REPO_URL": "", "SITE_URL": ""}
    return project
