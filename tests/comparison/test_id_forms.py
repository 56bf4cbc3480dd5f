"""Ids in their less common forms: partly random, broken, numbered twice, or a whole column at once."""

import hashlib
import random
import uuid

import pytest
from support import blocking, call, compare


@pytest.mark.parametrize(
    ("key", "off", "on", "is_noise"),
    [
        ("requestId", "0HN3K2M5P8Q1R:00000001", "0HN3K2M9T4V7W:00000004", True),
        ("requestId", "0HN3K2M5P8Q1R:00000001", "undefined", False),
        ("requestId", "LEAVE-2026-0001", "LEAVE-2026-0002", False),
        ("id", "9m4e2mr0ui3e8a215n4g", "9m4e2mr0ui3e8a215n4h", False),
        ("stored", "sha256$600000$N9qo8uLOickgx2ZM", "sha256$600000$EixZaYVK1fsbw1Zf", True),
        ("stored", "sha256$600000$N9qo8uLOickgx2ZM", "sha256$100000$EixZaYVK1fsbw1Zf", False),
        ("file", "dump_Xk4Tq9ZbW2mPv7RcN3hL.zip", "dump_r8JwD5yGa1FsQ6uEoB0t.zip", True),
        ("file", "dump_Xk4Tq9ZbW2mPv7RcN3hL.zip", "dump_r8JwD5yGa1FsQ6uEoB0t", False),
        ("user", "jsmith42", "mkovacs7", False),
    ],
)
def test_values_that_are_only_partly_random(tmp_path, key, off, on, is_noise):
    assert (not blocking(compare(tmp_path, {key: off}, {key: on}))) == is_noise


def test_a_number_of_thousands_of_digits_is_a_finding(tmp_path):
    off, on = ({"tea": ["Sencha", 1.5, {"id": number}]} for number in (7, "9" * 5000))
    report = compare(tmp_path, [call("POST /a", off, send=off)], [call("POST /a", on, send=on)])
    assert blocking(report) == ["tea[].id type_change"]


@pytest.mark.parametrize(
    ("key", "later", "found"),
    [("uid", "5__table", []), ("uid", "6__table", ["source", "uid"]), ("size", "5__table", ["size", "source"])],
)
def test_a_new_entitys_number_may_be_part_of_another_id(tmp_path, key, later, found):
    off, on = (
        [call("POST /datasets", {"id": number, key: text}, status=201), call("GET /charts", {"source": text})]
        for number, text in ((4, "4__table"), (5, later))
    )
    assert [one.split()[0] for one in blocking(compare(tmp_path, off, on))] == found


def test_a_digest_is_one_to_one(tmp_path):
    a, b, c, d = (hashlib.sha1(bytes([n])).hexdigest() for n in range(4))
    off = {"sha": a, "base": {"sha": b}, "merged_sha": b}
    assert blocking(compare(tmp_path, off, {"sha": c, "base": {"sha": d}, "merged_sha": d})) == []
    wrong = {"sha": c, "base": {"sha": d}, "merged_sha": c}
    assert blocking(compare(tmp_path, off, wrong)) == ["merged_sha reference_changed"]


def test_a_token_keeps_its_prefix(tmp_path):
    off, on = {"token": "gto_kq7zv2xw9mjd4hs8bt3n"}, {"token": "p5rx8cw2zq6vk9jh3mfy"}
    assert blocking(compare(tmp_path, off, on)) == ["token format_changed"]


def test_urls_may_use_another_number_than_the_id(tmp_path):
    off, on = (
        [call("POST /issues", issue, status=201), call("GET /issues/1", issue)]
        for issue in ({"id": 1, "number": 1}, {"id": 5001, "number": 1})
    )
    assert blocking(compare(tmp_path, off, on)) == []


@pytest.mark.parametrize(
    ("off", "on"),
    [
        (4711, 0),
        (4711, -1),
        ("4711", "NaN"),
        ("ord_8f3Kq2j9xLm4", "[object Object]"),
        ("ord_8f3Kq2j9xLm4", "4711"),
        ("ORD-1001", "ORD-undefined"),
        ("confirmed", "failed"),
    ],
)
def test_a_write_that_hands_out_a_broken_id(tmp_path, off, on):
    off, on = (
        [call("POST /orders", {"id": made}, status=201, headers={"Location": f"/orders/{made}"})] for made in (off, on)
    )
    assert sorted(finding.field for finding in compare(tmp_path, off, on).findings) == [":header.location", "id"]


@pytest.mark.parametrize(
    ("later", "found"),
    [
        (lambda ids: {"rows": ids, "best": ids[2]}, []),
        (lambda ids: {"rows": ids, "best": ids[3]}, ["best reference_changed"]),
        (lambda ids: {"rows": [*ids[:4], ids[0]], "best": ids[2]}, ["rows[].id reference_changed"]),
        (lambda ids: {"rows": [*ids[:4], ids[4].upper()], "best": ids[2]}, ["rows[].id format_changed"]),
        (lambda ids: {"rows": [*ids[:4], str(uuid.UUID(int=0))], "best": ids[2]}, ["rows[].id format_changed"]),
    ],
)
def test_a_column_of_ids_is_checked_like_single_ones(tmp_path, later, found):
    old, new = ([str(uuid.uuid5(uuid.NAMESPACE_URL, f"{side}{n}")) for n in range(5)] for side in "ab")
    off, on = (
        body | {"rows": [{"id": one, "n": n} for n, one in enumerate(body["rows"])]}
        for body in ({"rows": old, "best": old[2]}, later(new))
    )
    assert blocking(compare(tmp_path, off, on)) == found


@pytest.mark.parametrize(
    ("later", "wrong"),
    [
        (call("GET /invoice", {"orderId": 2}), "orderId"),
        (call("POST /pay", "", status=204, send={"order_id": 2}), "id"),
    ],
)
def test_a_new_number_cannot_answer_to_one_that_the_runs_agree_on(tmp_path, later, wrong):
    off, on = ([call("POST /orders", {"id": number}, status=201), later] for number in (2, 3))
    assert blocking(compare(tmp_path, off, on)) == [f"{wrong} reference_changed"]
    off, on = ([call("POST /carts", {"id": number}, status=201), later] for number in (2, 3))
    assert blocking(compare(tmp_path, off, on)) == []


def test_a_number_that_nothing_uses_is_assumed_to_be_an_id_until_a_control_holds_it(tmp_path):
    off, on = ([call("POST /exports", {"taskId": number}, status=202)] for number in (3, 8))
    assert [one.assumed for one in compare(tmp_path, off, on).comparisons[0].noise] == [True]
    assert blocking(compare(tmp_path, off, on, control=off)) == ["taskId value_changed"]


def test_a_sortable_id_is_known_once_a_write_returns_it(tmp_path):
    off, on = ([call("POST /a", {"id": one})] for one in ("9m4e2mr0ui3e8a215n4g", "9m4e2nb0ui3e8a215n6h"))
    assert blocking(compare(tmp_path, off, on)) == []


@pytest.mark.parametrize("path", ["/login", "/users/auth-with-password", "/sign_in_with_code", "/login-via-sso"])
def test_a_login_creates_no_user(tmp_path, path):
    off, on = ([call(f"POST {path}", {"user": {"id": number}})] for number in (3, 8))
    assert blocking(compare(tmp_path, off, on)) == ["user.id value_changed"]


@pytest.mark.parametrize(("linked", "found"), [("VY39H", []), ("UNSET", ["url value_changed"])])
def test_a_short_code_that_a_write_draws_is_known_within_a_link(tmp_path, linked, found):
    off, on = (
        [
            call("POST /orders", {"code": code, "url": f"http://localhost:{port}/order/{link}/"})
            for code, link in zip(codes, links, strict=True)
        ]
        for port, codes, links in (
            (7001, *[["URUEN", "YD3EW", "S7JFQ", "K7PWP"]] * 2),
            (7002, ["VY39H", "7MRPC", "XQ9SE", "9KYCD"], [linked, "7MRPC", "XQ9SE", "9KYCD"]),
        )
    )
    assert blocking(compare(tmp_path, off, on)) == found


@pytest.mark.parametrize(("slug", "passes"), [("smorrebrod-a-emporter-k4w8", True), ("smorrebrod-k4w8", False)])
def test_a_slug_of_a_made_up_title_without_its_accents_and_with_a_code(tmp_path, slug, passes):
    def posted(title, slug):
        return [call("POST /menus", {"at": slug}, status=201, send={"title": title}), call(f"GET /menus/{slug}", {})]

    report = compare(tmp_path, posted("Pâté en croûte", "pate-en-croute-7tq3"), posted("Smörrebröd à emporter", slug))
    assert (not blocking(report)) == passes


@pytest.mark.parametrize(("sent", "passes"), [("095512", True), ("771208", False)])
def test_a_code_in_a_sentence_is_the_one_that_is_sent_back(tmp_path, sent, passes):
    def signed_in(told, sent):
        return [call("GET /inbox", {"last": f"Enter {told} to go on."}), call("POST /confirm", {}, send={"pin": sent})]

    assert (not blocking(compare(tmp_path, signed_in("640377", "640377"), signed_in("095512", sent)))) == passes


@pytest.mark.parametrize("told", ["/orders/{}", "Your order is {} now."])
def test_the_number_of_a_page_that_is_then_requested_is_no_code(tmp_path, told):
    def followed(number):
        return [call("GET /latest", {"see": told.format(number)}), call(f"GET /orders/{number}", {})]

    assert blocking(compare(tmp_path, followed(100001), followed(100002))) == ["see value_changed"]


@pytest.mark.parametrize(("stock", "found"), [((5, 0, 9), []), ((0, 5, 9), ["stock.{id} magnitude"])])
def test_a_map_keyed_by_serial_ids_that_overlap(tmp_path, stock, found):
    def shelved(first, stock):
        made = [call("POST /bins", {"id": first + n}, status=201, send={"slot": n}) for n in range(3)]
        return [*made, call("GET /bins", {"stock": {str(first + n): count for n, count in enumerate(stock)}})]

    assert blocking(compare(tmp_path, shelved(70, (5, 0, 9)), shelved(71, stock))) == found


@pytest.mark.parametrize(("roles", "passes"), [(("admin", "reader"), True), (("reader", "admin"), False)])
def test_a_map_keyed_by_texts_that_hold_made_up_addresses(tmp_path, roles, passes):
    def invited(addresses, roles):
        calls = [call("POST /invites", {}, send={"to": address, "n": n}) for n, address in enumerate(addresses)]
        return [*calls, call("GET /roles", {f"mailto:{to}": role for to, role in zip(addresses, roles, strict=True)})]

    off = invited(("uma.v@elm.test", "ed@fir.test"), ("admin", "reader"))
    assert (not blocking(compare(tmp_path, off, invited(("jo@ash.test", "pia.k@oak.test"), roles)))) == passes


@pytest.mark.parametrize("spell", [lambda whole: whole[:8], lambda whole: f"scans/{whole.replace('-', '')}.pdf"])
@pytest.mark.parametrize(("which", "found"), [(0, []), (1, ["file reference_changed"])])
def test_a_shortened_id_is_cut_from_the_same_entitys(tmp_path, spell, which, found):
    def scanned(seed, which):
        chance = random.Random(seed)
        made = [str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(2)]
        calls = [call("POST /scans", {"id": one}, status=201, send={"n": n}) for n, one in enumerate(made)]
        return [*calls, call(f"GET /scans/{made[0]}", {"file": spell(made[which])})]

    assert blocking(compare(tmp_path, scanned(1, 0), scanned(2, which))) == found


@pytest.mark.parametrize(
    ("field", "key", "blocks"), [("nextUrl", "resume", False), ("nextUrl", "after_id", True), ("pageUrl", "doc", True)]
)
def test_a_cursor_of_another_shape_in_a_link_is_a_notice(tmp_path, field, key, blocks):
    def paged(cursor):
        return [call("GET /log", {field: f"/log?{key}={cursor}"}), call(f"GET /log?{key}={cursor}", {})]

    report = compare(tmp_path, paged("6d1f0c92ab473e85f20b97c4"), paged("Jw7RkT2xQm9ZcV4bHn8LpD3sYf6GaE1u"))
    assert [(one.kind, one.blocking) for one in report.findings] == [("format_changed", blocks)]


@pytest.mark.parametrize(
    "shown", [lambda number: {"rack": number, "depth": 8}, lambda number: {"racks": [{"id": number}]}]
)
@pytest.mark.parametrize(("last", "passes"), [(9, True), (8, False)])
def test_a_serial_id_that_both_runs_show_is_two_entities_where_they_overlap(tmp_path, shown, last, passes):
    def stocked(first, last):
        made = [call("POST /racks", {"id": first + n}, status=201, send={"n": n}) for n in range(2)]
        return [*made, call("PUT /box", {}, send={"rack": first + 1}), call("GET /box", shown(last))]

    assert (not blocking(compare(tmp_path, stocked(7, 8), stocked(8, last)))) == passes
