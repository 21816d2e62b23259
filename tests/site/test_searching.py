import json
import re

import pytest
from playwright.sync_api import expect

import scratchdl as sd
from tests.site.project import TUTORIALS, read

NAMES = [
    f"{module.__name__.replace('.course', '')}.{name}"
    for module in (sd, sd.layers, sd.plots, sd.exercises)
    for name in module.__all__
    if name not in ("layers", "plots", "exercises")
]
# The best section of each page found. Typing the query would search for each prefix.
SEARCH = """async (query) => {
  const list = document.querySelector(".md-search-result__list");
  const count = list.previousElementSibling;
  const answered = new Promise((done) =>
    new MutationObserver(done).observe(count, { childList: true }),
  );
  const input = document.querySelector(".md-search__input");
  input.value = query;
  input.dispatchEvent(new KeyboardEvent("keyup"));
  await answered;
  const best = [...list.querySelectorAll(":scope > li > a:last-of-type")];
  return best.map((link) => link.pathname + link.hash);
}"""


@pytest.fixture
def search(page):
    page.goto("./")
    page.get_by_role("textbox", name="Search").press_sequentially("zebra sigmoid")
    expect(page.locator(".md-search-result__item").first).to_be_visible(timeout=30_000)
    page.wait_for_timeout(500)
    return lambda query: page.evaluate(SEARCH, query)


def test_each_public_name_is_found_however_it_is_typed(search):
    missed = []
    for name in NAMES:
        bare, written = name.split(".")[-1], name.replace("scratchdl", "sd")
        for query, among in (written, 1), (f"{bare}()", 2), (bare, 3):
            found = search(query)[:among]
            if not any(link.endswith(f"#{name}") for link in found):
                missed.append(f"{query}: {found}")
    assert not missed, "\n".join(missed)


def test_words_find_the_lesson_and_names_the_reference(search):
    for query, wanted in {
        "gradient descent": "/tutorials/one-neuron/",
        "chain rule": "/tutorials/one-neuron/",
        "batch norm": "/tutorials/deep-networks/#batch-norm",
        "learning rate": "/tutorials/when-training-goes-wrong/#5-the-learning-rate",
        "weight decay": "/tutorials/overfitting/#weight-decay",
        "dropout": "/tutorials/overfitting/#dropout",
        "data augmentation": "/tutorials/from-94-to-99/#affine-distortion",
        "transfer learning": "/tutorials/handwriting/",
        "vanishing gradient": "/tutorials/deep-networks/",
        "resume training": "/how-to/long-runs/",
        "install": "/#get-started",
        "installation": "/#get-started",
        "BatchNorm": "#scratchdl.layers.BatchNorm",
        "GradientRep": "#scratchdl.GradientReport",
        "MLP.backprop": "#scratchdl.MLP.backprop",
    }.items():
        assert wanted in search(query)[0], query


def test_each_lesson_is_found_by_its_title_and_the_terms_that_it_defines(search, site):
    missed = []
    for name in TUTORIALS:
        article = read(site, name).article
        bold = [term.get_text() for term in article.select("p > strong")]
        terms = [term for term in bold if re.fullmatch(r"[a-z]+ [a-z]+", term)]
        for query in dict.fromkeys([article.h1.get_text().rstrip("¶"), *terms]):
            found = search(query)[:5]  # several lessons may define it
            if not any(name in link for link in found):
                missed.append(f"{query}: {found}")
    assert not missed, "\n".join(missed)


def test_a_topic_is_found_in_either_spelling(search):
    assert re.search("(?i)cross.?entropy", search("cross entropy")[0])
    for ours, theirs in [
        ("initialisation", "initialization"),
        ("normalise", "normalize"),
        ("optimizer", "optimiser"),
        ("colour", "color"),
        ("centred", "centered"),
    ]:
        best = search(ours)[0].split("#")[0]
        assert best in [link.split("#")[0] for link in search(theirs)], theirs


def test_the_index_holds_no_source_listing_and_no_latex(site):
    index = json.loads((site / "search/search_index.json").read_text(encoding="utf-8"))
    for section in index["docs"]:
        assert "Source code in" not in section["text"], section["location"]
        prose = re.sub(r"(?s)<pre>.*?</pre>", "", section["text"])
        assert not re.search(r"\\(frac|partial|sum|begin)|\$\$", prose), prose
