"""Members that are settled by their bytes are judged as if they had been parsed."""

import json
import random
import uuid

import pytest
from support import call, compare

from flagdiff.comparison.observe import unparsed


def shelf(side):
    chance = random.Random(side)
    ids = [str(uuid.UUID(int=chance.getrandbits(128), version=4)) for _ in range(13)]
    rows = [{"id": one, "sku": f"S{n}", "stock": 10 + n, "open": True} for n, one in enumerate(ids[1:])]
    return {"requestId": ids[0], "first": ids[1], "terms": ["no refund"] * 60, "rows": rows}


def nest(body):
    body["rows"] = [{"sku": row["sku"], "part": {"id": row["id"]}} for row in body["rows"]]


BUGS = {
    "none": lambda body: None,
    "a value": lambda body: body["rows"][3].update(stock=99),
    "a type of the same length": lambda body: body["rows"][3].update(open=1000),
    "an id twice": lambda body: body["rows"][3].update(id=body["rows"][4]["id"]),
    "the other run's id": lambda body: body["rows"][3].update(id=shelf("off")["rows"][5]["id"]),
    "no id": lambda body: body["rows"][3].update(id="x" * 36),
    "a reference": lambda body: body.update(first=body["rows"][2]["id"]),
    "the order": lambda body: body["rows"].reverse(),
    "a large member": lambda body: body["terms"].append("no return"),
    "a key": lambda body: body.update(more=1),
    "a member moved below another": lambda body: body.update(first={"rows": body["rows"]}, rows=body["rows"][:1]),
    "two members swapped": lambda body: body.update(terms=body["rows"], rows=body["terms"]),
}


@pytest.mark.parametrize("bug", BUGS)
@pytest.mark.parametrize("form", ["object", "list", "nested"])
def test_the_findings_and_the_noise_are_the_same(tmp_path, monkeypatch, bug, form):
    off, on = shelf("off"), shelf("on")
    BUGS[bug](on)
    for body in (off, on) if form == "nested" and bug != "two members swapped" else ():
        nest(body)
    off, on = ([call(body=body["rows"] if form == "list" else body)] for body in (off, on))
    quick = compare(tmp_path, off, on).comparisons[0]
    monkeypatch.setattr(unparsed, "rest", lambda *_: None)
    assert quick == compare(tmp_path, off, on).comparisons[0]
    assert bool(quick.findings) == (bug != "none") or form != "object"


def test_a_member_that_is_no_utf8_is_still_compared(tmp_path):
    off, on = (json.dumps(shelf(side) | {"note": "?"}).encode() for side in ("off", "on"))
    report = compare(tmp_path, [call(body=off)], [call(body=on.replace(b"?", b"\xff"))])
    assert [one.field for one in report.findings] == ["note"]


def test_a_list_that_is_cut_off_alike_under_two_labels_is_no_match(tmp_path):
    cut = json.dumps(shelf("off")["rows"])[:-30]
    report = compare(tmp_path, [call(body=cut)], [call(body=cut, media="application/json; charset=utf-8")])
    assert [one.verdict for one in report.comparisons[0].endpoints] == ["UNCOMPARED"]
