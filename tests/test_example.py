"""The repository's own example, as really recorded."""

import pytest
from support import EXAMPLE

import flagdiff


@pytest.mark.parametrize("control", [None, EXAMPLE / "off-again"])
def test_finds_the_three_migration_bugs(control):
    report = flagdiff.compare(EXAMPLE / "off", EXAMPLE / "on", control=control)
    causes = [
        (cause.subjects, cause.cause, cause.endpoints) for cause in report.comparisons[0].causes if cause.blocking
    ]
    assert sorted(causes) == [
        (["plans[].price", "price"], "number → string", 3),
        (["startedAt"], "time zone dropped", 3),
        (["total"], "off by +0.01", 1),
    ]
    assert (report.verdict, report.exit_code) == ("fail", 1)


def test_two_recordings_of_one_backend_match():
    report = flagdiff.compare(EXAMPLE / "off", EXAMPLE / "off-again")
    assert (report.verdict, report.warnings) == ("pass", [])
    assert {endpoint.verdict for endpoint in report.comparisons[0].endpoints} == {"MATCH"}
