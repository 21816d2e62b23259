"""The processor time that the page needs for a letter, once the context is full.

    python -m tests.benchmarks.write [the built site's folder]

The model has a thread of its own, which sets the pace where a second core does the
drawing. The sum over all the browser's processes is what one core alone would need.
It reads the threads' names as Linux gives them.
"""

import shutil
import sys
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

from tests.benchmarks.lab import QuietHandler, browser_cpu_seconds
from tests.loopback import serve


def worker_cpu_seconds():
    return sum(
        thread.user_time + thread.system_time
        for child in psutil.Process().children(recursive=True)
        for thread in child.threads()
        if Path(f"/proc/{thread.id}/comm").read_text().startswith("DedicatedWorker")
    )


def measure(page):
    page.fill("#prompt", "and then the other " * 20)
    expect(page.locator("#write")).to_be_enabled(timeout=60_000)
    worker, everything = worker_cpu_seconds(), browser_cpu_seconds()
    page.click("#write")
    expect(page.locator("#status")).to_contain_text("It wrote", timeout=300_000)
    letters = len(page.text_content("#written"))
    for name, seconds in (
        ("the model's thread", worker_cpu_seconds() - worker),
        ("the whole browser", browser_cpu_seconds() - everything),
    ):
        print(f"{name}: {1000 * seconds / letters:.1f} ms a letter, over {letters}")


def main(site="site"):
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with serve(partial(QuietHandler, directory=site)) as origin, sync_playwright() as p:
        browser = p.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        )
        page = browser.new_page(viewport={"width": 360, "height": 640})
        page.goto(f"{origin}/write/")
        measure(page)
        print(f"Chromium {browser.version}")


if __name__ == "__main__":
    main(*sys.argv[1:])
