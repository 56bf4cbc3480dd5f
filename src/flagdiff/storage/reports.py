"""Reads and writes JSON reports, and the JSON of other stored files."""

import difflib
import os
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.model import baseline, report
from flagdiff.model.baseline import Baseline, Change, Cover, Entry, OnRoute
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Report
from flagdiff.storage.files import as_text, read_bytes

T = TypeVar("T")


_UNKNOWN_KEY = re.compile(r"Object contains unknown field (.*?)(?: - at (\S+))?", re.DOTALL)
_CONTROLS = re.compile(rb"\xc2([\x80-\x9f])")


class Sniffed(Struct):
    version: Any = None
    accepted: msgspec.Raw = msgspec.Raw()
    covers: msgspec.Raw = msgspec.Raw()
    comparisons: msgspec.Raw = msgspec.Raw()


def to_json(value: object) -> bytes:
    """Exact integers of any size. What a terminal or a runner would act on is spelled as escapes."""
    data = msgspec.json.encode(value).replace(b"##[", b"#\\u0023[")
    data = _CONTROLS.sub(lambda found: b"\\u00%02x" % found[1][0], data)
    return msgspec.json.format(data, indent=2) + b"\n"


def in_folder(path: Path) -> Path:
    """A folder stands for the report that `--out` wrote into it."""
    return path / "report.json" if os.path.isdir(path) else path  # noqa: PTH112 - never raises


def load_report(path: Path) -> Report:
    path = in_folder(path)
    return parse_report(read_bytes(path), str(path))


def parse_report(data: bytes, name: str) -> Report:
    content = as_text(data, name)
    if not sniff(content, name, "report").comparisons:
        raise FlagdiffError(f"{name}: not a flagdiff report; make one with `flagdiff compare --out DIR`")
    found = typed(content, Report, name, "report")
    if unknown := {finding.kind for finding in found.findings} - KINDS.keys():
        raise FlagdiffError(
            f"{name}: has findings of a kind from a newer flagdiff ({min(unknown)}); upgrade to read it"
        )
    labels = [run.label for run in found.runs]
    pairs = [(before, after) for at, before in enumerate(labels) for after in labels[at + 1 :]]
    if not pairs or pairs != [(one.before, one.after) for one in found.comparisons]:
        raise FlagdiffError(f"{name}: not a valid report: its comparisons are not those of its runs")
    return found


def sniff(content: str, name: str, what: str) -> Sniffed:
    if not content.strip():
        raise FlagdiffError(f"{name}: the file is empty")
    sniffed = typed(content, Sniffed, name, what)
    newest = report.VERSION if sniffed.comparisons else baseline.VERSION
    if isinstance(sniffed.version, int) and sniffed.version > newest:
        raise FlagdiffError(f"{name}: version {sniffed.version} is from a newer flagdiff; upgrade to read it")
    if sniffed.version not in range(1, newest + 1) and (sniffed.accepted or sniffed.comparisons):
        raise FlagdiffError(
            f"{name}: not a valid {what}: its version must be {' or '.join(map(str, range(1, newest + 1)))}"
        )
    return sniffed


def typed(content: str, kind: type[T], name: str, what: str) -> T:
    try:
        return text.load_json(content, kind)
    except (ValueError, RecursionError) as error:
        raise FlagdiffError(f"{name}: not a valid {what}: {_with_nearest_key(text.explain(error))}") from None


def _with_nearest_key(complaint: str) -> str:
    """Only baselines refuse unknown keys: people edit them, and a misspelt `until` would never expire."""
    if not (unknown := _UNKNOWN_KEY.fullmatch(complaint)):
        return complaint
    key, place = unknown.groups()
    nearest = difflib.get_close_matches(
        key,
        {name for kind in (Baseline, Entry, Change, Cover, OnRoute) for name in kind.__struct_encode_fields__},
        n=1,
        cutoff=0,
    )
    return f'unknown key "{key}"{f" at {place}" if place else ""}; did you mean "{nearest[0]}"?'
