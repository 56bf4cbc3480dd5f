"""What one test or hook created or made up, seen by another."""

import zipfile

import orjson
import pytest
from support import blocking, call, entry, noise, write_har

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
        ("orders", "GET /posts/first", lambda n: {"author_id": n}, False),
        ("orders", "GET /products", lambda n: [{"id": n}], False),
        ("orders", "GET /orders/last", lambda n: {"customer": {"id": n}}, False),
        ("orders", "GET /orders/last", lambda n: {"quantity": n}, False),
        ("orders", "GET /orders/last", lambda n: {"note": f"{n} parcels"}, False),
    ],
)
def test_a_small_number_is_an_id_only_where_that_entity_belongs(tmp_path, resource, request_, body, is_id):
    report = suites(tmp_path, *(creating(resource, number, request_, body(number)) for number in (7, 9)))
    assert (not blocking(report)) == is_id


def test_another_entity_than_the_created_one_is_a_finding(tmp_path):
    off, on = (creating("orders", made, "GET /bill", {"orderId": seen}) for made, seen in ((7, 7), (9, 8)))
    assert blocking(suites(tmp_path, off, on)) == ["orderId value_changed"]


def test_a_tests_own_entity_outranks_anothers(tmp_path):
    off, on = (creating("orders", number, "GET /bill", {"orderId": number}) for number in (7, 9))
    for tests, own in ((off, 7), (on, 12)):
        tests["b"].insert(0, call("POST /orders", {"id": own}, status=201))
    assert blocking(suites(tmp_path, off, on)) == ["orderId reference_changed"]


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


def write_trace(path, title, side, user, *, signs_up, role="admin"):
    """A test that reads a post by its worker's user. The first test on a worker also runs the hook that makes it."""
    calls = [(15, call("POST /users", {"id": user, "role": role}, status=201))] * signs_up
    calls.append((30, call("GET /post", {"owner": user})))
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
        lines = ({"snapshot": entry(one, side, user) | {"_monotonicTime": at}} for at, one in calls)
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
