"""Credentials reach no output, and a cURL command is what was sent."""

import base64
import json
import shlex
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import blocking, call, compare

import flagdiff
from flagdiff.storage.reports import to_json

SECRET = "hunter2-Quartz"
JWT = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm4ifQ.c2lnbmF0dXJl"


def everything(report, folder):
    flagdiff.accept(report, baseline=folder / "baseline.json", reason="intended")
    drift = flagdiff.drift(
        folder / "off.har", folder / "on.har", sensitivity="permissive", config=folder / "flagdiff.toml"
    )
    texts = [flagdiff.format_report(report, form) for form in ("pretty", "json", "markdown", "html", "junit")]
    return "".join(
        [*texts, *(file.read_text() for file in (folder / "baseline.json").iterdir()), to_json(drift).decode()]
    )


@pytest.mark.parametrize(
    "on",
    [
        call(body={"v": 2}, send_headers={"Authorization": f"Basic {SECRET}"}),
        call(body={"v": 2}, send_headers={"X-Api-Key": SECRET}),
        call(body={"v": 2}, send_headers={"Cookie": f"a=1; sid={SECRET}"}),
        call(body={"v": 2}, send_headers={"Referer": f"http://a.test/?access_token={SECRET}"}),
        call(f"GET /thing?key={SECRET}", {"v": 2}),
        call(f"GET http://ann:{SECRET}@localhost:7002/thing", {"v": 2}),
        call(body={"v": 2}, send={"user": {"newPassword": SECRET}}),
        call(body={"v": 2}, send={"lykilord": "Quartz24!"}),
        call(body={"v": 2}, send="user=ann&lykilord=Quartz24%21"),
        call("GET /thing?lykilord=Quartz%402024", {"v": 2}),
        call(body={"v": 2}, send={"query": f'mutation {{ login(password: "{SECRET}") }}'}),
        call(body={"v": 2}, send=f"user=ann&client_secret={SECRET}"),
        call(body={"v": f"no user with {SECRET}"}, send={"password": SECRET}),
        call(body={"v": {"deep": [{"apiKey": SECRET}]}}),
        call(body={"v": 1, "credentials": {"value": SECRET}}),
        call(body={"v": 1, "headers": [{"name": "Authorization", "value": SECRET}]}),
        call(body={"v": json.dumps({"refresh_token": SECRET})}),
        call(body={"v": f"https://a.test/reset?token={SECRET}"}),
        call(body={"v": f"postgres://app:{SECRET}@db/app"}),
        call(body={"v": 1, "tax_number": SECRET}),
        call(body={"v": 2, "session": {"token": SECRET}}, status=500),
        call(body=f'<input name="csrf_token" value="{SECRET}">', media="text/html"),
        call(body=f'{{"password":"{SECRET}","cut', media="application/json"),
        call(body={"v": 1}, headers={"Location": f"/cb?code={SECRET}"}),
        call(body={"v": 1}, headers={"Location": "/reset/Zq8vN3xKp7QuartzLm2Wd9"}),
        call(body={"v": 1}, headers={"Set-Cookie": f"sid={SECRET}; Path=/"}),
    ],
)
@pytest.mark.parametrize("raw", [False, True])
def test_a_credential_is_masked(tmp_path, on, raw):
    off = call(on["request"], {"v": 1}, send=on["send"])
    report = compare(tmp_path, [off], [on], config='mask = ["taxNumber"]\nheaders = ["set-cookie"]', raw=raw)
    assert report.verdict == "fail"
    assert "Quartz" not in everything(report, tmp_path)


@pytest.mark.parametrize("value", ["ListOrdersV2", "query($id:ID!){a1}", "Ann1@example.com", "https://a.test/B?c=4"])
def test_a_value_that_only_resembles_a_password_stays_in_the_command(tmp_path, value):
    off, on = ([call("POST /cars", {"v": v}, send={"q": value})] for v in (1, 2))
    command = compare(tmp_path, off, on).findings[0].after_call.curl
    assert value in command
    assert "REQ_" not in command


@pytest.mark.parametrize("secret", [JWT, "4111 1111 1111 1111", "AKIA" + "Q" * 16, "ghp_" + "x1" * 18])
def test_a_credential_is_known_by_its_look(tmp_path, secret):
    report = compare(tmp_path, {"v": "none"}, {"v": f"got {secret}"}, config="")
    assert secret not in everything(report, tmp_path)


def test_a_changed_secret_is_a_finding_that_tells_nothing_of_it(tmp_path):
    one, two = (compare(tmp_path, {"pin": 1234}, {"pin": pin}).findings[0] for pin in (1235, 4321))
    assert (one.before, one.after, one.cause, one.id) == ("<masked>", "<masked>", "masked value changed", two.id)
    assert "tolerance" not in one.rule


def test_keys_that_only_sound_secret_are_shown(tmp_path):
    report = compare(
        tmp_path, {"total_tokens": 5, "author": "a", "passed": 1}, {"total_tokens": 7, "author": "b", "passed": 2}
    )
    assert [finding.after for finding in report.findings] == ["b", 2, 7]
    assert len(blocking(report)) == 3


def test_the_curl_command_sends_the_request_again(tmp_path):
    received = []

    class Echo(BaseHTTPRequestHandler):
        def do_PUT(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.path, self.headers["Prefer"], self.headers["X-Note"], body.decode()))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        path, note, body = "/a?f[0]=$(x)&b='1'", "it's `here` ##[x]", "@line one\n$(touch pwned) ##[error] 'two'"
        off, on = (
            [
                call(
                    f"PUT http://127.0.0.1:{server.server_port}{path}",
                    {"v": v},
                    send=body,
                    send_headers={"Prefer": note, "X-Note": SECRET, "X-Request-Id": "req-1"},
                )
            ]
            for v in (1, 2)
        )
        info = compare(tmp_path, off, on).findings[0].after_call
        subprocess.run(
            ["bash", "-c", f"cd {shlex.quote(str(tmp_path))} && REQ_X_NOTE=mine && {info.curl} -s --noproxy '*'"],
            check=True,
            timeout=20,
        )
    assert received == [(path, note, "mine", body)]
    assert (info.request_id, info.duration_ms, info.source) == ("req-1", 15, "on.har")
    assert info.curl.isprintable() and "##[" not in info.curl


def test_the_password_password_blanks_no_prose(tmp_path):
    off, on = ([call("POST /login", {"hint": hint}, send={"password": "password"})] for hint in ("bad password", "no"))
    (finding,) = compare(tmp_path, off, on).findings
    assert (finding.before, "REQ_PASSWORD" in finding.before_call.curl) == ("bad password", True)


PLAIN_KEY = "Zq8vN3xKp7Lm2Wd9"
BASIC = {"Authorization": "Basic " + base64.b64encode(f"bob:{PLAIN_KEY}".encode()).decode()}


@pytest.mark.parametrize(
    "flow",
    [
        lambda n: [call(f"GET https://{PLAIN_KEY}@api.example/a", {"n": n})],
        lambda n: [call(f"GET /a?key={PLAIN_KEY}", {"n": n, "args": {"key": PLAIN_KEY}})],
        lambda n: [call(body={"n": n, "note": f"bad login {PLAIN_KEY}"}, send_headers=BASIC)],
        lambda n: [call("POST /keys", {"apiKey": PLAIN_KEY}), call(body={"n": n, "note": f"made {PLAIN_KEY}"})],
        lambda n: [call(body={"n": n, "fields": [{"name": "pin", "value": 482913}]})],
    ],
)
def test_a_credential_is_masked_wherever_it_turns_up_again(tmp_path, flow):
    text = flagdiff.format_report(compare(tmp_path, flow(1), flow(2)), "json")
    assert ("<masked>" in text, PLAIN_KEY in text, "482913" in text) == (True, False, False)


def test_a_value_that_is_no_longer_blanked_out(tmp_path):
    report = compare(tmp_path, {"value": "********"}, {"value": "hunter2-09ox"})
    assert [finding.kind for finding in report.findings] == ["value_changed", "security"]
    assert "hunter2" not in flagdiff.format_report(report, "json")


def words_of(curl, **variables):
    """What a shell makes of the command."""
    script = f"curl() {{ printf '%s\\0' \"$@\"; }}; {curl}"
    done = subprocess.run(["bash", "-c", script], env=variables, capture_output=True, text=True, check=False)
    return done.stdout.split("\0")[1:-1] or done.stderr


def test_each_hidden_value_of_a_curl_command_is_a_variable(tmp_path):
    headers = {"Authorization": f"Bearer {SECRET}", "X-Tenant": "acme", "X-Feature-Flags": "new-cart", "Path": "x"}
    sent = {"pin": 4821, "old": {"password": "a b"}, "new": {"password": "c d"}, "again": SECRET, "n": 1}
    off, on = ([call(f"POST /run/{PLAIN_KEY}?page=2", {"v": v}, send=sent, send_headers=headers)] for v in (1, 2))
    curl = compare(tmp_path, off, on).findings[0].after_call.curl
    assert "REQ_VALUE: parameter null or not set" in words_of(curl)
    given = {"VALUE": "k", "AUTHORIZATION": "t", "X_TENANT": "a c", "PATH": "p", "PIN": "7", "PASSWORD": "$o"}
    assert words_of(curl, REQ_PASSWORD_2="n", **{f"REQ_{name}": value for name, value in given.items()}) == [
        *("-X", "POST", "--url", "http://localhost:7002/run/k?page=2"),
        *("-H", "authorization: Bearer t", "-H", "x-tenant: a c", "-H", "x-feature-flags: new-cart", "-H", "path: p"),
        *("-H", "content-type: application/json", "--data-raw"),
        '{"pin":7,"old":{"password":"$o"},"new":{"password":"n"},"again":"t","n":1}',
    ]


@pytest.mark.parametrize("made", [PLAIN_KEY, "3f9a1c07-be52-4c1d-9a77-0d5e6f7a8b9c"])
@pytest.mark.parametrize(("key", "shown"), [("id", True), ("slug", True), ("echo", False), ("sessionId", False)])
def test_a_generated_value_in_a_url_is_shown_only_if_a_response_gives_it_as_an_id(tmp_path, made, key, shown):
    off, on = ([call("POST /orders", {key: made}), call(f"GET /orders/{made}", {"v": v})] for v in (1, 2))
    info = compare(tmp_path, off, on).findings[0].after_call
    assert (made in info.url, made in info.curl) == (shown, shown)


@pytest.mark.parametrize(
    ("shape", "before", "after"),
    [
        (lambda v: {"errors": {"password": [v]}}, "is too short", "can't be blank"),
        (lambda v: {"errors": {"password": v}}, "ist zu kurz", "darf nicht leer sein"),
        (lambda v: {"password": [v]}, "This field is required.", "This field may not be blank."),
        (lambda v: {"detail": v}, "Bad password: must be longer", "Bad password: must have a digit"),
        (lambda v: {"secret/": {"plugin_version": v}}, "v1.19.0", "v2.0.1"),
        (lambda v: {"secrets": {"engine": v, "type": "kv"}}, "1.19.0", "2.0.1+builtin"),
        (lambda v: {"credentials": {"type": v}}, "basic", "oauth"),
        (lambda v: {"usage": {"tokens": {"input": v}}}, 1523, 1777),
        (lambda v: {"password_changed_at": v}, "2020-01-01T10:00:00Z", "2020-01-02T10:00:00Z"),
        (lambda v: {"links": {"authorization": v}}, "https://shop.example/a", "https://shop.example/b"),
        (lambda v: {"home": v}, "https://shop.example/cart", "https://shop.example/basket"),
        (lambda v: {"key": v}, "sk-learn-for-all-the-beginners", "photos/3f9a1c07be524c1d9a77.png"),
        (lambda v: {"query": v}, "query($pin: Int) { a(pin: $pin) }", "query($pin: Int) { b(pin: $pin) }"),
    ],
)
def test_what_only_stands_near_a_secrets_name_is_shown(tmp_path, shape, before, after):
    cookie = {"Cookie": "next-auth.callback-url=https%3A%2F%2Fshop.example; site=shop.example"}
    off, on = ([call(body=shape(value), send_headers=cookie)] for value in (before, after))
    report = compare(tmp_path, off, on)
    shown = {value for finding in report.findings for value in (finding.before, finding.after)}
    assert (shown - {None}, "security" in {finding.kind for finding in report.findings}) == ({before, after}, False)


def test_a_password_that_reads_like_a_complaint_is_still_masked(tmp_path):
    password = "this must not show"
    off, on = ([call("POST /login", {"v": v, "password": password}, send={"password": password})] for v in (1, 2))
    assert password not in everything(compare(tmp_path, off, on, config=""), tmp_path)


@pytest.mark.parametrize("media", ["text/plain", "application/json"])
def test_a_long_private_key_is_masked_in_every_line(tmp_path, media):
    def body(last):
        lines = [f"{PLAIN_KEY}{number}/AbC" for number in range(600)]
        text = "\n".join(["-----BEGIN PRIVATE" + " KEY-----", *lines, PLAIN_KEY + last, "-----END PRIVATE KEY-----"])
        return [call(body=text if media == "text/plain" else {"pem": text}, media=media)]

    report = compare(tmp_path, body("a"), body("b"), config="")
    assert (report.verdict, PLAIN_KEY in everything(report, tmp_path)) == ("fail", False)


def test_the_last_of_many_credentials_is_known_too(tmp_path):
    keys = [{"name": f"k{n}", "apiKey": f"{PLAIN_KEY[::-1]}{n}x"} for n in range(500)]
    off, on = ([call("GET /keys", keys), call(body={"note": f"{verb} {keys[-1]['apiKey']}"})] for verb in ("a", "b"))
    assert [finding.after for finding in compare(tmp_path, off, on).findings] == ["b <masked>"]
