"""Whatever is wrong with a file, the error is one line with the file and the cause, and the exit code is 2."""

import json
import os
import re
import shutil
import zipfile

import pytest
from made import har, lines, markdown, members_of, pair, trace, verdicts, write, zipped
from support import RECORDINGS, ROOT, call, compare, entry, run, write_har

import flagdiff
from flagdiff.storage.files import write_atomically

TRACE = zipped(trace({"n": 1}), zipfile.ZIP_STORED)
HAR = json.dumps(json.loads(har(entry(call(body="thé")))), indent=2, ensure_ascii=False)
BASELINE = (ROOT / "tests/stored/baseline-v1.json").read_text()
REPORT_PAGE = (RECORDINGS / "html-report/off/index.html").read_bytes()
CONFLICT = "<<<<<<< HEAD\n"

RECORDING_FAULTS = [
    ("a.zip", b"", "the file is empty"),
    ("a.zip", TRACE[:-40], "the zip is cut off or corrupt"),
    ("a.zip", b"<html>Not Found", "not a zip, or its start is damaged"),
    ("a.zip", TRACE.replace(b'{"n": 1}', b'{"n": 2}'), "the zip is corrupt at resources/body.json"),
    ("a.zip", TRACE.replace(b"PK\1\2\x14\3\x14\0\0", b"PK\1\2\x14\3\x14\0\1"), "is encrypted"),
    ("a.zip", zipped(trace(1), zipfile.ZIP_BZIP2), "is compressed with another method than deflate"),
    (
        "a.zip",
        zipped({**trace(1), "1-trace.network": '\n{"snapshot'}),
        "line 2 of 1-trace.network: the JSON is cut off",
    ),
    ("a.zip", zipped({**trace(1), "test.trace": "nope"}), "line 1 of test.trace: not valid JSON"),
    ("a.zip", zipped({"report.jsonl": '{"method":"onConfigure"}\n{"method":"onProject"}'}), "metadata is damaged"),
    ("a.zip", zipped({}), "the folder is empty|it is empty"),
    ("index.html", REPORT_PAGE[:-2000], "the Playwright report's metadata is damaged"),
    ("a.har", HAR[:-20], "the JSON is cut off"),
    ("a.har", HAR.replace('"GET",', '"GET"'), r"not valid JSON at line 9, column 11 \(expected ',' or '}'\)"),
    ("a.har", HAR.replace('"url"', '"uri"'), "entry 1: .* field url"),
    ("a.har", HAR.encode("latin-1"), "not UTF-8 text; save it as UTF-8"),
    ("a.har", '{"items": []}', "not a HAR file: it has no log.entries"),
    ("a.har", har(), "the recording holds no responses"),
    ("a.jsonl", lines(pair(1)) + "{oops\n", "line 2: not valid JSON at column 2"),
    ("a.jsonl", lines(pair(b"", bodyBase64="{}")), "a body is not valid base64"),
    ("a.md", markdown(pair(1), "D") * 2, "has a section twice"),
    ("a.txt", "hello", "no Playwright trace.* found"),
]
SETTINGS_FAULTS = [
    ("tolerence = 1", 'unknown key "tolerence"; did you mean "tolerance"'),
    ("[limits]\nbody_md = 1", 'limits: unknown key "body_md"; did you mean "body_mb"'),
    (
        "[[rule]]\nfield = 'a'\nignore = true\n[[rule]]\nfeild = 'b'",
        'rule 2: unknown key "feild"; did you mean "field"',
    ),
    ("[latency]\nmin_compared = 1", "put it above the first table"),
    ("[blocking]\nslow = true", 'unknown kind "slow"; did you mean "slower"'),
    ("tolerance = 'a'", "tolerance: expected a number, got text"),
    ("tolerance = nan", "tolerance: "),
    ("min_compared = 80", "min_compared: expected a number <= 1"),
    ("[limits]\nmembers = 0", "limits: members: expected a whole number >= 1"),
    ("[[rule]]\nfield = 'a'", "rule 1: does nothing"),
    ("version = 2", "version 2 is from a newer flagdiff"),
    ("\ntolerance =", "not valid TOML"),
    ("a = " + "[" * 5000, "nested too deeply"),
    (f"\n{CONFLICT}", "has merge-conflict markers at line 2"),
]
BASELINE_FAULTS = [
    ("", "the file is empty"),
    (BASELINE[:-30], "the JSON is cut off"),
    (BASELINE.replace("{\n", "{\n" + CONFLICT, 1), "has merge-conflict markers at line 2"),
    (BASELINE.replace('"version": 1', '"version": 3'), "version 3 is from a newer flagdiff"),
    (BASELINE.replace('"reason"', '"untill": "", "reason"'), r'key "untill" at \$.accepted\[0\]; did you mean "until"'),
    (BASELINE.replace('"version"', '"acepted": [], "version"'), 'unknown key "acepted"; did you mean "accepted"'),
    (BASELINE.replace('"reason"', '"until": "1/2/2030", "reason"'), r"YYYY-MM-DD.*\$.accepted\[0\].until"),
    ('{"name": "shop"}', "not a flagdiff baseline"),
    ('{"version": ' + "[" * 5000, "nested too deeply"),
]


def errors_of(*runs, **options):
    try:
        return flagdiff.compare(*runs, **options).errors
    except flagdiff.FlagdiffError as error:
        return [str(error)]


def assert_names(message, path, cause):
    assert path.name in message and "\n" not in message
    assert re.search(cause, message)


@pytest.fixture
def good(tmp_path):
    return write_har(tmp_path / "good.har", {"n": 1})


@pytest.mark.parametrize(("name", "content", "cause"), RECORDING_FAULTS, ids=[fault[2] for fault in RECORDING_FAULTS])
def test_a_broken_recording(tmp_path, good, name, content, cause):
    path = write(tmp_path / name, content)
    assert_names(errors_of(good, path)[0], path, cause)


@pytest.mark.parametrize(("content", "cause"), SETTINGS_FAULTS, ids=[fault[1] for fault in SETTINGS_FAULTS])
def test_broken_settings(tmp_path, good, content, cause):
    path = write(tmp_path / "flagdiff.toml", content)
    assert_names(*errors_of(good, good, config=path), path, cause)


@pytest.mark.parametrize(("content", "cause"), BASELINE_FAULTS, ids=[fault[1] for fault in BASELINE_FAULTS])
def test_a_broken_baseline_is_refused_and_left_as_it_is(tmp_path, good, content, cause):
    path = write(tmp_path / "known.json", content)
    assert_names(*errors_of(good, good, baseline=path), path, cause)
    with pytest.raises(flagdiff.FlagdiffError, match=cause):
        flagdiff.accept(compare(tmp_path, {"n": 1}, {"n": 2}), baseline=path, reason="intended")
    assert path.read_text() == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_and_baselines_as_windows_saves_them(tmp_path, encoding):
    config = write(tmp_path / "a.toml", "# thé\r\ntolerance = 0.5\r\n".encode(encoding))
    sides = write_har(tmp_path / "a.har", {"x": 1.1, "n": 1}), write_har(tmp_path / "b.har", {"x": 1.3, "n": 2})
    flagdiff.accept(flagdiff.compare(*sides, config=config), baseline=(known := tmp_path / "known.json"), reason="thé")
    [change] = known.iterdir()
    change.write_bytes(change.read_text().replace("\n", "\r\n").encode(encoding))
    [finding] = flagdiff.compare(*sides, config=config, baseline=known).findings
    assert (finding.field, finding.accepted.reason) == ("n", "thé")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file or folder"),
        (lambda path: path.mkdir(), "the folder is empty"),
        (lambda path: write(path, TRACE[:-40]), "the zip is cut off or corrupt"),
    ],
)
def test_the_command_prints_one_line_and_writes_nothing(tmp_path, good, make, cause):
    make(path := tmp_path / "on")
    done = run("compare", good, path, "--out", tmp_path / "out", "--fail-on", "never")
    assert (done.returncode, done.stdout, done.stderr) == (2, "", f"flagdiff: error: {path}: {cause}\n")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: b"",
        lambda path: path.read_bytes()[:900],
        lambda path: b"\0" * 8 + path.read_bytes()[8:],
        lambda path: zipped({**members_of(path), "9-trace.network": "{"}),
    ],
)
def test_a_damaged_trace_among_good_ones_is_named_and_is_no_pass(tmp_path, damage):
    copy = shutil.copytree(RECORDINGS / "trace-1.66/off", tmp_path / "on")
    path = copy / "flaky-counts-the-stock-main/trace.zip"
    path.write_bytes(damage(path))
    report = flagdiff.compare(RECORDINGS / "trace-1.66/off", copy, fail_on="never")
    assert report.exit_code == 2
    assert [error.startswith(f"{path}: ") for error in report.errors] == [True]
    assert sorted(verdicts(report)) == ["MATCH"] * 15 + ["UNCOMPARED"]


def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = write(tmp_path / "known.json", "old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(flagdiff.FlagdiffError, match=r"known.json: cannot be written \(no space left on device\)"):
        write_atomically(path, "new")
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("known.json", "old")]


def test_a_write_replaces_nothing_but_a_regular_file(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with pytest.raises(flagdiff.FlagdiffError, match="not a regular file"):
        write_atomically(path, "new")
    assert path.is_fifo()
