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
    return "".join([*texts, (folder / "baseline.json").read_text(), to_json(drift).decode()])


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
        call(body={"v": 1}, headers={"Set-Cookie": f"sid={SECRET}; Path=/"}),
    ],
)
@pytest.mark.parametrize("raw", [False, True])
def test_a_credential_is_masked(tmp_path, on, raw):
    off = call(on["request"], {"v": 1}, send=on["send"])
    report = compare(tmp_path, [off], [on], config='mask = ["taxNumber"]\nheaders = ["set-cookie"]', raw=raw)
    assert report.verdict == "fail"
    assert "Quartz" not in everything(report, tmp_path)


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
            received.append((self.path, self.headers["X-Note"], body.decode()))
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
                    send_headers={"X-Note": note, "X-Request-Id": "req-1"},
                )
            ]
            for v in (1, 2)
        )
        info = compare(tmp_path, off, on).findings[0].after_call
        subprocess.run(
            ["bash", "-c", f"cd {shlex.quote(str(tmp_path))} && {info.curl} -s --noproxy '*'"], check=True, timeout=20
        )
    assert received == [(path, note, body)]
    assert (info.request_id, info.duration_ms, info.source) == ("req-1", 15, "on.har")
    assert info.curl.isprintable() and "##[" not in info.curl


def test_the_password_password_blanks_no_prose(tmp_path):
    off, on = ([call("POST /login", {"hint": hint}, send={"password": "password"})] for hint in ("bad password", "no"))
    (finding,) = compare(tmp_path, off, on).findings
    assert (finding.before, '"password":"<masked>"' in finding.before_call.curl) == ("bad password", True)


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
