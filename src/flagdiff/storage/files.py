"""Reading a user's file with a clear error, and writing one so that it is never half there."""

import os
import re
import secrets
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
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FlagdiffError(f"{path}: cannot be written ({text.explain(error)})") from None
