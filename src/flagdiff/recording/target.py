"""The one server that calls are sent to."""

import ipaddress
import re
import socket
import time
from collections.abc import Iterable
from dataclasses import dataclass

import aiohttp
from yarl import URL

from flagdiff.errors import FlagdiffError
from flagdiff.recording.har_log import Call, Headers, header

HEADER_LIMITS = {"max_line_size": 1 << 18, "max_field_size": 1 << 18, "max_headers": 1000}
FAILURES = (aiohttp.ClientError, TimeoutError, OSError)

_OF_ONE_CONNECTION = {"connection", "keep-alive", "proxy-connection", "trailer", "transfer-encoding", "upgrade"}
_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\x00-\x1f\x7f]*)", re.ASCII)


@dataclass(frozen=True)
class Target:
    url: URL
    headers: Headers  # set on every request, and never recorded
    timeout: float  # seconds until an answer must begin
    insecure: bool

    @classmethod
    def of(cls, url: str, headers: Iterable[str] = (), timeout: float = 60, insecure: bool = False) -> "Target":
        try:
            parsed = URL(url)
            sound = parsed.scheme in ("http", "https") and parsed.host and parsed.port
        except ValueError:
            sound = False
        if not sound or parsed.user or parsed.password or parsed.query_string or parsed.fragment:
            shown = re.sub(r"[^/]*@|\?.*", "", url)
            raise FlagdiffError(f"{shown}: give a server as http://HOST[:PORT] or https://…, without a user or a query")
        matches = [_HEADER.fullmatch(line) for line in headers]
        if not all(matches):
            raise FlagdiffError('give a header on one line, as "Name: value"')
        return cls(parsed, [(match[1], match[2].strip()) for match in matches if match], timeout, insecure)

    @property
    def origin(self) -> str:
        return str(self.url.origin())

    @property
    def is_loopback(self) -> bool:
        """By how it is written. What a name resolves to may change."""
        try:
            return self.url.host == "localhost" or ipaddress.ip_address(self.url.host or "").is_loopback
        except ValueError:
            return False

    def listens(self) -> bool:
        try:
            socket.create_connection((self.url.host, self.url.port or 0), timeout=2).close()
        except OSError:
            return False
        return True

    def at(self, path: str) -> URL:
        """Whatever `path` holds, the result is on this server."""
        return URL(f"{self.origin}/{path.removeprefix('/')}", encoded=True)

    def with_own(self, headers: Headers) -> Headers:
        return [*without(headers, {name.lower() for name, _ in self.headers}), *self.headers]

    def session(self) -> aiohttp.ClientSession:
        """Adds no header, keeps no cookie, and leaves bodies as they are."""
        return aiohttp.ClientSession(
            # Servers close an idle connection after two seconds or more, and a write that meets that is lost.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=1, ssl=not self.insecure),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(),
            max_line_size=HEADER_LIMITS["max_line_size"],
            max_field_size=HEADER_LIMITS["max_field_size"],
            max_headers=HEADER_LIMITS["max_headers"],
            middlewares=[_write_once],
        )

    def explain(self, error: BaseException) -> str:
        """One of FAILURES, as a line that is the same for every call that meets it."""
        if isinstance(error, TimeoutError):
            cause = f"no answer within {self.timeout:g} seconds; --timeout waits longer"
        elif isinstance(error, aiohttp.ClientConnectorCertificateError):
            cause = "its certificate is not trusted; name the authority in SSL_CERT_FILE, or use --insecure"
        elif isinstance(error, aiohttp.ClientSSLError):
            cause = "the TLS handshake failed; is it an http:// server?"
        elif isinstance(error, aiohttp.ClientConnectorDNSError):
            cause = "no such host"
        elif isinstance(error, aiohttp.ClientConnectorError):
            cause = "cannot be reached; is the server running?"
        elif isinstance(error, aiohttp.ClientResponseError):
            cause = "an answer is not valid HTTP/1.1"
        else:
            cause = "it closed a connection before the answer was complete"
        return f"{self.origin}: {cause}"


async def _write_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """On these errors aiohttp would send a PUT or a DELETE again."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        if request.method in ("GET", "HEAD") or isinstance(error, aiohttp.ClientConnectorError):
            raise
        raise aiohttp.ClientPayloadError from error


def decoded(raw: Iterable[tuple[bytes, bytes]]) -> Headers:
    """In their order and spelling."""
    return [(_text(name), _text(value)) for name, value in raw]


def note_answer(call: Call, response: aiohttp.ClientResponse) -> None:
    call.status, call.headers, call.answered = response.status, decoded(response.raw_headers), time.time()
    call.reason = _text((response.reason or "").encode(errors="surrogateescape"))


def _text(raw: bytes) -> str:
    """aiohttp writes headers as UTF-8, and would drop any other byte."""
    try:
        return sendable(raw.decode())
    except UnicodeDecodeError:
        return sendable(raw.decode("latin-1"))


def sendable(header_value: str) -> str:
    return _CONTROLS.sub(" ", header_value)


def without(headers: Headers, names: Iterable[str]) -> Headers:
    dropped = set(names)
    return [(name, value) for name, value in headers if name.lower() not in dropped]


def end_to_end(headers: Headers) -> Headers:
    named = {name.strip() for name in header(headers, "connection").lower().split(",")}
    return without(headers, _OF_ONE_CONNECTION | named)
