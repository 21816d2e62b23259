"""How the pages look and behave: on a phone, on paper, and under a keyboard."""

from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.site.project import PAGES

LAYOUT_FAULTS = Path(__file__).with_name("layout.js").read_text(encoding="utf-8")
OPEN_ALL = "document.querySelectorAll('article details').forEach(d => d.open = true)"
SETTLE = """async () => {
  await document.fonts.ready;
  for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
}"""
# Checking the contrast of every token in every listing would take most of the time.
ONE_TOKEN_OF_EACH_COLOUR = """() => {
  const seen = new Set();
  for (const token of document.querySelectorAll(".highlight span[class]:not(.row)")) {
    if (seen.has(token.className)) token.replaceWith(...token.childNodes);
    if (token.textContent.trim()) seen.add(token.className);
  }
  document.body.normalize();
}"""
COLOURS = """() => [...document.querySelectorAll("article *")].map((element) => {
  const { color, fill, stroke } = getComputedStyle(element);
  return `${element.tagName}.${element.classList} ${color} ${fill} ${stroke}`;
})"""
FOCUS = """() => {
  const element = document.activeElement;
  const shown = element.matches("input[type=radio]") ? element.parentElement : element;
  const { x, y, width, height } = shown.getBoundingClientRect();
  return {
    name: (element.ariaLabel || element.textContent).trim(),
    isInSight: shown.contains(document.elementFromPoint(x + width / 2, y + height / 2)),
    isInMenu: Boolean(element.closest(".md-sidebar--primary")),
    isInArticle: Boolean(element.closest("article")),
  };
}"""
NOTE_LEAVING = """() => {
  window.leftFor = [];
  navigation.onnavigate = (event) => {
    if (event.destination.sameDocument) return;
    leftFor.push(event.destination.url);
    event.preventDefault();
  };
}"""
NO_TRANSITIONS = "*, ::before, ::after { transition: none !important; }"


def serious_faults(page, **options):
    short_report = {"resultTypes": ["violations"], "selectors": False}
    results = Axe().run(page, "article", short_report | options)
    return [
        (fault["id"], [node["html"][:150] for node in fault["nodes"][:3]])
        for fault in results.response["violations"]
        if fault["impact"] in ("serious", "critical")
    ]


def layout_faults(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    page.evaluate(SETTLE)
    return [f"at {width} px, {fault}" for fault in page.evaluate(LAYOUT_FAULTS)]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_can_be_read_on_any_screen_and_on_paper(page, name):
    """One test, since loading a page is most of the cost."""
    page.goto(f"./{name}", wait_until="networkidle")
    page.add_style_tag(content=NO_TRANSITIONS)
    page.evaluate(OPEN_ALL)
    faults = layout_faults(page, 1280) + layout_faults(page, 390)
    page.evaluate(ONE_TOKEN_OF_EACH_COLOUR)
    faults += serious_faults(page)

    page.emulate_media(media="print")
    from_light = page.evaluate(COLOURS)
    page.evaluate("document.body.dataset.mdColorScheme = 'slate'")
    faults += sorted(set(page.evaluate(COLOURS)) - set(from_light))[:5]

    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 1280, "height": 900})
    faults += serious_faults(page, runOnly=["color-contrast", "link-in-text-block"])
    assert not faults, "\n".join(map(str, faults))


@pytest.mark.parametrize(("scheme", "theme"), [("light", "default"), ("dark", "slate")])
def test_the_theme_follows_the_readers_setting(page, scheme, theme):
    page.emulate_media(color_scheme=scheme)
    page.goto("./")
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", theme)


@pytest.mark.parametrize(
    "name", ["lab/", "draw/", "write/", "generate/", "tutorials/mlp/"]
)
def test_typing_outside_a_field_neither_turns_the_page_nor_searches(page, name):
    page.goto(f"./{name}")
    page.evaluate(NOTE_LEAVING)
    search = page.get_by_role("textbox", name="Search")
    page.keyboard.type("once upon a time, far west.")
    assert page.evaluate("leftFor") == []
    expect(search).not_to_be_focused()
    page.keyboard.type("/pins")
    expect(search).to_have_value("pins")


def press(page, key):
    """Where the focus is after this key. It must be in sight."""
    page.keyboard.press(key)
    page.evaluate(SETTLE)
    focus = page.evaluate(FOCUS)
    assert focus["isInSight"], focus
    return focus


def tab_to(page, name, key="Tab"):
    assert any(press(page, key)["name"] == name for _ in range(40)), name


@pytest.mark.parametrize("width", [390, 800, 1100])
def test_the_keyboard_works_the_folded_menu_and_meets_nothing_hidden(page, url, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("./reference/files/")
    page.add_style_tag(content=NO_TRANSITIONS)
    while not (focus := press(page, "Tab"))["isInArticle"]:
        assert not focus["isInMenu"]

    opener = page.get_by_role("button", name="Menu")
    opener.focus()
    assert press(page, "Enter")["isInMenu"]
    expect(opener).to_have_attribute("aria-expanded", "true")
    assert press(page, "Escape")["name"] == "Menu"
    assert press(page, "Space")["name"] == "Reference"  # the way back from this section
    press(page, "Enter")
    tab_to(page, "About")
    press(page, "Enter")
    tab_to(page, "Credits")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{url}about/credits/")
