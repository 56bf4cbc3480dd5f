import json

import pytest
from made import read, write
from support import RECORDINGS, blocking

import flagdiff

REPORT = (RECORDINGS / "newman/off/run.json").read_text()


def test_each_request_is_a_test_under_its_folders():
    tests = read(RECORDINGS / "newman/off")
    assert {
        name: [(one.method, one.url.split("/", 3)[3], one.request_body, one.status) for one in calls]
        for name, calls in tests.items()
    } == {
        "Teas › Shop › List items": [("GET", "api/items", b"", 200)],
        "Teas › Shop › Account › Log in": [("POST", "api/login", b"user=in%C3%A8s", 200)],
        "Teas › Start a cart": [("POST", "api/cart", b'{"lines":[]}', 201)],
        "Teas › Search": [("GET", "api/search?q=green%20tea&page=2", b"", 404)],
    }
    assert "x-unused" not in tests["Teas › Shop › Account › Log in"][0].request_headers
    times, run = [calls[0].started for calls in tests.values()], json.loads(REPORT)["run"]["timings"]
    assert run["started"] / 1000 == times[0] < times[-1] < run["completed"] / 1000


def test_the_difference_is_found():
    assert blocking(flagdiff.compare(RECORDINGS / "newman/off", RECORDINGS / "newman/on")) == [
        "items[].price value_changed"
    ]


@pytest.mark.parametrize("length", [200, -200])
def test_a_report_that_is_cut_off_is_named(tmp_path, length):
    with pytest.raises(flagdiff.FlagdiffError, match=r"run\.json: the JSON is cut off"):
        flagdiff.compare(RECORDINGS / "newman/off", write(tmp_path / "run.json", REPORT[:length]))


def test_an_exported_collection_is_no_recording(tmp_path):
    write(tmp_path / "run.json", REPORT)
    write(tmp_path / "export.json", json.dumps({"collection": json.loads(REPORT)["collection"]}))
    assert len(read(tmp_path)) == 4
