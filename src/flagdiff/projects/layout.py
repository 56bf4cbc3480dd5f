"""Where a project keeps what, and how its files come into being whole or not at all."""

import glob
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.readers.capture import load_versioned
from flagdiff.storage import files

T = TypeVar("T")

DEFAULT_HOME = Path(".flagdiff/projects")

MARK = "project.json"
SETTINGS, BASELINE, DESCRIPTORS = "flagdiff.toml", "flagdiff.baseline.json", "descriptor_set.pb"
BLUEPRINT = "blueprint.json"  # the web page writes it
KEY = "capture.key"
RUNS, HISTORY = "runs", "history"

NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)(?![\w-]))[A-Za-z0-9][\w.-]{0,63}(?<!\.)", re.ASCII)


def checked(name: str, what: str) -> str:
    """A name that is one plain file name on every system."""
    if not NAME.fullmatch(name):
        raise FlagdiffError(
            f'"{name[:80]}" cannot be a {what}: use up to 64 letters, digits, "-", "_" and ".", '
            "and start with a letter or a digit"
        )
    return name


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def load(path: Path, kind: type[T], newest: int) -> T:
    try:
        return load_versioned(files.read_bytes(path), kind, newest)
    except (ValueError, RecursionError) as error:
        raise FlagdiffError(f"{path}: {text.explain(error)}") from None


@contextmanager
def draft(target: Path) -> Iterator[Path]:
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
        raise FlagdiffError(f"{target}: cannot be written ({text.explain(error)})") from None


def commit(path: Path, target: Path) -> None:
    """Puts a finished file in its place, in one step."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())
    path.replace(target)
    for stale in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.tmp"):  # a killed process's draft
        stale.unlink(missing_ok=True)


def remove(folder: Path) -> None:
    """The folder is gone in one step, so a crash leaves no half of it under its name."""
    with draft(folder) as aside:
        folder.rename(aside)
