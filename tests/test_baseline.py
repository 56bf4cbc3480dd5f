"""Finding ids, and the life of an accepted finding."""

import json
from datetime import date, timedelta

import pytest
import support
from support import LOST, call, compare, run, write_har

import flagdiff
from flagdiff.gate import baseline as baselines
from flagdiff.gate.verdict import decide
from flagdiff.storage.reports import load_baseline


def states(report):
    summary = report.comparisons[0].summary
    return report.verdict, summary.new, summary.known, summary.fixed


def recording(side, uuid, short, number, **changed):
    start, port = support.SIDES[side]
    row = {"id": short, "label": "spare", "made": start.isoformat(), "url": f"http://localhost:{port}/r/{uuid}"}
    body = {
        "id": number,
        "ref": uuid,
        "code": short,
        "made": start.isoformat(),
        "until": (start + timedelta(days=30)).isoformat(),
        "total": 20.5,
        "rows": [row],
    }
    if side == "on":
        body |= {
            "ref": None,
            "code": None,
            "made": int(start.timestamp()),
            "until": (start + timedelta(days=7)).isoformat(),
            "total": 20.51,
            "rows": [],
        }
    return [
        call("POST /orders", body | changed, send={"a": 1}, status=201),
        call(f"GET /orders/{number}", {"ok": side}),
    ]


def test_ids_survive_a_new_recording_on_another_day_and_host(tmp_path, monkeypatch):
    first = compare(
        tmp_path,
        recording("off", "1f3a9c52-4c1d-4e5f-9a0b-77d0e4b6a381", "k3x9qv7m2z", 5),
        recording("on", "e6015d8c-93ab-4702-8cde-3b9a47c1f502", "t8w4bp8j2f", 9),
    )
    for side, (start, port) in list(support.SIDES.items()):
        monkeypatch.setitem(support.SIDES, side, (start + timedelta(days=3, seconds=777), port + 100))
    second = compare(
        tmp_path,
        recording("off", "8b27d6e0-4c1d-4e5f-9a0b-c59f13a2e7d4", "n6c1yh5r7d", 41),
        recording("on", "27c8f4a9-93ab-4702-8cde-918de26b0c7f", "q2zx7bkc9l", 44),
    )
    assert len(first.findings) == 7
    assert [(one.field, one.id) for one in first.findings] == [(one.field, one.id) for one in second.findings]


def test_finding_ids_never_change(tmp_path):
    """Users' baselines hold these. A change here needs a migration."""
    report = compare(
        tmp_path,
        [
            *recording("off", "1f3a9c52-4c1d-4e5f-9a0b-77d0e4b6a381", "k3x9qv7m2z", 5),
            call("GET /a", {"x": 1, "l": [1, 2]}),
            call("GET /b"),
            call("GET /c"),
        ],
        [
            *recording("on", "e6015d8c-93ab-4702-8cde-3b9a47c1f502", "t8w4bp8j2f", 9),
            call("GET /a", {"y": "s", "l": [2, 1]}),
            call("GET /b", status=404),
        ],
    )
    stored = load_baseline(support.ROOT / "tests/stored/baseline-v1.json")
    assert {finding.id for finding in report.findings} == {entry.id for entry in stored.accepted}


@pytest.fixture
def baseline(tmp_path):
    return tmp_path / "flagdiff.baseline.json"


def test_a_cent_is_not_ten_dollars(tmp_path, baseline):
    flagdiff.accept(compare(tmp_path, {"sum": 5.5}, {"sum": 5.51}), baseline=baseline, reason="rounding")
    assert states(compare(tmp_path, {"sum": 5.5}, {"sum": 5.51}, baseline=baseline)) == ("pass", 0, 1, 0)
    assert states(compare(tmp_path, {"sum": 5.5}, {"sum": 5.51}, baseline=baseline, fail_on="any")) == ("fail", 0, 1, 0)
    assert states(compare(tmp_path, {"sum": 5.5}, {"sum": 15.5}, baseline=baseline)) == ("fail", 1, 0, 0)
    assert states(compare(tmp_path, {"sum": 5.5}, {"sum": 15.5}, baseline=baseline, fail_on="never")) == (
        "pass",
        1,
        0,
        0,
    )
    assert states(compare(tmp_path, {"sum": 5.5}, {"sum": 5.5}, baseline=baseline)) == ("pass", 0, 0, 1)


def test_any_value(tmp_path, baseline):
    flagdiff.accept(compare(tmp_path, {"sum": 5.5}, {"sum": 5.51}), baseline=baseline, reason="r", any_value=True)
    assert states(compare(tmp_path, {"sum": 5.5}, {"sum": 15.5}, baseline=baseline)) == ("pass", 0, 1, 0)
    assert states(compare(tmp_path, {"sum": 5.5}, {"sum": None}, baseline=baseline))[:2] == ("fail", 1)


@pytest.mark.parametrize(("any_test", "expected"), [(False, ("fail", 2, 1, 0)), (True, ("fail", 1, 2, 0))])
def test_any_test(tmp_path, baseline, any_test, expected):
    for test, value in (("a", 2), ("b", 2), ("c", 3)):
        write_har(tmp_path / f"off/{test}.har", {"n": 1})
        write_har(tmp_path / f"on/{test}.har", {"n": value}, "on")
    report = flagdiff.compare(tmp_path / "off", tmp_path / "on")
    flagdiff.accept(report, [report.findings[0].id[:6]], baseline=baseline, reason="r", any_test=any_test)
    assert states(flagdiff.compare(tmp_path / "off", tmp_path / "on", baseline=baseline)) == expected


def test_an_entry_holds_through_its_last_day(tmp_path, baseline):
    report, last = compare(tmp_path, {"n": 1}, {"n": 2}), date(2199, 1, 31)
    flagdiff.accept(report, baseline=baseline, reason="r", until=last)
    on_the_day, later = (
        decide(baselines.apply(report, load_baseline(baseline), day)) for day in (last, date(2199, 2, 1))
    )
    assert (states(on_the_day), states(later)) == (("pass", 0, 1, 0), ("fail", 1, 0, 0))
    assert "expired after 2199-01-31" in flagdiff.format_report(later)


@pytest.mark.parametrize(
    "on", [[call("GET /other")], [call("GET /other"), call(body=LOST)], [call("GET /other"), call(status=500)]]
)
def test_what_was_not_compared_is_not_fixed(tmp_path, baseline, on):
    flagdiff.accept(compare(tmp_path, {"n": 1}, {"n": 2}), baseline=baseline, reason="r")
    assert (
        compare(tmp_path, [call("GET /other"), call(body={"n": 1})], on, baseline=baseline).comparisons[0].fixed == []
    )


def test_the_commands_from_first_failure_to_pruning(tmp_path):
    def gate(on, *more):
        write_har(tmp_path / "on.har", on, "on")
        return run("compare", "off.har", "on.har", "--out", "out", *more, cwd=tmp_path)

    write_har(tmp_path / "off.har", {"a": 1, "b": 1})
    failed = gate({"a": 2, "b": 3})
    printed = failed.stdout.splitlines()[-1].split()
    assert (failed.returncode, printed[:3]) == (1, ["flagdiff", "accept", "out/report.json"])
    assert (
        run(*printed[1:6], "--reason", "new tax", cwd=tmp_path).stdout == "flagdiff.baseline.json: accepted 1 finding\n"
    )
    assert gate({"a": 2, "b": 3}).returncode == 1
    (tmp_path / "earlier.json").write_bytes((tmp_path / "out/report.json").read_bytes())
    assert gate({"a": 2, "b": 3}, "--baseline", "earlier.json").returncode == 0
    gate({"a": 2, "b": 3})
    run("accept", "out", "--reason", "the rest", cwd=tmp_path)
    assert gate({"a": 2, "b": 1}).returncode == 0
    assert "dropped 1 fixed" in run("accept", "out", "--prune", cwd=tmp_path).stdout
    stored = json.loads((tmp_path / "flagdiff.baseline.json").read_text())
    assert [(entry["field"], entry["reason"]) for entry in stored["accepted"]] == [("a", "new tax")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ids": ["ffffffffffff"], "reason": "r"}, "no finding with the id ffffffffffff"),
        ({}, "give a reason"),
        ({"reason": "r", "until": date(2020, 1, 1)}, "in the past"),
    ],
)
def test_a_refused_accept_writes_nothing(tmp_path, baseline, options, message):
    with pytest.raises(flagdiff.FlagdiffError, match=message):
        flagdiff.accept(compare(tmp_path, {"n": 1}, {"n": 2}), baseline=baseline, **options)
    assert not baseline.exists()


def test_what_a_rule_now_hides_is_not_fixed(tmp_path, baseline):
    flagdiff.accept(compare(tmp_path, {"n": 1}, {"n": 2}), baseline=baseline, reason="r")
    rule = '[[rule]]\nfield = "n"\nignore = true'
    assert states(compare(tmp_path, {"n": 1}, {"n": 2}, baseline=baseline, config=rule)) == ("pass", 0, 0, 0)
    assert states(compare(tmp_path, {"n": 1}, {"n": 1}, baseline=baseline, config=rule)) == ("pass", 0, 0, 1)


def test_a_report_without_a_verdict_is_not_accepted_wholesale(tmp_path, baseline):
    report = compare(tmp_path, [call("GET /a", {})], [call("GET /b", {})])
    assert "flagdiff accept" not in flagdiff.format_report(report)
    with pytest.raises(flagdiff.FlagdiffError, match="has no verdict"):
        flagdiff.accept(report, baseline=baseline, reason="r")
    assert flagdiff.accept(report, [report.findings[0].id], baseline=baseline, reason="r") == (1, 0)
