import re
import subprocess
import zipfile

import pytest

from tests.site.project import ROOT, copy_from_project, install, python

TRAIN_BOTH = """
import scratchdl as sd

print(sd.__file__)
for load, model in (
    (sd.load_fashion_mnist, sd.SoftmaxRegression(784, 10, seed=1)),
    (sd.load_mnist, sd.MLP(784, 50, 10, seed=1)),
):
    train_set, test_set = load(sample=True)
    batches = sd.Batches(train_set, 10, shuffle=True, seed=1)
    sd.train(model, batches, sd.SGD(model.parameters(), lr=0.1), 8, progress=False)
    print(sd.accuracy(model, test_set))
"""


@pytest.fixture
def git_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    names = "scratchdl", "pyproject.toml", "README.md", "LICENSE", ".gitignore"
    copy_from_project(folder, *names)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_an_installed_copy_trains_both_models(kind, distributions, git_url, tmp_path):
    install((distributions | {"git": git_url})[kind], tmp_path)
    done = python("-c", TRAIN_BOTH, cwd=tmp_path.parent, PYTHONPATH=tmp_path)
    location, *accuracies = done.stdout.splitlines()
    assert location.startswith(str(tmp_path))
    assert len(accuracies) == 2 and min(map(float, accuracies)) > 0.7


def test_the_wheel_holds_the_package_alone_and_needs_no_docs_tools(distributions):
    with zipfile.ZipFile(distributions["wheel"]) as wheel:
        names = wheel.namelist()
        metadata = wheel.read(next(n for n in names if n.endswith("METADATA"))).decode()
    assert {name for name in names if ".dist-info/" not in name} == {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "scratchdl").rglob("*.*")
        if path.suffix != ".pyc"
    }
    assert {"scratchdl/py.typed", "scratchdl/data/sample/MNIST.npz"} <= set(names)
    assert distributions["wheel"].stat().st_size < 2_000_000
    required = re.findall(r"(?m)^Requires-Dist: ([^;\n]+)$", metadata)
    assert any(name.startswith("torch") for name in required)
    assert not re.search("mkdocs|jupy|pandas|pytest|==", " ".join(required))
