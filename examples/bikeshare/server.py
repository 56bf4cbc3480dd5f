"""A bike-share API in the middle of a move from a document store to SQL. NEW_BACKEND=1 or on serves from the new one.

Usage: python server.py [PORT]
"""

import base64
import hmac
import json
import os
import re
import secrets
import sys
import time
import uuid
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

VAT_PERCENT, UNLOCK_CENTS, MINUTE_CENTS = 10, 125, 15


def with_vat(cents):
    return (cents * (100 + VAT_PERCENT) + 50) // 100


def stamp(days=0):
    return (datetime.now(UTC) + timedelta(days)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class OldBackend:
    sort_keys = False

    def price(self, cents):
        return cents / 100

    def started_at(self):
        return stamp()

    def total(self, line_cents):
        return with_vat(sum(line_cents)) / 100


class NewBackend:
    sort_keys = True  # Harmless: keys come in another order.

    def price(self, cents):  # Bug 1: the driver hands a NUMERIC column over as a string.
        return f"{cents / 100:.2f}"

    def started_at(self):  # Bug 2: the column is TIMESTAMP, not TIMESTAMPTZ.
        return stamp().removesuffix("Z")

    def total(self, line_cents):  # Bug 3: VAT is rounded on each line, not once on the sum.
        return sum(map(with_vat, line_cents)) / 100


backend = NewBackend() if os.environ.get("NEW_BACKEND") in ("1", "on") else OldBackend()

RIDER = {"id": str(uuid.uuid4()), "email": "mara@example.com", "name": "Mara Lindqvist"}
STATIONS = [
    {"slug": "canal-street", "name": "Canal Street", "lat": 52.3702, "lon": 4.8952, "docks": 18, "charging": True},
    {"slug": "old-market", "name": "Old Market", "lat": 52.3664, "lon": 4.9011, "docks": 24, "charging": False},
    {"slug": "west-park", "name": "West Park", "lat": 52.3868, "lon": 4.8757, "docks": 12, "charging": True},
]
PLANS = [
    {"slug": slug, "name": f"{slug.title()} pass", "days": days, "price": backend.price(cents), "currency": "EUR"}
    for slug, days, cents in (("day", 1, 450), ("week", 7, 1290), ("month", 30, 2995))
]
SIGNING_KEY = secrets.token_bytes(32)
rides, tokens = [], set()


class Refusal(Exception):
    """A status and a message."""


def find(records, key, value):
    for record in records:
        if record[key] == value:
            return record
    raise Refusal(404, f'Nothing found for "{value}"')


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def log_in(body):
    if (body.get("email"), body.get("password")) != (RIDER["email"], "pedal-power"):
        raise Refusal(401, "Wrong email or password")
    now = int(time.time())
    parts = {"alg": "HS256", "typ": "JWT"}, {"sub": RIDER["id"], "role": "rider", "iat": now, "exp": now + 3600}
    signed = ".".join(base64url(json.dumps(part, separators=(",", ":")).encode()) for part in parts)
    token = f"{signed}.{base64url(hmac.digest(SIGNING_KEY, signed.encode(), 'sha256'))}"
    tokens.add(token)
    return {"token": token, "rider": RIDER}


def buy_pass(body):
    plan = find(PLANS, "slug", body["plan"])
    return {
        "id": f"pass_{secrets.token_hex(6)}",
        "riderId": RIDER["id"],
        "plan": plan["slug"],
        "price": plan["price"],
        "expiresAt": stamp(plan["days"]),
    }


def start_ride(body):
    ride = {"id": str(uuid.uuid4()), "riderId": RIDER["id"], "status": "riding"}
    ride |= {"from": find(STATIONS, "slug", body["station"])["slug"], "to": None, "startedAt": backend.started_at()}
    rides.append(ride)
    return ride


def end_ride(body, ride_id):
    ride = find(rides, "id", ride_id)
    ride |= {"status": "ended", "to": find(STATIONS, "slug", body["station"])["slug"], "minutes": body["minutes"]}
    lines = {"Unlock": UNLOCK_CENTS, f"{ride['minutes']} minutes": ride["minutes"] * MINUTE_CENTS}
    return {
        "id": f"rcpt_{secrets.token_hex(6)}",
        "rideId": ride_id,
        "issuedAt": stamp(),
        "lines": [{"label": label, "net": cents / 100} for label, cents in lines.items()],
        "vatPercent": VAT_PERCENT,
        "total": backend.total(lines.values()),
        "currency": "EUR",
    }


ROUTES = [  # the call, what answers it, its status, and whether it needs a login
    ("POST /api/login", log_in, 200, False),
    ("GET /api/stations", lambda _: {"stations": STATIONS, "updatedAt": stamp()}, 200, False),
    ("GET /api/stations/([^/]+)", lambda _, slug: find(STATIONS, "slug", slug), 200, False),
    ("GET /api/plans", lambda _: {"plans": PLANS}, 200, False),
    ("GET /api/plans/([^/]+)", lambda _, slug: find(PLANS, "slug", slug), 200, False),
    ("POST /api/passes", buy_pass, 201, True),
    ("POST /api/rides", start_ride, 201, True),
    ("GET /api/rides/([^/]+)", lambda _, ride_id: find(rides, "id", ride_id), 200, True),
    ("POST /api/rides/([^/]+)/end", end_ride, 200, True),
]


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for pattern, handle, status, needs_login in ROUTES:
            if match := re.fullmatch(pattern, f"{self.command} {self.path.partition('?')[0]}"):
                if needs_login and self.headers.get("Authorization", "").removeprefix("Bearer ") not in tokens:
                    raise Refusal(401, "Log in first")
                try:
                    return status, handle(json.loads(sent or "{}"), *match.groups())
                except (ValueError, LookupError, TypeError, AttributeError):
                    raise Refusal(400, "The request's body is not as expected") from None
        raise Refusal(404, "No such route")

    def do_GET(self):
        request_id = str(uuid.uuid4())
        if self.path == "/":
            status, media, body = 200, "text/html; charset=utf-8", Path(__file__).with_name("index.html").read_bytes()
        else:
            try:
                status, value = self.answer()
            except Refusal as refusal:
                status, value = refusal.args[0], {"error": refusal.args[1], "requestId": request_id}
            media, body = "application/json", json.dumps(value, sort_keys=backend.sort_keys).encode()
        self.send_response(status)
        for name, value in (("Content-Type", media), ("Content-Length", len(body)), ("X-Request-Id", request_id)):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    port = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("PORT", 4310)
    ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
