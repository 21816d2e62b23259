import json
import re
from urllib.parse import quote

import pytest
import torch
from playwright.sync_api import expect
from safetensors import safe_open

import scratchdl as sd
from tests.site.project import python

PATIENT = {"timeout": 90_000}
HAS_ADDRESS = "(address) => location.hash.slice(1) === address"
STALLED_DOWNLOAD = """async () => {
    const { loadData } = await import("../assets/lab/data.js");
    loadData("mnist").catch((error) => { document.title = error.message; });
}"""


def open_lab(page, address, status="Untrained"):
    page.goto(f"./lab/#{address}")
    wait_for(page, status)


def wait_for(page, status):
    expect(page.locator("#lab-status")).to_contain_text(status, **PATIENT)


def number(page, name):
    text = page.locator(f"#lab-{name}").text_content()
    return float(text.removesuffix("%").replace(",", ""))


def counts(site, name):
    with safe_open(site / "lab" / "data" / f"{name}.safetensors", "pt") as file:
        return json.loads(file.metadata()["about"])["counts"]


def test_it_opens_on_a_trained_network_that_fits_a_phone_and_loads_no_images(page):
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 640})
    open_lab(page, "", "Done")
    assert number(page, "accuracy") > 95
    loaded = [address.split("/")[-1] for address in requests if "lab/data/" in address]
    assert loaded == ["spirals.safetensors"]
    for part in ("train", "accuracy", "plane"):
        expect(page.locator(f"#lab-{part}")).to_be_in_viewport(ratio=1)


def test_one_press_trains_the_default_digit_network_past_92_percent(full_data, page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(reduced_motion="reduce")
    page.goto("./lab/#data=mnist")
    page.click("#lab-train")
    wait_for(page, "Done")
    assert number(page, "accuracy") > 92
    expect(page.locator("#lab-counts")).to_contain_text("10,000 images")
    expect(page.locator("#lab-diagnosis")).to_be_empty()
    for part in ("train", "accuracy", "steps", "answers"):
        expect(page.locator(f"#lab-{part}")).to_be_in_viewport(ratio=1)


def test_the_keyboard_trains_pauses_steps_and_resets(page):
    open_lab(page, "epochs=1000")
    untrained = number(page, "train-loss")
    page.focus("#lab-train")
    page.keyboard.press("Enter")
    expect(page.locator("#lab-steps")).not_to_have_text("0", **PATIENT)
    page.keyboard.press("Enter")
    wait_for(page, "Paused")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    # Training goes by whole epochs of 13 steps, so this is one step past a pause.
    page.wait_for_function("document.getElementById('lab-steps').textContent % 13 == 1")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    wait_for(page, "Untrained")
    assert (number(page, "steps"), number(page, "train-loss")) == (0, untrained)


def test_the_address_holds_the_settings(page):
    open_lab(page, "data=xor&lr=0.025&examples=3000")
    expect(page.locator("#lab-set-examples :checked")).to_have_text("All 400")
    page.get_by_label("Hidden layers").select_option("3")
    assert page.url.endswith("#data=xor&examples=3000&depth=3&lr=0.025")
    page.reload()
    expect(page.get_by_label("Learning rate")).to_have_value("0.025")
    expect(page.locator("#lab-layers tr")).to_have_count(4, **PATIENT)

    page.evaluate("location.hash = 'what-the-views-show'")
    expect(page.locator("#lab-set-data")).to_have_value("xor")
    page.get_by_role("link", name="Learning rate too high").click()
    expect(page.get_by_label("Learning rate")).to_have_value("10")
    page.click("#lab-train")
    wait_for(page, "Stopped")
    expect(page.locator("#lab-diagnosis")).to_contain_text("Lower the learning rate")
    expect(page.locator("#lab-download")).to_be_disabled()
    curve = page.locator("polyline.trainLoss").get_attribute("points").split()
    assert len(curve) > 2, "the loss should be seen to climb"
    expect(page.locator("#lab-layers")).not_to_contain_text("overflow")


@pytest.mark.parametrize("address", ["", "data=xor&epochs=2", "no-hidden-layer"])
def test_a_link_within_the_page_keeps_the_settings_and_the_run(page, address):
    open_lab(page, address, "Untrained" if address else "Done")
    page.click("#lab-reset")
    page.click("#lab-step")
    expect(page.locator("#lab-steps")).to_have_text("1")
    for link, heading in (".md-skip", "the-lab"), ("#speed .headerlink", "speed"):
        page.locator(link).press("Enter")
        expect(page.locator(f"#{heading}")).to_be_in_viewport()
        page.wait_for_function(HAS_ADDRESS, arg=address or heading)
        page.go_back()
        page.wait_for_function(HAS_ADDRESS, arg=address)
        page.wait_for_timeout(200)  # for a restart to show, if there were one
        assert number(page, "steps") == 1


def test_no_menu_discards_settings_for_good(page):
    open_lab(page, mine := "data=spirals&depth=3&lr=0.1")
    data = page.get_by_label("Data", exact=True)
    data.press("ArrowDown")
    expect(page).to_have_url(re.compile("#data=mnist$"))
    data.press("ArrowUp")
    assert page.url.endswith(mine)
    for menu in data, page.get_by_label("Preset"):
        menu.press("ArrowDown")
        expect(page.get_by_label("Hidden layers")).not_to_have_value("3")
        page.go_back()
        expect(page.get_by_label("Hidden layers")).to_have_value("3")
        assert page.url.endswith(mine)


def test_a_presets_link_works_when_it_is_already_in_the_address(page):
    open_lab(page, "vanishing")
    page.click("#lab-step")
    wait_for(page, "Paused")
    page.get_by_role("link", name="Vanishing gradient").click()
    wait_for(page, "Untrained")
    expect(page.locator("#lab-train")).to_be_in_viewport()


@pytest.mark.parametrize(("button", "data"), [("train", "xor"), ("step", "mnist")])
def test_on_a_phone_training_brings_the_result_into_view(page, button, data):
    page.set_viewport_size({"width": 360, "height": 640})
    open_lab(page, f"data={data}&epochs=1")
    page.get_by_label("Learning rate").evaluate("menu => menu.scrollIntoView()")
    picture = page.locator("#lab-plane" if data == "xor" else "#lab-answers")
    expect(picture).not_to_be_in_viewport()
    page.tap(f"#lab-{button}")
    expect(picture).to_be_in_viewport(ratio=1)
    bar = page.locator(".lab-bar").bounding_box()
    assert page.locator("#lab-accuracy").bounding_box()["y"] >= bar["y"] + bar["height"]


@pytest.mark.parametrize("way", ["reload", "go_back"])
def test_on_a_phone_coming_back_to_the_lab_shows_it(page, way):
    page.set_viewport_size({"width": 360, "height": 640})
    open_lab(page, "data=xor")
    page.get_by_label("Learning rate").evaluate("menu => menu.scrollIntoView()")
    expect(page.locator("#lab-plane")).not_to_be_in_viewport()
    if way == "go_back":
        page.goto("about:blank")
    getattr(page, way)()
    wait_for(page, "Untrained")
    expect(page.locator("#lab-train")).to_be_in_viewport(ratio=1)


def test_the_python_panel_never_shows_the_script_of_other_settings(page):
    held = []
    page.context.route("**/moons.*", lambda route: held.append(route))
    open_lab(page, "data=xor")
    page.click("#lab-copy")
    script = page.locator("#lab-python")
    expect(script).to_be_visible()
    with page.context.expect_event("request", lambda request: "moons." in request.url):
        page.get_by_label("Data", exact=True).select_option("moons")
    expect(script).to_be_hidden()
    held[0].continue_()
    expect(script).to_be_visible()
    expect(script).to_contain_text('make_points("moons"')


def test_a_bad_address_is_explained_and_stays_text(page):
    open_lab(page, "data=blobs")
    markup = "<img src=x onerror=alert(1)>"
    for address, words in {
        "width=1000000": "width must be a whole number from 1 to 128",
        "depth=1.5": "depth must be a whole number",
        "lr=": "lr must be a number from 0.00001 to 100",
        "lr=NaN": "not “NaN”",
        "data=constructor": "data must be one of blobs",
        f"loss={quote(markup)}": markup,
        f"{'x' * 5000}=1": f"There is no setting “{'x' * 40}…”",
        "scale=%E0%A4%A": "scale must be a number",
    }.items():
        open_lab(page, address)
        expect(page.locator("#lab-faults")).to_contain_text(words)
        expect(page.locator("#lab-faults *")).to_have_count(0)
        expect(page.get_by_label("Units in each")).to_have_value("16")


@pytest.mark.parametrize(
    "address",
    [
        "data=moons&epochs=3&loss=squared_error&activation=relu&scale=3&lr=0.1",
        "data=mnist&examples=400&epochs=1&width=16&dropout=0.2",
        "data=fashion&examples=400&epochs=1&width=8&activation=sigmoid&depth=2",
    ],
)
def test_the_downloaded_model_gives_all_that_the_page_shows(
    page, site, address, tmp_path
):
    open_lab(page, address)
    page.click("#lab-train")
    wait_for(page, "Done")
    with page.expect_download() as download:
        page.click("#lab-download")
    model = sd.load(download.value.path())

    name = address.split("&")[0].removeprefix("data=")
    if name == "moons":
        data = sd.make_points(name, 1400, seed=1)
        train, held_out, test = data[:400], data[400:900], data[900:]
    else:
        load = sd.load_mnist if name == "mnist" else sd.load_fashion_mnist
        data, test_set = load(sample=counts(site, name)[2] == 500)
        parts = (
            data[:400],
            data[-500:],
            test_set[:: len(test_set) // counts(site, name)[2]],
        )
        train, held_out, test = [((15 * X).round() / 15, y) for X, y in parts]
        names = [model.classes[j].split(" - ")[0] for j in model.predict(test[0][:25])]
        assert page.locator("#lab-answers b").all_text_contents() == names
    assert model.classes == data.classes

    confidence, answers = model(test[0]).max(dim=1)
    wrong = answers != test[1]
    right = 100 * (1 - wrong.float().mean().item())
    assert number(page, "accuracy") == pytest.approx(right, abs=0.11)
    for view, part in (("train-loss", train), ("held-out-loss", held_out)):
        loss = model.evaluate(*part)[0].item()
        assert number(page, view) == pytest.approx(loss, rel=0.006)
    if name != "moons":
        worst = test[1][(confidence * wrong).topk(3).indices]
        truths = [f"true: {data.classes[j].split(' - ')[0]}" for j in worst]
        assert page.locator("#lab-mistakes small").all_text_contents()[:3] == truths

    module = sd.to_torch(model).eval()
    logits = module(train[0])
    logits.backward(model.loss.forward(logits.detach(), train[1])[1])
    rows = page.locator("#lab-layers tr").all()
    linear = [i for i, layer in enumerate(module) if isinstance(layer, torch.nn.Linear)]
    for row, i in zip(rows, linear, strict=True):
        gradient, dead = row.locator("td").all_text_contents()
        size = module[i].weight.grad.square().mean().sqrt().item()
        assert float(gradient) == pytest.approx(size, rel=0.05)
        if dead:
            Z = module[: i + 1](train[0])
            (slopes,) = torch.autograd.grad(module[i + 1](Z).sum(), Z)
            share = (slopes < 0.01).all(dim=0).float().mean().item()
            assert float(dead[:-1]) == pytest.approx(100 * share, abs=0.51)
    sd.save(model, tmp_path / "again.safetensors")


def test_the_copied_scripts_run(page, reader_settings, tmp_path):
    scripts = []
    for address in ("data=xor&epochs=10", "data=mnist&examples=1000&epochs=3"):
        page.goto("about:blank")
        open_lab(page, address)
        page.click("#lab-copy")
        expect(page.locator("#lab-copied")).to_have_text("Copied.")
        scripts.append(page.evaluate("navigator.clipboard.readText()"))
    (tmp_path / "copied.py").write_text("\n".join(scripts), encoding="utf-8")
    backend = "module://announcing_backend"
    done = python("copied.py", cwd=tmp_path, MPLBACKEND=backend, **reader_settings)
    lines = done.stdout.splitlines()
    scores = [float(line[14:-1]) for line in lines if line.startswith("test accuracy")]
    assert len(scores) == 2 and min(scores) > 75
    assert lines.count("<figure>") == 3 and not done.stderr


def test_no_data_set_is_over_1_2_megabytes(site):
    sizes = [file.stat().st_size for file in (site / "lab" / "data").iterdir()]
    assert len(sizes) == 7 and max(sizes) <= 1_200_000


def test_a_failed_download_is_reported_and_tried_again(browser, url, site):
    whole = (site / "lab" / "data" / "xor.safetensors").read_bytes()
    replies = [
        lambda route: route.fulfill(status=404),
        lambda route: route.fulfill(body=whole[:5000]),
        lambda route: route.abort(),
        lambda route: route.fulfill(body=whole[:5000] + bytes(4) + whole[5004:]),
        lambda route: route.continue_(),
    ]
    with browser.new_context(base_url=url) as context:
        context.route("**/xor.*", lambda route: replies.pop(0)(route))
        page = context.new_page()
        open_lab(page, "data=xor&epochs=1", "XOR could not be loaded")
        for words in ("answered 404", "cut short", "connection failed", "damaged"):
            wait_for(page, words)
            page.click("#lab-train")
        wait_for(page, "Done")


@pytest.mark.parametrize("script", ["page.js", "charts.js", "worker.js", "run.js"])
def test_a_script_that_is_missing_or_hangs_is_reported(browser, url, script):
    held, pattern = [], f"**/assets/lab/{script}"
    with browser.new_context(base_url=url) as context:
        page = context.new_page()
        context.route(pattern, lambda route: route.fulfill(status=404))
        page.goto("./lab/#data=xor")
        expect(
            page.get_by_text(re.compile("could not be (run|loaded)"))
        ).to_be_visible()

        page.clock.install()
        context.route(pattern, lambda route: held.append(route))
        with context.expect_event("request", lambda request: script in request.url):
            page.reload(wait_until="domcontentloaded")
        page.clock.fast_forward(10_000)
        expect(page.get_by_text("has not arrived yet")).to_be_visible()
        held[0].continue_()
        wait_for(page, "Untrained")
        expect(page.get_by_text("has not arrived yet")).to_be_hidden()


def test_a_silent_download_shows_progress_and_is_given_up(page):
    unanswered = []
    page.context.route("**/mnist.*", lambda route: unanswered.append(route))
    page.clock.install()
    open_lab(page, "data=mnist", "Loading MNIST")
    expect(page.locator("#lab-progress")).to_be_visible()
    page.evaluate(STALLED_DOWNLOAD)  # in the page: a worker's clock can't be moved
    page.clock.fast_forward(16_000)
    expect(page).to_have_title("nothing arrived for 15 seconds")
