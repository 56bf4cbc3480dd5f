"""Real recordings (see tests/recordings/README.md), and made traces for what those do not hold."""

import json
import shutil

import pytest
from made import members_of, only, read, trace, verdicts, write, zipped
from support import RECORDINGS, blocking, run

import flagdiff

SUITES = ["trace-1.40", "trace-1.66", "blob-report", "html-report"]
CALLS = {
    "failing.spec.js › fails on both sides": ["GET /api/broken"],
    "fixture account": ["POST /api/login"],
    "fixtures.spec.js › reads the orders": ["GET /api/orders", "POST /api/cart"],
    "fixtures.spec.js › reads the profile": ["GET /api/profile", "POST /api/cart"],
    "flaky.spec.js › counts the stock": ["GET /api/stock"],
    "hooks.spec.js › afterAll": ["DELETE /api/seed"],
    "hooks.spec.js › beforeAll": ["GET /api/health", "POST /api/seed"],
    "hooks.spec.js › shelves › reads the black shelf": ["GET /api/shelves/black"],
    "hooks.spec.js › shelves › reads the green shelf": ["GET /api/shelves/green"],
    "items.spec.js › lists items [main]": ["GET /api/items"],
    "items.spec.js › lists items [second]": ["GET /api/items"],
    "page.spec.js › draws the page": ["GET /", "GET /api/items"],
}
PRICES = ["items[].price value_changed"] * 3


def compared(name):
    return flagdiff.compare(RECORDINGS / name / "off", RECORDINGS / name / "on")


@pytest.mark.parametrize("name", SUITES)
def test_every_call_belongs_to_its_test_project_or_hook(name):
    report = compared(name)
    calls = {}
    for endpoint in report.comparisons[0].endpoints:
        calls.setdefault(endpoint.test, []).append(f"{endpoint.method} {endpoint.path}")
    assert {test: sorted(found) for test, found in calls.items()} == CALLS
    assert blocking(report) == PRICES


@pytest.mark.parametrize("name", SUITES)
def test_what_is_left_out_is_counted(name):
    report = compared(name)
    assert report.runs[1].skipped["earlier attempts of retried tests"] == 1
    assert report.runs[1].skipped["repeats of a hook on another worker"] == 3
    assert report.comparisons[0].left_out == {
        "faked by the test": 2,
        "got no response on either side": 2,
        "scripts, styles, images and fonts of pages": 2,
    }
    [warning] = report.warnings
    assert "failed on both sides" in warning and "failing.spec.js" in warning


@pytest.mark.parametrize("name", SUITES)
def test_every_answered_call_has_a_duration(name):
    exchanges = [one for found in read(RECORDINGS / name / "on").values() for one in found if one.status]
    assert len(exchanges) == 22
    assert all(0 < one.ms < 1000 for one in exchanges)


@pytest.mark.parametrize("name", ["pytest", "har", "har-zip"])
def test_one_page_load(name):
    report = compared(name)
    [finding] = [finding for finding in report.findings if finding.blocking]
    assert (finding.field, finding.before, finding.after) == ("items[].price", 12.1, 12.35)
    assert finding.test == ("test-teas-py-test-draws-the-page-chromium" if name == "pytest" else "page")


def test_a_finding_says_where_to_look_and_how_to_call_again():
    done = run("compare", RECORDINGS / "trace-1.66/off", RECORDINGS / "trace-1.66/on", "--format", "json")
    found = json.loads(done.stdout)["comparisons"][0]["findings"][0]["after_call"]
    assert done.returncode == 1
    assert found["source"] == "items-lists-items-main/trace.zip"
    assert found["curl"].startswith("curl") and "http://127.0.0.1:4322/api/items" in found["curl"]
    assert found["duration_ms"] == pytest.approx(2, abs=1)


def test_the_request_id_is_the_responses_header(tmp_path):
    for side, price in (("off", 1), ("on", 2)):
        write(tmp_path / side / "trace.zip", zipped(trace({"price": price}, headers={"X-Request-Id": f"req-{side}"})))
    [finding] = flagdiff.compare(tmp_path / "off", tmp_path / "on").findings
    assert (finding.before_call.request_id, finding.after_call.request_id) == ("req-off", "req-on")


@pytest.mark.parametrize("name", ["trace-1.40", "trace-1.66"])
def test_a_request_body_is_read_from_its_resource(name):
    [login] = read(RECORDINGS / name / "off")["fixture account"]
    assert json.loads(login.request_body) == {"user": "ines", "password": "oolong-42"}


def test_without_snapshots_the_error_names_the_setting():
    done = run("compare", RECORDINGS / "no-snapshots/off", RECORDINGS / "no-snapshots/on")
    assert done.returncode == 2
    assert "`snapshots`" in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("other", ["trace-1.40", "blob-report", "html-report"])
def test_versions_and_containers_compare_with_one_another(other):
    assert blocking(flagdiff.compare(RECORDINGS / "trace-1.66/off", RECORDINGS / other / "on")) == PRICES


def test_a_zipped_artifact_with_results_and_reports_holds_each_test_once(tmp_path):
    for name in SUITES[1:]:
        shutil.copytree(RECORDINGS / name / "on", tmp_path / "all" / name)
    artifact = shutil.make_archive(tmp_path / "artifact", "zip", tmp_path / "all")
    report = flagdiff.compare(RECORDINGS / "trace-1.66/off", artifact)
    assert blocking(report) == PRICES
    assert report.runs[1].skipped["copies of a trace"] == 20


def test_a_report_that_lacks_one_of_its_traces_has_no_verdict(tmp_path):
    copy = shutil.copytree(RECORDINGS / "html-report/off", tmp_path / "off")
    (gone := min(copy.glob("data/*.zip"))).unlink()
    report = flagdiff.compare(copy, RECORDINGS / "html-report/off")
    assert report.errors == [f"{gone}: the report names this trace, but it is not there"]


def test_the_same_test_from_two_jobs_is_compared_twice(tmp_path):
    for side, price in (("off", 1), ("on", 2)):
        write(tmp_path / side / "linux/a-works/trace.zip", zipped(trace({"price": price})))
        write(tmp_path / side / "macos/a-works/trace.zip", zipped(trace({"price": 1}, second=9)))
    assert blocking(flagdiff.compare(tmp_path / "off", tmp_path / "on")) == ["price value_changed"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a-works/trace.zip", "a-works-retry1/trace.zip"),
        ("a-works-retry9/trace.zip", "a-works-retry10/trace.zip"),
        ("a-works-repeat1/trace.zip", "a-works-retry1-repeat1/trace.zip"),
        ("data/9f.zip", "data/0a.zip"),
    ],
)
def test_the_last_attempt_counts(tmp_path, first, second):
    write(tmp_path / first, zipped(trace("first", failed=True)))
    write(tmp_path / second, zipped(trace("second", second=9)))
    assert only(tmp_path).body == b'"second"'


def test_runs_recorded_as_two_projects_pair(tmp_path):
    for side, line in (("off", 3), ("on", 40)):
        write(tmp_path / side / f"a-works-flag-{side}/trace.zip", zipped(trace(1, title=f"a.spec.js:{line} › works")))
    assert verdicts(flagdiff.compare(tmp_path / "off", tmp_path / "on")) == ["MATCH"]


def test_a_title_loses_only_its_files_line_number(tmp_path):
    write(tmp_path / "trace.zip", zipped(trace(1, title="a.spec.js:3 › at 10:30 › one\u2028two")))
    assert list(read(tmp_path)) == ["a.spec.js › at 10:30 › one\u2028two"]


def test_a_browser_with_a_clock_of_its_own_loses_no_calls(tmp_path):
    write(tmp_path / "trace.zip", zipped(trace("kept", clock_ahead=60_000)))
    assert only(tmp_path).body == b'"kept"'


def test_an_old_trace_without_start_times_is_read(tmp_path):
    members = trace(1)
    members["0-trace.network"] = members["0-trace.network"].replace('"2026-05-12T14:00:00+00:00"', "{}")
    assert only(write(tmp_path / "trace.zip", zipped(members))).started == 0


def test_a_body_that_the_trace_lacks_is_uncompared(tmp_path):
    members = trace(1)
    del members["resources/body.json"]
    report = flagdiff.compare(write(tmp_path / "a.zip", zipped(trace(1))), write(tmp_path / "b.zip", zipped(members)))
    assert (report.verdict, verdicts(report)) == ("error", ["UNCOMPARED"])


def test_in_1_40_a_caught_error_is_no_failed_test(tmp_path):
    members = members_of(RECORDINGS / "trace-1.40/off/items-lists-items-main/trace.zip")
    ended = b'{"type":"after","callId":"pw:api@4",'
    assert ended in members["test.trace"]
    members["test.trace"] = members["test.trace"].replace(ended, ended + b'"error":{"message":"reset"},')
    report = flagdiff.compare(write(tmp_path / "off.zip", zipped(members)), RECORDINGS / "trace-1.40/on")
    assert not any("lists items" in warning for warning in report.warnings)
