"""What `merge` makes of shards that have no verdict, no tests, or a test in common."""

import json
from xml.etree import ElementTree

import pytest
from support import LOST, call, write_har

import flagdiff
from flagdiff.pipeline.workers import all_cores
from flagdiff.render import junit

SAME = {"total": 30}


def shard(folder, tests, control=None, **options):
    """`tests` has each test's calls with the flag off and on."""
    for name, sides in tests.items():
        for side, calls in zip(("off", "on"), sides, strict=True):
            write_har(folder / side / f"{name}.har", calls, side)
    return flagdiff.compare(folder / "off", folder / "on", control=control and ("control", folder / control), **options)


def without_traces(folder, statuses=("passed", "passed")):
    for side, status in zip(("off", "on"), statuses, strict=True):
        (folder / side).mkdir(parents=True)
        (folder / side / ".last-run.json").write_text(json.dumps({"status": status, "failedTests": []}))
    return flagdiff.compare(folder / "off", folder / "on")


@pytest.fixture
def sound(tmp_path):
    calls = [call(f"GET /things/{name}", SAME) for name in "abcdefgh"]
    return shard(tmp_path / "sound", {"lists": (calls, calls)})


def test_a_shard_whose_control_is_its_later_run_spoils_the_whole(tmp_path, sound):
    spoilt = shard(tmp_path, {"sums": (SAME, {"total": 3000})}, control="on")
    merged = flagdiff.merge(sound, spoilt)
    assert (merged.verdict, merged.errors) == ("error", [f"report 2: {spoilt.errors[0]}"])
    assert flagdiff.merge(merged).verdict == "error"


def test_a_shard_whose_server_never_answered_spoils_the_whole(tmp_path, sound):
    silent = [call(status=-1)]
    assert flagdiff.merge(sound, shard(tmp_path, {"sums": (silent, silent)})).verdict == "error"


def test_too_few_bodies_in_one_shard_are_judged_on_the_whole(tmp_path, sound):
    thin = shard(tmp_path, {"sums": ([call(body=LOST)], [call(body=LOST)])})
    assert (thin.verdict, flagdiff.merge(thin).verdict) == ("error", "error")
    assert flagdiff.merge(sound, thin).verdict == "pass"


def test_the_flag_must_show_in_some_shard_and_not_in_each(tmp_path):
    (config := tmp_path / "flagdiff.toml").write_text('[flag]\nfield = "backend"')
    shows = shard(tmp_path / "1", {"a": ({"backend": "old"}, {"backend": "new"})}, config=config)
    misses = [shard(tmp_path / name, {name: ({name: 1}, {name: 1})}, config=config) for name in "bc"]
    assert flagdiff.merge(*misses).verdict == "error"
    assert flagdiff.merge(shows, *misses).verdict == "pass"


def test_empty_shards_are_named_and_pass_only_beside_others(tmp_path, sound):
    empty = [without_traces(tmp_path / name) for name in "ab"]
    assert (empty[0].verdict, empty[0].warnings, flagdiff.merge(*empty).verdict) == ("error", [], "error")
    merged = flagdiff.merge(*empty, sound)
    assert (merged.verdict, merged.comparisons) == ("pass", sound.comparisons)
    assert [warning.split(": ")[:2] for warning in merged.warnings[:2]] == [
        ["report 1", "this shard is empty"],
        ["report 2", "this shard is empty"],
    ]


def test_a_suite_that_crashed_is_no_empty_shard(tmp_path):
    with pytest.raises(flagdiff.FlagdiffError):
        without_traces(tmp_path, ("passed", "failed"))


def test_inheriting_never_is_warned_of(tmp_path):
    lenient = shard(tmp_path, {"sums": (SAME, {"total": 31})}, fail_on="never")
    assert "--fail-on new" in flagdiff.merge(lenient).warnings[0]
    assert flagdiff.merge(lenient, fail_on="never").warnings == lenient.warnings


def test_a_test_that_ran_in_every_shard_counts_once_at_its_worst(tmp_path):
    logins = {"a": "admin", "b": "admin", "c": "user"}
    parts = [
        shard(tmp_path / name, {"setup": ({"role": "user"}, {"role": role}), name: ({name: 1}, {name: 1})})
        for name, role in logins.items()
    ]
    merged = flagdiff.merge(*parts)
    summary = merged.comparisons[0].summary
    assert (summary.endpoints, summary.mismatch, summary.new, merged.runs[0].tests) == (4, 1, 1, 4)


def test_junit_cases_take_their_routes_latency(tmp_path):
    on = [call("GET /a", SAME, ms=20), call("GET /b", SAME, ms=250)]
    root = ElementTree.fromstring(junit.render(shard(tmp_path, {"t": (on, on)})))
    assert [one.get("time") for one in root.iter()] == ["0.270", "0.270", "0.020", "0.250"]


@pytest.mark.parametrize(
    ("files", "most"),
    [
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({}, 64),
    ],
)
def test_workers_keep_to_a_containers_quota(tmp_path, monkeypatch, files, most):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert all_cores(tmp_path) == most
