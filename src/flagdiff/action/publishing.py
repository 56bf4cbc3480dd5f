"""Takes a report to everywhere that people and later jobs look for it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from flagdiff.action import annotations
from flagdiff.action.inputs import DEFAULTS, Outlets
from flagdiff.action.subject import Subject
from flagdiff.gate.verdict import standing_errors
from flagdiff.github import comments, repository, runner
from flagdiff.github.api import Api, GitHubError
from flagdiff.model.report import Report
from flagdiff.render import formats, markdown, terminal, wording
from flagdiff.render.markdown import Page

_STATES = {"pass": "success", "fail": "failure", "error": "error"}
_FORKS = "A fork's run cannot write whatever its permissions; comment from a `workflow_run` workflow."


def clear_files(out: Path) -> None:
    """An earlier step's report must not be uploaded as this one's."""
    for name in formats.FILES:
        with suppress(OSError):
            (out / name).unlink()


def write_files(report: Report, page: Page, out: Path) -> None:
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    text = markdown.render(report, page)
    try:
        formats.write_report_files(report, out, page.baseline_path, markdown=text)
    finally:
        runner.hand_over([*made, *(out / name for name in formats.FILES)], Path.cwd())


def outputs_of(report: Report, written: str) -> dict[str, object]:
    """Without a verdict the counts are empty, so that no later job takes a 0 for good news."""
    summaries = [comparison.summary for comparison in report.comparisons]
    counts: dict[str, object] = {
        **dict(zip(("new-changes", "open-bugs", "intended-changes"), map(len, wording.changes(report)), strict=True)),
        **{name: sum(getattr(summary, name) for summary in summaries) for name in ("new", "known", "fixed")},
        "match-percent": wording.percent_matching(*report.comparisons),
    }
    return {
        "verdict": report.verdict,
        **(dict.fromkeys(counts, "") if report.verdict == "error" else counts),
        "report": written,
    }


def to_merge(report: Report, written: str) -> int:
    """A shard's step fails only for what no other shard can make up for. Returns its exit code."""
    errors = standing_errors(report)
    for error in errors[: runner.MOST_ANNOTATIONS]:
        runner.annotate("error", error, title="flagdiff: no verdict")
    if not errors:
        runner.log(f"Wrote {written}. The step that has merge-artifact gives the verdict.")
    runner.set_outputs(outputs_of(report, written))
    return 2 if errors else 0


def to_runner(report: Report, page: Page, written: str) -> None:
    """`written` is where later steps find report.json, if they do."""
    if report.comparisons:
        runner.log(terminal.render(report, report_path=written or None, baseline_path=page.baseline_path))
    errors = report.errors[: runner.MOST_ANNOTATIONS]
    for error in errors:
        runner.annotate("error", error, title="flagdiff: no verdict")
    for annotation in annotations.of(report, Path.cwd(), runner.MOST_ANNOTATIONS - len(errors)):
        runner.annotate("error", *annotation.lines, **annotation.properties)
    for warning in report.warnings[: runner.MOST_ANNOTATIONS - 2]:  # room for a refused comment and status
        runner.annotate("warning", warning)
    runner.set_outputs(outputs_of(report, written))
    runner.add_summary(markdown.render(report, replace(page, most_bytes=runner.SUMMARY_BYTES)))


def to_github(api: Api, report: Report, page: Page, subject: Subject, outlets: Outlets) -> None:
    """What GitHub refuses is a warning, and never changes the verdict."""
    if subject.note:
        runner.annotate("notice", f"no comment: {subject.note}")
    if subject.pull and outlets.comment != "never":
        has_news = report.verdict != "pass" or page.policy_changes or wording.has_undecided(report)
        create = outlets.comment == "always" or bool(has_news)
        try:
            text = markdown.render(report, page)
            outcome = comments.keep(api, subject.pull, subject.commit, outlets.comment_key, text, create=create)
            said = "left alone, because a newer commit has been pushed" if outcome == "stale" else outcome
            runner.log(f"Comment on pull request {subject.pull}: {said}")
        except GitHubError as error:
            _warn("the comment was not posted, and is in the step summary", error, subject)
    if outlets.commit_status and subject.commit:
        key = outlets.comment_key
        try:
            repository.post_status(
                api,
                subject.commit,
                context="flagdiff" if key == DEFAULTS["comment-key"] else f"flagdiff/{key}",
                state=_STATES[report.verdict],
                description=markdown.headline(report),
                url=page.run_url,
            )
        except GitHubError as error:
            _warn("the commit status was not posted", error, subject)


def _warn(what: str, error: GitHubError, subject: Subject) -> None:
    runner.annotate("warning", f"{what}: {error}", *[_FORKS] * (error.status == 403 and subject.read_only))
