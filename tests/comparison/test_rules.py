"""What flagdiff.toml changes about a comparison."""

import pytest
from support import LOST, blocking, call, compare, noise

import flagdiff


def rule(**keys):
    return "[[rule]]\n" + "".join(
        f"{key} = {str(value).lower() if value is True else repr(value)}\n" for key, value in keys.items()
    )


OFF = {"etag": "a", "meta": {"etag": "a", "n": 1}, "rows": [{"etag": "a", "n": 1}]}
ON = {"etag": "b", "meta": {"etag": "b", "n": 3}, "rows": [{"etag": "b", "n": 1}]}


@pytest.mark.parametrize(
    ("field", "left"),
    [
        ("etag", "meta.etag meta.n rows[].etag"),
        ("tag", "etag meta.etag meta.n rows[].etag"),
        ("*.etag", "etag meta.n rows[].etag"),
        ("**.etag", "meta.n"),
        ("meta", "etag rows[].etag"),
        ("rows[].*", "etag meta.etag meta.n"),
        (":body", ""),
    ],
)
def test_a_pattern_hides_only_what_it_names(tmp_path, field, left):
    report = compare(tmp_path, OFF, ON, config=rule(field=field, ignore=True))
    assert sorted(finding.field for finding in report.findings) == left.split()
    assert report.comparisons[0].rules[0].hidden == 4 - len(left.split())
    assert bool(report.warnings) == (field == "tag")


def test_ignoring_the_body_leaves_the_status(tmp_path):
    config = rule(field="**", ignore=True) + rule(field=":body", ignore=True)
    assert blocking(compare(tmp_path, [call(body={})], [call(body={}, status=500)], config=config)) == [
        ":status status_changed"
    ]


@pytest.mark.parametrize(
    ("scope", "hides"),
    [
        ({"path": "/orders/*"}, True),
        ({"path": "/orders/{id}"}, True),
        ({"path": "/orders/12"}, True),
        ({"path": "/**"}, True),
        ({"path": "/*"}, False),
        ({"method": "get"}, True),
        ({"method": "POST"}, False),
        ({"test": "cart*"}, False),
        ({"host": "localhost"}, True),
    ],
)
def test_scope(tmp_path, scope, hides):
    off, on = ([call("GET /orders/12", {"v": value})] for value in "ab")
    assert (not compare(tmp_path, off, on, config=rule(field="v", ignore=True, **scope)).findings) == hides


@pytest.mark.parametrize(
    ("off", "on", "passes"),
    [
        ({"v": 1}, {"v": 900}, True),
        ({"v": ["a"]}, {"v": ["b", "c"]}, True),
        ({"v": "2020-01-01"}, {"v": "2024-06-30"}, True),
        ({"v": "2020-01-01"}, {"v": "soon"}, False),
        ({"v": "a"}, {"v": ""}, False),
        ({"v": 1}, {"v": "1"}, False),
        ({"v": 1}, {"v": None}, False),
        ({"v": 1}, {}, False),
    ],
)
def test_volatile_keeps_presence_type_and_format(tmp_path, off, on, passes):
    assert (not blocking(compare(tmp_path, off, on, config=rule(field="v", volatile=True)))) == passes


def test_exact_and_the_later_rule_wins(tmp_path):
    off, on = (
        {"m": {"hash": digit * 8 + "0a1b2c3d4e5f", "x": x, "other": digit}} for digit, x in (("1", 0.3), ("2", 0.301))
    )
    config = rule(field="m", ignore=True) + rule(field="m.hash", exact=True) + rule(field="m.x", exact=True)
    assert blocking(compare(tmp_path, off, on, config=config)) == ["m.hash value_changed", "m.x value_changed"]


def test_tolerances(tmp_path):
    off, on = {"a": 1.5, "b": 100, "c": 2.5}, {"a": 1.54, "b": 102, "c": 2.501}
    config = "tolerance = 0.05\n" + rule(field="b", tolerance=2) + rule(field="c", tolerance=0)
    assert blocking(compare(tmp_path, off, on, config=config)) == ["c value_changed"]


def test_a_key_lines_items_up(tmp_path):
    off = {"v": [{"k": 1, "a": "x", "b": "y"}, {"k": 2, "a": "p", "b": "q"}]}
    on = {"v": [{"k": 1, "a": "p", "b": "q"}, {"k": 2, "a": "x", "b": "y"}]}
    assert blocking(compare(tmp_path, off, on, config=rule(field="v", key="k"))) == [
        "v[].a value_changed",
        "v[].b value_changed",
    ]


def test_a_rule_whose_field_is_there_and_equal_is_not_dead(tmp_path):
    assert compare(tmp_path, {"a": {"b": 1}}, {"a": {"b": 1}}, config=rule(field="**.b", volatile=True)).warnings == []


def test_headers_to_compare(tmp_path):
    off, on = ([call(body={}, headers={"Cache-Control": value, "Server": value})] for value in ("no-store", "public"))
    assert blocking(compare(tmp_path, off, on, config='headers = ["Cache-Control"]')) == [
        ":header.cache-control header_changed"
    ]


def test_which_kinds_block(tmp_path):
    off, on = [call(body={}, ms=50)], [call(body={"new": 1}, ms=90)]
    config = "[blocking]\nfield_added = false\nslower = true\n[latency]\nfactor = 1.5\nmin_ms = 30\n"
    assert blocking(compare(tmp_path, off, on, config=config)) == [":latency slower"]


def test_excluded_calls_are_counted(tmp_path):
    off = [call(), call("GET /metrics", {"n": 1}), call("POST https://eu.tracker.test/hit", {})]
    config = '[[exclude]]\npath = "/metrics"\n[[exclude]]\nhost = "*.tracker.test"\n'
    report = compare(tmp_path, off, [call(), call("GET /metrics", {"n": 2})], config=config)
    assert (report.verdict, report.comparisons[0].left_out) == ("pass", {"excluded by the settings": 3})


def test_the_rule_for_a_missing_endpoint_hides_only_that(tmp_path):
    off, on = [call(body={"v": 1})], [call(body={"v": 2}), call("GET /new", {})]
    config = next(one.rule for one in compare(tmp_path, off, on).findings if one.kind == "endpoint_new")
    report = compare(tmp_path, off, on, config=config)
    assert (blocking(report), noise(report), report.warnings) == (["v value_changed"], {None: "rule"}, [])


@pytest.mark.parametrize("proof", ['header = "X-Backend"', 'field = "meta.backend"'])
def test_the_flag_must_be_seen_to_take_effect(tmp_path, proof):
    def side(name):
        body = {"meta": {"backend": name if "field" in proof else "same"}}
        return [call(body=body, headers={"X-Backend": name}), call("GET /other", {})]

    assert compare(tmp_path, side("old"), side("new"), config=f"[flag]\n{proof}").verdict == "pass"
    report = compare(tmp_path, side("old"), side("old"), config=f"[flag]\n{proof}", fail_on="never")
    assert (report.exit_code, "may not have taken effect" in report.errors[0]) == (2, True)


def test_min_compared(tmp_path):
    calls = [call("GET /a", {"v": 1}), call("GET /b", LOST)]
    assert compare(tmp_path, calls, calls).verdict == "error"
    assert compare(tmp_path, calls, calls, config="min_compared = 0.5").verdict == "pass"
    assert compare(tmp_path, calls, [call("GET /a", {"v": 2}), calls[1]]).verdict == "fail"
    assert compare(tmp_path, calls[1:], calls[1:], config="min_compared = 0").verdict == "error"


def test_an_exclusion_that_matches_nothing_warns(tmp_path):
    config = '[[exclude]]\npath = "/nope"\n[[exclude]]\npath = "/beacon"'
    calls = [call(body={}), call("POST /beacon")]
    report = compare(tmp_path, calls, calls, config=config)
    assert report.warnings == ['a rule matched nothing: exclude path = "/nope"']
    assert [use.hidden for use in report.comparisons[0].rules] == [0, 2]


def test_a_value_that_differs_between_any_two_runs_is_no_proof_of_the_flag(tmp_path):
    off, on = ({"at": at} for at in ("2026-05-12T14:00:00Z", "2026-05-12T14:25:00Z"))
    assert compare(tmp_path, off, on, config='[flag]\nfield = "at"').verdict == "error"


@pytest.mark.parametrize(
    ("config", "hint"), [('[rule]\nfield = "a"', r"\[\[rule\]\]"), ('paths = ["/users/:name"]', "in braces")]
)
def test_a_common_slip_gets_its_remedy(tmp_path, config, hint):
    with pytest.raises(flagdiff.FlagdiffError, match=hint):
        compare(tmp_path, {}, {}, config=config)
