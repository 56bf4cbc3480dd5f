"""gRPC, with the bytes that a real grpcio server sends over loopback."""

import base64
import gzip
import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import grpc
import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory
from grpc_tools import protoc
from made import markdown, pair, streamed, verdicts, write
from support import blocking, call, compare

import flagdiff

PROTO = """
syntax = "proto3";
package shop;
import "google/protobuf/any.proto";
import "google/protobuf/struct.proto";
message Line { string sku = 1; int32 count = 2; }
message Order {
  string state = 1; repeated Line lines = 2; int64 cents = 3; repeated int32 sizes = 4;
  google.protobuf.Struct extra = 5; bytes photo = 6;
}
message Boxed { google.protobuf.Any content = 1; }
service Orders {
  rpc Get(Order) returns (Order);
  rpc Watch(Order) returns (stream Order);
  rpc Box(Order) returns (Boxed);
}
"""
TEA, POT = {"sku": "tea", "count": 2}, {"sku": "pot", "count": 1}
GRPC = {"Content-Type": "application/grpc"}


def frame(message, flags=0):
    return bytes([flags]) + len(message).to_bytes(4) + message


@pytest.fixture(scope="module")
def descriptors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proto")
    write(folder / "shop.proto", PROTO)
    paths = [f"-I{folder}", f"-I{files('grpc_tools') / '_proto'}"]
    assert protoc.main(["protoc", *paths, "--include_imports", f"-o{folder / 'shop.pb'}", "shop.proto"]) == 0
    return folder / "shop.pb"


@pytest.fixture(scope="module")
def record(descriptors):
    """Calls a server that answers with the orders that it is given, and returns the call as a recorder stores it."""
    order = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(descriptors.read_bytes()).file)[
        "shop.Order"
    ]

    def watch(wanted, context):
        for one in wanted:
            if one is None:
                context.abort(grpc.StatusCode.NOT_FOUND, "no such order")
            yield json_format.ParseDict(one, order())

    handlers = {
        "Get": grpc.unary_unary_rpc_method_handler(
            lambda *args: next(watch(*args)), json.loads, order.SerializeToString
        ),
        "Watch": grpc.unary_stream_rpc_method_handler(watch, json.loads, order.SerializeToString),
    }
    server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("shop.Orders", handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()

    def recorded(method, *orders):
        path, received, code = f"/shop.Orders/{method}", [], 0
        try:
            for message in channel.unary_stream(path)(json.dumps(orders).encode(), timeout=30):
                received.append(message)
        except grpc.RpcError as error:
            code = error.code().value[0]
        body = b"".join(map(frame, received))
        return [call(f"POST {path}", body, media="application/grpc", headers={"grpc-status": str(code)})]

    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        yield recorded
    server.stop(None).wait()


@pytest.mark.parametrize(
    ("method", "off", "on", "by_number", "by_name"),
    [
        ("Get", [{"lines": [TEA]}], [{"lines": [TEA]}], [], []),
        ("Get", [{"state": "paid"}], [{"state": "open"}], ["1 value_changed"], ["state value_changed"]),
        ("Get", [{"lines": [TEA]}], [{"lines": [TEA, POT]}], ["2 item_added"], ["lines item_added"]),
        (
            "Get",
            [{"lines": [TEA]}],
            [{"lines": [{**TEA, "count": 3}]}],
            ["2.2 value_changed"],
            ["lines[].count value_changed"],
        ),
        ("Get", [{"sizes": [1, 200]}], [{"sizes": [1, 201]}], ["4 value_changed"], ["sizes[] value_changed"]),
        ("Get", [{"cents": 2**60}], [{"cents": 2**60 + 1}], ["3 value_changed"], ["cents value_changed"]),
        ("Get", [{"cents": 1}], [None], [":status status_changed"], [":status status_changed"]),
        ("Watch", [{"cents": 1}], [{"cents": 1}, {"cents": 2}], [":body item_added"], [":body item_added"]),
        ("Watch", [], [{"cents": 1}], [":body type_change"], [":body item_added"]),
        ("Watch", [{"cents": 1}], [{"cents": 1}, None], [":status status_changed"], [":status status_changed"]),
        (
            "Watch",
            [{"state": "open"}, {"state": "paid"}],
            [{"state": "open"}, {"state": "lost"}],
            ["[].1 value_changed"],
            ["[].state value_changed"],
        ),
    ],
)
def test_by_number_and_by_name(tmp_path, record, descriptors, method, off, on, by_number, by_name):
    sides = record(method, *off), record(method, *on)
    assert blocking(compare(tmp_path, *sides)) == by_number
    assert blocking(compare(tmp_path, *sides, config=f"descriptor_set = '{descriptors}'")) == by_name


def named(folder, descriptors, off, on):
    return blocking(compare(folder, off, on, config=f"descriptor_set = '{descriptors}'"))


def test_a_field_that_the_descriptor_set_lacks_is_compared_by_number(tmp_path, record, descriptors):
    [off] = record("Get", {"state": "paid"})
    on = {**off, "body": frame(off["body"][5:] + b"\x48\x07")}
    assert named(tmp_path, descriptors, [off], [on]) == ["9 field_added"]


def test_a_struct_may_have_any_keys(tmp_path, record, descriptors):
    off, on = (record("Get", {"extra": {"fields": [name]}}) for name in ("sku", "name"))
    assert named(tmp_path, descriptors, off, on) == ["extra.fields[] value_changed"]


def test_an_any_of_an_unknown_type_is_compared_by_number(tmp_path, descriptors):
    off, on = (
        [call("POST /shop.Orders/Box", frame(b"\x0a\x09\x0a\x03x/y\x12\x02\x08" + count), media="application/grpc")]
        for count in (b"\1", b"\2")
    )
    assert named(tmp_path, descriptors, off, on) == ["1.2.1 value_changed"]


def test_large_bytes_are_compared_by_digest(tmp_path, record):
    off, on = (record("Get", {"photo": base64.b64encode(b"\xff" * 9000 + end).decode()}) for end in (b"a", b"b"))
    assert blocking(compare(tmp_path, off, on)) == ["6 value_changed"]


@pytest.mark.parametrize("pack", [gzip.compress, zlib.compress])
def test_compressed_messages(tmp_path, record, pack):
    [off] = record("Get", {"lines": [TEA, POT]})
    assert verdicts(compare(tmp_path, [off], [{**off, "body": frame(pack(off["body"][5:]), 1)}])) == ["MATCH"]


def test_a_cut_message_is_uncompared(tmp_path, record):
    [whole] = record("Get", {"lines": [TEA]})
    cut = [{**whole, "body": whole["body"][:-2]}]
    [endpoint] = compare(tmp_path, cut, cut).comparisons[0].endpoints
    assert (endpoint.verdict, endpoint.note) == ("UNCOMPARED", "its last gRPC message is cut off")


@pytest.mark.parametrize(("media", "spell"), [("grpc-web+proto", bytes), ("grpc-web-text", base64.b64encode)])
def test_grpc_web_has_its_status_in_the_body(tmp_path, media, spell):
    off, on = (
        [
            call(
                body=spell(frame(b"\x08\x01")) + spell(frame(b"grpc-status: %d\r\n" % code, 0x80)),
                media=f"application/{media}",
            )
        ]
        for code in (0, 5)
    )
    [finding] = compare(tmp_path, off, on).findings
    assert (finding.before, finding.after) == (200, "gRPC 5")


def test_a_trailer_outranks_a_header_of_its_name(tmp_path, record):
    [off] = record("Get", {})
    pairs = [{"name": "grpc-status", "value": "5"}]
    on = {**off, "entry": {"response": {"status": 200, "headers": pairs, "_trailers": pairs}}}
    assert [finding.after for finding in compare(tmp_path, [off], [on]).findings] == ["gRPC 5"]


def rrpair(method, body=b"", code="0"):
    return pair(body, uri=f"/shop.Orders/{method}", headers=GRPC, trailers={"Grpc-Status": [code]})


def test_proxymocks_numbered_json_equals_the_wire(tmp_path, record):
    [sent] = record("Get", {"state": "paid", "lines": [TEA], "cents": -5})
    numbered = {"1:LEN": "paid", "2:LEN": {"1:LEN": "tea", "2:VARINT": 2}, "3:VARINT": 2**64 - 5}
    wire = write(tmp_path / "wire.json", json.dumps(rrpair("Get", sent["body"])))
    shown = write(tmp_path / "shown.md", markdown(rrpair("Get", numbered), "D"))
    failed = write(tmp_path / "failed.md", markdown(rrpair("Get", code="5"), "D", ""))
    assert verdicts(flagdiff.compare(wire, shown)) == ["MATCH"]
    assert blocking(flagdiff.compare(wire, failed)) == [":status status_changed"]


def test_proxymocks_streams(tmp_path, record):
    [sent] = record("Watch", {"state": "open"}, {"state": "paid"})
    wire = write(tmp_path / "wire.json", json.dumps(rrpair("Watch", sent["body"])))
    messages = [{"1:LEN": "open"}, {"1:LEN": "paid"}]

    def against(*layout):
        return flagdiff.compare(wire, write(tmp_path / "stream.md", streamed(rrpair("Watch"), *layout)))

    assert verdicts(against(messages)) == ["MATCH"]
    assert blocking(against(messages[:1])) == [":body item_removed"]
    assert verdicts(against(messages[:1], "GRPC_CALL_COMPLETENESS_INCOMPLETE")) == ["UNCOMPARED"]


def test_a_file_that_is_no_descriptor_set(tmp_path):
    write(tmp_path / "shop.proto", PROTO)
    with pytest.raises(flagdiff.FlagdiffError, match=r"shop\.proto: not a descriptor set; make one with protoc"):
        compare(tmp_path, 1, 1, config="descriptor_set = 'shop.proto'")
