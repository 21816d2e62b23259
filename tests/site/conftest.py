import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import scratchdl as sd
from tests.site.host import host
from tests.site.project import REPO_URL, ROOT, SITE_URL, SUB_PATH, install, python
from tests.site.toy import toy_project


def pytest_itemcollected(item):
    item.add_marker("slow")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The built site's folder: from the full data if that is there, else the sample."""
    folder = tmp_path_factory.mktemp("server") / SUB_PATH.strip("/")
    if built := os.environ.get("BUILT_SITE"):
        return shutil.copytree(built, folder)
    command = "-m", "mkdocs", "build", "--site-dir", folder
    log = python(*command, cwd=ROOT, SITE_URL=SITE_URL, REPO_URL=REPO_URL).stderr
    warnings = [line for line in log.splitlines() if line.startswith("WARNING")]
    assert all("Building on the sample data" in line for line in warnings), log
    return folder


@pytest.fixture(scope="session")
def model(site):
    return sd.load(site / "models" / "mnist-mlp.safetensors")


@pytest.fixture(scope="session")
def handwriting(site):
    return sd.load(site / "models" / "handwriting.safetensors")


@pytest.fixture(scope="session")
def url(site):
    with host(site, SUB_PATH) as address:
        yield address


@pytest.fixture
def toy(tmp_path):
    return toy_project(tmp_path)


@pytest.fixture(scope="session")
def chromium():
    # The shell is the same engine with no window, so its tabs cost far less.
    found = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return found or pytest.skip("needs chromium on PATH")


@pytest.fixture(scope="session")
def browser(chromium):
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def page(browser, url):
    """A tab that fails the test on a third party's request or a console error."""
    context = browser.new_context(
        base_url=url, has_touch=True, permissions=["clipboard-read", "clipboard-write"]
    )
    tab, faults = context.new_page(), []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    context.route(lambda address: not address.startswith(url), refuse)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda line: line.type == "error" and faults.append(line.text))
    yield tab
    context.close()
    assert not faults


@pytest.fixture
def phone(browser, url):
    """A small touch screen, on which requests are allowed to fail."""
    size = {"width": 360, "height": 640}
    with browser.new_context(
        base_url=url, viewport=size, has_touch=True, is_mobile=True
    ) as context:
        yield context.new_page()


@pytest.fixture(scope="session")
def distributions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    python("-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


@pytest.fixture(scope="session")
def reader_settings(distributions, tmp_path_factory):
    """The environment of a reader who has the wheel and uses the sample."""
    target = tmp_path_factory.mktemp("wheel")
    install(distributions["wheel"], target)
    shutil.copy(ROOT / "tests" / "site" / "announcing_backend.py", target)
    return {"PYTHONPATH": str(target), "SCRATCHDL_SAMPLE": "1"}
