"""Reading a user's file with a clear error, and writing one so that it is never half there."""

import glob
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from flagdiff import text
from flagdiff.errors import FlagdiffError

_CONFLICT = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)
_NEW, _OLD = "new", "old"  # in a draft's hidden folder
_SURELY_ABANDONED = 24 * 3600  # seconds, where there are no locks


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
    write_together({path: content})


def write_together(contents: dict[Path, str | bytes]) -> None:
    """No old file ever stands beside a new one. Once all are written, the others go, and the first is replaced."""
    with ExitStack() as stack:
        ready = []
        for path, content in contents.items():
            target = Path(os.path.realpath(path))
            if os.path.exists(target) and not target.is_file():  # noqa: PTH110 - never raises
                raise FlagdiffError(f"{path}: cannot be written (it is not a regular file)")
            written = stack.enter_context(draft(target, path))
            written.write_bytes(content.encode() if isinstance(content, str) else content)
            _finish(written, target)
            ready.append((written, target))
        for _, target in ready[1:]:
            target.unlink(missing_ok=True)
        for written, target in ready:
            written.replace(target)


def remove(path: Path) -> None:
    """Removes a file if it is there. A link stays, and what it points to goes."""
    try:
        if (target := Path(os.path.realpath(path))).is_file():
            target.unlink(missing_ok=True)
    except OSError as error:
        raise FlagdiffError(f"{path}: cannot be written ({text.explain(error)})") from None


@contextmanager
def draft(target: Path, name: Path | None = None) -> Iterator[Path]:
    """A path in a hidden folder beside the target, gone afterwards. The caller fills it, and renames it when whole."""
    folder = target.absolute().parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        sweep(folder, target.name)
        while True:
            (hidden := folder / f".{target.name}.{secrets.token_hex(4)}.tmp").mkdir()
            with _lock(hidden) as held:
                if held is False or not hidden.exists():  # another process swept it before it was locked
                    continue
                try:
                    yield hidden / _NEW
                finally:
                    _discard(hidden)
                return
    except OSError as error:
        raise FlagdiffError(f"{name or target}: cannot be written ({text.explain(error)})") from None


def commit(path: Path, target: Path) -> None:
    """Puts a finished draft of a file in its place, in one step."""
    _finish(path, target)
    path.replace(target)


def replace_folder(path: Path, target: Path) -> None:
    """Puts a draft in a folder's place. That takes two steps; after a kill between them, `sweep` undoes the first."""
    target.rename(path.with_name(_OLD))
    path.rename(target)


def sweep(folder: Path, name: str | None = None) -> None:
    """Clears away the drafts that killed processes left: those of one name, or all in a folder that is flagdiff's."""
    with suppress(OSError):
        for hidden in folder.glob(f".{glob.escape(name) if name else '*'}.{'[0-9a-f]' * 8}.tmp"):
            with suppress(OSError), _lock(hidden) as held:
                if held or (held is None and time.time() - hidden.stat().st_mtime > _SURELY_ABANDONED):
                    _discard(hidden)


def _finish(path: Path, target: Path) -> None:
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())
    with suppress(FileNotFoundError):
        path.chmod(target.stat().st_mode)


def _discard(hidden: Path) -> None:
    if hidden.is_symlink() or not hidden.is_dir():
        hidden.unlink(missing_ok=True)
        return
    target = hidden.with_name(hidden.name[1:].rsplit(".", 2)[0])
    if (hidden / _NEW).exists() and (hidden / _OLD).exists() and not target.exists():
        (hidden / _OLD).rename(target)
    shutil.rmtree(hidden, ignore_errors=True)


@contextmanager
def _lock(path: Path) -> Iterator[bool | None]:
    """Whether this process got the lock, which ends with it. None where the system has no such locks."""
    held = None
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            try:
                stack.callback(os.close, handle := os.open(path, os.O_RDONLY | os.O_NONBLOCK))
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                held = True
            except OSError as error:
                held = False if isinstance(error, BlockingIOError) else None
        yield held
