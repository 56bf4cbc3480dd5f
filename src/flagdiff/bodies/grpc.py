"""gRPC messages: by name with a descriptor set, else by field number."""

import base64
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, empty_pb2, json_format, message_factory, unknown_fields
from google.protobuf.message import DecodeError

from flagdiff.bodies import binary, json_text
from flagdiff.bodies.compression import decompress
from flagdiff.bodies.forms import gather
from flagdiff.errors import FlagdiffError

_WIRE_TYPES = {"VARINT": 0, "I64": 1, "LEN": 2, "I32": 5}
_TRAILER_FRAME = 0x80
_MOST_DEPTH = 100
_MOST_COPIED = 64 << 20  # each level of nesting copies the bytes below it
_MOST_SPELLED = 4096  # bytes


def messages(data: bytes, method: str, descriptors: bytes, *, response: bool, most: int) -> Any:
    """One message, or a list for a stream. `method` is `package.Service/Method`. Raises ValueError."""
    if data.lstrip()[:1] in (b"{", b"["):  # proxymock's numbered JSON; a frame starts with a flag byte
        numbered = json_text.parse(data)
        wires = [_to_wire(one) for one in (numbered if isinstance(numbered, list) else [numbered])]
    else:
        wires = [frame for flags, frame in _frames(data, most) if not flags & _TRAILER_FRAME]
    try:
        if described := _described(descriptors, method):
            kind = described.output_type if response else described.input_type
            values = [_by_name(wire, kind) for wire in wires]
            stream = described.server_streaming if response else described.client_streaming
        else:
            values, stream = [_by_number(wire) for wire in wires], False
    except DecodeError:
        raise ValueError("a message is not valid protobuf") from None
    return values if stream or len(values) != 1 else values[0]


def status_in_body(data: bytes) -> str | None:
    """gRPC-Web sends its trailers as the last frame of the body."""
    with suppress(ValueError):
        for flags, frame in _frames(data, len(data), inflate=False):
            for line in frame.splitlines() if flags & _TRAILER_FRAME else ():
                name, _, value = line.partition(b":")
                if name.lower() == b"grpc-status":
                    return value.strip().decode()
    return None


def _frames(data: bytes, most: int, *, inflate: bool = True) -> Iterator[tuple[int, bytes]]:
    if data[:1].isalpha():  # grpc-web-text; each chunk has its own padding
        data = b"".join(base64.b64decode(chunk + b"==") for chunk in data.split(b"=") if chunk)
    at = 0
    while at < len(data):
        flags, size = data[at], int.from_bytes(data[at + 1 : at + 5])
        if at + 5 + size > len(data):
            raise ValueError("its last gRPC message is cut off")
        frame = data[at + 5 : (at := at + 5 + size)]
        if flags & 1 and inflate:
            frame = decompress(frame, "deflate", most)
            most -= len(frame)
        yield flags, frame


@cache
def _pool(descriptors: bytes) -> Any:
    pool = descriptor_pool.DescriptorPool()
    try:
        for file in descriptor_pb2.FileDescriptorSet.FromString(descriptors).file:
            pool.Add(file)
    except (DecodeError, TypeError):
        raise FlagdiffError("not a descriptor set; make one with protoc --include_imports -o FILE") from None
    return pool


def check_descriptors(descriptors: bytes) -> None:
    _pool(descriptors)


def _described(descriptors: bytes, method: str) -> Any:
    try:
        return _pool(descriptors).FindMethodByName(method.replace("/", "."))
    except (KeyError, TypeError, ValueError):
        return None


def _by_name(wire: bytes, kind: Any) -> Any:
    message = message_factory.GetMessageClass(kind).FromString(wire)
    try:
        value = json_format.MessageToDict(
            message,
            always_print_fields_with_no_presence=True,
            preserving_proto_field_name=True,
            descriptor_pool=kind.file.pool,
        )
    except (json_format.Error, TypeError, ValueError):  # valid on the wire, such as an Any of a type that the set lacks
        return _by_number(wire)
    _add_unknown(message, value)
    return value


def _add_unknown(message: Any, value: Any) -> None:
    """Fields that the descriptor set does not know are compared too, by number."""
    if not isinstance(value, dict) or message.DESCRIPTOR.file.package == "google.protobuf":  # these have own forms
        return
    value.update(_numbered(unknown_fields.UnknownFieldSet(message), 0))
    for field, inner in message.ListFields():
        shown = value.get(field.name)
        if field.message_type is None or shown is None:
            continue
        if field.message_type.GetOptions().map_entry:
            pairs = [(inner[key], shown.get(str(key).lower() if isinstance(key, bool) else str(key))) for key in inner]
        else:
            pairs = list(zip(inner, shown, strict=True)) if field.is_repeated else [(inner, shown)]
        for pair in pairs:
            _add_unknown(*pair)


def _by_number(wire: bytes, depth: int = 0) -> dict[str, Any]:
    return _numbered(unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(wire)), depth)


def _numbered(fields: Any, depth: int) -> dict[str, Any]:
    return gather((str(field.field_number), _guess(field.data, depth + 1)) for field in fields)


def _guess(data: Any, depth: int) -> Any:
    """Without a schema, bytes are text where they read as text, else a message where they parse as one."""
    if isinstance(data, int):
        return data
    if not isinstance(data, bytes):
        return _numbered(data, depth)
    with suppress(UnicodeDecodeError):
        if (text := data.decode())[:1].isprintable() and "".join(text.split()).isprintable():
            return text
    if depth < _MOST_DEPTH and depth * len(data) < _MOST_COPIED:
        with suppress(DecodeError):
            return _by_number(data, depth)
    if len(data) > _MOST_SPELLED:
        return binary.digest(data)
    return " ".join(map(str, data))  # packed numbers or raw bytes; as hex they would pass for a generated token


def _to_wire(numbered: Any) -> bytes:
    """Undoes proxymock's decoding, so that both forms of a message are read one way."""
    wire = bytearray()
    try:
        for key, values in sorted(numbered.items(), key=lambda item: int(item[0].partition(":")[0])):
            number, _, kind = key.partition(":")
            for value in values if isinstance(values, list) else [values]:
                wire += _varint(int(number) << 3 | _WIRE_TYPES[kind])
                if kind == "LEN":
                    inner = value.encode() if isinstance(value, str) else _to_wire(value)
                    wire += _varint(len(inner)) + inner
                else:
                    wire += _varint(value) if kind == "VARINT" else struct.pack("<Q" if kind == "I64" else "<I", value)
    except (AttributeError, KeyError, TypeError, struct.error):
        raise ValueError("a message is not in proxymock's numbered form") from None
    return bytes(wire)


def _varint(number: int) -> bytes:
    number %= 1 << 64
    groups = [number >> shift & 0x7F for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])
