"""Times that each follow the clock, and are wrong beside one another or beside what the test sent."""

from datetime import timedelta

import pytest
from support import SIDES, blocking, call, compare

ID = {"off": "0b6f1c52-7a1e-4c55-9d0a-1e2f3a4b5c6d", "on": "e97b6c5d-4e3f-4a2b-8c1d-0e9f8a7b6c5e"}


def at(side, seconds):
    return (SIDES[side][0] + timedelta(seconds=seconds)).isoformat()


def causes(report):
    return [(finding.field, finding.cause) for finding in report.findings]


@pytest.mark.parametrize(
    ("lifetime", "found"), [(900, []), (900.4, []), (903, []), (930, [("expiresAt", "value changed")])]
)
def test_a_lifetime_is_kept_within_seconds(tmp_path, lifetime, found):
    off, on = ({"createdAt": at(side, 0), "expiresAt": at(side, s)} for side, s in (("off", 900), ("on", lifetime)))
    assert causes(compare(tmp_path, off, on)) == found


def edited(side, created, updated, first=0.25):
    def note(created, updated):
        return {"id": ID[side], "createdAt": at(side, created), "updatedAt": at(side, updated)}

    return [call("POST /notes", note(first, first)), call(f"PATCH /notes/{ID[side]}", note(created, updated))]


@pytest.mark.parametrize(
    ("created", "updated", "found"),
    [
        (0.25, 1.75, []),
        (0.25, 0.25, [("updatedAt", "no longer moves on an update")]),
        (0.25, 0.249, [("updatedAt", "no longer moves on an update")]),
        (1.75, 1.75, [("createdAt", "no longer stays the same")]),
    ],
)
def test_an_update_moves_one_time_and_keeps_the_other(tmp_path, created, updated, found):
    assert causes(compare(tmp_path, edited("off", 0.25, 1.5), edited("on", created, updated))) == found


@pytest.mark.parametrize(("made", "is_found"), [(0.98, True), (0.998, False)], ids=["20 ms before", "within a tick"])
def test_an_update_right_after_the_creation_still_moves_its_time(tmp_path, made, is_found):
    report = compare(tmp_path, edited("off", made, 1.01, first=made), edited("on", made, made, first=made))
    assert causes(report) == [("updatedAt", "no longer moves on an update")] * is_found


@pytest.mark.parametrize(
    ("later", "is_noise"), [("a second ago", True), ("3 minutes ago", True), ("2 days ago", False)]
)
def test_a_time_in_words_is_seen_from_its_call(tmp_path, later, is_noise):
    assert (not blocking(compare(tmp_path, {"changed": "now"}, {"changed": later}))) == is_noise


def test_whole_seconds_may_stand_still_by_chance(tmp_path):
    assert blocking(compare(tmp_path, edited("off", 0, 1, first=0), edited("on", 0, 0, first=0))) == []


@pytest.mark.parametrize(
    ("fraction", "returned", "is_found"), [(0.415, 0.415, False), (0.415, 0.9, True), (0, 1, False)]
)
def test_a_time_that_the_test_sent_must_come_back(tmp_path, fraction, returned, is_found):
    off, on = (
        [call("POST /orders", {"placed": at(side, back)}, send={"placed": at(side, fraction)})]
        for side, back in (("off", fraction), ("on", returned))
    )
    assert causes(compare(tmp_path, off, on)) == [("placed", "not what the test sent")] * is_found


def test_a_broken_echo_keeps_its_pin_whatever_was_made_up(tmp_path):
    def finding(old, new, error):
        off, on = ([call("POST /a", {"n": n + by}, send={"n": n})] for n, by in ((old, 0), (new, error)))
        return compare(tmp_path, off, on).findings[0]

    assert finding(355, 87, 1).cause == "not what the test sent: off by +1"
    assert finding(355, 87, 1).pins == finding(737, 123, 1).pins != finding(737, 123, 5).pins


def test_a_shift_of_a_time_that_follows_the_clock_is_named(tmp_path):
    off, on = ({"due": at(side, 14 * 86400 + late)} for side, late in (("off", 0), ("on", 3607)))
    assert causes(compare(tmp_path, off, on)) == [("due", "shifted forward by an hour")]


@pytest.mark.parametrize(
    ("off", "on", "found"),
    [
        ("PT0.026388949S", "PT0.008928112S", []),
        ("PT0.026388949S", "0.008928112", ["duration format_changed"]),
        ("PT15.5S", "PT16.5S", ["duration value_changed"]),
        ("20260512-140000549", "20260512-142500738", []),
        ("export-at-2026-05-12-14-00.csv", "export-at-2026-05-12-14-25.csv", []),
        ("export-20260512T1400.csv", "export-20260512T1625.csv", ["duration value_changed"]),
    ],
)
def test_a_jobs_measured_time(tmp_path, off, on, found):
    assert blocking(compare(tmp_path, {"duration": off}, {"duration": on})) == found


def test_an_entitys_time_does_not_go_back(tmp_path):
    off, on = (
        [
            call("POST /orders", {"id": 4, "paidAt": at(side, 0.75)}),
            call("GET /orders/4", {"id": 4, "paidAt": at(side, then)}),
        ]
        for side, then in (("off", 0.75), ("on", 0.25))
    )
    assert causes(compare(tmp_path, off, on)) == [("paidAt", "went back in time")]


def test_an_end_stays_after_its_start(tmp_path):
    off, on = ({"start_time": at(side, a), "end_time": at(side, b)} for side, a, b in (("off", 1, 3), ("on", 3, 1)))
    assert causes(compare(tmp_path, off, on)) == [("end_time", "out of order with a time beside it")]


@pytest.mark.parametrize(
    ("start", "old_end", "found"),
    [(0.25, 0.75, [("end", "now equal to an earlier time beside it")]), (0.25, 0.26, []), (1, 3, [])],
    ids=["apart", "of one event", "in whole seconds"],
)
def test_times_that_were_apart_stay_apart(tmp_path, start, old_end, found):
    off, on = ({"end": at(side, end), "start": at(side, start)} for side, end in (("off", old_end), ("on", start)))
    assert causes(compare(tmp_path, off, on)) == found


@pytest.mark.parametrize(("duration", "found"), [(250, []), (240, ["duration value_changed"])])
def test_a_duration_may_be_the_gap_between_its_neighbours(tmp_path, duration, found):
    off = {"startedAt": at("off", 0.25), "settledAt": at("off", 0.75), "duration": 500}
    on = {"startedAt": at("on", 0.25), "settledAt": at("on", 0.5), "duration": duration}
    assert blocking(compare(tmp_path, off, on)) == found


def test_a_sent_time_is_known_in_the_servers_spelling(tmp_path):
    off, on = (
        [call("POST /logs", {"at": at(side, back)}, send={"at": at(side, 0.25).replace("000+00:00", "Z")})]
        for side, back in (("off", 0.25), ("on", 0.75))
    )
    assert blocking(compare(tmp_path, off, on)) == ["at value_changed"]


@pytest.mark.parametrize(("age", "found"), [(2500, []), (900, ["event.age value_changed"])])
def test_an_age_is_the_gap_between_the_call_and_a_time_beside_it(tmp_path, age, found):
    off, on = (
        {"event": {"sent": at(side, -gap), "age": shown}} for side, gap, shown in (("off", 1.5, 1500), ("on", 2.5, age))
    )
    assert blocking(compare(tmp_path, off, on)) == found


def test_a_time_keeps_its_distance_from_the_call_that_first_showed_it(tmp_path):
    def flow(side, pause):
        made = {"until": at(side, 900)}
        return [call("POST /holds", made), *[call("GET /ping", {})] * pause, call("GET /holds/last", made)]

    assert blocking(compare(tmp_path, flow("off", 1), flow("on", 40))) == []
