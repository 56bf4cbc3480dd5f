"""What repeated calls and control runs show to move by itself."""

import pytest
from support import blocking, call, compare, noise

import flagdiff

H1, H2, H3 = "9f2c41d07be85a36c1d4e7f0a2b58c93", "04e7b9a1c63f28d5b7a0c9e34f61d82b", "c58a3e6f10d94b27e8f5a1c0d7b3946e"


def reads(*values, request="GET /thing"):
    return [call(request, {"v": value, "steady": 1}) for value in values]


@pytest.mark.parametrize(
    ("off", "on", "varies"),
    [
        ([3, 9, 4], [8, 2, 7], True),
        (["fox", "owl", "elk"], ["ant", "bee", "cod"], True),
        ([3, 9], [8, 2], False),  # two calls are too few
        ([3, 9, 4], [8, 9, 7], False),  # the runs agree once
        ([3, 9, 4], [5, 11, 6], False),  # a constant offset
        ([3, 9, 4], [300, 900, 400], False),  # a constant factor
        ([3, 9, 4], [0, 0, 0], False),  # it stopped moving
        ([3, 3, 3], [8, 2, 7], False),  # it began to move
        ([3, 9, 4], ["8", "2", "7"], False),
    ],
)
def test_varies(tmp_path, off, on, varies):
    report = compare(tmp_path, reads(*off), reads(*on))
    assert (not blocking(report), noise(report) == {"v": "varies"}) == (varies, varies)


def test_writes_between_reads_explain_the_movement(tmp_path):
    off, on = (
        [one for read in reads(*values) for one in (read, call("POST /add", "", status=204))]
        for values in ([3, 9, 4], [8, 2, 7])
    )
    assert blocking(compare(tmp_path, off, on)) == ["v value_changed"]


def test_one_varying_item_frees_no_other(tmp_path):
    def flow(loads, limit):
        return [call(body={"stats": [{"k": "load", "v": load}, {"k": "limit", "v": limit}]}) for load in loads]

    (finding,) = compare(tmp_path, flow([3, 9, 4], 50), flow([8, 2, 7], 60)).findings
    assert (finding.before, finding.after, finding.count) == (50, 60, 3)


@pytest.mark.parametrize(
    ("off", "control", "on", "expected"),
    [
        (3, 8, 5, []),
        (3, 3, 5, ["v value_changed"]),
        (3, 8, "5", ["v type_change"]),
        ("fox", "owl", "", ["v value_changed"]),
        (H1, H2, H3, []),
        (H1, H1, H3, ["v value_changed"]),
        ("2019-01-05", "2019-07-22", "2019-03-11", []),
        ("2019-01-05", "2019-07-22", "11/03/2019", ["v format_changed"]),
        (["a", "b"], ["b", "a"], ["b", "a"], []),
        (["a", "b"], ["b", "a"], ["a"], ["v item_removed"]),
        (["a"], ["a", "b"], ["a", "c", "d"], []),
    ],
)
def test_a_control_frees_what_moves_and_pins_what_does_not(tmp_path, off, control, on, expected):
    assert blocking(compare(tmp_path, {"v": off}, {"v": on}, control={"v": control})) == expected


def test_a_control_frees_only_the_items_that_move(tmp_path):
    def stats(load, limit):
        return {"s": [{"k": "load", "v": load}, {"k": "limit", "v": limit}, {"k": "port", "v": 80}]}

    (finding,) = compare(tmp_path, stats(3, 50), stats(5, 60), control=stats(8, 50)).findings
    assert (finding.before, finding.after) == (50, 60)


def test_a_control_does_not_excuse_a_wrong_reference(tmp_path):
    def body(one, two, lead):
        return {"a": {"id": one}, "b": {"id": two}, "leadId": lead}

    x, y, z = ([f"{side}{tail}" for tail in (H1[:23], H2[:23])] for side in "abc")
    y, z = [one[::-1] for one in y], [one[5:] + one[:5] for one in z]
    assert blocking(compare(tmp_path, body(*x, x[0]), body(*z, z[1]), control=body(*y, y[0]))) == [
        "leadId reference_changed"
    ]


def test_a_control_does_not_pin_the_serial_number_of_a_new_entity(tmp_path):
    def made(number):
        return [call("POST /docs", {"id": number}, send={"t": "x"}, status=201)]

    assert blocking(compare(tmp_path, made(7), made(6), control=made(7))) == []
    assert blocking(compare(tmp_path, made(7), made(100001), control=made(7))) == []


def test_a_call_that_comes_and_goes_in_the_control(tmp_path):
    both = [call(body={}), call("POST /beacon", {})]
    report = compare(tmp_path, both, both[:1], control=both[:1])
    assert (blocking(report), report.comparisons[0].summary.missing) == ([], 1)
    assert blocking(compare(tmp_path, both, both[:1], control=both)) == ["- endpoint_gone"]


def test_a_flaky_status_excuses_only_the_statuses_that_the_control_gave(tmp_path):
    off, control = [call(body={})], [call(body={}, status=429)]
    assert blocking(compare(tmp_path, off, [call(body={}, status=429)], control=control)) == []
    assert blocking(compare(tmp_path, off, [call(body={}, status=500)], control=control)) == [":status status_changed"]


def test_a_control_that_is_the_later_run_gives_no_verdict(tmp_path):
    report = compare(tmp_path, {"n": 1}, {"n": 2})
    again = flagdiff.compare(tmp_path / "off.har", tmp_path / "on.har", control=tmp_path / "on.har")
    assert (report.verdict, again.verdict) == ("fail", "error")


@pytest.mark.parametrize(("path", "found"), [("/source/0f/a.png", []), ("/preview/0f/a.png", ["url value_changed"])])
def test_a_control_frees_only_the_part_of_a_path_that_moves(tmp_path, path, found):
    report = compare(tmp_path, {"url": "/source/16/a.png"}, {"url": path}, control={"url": "/source/b5/a.png"})
    assert blocking(report) == found


def test_a_checksum_that_both_runs_hold_elsewhere_is_data(tmp_path):
    off, on = ([call("GET /a", {"sum": f"sha256:{H1}"}), call("GET /b", {"sum": f"sha256:{one}"})] for one in (H1, H2))
    assert blocking(compare(tmp_path, off, on)) == ["sum value_changed"]


def team(name, answer):
    return [call("POST /teams", "", status=204, send={"name": name}), call("GET /teams", answer(name))]


@pytest.mark.parametrize(
    ("old", "control", "new", "passes"),
    [
        ("/teams?of={}&offset=2", "/teams?of={}&offset=2", "/teams?of={}&offset=3", False),
        ("lacks read,write,admin: {}", "lacks admin,read,write: {}", "lacks write,admin,read: {}", True),
        ("lacks read,write,admin: {}", "lacks admin,read,write: {}", "lacks write,admin: {}", False),
        ("node 12 serves {}", "node 31 serves {}", "node 17 serves {}", True),
        ("node 12 serves {}", "node 31 serves {}", "node 17 serves nobody", False),
    ],
)
def test_a_made_up_name_within_a_text_shows_no_variation(tmp_path, old, control, new, passes):
    off, again, on = (
        team(f"crew-{code[:8]}", lambda name, text=text: {"note": text.format(name)})
        for code, text in ((H1, old), (H2, control), (H3, new))
    )
    assert (not blocking(compare(tmp_path, off, on, control=again))) == passes


def test_other_items_in_the_control_excuse_no_shorter_list(tmp_path):
    off, again = (team(code[:12], lambda name, code=code: {"members": [code[12:], name]}) for code in (H1, H2))
    on = team(H3[:12], lambda name: {"members": [name]})
    assert blocking(compare(tmp_path, off, on, control=again)) == ["members item_removed"]


def test_a_random_text_keeps_the_length_that_the_control_has_too(tmp_path):
    off, again, on = "KrvoVousnA5PPN74xWpWwcjX", "EErdxMEnoMzYLpiNqgSnuzJA", "9zFiavowwMwtuS6RDhuTH9fe"
    assert blocking(compare(tmp_path, {"v": off}, {"v": on}, control={"v": again})) == []
    assert blocking(compare(tmp_path, {"v": off}, {"v": on + "cfd6da01"}, control={"v": again})) == ["v value_changed"]


@pytest.mark.parametrize(("short", "found"), [("I6ZQANO", []), ("K4TRWMA", ["by value_changed"])])
def test_a_short_id_is_cut_from_a_generated_one(tmp_path, short, found):
    off, on = {"id": "6YNAXUKJLWOW32PUOPLTN", "by": "6YNAXUK"}, {"id": "I6ZQANOSFWACXHBKBRZBF", "by": short}
    assert blocking(compare(tmp_path, off, on)) == found


@pytest.mark.parametrize(("error", "found"), [(None, []), ("refused", ["listeners.{id}.error null_flip"])])
def test_a_map_keyed_by_a_free_port_is_compared_within(tmp_path, error, found):
    off, on = (
        {"listeners": {f"tcp://127.0.0.1:{port}": {"error": held}}} for port, held in ((34131, None), (39783, error))
    )
    assert blocking(compare(tmp_path, off, on)) == found


@pytest.mark.parametrize(("page", "passes"), [(1, True), (2, False)])
def test_a_short_word_after_its_name_is_part_of_the_frame(tmp_path, page, passes):
    off, again, on = ({"url": f"/{node}/pool/main/issues/{at}"} for node, at in (("ash", 1), ("elm", 1), ("oak", page)))
    assert (not blocking(compare(tmp_path, off, on, control=again))) == passes


@pytest.mark.parametrize(("control", "passes"), [([1310, 1351, 1392, 1440], True), ([1012, 1047, 1093, 1128], False)])
def test_a_counter_counts_on_from_run_to_run(tmp_path, control, passes):
    """An offset is no change where the control lies at one too."""
    off, again, on = (
        [call(f"GET /stats?n={at}", {"served": n}) for at, n in enumerate(side)]
        for side in ([1010, 1050, 1090, 1130], control, [1160, 1200, 1240, 1280])
    )
    assert (not blocking(compare(tmp_path, off, on, control=again))) == passes


@pytest.mark.parametrize(("method", "varies"), [("PROPFIND", True), ("REPORT", True), ("PUT", False)])
def test_the_safe_methods_of_webdav_are_reads(tmp_path, method, varies):
    off, on = (reads(*side, request=f"{method} /thing") for side in ([3, 9, 4], [8, 2, 7]))
    assert (not blocking(compare(tmp_path, off, on))) == varies


def test_reads_that_ask_for_different_forms_do_not_repeat_one_another(tmp_path):
    off, on = (
        [
            call("GET /greeting", {"v": word}, send_headers={"Accept-Language": tongue})
            for tongue, word in zip(("en", "fr", "de"), side, strict=True)
        ]
        for side in (["hello", "salut", "hallo"], ["howdy", "coucou", "servus"])
    )
    assert blocking(compare(tmp_path, off, on)) == ["v value_changed"] * 3


def test_an_answer_names_what_its_own_call_named(tmp_path):
    off, on = (
        [call("POST /blobs", {"id": H1 if asked == H1 else H2}), call(f"GET /blobs/{asked}", {"id": told})]
        for asked, told in ((H1, H1), (H3, H2))
    )
    assert blocking(compare(tmp_path, off, on)) == ["id reference_changed"]


@pytest.mark.parametrize(("on", "passes"), [("west west east east", True), ("east north east west", False)])
def test_a_value_that_identical_reads_take_by_turns(tmp_path, on, passes):
    report = compare(tmp_path, reads("east", "west", "east", "west"), reads(*on.split()))
    assert (not blocking(report)) == passes


@pytest.mark.parametrize(
    ("on", "passes"), [([44, 81, 19, 66, 35], True), ([57, 92, 38, 80, 52], False), ([21, 58, 2, 47, 11], False)]
)
def test_an_offset_shows_through_the_wavering_of_each_gauge(tmp_path, on, passes):
    def gauges(levels):
        return [call(f"GET /tanks/{n}", {"level": level}) for n, level in enumerate(levels)]

    report = compare(tmp_path, gauges([40, 77, 22, 63, 31]), gauges(on), control=gauges([43, 75, 20, 67, 32]))
    assert (not blocking(report)) == passes


def test_a_job_that_came_back_to_rest_once_must_end_there(tmp_path):
    report = compare(tmp_path, reads("idle", "busy", "idle"), reads("idle", "busy", "busy"))
    assert blocking(report) == ["v value_changed"]
