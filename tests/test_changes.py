"""One row for one decision, and an acceptance as wide as its evidence."""

import random
import uuid

import pytest
from support import SIDES, blocking, call, compare, write_har

import flagdiff


def rows(report):
    return [(row.cause, sorted(row.subjects)) for row in report.comparisons[0].causes if row.blocking]


def test_a_new_error_envelope_is_one_change(tmp_path):
    off = [call("GET /a", {"message": "no", "code": 4}, status=404), call("GET /b", {"message": "who?"}, status=401)]
    on = [call("GET /a", {"errors": ["gone"]}, status=404), call("GET /b", {"errors": ["login"]}, status=401)]
    assert rows(compare(tmp_path, off, on)) == [("errors have a new envelope", ["code", "errors", "message"])]


def test_one_edit_in_many_places_is_one_change(tmp_path):
    off, on = ([call("GET /a", {"version": v}), call("GET /b", {"agent": f"shop {v}"})] for v in ("1.4.2", "1.5.2"))
    assert rows(compare(tmp_path, off, on)) == [("value changed", ["agent", "version"])]


def test_different_changes_never_share_a_finding(tmp_path):
    off, on = ([call(f"POST /a?n={n}", status=one) for n, one in enumerate(some)] for some in ((400, 500), (422, 400)))
    assert sorted(finding.cause for finding in compare(tmp_path, off, on).findings) == ["400 → 422", "500 → 400"]


def test_keys_in_another_spelling_are_one_change_and_another_name_is_its_own(tmp_path):
    off = [call(f"GET /{path}", {"unit_price": 3, "tax_rate": 1, "sum": 17}) for path in "ab"]
    on = [call(f"GET /{path}", {"unitPrice": 3, "taxRate": 1, "amount": 17}) for path in "ab"]
    assert sorted(rows(compare(tmp_path, off, on))) == [
        ("key renamed", ["sum → amount"]),
        ("key renamed", ["tax_rate → taxRate", "unit_price → unitPrice"]),
    ]


@pytest.mark.parametrize(
    ("off", "on", "config"),
    [
        ({"unit_price": 5, "n": 1}, {"unitPrice": 6, "n": 1}, ""),
        ({"unit_price": 5, "n": 1}, {"data": {"unit_price": 6, "n": 1}}, ""),
        ({"unit_price": 5, "n": 1}, {"cost": 6, "n": 1}, '[[rule]]\nfield = "unit_price"\nrenamed = "cost"'),
    ],
)
def test_the_comparison_goes_on_through_a_translation(tmp_path, off, on, config):
    assert "unit_price value_changed" in blocking(compare(tmp_path, off, on, config=config))


@pytest.mark.parametrize(("on", "found"), [("tea-time", []), ("coffee-time", ["slug value_changed"])])
def test_a_rule_strips_a_part_and_leaves_the_rest_checked(tmp_path, on, found):
    config = "[[rule]]\nfield = 'slug'\nstrip = '-v\\d+$'"
    assert blocking(compare(tmp_path, {"slug": "tea-time-v12"}, {"slug": on}, config=config)) == found


def test_what_callers_lose_comes_first(tmp_path):
    off = [call("POST /a", {"tags": ["a", "b"], "n": 1, "note": "x"})]
    on = [call("POST /a", {"tags": ["b", "a"], "n": 2, "extra": 7}, status=201)]
    found = [(row.risk, row.subjects[0]) for row in compare(tmp_path, off, on).comparisons[0].causes]
    assert found == [
        ("loses", "note"),
        ("differs", "n"),
        ("differs", ":status"),
        ("gains", "extra"),
        ("unsure", "tags"),
    ]


def users(*admins, bio=""):
    return [{"name": name, "admin": name in admins, "bio": bio} for name in ("ann", "bob", "cyd")]


def reads(*statuses):
    return [one for status in statuses for one in (call("POST /step"), call(status=status))]


def token(lifetime):
    return {"n": 1, "session": {"until": SIDES["on"][0].timestamp() + lifetime, "kind": f"kind {lifetime}"}}


@pytest.mark.parametrize(
    ("accepted", "later", "verdict"),
    [
        # A change that held wherever it could covers new data and new routes.
        (
            ([call("GET /a", users()), call("GET /b", users())], [call(f"GET /{p}", users(bio=None)) for p in "ab"]),
            ([call("GET /c", [{"name": "dee", "bio": ""}])], [call("GET /c", [{"name": "dee", "bio": None}])]),
            "pass",
        ),
        ((users(), users("bob")), (users(), users("bob")), "pass"),
        ((users(), users("bob")), (users(), users("ann")), "fail"),
        (({"price": 4.5}, {"price": "4.50"}), ({"price": 7}, {"price": "7.00"}), "pass"),
        (({"price": 4.5}, {"price": "4.50"}), ({"price": 7}, {"price": "70.00"}), "fail"),
        (({"state": "new"}, {"state": "open"}), ({"state": "new"}, {"state": "failed"}), "fail"),
        # Reads that look alike: one is accepted, and then the change spreads to the other.
        ((reads(200, 200), reads(200, 404)), (reads(200, 200, 200), reads(200, 404, 404)), "pass"),
        ((reads(200, 200), reads(200, 404)), (reads(200, 200), reads(404, 404)), "fail"),
        (({"ttl": 3599}, {"ttl": 1799}), ({"ttl": 3599}, {"ttl": 1798}), "pass"),
        (({"n": 1}, {"n": 1, "to": "https://a.example/"}), ({"n": 1}, {"n": 1, "to": "undefined"}), "fail"),
        (([call()], [call(), call("POST /pay")]), ([call()], [call(), call("POST /pay"), call("POST /pay")]), "fail"),
        # What has no counterpart keeps its shape, and its distance from the clock.
        (({"n": 1}, token(300)), ({"n": 1}, token(303)), "pass"),
        (({"n": 1}, token(300)), ({"n": 1}, token(45)), "fail"),
        (({"n": 1}, token(300)), ({"n": 1}, {"n": 1, "session": {}}), "fail"),
        (([call(status=500)], {"n": 1}), ([call(status=500)], {"n": 2}), "pass"),
        (({"n": 1}, {"n": 1, "e": {"token": ["is gone"]}}), ({"n": 1}, {"n": 1, "e": {"token": [7]}}), "fail"),
        (([call(status=500)], {"n": 1}), ([call(status=500)], {"n": None}), "fail"),
        (([call()], [call(), call("GET /new", {"n": 1})]), ([call()], [call(), call("GET /new", status=500)]), "fail"),
    ],
)
def test_an_acceptance_is_as_wide_as_its_evidence(tmp_path, accepted, later, verdict):
    flagdiff.accept(compare(tmp_path, *accepted), baseline=tmp_path / "baseline", reason="r")
    assert compare(tmp_path, *later, baseline=tmp_path / "baseline").verdict == verdict


def test_each_route_has_its_standing(tmp_path):
    off, on = ([call(f"GET /{path}", {path: 1 + n * (path != "a")}) for path in "abcd"] for n in (0, 1))
    report = compare(tmp_path, off, on)
    ids = {row.subjects[0]: row.id for row in report.comparisons[0].causes}
    flagdiff.accept(report, [ids["b"]], baseline=tmp_path / "baseline", reason="r")
    flagdiff.accept(report, [ids["c"]], baseline=tmp_path / "baseline", reason="r", as_="bug")
    report = compare(tmp_path, off, on, baseline=tmp_path / "baseline")
    assert [one.standing for one in report.comparisons[0].progress] == ["new changes", "open bugs", "as agreed", "same"]
    assert "1 new change, 1 open bug, 1 intended; 2 of 4 routes the same or as agreed" in flagdiff.format_report(report)


def test_bodies_beside_another_status_are_not_counted_as_compared(tmp_path):
    comparison = compare(tmp_path, [call(body={"n": 1})], [call(body={"n": 1}, status=500)]).comparisons[0]
    assert (comparison.compared, sum(comparison.left_out.values())) == (0, 2)


def test_a_servers_statistics_are_one_unsure_change_and_an_orders_sums_are_sure(tmp_path):
    def changes(off, on):
        return [(row.risk, len(row.subjects)) for row in compare(tmp_path, off, on).comparisons[0].causes]

    off = {"rss": 132308992, "heap": 44862648, "free": 2831178}
    assert changes(off, {"rss": 130326528, "heap": 49456440, "free": 2879820}) == [("unsure", 3)]
    assert changes({"net": 100, "tax": 19, "sum": 119}, {"net": 90, "tax": 17, "sum": 107}) == [("differs", 1)] * 3


@pytest.mark.parametrize(("routes", "count"), [("abc", 3), ("abcd", 1)])
def test_a_counter_that_is_off_by_the_same_on_many_routes_is_one_change(tmp_path, routes, count):
    off, on = ([call(f"GET /{one}", {f"{one}Index": 2 * ord(one) - n}) for one in routes] for n in (0, 1))
    assert len(rows(compare(tmp_path, off, on))) == count


def as_text(*keys):
    pairs = ("price", 12.9), ("zip", 53111)
    return [call(f"GET /{key}", {key: str(value) if key in keys else value}) for key, value in pairs]


def test_accepting_a_like_change_leaves_an_open_bug_open(tmp_path):
    baseline = tmp_path / "baseline"
    flagdiff.accept(compare(tmp_path, as_text(), as_text("price")), baseline=baseline, reason="driver", as_="bug")
    report = compare(tmp_path, as_text(), as_text("price", "zip"), baseline=baseline)
    assert len({row.id for row in report.comparisons[0].causes}) == 2
    flagdiff.accept(report, baseline=baseline, reason="zip codes are text")
    report = compare(tmp_path, as_text(), as_text("price", "zip"), baseline=baseline, fail_on="bugs")
    found = {row.subjects[0]: row.bug for row in report.comparisons[0].causes}
    assert (report.verdict, found) == ("fail", {"price": True, "zip": False})


def test_like_changes_of_two_branches_have_a_file_each(tmp_path):
    (one,), (other,) = (compare(tmp_path, as_text(), as_text(key)).comparisons[0].causes for key in ("price", "zip"))
    assert one.id != other.id


def test_an_accepted_rename_holds_where_all_its_values_are_wrong(tmp_path):
    baseline = tmp_path / "baseline"
    flagdiff.accept(compare(tmp_path, {"total": 28.08}, {"gross": 28.08}), baseline=baseline, reason="renamed")
    report = compare(tmp_path, {"total": 28.08}, {"gross": 33.08}, baseline=baseline)
    assert [(one.field, one.kind) for one in report.findings if one.state == "new"] == [("total", "value_changed")]


def test_old_times_that_all_became_now_are_one_change(tmp_path):
    off = [{"name": f"n{day}", "since": f"2026-03-0{day}T09:00:00Z"} for day in (1, 2, 3)]
    on = [one | {"since": f"{SIDES['on'][0]:%Y-%m-%dT%H:%M:%S}Z"} for one in off]
    assert rows(compare(tmp_path, off, on)) == [("became the time of its call", ["[].since"])]


@pytest.mark.parametrize(("old", "new"), [(lambda _: None, str), (str, lambda note: note[:20])])
def test_a_pin_holds_no_value_that_the_test_made_up(tmp_path, old, new):
    def noted(seed, answer):
        note = f"For order {uuid.UUID(int=random.Random(seed).getrandbits(128), version=4)}"
        return [call("POST /orders", {"note": answer(note)}, send={"note": note})]

    first = compare(tmp_path, noted(1, old), noted(2, new), control=noted(3, old))
    flagdiff.accept(first, baseline=tmp_path / "baseline", reason="r")
    again = compare(tmp_path, noted(4, old), noted(5, new), control=noted(6, old), baseline=tmp_path / "baseline")
    assert (first.verdict, again.verdict) == ("fail", "pass")


def test_names_that_a_server_draws_are_one_unsure_change(tmp_path):
    names = ["sticky-tuatara", "unique-crow", "wandering-perch", "little-stingray"]
    others = ["courageous-gerbil", "swinging-tarantula", "purring-skink", "nebulous-ocelot"]
    for side, some in (("off", names), ("on", others)):
        for number, name in enumerate(some):
            write_har(tmp_path / side / f"{number}.har", [call("POST /runs", {"name": name})], side)
    (row,) = flagdiff.compare(tmp_path / "off", tmp_path / "on").comparisons[0].causes
    assert (row.risk, len(row.findings)) == ("unsure", 4)


def test_a_digest_that_became_a_random_token_is_one_change_and_can_be_accepted(tmp_path):
    def cards(*prints):
        return [call(f"POST /cards?kind={n}", {"checksum": one}) for n, one in enumerate(prints)]

    old = cards("79758cf4654d6cc6", "79758cf4654d6cc6")
    report = compare(tmp_path, old, cards("TgGoHjObRu4SubDi", "pewlDIZQ0Yog68EG"), control=old)
    assert rows(report) == [("another sort of id", ["checksum"])]
    flagdiff.accept(report, baseline=tmp_path / "baseline", reason="r")
    for later, verdict in ((("vGxQZ1gLBd4Y2yf5", "oRp58JIKcochdPqA"), "pass"), (("undefined", "undefined"), "fail")):
        assert compare(tmp_path, old, cards(*later), control=old, baseline=tmp_path / "baseline").verdict == verdict


@pytest.mark.parametrize(("later", "verdict"), [("/join?token=", "pass"), ("/join", "fail")])
def test_an_accepted_loss_of_a_token_holds_wherever_its_separators_fell(tmp_path, later, verdict):
    first, second = (
        {"link": f"/join?token=$2b$10${token}"}
        for token in ("Xo0HRoDcGWzEf63rR9p9dOjv6W99l8ZKZxPK", "XpoMdF1u9ORwxAgWcXm3O.0hCLa1w/ti9LJxu310")
    )
    flagdiff.accept(compare(tmp_path, first, {"link": "/join?token="}), baseline=tmp_path / "baseline", reason="r")
    assert compare(tmp_path, second, {"link": later}, baseline=tmp_path / "baseline").verdict == verdict


@pytest.mark.parametrize(
    ("old", "accepted", "later"),
    [
        ("79758cf4654d6cc6", "TgGoHjObRu4SubDi", "pewlDIZQ0Yog68EG"),
        ("/a/orders/0b6f1c52-7a1e-4c55-9d0a-1e2f3a4b5c6d/pdf", "/a/orders", "/a"),
    ],
    ids=["a digest of another sort changes again", "a link loses more of its path"],
)
def test_a_further_change_behind_an_accepted_one_fails(tmp_path, old, accepted, later):
    off, baseline = {"value": old}, tmp_path / "baseline"
    flagdiff.accept(compare(tmp_path, off, {"value": accepted}, control=off), baseline=baseline, reason="r")
    for value, verdict in ((accepted, "pass"), (later, "fail")):
        assert compare(tmp_path, off, {"value": value}, control=off, baseline=baseline).verdict == verdict


def test_a_link_that_loses_more_of_its_path_fails_without_a_control_too(tmp_path):
    off, baseline = {"link": "/a/orders/0b6f1c52-7a1e-4c55-9d0a-1e2f3a4b5c6d/pdf"}, tmp_path / "baseline"
    flagdiff.accept(compare(tmp_path, off, {"link": "/a/orders"}), baseline=baseline, reason="r")
    assert compare(tmp_path, off, {"link": "/a"}, baseline=baseline).verdict == "fail"


@pytest.mark.parametrize(("version", "verdict"), [("v1", "pass"), ("v3", "fail")])
def test_an_accepted_edit_beside_a_token_holds_wherever_its_separators_fall(tmp_path, version, verdict):
    def sealed(version, token):
        return {"sealed": f"box:{version}:{token}"}

    baseline = tmp_path / "baseline"
    first = (
        sealed("v2", "k9Gy7Uht2mDAiLf1Bcpru+Py3w2gI1lO/4MXVk9I"),
        sealed("v1", "3VNAbdzsc4Wxs+q5Ix+BsOSzfPIasw7PEbd1yDCF"),
    )
    flagdiff.accept(compare(tmp_path, *first), baseline=baseline, reason="r")
    off = sealed("v2", "MuvWdhEZNTg/H9uPVdlESXheq2ySbXHr0tqO94Qa")
    on = sealed(version, "i9ZajUJlEZOp3zJCQZUtu4nHPY/vsiQ2gfi+1+n0")
    assert compare(tmp_path, off, on, baseline=baseline).verdict == verdict
