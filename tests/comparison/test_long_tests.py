"""A test of thousands of calls is compared in stretches. Here a stretch is a few dozen."""

import random
import tempfile
import uuid

import pytest
from msgspec.structs import replace
from support import blocking, call, compare, write_har

import flagdiff
from flagdiff.comparison.pairing import cuts
from flagdiff.pipeline import stretches


@pytest.fixture(autouse=True)
def made(monkeypatch):
    """The number of stretches of each long test."""
    counts, cut = [], cuts.cuts

    def counted(*given):
        counts.append(len(found := cut(*given)) - 1)
        return found

    monkeypatch.setattr(cuts, "cuts", counted)
    monkeypatch.setattr(stretches, "CALLS_A_STRETCH", 25)
    return counts


def whole(monkeypatch, *given, **options):
    with monkeypatch.context() as patch:
        patch.setattr(stretches, "CALLS_A_STRETCH", 10**6)
        return compare(*given, **options)


def shop(seed, *, bugs=False, first=1):
    """Each round places an order, waits for it, and reads it."""
    chance, calls = random.Random(seed), []
    for turn in range(40):
        number, receipt = first + turn, str(uuid.UUID(int=chance.getrandbits(128), version=4))
        order = {"id": number, "receipt": receipt, "total": 10 + turn + (bugs and turn % 9 == 4)}
        calls += [call("POST /orders", order, status=201, send={"sku": f"item-{turn}"})]
        calls += [call(f"GET /orders/{number}/state", {"state": "queued"})] * chance.randrange(3)
        calls += [call(f"GET /orders/{number}/state", {"state": "done"}, ms=400 if bugs else 15)]
        calls += [call(f"GET /receipts/{receipt}", {"orderId": number} | ({} if bugs else {"paid": True}))]
        calls += [call(f"DELETE /carts/{number}", status=204)] * (not (bugs and turn == 17))
    return calls


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("jobs", [1, 2])
def test_stretches_give_the_findings_of_the_whole(tmp_path, monkeypatch, made, seed, jobs):
    runs, control = (shop(seed), shop(seed + 10, bugs=True, first=500)), shop(seed + 20, first=200)
    expected = whole(monkeypatch, tmp_path, *runs, control=control)
    report = compare(tmp_path, *runs, control=control, jobs=jobs)
    assert made[0] >= 4
    assert blocking(report) == ["- endpoint_gone", "paid field_removed", "total value_changed"]
    assert (report.runs, report.controls) == (expected.runs, expected.controls)
    ours, theirs = report.comparisons[0], expected.comparisons[0]
    assert "slower" in {finding.kind for finding in ours.findings}
    assert replace(ours, noise=[]) == replace(theirs, noise=[])
    assert sum(one.count for one in ours.noise) == sum(one.count for one in theirs.noise)


def test_an_id_is_followed_from_one_stretch_into_another(tmp_path, made):
    off, on = shop(1), shop(2, first=500)
    off.append(call("GET /oldest", {"orderId": 1}))
    assert blocking(compare(tmp_path, off, [*on, call("GET /oldest", {"orderId": 500})])) == []
    assert blocking(compare(tmp_path, off, [*on, call("GET /oldest", {"orderId": 501})])) == [
        "orderId reference_changed"
    ]
    assert min(made) > 1


def rooms(numbers):
    return [call(f"GET /rooms/{number}", {"beds": number}) for number in numbers]


def guests(seed, order):
    chance = random.Random(seed)
    return [call(f"GET /guests/{uuid.UUID(int=chance.getrandbits(128))}", {"nights": number}) for number in order]


def polls(rounds):
    states = ["queued"] * rounds + ["done"]
    return [call(f"GET /{job}", {"state": state}) for state in states for job in ("export", "import")]


SHUFFLED = random.Random(1).sample(range(120), 120)


@pytest.mark.parametrize(
    ("off", "on", "found"),
    [
        (rooms(range(120)), rooms(SHUFFLED), []),
        (guests(1, range(120)), guests(2, SHUFFLED), []),
        (rooms(range(120)), rooms(range(1, 120)), ["- endpoint_gone"]),
        (guests(1, range(120)), guests(2, range(1, 120)), ["- endpoint_gone"]),
        (polls(60), polls(70), []),
    ],
    ids=["in another order", "ids in another order", "one call missing", "one of like calls missing", "polls by turns"],
)
def test_no_cut_parts_calls_that_belong_together(tmp_path, made, off, on, found):
    assert blocking(compare(tmp_path, off, on)) == found
    assert made == [1]


def test_a_304_has_its_body_from_an_earlier_stretch(tmp_path, made):
    def side(last):
        return [call("GET /menu", {"soup": 4}, headers={"ETag": "a"}), *rooms(range(120)), last]

    cached = call("GET /menu", status=304, send_headers={"If-None-Match": "a"})
    assert blocking(compare(tmp_path, side(cached), side(call("GET /menu", {"soup": 5})))) == ["soup value_changed"]
    assert made[0] > 1


def test_a_secret_from_an_earlier_stretch_is_masked(tmp_path, made):
    def side(note):
        login = call("POST /login", {"ok": True}, send={"password": "plain words here"})
        return [login, *rooms(range(120)), call("GET /log", {"note": note})]

    report = compare(tmp_path, side("nothing"), side("tried plain words here"))
    assert made[0] > 1
    assert [finding.after for finding in report.findings] == ["tried <masked>"]


def test_a_damaged_long_test_gives_no_verdict_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    off, on = (write_har(tmp_path / f"{side}.har", rooms(range(120)), side) for side in ("off", "on"))
    on.write_text(on.read_text()[:-5000])
    report = flagdiff.compare(off, on)
    assert (report.verdict, report.findings) == ("error", [])
    assert "on.har: the JSON is cut off" in report.errors[0]
    assert not list(scratch.iterdir())


def test_a_temporary_folder_without_room_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(flagdiff.FlagdiffError, match=r"off\.har: a long test needs room in the temporary folder"):
        compare(tmp_path, rooms(range(120)), rooms(range(120)))
