"""A token that a write issues under no secret's name reaches no report, drift or export."""

import zipfile
from io import BytesIO

import msgspec
import pytest
from support import blocking, call, compare, write_har

import flagdiff
from flagdiff.projects.home import Projects

TOKENS = {"off": "rf_0f3a9c1b7d2e4f6a8b0c1d2e3f4a5b6c", "on": "rf_9d41c07be25a83f6d0b7194ce8a25f30"}
ISSUES = {
    "in the body": lambda token, plan: [call("POST /login", {"renewal": token, "plan": plan})],
    "in a header": lambda token, plan: [call("POST /login", {"plan": plan}, headers={"X-Renewal": token})],
    "sent back and echoed": lambda token, plan: [
        call("POST /login", {"renewal": token}),
        call("POST /renew", {"renewal": token, "plan": plan}, send={"renewal": token}),
    ],
    "in a read, as `refresh`": lambda token, plan: [call("GET /me", {"refresh": token, "plan": plan})],
}


def unzipped(data):
    if not data.startswith(b"PK"):
        return data
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return b"".join(unzipped(archive.read(name)) for name in archive.namelist())


def runs_of(folder, calls):
    return [(side, write_har(folder / f"{side}.har", calls(token, side), side)) for side, token in TOKENS.items()]


def leaked(*outputs):
    text = b"".join(one if type(one) is bytes else msgspec.json.encode(one) for one in outputs).decode()
    return [token for token in TOKENS.values() if token[3:] in text]


@pytest.mark.parametrize("how", ISSUES)
def test_an_issued_token_is_in_no_output(tmp_path, how):
    runs, projects = runs_of(tmp_path, ISSUES[how]), Projects(tmp_path / "projects")
    project = projects.create("shop")
    for run in runs:
        project.capture(run)
    report, (_, stored) = flagdiff.compare(*runs), project.compare()
    projects.export("shop", tmp_path / "shop.zip")
    assert blocking(report) == blocking(stored) == ["plan value_changed"]
    drift = flagdiff.drift(*runs, sensitivity="permissive")
    assert not leaked(report, drift, unzipped((tmp_path / "shop.zip").read_bytes()))


def test_what_a_response_gives_as_an_id_stays_visible(tmp_path):
    off, on = (
        [call("POST /orders", {"order": token, "n": side}), call("GET /orders", [{"id": token}])]
        for side, token in TOKENS.items()
    )
    assert leaked(compare(tmp_path, off, on)) == list(TOKENS.values())


def test_drift_hides_a_token_that_is_a_key(tmp_path):
    runs = runs_of(tmp_path, lambda token, side: [call("POST /ping", {}, send={"seen": {token: side}})])
    drift = flagdiff.drift(*runs, sensitivity="permissive")
    assert (len(drift.recommendations), leaked(drift)) == (1, [])


def test_drift_hides_a_short_value_in_a_secret_header(tmp_path):
    runs = runs_of(tmp_path, lambda _, side: [call(send_headers={"X-Gate-Key": side})])
    (entry,) = flagdiff.drift(*runs, sensitivity="permissive").recommendations
    assert {sample.value for sample in entry.samples} == {"<masked>"}


@pytest.mark.parametrize("name", ["kennwort", "neuesPasswort", "mot_de_passe", "contraseña"])
def test_a_password_has_its_name_in_other_languages(tmp_path, name):
    off, on = ([call("POST /login", {"plan": side}, send={name: "Geheim123x"})] for side in TOKENS)
    assert b"Geheim" not in msgspec.json.encode(compare(tmp_path, off, on))
