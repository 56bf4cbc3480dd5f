"""What a job is about: the run that recorded, the commit that it tested, and that commit's pull request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from flagdiff import text
from flagdiff.action.inputs import number_of
from flagdiff.errors import FlagdiffError
from flagdiff.github import repository
from flagdiff.github.api import Api
from flagdiff.github.replies import Event, Pull
from flagdiff.storage.files import read_bytes


@dataclass(frozen=True)
class Subject:
    run_id: int = 0  # the run that holds the recordings
    commit: str = ""
    pull: int | None = None
    base: str = ""  # the commit that a pull request or a merge group would change
    checkout: str = ""  # the commit in the workspace, where that holds the change
    note: str = ""  # why a pull request's run has no pull request
    read_only: bool = False  # the run is a fork's, so no `permissions` can let its token write


def find(api: Api, environment: Mapping[str, str], run_id: int | None) -> Subject:
    """Only GitHub's own word counts. A fork writes its artifacts, so nothing in them names the pull request."""
    event = _event(environment.get("GITHUB_EVENT_PATH", ""))
    own_run, sha = number_of(environment, "GITHUB_RUN_ID") or 0, environment.get("GITHUB_SHA", "")
    name = environment.get("GITHUB_EVENT_NAME")
    trigger = event.workflow_run if name == "workflow_run" else None  # a deployment's event has the deploying run there
    run_id = run_id or (trigger.id if trigger else own_run)
    if pull := event.pull_request:
        if name == "pull_request_target":
            return _of_pull(run_id, pull, "")
        return replace(_of_pull(run_id, pull, sha or pull.head.sha), read_only=pull.is_from_fork)
    if group := event.merge_group:
        return Subject(run_id, group.head_sha, base=group.base_sha, checkout=group.head_sha)
    if run_id == own_run:
        return Subject(run_id, sha)
    run = trigger if trigger and trigger.id == run_id else repository.run(api, run_id)
    if not run.event.startswith("pull_request"):
        return Subject(run_id, run.head_sha)
    if pull := repository.pull_of(api, run):
        return _of_pull(run_id, pull, "")
    return Subject(run_id, run.head_sha, note=f"no open pull request has {run.head_sha[:7]} as its head any more")


def _of_pull(run_id: int, pull: Pull, checkout: str) -> Subject:
    return Subject(run_id, pull.head.sha, pull.number, pull.base.sha if pull.base else "", checkout)


def _event(path: str) -> Event:
    try:
        return text.load_json(read_bytes(Path(path)), Event) if path else Event()
    except ValueError as error:
        raise FlagdiffError(f"{path}: not an event of GitHub's: {text.explain(error)}") from None
