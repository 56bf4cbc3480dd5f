"""The call behind a finding, read again from its source file and masked."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from flagdiff.comparison.findings import shown
from flagdiff.comparison.findings.calls import call_info
from flagdiff.comparison.findings.masks import Masks
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.call import Call, calls_of
from flagdiff.errors import FlagdiffError
from flagdiff.model.fields import Step
from flagdiff.model.report import CallInfo, Finding, Run
from flagdiff.model.values import EMPTY, Binary, Text, Unreadable
from flagdiff.pipeline import runs
from flagdiff.pipeline.runs import Job
from flagdiff.pipeline.sources import Source
from flagdiff.pipeline.workers import Workers
from flagdiff.readers import formats
from flagdiff.readers.files import Store
from flagdiff.shapes.secrets import Mask

_LINE = 1000  # characters; longer lines are broken, so that a reader that bounds them cuts no part of a body


def read(source: Source, run: Run, finding: Finding, wanted: CallInfo, options: Options) -> list[str]:
    """The request and the response as lines. The file is looked for among the run's own, never by its name alone."""
    with Workers(options, None) as workers:
        (index,), jobs = runs.survey([source], options.settings.limits, workers, lambda *_: None)
    if index.digest != run.digest:
        raise FlagdiffError(
            f"{source.paths[0]}: is not the recording that the report has as {run.label}; compare again"
        )
    mask = Mask(options.settings.mask)
    names = ("", wanted.source)  # a run that is a single file has no name for it
    holders = [job for job in jobs if any(mask.text(part.file.name) in names for part in job.parts[0])]
    for job in sorted(holders, key=lambda job: job.test != finding.test):
        if found := _in_test(job, finding.method, wanted, options):
            return [line[at : at + _LINE] for line in _lines(*found) for at in range(0, len(line) or 1, _LINE)]
    raise FlagdiffError(f"{source.paths[0]}: the call is not in {wanted.source}")


def _in_test(job: Job, method: str, wanted: CallInfo, options: Options) -> tuple[Call, Mask] | None:
    with closing(Store(options.settings.limits)) as store:
        exchanges = formats.read(store, job.parts[0], assets=options.settings.page_assets)
    calls = calls_of(exchanges, options.decoder)
    masks, alike = Masks([calls], options.settings.mask), []
    for call in calls:
        ms = call.exchange.ms and round(call.exchange.ms, 1)
        if (call.exchange.method, call.exchange.status, ms) == (method, wanted.status, wanted.duration_ms):
            info = call_info(call, mask := masks.showing([call]))
            if info == wanted:
                return call, mask
            if (info.source, info.request_id) == (wanted.source, wanted.request_id):
                alike.append((call, mask))
    return alike[0] if len(alike) == 1 else None  # the report also masked what only the other side knew


def _lines(call: Call, mask: Mask) -> Iterator[str]:
    exchange = call.exchange
    yield f"{mask.text(exchange.method)} {mask.of_request().text(exchange.url)}"
    yield from _message(exchange.request_headers, call.sent, mask.of_request(body=True))
    yield ""
    yield f"HTTP {exchange.status}" if exchange.status else "(no response)"
    yield from _message(exchange.headers, f"({exchange.lost})" if exchange.lost else call.response(), mask)


def _message(headers: dict[str, str], body: Any, mask: Mask) -> Iterator[str]:
    for name, value in headers.items():
        if name == "set-cookie":  # its attributes are no secret
            value = shown.values(value, value, (Step.HEADER, name), mask)[0]
        else:
            value = mask.header(name, value)
        yield from (f"{mask.text(name)}: {line}" for line in value.split("\n"))
    if body is not EMPTY:
        body = mask.value(_as_json(body))
        yield ""
        yield from (body if type(body) is str else json.dumps(body, ensure_ascii=False, indent=1)).splitlines()


def _as_json(value: Any) -> Any:
    if type(value) is dict:
        return {key: _as_json(inner) for key, inner in value.items()}
    if type(value) is list:
        return [_as_json(inner) for inner in value]
    if type(value) is Text:
        return "".join(value.lines)
    return shown.plain(value) if type(value) in (Binary, Unreadable) else value
