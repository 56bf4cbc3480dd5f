"""`flagdiff drift`."""

import json

import pytest
from support import call, run, write_har

import flagdiff


@pytest.fixture
def runs(tmp_path):
    def flow(side, number):
        return [
            call(
                f"POST /orders/{number}?nonce={side}{n}",
                {"region": side, "rows": [{"load": f"{side}{n}"}], "once": side if n == 0 else "x", "steady": n},
                send={"pay": {"ref": f"{side}{n}"}, "n": n},
                send_headers={"X-E2e-Run_id": f"{side}{n}"},
            )
            for n in range(4)
        ]

    return [write_har(tmp_path / f"{side}.har", flow(side, number), side) for side, number in (("off", 1), ("on", 2))]


STRICT = {
    "http.req.url.query.nonce[0]",
    "http.req.headers.X-E2e-Run_id[0]",
    "http.req.bodyBase64.pay.ref",
    "http.res.bodyBase64.rows[].load",
}
NORMAL = STRICT | {"http.res.bodyBase64.region", "http.req.url.path[1]"}


@pytest.mark.parametrize(
    ("sensitivity", "locations"),
    [("strict", STRICT), ("normal", NORMAL), ("permissive", NORMAL | {"http.res.bodyBase64.once"})],
)
def test_sensitivity(runs, sensitivity, locations):
    assert {one.location for one in flagdiff.drift(*runs, sensitivity=sensitivity).recommendations} == locations


def test_an_entry(runs):
    done = run("drift", "--source", runs[0], "--source", runs[1])
    entry = next(one for one in json.loads(done.stdout)["recommendations"] if one["field"] == "pay.ref")
    assert (done.returncode, entry["endpoints"], entry["direction"], entry["distinct"]) == (
        0,
        ["POST /orders/{id}"],
        "in",
        8,
    )
    assert [sample["value"] for sample in entry["samples"]] == ["off0", "on0", "off1", "on1", "off2"]
    assert (entry["examples"][0]["before"], entry["examples"][0]["after_source"]) == ("off0", "on.har:on.har")
    assert entry["transform"] == {
        "extractor": {"type": "req_body"},
        "transforms": [
            {"type": "json_path", "config": {"path": "pay.ref"}},
            {"type": "constant", "config": {"new": "*"}},
        ],
    }


def test_written_rules_keep_the_file_and_silence_the_drift(runs, tmp_path):
    settings, blueprint = tmp_path / "flagdiff.toml", tmp_path / "blueprints/shop.json"
    settings.write_text("# ours\ntolerance = 0.1  # cents")
    args = ["drift", "--source", runs[0], "--source", runs[1], "--sensitivity", "permissive", "--out", "drift.json"]
    args += ["--write-rules", settings, "--write-blueprint", blueprint]
    first = run(*args, cwd=tmp_path)
    written = settings.read_text(), blueprint.read_text()
    assert ("added 3 rules" in first.stderr, "added 3 transforms" in first.stderr, first.stdout) == (True, True, "")
    assert written[0].startswith("# ours\ntolerance = 0.1  # cents\n\n[[rule]]")
    assert flagdiff.compare(*runs, config=settings).verdict == "pass"
    run(*args, cwd=tmp_path)
    assert (settings.read_text(), blueprint.read_text()) == written
    chains = json.loads(written[1])["tokenizeConfig"]["responder"]
    assert {chain["extractor"]["type"] for chain in chains} == {"req_body", "http_req_header", "http_queryparam"}


@pytest.mark.parametrize(
    "requests", [("GET /a", "PUT /a"), ("GET /a", "GET /b"), ("GET /api/v1", "GET /api/v2"), ("GET /s3", "GET /disk")]
)
def test_nothing_to_pair_is_an_error(tmp_path, requests):
    runs = [write_har(tmp_path / f"{at}.har", [call(request)]) for at, request in enumerate(requests)]
    assert run("drift", "--source", runs[0], "--source", runs[1]).returncode == 2


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (lambda side: [{"lines": [{"ref": side}]}], "#.lines.#.ref"),
        (lambda side: {"lines": [{"ref": "same"}, {"ref": side}]}, "lines.1.ref"),
        (lambda side: {"@odata.etag": side}, r"\@odata\.etag"),
    ],
)
def test_a_transforms_path_is_one_that_proxymock_can_write_to(tmp_path, body, path):
    runs = [write_har(tmp_path / f"{side}.har", [call("POST /a", send=body(side))], side) for side in ("off", "on")]
    (entry,) = flagdiff.drift(*runs, sensitivity="permissive").recommendations
    assert entry.transform["transforms"][0]["config"] == {"path": path}


def test_a_blueprint_spells_a_header_as_go_does(runs):
    [entry] = [one for one in flagdiff.drift(*runs).recommendations if ".headers." in one.location]
    assert entry.transform["extractor"]["config"]["name"] == "X-E2e-Run_id"


def test_the_readable_form(runs):
    shown = run("drift", "--source", runs[0], "--source", runs[1], "--format", "pretty").stdout
    responses, requests = shown.split("In requests")
    assert '  region  differs in 4 pairs, 2 values\n      "off" → "on"\n      POST /orders/{id}\n' in responses
    assert "  body.pay.ref  differs in 4 pairs, 8 values" in requests
    assert shown.endswith("6 drifting fields in 4 pairs of calls, at sensitivity normal\n")
