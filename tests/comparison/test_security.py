"""Protections lost and leaks begun, and latency and errors by side."""

import pytest
from support import call, compare

TRACE = 'Traceback (most recent call last):\n  File "app.py", line 3'


@pytest.mark.parametrize(
    ("safe", "unsafe", "cause"),
    [
        (call(status=403), call(status=200), "access without the refusal"),
        (call(headers={"X-Frame-Options": "DENY"}), call(), "security header missing"),
        (call(), call(headers={"Access-Control-Allow-Origin": "*"}), "CORS more open"),
        (
            call(headers={"Access-Control-Allow-Origin": "https://a.test"}),
            call(headers={"Access-Control-Allow-Origin": "https://a.test", "Access-Control-Allow-Credentials": "true"}),
            "CORS more open",
        ),
        (
            call(headers={"Set-Cookie": "s=1; HttpOnly; Secure; SameSite=Strict"}),
            call(headers={"Set-Cookie": "s=2; secure; SameSite=Lax"}),
            "cookie without HttpOnly and SameSite",
        ),
        (call(body={"e": "oops"}, status=500), call(body={"e": TRACE}, status=500), "leaks a stack trace"),
        (call(body={"card": "•••• 1111"}), call(body={"card": "4111111111111111"}), "leaks a card number"),
        (call(body={"a": 1}), call(body={"a": 1, "passwordHash": "abc"}), "leaks a secret field"),
    ],
)
def test_new_on_the_later_side_and_resolved_when_swapped(tmp_path, safe, unsafe, cause):
    found = [one for one in compare(tmp_path, [safe], [unsafe]).findings if one.kind == "security"]
    assert [(one.cause, one.blocking) for one in found] == [(cause, False)]
    swapped = compare(tmp_path, [unsafe], [safe]).comparisons[0]
    assert [one.cause for one in swapped.resolved] == [cause]
    assert "security" not in {one.kind for one in swapped.findings}


def test_a_long_number_that_is_no_card_and_a_weakness_on_both_sides(tmp_path):
    headers = {"Access-Control-Allow-Origin": "*"}
    off, on = ([call(body={"ref": ref, "e": TRACE}, headers=headers)] for ref in ("none", "4111111111111112"))
    assert [finding.kind for finding in compare(tmp_path, off, on).findings] == ["value_changed"]


def test_percentiles_and_errors_by_side(tmp_path):
    off = [call(f"GET /a/{n}", {}, ms=n) for n in range(1, 101)]
    on = [call(f"GET /a/{n}", {}, ms=n, status=503 if n > 98 else 200) for n in range(1, 101)]
    comparison = compare(tmp_path, off, on).comparisons[0]
    (route,) = comparison.routes
    assert (route.before.samples, route.before.p50, route.before.p95, route.before.p99) == (100, 50, 95, 99)
    assert (comparison.before_stats.error_rate, comparison.after_stats.error_rate, route.new_errors) == (
        0,
        0.02,
        ["503"],
    )


@pytest.mark.parametrize(("before", "after", "slower"), [(100, 200, True), (10, 90, False), (500, 700, False)])
def test_slower_takes_both_limits_by_the_median(tmp_path, before, after, slower):
    off = [call(f"GET /a/{n}", {}, ms=before) for n in range(3)]
    on = [call(f"GET /a/{n}", {}, ms=ms) for n, ms in enumerate((after, after, 9000))]
    assert [finding.kind for finding in compare(tmp_path, off, on).findings] == ["slower"] * slower
