"""Undo a content encoding. Recorders often keep the header and store the body decompressed, so the bytes decide."""

import gzip
import io
import zlib
from contextlib import suppress

from flagdiff.errors import FlagdiffError

GZIP, ZSTD = b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd"

_MOST_CODINGS = 4
_END = b"the end." * 16


class TooLarge(FlagdiffError):
    """A body decompresses to more than was allowed."""


def decompress(data: bytes, encoding: str, most: int) -> bytes:
    """Raises ValueError where the data is compressed and damaged, and TooLarge past `most` bytes."""
    for coding in reversed(encoding.lower().split(",")[-_MOST_CODINGS:]):
        data = _undo(data, coding.strip(), most + 1)
        if len(data) > most:
            raise TooLarge
    return data


def _undo(data: bytes, coding: str, most: int) -> bytes:
    if data.startswith(GZIP):
        try:
            return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
        except (OSError, EOFError, zlib.error):
            raise ValueError("its gzip data is cut off or damaged") from None
    if data.startswith(ZSTD):
        return _zstd(data, most)
    if coding not in ("br", "deflate"):
        return data
    # These two have no magic bytes, and short texts can pass for their start: `3` is a whole, empty brotli stream.
    plain, whole = _brotli(data, most) if coding == "br" else _deflate(data, most)
    if plain and (whole or len(plain) >= most):
        return plain
    if plain and "\ufffd" in data.decode(errors="replace"):
        raise ValueError(f"its {coding} data is cut off")
    return data


def _zstd(data: bytes, most: int) -> bytes:
    """The bounded reader does not say whether the last frame ended; a frame of ours after it shows that."""
    import zstandard

    with suppress(zstandard.ZstdError):
        frames = data + zstandard.compress(_END)
        plain = zstandard.ZstdDecompressor().stream_reader(frames, read_across_frames=True).read(most + len(_END))
        if len(plain) == most + len(_END) or plain.endswith(_END):
            return plain[: -len(_END)]
    raise ValueError("its zstd data is cut off or damaged")


def _deflate(data: bytes, most: int) -> tuple[bytes, bool]:
    for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # servers send it with and without the zlib wrapper
        with suppress(zlib.error):
            stream = zlib.decompressobj(window)
            plain = stream.decompress(data, most)
            if not stream.unused_data:
                return plain, stream.eof
    return b"", False


def _brotli(data: bytes, most: int) -> tuple[bytes, bool]:
    import brotli

    with suppress(brotli.error):
        stream = brotli.Decompressor()
        return stream.process(data, output_buffer_limit=most), stream.is_finished()
    return b"", False
