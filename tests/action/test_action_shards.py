"""Large suites: sharded recordings, sharded comparisons, and more than two runs."""

import pytest
from fake_runner import har
from support import EXAMPLE, run

PATTERNS = {"off_artifact": "off-*", "on_artifact": "on-*", "shards": 2}


def shard(side, number):
    traces = sorted((EXAMPLE / side).glob("*/trace.zip"))[number - 1 :: 2]
    return {f"{trace.parent.name}/trace.zip": trace.read_bytes() for trace in traces} | {".last-run.json": "{}"}


def essence(report):
    [comparison] = report["comparisons"]
    return comparison["summary"], comparison["endpoints"], [one["id"] for one in comparison["findings"]]


@pytest.fixture
def sharded(job):
    for side in ("off", "on"):
        job.upload(side, EXAMPLE / side)
        for number in (1, 2):
            job.upload(f"{side}-{number}", shard(side, number))
    return job


def compare_shard(job, number, **inputs):
    inputs = {"off_artifact": f"off-{number}", "on_artifact": f"on-{number}", **inputs}
    result = job.run(**inputs, for_merge="true")
    job.upload(f"report-{number}", job.workspace / "flagdiff-report")
    return result


def test_patterns_give_the_findings_of_an_unsharded_run(sharded):
    sharded.run()
    whole = essence(sharded.report)
    assert sharded.run(**PATTERNS).code == 1
    assert essence(sharded.report) == whole


def test_a_test_named_by_its_file_keeps_its_name_in_any_shard(job):
    for side, total, order in (("off", 1, "ab"), ("on", 2, "ba")):
        files = {name: {f"{name}.har": har({name: total}, side)} for name in order}
        job.upload(side, files["a"] | files["b"])
        job.upload(f"{side}-1", files[order[0]])
        job.upload(f"{side}-2", files[order[1]])
    job.run()
    whole = [one["id"] for one in job.report["comparisons"][0]["findings"]]
    job.run(**PATTERNS)
    assert [one["id"] for one in job.report["comparisons"][0]["findings"]] == whole


def test_a_shard_lost_on_both_sides_is_no_pass(sharded, github):
    result = sharded.run(**{**PATTERNS, "shards": 3}, fail_on="never")
    assert result.code == 2 and not github.asked("/blob")
    assert '`shards` is 3, and "off-*" matches 2 (off-1, off-2); re-run the jobs that failed' in result.said("error")


def test_patterns_that_overlap_are_refused(sharded):
    result = sharded.run(**{**PATTERNS, "on_artifact": "o*-1"})
    assert result.code == 2 and 'artifact "off-1": is given as both off and on' in result.said("error")


def test_the_reports_of_shards_join_into_one_verdict_and_one_comment(sharded):
    sharded.run(comment="never")
    whole = essence(sharded.report)
    assert compare_shard(sharded, 1).code == 0
    assert sharded.run(merge_artifact="report-*", shards=2).code == 2
    compare_shard(sharded, 2)
    assert sharded.run(merge_artifact="report-*", shards=2).code == 1
    assert essence(sharded.report) == whole
    assert "flagdiff failed: 3 new changes" in sharded.comment

    run("accept", "flagdiff-report", "--reason", "intended", cwd=sharded.workspace)
    assert sharded.run(merge_artifact="report-*", shards=2).code == 0


def test_a_shard_that_compared_a_recording_with_itself_spoils_the_whole(sharded):
    sharded.upload("copy", shard("off", 1))
    assert compare_shard(sharded, 1, on_artifact="copy").code == 2
    compare_shard(sharded, 2)
    result = sharded.run(merge_artifact="report-*", shards=2, fail_on="never")
    assert result.code == 2 and "report-1: off and on are the same recording" in result.said("error")


def test_a_shard_that_misses_the_flagged_routes_leaves_the_proof_to_the_whole(job):
    job.write("flagdiff.toml", '[flag]\nfield = "backend"')
    for side, backend in (("off", "old"), ("on", "new")):
        job.upload(f"{side}-1", {"flagged.har": har({"backend": backend}, side)})
        job.upload(f"{side}-2", {"other.har": har({"total": 1}, side)})
    shards = [compare_shard(job, number) for number in (1, 2)]
    assert [(one.code, one.commands, one.summary) for one in shards] == [(0, [], "")] * 2
    assert not job.github.comments
    assert job.run(merge_artifact="report-2").code == 2
    assert job.run(merge_artifact="report-*", shards=2).code == 0


def test_an_empty_shard_counts_in_both_recipes(sharded):
    passed = '{"status": "passed", "failedTests": []}'
    assert "include-hidden-files: true" in sharded.run(**{**PATTERNS, "shards": 3}).said("error")
    for side in ("off", "on"):
        sharded.upload(f"{side}-3", {".last-run.json": passed})
        sharded.write(f"traces/{side}/.last-run.json", passed)
    assert sharded.run(**{**PATTERNS, "shards": 3}).code == 1

    assert sharded.run(off_path="traces/off", on_path="traces/on", for_merge="true").code == 0
    sharded.upload("report-3", sharded.workspace / "flagdiff-report")
    compare_shard(sharded, 1)
    compare_shard(sharded, 2)
    result = sharded.run(merge_artifact="report-*", shards=3)
    assert result.code == 1 and "report-3: this shard is empty" in result.said("warning")


def test_recordings_given_as_reports_are_named(sharded):
    result = sharded.run(merge_artifact="on-*", shards=2)
    assert result.code == 2 and 'artifact "on-1": not a flagdiff report' in result.said("error")


def test_every_pair_of_three_labelled_runs_is_compared(job):
    for name, side, total in (("a", "off", 1), ("b", "control", 1), ("c", "on", 2)):
        job.upload(name, {"api.har": har({"total": total}, side)})
    assert job.run(off_artifact="legacy=a", on_artifact="shadow=b\nc\n").code == 1
    assert [(one["before"], one["after"], one["summary"]["new"]) for one in job.report["comparisons"]] == [
        ("legacy", "shadow", 0),
        ("legacy", "c", 1),
        ("shadow", "c", 1),
    ]
    assert "#### `legacy` → `c`: 1 new" in job.comment
