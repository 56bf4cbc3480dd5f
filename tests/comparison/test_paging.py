"""Lists that are sorted and cut into pages. Each case has a faithful later run, and one with a bug."""

import random
import uuid

import pytest
from support import blocking, call, compare

BOATS = ("ketch", "sloop", "yawl", "cutter", "dinghy", "skiff", "barque", "junk")


def harbour(seed, step=4, sunk=""):
    chance = random.Random(seed)
    boats = [{"id": str(uuid.UUID(int=chance.getrandbits(128))), "kind": kind, "afloat": True} for kind in BOATS]
    calls = [call("POST /boats", boat, status=201, send={"kind": boat["kind"]}) for boat in boats]
    listed = [boat | {"afloat": boat["kind"] != sunk} for boat in sorted(boats, key=lambda boat: boat["id"])]
    return calls + [call(f"GET /boats?limit=4&page={n}", listed[n * step :][:4]) for n in (0, 1)]


@pytest.mark.parametrize("control", [None, harbour(3)])
def test_a_row_is_compared_on_whichever_page_it_lands(tmp_path, control):
    assert not blocking(compare(tmp_path, harbour(1), harbour(2), control=control))
    for kind in BOATS:
        found = blocking(compare(tmp_path, harbour(1), harbour(2, sunk=kind), control=control))
        assert found == ["[].afloat value_changed"], kind


@pytest.mark.parametrize("control", [None, harbour(3)])
def test_pages_by_a_random_id_may_not_overlap(tmp_path, control):
    assert ":body item_added" in blocking(compare(tmp_path, harbour(1), harbour(2, step=3), control=control))


def albums(titles, key):
    made = [{"title": title, "shelf": n} for n, title in enumerate(titles.split())]
    listed = sorted(made, key=lambda album: key(album["title"]))
    return [*(call("POST /albums", one, status=201, send=one) for one in made), call("GET /albums?sort=title", listed)]


@pytest.mark.parametrize("control", [None, albums("Quince pear Rowan olive", str.lower)])
@pytest.mark.parametrize(("key", "passes"), [(str.lower, True), (str, False), (len, False)])
def test_made_up_names_stay_sorted_whatever_their_case(tmp_path, control, key, passes):
    off, on = albums("delta Alpha Echo bravo", str.lower), albums("Zulu mike kilo Lima", key)
    assert (not blocking(compare(tmp_path, off, on, control=control))) == passes


@pytest.mark.parametrize(("asked", "passes"), [("gate", True), ("gate,departs", False)])
def test_rows_tie_only_in_all_the_columns_that_were_asked_for(tmp_path, asked, passes):
    def flights(*names):
        rows = {"AF1": (1, 540), "BA2": (1, 610), "KL3": (2, 500), "LH4": (3, 480)}
        listed = [{"name": name, "gate": rows[name][0], "departs": rows[name][1]} for name in names]
        return [call(f"GET /flights?sort={asked}", listed)]

    report = compare(tmp_path, flights("AF1", "BA2", "KL3", "LH4"), flights("BA2", "AF1", "KL3", "LH4"))
    assert [(one.kind, one.blocking) for one in report.findings] == [("order_changed", not passes)]


def test_a_column_of_the_same_name_further_down_is_no_sort_key(tmp_path):
    def pets(*owners):
        rows = [
            {"name": name, "owner": {"name": owner}} for name, owner in zip(("Bo", "Bo", "Rex"), owners, strict=True)
        ]
        return [call("GET /pets?sort=name", rows)]

    assert not blocking(compare(tmp_path, pets("ida", "jon", "kai"), pets("jon", "ida", "kai")))


@pytest.mark.parametrize(("on", "passes"), [("a b e", True), ("a b b", False)])
def test_a_list_whose_members_move_by_themselves_holds_none_twice(tmp_path, on, passes):
    def online(names):
        return [{"id": name, "name": name * 3} for name in names.split()]

    assert (not blocking(compare(tmp_path, online("a b c"), online(on), control=online("a b d")))) == passes


@pytest.mark.parametrize(("method", "step"), [("POST", 4), ("GET", 3)])
def test_the_second_page_may_not_be_the_first_again_however_the_pages_were_cut(tmp_path, method, step):
    def browsed(seed, step):
        return [
            one | {"request": one["request"].replace("GET /boats", f"{method} /fleet")} for one in harbour(seed, step)
        ]

    assert not blocking(compare(tmp_path, browsed(1, step), browsed(2, step)))
    assert ":body item_added" in blocking(compare(tmp_path, browsed(1, step), browsed(2, 0)))


@pytest.mark.parametrize(("other", "passes"), [("2020-02-0{}", True), ("2020-01-05T08:00:00.{}17Z", False)])
def test_rows_that_a_finer_time_puts_in_order_do_not_tie(tmp_path, other, passes):
    rows = [
        {"name": name, "imported": "2020-01-05T08:00:00Z", "other": other.format(n + 1)}
        for n, name in enumerate(("oak", "ash"))
    ]
    assert (not blocking(compare(tmp_path, rows, rows[::-1]))) == passes


def talks(seed, longer=None, last=4):
    """Rows without an id, that differ in little but their codes. The last page has one."""
    chance = random.Random(seed)
    made = [
        {
            "code": "".join(chance.choices("BCDFGHJKLMNPQ3789", k=6)),
            "key": chance.randbytes(12).hex(),
            "title": f"Talk {n}",
        }
        | {"minutes": 5, "room": "main", "open": True}
        for n in range(5)
    ]
    listed = sorted((row | {"minutes": 5 + (n == longer)} for n, row in enumerate(made)), key=lambda row: row["code"])
    pages = [listed[:2], listed[2:4], [listed[last]]]
    calls = [call("POST /talks", row, status=201, send={"title": row["title"]}) for row in made]
    return calls + [call(f"GET /talks?limit=2&page={n}", page) for n, page in enumerate(pages)]


@pytest.mark.parametrize("controlled", [False, True])
@pytest.mark.parametrize("seed", range(0, 18, 3))
def test_short_pages_by_a_random_code_are_judged_end_to_end(tmp_path, seed, controlled):
    off, control = talks(seed), talks(seed + 1) if controlled else None
    assert blocking(compare(tmp_path, off, talks(seed + 2), control=control)) == []
    assert "[].minutes value_changed" in blocking(compare(tmp_path, off, talks(seed + 2, seed % 5), control=control))


@pytest.mark.parametrize("seed", range(0, 18, 3))
def test_the_last_page_may_not_show_an_earlier_row_again(tmp_path, seed):
    off = talks(seed)
    repeats = [talks(seed + 2, last=at) for at in (2, 3)]
    on = next(calls for calls in repeats if calls[-1]["body"][0]["title"] != off[-1]["body"][0]["title"])
    assert blocking(compare(tmp_path, off, on))


def test_a_name_that_all_rows_share_does_not_say_which_is_which(tmp_path):
    def owned(seed):
        owner = {"email": f"u{random.Random(seed).getrandbits(40):x}@shop.test"}
        pages = [one | {"body": [owner | row for row in one["body"]]} for one in talks(seed)[5:]]
        return [call("POST /users", {}, send=owner), *talks(seed)[:5], *pages]

    assert blocking(compare(tmp_path, owned(3), owned(5))) == []


def test_two_searches_are_no_pages_of_one_list(tmp_path):
    def searched(seed, found):
        chance = random.Random(seed)
        notes = [{"id": f"{n}" + str(uuid.UUID(int=chance.getrandbits(128)))[1:], "rank": n} for n in range(1, 9)]
        made = [call("POST /notes", note, status=201, send={"rank": note["rank"]}) for note in notes]
        return made + [call(f"GET /notes?limit=1&q={q}", [notes[at]]) for q, at in zip("abcd", found, strict=True)]

    assert blocking(compare(tmp_path, searched(1, range(4)), searched(2, range(4, 8))))


def test_many_rows_of_one_transaction_keep_the_order_of_their_dates(tmp_path):
    rows = [{"made": "2020-01-05T08:00:00.417Z", "due": f"2020-02-0{n}"} for n in range(1, 6)]
    assert blocking(compare(tmp_path, rows, rows[::-1])) == [":body order_changed"]
