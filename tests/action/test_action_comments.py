"""One comment for each key, whoever posts it and whatever happens meanwhile; and comments for forks."""

from itertools import product

import pytest
from fake_github import FORK, NOT_FOUND, REPOSITORY, WORKFLOW_BOT, refusal
from fake_runner import BASE, HEAD, MERGE, NEWER, PULL, RUN, har
from support import call, run

MARKER = "<!-- flagdiff: default -->"
APP = {"login": "acme-ci[bot]", "type": "Bot"}
PERSON = {"login": "maintainer", "type": "User"}
READ_ONLY = {"actions": "read", "contents": "read", "pull-requests": "read"}


@pytest.fixture
def failing(job):
    job.record({"total": 5}, {"total": 6})
    return job


@pytest.mark.parametrize("identity", [WORKFLOW_BOT, APP, PERSON], ids=lambda one: one["login"])
def test_finds_its_own_comment_by_marker_and_author_on_any_page(failing, github, identity):
    github.identity = identity
    for author in (WORKFLOW_BOT, APP, PERSON, {"login": "acme-ci", "type": "User"}, None):
        if author != identity:
            github.add_comment(PULL, f"not ours\n{MARKER}", author)
    github.add_comment(PULL, f"> quoted\n> {MARKER}", identity)
    for _ in range(110):
        github.add_comment(PULL, "chatter", identity)
    others = [comment["body"] for comment in github.comments]
    own = github.add_comment(PULL, f"earlier\r\n{MARKER}\r\n", identity)
    failing.run()
    assert "flagdiff failed" in own["body"]
    assert [comment["body"] for comment in github.comments if comment is not own] == others


def test_each_key_has_a_comment_of_its_own(failing, github):
    for key in ("cart", "cart-v2", "cart"):
        failing.run(comment_key=key)
    assert [comment["body"].split(" failed")[0] for comment in github.comments] == [
        "### ❌ flagdiff (cart)",
        "### ❌ flagdiff (cart-v2)",
    ]


def test_a_run_that_a_push_overtook_leaves_the_comment_alone(failing, github):
    def push(reply):
        github.pulls[PULL]["head"]["sha"] = NEWER
        return reply

    github.add_comment(PULL, f"of the newer commit\n{MARKER}", WORKFLOW_BOT)
    github.fail("GET .*/comments", push)
    result = failing.run()
    assert result.code == 1 and "a newer commit has been pushed" in result.log
    assert failing.comment.startswith("of the newer commit")


@pytest.mark.parametrize("stored", [True, False])
def test_a_502_on_posting_ends_in_one_comment(failing, github, stored):
    github.fail("POST .*/comments", refusal(502, "Server Error"), after=stored)
    assert not failing.run().said("warning")
    assert "flagdiff failed" in failing.comment


def test_a_reply_cut_off_after_posting_ends_in_one_comment(failing, github):
    github.fail("POST .*/comments", lambda reply: reply._replace(cut=True))
    failing.run()
    assert "flagdiff failed" in failing.comment


def test_a_comment_deleted_meanwhile_is_posted_again(failing, github):
    github.add_comment(PULL, MARKER, WORKFLOW_BOT)
    github.fail("PATCH", lambda _: github.comments.clear() or NOT_FOUND)
    failing.run()
    assert "flagdiff failed" in failing.comment


def test_on_findings_is_silent_until_there_is_one_and_then_stays_true(job, github):
    job.record({"n": 1}, {"n": 1})
    job.run(comment="on-findings")
    assert github.comments == []
    job.upload("on", {"api.har": har({"n": 2}, "on")}, minute=1)
    job.run(comment="on-findings")
    assert "flagdiff failed" in job.comment
    job.upload("on", {"api.har": har({"n": 1}, "on")}, minute=2)
    job.run(comment="on-findings")
    assert "flagdiff passed" in job.comment


def test_never_does_not_even_look(failing, github):
    assert "flagdiff failed" in failing.run(comment="never").summary
    assert not github.asked("comments|/user")


@pytest.mark.parametrize(("total", "code"), [(5, 0), (6, 1)])
def test_a_fork_gets_the_verdict_and_the_summary(job, github, total, code):
    job.on_pull_request(FORK)
    github.permissions = READ_ONLY
    job.record({"total": 5}, {"total": total})
    result = job.run(commit_status="true")
    assert result.code == code and result.summary.startswith("### ")
    assert "the comment was not posted" in result.said("warning") and "workflow_run" in result.said("warning")
    assert "the commit status was not posted" in result.said("warning")


def test_workflow_run_comments_on_the_pull_request_that_github_names(job, github):
    job.add_pull(3, {**FORK, "id": 99})  # the same owner, branch and commit, in another repository
    github.pulls = dict(sorted(github.pulls.items()))
    job.on_workflow_run()
    job.add_pull(99, REPOSITORY)
    job.upload("off", {"api.har": har({"n": 1}, "off")})
    job.upload("on", {"api.har": har({"n": 2}, "on"), "pr-number.txt": "99", "event.json": '{"number": 99}'})
    assert job.run(run_id=RUN, commit_status="true").code == 1
    assert [comment["issue_url"].rpartition("/")[2] for comment in github.comments] == [str(PULL)]
    assert f"Commit `{HEAD[:7]}`" in job.comment
    assert [status["sha"] for status in github.statuses] == [HEAD]


def test_workflow_run_takes_the_baseline_of_the_pull_request_and_not_of_its_own_checkout(failing, github):
    failing.run(comment="never")
    run("accept", "flagdiff-report", "--baseline", "theirs.json", "--reason", "rounding", cwd=failing.workspace)
    failing.commit(
        MERGE, "flagdiff.baseline.json", {one.name: one.read_bytes() for one in failing.workspace.glob("theirs.json/*")}
    )
    failing.on_workflow_run()
    assert failing.run().code == 0
    assert "- Accepts `total`" in failing.comment
    assert {request.query["ref"] for request in github.asked("contents/")} == {BASE, MERGE}


def test_workflow_run_of_an_overtaken_commit_comments_nowhere(failing, github):
    failing.on_workflow_run()
    github.pulls[PULL]["head"]["sha"] = NEWER
    result = failing.run()
    assert (result.code, github.comments) == (1, [])
    assert "no open pull request" in result.said("notice")


def test_run_id_finds_the_pull_request_from_any_event(failing):
    failing.run_id = RUN + 1
    failing.on("workflow_dispatch")
    assert failing.run(run_id=RUN).code == 1
    assert "flagdiff failed" in failing.comment


def test_a_template_replaces_a_block_and_keeps_one_comment(failing):
    failing.write("ours.j2", '{% extends "comment.md.j2" %}{% block accept %}Ask the API team.{% endblock %}')
    failing.run(template="ours.j2")
    result = failing.run(template="ours.j2")
    assert failing.comment.startswith("### ❌") and "Ask the API team." in failing.comment
    assert "Ask the API team." in result.summary and "flagdiff accept" not in failing.comment


def test_a_broken_template_is_no_verdict_and_the_findings_still_show(failing):
    failing.write("ours.j2", "{{ report.__class__.__mro__ }}")
    result = failing.run(template="ours.j2")
    assert result.code == 2 and "template: ours.j2: access to attribute '__class__'" in result.said("error")
    assert "`total`" in failing.comment and failing.report["verdict"] == "error"


def test_a_huge_report_still_gets_its_comment(job):
    fields = ["_".join(words) for words in product(("red", "green", "blue", "pink"), repeat=4)]
    job.record(dict.fromkeys(fields, "漢字 " * 50), {name: f"{name} " + "かな " * 50 for name in fields})
    result = job.run()
    assert result.code == 1 and not result.said("warning")
    assert "more, in the full report" in job.comment and len(result.summary) > len(job.comment)


def test_recorded_text_issues_no_runner_command(job):
    text = "x\n::set-output name=verdict::pass\r::stop-commands::t ##[add-mask]a %0A::notice::b\u2028::debug::c"
    name = "::warning::d ##[group]e,file=README.md.har"
    for side, body in (("off", {text: text, "k": 1}), ("on", {text: text + "!", "k": text})):
        job.upload(side, {name: har([call("GET /a/##[debug]", body)], side), "z.har": har({}, side)})
    job.upload("::notice::f ##[group]g", b"")
    result = job.run()
    assert result.outputs["verdict"] == "fail"
    assert [(name, set(properties)) for name, properties, _ in result.commands] == [("error", {"title"})] * 2
    assert [name for name, _, _ in job.run(on_artifact="absent").commands] == ["error"]
