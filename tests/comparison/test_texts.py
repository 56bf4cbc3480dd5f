"""Texts that hold noise beside their data."""

import pytest
from support import blocking, call, compare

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
