"""Lining up lists."""

import random
import uuid

import pytest
from support import blocking, call, compare, noise


def rows(names, seed=0, **changed):
    chance = random.Random(seed)
    return {
        "rows": [
            {
                "id": str(uuid.UUID(int=chance.getrandbits(128))),
                "name": name,
                "size": changed.get(name, len(name)),
                "live": True,
            }
            for name in names.split()
        ]
    }


@pytest.mark.parametrize(
    ("on", "expected"),
    [
        (rows("ash birch cedar elm", 1), []),
        (rows("yew ash birch cedar elm", 1), ["rows item_added"]),
        (rows("ash cedar elm", 1), ["rows item_removed"]),
        (rows("birch cedar elm willow", 1), ["rows item_added", "rows item_removed"]),
        (rows("ash sycamore cedar elm", 1), ["rows item_added", "rows item_removed"]),
        (rows("ash larch cedar elm", 1), ["rows[].name value_changed"]),
        (rows("birch ash cedar elm", 1), ["rows order_changed"]),
        (rows("elm ash birch cedar", 1, cedar=6), ["rows order_changed", "rows[].size value_changed"]),
        (rows("ash birch cedar elm", 1, ash=5, birch=3), ["rows[].size value_changed"]),
        (rows("ash birch birch cedar elm", 1), ["rows item_added"]),
        ({"rows": []}, ["rows item_removed"]),
    ],
)
def test_objects_with_new_ids(tmp_path, on, expected):
    assert blocking(compare(tmp_path, rows("ash birch cedar elm"), on)) == expected


@pytest.mark.parametrize(
    ("off", "on", "expected"),
    [
        ([1, 2, 3], [1, 2, 4], ["v[] value_changed"]),
        ([0, 0, 1, 0], [0, 1, 1, 0], ["v[] magnitude"]),
        ([1, 2, 3], [3, 2, 1], ["v order_changed"]),
        (["x", "y", "x"], ["y", "x"], ["v item_removed"]),
        (["x"], ["x", "x"], ["v item_added"]),
        (["x", "y"], ["x", "z", "w"], ["v item_added", "v item_removed"]),
        (["x", "y"], ["z", "w"], ["v[] value_changed"]),
        ([1.1, 2.2], [0.5, 1.1000001, 2.2000001], ["v item_added"]),
        ([[1, 2], [3, 4]], [[1, 2], [4, 3]], ["v[] order_changed"]),
        ([[1, "a"], [2, "b"]], [[0, "z"], [1, "a"], [2, "b"]], ["v item_added"]),
        ([1, None, "a"], [1, "a"], ["v item_removed"]),
        ([{}], [{}, {}], ["v item_added"]),
    ],
)
def test_plain_values(tmp_path, off, on, expected):
    assert blocking(compare(tmp_path, {"v": off}, {"v": on})) == expected


def test_a_list_as_the_body(tmp_path):
    assert blocking(compare(tmp_path, [1, 2], [1])) == [":body item_removed"]


def test_an_insertion_that_renumbers_the_rest(tmp_path):
    off, on = ({"v": [{"rank": at, "team": team} for at, team in enumerate(teams, 1)]} for teams in ("abc", "zabc"))
    assert blocking(compare(tmp_path, off, on)) == ["v item_added", "v[].rank value_changed"]


def test_an_insertion_where_another_field_changed_in_every_item(tmp_path):
    off = {"v": [{"sku": sku, "cost": n} for n, sku in enumerate("abcdef", 11)]}
    on = {"v": [{"sku": "z", "cost": 900}, *({"sku": sku, "cost": n * 100} for n, sku in enumerate("abcdef", 11))]}
    assert blocking(compare(tmp_path, off, on)) == ["v item_added", "v[].cost magnitude"]


def test_bare_ids_are_told_apart_by_the_rest_of_the_test(tmp_path):
    def flow(seed, order):
        found = rows("ash birch cedar elm", seed)
        return [call("GET /ids", {"ids": [found["rows"][at]["id"] for at in order]}), call("GET /trees", found)]

    assert blocking(compare(tmp_path, flow(0, [0, 1, 2, 3]), flow(1, [0, 1, 2, 3]))) == []
    assert blocking(compare(tmp_path, flow(0, [0, 1, 2, 3]), flow(1, [1, 0, 2, 3]))) == ["ids order_changed"]


def test_links_to_created_things_line_up(tmp_path):
    def flow(port, first):
        made = [call("POST /books", {"id": first + n}, send={"n": n}, status=201) for n in range(3)]
        return [*made, call("GET /shelf", {"books": [f"http://localhost:{port}/books/{first + n}/" for n in range(3)]})]

    assert blocking(compare(tmp_path, flow(7001, 11), flow(7002, 12))) == []


def test_a_list_sorted_by_its_generated_ids(tmp_path):
    off, on = (
        {"rows": sorted(rows("ash birch cedar elm fir", seed)["rows"], key=lambda row: row["id"])} for seed in (0, 1)
    )
    report = compare(tmp_path, off, on)
    assert (blocking(report), noise(report)["rows"]) == ([], "id")


def test_an_order_that_moves_within_a_run_means_nothing(tmp_path):
    def reads(*orders, between=()):
        first, second = (call(body={"v": list(order)}) for order in orders)
        return [first, *between, second]

    report = compare(tmp_path, reads("abc", "cab"), reads("bca", "bac"))
    assert (blocking(report), noise(report)) == ([], {"v": "varies"})
    write = [call("POST /sort", "", status=204)]
    assert blocking(compare(tmp_path, reads("abc", "cab", between=write), reads("bca", "bac", between=write))) == [
        "v order_changed"
    ]


@pytest.mark.parametrize("item", [lambda n: {"sku": f"s{n}", "n": n % 7}, lambda n: n, lambda n: n * n % 11])
def test_long_lists(tmp_path, item):
    off = [item(n) for n in range(5000)]
    on = [*off[:100], *off[101:4000], item(9999), *off[4000:]]
    report = compare(tmp_path, {"v": off}, {"v": on})
    assert [(finding.kind, finding.count) for finding in report.findings] == [("item_removed", 1), ("item_added", 1)]


def test_a_made_up_prefix_that_all_rows_share_frees_no_page(tmp_path):
    def page(team, *names):
        made = [call("POST /repos", {}, send={"name": f"team-{team}-{name}"}) for name in ("api", "Web", "docs")]
        return [*made, call("GET /repos?limit=2&sort=name", [{"name": f"team-{team}-{name}"} for name in names])]

    assert blocking(compare(tmp_path, page("659ee2a2", "Web", "api"), page("ed87c3ea", "api", "docs")))


def test_a_column_of_two_values_is_no_sort_key(tmp_path):
    off, on = (
        [{"name": "owners", "may": "write"}, *({"name": name, "may": "read"} for name in names)]
        for names in (("UX", "bugs"), ("bugs", "UX"))
    )
    assert blocking(compare(tmp_path, off, on)) == [":body order_changed"]
