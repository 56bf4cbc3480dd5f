"""Generated ids, tokens, and what the test itself made up."""

import base64
import json

import pytest
from support import blocking, call, compare, noise

A1, A2, A3 = (
    f"{head}-4c1d-4e5f-9a0b-{tail}"
    for head, tail in (("1f3a9c52", "77d0e4b6a381"), ("8b27d6e0", "c59f13a2e7d4"), ("d94e05b7", "0a6c82f9b135"))
)
B1, B2, B3 = (
    f"{head}-93ab-4702-8cde-{tail}"
    for head, tail in (("e6015d8c", "3b9a47c1f502"), ("27c8f4a9", "918de26b0c7f"), ("5a70b3e1", "f4c25e8d69a0"))
)


def jwt(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": claims.pop("alg", "HS256")}, claims))
    return (
        ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
        + f".sig{len(claims)}{claims.get('iat')}"
    )


@pytest.mark.parametrize(
    ("off", "on"),
    [
        (A1, B1),
        (A1.upper(), B1.upper()),
        ("01JV3K8Q2M7XW5T9RZ4B6NCD1E", "01JV3MP4H8YG2F6SA0QW7KXV3T"),
        ("6821f0e04b7c9a0013d58e21", "6821f6bc19ae3f0027c04b9d"),
        ("pi_3RNx8K2eZvKYlo2C", "pi_7TbW1mQ9aHsDf4Jx"),
        ("V1StGXR8_Z5jdHi6B-myT", "fK9-q2LbW7xNc0Rz_e4Yu"),
        ("cmal7x2k40001qz8h3v9f6t1w", "cmal8t9r70001mb5c7j2n4x8d"),
        ("k3x9qv7m2zt8w4b", "p8j2fn6c1yh5r7d"),
        ("INV-7KQ2X9ZD", "INV-W4JB8TF3"),
        ("a3f9c1e7", "5d02b8f4"),
        ("q2Zx+7bKc9/Lw4TfV1nRy8HsJd0GmUe6Pa3==", "Xo5Bi/2Ng7+Ck1YvDt9WqEr4Mz8SjFh0Lb6=="),
        ("photo_x7k2q9vz4m.png", "photo_b8t1wj5fc3.png"),
        (f"urn:uuid:{A1}", f"urn:uuid:{B1}"),
        (f"order-{A1}-paid", f"order-{B1}-paid"),
        (f'W/"{A1}"', f'W/"{B1}"'),
        (f"http://localhost:7001/o/{A1}?page=2", f"http://localhost:7002/o/{B1}?page=2"),
        (f"/login?next=%2Fo%2F{A1}", f"/login?next=%2Fo%2F{B1}"),
        (
            "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
            "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
        ),
        tuple(base64.b64encode(f"Order:{one}".encode()).decode() for one in (A1, B1)),
    ],
)
def test_generated_values_are_noise(tmp_path, off, on):
    report = compare(tmp_path, {"v": off}, {"v": on})
    assert (blocking(report), list(noise(report))) == ([], ["v"])


@pytest.mark.parametrize(
    ("off", "on"),
    [
        ("shipping", "returned"),
        ("PROCESSING", "DISPATCHED"),
        ("Krzysztof", "Wojciechy"),
        ("in_progress", "not_started"),
        ("orderCreated", "orderUpdated"),
        ("DESK-ASH-1180", "DESK-ASH-1190"),
        ("TEA-GREEN-250", "POT-BLACK-100"),
        ("v2.14.0-beta3", "v3.1.0-alpha12"),
        ("#ff8800", "#00aa44"),
        ("+4915112345678", "+4917687654321"),
        ("10.0.12.7", "10.0.48.3"),
        ("48151623", "42904711"),
        ("ann@example.com", "bea@example.com"),
        ("SW1A 2AA", "EC4M 7RF"),
        ("application/json", "application/yaml"),
        ("Europe/Berlin", "Europe/Lisbon"),
        ("summer2025", "winter2026"),
        (A1, A1[:-1] + "2"),
        ("k3x9qv7m2zt8w4b", "k3x9qv7m2zt8w4c"),
        ("INV-7KQ2X9ZD-PAID", "INV-W4JB8TF3-OPEN"),
        ("photo_x7k2q9vz4m.png", "photo_b8t1wj5fc3.jpg"),
        (f"http://localhost:7001/o/{A1}?page=2", f"http://localhost:7002/o/{B1}?page=3"),
        (f"http://localhost:7001/o/{A1}", f"http://backend:9000/o/{B1}"),
        (f"Order {A1} shipped", f"Order {B1} was shipped"),
        tuple(base64.b64encode(f'{{"offset":{n},"limit":20}}'.encode()).decode() for n in (20, 40)),
    ],
)
def test_data_is_compared(tmp_path, off, on):
    assert blocking(compare(tmp_path, {"v": off}, {"v": on})) == ["v value_changed"]


@pytest.mark.parametrize(
    "on",
    [
        "",
        "undefined",
        "42",
        B1.upper(),
        B1.replace("-", ""),
        "00000000-0000-0000-0000-000000000000",
        "6821f6bc19ae3f0027c04b9d",
    ],
)
def test_an_id_keeps_its_sort(tmp_path, on):
    assert blocking(compare(tmp_path, {"id": A1}, {"id": on})) == ["id format_changed"]


def test_a_code_that_only_looks_random_is_data_where_the_runs_agree_on_the_others(tmp_path):
    off, on = (
        [{"n": n, "v": v} for n, v in enumerate(("B07XJ8C8F5", "B01N4K2ZQ7", "B09H3VT6WD", last))]
        for last in ("B08Q5M7XK2", "K9G2FPHY6Q")
    )
    (finding,) = compare(tmp_path, {"rows": off}, {"rows": on}).findings
    assert (finding.field, finding.blocking, bool(finding.unsure)) == ("rows[].v", True, True)


def test_a_short_id_is_known_by_evidence(tmp_path):
    def flow(name):
        return [
            call("POST /posts", {"id": name}, send={"t": "x"}, status=201),
            call(f"GET /posts/{name}", {"id": name}),
        ]

    report = compare(tmp_path, flow("beef"), flow("7a1c"))
    assert (blocking(report), noise(report)) == ([], {"id": "id"})
    assert [endpoint.path for endpoint in report.comparisons[0].endpoints] == ["/posts", "/posts/{id}"]


def test_references_are_one_to_one_both_ways(tmp_path):
    off = {"id": A1, "owner": A2, "editor": A2, "parent": A3}
    assert blocking(compare(tmp_path, off, {"id": B1, "owner": B2, "editor": B2, "parent": B3})) == []
    assert blocking(compare(tmp_path, off, {"id": B1, "owner": B2, "editor": B1, "parent": B3})) == [
        "editor reference_changed"
    ]
    assert blocking(compare(tmp_path, off, {"id": B1, "owner": B2, "editor": B2, "parent": B2})) == [
        "parent reference_changed"
    ]


def test_the_wrong_reference_is_blamed_even_when_it_comes_first(tmp_path):
    def flow(lead, ann, bob):
        return [
            call("GET /team", {"lead": lead}),
            call("GET /people", [{"id": ann, "name": "Ann"}, {"id": bob, "name": "Bob"}]),
        ]

    assert blocking(compare(tmp_path, flow(A1, A1, A2), flow(B2, B1, B2))) == ["lead reference_changed"]


def test_a_reference_inside_a_url(tmp_path):
    off, on = {"id": A1, "owner": A2, "self": f"/o/{A1}"}, {"id": B1, "owner": B2, "self": f"/o/{B2}"}
    assert blocking(compare(tmp_path, off, on)) == ["self reference_changed"]


def test_an_id_that_both_sides_hold_is_data(tmp_path):
    def flow(chosen):
        return [call("GET /plans", {"plans": [{"id": A1}, {"id": A2}]}), call("GET /me", {"plan": chosen})]

    assert blocking(compare(tmp_path, flow(A1), flow(A2))) == ["plan reference_changed"]
    assert blocking(compare(tmp_path, flow(A1), flow(B1))) == ["plan reference_changed"]


def test_a_small_created_number_excuses_only_keys_that_hold_ids(tmp_path):
    def flow(n):
        later = {"book_id": n, "book": n, "shelf": n, "count": n, "url": f"/books/{n}"}
        return [call("POST /books", {"id": n}, send={"t": "x"}, status=201), call("GET /latest", later)]

    assert [found.split()[0] for found in blocking(compare(tmp_path, flow(3), flow(4)))] == ["count", "shelf"]


@pytest.mark.parametrize(
    ("request_line", "body"),
    [
        ("GET /users/me", lambda n: {"id": n}),
        ("POST /search", lambda n: {"hits": [{"id": n}]}),
        ("POST /books", lambda n: {"id": 1, "shelf": {"id": n}}),
        ("PUT /books/5", lambda n: {"id": n}),
    ],
)
def test_a_number_without_evidence_is_data(tmp_path, request_line, body):
    off, on = ([call(request_line, body(n), send={"q": "tea"})] for n in (5, 6))
    assert len(blocking(compare(tmp_path, off, on))) == 1


def test_a_number_that_the_run_goes_on_to_request_is_an_id(tmp_path):
    def flow(n):
        return [call("GET /jobs", {"jobs": [{"id": n, "name": "sync"}]}), call(f"GET /jobs/{n}", {"id": n})]

    assert blocking(compare(tmp_path, flow(12), flow(57))) == []


def test_graphql_creates_ids_too(tmp_path):
    def flow(n):
        return [
            call("POST /gql", {"data": {"addBook": {"id": str(n)}}}, send={"query": "mutation Add { addBook { id } }"}),
            call(
                "POST /gql",
                {"data": {"book": {"id": str(n)}}},
                send={"query": "query One { book }", "variables": {"id": str(n)}},
            ),
        ]

    assert blocking(compare(tmp_path, flow(7), flow(19))) == []


def test_a_jwts_claims_are_fields_below_it(tmp_path):
    off = {"token": jwt(sub=A1, role="user", iat=1778594400, exp=1778598000)}
    assert blocking(compare(tmp_path, off, {"token": jwt(sub=B1, role="user", iat=1778595900, exp=1778599500)})) == []
    report = compare(tmp_path, off, {"token": jwt(sub=B1, role="admin", iat=1778595900, exp=1778682300, alg="none")})
    assert blocking(report) == [
        "token.#header.alg value_changed",
        "token.exp value_changed",
        "token.role value_changed",
    ]
    assert {finding.after for finding in report.findings} == {"none", 1778682300, "admin"}


def test_a_jwt_inside_text_keeps_its_claims(tmp_path):
    off = {"link": f"/verify?t={jwt(role='user', iat=1778594400)}"}
    assert blocking(compare(tmp_path, off, {"link": f"/verify?t={jwt(role='user', iat=1778595900)}"})) == []
    assert blocking(compare(tmp_path, off, {"link": f"/verify?t={jwt(role='root', iat=1778595900)}"})) == [
        "link value_changed"
    ]


def test_maps_keyed_by_ids_pair_by_content(tmp_path):
    off = {"by": {A1: {"name": "ash", "n": 1}, A2: {"name": "elm", "n": 2}}}
    assert blocking(compare(tmp_path, off, {"by": {B1: {"name": "elm", "n": 2}, B2: {"name": "ash", "n": 1}}})) == []
    assert blocking(compare(tmp_path, off, {"by": {B1: {"name": "elm", "n": 3}}})) == [
        "by.{id} field_removed",
        "by.{id}.n value_changed",
    ]


def test_a_cursor_that_the_test_hands_back(tmp_path):
    def flow(cursor):
        return [call("GET /feed", {"next": cursor}), call(f"GET /feed?after={cursor}", {"next": None})]

    assert blocking(compare(tmp_path, flow("c.1041.x"), flow("c.2290.x"))) == []


def signup(name, /, **answer):
    echoed = {"name": name, "slug": name.lower().replace(" ", "-"), "greeting": f"Welcome, {name}!"}
    return [call("POST /users", echoed | answer, send={"name": name}, status=201)]


def test_what_the_test_made_up_comes_back_in_other_forms(tmp_path):
    report = compare(tmp_path, signup("Mia Holt"), signup("Jon Reyes"))
    assert (blocking(report), set(noise(report).values())) == ([], {"echo"})


@pytest.mark.parametrize("name", ["JON REYES", "Jon", "Mia Holt", "Somebody Else"])
def test_each_side_must_return_what_it_sent(tmp_path, name):
    assert blocking(compare(tmp_path, signup("Mia Holt"), signup("Jon Reyes", name=name))) == ["name value_changed"]


def test_a_wrong_value_that_the_test_passes_on_is_no_echo(tmp_path):
    def flow(total):
        return [call("GET /cart", {"total": total}), call("POST /pay", {"paid": total}, send={"amount": total})]

    assert blocking(compare(tmp_path, flow(31.5), flow(35.1))) == ["total value_changed"]


def test_the_flag_in_a_request_excuses_nothing(tmp_path):
    off, on = ([call(f"GET /a?beta={flag}", {"lamp": flag}, send_headers={"X-Beta": flag})] for flag in ("off", "on"))
    assert blocking(compare(tmp_path, off, on)) == ["lamp value_changed"]


def test_a_request_header_comes_back(tmp_path):
    off, on = ([call(body={"ref": ref}, send_headers={"X-Request-Id": ref})] for ref in ("run-one-1", "run-two-1"))
    assert blocking(compare(tmp_path, off, on)) == []
