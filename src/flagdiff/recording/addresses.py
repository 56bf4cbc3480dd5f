"""Translates the few headers that name the proxy or the target, where the target cannot go by the proxy's name."""

import re

from flagdiff.recording.har_log import Headers
from flagdiff.recording.target import Target

_COOKIE_DOMAIN = re.compile(r";\s*domain\s*=[^;]*", re.IGNORECASE)
_COOKIE_SECURE = re.compile(r";\s*(secure|samesite\s*=\s*none)\s*(?=;|$)", re.IGNORECASE)


class Addresses:
    """A plain server on this machine is shown the proxy's name, so the links that it writes lead through the proxy."""

    def __init__(self, target: Target, port: int) -> None:
        self._target, self._hosts = target, (f"127.0.0.1:{port}", f"localhost:{port}")
        self._as_proxy = target.is_loopback and target.url.scheme == "http"

    def to_target(self, headers: Headers) -> Headers:
        return headers if self._as_proxy else [(name, self._sent(name.lower(), value)) for name, value in headers]

    def to_client(self, headers: Headers, host: str) -> Headers:
        return [(name, self._answered(name.lower(), value, host)) for name, value in headers]

    def _sent(self, name: str, value: str) -> str:
        if name == "host" and value in self._hosts:
            return self._target.origin.partition("://")[2]
        if name in ("origin", "referer"):
            for host in self._hosts:
                value = _moved(value, f"http://{host}", self._target.origin)
        return value

    def _answered(self, name: str, value: str, host: str) -> str:
        if name == "location":
            return _moved(value, self._target.origin, f"http://{host}")
        if name == "set-cookie" and not self._as_proxy:
            value = _COOKIE_DOMAIN.sub("", value)
            return value if value.startswith(("__Host-", "__Secure-")) else _COOKIE_SECURE.sub("", value)
        return value


def _moved(url: str, old: str, new: str) -> str:
    rest = url.removeprefix(old)
    return new + rest if rest != url and rest[:1] in "/?#" else url
