"""A real Chromium, which fails a test on any script error, policy violation or request beyond the page's own."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import flagdiff

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread while it lives, so it must not outlive a module."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("the page tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    contexts, problems = [], []

    def visit(url, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1300, "height": 900}, **options}))
        page = contexts[-1].new_page()
        own = (url.partition("#")[0], "blob:", "data:")
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda said: "Failed to load resource" in said.text or problems.append(said.text))
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def show(visit, tmp_path):
    """Opens a report from a file."""

    def show(report, fragment="", paths=None, **options):
        path = tmp_path / "report.html"
        path.write_text(flagdiff.format_report(report, "html", **(paths or {})), encoding="utf-8")
        return visit(path.as_uri() + fragment, **options)

    return show
