"""Requests to GitHub's API: retried within a bound, and failing with one error that a person can act on."""

import os
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests
from github import Auth, Github, GithubException, GithubRetry, RateLimitExceededException
from github.GithubException import RateLimitExceededExceedsMaxWait
from github.Requester import Requester
from urllib3 import BaseHTTPResponse, Retry

from flagdiff.errors import FlagdiffError

T = TypeVar("T")

PAGE = 100
TRIES = 5
TIMEOUT_SECONDS = 30
LONGEST_WAIT_SECONDS = 90

_SERVER_FAULTS = range(500, 600)


class GitHubError(FlagdiffError):
    """`status` is 0 where there was no usable reply."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_have_worked(self) -> bool:
        return not self.status or self.status in _SERVER_FAULTS


def is_untrusted(error: BaseException | None) -> bool:
    """requests and urllib3 each wrap the error that they catch."""
    return error is not None and (
        isinstance(error, ssl.SSLCertVerificationError)
        or any(is_untrusted(inner) for inner in (*error.args, error.__cause__) if isinstance(inner, BaseException))
    )


def untrusted(host: str) -> GitHubError:
    remedy = "for a private certificate authority, set REQUESTS_CA_BUNDLE to a PEM file in the workspace that holds it"
    return GitHubError(f"the certificate of {host} is not trusted; {remedy}", 400)


def _check_authorities() -> None:
    """requests reads these variables, and a container does not see the runner's own files."""
    name = "REQUESTS_CA_BUNDLE" if os.environ.get("REQUESTS_CA_BUNDLE") else "CURL_CA_BUNDLE"
    if (bundle := os.environ.get(name)) and not Path(bundle).is_dir():
        try:
            ssl.create_default_context(cafile=bundle)
        except OSError:
            raise GitHubError(f"{name}: {bundle} is no PEM file that this step can read", 400) from None


class _Retry(GithubRetry):
    """GithubRetry knows only a 403 for a rate limit, obeys a Retry-After of any length, and retries a certificate."""

    def increment(self, *args: Any, **details: Any) -> Retry:  # type: ignore[override]
        if is_untrusted(details.get("error")):
            raise details["error"]
        return super().increment(*args, **details)

    def get_backoff_time(self) -> float:
        limited = self.history and self.history[-1].status == 429
        return self.secondary_rate_wait if limited else super().get_backoff_time()

    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        wait = super().get_retry_after(response)
        reset = response.headers.get("x-ratelimit-reset", "")
        is_spent = response.status == 429 and response.headers.get("x-ratelimit-remaining", "0") == "0"
        if wait is None and is_spent and reset.isdecimal():
            wait = max(int(reset) + 1 - time.time(), 0)
        if wait and wait > LONGEST_WAIT_SECONDS:
            raise RateLimitExceededExceedsMaxWait(response.status, None, None, wait=wait)
        return wait


@dataclass(frozen=True)
class Api:
    """One repository's API. A path without a leading slash is below that repository."""

    url: str
    repository: str
    token: str = field(repr=False)
    pause: float = 1.0  # the unit of every wait that GitHub does not dictate, in seconds

    def get(self, path: str, kind: type[T], *, needs: str = "", **parameters: str) -> T:
        """`needs` is the permission to name if GitHub refuses."""
        with self._explained("GET", path, needs):
            return msgspec.convert(self._read(path, parameters)[1], kind)

    def pages(self, path: str, kind: type[T], *, needs: str, key: str = "", **parameters: str) -> Iterator[T]:
        """The items of every page. `key` names the list, where a page is an object."""
        for page in count(1):
            with self._explained("GET", path, needs):
                headers, reply = self._read(path, {**parameters, "per_page": str(PAGE), "page": str(page)})
                items = [msgspec.convert(item, kind) for item in (reply[key] if key else reply)]
            yield from items
            if not items or 'rel="next"' not in headers.get("link", ""):
                return

    def send(self, verb: str, path: str, body: dict[str, str], *, needs: str, repeatable: bool = True) -> None:
        """What is not `repeatable` is sent again only where GitHub surely did not act on it."""
        with self._explained(verb, path, needs):
            (self._patient if repeatable else self._careful).requestJsonAndCheck(verb, self._full(path), input=body)

    def location(self, path: str, *, needs: str) -> str:
        """Where a path redirects to. PyGithub would follow with a media type that GitHub refuses."""
        with self._explained("GET", path, needs):
            return str(self._read(path, {})[0]["location"])

    def viewer(self) -> str:
        with self._explained("POST", "/graphql", ""):
            return str(self._patient.graphql_query("query { viewer { login } }", {})[1]["data"]["viewer"]["login"])

    def git_object(self, query: str, kind: type[T], **variables: str) -> T:
        """The git object that a GraphQL query asks a repository for."""
        with self._explained("POST", "/graphql", "contents: read"):
            return msgspec.convert(
                self._patient.graphql_query(query, variables)[1]["data"]["repository"]["object"], kind
            )

    def tries(self) -> Iterator[int]:
        """Paces the retries of work that takes several requests, and yields how many tries are left after each."""
        for done in range(TRIES):
            time.sleep(self.pause * (2**done - 1) / 2)
            yield TRIES - done - 1

    def _read(self, path: str, parameters: dict[str, str]) -> tuple[dict[str, Any], Any]:
        """urllib3 retries until the headers have come. A body that breaks off after them is left to its caller."""
        tries = self.tries()
        while True:
            left = next(tries)
            try:
                return self._patient.requestJsonAndCheck("GET", self._full(path), parameters)
            except requests.exceptions.ChunkedEncodingError:
                if not left:
                    raise

    def _full(self, path: str) -> str:
        return path if path.startswith("/") else f"/repos/{self.repository}/{path}".rstrip("/")

    @cached_property
    def _patient(self) -> Requester:
        return self._requester(status_forcelist=[429, *_SERVER_FAULTS])

    @cached_property
    def _careful(self) -> Requester:
        return self._requester(status_forcelist=[429], read=0, other=0)

    def _requester(self, **when: Any) -> Requester:
        if not self.token:
            raise GitHubError("github-token: is empty; set it to ${{ github.token }}", 401)
        if not self.repository or urlsplit(self.url).scheme not in ("http", "https"):
            raise GitHubError("GITHUB_API_URL and GITHUB_REPOSITORY must be set, as a runner sets them", 400)
        if urlsplit(self.url).scheme == "https":
            _check_authorities()
        retry = _Retry(
            total=TRIES - 1,
            backoff_factor=self.pause,
            secondary_rate_wait=min(60 * self.pause, LONGEST_WAIT_SECONDS),
            max_rate_limit_wait=LONGEST_WAIT_SECONDS,
            allowed_methods=("GET", "POST", "PATCH"),
            raise_on_status=False,
            **when,
        )
        return Github(
            auth=Auth.Token(self.token),
            base_url=self.url.rstrip("/"),
            timeout=TIMEOUT_SECONDS,
            user_agent="flagdiff",
            retry=retry,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    @contextmanager
    def _explained(self, verb: str, path: str, needs: str) -> Iterator[None]:
        request = f"{verb} {self._full(path)}"
        try:
            yield
        except GithubException as error:
            raise _refusal(error, request, needs) from None
        except requests.RequestException as error:
            if is_untrusted(error):
                raise untrusted(self.url) from None
            fault = type(error).__name__
            raise GitHubError(f"{request}: no answer from {self.url} ({fault}); re-run the job") from None
        except (ValueError, LookupError, TypeError, RuntimeError, AssertionError) as error:
            raise GitHubError(f"{request}: the reply is not what GitHub documents ({error})") from None


def _refusal(error: GithubException, request: str, needs: str) -> GitHubError:
    said = error.data.get("message", "") if isinstance(error.data, dict) else ""
    headers = {name.lower(): value for name, value in (error.headers or {}).items()}
    if isinstance(error, RateLimitExceededExceedsMaxWait):
        return GitHubError(f"{request}: the rate limit holds for {error.wait:.0f} s more; re-run the job then", 429)
    if (
        isinstance(error, RateLimitExceededException)
        or error.status == 429
        or (error.status == 403 and (not said or "retry-after" in headers))  # GithubRetry has read a limit's body
    ):
        return GitHubError(f"{request}: still over the rate limit after {TRIES} tries; re-run the job later", 429)
    remedy = ""
    if error.status in _SERVER_FAULTS:
        remedy = "; the fault is GitHub's, so re-run the job"
    elif error.status == 401:
        remedy = "; check github-token"
    elif error.status in (403, 404) and needs:
        remedy = f"; does the job have the permission `{needs}`?"
    return GitHubError(f"{request}: GitHub answered {error.status}{f' ({said})' if said else ''}{remedy}", error.status)
