"""Damages one file of a sound input, compares the two, and lets any error but flagdiff's own through.

For a long, coverage-guided run, install atheris and run this from tests/:
    PYTHONPATH=. python readers/fuzz.py -max_total_time=300
"""

import gzip
import json
import random
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import brotli
import zstandard
from made import har, lines, markdown, members_of, pair, replay_of, streamed, trace, write, zipped
from support import RECORDINGS, ROOT, call, entry

import flagdiff
from flagdiff.render.formats import format_report

TOKEN = re.compile(rb'"(?:[^"\\\n]|\\.)*"|[\w.+-]+')
ODD = [
    *b'null true -1 0 1e999 1e300 "nan" "inf" [] {} [[]] [null] {"":{}} "" ".." "/" "\\u0000" "\\ud800" "%"'.split(),
    *b'"0001-01-01T00:00:00+23:00" "9999-12-31T23:59:59-23:00" "http://[" "http://a:b" \xff \xc2\xb2 ``` ###'.split(),
    *(b"9" * 30, b"9" * 400, b"9" * 5000, b'"%s"' % (b"9" * 5000), b'"\xc2\xb2"', b"\n", b""),
]


class Target(NamedTuple):
    name: str
    seed: bytes
    wrap: Callable[[bytes], bytes | str] = bytes  # from the damaged bytes to the file
    option: str = ""  # the argument of `compare` that takes the file, unless it is a run


def in_zip(members, name):
    seed = members[name]
    return Target(
        "a.zip", seed if isinstance(seed, bytes) else seed.encode(), lambda data: zipped({**members, name: data})
    )


def as_body(media, seed, coding=""):
    def wrap(data):
        one = entry(call("POST /a.B/C", data, media=media, headers={"Content-Encoding": coding}))
        one["request"]["postData"] = {**one["response"]["content"], "mimeType": media}
        return har(one)

    return Target("a.har", seed, wrap)


def targets():
    old, new = (
        members_of(RECORDINGS / f"trace-{version}/off/fixtures-reads-the-profile-main/trace.zip")
        for version in ("1.40", "1.66")
    )
    logs = ("test.trace", ".network")
    tea = b'{"tea":["Sencha",1.5,{"id":7}]}'
    one = pair(tea, headers={"X-Speedscale-Chaos": "none", "Content-Length": "31"}, tags=replay_of(2))
    numbered = {"1:LEN": ["a", {"2:VARINT": 3}], "2:I64": 1, "3:I32": 1}
    grpc = pair(numbered, headers={"Content-Type": "application/grpc", "Grpc-Status": "0"})
    live = members_of(RECORDINGS / "sockets/on/trace.zip")
    blob = members_of(RECORDINGS / "blob-report/off/report.zip")
    part = (
        b"--b\r\nContent-Disposition: form-data; name=\"a\"; filename*=utf-8''b\r\nContent-Type: text/xml\r\n\r\n<a/>"
    )
    return [
        *(in_zip(members, name) for members in (old, new) for name in members if name.endswith(logs)),
        in_zip(old, min(name for name in old if name.endswith("-trace.trace"))),
        in_zip({"report.jsonl": blob["report.jsonl"]}, "report.jsonl"),
        Target("a.zip", zipped({"b.zip": zipped(trace(1), 0)}, 0)),
        Target("a.zip", zipped(trace(1))),
        Target("index.html", (RECORDINGS / "html-report/off/index.html").read_bytes()),
        Target("a.har", (RECORDINGS / "har/off/page.har").read_bytes()),
        Target("a.har", har(entry(call("POST /a?b=1", tea, send={"a": 1}, headers={"Content-Length": "31"}))).encode()),
        Target("a.jsonl", lines(one, grpc).encode()),
        *(Target("a.md", markdown(one, layout).encode()) for layout in "ACD"),
        Target("a.md", markdown(grpc, "D").encode()),
        Target("a.md", streamed(grpc, [numbered]).encode()),
        Target("a.json", json.dumps(json.loads((RECORDINGS / "newman/off/run.json").read_bytes())).encode()),
        *(in_zip(live, name) for name in live if name.endswith((".network", ".jsonl"))),
        as_body("text/html", PAGE),
        as_body("text/x-component", FLIGHT),
        as_body("text/csv", b'sep=;\r\nStock\r\ntea;n\r\n"a;""b";1\r\nc;2;3\r\n'),
        as_body("application/pdf", PDF),
        as_body("application/zip", zipped({"a.json": tea, "b.csv": "c,d\n1,2"}, 0)),
        as_body("application/json", tea),
        as_body("application/x-ndjson", tea + b"\n" + tea),
        as_body("text/event-stream", b"event: a\nid: 1\ndata: %s\n\n" % tea),
        as_body("text/xml", b'<?xml version="1.0" encoding="latin1"?><a x="1"><b>c</b><b/>d</a>'),
        as_body("application/x-www-form-urlencoded", b"a=1&a=%20&b"),
        as_body("multipart/form-data; boundary=b", part + b"\r\n--b--\r\n"),
        as_body("application/grpc-web", b"\0\0\0\0\x08\x0a\x02\x08\x01\x12\x02hi\x80\0\0\0\x0dgrpc-status:0"),
        as_body("application/json", gzip.compress(tea, mtime=0)),
        as_body("application/json", zstandard.compress(tea)),
        as_body("application/json", brotli.compress(tea * 9), "br"),
        Target("a.json", (ROOT / "tests/stored/baseline-v1.json").read_bytes(), option="baseline"),
        Target("a.json", (ROOT / "tests/stored/report-v1.json").read_bytes(), option="baseline"),
        Target("a.toml", SETTINGS, option="config"),
    ]


FLIGHT = rb"""1:I[7,["static/chunks/a.js"],""]
2:T3,abc3:X
3:{"n":1}
4:E{"digest":"1"}
5:["$","form",null,{"action":"$F4","children":[["$","input",null,{"name":"a","defaultValue":"$2"}],"$L6"]}]
6:["$","table",null,{"children":["$","tr",null,{"children":["$","td",null,{"colSpan":2,"children":"$$5"}]}]}]
0:{"b":"x","a":"$@5:props:action","f":["$L5",["$","$L1",null,{"href":"/","rows":"$3","children":[1,"$4"]}]]}
"""
PAGE = b"""<!doctype html><title>a</title><meta name="b" content="c"><link rel="next" href="/static/a-1b2c3d4e.png">
<main data-a='{"n":1}'><h1>d</h1><!--$?--><template id="B:0"></template>e<!--/$--><ul><li><a href="/f">g</a></ul>
<table><tr><th colspan="2">h<tr><td>i<td><form><input name="j" type="radio"><select name="k"><option>l</select></form>
</table></main><div hidden id="S:0"><pre>m</pre></div><script>n = {"o":1}</script><script type="application/json">[1]
</script><script>self.__next_f.push([1,%s])</script>""" % json.dumps(FLIGHT.decode()).encode()
PDF = b"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Contents 4 0 R /Resources <</Font <</F <</Subtype /Type1 /BaseFont /Courier>>>>>>>> endobj
4 0 obj <</Length 24>> stream
BT /F 9 Tf (Total) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
startxref
0
%%EOF"""
SETTINGS = b"""tolerance = 0.1
paths = ["/a/{b}"]
headers = ["etag"]
descriptor_set = ""
blocking = {slower = true}
limits = {body_mb = 1, file_mb = 2, body_depth = 9}
latency = {factor = 2, min_ms = 1}
exclude = [{host = "b"}]
rule = [{field = "tea[].id", path = "/**", tolerance = 0.5}]
"""


def mutated(data, chance):
    for _ in range(chance.choice((1, 1, 2, 4))):
        tokens = [found.span() for found in TOKEN.finditer(data)] or [(0, 0)]
        at = chance.randrange(len(data) + 1)
        start, end = chance.choice(tokens) if chance.random() < 0.7 else (at, at + chance.choice((1, 1, 9, len(data))))
        new = chance.choice((chance.choice(ODD), data[slice(*chance.choice(tokens))], chance.randbytes(1)))
        data = data[:start] + new + data[end:]
    return data


def check(target, data, folder):
    """The exit code. Anything that is raised is a fault."""
    damaged = write(folder / "on" / target.name, target.wrap(data))
    if target.option:
        runs = [write(folder / f"{n}.har", har(entry(call(body={"tea": [{"id": n}]})))) for n in (1, 2)]
    else:
        runs = [write(folder / "off" / target.name, target.wrap(target.seed)), damaged]
    with suppress(flagdiff.FlagdiffError):
        report = flagdiff.compare(*runs, jobs=1, **{target.option: damaged} if target.option else {})
        assert json.loads(format_report(report, "json"))["verdict"] == report.verdict
        return report.exit_code
    return 2


def main():
    import atheris

    known = targets()

    def mutate(data, most, seed):
        chance = random.Random(seed)
        if not data or chance.random() < 0.1:
            index = chance.randrange(len(known))
            data = bytes([index]) + known[index].seed
        rest = mutated(data[1:], chance) if chance.random() < 0.6 else atheris.Mutate(data[1:], most - 1)
        return (data[:1] + rest)[:most]

    for name, module in list(sys.modules.items()):
        if name.startswith(("flagdiff.readers", "flagdiff.bodies", "flagdiff.storage", "flagdiff.text")):
            for value in vars(module).values():
                if getattr(value, "__module__", None) == name and hasattr(value, "__code__"):
                    atheris.instrument_func(value)
    with tempfile.TemporaryDirectory() as folder:

        def test(data):
            if data:
                check(known[data[0] % len(known)], data[1:], Path(folder))

        atheris.Setup([*sys.argv, "-max_len=40000", "-len_control=0"], test, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
