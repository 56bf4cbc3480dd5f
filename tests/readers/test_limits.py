"""Past a limit the command refuses, and it needs less than 500 MB of address space to do so."""

import gzip
import io
import json
import re
import struct
import sys
import zipfile
import zlib

import brotli
import forks
import msgspec
import pytest
import zstandard
from made import har, trace, write, zipped
from support import ROOT, blocking, call, compare, entry

import flagdiff
from flagdiff.model.settings import Limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

MB = 1 << 20


def capped(*args, mb=500):
    return forks.python(ROOT / "tests/readers/capped.py", mb, "compare", *args, text=True)


def deflated(mb, start=b"", fill=b" "):
    """A raw deflate stream of that size, made of one block that is repeated."""
    stream = zlib.compressobj(wbits=-15)
    head, block = (stream.compress(data) + stream.flush(zlib.Z_FULL_FLUSH) for data in (start, fill * MB))
    return head + block * mb + stream.flush()


def bomb(members, names, declared_mb, real_mb=1, start=b""):
    """A zip with more members, whose directory declares one size while their data inflates to another."""
    data, stream = deflated(real_mb, start), io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            if name not in names:
                archive.writestr(name, content)
        for name in names:
            archive.writestr(name, data)
            info = archive.getinfo(name)
            info.compress_type, info.file_size = zipfile.ZIP_DEFLATED, declared_mb * MB
    return stream.getvalue()


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)}) if depth else zipped(trace(1))


def many_members(count, declared):
    """Only a directory: nothing gets as far as the files."""
    directory = (b"PK\1\2" + bytes(24) + struct.pack("<H", 1) + bytes(16) + b"a") * count
    end = struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, declared, declared, len(directory), 4, 0)
    return b"PK\3\4" + directory + end


def brotli_bomb(mb):
    stream = brotli.Compressor(quality=1)
    return b"".join([*(stream.process(bytes(10 * MB)) for _ in range(mb // 10)), stream.finish()])


def body(data, media="application/json", coding=""):
    return har(entry(call(body=data, media=media, headers={"Content-Encoding": coding})))


def packed(start, fill, mb):
    return gzip.compress(start) + gzip.compress(fill * (MB // len(fill))) * mb


def protobuf_nest(depth, size):
    heads = []
    for _ in range(depth):
        heads.append(b"\x0a" + bytes([*(size >> shift & 0x7F | 0x80 for shift in (0, 7, 14)), size >> 21]))
        size += 5
    return b"\0" + size.to_bytes(4) + b"".join(reversed(heads))


LAUGHS = "".join(f'<!ENTITY e{level} "{f"&e{level - 1};" * 10}">' for level in range(1, 12))
BOMBS = {
    "a zip that unpacks to 30 GB": (lambda: bomb({}, [f"{n}.har" for n in range(10)], 3000), "unpacked_mb"),
    "a zip of such zips": (
        lambda: zipped(dict.fromkeys(map(str, range(10)), bomb({}, ["a.har"], 3000))),
        "unpacked_mb",
    ),
    "a large HAR in a zip": (lambda: bomb({}, ["a.har"], 900, 900, b'{"log":{"entries":['), "file_mb"),
    "a large network log": (lambda: bomb(trace(1), ["0-trace.network"], 900, 900), "file_mb"),
    "a large step log": (lambda: bomb(trace(1), ["test.trace"], 900, 900), "file_mb"),
    "a large resource": (lambda: bomb(trace(1), ["resources/body.json"], 900, 900), "body_mb"),
    "a resource that hides its size": (lambda: bomb(trace(1), ["resources/body.json"], 1, 900), "corrupt"),
    "one resource named again and again": (
        lambda: zipped(
            {"a.har": har(*[entry(call(entry={"response": {"status": 200, "content": {"_file": "b"}}}))] * 900)}
            | {"b": bytes(5 * MB)}
        ),
        "file_mb",
    ),
    "zips within zips": (lambda: nested(30), "archive_depth"),
    "two million members": (lambda: many_members(2_000_000, 1), "members"),
    "many zips of many members": (
        lambda: zipped(dict.fromkeys(map(str, range(30)), zipped(dict.fromkeys(map(str, range(5000)), "")))),
        "members",
    ),
    "gzip": (lambda: body(packed(b"", b" ", 2000)), "body_mb"),
    "gzip twice": (lambda: body(gzip.compress(packed(b"", b" ", 2000)), coding="gzip, gzip"), "body_mb"),
    "deflate": (lambda: body(deflated(2000), coding="deflate"), "body_mb"),
    "brotli": (lambda: body(brotli_bomb(600), coding="br"), "body_mb"),
    "zstd": (lambda: body(zstandard.compress(bytes(10 * MB)) * 200), "body_mb"),
    "a compressed gRPC message": (
        lambda: body(b"\1" + len(data := packed(b"", b" ", 2000)).to_bytes(4) + data, "application/grpc"),
        "body_mb",
    ),
    "deep JSON": (lambda: body(packed(b"", b"[", 90)), "body_depth"),
    "deep XML": (lambda: body(packed(b"", b"<a>", 90), "text/xml"), "body_depth"),
    "a deep HAR": (lambda: '{"log":{"entries":[' + "[" * MB, "nested too deeply"),
    "deep HTML": (lambda: body(packed(b"", b"<div>", 90), "text/html"), "body_depth"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_refused_under_a_memory_cap(tmp_path, name):
    make, cause = BOMBS[name]
    path = write(tmp_path / "hostile", make())
    done = capped(f"off={path}", f"on={path}")
    assert done.returncode == 2
    assert cause in done.stderr.partition("error: ")[2], done.stderr


def test_xml_entities_are_not_expanded(tmp_path):
    path = write(tmp_path / "a.har", body(f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e11;</a>', "text/xml"))
    assert capped(f"off={path}", f"on={path}").returncode == 0


@pytest.mark.parametrize(
    ("start", "end"),
    [('{"log":{"entries":[{"response":{"content":{"text":"', '"}}}]}}'), ('{"l7protocol":"http","body":"', '"}')],
)
def test_a_large_stored_body_is_refused_before_it_is_copied(tmp_path, start, end):
    with (path := tmp_path / "large").open("w") as stream:
        stream.writelines([start, *["a" * MB] * 250, end])
    done = capped(path, path)
    path.unlink()
    assert done.returncode == 2
    assert "one exchange: holds more than 100 MB; if that is expected, raise limits.body_mb" in done.stderr


def test_deep_protobuf_is_compared_by_digest_below_some_depth(tmp_path):
    start = protobuf_nest(5000, 20 * MB)
    off, on = (
        write(tmp_path / f"{byte}.har", body(packed(start, bytes([byte]), 20), "application/grpc"))
        for byte in (254, 255)
    )
    assert capped(off, on).returncode == 1


def test_all_the_files_of_one_test_share_a_limit(tmp_path):
    for number in range(3):
        write(tmp_path / f"run/{number}.zip", zipped(trace("a" * (MB // 2), second=number)))
    with pytest.raises(flagdiff.FlagdiffError, match=r"one test: holds more than 1 MB.*limits\.file_mb"):
        flagdiff.compare(tmp_path / "run", tmp_path / "run", config=write(tmp_path / "a.toml", "limits.file_mb = 1"))


def test_a_limit_can_be_moved(tmp_path):
    off, on = ([call(body=gzip.compress(json.dumps({"n": n, "pad": " " * 2 * MB}).encode()))] for n in (1, 2))
    with pytest.raises(flagdiff.FlagdiffError, match=r"off\.har: a body decompresses to more than 1 MB"):
        compare(tmp_path, off, on, config="limits.body_mb = 1")
    assert blocking(compare(tmp_path, off, on, config="limits.body_mb = 3")) == ["n value_changed"]


def write_large_har(path, text, calls):
    """One entry at a time, each with the same body."""
    with path.open("wb") as stream:
        for at in range(calls):
            stream.write(b"," if at else b'{"log":{"version":"1.2","entries":[')
            stream.write(msgspec.json.encode(entry(call(f"GET /v{at}", text), second=at)))
        stream.write(b"]}}")
    return path


@pytest.mark.parametrize(("calls", "mb_a_body"), [(200, 1), (1, 50)])
def test_a_200_mb_har_and_a_50_mb_body_still_compare(tmp_path, calls, mb_a_body):
    rows = json.dumps([{"n": n, "note": "a cup of tea " * 80} for n in range(1000 * mb_a_body)])
    off, on = (write_large_har(tmp_path / f"{n}.har", f'{{"n":{n},"rows":{rows}}}', calls) for n in (1, 2))
    assert off.stat().st_size > calls * mb_a_body * MB
    done = capped(off, on, "--format", "json", mb=1000)
    off.unlink(), on.unlink()
    assert [finding["field"] for finding in json.loads(done.stdout)["comparisons"][0]["findings"]] == ["n"] * calls


def test_the_manual_gives_each_limits_default():
    listed = re.findall(r"^\| `(\w+)` \| (\d+) \|", (ROOT / "docs/recording.md").read_text(), re.MULTILINE)
    assert {key: int(default) for key, default in listed} == msgspec.structs.asdict(Limits())
