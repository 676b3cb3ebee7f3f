"""The system's Chromium, and the checks that every page must pass."""

import shutil
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

WIDE = {"width": 1440, "height": 900}
NARROW = {"width": 400, "height": 800}
PATIENCE = 60_000
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
"""The first is the same engine without a browser's own windows and menus, which are slow to draw."""


def chromium_program():
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


@pytest.fixture(scope="session")
def browser():
    """One profile for every test, so that Plotly's script is fetched and compiled once."""
    program = chromium_program()
    if not program:
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        context = chromium.new_context(viewport=WIDE, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE)
        yield context
        chromium.close()


@pytest.fixture
def page(browser):
    """A page that fails its test on a console error or an outside request. They gather in `page.problems`."""
    page = browser.new_page()
    page.problems = []

    def on_request(request):
        url = urlsplit(request.url)
        if url.scheme not in ("data", "blob", "file") and url.hostname not in ("127.0.0.1", "localhost"):
            page.problems.append(f"outside request: {request.url}")

    page.on("request", on_request)
    page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    yield page
    page.close()
    browser.clear_cookies()
    browser.set_offline(False)
    assert page.problems == []


def expect_refusal(page, status):
    """Chromium logs each refused request as an error. Require one with this status, and excuse it."""
    page.evaluate("0")
    logged = [problem for problem in page.problems if f"status of {status}" in problem]
    assert logged
    page.problems.remove(logged[0])


def open_tab(page, name):
    """Choose a page from the menu, unfolding its group if need be."""
    link = page.get_by_role("link", name=name, exact=True, include_hidden=True)
    for folded in page.locator("nav details:not([open])", has=link).all():
        folded.locator("summary").click()
    page.get_by_role("navigation").locator(link).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def wait_for_charts(page):
    page.wait_for_load_state()
    expect(page.locator("[data-figure]:not([data-drawn])")).to_have_count(0)


def check_page(page):
    """Charts draw, axe finds nothing serious, and nothing makes the page scroll sideways at either width."""
    wait_for_charts(page)
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    serious = [
        (rule["id"], [node["html"][:200] for node in rule["nodes"][:3]])
        for rule in found
        if rule["impact"] in ("serious", "critical")
    ]
    assert serious == [], page.url
    for size in (NARROW, WIDE):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url
