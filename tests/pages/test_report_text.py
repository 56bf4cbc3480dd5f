"""Whatever was recorded, the report shows it as text, exactly, and loads nothing."""

import os
import re

import pytest
from msgspec.structs import replace
from page_support import TABS, changes, example, tab
from playwright.sync_api import expect
from support import EXAMPLE, call, compare, run, write_har

import flagdiff

MARKUP = ["</script><script>document.title='ran'</script>", "<!--<script>", "<img src=x onerror=alert(1)>", "$data"]


@pytest.mark.parametrize("text", MARKUP)
def test_markup_stays_text(show, tmp_path, text):
    def recording(side, value):
        calls = [call("GET /thing", {text: value}, headers={"X-Request-Id": text})]
        return write_har(tmp_path / f"{side}.har", calls, side)

    report = flagdiff.compare((text, recording("off", "plain")), ("on", recording("on", text)))
    page = show(report, paths={"report_path": text, "baseline_path": text})
    for part in (".verdict", ".subject >> nth=0", ".examples .value.after", ".diff .changed .after", ".calls"):
        expect(page.locator(part)).to_contain_text(text)
    for name in TABS:
        tab(page, name)
        assert page.locator("img, script").count() == 2
    assert page.title().startswith("flagdiff failed")


def test_invisible_characters_are_spelled_out(show, tmp_path):
    page = show(compare(tmp_path, {"file": "a b"}, {"file": "a\u00a0b\u202etxt.exe\x85\ud800"}))
    expect(page.locator(".examples .value.after")).to_contain_text("a\\u00a0b\\u202etxt.exe\\u0085")
    assert not re.search("[\u202e\x85\ud800]", page.locator("#page").inner_text())


def test_a_lone_surrogate_in_the_report_itself(show):
    page = show(replace(example(), warnings=["caf\udce9.har"]))
    expect(page.locator(".messages")).to_contain_text("caf\\udce9.har")


@pytest.mark.parametrize(("before", "after"), [(2**53, 2**53 + 1), (10**30, 10**30 + 1), (6.0, 7.0)])
def test_large_integers_and_whole_floats_are_exact(show, tmp_path, before, after):
    page = show(compare(tmp_path, {"n": before}, {"n": after}))
    expect(changes(page)).to_contain_text([f"{before} → {after}"])
    expect(page.locator(".examples .value.after")).to_have_text([str(after)])


def test_null_is_not_absent(show, tmp_path):
    page = show(compare(tmp_path, {"gone": None, "kept": 1}, {"kept": None}))
    expect(changes(page)).to_contain_text(["1 → null", "null → absent"])


def test_the_policy_allows_only_the_page_itself():
    html = flagdiff.format_report(example(), "html")
    policy = dict(part.split(" ", 1) for part in re.search('Policy" content="(.*?)"', html)[1].split("; "))
    assert policy["default-src"] == "'none'"
    assert "connect-src" not in policy
    assert all(re.fullmatch(r"'sha256-\S+'", policy[name]) for name in ("script-src", "style-src"))


def test_same_recordings_same_bytes():
    command = ("compare", EXAMPLE / "off", EXAMPLE / "on", "--format", "html")
    one, two = (run(*command, env={**os.environ, "PYTHONHASHSEED": seed}).stdout for seed in "12")
    assert one.startswith("<!doctype html>")
    assert one == two
