"""Undo a content encoding. Recorders often keep the header and store the body decompressed, so the bytes decide."""

import gzip
import io
import zlib
from contextlib import suppress

from flagdiff.errors import FlagdiffError

GZIP, ZSTD = b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd"


def decompress(data: bytes, encoding: str, most: int) -> bytes:
    """Raises ValueError where the data is compressed and damaged, and FlagdiffError past `most` bytes."""
    for coding in reversed(encoding.lower().split(",")):
        data = _undo(data, coding.strip(), most + 1)
        if len(data) > most:
            raise FlagdiffError(f"a body is larger than {most >> 20} MB (limits.body_mb)")
    return data


def _undo(data: bytes, coding: str, most: int) -> bytes:
    if data.startswith(GZIP):
        try:
            return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
        except (OSError, EOFError, zlib.error):
            raise ValueError("its gzip data is cut off or damaged") from None
    if data.startswith(ZSTD):
        return _zstd(data, most)
    if coding == "br":
        return _brotli(data, most)
    if coding == "deflate":
        for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # servers send it with and without the zlib wrapper
            with suppress(zlib.error):
                stream = zlib.decompressobj(window)
                plain = stream.decompress(data, most)
                if (stream.eof and not stream.unused_data) or len(plain) == most:
                    return plain
    return data


def _zstd(data: bytes, most: int) -> bytes:
    import zstandard

    with suppress(zstandard.ZstdError):
        plain = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True).read(most)
        if len(plain) == most:
            return plain
        stream = zstandard.ZstdDecompressor().decompressobj()  # only this interface tells whether the frame ended
        stream.decompress(data)
        if stream.eof:
            return plain
    raise ValueError("its zstd data is cut off or damaged")


def _brotli(data: bytes, most: int) -> bytes:
    import brotli

    with suppress(brotli.error):
        stream = brotli.Decompressor()
        plain: bytes = stream.process(data, output_buffer_limit=most)
        if stream.is_finished() or len(plain) >= most:
            return plain
    return data
