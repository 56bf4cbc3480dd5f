"""The files and folders of a commit."""

import base64
import hashlib
from collections.abc import Callable
from urllib.parse import quote

from flagdiff.github.api import Api, GitHubError
from flagdiff.github.replies import Content, Folder, Listed, TreeEntry

FOLDER_QUERY = """query($owner: String!, $name: String!, $expression: String!) {
  repository(owner: $owner, name: $name) {
    object(expression: $expression) { ... on Tree { entries { name oid object { ... on Blob { text } } } } }
  }
}"""

_NEEDS = "contents: read"
_MOST_LISTED = 1000  # where the REST listing ends, without saying so


def read(api: Api, path: str, commit: str, wanted: Callable[[str], bool]) -> bytes | dict[str, bytes] | None:
    """A file's content, or by name that of a folder's `wanted` files."""
    try:
        found: Content | list[Listed] = api.get(
            f"contents/{quote(path)}",
            Content | list[Listed],  # type: ignore[arg-type]
            needs=_NEEDS,
            ref=commit,
        )
    except GitHubError as error:
        if error.status == 404:
            return None
        raise
    if isinstance(found, list):
        return {one.name: _of_entry(api, one) for one in _entries(api, path, commit, found) if wanted(one.name)}
    return base64.b64decode(found.content) if found.encoding == "base64" else _blob(api, found.sha)  # over 1 MB


def _entries(api: Api, path: str, commit: str, listed: list[Listed]) -> list[TreeEntry]:
    """GraphQL sends a whole folder at once. Without it, as on Gitea, each file takes a request."""
    owner, _, name = api.repository.partition("/")
    try:
        return api.git_object(FOLDER_QUERY, Folder, owner=owner, name=name, expression=f"{commit}:{path}").entries
    except GitHubError as error:
        if len(listed) >= _MOST_LISTED or error.status == 429:
            raise
        return [TreeEntry(one.name, one.sha) for one in listed]


def _of_entry(api: Api, entry: TreeEntry) -> bytes:
    """GraphQL cuts a long text and recodes an odd one, so it counts only if it has the blob's id."""
    data = ((entry.object and entry.object.text) or "").encode()
    is_whole = hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest() == entry.oid
    return data if is_whole else _blob(api, entry.oid)


def _blob(api: Api, sha: str) -> bytes:
    return base64.b64decode(api.get(f"git/blobs/{sha}", Content, needs=_NEEDS).content)
