"""A capture holds no credential, and compares just as the recording does."""

import base64
import gzip
import json
import re
import zipfile
from io import BytesIO
from random import Random
from urllib.parse import quote
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SIDES, blocking, call, write_har

import flagdiff
from flagdiff.projects.home import Projects
from flagdiff.projects.stand_ins import StandIns
from flagdiff.shapes import ids

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
BASE62 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"


def random_text(seed, size=32, alphabet=BASE62):
    return "".join(Random(seed).choices(alphabet, k=size))


def jwt(signature, **claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "HS256"}, claims))
    return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), signature])


def sending(data, media, target="/login", **more):
    """A request whose body is these bytes."""
    content = {"mimeType": media, "text": base64.b64encode(data).decode(), "encoding": "base64"}
    request = {"method": "POST", "url": f"http://localhost{target}", "headers": [], "postData": content}
    return call(f"POST {target}", entry={"request": request}, **more)


def frame(*strings):
    message = b"".join(bytes([number << 3 | 2, len(one)]) + one.encode() for number, one in enumerate(strings, 1))
    return b"\0" + len(message).to_bytes(4) + message


def everything_in(data):
    """All the text of a zip, with the zips and the base64 bodies in it opened."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(BytesIO(data)) as archive:
            return "\n".join(everything_in(archive.read(name)) for name in archive.namelist())
    bodies = map(base64.b64decode, re.findall(rb'_base64":"([^"]*)', data))
    return b"\n".join([data, *(gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body for body in bodies)]).decode(
        errors="replace"
    )


# Each gives one side's calls, and what must not be found in the export. All have the finding "total value_changed".


def issued_then_sent(side):
    token = random_text(side)
    return [
        call("POST /login", {"accessToken": token}, send={"user": "ada", "password": "c0rrect-horse"}),
        call("GET /me", {"session": {"handle": token}}, send_headers={"Authorization": f"Bearer {token}"}),
    ], [token, "c0rrect-horse"]


def issued_under_a_plain_name(side):
    token = random_text(side, 40, "0123456789abcdef")
    return [call("POST /login", {"data": token}), call("GET /me", {}, send_headers={"X-Api-Key": token})], [token]


def issued_and_never_sent(side):
    token, cookie = random_text(side), random_text(f"cookie {side}")
    headers = {"Set-Cookie": f"sid={cookie}; Path=/; HttpOnly"}
    return [call("POST /login", {"refresh_token": token}, headers=headers)], [token, cookie]


def a_jwt(side):
    token = jwt(signature := random_text(side, 43), sub="ada", role="admin")
    return [
        call("POST /login", {"token": token, "next": f"/home?t={token}"}),
        call("GET /me", {}, send_headers={"Authorization": f"Bearer {token}"}),
    ], [signature]


def cookies(side):
    session = random_text(side, 24) + "+/="
    cookie = f"theme=dark; connect={quote(session, safe='')}; remember=hunter22"
    return [
        call("POST /login", {"theme": "dark"}, headers={"Set-Cookie": f"connect={quote(session, safe='')}; Secure"}),
        call("GET /me", {"debug": session}, send_headers={"Cookie": cookie}),
    ], [session[:24], "hunter22"]


def basic_auth(side):
    pair = base64.b64encode(b"ada:open sesame 7").decode()
    return [
        call("GET /me", {"hint": "open sesame 7"}, send_headers={"Authorization": f"Basic {pair}"}),
        call("GET http://ada:s3same%21x@localhost/you", {}),
    ], [pair, "sesame", "s3same"]


def in_urls(side):
    code, link = random_text(side, 20), random_text(f"link {side}", 32)
    return [
        call("GET /authorize?api_key=letmein", status=302, headers={"Location": f"/callback?code={code}"}),
        call(f"GET /callback?code={code}", {"resetToken": link}),
        call(f"GET /reset/{link}", {}, send_headers={"Referer": f"http://localhost/callback?code={code}"}),
    ], ["letmein", code, link]


def made_up_and_echoed(side):
    password, pin = f"Pw!{random_text(side, 10)}", random_text(side, 6, "123456789")
    sent = {"password": password, "pin": int(pin)}
    return [call("POST /users", {"welcome": f"Your password is {password}", "pin": int(pin)}, send=sent)], [
        password[3:],
        pin,
    ]


def a_one_time_code(side):
    code = random_text(side, 6, "123456789")
    return [call("POST /verify", {"message": f"{code} is used up", "rate": 0.25}, send={"otp": code})], [code]


def built_of_parts(side):
    bulk, uuid = random_text(side, 24), str(UUID(random_text(side, 32, "0123456789abcdef")))
    tokens = {"token": f"tok-{int(SIDES[side][0].timestamp())}-{bulk}", "csrf": f"csrf-{uuid}"}
    return [call("POST /login", tokens)], [bulk, uuid]


def needs_escaping(side):
    password = 'na"ïve/<&> pässword\\9'
    return [
        call("POST /json", {"was": password}, send={"password": password}),
        call("POST /form", {}, send=f"user%5Bpassword%5D={quote(password)}&a=1", send_headers=FORM),
        sending(b"<login><password>tr0ub4&amp;dor</password></login>", "text/xml", "/xml"),
    ], ["ässword", "e4ssword", "A4ssword", "tr0ub4"]


def other_bodies(side):
    multipart = b'--x\r\nContent-Disposition: form-data; name="password"\r\n\r\nswordfish\r\n--x--\r\n'
    return [
        sending(multipart, "multipart/form-data; boundary=x", "/multipart"),
        sending(gzip.compress(b'{"secret":"zipped-up-9"}'), "application/json", "/gzip"),
        sending(b"\x81\xa8password\xa8msgpack1\x00", "application/msgpack", "/packed"),
        sending('{"password":"wide-chars-1"}'.encode("utf-16"), "application/json; charset=utf-16", "/wide"),
        call("POST /graphql", {}, send={"query": 'mutation { login(password: "inlined") { id } }'}),
        call("POST /nested", {}, send={"payload": json.dumps({"client_secret": "deepdown"})}),
        call("POST /pairs", {}, send=[{"name": "password", "value": "paired"}, {"recoveryCodes": ["wxyz", "qrst"]}]),
    ], ["swordfish", "zipped-up", "msgpack1", "w\0i\0d\0e", "inlined", "deepdown", '"paired\\', "wxyz", "qrst"]


def compressed_answer(side):
    token = random_text(side)
    body = gzip.compress(json.dumps({"token": token}).encode())
    return [
        call("POST /login", body, headers={"Content-Encoding": "gzip"}),
        call("GET /me", {}, send_headers={"Authorization": f"Token {token}"}),
    ], [token]


def grpc(side):
    token, signature = random_text(side), random_text(f"jwt {side}", 43)
    answer = frame(token, jwt(signature, sub="ada"), "x", "y", "z", "next")
    return [
        call("POST /auth.Auth/Login", answer, media="application/grpc"),
        call("POST /auth.Auth/Me", frame("ada"), media="application/grpc", send_headers={"authorization": token}),
    ], [token, signature]


def two_users_in_another_order(side):
    tokens = {user: random_text(user + side) for user in ("ada", "bob")}
    logins = [call("POST /login", {"token": tokens[user]}, send={"user": user}) for user in tokens]
    reads = [call("GET /me", {"name": user}, send_headers={"Authorization": tokens[user]}) for user in tokens]
    return [*logins, *(reads if side == "off" else reads[::-1])], list(tokens.values())


def right_and_wrong_password_in_another_order(side):
    tries = [
        call("POST /login", {"ok": True}, send={"password": "hunter#2"}),
        call("POST /login", {"ok": False}, send={"password": "hunter%2"}, status=401),
    ]
    return tries if side == "off" else tries[::-1], ["hunter"]


SCENARIOS = [
    issued_then_sent,
    issued_under_a_plain_name,
    issued_and_never_sent,
    a_jwt,
    cookies,
    basic_auth,
    in_urls,
    made_up_and_echoed,
    a_one_time_code,
    built_of_parts,
    needs_escaping,
    other_bodies,
    compressed_answer,
    grpc,
    two_users_in_another_order,
    right_and_wrong_password_in_another_order,
]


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
