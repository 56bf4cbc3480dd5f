"""What a pull request's baseline lets through that the base's does not."""

from datetime import date

import pytest
from msgspec.structs import replace
from support import call, compare

import flagdiff
from flagdiff.action import grants
from flagdiff.gate import format_one
from flagdiff.model.baseline import Baseline, OnRoute
from flagdiff.storage import baselines

TODAY, SOON, LATER = date(2040, 1, 1), date(2041, 1, 1), date(2042, 1, 1)
TOTAL = "total off by +1"


@pytest.fixture
def report(tmp_path):
    return compare(
        tmp_path, *([call("GET /cart?n=1", {"total": total}), call("GET /cart?n=2", {"total": 9})] for total in (5, 6))
    )


@pytest.fixture
def change(report, tmp_path):
    flagdiff.accept(report, baseline=tmp_path / "accepted", reason="rounding")
    [one] = baselines.load(tmp_path / "accepted").changes
    return one


def listed(report, base, head):
    sides = (one if isinstance(one, Baseline) else Baseline(changes=one) for one in (base, head))
    return [f"{one.does} {one.subject} {one.detail}" for one in grants.between(*sides, report, TODAY)]


def covering(change, **keys):
    return replace(change, covers=[replace(change.covers[0], **keys)])


def test_a_new_entry_is_described_by_its_findings_and_never_by_its_own_words(report, change):
    disguised = replace(covering(change, before="W/1", after="W/2", kind="format_changed"), change="etag: new format")
    assert listed(report, [], [disguised]) == [f"Accepts {TOTAL}, on GET /cart"]
    assert listed(report, [], [replace(change, as_="bug")]) == [f"Accepts {TOTAL}, as a bug, on GET /cart"]


def test_what_an_entry_holds_beyond_its_findings_is_described_by_its_keys(report, change):
    ahead = replace(change.covers[0], field="price", kind="format_changed", everywhere=True)
    assert listed(report, [change], [replace(change, covers=[*change.covers, ahead])]) == [
        "Widens price value changed, not seen in this run, on every route"
    ]


def test_a_further_value_cannot_hide_behind_the_findings_of_its_field(report, change):
    [cover] = change.covers
    for more in (replace(cover, pins=["0123abcd"]), replace(cover, how="became null")):
        [line] = listed(report, [change], [replace(change, covers=[cover, more])])
        assert line.startswith("Widens total") and "this run" in line


def test_no_field_of_a_long_entry_is_out_of_sight(report, change):
    names = [f"field_number_{number}" for number in range(60)]
    lines = listed(report, [], [replace(change, covers=[replace(change.covers[0], field=name) for name in names])])
    assert all(len(line) < 200 for line in lines) and set(names) <= set(" ".join(lines).replace(",", "").split())


def test_every_way_to_widen_an_entry_is_listed_and_its_reverse_is_not(report, change):
    [cover] = change.covers
    assert cover.routes["GET /cart"].only
    anywhere = OnRoute(seen_in=[])
    for narrow, wide, said in (
        (change, replace(change, any_value=True), f"{TOTAL}, any value, on GET /cart"),
        (replace(change, test=report.findings[0].test), change, f"{TOTAL}, any test, on GET /cart"),
        (replace(change, until=SOON), change, f"{TOTAL}, with no end date, on GET /cart"),
        (replace(change, until=SOON), replace(change, until=LATER), f"{TOTAL}, until 2042-01-01, on GET /cart"),
        (change, covering(change, routes={"GET /cart": anywhere}), f"{TOTAL}, on GET /cart"),
        (change, covering(change, everywhere=True), f"{TOTAL}, on every route"),
        (
            covering(change, everywhere=True),
            covering(change, everywhere=True, routes={}),
            f"{TOTAL}, on GET /cart",
        ),
        (
            change,
            covering(change, pins=[*cover.pins, "0123abcd"]),
            f"{TOTAL}, also values that this run does not have, on GET /cart",
        ),
        (
            change,
            covering(change, routes={**cover.routes, "GET /bill": anywhere}),
            "total value changed, not seen in this run, on GET /bill",
        ),
    ):
        assert listed(report, [narrow], [wide]) == [f"Widens {said}"]
        assert listed(report, [wide], [narrow]) == []


def test_an_edit_that_lets_nothing_more_through_is_not_listed(report, change):
    reworded = replace(change, id="other", reason="new words", change="new title", since=TODAY)
    assert [listed(report, [change], head) for head in ([reworded], [replace(change, as_="bug")], [])] == [[]] * 3


def test_a_bug_that_becomes_intended_is_listed_however_that_is_done(report, change, tmp_path):
    bug, said = replace(change, as_="bug"), [f"Turns from a bug into intended: {TOTAL}, on GET /cart"]
    other = replace(change, id="other")
    assert listed(report, [bug], [change]) == said
    assert listed(report, [bug], [other]) == said
    assert listed(report, [bug, other], [other]) == said
    assert listed(report, [bug, other], [replace(bug, until=date(2030, 1, 1)), other]) == said
    assert listed(compare(tmp_path, {}, {}), [bug], [change]) == [
        "Turns from a bug into intended: total value changed, not seen in this run, on GET /cart"
    ]


def test_an_entry_of_format_one_is_listed_too(report):
    entry = format_one.entry(report.findings[0], "rounding", None, "intended", any_value=False, any_test=False)
    base = Baseline(accepted=[entry])
    assert listed(report, [], base) == [f"Accepts {TOTAL}, on GET /cart"]
    for keys, said in (({"after": 7}, ""), ({"any_value": True}, " any value,"), ({"any_test": True}, " any test,")):
        head = Baseline(accepted=[replace(entry, **keys)])
        assert listed(report, base, head) == [f"Widens {TOTAL},{said} on GET /cart"]
    assert listed(report, base, Baseline(accepted=[replace(entry, reason="other words")])) == []
