"""Reading a user's file with a clear error, and writing one so that it is never half there."""

import glob
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flagdiff import text
from flagdiff.errors import FlagdiffError

_CONFLICT = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise FlagdiffError(f"{path}: {text.explain(error)}") from None


def as_text(data: bytes, name: object) -> str:
    try:
        content = text.decode(data)
    except ValueError as error:
        raise FlagdiffError(f"{name}: {text.explain(error)}") from None
    if conflict := _CONFLICT.search(content):
        line = content.count("\n", 0, conflict.start()) + 1
        raise FlagdiffError(f"{name}: has merge-conflict markers at line {line}; resolve the conflict first")
    return content


def write_atomically(path: Path, content: str | bytes) -> None:
    """Makes the folder if needed. An existing file keeps its mode, and a link to one stays a link."""
    target = Path(os.path.realpath(path))
    if os.path.exists(target) and not target.is_file():  # noqa: PTH110 - never raises
        raise FlagdiffError(f"{path}: cannot be written (it is not a regular file)")
    with draft(target, path) as written:
        written.write_bytes(content.encode() if isinstance(content, str) else content)
        commit(written, target)


@contextmanager
def draft(target: Path, name: Path | None = None) -> Iterator[Path]:
    """A hidden path beside the target, gone afterwards. The caller fills it, and renames it when it is whole."""
    path = target.absolute().with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield path
        finally:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise FlagdiffError(f"{name or target}: cannot be written ({text.explain(error)})") from None


def commit(path: Path, target: Path) -> None:
    """Puts a finished file in its place, in one step."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())
    if target.exists():
        path.chmod(target.stat().st_mode)
    path.replace(target)
    for stale in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.tmp"):  # a killed process's draft
        stale.unlink(missing_ok=True)
