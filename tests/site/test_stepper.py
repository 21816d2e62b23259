import json
import re

import pytest
import torch
from playwright.sync_api import expect

import scratchdl as sd

PAGE = "./tutorials/mlp/"
PARAMETERS = "W1", "b1", "W2", "b2"
SLOTS = """(root) => [...root.querySelectorAll("[data-value]")]
    .map((slot) => [slot.dataset.value, slot.textContent])"""
EVERY_STEP = f"""(stepper) => {{
    const [slider, found] = [stepper.querySelector("[type=range]"), []];
    for (let step = 1; step <= slider.max; step++) {{
        slider.value = step;
        slider.dispatchEvent(new Event("input"));
        found.push(...({SLOTS})(stepper.querySelector(".panel")));
    }}
    return found;
}}"""


def places(name):
    return [f"{name}_{p}" for p in ((11, 12, 21, 22) if "W" in name else (1, 2))]


def by_autograd(given):
    """Every number of the worked example, by the name that the page gives it."""

    def forward(W1, b1, W2, b2):
        Z1 = X @ W1.view(2, 2).T + b1
        A1 = Z1.sigmoid()
        Z2 = A1 @ W2.view(2, 2).T + b2
        A2 = Z2.sigmoid()
        tensors = {"W1": W1, "b1": b1, "W2": W2, "b2": b2}
        tensors |= {"Z1": Z1, "A1": A1, "Z2": Z2, "A2": A2}
        return tensors, sd.squared_error(A2[None], Y[None])

    X, Y, *parameters = (
        torch.tensor([float(given[p]) for p in places(name)], requires_grad=True)
        for name in ("X", "Y", *PARAMETERS)
    )
    tensors, loss = forward(*parameters)
    gradients = torch.autograd.grad(loss, [*tensors.values()])
    stepped = (p - given["lr"] * g for p, g in zip(parameters, gradients, strict=False))
    after, new_loss = forward(*stepped)
    numbers = given | {"L": loss.item(), "newL": new_loss.item()}
    for name, gradient in zip(tensors, gradients, strict=True):
        for prefix, tensor in (
            ("", tensors[name]),
            ("d", gradient),
            ("new", after[name]),
        ):
            numbers |= dict(zip(places(prefix + name), tensor.tolist(), strict=True))
    return numbers


def value(text):
    return float(text.strip("()").replace("−", "-"))


def assert_right(slots, given, decimals=4):
    expected = by_autograd(given)
    for name, text in slots:
        wanted = pytest.approx(expected[name], abs=0.52 * 10**-decimals)
        assert value(text) == wanted, name


def given_on(page):
    return json.loads(page.locator("#worked-given").text_content())


@pytest.fixture
def stepper(page):
    page.goto(PAGE)
    expect(page.locator("#worked")).to_be_hidden()
    return page.locator("#stepper")


def test_without_javascript_the_worked_example_is_whole_and_right(browser, url):
    with browser.new_context(base_url=url, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(PAGE)
        expect(page.locator("#worked")).to_be_visible()
        sums = page.locator("#worked .stage").all()
        slots = [slot for stage in sums for slot in stage.evaluate(SLOTS)]
        assert_right(slots, given_on(page))
        assert_right(page.locator("#worked svg").evaluate(SLOTS), given_on(page), 3)
        shown = dict(slots)
        assert all(
            f"d{place}" in shown for name in PARAMETERS for place in places(name)
        )
        assert value(shown["newL"]) < value(shown["L"])
        nudged = page.locator("#worked .nudge-result b").all_text_contents()
        assert nudged == [shown["dW1_11"]] * 2


def test_every_step_is_right_before_and_after_a_change(page, stepper):
    given = given_on(page)
    slots = stepper.evaluate(EVERY_STEP)
    assert slots == page.locator("#worked").evaluate(
        f"(w) => [...w.querySelectorAll('.stage')].flatMap({SLOTS})"
    )

    stepper.get_by_text("Change the numbers").click()
    for name, number in {"X_2": -2.5, "W1_21": 1.25, "b2_1": -3, "lr": 0.7}.items():
        stepper.locator(f"[name={name}]").fill(str(number))
        given[name] = number
    assert_right(stepper.evaluate(EVERY_STEP), given)
    stepper.get_by_role("slider").fill("29")  # the last gradient
    assert_right(stepper.locator("svg").evaluate(SLOTS), given, 3)

    for name in (place for tensor in PARAMETERS for place in places(tensor)):
        stepper.get_by_label("Parameter to nudge").select_option(name)
        stepper.get_by_role("button", name="Nudge").click()
        shown = map(value, stepper.locator(".nudge-result b").all_text_contents())
        wanted = by_autograd(given)[f"d{name}"]
        assert [*shown] == pytest.approx([wanted, wanted], abs=1e-4)

    stepper.locator("[name=X_1]").fill("1e9")
    expect(stepper.get_by_role("alert")).to_contain_text("from -100 to 100")
    assert_right(stepper.evaluate(EVERY_STEP), given)


@pytest.mark.parametrize(
    ("name", "typed"), [("X_1", "255"), ("lr", "2e3"), ("b1_2", "")]
)
def test_a_refused_number_leaves_the_one_before_it(page, stepper, name, typed):
    given, field = given_on(page), stepper.locator(f"[name={name}]")
    stepper.get_by_text("Change the numbers").click()
    field.clear()
    field.press_sequentially(typed)  # whose beginning is allowed
    expect(stepper.get_by_role("alert")).to_contain_text(f"stays {given[name]:g}.")
    assert_right(stepper.evaluate(EVERY_STEP), given)
    field.blur()
    assert float(field.input_value()) == given[name]


def test_after_back_the_sums_use_the_numbers_in_the_fields(page, stepper):
    given = given_on(page) | {"W1_11": 2.5}
    stepper.get_by_text("Change the numbers").click()
    stepper.locator("[name=W1_11]").fill("2.5")
    stepper.get_by_role("slider").fill("7")
    page.goto("about:blank")
    page.go_back()
    expect(stepper.locator("[name=W1_11]")).to_have_value("2.5")
    expect(stepper).to_contain_text("7 of 31")
    assert_right(stepper.evaluate(EVERY_STEP), given)


def test_a_script_that_is_missing_cut_short_or_hangs_is_reported(browser, url, site):
    whole = (site / "assets/stepper/page.js").read_text(encoding="utf-8")
    with browser.new_context(base_url=url) as context:
        page, held = context.new_page(), []
        notice = page.get_by_text("controls have not loaded")
        page.route("**/stepper/page.js", lambda route: held.append(route))
        for reply, works in (
            ({"status": 404}, False),
            ({"body": whole[:-20]}, False),
            ({"body": whole.rpartition("\n\n")[0]}, False),  # which raises no error
            ({"body": whole}, True),
        ):
            with page.expect_request("**/stepper/page.js"):
                page.goto(PAGE, wait_until="commit")
            expect(notice).to_be_visible()
            held.pop().fulfill(content_type="text/javascript", **reply)
            page.wait_for_load_state()
            expect(notice).to_be_visible(visible=not works)


def test_the_keyboard_goes_round_and_print_gets_the_static_version(page, stepper):
    def lit(kind):
        parts = stepper.locator(f"g.{kind}").all()
        return {part.get_attribute("data-part") for part in parts}

    stepper.get_by_role("button", name="Next").focus()
    for _ in range(20):
        page.keyboard.press("Enter")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    expect(stepper).to_contain_text("two routes")
    assert (lit("gives"), lit("uses")) == ({"A1_1"}, {"Z2_1", "Z2_2", "W2_11", "W2_21"})
    expect(stepper.locator("path.uses")).to_have_count(2)
    expect(stepper.locator("svg [data-value=dA1_2]")).to_be_empty()

    stepper.get_by_role("slider").press("End")
    expect(stepper).to_contain_text("The loss fell")
    stepper.get_by_role("button", name="Again").press("Enter")
    expect(stepper).to_contain_text(re.compile(r"(?<!\d)1 of 31"))
    loss = value(dict(stepper.evaluate(EVERY_STEP))["L"])
    assert loss == pytest.approx(by_autograd(given_on(page))["newL"], abs=1e-4)

    page.emulate_media(media="print")
    expect(stepper).to_be_hidden()
    expect(page.locator("#worked")).to_be_visible()
