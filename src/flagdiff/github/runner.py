"""The runner's log and files. Nothing that passes through here can become a workflow command of its own."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from flagdiff.errors import FlagdiffError
from flagdiff.render.escape import printable, shortened
from flagdiff.text import explain

SUMMARY_BYTES = 1_000_000
MOST_ANNOTATIONS = 10  # of each level; the runner drops the rest

_MOST_MESSAGE = 4000


def log(text: str) -> None:
    print("\n".join(map(printable, text.splitlines())), flush=True)


def annotate(level: Literal["error", "warning", "notice"], *lines: str, **properties: str) -> None:
    """`properties` may be `title`, `file` and `line`."""
    listed = ",".join(
        f"{name}={_encoded(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in {"title": "flagdiff", **properties}.items()
    )
    message = "%0A".join(_encoded(shortened(line, _MOST_MESSAGE // len(lines))) for line in lines)
    print(f"::{level} {listed}::{message}", flush=True)


def _encoded(text: str) -> str:
    return printable(text).replace("%", "%25")


def set_outputs(outputs: Mapping[str, object]) -> None:
    _append("GITHUB_OUTPUT", "".join(f"{name}={printable(str(value))}\n" for name, value in outputs.items()))


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def _append(variable: str, text: str) -> None:
    if name := os.environ.get(variable):
        try:
            with Path(name).open("a", encoding="utf-8") as stream:
                stream.write(text)
        except OSError as error:
            raise FlagdiffError(f"{variable}: {name} cannot be written ({explain(error)})") from None


def hand_over(paths: Iterable[Path], workspace: Path) -> None:
    """A container runs as root, and a folder of root's would break the next checkout on a self-hosted runner."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        owner = workspace.stat()
        for path in paths:
            with suppress(OSError):  # not written after all, or on a mount that has no owners
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
