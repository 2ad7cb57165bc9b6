import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.graph import DEADLINE_SECONDS
from harness.viewers import NO_BROWSER, Groot

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def port(domain):
    """The first of three ports that go with the domain. The system hands out none so low."""
    return 21000 + 3 * domain


@pytest.fixture
def groot(port):
    with Groot(port) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    firefox = os.environ.get("TICKWOOD_FIREFOX")
    program = next(filter(None, map(shutil.which, [firefox] if firefox else BROWSERS)), None)
    if not program:
        (pytest.fail if os.environ.get("TICKWOOD_REQUIRE_BROWSER") else pytest.skip)(NO_BROWSER)
    expect.set_options(timeout=DEADLINE_SECONDS * 1000)
    with sync_playwright() as playwright:
        if firefox:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=program)
            return
        # Playwright makes it headless, with a fresh profile. Its sandbox cannot run as root.
        yield playwright.chromium.launch(
            executable_path=program, args=QUIET, chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def page(browser):
    """A tab. The test fails if a script throws, or anything is asked of another address."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    tab = context.new_page()
    tab.set_default_timeout(DEADLINE_SECONDS * 1000)
    errors, asked, opened = [], set(), set()
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("request", lambda request: asked.add(request.url))
    tab.on("framenavigated", lambda frame: opened.add(frame.url))
    yield tab
    context.close()
    assert errors == []
    assert [url for url in asked if not url.startswith(tuple(opened))] == []
