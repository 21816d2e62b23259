"""The reference: complete, free of undefined names, and with examples that paste."""

import builtins
import copy
import importlib
import json
import re
import typing

import pytest

import scratchdl as sd
from tests.site.project import REFERENCE, python, read

# The overview says whose these are.
OTHER_LIBRARIES = {"Tensor", "NDArray", "Image", "Figure", "Axes"}
RUN_EACH = """
import importlib
import json, sys
for name, program in json.load(open("programs.json", encoding="utf-8")):
    exec(compile(program, name, "exec"), {"__name__": "__main__"})
    print(end="\\f")
"""
COPY_EACH = """async (buttons) => {
  const copies = [];
  for (const button of buttons) {
    button.click();
    const shown = document.querySelector(button.dataset.clipboardTarget);
    copies.push([await navigator.clipboard.readText(), !!shown.querySelector(".go")]);
  }
  return copies;
}"""


@pytest.fixture(scope="module")
def entries(site):
    pages = [read(site, name) for name in REFERENCE]
    return {tag["id"]: tag.parent for p in pages for tag in p.select(".doc-heading")}


def test_every_public_name_has_an_entry_with_an_example_and_its_source(entries):
    for path in (
        "scratchdl",
        "scratchdl.layers",
        "scratchdl.plots",
        "scratchdl.exercises",
    ):
        module = importlib.import_module(path)
        for name in set(module.__all__) - {"layers", "plots", "exercises"}:
            text = entries[f"{path}.{name}"].get_text()
            # A checker's source holds the answer to its exercise.
            shows_source = module is not sd.exercises and name != "STYLE"
            assert ">>>" in text and ("Source code in" in text) == shows_source, name


def test_a_heading_is_what_a_program_would_write(entries):
    headings = [e.select_one(".doc-object-name").get_text() for e in entries.values()]
    assert len(set(headings)) == len(headings)
    assert {"sd.plots.images", "AutogradModel.backprop"} <= set(headings)
    for heading in headings:
        if heading.startswith("sd."):
            eval(heading)
        else:
            assert re.fullmatch(r"[A-Z]\w*\.\w+", heading)


def test_every_type_in_a_signature_is_defined_somewhere(entries):
    known = {*OTHER_LIBRARIES, *dir(builtins), *typing.__all__, "Bases"}
    for path, entry in entries.items():
        for part in map(copy.copy, entry.select(".doc-signature, .doc-class-bases")):
            for link in part.select("a"):
                link.extract()
            names = set(re.findall(r"(?<![\w.'\"])[A-Z][a-z]\w+", part.get_text()))
            own = {tag["id"].split(".")[-1] for tag in entry.select(".doc-heading")}
            assert not names - known - own, path


def test_whatever_a_copy_button_gives_runs(page, reader_settings, tmp_path):
    programs, has_output = [], []
    for name in REFERENCE:
        page.goto(f"./{name}")
        buttons = page.locator("article [data-clipboard-target]")
        for program, shows_output in buttons.evaluate_all(COPY_EACH):
            programs.append((name, program))
            has_output.append(shows_output)
    assert len({program for _, program in programs}) > len(sd.__all__)

    (tmp_path / "programs.json").write_text(json.dumps(programs), encoding="utf-8")
    done = python("-c", RUN_EACH, cwd=tmp_path, **reader_settings)
    assert not done.stderr
    printed = done.stdout.split("\f")[:-1]
    for program, text, should_print in zip(programs, printed, has_output, strict=True):
        assert text or not should_print, program
