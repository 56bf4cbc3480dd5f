"""Whatever two runs hold, a comparison ends in a report, and in the same one each time."""

import os
import random
import uuid

import pytest
from support import blocking, call, compare, run, write_har

import flagdiff

KEYS = ["id", "ids", "name", "uuid", "createdAt", "updatedAt", "expiresAt", "status", "items", "value", "userId", "url"]
PLAIN = [0, 7, 4711, -1, 1.5, None, True, "", "pending", "done", "12", "abcdef123", "/users/12", '{"a":[1]}', 10**30]
REQUESTS = ["GET /a/1", "GET /a/1", "POST /a", "PUT /a/2", "GET /b?x=1"]


def value(chance, depth):
    pick = chance.random()
    if depth and pick < 0.4:
        return {key: value(chance, depth - 1) for key in chance.sample(KEYS, chance.randrange(5))}
    if depth and pick < 0.7:
        return [value(chance, depth - 1) for _ in range(chance.randrange(4))]
    moving = [str(uuid.UUID(int=chance.getrandbits(128))), f"2026-05-12T14:00:01.{chance.randrange(999):03}Z"]
    return chance.choice(PLAIN + moving * 2)


def changed(chance, old):
    if chance.random() < 0.1:
        return value(chance, 2)
    if isinstance(old, dict):
        return {key: changed(chance, inner) for key, inner in old.items() if chance.random() > 0.05}
    if isinstance(old, list):
        return [changed(chance, inner) for inner in (chance.sample(old, len(old)) if chance.random() < 0.4 else old)]
    return old.replace("14:00", "14:25") if isinstance(old, str) else old


@pytest.mark.parametrize("seed", range(4))
def test_random_traffic_never_crashes(tmp_path, seed):
    chance, verdicts = random.Random(seed), set()
    for _ in range(50):
        off = [call(chance.choice(REQUESTS), value(chance, 4), send=value(chance, 2)) for _ in range(3)]
        on, control = (
            [one | {key: changed(chance, one[key]) for key in ("body", "send")} for one in off] for _ in range(2)
        )
        report = compare(tmp_path, off, on, control=control if seed % 2 else None)
        verdicts.add(flagdiff.format_report(report, "json") and report.verdict)
    assert verdicts == {"pass", "fail"}


def test_a_reordered_list_of_objects_with_lists(tmp_path):
    a, b = {"name": "a", "lines": [{"q": 1}]}, {"name": "b", "lines": [{"q": 2}, {"q": 3}]}
    assert blocking(compare(tmp_path, {"orders": [a, b]}, {"orders": [b, a]})) == ["orders order_changed"]


def test_one_xml_item_against_two(tmp_path):
    def orders(count):
        items = (f"<o><id>{n}</id><k>n{n}</k><uuid>{uuid.uuid4()}</uuid></o>" for n in range(1, count + 1))
        return [call(body=f"<r>{''.join(items)}</r>", media="application/xml")]

    assert blocking(compare(tmp_path, orders(1), orders(2))) == ["r.o item_added"]


def test_an_escaped_slash_makes_another_path(tmp_path):
    report = compare(tmp_path, [call("GET /files/a%2Fb", {})], [call("GET /files/a/b", {})])
    assert sorted(finding.path for finding in report.findings) == ["/files/a%2Fb", "/files/a/b"]


def test_the_report_does_not_depend_on_the_hash_seed(tmp_path):
    for side, name, listed in (("off", "k7qx-team", []), ("on", "M2Zp-Team", ["m2zp-team"])):
        write_har(tmp_path / side / "a.har", [call("POST /teams", {}, send={"name": name})], side)
        write_har(tmp_path / side / "b.har", [call("GET /x", {}), call("GET /teams", [name, *listed, "bob"])], side)
    reports = {
        run("compare", "off", "on", "--format", "json", cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}).stdout
        for seed in "145"
    }
    assert len(reports) == 1
    assert '"after": "m2zp-team"' in reports.pop()


def test_a_files_test_keeps_its_name_whatever_stands_beside_it(tmp_path):
    def first_test(*names):
        for side in ("off", "on"):
            for name in names:
                write_har(tmp_path / side / f"{name}-{side}.har", {"side": side}, side)
        return flagdiff.compare(tmp_path / "off", tmp_path / "on").findings[0].test

    assert first_test("cart-add") == first_test("cart-remove") == first_test("login") == "cart-add"
