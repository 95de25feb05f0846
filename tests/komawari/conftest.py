import shutil
from urllib.parse import urlsplit

import pytest
from browsing import ready
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Open a tab. In the end none may have raised an error, or asked another host for anything."""
    tabs, faults = [], []

    def is_local(url):
        return urlsplit(url.removeprefix("blob:")).hostname == "127.0.0.1"

    def open_tab(address, routed=False, **device):
        tabs.append(tab := browser.new_page(**device))
        if routed:  # a tab's first route takes a while to hold, unless it comes before the page
            tab.route("**/never", lambda route: route.abort())
        tab.on("pageerror", faults.append)
        tab.on("dialog", faults.append)
        tab.on("request", lambda request: is_local(request.url) or faults.append(request))
        tab.goto(address)
        return ready(tab)

    yield open_tab
    for tab in tabs:
        tab.close()
    assert not faults
