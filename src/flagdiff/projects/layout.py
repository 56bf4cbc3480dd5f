"""Where a project keeps what, and how its files come into being whole or not at all."""

import re
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.model.baseline import FILE_NAME
from flagdiff.readers.capture import load_versioned
from flagdiff.storage import files, settings

T = TypeVar("T")

DEFAULT_HOME = Path(".flagdiff/projects")

MARK = "project.json"
SETTINGS, BASELINE = settings.DEFAULT.name, FILE_NAME
COPIES = {"descriptor_set": "descriptor_set.pb", "openapi": "openapi.yaml"}  # of the files that these settings name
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
    return moment(time.time())


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def load(path: Path, kind: type[T], newest: int) -> T:
    try:
        return load_versioned(files.read_bytes(path), kind, newest)
    except (ValueError, RecursionError) as error:
        raise FlagdiffError(f"{path}: {text.explain(error)}") from None


def remove(folder: Path) -> None:
    """The folder is gone in one step, so a crash leaves no half of it under its name."""
    with files.draft(folder) as aside:
        folder.rename(aside)
