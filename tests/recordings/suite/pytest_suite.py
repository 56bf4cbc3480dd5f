"""The pytest-playwright suite. record.sh runs it as test_teas.py; under this name pytest does not collect it."""

import os

import pytest
from playwright.sync_api import Page, expect


@pytest.fixture(scope="session")
def browser_type_launch_args() -> dict[str, str]:
    return {"executable_path": os.environ["CHROMIUM"]}


def test_draws_the_page(page: Page) -> None:
    page.goto(os.environ["BASE_URL"])
    expect(page.locator("body")).to_contain_text("Sencha")
