"""Runs, pull requests, commits and statuses of the repository."""

from flagdiff.github.api import Api
from flagdiff.github.replies import Commit, Pull, Ref, Repository, Run

_CONTENTS = "contents: read"
_MOST_DESCRIPTION = 140


def default_branch(api: Api) -> str:
    return api.get("", Repository).default_branch


def run(api: Api, run_id: int) -> Run:
    return api.get(f"actions/runs/{run_id}", Run, needs="actions: read")


def head_of(api: Api, number: int) -> str:
    return api.get(f"pulls/{number}", Pull, needs="pull-requests: write").head.sha


def pull_of(api: Api, tested: Run) -> Pull | None:
    """The open pull request whose head is the run's very commit, in the run's very repository."""
    source = tested.head_repository
    if not (source and source.owner and tested.head_branch):
        return None
    head = f"{source.owner.login}:{tested.head_branch}"
    for pull in api.pages("pulls", Pull, needs="pull-requests: write", state="open", head=head):
        if pull.head.sha == tested.head_sha and pull.head.repo and pull.head.repo.id == source.id:
            return pull
    return None


def test_merge_of(api: Api, number: int) -> str:
    return api.get(f"git/ref/pull/{number}/merge", Ref, needs=_CONTENTS).object.sha


def parents_of(api: Api, commit: str) -> list[str]:
    return [parent.sha for parent in api.get(f"git/commits/{commit}", Commit, needs=_CONTENTS).parents]


def post_status(api: Api, commit: str, *, context: str, state: str, description: str, url: str) -> None:
    body = {"context": context, "state": state, "description": description[:_MOST_DESCRIPTION]}
    api.send("POST", f"statuses/{commit}", {**body, "target_url": url} if url else body, needs="statuses: write")
