"""Doing the exercises in the page. `tests/stand_in/` tries many more answers."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scratchdl.course.grading.cells import read_cells
from scratchdl.course.grading.marker import mark_cells
from scratchdl.course.grading.trying import try_answer
from tests.site.project import read
from tests.site.test_browsing import NO_TRANSITIONS, layout_faults, serious_faults
from tests.stand_in import questions
from tests.stand_in.sheets import EXERCISES, IN_THE_PAGE, SHEETS, request
from tests.stand_in.test_operations import LINES, agree

PATIENCE = 180_000  # milliseconds
PAGE = "./tutorials/softmax-regression/"
SOFTMAX = EXERCISES["softmax"]
# One worker for every page's exercises, so the code above each answer is sent with it.
JUDGE_ALL = """async ([module, requests]) => {
  const { Python } = await import(module);
  const { downloads } = JSON.parse(document.querySelector("#exercise-settings").text);
  const python = new Python(downloads);
  return Promise.all(requests.map(({ earlier, ...request }) =>
    python.check({ ...request, cellsBefore: 0, answersBefore: earlier })));
}"""
HELPERS = Path(questions.__file__).read_text(encoding="utf-8")
PROBE = """import judging
from stand_in.errors import Lacking
judging.MOST_PRINTED = 10**7
print(json.dumps([evaluate(code) for code in {!r}]))"""


class Exercise:
    def __init__(self, page, checker):
        self.root = page.locator(f"#answer-{checker}")
        self.editor = self.root.get_by_label("Your answer")
        self.status = self.root.get_by_role("status")
        self.output = self.root.locator(".exercise-output")

    def press(self, name):
        self.root.get_by_role("button", name=name).click()

    def check(self, answer, words):
        self.editor.fill(answer)
        self.press("Check")
        self.says(words)

    def says(self, words):
        expect(self.status).not_to_contain_text("Checking", timeout=PATIENCE)
        expect(self.status).to_contain_text(words)


@pytest.mark.parametrize("title", SHEETS)
def test_each_exercise_has_an_editor_above_its_solution_or_says_why_not(site, title):
    blocks = read(site, f"tutorials/{title}/").select(".exercise, .exercise-elsewhere")
    for block, exercise in zip(blocks, SHEETS[title].exercises, strict=True):
        assert f"check_{exercise.checker}(" in block.find_next("details").get_text()
        expected = "torch.nn" if exercise.needs_torch else exercise.stub
        assert expected in block.get_text()


def test_the_licences_are_published(site):
    text = (site / "python/licences.txt").read_text(encoding="utf-8")
    for words in "Mozilla Public", "PYTHON SOFTWARE", "NumPy Developers", "MIT License":
        assert words in text


def test_pyodide_gives_torchs_verdicts_and_values(page, url):
    """Its Python and its NumPy are not ours, and their whole numbers have 32 bits."""
    asked = [request(name, EXERCISES[name].solution) for name in IN_THE_PAGE]
    uses = [code for line in LINES for code in line.split(" ¦ ")]
    probe = request("softmax", PROBE.format(uses)) | {"earlier": [HELPERS]}
    page.goto(PAGE)
    module = f"{url}assets/exercise/python.js"
    *verdicts, probed = page.evaluate(JUDGE_ALL, [module, [*asked, probe]])
    for each, verdict in zip(asked, verdicts, strict=True):
        assert verdict["state"] == "right", (each["answer"], verdict)
    pairs = zip(uses, json.loads(probed["output"]), strict=True)
    assert not [
        (code, ours)
        for code, ours in pairs
        if not agree(ours, questions.evaluate(code))
    ]


def test_a_reader_works_through_a_page_on_a_phone(page, url, tmp_path):
    """One test, since starting Python is most of the cost."""
    sizes = {}
    page.on(
        "response", lambda r: sizes.update({r.url: r.headers.get("content-length", 0)})
    )
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(PAGE)
    first, second, third = (
        Exercise(page, e.checker) for e in SHEETS["softmax-regression"].exercises
    )
    expect(first.editor).to_have_value(SOFTMAX.stub)
    expect(first.root).to_contain_text("not PyTorch")
    assert first.root.locator(".token.keyword").count() == 2
    assert not [address for address in sizes if address.endswith(".bin")]

    first.editor.tap()
    expect(first.root.get_by_role("progressbar")).to_be_visible()
    first.press("Check")
    first.says("Write your answer in place of")
    expect(first.root.get_by_role("progressbar")).to_be_hidden()
    assert (
        5e6
        < sum(int(n) for address, n in sizes.items() if "/python/" in address)
        < 10e6
    )

    first.check(
        "def my_softmax(Z):\n    print('<b>Z</b>')\n    return Z @ Z", "Not yet"
    )
    expect(first.output).to_contain_text("<b>Z</b>")
    expect(first.output).to_contain_text("line 3, in my_softmax")
    second.check("def my_accuracy(P, y): return P.cummax(0)", "This cannot run here")
    expect(second.status).to_contain_text("Tensor.cummax")
    expect(second.status.get_by_role("link")).to_have_attribute(
        "href", f"{url}downloads/softmax-regression.ipynb"
    )
    page.add_style_tag(content=NO_TRANSITIONS)
    assert not layout_faults(page, 360) + serious_faults(page)
    page.evaluate("document.body.dataset.mdColorScheme = 'slate'")
    assert not serious_faults(page, runOnly=["color-contrast"])

    sizes.clear()
    first.editor.fill("while True: pass")
    first.press("Check")
    first.press("Stop")
    first.says("Stopped.")
    first.check(SOFTMAX.solution, "Correct.")
    assert not [address for address in sizes if address.endswith(".bin")]
    # It calls the reader's own answer above, and so needs it in the notebook too.
    uses_first = "return (my_softmax(P).argmax(1) == y).float().mean()"
    second.check(f"def my_accuracy(P, y): {uses_first}", "Correct.")
    third.check("def weight_gradient(X, P, Y): return (P - Y).T @ X", "1/n")

    page.reload()
    expect(first.editor).to_have_value(SOFTMAX.solution)
    first.says("Correct.")
    third.says("1/n")
    with page.expect_download() as download:
        third.root.get_by_role("link", name="Save the notebook").click()
    download.value.save_as(notebook := tmp_path / download.value.suggested_filename)
    row = mark_cells(
        read_cells(notebook), lambda e, a: try_answer(e, a.name, a.steps, a.own_step)
    )
    assert [mark.state for mark in row.marks.values()] == ["right", "right", "wrong"]
    expect(third.status).to_have_text(
        row.marks["weight_gradient"].feedback.replace("`", "")
    )

    page.goto("./")
    expect(page.locator(".course li:has(.course-progress)")).to_have_text(
        re.compile(r"Softmax regression.*2 of 3 exercises right", re.DOTALL)
    )
    page.go_back()
    second.editor.press("x")  # an answer that has changed no longer counts
    page.go_forward()
    expect(page.locator(".course-progress")).to_have_text("1 of 3 exercises right")


@pytest.fixture
def tab(browser, url):
    """Unlike `page`, it lets a request fail."""
    with browser.new_context(base_url=url) as context:
        yield context.new_page()


def test_the_keyboard_indents_and_is_never_trapped(tab):
    tab.route("**/*.bin", lambda route: route.abort())
    tab.goto(PAGE)
    exercise = Exercise(tab, "softmax")
    check = exercise.root.get_by_role("button", name="Check")
    exercise.editor.focus()
    tab.keyboard.press("Tab")
    expect(check).to_be_focused()
    exercise.editor.fill("")
    for key in (
        *"if x:",
        "Enter",
        "y",
        "Enter",
        "Tab",
        "z",
        "Enter",
        "Shift+Tab",
        "Backspace",
        "w",
    ):
        tab.keyboard.press(key)
    expect(exercise.editor).to_have_value("if x:\n    y\n        z\nw")
    tab.keyboard.press("Escape")
    tab.keyboard.press("Tab")
    expect(check).to_be_focused()
    exercise.editor.press("Control+Enter")
    exercise.says("could not be reached")


def test_a_file_that_fails_is_named_and_check_tries_again(tab, site):
    (path,) = site.glob("python/checkers.zip.*")
    whole, held = path.read_bytes(), []
    faults = {
        "is missing": lambda route: route.fulfill(status=404),
        "was cut off": lambda route: route.fulfill(body=whole[:1000]),
        "is damaged": lambda route: route.fulfill(body=whole[:1000] + whole[:999:-1]),
    }
    tab.clock.install()
    tab.goto(PAGE)
    exercise = Exercise(tab, "softmax")
    for words, fail in faults.items():
        tab.route(f"**/{path.name}", fail)
        exercise.press("Check")
        exercise.says(f"{path.name} {words}")
    tab.wait_for_load_state("networkidle")
    tab.route(f"**/{path.name}", lambda route: held.append(route))
    exercise.press("Check")
    expect(exercise.root).to_contain_text(
        re.compile(r"Loading Python: 0.0 of 0.\d MB"), timeout=PATIENCE
    )
    tab.clock.fast_forward(31_000)
    exercise.says(f"{path.name} has stalled")
    tab.unroute_all(behavior="ignoreErrors")
    exercise.check(SOFTMAX.solution, "Correct.")


def test_from_a_disk_the_page_says_why_the_editors_are_off(tab, site):
    tab.goto((site / PAGE / "index.html").as_uri())
    expect(tab.get_by_text("The editor is off").first).to_be_visible()
    expect(tab.get_by_role("button", name="Check")).to_have_count(0)
