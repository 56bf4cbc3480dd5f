"""Chroma, a vector database: 0.6, written in Python, then 1.5, written in Rust."""

import time
import uuid

from client import made_up
from servers import tool

V2 = "/api/v2"
DATABASES = f"{V2}/tenants/default_tenant/databases"
ARTICLES = [
    ("refunds", [0.9, 0.1, 0.0], "Refunds take five days", {"topic": "billing", "views": 120, "rating": 4.5}),
    ("invoices", [0.7, 0.3, 0.1], "Download an invoice", {"topic": "billing", "views": 45, "rating": 4.0}),
    ("password", [0.1, 0.8, 0.2], "Reset your password", {"topic": "account", "views": 300, "pinned": True}),
    ("delivery", [0.0, 0.2, 0.9], "Délais de livraison", {"topic": "shipping", "views": 8, "rating": 3.2}),
    ("returns", [0.5, 0.0, 0.6], "Returns and refunds", {"topic": "shipping", "views": 77, "pinned": False}),
]


def serve(host, new):
    quiet, listen = {"ANONYMIZED_TELEMETRY": "False"}, ["--host", "127.0.0.1", "--port", host.port]
    program = tool("chroma-new" if new else "chroma-old") / "chroma"
    host.start(program, "run", "--path", host.folder / "data", *listen, **quiet)


def database(api):
    """Creates a database, and returns its path."""
    api.post(DATABASES, {"name": (name := made_up("support"))})
    return f"{DATABASES}/{name}"


def collection(api, **options):
    """Creates a collection, and returns its path by id."""
    collections = f"{DATABASES}/default_database/collections"
    return f"{collections}/{api.post(collections, {'name': made_up('articles'), **options})['id']}"


def stocked(api, **options):
    articles = collection(api, **options)
    columns = zip(["ids", "embeddings", "documents", "metadatas"], zip(*ARTICLES, strict=True), strict=True)
    api.post(f"{articles}/add", dict(columns))
    return articles


def test_is_healthy(api):
    assert api.get(f"{V2}/heartbeat")["nanosecond heartbeat"]
    api.get(f"{V2}/version")
    api.get(f"{V2}/pre-flight-checks")
    api.get(f"{V2}/auth/identity")


def test_creates_a_tenant(api):
    api.post(f"{V2}/tenants", {"name": (name := made_up("acme"))})
    assert api.get(f"{V2}/tenants/{name}")["name"] == name
    api.post(f"{V2}/tenants", {"name": name}, fails=True)
    api.get(f"{V2}/tenants/nobody", fails=True)


def test_manages_databases(api):
    api.post(f"{V2}/tenants", {"name": (tenant := made_up("acme"))})
    databases = f"{V2}/tenants/{tenant}/databases"
    for name in ("staging", "production"):
        api.post(databases, {"name": name})
    api.post(databases, {"name": "staging"}, fails=True)
    api.get(f"{databases}/staging")
    assert len(api.get(databases)) == 2
    api.delete(f"{databases}/staging")
    api.get(f"{databases}/staging", fails=True)


def test_manages_a_collection(api):
    collections = f"{database(api)}/collections"
    made = api.post(collections, {"name": "faq", "metadata": {"owner": "Zoë", "revision": 1}})
    assert api.get(f"{collections}/faq")["id"] == made["id"]
    api.put(f"{collections}/{made['id']}", {"new_name": "help", "new_metadata": {"revision": 2}})
    api.get(f"{collections}/help")
    api.delete(f"{collections}/help")
    api.get(f"{collections}/help", fails=True)


def test_gets_or_creates_a_collection(api):
    collections = f"{database(api)}/collections"
    first = api.post(collections, {"name": "faq", "get_or_create": True})
    assert api.post(collections, {"name": "faq", "get_or_create": True})["id"] == first["id"]
    api.post(collections, {"name": "faq"}, fails=True)


def test_validates_a_collection(api):
    collections = f"{database(api)}/collections"
    api.post(collections, {"name": "no spaces"}, fails=True)
    api.post(collections, {"metadata": {"owner": "me"}}, fails=True)
    api.delete(f"{collections}/unknown", fails=True)


def test_pages_through_collections(api):
    base = database(api)
    for name in ("manuals", "faq", "tickets"):
        api.post(f"{base}/collections", {"name": name})
    assert api.get(f"{base}/collections_count") == 3
    assert len(api.get(f"{base}/collections", limit=2)) == 2
    assert len(api.get(f"{base}/collections", limit=2, offset=2)) == 1


def test_adds_records(api):
    articles = stocked(api)
    assert api.get(f"{articles}/count") == 5
    api.post(f"{articles}/get", {"ids": ["delivery", "refunds"]})
    api.post(f"{articles}/get", {"ids": ["invoices"], "include": ["embeddings"]})


def test_stores_chunks_of_a_file(api):
    chunks, ids = collection(api), [str(uuid.uuid4()) for _ in range(2)]
    about = [{"page": page, "indexed_at": int(time.time())} for page in (1, 2)]
    rows = {"ids": ids, "embeddings": [[1, 0], [0, 1]], "metadatas": about, "uris": ["manual.pdf#1", "manual.pdf#2"]}
    api.post(f"{chunks}/add", rows)
    assert api.post(f"{chunks}/get", {"ids": ids[1:], "include": ["uris", "metadatas"]})["ids"] == ids[1:]


def test_updates_a_record(api):
    articles = stocked(api)
    api.post(f"{articles}/update", {"ids": ["refunds"], "metadatas": [{"views": 121, "rating": None}]})
    assert api.post(f"{articles}/get", {"ids": ["refunds"]})["metadatas"][0]["views"] == 121


def test_upserts_records(api):
    articles = stocked(api)
    rows = {"ids": ["refunds", "gifts"], "embeddings": [[1, 0, 0], [0.3, 0.3, 0.3]], "documents": ["Now", "Gift cards"]}
    api.post(f"{articles}/upsert", rows)
    assert api.get(f"{articles}/count") == 6
    api.post(f"{articles}/get", {"ids": rows["ids"]})


def test_deletes_records(api):
    articles = stocked(api)
    api.post(f"{articles}/delete", {"ids": ["password"]})
    api.post(f"{articles}/delete", {"where": {"topic": "billing"}})
    assert len(api.post(f"{articles}/get", {})["ids"]) == 2


def test_pages_through_records(api):
    articles = stocked(api)
    for offset in (0, 3):
        api.post(f"{articles}/get", {"limit": 3, "offset": offset, "include": ["documents"]})


def test_filters_by_metadata(api):
    get = f"{stocked(api)}/get"
    api.post(get, {"where": {"views": {"$gte": 77}}})
    api.post(get, {"where": {"$and": [{"topic": {"$in": ["billing", "shipping"]}}, {"rating": {"$lt": 4.2}}]}})
    api.post(get, {"where": {"pinned": {"$ne": True}}})
    api.post(get, {"where": {"views": {"$near": 3}}}, fails=True)


def test_filters_by_text(api):
    get = f"{stocked(api)}/get"
    api.post(get, {"where_document": {"$contains": "refunds"}})
    api.post(get, {"where_document": {"$not_contains": "Re"}})


def test_finds_the_nearest(api):
    query = f"{stocked(api)}/query"
    assert api.post(query, {"query_embeddings": [[1, 0, 0]], "n_results": 2})["ids"] == [["refunds", "invoices"]]
    api.post(query, {"query_embeddings": [[0, 1, 0], [0, 0, 1]], "n_results": 1, "include": ["distances"]})
    api.post(query, {"query_embeddings": [[1, 0, 0]], "n_results": 10, "where": {"topic": "shipping"}})


def test_ranks_by_cosine(api):
    articles = stocked(api, metadata={"hnsw:space": "cosine"})
    asked = {"query_embeddings": [[0.2, 0.1, 2.0]], "n_results": 3, "include": ["distances", "documents"]}
    assert api.post(f"{articles}/query", asked)["ids"][0][0] == "delivery"


def test_searches_an_empty_collection(api):
    articles = collection(api)
    assert api.post(f"{articles}/query", {"query_embeddings": [[1, 0, 0]], "n_results": 3})["ids"] == [[]]
    assert api.get(f"{articles}/count") == 0


def test_refuses_bad_records(api):
    articles = stocked(api)
    api.post(f"{articles}/add", {"ids": ["short"], "embeddings": [[0.5, 0.5]]}, fails=True)
    api.post(f"{articles}/query", {"query_embeddings": [[0.5]], "n_results": 1}, fails=True)
    api.post(f"{articles}/add", {"embeddings": [[0.5, 0.5, 0.5]]}, fails=True)
    api.get(f"{DATABASES}/default_database/collections/{uuid.uuid4()}/count", fails=True)
