"""Finding ids, and the life of an accepted finding."""

import json
import shutil
import subprocess
from datetime import date, timedelta

import pytest
import support
from support import LOST, call, compare, run, write_har

import flagdiff
from flagdiff.gate import baseline as baselines
from flagdiff.gate.verdict import decide
from flagdiff.storage.baselines import load as load_baseline
from flagdiff.storage.baselines import today as baselines_today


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


def test_ids_and_acceptances_survive_a_new_recording_on_another_day_and_host(tmp_path, monkeypatch):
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
    flagdiff.accept(first, baseline=tmp_path / "baseline", reason="r")
    assert flagdiff.merge(second, baseline=tmp_path / "baseline").verdict == "pass"
    assert len(first.findings) == 7
    assert [(one.field, one.id) for one in first.findings] == [(one.field, one.id) for one in second.findings]


def of_many_kinds(tmp_path, **options):
    return compare(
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
        **options,
    )


@pytest.mark.parametrize("stored", ["baseline-v1.json", "baseline-v2"])
def test_a_stored_baseline_covers_what_it_covered(tmp_path, stored):
    """Never make these samples again. A change to what they hold needs a migration."""
    report = of_many_kinds(tmp_path, baseline=support.ROOT / "tests/stored" / stored)
    assert states(report) == ("pass", 0, len(report.findings), 0)


def test_the_ids_of_changes_never_change(tmp_path):
    stored = load_baseline(support.ROOT / "tests/stored/baseline-v2")
    assert {row.id for row in of_many_kinds(tmp_path).comparisons[0].causes} == {one.id for one in stored.changes}


def test_a_file_of_format_1_moves_into_the_folder_as_it_is(tmp_path, baseline):
    old = shutil.copyfile(support.ROOT / "tests/stored/baseline-v1.json", baseline).read_bytes()
    flagdiff.accept(compare(tmp_path, {"n": 1}, {"n": 2}), baseline=baseline, reason="r")
    assert (baseline / "format-1.json").read_bytes() == old
    assert of_many_kinds(tmp_path, baseline=baseline).verdict == "pass"
    assert compare(tmp_path, {"n": 1}, {"n": 2}, baseline=baseline).verdict == "pass"


def test_a_move_that_was_killed_half_way_loses_nothing(tmp_path, baseline):
    (waiting := tmp_path / f".{baseline.name}.folder").mkdir()
    shutil.copyfile(support.ROOT / "tests/stored/baseline-v1.json", waiting / "format-1.json")
    assert of_many_kinds(tmp_path, baseline=baseline).verdict == "pass"
    flagdiff.accept(compare(tmp_path, {"n": 1}, {"n": 2}), baseline=baseline, reason="r")
    assert (of_many_kinds(tmp_path, baseline=baseline).verdict, waiting.exists()) == ("pass", False)


def test_an_entry_of_format_1_covers_no_other_value(tmp_path, baseline):
    entry = {"id": "0", "test": "", "method": "GET", "path": "/thing", "field": "n", "kind": "value_changed"}
    entry |= {"before": 1, "after": 2, "values_digest": "0", "reason": "r"}
    baseline.write_text(json.dumps({"version": 1, "accepted": [entry]}))
    assert [compare(tmp_path, {"n": 1}, {"n": n}, baseline=baseline).verdict for n in (2, 3)] == ["pass", "fail"]


def test_an_id_does_not_depend_on_how_the_difference_was_judged(tmp_path):
    off, on = (
        {"lastLogin": at, "order": ["a", "b"][::step]}
        for at, step in (("2020-01-01T10:00:00Z", 1), ("2026-05-12T14:25:00Z", -1))
    )
    alone, controlled = compare(tmp_path, off, on), compare(tmp_path, off, on, control=off)
    assert [bool(one.unsure) for one in alone.findings] != [bool(one.unsure) for one in controlled.findings]
    assert [one.id for one in alone.findings] == [one.id for one in controlled.findings]


def test_two_branches_accept_and_git_merges_them(tmp_path, baseline):
    def git(*words):
        subprocess.run(
            ["git", "-c", "user.name=a", "-c", "user.email=a@a.test", *words],
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )

    report = of_many_kinds(tmp_path)
    ids = [row.id for row in report.comparisons[0].causes]
    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "start")
    for branch, some in (("left", ids[::2]), ("right", ids[1::2])):
        git("checkout", "-b", branch, "main")
        flagdiff.accept(report, some, baseline=baseline, reason=branch)
        git("add", baseline.name)
        git("commit", "-m", branch)
    git("merge", "left")
    assert of_many_kinds(tmp_path, baseline=baseline).verdict == "pass"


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
    printed[3] = next(line for line in failed.stdout.splitlines() if "a: off by +1" in line).split()[0]
    assert (
        run(*printed[1:6], "--reason", "new tax", cwd=tmp_path).stdout
        == f"flagdiff.baseline.json: accepted 1 change\n  + {printed[3]}  a: off by +1\n"
    )
    assert gate({"a": 2, "b": 3}).returncode == 1
    (tmp_path / "earlier.json").write_bytes((tmp_path / "out/report.json").read_bytes())
    assert gate({"a": 2, "b": 3}, "--baseline", "earlier.json").returncode == 0
    gate({"a": 2, "b": 3})
    run("accept", "out", "--reason", "the rest", cwd=tmp_path)
    assert gate({"a": 2, "b": 1}).returncode == 0
    assert "dropped 1 entry" in run("accept", "out", "--prune", cwd=tmp_path).stdout
    stored = load_baseline(tmp_path / "flagdiff.baseline.json").changes
    assert [(one.change, one.reason) for one in stored] == [("a: off by +1", "new tax")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ids": ["ffffffffffff"], "reason": "r"}, "no change or finding with the id ffffffffffff"),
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


def test_a_bug_is_known_and_still_holds_the_release_back(tmp_path, baseline):
    report = compare(tmp_path, {"a": 1, "b": 1}, {"a": 2, "b": 3})
    first, second = (row.id for row in report.comparisons[0].causes)
    flagdiff.accept(report, [first], baseline=baseline, reason="r")
    flagdiff.accept(report, [second], baseline=baseline, reason="ticket 7", as_="bug")
    gates = [flagdiff.merge(report, baseline=baseline, fail_on=fail_on) for fail_on in ("new", "bugs")]
    assert [one.verdict for one in gates] == ["pass", "fail"]
    assert f"Open since {baselines_today()}: ticket 7" in flagdiff.format_report(gates[0], "markdown").partition(
        "<details>"
    )[0].replace("\\", "")
    flagdiff.accept(report, [second], baseline=baseline, reason="r")
    assert flagdiff.merge(report, baseline=baseline, fail_on="bugs").verdict == "pass"


def test_notices_are_not_accepted_unasked(tmp_path, baseline):
    report = compare(tmp_path, [call(body={"n": 1}, ms=10)], [call(body={"n": 2}, ms=900)])
    assert flagdiff.accept(report, baseline=baseline, reason="r") == (1, 0)


def test_what_is_not_seen_is_reported_and_pruned_only_by_its_id(tmp_path, baseline):
    flagdiff.accept(compare(tmp_path, {"n": 1}, {"n": 2}), baseline=baseline, reason="r")
    report = compare(tmp_path, {"n": 1}, {"n": 2}, baseline=baseline, config='[[rule]]\nfield = "n"\nignore = true')
    (stale,) = report.comparisons[0].stale
    assert (stale.why, flagdiff.accept(report, baseline=baseline, prune=True)) == ("a rule hides it", (0, 0))
    assert flagdiff.accept(report, [stale.id], baseline=baseline, prune=True) == (0, 1)
    assert load_baseline(baseline).changes == []


def test_a_lucky_run_is_no_fix(tmp_path, baseline):
    flagdiff.accept(compare(tmp_path, ["a", "b"], ["b", "a"]), baseline=baseline, reason="r")
    comparison = compare(tmp_path, ["a", "b"], ["a", "b"], baseline=baseline).comparisons[0]
    assert (comparison.fixed, [one.why for one in comparison.stale]) == ([], ["it may come and go by chance"])


def test_another_pair_of_three_runs_is_no_fix(tmp_path, baseline):
    runs = [write_har(tmp_path / f"{name}.har", {"n": n}) for name, n in (("a", 1), ("b", 1), ("c", 2))]
    flagdiff.accept(flagdiff.compare(*runs), baseline=baseline, reason="r")
    report = flagdiff.compare(*runs, baseline=baseline)
    assert (report.verdict, [one.fixed for one in report.comparisons]) == ("pass", [[], [], []])


def test_a_new_mask_reopens_nothing(tmp_path, baseline):
    off, on = {"email": "ann@a.test"}, {"email": "bea@a.test"}
    flagdiff.accept(compare(tmp_path, off, on), baseline=baseline, reason="r")
    assert compare(tmp_path, off, on, baseline=baseline, config='mask = ["email"]').verdict == "pass"
