"""The build's guards and its cache, tried on a site of one page."""

import pytest

from tests.site.project import DOCS
from tests.site.toy import PAGE, Project


def test_a_prose_edit_reuses_the_outputs_and_the_files(toy):
    assert "Ran tutorials/toy.py in" in toy.build("--strict")
    toy.edit("docs/tutorials/toy.py", "Some prose", "New words")
    assert not toy.runs("--strict")
    assert "New words" in toy.html() and "answer 41 sample 0" in toy.html()
    assert (toy.folder / "site/made.txt").read_text() == "published"
    assert "Colab" not in toy.html() and "Built on the sample" not in toy.html()


def test_a_docstring_or_a_comment_in_the_package_runs_nothing_again(toy):
    toy.build()
    toy.edit("scratchdl/__init__.py", "mnist():", 'mnist():  # why\n    """What."""')
    assert not toy.runs()


def test_a_change_to_code_package_or_library_runs_the_page_again(toy):
    toy.build()
    toy.edit("docs/tutorials/toy.py", '"answer"', '"result"')
    assert toy.runs() and "result 41" in toy.html()
    toy.edit("scratchdl/__init__.py", "41", "420")
    assert toy.runs() and "result 420" in toy.html()
    toy.write("torch-99.dist-info/METADATA", "Name: torch\nVersion: 99\n")
    assert toy.runs()


def test_a_page_gets_the_file_it_needs_and_runs_again_when_that_changes(toy):
    cell = '# %% needs="made.txt"\nprint("got", open("made.txt").read())\n'
    toy.write("docs/tutorials/next.py", f"# %% [markdown]\n# # Next\n\n{cell}")
    toy.edit("toy.yml", "toy.py]", "toy.py, tutorials/next.py]")
    toy.build("--strict")
    toy.edit("docs/tutorials/toy.py", '"published"', '"revised"')
    toy.build("--strict")
    built = toy.folder / "site/tutorials/next/index.html"
    assert "got revised" in built.read_text("utf-8")


def test_a_sample_run_is_marked_fails_strict_and_is_never_served_as_full(toy):
    assert toy.runs(SCRATCHDL_DATA="nowhere")
    assert "Built on the sample data" in toy.html() and "sample 1" in toy.html()
    log = toy.build("--strict", passes=False, SCRATCHDL_DATA="nowhere")
    assert "No data here" in log and "The site is in" not in log
    assert toy.runs("--strict") and "sample 0" in toy.html()
    (toy.folder / "data/the-ubyte").unlink()
    toy.build("--strict", passes=False)


def test_a_failure_names_the_page_and_the_cell_and_is_not_kept(toy):
    log = toy.build(passes=False, FAIL="1")
    assert "tutorials/toy.py, code cell 2 (line 14), failed" in log
    assert "AssertionError: asked to fail" in log
    assert toy.runs()


@pytest.mark.parametrize(
    ("addition", "complaint"),
    [
        ("import warnings; warnings.warn('careful')", "code cell 2, warned"),
        ("1 + 1", "bare expression"),
        ("import matplotlib.pyplot as plt; plt.plot([1]); plt.show()", "alt="),
        ("\n# %% [markdown]\n# $\\frack{1}{2}$", "frack"),
        ("\n# %% [markdown]\n# {{ typo }}", "no run gave a value"),
    ],
)
def test_a_flaw_fails_the_strict_build_even_from_the_cache(toy, addition, complaint):
    toy.write("docs/tutorials/toy.py", PAGE + addition)
    for _ in range(2):
        assert complaint in toy.build("--strict", passes=False)


def tutorial_project(folder, name):
    page = (DOCS / "tutorials" / name).read_text(encoding="utf-8")
    return Project(folder, page, "scratchdl")


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        (
            "docs/tutorials/toy.py",
            "(delta2 @ W2) * A1 * (1 - A1)",
            "(delta2 @ W2) * A1",
        ),
        ("scratchdl/models/mlp.py", "delta.sum(dim=0)", "delta.mean(dim=0)"),
    ],
)
def test_a_broken_gradient_fails_the_build(tmp_path, file, right, wrong):
    project = tutorial_project(tmp_path, "mlp.py")
    project.edit(file, right, wrong)
    error = project.build(passes=False, SCRATCHDL_SAMPLE="1").split("AssertionError")[
        -1
    ]
    assert "claim does not hold" in error and "gradient" in error


def test_training_that_misses_the_published_figures_fails_the_build(
    tmp_path, full_data
):
    project = tutorial_project(tmp_path, "softmax-regression.py")
    project.edit("docs/tutorials/toy.py", "lr = 0.1", "lr = 0.08")
    log = project.build(passes=False, SCRATCHDL_DATA=full_data)
    assert "does not hold: the train loss at epoch 1 is within 0.01" in log
