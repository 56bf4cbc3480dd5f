"""Files on disk and inside zips, read in place and within limits."""

import io
import os
import posixpath
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import deflate

from flagdiff.errors import FlagdiffError
from flagdiff.model.settings import Limits

T = TypeVar("T")

MB = 1 << 20
BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile inflates the others without a bound

_ENCRYPTED = 1
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field that follow it
_OPEN_ARCHIVES = 16
_PARSED_FILES = 8
_DIRECTORY_BYTES_A_MEMBER = 256
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, OverflowError)


class File(NamedTuple):
    path: str  # on disk
    members: tuple[str, ...]  # the way on from there, through archives
    name: str  # relative to its run

    def __str__(self) -> str:
        return "/".join((self.path, *self.members))

    @property
    def source(self) -> str:
        return self.name or Path(self.path).name

    def member(self, name: str) -> "File":
        return File(self.path, (*self.members, name), f"{self.name}/{name}" if self.name else name)

    def sibling(self, relative: str) -> "File | None":
        """The file that a recording names, unless the name leads out of the recording's own folder."""
        relative = posixpath.normpath(relative.replace("\\", "/"))
        if f"{relative}/".startswith(("/", "../")) or ":" in relative or "\0" in relative:
            return None
        name = posixpath.join(posixpath.dirname(self.name), relative)
        if self.members:
            member = posixpath.join(posixpath.dirname(self.members[-1]), relative)
            return File(self.path, (*self.members[:-1], member), name)
        folder = Path(self.path).parent
        return File(str(folder / relative), (), name) if is_within(folder / relative, folder) else None


class PastLimit(FlagdiffError):
    """Unlike damage to one file, this ends the whole comparison at once."""

    def __init__(self, file: object, what: str, key: str) -> None:
        super().__init__(f"{file}: {what}; if that is expected, raise limits.{key} in the settings")

    def __reduce__(self) -> tuple[type[FlagdiffError], tuple[str]]:
        return FlagdiffError, (str(self),)


def is_within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


class Store:
    """Opens files, and keeps the last few archives open. Damage raises ValueError; a missing file, OSError."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._archives: dict[tuple[str, tuple[str, ...]], tuple[zipfile.ZipFile, IO[bytes]]] = {}
        self._parsed: dict[File, Any] = {}

    def close(self) -> None:
        self._parsed.clear()
        while self._archives:
            self._archives.popitem()[1][1].close()

    def head(self, file: File, size: int) -> bytes:
        if file.members and (data := self._small_member(file, size)) is not None:
            return data
        with self._open(file) as (stream, _):
            return stream.read(size)

    def read(self, file: File, limit: str = "file_mb") -> bytes:
        if file.members and (data := self._small_member(file)) is not None:
            return data
        with self._open(file) as (stream, size):
            self.check_size(file, size, limit)
            return stream.read(size)  # never more than the directory declared, whatever the data inflates to

    def blocks(self, file: File, size: int) -> Iterator[bytes]:
        with self._open(file) as (stream, left):
            self.check_size(file, left, "file_mb")
            while block := stream.read(min(size, left)):
                left -= len(block)
                yield block

    def parsed(self, file: File, parse: Callable[[bytes], T]) -> T:
        """For a file that holds many tests, so that it is not parsed again for each."""
        found: T = self._parsed.pop(file) if file in self._parsed else parse(self.read(file))
        self._parsed[file] = found
        if len(self._parsed) > _PARSED_FILES:
            del self._parsed[next(iter(self._parsed))]
        return found

    def check_size(self, file: object, size: int, limit: str) -> None:
        if size > (most := getattr(self.limits, limit)) * MB:
            raise PastLimit(file, f"holds more than {most} MB", limit)

    def archive(self, file: File) -> zipfile.ZipFile:
        key = file[:2]
        opened = self._archives.pop(key, None) or self._open_archive(file)
        self._archives[key] = opened
        if len(self._archives) > _OPEN_ARCHIVES:
            self._archives.pop(next(iter(self._archives)))[1].close()
        return opened[0]

    def _small_member(self, file: File, most: int = MB) -> bytes | None:
        """Three times as quick as ZipFile.open. None for anything unusual, which ZipFile then reads or refuses."""
        opened = self._archives.get((file.path, file.members[:-1]))
        archive = opened[0] if opened else self.archive(File(file.path, file.members[:-1], ""))
        info, stream = archive.NameToInfo.get(file.members[-1]), archive.fp
        if not (info and stream and info.compress_type == zipfile.ZIP_DEFLATED and 0 < info.file_size <= min(most, MB)):
            return None
        try:
            stream.seek(info.header_offset)
            block = stream.read(_LOCAL_HEADER.size + 512 + min(info.compress_size, MB))
            start = _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(block))
            data = bytes(deflate.deflate_decompress(block[start:], info.file_size))
        except (*ZIP_FAULTS, ValueError, struct.error, deflate.DeflateError):
            return None
        return data if len(data) == info.file_size and deflate.crc32(data) == info.CRC else None

    @contextmanager
    def _open(self, file: File) -> Iterator[tuple[IO[bytes], int]]:
        if not file.members:
            with Path(file.path).open("rb") as stream:
                yield stream, os.fstat(stream.fileno()).st_size
            return
        archive = self.archive(File(file.path, file.members[:-1], ""))
        if (info := archive.NameToInfo.get(file.members[-1])) is None:
            raise FileNotFoundError(2, "no such file in the archive")
        if info.flag_bits & _ENCRYPTED:
            raise ValueError(f"{info.filename} is encrypted")
        if info.compress_type not in BOUNDED_METHODS:
            raise ValueError(f"{info.filename} is compressed with another method than deflate")
        try:
            with archive.open(info) as member:
                yield member, info.file_size
        except ZIP_FAULTS as error:
            raise ValueError(f"the zip is corrupt at {info.filename} ({str(error) or 'cut off'})") from None

    def _open_archive(self, file: File) -> tuple[zipfile.ZipFile, IO[bytes]]:
        if len(file.members) >= self.limits.archive_depth:
            raise PastLimit(file, f"archives are nested more than {len(file.members)} deep", "archive_depth")
        stream = self._seekable(file)
        try:
            self.check_directory(file, stream)
            return zipfile.ZipFile(stream), stream
        except BaseException as error:
            stream.close()
            if isinstance(error, (*ZIP_FAULTS, ValueError)):
                raise ValueError("the zip is cut off or corrupt") from None
            raise

    def _seekable(self, file: File) -> IO[bytes]:
        if not file.members:
            stream = Path(file.path).open("rb")  # noqa: SIM115 - closed with the archive
            if os.fstat(stream.fileno()).st_size > MB:
                return stream
            with stream:  # a small archive is read in one go, which spares two system calls a member
                return io.BytesIO(stream.read())
        with self._open(file) as (member, _):
            copy = tempfile.SpooledTemporaryFile(4 * MB)  # noqa: SIM115 - closed with the archive
            shutil.copyfileobj(member, copy, MB)
            return copy

    def check_directory(self, file: File, stream: IO[bytes]) -> None:
        """ZipFile loads the whole directory before it can be counted, and has no public way to ask first."""
        if end := zipfile._EndRecData(stream):  # type: ignore[attr-defined]
            members, size = end[4], end[5]
            if max(members, size // _DIRECTORY_BYTES_A_MEMBER) > self.limits.members:
                raise PastLimit(file, f"holds more than {self.limits.members} files", "members")
