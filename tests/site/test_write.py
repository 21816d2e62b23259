"""The page that writes: its numbers against the package's, and its controls."""

import json
import re

import pytest
import torch
from playwright.sync_api import expect

import scratchdl as sd
from scratchdl import layers

FILE = "shakespeare.safetensors"
PREDICT = """async (texts) => {
    const { download } = await import("../assets/engine/download.js");
    const { GPT } = await import("../assets/write/gpt.js");
    const gpt = await download("shakespeare", (contents) => new GPT(contents));
    const results = texts.map((ids) => gpt.predict(ids));
    return JSON.stringify(results, (_, part) => (part.buffer ? [...part] : part));
}"""
DRAW = """async ([logits, temperature, count]) => {
    const { draw, probabilities } = await import("../assets/write/sampling.js");
    Math.random = (await import("../assets/engine/random.js")).generator(1);
    const p = probabilities(Float32Array.from(logits), temperature);
    return Array.from({ length: count }, () => draw(p));
}"""
# In one turn of the page's loop, so that the worker cannot answer in between.
WRITE_THEN = """(act) => {
    document.querySelector("#write").click();
    const prompt = document.querySelector("#prompt");
    if (act === "stop") return document.querySelector("#write").click();
    prompt.value = act;
    prompt.dispatchEvent(new Event("input"));
}"""
SHADES = r"""(line) => [...line.style.backgroundImage.matchAll(/shade\), ([\d.]+)/g)]
    .map((band) => Number(band[1]))"""
ODD_ALPHABET = sorted("\n &/;<=>abgimnorstx😀")


def odd_gpt(d, heads, blocks, context, activation):
    """Every parameter is random, so that no bias or scale can be left out unseen."""
    k = len(ODD_ALPHABET)
    parts = [layers.Embedding(k, d), layers.Positions(context, d), layers.Dropout(0.5)]
    for _ in range(blocks):
        attention = layers.SelfAttention(d, heads, causal=True)
        wide = [layers.Linear(d, 2 * d + 1), activation, layers.Linear(2 * d + 1, d)]
        parts.append(layers.Residual(layers.LayerNorm(d, eps=0.1), attention))
        parts.append(layers.Residual(layers.LayerNorm(d), *wide, layers.Dropout(0.5)))
    last = layers.Linear(d, k, bias=False)
    last.weight = parts[0].weight
    model = sd.Sequential(*parts, layers.LayerNorm(d), last, seed=0)
    generator = torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        parameter.normal_(std=0.7, generator=generator)
    model.classes = ODD_ALPHABET
    return model


def context_of(model):
    return model.layers[1].max_length


def predict(model, ids):
    """The last letter's logits, and its attention weights as (blocks, heads, T)."""
    X, weights = torch.tensor([ids]), []
    for layer in model.layers:
        X, cache = layer.forward(X, training=False)
        if isinstance(layer, layers.Residual):
            weights += [part.P[0, :, -1] for part, _ in cache if hasattr(part, "P")]
    return X[0, -1], torch.stack(weights)


def open_with(page, model, folder):
    sd.save(model, folder / FILE)
    page.route(f"**/{FILE}", lambda route: route.fulfill(path=folder / FILE))
    page.goto("./write/")
    expect(page.locator("#write")).to_be_enabled()


def settle(page):
    expect(page.locator("#writer-pictures")).to_have_attribute("aria-busy", "false")


def text_of(page):
    settle(page)
    return page.text_content("#text")


@pytest.fixture(scope="module")
def gpt(site):
    return sd.load(site / "models" / FILE)


@pytest.fixture
def desk(page):
    page.goto("./write/")
    expect(page.locator("#status")).to_contain_text("Press Write", timeout=30_000)
    settle(page)
    return page


def assert_javascript_agrees(page, model):
    generator, context = torch.Generator().manual_seed(0), context_of(model)
    texts = [
        torch.randint(len(model.classes), (T,), generator=generator).tolist()
        for T in (1, 2, 3, context - 1, context)
    ]
    for theirs in json.loads(page.evaluate(PREDICT, texts)):
        actual = [
            torch.tensor(theirs[name]).float() for name in ("logits", "attention")
        ]
        expected = predict(model, theirs["ids"])
        torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


def test_the_published_models_logits_and_attention_match_pythons(desk, gpt):
    assert_javascript_agrees(desk, gpt)


@pytest.mark.parametrize(
    "sizes",
    [
        (15, 3, 3, 7, layers.GELU()),
        (6, 6, 2, 5, layers.GELU(approximate="tanh")),
        (5, 1, 1, 9, layers.ReLU()),
    ],
)
def test_so_do_those_of_odd_sizes(page, tmp_path, sizes):
    open_with(page, model := odd_gpt(*sizes), tmp_path)
    assert_javascript_agrees(page, model)


def test_at_zero_it_writes_what_generate_does_beyond_the_context(page, tmp_path):
    model = odd_gpt(15, 3, 2, 9, layers.GELU())
    # It has more positions than its windows had, and so must use only the first.
    data = sd.Text("".join(ODD_ALPHABET) * 2, context=6)
    optimizer = sd.Adam(model.parameters(), lr=0.03)
    sd.train(model, sd.Batches(data, 8), optimizer, 60, progress=False)
    open_with(page, model, tmp_path)
    page.fill("#prompt", "a big storm")
    page.fill("#temperature", "0")
    page.click("#write")
    expect(page.locator("#status")).to_contain_text("It wrote 400", timeout=60_000)
    expected = sd.generate(model, "a big storm", 400, temperature=0)
    assert text_of(page) == expected and len(set(expected[11:])) > 1
    expect(page.locator("#heads .letters").first).to_have_text(
        expected[-6:].replace(" ", "·").replace("\n", "¶")
    )


def test_letters_are_drawn_as_often_as_their_probabilities_say(desk):
    logits = torch.tensor([1.0, -50.0, 0.0, 2.0])
    for temperature in 0.5, 2:
        drawn = torch.tensor(desk.evaluate(DRAW, [logits.tolist(), temperature, 5000]))
        expected = (logits / temperature).softmax(0)
        assert (drawn.bincount() / 5000).tolist() == pytest.approx(expected, abs=0.03)


def test_the_bars_and_the_shading_show_pythons_numbers(desk, gpt):
    prompt = "and then the other " * 20
    desk.fill("#prompt", prompt)
    settle(desk)
    ids = [gpt.classes.index(letter) for letter in prompt[-context_of(gpt) :]]
    logits, attention = predict(gpt, ids)
    for temperature in 0.3, 2:
        desk.fill("#temperature", str(temperature))
        shown = desk.locator("#probabilities li").all_text_contents()
        p = (logits / temperature).softmax(0)
        percents = [float(text[1:-1]) for text in shown]
        assert percents == pytest.approx(100 * p.topk(10).values, abs=0.51)
        letters = [text[0].replace("·", " ").replace("¶", "\n") for text in shown]
        theirs = p[[gpt.classes.index(letter) for letter in letters]]
        assert percents == pytest.approx(100 * theirs, abs=0.51)

    heads = desk.locator("#heads li").all()
    for head, weights in zip(heads, attention.flatten(0, 1), strict=True):
        shades = head.locator(".letters").evaluate(SHADES)
        assert shades == pytest.approx(weights / weights.max(), abs=0.006)
    expect(heads[-1]).to_contain_text("Block {}, head {}:".format(*attention.shape))


def test_the_keyboard_does_everything(desk):
    keys, status = desk.keyboard, desk.locator("#status")
    desk.focus("#prompt")
    keys.press("ControlOrMeta+a")
    keys.type("pins, and")
    assert text_of(desk) == "pins, and"
    keys.press("Tab")
    keys.press("ArrowRight")
    expect(desk.locator("#temperature-shown")).to_have_text("0.9")
    keys.press("Tab")
    keys.press("Enter")
    expect(desk.locator("#written")).not_to_be_empty()
    expect(desk.locator("#write")).to_be_focused()
    for key in "Tab", "Tab", "Space":
        keys.press(key)
    assert text_of(desk) == "pins, and"
    keys.press("Shift+Tab")
    keys.press("Enter")
    expect(status).to_contain_text("It wrote")
    assert len(text_of(desk)) == len("pins, and") + 1
    keys.press("Tab")
    keys.press("Tab")
    expect(desk.locator("#text")).to_be_focused()  # so that the arrows can scroll it


def test_it_stops_when_told_to_or_when_the_prompt_changes(desk):
    before = text_of(desk)
    desk.evaluate(WRITE_THEN, "stop")
    assert len(text_of(desk)) == len(before) + 1
    expect(desk.locator("#write")).to_have_text("Write")

    desk.evaluate(WRITE_THEN, "another")
    assert text_of(desk) == "another"
    expect(desk.locator("#heads .letters").first).to_have_text("another")


def test_an_empty_prompt_asks_for_a_letter(desk):
    for nothing in "", "字":
        desk.evaluate(WRITE_THEN, nothing)
        assert text_of(desk) == ""
        expect(desk.locator("#status")).to_contain_text("Type a letter")
        expect(desk.locator("#write")).to_be_disabled()
        expect(desk.locator("#writer li")).to_have_count(0)
        desk.fill("#prompt", "a")
        expect(desk.locator("#probabilities li")).to_have_count(10)


def test_the_prompt_stays_text_and_letters_outside_the_alphabet_are_named(
    page, tmp_path
):
    open_with(page, odd_gpt(6, 2, 1, 40, layers.ReLU()), tmp_path)
    markup = "<img/onerror=x><b>&gt;😀</b>"
    page.fill("#prompt", markup)
    assert text_of(page) == markup.replace("e", "")
    expect(page.locator("#heads .letters").first).to_have_text(markup.replace("e", ""))
    expect(page.locator("#writer img, #read *, #heads b")).to_have_count(0)

    for prompt, named in (
        ("aébé🙂", "“é” (U+00E9) and “🙂” (U+1F642)."),
        ("a\t\u200bb", "a tab and U+200B."),
        ("a1234567b", "“1”, “2”, “3”, “4”, “5” and 2 more."),
    ):
        page.fill("#prompt", prompt)
        expect(page.locator("#unknown")).to_contain_text(f"left out: {named}")
        assert text_of(page) == "ab"
    page.fill("#prompt", "ab")
    expect(page.locator("#unknown")).to_be_empty()


@pytest.mark.parametrize(
    ("marks", "read", "left_out"),
    [("'\"", "'a' \"b\"", ""), ("'’", "'a’ b", "201C 201D")],
)
def test_a_curly_quotation_mark_that_the_model_lacks_is_read_as_straight(
    page, tmp_path, marks, read, left_out
):
    model = odd_gpt(6, 2, 1, 40, layers.ReLU())
    model.classes = [*ODD_ALPHABET[:-2], *marks]
    open_with(page, model, tmp_path)
    page.fill("#prompt", "‘a’ “b”")
    assert text_of(page) == read
    assert re.findall(r"U\+(\w+)", page.text_content("#unknown")) == left_out.split()


def test_after_back_it_reads_the_controls_as_the_browser_refills_them(desk):
    desk.fill("#prompt", "my own")
    desk.fill("#temperature", "0.2")
    desk.goto("about:blank")
    held = []
    desk.route("**/site/menu.js", lambda route: held.append(route))
    desk.go_back(wait_until="commit")
    expect(desk.locator("#write")).to_be_enabled()  # before the page has loaded
    held[0].continue_()
    expect(desk.locator("#text")).to_have_text("my own")
    expect(desk.locator("#temperature-shown")).to_have_text("0.2")


def test_a_phone_shows_large_controls_the_newest_text_and_the_bars_at_once(phone):
    phone.goto("./write/")
    phone.fill("#prompt", "a long prompt " * 200)
    for _ in range(2):  # for the longest status
        phone.tap("#one-letter")
        settle(phone)
    phone.evaluate("scrollTo(0, 0)")
    controls = "#writer :is(button, input, textarea)"
    for part in phone.locator(f"#status, {controls}, #text, #probabilities").all():
        box = part.bounding_box()
        assert 0 < box["y"] < box["y"] + box["height"] <= 640
        assert 0 < box["x"] < box["x"] + box["width"] <= 360
    for control in phone.locator(controls).all():
        assert min(control.bounding_box()[side] for side in ("width", "height")) >= 44
    newest, text = (phone.locator(s).bounding_box() for s in ("#text p", "#text"))
    assert newest["y"] + newest["height"] <= text["y"] + text["height"]
    assert phone.evaluate("document.body.scrollWidth") == 360


def test_the_whole_page_downloads_under_three_megabytes(page, site, url):
    asked = set()
    page.on("request", lambda request: asked.add(request.url.removeprefix(url)))
    page.goto("./write/", wait_until="networkidle")
    expect(page.locator("#write")).to_be_enabled()
    assert f"models/{FILE}" in asked
    files = [site / name for name in asked if (site / name).is_file()]
    size = sum(file.stat().st_size for file in [*files, site / "write/index.html"])
    assert size < 3_000_000


def expect_a_visible_failure(phone, words):
    expect(phone.locator("#status")).to_contain_text(words)
    expect(phone.locator("#status")).to_be_in_viewport(ratio=1)
    expect(phone.locator("#write")).to_be_disabled()


def test_a_missing_or_damaged_file_is_reported_in_words(phone, site):
    whole = (site / "models" / FILE).read_bytes()
    for name, reply, words in (
        (FILE, {"status": 404}, "the server answered 404"),
        (FILE, {"body": whole[:-9000]}, "file is damaged"),
        (FILE, {"body": whole[:-4] + bytes(4)}, "file is damaged"),
        (FILE, {"body": whole.replace(b'\\"z\\"', b'\\"y\\"', 1)}, "file is damaged"),
        (FILE, {"body": "<html>Log in"}, "file is damaged"),
        ("write/writer.js", {"status": 404}, "scripts could not be run"),
        ("write/worker.js", {"status": 404}, "scripts could not be run"),
        ("attention.js", {"status": 404}, "scripts could not be run"),
    ):
        phone.route(f"**/{name}", lambda route, _, reply=reply: route.fulfill(**reply))
        phone.goto("./write/")
        expect_a_visible_failure(phone, words)
        phone.unroute_all()


def test_a_stalled_download_is_reported_and_may_still_arrive(phone):
    held = []
    phone.clock.install()
    phone.route(f"**/{FILE}", lambda route: held.append(route))
    with phone.expect_request(f"**/{FILE}"):
        phone.goto("./write/", wait_until="domcontentloaded")
    phone.clock.fast_forward(10_000)
    expect_a_visible_failure(phone, "has not arrived")
    phone.fill("#prompt", "typed meanwhile")
    held[0].continue_()
    expect(phone.locator("#text")).to_have_text("typed meanwhile")


def test_from_a_disk_it_says_how_to_serve_the_site(phone, site):
    phone.goto((site / "write/index.html").as_uri())
    expect(phone.get_by_text("python3 -m http.server")).to_be_visible()
    expect(phone.locator("#writer")).to_be_hidden()
