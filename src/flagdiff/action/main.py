"""Wires the Action together. Whatever goes wrong is published as "no verdict", and the step fails last."""

import io
import os
import shlex
import sys
import traceback
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from flagdiff.action import inputs, judging, mounts, policy, publishing, subject
from flagdiff.action.inputs import Outlets
from flagdiff.action.subject import Subject
from flagdiff.errors import FlagdiffError
from flagdiff.gate.verdict import refuse
from flagdiff.github import runner
from flagdiff.github.api import Api
from flagdiff.model.report import Report
from flagdiff.render import advice, markdown
from flagdiff.render.markdown import Page
from flagdiff.storage import baselines, files
from flagdiff.text import explain

_DOWNLOADED = "flagdiff-report/downloaded"  # on the reader's machine


def main() -> int:
    """The exit code: 0 for a pass, 1 for a finding that fails the gate, and 2 for no verdict."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return _run(os.environ)
    except Exception as error:  # exit 1 would claim a verdict
        runner.annotate("error", _why(error), title="flagdiff: no verdict")
        return 2


def _run(environment: Mapping[str, str]) -> int:
    values = inputs.values_of(environment)
    api = Api(
        environment.get("GITHUB_API_URL", ""),
        environment.get("GITHUB_REPOSITORY", ""),
        values["github-token"],
        _pause(environment),
    )
    outlets, about, page, out = Outlets(), Subject(), Page(), None
    report, mounted, written = Report(runs=[], comparisons=[]), mounts.of(environment), ""
    try:
        _enter(environment.get("GITHUB_WORKSPACE") or ".")
        out = policy.in_repository(Path(values["out"]))
        outlets = inputs.outlets_of(values)
        about = subject.find(api, environment, inputs.number_of(values, "run-id"))
        page = _page(environment, about, out, outlets)
        given = inputs.inputs_of(values, mounted)
        report, changes = judging.judge(api, given, about)
        baseline = policy.in_repository(Path(given.baseline or baselines.DEFAULT))
        report, to_edit = advice.with_a_baseline_to_edit(report, baseline)
        page = replace(
            page,
            baseline_path=to_edit.as_posix(),
            readiness=given.fail_on in ("bugs", "any") or not (about.pull or about.base or about.note),
            policy_changes=changes,
            policy_counts=given.policy_from == "head",
        )
        report, page = _with_template(report, page, given.template)
        publishing.write_files(report, page, out)
        if kept := mounted.outside(out):
            written = (kept / "report.json").as_posix()
        else:
            runner.annotate("warning", f"out: {out} is lost with the container; use the workspace or runner.temp")
    except Exception as error:
        report, page = refuse(report, _why(error)), replace(page, template=None)
        if out:
            publishing.clear_files(out)
    if outlets.for_merge:
        return publishing.to_merge(report, written)
    publishing.to_runner(report, page, written)
    publishing.to_github(api, report, page, about, outlets)
    return report.exit_code


def _enter(workspace: str) -> None:
    try:
        os.chdir(workspace)
    except OSError as error:
        raise FlagdiffError(f"GITHUB_WORKSPACE: {workspace}: {explain(error)}") from None


def _pause(environment: Mapping[str, str]) -> float:
    given = environment.get("FLAGDIFF_RETRY_SECONDS") or "1"
    if not given.replace(".", "", 1).isdecimal():
        raise FlagdiffError(f'FLAGDIFF_RETRY_SECONDS: must be a number, not "{given}"')
    return float(given)


def _page(environment: Mapping[str, str], about: Subject, out: Path, outlets: Outlets) -> Page:
    """The fetch command takes it that the workflow uploads `out` under that folder's name.

    gh overwrites nothing, so its folder is cleared first. The last && keeps `accept` from running if it fails.
    """
    key = outlets.comment_key if outlets.comment_key != inputs.DEFAULTS["comment-key"] else ""
    page = Page(report_path=(out / "report.json").as_posix(), commit=about.commit, title=key)
    server, name, run = (environment.get(f"GITHUB_{part}") for part in ("SERVER_URL", "REPOSITORY", "RUN_ID"))
    if not (server and name and run):
        return page
    host = server.partition("://")[2].rstrip("/")
    where = name if host == "github.com" else f"{host}/{name}"
    fetch = ["gh", "run", "download", run, "-R", where, "-n", out.absolute().name, "-D", _DOWNLOADED]
    return replace(
        page,
        run_url=f"{server.rstrip('/')}/{name}/actions/runs/{run}",
        fetch_command=f"rm -rf {_DOWNLOADED} &&\n{shlex.join(fetch)} &&",
        report_path=f"{_DOWNLOADED}/report.json",
    )


def _with_template(report: Report, page: Page, name: str) -> tuple[Report, Page]:
    """A template that does not work is bad input; the findings are then shown in the built-in one."""
    if not name:
        return report, page
    try:
        theirs = replace(page, template=(name, files.as_text(files.read_bytes(Path(name)), name)))
        for most_bytes in (markdown.COMMENT_BYTES, runner.SUMMARY_BYTES):
            markdown.render(report, replace(theirs, most_bytes=most_bytes))
    except FlagdiffError as error:
        return refuse(report, f"template: {error}"), page
    return report, theirs


def _why(error: Exception) -> str:
    if isinstance(error, FlagdiffError):
        return str(error)
    if os.environ.get("FLAGDIFF_DEBUG") or os.environ.get("RUNNER_DEBUG"):
        runner.log("".join(traceback.format_exception(error)))
    return f"internal error ({type(error).__name__}); please report it, with the log of a re-run with debug logging"
