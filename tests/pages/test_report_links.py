"""The report's address names what is shown, and leads back there."""

from page_support import PHONE, address, button, changes, example, tab
from playwright.sync_api import expect
from support import write_har

import flagdiff


def shown(page):
    return page.locator(".finding > p.faint code")


def test_the_address_follows_a_search_and_back_restores_it(show):
    page = show(example())
    changes(page).nth(1).click()
    page.get_by_role("searchbox").fill("zone")
    page.get_by_label("Kind").select_option("format_changed")
    page.keyboard.press("Tab")
    expect(page.locator(".detail h2")).to_contain_text("time zone")
    expect(shown(page)).to_have_text(finding := address(page)["finding"])
    tab(page, "Routes")
    expect(page.get_by_role("searchbox")).to_have_value("")
    for again in (page.go_back, page.reload):
        again()
        expect(page.get_by_role("searchbox")).to_have_value("zone")
        expect(page.get_by_label("Kind")).to_have_value("format_changed")
        expect(shown(page)).to_have_text(finding)
    page.get_by_role("searchbox").fill("no such thing")
    assert "finding" not in address(page)


def test_a_link_opens_what_it_names_or_says_that_it_cannot(show):
    change = example().comparisons[0].causes[2]
    page = show(example(), "#finding=0123456789ab")
    expect(page.get_by_role("alert")).to_contain_text("Nothing here has the id 0123456789ab")
    expect(page.get_by_role("button", name="Copy")).to_have_count(0)
    button(page, "Show the changes").click()
    expect(changes(page)).to_have_count(3)
    for link, finding in (
        (change.id, change.findings[0]),
        (change.findings[1][:6], change.findings[1]),
        (f"{change.findings[2]}&q=total", change.findings[2]),
    ):
        page.evaluate("link => location.hash = `finding=${link}`", link)
        expect(shown(page)).to_have_text(finding)
        assert address(page) == {"finding": finding}


def test_three_runs_count_a_change_once_and_keep_their_pair(show, tmp_path):
    runs = [(label, write_har(tmp_path / f"{label}.har", {"n": n})) for label, n in (("a", 1), ("b", 1), ("c", 2))]
    page = show(flagdiff.compare(*runs))
    expect(page.locator("h1")).to_contain_text("Failed: 1 new change;")
    pairs = page.get_by_role("group", name="Pair of runs")
    expect(pairs.get_by_role("button")).to_have_text(["a → b 0", "a → c 1", "b → c 1"])
    expect(pairs.get_by_role("button", pressed=True)).to_contain_text("a → c")
    pairs.get_by_role("button", name="b → c").click()
    changes(page).first.click()
    page.reload()
    expect(pairs.get_by_role("button", pressed=True)).to_contain_text("b → c")
    pairs.get_by_role("button", name="a → b").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("No change between “a” and “b”")


def test_on_a_phone_back_leads_to_the_list(show):
    page = show(example(), **PHONE)
    page.get_by_role("searchbox").fill("rides")
    changes(page).last.click()
    page.reload()
    expect(page.locator(".detail h2")).to_be_visible()
    page.go_back()
    expect(changes(page).last).to_be_visible()
    expect(changes(page).last).to_have_attribute("aria-selected", "true")
    expect(page.get_by_role("searchbox")).to_have_value("rides")
