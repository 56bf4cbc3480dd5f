"""GitHub on a bad day: each fault is ridden out, or ends in a clear error after a bounded number of tries."""

import math
import time

import pytest
from fake_github import FakeGitHub, Reply, refusal
from fake_runner import Job

LISTING = "GET .*/runs/.*/artifacts"
SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
PRIMARY = "API rate limit exceeded for installation."

FAULTS = {  # what is hit, how, and the error if it never stops
    "500": (LISTING, refusal(500, "Server Error"), "GitHub answered 500 (Server Error); the fault is GitHub's"),
    "an HTML 503": ("GET .*/zip", Reply(503, b"<html>Unicorn!</html>"), "GitHub answered 503; the fault is GitHub's"),
    "a cut reply": (LISTING, lambda reply: reply._replace(cut=True), "no answer from"),
    "429": (LISTING, refusal(429, SECONDARY), "still over the rate limit after 5 tries"),
    "403, secondary": (LISTING, refusal(403, SECONDARY), "still over the rate limit after 5 tries"),
    "403, retry-after": (LISTING, refusal(403, SECONDARY, retry_after=0), "still over the rate limit after 5 tries"),
    "403, primary": (LISTING, refusal(403, PRIMARY, x_ratelimit_reset=1), "still over the rate limit after 5 tries"),
    "a cut download": ("GET /blob", lambda reply: reply._replace(cut=True), "the connection to the storage host broke"),
    "an expired link": (
        "GET /blob",
        Reply(403, b"<Error/>"),
        "not downloaded in 5 tries: the storage host answered 403",
    ),
    "wrong bytes": ("GET /blob", Reply(200, b"PK other"), "do not have the digest that GitHub recorded"),
}


@pytest.fixture
def passing(job):
    job.record({"n": 1}, {"n": 1})
    return job


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_retried_within_a_bound(passing, github, name):
    pattern, reply, message = FAULTS[name]
    github.fail(pattern, reply, times=5 + 4)
    lasting = passing.run()
    assert lasting.code == 2 and message in lasting.said("error")
    assert len(github.asked(pattern)) == 5
    assert "no verdict" in passing.comment
    assert passing.run().code == 0


@pytest.mark.parametrize("header", ["retry_after", "x_ratelimit_reset"])
def test_an_hour_long_rate_limit_is_not_waited_out(passing, github, header):
    value = 3600 if header == "retry_after" else int(time.time()) + 3600
    github.fail(LISTING, refusal(403, PRIMARY, **{header: value}), times=math.inf)
    result = passing.run()
    assert result.code == 2 and "the rate limit holds for 3" in result.said("error")
    assert len(github.asked(LISTING)) == 1


def test_an_expired_artifact_names_the_remedy(passing, github):
    github.artifacts[1]["expired"] = True
    result = passing.run()
    assert (result.code, result.said("error")) == (2, 'artifact "on": has expired; run the job that uploads it again')


def test_a_missing_permission_is_named_and_not_retried(passing, github):
    del github.permissions["actions"]
    assert "does the job have the permission `actions: read`?" in passing.run().said("error")
    assert len(github.asked(LISTING)) == 1


def test_an_artifact_past_the_size_limit_is_not_stored(passing):
    passing.write("flagdiff.toml", "[limits]\nunpacked_mb = 1")
    passing.upload("on", bytes(3 << 19), minute=1)
    assert 'artifact "on": is over 1 MB' in passing.run().said("error")


def test_writes_are_retried_and_their_failure_keeps_the_verdict(passing, github):
    github.fail("POST .*/comments", refusal(403, SECONDARY), times=2)
    passing.run()
    github.fail("PATCH", refusal(502, "Bad Gateway"), times=2)
    assert passing.run().commands == []
    assert len(github.comments) == 1 and len(github.asked("PATCH")) == 3

    github.comments.clear()
    github.requests.clear()
    github.fail("POST .*/comments", refusal(502, "Bad Gateway"), times=math.inf)
    result = passing.run()
    assert result.code == 0 and "the comment was not posted" in result.said("warning")
    assert len(github.asked("POST .*/comments")) == 5


def test_the_workflows_comment_is_kept_up_while_graphql_is_down(passing, github):
    passing.run()
    github.fail("/graphql", refusal(503, "Unavailable"), times=math.inf)
    assert "Comment on pull request 7: updated" in passing.run().log


def test_enterprise_server_urls_work(tmp_path):
    github = FakeGitHub(prefix="/api/v3", identity={"login": "acme-ci[bot]", "type": "Bot"})
    try:
        job = Job(github, tmp_path)
        job.record({"n": 1}, {"n": 2})
        job.run()
        assert not job.run(commit_status="true").said("warning")
    finally:
        github.close()
    assert f"(<{github.server_url}/acme/shop/actions/runs/4200>)" in job.comment
    assert f"-R {github.server_url.removeprefix('http://')}/acme/shop" in job.comment
    assert github.asked("POST /api/graphql") and len(github.statuses) == 1
