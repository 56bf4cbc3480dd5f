"""PouchDB Server, which speaks CouchDB's API, with planted bugs."""

import json
import secrets
import uuid
from datetime import UTC, datetime

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import tool

BOOKS = [
    {"_id": "book:dune", "title": "Dune", "genre": "sf", "year": 1965, "price": 9.99, "isbn": "0441013597"},
    {"_id": "book:emma", "title": "Emma", "genre": "classic", "year": 1815, "price": 4.5, "isbn": "0141439580"},
    {"_id": "book:momo", "title": "Momo", "genre": "young", "year": 1973, "price": 12.25, "isbn": None},
    {"_id": "book:ubik", "title": "Ubik", "genre": "sf", "year": 1969, "price": 11.49, "isbn": "0547572298"},
    {"_id": "book:walden", "title": "Walden", "genre": "classic", "year": 1854, "price": 6.0, "isbn": "1505297729"},
]


def serve(host, new):
    host.start(tool("pouchdb") / "pouchdb-server", "--in-memory", "--host", "127.0.0.1", "--port", host.port)


def database(api, docs=()):
    api.headers["Accept"] = "application/json"
    api.put(db := f"/{made_up('shop')}")
    if docs:
        api.post(f"{db}/_bulk_docs", {"docs": docs})
    return db


def order(customer="Zoë Müller"):
    lines = [{"sku": "tea", "quantity": 2}, {"sku": "cup", "quantity": 1}]
    placed = datetime.now(UTC).isoformat(timespec="milliseconds")
    return {"customer": customer, "placed": placed, "reference": str(uuid.uuid4()), "lines": lines, "gift": False}


def test_greets(api):
    api.headers["Accept"] = "application/json"
    api.get("/")
    assert len(api.get("/_uuids", count=3)["uuids"]) == 3
    api.get("/_session")


def test_creates_and_drops_a_database(api):
    db = database(api, BOOKS)
    api.put(db, fails=True)
    api.get(db)
    api.get("/_all_dbs")
    api.delete(db)
    api.get(db, fails=True)


def test_saves_an_order(api):
    db = database(api)
    saved = api.post(db, order())
    api.get(f"{db}/{saved['id']}")
    api.put(f"{db}/{uuid.uuid4()}", order("Li Wei"))
    api.get(f"{db}/missing", fails=True)


def test_refuses_a_stale_update(api):
    db, doc = database(api), order("Sam Reed")
    first = api.post(db, doc)
    path = f"{db}/{first['id']}"
    api.put(path, {**doc, "_rev": first["rev"], "paid": True})
    api.put(path, {**doc, "_rev": first["rev"], "paid": False}, fails=True)
    api.get(path, revs_info="true")
    api.get(path, rev=first["rev"])


def test_deletes_a_document(api):
    db = database(api, BOOKS)
    book = api.get(f"{db}/book:emma")
    api.delete(f"{db}/book:emma", rev=book["_rev"])
    api.get(f"{db}/book:emma", fails=True)
    api.post(f"{db}/_all_docs", {"keys": ["book:dune", "book:emma", "book:none"]})


def test_pages_through_documents(api):
    db = database(api, BOOKS)
    page = api.get(f"{db}/_all_docs", limit=2, include_docs="true")
    api.get(f"{db}/_all_docs", limit=2, skip=1, startkey=json.dumps(page["rows"][-1]["id"]), include_docs="true")
    api.get(f"{db}/_all_docs", descending="true")


def test_imports_orders(api):
    db = database(api)
    saved = api.post(f"{db}/_bulk_docs", {"docs": [order(name) for name in ("Ana", "Ben", "Caro")]})
    api.get(f"{db}/_all_docs", include_docs="true")
    api.post(f"{db}/_bulk_docs", {"docs": [{"_id": saved[0]["id"], "customer": "Nobody"}]})
    api.post(f"{db}/_bulk_get", {"docs": [{"id": row["id"], "rev": row["rev"]} for row in saved[:1]]})


def test_finds_books(api):
    db = database(api, BOOKS)
    api.post(f"{db}/_index", {"index": {"fields": ["year"]}, "name": "by-year"})
    api.get(f"{db}/_index")
    api.post(f"{db}/_find", {"selector": {"year": {"$gt": 1850}}, "sort": [{"year": "desc"}]})
    api.post(f"{db}/_find", {"selector": {"genre": "sf"}, "fields": ["title", "price"]})
    api.post(f"{db}/_find", {"selector": {"genre": "sf"}, "sort": ["price"]}, fails=True)


def test_totals_a_view(api):
    db = database(api, BOOKS)
    view = {"map": "function (doc) { emit(doc.genre, doc.price) }", "reduce": "_stats"}
    api.put(f"{db}/_design/books", {"views": {"prices": view}})
    api.get(f"{db}/_design/books/_view/prices", group="true")
    api.get(f"{db}/_design/books/_view/prices", reduce="false", key='"classic"')
    api.get(f"{db}/_design/books/_view/unknown", fails=True)


def test_follows_changes(api):
    db = database(api, BOOKS[:2])
    seen = api.get(f"{db}/_changes")["last_seq"]
    saved = api.post(db, order())
    api.post(db, order("Ben"))
    api.delete(f"{db}/{saved['id']}", rev=saved["rev"])
    api.get(f"{db}/_changes", since=seen)


def test_attaches_a_receipt(api):
    db = database(api)
    saved = api.post(db, order("Ana"))
    path = f"{db}/{saved['id']}"
    api.put(f"{path}/receipt.txt", data="2 tea, 1 cup", headers={"Content-Type": "text/plain"}, rev=saved["rev"])
    api.get(path)
    api.get(f"{path}/receipt.txt")


def test_replicates(api):
    source, target = database(api, BOOKS), database(api)
    api.post("/_replicate", {"source": source[1:], "target": target[1:]})
    poll(lambda: api.get(target), lambda info: info["doc_count"])
    api.post(f"{target}/_revs_diff", {"book:dune": ["2-" + "a" * 32]})
    api.post(f"{target}/_compact", {})


def test_validates_writes(api):
    db = database(api)
    check = "function (doc) { if (!doc.title) throw({forbidden: 'A book needs a title'}) }"
    api.put(f"{db}/_design/rules", {"validate_doc_update": check})
    api.put(f"{db}/book:blank", {"year": 2001}, fails=True)
    api.put(f"{db}/book:odd", {"title": "Odd", "_secret": 1}, fails=True)


def test_signs_up_and_logs_in(api):
    db, login = database(api), {"name": made_up("ana"), "password": secrets.token_urlsafe(12)}
    user = f"/_users/org.couchdb.user:{login['name']}"
    api.put(user, {**login, "type": "user", "roles": ["buyer", "editor"]})
    api.put(f"{db}/_security", {"members": {"names": [login["name"]], "roles": []}})
    api.post("/_session", {**login, "password": "wrong"}, fails=True)
    api.post("/_session", login)
    api.get("/_session")
    api.get(user)
    api.get(f"{db}/_security")
    api.delete("/_session")


def stale(revision, answer):
    return answer.body["_revs_info"][-1]["rev"] if "_revs_info" in answer.body else revision


DOC, ALL, VIEW = "GET /{id}/{id}", "GET /{id}/_all_docs", "GET /{id}/_design/books/_view/prices"
BUGS = [
    Bug("a name is decoded as Latin-1", DOC, "customer", mojibake, "saves"),
    Bug("a stored time moved by two hours", DOC, "placed", later(hours=-2), "saves"),
    Bug("false became 0", DOC, "gift", to(0), "attaches"),
    Bug("an order's lines come reversed", DOC, "lines", reverse, "stale", kind="order_changed"),
    Bug("a read gives the revision before the update", DOC, "_rev", stale),
    Bug("an order holds another reference", DOC, "reference", apply(lambda old: str(uuid.uuid4())), "attaches"),
    Bug("a conflict answers 412", "PUT /{id}/{id}", ":status", swap(409, 412)),
    Bug("an unknown document is called deleted", DOC, "reason", swap("missing", "deleted"), "saves"),
    Bug("an ISBN loses its leading zero", ALL, "rows[].doc.isbn", sub("^0", "")),
    Bug("total_rows counts the page", ALL, "total_rows", if_sent("limit", to(2))),
    Bug("a deleted row is not marked", "POST /{id}/_all_docs", "rows[].value.deleted", drop),
    Bug("$gt loses a row", "POST /{id}/_find", "docs", if_sent("$gt", without_last)),
    Bug("a sum is rounded", VIEW, "rows[].value.sum", apply(round)),
    Bug("a view's row names another document", VIEW, "rows[].id", swap("book:emma", "book:ubik")),
    Bug(
        "the feed repeats a change",
        "GET /{id}/_changes",
        "results",
        if_sent("since", apply(lambda rows: rows[:1] + rows)),
    ),
    Bug("an attachment's length is of its base64", DOC, '_attachments["receipt.txt"].length', to(16)),
    Bug("a replication counts one document too few", "POST /_replicate", "docs_written", to(4)),
    Bug("a replication ends before it starts", "POST /_replicate", "end_time", later(minutes=-30)),
    Bug(
        "a session loses a role",
        "GET /_session",
        "userCtx.roles",
        apply(lambda roles: [r for r in roles if r != "editor"]),
    ),
    Bug("a new database's address names another", "PUT /{id}", ":header.location", sub(r"shop-\w+", "shop")),
]
