"""A real Chromium, which fails a test on any script error, policy violation or request beyond the page's own."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from page_support import QUIET, Server, eventful
from playwright.sync_api import Page, expect, sync_playwright
from support import EXAMPLE

import flagdiff
from flagdiff.projects.home import Projects

PATIENCE = int(os.environ.get("PAGE_TIMEOUT_MS", 30_000))  # a busy machine is no failure

# Even without a screen, each window would load the pop-ups of its address bar, and keep a process in reserve.
UNUSED = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess"
# Chromium heeds only its last list of features, so this repeats Playwright's.
AS_IN_PLAYWRIGHT = (
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,"
    "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PaintHolding,PreconnectToSearch,ThirdPartyStoragePartitioning"
)


@pytest.fixture(scope="package")
def browser():
    """Playwright runs an event loop in this thread while it lives, so it must not outlive the page tests."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("the page tests need chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        lean = f"--disable-features={UNUSED},{AS_IN_PLAYWRIGHT}"
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, lean])


def new_window(browser, **options):
    page = browser.new_page(**{"viewport": {"width": 1300, "height": 900}, **options})
    page.set_default_timeout(PATIENCE)
    return page


@pytest.fixture(scope="package")
def window(browser):
    """A window takes longer to open than most tests take to run, so they take turns in one."""
    return new_window(browser)


def empty(page):
    page.unroute_all()
    page.mouse.move(0, 0)
    if page.url != "about:blank":
        page.evaluate("localStorage.clear()")
        page.goto("about:blank")


@pytest.fixture
def visit(browser, window):
    """A test's second visit, or one with options, gets a window and storage of its own."""
    problems = []

    def visit(url, **options):
        is_shared = not options and window.url == "about:blank"
        page = window if is_shared else new_window(browser, **options)
        own = (url.partition("#")[0], "blob:", "data:")
        listeners = {
            "pageerror": lambda error: problems.append(error.stack),
            "console": lambda said: "Failed to load resource" in said.text or problems.append(said.text),
            "request": lambda request: request.url.startswith(own) or problems.append(request.url),
        }
        for event, listener in listeners.items():
            page.on(event, listener)
            afterwards.callback(page.remove_listener, event, listener)
        afterwards.callback(empty if is_shared else Page.close, page)
        page.goto(url)
        return page

    with ExitStack() as afterwards:
        yield visit
    assert problems == []


@pytest.fixture(scope="session")
def busy(tmp_path_factory):
    return eventful(tmp_path_factory.mktemp("eventful"))


@pytest.fixture
def show(visit, tmp_path):
    """Opens a report from a file."""

    def show(report, fragment="", paths=None, **options):
        path = tmp_path / "report.html"
        path.write_text(flagdiff.format_report(report, "html", **(paths or {})), encoding="utf-8")
        return visit(path.as_uri() + fragment, **options)

    return show


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The real `flagdiff ui` on a free port, over an empty folder of projects."""
    home = tmp_path_factory.mktemp("projects")
    command = [sys.executable, "-m", "flagdiff", "ui", "--projects", str(home)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().removeprefix("Open ").strip()
            assert link, process.stderr.read()
            yield Server(link, Projects(home))
        finally:
            process.terminate()
        assert process.stderr.read() == ""


@pytest.fixture
def project(server):
    """The example, captured as the only project."""
    for name in server.projects.names():
        server.projects.delete(name)
    project = server.projects.create("bikes")
    for label in ("off", "on"):
        project.capture(EXAMPLE / label)
    return project
