import re
import shutil
import zipfile

import pytest

from tests.site.project import (
    PACKAGING,
    ROOT,
    commit_all,
    copy_from_project,
    install,
    python,
)

TRAIN = """
import scratchdl as sd
from small_cnn import train_one

print(sd.__file__)
train_set, test_set = sd.load_mnist(sample=True)
model, _ = train_one(train_set, epochs=2, seed=1)
accuracy = sd.accuracy(model, test_set)

data = sd.Text("aab" * 50, context=6)
parts = sd.layers.Embedding(2, 4), sd.layers.LSTM(4, 8), sd.layers.Linear(8, 2)
writer = sd.Sequential(*parts, seed=1)
optimizer = sd.Adam(writer.parameters(), lr=0.1)
sd.train(writer, sd.Batches(data, 4), optimizer, 20, clip=1.0, checkpoint="run")
assert sd.generate(writer, "aab", 6, temperature=0) == "aab" * 3

print(accuracy)
print(len(sd.load_fashion_mnist(sample=True)[0].classes))
"""


@pytest.fixture
def git_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    copy_from_project(folder, "scratchdl", *PACKAGING)
    return f"git+{commit_all(folder)}"


@pytest.fixture
def site_wheel(site):
    (wheel,) = site.glob("downloads/*.whl")
    return wheel


@pytest.mark.parametrize("source", ["site_wheel", "git_url"])
def test_an_installed_copy_trains_writes_and_marks(source, site, request, tmp_path):
    (target := tmp_path / "packages").mkdir()
    install(request.getfixturevalue(source), target)
    copy_from_project(tmp_path, "examples")
    done = python("-c", TRAIN, cwd=tmp_path / "examples", PYTHONPATH=target)
    location, *_, accuracy, classes = done.stdout.splitlines()
    assert location.startswith(str(target))
    assert float(accuracy) > 0.9 and classes == "10"

    (tmp_path / "in").mkdir()
    shutil.copy(site / "downloads/mlp-solutions.ipynb", tmp_path / "in")
    python(target / "bin/scratchdl", "grade", "in", cwd=tmp_path, PYTHONPATH=target)
    assert '"right","right","right",3' in (tmp_path / "marks.csv").read_text("utf-8")


def test_the_wheel_holds_the_package_alone_and_needs_no_docs_tools(distributions):
    """`build` makes this wheel from the sdist, so that is whole too."""
    with zipfile.ZipFile(distributions["wheel"]) as wheel:
        names = wheel.namelist()
        metadata = wheel.read(next(n for n in names if n.endswith("METADATA"))).decode()
    assert {name for name in names if ".dist-info/" not in name} == {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "scratchdl").rglob("*.*")
        if path.suffix != ".pyc"
    }
    data = "py.typed", "data/sample/MNIST.npz", "data/sample/help.txt"
    assert {f"scratchdl/{name}" for name in data} <= set(names)
    assert distributions["wheel"].stat().st_size < 2_000_000
    required = re.findall(r"(?m)^Requires-Dist: ([^;\n]+)$", metadata)
    assert any(name.startswith("torch") for name in required)
    assert not re.search("mkdocs|jupy|pandas|pytest|==", " ".join(required))
