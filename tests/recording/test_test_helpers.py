"""`compare_values` and `assert_passes`."""

import dataclasses
import datetime
import uuid

import pytest
from support import EXAMPLE, blocking

import flagdiff


@dataclasses.dataclass
class Order:
    id: uuid.UUID
    made: datetime.datetime
    total: object


def order(total):
    return Order(uuid.uuid4(), datetime.datetime.now(datetime.UTC), total)


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        (order(4.5), order(4.5), []),
        (order(4.5), order("4.50"), ["total type_change"]),
        ({"a": 1}, {"a": True}, ["a type_change"]),
        ({"a": float("nan")}, {"a": None}, ["a null_flip"]),
        ([1], [1], []),
    ],
)
def test_values(before, after, found):
    report = flagdiff.compare_values(before, after)
    assert (blocking(report), report.verdict, report.warnings) == (found, "fail" if found else "pass", [])


def test_controls_show_what_moves():
    values = [{"host": host, "total": 1} for host in ("apple", "pear", "plum")]
    assert flagdiff.compare_values(*values[:2]).verdict == "fail"
    flagdiff.assert_passes(flagdiff.compare_values(*values[:2], controls=values[2:]))


def test_a_value_that_is_no_data():
    with pytest.raises(flagdiff.FlagdiffError, match="after: cannot be written as JSON"):
        flagdiff.compare_values(1, object())


def test_the_assertion_prints_the_changes():
    with pytest.raises(AssertionError) as raised:
        flagdiff.assert_passes(flagdiff.compare(EXAMPLE / "off", EXAMPLE / "on"))
    message = str(raised.value)
    assert (message.startswith("flagdiff failed"), message.count("flagdiff failed")) == (True, 1)
    assert "5.17 → 5.18" in message
