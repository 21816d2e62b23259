"""The page of the GPT in one file. `tests/test_one_file_gpt.py` runs the file."""

from tests.site.project import ROOT


def test_the_button_copies_the_whole_file(page):
    page.goto("./one-file-gpt/")
    page.locator("article [data-clipboard-target]").click()
    source = (ROOT / "examples" / "one_file_gpt.py").read_text("utf-8")
    assert page.evaluate("navigator.clipboard.readText()") == source.rstrip()
