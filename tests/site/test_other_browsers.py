"""A short walk through the site in Firefox and in WebKit, which is Safari's engine."""

import os
import re
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from tests.handwriting.paths import PATHS
from tests.site.project import DOCS, ROOT

# Safari has the first two only since 17.2 and 17.4, and the last only with its prefix.
TOO_NEW = r"\.reset\(\)|checkVisibility|(?<!-webkit-user-select: none;) user-select"
BOXES = """return [...document.querySelectorAll(arguments[0])].map((element) =>
  [...element.children].map((child) => child.getBoundingClientRect().toJSON()))"""

HAT_GAPS = """return [...document.querySelectorAll("p msqrt mover > mo")].map((hat) => {
  const root = hat.closest("msqrt");
  const gap = hat.getBoundingClientRect().top - root.getBoundingClientRect().top;
  return gap / parseFloat(getComputedStyle(root).fontSize);
})"""


def program(name):
    folders = f"{ROOT / '.cache/tools/bin'}{os.pathsep}{os.environ['PATH']}"
    return shutil.which(name, path=folders) or pytest.skip(f"needs {name} on PATH")


@pytest.fixture
def firefox(tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference(
        "network.dns.disabled", True
    )  # so it reaches only our server
    options.set_preference("network.proxy.type", 0)
    # As root it refuses a home that is another user's, as in a GitHub container job.
    settings = os.environ | {"HOME": str(tmp_path)}
    service = webdriver.FirefoxService(program("geckodriver"), env=settings)
    with webdriver.Firefox(options, service) as driver:
        yield driver


@pytest.fixture
def webkit():
    """It has no headless mode, so it gets a screen of its own."""
    path = program("WebKitWebDriver")
    command = program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            settings = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(path, env=settings)
            with webdriver.WebKitGTK(service=service) as driver:
                yield driver
        finally:
            screen.terminate()


def find(driver, selector):
    return driver.find_element("css selector", selector)


def wait_for(driver, selector, words):
    WebDriverWait(driver, 120, 0.2).until(
        lambda _: (
            words
            in driver.execute_script(
                "return document.querySelector(arguments[0])?.textContent ?? ''",
                selector,
            )
        ),
        f"{selector} never said {words!r}",
    )


def check_maths(driver, url):
    driver.get(f"{url}tutorials/deep-networks/")
    fractions = driver.execute_script(BOXES, "div.maths mfrac:not(details *)")
    assert fractions and all(0 < a["height"] <= b["y"] - a["y"] for a, b in fractions)
    gaps = driver.execute_script(HAT_GAPS)
    assert gaps and min(gaps) > 0.2


def check_search(driver, url):
    driver.get(f"{url}about/credits/?q=weight+decay")
    wait_for(driver, ".md-search-result__item h1", "Overfitting")


def check_the_lab(driver, url):
    driver.get(f"{url}lab/#data=mnist&examples=1000&epochs=3&width=16")
    wait_for(driver, "#lab-status", "Untrained")
    find(driver, "#lab-train").click()
    wait_for(driver, "#lab-status", "Done")
    assert float(find(driver, "#lab-accuracy").text.removesuffix("%")) > 60
    tiles = driver.execute_script(BOXES, "#lab-answers li")
    assert len(tiles) == 25
    for digit, label, *_ in tiles:
        assert digit["height"] > 20 and digit["bottom"] <= label["top"] + 1


def check_drawing(driver, url):
    driver.get(f"{url}draw/")
    wait_for(driver, "#answer", "Now draw your own.")
    pad, mouse = find(driver, "#pad"), webdriver.ActionChains(driver, duration=0)
    side = 0.7 * pad.size["width"]
    for stroke in PATHS[4]:
        for index, (x, y) in enumerate(stroke):
            mouse.move_to_element_with_offset(pad, side * (x - 0.5), side * (y - 0.5))
            if not index:
                mouse.click_and_hold()
        mouse.release()
    mouse.perform()
    wait_for(driver, "#answer", "It reads 4.")


def check_writing(driver, url):
    driver.get(f"{url}write/")
    wait_for(driver, "#status", "Press Write")
    find(driver, "#one-letter").click()
    wait_for(driver, "#status", "It wrote")
    assert len(find(driver, "#written").get_property("textContent")) == 1
    wait_for(driver, "#heads", "Block 1, head 1")


def check_generating(driver, url):
    driver.get(f"{url}generate/")
    wait_for(driver, "#status", "Digit 3 from noise 1")
    find(driver, "[name=digit][value='7']").click()
    find(driver, "#new-noise").click()
    wait_for(driver, "#status", "Digit 7 from noise 2")
    driver.refresh()  # which may refill the controls, or reset them
    wait_for(driver, "#status", "from noise")
    digit = find(driver, "[name=digit]:checked").get_property("value")
    wait_for(driver, "#status", f"Digit {digit} from noise")


def check_an_exercise(driver, url):
    driver.get(f"{url}tutorials/when-training-goes-wrong/")
    root = "#answer-bias_gradient"
    wait_for(driver, root, "Check")
    editor = find(driver, f"{root} textarea")
    driver.execute_script("arguments[0].focus(); arguments[0].select()", editor)
    keys = "def bias_gradient(delta):", webdriver.Keys.ENTER, "return delta.sum(0)"
    webdriver.ActionChains(driver).send_keys(*keys).perform()
    find(driver, f"{root} button").send_keys(webdriver.Keys.ENTER)
    wait_for(driver, f"{root} [role=status]", "Correct.")


@pytest.mark.parametrize("name", ["firefox", "webkit"])
def test_the_site_works(name, request, url, monkeypatch):
    """One test, since starting a browser is much of the cost."""
    monkeypatch.setenv("SE_OFFLINE", "true")
    driver = request.getfixturevalue(name)
    driver.set_window_size(1200, 1000)
    for check in check_maths, check_search, check_the_lab, check_drawing, check_writing:
        check(driver, url)
    check_generating(driver, url)
    check_an_exercise(driver, url)


def test_no_script_or_style_shuts_out_an_older_safari():
    for path in [*DOCS.glob("assets/**/*.js"), *DOCS.glob("assets/**/*.css")]:
        assert not re.findall(TOO_NEW, path.read_text(encoding="utf-8")), path
