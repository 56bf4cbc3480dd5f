"""Tells the recording proxy which test is calling. Outside `flagdiff record` and `run`, it does nothing."""

import os
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from http.client import HTTPConnection
from importlib import import_module
from typing import Any
from urllib.parse import quote, urlsplit

import pytest

from flagdiff.recording.protocol import TEST_HEADER, TEST_PATH, URL_VARIABLE


def pytest_configure(config: pytest.Config) -> None:
    if url := os.environ.get(URL_VARIABLE):
        config.pluginmanager.register(_Namer(url, config), "flagdiff-namer")


@pytest.fixture
def flagdiff_headers(request: pytest.FixtureRequest) -> dict[str, str]:
    """The header that names this test, for a client that the plugin cannot reach under pytest-xdist."""
    return {TEST_HEADER: quote(request.node.nodeid)} if os.environ.get(URL_VARIABLE) else {}


class _Namer:
    """One process announces each test, which covers any client. Several at once must mark their own requests."""

    def __init__(self, url: str, config: pytest.Config) -> None:
        self._port = urlsplit(url).port
        self._names: list[str] = []  # a test, and within it the shared fixtures that are starting or ending
        self._alone = not hasattr(config, "workerinput")
        if not self._alone:
            config.add_cleanup((patches := pytest.MonkeyPatch()).undo)
            self._mark_requests(patches)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._become([item.nodeid])
        try:
            return (yield)
        finally:
            self._become([])

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: "pytest.FixtureDef[Any]", request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        """The calls of a shared fixture are its own, whichever test happens to come first or last."""
        if fixturedef.scope == "function":
            return (yield)
        name = f"{request.node.nodeid}::{fixturedef.argname}".removeprefix("::")
        request.addfinalizer(lambda: self._become(self._names[:-1]))  # finalizers run last to first
        self._become([*self._names, f"{name} (setup)"])
        try:
            return (yield)
        finally:
            self._become(self._names[:-1])
            request.addfinalizer(lambda: self._become([*self._names, f"{name} (teardown)"]))

    def _become(self, names: list[str]) -> None:
        self._names = names
        if self._alone:
            # A suite that blocks or fakes sockets loses its names, and not its tests.
            with suppress(Exception), closing(HTTPConnection("127.0.0.1", self._port, timeout=10)) as proxy:
                proxy.request("PUT", TEST_PATH, "".join(names[-1:]).encode(errors="replace"))
                proxy.getresponse().read()

    def _name_for(self, host: str, port: int | None) -> str | None:
        is_proxy = host in ("127.0.0.1", "localhost") and port == self._port
        return quote(self._names[-1]) if is_proxy and self._names else None

    def _mark_requests(self, patches: pytest.MonkeyPatch) -> None:
        """requests, urllib3 and urllib all go through http.client."""
        putrequest = HTTPConnection.putrequest

        def marked(connection: HTTPConnection, *args: Any, **more: Any) -> None:
            putrequest(connection, *args, **more)
            if name := self._name_for(connection.host, connection.port):
                connection.putheader(TEST_HEADER, name)

        def marking(send: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
            def handle(transport: Any, request: Any) -> Any:
                if name := self._name_for(request.url.host, request.url.port):
                    request.headers.setdefault(TEST_HEADER, name)
                return send(transport, request)

            return handle

        patches.setattr(HTTPConnection, "putrequest", marked)
        for library in ("httpx", "httpx2"):
            with suppress(ImportError):
                httpx = import_module(library)
                for kind, method in (
                    (httpx.HTTPTransport, "handle_request"),
                    (httpx.AsyncHTTPTransport, "handle_async_request"),
                ):
                    patches.setattr(kind, method, marking(getattr(kind, method)))
