"""The HTML report, as a reviewer uses it in a browser."""

import shlex
import subprocess
import sys
import tomllib

import pytest
from msgspec.structs import replace
from page_support import PHONE, TABS, button, changes, copied, example, large, overflow, tab
from playwright.sync_api import expect
from support import EXAMPLE, LOST, ROOT, call, compare, run, write_har

import flagdiff
from flagdiff.render import wording
from flagdiff.storage import baselines, reports


def cells(page, text):
    return page.get_by_role("row").filter(has_text=text).first.get_by_role("cell")


def test_tells_the_terminals_story_with_risk_first(show, busy):
    page = show(busy)
    told = f"flagdiff {page.locator('h1').inner_text().lower()}\n{page.locator('.readiness').inner_text()}\n"
    assert told in flagdiff.format_report(busy)
    assert "2 new changes, 1 open bug, 1 intended, 1 fixed" in told
    groups = ["What callers lose", "What differs", "Open bugs", "Intended", "Not blocking", "Fixed"]
    expect(page.locator(".group")).to_contain_text(groups)
    expect(page.get_by_role("tab", name="Changes")).to_have_text("Changes 2")
    expect(changes(page).nth(2)).to_contain_text(f"Open since {baselines.today()}: ticket 41")
    expect(page.locator(".meter")).to_contain_text("1 with open bugs")
    expect(page.locator("#without-scripts")).to_be_hidden()


@pytest.mark.parametrize(
    ("on", "options", "headline"),
    [
        ({"a": 1}, {}, "Passed: no new change; 1 of 1 route"),
        ({"a": 2}, {"fail_on": "never"}, "Passed (fail-on is never): 1 new change"),
        ([call(body=LOST)], {}, "No verdict, because of 1 error"),
    ],
)
def test_other_verdicts(show, tmp_path, on, options, headline):
    report = compare(tmp_path, {"a": 1}, on, **options)
    page = show(report)
    expect(page.get_by_role("heading", level=1)).to_contain_text(headline)
    expect(page.locator(".messages.bad p")).to_contain_text(report.errors)
    expect(page.locator(".readiness")).to_have_count(0 if report.errors else 1)
    for name in TABS:
        expect(tab(page, name)).not_to_be_empty()


def test_what_is_unsure_or_assumed_stands_apart(show, tmp_path):
    ids = "0b9d6b1e-3f0a-4c57-9d1c-6a2e8f4b7c31", "7c1e4a92-58d3-4b6f-a0e7-2d9f3c5b8e14"
    feeds = [call(f"GET /feed?page={page}", {"page": page}) for page in (1, 2)]
    off, on = ([call(body={"n": n, "ref": ids[n]}), *feeds[: n + 1]] for n in (0, 1))
    report = compare(tmp_path, off, on)
    (unsure,) = [one for one in report.findings if one.unsure]
    page = show(report, f"#finding={unsure.id}")
    expect(page.locator(".group")).to_contain_text(["What differs", "Unsure"])
    expect(page.locator(".advice")).to_contain_text(unsure.unsure)
    expect(page.locator(".detail .callout")).to_contain_text(unsure.unsure)
    (noise,) = [one for one in report.comparisons[0].noise if one.assumed]
    expect(tab(page, "Noise").locator("section").filter(has_text="Assumed")).to_contain_text(noise.evidence)


def test_what_was_agreed_on_is_not_red(show, tmp_path):
    sides = [call(body={"a": 1}), call("GET /b", {})], [call(body={"a": 2}), call("GET /b", {}, status=410)]
    flagdiff.accept(compare(tmp_path, *sides), baseline=tmp_path / "baseline", reason="agreed")
    page = show(compare(tmp_path, *sides, baseline=tmp_path / "baseline"))
    reds = """() => [...document.querySelectorAll('#page *')].filter(one => {
        const [red, green, blue] = getComputedStyle(one).color.match(/\\d+/g).map(Number);
        return red > 2 * green && red > 2 * blue;
    }).map(one => one.textContent)"""
    for name in ("Changes", "Routes", "Endpoints"):
        tab(page, name)
        assert page.evaluate(reds) == [], name
    expect(cells(page, "/thing").first).to_have_text("As agreed")
    tab(page, "Latency")
    expect(cells(page, "4xx")).to_have_text(["4xx", "0% (0 of 2)", "50% (1 of 2)"])


def test_a_report_of_the_first_release(show, tmp_path):
    report = reports.load_report(stored := ROOT / "tests/stored/report-v1.json")
    page = show(report, paths={"report_path": str(stored)})
    expect(page.locator("h1")).to_have_text(wording.headline(report), ignore_case=True)
    expect(changes(page)).to_have_count(len(report.comparisons[0].causes))
    expect(page.locator(".diff .own")).not_to_have_count(0)
    command = copied(page, button(page, "Copy accept command"))
    assert run(*shlex.split(command)[1:], cwd=tmp_path).returncode == 0
    assert [one.id for one in baselines.load(tmp_path / baselines.DEFAULT).accepted] == [report.findings[0].id]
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


def test_search_and_filters(show, busy):
    page = show(busy)
    page.get_by_role("button", name="Intended").click()
    expect(changes(page)).to_contain_text(["nick removed"])
    expect(page.locator(".detail")).to_contain_text(f"Accepted on {baselines.today()}: agreed with billing")
    page.get_by_role("button", name="Fixed").click()
    expect(page.locator(".detail")).to_contain_text("The old answer is back")
    assert f" {busy.comparisons[0].fixed[0].id} " in copied(page, button(page, "Copy prune command"))
    button(page, "All").click()
    page.get_by_label("Kind").select_option("slower")
    expect(changes(page)).to_contain_text([":latency slower"])
    expect(changes(page)).to_have_count(1)
    page.get_by_label("Kind").select_option("all")
    for words in ("CART 12", "http://localhost:7002/cart"):
        page.get_by_role("searchbox").fill(words)
        expect(changes(page)).to_have_count(1)
        expect(page.locator(".calls")).to_contain_text("req-1")
    page.get_by_role("searchbox").fill("no such thing")
    expect(page.get_by_text("No change matches")).to_be_visible()


def test_every_tab_shows_its_part(show, busy):
    page = show(busy)
    expect(page.locator(".messages")).to_contain_text("a rule matched nothing")
    tab(page, "Routes")
    for route, standing in (("/cart", "New changes"), ("/tax", "Open bugs"), ("/user", "As agreed")):
        expect(cells(page, route).first).to_have_text(standing)
    expect(cells(page, "/export")).to_contain_text(["Not compared", "does not hold the body"])
    tab(page, "Latency")
    expect(cells(page, "failed0%")).to_have_text(["5xx or failed", "0% (0 of 9)", "11.1% (1 of 9)"])
    expect(cells(page, "/stock")).to_have_text(["GET /stock", "503", "200 ×1", "503 ×1"])
    expect(page.locator(".routes tbody tr").first).to_contain_text("+860 ms")
    expect(page.locator(".plot path")).to_have_count(2)
    sections = tab(page, "Security").locator("section")
    expect(sections).to_contain_text(["security header missing", "CORS more open"])
    tab(page, "Noise")
    expect(cells(page, "GET /cart")).to_have_text(["etag", "GET /cart", "rule a rule in the settings", "1"])
    expect(cells(page, "nowhere").first).to_contain_text("matched nothing")
    expect(tab(page, "Coverage")).to_contain_text("7 of 8 bodies compared")
    expect(cells(page, "/export").last).to_contain_text("does not hold the body")
    expect(cells(page, "excluded").last).to_have_text("2 calls")
    tab(page, "Endpoints")
    expect(cells(page, "/user")).to_have_text(["As agreed", "GET /user", "Differs", "Match", "nick removed"])
    page.get_by_role("link", name="nick removed").click()
    expect(page.locator(".detail h2")).to_have_text("nick removed")
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_contain_text("Endpoints")


def test_the_copied_commands_accept_the_whole_change(visit, tmp_path):
    runs = (EXAMPLE / "off", EXAMPLE / "on")
    run("compare", *runs, "--out", "it's out", cwd=tmp_path)
    page = visit((tmp_path / "it's out/report.html").as_uri())
    commands = [copied(page, button(page, "Copy as a bug"))]
    page.get_by_role("searchbox").fill("/api/passes string")
    commands.append(copied(page, button(page, "Copy accept command")))
    for program, *words in map(shlex.split, commands):
        assert (program, run(*words, cwd=tmp_path).returncode) == ("flagdiff", 0)
    report = flagdiff.merge(example(), baseline=tmp_path / "flagdiff.baseline.json")
    known = sorted((one.cause, one.is_bug) for one in report.findings if one.state == "known")
    assert known == [*[("number → string", False)] * 3, ("off by +0.01", True)]


def test_without_a_report_file_the_copied_command_writes_one_first(visit, tmp_path):
    runs = write_har(tmp_path / "off.har", {"a": 1}), write_har(tmp_path / "on.har", {"a": 2}, "on")
    (tmp_path / "page.html").write_text(run("compare", *runs, "--format", "html", cwd=tmp_path).stdout)
    page = visit((tmp_path / "page.html").as_uri())
    command = copied(page, button(page, "Copy accept command"))
    script = f'flagdiff() {{ {shlex.quote(sys.executable)} -m flagdiff "$@"; }}; {command}'
    subprocess.run(["sh", "-c", script], cwd=tmp_path, check=True, capture_output=True, timeout=120)
    assert flagdiff.compare(*runs, baseline=tmp_path / "flagdiff.baseline.json").verdict == "pass"


def test_says_that_nothing_can_be_accepted_into_an_earlier_report(visit, tmp_path):
    (tmp_path / "earlier.json").write_text(flagdiff.format_report(compare(tmp_path, {"a": 1}, {"a": 2}), "json"))
    compare(tmp_path, {"a": 1, "b": 1}, {"a": 2})
    run("compare", "off.har", "on.har", "--baseline", "earlier.json", "--out", "out", cwd=tmp_path)
    page = visit((tmp_path / "out/report.html").as_uri())
    expect(page.locator(".messages")).to_contain_text("writes flagdiff.baseline.json, which counts only once")


def test_says_what_a_copied_rule_or_curl_falls_short_of(show, tmp_path):
    off, on = ([call("POST /up", {"ok": code}, status=code, send={"text": "word " * 2000})] for code in (200, 422))
    findings = (report := compare(tmp_path, off, on)).comparisons[0].findings
    findings[0] = replace(findings[0], rule='[[rule]]\nfield = ":status"\nignore = true\n')  # as stored reports have it
    page = show(report)
    expect(page.locator(".step").last).to_contain_text("may bring more findings")
    button(page, "Copy cURL, without its body").click()
    expect(page.get_by_role("status")).to_contain_text("too long to show")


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
    expect(page.get_by_role("tab", name="Routes", selected=True)).to_be_focused()


def test_follows_the_system_theme_until_switched(show):
    def brightness():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])

    page = show(example(), color_scheme="dark")
    assert brightness() < 50
    page.get_by_role("button", name="light and dark").click()
    assert brightness() > 200


def test_fits_a_phone_whatever_the_labels(show, busy):
    text = flagdiff.format_report(busy, "json")
    for label in ("off", "on"):
        text = text.replace(f'": "{label}"', f'": "{label}_{"recorded_against_staging_" * 2}"')
    page = show(reports.parse_report(text.encode(), "report"), **PHONE)
    expect(page.locator(".detail")).to_be_hidden()
    changes(page).nth(1).click()
    expect(page.locator(".diff .changed .after")).to_be_visible()
    assert overflow(page) <= 0
    button(page, "All changes").click()
    expect(changes(page).nth(1)).to_be_focused()
    for name in TABS:
        tab(page, name)
        assert overflow(page) <= 0, name


def test_builds_only_the_rows_in_sight(show):
    page = show(large(1000))
    for name in reversed(TABS):
        assert tab(page, name).locator("*").count() < 4000, name
    changes(page).first.press("End")
    page.keyboard.press("k")
    expect(page.locator(".detail h2")).to_contain_text("field999")
    assert changes(page).count() < 200
    above = changes(page).first.inner_text()
    page.get_by_role("button", name="Show earlier").click()
    expect(page.locator('.listing [aria-selected="true"] + .option')).to_have_text(above, use_inner_text=True)
    page.get_by_role("searchbox").fill("field500")
    expect(page.locator(".detail")).to_contain_text("keeps whole responses only for the first few")
    rows = tab(page, "Endpoints").get_by_role("row")
    drawn = rows.count()
    rows.last.scroll_into_view_if_needed()
    page.mouse.wheel(0, 500)
    expect(rows.nth(drawn)).to_be_attached()


def test_without_scripts_it_shows_the_digest(show):
    page = show(example(), java_script_enabled=False)
    expect(page.get_by_text("startedAt: time zone dropped")).to_be_visible()
