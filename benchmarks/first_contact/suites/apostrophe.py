"""The REST API of Apostrophe, a content management system, with planted bugs."""

import json
import secrets
import shutil

from bugs import Bug, apply, drop, if_sent, later, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import tool
from urllib3 import encode_multipart_formdata

PASSWORD = secrets.token_hex(12)
SITE = """
const piece = (fields, options = {}) => ({ extend: '@apostrophecms/piece-type', options, fields: { add: fields } });
const choices = (...values) => values.map((value) => ({ label: value, value }));
require('apostrophe')({
  shortName: 'shop',
  baseUrl: process.env.URL,
  modules: {
    '@apostrophecms/express': { options: { session: { secret: process.env.SECRET } } },
    '@apostrophecms/i18n': { options: { locales: { en: {}, fr: { prefix: '/fr' } } } },
    '@apostrophecms/page': { options: { types: [{ name: 'default-page', label: 'Page' }] } },
    '@apostrophecms/global': { fields: { add: { phone: { type: 'string' }, freeShipping: { type: 'float' } } } },
    'default-page': { extend: '@apostrophecms/page-type' },
    category: piece({}),
    product: piece({
      sku: { type: 'string', required: true },
      price: { type: 'float', min: 0 },
      stock: { type: 'integer', def: 0 },
      featured: { type: 'boolean', def: false },
      colour: { type: 'select', choices: choices('red', 'green', 'blue') },
      sizes: { type: 'checkboxes', choices: choices('S', 'M', 'L') },
      launch: { type: 'date', def: null },
      saleEnds: { type: 'dateAndTime' },
      manual: { type: 'attachment', fileGroup: 'office' },
      specs: { type: 'array', fields: { add: { label: { type: 'string' }, value: { type: 'string' } } } },
      story: { type: 'area', options: { widgets: { '@apostrophecms/rich-text': {} } } },
      _categories: { type: 'relationship', withType: 'category' },
    }, { publicApiProjection: { title: 1, slug: 1, price: 1, sku: 1 } }),
    setup: {
      handlers: (self) => ({
        'apostrophe:ready': {
          async addAdmin() {
            const admin = { title: 'Admin', username: 'admin', role: 'admin', password: process.env.PASSWORD };
            await self.apos.user.insert(self.apos.task.getReq(), admin);
          },
        },
      }),
    },
  },
});
"""


def serve(host, new):
    (host.folder / "node_modules").symlink_to(tool("apostrophe").parent)
    host.write("package.json", json.dumps({"dependencies": {"apostrophe": "*"}}))
    env = {"NODE_ENV": "production", "APOS_RELEASE_ID": "1", "APOS_MONGODB_URI": host.mongodb("shop")}
    env |= {"ADDRESS": "127.0.0.1", "PORT": str(host.port), "URL": host.url, "SECRET": secrets.token_hex(32)}
    host.start(shutil.which("node"), host.write("app.js", SITE), PASSWORD=PASSWORD, **env)


PRODUCTS, CATEGORIES, CORE = "/api/v1/product", "/api/v1/category", "/api/v1/@apostrophecms"
LOGIN, USERS, PAGES = f"{CORE}/login", f"{CORE}/user", f"{CORE}/page"


def log_in(api, username="admin", password=PASSWORD):
    api.headers.pop("Authorization", None)
    token = api.post(f"{LOGIN}/login", {"username": username, "password": password})["token"]
    api.headers["Authorization"] = f"Bearer {token}"


def product(api, title=None, mode="published", **fields):
    wish = {"title": title or made_up("Teapot"), "sku": made_up("sku"), "price": 24.9}
    return api.post(PRODUCTS, wish | fields, aposMode=mode)


def at(piece, mode="published", locale="en", kind=PRODUCTS):
    return f"{kind}/{piece['aposDocId']}:{locale}:{mode}"


def category(api):
    """Logs in, and returns a new category, which keeps a test's products apart."""
    log_in(api)
    return api.post(CATEGORIES, {"title": made_up("Kitchen")})


def shelve(api, shelf, title, **fields):
    return product(api, title, _categories=[{"_id": shelf["_id"]}], **fields)


def browse(api, shelf, **query):
    return api.get(PRODUCTS, categories=shelf["slug"], **query)


def page(api, title, parent=None):
    slug = f"{parent['slug'] if parent else ''}/{title.lower().replace(' ', '-')}"
    place = {"_targetId": parent["_id"] if parent else "_home", "_position": "lastChild"}
    return api.post(PAGES, {"title": title, "slug": slug, "type": "default-page"} | place)


def hire(api, role):
    log_in(api)
    person = {"username": (name := made_up("zoe")), "title": "Zoë Léger", "email": f"{name}@example.com"}
    return api.post(USERS, person | {"slug": f"user-{name}", "password": PASSWORD, "role": role})


def attach(api, name, text, **options):
    data, kind = encode_multipart_formdata({"file": (name, text)})
    return api.post(f"{CORE}/attachment/upload", data=data, headers={"Content-Type": kind}, **options)


def finish(api, started):
    poll(lambda: api.get(f"{CORE}/job/{started['jobId']}"), lambda job: job["ended"])


def test_logs_in_and_out(api):
    api.post(f"{LOGIN}/login", {"username": "admin", "password": "wrong"}, fails=True)
    log_in(api)
    assert api.post(f"{LOGIN}/whoami")["username"] == "admin"
    api.post(f"{LOGIN}/logout")
    api.get(USERS, fails=True)


def test_keeps_a_session(api):
    api.post(f"{LOGIN}/login", {"username": "admin", "password": PASSWORD, "session": True})
    assert api.get(USERS)["results"]


def test_manages_a_product(api):
    log_in(api)
    path = at(product(api, "Théière en fonte", sku="00417", colour="green", sizes=["S", "M", "L"]))
    assert api.patch(path, {"price": 19.95, "stock": 12})["stock"]
    assert api.get(path)["title"]
    api.delete(path)
    api.get(path, fails=True)


def test_refuses_a_bad_product(api):
    api.post(PRODUCTS, {"title": "Teapot", "sku": "1"}, fails=True)
    log_in(api)
    api.post(PRODUCTS, {"price": 5}, fails=True)
    api.patch(at(product(api)), {"sku": ""}, fails=True)
    api.get(f"{PRODUCTS}/nothing:en:published", fails=True)


def test_replaces_a_product(api):
    log_in(api)
    path = at(product(api, featured=True, stock=4))
    assert api.put(path, {"title": made_up("Kettle"), "sku": "K-2", "price": 40})["sku"] == "K-2"


def test_keeps_slugs_unique(api):
    log_in(api)
    title = made_up("Mug")
    assert product(api, title)["slug"] != product(api, title)["slug"]


def test_schedules_a_sale(api):
    log_in(api)
    path = at(product(api, launch="2035-03-04", saleEnds="2035-03-31T22:00:00.000Z"))
    assert api.get(path)["saleEnds"]


def test_pages_products(api):
    shelf = category(api)
    for name in ("Whisk", "Ladle", "Grater", "Sieve", "Peeler"):
        shelve(api, shelf, name)
    for number in (1, 2, 3):
        assert browse(api, shelf, perPage=2, page=number)["results"]


def test_filters_products(api):
    shelf = category(api)
    for name, colour, featured in (("Bowl", "red", True), ("Plate", "red", False), ("Jug", "blue", False)):
        shelve(api, shelf, name, colour=colour, featured=featured)
    assert len(browse(api, shelf, colour="red")["results"]) == 2
    assert browse(api, shelf, featured="true", **{"project[title]": 1})["results"]
    assert browse(api, shelf, choices="colour", counts="colour", perPage=1)["counts"]["colour"]


def test_searches_products(api):
    shelf = category(api)
    for name in ("Copper pan", "Copper pan with copper lid", "Steel pot"):
        shelve(api, shelf, name)
    assert len(browse(api, shelf, search="copper")["results"]) == 2
    assert browse(api, shelf, autocomplete="ste")["results"]
    assert not browse(api, shelf, search="bamboo")["results"]


def test_relates_categories(api):
    shelves = [category(api), api.post(CATEGORIES, {"title": made_up("Gifts")})]
    path = at(product(api, _categories=[{"_id": shelf["_id"]} for shelf in shelves]))
    assert len(api.get(path)["_categories"]) == 2
    api.patch(at(shelves[0], "draft", kind=CATEGORIES), {"archived": True})
    assert api.get(path)["_categories"]


def test_edits_a_list_of_specs(api):
    log_in(api)
    piece = product(api, specs=[{"label": "Volume", "value": "1.2 l"}, {"label": "Weight", "value": "900 g"}])
    api.patch(at(piece), {"$push": {"specs": {"label": "Origin", "value": "Japan"}}})
    api.patch(at(piece), {"$pullAllById": {"specs": [piece["specs"][1]["_id"]]}})
    assert len(api.get(at(piece))["specs"]) == 2


def test_writes_rich_text(api):
    log_in(api)
    text = {"type": "@apostrophecms/rich-text", "content": '<p class="x">Tea &amp; <strong>cake</strong></p>'}
    path = at(product(api, story={"metaType": "area", "items": [text]}))
    assert "cake" in api.get(path)["story"]["items"][0]["content"]
    assert "cake" in api.get(path, **{"render-areas": "true"})["story"]["_rendered"]


def test_publishes_a_draft(api):
    log_in(api)
    piece = product(api, mode="draft")
    api.get(at(piece), fails=True)
    assert api.post(f"{at(piece, 'draft')}/publish")["lastPublishedAt"]
    assert api.get(at(piece))
    api.post(f"{at(piece)}/unpublish")
    api.get(at(piece), fails=True)


def test_discards_a_draft(api):
    log_in(api)
    draft = at(piece := product(api), "draft")
    assert api.patch(draft, {"price": 99})["price"] == 99
    assert api.get(at(piece))["price"] != 99
    assert api.post(f"{draft}/revert-draft-to-published")["title"]


def test_shows_visitors_a_part(api):
    log_in(api)
    public, draft, private = product(api, stock=7), product(api, mode="draft"), product(api, visibility="loginRequired")
    del api.headers["Authorization"]
    assert api.get(at(public))["price"]
    for path in (at(draft, "draft"), at(private), CATEGORIES):
        api.get(path, fails=True)


def test_translates_a_product(api):
    log_in(api)
    piece = product(api)
    api.post(f"{at(piece, 'draft')}/localize", {"toLocale": "fr"})
    api.post(f"{at(piece, 'draft')}/localize", {"toLocale": "fr"}, fails=True)
    assert api.patch(at(piece, "draft", "fr"), {"title": "Théière"})["aposLocale"]
    assert api.get(f"{at(piece, 'draft')}/locales")["results"]


def test_archives_in_bulk(api):
    shelf = category(api)
    pieces = [shelve(api, shelf, name) for name in ("Cup", "Saucer", "Spoon")]
    ids = [f"{piece['aposDocId']}:en:draft" for piece in pieces[:2]]
    finish(api, api.post(f"{PRODUCTS}/archive", {"_ids": ids}, aposMode="draft"))
    assert len(browse(api, shelf, aposMode="draft")["results"]) == 1
    assert len(browse(api, shelf, aposMode="draft", archived="true")["results"]) == 2


def test_attaches_a_manual(api):
    log_in(api)
    manual = attach(api, "Care Guide.txt", "Rinse by hand.\n")
    assert api.get(at(product(api, manual=manual)))["manual"]["_url"]
    attach(api, "notes.xyz", "Unknown kind.\n", fails=True)


def test_builds_a_page_tree(api):
    log_in(api)
    parent = page(api, made_up("Help"))
    children = [page(api, title, parent) for title in ("Shipping", "Returns", "Contact us")]
    api.patch(f"{PAGES}/{children[2]['_id']}", {"_targetId": children[0]["_id"], "_position": "before"})
    assert len(api.get(f"{PAGES}/{parent['_id']}")["_children"]) == 3
    api.delete(f"{PAGES}/{parent['_id']}", fails=True)


def test_moves_a_page(api):
    log_in(api)
    old, new = page(api, made_up("News")), page(api, made_up("Stories"))
    path = f"{PAGES}/{page(api, 'Our first shop', old)['_id']}"
    api.patch(path, {"_targetId": new["_id"], "_position": "firstChild"})
    assert api.get(path)["_ancestors"]


def test_edits_the_settings(api):
    log_in(api)
    (settings,) = api.get(f"{CORE}/global")["results"]
    assert api.patch(f"{CORE}/global/{settings['_id']}", {"phone": "+33 4 00 00 00 00", "freeShipping": 50})["phone"]


def test_manages_a_user(api):
    person = hire(api, "editor")
    twin = {"title": "Twin", "username": person["username"], "password": PASSWORD, "role": "guest"}
    api.post(USERS, twin, fails=True)
    api.patch(path := f"{USERS}/{person['_id']}", {"disabled": True})
    assert api.get(path)["disabled"]
    api.post(f"{LOGIN}/login", {"username": person["username"], "password": PASSWORD}, fails=True)


def test_reviews_a_contribution(api):
    log_in(api, hire(api, "contributor")["username"])
    draft = at(product(api, mode="draft"), "draft")
    api.post(f"{draft}/publish", fails=True)
    api.post(f"{draft}/submit")
    log_in(api)
    assert api.get(f"{CORE}/submitted-draft", aposMode="draft")["results"]
    api.post(f"{draft}/publish")


def test_locks_a_product(api):
    editor = hire(api, "editor")
    draft = at(product(api), "draft")
    api.patch(draft, {"_advisoryLock": {"tabId": made_up("tab"), "lock": True}})
    log_in(api, editor["username"])
    api.patch(draft, {"stock": 1, "_advisoryLock": {"tabId": made_up("tab"), "lock": True}}, fails=True)


def by_title(rows):
    return sorted(rows, key=lambda row: row["title"])


def as_created(time, answer):
    return answer.body["createdAt"]


def own_id(editor, answer):
    return answer.body["_id"]


PRODUCT, PAGE = f"{PRODUCTS}/{{id}}", f"{PAGES}/{{id}}"
BUGS = [
    Bug("a wrong password answers 401", f"POST {LOGIN}/login", ":status", swap(400, 401), "logs_in_and_out"),
    Bug(
        "the session cookie is open to scripts",
        f"POST {LOGIN}/login",
        ":header.set-cookie",
        sub("; HttpOnly", ""),
        "keeps_a_session",
    ),
    Bug("a price is rounded to one decimal", f"GET {PRODUCT}", "price", swap(19.95, 19.9), "manages_a_product"),
    Bug(
        "an edit leaves the time of the last change as it was",
        f"PATCH {PRODUCT}",
        "updatedAt",
        as_created,
        "manages_a_product",
    ),
    Bug("an error lists only the first missing field", f"POST {PRODUCTS}", "data.errors", without_last, "bad_product"),
    Bug("a replaced product stays featured", f"PUT {PRODUCT}", "featured", to(True)),
    Bug("a launch date swaps day and month", f"GET {PRODUCT}", "launch", swap("2035-03-04", "2035-04-03")),
    Bug("a sale ends in local time", f"GET {PRODUCT}", "saleEnds", later(hours=2)),
    Bug("the number of pages is rounded down", f"GET {PRODUCTS}", "pages", swap(3, 2), "pages_products"),
    Bug("a facet counts only the current page", f"GET {PRODUCTS}", "counts.colour[].count", swap(2, 0)),
    Bug(
        "a search sorts by title, not by relevance",
        f"GET {PRODUCTS}",
        "results",
        if_sent("search=", apply(by_title)),
        "searches",
        kind="order_changed",
    ),
    Bug(
        "related categories come in reverse", f"GET {PRODUCT}", "_categories", reverse, "relates", kind="order_changed"
    ),
    Bug("rendered text is escaped twice", f"GET {PRODUCT}", "story._rendered", sub("&amp;", "&amp;amp;")),
    Bug(
        "visitors see the stock",
        f"GET {PRODUCT}",
        ":body",
        apply(lambda piece: piece | {"stock": 7} if "sku" in piece else piece),
        "visitors",
        also=(f"GET {PRODUCT} stock",),
    ),
    Bug("a translation is missing from the locales", f"GET {PRODUCT}/locales", "results", without_last),
    Bug("a job's percentage is a number", f"GET {CORE}/job/{{id}}", "percentage", apply(float)),
    Bug(
        "an attachment's URL names the product, not the file",
        f"GET {PRODUCT}",
        "manual._url",
        lambda url, answer: url.replace(answer.body["manual"]["_id"], answer.body["aposDocId"]),
    ),
    Bug("a moved page lies a level too high", f"GET {PAGE}", "level", swap(2, 1), "moves_a_page"),
    Bug("the ranks of child pages start at 1", f"GET {PAGE}", "_children[].rank", apply(lambda rank: rank + 1)),
    Bug("a user seems to have disabled themselves", f"GET {USERS}/{{id}}", "updatedBy._id", own_id),
    Bug("a lock does not name its holder", f"PATCH {PRODUCT}", "data.username", drop, "locks"),
]
