"""Kinto, a JSON store with sharing and sync, with planted bugs."""

import json
import secrets
import uuid
from base64 import b64encode

from bugs import Bug, apply, drop, if_sent, later, reverse, sub, swap, to, without_last
from client import made_up
from servers import tool

SETTINGS = """[server:main]
use = egg:waitress#main
listen = {address}
[app:main]
use = egg:kinto
kinto.storage_backend = kinto.core.storage.memory
kinto.cache_backend = kinto.core.cache.memory
kinto.permission_backend = kinto.core.permission.memory
kinto.includes = kinto.plugins.accounts kinto.plugins.history
kinto.userid_hmac_secret = {secret}
kinto.account_create_principals = system.Everyone
kinto.bucket_create_principals = system.Authenticated
kinto.experimental_collection_schema_validation = true
kinto.experimental_permissions_endpoint = true
multiauth.policies = account
multiauth.policy.account.use = kinto.plugins.accounts.authentication.AccountsAuthenticationPolicy
"""
BOOKS = [("Dune", 1965, 9.5), ("Émile", 1762, 12.0), ("Beloved", 1987, 10.25), ("Solaris", 1961, 8.0)]


def serve(host, new):
    settings = host.write("kinto.ini", SETTINGS.format(address=host.address, secret=secrets.token_hex(16)))
    host.start(tool("kinto") / "pserve", settings)


def basic(name, password):
    return {"Authorization": "Basic " + b64encode(f"{name}:{password}".encode()).decode()}


def sign_up(api):
    name, password = made_up("reader"), secrets.token_urlsafe(12)
    api.headers.pop("Authorization", None)
    api.put(f"/v1/accounts/{name}", {"data": {"password": password}})
    api.headers.update(basic(name, password))
    return name, password


def shelf(api, **data):
    """Creates a bucket and a collection, and returns their paths."""
    api.put(bucket := f"/v1/buckets/{made_up('library')}", {})
    api.put(books := f"{bucket}/collections/books", {"data": data})
    return bucket, books


def add(api, books, **data):
    return f"{books}/records/{api.post(f'{books}/records', {'data': data})['data']['id']}"


def stock(api, books):
    rows = [{"body": {"data": {"title": title, "year": year, "price": price}}} for title, year, price in BOOKS]
    api.post("/v1/batch", {"defaults": {"method": "POST", "path": f"{books}/records"}, "requests": rows})


def test_signs_up(api):
    name, password = sign_up(api)
    assert api.get("/v1/")["user"]["id"]
    api.patch(account := f"/v1/accounts/{name}", {"data": {"password": (new := secrets.token_urlsafe(12))}})
    api.get(account, headers=basic(name, password), fails=True)
    api.get(account, headers=basic(name, new))
    api.get("/v1/__heartbeat__")


def test_keeps_a_record(api):
    sign_up(api)
    _, books = shelf(api)
    book = add(api, books, title="Café Europa", isbn="0140277722", tags=["essay", "travel"], lent=None, ean=2**53 + 1)
    api.get(book)
    api.put(book, {"data": {"title": "Café Europa Revisited"}})
    api.delete(book)
    api.get(book, fails=True)


def test_patches_a_record(api):
    sign_up(api)
    _, books = shelf(api)
    book = add(api, books, title="Dune", place={"room": "study", "row": 2}, note="torn", tags=["sf"])
    merge = json.dumps({"data": {"place": {"row": 3}, "note": None}})
    api.patch(book, data=merge, headers={"Content-Type": "application/merge-patch+json"})
    steps = json.dumps([{"op": "add", "path": "/data/tags/-", "value": "classic"}])
    api.patch(book, data=steps, headers={"Content-Type": "application/json-patch+json"})
    api.get(book)


def test_pages_through_records(api):
    sign_up(api)
    _, books = shelf(api)
    stock(api, books)
    api.get(f"{books}/records", _sort="year", _limit=3)
    api.get(api.last.headers["Next-Page"].removeprefix(api.url))
    api.call("HEAD", f"{books}/records")
    api.get(f"{books}/records", _limit="many", fails=True)


def test_filters_records(api):
    sign_up(api)
    _, books = shelf(api)
    stock(api, books)
    api.get(f"{books}/records", min_year=1965, _sort="-year")
    api.get(f"{books}/records", like_title="*l*", _fields="title")
    api.get(f"{books}/records", _sort="price")
    api.delete(f"{books}/records", lt_year=1900)


def test_syncs_changes(api):
    sign_up(api)
    _, books = shelf(api)
    book = add(api, books, title="Dune")
    api.get(f"{books}/records")
    version = api.last.headers["ETag"]
    api.get(f"{books}/records", headers={"If-None-Match": version})
    add(api, books, title="Solaris")
    api.delete(book)
    api.get(f"{books}/records", _since=version)


def test_refuses_a_stale_write(api):
    sign_up(api)
    _, books = shelf(api)
    book = f"{books}/records/{uuid.uuid4()}"
    api.put(book, {"data": {"copies": 1}}, headers={"If-None-Match": "*"})
    seen = {"If-Match": api.last.headers["ETag"]}
    api.patch(book, {"data": {"copies": 2}}, headers=seen)
    api.patch(book, {"data": {"copies": 3}}, headers=seen, fails=True)


def test_validates_records(api):
    sign_up(api)
    fields = {"title": {"type": "string"}, "year": {"type": "integer", "minimum": 1450}}
    _, books = shelf(api, schema={"type": "object", "properties": fields, "required": ["title"]})
    add(api, books, title="Dune", year=1965)
    api.post(f"{books}/records", {"data": {"year": 1965}}, fails=True)
    api.post(f"{books}/records", {"data": {"title": "Iliad", "year": -750}}, fails=True)
    api.get(books)


def test_shares_with_a_group(api):
    friend = sign_up(api)
    sign_up(api)
    bucket, books = shelf(api)
    api.get(books, headers=basic(*friend), fails=True)
    api.put(club := f"{bucket}/groups/club", {"data": {"members": [f"account:{friend[0]}"]}})
    api.patch(books, {"permissions": {"read": [club.removeprefix("/v1")]}})
    api.headers.update(basic(*friend))
    api.get(books)
    api.get("/v1/permissions", resource_name="collection")
    api.post(f"{books}/records", {"data": {"title": "Spam"}}, fails=True)


def test_keeps_a_history(api):
    sign_up(api)
    bucket, books = shelf(api)
    api.patch(add(api, books, title="Dune", copies=1), {"data": {"copies": 0}})
    api.get(f"{bucket}/history")
    api.get(f"{bucket}/history", action="update", resource_name="record")


def test_sends_a_batch(api):
    sign_up(api)
    bucket, books = shelf(api)
    requests = [
        {"method": "PUT", "path": f"{books}/records/dune", "body": {"data": {"title": "Dune"}}},
        {"method": "GET", "path": f"{books}/records/unknown"},
        {"method": "PUT", "path": f"{bucket}/collections/films", "body": {}},
    ]
    api.post("/v1/batch", {"requests": requests})
    api.get(f"{bucket}/collections")


def test_deletes_a_bucket(api):
    sign_up(api)
    bucket = api.post("/v1/buckets", {"data": {"title": "Attic"}})["data"]["id"]
    api.get("/v1/buckets")
    api.put("/v1/buckets/no spaces", {}, fails=True)
    api.delete(f"/v1/buckets/{bucket}")
    api.get(f"/v1/buckets/{bucket}", fails=True)


def without_tombstones(rows):
    return [row for row in rows if not row.get("deleted")]


def by_price_as_text(rows):
    return sorted(rows, key=lambda row: str(row["price"]))


BUCKET = "/v1/buckets/{id}"
BOOKS_AT = f"{BUCKET}/collections/books"
LIST, RECORD, HISTORY = f"GET {BOOKS_AT}/records", f"{BOOKS_AT}/records/{{id}}", f"GET {BUCKET}/history"
BUGS = [
    Bug("a user's id loses its prefix", "GET /v1/", "user.id", sub("^account:", "")),
    Bug("passwords are hashed at a lower cost", "GET /v1/accounts/{id}", "data.password", sub(r"\$12\$", "$04$")),
    Bug("a large integer is rounded", f"GET {RECORD}", "data.ean", apply(lambda number: int(float(number)))),
    Bug("a stored null is left out", f"GET {RECORD}", "data.lent", drop),
    Bug("replacing a record answers 201", f"PUT {RECORD}", ":status", swap(200, 201), "keeps_a_record"),
    Bug(
        "a deletion is stamped in seconds",
        f"DELETE {RECORD}",
        "data.last_modified",
        apply(lambda millis: millis // 1000),
        "keeps_a_record",
    ),
    Bug("a merge replaces a nested object", f"GET {RECORD}, PATCH {RECORD}", "data.place.room", drop),
    Bug("a count is of one page", f"HEAD {BOOKS_AT}/records", ":header.total-objects", to("3")),
    Bug("a lower bound is exclusive", LIST, "data", if_sent("min_year", without_last), "filters"),
    Bug(
        "prices sort as text",
        LIST,
        "data",
        if_sent("_sort=price", apply(by_price_as_text)),
        "filters",
        kind="order_changed",
    ),
    Bug("a sync leaves out deletions", LIST, "data", apply(without_tombstones), "syncs"),
    Bug("a stale write answers 409", f"PATCH {RECORD}", ":status", swap(412, 409)),
    Bug(
        "a record's schema version is its own time",
        f"POST {BOOKS_AT}/records",
        "data.schema",
        lambda old, answer: answer.body["data"]["last_modified"],
        also=(f"PUT {BOOKS_AT} data.last_modified",),
    ),
    Bug("a schema error names no field", f"POST {BOOKS_AT}/records", "details[].name", swap("year", "data")),
    Bug(
        "a group has another member",
        f"PUT {BUCKET}/groups/club",
        "data.members[]",
        lambda old, answer: answer.body["permissions"]["write"][0],
    ),
    Bug("a refusal has the code of a missing login", f"POST {BOOKS_AT}/records", "errno", swap(121, 104)),
    Bug("history is dated in local time", HISTORY, "data[].date", later(hours=1)),
    Bug("history holds the value before the change", HISTORY, "data[].target.data.copies", swap(0, 1)),
    Bug("a batch answers in reverse", "POST /v1/batch", "responses", reverse, "sends_a_batch", kind="order_changed"),
    Bug(
        "a deleted bucket is answered with a new id",
        f"DELETE {BUCKET}",
        "data.id",
        apply(lambda old: secrets.token_urlsafe(6)),
    ),
]
