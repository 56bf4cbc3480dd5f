"""What one test or hook created or made up, seen by another."""

import base64
import random
import uuid
import zipfile
from datetime import timedelta

import orjson
import pytest
from support import SIDES, blocking, call, entry, noise, write_har

import flagdiff


def suites(folder, off, on, **options):
    for side, tests in (("off", off), ("on", on)):
        for test, calls in tests.items():
            write_har(folder / side / f"{test}.har", calls, side)
    return flagdiff.compare(folder / "off", folder / "on", **options)


def creating(resource, number, request, body):
    return {"a": [call(f"POST /{resource}", {"id": number}, status=201)], "b": [call(request, body)]}


@pytest.mark.parametrize(
    ("resource", "request_", "body", "is_id"),
    [
        ("orders", "GET /invoices/last", lambda n: {"orderId": n}, True),
        ("orders", "GET /invoices/last", lambda n: {"order": {"id": n}}, True),
        ("orders", "GET /orders", lambda n: {"data": [{"id": n, "total": 3}]}, True),
        ("orders", "GET /invoices/last", lambda n: {"href": f"/orders/{n}"}, True),
        ("users", "GET /posts/first", lambda n: {"author_id": n}, True),
        ("users", "GET /me", lambda n: {"id": n}, True),
        ("orders", "GET /orders/last", lambda n: {"quantity": n}, False),
        ("orders", "GET /orders/last", lambda n: {"note": f"{n} parcels"}, False),
    ],
)
def test_a_small_number_is_an_id_only_in_a_place_for_ids(tmp_path, resource, request_, body, is_id):
    report = suites(tmp_path, *(creating(resource, number, request_, body(number)) for number in (7, 9)))
    assert (not blocking(report)) == is_id


def test_another_entity_than_the_created_one_is_a_finding(tmp_path):
    off, on = (creating("orders", made, "GET /bill", {"orderId": seen}) for made, seen in ((7, 7), (9, 8)))
    assert blocking(suites(tmp_path, off, on)) == ["orderId reference_changed"]


def test_the_id_of_one_sort_of_thing_excuses_none_of_another(tmp_path):
    off, on = (creating("orders", number, "GET /bill", {"cartId": number}) for number in (7, 9))
    for tests, own in ((off, 7), (on, 12)):
        tests["b"].insert(0, call("POST /carts", {"id": own}, status=201))
    assert blocking(suites(tmp_path, off, on)) == ["cartId value_changed"]


def naming(name, *, shown_first=False):
    wait = [call("GET /ping", "ok")]
    making = [call("POST /pets", "", status=204, send={"name": name})]
    showing = [call("GET /pets", [{"name": "Rex", "age": 3}, {"name": name, "note": f"Say hello to {name}"}])]
    return {"a": wait + making, "b": showing} if shown_first else {"a": making, "b": wait + showing}


def test_a_name_that_another_test_made_up_is_an_echo(tmp_path):
    report = suites(tmp_path, naming("Bella"), naming("Milo"))
    assert (blocking(report), noise(report)) == ([], {"[].name": "echo", "[].note": "echo"})


def test_a_value_that_the_server_showed_first_is_no_echo(tmp_path):
    assert blocking(suites(tmp_path, naming("Bella", shown_first=True), naming("Milo", shown_first=True)))


def test_evidence_crosses_batches_and_cores(tmp_path):
    off, on = (
        creating("orders", number, "GET /bill", {"orderId": number})
        | {f"a{at}": [call("GET /thing", {"count": number if at == 30 else 1})] for at in range(70)}
        for number in (7, 9)
    )
    reports = [suites(tmp_path, off, on, jobs=jobs) for jobs in (1, 2)]
    assert reports[0] == reports[1]
    assert blocking(reports[0]) == ["count value_changed"]
    assert reports[0].runs[0].tests == 72


def write_trace(path, title, side, user, *, signs_up, role="admin", editor=None, owner=None):
    """A test that reads a post by its worker's user. The first test on a worker also runs the hook that makes it."""
    calls = [(15, call("POST /users", {"id": user, "role": role}, status=201))] * signs_up
    calls += [(16, call("POST /editors", {"id": editor}, status=201))] * bool(editor)
    calls.append((30, call("GET /post", {"owner": owner or user})))
    steps = [
        {"type": "before", "callId": "hook@1", "title": "Before Hooks", "startTime": 10},
        *[{"type": "before", "callId": "hook@2", "parentId": "hook@1", "title": "beforeAll hook", "startTime": 11}]
        * signs_up,
        *({"type": "after", "callId": f"hook@{number}", "endTime": 20} for number in (1, 2)),
    ]
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as trace:
        trace.writestr("test.trace", b"\n".join(map(orjson.dumps, steps)))
        trace.writestr("0-trace.trace", orjson.dumps({"title": f"posts.spec.js:3 › {title}"}))
        lines = ({"snapshot": entry(one, side, ord(title) - 96) | {"_monotonicTime": at}} for at, one in calls)
        trace.writestr("0-trace.network", b"\n".join(map(orjson.dumps, lines)))


def test_a_test_may_land_on_another_workers_user(tmp_path):
    runs = {"off": [(4, True), (4, False), (5, True)], "on": [(4, True), (5, True), (4, False)]}
    for side, tests in runs.items():
        for title, (user, first) in zip("abc", tests, strict=True):
            write_trace(tmp_path / side / title / "trace.zip", title, side, user, signs_up=first)
    report = flagdiff.compare(tmp_path / "off", tmp_path / "on")
    assert (blocking(report), noise(report)) == ([], {"owner": "id"})


def test_every_execution_of_a_hook_is_compared_where_the_runs_scheduled_it_alike(tmp_path):
    for side, role in (("off", "guest"), ("on", "admin")):
        write_trace(tmp_path / side / "a/trace.zip", "a", side, 4, signs_up=True)
        write_trace(tmp_path / side / "b/trace.zip", "b", side, 5, signs_up=True, role=role)
    (finding,) = flagdiff.compare(tmp_path / "off", tmp_path / "on").findings
    assert (finding.test, finding.field) == ("posts.spec.js › beforeAll", "role")


def test_a_reference_to_another_of_a_hooks_entities(tmp_path):
    a, b, c, d = (str(uuid.uuid5(uuid.NAMESPACE_URL, name)) for name in "abcd")
    write_trace(tmp_path / "off/a/trace.zip", "a", "off", a, signs_up=True, editor=b)
    for run, owner in (("right", c), ("wrong", d)):
        write_trace(tmp_path / run / "a/trace.zip", "a", "on", c, signs_up=True, editor=d, owner=owner)
    assert blocking(flagdiff.compare(tmp_path / "off", tmp_path / "right")) == []
    assert blocking(flagdiff.compare(tmp_path / "off", tmp_path / "wrong")) == ["owner reference_changed"]


def seen_as(login, *numbers):
    """Tests of a user that a fixture made outside every trace."""
    return {
        f"t{at}": [call(f"GET /users/{login}/repo", {"owner": {"id": number, "login": login}, "user_id": number})]
        for at, number in enumerate(numbers)
    }


def test_an_entity_with_a_made_up_name_has_an_id_of_its_own(tmp_path):
    off = seen_as("dev-k3x9qa", 2, 2)
    assert blocking(suites(tmp_path, off, seen_as("dev-p7m2zd", 4, 4))) == []
    assert "owner.id value_changed" in blocking(suites(tmp_path / "seeded", seen_as("ann", 2), seen_as("ann", 4)))


def jwt(user):
    parts = (orjson.dumps(part) for part in ({"alg": "HS256"}, {"sub": user}))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in (*parts, bytes([user]) * 32))


def test_the_credentials_say_who_is_calling(tmp_path):
    def basic(name):
        header = {"Authorization": "Basic " + base64.b64encode(f"{name}:pw".encode()).decode()}
        return {"a": [call(body={"writer": f"account:{name}"}, send_headers=header)]}

    def bearer(user):
        return {"a": [call(body={"author_id": user}, send_headers={"Authorization": f"Bearer {jwt(user)}"})]}

    assert blocking(suites(tmp_path, basic("worker0"), basic("worker1"))) == []
    assert blocking(suites(tmp_path, bearer(2), bearer(4))) == []


@pytest.mark.parametrize("test", ["a", "b"])
def test_a_login_as_another_user_is_not_excused_by_using_its_token(tmp_path, test):
    def flow(user):
        tests = {"a": [call("POST /login", {"token": jwt(user)})], "b": [call("GET /ping", "ok")]}
        tests[test].append(call("GET /news", [], send_headers={"Authorization": f"Bearer {jwt(user)}"}))
        return tests

    assert blocking(suites(tmp_path, flow(2), flow(4))) == ["token.sub value_changed"]


def born(side, number, seconds=0):
    return {"id": number, "type": "login", "createdAt": (SIDES[side][0] + timedelta(seconds=seconds)).isoformat()}


@pytest.mark.parametrize(
    ("numbers", "age", "is_noise"),
    [
        ((71, 72), 0, True),
        ((71, 72), -600, False),  # older than the run
    ],
)
def test_rows_that_were_born_in_the_run_may_have_other_numbers(tmp_path, numbers, age, is_noise):
    off, on = (
        {"a": [call("GET /events", [born(side, number, age) for number in some])]}
        for side, some in (("off", (1, 2)), ("on", numbers))
    )
    assert (not blocking(suites(tmp_path, off, on))) == is_noise


def test_shifted_numbers_that_overlap_still_line_up(tmp_path):
    def suite(first):
        made = [{"id": first + at, "title": title} for at, title in enumerate("abcd")]
        sent = [{"title": title, "born": "1 May"} for title in "abcd"]
        adds = [call("POST /cart", {"total": 10 * at}, send={"item": str(first + at), "n": 1}) for at in (0, 3, 2)]
        return {
            "a": [call("POST /books", made, send=sent)],
            "b": [call("GET /me", {"books": [first, first + 2]}), *adds],
        }

    assert blocking(suites(tmp_path, suite(1), suite(3))) == []


def test_a_graphql_mutation_creates_a_list(tmp_path):
    def suite(number):
        made = {"data": {"createProductVariants": [{"id": str(number)}]}}
        found = {"data": {"search": {"items": [{"productVariantId": str(number)}]}}}
        return {
            "a": [call("POST /api", made, send={"query": "mutation { createProductVariants { id } }"})],
            "b": [call("POST /api", found, send={"query": "{ search { items { productVariantId } } }"})],
        }

    assert blocking(suites(tmp_path, suite(1), suite(3))) == []


def test_a_control_does_not_free_what_another_test_made_up(tmp_path):
    def suite(own, other, shown=None):
        making = [call("POST /skus", "", status=204, send={"sku": sku}) for sku in (own, other)]
        return {"a": making, "b": [call("GET /ping", "ok")] * 2 + [call(body={"sku": shown or own})]}

    for test, calls in suite("SKU-c1", "SKU-c2").items():
        write_har(tmp_path / "control" / f"{test}.har", calls, "control")
    off, control = suite("SKU-a1", "SKU-a2"), tmp_path / "control"
    assert blocking(suites(tmp_path, off, suite("SKU-b1", "SKU-b2"), control=control)) == []
    assert blocking(suites(tmp_path, off, suite("SKU-b1", "SKU-b2", "SKU-b2"), control=control)) == [
        "sku value_changed"
    ]


def test_rows_that_another_test_named_line_up_by_those_names(tmp_path):
    def side(seed, listed=sorted):
        names = [f"{random.Random(seed + at).getrandbits(64):016x}" for at in range(5)]
        making = [call("POST /files", {"ok": True}, send={"name": name}, status=201) for name in names]
        return {"a": making, "b": [call("GET /files", [{"name": name, "size": 3} for name in listed(names)])]}

    assert blocking(suites(tmp_path, side(10), side(20))) == []
    assert blocking(suites(tmp_path, side(10), side(20, list))) == [":body order_changed"]


@pytest.mark.parametrize(
    ("spoil", "passes"),
    [
        (lambda names: names, True),
        (lambda names: names[:-1], False),
        (lambda names: names + names[-1:], False),
        (lambda names: [*names[:-1], "crew-5e0c77d1/zebra"], False),
    ],
)
@pytest.mark.parametrize("seed", range(4))
def test_a_control_frees_no_list_of_names_that_other_tests_made_up(tmp_path, spoil, passes, seed):
    for side in SIDES:
        chance, names = random.Random(f"{side}{seed}"), ["library/base", "a/b"]
        for n, kind in enumerate(["docs", "chart", *["app"] * 6]):
            names.append(f"crew-{chance.getrandbits(32):08x}/{kind}")
            write_har(tmp_path / side / f"{n}.har", [call(f"PUT /repos/{names[-1]}", {})], side)
        listed = spoil(sorted(names)) if side == "on" else sorted(names)
        write_har(tmp_path / side / "z.har", [call("GET /repos", {"names": listed})], side)
    report = flagdiff.compare(tmp_path / "off", tmp_path / "on", control=tmp_path / "control")
    assert (not blocking(report)) == passes


@pytest.mark.parametrize(
    ("off", "on", "passes"), [("ab", "cd", True), ("aa", "cc", True), ("ab", "cc", False), ("aa", "cd", False)]
)
def test_what_two_tests_create_is_one_thing_in_both_runs_or_two(tmp_path, off, on, passes):
    def created(letters):
        made = [str(uuid.uuid5(uuid.NAMESPACE_DNS, letter)) for letter in letters]
        return {n: [call("POST /payouts", {"id": one}, status=201)] for n, one in enumerate(made)}

    assert (not blocking(suites(tmp_path, created(off), created(on)))) == passes


def test_an_upsert_by_another_workers_user_may_answer_with_that_users_entity(tmp_path):
    def upserted(workers):
        own = [(uuid.uuid5(uuid.NAMESPACE_DNS, one), uuid.uuid5(uuid.NAMESPACE_URL, one)) for one in workers]
        return {
            n: [call("PUT /basket", {"id": str(basket)}, status=201, send_headers={"X-Session": session.hex})]
            for n, (basket, session) in enumerate(own)
        }

    assert not blocking(suites(tmp_path, upserted("aab"), upserted("cdd")))
