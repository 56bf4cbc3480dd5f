"""The HTML report, as a reviewer uses it in a browser."""

import shlex
import tomllib

import pytest
from page_support import TABS, causes, copied, eventful, example, large, tab
from playwright.sync_api import expect
from support import EXAMPLE, LOST, call, compare, run, write_har

import flagdiff


def test_leads_with_the_verdict_and_one_line_a_cause(show):
    page = show(example())
    expect(page.get_by_role("heading", level=1)).to_have_text("Failed: 7 new mismatches from 3 causes")
    expect(page.locator(".meter")).to_contain_text("9 of 16 endpoints match")
    expect(causes(page)).to_contain_text(["off by +0.01", "number → string", "time zone dropped"])
    expect(page.locator("#without-scripts")).to_be_hidden()


@pytest.mark.parametrize(
    ("on", "options", "headline"),
    [
        ({"a": 1}, {}, "Passed: No mismatch"),
        ({"a": 2}, {"fail_on": "never"}, "Passed: 1 new mismatch, but fail-on is never"),
        ([call(body=LOST)], {}, "No verdict: These recordings cannot decide the gate"),
    ],
)
def test_other_verdicts(show, tmp_path, on, options, headline):
    report = compare(tmp_path, {"a": 1}, on, **options)
    page = show(report)
    expect(page.get_by_role("heading", level=1)).to_have_text(headline)
    expect(page.locator(".messages.bad p")).to_contain_text(report.errors)
    for name in TABS:
        expect(tab(page, name)).not_to_be_empty()


def test_marks_the_change_and_dims_noise_with_its_reason(show):
    report = example()
    finding = next(one for one in report.findings if one.field == "total")
    page = show(report, f"#finding={finding.id}")
    expect(page.locator(".diff .changed td")).to_have_text(['"total": 5.17', '"total": 5.18', "value changed"])
    expect(page.locator(".diff mark")).to_have_text(["7", "8"])
    expect(page.locator(".diff .noise .why")).to_contain_text(["clock"])
    expect(page.locator(".legend")).to_contain_text("generated id")
    for side in (finding.before_call, finding.after_call):
        for fact in (side.request_id, side.source, f"{side.duration_ms:g} ms"):
            expect(page.locator(".calls")).to_contain_text(fact)


def test_folds_what_is_far_from_a_change(show, tmp_path):
    body = {f"key{at}": at for at in range(50)}
    page = show(compare(tmp_path, body, {**body, "key40": 41}))
    expect(page.locator(".diff")).not_to_contain_text("key10")
    page.locator(".diff").get_by_role("button", name="lines").first.click()
    expect(page.locator(".diff")).to_contain_text("key10")


def test_search_and_filters(show, tmp_path):
    page = show(eventful(tmp_path))
    page.get_by_role("button", name="Known").click()
    expect(causes(page)).to_contain_text(["nick removed"])
    expect(page.locator(".detail")).to_contain_text("Accepted: agreed with billing")
    page.get_by_role("button", name="Fixed").click()
    expect(page.locator(".detail")).to_contain_text("No longer occurs")
    page.get_by_role("button", name="All", exact=True).click()
    page.get_by_label("Kind").select_option("slower")
    expect(causes(page)).to_contain_text([":latency slower"])
    expect(causes(page)).to_have_count(1)
    page.get_by_label("Kind").select_option("all")
    page.get_by_role("searchbox").fill("CART 12")
    expect(causes(page)).to_have_count(1)
    expect(page.locator(".calls")).to_contain_text("req-1")
    page.get_by_role("searchbox").fill("no such thing")
    expect(page.get_by_text("No finding matches")).to_be_visible()


def test_every_tab_shows_its_part(show, tmp_path):
    page = show(eventful(tmp_path))
    expect(page.locator(".messages")).to_contain_text("a rule matched nothing")

    def cells(text):
        return page.get_by_role("row").filter(has_text=text).first.get_by_role("cell")

    tab(page, "Latency")
    expect(cells("Errors0%")).to_have_text(["Errors", "0% (0 of 8)", "12.5% (1 of 8)"])
    expect(cells("/stock")).to_have_text(["GET /stock", "503", "200 ×1", "503 ×1"])
    expect(page.locator(".routes tbody tr").first).to_contain_text("+860 ms")
    expect(page.locator(".plot path")).to_have_count(2)
    sections = tab(page, "Security").locator("section")
    expect(sections).to_contain_text(["security header missing", "CORS more open"])
    tab(page, "Noise")
    expect(cells("GET /cart")).to_have_text(["etag", "GET /cart", "rule", "1"])
    expect(cells("nowhere").first).to_contain_text("matched nothing")
    expect(tab(page, "Coverage")).to_contain_text("6 of 7 bodies compared")
    expect(cells("/export").last).to_contain_text("does not hold the body")
    expect(cells("excluded").last).to_have_text("2 calls")
    tab(page, "Endpoints")
    expect(cells("/user")).to_have_text(["Mismatch", "GET /user", "Mismatch", "Match", "nick removed"])
    page.get_by_role("link", name="nick removed").click()
    expect(page.locator(".detail h2")).to_have_text("nick removed")
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_contain_text("Endpoints")


def test_the_copied_command_accepts_the_cause(visit, tmp_path):
    runs = (EXAMPLE / "off", EXAMPLE / "on")
    run("compare", *runs, "--out", "it's out", cwd=tmp_path)
    page = visit((tmp_path / "it's out/report.html").as_uri())
    causes(page).nth(1).click()
    program, *words = shlex.split(copied(page, page.get_by_role("button", name="All 3")))
    assert program == "flagdiff"
    assert run(*words, cwd=tmp_path).returncode == 0
    report = flagdiff.compare(*runs, baseline=tmp_path / "flagdiff.baseline.json")
    assert [one.cause for one in report.findings if one.state == "known"] == ["number → string"] * 3


@pytest.mark.parametrize("clipboard_api", [True, False])
def test_copies_the_curl_and_the_rule(show, clipboard_api):
    report = example()
    page = show(report)
    if not clipboard_api:
        page.evaluate("delete Navigator.prototype.clipboard")
    finding = next(one for one in report.findings if one.field == "total")
    assert copied(page, page.get_by_role("button", name="Copy cURL")) == finding.after_call.curl
    assert copied(page, page.locator(".calls button").first) == finding.before_call.curl
    assert tomllib.loads(copied(page, page.get_by_role("button", name="Copy rule"))) == tomllib.loads(finding.rule)


def test_by_keyboard_alone(show):
    page = show(example())
    for keys, expected in (("j", "number → string"), ("End", "time zone"), ("k", "number → string")):
        page.keyboard.press(keys)
        expect(page.locator(".detail h2")).to_contain_text(expected)
    page.keyboard.press("n")
    page.reload()
    expect(page.locator(".calls")).to_contain_text("/api/passes")
    page.keyboard.press("/")
    page.keyboard.type("json")  # j and n are letters here, and no shortcuts
    expect(page.get_by_role("searchbox")).to_have_value("json")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tab", name="Endpoints", selected=True)).to_be_focused()


def test_three_runs_open_on_the_pair_that_differs(show, tmp_path):
    runs = [(label, write_har(tmp_path / f"{label}.har", {"n": n})) for label, n in (("a", 1), ("b", 1), ("c", 2))]
    page = show(flagdiff.compare(*runs))
    pairs = page.get_by_role("group", name="Pair of runs")
    expect(pairs.get_by_role("button")).to_have_text(["a → b 0", "a → c 1", "b → c 1"])
    expect(pairs.get_by_role("button", pressed=True)).to_contain_text("a → c")
    pairs.get_by_role("button", name="a → b").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("No findings between “a” and “b”")


def test_follows_the_system_theme_until_switched(show):
    def brightness():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])

    page = show(example(), color_scheme="dark")
    assert brightness() < 50
    page.get_by_role("button", name="light and dark").click()
    assert brightness() > 200


def test_fits_a_phone(show, tmp_path):
    def overflow():
        return page.evaluate("document.documentElement.scrollWidth - innerWidth")

    page = show(eventful(tmp_path), viewport={"width": 360, "height": 700})
    expect(page.locator(".detail")).to_be_hidden()
    causes(page).nth(1).click()
    expect(page.locator(".diff .changed .after")).to_be_visible()
    assert overflow() <= 0
    page.get_by_role("button", name="All causes").click()
    expect(causes(page).nth(1)).to_be_focused()
    for name in TABS:
        tab(page, name)
        assert overflow() <= 0, name


def test_builds_only_the_rows_in_sight(show):
    page = show(large(1000))
    for name in reversed(TABS):
        assert tab(page, name).locator("*").count() < 4000, name
    causes(page).first.press("End")
    page.keyboard.press("k")
    expect(page.locator(".detail h2")).to_contain_text("field999")
    assert causes(page).count() < 200
    page.get_by_role("button", name="Show earlier").click()
    expect(page.locator(".detail h2")).not_to_contain_text("field999")
    page.get_by_role("searchbox").fill("field500")
    expect(page.locator(".detail")).to_contain_text("keeps whole responses only for the first few")
    rows = tab(page, "Endpoints").get_by_role("row")
    drawn = rows.count()
    rows.last.scroll_into_view_if_needed()
    page.mouse.wheel(0, 500)
    expect(rows.nth(drawn)).to_be_attached()


def test_without_scripts_it_shows_the_digest(show):
    page = show(example(), java_script_enabled=False)
    expect(page.get_by_text("startedAt time zone dropped")).to_be_visible()
