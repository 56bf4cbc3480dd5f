"""Blob and HTML reports. Their traces are named by hash, so only this metadata tells project and retry."""

import base64
import binascii
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from flagdiff import text
from flagdiff.readers import jsonl
from flagdiff.readers.files import BOUNDED_METHODS, ZIP_FAULTS, File
from flagdiff.readers.survey import Attempt, Candidate, Survey

_EMBEDDED = re.compile(rb"playwrightReportBase64[^,<]{0,80}data:application/zip;base64,([\w+/=]*)")


def survey(candidate: Candidate) -> Survey | None:
    if re.match(r'\{"method":\s*"on(BlobReportMetadata|Configure)"', candidate.opening):
        traces = _blob(candidate.data)
    elif candidate.suffix == ".html" and (embedded := _EMBEDDED.search(candidate.data)):
        traces = _html(candidate, embedded[1])
    else:
        return None
    attempts: dict[File, Attempt] = {}
    others = []
    try:
        for attachment, attempt in traces:
            if file := candidate.file.sibling(attachment.get("path") or ".."):
                if attachment["name"] == "trace":
                    attempts[file] = attempt
                else:
                    others.append(file)
    except (KeyError, TypeError, AttributeError, binascii.Error, *ZIP_FAULTS):
        raise ValueError("the Playwright report's metadata is damaged") from None
    return Survey(attempts=attempts, attached=others)


def _blob(data: bytes) -> Iterator[tuple[Any, Attempt]]:
    projects: dict[str, str] = {}
    retries: dict[str, int] = {}
    for event in jsonl.each(data, dict):
        method, params = event["method"], event.get("params", {})
        if method == "onProject":
            projects.update(dict.fromkeys(_test_ids(params["project"]), str(params["project"]["name"])))
        elif method == "onTestBegin":
            retries[params["result"]["id"]] = int(params["result"]["retry"])
        elif method in ("onAttach", "onTestEnd"):  # older versions list the attachments with the result
            result = params.get("result", params)
            test = params.get("test", params)["testId"]
            attempt = Attempt(projects.get(test, ""), retries.get(result.get("resultId") or result["id"]))
            yield from ((attachment, attempt) for attachment in result.get("attachments", ()))


def _test_ids(suite: Any) -> Iterator[str]:
    if "testId" in suite:
        yield suite["testId"]
    for inner in (*suite.get("suites", ()), *suite.get("entries", ()), *suite.get("tests", ())):
        yield from _test_ids(inner)


def _html(candidate: Candidate, packed: bytes) -> Iterator[tuple[Any, Attempt]]:
    stream = io.BytesIO(base64.b64decode(packed + b"=="))
    candidate.store.check_directory(candidate.file, stream)
    with zipfile.ZipFile(stream) as archive, archive.open("report.json") as member:
        info = archive.getinfo("report.json")
        if info.compress_type not in BOUNDED_METHODS:
            raise zipfile.BadZipFile
        candidate.store.check_size(candidate.file, info.file_size, "body_mb")
        report = text.load_json(member.read(info.file_size), dict)
    for test in (test for file in report["files"] for test in file["tests"]):
        for retry, result in enumerate(test["results"]):
            attempt = Attempt(str(test["projectName"]), retry)
            yield from ((attachment, attempt) for attachment in result["attachments"])
