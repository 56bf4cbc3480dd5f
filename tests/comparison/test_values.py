"""Structure and values that are plainly data."""

import pytest
from support import LOST, blocking, call, compare, noise


@pytest.mark.parametrize(
    ("off", "on", "kind"),
    [
        ("5", "5.0", None),
        ("0.3", "0.30000000000000004", None),
        ("1.5", "1.505", None),
        ("1.5", "1.5051", "value_changed"),
        ("0.0", "-3e-18", None),
        ("0.0002", "0.002", "magnitude"),
        ("0.001", "-0.001", "sign_flip"),
        ("7", "8", "value_changed"),
        ("7", "70", "magnitude"),
        ("7", "0", "magnitude"),
        ("7", "-7", "sign_flip"),
        ("9007199254740993", "9007199254740992.0", "value_changed"),
        (str(10**30), str(10**30 + 1), "value_changed"),
        ("1e400", "1e400", None),
        ("NaN", "NaN", None),
        ("NaN", "1.0", "value_changed"),
        ("true", "1", "type_change"),
        ("false", "0.0", "type_change"),
        ("true", "false", "value_changed"),
        ("7", '"7"', "type_change"),
        ("[]", "{}", "type_change"),
        ("null", '""', "null_flip"),
        ('{"a":1}', "null", "null_flip"),
        ('"7"', '"7.0"', "value_changed"),
    ],
)
def test_a_pair_of_values(tmp_path, off, on, kind):
    report = compare(tmp_path, f'{{"v":{off},"k":1}}', f'{{"k":1,"v":{on}}}')
    assert blocking(report) == ([f"v {kind}"] if kind else [])


@pytest.mark.parametrize("rows", [1, 2, 6])
def test_true_is_not_one_however_deep_and_in_lists_of_any_size(tmp_path, rows):
    def body(last):
        return {"rows": [{"n": n, "flag": last if n == rows - 1 else True, "in": {"x": [last]}} for n in range(rows)]}

    assert blocking(compare(tmp_path, body(True), body(1))) == ["rows[].flag type_change", "rows[].in.x[] type_change"]


def test_null_against_absent_is_structure_and_does_not_block(tmp_path):
    report = compare(tmp_path, {"a": 1, "gone": None}, {"a": 1})
    (finding,), (endpoint,) = report.findings, report.comparisons[0].endpoints
    assert (finding.kind, finding.blocking, report.verdict) == ("field_removed", False, "pass")
    assert (endpoint.verdict, endpoint.structure, endpoint.values) == ("MISMATCH", "MISMATCH", "MATCH")


def test_a_field_that_is_null_in_one_item_and_set_in_another_blocks(tmp_path):
    off = [{"k": "a", "note": None}, {"k": "b", "note": "x"}]
    (finding,) = compare(tmp_path, {"rows": off}, {"rows": [{"k": "a"}, {"k": "b"}]}).findings
    assert (finding.blocking, finding.before, finding.count) == (True, "x", 2)


def test_a_finding_counts_all_and_shows_five(tmp_path):
    off, on = ([{"sku": f"s{n}", "cost": n + extra} for n in range(20, 29)] for extra in (0, 2))
    (finding,) = compare(tmp_path, {"rows": off}, {"rows": on}).findings
    assert (finding.field, finding.count) == ("rows[].cost", 9)
    assert [(one.at, one.before, one.after) for one in finding.examples[-1:]] == [("rows[4].cost", 24, 26)]


@pytest.mark.parametrize(
    ("off", "on", "cause"),
    [
        (19.99, 1999, "scaled by 100"),
        (5000, 5, "divided by 1000"),
        (4, "4", "number → string"),
        (10.4, 10, "rounded to a whole number"),
        (10.41, 10.42, "off by +0.01"),
        (2**60 + 1, 2**60, "precision of a large integer changed"),
        ("2019-08-01T09:00:00Z", "2019-08-01T09:00:00", "time zone dropped"),
        ("2019-08-01T09:00:00Z", "2019-08-01T11:00:00Z", "shifted forward by 2 hours"),
        ("2019-08-01", "2019-07-31", "shifted back by a day"),
        ("2019-08-01T09:00:00Z", 1564650000, "timestamp → epoch number"),
        ("Zoë", "ZoÃ«", "text garbled by an encoding"),
        ("Zoë", "Zo?", "text garbled by an encoding"),
        ("Paid", "PAID", "letter case changed"),
        ("a b", "a b ", "whitespace changed"),
        ("x", None, "became null"),
    ],
)
def test_a_cause_is_named_in_a_migrations_terms(tmp_path, off, on, cause):
    assert [finding.cause for finding in compare(tmp_path, {"v": off}, {"v": on}).findings] == [cause]


@pytest.mark.parametrize(("on", "found"), [(48.86, ["precision_changed"]), (48.858370001, []), (48.85901, [])])
def test_digits_lost_within_the_tolerance_are_shown_and_pass(tmp_path, on, found):
    report = compare(tmp_path, {"lat": 48.85837}, {"lat": on})
    assert ([finding.kind for finding in report.findings], report.verdict) == (found, "pass")


def test_findings_are_ranked(tmp_path):
    off = [call(body={"gone": 5, "v": 1, "nil": None}), call("GET /b", {}, ms=10)]
    on = [call(body={"new": "x", "v": 3}), call("GET /b", {}, ms=900)]
    kinds = [(finding.kind, finding.blocking) for finding in compare(tmp_path, off, on).findings]
    assert kinds == [
        ("value_changed", True),
        ("field_removed", True),
        ("field_added", True),
        ("field_removed", False),
        ("slower", False),
    ]


def test_no_response_on_one_side_is_a_changed_status(tmp_path):
    (finding,) = compare(tmp_path, [call(body={"a": 1})], [call(status=0)]).findings
    assert (finding.kind, finding.cause) == ("status_changed", "200 → no response")


def test_location_is_compared_with_its_noise_aside(tmp_path):
    def created(port, path, number):
        return [call("POST /notes", "", status=201, headers={"Location": f"http://localhost:{port}/{path}/{number}"})]

    assert blocking(compare(tmp_path, created(7001, "notes", 8), created(7002, "notes", 31))) == []
    assert blocking(compare(tmp_path, created(7001, "notes", 8), created(7002, "memos", 31))) == [
        ":header.location header_changed"
    ]


def test_a_lost_body_is_never_a_match(tmp_path):
    calls = [call(f"GET /{name}", {"a": 1}) for name in "abcd"]
    report = compare(tmp_path, [*calls, call("GET /e", {"a": 1})], [*calls, call("GET /e", LOST)])
    assert [endpoint.verdict for endpoint in report.comparisons[0].endpoints] == [*["MATCH"] * 4, "UNCOMPARED"]
    assert report.verdict == "pass"


def test_text_shows_its_changed_lines_and_keeps_its_noise(tmp_path):
    def page(when, total):
        return [call(body=f"Report\nmade {when}\nlines: 3\ntotal: {total}\n", media="text/plain")]

    report = compare(tmp_path, page("2026-05-12 14:00:00", 40), page("2026-05-12 14:25:00", 41))
    (finding,) = report.findings
    assert [(one.at, one.before, one.after) for one in finding.examples] == [("line 4", "total: 40\n", "total: 41\n")]
    assert noise(report) == {":body": "clock"}


def test_raw_filters_nothing(tmp_path):
    off = [call(body={"at": "2026-05-12T14:00:00Z", "x": 0.3}, headers={"Server": "a"})]
    on = [call(body={"at": "2026-05-12T14:25:00Z", "x": 0.3001}, headers={"Server": "b"})]
    assert blocking(compare(tmp_path, off, on)) == []
    assert blocking(compare(tmp_path, off, on, raw=True)) == [
        ":header.server header_changed",
        "at value_changed",
        "x value_changed",
    ]


def test_a_stream_that_was_cut_between_two_records_is_not_compared(tmp_path):
    text = '{"n": 1}\n' * 10_000
    response = {"status": 200, "content": {"text": text, "size": 2 * len(text), "mimeType": "application/x-ndjson"}}
    cut = [call(entry={"response": response})]
    assert [one.verdict for one in compare(tmp_path, cut, cut).comparisons[0].endpoints] == ["UNCOMPARED"]


@pytest.mark.parametrize(
    ("sent", "old", "new", "found"),
    [
        ({"note": None}, {"note": None}, {}, ["note field_removed"]),
        ({"note": None}, {}, {"note": None}, ["note field_added"]),
        ({"title": None}, {"note": None}, {}, []),
    ],
)
def test_a_null_that_comes_or_goes_blocks_where_the_test_sent_it(tmp_path, sent, old, new, found):
    off, on = ([call("PUT /book", {}, send=sent), call("GET /book", {"pages": 9, **held})] for held in (old, new))
    assert blocking(compare(tmp_path, off, on)) == found
