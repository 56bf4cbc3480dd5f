"""The library's helpers for tests: values in memory as runs, and an assertion."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec

from flagdiff.errors import FlagdiffError
from flagdiff.model.report import FailOn, Report
from flagdiff.pipeline import api
from flagdiff.pipeline.sources import StrPath
from flagdiff.recording.har_log import MOST_BYTES, Call, HarLog
from flagdiff.render.escape import printable
from flagdiff.render.formats import format_report
from flagdiff.render.wording import headline


def compare_values(
    before: object,
    after: object,
    *,
    controls: Sequence[object] = (),
    baseline: StrPath | None = None,
    config: StrPath | None = None,
    fail_on: FailOn = "new",
    raw: bool = False,
) -> Report:
    """Compares two values as the JSON answers to one `GET /` that was made just now.

    `controls` are further values from the old code, which show what moves by itself.
    """
    values = {"before": before, "after": after, **{f"control-{at}": one for at, one in enumerate(controls, 1)}}
    with tempfile.TemporaryDirectory() as folder:
        runs = [(label, _as_run(Path(folder, label), value)) for label, value in values.items()]
        return api.compare(
            *runs[:2], control=[*runs[2:]], baseline=baseline, config=config, fail_on=fail_on, raw=raw, jobs=1
        )


def assert_passes(report: Report) -> None:
    """Raises AssertionError, with the changes, unless the report's verdict is "pass"."""
    __tracebackhide__ = True
    if report.verdict != "pass":
        summary = [f"flagdiff {headline(report)}", *report.errors]  # first, since pytest's summary shows one line
        changes = format_report(report).partition(f"\n{printable(summary[0])}\n")[0].rstrip()
        raise AssertionError("\n".join([*map(printable, summary), "", changes]))


def _as_run(folder: Path, value: object) -> Path:
    try:
        body = json.dumps(value, default=msgspec.to_builtins).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise FlagdiffError(f"{folder.name}: cannot be written as JSON ({error})") from None
    if len(body) > MOST_BYTES:
        raise FlagdiffError(f"{folder.name}: is more than {MOST_BYTES >> 20} MB of JSON")
    headers = [("Content-Type", "application/json")]
    call = Call("GET", "http://localhost/", [], status=200, headers=headers, body=bytearray(body), whole=True)
    call.ended = call.started
    HarLog(folder).add("value", call)
    return folder
