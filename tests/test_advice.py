"""What a report tells its reader: security rows, warnings, and the command that accepts a change."""

import shlex

from support import call, compare, run, write_har

import flagdiff


def security_of(report):
    return [(one.cause, one.before, one.after) for one in report.findings if one.kind == "security"]


def test_a_cookie_shows_its_protections(tmp_path):
    off, on = ([call(body={}, headers={"Set-Cookie": f"sid=abc; {flags}"})] for flags in ("secure; httponly", "Secure"))
    assert security_of(compare(tmp_path, off, on)) == [
        ("cookie without HttpOnly", "sid; HttpOnly; Secure", "sid; Secure")
    ]


def test_a_leak_shows_its_key(tmp_path):
    report = compare(tmp_path, {"user": {"n": 1}}, {"user": {"n": 1, "password": "hunter2-Zebra"}})
    assert security_of(report) == [("leaks a secret field", None, {"password": "<masked>"})]


def test_the_printed_command_accepts_only_the_change_that_its_reader_names(tmp_path):
    report = compare(tmp_path, {"total": 1}, {"total": 2})
    printed = run("compare", "off.har", "on.har", "--out", "report", cwd=tmp_path).stdout.splitlines()[-1]
    assert " ID " in flagdiff.format_report(report, "markdown")
    assert run(*shlex.split(printed)[1:], cwd=tmp_path).returncode == 2
    assert not (tmp_path / "flagdiff.baseline.json").exists()
    named = printed.replace(" ID ", f" {report.comparisons[0].causes[0].id} ")
    assert run(*shlex.split(named)[1:], cwd=tmp_path).returncode == 0


def test_a_recording_that_is_cut_off_is_not_said_to_hold_page_loads(tmp_path):
    for side in ("off", "on"):
        har = write_har(tmp_path / side / "test.har", {"total": 1}, side)
    har.write_text(har.read_text()[:-40])
    report = flagdiff.compare(tmp_path / "off", tmp_path / "on")
    assert (report.verdict, report.warnings) == ("error", [])
