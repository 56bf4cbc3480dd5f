"""Lets only the page itself drive the server.

Another site can make a browser send requests to loopback, or point its own name at 127.0.0.1, and another user of the
machine can connect directly. The token is a header and no cookie, since cookies go to every port of a host.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, so that a forwarded one works
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "frame-ancestors 'none'",  # the page states the rest of its policy itself
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._authorization = app, f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not _OWN_HOST.fullmatch(host):
            return JSONResponse({"error": "this server answers only as 127.0.0.1 or localhost"}, 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return JSONResponse({"error": "this server takes no requests from other sites"}, 403)
        given = headers.get("authorization", "").encode()
        if scope["path"] != "/" and not secrets.compare_digest(given, self._authorization):  # "/" holds no data
            return JSONResponse({"error": "open the link that `flagdiff ui` printed; it changes at each start"}, 401)
        return None
