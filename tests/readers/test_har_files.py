import base64
import gzip
import json

import pytest
from made import har, only, read, verdicts, write, zipped
from support import LOST, blocking, call, compare, entry, write_har

import flagdiff
from flagdiff.readers import har_stream

BODY = b'{"tea":"Sencha?>>"}'
ENCODED = base64.b64encode(BODY).decode()


def stored(content, headers=(), **more):
    one = {**entry(call(headers=dict(headers))), **more}
    one["response"]["content"] = content
    return one


@pytest.mark.parametrize(
    "content",
    [
        {"text": BODY.decode()},
        {"text": ENCODED, "encoding": "base64"},
        {"text": f"{ENCODED[:8]}\r\n{ENCODED[8:]}", "encoding": "BASE64"},
        {"text": base64.urlsafe_b64encode(BODY).decode().rstrip("="), "encoding": "base64"},
        {"text": json.dumps([base64.b64encode(part).decode() for part in (BODY[:4], BODY[4:])]), "encoding": "base64"},
        {"text": json.dumps([BODY[:4].hex(), BODY[4:].hex()]), "_isBinary": True},
        {"_file": "bodies/one.json"},
        {"_file": "bodies\\one.json"},
        {"_sha1": "bodies/one.json"},
    ],
)
def test_every_way_to_store_a_body(tmp_path, content):
    members = {"calls.har": har(stored(content)), "bodies/one.json": BODY}
    for name, data in members.items():
        write(tmp_path / "folder" / name, data)
    assert only(tmp_path / "folder").body == only(write(tmp_path / "a.zip", zipped(members))).body == BODY


def test_old_polly_stores_gzip_as_unmarked_hex_chunks(tmp_path):
    packed = gzip.compress(BODY)
    one = stored({"text": json.dumps([packed[:9].hex(), packed[9:].hex()])}, {"Content-Encoding": "gzip"}, _order=0)
    report = flagdiff.compare(write(tmp_path / "a.har", har(one)), write_har(tmp_path / "b.har", BODY))
    assert verdicts(report) == ["MATCH"]


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        ({"size": 900}, {}),
        ({"size": -1}, {}),
        ({"size": 900, "text": ""}, {}),
        ({"size": 0}, {"Content-Length": "900"}),
        ({"size": 0}, {"Content-Encoding": "gzip"}),
        ({"size": 0, "_file": "empty.dat"}, {"Content-Length": "900"}),
        ({"_file": "missing.json"}, {}),
        ({"text": '{"price":1.5}', "encoding": "base64"}, {}),
    ],
)
def test_a_body_that_is_not_there_is_no_empty_body(tmp_path, content, headers):
    write(tmp_path / "empty.dat", b"")
    assert only(write(tmp_path / "a.har", har(stored(content, headers)))).lost.endswith(
        "record through `flagdiff record`"
    )


@pytest.mark.parametrize(
    "one",
    [
        call(body=LOST, status=204),
        call(body=LOST, status=304),
        call(body=LOST, status=302, headers={"Location": "/there"}),
        call("HEAD /thing", LOST, headers={"Content-Length": "900"}),
        call(body=LOST, headers={"Content-Length": "0"}),
        call(body=""),
    ],
)
def test_responses_that_are_simply_empty(tmp_path, one):
    report = compare(tmp_path, [one], [one])
    assert (report.verdict, verdicts(report)) == ("pass", ["MATCH"])


@pytest.mark.parametrize("name", ["../secret.json", "sub/../../secret.json", "..\\secret.json", "link.json", "{root}"])
def test_a_body_is_never_read_from_outside(tmp_path, name):
    secret = write(tmp_path / "secret.json", "1")
    path = write(tmp_path / "run/a.har", har(stored({"_file": name.format(root=secret)})))
    (tmp_path / "run/link.json").symlink_to(secret)
    assert (only(path).body, bool(only(path).lost)) == (b"", True)


def test_a_link_out_of_the_run_is_skipped_with_a_warning(tmp_path):
    outside = write_har(tmp_path / "outside.har", {"n": 2})
    for side in ("off", "on"):
        write_har(tmp_path / side / "cart.har", {"n": 1}, side)
    (tmp_path / "on/more.har").symlink_to(outside)
    report = flagdiff.compare(tmp_path / "off", tmp_path / "on")
    assert (report.verdict, report.warnings) == ("pass", ["on: skipped 1 links that lead out of the run"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings(tmp_path, encoding):
    text = json.dumps({"log": {"entries": [entry(call(body="thé"))]}}, ensure_ascii=False, indent=2)
    assert only(write(tmp_path / "export.txt", text.replace("\n", "\r\n").encode(encoding))).body == "thé".encode()


def test_half_a_surrogate_pair_does_not_spoil_the_file(tmp_path):
    path = write(tmp_path / "a.har", har(entry(call(body='["\ud83d", "\U0001f375", "\\ud83c\\udf75"]'))))
    assert json.loads(only(path).body) == ["\ud83d", "\U0001f375", "\U0001f375"]


def test_a_long_preamble(tmp_path):
    text = json.dumps({"comment": "x" * 9000, "log": {"entries": [entry(call(body="1"))]}})
    assert only(write(tmp_path / "a.har", text)).body == b"1"


@pytest.mark.parametrize("response", [None, {}, {"status": 0, "content": {}}, {"status": -1, "headers": []}])
def test_no_response_on_one_side_is_a_changed_status(tmp_path, response):
    assert blocking(compare(tmp_path, {"n": 1}, [call(entry={"response": response})])) == [":status status_changed"]


def test_loosely_typed_fields(tmp_path):
    one = {**entry(call("get /thing", "1", status="201", headers={"X-Count": 5, "Vary": ["a", "b"]})), "time": "12.5"}
    exchange = only(write(tmp_path / "a.har", har(one)))
    assert (exchange.method, exchange.status, exchange.ms) == ("GET", 201, 12.5)
    assert (exchange.headers["x-count"], exchange.headers["vary"]) == ("5", "a, b")


def test_repeated_headers_and_posted_parameters(tmp_path):
    one = entry(call("POST /thing", "1"))
    one["response"]["headers"] = [{"name": "Set-Cookie", "value": "a=1"}, {"name": "set-cookie", "value": "b=2"}]
    one["request"]["postData"] = {"params": [{"name": "tea", "value": "earl grey"}]}
    exchange = only(write(tmp_path / "a.har", har(one)))
    assert (exchange.headers["set-cookie"], exchange.request_body) == ("a=1\nb=2", b"tea=earl+grey")


def test_cookies_that_a_client_joined_with_commas_are_apart(tmp_path):
    cookies = ["theme=dark; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "seen=a=1,b=2; Path=/", "session=7; HttpOnly"]
    one = entry(call("POST /login", "1", headers={"Set-Cookie": ", ".join(cookies)}))
    assert only(write(tmp_path / "a.har", har(one))).headers["set-cookie"].split("\n") == cookies


@pytest.mark.parametrize(
    ("media", "sent", "marks", "role"),
    [
        ("text/html", {}, {}, "api"),
        ("text/html", {"Accept": "*/*"}, {"pageref": "p"}, "api"),
        ("text/html", {"Accept": "text/html,*/*"}, {"pageref": "p"}, "document"),
        ("text/html", {"Sec-Fetch-Dest": "iframe"}, {}, "document"),
        ("image/png", {}, {}, "api"),
        ("image/png", {}, {"_resourceType": "fetch"}, "api"),
        ("Image/PNG", {}, {"pageref": "p"}, "asset"),
        ("application/json", {}, {"_resourceType": "document"}, "api"),
        ("text/plain", {"Access-Control-Request-Method": "PUT"}, {}, "asset"),
        ("application/json", {}, {"_wasFulfilled": True}, "faked"),
    ],
)
def test_page_loads_are_told_from_api_calls(tmp_path, media, sent, marks, role):
    assert (
        only(write_har(tmp_path / "a.har", [call(body="1", media=media, send_headers=sent, entry=marks)])).role == role
    )


def test_in_a_folder_each_file_is_a_test_whatever_the_runs_are_called(tmp_path):
    for side, price in (("off", 1), ("on", 2)):
        write_har(tmp_path / side / f"cart-{side}.har", {"price": price}, side)
        write_har(tmp_path / side / f"login-{side}.har", {"price": 1}, side)
        write(tmp_path / side / "._cart.har", b"\0\5\x16\7")
    report = flagdiff.compare(tmp_path / "off", tmp_path / "on")
    assert {one.test: one.verdict for one in report.comparisons[0].endpoints} == {"cart": "MISMATCH", "login": "MATCH"}


def test_a_downloaded_har_is_a_body_and_no_recording(tmp_path):
    write_har(tmp_path / "download.har", {"n": 1})
    write(tmp_path / "calls.har", har(stored({"_file": "download.har"})))
    assert list(read(tmp_path)) == ["calls"]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("block", [50, 333, 2000])
def test_a_file_read_in_blocks_is_the_same_as_one_read_whole(tmp_path, monkeypatch, block, indent):
    entries = [entry(call(f"GET /v{at}", {"n": "é" * at**2}), second=at) for at in range(20)]
    for one in entries[::3]:  # what looks like the start of an entry, and is none
        one["_others"] = [{"startedDateTime": at} for at in range(5)]
    log = {"creator": {"entries": [{"a": 1}, {"a": 2}]}} if block == 333 else {}
    path = write(tmp_path / "a.har", json.dumps({"log": {**log, "entries": entries, "pages": entries}}, indent=indent))
    whole = read(path)
    monkeypatch.setattr(har_stream, "BLOCK", block)
    assert read(path) == whole
    assert [len(calls) for calls in whole.values()] == [20]


def test_a_fault_in_a_late_block_is_placed_in_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr(har_stream, "BLOCK", 500)
    lines = json.dumps({"log": {"entries": [entry(call())] * 20}}, indent=1).split("\n")
    lines[400] += "oops"
    with pytest.raises(flagdiff.FlagdiffError, match="line 401,"):
        read(write(tmp_path / "a.har", "\n".join(lines)))


def test_our_own_recorder_knows_a_streamed_body_to_be_empty(tmp_path):
    log = {"creator": {"name": "flagdiff"}, "entries": [entry(call(body="", headers={"Transfer-Encoding": "chunked"}))]}
    assert only(write(tmp_path / "a.har", json.dumps({"log": log}))).lost == ""
