"""The parts of GitHub's replies and events that flagdiff reads. `make check-fake` holds them to GitHub's schemas."""

from datetime import datetime

from msgspec import Struct


class User(Struct, frozen=True):
    login: str


class Repository(Struct, frozen=True):
    id: int
    owner: User | None = None
    default_branch: str = ""


class Origin(Struct, frozen=True):
    """The run that uploaded an artifact."""

    id: int = 0
    repository_id: int = 0
    head_repository_id: int = 0
    head_branch: str | None = None


class Artifact(Struct, frozen=True):
    id: int
    name: str
    expired: bool
    created_at: datetime | None = None
    digest: str | None = None
    workflow_run: Origin | None = None


class Run(Struct, frozen=True):
    id: int
    event: str
    head_sha: str
    head_branch: str | None = None
    head_repository: Repository | None = None


class Branch(Struct, frozen=True):
    sha: str
    repo: Repository | None = None


class Pull(Struct, frozen=True):
    number: int
    head: Branch
    base: Branch | None = None

    @property
    def is_from_fork(self) -> bool:
        """A head without a repository is of a fork that has been deleted."""
        target = self.base.repo if self.base else None
        return target is not None and (self.head.repo is None or self.head.repo.id != target.id)


class Comment(Struct, frozen=True):
    id: int
    body: str = ""
    user: User | None = None


class Pointer(Struct, frozen=True):
    sha: str


class Ref(Struct, frozen=True):
    object: Pointer


class Commit(Struct, frozen=True):
    parents: list[Pointer]


class Content(Struct, frozen=True):
    content: str
    encoding: str
    sha: str = ""


class Listed(Struct, frozen=True):
    """An entry of a folder, as REST lists it."""

    name: str
    sha: str


class Blob(Struct, frozen=True):
    text: str | None = None


class TreeEntry(Struct, frozen=True):
    """An entry of a folder, as GraphQL sends it."""

    name: str
    oid: str
    object: Blob | None = None


class Folder(Struct, frozen=True):
    entries: list[TreeEntry]


class MergeGroup(Struct, frozen=True):
    head_sha: str
    base_sha: str


class Event(Struct, frozen=True):
    pull_request: Pull | None = None
    merge_group: MergeGroup | None = None
    workflow_run: Run | None = None
