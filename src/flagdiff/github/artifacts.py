"""Lists a run's artifacts, and downloads one intact."""

import hashlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import requests

from flagdiff.errors import FlagdiffError
from flagdiff.github import repository
from flagdiff.github.api import PAGE, TIMEOUT_SECONDS, TRIES, Api, GitHubError, is_untrusted, untrusted
from flagdiff.github.replies import Artifact

_NEEDS = "actions: read"
_MB = 1 << 20
_MOST_PAGES, _MOST_RUNS_ASKED = 10, 50

# A run that `workflow_run` or `pull_request_target` began is on the default branch too, and may hold a fork's data.
_OWN_EVENTS = ("push", "schedule", "workflow_dispatch")


class _Broken(Exception):
    """A download that may work the next time."""


def newest_first(artifacts: Iterable[Artifact]) -> list[Artifact]:
    """By time, since a re-run's artifact can have the lower id."""
    return sorted(
        artifacts, key=lambda one: (one.created_at.timestamp() if one.created_at else 0, one.id), reverse=True
    )


def of_run(api: Api, run_id: int) -> dict[str, Artifact]:
    """The newest of each name."""
    listed = api.pages(f"actions/runs/{run_id}/artifacts", Artifact, key="artifacts", needs=_NEEDS)
    return {artifact.name: artifact for artifact in reversed(newest_first(listed))}


def of_branch(api: Api, name: str, branch: str, *, but_run: int) -> Artifact | None:
    """The newest of a name that a run of the repository's own branch uploaded. A fork's branch can have any name."""
    listed = api.pages("actions/artifacts", Artifact, key="artifacts", needs=_NEEDS, name=name)
    candidates = (
        (artifact, origin.id)
        for _ in range(_MOST_PAGES)  # GitHub lists the latest first, so a page is read only if none before it will do
        for artifact in newest_first(islice(listed, PAGE))
        if (origin := artifact.workflow_run)
        and origin.id != but_run
        and (origin.head_branch, origin.head_repository_id) == (branch, origin.repository_id)
    )
    for artifact, run_id in islice(candidates, _MOST_RUNS_ASKED):
        if repository.run(api, run_id).event in _OWN_EVENTS:
            return artifact
    return None


def download(api: Api, artifact: Artifact, target: Path, most_mb: int) -> None:
    """Asks for a fresh link on each try, because one lasts a minute."""
    name = f'artifact "{artifact.name}"'
    expired = FlagdiffError(f"{name}: has expired; run the job that uploads it again")
    if artifact.expired:
        raise expired
    for left in api.tries():
        try:
            link = api.location(f"actions/artifacts/{artifact.id}/zip", needs=_NEEDS)
            digest = _save(link, target, most_mb)
            if artifact.digest and artifact.digest.lower() != digest:
                raise _Broken("its bytes do not have the digest that GitHub recorded")
            return
        except GitHubError as error:
            raise expired if error.status == 410 else GitHubError(f"{name}: {error}", error.status) from None
        except FlagdiffError as error:
            raise FlagdiffError(f"{name}: {error}") from None
        except _Broken as fault:
            if not left:
                raise FlagdiffError(f"{name}: not downloaded in {TRIES} tries: {fault}; re-run the job") from None


def _save(link: str, target: Path, most_mb: int) -> str:
    """The link is a credential itself: it gets no token, and no message repeats it."""
    digest = hashlib.sha256()
    try:
        with requests.get(link, stream=True, timeout=TIMEOUT_SECONDS) as reply, target.open("wb") as stream:
            if reply.status_code != 200:
                raise _Broken(f"the storage host answered {reply.status_code}")
            for chunk in reply.iter_content(_MB):
                stream.write(chunk)
                digest.update(chunk)
                if stream.tell() > most_mb * _MB:
                    raise FlagdiffError(f"is over {most_mb} MB; if that is expected, raise limits.unpacked_mb")
    except requests.RequestException as error:
        if is_untrusted(error):
            raise untrusted("the storage host") from None
        raise _Broken(f"the connection to the storage host broke ({type(error).__name__})") from None
    except OSError as error:
        raise FlagdiffError(f"cannot be stored on the runner ({error.strerror})") from None
    return f"sha256:{digest.hexdigest()}"
