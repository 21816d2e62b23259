import json

import pytest
import torch
from playwright.sync_api import expect
from safetensors.torch import load_file

import scratchdl as sd
from tests.handwriting.paths import PATHS, STYLES

CLASSIFY = """async (images) => {
    const { classify } = await import("../assets/draw/network.js");
    const model = await (await import("../assets/draw/files.js")).fetchModel();
    return JSON.stringify(images.map((pixels) => {
        const x = new Float32Array(pixels);
        const { probabilities, maps, evidence } = classify(model, x);
        return [probabilities, ...maps.map((m) => m.data), evidence].map((v) => [...v]);
    }));
}"""
READ = """async (drawings) => {
    const { classify } = await import("../assets/draw/network.js");
    const { toPixels } = await import("../assets/draw/strokes.js");
    const model = await (await import("../assets/draw/files.js")).fetchModel();
    return drawings.map((strokes) => classify(model, toPixels(strokes)).answer);
}"""
PICTURES = "all => all.map((canvas) => canvas.toDataURL())"
RING = [PATHS[0][0][::2] + PATHS[0][0][:1]]  # a 0 in few moves, for speed
PHONES = [(390, 664), (375, 667), (360, 640)]


@pytest.fixture
def pad(page):
    page.goto("./draw/")
    expect(page.locator("#answer")).to_contain_text("Now draw your own.")
    return page


def on_screen(pad, strokes, size=0.7, margin=0.15):
    box = pad.locator("#pad").bounding_box()
    left, top = (box[axis] + margin * box["width"] for axis in "xy")
    side = size * box["width"]
    return [[(left + side * x, top + side * y) for x, y in s] for s in strokes]


def draw(pad, strokes, *place):
    for first, *rest in on_screen(pad, strokes, *place):
        pad.mouse.move(*first)
        pad.mouse.down()
        for point in rest:
            pad.mouse.move(*point)
        pad.mouse.up()


def pictures(pad):
    return pad.locator("figure canvas").evaluate_all(PICTURES)


def touch(device, kind, *fingers):
    points = [{"x": x, "y": y, "id": number} for number, (x, y) in fingers]
    device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def swipe(device, points, *resting):
    for index, point in enumerate(points):
        touch(device, "touchMove" if index else "touchStart", *resting, (1, point))
    touch(device, "touchEnd")


def test_it_opens_with_an_example_that_the_first_stroke_replaces(full_data, pad):
    expect(pad.locator("#answer")).to_contain_text("It reads 7.")
    example = pictures(pad)
    draw(pad, PATHS[1])
    expect(pad.locator("#answer")).to_have_text("It reads 1.")
    drawn = pictures(pad)
    pad.click("#clear")
    assert all(
        len({*three}) == 3 for three in zip(example, drawn, pictures(pad), strict=True)
    )


def test_every_digit_and_style_is_read_large_or_small(full_data, pad):
    digits, drawings = zip(*PATHS.items(), *STYLES.values(), strict=True)
    for place in (0.7, 0.15), (0.25, 0.03):
        placed = [on_screen(pad, strokes, *place) for strokes in drawings]
        assert pad.evaluate(READ, placed) == list(digits)
        pad.click("#clear")
        draw(pad, PATHS[4], *place)
        expect(pad.locator("#answer")).to_have_text("It reads 4.")


def test_a_stray_dot_changes_nothing_and_a_lone_one_is_no_digit(pad):
    pad.click("#pad")
    expect(pad.locator("#answer")).to_contain_text("only a dot")
    pad.click("#clear")
    draw(pad, PATHS[4], 0.5, 0.4)
    before = pictures(pad)
    draw(pad, [[(0, 0)], [(0, 1), (0.02, 1.02)]], 0.9, 0.03)
    assert pictures(pad) == before


def test_undo_takes_back_a_stroke_or_a_clear(pad):
    expect(pad.locator("#undo")).to_be_disabled()
    draw(pad, PATHS[4][:1])
    first = pictures(pad)
    draw(pad, PATHS[4][1:])
    both = pictures(pad)
    pad.click("#clear")
    for wanted in both, first:
        assert pictures(pad) != wanted
        pad.click("#undo")
        assert pictures(pad) == wanted
    pad.click("#undo")
    expect(pad.locator("#answer")).to_have_text("Draw a digit.")
    expect(pad.locator("#undo")).to_be_disabled()


def test_a_pen_draws_too(pad):
    device = pad.context.new_cdp_session(pad)
    for index, (x, y) in enumerate(on_screen(pad, RING)[0]):
        event = {"type": "mouseMoved" if index else "mousePressed", "x": x, "y": y}
        pen = {"pointerType": "pen", "button": "left", "buttons": 1}
        device.send("Input.dispatchMouseEvent", event | pen)
    expect(pad.locator("#answer")).to_have_text("It reads 0.")


def test_a_finger_draws_and_no_tap_after_it_is_lost(phone):
    phone.goto("./draw/")
    expect(phone.locator("#clear")).to_be_enabled()
    phone.locator("#clear").scroll_into_view_if_needed()
    device, answer = phone.context.new_cdp_session(phone), phone.locator("#answer")
    box = phone.locator("#clear").bounding_box()
    for _ in range(5):
        swipe(device, on_screen(phone, [[(0.5, y / 5) for y in range(6)]])[0])
        expect(answer).to_contain_text("It reads")
        swipe(device, [(box["x"] + 20, box["y"] + 20)])
        expect(answer).to_have_text("Draw a digit.")

    for resting in (300, 100), on_screen(phone, [[(0, 0)]], 1, 0.05)[0][0]:
        phone.reload()
        expect(phone.locator("#clear")).to_be_enabled()
        touch(device, "touchStart", (0, resting))
        swipe(device, on_screen(phone, RING)[0], (0, resting))
        expect(answer).to_have_text("It reads 0.")


def test_a_phone_shows_the_answer_the_pad_and_large_buttons_at_once(full_data, phone):
    phone.goto("./draw/")
    phone.tap("#next")  # the longest answer
    for width, height in PHONES:
        phone.set_viewport_size({"width": width, "height": height})
        for part in phone.locator("#answer, #pad, #draw button").all():
            box = part.bounding_box()
            assert 0 < box["y"] < box["y"] + box["height"] <= height
            assert 0 < box["x"] < box["x"] + box["width"] <= width
        for button in phone.locator("#draw button").all():
            assert (
                min(button.bounding_box()[side] for side in ("width", "height")) >= 44
            )


def test_the_keyboard_steps_through_test_digits_some_wrong(pad, site, handwriting):
    digits = load_file(site / "models" / "test-digits.safetensors")
    expect(pad.locator("#next")).to_be_enabled()
    pad.focus("#next")
    verdicts = []
    for image, label in zip(digits["images"][:5] / 255, digits["labels"], strict=False):
        pad.keyboard.press("Enter")
        expect(pad.locator("#answer")).to_contain_text(f"is labelled {label}.")
        verdicts.append("Right" in pad.inner_text("#answer"))
        shown = pad.locator("#probabilities small").all_inner_texts()
        percents = [float(text.removesuffix("%")) for text in shown]
        assert percents == pytest.approx(100 * handwriting(image[None])[0], abs=0.51)
    assert verdicts == [True, True, True, True, False]
    pad.keyboard.press("Shift+Tab")
    pad.keyboard.press("Space")
    expect(pad.locator("#answer")).to_contain_text("test digit 4 ")


def test_javascript_and_torch_agree(pad, handwriting, mnist):
    digits = mnist[1].images[:8]
    # The noise leaves no ties in a pooling window, which rounding would break.
    noise = torch.rand(digits.shape, generator=torch.Generator().manual_seed(0))
    images = (digits + 0.1 * noise).requires_grad_()
    results = json.loads(pad.evaluate(CLASSIFY, images.flatten(1).tolist()))
    actual = [torch.tensor(part).float() for part in zip(*results, strict=True)]

    twin = sd.to_torch(handwriting).eval()
    best, second = twin(images).topk(2).values.T
    (gradient,) = torch.autograd.grad((best - second).sum(), images)
    expected = (
        twin(images).softmax(1),
        twin[:4](images),
        twin[:8](images),
        gradient * images,
    )
    expected = [part.flatten(1) for part in expected]
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


def test_only_this_page_loads_the_weights(page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for name, loads in ("", False), ("draw/", True):
        page.goto(f"./{name}", wait_until="networkidle")
        assert any("handwriting.safetensors" in url for url in requests) == loads


def expect_a_visible_failure(phone, words):
    expect(phone.locator("#answer")).to_contain_text(words)
    expect(phone.locator("#answer")).to_be_in_viewport(ratio=1)
    expect(phone.locator("#clear")).to_be_disabled()
    expect(phone.locator("#clear")).to_have_css("opacity", "0.4")


def test_a_missing_or_damaged_file_is_reported_in_words(phone, site):
    whole = (site / "models" / "handwriting.safetensors").read_bytes()
    for name, reply, words in (
        ("handwriting.safetensors", {"status": 404}, "the server answered 404"),
        ("handwriting.safetensors", {"body": whole[:9000]}, "file is damaged"),
        ("handwriting.safetensors", {"body": whole[:-4] + bytes(4)}, "file is damaged"),
        ("handwriting.safetensors", {"body": "<html>Log in"}, "file is damaged"),
        ("pooling.js", {"status": 404}, "scripts could not be run"),
    ):
        phone.route(f"**/{name}", lambda route, _, reply=reply: route.fulfill(**reply))
        phone.goto("./draw/")
        expect_a_visible_failure(phone, words)
        phone.unroute_all()


@pytest.mark.parametrize("name", ["handwriting.safetensors", "draw/page.js"])
def test_a_stalled_download_is_reported_and_may_still_arrive(phone, name):
    held = []
    phone.clock.install()
    phone.route(f"**/{name}", lambda route: held.append(route))
    with phone.expect_request(f"**/{name}"):
        phone.goto("./draw/", wait_until="domcontentloaded")
    phone.clock.fast_forward(10_000)
    expect_a_visible_failure(phone, "has not arrived")
    held[0].continue_()
    expect(phone.locator("#answer")).to_contain_text("Now draw your own.")


@pytest.mark.parametrize("words", ["the connection failed", "the file is damaged"])
def test_without_the_test_digits_one_can_still_draw(phone, site, words):
    body = bytearray((site / "models" / "test-digits.safetensors").read_bytes())
    body[len(body) // 2] ^= 1
    phone.route(
        "**/test-digits.*",
        lambda route: (
            route.fulfill(body=bytes(body)) if "damaged" in words else route.abort()
        ),
    )
    phone.goto("./draw/")
    expect(phone.locator("#test-note")).to_contain_text(words)
    expect(phone.locator("#next")).to_be_disabled()
    draw(phone, RING)
    expect(phone.locator("#answer")).to_have_text("It reads 0.")
