"""Headless Chromium for tests of the pages. Import both fixtures, or list this module in `pytest_plugins`."""

import pytest

from tests.support.programs import require, unavailable

# Nothing but the page under test may use the network, and its audio may start without a click.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--autoplay-policy=no-user-gesture-required",
]
TIMEOUT_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    """One per module: while Playwright's synchronous API is open, no asyncio test can run in this thread."""
    program = require("chromium", "chromium")
    try:
        from playwright.sync_api import expect, sync_playwright
    except ModuleNotFoundError:
        unavailable('needs playwright: pip install ".[dev]"')
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A page with storage of its own. An exception in its scripts, or a blocked script or style, fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(TIMEOUT_MS)
    page = context.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield page
    context.close()
    assert not faults
