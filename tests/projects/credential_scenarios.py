"""The places and spellings in which tests send and are issued credentials."""

import base64
import gzip
import json
from random import Random
from urllib.parse import quote
from uuid import UUID

from support import SIDES, call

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


# Each gives one side's calls, and what must not be found in the export.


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
