"""Run a UI test in Chromium, behind a proxy that plants the bugs, and keep its Playwright trace."""

import asyncio
import shutil
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import aiohttp
from aiohttp import web
from bugs import Answer
from playwright.sync_api import expect, sync_playwright
from servers import free_port

TRANSPORT = {"connection", "content-length", "transfer-encoding", "accept-encoding"}


def _passed_on(headers):
    return [(name, value) for name, value in headers.items() if name.lower() not in TRANSPORT]


class Proxy:
    def __init__(self, target, bugs):
        self.target, self.bugs, self.test, self.port = target, bugs, "", free_port()

    async def start(self):
        jar = aiohttp.DummyCookieJar()
        self.session = aiohttp.ClientSession(cookie_jar=jar, skip_auto_headers=["Accept-Encoding"])
        self.runner = web.ServerRunner(web.Server(self.handle), shutdown_timeout=1)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", self.port).start()

    async def stop(self):
        await self.runner.cleanup()
        await self.session.close()

    def planted(self, request, sent, status, headers, text):
        asked = SimpleNamespace(method=request.method, url=str(request.url), body=sent)
        answer = Answer(self.test, asked, status, headers, text)
        for bug in self.bugs:
            bug.plant(answer)
        return answer

    async def handle(self, request):
        if request.headers.get("Upgrade") == "websocket":
            return await self.relay(request)
        sent = await request.read()
        options = {"headers": _passed_on(request.headers), "data": sent or None, "allow_redirects": False}
        async with self.session.request(request.method, self.target + request.raw_path, **options) as response:
            text = (await response.read()).decode(errors="surrogateescape")
        answer = self.planted(request, sent, response.status, response.headers.copy(), text)
        body = answer.text.encode(errors="surrogateescape")
        return web.Response(status=answer.status, headers=_passed_on(answer.headers), body=body)

    async def relay(self, request):
        protocols = request.headers.getall("Sec-WebSocket-Protocol", [])
        page = web.WebSocketResponse(protocols=protocols)
        async with self.session.ws_connect(self.target + request.raw_path, protocols=protocols) as server:
            await page.prepare(request)

            async def to_page():
                with suppress(ConnectionError):
                    async for message in server:
                        labelled = {"Content-Type": "application/json"}
                        await page.send_str(self.planted(request, "", 101, labelled, message.data).text)

            receiving = asyncio.create_task(to_page())
            with suppress(ConnectionError):
                async for message in page:
                    await server.send_str(message.data)
            receiving.cancel()
        return page


@contextmanager
def _serving(proxy):
    loop = asyncio.new_event_loop()
    loop.run_until_complete(proxy.start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield proxy
    finally:
        asyncio.run_coroutine_threadsafe(proxy.stop(), loop).result()
        loop.call_soon_threadsafe(loop.stop)


@contextmanager
def runner(host, bugs):
    """Gives a function that runs one test, and saves its recording in a folder."""
    expect.set_options(timeout=60_000)
    loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with _serving(Proxy(host.url, bugs)) as proxy, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[loopback_only])

        def run(test, folder):
            proxy.test = test.__name__
            with chromium.new_context(base_url=f"http://127.0.0.1:{proxy.port}") as context:
                context.tracing.start(title=test.__name__, snapshots=True)
                test(context.new_page())
                context.tracing.stop(path=folder / test.__name__ / "trace.zip")

        yield run
