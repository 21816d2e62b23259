"""`mkdocs serve` shows the site first, and fills in the results after."""

from playwright.sync_api import expect

from tests.site.running import PATIENCE, Serving, is_gone, until

MODEL = """
print("trained", 6 * 7)
_ = scratchdl.publish("model.txt").write_text("weights")
scratchdl.quote(score=f"{99.5}%")

# %% [markdown]
# It reads {{ score }}, by $x^2$. [Get it](../model.txt).
"""
LIVE = """# Live

<!-- live: tutorials/model.py -->
<p id="widget">A widget</p>
<!-- /live -->
"""


def test_the_site_shows_before_the_data_or_any_run_and_then_fills_in(toy):
    toy.set_pages(model=MODEL, user='\n# %% needs="model.txt"\npass')
    toy.add_markdown(index="# Home\n\nUp to {{ model.score }}.", live=LIVE)
    toy.close("data", "model")
    with Serving(toy) as server:
        page = server.shows("tutorials/model/", "This page has not run yet")
        assert "It reads <span" in page and "<math" in page and "publish" in page
        assert "99.5%" not in page and "trained 42" not in page
        assert "to download are waiting for the results of this page" in page
        assert "Get it <em>(once this page has run)" in page
        assert not server.get("downloads/model.ipynb")
        assert "First it needs a file from" in server.get("tutorials/user/")
        assert "Some results are still to come" in server.get("")
        live = server.get("live/")
        assert "Waiting for a tutorial" in live and "widget" not in live
        warnings = [x for x in server.log().splitlines() if x.startswith("WARNING")]
        assert all("model.ipynb" in line for line in warnings)  # our own 404

        toy.open("data", "model")
        page = server.shows("tutorials/model/", "It reads 99.5%")
        assert "trained 42" in page and "not run yet" not in page
        assert "Up to 99.5%" in server.get("") and "widget" in server.get("live/")
        assert "99.5%" in server.get("downloads/model.ipynb")
        assert server.get("model.txt") == "weights"

        toy.edit("docs/tutorials/model.py", "It reads", "It scores")
        server.shows("tutorials/model/", "It scores 99.5%")
        assert toy.arrivals().count("model") == 1


def test_a_failed_cell_shows_on_its_page_and_can_be_mended(toy):
    toy.set_pages(bad="print('quotient', 1 / 0)", bare="1 + 1", good="print(6 * 7)")
    with Serving(toy) as server:
        page = server.shows("tutorials/bad/", "This page failed to run")
        assert "code cell 1 (line 7)" in page and 'id="failure"' in page
        assert "ZeroDivisionError: division by zero" in page
        server.shows("tutorials/bare/", "bare expression")
        server.shows("tutorials/good/", "Download notebook")
        assert toy.arrivals().count("bad") == 1
        toy.edit("docs/tutorials/bad.py", "1 / 0", "1 / 4")
        server.shows("tutorials/bad/", "quotient 0.25")


def test_an_edited_page_goes_first_then_an_opened_one_and_none_outlives_the_server(toy):
    toy.set_pages(first="", second="", opened="", edited="pass")
    toy.close("first", "opened", "edited")
    with Serving(toy, SCRATCHDL_WORKERS="1") as server:
        server.reaches("first")
        server.shows("tutorials/opened/", "has not run yet")
        toy.edit("docs/tutorials/edited.py", "pass", "print(1)")
        server.reaches("edited")
        toy.open("edited")
        server.reaches("opened")
        assert toy.arrivals() == ["data", "first", "edited", "opened"]
        started = server.descendants()
    until(lambda: all(map(is_gone, started)))


def test_a_tab_reloads_for_its_own_results_and_not_for_another_pages(toy, browser):
    toy.set_pages(other="", mine="print('trained', 6 * 7)")
    toy.close("other", "mine")
    with Serving(toy, SCRATCHDL_WORKERS="2") as server, browser.new_page() as tab:
        server.shows("tutorials/mine/", "has not run yet")
        loads = []
        tab.on("load", loads.append)
        tab.goto(server.url + "tutorials/mine/")
        toy.open("other")
        server.shows("tutorials/other/", "Download notebook")
        toy.open("mine")
        expect(tab.get_by_text("trained 42")).to_be_visible(timeout=1000 * PATIENCE)
        tab.wait_for_load_state()
        assert len(loads) == 2
        assert server.log().count("Building documentation...") == 3


def test_a_server_that_cannot_fill_in_runs_the_pages_first(toy):
    with Serving(toy, "--no-livereload") as server:
        assert "answer 41" in server.shows("tutorials/toy/", "A toy")
