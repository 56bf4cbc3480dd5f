import gzip
import json

import pytest
from made import FENCE, lines, markdown, only, pair, read, replay_of, verdicts, write
from support import blocking, run

import flagdiff
from flagdiff.readers.har_entry import NOT_HELD

FORMS = {
    **{layout: lambda one, layout=layout: markdown(one, layout) for layout in "ABCD"},
    "crlf": lambda one: "\ufeff" + markdown(one, "D").replace("\n", "\r\n"),
    "leftovers": lambda one: markdown(one, "C") + f"some text\n{FENCE}\n",
    "json": lambda one: json.dumps(one, indent=2, sort_keys=True),
    "jsonl": lines,
}
CHAOS = "X-Speedscale-Chaos"


def compared(folder, off, on, **options):
    return flagdiff.compare(write(folder / "off.jsonl", lines(*off)), write(folder / "on.jsonl", lines(*on)), **options)


@pytest.mark.parametrize("direction", ["IN", "OUT"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_exchange(tmp_path, form, direction):
    headers = {"Date": "Tue, 12 May 2026", "X-Note": "one\u2028two"}
    one = pair({"tea": "thé"}, uri="/teas?hot=1", status=201, headers=headers, direction=direction, tags=replay_of(9))
    exchange = only(write(tmp_path / "pair", FORMS[form](one)))
    assert (exchange.method, exchange.status, exchange.ms) == ("GET", 201, 7)
    assert exchange.url == f"http://shop:{4143 if form in 'AB' else 8080}/teas?hot=1"
    assert exchange.headers == {
        "content-type": "application/json",
        "date": "Tue, 12 May 2026",
        "x-note": "one\u2028two",
    }
    assert json.loads(exchange.body) == {"tea": "thé"}
    assert (exchange.direction, exchange.origin) == (direction.lower(), replay_of(9)["refUuid"])
    assert exchange.started == pytest.approx(1778594401.123, abs=0.001)


@pytest.mark.parametrize("layout", "ABCD")
@pytest.mark.parametrize("visible", ["edited", "a\n\nb\n", f"run\n{FENCE}\nls\n{FENCE}\n\n{FENCE}\nend", '{"n":2}'])
def test_the_visible_body_overrides_the_hidden_one(tmp_path, layout, visible):
    assert only(write(tmp_path / "a.md", markdown(pair(b"hidden"), layout, visible))).body == visible.encode()


@pytest.mark.parametrize(("body", "visible"), [(b"\xff\xd8\xff", "<binary data>"), (b"<p><b>a</b>", "<p>\n <b>a</b>")])
def test_a_placeholder_or_new_indentation_is_no_edit(tmp_path, body, visible):
    assert only(write(tmp_path / "a.md", markdown(pair(body), "C", visible))).body == body


def test_a_missing_body_block_leaves_the_hidden_body(tmp_path):
    text = markdown(pair(b"hidden"), "B", "").replace(f"\n\n{FENCE}\n{FENCE}", "")
    assert only(write(tmp_path / "a.md", text)).body == b"hidden"


def test_head_and_body_in_one_block(tmp_path):
    text = markdown(pair(b"hidden"), "B", "shown").replace(f"{FENCE}\n\n{FENCE}\nshown", "\nshown")
    assert only(write(tmp_path / "a.md", text)).body == b"shown"


@pytest.mark.parametrize("layout", "ABCD")
def test_a_file_that_is_cut_anywhere_is_refused_or_still_right(tmp_path, layout):
    text = markdown(pair({"n": 1}, status=201), layout)
    for end in range(25, len(text), 7):
        try:
            exchange = only(write(tmp_path / "a.md", text[:end]))
        except flagdiff.FlagdiffError as error:
            assert "cut off" in str(error)
        else:
            assert (exchange.status, json.loads(exchange.body)) == (201, {"n": 1})


@pytest.mark.parametrize(
    ("request_fields", "url"),
    [
        ({"uri": "", "queryParams": {"a": ["1", "2"]}}, "http://shop:8080/teas?a=1&a=2"),
        ({"uri": "https://other/teas"}, "https://other/teas"),
    ],
)
def test_urls(tmp_path, request_fields, url):
    one = pair(1)
    one["http"]["req"].update(request_fields)
    assert only(write(tmp_path / "a.json", lines(one))).url == url


def test_gzip_is_told_by_its_bytes_and_text_copies_are_read(tmp_path):
    off = [pair(gzip.compress(b'{"n":1}')), pair(b"", 2, uri="/old", bodyString='{"n":1}')]
    on = [pair({"n": 1}, headers={"Content-Encoding": "gzip"}), pair({"n": 1}, 2, uri="/old")]
    assert verdicts(compared(tmp_path, off, on)) == ["MATCH", "MATCH"]


@pytest.mark.parametrize(
    ("one", "note"),
    [
        (pair(b"", tags={"responsePayloadDropped": "true"}), NOT_HELD),
        (pair(b"", headers={"Content-Length": "8"}), NOT_HELD),
        (pair(b'{"n"', headers={"Content-Length": "8"}), "the recorder cut the body off"),
    ],
)
def test_lost_bodies(tmp_path, one, note):
    [endpoint] = compared(tmp_path, [pair({"n": 1})], [one]).comparisons[0].endpoints
    assert (endpoint.verdict, endpoint.note) == ("UNCOMPARED", note)


def test_a_replay_pairs_with_its_origin_and_with_another_replay(tmp_path):
    recorded = [pair({"left": 5}, 1), pair({"left": 4}, 2), pair({}, 3, uri="/bank", direction="OUT")]
    swapped = [pair({"left": 4}, 11, tags=replay_of(2)), pair({"left": 5}, 12, tags=replay_of(1))]
    wrong = [pair({"left": 5}, 21, tags=replay_of(1)), pair({"left": 3}, 22, tags=replay_of(2))]
    report = compared(tmp_path, recorded, swapped)
    assert report.verdict == "pass"
    assert report.warnings == ["left out 1 outbound calls, which one run did not record"]
    assert [(one.before, one.after) for one in compared(tmp_path, swapped, wrong).findings] == [(4, 3)]


def test_inbound_and_outbound_are_apart(tmp_path):
    off = [pair({"n": 1}, 1), pair({"n": 2}, 2, direction="OUT")]
    on = [pair({"n": 3}, 3, direction="OUT"), pair({"n": 1}, 4)]
    assert [(one.direction, one.before, one.after) for one in compared(tmp_path, off, on).findings] == [("out", 2, 3)]


@pytest.mark.parametrize("where", ["headers", "tags"])
def test_chaos_is_left_out_unless_asked_for(tmp_path, where):
    marks = {"tags": replay_of(2), "headers": {}}
    marks[where][CHAOS.lower()] = "effect=status;status=503;rule=r1"
    off, on = [pair(1), pair(2, 2, uri="/b")], [pair(1, 3, tags=replay_of(1)), pair(2, 4, uri="/b", **marks)]
    assert compared(tmp_path, off, on).verdict == "pass"
    [finding] = compared(tmp_path, off, on, include_chaos_affected=True).findings
    assert (finding.field, finding.after) == (":status", 503)


@pytest.mark.parametrize("marks", [{"headers": {CHAOS: "none"}}, {"tags": {CHAOS: ""}}])
def test_a_response_that_chaos_passed_over_is_compared(tmp_path, marks):
    assert blocking(compared(tmp_path, [pair({"n": 1})], [pair({"n": 2}, **marks)])) == ["n value_changed"]


def test_a_side_with_nothing_but_chaos_has_no_verdict(tmp_path):
    off = write(tmp_path / "off.jsonl", lines(pair(1)))
    done = run("compare", off, write(tmp_path / "on.jsonl", lines(pair(1, 2, headers={CHAOS: "proxymock fault"}))))
    assert done.returncode == 2
    assert "--include-chaos-affected" in done.stderr


def test_other_protocols_and_stray_files_are_counted(tmp_path):
    write(tmp_path / "shop/1.md", markdown(pair(1), "D"))
    write(tmp_path / "db/2.json", json.dumps({"msgType": "rrpair", "l7protocol": "postgres", "postgres": {}}))
    strays = {"proxymock.log": "up", "notes.md": "### REQUESTS we make", "blueprints/b.json": '{"id":1}', "a.json": "{"}
    for name, content in strays.items():
        write(tmp_path / name, content)
    report = flagdiff.compare(tmp_path, tmp_path)
    assert report.verdict == "pass"
    assert report.runs[0].skipped == {"files that are not recordings": 4, "postgres pairs": 1}
    with pytest.raises(flagdiff.FlagdiffError, match="no HTTP traffic, only 1 postgres pairs"):
        read(tmp_path / "db")


@pytest.mark.parametrize(("name", "bodies"), [("raw.jsonl", "12"), ("raw_rr.jsonl", "12"), ("draw.jsonl", "123")])
def test_a_snapshot_is_its_full_traffic_in_order_of_time(tmp_path, name, bodies):
    write(tmp_path / name, lines(pair(2, 2), pair(1, 1)))
    write(tmp_path / "action.jsonl", lines(pair(3, 3)))
    assert "".join(exchange.body.decode() for exchange in read(tmp_path)[""]) == bodies


def test_null_is_an_empty_value(tmp_path):
    one = {**pair(1, trailers=None, tags={"refUuid": None}), "duration": None}
    one["http"]["req"].update(headers=None, queryParams=None)
    assert only(write(tmp_path / "a.json", lines(one))).body == b"1"
