"""Meilisearch, a search engine, with planted bugs."""

import secrets
import struct
from datetime import UTC, datetime, timedelta

from bugs import DROP, Bug, apply, drop, if_sent, later, sub, swap, to
from client import made_up, poll
from servers import tool

MASTER = secrets.token_hex(16)
FIELDS = ["id", "name", "brand", "price", "tags", "barcode", "discount"]
PRODUCTS = [
    (1, "Trail running shoes", "Nordvik", 89.9, ["shoes", "running"], "0731234500017", None),
    (2, "Road running shoes", "Altura", 119, ["shoes", "running"], "8412345000024", 0.15),
    (3, "Running socks", "Nordvik", 9.5, ["socks", "running"], "0731234500031", 0),
    (4, "Café racer jacket", "Élan", 249, ["jackets"], "3012345000048", None),
    (5, "Rain jacket", "Altura", 99.99, ["jackets", "hiking"], "8412345000055", 0.3),
    (6, "Hiking boots", "Nordvik", 159, ["shoes", "hiking"], "0731234500062", None),
]


def serve(host, new):
    host.start(
        tool("meilisearch") / "meilisearch", "--http-addr", host.address, "--no-analytics", "--master-key", MASTER
    )


def log_in(api, key=MASTER):
    api.headers["Authorization"] = f"Bearer {key}"


def wait(api, task):
    return poll(lambda: api.get(f"/tasks/{task['taskUid']}"), lambda found: found["finishedAt"])


def catalogue(api, **settings):
    log_in(api)
    path = f"/indexes/{made_up('products')}"
    if settings:
        api.patch(f"{path}/settings", settings)
    products = [dict(zip(FIELDS, product, strict=True)) for product in PRODUCTS]
    assert wait(api, api.post(f"{path}/documents", products, primaryKey="id"))["status"] == "succeeded"
    return path


def test_checks_keys(api):
    api.get("/health")
    api.get("/indexes", fails=True)
    log_in(api, "wrong")
    api.get("/indexes", fails=True)
    log_in(api)
    api.get("/version")
    api.get("/keys")


def test_issues_a_search_key(api):
    path = catalogue(api)
    expires = (datetime.now(UTC) + timedelta(days=30)).strftime("%Y-%m-%dT%H:%M:%SZ")
    asked = {"name": made_up("shop"), "actions": ["search"], "indexes": ["products-*"], "expiresAt": expires}
    key = api.post("/keys", asked)
    api.patch(f"/keys/{key['uid']}", {"description": "For the storefront"})
    api.get(f"/keys/{key['uid']}")
    shop = {"Authorization": f"Bearer {key['key']}"}
    api.get(f"{path}/search", q="boots", headers=shop)
    api.delete(f"{path}/documents/1", headers=shop, fails=True)
    api.delete(f"/keys/{key['uid']}")


def test_manages_an_index(api):
    log_in(api)
    wait(api, api.post("/indexes", index := {"uid": made_up("orders"), "primaryKey": "number"}))
    assert wait(api, api.post("/indexes", index))["status"] == "failed"
    api.post("/indexes", {"uid": "no spaces"}, fails=True)
    api.get(path := f"/indexes/{index['uid']}")
    api.get("/indexes", limit=50)
    wait(api, api.delete(path))
    api.get(path, fails=True)


def test_updates_documents(api):
    path = catalogue(api)
    api.get(f"{path}/documents/1")
    api.put(f"{path}/documents", [{"id": 2, "price": 109, "stock": {"Lyon": 4, "Oslo": 0}}])
    wait(api, api.post(f"{path}/documents/delete-batch", [3, 99]))
    assert api.get(f"{path}/documents/2")["price"] == 109
    api.get(f"{path}/documents/3", fails=True)
    api.get(f"{path}/stats")


def test_imports_a_file(api):
    log_in(api)
    path, csv = f"/indexes/{made_up('stores')}/documents", {"Content-Type": "text/csv"}
    wait(api, api.post(path, data=b"id,city,postcode,staff:number\n1,Nice,06000,12\n2,Lille,59000,\n", headers=csv))
    api.get(path)
    assert wait(api, api.post(path, [{"city": "Brest"}]))["status"] == "failed"
    api.post(path, data=b"[{", headers={"Content-Type": "application/json"}, fails=True)


def test_searches(api):
    search = f"{catalogue(api)}/search"
    assert api.post(search, {"q": "runing shoes"})["hits"]
    api.post(search, {"q": "cafe", "attributesToHighlight": ["name"], "showMatchesPosition": True})
    api.post(search, {"q": "rain jacket", "showRankingScore": True, "attributesToRetrieve": ["id", "name"]})
    api.post(search, {"q": "submarine"})


def test_filters_and_sorts(api):
    search = catalogue(api, filterableAttributes=["brand", "price", "tags"], sortableAttributes=["price"]) + "/search"
    api.post(search, {"filter": "price 9.5 TO 119", "sort": ["price:asc"]})
    api.post(search, {"q": "running", "facets": ["brand", "price"], "limit": 0})
    api.post(search.replace("/search", "/facet-search"), {"facetName": "tags", "facetQuery": "s"})
    api.post(search, {"filter": "colour = red"}, fails=True)


def test_pages(api):
    path = catalogue(api)
    for page in (1, 2):
        api.post(f"{path}/search", {"hitsPerPage": 4, "page": page, "attributesToRetrieve": ["id", "name"]})
    api.get(f"{path}/documents", limit=2, offset=2, fields="id,name")
    api.get(f"{path}/documents", limit="all", fails=True)


def test_tunes_settings(api):
    path = catalogue(api, synonyms={"sneakers": ["shoes"]}, stopWords=["the"], searchableAttributes=["name", "brand"])
    api.get(f"{path}/settings")
    api.get(f"{path}/search", q="the sneakers")
    api.put(f"{path}/settings/ranking-rules", ["loudest"], fails=True)
    wait(api, api.delete(f"{path}/settings/synonyms"))
    api.get(f"{path}/settings/synonyms")


def test_swaps_in_a_rebuilt_index(api):
    live, rebuilt = catalogue(api).split("/")[-1], made_up("rebuilt")
    api.post(f"/indexes/{rebuilt}/documents", [{"id": 7, "name": "Wool socks"}])
    wait(api, api.post("/swap-indexes", [{"indexes": [live, rebuilt]}]))
    api.post("/multi-search", {"queries": [{"indexUid": name, "q": "socks"} for name in (live, rebuilt)]})


def test_reviews_tasks(api):
    log_in(api)
    page = api.get("/tasks", limit=3)
    api.get("/tasks", limit=3, **{"from": page["next"]})
    api.get("/tasks", statuses="failed")
    api.get("/tasks/9999", fails=True)
    api.get("/stats")


def test_takes_a_dump(api):
    log_in(api)
    assert wait(api, api.post("/dumps"))["status"] == "succeeded"


def one_page_short(pages, answer):
    return answer.body["totalHits"] // answer.body["hitsPerPage"]


def when_made(time, answer):
    return answer.body["createdAt"]


def as_text(hits):
    return sorted(hits, key=lambda hit: str(hit["price"]))


def as_float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def another_index(name, answer):
    return answer.body["results"][0]["indexUid"]


INDEX, TASK = "/indexes/{id}", "GET /tasks/{id}"
SEARCH, DOCUMENT, DOCUMENTS = f"POST {INDEX}/search", f"GET {INDEX}/documents/{{id}}", f"GET {INDEX}/documents"
BUGS = [
    Bug(
        "a missing key has a wrong key's code",
        "GET /indexes",
        "code",
        swap("missing_authorization_header", "invalid_api_key"),
    ),
    Bug("a key expires at the start of its last day", "GET /keys/{id}", "expiresAt", sub("T.*", "T00:00:00Z")),
    Bug("an update leaves a key's updatedAt alone", "PATCH /keys/{id}", "updatedAt", when_made),
    Bug("deleting a key answers 200", "DELETE /keys/{id}", ":status", swap(204, 200)),
    Bug("an index's creation time is local, and marked UTC", f"GET {INDEX}", "createdAt", later(hours=2)),
    Bug("a stored null is left out", DOCUMENT, "discount", swap(None, DROP)),
    Bug("a price passes through a 32-bit float", DOCUMENT, "price", swap(89.9, as_float32(89.9))),
    Bug("a stock of zero is left out", DOCUMENT, "stock.Oslo", drop),
    Bug("a deletion counts ids that matched nothing", TASK, "details.deletedDocuments", swap(1, 2), "updates"),
    Bug("an empty cell is imported as zero", DOCUMENTS, "results[].staff", swap(None, 0)),
    Bug("a highlight loses its accent", SEARCH, "hits[]._formatted.name", sub("é", "e")),
    Bug("a match's length is in bytes", SEARCH, "hits[]._matchesPosition.name[].length", swap(4, 5)),
    Bug("prices sort as text", SEARCH, "hits", if_sent("price:asc", apply(as_text)), "sorts", kind="order_changed"),
    Bug("a facet's counts ignore the query", SEARCH, "facetDistribution.brand.Nordvik", swap(2, 3)),
    Bug("a count of pages rounds down", SEARCH, "totalPages", one_page_short),
    Bug("a total counts only the page", DOCUMENTS, "total", if_sent("offset=2", to(2)), "pages"),
    Bug(
        "searchable attributes lose their rank",
        f"GET {INDEX}/settings",
        "searchableAttributes",
        apply(sorted),
        kind="order_changed",
    ),
    Bug(
        "every result of a multi-search names the first index",
        "POST /multi-search",
        "results[].indexUid",
        another_index,
    ),
    Bug("the next page of tasks skips one", "GET /tasks", "next", if_sent("from=", apply(lambda uid: uid - 1))),
    Bug("a dump's duration is in seconds, not ISO 8601", TASK, "duration", sub("[PTS]", ""), "dump"),
]
