"""Times. Off is recorded at 14:00 UTC on 2026-05-12, and on at 14:25."""

from datetime import timedelta

import pytest
import support
from support import SIDES, blocking, call, compare, noise

OFF, ON = SIDES["off"][0], SIDES["on"][0]

SPELLINGS = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%dT%H:%M:%S.%f+00:00",
    "%Y-%m-%dT%H:%M:%S+0000",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%d %H:%M:%S.%f +0000 UTC",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%dT%H:%M:%SZ[UTC]",
    "%Y/%m/%d %H:%M:%S",
    "%Y%m%dT%H%M%SZ",
    "%Y%m%d%H%M%S",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%a, %d %b %Y %H:%M:%S +0000",
    "%a %b %d %H:%M:%S %Y",
    "%a %b %d %H:%M:%S UTC %Y",
    "%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)",
    "%d/%b/%Y:%H:%M:%S +0000",
    "%d.%m.%Y %H:%M:%S",
    "%m/%d/%Y, %I:%M:%S %p",
    "%B %d, %Y at %I:%M %p",
    "%H:%M:%S",
    "backup-%Y%m%d-%H%M%S.tar",
    "export_%Y-%m-%dT%H-%M-%S.csv",
    "Signed in at %Y-%m-%d %H:%M:%S from Oslo",
    "https://cdn.test/a.png?t=%Y-%m-%dT%H%%3A%M%%3A%SZ",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_now_is_noise_and_two_hours_off_is_not(tmp_path, spelling):
    off = {"v": OFF.strftime(spelling)}
    report = compare(tmp_path, off, {"v": ON.strftime(spelling)})
    assert (blocking(report), noise(report)) == ([], {"v": "clock"})
    assert blocking(compare(tmp_path, off, {"v": (ON + timedelta(hours=2)).strftime(spelling)})) == ["v value_changed"]


@pytest.mark.parametrize(
    "spell",
    [
        int,
        lambda s: s + 0.25,
        *(lambda s, n=n: int(s) * 10**n for n in (3, 6, 9)),
        lambda s: f"{s:.0f}",
        lambda s: f"/Date({s:.0f}000)/",
    ],
)
def test_epoch_numbers(tmp_path, spell):
    assert noise(compare(tmp_path, {"v": spell(OFF.timestamp())}, {"v": spell(ON.timestamp())})) == {"v": "clock"}


@pytest.mark.parametrize(
    ("off", "on", "kind"),
    [
        ("2026-05-12T13:20:00Z", "2026-05-12T14:24:10Z", None),  # seeded before each run
        ("2026-05-26T14:00:00Z", "2026-05-26T14:25:00Z", None),  # in two weeks
        ("2026-05-12T09:00:00", "2026-05-12T09:25:00", None),  # local time, five hours behind
        ("2026-05-12T19:30:00+05:30", "2026-05-12T19:55:00+05:30", None),
        ("2026-05-05T14:00:00Z", "2026-05-05T14:25:00Z", None),  # a week ago
        ("2026-05-26T14:00:00Z", "2026-05-27T14:25:00Z", "value_changed"),
        ("2026-05-12T14:15:00Z", "2026-05-12T15:25:00Z", "value_changed"),  # a token that lives longer
        ("2026-05-12T14:00:00Z", "2026-05-12T13:25:00.5Z", "value_changed"),  # now, in the zone next door
        ("2021-05-12T14:00:00Z", "2021-05-12T14:25:00Z", "value_changed"),  # too long ago to be the clock's
        ("2026-05-12T14:00:00Z", "1970-01-01T00:00:00Z", "value_changed"),
        ("2026-05-12", "2026-05-13", "value_changed"),
        ("2026-05-12T14:00:00Z", "2026-05-12T14:25:00+00:00", "format_changed"),
        ("2026-05-12T14:00:00Z", "2026-05-12 14:25:00Z", "format_changed"),
        ("2026-05-12T14:00:00Z", "2026-05-12T16:25:00+02:00", "format_changed"),
        ("2026-05-12T14:00:00Z", "2026-05-12", "format_changed"),
        ("2026-05-12T14:00:00Z", "Invalid Date", "format_changed"),
        ("2026-05-12T14:00:00Z", "", "format_changed"),
        ("2020-01-01T10:00:00Z", "2020-01-01T10:00:00", "format_changed"),
        ("2020-01-01T10:00:00.250Z", "2020-01-01T10:00:00Z", "value_changed"),
        (1778594400, 1778595900000, "format_changed"),
        (1900000000, 1900001500, "value_changed"),  # far ahead, under a key that names no time
    ],
)
def test_what_must_still_hold(tmp_path, off, on, kind):
    assert blocking(compare(tmp_path, {"v": off}, {"v": on})) == ([f"v {kind}"] if kind else [])


@pytest.mark.parametrize(
    "on", ["2020-01-01T12:00:00+02:00", "2020-01-01T10:00:00.000Z", "Wed, 01 Jan 2020 10:00:00 GMT"]
)
def test_the_same_instant_spelled_otherwise_is_shown_and_passes(tmp_path, on):
    report = compare(tmp_path, {"v": "2020-01-01T10:00:00Z"}, {"v": on})
    assert ([finding.kind for finding in report.findings], report.verdict) == (["format_changed"], "pass")


def test_runs_recorded_on_different_days(tmp_path, monkeypatch):
    monkeypatch.setitem(support.SIDES, "on", (ON + timedelta(days=1), 7002))
    off = {"today": "2026-05-12", "due": "2026-06-11", "born": "1990-01-01", "byDay": {"2026-05-12": 3}}
    on = {"today": "2026-05-13", "due": "2026-06-12", "born": "1990-01-02", "byDay": {"2026-05-13": 4}}
    assert blocking(compare(tmp_path, off, on)) == ["born value_changed", "byDay.{id} value_changed"]


def test_one_round_second_is_chance_and_three_are_a_lost_fraction(tmp_path):
    def rows(minute, fractions):
        return [{"n": n, "at": f"2026-05-12T14:{minute}:0{n}{fraction}Z"} for n, fraction in enumerate(fractions)]

    off = {"rows": rows("00", [".1", ".25", ".372"])}
    assert blocking(compare(tmp_path, off, {"rows": rows("25", [".9", "", ".4"])})) == []
    (finding,) = compare(tmp_path, off, {"rows": rows("25", ["", "", ""])}).findings
    assert (finding.kind, finding.cause) == ("format_changed", "fractions of a second dropped")


def test_a_servers_stopwatch_must_fit_within_its_call(tmp_path):
    def timed(took, length):
        return [call(body={"query_ms": took, "duration": length, "note": f"took {took:.2f} ms"}, ms=20)]

    assert blocking(compare(tmp_path, timed(1.8342, 215.125), timed(7.0417, 215.125))) == []
    assert blocking(compare(tmp_path, timed(1.8342, 215.125), timed(1.8342, 216.375))) == ["duration value_changed"]


@pytest.mark.parametrize(
    ("key", "off", "on", "is_noise"),
    [
        ("processingTimeMs", 0, 7, True),
        ("processingTimeMs", 3, 700, False),  # longer than the call
        ("duration", 3, 7, False),
        ("timeoutMs", 5, 10, False),
        ("expires_in", 3600, 3599, True),
        ("expires_in", 3600, 3601, False),
        ("expires_in", 3600, 900, False),
        ("total", 3600, 3599, False),
    ],
)
def test_whole_numbers_that_time_moves(tmp_path, key, off, on, is_noise):
    assert (not blocking(compare(tmp_path, {key: off}, {key: on}))) == is_noise


@pytest.mark.parametrize("keys", [("seconds", "nanos"), ("_seconds", "_nanoseconds"), ("1", "2")])
def test_nanoseconds_move_only_with_their_own_seconds(tmp_path, keys):
    def stamps(now, nanos, born_nanos):
        pairs = [(int(now.timestamp()), nanos), (631152000, born_nanos)]
        return [dict(zip(keys, pair, strict=True)) for pair in pairs]

    assert blocking(compare(tmp_path, stamps(OFF, 123000, 500), stamps(ON, 877000, 500))) == []
    (finding,) = compare(tmp_path, stamps(OFF, 123000, 500), stamps(ON, 877000, 600)).findings
    assert (finding.before, finding.after, finding.count) == (500, 600, 1)


@pytest.mark.parametrize(("key", "step"), [("snapshotAge", 60), ("ms_remaining", -60_000)])
@pytest.mark.parametrize(("minutes", "passes"), [(25, True), (85, False), (-25, False)])
@pytest.mark.parametrize("controlled", [False, True])
def test_the_gap_to_a_fixed_moment_moves_by_the_time_between_the_runs(tmp_path, key, step, minutes, passes, controlled):
    off, control, on = ({key: abs(step) * 9000 + step * later} for later in (0, 10, minutes))
    assert (not blocking(compare(tmp_path, off, on, control=control if controlled else None))) == passes


@pytest.mark.parametrize(("left", "passes"), [(587, True), (600, False)])
def test_a_lifetime_counts_down_from_the_same_call(tmp_path, left, passes):
    def held(ttl):
        return [
            call("PUT /hold", {}),
            *(call(f"GET /seats/{n}", {}) for n in range(11)),
            call("GET /hold", {"ttl": ttl}),
        ]

    assert (not blocking(compare(tmp_path, held(588), held(left)))) == passes


@pytest.mark.parametrize(("days", "passes"), [(30, True), (31, False)])
def test_a_seeded_expiry_is_measured_from_the_time_beside_it(tmp_path, days, passes):
    def trial(since, days):
        return {"since": since.isoformat(), "until": (since + timedelta(days=days)).isoformat()}

    off, on = trial(OFF - timedelta(seconds=20), 30), trial(ON - timedelta(seconds=200), days)
    assert (not blocking(compare(tmp_path, off, on))) == passes


def test_an_expiry_is_measured_by_the_servers_own_clock(tmp_path):
    def issued(now):
        told = {"Date": f"{now:%a, %d %b %Y %H:%M:%S} GMT"}
        return [call("POST /keys", {"until": (now + timedelta(days=2)).isoformat()}, headers=told)]

    assert not blocking(compare(tmp_path, issued(OFF), issued(ON - timedelta(seconds=90))))


@pytest.mark.parametrize(("key", "off", "on"), [("age", 34, 35), ("idle_days", 3, 4), ("idleTimeout", 300, 600)])
def test_a_persons_age_and_a_setting_are_no_ages_of_the_run(tmp_path, key, off, on):
    assert blocking(compare(tmp_path, {key: off}, {key: on})) == [f"{key} value_changed"]


@pytest.mark.parametrize("spelling", ["PT{}M{}S", "{}m{}s", "PT1H{}M{}S", "2h{}m{}s", "00:{:02}:{}"])
@pytest.mark.parametrize(("left", "passes"), [((19, 56), True), ((9, 56), False)])
def test_a_lifetime_counts_down_in_words_too(tmp_path, spelling, left, passes):
    report = compare(tmp_path, {"ttl": spelling.format(19, 58)}, {"ttl": spelling.format(*left)})
    assert (not blocking(report)) == passes


@pytest.mark.parametrize("spell", [lambda left: left * 1000, lambda left: f"{left // 60}m{left % 60}s"])
@pytest.mark.parametrize(("lifetime", "passes"), [(1200, True), (1140, False)])
def test_a_control_does_not_free_a_lifetime_that_a_write_began(tmp_path, spell, lifetime, passes):
    def held(lifetime, waits):
        between = (call(f"GET /seats/{n}", {}) for n in range(3))
        return [call("PUT /hold", {}), *between, call("GET /hold", {"left": spell(lifetime - 4 + waits)})]

    assert (not blocking(compare(tmp_path, held(1200, 0), held(lifetime, 1), control=held(1200, -1)))) == passes


@pytest.mark.parametrize("quota", [60, 120])
def test_a_quota_of_calls_is_no_lifetime(tmp_path, quota):
    off, control, on = ([call("POST /a", {}), call("GET /b", {"remaining": quota - n})] for n in (1, 2, 19))
    assert not blocking(compare(tmp_path, off, on, control=control))


@pytest.mark.parametrize(
    ("key", "off", "on", "found"),
    [
        ("totalDuration", "00:00:00.0031207", "00:00:00.0112954", []),
        ("uptime", "00:03:12", "00:07:41", []),
        ("idleTimeout", "00:05:00", "00:10:00", ["idleTimeout value_changed"]),
        ("idleTimeout", "300s", "600s", ["idleTimeout value_changed"]),
        ("uptime", "40s", "1m10s", []),
        ("log", "Done in 3.000ms", "Done in 5.000ms", []),
        ("openSince", "09:15:07", "07:15:07", ["openSince value_changed"]),
        ("opens", "09:00:00", "09:30:00", ["opens value_changed"]),
        ("lap", "00:01:23.456000", "00:01:24.102000", ["lap value_changed"]),
        ("took", "PT0.004S", "0.007s", ["took format_changed"]),
        ("took", "00:00:00.004", "7ms", ["took format_changed"]),
    ],
)
def test_a_length_of_time_is_noise_only_where_it_is_measured(tmp_path, key, off, on, found):
    assert blocking(compare(tmp_path, {key: off}, {key: on})) == found


@pytest.mark.parametrize(("minutes", "passes"), [(90, True), (89, False), (92, False)])
def test_a_time_that_is_cut_to_the_minute_follows_the_clock_to_the_minute(tmp_path, monkeypatch, minutes, passes):
    monkeypatch.setitem(SIDES, "on", (ON + timedelta(seconds=40), 7002))
    off, on = ({"until": int(start.timestamp()) + 60 * ahead} for start, ahead in ((OFF, 90), (ON, minutes)))
    assert (not blocking(compare(tmp_path, off, on))) == passes


def test_a_fixed_time_may_not_move_by_a_minute_between_runs_that_are_seconds_apart(tmp_path, monkeypatch):
    monkeypatch.setitem(SIDES, "on", (OFF + timedelta(seconds=20), 7002))
    assert blocking(compare(tmp_path, {"ends": "2026-06-01T10:30:00Z"}, {"ends": "2026-06-01T10:31:00Z"}))


@pytest.mark.parametrize(("minutes", "passes"), [((4, 3, 2), True), ((2, 3, 4), False)])
def test_seeded_times_keep_their_order_from_row_to_row(tmp_path, minutes, passes):
    def seeded(start, minutes):
        return [{"n": n, "at": (start - timedelta(minutes=ago)).isoformat()} for n, ago in enumerate(minutes)]

    assert (not blocking(compare(tmp_path, seeded(OFF, (3, 2, 1)), seeded(ON, minutes)))) == passes
