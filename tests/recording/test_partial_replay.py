"""A replay that could not send all of its calls."""

from aiohttp import web
from recording_support import serving
from support import blocking, call, run, write_har

import flagdiff

CURSOR = "Zq8Lm2Xv9Kp4Rt7Bn3Wd"


def replayed(folder, calls, answer):
    async def server(_):
        return web.json_response(answer)

    with serving(server) as url:
        done = run("replay", write_har(folder / "off.har", calls), "--to", url, "--out", folder / "on")
    return done.stderr, flagdiff.compare(folder / "off.har", folder / "on")


def test_the_field_that_never_came_is_named_and_found(tmp_path):
    calls = [call("GET /items", {"next": CURSOR}), call(f"GET /items?after={CURSOR}", {"next": None})]
    said, report = replayed(tmp_path, calls, {"next": None})
    assert 'GET /items answered without a value for "next"' in said
    assert blocking(report) == ["next null_flip"]
    assert (report.comparisons[0].paired, report.comparisons[0].compared) == (2, 1)
    assert (report.comparisons[0].after_stats.calls, report.comparisons[0].after_stats.errors) == (1, 0)
    assert flagdiff.compare(("one", tmp_path / "on"), ("two", tmp_path / "on")).verdict == "error"


def test_calls_that_were_not_sent_are_not_compared(tmp_path):
    calls = [call("GET /a", {"n": 1}), call("GET /b", {"n": 1}), call("GET http://localhost:7009/c", {"n": 1})]
    _, report = replayed(tmp_path, calls, {"n": 1})
    assert (report.verdict, report.comparisons[0].summary.routes) == ("error", {"same": 2, "not compared": 1})
    assert "the replay did not send it" in report.errors[0]
