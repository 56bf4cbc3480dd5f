"""A capture holds no credential, and compares just as the recording does."""

import base64
import gzip
import json
import re
import zipfile
from io import BytesIO

import pytest
from credential_scenarios import BASE62, FORM, SCENARIOS, jwt, random_text
from hypothesis import given
from hypothesis import strategies as st
from support import blocking, call, write_har

import flagdiff
from flagdiff.projects.home import Projects
from flagdiff.projects.stand_ins import StandIns
from flagdiff.shapes import ids


def everything_in(data):
    """All the text of a zip, with the zips and the base64 bodies in it opened."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(BytesIO(data)) as archive:
            return "\n".join(everything_in(archive.read(name)) for name in archive.namelist())
    bodies = map(base64.b64decode, re.findall(rb'_base64":"([^"]*)', data))
    return b"\n".join([data, *(gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body for body in bodies)]).decode(
        errors="replace"
    )


def both_ways(folder, off, on, *, control=None, config=""):
    """The report of the recordings, that of a colleague who imported them, and all the text of the export."""
    (settings := folder / "flagdiff.toml").write_text(config)
    sides = {"off": off, "on": on, **({"control": control} if control else {})}
    runs = [(side, write_har(folder / f"{side}.har", calls, side)) for side, calls in sides.items()]
    mine = Projects(folder / "mine")
    project = mine.create("p", config=settings)
    (project.folder / "capture.key").write_bytes(bytes(32))
    for run in runs:
        project.capture(run)
    project.compare(control=list(sides)[2:])
    mine.export("p", export := folder / "p.zip")
    _, theirs = Projects(folder / "theirs").import_(export).compare(control=list(sides)[2:])
    return flagdiff.compare(*runs[:2], control=runs[2:], config=settings), theirs, everything_in(export.read_bytes())


def outcome(report):
    (comparison,) = report.comparisons
    return report.verdict, [finding.id for finding in report.findings], comparison.endpoints, comparison.noise


@pytest.mark.parametrize("with_control", [False, True])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_credentials_go_and_the_findings_stay(tmp_path, scenario, with_control):
    calls, secrets = {}, []
    for side, total in (("off", 5), ("control", 5), ("on", 6)):
        some, hidden = scenario(side)
        calls[side] = [*some, call("GET /cart", {"total": total})]
        secrets += hidden
    control = calls["control"] if with_control else None
    direct, imported, text = both_ways(tmp_path, calls["off"], calls["on"], control=control)
    assert "total value_changed" in blocking(direct)
    assert outcome(imported) == outcome(direct)
    assert [secret for secret in secrets if secret in text] == []


KEY = random_text("key")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"apiKey": KEY}, {"apiKey": KEY[:-1] + "0"}),
        ({"apiKey": KEY}, {"apiKey": KEY[:16]}),
        ({"secret": "the-old-formula"}, {"secret": "the-new-formula"}),
        ({"secret": "thoroughbred"}, {"secret": "shuttlecocks"}),
        ({"token": f"tok_{KEY}"}, {"token": f"key_{random_text(1)}"}),
        ({"token": "3f9a1c07-be52-4c1d-9a77-0d5e6f7a8b9c"}, {"token": KEY}),
        ({"token": jwt(KEY, role="user")}, {"token": jwt(random_text(1), role="admin")}),
        ({"token": jwt(KEY, role="user")}, {"token": jwt("", role="user")}),
        ({"note": "none"}, {"note": f"AKIA{random_text(2, 16, BASE62[26:])}"}),
        ({"pageToken": "b2Zmc2V0OjEw"}, {"pageToken": "b2Zmc2V0Ojkw"}),
        ({"passwordChangedAt": "2020-01-01T10:00:00Z"}, {"passwordChangedAt": "2020-01-01T10:00:00"}),
    ],
)
def test_a_changed_secret_is_still_the_same_finding(tmp_path, before, after):
    direct, imported, text = both_ways(tmp_path, before, after)
    assert direct.verdict == "fail"
    assert outcome(imported) == outcome(direct)
    assert KEY[:16] not in text


def test_a_session_that_points_at_another_user_is_still_found(tmp_path):
    def side(name, shown):
        ids_ = [random_text(name + user, 24) for user in "ab"]
        logins = [
            call("POST /sessions", {"id": one}, send={"user": user}) for one, user in zip(ids_, "ab", strict=True)
        ]
        return [*logins, call("GET /me", {"current": ids_[shown]}, send_headers={"Authorization": ids_[0]})]

    direct, imported, text = both_ways(tmp_path, side("off", 0), side("on", 1))
    assert blocking(direct) == ["current reference_changed"]
    assert outcome(imported) == outcome(direct)
    assert random_text("offa", 24) not in text


def test_a_password_that_is_a_common_word_is_replaced_only_under_its_key(tmp_path):
    def side(role):
        return [
            call("POST /token", {}, send="grant_type=password&password=password", send_headers=FORM),
            call("POST /login", {}, send={"password": "admin"}),
            call("GET /admin/users?code=GB", {"role": role, "country": "GB", "password": {"required": True}}),
        ]

    direct, imported, text = both_ways(tmp_path, side("admin"), side("user"))
    assert outcome(imported) == outcome(direct)
    assert "grant_type=password&password=" in text
    assert not re.search(r'password=password|password\\": ?\\"admin|code=GB', text)


def test_a_token_that_only_one_run_sent_makes_no_false_finding(tmp_path):
    login = call("POST /login", {"token": "fixture-token-1"})
    me = call("GET /me", {}, send_headers={"Authorization": "Bearer fixture-token-1"})
    direct, imported, text = both_ways(tmp_path, [login, me], [login])
    assert blocking(imported) == blocking(direct) == ["- endpoint_gone"]
    assert "fixture-token-1" not in text


def test_a_token_is_followed_from_one_test_to_another(tmp_path):
    write_har(tmp_path / "off/a-login.har", [call("POST /login", {"data": KEY})])
    write_har(tmp_path / "off/b-read.har", [call("GET /me", {}, send_headers={"Authorization": KEY})])
    run = Projects(tmp_path / "home").create("p").capture(tmp_path / "off")
    text = everything_in(run.path.read_bytes())
    assert KEY not in text
    assert text.count(re.search(r'"authorization":"(\w{32})"', text)[1]) == 2


def test_the_settings_name_more_secrets(tmp_path):
    calls = [call("GET /me", {}, send_headers={"X-Tenant": "acme-corp-77"})]
    assert "acme-corp-77" not in both_ways(tmp_path, calls, calls, config='mask = ["x-tenant"]')[2]


def test_a_run_from_before_a_name_was_masked_is_not_exported(tmp_path):
    projects = Projects(tmp_path)
    project = projects.create("p")
    project.capture(("off", write_har(tmp_path / "off.har", {"a": 1})))
    project.settings_path.write_text('mask = ["x-tenant"]')
    with pytest.raises(flagdiff.FlagdiffError, match='before the settings masked "x-tenant"; capture off again'):
        projects.export("p", tmp_path / "p.zip")
    assert not (tmp_path / "p.zip").exists()


def test_an_answer_whose_credential_cannot_be_replaced_is_dropped_and_no_match(tmp_path):
    wide = json.dumps({"token": KEY}).encode("utf-16")
    calls = [call("POST /login", wide, media="application/json; charset=utf-16")]
    _, imported, text = both_ways(tmp_path, calls, calls)
    assert [endpoint.verdict for endpoint in imported.comparisons[0].endpoints] == ["UNCOMPARED"]
    assert "\0".join(KEY) not in text


def test_each_project_has_its_own_key_and_keeps_it_to_itself(tmp_path):
    recording = write_har(tmp_path / "off.har", [call("POST /login", {}, send={"password": "c0rrect-horse"})])
    projects, stand_ins = Projects(tmp_path), set()
    for name in ("p", "q"):
        run = projects.create(name).capture(("off", recording))
        stand_ins.add(re.search(r'password\\": \\"([^\\]+)', everything_in(run.path.read_bytes()))[1])
    assert len(stand_ins) == 2
    projects.export("p", tmp_path / "p.zip")
    assert zipfile.ZipFile(tmp_path / "p.zip").namelist() == ["flagdiff-project.json", "runs/off.zip"]
    assert (tmp_path / "p/.gitignore").read_text() == "/capture.key\n"
    copy = projects.import_(tmp_path / "p.zip", "copy")
    copy.capture(("on", recording))
    assert "captured in different copies of the project" in copy.compare()[1].warnings[0]


@given(st.text(min_size=1, max_size=40) | st.text(BASE62 + "-_.", min_size=1, max_size=60) | st.uuids().map(str))
def test_a_stand_in_is_as_long_as_its_secret_and_of_its_sort(secret):
    stand_in = StandIns(bytes(32)).of(secret)
    assert (len(stand_in), len(stand_in.encode())) == (len(secret), len(secret.encode()))
    if re.search(r"[A-Za-z0-9]", secret) and not secret.startswith("eyJ"):
        assert stand_in != secret
    if ids.sort_of(secret) == "UUID":
        assert ids.is_uuid(stand_in)


def test_no_two_pins_share_a_stand_in():
    stand_ins = StandIns(bytes(32))
    assert len({stand_ins.of(f"{pin:04}") for pin in range(10_000)}) == 10_000
