import gzip
import zlib

import brotli
import pytest
import zstandard
from support import LOST, blocking, call, compare, noise, run, write_har

from flagdiff.readers.har_entry import NOT_HELD

JSON = "application/json"
XML, FORM, EVENTS = "application/xml", "application/x-www-form-urlencoded", "text/event-stream"
PACKERS = [
    ("gzip", gzip.compress),
    ("", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", brotli.compress),
    ("zstd", zstandard.compress),
    ("zstd", lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:])),
    ("br, gzip", lambda data: gzip.compress(brotli.compress(data))),
]
ROWS = b"\n".join(b"row %d" % (number**3) for number in range(400))


def compared(folder, media, off, on, **more):
    return compare(folder, [call(body=off, media=media, **more)], [call(body=on, media=media, **more)])


def endpoint(report):
    [found] = report.comparisons[0].endpoints
    return found.verdict, found.note


def multipart(boundary, name):
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="tea"\r\nContent-Type: {JSON}\r\n\r\n'
    body = f'{head}{{"name":"{name}"}}\r\n--{boundary}--\r\n'
    return [call(body=body, media=f"multipart/form-data; boundary={boundary}")]


@pytest.mark.parametrize(("coding", "pack"), PACKERS)
def test_a_compressed_body_compares_with_one_stored_plain(tmp_path, coding, pack):
    plain, packed = b'{"tea":"Sencha","n":1}', pack(b'{"tea":"Sencha","n":2}')
    assert blocking(compared(tmp_path, JSON, plain, packed, headers={"Content-Encoding": coding})) == [
        "n value_changed"
    ]


@pytest.mark.parametrize(("coding", "pack"), PACKERS)
def test_cut_compressed_data_is_no_match(tmp_path, coding, pack):
    cut = pack(ROWS)[:-40]
    verdict, note = endpoint(compared(tmp_path, "text/plain", cut, cut, headers={"Content-Encoding": coding}))
    assert verdict == "UNCOMPARED" and "cut off" in note


@pytest.mark.parametrize("coding", ["br", "deflate"])
def test_no_short_text_passes_for_compressed_data(tmp_path, coding):
    texts = [*"0123456789;", "true", "OK", "Created", "{}", "[]"]
    off = [call(f"GET /v{at}", text, media="text/plain") for at, text in enumerate(texts)]
    report = compare(
        tmp_path,
        off,
        [{**one, "body": f"{one['body']}".encode(), "headers": {"Content-Encoding": coding}} for one in off],
    )
    assert report.comparisons[0].summary.match == len(texts)


@pytest.mark.parametrize(
    ("media", "body"),
    [
        (f"{JSON}; charset=ISO-8859-1", '{"tea":"thé"}'.encode("latin-1")),
        (f'{JSON};charset="utf-16"', '{"tea":"thé"}'.encode("utf-16")),
        (f"{JSON}; charset=iso-8859-1", '{"tea":"thé"}'),  # stored as text, so already decoded
        (f"{JSON}; charset=nonsense", '{"tea":"thé"}'.encode()),
        (f"{JSON}; charset=punycode", '{"tea":"thé"}'.encode()),
        (JSON, '{"tea":"thé"}'.encode("utf-8-sig")),
    ],
)
def test_character_sets(tmp_path, media, body):
    assert endpoint(compare(tmp_path, {"tea": "thé"}, [call(body=body, media=media)])) == ("MATCH", "")


def test_bytes_that_are_not_utf8_are_still_compared_and_shown(tmp_path):
    sides = [write_har(tmp_path / f"{byte}.har", b'{"tea":"th%c","n":1}' % byte) for byte in (0xE9, 0xE8)]
    done = run("compare", *sides, "--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (1, "")
    assert '"field": "tea"' in (tmp_path / "out/report.json").read_text()


@pytest.mark.parametrize(
    ("media", "off", "on", "found"),
    [
        ("text/plain", '{"a":1,"b":2}', '{"b":2, "a":3}', ["a value_changed"]),
        ("text/html", '{"a":1}', '{"a":true}', ["a type_change"]),
        ("application/vnd.platform+json", '{"a":1}', '[{"a":1}]', [":body type_change"]),
        (JSON, '{"a":NaN,"b":-Infinity}', '{"b":-Infinity,"a":NaN}', []),
        (JSON, f'{{"n":{2**80}}}', f'{{"n":{2**80 + 1}}}', ["n value_changed"]),
        (JSON, f'{{"n":{2**80},"x":NaN}}', f'{{"n":{2**80 + 1},"x":NaN}}', ["n value_changed"]),
        (JSON, '{"s":"{\\"a\\":1}"}', '{"s":"{\\"a\\": 2}"}', ["s.a value_changed"]),
        (JSON, '{"a":1}', "Bad gateway", [":body type_change"]),
        (JSON, '{"a":1}', '{"a":', [":body type_change"]),
        (JSON, '{"a":1}\n{"a":2}', '{"a":1}\n{"a":3}', ["[].a value_changed"]),
        ("application/x-ndjson", '{"a":1}\n', '{"a":1}\r\n{"a":2}', [":body item_added"]),
        ("application/json-seq", '\x1e{"a":1}\n', '\x1e{"a":2}\n', ["[].a value_changed"]),
        (EVENTS, 'event: message\ndata: {"a":\ndata: 1}\n\n', ': hi\r\n\r\ndata:{"a":1}\r\n\r\n', []),
        (EVENTS, "event: tick\ndata: [DONE]", "event: tock\ndata: [DONE]", ["[].event value_changed"]),
        (XML, '<a x="1" y="2"><b>é</b></a>', '<?xml version="1.0"?>\n<a y="2" x="1">\n <b>&#233;</b>\n</a>', []),
        (XML, "<a><b>one</b></a>", "<a><b>one</b><b>two</b></a>", ["a.b item_added"]),
        (XML, "<a>é</a>", '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'.encode("latin-1"), []),
        (FORM, "a=1&b=x+y", "b=x%20y&a=2", ["a value_changed"]),
        (FORM, "a=red", "a=red&a=blue", ["a item_added"]),
        (FORM, "a=%E9", "a=%E8", ["a value_changed"]),
        ("text/html", "<ul><li>a</li></ul>", "<ul>\n  <li>a</li>\n</ul>\n", []),
        (XML, '{"a":"x"}', '{"a":["x"]}', ["a type_change"]),
        ("text/plain", "<a><b>1</b></a>", "<a><b>2</b></a>", ["a.b value_changed"]),
        (JSON, "<tea><n>1</n></tea>", "<tea><n>1</n><n>2</n></tea>", ["tea.n item_added"]),
        ("text/html", "<tea><n>1</n></tea>", "<tea><n>2</n></tea>", ["tea.n value_changed"]),
        (JSON, "<!DOCTYPE html><title>a</title>", "<!DOCTYPE html><title>b</title>", ["title value_changed"]),
        (XML, "<a><b c></a>", "<a><b c></a>", []),
        (XML, "<a><b c></a>", "<a><b d></a>", [":body value_changed"]),
        (XML, *['<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><a>&e;</a>'] * 2, []),
        (JSON, "{'a': 1,}", "{'a': 1,}", []),
        (JSON, '{"a":1}', '{"a":1,}', [":body type_change"]),
        (EVENTS, "event: ping\ndata: {}\n\ndata: 1\n\n", 'data: 1\n\ndata: {"type":"heartbeat","n":4}\n\n', []),
        ("image/png", b"\x89PNG\1", b"\x89PNG\1", []),
        ("image/png", b"\x89PNG\1", b"\x89PNG\2", [":body value_changed"]),
    ],
)
def test_kinds(tmp_path, media, off, on, found):
    report = compared(tmp_path, media, off, on)
    assert (blocking(report), endpoint(report)[0]) == (found, "MISMATCH" if found else "MATCH")


def test_multipart_is_compared_by_part_whatever_its_boundary(tmp_path):
    assert blocking(compare(tmp_path, multipart("aa", "Assam"), multipart("bb", "Ceylon"))) == [
        "tea.name value_changed"
    ]


@pytest.mark.parametrize(
    ("media", "line", "field"), [("text/plain", "{}\n", ":body"), ("text/html", "<p>{}", "text[]")]
)
def test_text_shows_the_changed_line_and_not_the_noise(tmp_path, media, line, field):
    off, on = (
        "".join(map(line.format, ["Bill", f"made 2026-05-12T14:{minute}:00Z", f"total {total}"]))
        for minute, total in (("00", 4), ("25", 5))
    )
    report = compared(tmp_path, media, off, on)
    assert [(one.before.strip(), one.after.strip()) for one in report.findings] == [("total 4", "total 5")]
    assert noise(report) == {field: "clock"}


@pytest.mark.parametrize(
    ("media", "body", "note"),
    [
        (JSON, LOST, NOT_HELD),
        (JSON, '{"rows":[1,', "it is cut off, or not valid JSON"),
        ("application/x-ndjson", '{"a":1}\n{"a"', "it is cut off, or not valid JSON lines"),
        (EVENTS, 'data: {"a":1}\n\ndata: {"a"', "it is cut off, or not valid event stream"),
        (XML, "<a><b>", "it is cut off, or not valid XML"),
        ("text/plain", '{"rows":[tr', "it is cut off, or not valid JSON"),
        ("multipart/mixed; boundary=b", "--b\r\n\r\none", "its parts do not close"),
    ],
)
def test_the_same_broken_body_on_both_sides_is_no_match(tmp_path, media, body, note):
    report = compared(tmp_path, media, body, body)
    assert (report.verdict, endpoint(report)) == ("error", ("UNCOMPARED", note))


@pytest.mark.parametrize("kept", [b"row 0", b"\x89PNG"])
def test_bytes_that_end_before_their_content_length_are_uncompared(tmp_path, kept):
    report = compared(tmp_path, "application/octet-stream", kept, kept, headers={"Content-Length": "900"})
    assert endpoint(report) == ("UNCOMPARED", "the recorder cut the body off")


def test_json_that_the_recorder_cut_on_one_side_is_no_finding(tmp_path):
    content = {"size": 900, "text": '{"rows":[1,'}
    response = {"status": 200, "headers": [{"name": "Content-Type", "value": JSON}], "content": content}
    report = compare(tmp_path, {"rows": [1]}, [call(entry={"response": response})])
    assert endpoint(report) == ("UNCOMPARED", "the recorder cut the body off")


def test_whole_json_that_a_tool_made_shorter_is_compared(tmp_path):
    report = compared(tmp_path, JSON, b'{"n":1}', b'{"n":2}', headers={"Content-Length": "900"})
    assert blocking(report) == ["n value_changed"]
