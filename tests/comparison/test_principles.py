"""The principles, on seeded suites of a small shop."""

import random
import uuid
from datetime import timedelta

import pytest
from support import SIDES, blocking, call, compare, write_har

import flagdiff

DRAWS = {
    "uuid": lambda chance, _: str(uuid.UUID(int=chance.getrandbits(128), version=4)),
    "prefixed": lambda chance, _: "ord_" + "".join(chance.choices("abcdefghijkmnpqrstuvwxyzABCDEFGH23456789", k=14)),
    "serial": lambda _, number: number,
}


def shop(seed, side, draw, renaming=0, bugs=(), tests=6):
    """Each test makes an order and reads it; the last lists them all. `renaming` draws other generated values."""
    data, chance = random.Random(seed), random.Random(f"{seed} {side} {renaming}")
    first, found, orders = chance.randrange(100, 900), {}, []
    for number in range(tests):
        name, now = f"buyer{chance.getrandbits(40):x}", SIDES[side][0] + timedelta(milliseconds=chance.randrange(15))
        order = {"id": DRAWS[draw](chance, first + number), "buyer": name, "total": data.randrange(100, 999)}
        orders.append(order := order | {"at": now.isoformat(timespec="milliseconds")})
        shown = order | {"total": order["total"] + (number in bugs), "link": f"/orders/{order['id']}"}
        found[f"test-{number}"] = [
            call("POST /orders", order, send={"buyer": name}, status=201),
            call(f"GET /orders/{order['id']}", shown),
        ]
    return found | {"list": [call("GET /ping", {}), call("GET /orders", sorted(orders, key=lambda one: one["buyer"]))]}


def written(folder, side, tests):
    for test, calls in tests.items():
        write_har(folder / f"{test}.har", calls, side)
    return folder


def told(report):
    return [(one.id, one.test, one.field, one.kind, one.pins) for one in report.findings]


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("seed", range(6))
def test_renaming_generated_values_one_to_one_changes_no_finding(tmp_path, seed, draw):
    bugs = random.Random(seed).sample(range(6), seed % 3)
    reports = [
        flagdiff.compare(
            written(tmp_path / f"off{renaming}", "off", shop(seed, "off", draw, renaming)),
            written(tmp_path / f"on{renaming}", "on", shop(seed, "on", draw, renaming, bugs)),
        )
        for renaming in range(3)
    ]
    assert blocking(reports[0]) == ["total value_changed"] * len(bugs)
    assert told(reports[0]) == told(reports[1]) == told(reports[2])


@pytest.mark.parametrize("seed", range(30))
def test_a_control_never_excuses_a_value_that_it_holds_steady_in_every_test(tmp_path, seed):
    chance = random.Random(seed)
    draw = chance.choice(
        [
            lambda: chance.randrange(10**6),
            lambda: f"{chance.getrandbits(128):032x}",
            lambda: str(uuid.UUID(int=chance.getrandbits(128), version=4)),
            lambda: f"node {chance.randrange(10**6)} is up",
        ]
    )
    steady, wrong = draw(), draw()

    def run(side, value):
        rows = [[{"name": name, "value": value if name == "c" else draw()} for name in "abcd"] for _ in range(3)]
        return written(tmp_path / side, side, {f"t{at}": [call("GET /stats", some)] for at, some in enumerate(rows)})

    report = flagdiff.compare(run("off", steady), run("on", wrong), control=run("control", steady))
    assert sum(one.blocking and any(example.after == wrong for example in one.examples) for one in report.findings) == 3


@pytest.mark.parametrize("seed", range(2))
def test_order_workers_and_artifacts_change_nothing(tmp_path, seed):
    runs = {side: shop(seed, side, "serial", bugs=[3, 40] * (side == "on"), tests=64) for side in SIDES}
    whole = {side: written(tmp_path / side, side, tests) for side, tests in runs.items()}
    reports = [flagdiff.compare(whole["off"], whole["on"], control=whole["control"], jobs=jobs) for jobs in (1, 2)]
    assert reports[0] == reports[1]

    split = {}
    for side, tests in runs.items():
        names = random.Random(side).sample(list(tests), len(tests))
        split[side] = (
            side,
            [written(tmp_path / f"{side}{at}", side, {one: tests[one] for one in names[at::3]}) for at in range(3)],
        )
    report = flagdiff.compare(split["off"], split["on"], control=split["control"])
    assert (told(report), report.comparisons[0].noise) == (told(reports[0]), reports[0].comparisons[0].noise)

    titles = dict(zip(runs["off"], random.Random(seed).sample(list(runs["off"]), 65), strict=True))
    shuffled = {
        side: written(tmp_path / "x" / side, side, {titles[test]: calls for test, calls in tests.items()})
        for side, tests in runs.items()
    }
    report = flagdiff.compare(shuffled["off"], shuffled["on"], control=shuffled["control"])
    assert sorted(one.test for one in report.findings) == sorted(titles[one.test] for one in reports[0].findings)
    assert report.comparisons[0].noise == reports[0].comparisons[0].noise


def test_noise_says_its_evidence_and_what_is_only_assumed(tmp_path):
    def flow(seed):
        chance = random.Random(seed)
        made, trace = (DRAWS["uuid"](chance, 0) for _ in range(2))
        return [call("POST /orders", {"id": made}, status=201), call(f"GET /orders/{made}", {"trace": trace})]

    found = [(one.field, one.evidence, one.assumed) for one in compare(tmp_path, flow(1), flow(2)).comparisons[0].noise]
    assert found == [("id", "created by POST /orders, then requested", False), ("trace", "looks generated", True)]
    assert not any(one.assumed for one in compare(tmp_path, flow(1), flow(2), control=flow(3)).comparisons[0].noise)


@pytest.mark.parametrize(
    ("off", "control", "on", "found"),
    [
        (10.5, 10.7, 10.9, []),
        (10.5, 10.7, 1050, ["v magnitude"]),
        ("paid 42.00, by Maria", "paid 42.00, by Piotr", "paid 42.00, by Jonas", []),
        ("paid 42.00, by Maria", "paid 42.00, by Piotr", "paid 0.00, by Jonas", ["v value_changed"]),
        ("tea-time-oak", "tea-time-elm", "tea-time", ["v value_changed"]),
        ("one of a, b, c", "one of c, a, b", "one of b, c, a", []),
        ("one of a, b, c", "one of c, a, b", "one of b, c, d", ["v value_changed"]),
        (list(range(30)), list(range(29)), [], ["v item_removed"]),
    ],
)
def test_a_control_excuses_only_what_it_showed(tmp_path, off, control, on, found):
    assert blocking(compare(tmp_path, {"v": off}, {"v": on}, control={"v": control})) == found


def test_a_flaky_status_excuses_a_like_frequency(tmp_path):
    def failing(*some):
        return [call(f"GET /items/{n}", {}, status=500 if n in some else 200) for n in range(5)]

    assert blocking(compare(tmp_path, failing(), failing(1), control=failing(3))) == []
    assert blocking(compare(tmp_path, failing(), failing(0, 1, 2, 3, 4), control=failing(3))) == [
        ":status status_changed"
    ]


@pytest.mark.parametrize(
    ("made", "found"), [((52, 52), []), ((52, 53), ["id reference_changed"]), ((41, 42), ["id reference_changed"])]
)
def test_a_retry_that_charges_twice(tmp_path, made, found):
    off, on = ([call("POST /charges", {"id": one}, status=201) for one in some] for some in ((41, 41), made))
    assert blocking(compare(tmp_path, off, on)) == found


def test_a_long_number_that_flowed_must_come_back_exactly(tmp_path):
    def flow(lease, shown):
        return [call("POST /leases", {"ID": lease}), call("POST /keys", {"lease": shown}, send={"lease": lease})]

    x, y, z = "7880352333041978148", "8025311946059409444", "6922170618302913828"
    assert blocking(compare(tmp_path, flow(x, x), flow(y, y[:-3] + "000"), control=flow(z, z))) == [
        "lease reference_changed"
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_page_of_a_list_that_is_sorted_by_a_random_id(tmp_path, seed):
    def flow(side):
        chance = random.Random(f"{seed} {side}")
        made = [{"id": DRAWS["uuid"](chance, 0), "title": f"note {n}"} for n in range(9)]
        page = call("GET /notes?limit=4", sorted(made, key=lambda one: one["id"])[:4])
        return [*(call("POST /notes", one, send={"title": one["title"]}, status=201) for one in made), page]

    assert blocking(compare(tmp_path, flow("off"), flow("on"))) == []


@pytest.mark.parametrize(("on", "blocks"), [("acbd", False), ("bacd", True)])
def test_only_rows_that_tie_in_the_sort_key_may_swap(tmp_path, on, blocks):
    off, on = ([{"name": name, "rank": {"a": 1, "d": 3}.get(name, 2)} for name in order] for order in ("abcd", on))
    assert [(one.kind, one.blocking) for one in compare(tmp_path, off, on).findings] == [("order_changed", blocks)]


@pytest.mark.parametrize(("answer", "found"), [("cab", []), ("abc", ["tags order_changed"])])
def test_a_set_comes_back_in_the_order_in_which_it_was_sent(tmp_path, answer, found):
    off, on = (
        [call("PUT /tags", {"tags": list(back)}, send={"tags": list(sent)})]
        for sent, back in (("bca", "bca"), ("cab", answer))
    )
    assert blocking(compare(tmp_path, off, on)) == found


def test_a_header_that_every_response_gained_is_one_notice(tmp_path):
    off, on = ([call(f"GET /{path}", {}, headers=headers) for path in "abcd"] for headers in ({}, {"X-Edge": "1"}))
    assert [(row.blocking, row.routes) for row in compare(tmp_path, off, on).comparisons[0].causes] == [(False, 4)]
    assert blocking(compare(tmp_path, off, [on[0], *off[1:]])) == [":header.x-edge header_changed"]


@pytest.mark.parametrize(("sent", "got"), [(("Hart Ltd", "Okafor", "Silva"), "Unnamed"), ((14, 37, 22), 38)])
def test_a_control_that_echoes_frees_no_wrong_echo(tmp_path, sent, got):
    off, on, control = (
        [call("POST /a", {"v": back}, send={"v": value})]
        for value, back in zip(sent, (sent[0], got, sent[2]), strict=True)
    )
    assert blocking(compare(tmp_path, off, on, control=control)) == ["v value_changed"]


def grove(seed, cut):
    """Six trees, and two pages of them in the order of their random ids."""
    chance = random.Random(seed)
    trees = [{"id": DRAWS["uuid"](chance, 0), "name": name} for name in ("ash", "elm", "fir", "oak", "yew", "box")]
    rows = sorted(trees, key=lambda tree: tree["id"])
    made = [call("POST /trees", tree, send={"name": tree["name"]}, status=201) for tree in trees]
    return made + [
        call(f"GET /trees?limit=3&page={number}", {"rows": [rows[at] for at in page], "last": rows[page[-1]]["id"]})
        for number, page in enumerate(cut)
    ]


@pytest.mark.parametrize("with_control", [False, True])
@pytest.mark.parametrize(
    ("cut", "verdict"),
    [
        ([(0, 1, 2), (3, 4, 5)], "pass"),
        ([(0, 1, 2), (0, 1, 2)], "fail"),
        ([(0, 1, 1), (3, 4, 5)], "fail"),
        ([(0, 1), (3, 4, 5)], "fail"),
    ],
)
def test_a_page_of_a_random_order_is_still_a_page(tmp_path, cut, verdict, with_control):
    whole = [(0, 1, 2), (3, 4, 5)]
    control = grove(3, whole) if with_control else None
    assert compare(tmp_path, grove(1, whole), grove(2, cut), control=control).verdict == verdict


@pytest.mark.parametrize(("shift", "verdict"), [(0, "pass"), (10, "fail")])
def test_a_reading_that_wavers_keeps_its_level(tmp_path, shift, verdict):
    off, on = (
        [call(body={"temp": round(level + more, 1)}) for level in levels]
        for levels, more in (((20.1, 21.4, 19.8, 20.9, 20.3), 0), ((20.6, 19.9, 21.2, 20.1, 20.8), shift))
    )
    assert compare(tmp_path, off, on).verdict == verdict


@pytest.mark.parametrize(("age", "verdict"), [(0, "pass"), (240, "fail")])
def test_what_a_call_creates_is_new(tmp_path, age, verdict):
    off, on = (
        [call("POST /a", {"created": (SIDES[side][0] - timedelta(seconds=old)).isoformat()}, status=201)]
        for side, old in (("off", 0), ("on", age))
    )
    assert compare(tmp_path, off, on).verdict == verdict


def test_logins_that_had_their_own_sessions_do_not_share_one(tmp_path):
    for side, seeds in (("off", (1, 2, 3)), ("on", (4, 4, 4))):
        sessions = [DRAWS["uuid"](random.Random(seed), 0) for seed in seeds]
        tests = {f"t{n}": [call("POST /login", {"session": one}, send={"n": n})] for n, one in enumerate(sessions)}
        written(tmp_path / side, side, tests)
    assert set(blocking(flagdiff.compare(tmp_path / "off", tmp_path / "on"))) == {"session reference_changed"}


def test_references_are_followed_from_numbers_to_uuids(tmp_path):
    def flow(first, second, shown):
        made = [call("POST /a", {"id": one}, send={"n": n}, status=201) for n, one in enumerate((first, second))]
        return [*made, call(f"GET /a/{first}", {"id": shown})]

    one, two = (DRAWS["uuid"](random.Random(seed), 0) for seed in (1, 2))
    assert "id reference_changed" not in blocking(compare(tmp_path, flow(310, 311, 310), flow(one, two, one)))
    assert "id reference_changed" in blocking(compare(tmp_path, flow(310, 311, 310), flow(one, two, two)))
