"""The recording proxy, between real clients and real servers."""

import asyncio
import base64
import datetime
import gzip
import http.client
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit

import aiohttp
import pytest
import requests
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from recording_support import entries, proxying, serving, unreachable

import flagdiff
from flagdiff.recording import har_log


async def echo(request):
    seen = {"path": request.raw_path, "headers": dict(request.headers), "bytes": len(await request.content.read())}
    return web.json_response(seen)


def answering(answer, heard=None):
    async def handle(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        length = int((head.lower().split(b"content-length: ")[1:] or [b"0"])[0].split()[0])
        (heard if heard is not None else []).append(head + await reader.readexactly(length))
        writer.write(answer)
        writer.close()

    return serving(handle, raw=True)


def exchange(url, request):
    with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as connection:
        connection.sendall(request.replace(b"\r\n\r\n", b"\r\nConnection: close\r\n\r\n", 1))
        return connection.makefile("rb").read().replace(b"Connection: close\r\n", b"")


def test_bytes_pass_unchanged_both_ways(tmp_path):
    sent, body, heard = gzip.compress(b"\xff\x00"), gzip.compress(b'{"a": 1}'), []
    request = (
        b"POST //a/../b%%2fc%%0A?x=%%7e&x=+ HTTP/1.1\r\nHost: shop.test\r\nx-twice: 1\r\nx-twice: 2\r\nCookie: a=%s\r\n"
        b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s" % (b"c" * 20000, len(sent), sent)
    )
    answer = (
        b"HTTP/1.1 299 Fine\r\nset-cookie: a=1; Secure\r\nset-cookie: b=2\r\nX-Name: Zo\xc3\xab\r\n"
        b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    )
    with answering(answer, heard) as target, proxying(target, tmp_path) as url:
        assert (exchange(url, request), heard) == (answer, [request])
    (entry,) = entries(tmp_path)["suite"]
    assert entry["request"]["url"] == "http://shop.test//a/../b%2fc%0A?x=%7e&x=+"
    assert base64.b64decode(entry["request"]["postData"]["text"]) == sent
    assert (entry["response"]["status"], entry["response"]["content"]["text"]) == (299, '{"a": 1}')


def test_a_header_that_is_not_utf8_still_reads_the_same(tmp_path):
    answer = b"HTTP/1.1 200 Tr\xe8s bien\r\nX-File: caf\xe9.csv\r\nContent-Length: 2\r\n\r\nok"
    with answering(answer) as target, proxying(target, tmp_path) as url:
        passed = exchange(url, b"GET / HTTP/1.1\r\nHost: a\r\nX-Name: Zo\xeb\r\n\r\n")
    assert passed == answer.decode("latin-1").encode()
    assert {"name": "X-File", "value": "café.csv"} in entries(tmp_path)["suite"][0]["response"]["headers"]


def test_only_the_target_is_ever_called(tmp_path):
    heard = []
    with answering(b"", heard) as other:
        moved = f"HTTP/1.1 302 Found\r\nLocation: {other}/\r\nContent-Length: 0\r\n\r\n".encode()
        with answering(moved) as target, proxying(target, tmp_path) as url:
            assert exchange(url, f"GET {other}/x HTTP/1.1\r\nHost: {other[7:]}\r\n\r\n".encode()) == moved
    assert heard == []


def test_each_test_gets_a_file_inside_the_folder(tmp_path):
    names = ["cart › adds", "Cart › Adds", "a/b.py::test[x]", "../../up", "/root", "x" * 999, 'a?"b', "a.har/b", "a"]
    with serving(echo) as target, proxying(target, tmp_path / "in/run") as url, ThreadPoolExecutor(8) as pool:
        seen = [*pool.map(lambda name: requests.get(url, headers={"Flagdiff-Test": quote(name)}).json(), names * 3)]
    assert {name: len(calls) for name, calls in entries(tmp_path / "in/run").items()} == dict.fromkeys(names, 3)
    assert "cart › adds.har" in {file.name.lower() for file in (tmp_path / "in/run").iterdir()}  # whichever came first
    assert not any("Flagdiff-Test" in one["headers"] for one in seen)


def test_an_added_header_is_sent_and_not_recorded(tmp_path):
    with serving(echo) as target, proxying(f"{target}/v1/", tmp_path, headers=["X-Flag: on"]) as url:
        seen = requests.get(f"{url}/a", headers={"x-flag": "off"}).json()
    assert (seen["path"], seen["headers"]["X-Flag"]) == ("/v1/a", "on")
    assert "on" not in [pair["value"] for pair in entries(tmp_path)["suite"][0]["request"]["headers"]]


def test_uploads_stream_and_a_body_past_the_limit_counts_as_lost(tmp_path, monkeypatch):
    async def mirror(request):
        return web.Response(body=await request.content.read())

    monkeypatch.setattr(har_log, "MOST_BYTES", 1000)
    large = bytes(range(256)) * 12000
    with serving(mirror) as target, proxying(target, tmp_path) as url:
        assert requests.post(url, data=iter([b"a", b"b"])).content == b"ab"
        assert requests.post(url, data=large, headers={"Expect": "100-continue"}).content == large
    small, big = entries(tmp_path)["suite"]
    assert (small["request"]["postData"]["text"], "text" in big["response"]["content"]) == ("ab", False)


def test_an_event_arrives_while_its_stream_is_open(tmp_path):
    async def events(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b"data: 1\n\n")
        await asyncio.Event().wait()

    with serving(events) as target, proxying(target, tmp_path) as url, requests.get(url, stream=True) as response:
        assert next(response.iter_content(None)) == b"data: 1\n\n"
    assert entries(tmp_path)["suite"][0]["response"]["content"]["text"] == "data: 1\n\n"


def test_a_body_that_the_client_did_not_wait_for_is_kept(tmp_path):
    gone = threading.Event()

    async def slow(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"first ")
        await asyncio.to_thread(gone.wait)
        await response.write(b"last")
        return response

    with serving(slow) as target, proxying(target, tmp_path) as url:
        requests.get(url, stream=True).close()
        gone.set()
    assert entries(tmp_path)["suite"][0]["response"]["content"]["text"] == "first last"


def test_an_answer_that_breaks_off_does_so_for_the_client_and_is_no_match(tmp_path):
    warnings = []
    for side in ("off", "on"):
        broken = answering(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n")
        with broken as target, proxying(target, tmp_path / side, warnings) as url:
            connection = http.client.HTTPConnection(urlsplit(url).netloc)
            connection.request("GET", "/")
            with pytest.raises(http.client.IncompleteRead):
                connection.getresponse().read()
    assert "closed a connection" in warnings[0]
    assert flagdiff.compare(tmp_path / "off", tmp_path / "on").verdict == "error"


def test_a_write_that_kills_its_connection_is_sent_once(tmp_path):
    heard = []
    with answering(b"", heard) as target, proxying(target, tmp_path) as url:
        assert requests.delete(url).status_code == 502
    assert len(heard) == 1


def test_websockets(tmp_path):
    async def shout(request):
        if "token" not in request.query:
            return web.Response(status=403, text="who?")
        server = web.WebSocketResponse(protocols=["v2"])
        await server.prepare(request)
        await server.send_str((await server.receive_str()).upper())
        await server.send_bytes(await server.receive_bytes())
        await server.close(code=4001, message=b"bye")
        return server

    async def talk(url):
        async with aiohttp.ClientSession() as session:
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await session.ws_connect(url)
            async with session.ws_connect(f"{url}/?token=1", protocols=["v1", "v2"], compress=15) as client:
                await client.send_str("hi")
                await client.send_bytes(b"\xff")
                return client.protocol, [(await client.receive()).data for _ in range(3)]

    with serving(shout) as target, proxying(target, tmp_path) as url:
        assert asyncio.run(talk(url)) == ("v2", ["HI", b"\xff", 4001])
    refused, opened = entries(tmp_path)["suite"]
    assert (refused["response"]["content"]["text"], opened["response"]["status"]) == ("who?", 101)
    received = [(one["opcode"], one["data"]) for one in opened["_webSocketMessages"] if one["type"] == "receive"]
    assert received == [(1, "HI"), (2, "/w==")]


@pytest.fixture
def tls(tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(1))
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "server.pem").write_bytes(private + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    return context


def test_an_https_target_keeps_its_name_and_the_client_stays_on_the_proxy(tmp_path, tls):
    async def site(request):
        if request.path == "/login":
            cookie = "sid=1; Domain=shop.test; Secure; Path=/"
            return web.Response(status=303, headers={"Location": f"https://{request.host}/me", "Set-Cookie": cookie})
        return await echo(request)

    warnings = []
    with serving(site, tls=tls) as target:
        with proxying(target, tmp_path / "checked", warnings) as url:
            assert requests.get(url).status_code == 502
        with proxying(target, tmp_path / "run", insecure=True) as url:
            seen = requests.post(f"{url}/login", headers={"Origin": url}).json()["headers"]
    assert "certificate is not trusted" in warnings[0]
    assert (seen["Host"], seen["Origin"], seen["Cookie"]) == (target.removeprefix("https://"), target, "sid=1")
    assert [one["request"]["url"] for one in entries(tmp_path / "run")["suite"]] == [f"{target}/login", f"{target}/me"]


def test_an_unreachable_target_is_one_line(tmp_path):
    warnings = []
    with unreachable() as target, proxying(target, tmp_path, warnings) as url:
        assert [requests.get(url).status_code for _ in range(3)] == [502] * 3
    assert warnings == [f"{target}: cannot be reached; is the server running?"]
    assert [one["response"]["status"] for one in entries(tmp_path)["suite"]] == [0] * 3


def test_a_timeout_is_one_line(tmp_path):
    async def never(request):
        await asyncio.Event().wait()

    warnings = []
    with serving(never) as target, proxying(target, tmp_path, warnings, timeout=0.05) as url:
        assert [requests.get(url).status_code for _ in range(2)] == [504] * 2
    assert warnings == [f"{target}: no answer within 0.05 seconds; --timeout waits longer"]
    assert len(entries(tmp_path)["suite"]) == 2
