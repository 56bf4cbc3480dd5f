import json
import shutil

import pytest
from fuzz import PDF
from made import har, members_of, only, read, trace, write, zipped
from support import RECORDINGS, call, entry, write_har

import flagdiff
from flagdiff.bodies.decoder import Decoder
from flagdiff.model.settings import Limits
from flagdiff.model.values import Binary
from flagdiff.projects.home import Projects
from flagdiff.readers import capture, har_entry

DECODER = Decoder(Limits())


def in_page(kind, *args, response=None, **more):
    made = entry(call(*args, **more, entry={"pageref": "page", "_resourceType": kind}))
    made["response"].update(response or {})
    return made


def stored(folder, *entries):
    [exchanges] = read(write(folder / "a.har", har(*entries))).values()
    return exchanges


@pytest.mark.parametrize(("side", "price"), [("off", 12.1), ("on", 12.35)])
def test_a_real_browsers_sockets(side, price):
    [exchanges] = read(RECORDINGS / "sockets" / side).values()
    calls = {exchange.url.split("/", 3)[3]: exchange for exchange in exchanges}
    assert len(exchanges) == len(calls) == 6
    prices, plain, session = {"items": [{"sku": "sencha", "price": price}]}, calls["plain"], calls["socket.io/?EIO=4"]
    assert DECODER.response(session) == [
        {"event": "connect"},
        {"event": "prices", "data": prices},
        {"ack": 0, "data": {"sku": "sencha", "left": 7}},
    ]
    assert DECODER.request(session)[-1] == {"event": "stock", "data": "sencha"}
    assert (DECODER.request(plain), DECODER.response(plain)[0], plain.ms) == ([{"watch": "prices"}], prices, None)
    assert DECODER.response(calls[""])["title"] == "Live teas"
    assert calls["never"].incidental == "cut off"
    download = calls["teas.csv"]
    assert (download.role, download.lost, download.incidental) == ("api", har_entry.NO_DOWNLOAD, "")


def test_polls_of_socket_io_2_are_one_socket(tmp_path):
    polls = [("", '12:0{"sid":"a"}2:40'), ("&sid=a", '12:42["a","🍵"]1:3')]
    [socket] = stored(tmp_path, *(entry(call(f"GET /io/?EIO=3{query}", body)) for query, body in polls))
    assert DECODER.response(socket) == [{"event": "connect"}, {"event": "a", "data": "🍵"}]


def test_a_socket_without_its_messages_is_lost(tmp_path):
    assert stored(tmp_path, entry(call(status=101)))[0].lost == har_entry.NO_MESSAGES


@pytest.mark.parametrize(
    ("made", "incidental"),
    [
        (in_page("other", send_headers={"Sec-Purpose": "prefetch;prerender"}), "prefetch"),
        (in_page("fetch", send_headers={"Next-Router-Prefetch": "1"}), "prefetch"),
        (in_page("fetch", send_headers={"Purpose": "audit"}), ""),
        (in_page("fetch", response={"status": 0, "_error": "net::ERR_ABORTED"}), "cut off"),
        (in_page("fetch", response={"status": -1, "_failureText": "net::ERR_CONNECTION_RESET"}), ""),
        (in_page("fetch", "GET /a", response={"content": {"size": -1}, "_failureText": "net::ERR_ABORTED"}), "cut off"),
        (in_page("fetch", "POST /pay", response={"content": {"size": -1}, "_failureText": "net::ERR_ABORTED"}), ""),
        (entry(call(status=-1)), ""),
    ],
)
def test_what_a_browser_does_by_chance(tmp_path, made, incidental):
    assert stored(tmp_path, made)[0].incidental == incidental


@pytest.mark.parametrize(
    ("made", "role"),
    [
        (in_page("xhr", body="go()", media="text/javascript"), "asset"),
        (in_page("xhr", body='{"n":1}', media="text/javascript"), "api"),
        (in_page("xhr", "POST /like", "go()", media="text/javascript"), "api"),
        (in_page("document", body="a,b", media="text/csv"), "api"),
        (in_page("document", body="<p>", media="text/html", headers={"Content-Disposition": "attachment"}), "api"),
        (in_page("document", body="Not found", media="text/plain", status=404), "document"),
    ],
)
def test_roles(tmp_path, made, role):
    assert stored(tmp_path, made)[0].role == role


def test_a_304_gets_the_body_that_it_confirms(tmp_path):
    first = call(body={"n": 1}, headers={"ETag": '"a"'})
    again = (call(status=304, send_headers={"If-None-Match": tag}) for tag in ('"a"', '"b"'))
    found = stored(tmp_path, *map(entry, (first, *again, call(body={"n": 2}, status=304))))
    assert [(one.body, one.lost) for one in found[1:]] == [(b'{"n": 1}', ""), (b"", ""), (b'{"n": 2}', "")]


@pytest.mark.parametrize(
    ("made", "body", "lost"),
    [
        (call(body="", headers={"Transfer-Encoding": "chunked"}), b"", har_entry.STREAMED),
        (call(body="", headers={"Content-Length": "0"}), b"", ""),
        (call(body="%PDF-\x93\xff", media="application/pdf"), b"%PDF-\x93\xff", ""),
        (call(body="\ufffdPNG", media="image/png"), b"", har_entry.MANGLED),
    ],
)
def test_recorders_habits(tmp_path, made, body, lost):
    [found] = stored(tmp_path, entry(made))
    assert (found.body, found.lost) == (body, lost)


def test_a_run_captured_without_pages_and_sockets_tells_them_from_lost_ones(tmp_path):
    project = Projects(tmp_path).create("p")
    project.capture(("off", write_har(tmp_path / "a.har", {"n": 1})))
    members = members_of(next(tmp_path.rglob("*.zip")))
    [name] = [name for name in members if name.startswith("calls/")]
    old = {
        key: value
        for key, value in json.loads(members[name])[0].items()
        if key not in ("socket", "incidental", "unkept")
    }
    page = {**old, "role": "document", "body": "", "lost": capture.NO_ASSETS}
    calls = [page, {**page, "status": 302}, {**old, "status": 101, "body": ""}, {**page, "lost": "gone"}]
    [found] = read(write(tmp_path / "old.zip", zipped({**members, name: json.dumps(calls)}))).values()
    assert [(one.unkept, bool(one.lost)) for one in found] == [
        (True, True),
        (False, False),
        (True, True),
        (False, True),
    ]


@pytest.mark.parametrize("name", ["broken.zip", "items-lists-items-main/attachments/a.zip", "other-test/upload.zip"])
@pytest.mark.parametrize("content", [b"", b"no zip", zipped({"photo.png": "x" * 99})[:-9]])
def test_a_broken_upload_does_not_cost_the_verdict(tmp_path, name, content):
    write(tmp_path / "run/items-lists-items-main/trace.zip", zipped(trace(1)))
    write(tmp_path / "run" / name, content)
    assert only(tmp_path / "run").body == b"1"


@pytest.mark.parametrize(
    ("source", "name", "content"),
    [
        ("har-zip/off", "other.zip", b""),
        ("har/off", "deep/other.har", b""),
        ("trace-1.66/off", "other-test/trace.zip", b""),
        ("trace-1.66/off", "shard.zip", zipped({"a/trace.zip": "x"})[:-9]),
        ("html-report/off", None, b""),
    ],
)
def test_a_damaged_recording_does(tmp_path, source, name, content):
    copy = shutil.copytree(RECORDINGS / source, tmp_path / "on")
    path = write(copy / name if name else min(copy.glob("data/*.zip")), content)
    report = flagdiff.compare(RECORDINGS / source, copy, jobs=1)
    assert (report.verdict, report.errors[0].startswith(str(path))) == ("error", True)


def test_an_uploaded_document_is_not_opened(tmp_path):
    made = entry(call("POST /a", PDF, media="application/pdf"))
    made["request"]["postData"] = made["response"]["content"]
    [found] = stored(tmp_path, made)
    assert (type(DECODER.request(found)), DECODER.response(found)["text"]) == (Binary, ["Total"])


def test_a_capture_keeps_a_sockets_messages_and_not_their_credentials(tmp_path):
    token = "k8Qz3VnR7wXp2LmT9cYb4HdF"
    frames = [{"type": way, "data": json.dumps({"token": token, "n": 1})} for way in ("send", "receive")]
    path = write_har(tmp_path / "a.har", [call(status=101, entry={"_webSocketMessages": frames})])
    Projects(tmp_path).create("p").capture(("off", path))
    socket = only(next(tmp_path.rglob("*.zip")))
    assert DECODER.response(socket)[0]["n"] == 1
    assert token.encode() not in socket.body + socket.request_body
