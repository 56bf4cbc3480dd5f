"""GitHub on a bad day: each fault is ridden out, or ends in a clear error after a bounded number of tries."""

import math
import ssl
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from fake_github import FORK, FakeGitHub, Reply, refusal
from fake_runner import RUN, TIP, Job

LISTING = "GET .*/runs/.*/artifacts"
SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
PRIMARY = "API rate limit exceeded for installation."

FAULTS = {  # what is hit, how, and the error if it never stops
    "500": (LISTING, refusal(500, "Server Error"), "GitHub answered 500 (Server Error); the fault is GitHub's"),
    "an HTML 503": ("GET .*/zip", Reply(503, b"<html>Unicorn!</html>"), "GitHub answered 503; the fault is GitHub's"),
    "a cut reply": (LISTING, lambda reply: reply._replace(cut=True), "no answer from"),
    "429": (LISTING, refusal(429, SECONDARY), "still over the rate limit after 5 tries"),
    "429, calls left": (
        LISTING,
        refusal(429, SECONDARY, x_ratelimit_remaining=900, x_ratelimit_reset=2**32),
        "still over the rate limit after 5 tries",
    ),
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


@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize("header", ["retry_after", "x_ratelimit_reset"])
def test_an_hour_long_rate_limit_is_not_waited_out(passing, github, header, status):
    value = 3600 if header == "retry_after" else int(time.time()) + 3600
    github.fail(LISTING, refusal(status, PRIMARY, x_ratelimit_remaining=0, **{header: value}), times=math.inf)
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


def private_authority(folder):
    """A server's TLS context, and the file that makes a client trust it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Acme")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (folder / "ca.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "key.pem").write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "ca.pem", folder / "key.pem")
    return context, folder / "ca.pem"


def test_a_private_certificate_authority_is_asked_for_and_then_trusted(tmp_path):
    context, authority = private_authority(tmp_path)
    github = FakeGitHub(tls=context)
    try:
        job, inputs = Job(github, tmp_path), {"off-artifact": "off", "on-artifact": "on"}
        job.record({"n": 1}, {"n": 1})
        job.write("ca.pem", authority.read_bytes())
        job.write("notes.txt", "no certificate")
        untrusted = job.run_with(inputs, FLAGDIFF_RETRY_SECONDS="100")  # a retry would outlast the test
        assert untrusted.code == 2 and "set REQUESTS_CA_BUNDLE" in untrusted.said("error")
        for name in ("absent.pem", "notes.txt"):
            assert f"REQUESTS_CA_BUNDLE: {name} is no PEM" in job.run_with(inputs, REQUESTS_CA_BUNDLE=name).said(
                "error"
            )
        assert job.run_with(inputs, REQUESTS_CA_BUNDLE="ca.pem").code == 0
        assert len(github.comments) == 1
    finally:
        github.close()


def test_a_deployment_is_judged_on_its_own_run_and_not_the_deploying_one(passing):
    passing.on("deployment_status", workflow_run=passing.add_run(RUN - 1, "push", TIP, "main"))
    assert passing.run().code == 0


def test_the_search_for_a_report_stops_at_the_page_that_has_it(passing, github):
    passing.run()
    passing.add_run(1, "push", TIP, "main")
    passing.add_run(2, "release", TIP, None)
    passing.upload("report", passing.workspace / "flagdiff-report", run=1)
    for _ in range(250):
        passing.upload("report", b"", run=2)
    assert passing.run(baseline_artifact="report").code == 0
    assert len(github.asked("/actions/artifacts$")) == 1
    github.artifacts.reverse()
    assert passing.run(baseline_artifact="report").code == 0


def test_only_a_forks_refused_comment_is_put_down_to_the_fork(passing, github):
    github.permissions["pull-requests"] = "read"
    own = passing.run().said("warning")
    assert "`pull-requests: write`" in own and "fork" not in own
    passing.on_pull_request(FORK)
    assert "A fork's run cannot write" in passing.run().said("warning")
