"""Which call answers to which."""

import pytest
from support import LOST, blocking, call, compare, write_har

import flagdiff


def paths(report):
    return sorted(endpoint.path for endpoint in report.comparisons[0].endpoints)


@pytest.mark.parametrize(
    ("off", "on", "path"),
    [
        ("/v2/users/17", "/v2/users/904", "/v2/users/{id}"),
        ("/r/k3x9qv7m2zt8w4b", "/r/p8j2fn6c1yh5r7d", "/r/{id}"),
        ("/r/k3x9qv7m2zt8w4b", "/r/wanetorilasumek", "/r/{id}"),
        ("/c/cus_3RNx8K2eZvKYlo/cards", "/c/cus_7TbW1mQ9aHsDf4/cards", "/c/{id}/cards"),
        ("/f/run-1778594400123.txt", "/f/run-1778595900456.txt", "/f/{id}"),
        ("/day/2026-05-12", "/day/2026-05-13", "/day/{id}"),
        ("/oauth2/s3/utf8/top-10-teas", "/oauth2/s3/utf8/top-10-teas", "/oauth2/s3/utf8/top-10-teas"),
        ("/.well-known/openid-configuration", "/.well-known/openid-configuration", "/.well-known/openid-configuration"),
    ],
)
def test_ids_in_paths(tmp_path, off, on, path):
    assert paths(compare(tmp_path, [call(f"GET {off}", {})], [call(f"GET {on}", {})])) == [path]


@pytest.mark.parametrize(
    ("off", "on"), [("/v1/a", "/v2/a"), ("/orders", "/basket"), ("/a", "/a/"), ("/customers", "/suppliers")]
)
def test_other_paths_are_other_endpoints(tmp_path, off, on):
    report = compare(tmp_path, [call(f"GET {off}", {}), call()], [call(f"GET {on}", {}), call()])
    assert blocking(report) == ["- endpoint_gone", "- endpoint_new"]


def test_a_name_that_the_test_made_up_is_an_id_in_a_path(tmp_path):
    def flow(name):
        return [call("POST /users", "", send={"login": name}, status=204), call(f"GET /users/{name}", {"login": name})]

    report = compare(tmp_path, flow("heron"), flow("stork"))
    assert (blocking(report), paths(report)) == ([], ["/users", "/users/{id}"])


def test_parallel_reads_pair_by_the_ids_they_ask_for(tmp_path):
    def flow(ids, order, wrong=0):
        listed = call("GET /shops", [{"id": one, "city": city} for one, city in zip(ids, "ABC", strict=True)])
        return [listed, *(call(f"GET /shops/{ids[at]}", {"tills": at + wrong * (at == 1)}) for at in order)]

    left, right = ["k3x9qv7m2zt8", "w4bp8j2fn6c1", "yh5r7dq2zx7b"], ["c9lw4tfv1nry", "8hsjd0gmue6p", "a3xo5bi2ng7c"]
    assert blocking(compare(tmp_path, flow(left, [0, 1, 2]), flow(right, [2, 0, 1]))) == []
    (finding,) = compare(tmp_path, flow(left, [0, 1, 2]), flow(right, [2, 0, 1], wrong=1)).findings
    assert (finding.before, finding.after, finding.count) == (1, 2, 1)


def test_created_numbers_that_overlap_pair_by_creation(tmp_path):
    def flow(first):
        made = [call("POST /docs", {"id": first + n}, send={"t": title}, status=201) for n, title in enumerate("xy")]
        return [*made, *(call(f"GET /docs/{first + n}", {"t": title}) for n, title in enumerate("xy"))]

    assert blocking(compare(tmp_path, flow(5), flow(6))) == []


def test_parallel_writes_pair_by_their_bodies(tmp_path):
    def flow(order, stamp):
        return [call("POST /add", {"sum": n * 2}, send={"n": n, "nonce": f"{stamp}{n}"}) for n in order]

    assert blocking(compare(tmp_path, flow([1, 2, 3], "a"), flow([3, 1, 2], "b"))) == []


def test_two_users_read_the_same_path(tmp_path):
    def flow(tokens, order):
        logins = [call("POST /login", {"token": tokens[name]}, send={"user": name}) for name in tokens]
        return [
            *logins,
            *(
                call("GET /me", {"user": name}, send_headers={"Authorization": f"Bearer {tokens[name]}"})
                for name in order
            ),
        ]

    off = flow({"ann": "Zx7bKc9Lw4TfV1nRy8Hs", "bob": "Jd0GmUe6Pa3Xo5Bi2Ng7"}, ["ann", "bob"])
    on = flow({"ann": "Ck1YvDt9WqEr4Mz8SjFh", "bob": "Lb6Qp3Hn8Vw2Ks5Tx0Rd"}, ["bob", "ann"])
    assert blocking(compare(tmp_path, off, on)) == []


def test_a_page_that_is_never_fetched(tmp_path):
    off, on = ([call(f"GET /l?page={n}", {"rows": []}) for n in range(1, pages + 1)] for pages in (3, 2))
    (finding,) = compare(tmp_path, off, on).findings
    assert (finding.kind, finding.examples[0].before) == ("endpoint_gone", "/l?page=3")


def test_json_rpc_pairs_by_method(tmp_path):
    def flow(*methods):
        return [
            call("POST /rpc", {"id": n, "result": name}, send={"jsonrpc": "2.0", "id": n, "method": name})
            for n, name in enumerate(methods, 1)
        ]

    assert blocking(compare(tmp_path, flow("a", "b"), flow("b", "a"))) == []


def test_different_graphql_operations_never_pair(tmp_path):
    off, on = ([call("POST /gql", {}, send={"query": f"query {name} {{ x }}"}), call()] for name in ("Old", "New"))
    assert blocking(compare(tmp_path, off, on)) == ["- endpoint_gone", "- endpoint_new"]


def poll(states, minute="00"):
    return [
        call(
            f"GET /job?_={minute}{n}",
            {"state": state, "at": f"2026-05-12T14:{minute}:0{n}Z"},
            status=500 if state == "boom" else 200,
        )
        for n, state in enumerate(states.split())
    ]


@pytest.mark.parametrize(
    ("on", "expected"),
    [
        ("wait wait wait wait done", []),
        ("wait done", []),
        ("done", []),
        ("wait wait wait failed", ["state value_changed"]),
        ("wait wait wait wait", ["state value_changed"]),
        ("wait check check done", []),
        ("wait done wait done", ["- endpoint_new"]),
        ("boom wait wait done", ["- endpoint_new"]),
    ],
)
def test_polls(tmp_path, on, expected):
    assert blocking(compare(tmp_path, poll("wait wait done"), poll(on, "25"))) == expected


def test_a_poll_with_progress(tmp_path):
    def flow(*steps):
        return [
            *(call(body={"state": "running", "percent": step}) for step in steps),
            call(body={"state": "done", "percent": 100}),
        ]

    assert blocking(compare(tmp_path, flow(10, 60), flow(5, 40, 85))) == []


def test_hosts_matter_only_where_one_run_has_two_with_a_path(tmp_path):
    def flow(order):
        return [call(f"GET http://{host}.test/health", {"name": host}) for host in order]

    report = compare(tmp_path, flow("ab"), flow("ba"))
    assert (blocking(report), [endpoint.host for endpoint in report.comparisons[0].endpoints]) == (
        [],
        ["a.test", "b.test"],
    )


def test_own_path_patterns(tmp_path):
    off, on = ([call(f"GET /people/{name}/posts", {"n": 1})] for name in ("ann", "bob"))
    assert paths(compare(tmp_path, off, on, config='paths = ["/people/{name}/posts"]')) == ["/people/{name}/posts"]


def test_every_pair_of_three_runs(tmp_path):
    runs = [f"{label}={write_har(tmp_path / f'{label}.har', {'n': n})}" for label, n in (("a", 1), ("b", 1), ("c", 2))]
    pairs = [(one.before, one.after, one.summary.new) for one in flagdiff.compare(*runs).comparisons]
    assert pairs == [("a", "b", 0), ("a", "c", 1), ("b", "c", 1)]


def test_many_calls_to_one_endpoint(tmp_path):
    off = [call(f"GET /p/{n}", {"n": n}) for n in range(1500)]
    on = [call(f"GET /p/{n}", {"n": n + (n == 700)}) for n in reversed(range(1500))]
    (finding,) = compare(tmp_path, off, on).findings
    assert (finding.before, finding.after, finding.count) == (700, 701, 1)


def polled(job, *states, **end):
    rounds = [call(f"GET /jobs/{job}", {"status": state, "result": None}) for state in states]
    return [*rounds, call(f"GET /jobs/{job}", {"status": "done", "result": 1} | end)]


@pytest.mark.parametrize(
    ("off", "on", "found"),
    [
        (polled(1, "queued"), polled(1, "running"), []),
        (polled(1, "queued", "running", "running"), polled(1), []),
        (polled(1, "running") + polled(2, result=2), polled(1) + polled(2, "queued", result=2), []),
        (polled(1, "running") + polled(2, result=2), polled(8) + polled(9, "queued", "queued", result=2), []),
        (polled(1, "running"), polled(1, "queued", "queued", result=5), ["result value_changed"]),
        (polled(1, "running"), polled(1, "running")[:1], ["result null_flip", "status value_changed"]),
        (polled(1, "running"), polled(1, "failed"), ["- endpoint_new"]),
        (polled(1, "running", "running"), polled(1, "failed"), ["- endpoint_new"]),
    ],
)
def test_a_poll_sees_whichever_stages_it_happens_to(tmp_path, off, on, found):
    assert blocking(compare(tmp_path, off, on)) == found


def test_a_state_that_the_test_acted_on_is_no_wait(tmp_path):
    off, on = (polled(1, state) for state in ("pending", "processing"))
    for calls in (off, on):
        calls.insert(1, call("POST /jobs/1/start", status=204))
    assert blocking(compare(tmp_path, off, on)) == ["status value_changed"]


@pytest.mark.parametrize(("at_the_end", "found"), [(100, []), (10, ["n value_changed"])])
def test_only_what_moves_until_the_end_may_differ_within_a_stage(tmp_path, at_the_end, found):
    off, on = (
        [call(body={"status": "running", "n": number})] * rounds + [call(body={"status": "done", "n": at_the_end})]
        for number, rounds in ((10, 1), (40, 2))
    )
    assert blocking(compare(tmp_path, off, on)) == found


@pytest.mark.parametrize("early", [{"error": "boom"}, {"status": "failed"}])
def test_a_wrong_early_answer_is_no_wait(tmp_path, early):
    ready = call(body={"status": "ready", "total": 10})
    assert blocking(compare(tmp_path, [ready], [call(body=early), ready])) == ["- endpoint_new"]


@pytest.mark.parametrize("request_", ["GET /files", "POST /files/filter"])
@pytest.mark.parametrize(("kind", "found"), [("json", []), ("text", ["[].type value_changed"])])
def test_a_list_that_fills_up_is_compared_once_it_is_full(tmp_path, request_, kind, found):
    def rounds(kind, *sizes):
        return [call(request_, [{"name": "abc"[at], "type": kind} for at in range(size)]) for size in sizes]

    assert blocking(compare(tmp_path, rounds("json", 1, 1, 3), rounds(kind, 0, 0, 3))) == found
    assert blocking(compare(tmp_path, rounds("json", 0, 0, 1), rounds(kind, 1))) == found


@pytest.mark.parametrize(
    ("first", "then", "found"),
    [([], [{"n": 1}], ":body item_removed"), ({"status": "running"}, {"status": "done"}, "status value_changed")],
)
def test_two_reads_are_no_poll_where_one_side_never_waited(tmp_path, first, then, found):
    assert blocking(compare(tmp_path, [call(body=then)] * 2, [call(body=first), call(body=then)])) == [found]


@pytest.mark.parametrize("early", [call(body=b""), call(body=LOST), call(body="Bad gateway", media="text/html")])
def test_an_answer_of_another_type_is_no_wait(tmp_path, early):
    full = call(body=[{"n": 1}])
    assert blocking(compare(tmp_path, [full], [early, full])) == ["- endpoint_new"]


def test_skipped_rounds_are_counted(tmp_path):
    (comparison,) = compare(tmp_path, polled(1, "queued", "running"), polled(1)).comparisons
    assert comparison.left_out == {"rounds of a poll that only waited or repeated": 2}


def test_null_may_mean_not_yet(tmp_path):
    found = call(body={"n": 1})
    assert blocking(compare(tmp_path, [found], [call(body=None), found])) == []


def test_calls_pair_through_a_slug_that_a_paired_call_returned(tmp_path):
    def flow(slug, status):
        return [call("POST /posts", {"slug": slug}, status=201), call(f"DELETE /posts/{slug}", status=status)]

    report = compare(tmp_path, flow("tea-time-him0ml", 204), flow("tea-time", 403))
    assert (blocking(report), paths(report)) == (
        [":status status_changed", "slug value_changed"],
        ["/posts", "/posts/{id}"],
    )


@pytest.mark.parametrize(("prefix", "move"), [("/v2", "/v1/… → /v2/…"), ("/api/v1", "/… → /api/…"), ("", "/v1/… → /…")])
def test_routes_that_moved_together_are_one_change_and_still_compared(tmp_path, prefix, move):
    off, on = (
        [call(f"GET {start}/plans", {"fee": fee}), call(f"GET {start}/regions", [])]
        for start, fee in (("/v1", 9), (prefix, 19))
    )
    rows = [(row.cause, row.subjects) for row in compare(tmp_path, off, on).comparisons[0].causes]
    assert rows == [("path moved", [move]), ("value changed", ["fee"])]


def test_one_route_has_moved_only_if_the_settings_say_so(tmp_path):
    off, on = ([call(f"GET /{start}/plans", {"fee": fee}), call()] for start, fee in (("v1", 9), ("v2", 19)))
    assert blocking(compare(tmp_path, off, on)) == ["- endpoint_gone", "- endpoint_new"]
    assert "fee value_changed" in blocking(compare(tmp_path, off, on, config='moved = { "/v1" = "/v2" }'))


def test_unpaired_calls_count_against_min_compared_until_they_are_accepted(tmp_path):
    off = [call(body={}), call("GET /a", {}), call("GET /b", {})]
    report = compare(tmp_path, off, off[:1], fail_on="never")
    assert (report.verdict, "`paths = " in report.errors[0]) == ("error", True)
    flagdiff.accept(compare(tmp_path, off, off[:1]), baseline=tmp_path / "baseline", reason="dropped")
    assert compare(tmp_path, off, off[:1], baseline=tmp_path / "baseline").verdict == "pass"


def test_a_post_that_is_repeated_until_its_answer_changes_is_a_poll(tmp_path):
    def asking(rounds, end):
        return [call("POST /kv/range", body, send={"key": "a"}) for body in [*[{"kvs": ["a"]}] * rounds, end]]

    assert blocking(compare(tmp_path, asking(4, {}), asking(2, {}))) == []
    assert blocking(compare(tmp_path, asking(1, {"kvs": ["a"]}), asking(2, {"kvs": ["a"]}))) == ["- endpoint_new"]


@pytest.mark.parametrize(
    ("sent", "operation"),
    [
        ({"send": {"query": "query Cart { cart }"}}, "Cart"),
        ({"send": {"jsonrpc": "2.0", "method": "eth_call"}}, "eth_call"),
        ({"send": {}, "send_headers": {"X-Amz-Target": "Store_2012.PutItem"}}, "PutItem"),
    ],
)
def test_a_finding_names_its_operation(tmp_path, sent, operation):
    (finding,) = compare(tmp_path, *([call("POST /", {"n": n}, **sent)] for n in (1, 2))).findings
    assert finding.operation == operation


BROWSER = {"Sec-Fetch-Mode": "cors"}


@pytest.mark.parametrize(
    ("extra", "found"),
    [
        (call("GET /next", {}, send_headers={"Sec-Purpose": "prefetch"}), []),
        (call("GET /find?q=te", [], send_headers=BROWSER), []),
        (call("GET /find?q=coffee", [], send_headers=BROWSER), ["- endpoint_new"]),
        (call("POST /pay", {}, send_headers=BROWSER), ["- endpoint_new"]),
    ],
)
def test_what_a_browser_may_call_more_often(tmp_path, extra, found):
    pay, search = (call(request, [], send_headers=BROWSER) for request in ("POST /pay", "GET /find?q=tea"))
    assert blocking(compare(tmp_path, [pay, search], [pay, extra, search])) == found


@pytest.mark.parametrize(
    ("method", "early", "found"),
    [("GET", 404, []), ("POST", 404, []), ("POST", 409, ["- endpoint_new"])],
)
def test_a_call_that_is_repeated_until_its_target_exists_happens_once(tmp_path, method, early, found):
    done = call(f"{method} /switch", {"on": True})
    on = [call(f"{method} /switch", {"error": "not here"}, status=early), done]
    assert blocking(compare(tmp_path, [done], on)) == found


def test_a_round_that_the_control_has_too_is_on_the_route_of_its_poll(tmp_path):
    def waiting(name, rounds):
        made = call("POST /apps", {}, send={"url": f"/api/{name}/:room"})
        return [made, *[call(f"GET /api/{name}/hall", status=400)] * rounds, call(f"GET /api/{name}/hall", {"n": 1})]

    off, control, on = waiting("heat-22d2641c", 0), waiting("heat-6b121d6c", 1), waiting("heat-2134733e", 1)
    assert blocking(compare(tmp_path, off, on, control=control)) == []


def test_a_poll_whose_ends_differ_in_their_noise_is_still_a_poll(tmp_path):
    def task(first, took):
        return [call(body={"status": first, "took": None}), call(body={"status": "succeeded", "took": took})]

    assert blocking(compare(tmp_path, task("enqueued", "PT0.004119S"), task("processing", "PT0.005371S"))) == []


@pytest.mark.parametrize(("totals", "found"), [((0, 12), []), ((12, 9), ["total value_changed"])])
def test_a_stage_of_a_poll_is_compared_by_its_last_answer(tmp_path, totals, found):
    def polled(*totals):
        rounds = [*({"state": "copying", "total": total} for total in totals), {"state": "copied", "total": 12}]
        return [call("GET /copies/1", one) for one in rounds]

    assert blocking(compare(tmp_path, polled(12), polled(*totals))) == found
