"""As a required check and as a release gate: statuses, annotations, and whose baseline and settings count."""

import json
import math

import pytest
from fake_github import FORK, NOT_FOUND, refusal
from fake_runner import BASE, HEAD, MERGE, NEWER, TIP
from support import EXAMPLE, ROOT, call, run

BASELINE = "flagdiff.baseline.json"
IGNORE_TOTAL = '[[rule]]\nfield = "total"\nignore = true\nreason = "flaky"\n'


@pytest.fixture
def failing(job):
    job.record({"total": 5, "name": "a"}, {"total": 6, "name": "b"})
    return job


def accept(job, field=None, *options):
    """Accepts one field's finding, or all, into the workspace's baseline, and returns its files."""
    job.run(comment="never")
    ids = [one["id"] for one in job.report["comparisons"][0]["findings"] if one["field"] == field]
    run("accept", "flagdiff-report", *ids, "--reason", f"new {field}", *options, cwd=job.workspace)
    return {path.name: path.read_bytes() for path in (job.workspace / BASELINE).iterdir()}


def unfolded(text):
    return text.partition("<details>")[0]


def test_the_status_lands_on_the_head_and_not_on_the_test_merge(failing, github):
    failing.run(commit_status="true")
    failing.run(commit_status="True", comment_key="cart", fail_on="never")
    assert [(one["sha"], one["context"], one["state"]) for one in github.statuses] == [
        (HEAD, "flagdiff", "failure"),
        (HEAD, "flagdiff/cart", "success"),
    ]
    assert github.statuses[0]["description"] == "failed: 2 new changes; 0 of 1 route the same or as agreed"
    assert github.statuses[0]["target_url"] == f"{github.server_url}/acme/shop/actions/runs/4200"


def test_a_merge_group_is_gated_against_its_own_base(failing, github):
    failing.on_merge_group()
    failing.commit(BASE, BASELINE, accept(failing, "name"))
    accept(failing, "total")
    assert "- Accepts `total`" in failing.run().summary
    result = failing.run(policy_from="base", commit_status="true")
    assert (result.code, result.outputs["new"], result.outputs["known"]) == (1, "1", "1")
    assert [one["sha"] for one in github.statuses] == [MERGE] and not github.asked("comments")


def test_each_change_has_one_annotation_at_a_test_that_meets_it(job):
    for spec in (EXAMPLE.parent / "tests").glob("*.spec.js"):
        job.write(f"e2e/{spec.name}", spec.read_bytes())
    job.write("node_modules/other/rides.spec.js", "test('starts a ride')")
    job.write("unit/rides.spec.js", "test('something else')")
    job.upload("off", EXAMPLE / "off")
    job.upload("on", EXAMPLE / "on")
    commands = job.run().commands
    assert [name for name, _, _ in commands] == ["error"] * job.report["comparisons"][0]["summary"]["new_changes"]
    for (_, properties, message), row in zip(commands, job.report["comparisons"][0]["causes"], strict=False):
        line = (job.workspace / properties["file"]).read_text().splitlines()[int(properties["line"]) - 1]
        assert properties["file"].startswith("e2e/") and message.splitlines()[1].rpartition(" › ")[2] in line
        assert row["cause"] in properties["title"] and f"(id {row['id']})" in message
    assert 'plans[].price number → string: 4.5 → "4.50"' in "".join(message for _, _, message in commands)


def test_what_a_change_newly_accepts_is_shown_unfolded(failing):
    failing.commit(BASE, BASELINE, accept(failing, "name"))
    accept(failing, "total", "--any-value")
    assert failing.run(comment="on-findings").code == 0
    assert "- Accepts `total` off by +1, any value, on GET /thing: “new total”" in unfolded(failing.comment)
    assert "`name`" not in unfolded(failing.comment)


def test_an_entry_cannot_pass_itself_off_as_something_harmless(failing):
    [(name, content)] = accept(failing, "total").items()
    failing.write(f"{BASELINE}/{name}", json.dumps({**json.loads(content), "change": "etag: a new format"}))
    failing.run()
    assert "- Accepts `total`" in failing.comment and "etag" not in unfolded(failing.comment)


def test_a_folder_of_hundreds_of_files_takes_few_requests(failing, github):
    files = accept(failing)
    (first, content), (second, _) = files.items()
    files |= {f"{number}.json": json.dumps({**json.loads(content), "id": str(number)}) for number in range(1100)}
    files[first] = content + b" " * 600_000  # GraphQL cuts it
    files[second] = files[second].decode().encode("utf-16")  # and takes this for binary
    failing.commit(BASE, BASELINE, {**files, "README.md": "Ours.", ".draft.json": "{", "old/1.json": "{"})
    assert failing.run(policy_from="base", comment="never").code == 0
    assert [len(github.asked(what)) for what in ("/graphql", "/blobs/")] == [1, 2]

    github.fail("/graphql", NOT_FOUND)  # and REST lists only the first thousand
    assert "policy-from is base, and that cannot be read" in failing.run(policy_from="base").said("error")


def test_a_folder_is_read_file_by_file_where_there_is_no_graphql(failing, github):
    failing.commit(BASE, BASELINE, accept(failing))
    github.fail("/graphql", NOT_FOUND, times=math.inf)
    assert failing.run(policy_from="base").code == 0

    failing.commit(BASE, BASELINE, {"half.json": "{"})
    assert f"{BASELINE}/half.json on the base branch: not a valid" in failing.run(policy_from="base").said("error")


def test_a_file_of_format_one_that_moves_into_the_folder_accepts_nothing_new(failing):
    [stored] = (ROOT / "tests/stored").glob("**/*baseline*.json")
    failing.commit(BASE, BASELINE, failing.write(BASELINE, stored.read_bytes()).read_bytes())
    assert "format-1.json" in accept(failing, "total")
    failing.run()
    assert [line.split()[2] for line in failing.comment.splitlines() if line.startswith("- Accepts")] == ["`total`"]


def test_what_a_change_does_to_the_settings_is_shown_unfolded(failing):
    first, second = '[[rule]]\nfield = "a"\nexact = true\n', '[[rule]]\nfield = "**"\nunordered = true\n'
    failing.commit(
        BASE, "ci/flagdiff.toml", f'[flag]\nheader = "x"\n{first}{second}[[rule]]\nfield = "b"\nexact = true'
    )
    head = (
        f'tolerance = 9.5\n[blocking]\nvalue_changed = false\n[[exclude]]\npath = "/x"\n{second}{first}{IGNORE_TOTAL}'
    )
    failing.write("ci/flagdiff.toml", head)
    assert failing.run(config=failing.workspace / "ci/flagdiff.toml").code == 0
    assert [line for line in unfolded(failing.comment).splitlines() if line.startswith("- ") and "⚠️" not in line] == [
        '- Adds the exclusion `path = "/x"`',
        '- Adds the rule `field = "total", ignore = true`: “flaky”',
        '- Drops the rule `field = "b", exact = true`',
        "- Reorders `[[rule]]` tables, of which the later one wins",
        "- Sets `blocking.value_changed = false`",
        '- Drops `flag.header = "x"`',
        "- Sets `tolerance = 9.5` (was 0.005)",
    ]


def test_policy_from_base_lets_no_change_approve_itself(failing):
    baseline = accept(failing, "name")
    failing.write("flagdiff.toml", IGNORE_TOTAL)
    assert failing.run().code == 0
    assert failing.run(policy_from="base").outputs["new"] == "2"
    assert "That counts only once it is merged" in failing.comment

    failing.commit(BASE, BASELINE, baseline)
    failing.commit(BASE, "flagdiff.toml", IGNORE_TOTAL + " " * (1 << 20))  # too large for GitHub to send inline
    assert failing.run(policy_from="base").code == 0
    assert "edits the gate" not in failing.comment


def test_the_openapi_document_comes_from_where_the_settings_do(failing):
    settings, document = 'openapi = "../api.yaml"', "openapi: 3.0.3\npaths: {/thing: {get: {}, %s: {}}}"
    failing.write("ci/flagdiff.toml", settings)
    failing.write("api.yaml", document % "put")
    failing.commit(BASE, "ci/flagdiff.toml", settings)
    strict = failing.run(config="ci/flagdiff.toml", policy_from="base")
    assert "on the base branch: openapi: there is no file api.yaml" in strict.said("error")

    failing.commit(BASE, "api.yaml", document % "delete")
    for side, left in (("head", "PUT /thing"), ("base", "DELETE /thing")):
        failing.run(config="ci/flagdiff.toml", policy_from=side)
        assert failing.report["comparisons"][0]["never_called"] == [left]
        assert left in failing.comment and "edits the gate" not in failing.comment

    failing.write("api.yaml", "paths: {}")
    assert failing.run(config="ci/flagdiff.toml").said("error").startswith("api.yaml: not a valid OpenAPI document")


def test_the_base_is_the_one_that_was_merged_with_and_not_the_one_in_the_event(failing, github):
    github.parents[MERGE] = [NEWER, HEAD]
    failing.commit(NEWER, BASELINE, accept(failing))
    assert failing.run(policy_from="base").code == 0


def test_an_unreadable_base_is_a_warning_unless_it_is_what_counts(job, github):
    job.record({"n": 1}, {"n": 1})
    del github.permissions["contents"]
    assert job.run().code == 0
    assert "cannot show what this change newly accepts" in job.comment
    strict = job.run(policy_from="base")
    assert strict.code == 2 and "`contents: read`" in strict.said("error")


def test_a_forgotten_checkout_is_pointed_out(failing):
    failing.commit(BASE, "flagdiff.toml", IGNORE_TOTAL)
    (failing.workspace / ".git").rmdir()
    assert "is actions/checkout missing?" in failing.run().said("warning")


def test_the_default_branchs_latest_report_is_a_baseline(job, github):
    def report_of(on, minute):
        job.record({"a": 1, "b": 1}, on, minute=minute)
        job.run(comment="never")
        return {"report.json": json.dumps(job.report)}

    only_a, both = report_of({"a": 2, "b": 1}, 1), report_of({"a": 2, "b": 2}, 2)
    for number, event, branch, report, source in (
        (1, "push", "main", both, {}),
        (2, "push", "main", only_a, {}),
        (3, "push", "other", both, {}),
        (4, "pull_request", "main", both, {"source": FORK}),
        (5, "workflow_run", "main", both, {}),  # the run that commented for a fork
    ):
        job.add_run(number, event, TIP, branch, **source)
        job.upload("report", report, run=number, minute=number)
    result = job.run(baseline_artifact="report")
    assert (result.code, result.outputs["new"], result.outputs["known"]) == (1, "1", "1")
    assert "already on the default branch" in job.comment

    github.fail("GET .*/zip", refusal(410, "Gone"))
    assert 'baseline-artifact: artifact "report": has expired' in job.run(baseline_artifact="report").said("error")


def test_the_comment_shows_the_movement_since_the_default_branch(job):
    def record(minute, **totals):
        sides = [[call(f"GET /{name}", {name: value}) for name, value in side.items()] for side in (old, old | totals)]
        job.record(*sides, minute=minute)

    old = {"fixed": 1, "open": 1, "unreviewed": 1, "broken": 1}
    record(1, fixed=20, open=300)
    accept(job, None, "--as", "bug")
    record(2, fixed=20, open=300, unreviewed=4000)
    job.run(comment="never")
    job.add_run(1, "push", TIP, "main")
    job.upload("report", job.workspace / "flagdiff-report", run=1)
    record(3, open=300, unreviewed=4000, broken=50000)
    outputs = job.run(baseline_artifact="report").outputs
    assert [outputs[name] for name in ("new-changes", "open-bugs", "intended-changes")] == ["1", "1", "1"]
    assert "1 got better and 1 worse" in unfolded(job.comment)
    assert {one["route"]: (one["was"], one["standing"]) for one in job.report["comparisons"][0]["progress"]} == {
        "GET /fixed": ("open bugs", "same"),
        "GET /open": ("open bugs", "open bugs"),
        "GET /unreviewed": ("as agreed", "as agreed"),
        "GET /broken": ("same", "new changes"),
    }


def test_without_such_a_report_there_is_no_verdict_but_a_first_report(failing):
    result = failing.run(baseline_artifact="report")
    assert result.code == 2 and 'no run of main has uploaded "report"' in result.said("error")
    assert len(failing.report["comparisons"][0]["findings"]) == 2


@pytest.mark.parametrize("event", ["push", "workflow_dispatch", "schedule"])
def test_a_release_gate_fails_on_open_bugs_and_shows_readiness(job, github, event):
    job.on(event)
    job.record(
        [call("GET /a", {"n": 1}), call("GET /b", {}), call("GET /c", {}), call("GET /d", {})],
        [call("GET /a", {"n": 1}, ms=40), call("GET /b", {}), call("GET /c", {}), call("GET /d", {}, status=500)],
    )
    accept(job, None, "--as", "bug")
    result = job.run(fail_on="bugs")
    assert (result.code, result.outputs["open-bugs"]) == (1, "1") and "(open bug, id " in result.said("error")
    assert [result.outputs[name] for name in ("verdict", "new", "known", "match-percent")] == ["fail", "0", "1", "75"]
    glance = unfolded(result.summary)
    assert "1 open bug" in glance
    assert "| `off` | p50 15 ms, p95 15 ms, p99 15 ms (4 samples) | 0.0% (0 of 4) |" in glance
    assert "| `on` | p50 15 ms, p95 40 ms, p99 40 ms (4 samples) | 25.0% (1 of 4) |" in glance
    assert not github.asked("comments|pulls|contents")


def test_a_release_gate_lets_intended_changes_through(failing):
    accept(failing)
    assert [failing.run(fail_on=one).code for one in ("bugs", "any")] == [0, 1]
