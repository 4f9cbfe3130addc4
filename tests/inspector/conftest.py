import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

QUIET = ("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync")


@pytest.fixture(scope="module")
def browser():
    if not (
        program := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        pytest.skip("Chromium is not on the PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=QUIET) as it,
    ):
        yield it


@pytest.fixture
def open_page(browser):
    """`open_page(base)`. A request to another host, a script error or a broken policy fails the test."""
    faults = []

    def opened(base, **options):
        context = contexts.enter_context(browser.new_context(base_url=str(base), **options))
        page = context.new_page()
        own = ("http://127.0.0.1:", "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda note: "Content Security Policy" in note.text and faults.append(note.text))
        return page

    with ExitStack() as contexts:
        yield opened
    assert faults == []
