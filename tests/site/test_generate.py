"""The page that generates a digit: its pictures against Python's, and its controls."""

import ast
import json
import math
import re

import pytest
import torch
from playwright.sync_api import expect

import scratchdl as sd
from tests.site.project import DOCS

FILE = "digit-flow.safetensors"
NOISE = """async (seed) => {
    const { noiseOf } = await import("../assets/generate/flow.js");
    return [...noiseOf(seed)];
}"""
PATH = """async ([noise, settings]) => {
    const { download } = await import("../assets/engine/download.js");
    const { load } = await import("../assets/engine/load.js");
    const { path } = await import("../assets/generate/flow.js");
    const network = await download("digit-flow", load);
    const moments = [...path(network, Float32Array.from(noise), settings)];
    return JSON.stringify(moments.map(({ x }) => [...x]));
}"""
INK = """(canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, 28);
    return JSON.stringify([...data.filter((_, i) => i % 4 === 3)]);
}"""


@pytest.fixture(scope="module")
def python_path(site):
    """The tutorial's own `path`, on the network that it published."""
    tree = ast.parse((DOCS / "tutorials" / "flow.py").read_text(encoding="utf-8"))
    tree.body = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    names = {"math": math, "torch": torch, "sd": sd}
    exec(compile(tree, "flow.py", "exec"), names)
    network = sd.load(site / "models" / FILE)

    def path(noise, digit, count, guidance):
        start = torch.tensor([noise]), torch.tensor([digit])
        return names["path"](network, *start, guidance, count)[:, 0]

    return path


@pytest.fixture
def desk(page):
    page.emulate_media(reduced_motion="reduce")  # so that nothing waits
    page.goto("./generate/")
    expect(page.locator("#again")).to_be_enabled(timeout=30_000)
    return page


def ink(page, name):
    return torch.tensor(json.loads(page.locator(name).evaluate(INK))).view(28, -1) / 255


def assert_drawn(page, name, frames):
    expected = torch.cat([*((frames + 1) / 2).clamp(0, 1).view(-1, 28, 28)], dim=1)
    torch.testing.assert_close(ink(page, name), expected, atol=1 / 255, rtol=0)


def assert_shows(page, python_path, digit=3, count=20, guidance=3, seed=1):
    """The controls, the status and the picture all agree. Gives Python's path."""
    words = rf"Digit {digit} from noise {seed}: {count} sampling steps?, guidance "
    status = re.compile(rf"{words}{guidance}\.$")
    expect(page.locator("#status")).to_have_text(status, timeout=30_000)
    expect(page.get_by_role("radio", name=str(digit))).to_be_checked()
    for name, value in ("count", count), ("guidance", guidance):
        assert float(page.input_value(f"#{name}")) == value
        assert float(page.text_content(f"#{name}-shown")) == value
    frames = python_path(page.evaluate(NOISE, seed), digit, count, guidance)
    assert_drawn(page, "#now", frames[-1])
    return frames


def choose(page, digit, count, guidance):
    page.get_by_role("radio", name=str(digit)).check()
    page.fill("#count", str(count))
    page.fill("#guidance", str(guidance))


def test_every_moment_of_a_path_matches_pythons(desk, python_path):
    noise = torch.randn(784, generator=torch.Generator().manual_seed(0)).tolist()
    for digit, count, guidance in (0, 1, 1), (9, 7, 0), (4, 20, 3), (7, 40, 6):
        settings = {"digit": digit, "count": count, "guidance": guidance}
        theirs = torch.tensor(json.loads(desk.evaluate(PATH, [noise, settings])))
        expected = python_path(noise, **settings)[1:]
        torch.testing.assert_close(theirs, expected, atol=1e-3, rtol=0)


def test_the_noise_is_standard_normal_and_new_for_each_seed(desk):
    noise = torch.tensor([desk.evaluate(NOISE, seed) for seed in range(1, 6)])
    assert abs(noise.mean()) < 0.06 and abs(noise.std() - 1) < 0.05
    assert (noise.corrcoef() - torch.eye(5)).abs().max() < 0.15


def test_the_pictures_show_what_the_controls_ask_for(desk, python_path):
    frames = assert_shows(desk, python_path)
    assert_drawn(desk, "#strip", frames[::4])
    assert_drawn(desk, "#guess", frames[-1])

    choose(desk, 8, 1, 1.5)
    desk.click("#new-noise")
    frames = assert_shows(desk, python_path, 8, 1, 1.5, seed=2)
    assert_drawn(desk, "#strip", frames[[0, 1, 1, 1, 1, 1]])


def test_the_digit_forms_little_by_little_and_a_change_starts_it_again(
    desk, python_path
):
    frames = assert_shows(desk, python_path)
    desk.emulate_media(reduced_motion="no-preference")
    desk.clock.install(time=0)
    desk.clock.pause_at(3600)
    desk.click("#again")
    assert_drawn(desk, "#now", frames[0])
    desk.clock.run_for(840)  # ten and a half pauses
    expect(desk.locator("#status")).to_have_text("Drawing…")
    assert_drawn(desk, "#now", frames[10])
    assert_drawn(desk, "#guess", frames[9] + 11 * (frames[10] - frames[9]))

    choose(desk, 6, 2, 3)
    desk.clock.run_for(5000)
    assert_shows(desk, python_path, 6, 2)


def test_the_keyboard_does_everything(desk, python_path):
    desk.get_by_role("radio", name="3").focus()
    for key in "ArrowRight", "Tab", "ArrowLeft", "Tab", "ArrowRight", "Tab", "Enter":
        desk.keyboard.press(key)
    assert_shows(desk, python_path, 4, 19, 3.5, seed=2)
    expect(desk.locator("#new-noise")).to_be_focused()
    desk.keyboard.press("Tab")
    desk.evaluate("document.querySelector('#status').textContent = ''")
    desk.keyboard.press("Space")
    assert_shows(desk, python_path, 4, 19, 3.5, seed=2)


def test_after_back_and_reload_the_picture_agrees_with_the_controls(desk, python_path):
    choose(desk, 7, 5, 1.5)
    desk.click("#new-noise")
    desk.goto("about:blank")
    held = []
    desk.route("**/site/menu.js", lambda route: held.append(route))
    desk.go_back(wait_until="commit")
    expect(desk.locator("#again")).to_be_enabled(timeout=30_000)  # before it has loaded
    held[0].continue_()
    assert_shows(desk, python_path, 7, 5, 1.5, seed=2)

    desk.unroute_all()
    desk.reload()  # some browsers then refill the controls, and some reset them
    digit, count, guidance = (
        json.loads(desk.input_value(control))
        for control in ("[name=digit]:checked", "#count", "#guidance")
    )
    assert_shows(desk, python_path, digit, count, guidance, seed=2)


def test_a_phone_shows_the_pictures_and_large_controls_at_once(phone, python_path):
    phone.goto("./generate/")
    phone.fill("#guidance", "5.5")  # for the longest status
    phone.get_by_role("radio", name="0").tap()
    assert_shows(phone, python_path, digit=0, guidance=5.5)
    phone.evaluate("scrollTo(0, 0)")
    controls = "#generator :is(button, input)"
    for part in phone.locator(f"#status, #now, #guess, {controls}").all():
        box = part.bounding_box()
        assert 0 < box["y"] < box["y"] + box["height"] <= 640
        assert 0 < box["x"] < box["x"] + box["width"] <= 360
    for control in phone.locator(controls).all():
        assert min(control.bounding_box()[side] for side in ("width", "height")) >= 44
    assert phone.evaluate("document.body.scrollWidth") == 360


def test_the_whole_page_downloads_under_three_megabytes(page, site, url):
    asked = set()
    page.on("request", lambda request: asked.add(request.url.removeprefix(url)))
    page.goto("./generate/", wait_until="networkidle")
    expect(page.locator("#again")).to_be_enabled(timeout=30_000)
    assert f"models/{FILE}" in asked
    files = [site / name for name in asked if (site / name).is_file()]
    size = sum(file.stat().st_size for file in [*files, site / "generate/index.html"])
    assert size < 3_000_000


def expect_a_visible_failure(phone, words):
    expect(phone.locator("#status")).to_contain_text(words, timeout=30_000)
    expect(phone.locator("#status")).to_be_in_viewport(ratio=1)
    expect(phone.locator("#new-noise")).to_be_disabled()


def test_a_missing_or_damaged_file_is_reported_in_words(phone, site):
    whole = (site / "models" / FILE).read_bytes()
    for name, reply, words in (
        (FILE, {"status": 404}, "the server answered 404"),
        (FILE, {"body": whole[:-9000]}, "file is damaged"),
        (FILE, {"body": whole[:-4] + b"junk"}, "file is damaged"),
        (FILE, {"body": "<html>Log in"}, "file is damaged"),
        ("generate/flow.js", {"status": 404}, "scripts could not be run"),
    ):
        phone.route(f"**/{name}", lambda route, _, reply=reply: route.fulfill(**reply))
        phone.goto("./generate/")
        expect_a_visible_failure(phone, words)
        phone.unroute_all()


def test_a_stalled_download_is_reported_and_may_still_arrive(phone, python_path):
    held = []
    phone.clock.install()
    phone.route(f"**/{FILE}", lambda route: held.append(route))
    with phone.expect_request(f"**/{FILE}"):
        phone.goto("./generate/", wait_until="domcontentloaded")
    phone.clock.fast_forward(10_000)
    expect_a_visible_failure(phone, "has not arrived")
    choose(phone, 5, 2, 1)
    expect(phone.locator("#count-shown")).to_have_text("2")
    held[0].continue_()
    assert_shows(phone, python_path, 5, 2, 1)


def test_from_a_disk_it_says_how_to_serve_the_site(phone, site):
    phone.goto((site / "generate/index.html").as_uri())
    expect(phone.get_by_text("python3 -m http.server")).to_be_visible()
    expect(phone.locator("#generator")).to_be_hidden()
