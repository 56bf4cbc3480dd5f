"""A control shows variation only in what flow and the clock leave unexplained."""

import base64
import json
import random
import uuid
from datetime import timedelta

import pytest
from support import SIDES, blocking, call, compare

RUNS = ("off", "on", "control")


def passes(folder, suite, *bug):
    """The suite takes a run's number, its generator and its start. Only the later run gets `bug`."""
    off, on, control = (
        suite(n, random.Random(side), SIDES[side][0], *bug * (side == "on")) for n, side in enumerate(RUNS)
    )
    return not blocking(compare(folder, off, on, control=control))


def new_id(chance):
    return str(uuid.UUID(int=chance.getrandbits(128), version=4))


def in_base64(value):
    return base64.b64encode((value if type(value) is str else json.dumps(value)).encode()).decode()


def issue(n, _, __, off_by=0):
    number = 136 + 50 * n
    made = call("POST /issues", {"id": number}, status=201, send={"title": "Leak"})
    return [made, call(f"GET /issues/{number}", {"link": f"https://hub.test/issues/{number + off_by}"})]


def signed_link(_, chance, start, lifetime=300):
    return {"url": f"/v.mp4?Expires={int(start.timestamp()) + lifetime}&Signature={chance.randbytes(16).hex()}"}


def invitation(_, chance, __, code=None):
    return {"link": f"/join/{code or chance.randbytes(6).hex()}"}


def sorted_list(_, chance, __, descending=False):
    rows = [{"name": f"n{chance.randbytes(4).hex()}", "role": role} for role in "abcdef"]
    made = [call("POST /people", {}, send=row) for row in rows]
    return [*made, call("GET /people?sort=name", sorted(rows, key=lambda row: row["name"], reverse=descending))]


def cursor(n, _, __, forward=True):
    return {"position": in_base64({"offset": 4100 + 37 * n, "pointsToNextItems": forward})}


def stock(n, _, __, step=-2):
    level = 500 - 9 * n
    return [call("GET /sku", {"stock": level}), call("POST /orders", {}), call("GET /sku", {"stock": level + step})]


def shared_list(n, _, __, lists_its_own=True):
    rows = [{"id": new_id(random.Random(at)), "title": "Note"} for at in range((3, 7, 5)[n])]
    return [call("POST /posts", rows[-1], status=201), call("GET /posts", rows[: None if lists_its_own else -1])]


def password_hash(_, chance, __, cost="12"):
    return {"password": f"$2b${cost}$" + base64.b64encode(chance.randbytes(40), b"./").decode()[:53]}


def revision(_, chance, __, generation=2):
    return {"rev": f"{generation}-{chance.randbytes(16).hex()}"}


def slug(_, chance, __, stem="hello-world"):
    made = f"{stem}-k{chance.randbytes(3).hex()}"
    return [call("POST /articles", {"slug": made}, status=201), call(f"GET /articles/{made}", {})]


def sentence(_, chance, __, named=0):
    users = [f"{chance.randbytes(5).hex()}-X{chance.randbytes(5).hex()}" for _ in range(2)]
    made = [call("POST /users", {"id": user}, send={"n": at}) for at, user in enumerate(users)]
    return [*made, call("GET /doc", {"note": f"Shared by {users[named]}."})]


def cells(n, _, start, late=0):
    due = start + timedelta(hours=(30, 41, 52)[n])
    return [
        call("GET /query?q=due", [due.isoformat()]),
        call("GET /query", [(start + timedelta(hours=late)).isoformat()]),
    ]


def schedule(_, __, start, late=0):
    return {"nextRun": (start + timedelta(minutes=15 - start.minute % 15 + late)).isoformat()}


@pytest.mark.parametrize(
    ("suite", "bug"),
    [
        (issue, 1),
        (signed_link, -300),
        (invitation, "undefined"),
        (sorted_list, True),
        (cursor, False),
        (stock, 0),
        (stock, -4),
        (stock, 2),
        (shared_list, False),
        (password_hash, "04"),
        (revision, 1),
        (slug, "hello-wrld"),
        (sentence, 1),
        (schedule, 60),
        (cells, 2),
    ],
)
def test_it_is_quiet_without_the_bug_and_blocks_with_it(tmp_path, suite, bug):
    assert (passes(tmp_path, suite), passes(tmp_path, suite, bug)) == (True, False)


def test_a_step_that_others_may_have_added_to_is_noise(tmp_path):
    assert passes(tmp_path, stock, -3)


@pytest.mark.parametrize("spell", [lambda n: in_base64(f"User:{n}"), lambda n: f"gid://shop/Customer/{n}"])
def test_a_global_id_is_a_serial_number_without_a_control(tmp_path, spell):
    off, on = ([call("POST /users", {"id": spell(n)}, status=201)] for n in (1050, 1156))
    assert blocking(compare(tmp_path, off, on)) == []


@pytest.mark.parametrize(("answered", "found"), [(False, []), (True, ["other value_changed"])])
def test_a_drawn_boolean_explains_only_its_own_key(tmp_path, answered, found):
    def user(active, other):
        return [call("POST /users", {"active": active, "other": not other}, send={"active": active})]

    assert blocking(compare(tmp_path, user(True, False), user(False, answered))) == found


def test_a_key_that_the_control_draws_once_is_drawn_in_every_request(tmp_path):
    def users(*roles):
        return [
            call(f"POST /{team}", {"role": role}, send={"role": role}) for team, role in zip("ab", roles, strict=True)
        ]

    off, on, control = users("admin", "editor"), users("viewer", "editor"), users("admin", "viewer")
    assert blocking(compare(tmp_path, off, on, control=control)) == []


def test_codes_that_no_two_runs_share_have_no_order(tmp_path):
    def codes(_, chance, __):
        draws = ("".join(chance.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=10)) for _ in range(30))
        return {"codes": [f"{draw[:5]}-{draw[5:]}" for draw in draws]}

    assert passes(tmp_path, codes)


@pytest.mark.parametrize("seconds", ["-00", ""])
def test_a_code_after_a_time_is_no_part_of_it(tmp_path, seconds):
    names = (("00", "15f5a5"), ("25", "c7e09b"), ("10", "08d3e1"))
    off, on, control = ({"file": f"backup-2026-05-12-14-{minute}{seconds}-{code}.tar"} for minute, code in names)
    assert blocking(compare(tmp_path, off, on, control=control)) == []


@pytest.mark.parametrize(("right", "is_same"), [("read", True), ("erase", False)])
def test_a_shuffled_set_of_rights_that_name_a_made_up_user_keeps_each_right(tmp_path, right, is_same):
    def suite(n, chance, start, right="read"):
        user = f"guest-{chance.getrandbits(32):08x}"
        rights = [f"{verb}:files!user={user}" for verb in (right, "list", "share", "tag")] + ["read:news", "list:news"]
        return [call("POST /users", {}, send={"name": user}), call("GET /rights", chance.sample(rights, len(rights)))]

    assert passes(tmp_path, suite, right) == is_same


@pytest.mark.parametrize(("label", "is_same"), [("BEGIN", True), ("START", False)])
def test_the_frame_of_a_long_certificate_is_no_sentence_that_moves(tmp_path, label, is_same):
    def suite(n, chance, start, label="BEGIN"):
        armour = base64.encodebytes(b"0\x82\x01\x88" * 9 + chance.randbytes(900 + 200 * n)).decode()
        return {"pem": f"-----{label} CERTIFICATE-----\n{armour}-----END CERTIFICATE-----"}

    assert passes(tmp_path, suite, label) == is_same


@pytest.mark.parametrize("spell", [int, lambda cents: cents / 100, lambda cents: f"{cents / 100:.2f}"])
@pytest.mark.parametrize(("step", "is_same"), [(1250, True), (0, False), (2500, False)])
def test_money_moves_by_its_step_in_the_answers_of_writes_too(tmp_path, spell, step, is_same):
    def suite(n, chance, start, step=1250):
        left = [spell(90_010 - 4000 * n - step * turn) for turn in (0, 1)]
        return [call("POST /fares", {"id": new_id(chance), "credit": one}, status=201) for one in left]

    assert passes(tmp_path, suite, step) == is_same


@pytest.mark.parametrize(("scheme", "is_same"), [("s2", True), ("s1", False)])
def test_a_short_name_before_a_signature_is_part_of_its_frame(tmp_path, scheme, is_same):
    def suite(n, chance, start, scheme="s2"):
        return {"proof": f"ts={start.timestamp():.0f};{scheme}={chance.randbytes(32).hex()}"}

    assert passes(tmp_path, suite, scheme) == is_same
