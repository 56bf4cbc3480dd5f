"""OpenSearch's REST API, with planted bugs."""

import json
import os
import shutil
from datetime import UTC, datetime

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import Client, made_up, poll
from servers import free_port, tool

SETTINGS = {"number_of_replicas": 0}
FIELDS = {
    "name": {"type": "text", "fields": {"raw": {"type": "keyword"}}},
    "brand": {"type": "keyword"},
    "tags": {"type": "keyword"},
    "price": {"type": "double"},
    "stock": {"type": "integer"},
    "added": {"type": "date"},
}
PRODUCTS = [
    dict(zip(FIELDS, row, strict=True))
    for row in (
        ("Steel kettle", "Acme", ["kitchen", "steel"], 39.9, 12, "2025-01-15T09:00:00Z"),
        ("Electric kettle with filter", "Brûlot", ["kitchen"], 54.5, 0, "2025-01-31T23:30:00Z"),
        ("Cafetière à piston", "Brûlot", ["kitchen", "coffee"], 24.99, 7, "2025-02-10T14:00:00Z"),
        ("Desk lamp", "Lumen", ["office"], 18.0, 40, "2025-04-02T08:15:00Z"),
        ("Steel floor lamp", "Acme", [], 120.0, 3, "2025-04-20T17:45:00Z"),
    )
]


def serve(host, new):
    prefix, home = tool("opensearch").parent, host.folder / "opensearch"
    shutil.copytree(prefix / "libexec/opensearch", home)
    (home / "plugins").mkdir()
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    if user:
        for path in (host.folder, *host.folder.rglob("*")):
            shutil.chown(path, user)
    settings = {"network.host": "127.0.0.1", "http.port": host.port, "transport.port": free_port()}
    settings |= {"discovery.type": "single-node", "node.name": "search-1", "path.repo": host.folder / "backups"}
    settings["cluster.routing.allocation.disk.threshold_enabled"] = "false"
    options = [f"-E{name}={value}" for name, value in settings.items()]
    java = {"OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"), "OPENSEARCH_JAVA_OPTS": "-XX:TieredStopAtLevel=1"}
    host.start(home / "bin/opensearch", *options, user=user, OPENSEARCH_TMPDIR=str(host.folder), **java)
    api = Client(host.url, "", [])
    poll(lambda: api.get("/_cluster/health", fails=None), lambda health: health.get("status") == "green")


def index(api, properties=FIELDS, prefix="products", **body):
    """Returns the path of a new index."""
    api.put(path := f"/{made_up(prefix)}", {"settings": SETTINGS, "mappings": {"properties": properties}} | body)
    return path


def lines(api, path, rows, **query):
    data = "".join(f"{json.dumps(row)}\n" for row in rows)
    return api.post(path, data=data, headers={"Content-Type": "application/x-ndjson"}, **query)


def catalog(api):
    rows = [row for number, one in enumerate(PRODUCTS, 1) for row in ({"index": {"_id": f"sku-{number}"}}, one)]
    path = index(api)
    assert not lines(api, f"{path}/_bulk", rows, refresh="true")["errors"]
    return path


def search(api, path, **body):
    return api.post(f"{path}/_search", body)


def hits(api, path, **body):
    return search(api, path, **body)["hits"]["hits"]


def test_reports_its_health(api):
    assert api.get("/")["version"]["distribution"] == "opensearch"
    assert api.get(f"/_cluster/health{index(api)}", wait_for_status="green")["status"] == "green"


def test_manages_an_index(api):
    path = index(api)
    api.put(path, fails=True)
    api.put("/Products", fails=True)
    api.put(f"{path}/_settings", {"refresh_interval": "30s"})
    api.put(f"{path}/_settings", {"number_of_shards": 3}, fails=True)
    assert api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_extends_a_mapping(api):
    path = index(api)
    api.put(f"{path}/_mapping", {"properties": {"colour": {"type": "keyword"}}})
    api.put(f"{path}/_mapping", {"properties": {"price": {"type": "text"}}}, fails=True)
    assert api.get(f"{path}/_mapping")
    assert api.get(f"{path}/_field_caps", fields="name*,price")["fields"]


def test_stores_a_document(api):
    path = f"{index(api)}/_doc"
    path += "/" + api.post(path, PRODUCTS[2] | {"barcode": 9007199254740993})["_id"]
    assert api.get(path)["found"]
    api.delete(path)
    api.get(path, fails=True)


def test_refuses_a_bad_document(api):
    path = index(api)
    api.put(f"{path}/_create/sku-1", PRODUCTS[0])
    api.put(f"{path}/_create/sku-1", PRODUCTS[1], fails=True)
    api.put(f"{path}/_doc/sku-2", {"price": "cheap"}, fails=True)


def test_updates_a_document(api):
    path = catalog(api)
    for _ in range(2):
        api.post(f"{path}/_update/sku-1", {"doc": {"price": 35}})
    api.post(f"{path}/_update/sku-1", {"script": {"source": "ctx._source.stock -= params.n", "params": {"n": 2}}})
    api.post(f"{path}/_update/sku-9", {"doc": {"price": 1}}, fails=True)
    assert api.get(f"{path}/_source/sku-1")["stock"] == 10


def test_detects_a_conflict(api):
    path = f"{catalog(api)}/_doc/sku-2"
    seen = api.get(path)
    guard = {"if_seq_no": seen["_seq_no"], "if_primary_term": seen["_primary_term"]}
    api.put(path, PRODUCTS[1] | {"stock": 5}, **guard)
    api.put(path, PRODUCTS[1] | {"stock": 6}, fails=True, **guard)


def test_reports_failures_in_bulk(api):
    rows = [{"create": {"_id": "sku-1"}}, PRODUCTS[0], {"update": {"_id": "sku-2"}}, {"doc": {"stock": 9}}]
    assert len(lines(api, f"{catalog(api)}/_bulk", [*rows, {"delete": {"_id": "sku-3"}}])["items"]) == 3


def test_gets_many(api):
    wanted = {"ids": ["sku-4", "sku-9", "sku-1"]}
    assert api.post(f"{catalog(api)}/_mget", wanted, _source_includes="name,price")["docs"]


def test_becomes_searchable(api):
    path = index(api, {"at": {"type": "date"}}, "orders")
    api.post(f"{path}/_doc", {"at": datetime.now(UTC).isoformat(), "customer": made_up("customer"), "total": 64.89})
    poll(lambda: api.get(f"{path}/_count"), lambda found: found["count"])
    assert hits(api, path, query={"range": {"at": {"gte": "now-1h"}}})


def test_ranks_matches(api):
    path = catalog(api)
    assert len(hits(api, path, query={"match": {"name": "steel kettle"}})) == 3
    assert not hits(api, path, query={"match": {"name": "bicycle"}})


def test_filters(api):
    path = catalog(api)
    wish = {"filter": [{"term": {"tags": "kitchen"}}, {"range": {"price": {"lte": 54.5}}}]}
    assert hits(api, path, query={"bool": wish | {"must_not": {"term": {"stock": 0}}}})
    assert api.get(f"{path}/_search", q="brand:Acme AND price:>100")["hits"]["hits"]


def test_refuses_a_bad_search(api):
    path = f"{catalog(api)}/_search"
    api.post(path, {"query": {"resembles": {"name": "lamp"}}}, fails=True)
    api.post(path, {"sort": ["name"]}, fails=True)
    api.post(path, {"from": 10000, "size": 10}, fails=True)


def test_pages_after_a_hit(api):
    path, after = catalog(api), {}
    for _ in range(3):
        after = {"search_after": hits(api, path, size=2, sort=[{"added": "desc"}], **after)[-1]["sort"]}


def test_scrolls(api):
    page = api.post(f"{catalog(api)}/_search", {"size": 3, "sort": ["price"]}, scroll="1m")
    cursor = {"scroll_id": page["_scroll_id"]}
    assert api.post("/_search/scroll", cursor | {"scroll": "1m"})["hits"]["hits"]
    api.delete("/_search/scroll", cursor)
    api.post("/_search/scroll", cursor, fails=True)


def test_highlights(api):
    query = {"match": {"name": {"query": "ketle", "fuzziness": "AUTO"}}}
    assert hits(api, catalog(api), query=query, highlight={"fields": {"name": {}}})[0]["highlight"]


def test_suggests(api):
    assert search(api, catalog(api), size=0, suggest={"spelling": {"text": "stel lampp", "term": {"field": "name"}}})


def test_counts_facets(api):
    brands = {"terms": {"field": "brand"}, "aggs": {"price": {"avg": {"field": "price"}}}}
    assert search(api, catalog(api), size=0, aggs={"brands": brands, "stock": {"stats": {"field": "stock"}}})


def test_counts_by_month(api):
    months = {"date_histogram": {"field": "added", "calendar_interval": "month", "time_zone": "Europe/Paris"}}
    assert search(api, catalog(api), size=0, aggs={"months": months})["aggregations"]


def test_searches_many(api):
    rows = [{}, {"query": {"term": {"brand": "Lumen"}}}, {"index": "missing"}, {"query": {"match_all": {}}}]
    assert len(lines(api, f"{catalog(api)}/_msearch", rows)["responses"]) == 2


def test_analyzes_text(api):
    wish = {"tokenizer": "standard", "filter": ["lowercase", "asciifolding"], "text": "Cafetière à piston"}
    assert api.post("/_analyze", wish)["tokens"]
    api.post("/_analyze", {"analyzer": "klingon", "text": "Qapla"}, fails=True)


def test_switches_an_alias(api):
    old, new, alias = catalog(api)[1:], index(api)[1:], made_up("live")
    api.put(f"/{old}/_alias/{alias}")
    assert api.get(f"/{alias}/_count")["count"] == 5
    actions = [{"remove": {"index": old, "alias": alias}}, {"add": {"index": new, "alias": alias}}]
    api.post("/_aliases", {"actions": actions})
    assert list(api.get(f"/_alias/{alias}")) == [new]
    assert api.get(f"/_cat/aliases/{alias}", format="json")


def test_applies_a_template_and_rolls_over(api):
    name = made_up("logs")
    wish = {"index_patterns": [f"{name}-*"], "priority": 10, "template": {"settings": SETTINGS}}
    api.put(f"/_index_template/{name}", wish)
    assert api.get(f"/_index_template/{name}")["index_templates"]
    api.put(f"/{name}-000001", {"aliases": {name: {"is_write_index": True}}})
    api.post(f"/{name}/_doc", {"message": "Started"}, refresh="true")
    assert api.post(f"/{name}/_rollover", {"conditions": {"max_docs": 1}})["rolled_over"]
    assert len(api.get(f"/_cat/indices/{name}-*", format="json", s="index")) == 2


def test_runs_a_pipeline(api):
    name, path = made_up("tidy"), index(api)
    steps = [{"lowercase": {"field": "brand"}}, {"set": {"field": "added", "value": "{{_ingest.timestamp}}"}}]
    api.put(pipeline := f"/_ingest/pipeline/{name}", {"description": "Tidies imports", "processors": steps})
    assert api.post(f"{pipeline}/_simulate", {"docs": [{"_source": {"brand": "ACME"}}, {"_source": {}}]})["docs"]
    api.put(f"{path}/_doc/sku-1", PRODUCTS[0], pipeline=name)
    assert api.get(f"{path}/_doc/sku-1")["_source"]["brand"] == "acme"
    api.delete(pipeline)


def test_changes_by_query(api):
    path = catalog(api)
    sale = {"query": {"term": {"brand": "Acme"}}, "script": {"source": "ctx._source.tags.add('sale')"}}
    api.post(f"{path}/_update_by_query", sale, refresh="true")
    api.post(f"{path}/_delete_by_query", {"query": {"term": {"stock": 0}}}, refresh="true")
    assert api.get(f"{path}/_count")["count"] == 4


def test_reindexes_in_the_background(api):
    wish = {"source": {"index": catalog(api)[1:]}, "dest": {"index": index(api)[1:]}}
    task = api.post("/_reindex", wish, wait_for_completion="false")["task"]
    assert poll(lambda: api.get(f"/_tasks/{task}"), lambda found: found["completed"])["response"]["created"] == 5


def test_closes_an_index(api):
    path = catalog(api)
    api.post(f"{path}/_close")
    api.get(f"{path}/_search", fails=True)
    api.post(f"{path}/_open")


def test_restores_a_snapshot(api):
    path, repository = catalog(api), made_up("backups")
    api.put(f"/_snapshot/{repository}", {"type": "fs", "settings": {"location": repository}})
    api.put(snapshot := f"/_snapshot/{repository}/{made_up('nightly')}", {"indices": path[1:]})
    poll(lambda: api.get(snapshot), lambda found: found["snapshots"][0]["state"] == "SUCCESS")
    api.delete(path)
    api.post(f"{snapshot}/_restore", {"indices": path[1:]}, wait_for_completion="true")
    assert api.get(f"{path}/_count")["count"] == 5


def total_of_page(total, answer):
    return len(answer.body["hits"]["hits"])


def old_index(name, answer):
    return answer.body["old_index"]


SEARCH, DOCUMENT, SNAPSHOT = "POST /{id}/_search", "GET /{id}/_doc/{id}", "GET /_snapshot/{id}/{id}"
BUGS = [
    Bug("a long number passes through a float", DOCUMENT, "_source.barcode", apply(lambda number: int(float(number)))),
    Bug("a document that exists already answers 400", "PUT /{id}/_create/{id}", ":status", swap(409, 400)),
    Bug("an update that changes nothing says it updated", "POST /{id}/_update/{id}", "result", swap("noop", "updated")),
    Bug("a bulk with a failure reports no errors", "POST /{id}/_bulk", "errors", to(False), "failures_in_bulk"),
    Bug(
        "a missing document is left out of many",
        "POST /{id}/_mget",
        "docs",
        apply(lambda docs: [one for one in docs if one["found"]]),
    ),
    Bug("no match has a best score of 0, not null", SEARCH, "hits.max_score", swap(None, 0), "ranks_matches"),
    Bug("the worst match comes first", SEARCH, "hits.hits", reverse, "highlights", kind="order_changed"),
    Bug("a page's total counts only that page", SEARCH, "hits.total.value", total_of_page, "pages_after"),
    Bug("a scroll loses its last hit", "POST /_search/scroll", "hits.hits", without_last),
    Bug("a brand's name is garbled in a facet", SEARCH, "aggregations.brands.buckets[].key", mojibake, "facets"),
    Bug(
        "an average price is rounded",
        SEARCH,
        "aggregations.brands.buckets[].price.value",
        apply(lambda price: round(price, 2)),
        "facets",
    ),
    Bug(
        "a histogram skips empty months",
        SEARCH,
        "aggregations.months.buckets",
        apply(lambda months: [one for one in months if one["doc_count"]]),
        "by_month",
    ),
    Bug(
        "a token's end is inclusive",
        "POST /_analyze",
        "tokens[].end_offset",
        apply(lambda offset: offset - 1),
    ),
    Bug(
        "an error for an unknown query has another type",
        SEARCH,
        "error.type",
        if_sent("resembles", to("illegal_argument_exception")),
        "bad_search",
    ),
    Bug("a rollover names the old index as the new", "POST /{id}/_rollover", "new_index", old_index),
    Bug(
        "a template loses its priority", "GET /_index_template/{id}", "index_templates[].index_template.priority", drop
    ),
    Bug("a pipeline stamps local time", DOCUMENT, "_source.added", later(hours=1), "runs_a_pipeline"),
    Bug("a deletion by query counts nothing", "POST /{id}/_delete_by_query", "deleted", to(0)),
    Bug(
        "a snapshot's start is in seconds",
        SNAPSHOT,
        "snapshots[].start_time_in_millis",
        apply(lambda millis: millis // 1000),
    ),
    Bug(
        "a new document's Location lacks its index",
        "POST /{id}/_doc",
        ":header.location",
        sub("^/[^/]+", ""),
        "stores_a_document",
    ),
]
