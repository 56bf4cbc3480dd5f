import json

import pytest
from decoding import decoded, exchange
from hypothesis import given, settings, strategies

from flagdiff.bodies import decoder, headers, messages

SOCKET_IO = "ws://shop/socket.io/?EIO=4"


def seen(name, value, **more):
    return headers.of(exchange(headers={name: value}), **more).get(name)


def received(*frames, url="ws://shop/live"):
    return decoded(messages.pack(frames), url=url, socket=True)


@pytest.mark.parametrize(
    ("name", "spellings", "value"),
    [
        ("cache-control", ["no-cache, max-age=0", "max-age=0,No-Cache"], {"no-cache": True, "max-age": 0}),
        ("allow", ["GET, HEAD", "head,get"], ["GET", "HEAD"]),
        ("vary", ["Cookie, Accept-Encoding", "cookie"], ["cookie"]),
        (
            "link",
            ['<http://shop/a?p=2&n=5>; rel="next"', "</a.css>; rel=preload, </a?n=5&p=2>;rel=next"],
            {"next": "/a?n=5&p=2"},
        ),
        (
            "content-disposition",
            ['attachment; filename="thé; 1.csv"', "Attachment; filename=the.csv; filename*=UTF-8''th%C3%A9%3B%201.csv"],
            {"type": "attachment", "filename": "thé; 1.csv"},
        ),
        (
            "content-security-policy",
            ["script-src 'self' 'nonce-a1'; img-src *", "img-src *;script-src 'nonce-b2' 'self';"],
            {"script-src": ["'nonce'", "'self'"], "img-src": ["*"]},
        ),
        (
            "set-cookie",
            ["sid=a1; HttpOnly; SameSite=Lax", "sid=b2; samesite=lax; httponly"],
            {"sid": {"empty": False, "httponly": True, "samesite": "lax"}},
        ),
        ("expires", ["Tue, 12 May 2026 14:00:00 GMT"], "2026-05-12T14:00:00+00:00"),
        ("etag", ['"a"', 'W/"b"'], True),
        ("x-total-count", ["41", " 41"], "41"),
    ],
)
def test_spellings_of_a_header(name, spellings, value):
    assert [seen(name, spelling) for spelling in spellings] == [value] * len(spellings)


@pytest.mark.parametrize(
    "name", ["server", "date", "content-length", "x-amzn-requestid", "x-runtime", "cf-ray", "x-cache"]
)
def test_the_transports_and_the_servers_headers_are_left_out_unless_named(name):
    assert (seen(name, "1"), seen(name, "1", also=[name])) == (None, "1")


def test_a_304_lacks_no_header():
    full, brief = exchange(headers={"x-a": "1", "x-b": "1"}), exchange(headers={"x-b": "2"}, status=304)
    assert headers.of_pair(full, brief) == ({"x-a": "1", "x-b": "1"}, {"x-a": "1", "x-b": "2"})


def test_a_304_stands_for_a_200_unless_the_test_asked_for_it():
    asked = {"if-none-match": '"a"'}
    cached = exchange("{}", status=304, sent=asked)
    assert decoder.statuses(exchange("{}"), cached) == (200, 200)
    assert decoder.statuses(cached, exchange("{}", sent=asked)) == (304, 200)
    assert decoder.statuses(exchange("{}"), exchange(status=304)) == (200, 304)


@pytest.mark.parametrize(
    "beat",
    [
        "PING",
        '{"type":"ka"}',
        '{"type":"ping","message":1778594400}',
        '{"pong":7}',
        '{"type":6}\x1e',
        '[null,"1","phoenix","phx_reply",{}]',
    ],
)
def test_heartbeats_are_no_messages(beat):
    assert received(beat, '{"n":1}', beat) == [{"n": 1}]


@pytest.mark.parametrize(
    "message", ['{"type":"ping","from":"ines"}', '{"game":"pong"}', '{"type":"shipping"}', "2", '{"h":4}']
)
def test_what_only_resembles_a_heartbeat_is_kept(message):
    assert len(received(message)) == 1


def test_socket_io_without_its_framing():
    frames = (
        '0{"sid":"a"}',
        "3probe",
        '40{"sid":"b"}',
        "2",
        '42/shop,["bid",1,2]',
        '437[{"ok":true}]',
        '44{"message":"no"}',
    )
    assert received(*frames, url=SOCKET_IO) == [
        {"event": "connect"},
        {"namespace": "/shop", "event": "bid", "data": [1, 2]},
        {"ack": 7, "data": {"ok": True}},
        {"event": "connect_error", "data": {"message": "no"}},
    ]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    strategies.lists(
        strategies.sampled_from([*"<>;,=\"\\'*/?&% \n²é04[]{}\x1e\x1fb", "rel", "filename*", "9" * 30])
    ).map("".join)
)
def test_any_text_is_some_header_and_some_message(text):
    names = ["link", "content-disposition", "set-cookie", "cache-control", "content-security-policy", "expires", "vary"]
    assert json.dumps(headers.of(exchange(headers=dict.fromkeys(names, text))))
    assert type(received(text, f"4{text}", url=SOCKET_IO)) is list
