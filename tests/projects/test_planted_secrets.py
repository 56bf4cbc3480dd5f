"""A made-up secret, planted at any place of any format, is in no output, baseline or export."""

import base64
import csv
import html
import io
import json
import re
from random import Random
from urllib.parse import quote, urlencode

import pytest
from credential_scenarios import BASE62, jwt, random_text
from support import call, write_har
from test_project_credentials import everything_in

import flagdiff
from flagdiff.pipeline import api, recorded
from flagdiff.pipeline.sources import Source
from flagdiff.projects.home import Projects
from flagdiff.projects.scrubbing import UNREACHABLE
from flagdiff.shapes.secret_looks import is_card
from flagdiff.storage.reports import to_json

NAMES = ["password", "client_secret", "accessToken", "X-Api-Key", "SAMLResponse", "dbpassword", "taxNumber"]
PARENTS = [("tokens", "access"), ("credentials", "github"), ("user", "password"), ("secret", "value")]


def token(chance):
    return random_text(chance.random(), chance.choice([20, 32, 43]), chance.choice([BASE62, "0123456789abcdef"]))


def password(chance):
    word = "".join(chance.choice("bdfgkmprvz") + chance.choice("aeiou") for _ in range(4))
    return chance.choice([word, f"${word}-48", f"my {word} 7", f'{word}&<é>"@1', token(chance)])


def card(chance):
    stem = chance.choice(["4", "51", "2221", "2720", "35", "62"]).ljust(4, "7") + random_text(
        chance.random(), 11, "123456789"
    )
    return next(stem + digit for digit in "0123456789" if is_card(stem + digit))


def nested(keys, value):
    return {keys[0]: nested(keys[1:], value)} if keys else value


def element(keys, text):
    return f'<{keys[0]} kind="a">{element(keys[1:], text)}</{keys[0]}>' if keys else html.escape(text)


def bracketed(keys):
    return keys[0] + "".join(f"[{key}]" for key in keys[1:])


def multipart(keys, value):
    return f'--x\r\nContent-Disposition: form-data; name="{bracketed(keys)}"\r\n\r\n{value}\r\n--x--\r\n'


def table(keys, value):
    csv.writer(text := io.StringIO()).writerows([["user", bracketed(keys), "n"], ["ann", value, 1]])
    return text.getvalue()


# A media type, and the text of a body that holds a value under these keys.
FORMATS = {
    "json": ("application/json", lambda keys, value: json.dumps({"a": [nested(keys, value)]})),
    "json in json": ("application/json", lambda keys, value: json.dumps({"a": json.dumps(nested(keys, value))})),
    "pairs": ("application/json", lambda keys, value: json.dumps([{"name": bracketed(keys), "value": value}])),
    "lines": ("application/x-ndjson", lambda keys, value: f"{{}}\n{json.dumps(nested(keys, value))}\n"),
    "events": ("text/event-stream", lambda keys, value: f"data: {json.dumps(nested(keys, value))}\n\n"),
    "form": ("application/x-www-form-urlencoded", lambda keys, value: urlencode({"a": 1, bracketed(keys): value})),
    "multipart": ("multipart/form-data; boundary=x", multipart),
    "xml": ("application/xml", lambda keys, value: element(["r", *keys], value)),
    "page": ("text/html", lambda keys, value: f'<form><input value="{html.escape(value)}" name="{bracketed(keys)}">'),
    "csv": ("text/csv", table),
    "table": ("text/html", lambda keys, value: f"<table><tr><th>{bracketed(keys)}<tr><td>{html.escape(value)}</table>"),
    "script": (
        "text/html",
        lambda keys, value: f"<html><script>window.state = {json.dumps(nested(keys, value))}</script>",
    ),
    "socket": ("", lambda keys, value: json.dumps(nested(keys, value))),
    "settings": ("text/plain", lambda keys, value: f"a=1\n{bracketed(keys)}={value}\nb=2\n"),
    "link": ("application/json", lambda keys, value: json.dumps({"a": f"/b?{urlencode({bracketed(keys): value})}"})),
}
# Each makes, of a token, a text that is known for a credential wherever it stands.
LOOKS = {
    "jwt": lambda secret: jwt(secret, sub="ann"),
    "prefix": lambda secret: "shp" + f"at_{secret}",
    "bot": lambda secret: "1234567:" + f"AA{secret}",
    "bearer": lambda secret: f"Bearer {secret}",
    "database": lambda secret: f"postgres://app:p@{secret}@db:5432/app",
    "connection string": lambda secret: f"Server=db;User Id=app;Pwd=a {secret};Pooling=true",
    "webhook": lambda secret: f"https://hooks.chat.example/services/T01/B02/{secret}",
    "fragment": lambda secret: f"https://a.example/cb#{secret}",
    "nested url": lambda secret: "https://a.example/?next=" + quote(f"/b?token={secret}", safe=""),
}
# Under no name at all, each puts a token into a request.
REQUESTS = {
    "path": lambda secret: {"request": f"POST /v1/{secret}/send"},
    "part of a segment": lambda secret: {"request": f"POST /bot42:{secret}/send"},
    "query": lambda secret: {"request": f"POST /a?appkey2={secret}"},
    "fragment": lambda secret: {"request": f"POST /a#{secret}"},
    "user": lambda secret: {"request": f"POST http://{secret}@localhost/a"},
    "header": lambda secret: {"send_headers": {"X-Acme-Seal": secret}},
    "own scheme": lambda secret: {"send_headers": {"Authorization": f'Acme id="7", mac="{secret}"'}},
    "basic": lambda secret: {
        "send_headers": {"Authorization": "Basic " + base64.b64encode(f"a:{secret}".encode()).decode()}
    },
    "cookie": lambda secret: {"send_headers": {"Cookie": f"a=1; acme={secret}"}},
    "referer": lambda secret: {"send_headers": {"Referer": f"http://localhost/open/{secret}"}},
    "body": lambda secret: {"send": {"a": [{"seal": secret}]}},
}


def outputs(folder, off, on):
    """By where it goes, all that flagdiff makes of these runs."""
    (config := folder / "flagdiff.toml").write_text('mask = ["taxNumber"]')
    runs = [(side, write_har(folder / f"{side}.har", calls, side)) for side, calls in (("off", off), ("on", on))]
    projects = Projects(folder / "projects")
    project = projects.create("p", config=config)
    (project.folder / "capture.key").write_bytes(bytes(32))
    report = flagdiff.compare(*runs, config=config)
    assert report.verdict == "fail"
    made = {form: flagdiff.format_report(report, form) for form in ("pretty", "json", "markdown", "html", "junit")}
    made["drift"] = to_json(flagdiff.drift(*runs, sensitivity="permissive", config=config)).decode()
    finding = next(finding for finding in report.findings if finding.after_call)
    options = api.options_of(project.settings(), raw=False, include_chaos=False)
    made["call"] = "".join(
        recorded.read(Source("on", [runs[1][1]]), report.runs[1], finding, finding.after_call, options)
    )
    flagdiff.accept(report, baseline=project.baseline_path, reason="intended")
    for run in runs:
        project.capture(run)
    assert project.compare()[1].comparisons[0].compared == report.comparisons[0].compared
    projects.export("p", folder / "p.zip")
    return made | {"baseline and export": everything_in((folder / "p.zip").read_bytes())}


def assert_nowhere(folder, secrets, off, on):
    """By the longest word of each, which no escaping changes."""
    words = [max(re.findall(r"[A-Za-z0-9]+", str(secret)), key=len) for secret in secrets]
    assert [place for place, text in outputs(folder, off, on).items() if any(word in text for word in words)] == []


def socket(where, text, number):
    frames = (("send" if where == "request" else "receive", text), ("receive", json.dumps({"n": number})))
    messages = [{"type": way, "time": 1.7e9, "opcode": 1, "data": data} for way, data in frames]
    return call("GET ws://localhost/live", status=101, entry={"_webSocketMessages": messages})


def plant(chance, where, form, keys, values):
    """Two runs that differ, with the first value in one and the second in the other."""
    media, write = FORMATS[form]
    if form == "socket":
        return [[socket(where, write(keys, value), n)] for n, value in enumerate(values)]
    if where == "request":
        headers = {"Content-Type": media}
        return [
            [call("POST /a", {"n": n}, send=write(keys, value), send_headers=headers)] for n, value in enumerate(values)
        ]
    off, on = (call(body=write(keys, value), media=media) for value in values)
    off = chance.choice([off, off, call(body={}, status=500), call(body=write(["other"], "none"), media=media)])
    return [[one, call("GET /n", {"n": n})] for n, one in enumerate((off, on))]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("where", ["request", "response"])
@pytest.mark.parametrize("form", FORMATS)
def test_under_a_secret_name(tmp_path, form, where, seed):
    chance = Random(f"{form} {where} {seed}")
    keys = chance.choice(PARENTS) if seed % 2 else [chance.choice(NAMES)]
    secrets = password(chance), password(chance)
    assert_nowhere(tmp_path, secrets, *plant(chance, where, form, keys, secrets))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("look", LOOKS)
def test_with_a_known_look(tmp_path, look, seed):
    chance = Random(f"{look} {seed}")
    secrets, where = (token(chance), token(chance)), "request" if seed % 2 else "response"
    values = [f"see {LOOKS[look](secret)}" for secret in secrets]
    assert_nowhere(tmp_path, secrets, *plant(chance, where, chance.choice(list(FORMATS)), ["note"], values))


@pytest.mark.parametrize("seed", range(4))
def test_a_card_number(tmp_path, seed):
    chance = Random(seed)
    secrets = [chance.choice([int, str])(card(chance)) for _ in range(2)]
    assert_nowhere(tmp_path, secrets, *plant(chance, "request" if seed % 2 else "response", "json", ["n"], secrets))


@pytest.mark.parametrize("seed", range(1))
@pytest.mark.parametrize("place", REQUESTS)
def test_a_token_under_no_name_that_an_error_repeats(tmp_path, place, seed):
    secret = token(Random(f"{place} {seed}"))
    off, on = ([call("POST /a", body) | REQUESTS[place](secret)] for body in ({}, {"error": f"who is {secret}?"}))
    assert_nowhere(tmp_path, [secret], off, on)


@pytest.mark.parametrize("lead", ["", "é", "ab"])
def test_a_password_in_a_base64_file(tmp_path, lead):
    files = [base64.b64encode(f"{lead}n={n}\npassword=quince pie\nand more\n".encode()).decode() for n in (1, 2)]
    off, on = ([call(body=[{"file": file}, {"file": "a plain one"}])] for file in files)
    encoded = files[0][(len(lead.encode()) + 15) // 3 * 4 :][:8]
    assert_nowhere(tmp_path, ["quince", encoded], off, on)


def test_a_password_input_of_any_name(tmp_path):
    secrets = [password(Random(seed)) for seed in range(2)]
    pages = (f'<form><input name="f7" value="{html.escape(secret)}" type="password"></form>' for secret in secrets)
    assert_nowhere(tmp_path, secrets, *([call(body=page, media="text/html")] for page in pages))


def test_a_known_token_in_a_body_that_does_not_spell_it_is_not_captured(tmp_path):
    secret = token(Random(0))
    packed = call(body=f"called with {secret}".encode("utf-16"), media="text/plain", send_headers={"X-Key": secret})
    run = Projects(tmp_path).create("p").capture(write_har(tmp_path / "off.har", [packed]))
    assert UNREACHABLE in everything_in(run.path.read_bytes())
