"""Texts that hold noise beside their data."""

import base64
import random
import uuid
from urllib.parse import quote

import pytest
from support import blocking, call, compare, write_har

import flagdiff

UIDS = (
    "b3b625e2-92e3-4cdd-adf3-0afc1aa1a41f",
    "5c6d182e-216b-4b22-9dda-2af5d9478ed0",
    "9890e72d-311d-476b-9243-59a396e5bd73",
    "27ddb3c0-afcd-4b19-834b-6ee6c95ef9aa",
)


def card(uid, phone="+49 30 1234"):
    return {"card": f"BEGIN:VCARD\nUID:{uid}\nNOTE:{'met at the fair, ' * 15}\nTEL:{phone}\nEND:VCARD"}


@pytest.mark.parametrize(("phone", "found"), [("+49 30 1234", []), ("49 30 1234", ["card value_changed"])])
def test_a_control_that_moves_one_word_frees_no_punctuation(tmp_path, phone, found):
    assert blocking(compare(tmp_path, card(UIDS[0]), card(UIDS[1], phone), control=card(UIDS[2]))) == found


def test_a_long_text_is_quoted_where_it_changed_and_not_at_its_first_id(tmp_path):
    (finding,) = compare(tmp_path, card(UIDS[0]), card(UIDS[1], "+44 30 1234")).findings
    assert ("TEL:+49" in finding.before, "TEL:+44" in finding.after, "UID" in finding.after) == (True, True, False)


@pytest.mark.parametrize(("listed", "found"), [(UIDS[1], []), (UIDS[2], ["href reference_changed"])])
def test_a_uuid_within_a_sent_text_is_renamed_like_any_other(tmp_path, listed, found):
    def moving(sent, shown):
        move = call("MOVE /event", {}, send_headers={"Destination": f"/calendar/{sent}.ics"})
        return [move, call("GET /calendar", {"href": f"/calendar/files/{shown}.ics"})]

    assert blocking(compare(tmp_path, moving(UIDS[0], UIDS[0]), moving(UIDS[1], listed))) == found


def test_a_free_port_needs_no_scheme(tmp_path):
    assert blocking(compare(tmp_path, {"leader": "127.0.0.1:46803"}, {"leader": "127.0.0.1:35633"})) == []


@pytest.mark.parametrize(("joined", "found"), [(1250, []), (1205, ["[].line value_changed"])])
def test_a_line_that_moves_in_the_control_frees_no_other_line(tmp_path, joined, found):
    def log(pid, rows=1250):
        lines = f"Started a process as pid {pid}", f"Joined {rows} orders"
        return [{"name": "nightly", "line": line} for line in lines]

    assert blocking(compare(tmp_path, log(8197), log(9304, joined), control=log(8871))) == found


@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize(("step", "found"), [(1, []), (0, ["[].link reference_changed"])])
def test_a_uuid_within_a_link_refers_to_its_row(tmp_path, with_ids, step, found):
    def listed(seed, step=1):
        chance = random.Random(seed)
        ids = [str(uuid.UUID(int=chance.getrandbits(128), version=4)) for _ in range(4)]
        return [{"n": n, "link": f"/orders/{ids[n * step]}", "id": ids[n] if with_ids else n} for n in range(4)]

    assert blocking(compare(tmp_path, listed(1), listed(2, step), control=listed(3))) == found


def test_prose_that_holds_an_id_is_no_id(tmp_path):
    def noted(uid, answer=str):
        return [call("POST /orders", {"note": answer(f"For Order {uid}")}, send={"note": f"For Order {uid}"})]

    assert blocking(compare(tmp_path, noted(UIDS[0]), noted(UIDS[1], str.lower))) == ["note value_changed"]


def test_logins_never_share_a_token_whatever_its_key(tmp_path):
    for side, step in (("off", 1), ("on", 0)):
        for n in range(3):
            token = f"rf_{random.Random(f'{side}{n * step}').getrandbits(128):032x}"
            write_har(tmp_path / side / f"{n}.har", [call("POST /login", {"refresh": token}, send={"user": n})], side)
    assert set(blocking(flagdiff.compare(tmp_path / "off", tmp_path / "on"))) == {"refresh reference_changed"}


@pytest.mark.parametrize("quoted", ["`{}", "“{}”"])
def test_an_id_in_quotes_of_any_sort_is_noise(tmp_path, quoted):
    off, on = ({"message": f"Cannot delete {quoted.format(uid.replace('-', ''))}."} for uid in UIDS[:2])
    assert blocking(compare(tmp_path, off, on)) == []


@pytest.mark.parametrize(("folder", "passes"), [("in%2Fbox", True), ("in/box", False)])
def test_a_signature_in_a_query_needs_more_escapes_or_fewer_by_chance(tmp_path, folder, passes):
    def link(seed, folder):
        signature = base64.b64encode(random.Random(seed).randbytes(30 + seed % 3)).decode()
        return {"link": f"https://files.test/get?dir={folder}&sig={quote(signature, '')}&v=2"}

    for seed in range(1, 12):
        assert (not blocking(compare(tmp_path, link(0, "in%2Fbox"), link(seed, folder)))) == passes, seed


@pytest.mark.parametrize(
    ("between", "second", "body", "found"),
    [
        ("PUT /doc", '"8"', {"v": 2}, []),
        ("PUT /doc", '"7"', {"v": 2}, [":header.etag header_changed"]),
        ("PUT /doc", '"7"', {"v": 1}, []),
        ("GET /ping", '"7"', {"v": 2}, []),
    ],
)
def test_an_etag_changes_where_a_write_changed_its_body(tmp_path, between, second, body, found):
    def edited(first, second):
        reads = [call("GET /doc", one, headers={"ETag": tag}) for one, tag in (({"v": 1}, first), (body, second))]
        return [reads[0], call(between, status=204), reads[1]]

    assert blocking(compare(tmp_path, edited('W/"a"', 'W/"b"'), edited('"7"', second))) == found
