import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def new_tab(browser):
    """Opens pages. The test fails if one throws, or asks another host for anything."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 900}), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda request: "http://127.0.0.1:" in request.url or faults.append(request.url))

    def open_page(url):
        page = context.new_page()
        page.goto(str(url))
        return page

    yield open_page
    context.close()
    assert faults == []
