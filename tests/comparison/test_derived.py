"""Values that a server makes of a generated one. Each suite has a faithful later run, and one with a bug."""

import base64
import json
import random
import uuid
from datetime import timedelta

import pytest
from support import SIDES, blocking, call, compare, write_har

import flagdiff


def found(folder, suite, *bug, controlled):
    """The suite takes a run's first serial number, its generator and its start. Only the later run gets `bug`."""
    off, control, on = (
        suite(serial, random.Random(side), SIDES[side][0], *bug * (side == "on"))
        for serial, side in ((317, "off"), (352, "control"), (409, "on"))
    )
    return blocking(compare(folder, off, on, control=control if controlled else None))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def keyed_path(n, _, __, ahead=0):
    made = [call("POST /svc/Rooms", {"Id": n + at}, status=201, send={"Floor": at}) for at in (0, 1)]
    return [*made, call(f"GET /svc/Rooms({n})", {"Id": n + ahead})]


def custom_method(n, _, __, state="stopped"):
    return [call("POST /jobs", {"id": n}, status=201), call(f"POST /jobs/{n}:cancel", {"state": state})]


def padded(n, _, __, width=6):
    return [call("POST /receipts", {"id": n, "code": f"R-{n:0{width}}"}, status=201)]


def numbered(n, _, __, ahead=0):
    made = {"id": 9000 + 3 * n, "ticket_number": n}
    return [call("POST /tickets.json", made, status=201), call("GET /latest", made | {"ticket_number": n + ahead})]


def document(n, _, __, prefix="PO"):
    return [call("POST /purchases", {"number": f"{prefix}-2026-{n:05}"}, status=201)]


def form(n, _, __, page="accounts"):
    posted = call("POST /accounts", status=303, send={"plan": "team"}, headers={"Location": f"/{page}/{n}"})
    return [posted, call(f"GET /accounts/{n}", {"link": f"/accounts/{n}/edit"})]


def moved(n, _, __, to=1):
    boards = [call("POST /boards", {"id": n + at}, status=201, send={"rank": at}) for at in (0, 1)]
    note = call("POST /notes", {"id": max(n, 318)}, status=201)  # the second board's in `off`, and the first's later
    return [*boards, note, call("PATCH /note", {"board_id": n + to}, send={"board_id": n + 1})]


def stored(_, chance, __, extension=".txt"):
    name = f"notes_{base64.b32encode(chance.randbytes(5)).decode()}{extension}"
    return [call("POST /files", {"at": f"/media/{name}"}, status=201), call(f"GET /media/{name}", "Hello")]


def versioned(_, chance, __, again=0):
    tags = [f'"{chance.randbytes(16).hex()}"' for _ in range(2)]
    return [call("GET /page", {"etag": tags[0]}), call("GET /page/meta", {"etag": tags[again]})]


def connection(n, _, start, last=1):
    nodes = [{"id": encoded(f"Note:{n + at}"), "rank": at} for at in (0, 1)]
    cursors = [encoded(json.dumps([(start + timedelta(seconds=at)).isoformat(), n + at])) for at in (0, 1)]
    edges = [{"cursor": cursor, "node": node} for cursor, node in zip(cursors, nodes, strict=True)]
    made = [call("POST /notes", node, send={"rank": node["rank"]}) for node in nodes]
    return [*made, call("GET /notes", {"edges": edges, "endCursor": cursors[last]})]


def hint(_, chance, __, end=slice(-4, None)):
    key = "live_" + base64.b32encode(chance.randbytes(20)).decode()
    return [call("POST /keys", {"key": key}, status=201), call("GET /keys", [{"shown": f"live_...{key[end]}"}])]


def elided(_, chance, __, other=False):
    keys = ["pub_" + chance.randbytes(24).hex() for _ in range(2)]
    return [call("POST /keys", {"key": keys[0], "shown": f"{keys[other][:7]}***{keys[other][-3:]}"}, status=201)]


def suffixed(n, chance, __, start=0):
    made = f"{n * 17}{n * 23}" + str(uuid.UUID(int=chance.getrandbits(128), version=4))[8:]
    return [call("POST /racks", {"id": made, "handle": f"rack_{made[start : start + 4]}"}, status=201)]


def card(_, chance, __, end=slice(-4, None)):
    number = str(chance.randrange(10**15, 10**16))
    return [call("POST /cards", {"last4": number[end]}, status=201, send={"number": number})]


@pytest.mark.parametrize("controlled", [False, True])
@pytest.mark.parametrize(
    ("suite", "bug", "field"),
    [
        (keyed_path, 1, "Id"),
        (custom_method, "running", "state"),
        (padded, 1, "code"),
        (padded, 8, "code"),
        (numbered, 1, "ticket_number"),
        (document, "SO", "number"),
        (form, "users", ":header.location"),
        (moved, 0, "board_id"),
        (stored, "", "at"),
        (versioned, 1, "etag"),
        (connection, 0, "endCursor"),
        (hint, slice(5, 9), "[].shown"),
        (elided, True, "shown"),
        (suffixed, 2, "handle"),
        (card, slice(4), "last4"),
    ],
)
def test_it_is_quiet_without_the_bug_and_blocks_with_it(tmp_path, suite, bug, field, controlled):
    assert found(tmp_path, suite, controlled=controlled) == []
    assert [one.split()[0] for one in found(tmp_path, suite, bug, controlled=controlled)] == [field]


@pytest.mark.parametrize(
    ("key", "off", "on"),
    [
        ("variant", "summer-collection-blue", "summer-collection-gray"),
        ("iban", "NL91ABNA0417164300", "NL91ABNA0417169999"),
        ("number", 120, 210),
        ("order_number", 2, 3),
        ("number", "XXXX-1111", "XXXX-4242"),
        ("number", "INV-2026-101", "INV-2027-101"),
        ("length", "PT3M59S", "PT4M0S"),
        ("closes", "17:59:59", "18:00:00"),
        ("label", "REV-0004", "REV-0009"),
    ],
)
def test_plain_data_in_a_new_entity_is_made_of_nothing(tmp_path, key, off, on):
    before, after = ([call("POST /orders", {"id": n, key: value}, status=201)] for n, value in ((4, off), (9, on)))
    assert blocking(compare(tmp_path, before, after)) == [f"{key} value_changed"]


def test_a_path_with_another_number_that_nothing_made_is_another_call(tmp_path):
    off, on = ([call(), call(f"GET /svc/Rooms({n})", {})] for n in (4, 5))
    assert blocking(compare(tmp_path, off, on)) == ["- endpoint_gone", "- endpoint_new"]


@pytest.mark.parametrize("starts", [(5210, 5244, 5301), (5, 6, 7)])
def test_a_counter_that_each_read_moves_may_count_on_from_run_to_run(tmp_path, starts):
    off, control, on = ([call(body={"views": start + n}) for n in range(3)] for start in starts)
    assert blocking(compare(tmp_path, off, on, control=control)) == []


def badges(seed, used):
    chance = random.Random(seed)
    serials = [f"BADGE{n:04}{chance.getrandbits(16):04X}" for n in range(5)]
    made = [call("POST /badges", {"serial": serial}, send={"n": n}) for n, serial in enumerate(serials)]
    return made + [call(f"GET /badges/{serial}", {}) for serial in serials[:used]]


def test_codes_that_requests_sent_speak_for_the_others_of_their_field(tmp_path):
    report = compare(tmp_path, badges(1, used=2), badges(2, used=2))
    assert blocking(report) == []
    assert any(one.assumed for one in report.comparisons[0].noise)


def test_codes_that_nothing_explains_are_one_unsure_change(tmp_path):
    for side in ("off", "on"):
        for n, made in enumerate(badges(side, used=0)):
            write_har(tmp_path / side / f"test{n}.har", [made], side)
    [row] = flagdiff.compare(tmp_path / "off", tmp_path / "on").comparisons[0].causes
    assert (row.blocking, row.risk, len(row.findings)) == (True, "unsure", 5)


def test_the_id_of_an_rpc_answer_is_no_new_entity(tmp_path):
    off, on = ([call("POST /rpc", {"jsonrpc": "2.0", "id": n, "result": True})] for n in (1, 2))
    assert blocking(compare(tmp_path, off, on)) == ["id value_changed"]


def test_a_control_does_not_free_a_code_from_its_other_sightings(tmp_path):
    def read_back(serial, again):
        return [call("POST /badges", {"serial": serial}), call("GET /badges/last", {"serial": again or serial})]

    off, control = read_back("BADGE0001A7F3", ""), read_back("BADGE000104C9", "")
    assert blocking(compare(tmp_path, off, read_back("BADGE00015E12", ""), control=control)) == []
    assert blocking(compare(tmp_path, off, read_back("BADGE00015E12", "BADGE0002B880"), control=control))


def test_hosts_that_answer_by_turns_are_no_references(tmp_path):
    off, control, on = (
        [call(f"GET /{n}", {"host": f"appsrv{host}"}) for n, host in enumerate(hosts.split())]
        for hosts in ("01 12 23", "12 23 01", "23 01 01")
    )
    assert blocking(compare(tmp_path, off, on, control=control)) == []


def test_a_short_digest_is_known_by_its_whole_in_another_test(tmp_path):
    for side in ("off", "on"):
        digest = random.Random(side).randbytes(20).hex()
        write_har(tmp_path / side / "log.har", [call("GET /commit", {"sha": digest})], side)
        write_har(tmp_path / side / "about.har", [call("GET /about", {"build": digest[:7]})], side)
    assert blocking(flagdiff.compare(tmp_path / "off", tmp_path / "on")) == []


def test_a_trace_id_may_hold_the_time_of_its_call(tmp_path):
    chance = random.Random(7)
    for _ in range(20):
        off, on = (
            {"xray": f"Root=1-{int(SIDES[side][0].timestamp()):x}-{chance.randbytes(12).hex()}"}
            for side in ("off", "on")
        )
        assert blocking(compare(tmp_path, off, on)) == []


@pytest.mark.parametrize(("last", "passes"), [("mango", True), ("melon", False)])
def test_a_slug_beside_a_counter_has_as_many_words_as_its_title(tmp_path, last, passes):
    def card(n, title, slug=None):
        link = f"/c/{n}-{(slug or title).replace(' ', '-')}"
        return [call("POST /cards", {"link": link}, send={"title": title})]

    off, control = card(31, "quince pear olive"), card(47, "rowan hazel cherry")
    on = card(62, "lemon guava peach mango", f"lemon guava peach {last}")
    assert (not blocking(compare(tmp_path, off, on, control=control))) == passes


def test_two_tables_may_start_at_one_in_the_earlier_run_alone(tmp_path):
    def order(n, line):
        made = {"id": n, "lines": [{"id": line}]}
        return [call("POST /orders", made, status=201), call(f"GET /order?id={n}", made)]

    assert blocking(compare(tmp_path, order(1, 1), order(7, 13))) == []


@pytest.mark.parametrize(("path", "passes"), [("/articles", True), ("/checkout", False)])
def test_a_form_leads_to_what_it_made_or_to_its_next_step(tmp_path, path, passes):
    off, on = ([call(f"POST {path}", status=303, headers={"Location": f"{path}/{n}"})] for n in (2, 3))
    assert (not blocking(compare(tmp_path, off, on))) == passes


@pytest.mark.parametrize(("lost", "passes"), [("", True), ("other", True), ("own", False)])
def test_a_shared_list_may_lack_another_tests_row_but_not_this_tests_own(tmp_path, lost, passes):
    for side, first, older in (("off", 40, 2), ("control", 60, 1), ("on", 80, 2)):
        rows = {f"old{n}": {"id": 3 + n, "title": f"old{n}"} for n in range(older)}
        for n, title in enumerate(("other", "own")):
            rows[title] = {"id": first + n, "title": title}
            made = call("POST /notes", status=201, send={"title": title}, headers={"Location": f"/notes/{first + n}"})
            listed = call("GET /notes", [row for name, row in rows.items() if (name, side) != (lost, "on")])
            write_har(tmp_path / side / f"{title}.har", [made, listed][: n + 1], side)
    report = flagdiff.compare(tmp_path / "off", tmp_path / "on", control=tmp_path / "control")
    assert (not blocking(report)) == passes


@pytest.mark.parametrize(
    ("off", "on", "passes"),
    [("4b/e2 17/c9", "a0/33 58/fe", True), ("03/12 03/14", "04/12 04/14", False), ("de de", "ca ca", False)],
)
def test_random_files_may_lie_in_random_folders_but_not_in_another_month(tmp_path, off, on, passes):
    def files(folders):
        chance = random.Random(folders)
        return [{"n": n, "at": f"/files/{one}/{chance.randbytes(16).hex()}"} for n, one in enumerate(folders.split())]

    assert (not blocking(compare(tmp_path, files(off), files(on)))) == passes


@pytest.mark.parametrize(("status", "risks"), [(200, ["unsure"]), (400, ["differs"] * 3)])
def test_a_nested_word_that_is_drawn_is_one_change_over_all_its_routes(tmp_path, status, risks):
    off, on = (
        [call(f"GET /{route}", {"tag": {"hue": hue}}, status=status) for route, hue in zip("abc", hues, strict=True)]
        for hues in (("teal", "plum", "sand"), ("rust", "moss", "rose"))
    )
    assert [row.risk for row in compare(tmp_path, off, on).comparisons[0].causes] == risks
