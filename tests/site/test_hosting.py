"""The site wherever it ends up: under a path, with no known address, or on a disk."""

import re
import shlex
import sysconfig
import venv
from zipfile import ZipFile

import nbformat
import pytest
from playwright.sync_api import expect

from tests.site.host import host
from tests.site.project import PAGES, REPO_URL, commit_all, python, read
from tests.site.toy import toy_project

HOME = "# Home\n\n{{ install_advice }}\n\n`pip install {{ install_source }}`\n"
# Offline, and blind to the tools' own copy. To pip, 0 here means no isolation.
PIP_SETTINGS = {
    "PIP_NO_INDEX": 1,
    "PIP_NO_BUILD_ISOLATION": 0,
    "PIP_IGNORE_INSTALLED": 1,
}
RUN_CELL = """
import sys
from IPython import InteractiveShell

shell = InteractiveShell.instance()
shell.run_cell(sys.argv[1]).raise_error()
shell.run_cell("import scratchdl; print(scratchdl.ANSWER)").raise_error()
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = toy_project(tmp_path_factory.mktemp("project"))
    project.write("docs/index.md", HOME)
    project.edit("toy.yml", "[", "[index.md, ")
    # So that pip has nothing to fetch.
    settings = (project.folder / "pyproject.toml").read_text(encoding="utf-8")
    project.write(
        "pyproject.toml", re.sub(r"(?s)dependencies = \[.*?\]", "", settings, count=1)
    )
    return project


@pytest.fixture(scope="module")
def unaddressed(project):
    """A site built with no SITE_URL and no REPO_URL, and its build's log."""
    log = project.build("--strict", "--site-dir", "no address")
    return project.folder / "no address", log


@pytest.fixture
def tab(browser):
    """Unlike `page`, it lets a request fail."""
    with browser.new_context() as context:
        yield context.new_page()


def test_a_missing_page_is_in_the_theme_and_leads_home(tab, url):
    failed = []
    tab.on("response", lambda response: response.ok or failed.append(response.url))
    tab.goto(address := f"{url}no/such/page/", wait_until="networkidle")
    assert failed == [address]
    expect(tab.get_by_role("textbox", name="Search")).to_be_visible()
    for link, target in ("The reference", "reference/"), ("The home page", ""):
        tab.goto(address)
        tab.get_by_role("link", name=link).click()
        expect(tab).to_have_url(url + target)


@pytest.mark.parametrize("sub_path", ["/", "/a/b/"])
def test_a_missing_page_leads_home_on_a_site_with_no_address(
    tab, unaddressed, sub_path
):
    with host(unaddressed[0], sub_path) as url:
        tab.goto(f"{url}no/such/page.html", wait_until="networkidle")
        assert not tab.locator("svg, img, link[rel=stylesheet]").count()
        tab.get_by_role("link", name="The home page").click()
        expect(tab).to_have_url(url)


def test_from_a_disk_links_work_and_the_page_says_how_to_serve_it(tab, site, url):
    notice = tab.get_by_text("python3 -m http.server")
    tab.goto((site / "index.html").as_uri())
    expect(notice).to_be_visible()
    expect(tab.get_by_role("textbox", name="Search")).to_be_hidden()
    for link in tab.eval_on_selector_all("a", "links => links.map(a => a.href)"):
        assert not re.match(r"file:[^#]*/(#|$)", link)
    tab.locator("article").get_by_role("link", name="Draw a digit").first.click()
    expect(tab.locator("h1")).to_contain_text("Draw a digit")
    expect(notice).to_be_visible()
    expect(tab.get_by_text("Loading the network")).to_be_hidden()
    tab.goto(url)
    expect(notice).to_be_hidden()


def test_from_a_disk_the_themes_controls_work(tab, site):
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.set_viewport_size({"width": 1280, "height": 400})
    tab.goto((site / "index.html").as_uri(), wait_until="networkidle")
    tab.get_by_title("Switch to the dark theme").click()
    expect(tab.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
    tab.locator(".tabbed-labels").get_by_text("Windows").click()
    expect(tab.get_by_text("py -m venv")).to_be_visible()
    menu = tab.locator(".md-sidebar--primary .md-sidebar__scrollwrap")
    assert menu.evaluate("menu => { menu.scrollBy(0, 50); return menu.scrollTop; }")
    assert not errors


def test_from_a_disk_a_download_button_says_where_its_file_is(tab, site):
    tab.goto(address := (site / "tutorials/mlp/index.html").as_uri())
    for kind, name in ("notebook", "mlp.ipynb"), ("script", "mlp.py"):
        tab.get_by_role("link", name=f"Download {kind}").click()
        expect(tab.get_by_text(str(site / "downloads" / name))).to_be_visible()
        expect(tab).to_have_url(address)


def test_a_page_that_names_an_example_offers_it(site, reader_settings, tmp_path):
    ZipFile(site / "downloads/examples.zip").extractall(tmp_path)
    named = set()
    for name in PAGES:
        article = read(site, name).article
        if scripts := re.findall(r"\bexamples/\w+\.py", article.get_text()):
            assert article.select("a[href$='downloads/examples.zip']"), name
            named.update(scripts)
    assert named and all((tmp_path / script).is_file() for script in named)
    done = python("examples/mnist_record.py", "-h", cwd=tmp_path, **reader_settings)
    assert "--validate" in done.stdout


def test_the_builds_last_line_says_how_to_read_the_site(unaddressed):
    site, log = unaddressed
    command = shlex.split(log.splitlines()[-1].partition("run: ")[2])
    assert command[1:3] == ["-m", "http.server"] and command[-2:] == ["-d", str(site)]


def test_the_home_page_installs_from_the_repository(site):
    commands = [code.get_text() for code in read(site, "").select(".tabbed-block pre")]
    assert len(commands) == 2
    for command in commands:
        assert "-m venv" in command and f"pip install git+{REPO_URL}\n" in command


@pytest.fixture
def run_install_cell(tmp_path):
    """Run a site's install cell, where the tools are but the package is not."""
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "tools.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "scratchdl").mkdir()  # a clone beside the notebook is no package

    def run(site, **settings):
        cell = nbformat.read(site / "downloads/toy.ipynb", 4).cells[1].source
        settings |= PIP_SETTINGS | {"PYTHONPATH": "", "IPYTHONDIR": tmp_path}
        program = tmp_path / "venv/bin/python"
        done = python("-c", RUN_CELL, cell, cwd=tmp_path, program=program, **settings)
        return done.stdout

    return run


def test_a_notebook_installs_from_the_repository_unless_there_is_a_copy(
    project, run_install_cell, tmp_path
):
    repository = toy_project(tmp_path / "repository")
    repository.write("pyproject.toml", (project.folder / "pyproject.toml").read_text())
    project.build("--site-dir", tmp_path / "site", REPO_URL="https://example.org/code")
    to_local_repository = {
        "GIT_CONFIG_COUNT": 1,
        "GIT_CONFIG_KEY_0": f"url.{commit_all(repository.folder)}.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://example.org/code",
        "GIT_ALLOW_PROTOCOL": "file",
    }
    assert run_install_cell(tmp_path / "site", **to_local_repository).endswith("41\n")
    (installed,) = tmp_path.glob("venv/**/scratchdl/__init__.py")
    installed.write_text("ANSWER = 'my own edit'")
    assert run_install_cell(tmp_path / "site", **to_local_repository) == "my own edit\n"


def test_a_notebook_installs_the_wheel_from_a_hosted_site(
    project, run_install_cell, tmp_path
):
    with host(tmp_path / "site", "/course/") as url:
        project.build("--site-dir", tmp_path / "site", SITE_URL=url)
        assert run_install_cell(tmp_path / "site").endswith("41\n")
    assert f"pip install {url}downloads/" in read(tmp_path / "site", "").get_text()


def test_a_notebook_installs_the_wheel_that_the_home_page_offers(
    unaddressed, run_install_cell, tmp_path
):
    site, _ = unaddressed
    home = read(site, "").article
    wheel = site / home.find("a", string="the wheel")["href"]
    assert f"pip install {wheel.name}" in home.get_text()
    (tmp_path / wheel.name).write_bytes(wheel.read_bytes())
    assert run_install_cell(site).endswith("41\n")
