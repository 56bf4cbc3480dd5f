"""Keeps one comment on a pull request up to date."""

from typing import Literal

from flagdiff.github import repository
from flagdiff.github.api import Api, GitHubError
from flagdiff.github.replies import Comment, User

Outcome = Literal["posted", "updated", "stale", "not needed"]

_NEEDS = "pull-requests: write"


def keep(api: Api, number: int, commit: str, key: str, text: str, *, create: bool) -> Outcome:
    """Writes `text` into the token's own comment for `key`, unless the pull request has moved on from `commit`."""
    marker = f"<!-- flagdiff: {key} -->"
    body = {"body": f"{text}\n{marker}\n"}
    author = _author(api)
    for left in api.tries():
        own = next((one for one in _comments(api, number) if _is_own(one, author, marker)), None)
        if not own and not create:
            break
        if _has_moved(api, number, commit):
            return "stale"
        if own:
            try:
                api.send("PATCH", f"issues/comments/{own.id}", body, needs=_NEEDS)
                return "updated"
            except GitHubError as error:
                if error.status != 404 or not left:  # else somebody has just deleted it
                    raise
        else:
            try:
                api.send("POST", f"issues/{number}/comments", body, needs=_NEEDS, repeatable=False)
                return "posted"
            except GitHubError as error:
                if not error.may_have_worked or not left:  # else look for it before posting again
                    raise
    return "not needed"


def _comments(api: Api, number: int) -> list[Comment]:
    return list(api.pages(f"issues/{number}/comments", Comment, needs=_NEEDS))


def _is_own(comment: Comment, author: str, marker: str) -> bool:
    return comment.user is not None and comment.user.login == author and marker in comment.body.splitlines()


def _author(api: Api) -> str:
    """REST names a person. It refuses the workflow's token and an App's, and GraphQL names those."""
    try:
        return api.get("/user", User).login
    except GitHubError as error:
        if error.status not in (403, 404):
            raise
    try:
        return api.viewer().removesuffix("[bot]") + "[bot]"
    except GitHubError:  # at worst an App gets a second comment, which is better than an outdated one
        return "github-actions[bot]"


def _has_moved(api: Api, number: int, commit: str) -> bool:
    try:
        return repository.head_of(api, number) != commit
    except GitHubError as error:
        if error.status not in (403, 404):  # a token with only `issues: write` can comment all the same
            raise
    return False
