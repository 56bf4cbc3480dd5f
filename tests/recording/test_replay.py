"""`flagdiff replay`, against stateful servers on loopback."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import pytest
import requests
import shop
from aiohttp import web
from recording_support import BUGS, bikeshare, changed, entries, proxying, serving, unreachable, until
from support import EXAMPLE, RECORDINGS, blocking, call, run, write_har

import flagdiff
from flagdiff.pipeline.api import options_of
from flagdiff.pipeline.sources import sources_of
from flagdiff.recording import outcome, rewriting
from flagdiff.recording.replay import replay_run
from flagdiff.recording.target import Target

OPTIONS = options_of(None, raw=False, include_chaos=False)


def replay(source, server, out, *, headers=(), timeout=60, **more):
    with serving(server) as url:
        done = replay_run(
            *sources_of([source]), Target.of(url, headers, timeout), out, OPTIONS, lambda *_: None, **more
        )
    return done, list(outcome.warnings(done, OPTIONS.settings))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    with serving(shop.Shop()) as target, proxying(target, folder) as url:
        shop.suite(url)
    return folder


def statuses(folder):
    return {test: [one["response"]["status"] for one in calls] for test, calls in entries(folder).items()}


@pytest.mark.parametrize("server", [{}, {"first_id": 2}, {"first_id": 700}, {"change": "slow"}], ids=str)
def test_a_fresh_copy_passes(recorded, tmp_path, server):
    done, warnings = replay(recorded, shop.Shop(**server), tmp_path)
    assert (statuses(tmp_path), done.alike, warnings) == (statuses(recorded), done.calls, [])
    assert blocking(flagdiff.compare(recorded, tmp_path)) == []


def test_only_generated_values_are_swapped(recorded, tmp_path):
    server = shop.Shop(700, "state")
    replay(recorded, server, tmp_path)
    (note,) = server.notes.values()
    assert (note["orderId"], note["state"], note["stars"], "GET /aisles/1" in server.heard) == (700, "open", 1, True)
    assert set(blocking(flagdiff.compare(recorded, tmp_path))) == {"state value_changed", "rows[].state value_changed"}


def test_a_wrong_reference_is_not_taken_for_a_new_id(recorded, tmp_path):
    server = shop.Shop(change="aisle")
    replay(recorded, server, tmp_path)
    sent = [one["request"]["postData"]["text"] for one in entries(tmp_path)["orders"][:3]]
    assert ([json.loads(text)["aisleId"] for text in sent], "GET /aisles/1" in server.heard) == ([1, 1, 1], True)


@pytest.mark.parametrize("name", ["trace-1.40", "trace-1.66", "blob-report", "har-zip", "pytest"])
def test_every_call_of_a_replay_pairs_with_its_origin(tmp_path, name):
    async def anything(request):
        return web.json_response({})

    replay(RECORDINGS / name / "off", anything, tmp_path)
    (comparison,) = flagdiff.compare(RECORDINGS / name / "off", tmp_path).comparisons
    assert (comparison.summary.missing, comparison.paired > 0) == (0, True)


@pytest.mark.parametrize(("old", "new"), [("banana", "cherry"), ("-aQ_zkp", "Xk4_9aa"), (5, "b/7")])
def test_the_id_that_a_write_answers_with_is_swapped_however_it_looks(tmp_path, old, new):
    heard = []

    async def lists(request):
        heard.append(unquote(request.raw_path))
        return web.json_response({"id": new}, status=201)

    calls = [call("POST /lists", {"id": old}, status=201), call(f"GET /lists/{old}")]
    replay(write_har(tmp_path / "off.har", calls), lists, tmp_path / "on")
    assert heard == ["/lists", f"/lists/{new}"]


def test_a_cookie_with_another_name_is_sent_back(recorded, tmp_path):
    replay(recorded, shop.Shop(change="cookie"), tmp_path)
    assert statuses(tmp_path) == statuses(recorded)


def test_an_input_that_never_appeared_is_said_once(recorded, tmp_path):
    server = shop.Shop(change="broken")
    _, warnings = replay(recorded, server, tmp_path)
    assert warnings[0].startswith('POST /orders answered 500, not 201 (in "orders"); not sent')
    assert warnings[0].endswith("4 later calls")
    assert [one for one in server.heard if "notes" in one or "/orders/" in one] == []
    assert {one.path for one in flagdiff.compare(recorded, tmp_path).findings if one.blocking} == {"/orders"}


def test_a_call_that_waits_for_a_later_one_does_not_hold_it_up(tmp_path):
    first = shop.Shop()
    with serving(first) as target, proxying(target, tmp_path / "off") as url, ThreadPoolExecutor() as pool:
        client = shop.log_in(url)
        pool.submit(client.get, f"{url}/news")
        until(lambda: "GET /news" in first.heard)
        client.post(f"{url}/orders", json={})
    done, warnings = replay(tmp_path / "off", shop.Shop(), tmp_path / "on", timeout=20)
    assert (done.alike, warnings) == (5, [])


def test_traces_replay_as_a_control_and_with_the_flag_on(tmp_path):
    for side in ("off", "on"):
        with bikeshare(side) as url:
            done = run("replay", EXAMPLE / "off", "--to", url, "--out", tmp_path / side)
        assert (done.returncode, done.stderr.count("\n"), "answered 16 of 16 calls" in done.stderr) == (0, 1, True)
    assert blocking(flagdiff.compare(EXAMPLE / "off", tmp_path / "off")) == []
    report = flagdiff.compare(EXAMPLE / "off", tmp_path / "on", control=tmp_path / "off")
    assert changed(flagdiff.format_report(report, "json")) == BUGS


def test_only_the_named_server_gets_only_its_own_calls(tmp_path):
    heard, elsewhere = [], []

    async def moved(request):
        heard.append((request.path, request.headers.get("Authorization"), request.headers.get("Origin")))
        return web.Response(status=302, headers={"Location": other})

    with serving(elsewhere.append) as other:
        sent = {"Authorization": "Bearer old", "Origin": "http://localhost:7001", ":authority": "localhost"}
        calls = [call("GET /a", send_headers=sent), call(f"POST {other}/track"), call(f"GET /{other[6:]}/b")]
        source = write_har(tmp_path / "off.har", calls)
        _, warnings = replay(source, moved, tmp_path / "on", headers=["authorization: Bearer fresh"])
    assert ([path for path, *_ in heard], elsewhere) == (["/a", f"/{other[6:]}/b"], [])
    assert (heard[0][1], heard[0][2].startswith("http://127.0.0.1:")) == ("Bearer fresh", True)
    assert warnings == ["not sent: 1 call to other hosts"]
    assert "Bearer fresh" not in json.dumps(entries(tmp_path / "on"))


def test_writes_leave_this_machine_only_when_allowed(tmp_path, monkeypatch, recorded):
    monkeypatch.setattr(Target, "is_loopback", False)  # the server is still ours
    server = shop.Shop()
    with pytest.raises(flagdiff.FlagdiffError, match=r"7 of the calls may change its data.*--allow-writes"):
        replay(recorded, server, tmp_path / "refused")
    assert server.heard == []
    replay(write_har(tmp_path / "reads.har", [call("GET /aisles/1")]), server, tmp_path / "reads")
    assert server.heard == ["GET /aisles/1"]
    replay(recorded, server, tmp_path / "allowed", allow_writes=True)
    assert len(server.orders) == 2


@pytest.mark.parametrize(
    ("host", "is_local"),
    [("localhost", True), ("127.0.0.9", True), ("[::1]", True), ("localhost.shop.test", False), ("192.0.2.1", False)],
)
def test_what_counts_as_this_machine(host, is_local):
    assert Target.of(f"http://{host}").is_loopback is is_local


def test_an_unreachable_server_is_one_line(recorded, tmp_path):
    with unreachable() as url:
        done = run("replay", recorded, "--to", url, "--out", tmp_path)
    assert (done.returncode, done.stderr) == (2, f"flagdiff: error: {url}: cannot be reached; is the server running?\n")


def test_a_timeout_is_one_line_and_an_endless_stream_is_none(tmp_path):
    async def slow(request):
        if request.path == "/events":
            response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
            await response.prepare(request)
            await response.write(b"data: 1\n\n")
        await asyncio.Event().wait()

    calls = [call("GET /a"), call("GET /b"), call("GET /events", "data: 1\n\n", media="text/event-stream")]
    _, warnings = replay(write_har(tmp_path / "off.har", calls), slow, tmp_path / "on", timeout=0.5)
    assert [line.partition(": ")[2] for line in warnings] == [
        "no answer within 0.5 seconds; --timeout waits longer (2 calls)"
    ]
    (kept,) = entries(tmp_path / "on").values()
    assert kept[2]["response"]["content"]["text"] == "data: 1\n\n"


@pytest.mark.parametrize(
    ("media", "sent", "expected"),
    [
        (
            "json",
            b'{ "n": 1.50, "id":7,"s":"\\u00e9", "ids": [7]}',
            b'{ "n": 1.50, "id":"a b","s":"\\u00e9", "ids": [7]}',
        ),
        ("form-urlencoded", b"n=%7e7&id=7&x", b"n=%7e7&id=a+b&x"),
        (
            "multipart/form-data",
            b'--b\r\nC: f; name="id"\r\n\r\n7\r\n--b\r\nC: f; name="n"\r\n\r\n7\r\n--b\r\n\xff\r\n--b--',
            b'--b\r\nC: f; name="id"\r\n\r\na b\r\n--b\r\nC: f; name="n"\r\n\r\n7\r\n--b\r\n\xff\r\n--b--',
        ),
    ],
)
def test_what_is_not_replaced_keeps_its_bytes(media, sent, expected):
    assert rewriting.body(sent, media, lambda text, key: "a b" if (text, key) == ("7", "id") else text) == expected


def test_a_replay_keeps_a_name_that_no_file_can_have(tmp_path):
    title = 'says "why?": a/../b'
    with serving(shop.Shop()) as target, proxying(target, tmp_path / "off") as url:
        requests.get(f"{url}/aisles/1", headers={"Flagdiff-Test": title})
    replay(tmp_path / "off", shop.Shop(), tmp_path / "on")
    (endpoint,) = flagdiff.compare(tmp_path / "off", tmp_path / "on").comparisons[0].endpoints
    assert (endpoint.test, endpoint.verdict) == (title, "MATCH")
