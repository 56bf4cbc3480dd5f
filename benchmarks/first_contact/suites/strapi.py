"""Strapi's content API for a small shop, with planted bugs."""

import json
import secrets
import string

from bugs import Bug, apply, drop, if_sent, later, sub, swap, to, without_last
from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
TYPES = {
    ("product", "products"): {
        "name": {"type": "string", "required": True, "maxLength": 60},
        "sku": {"type": "string", "unique": True},
        "description": {"type": "text"},
        "price": {"type": "decimal", "min": 0},
        "stock": {"type": "integer", "default": 0},
        "barcode": {"type": "biginteger"},
        "featured": {"type": "boolean", "default": False},
        "specs": {"type": "json"},
        "category": {"type": "relation", "relation": "manyToOne", "target": "api::category.category"}
        | {"inversedBy": "products"},
    },
    ("category", "categories"): {
        "name": {"type": "string", "required": True},
        "products": {"type": "relation", "relation": "oneToMany", "target": "api::product.product"}
        | {"mappedBy": "category"},
    },
    ("order", "orders"): {
        "reference": {"type": "string", "required": True},
        "stage": {"type": "enumeration", "enum": ["placed", "paid", "shipped"], "default": "placed"},
        "email": {"type": "email"},
        "paidAt": {"type": "datetime"},
        "deliverOn": {"type": "date"},
        "address": {"type": "component", "component": "shop.address"},
        "products": {"type": "relation", "relation": "manyToMany", "target": "api::product.product"},
    },
}
ADDRESS = {name: {"type": "string"} for name in ("street", "postcode", "city")}
# Visitors may read the catalogue. Whoever has logged in may do everything.
GRANTS = """module.exports = { async bootstrap({ strapi }) {
  const table = (name) => strapi.db.query(`plugin::users-permissions.${name}`);
  const grant = async (type, kinds, verbs) => {
    const role = (await table("role").findOne({ where: { type } })).id;
    for (const kind of kinds) for (const verb of verbs)
      await table("permission").create({ data: { action: `api::${kind}.${kind}.${verb}`, role } });
  };
  await grant("public", ["product", "category"], ["find", "findOne"]);
  await grant("authenticated", ["product", "category", "order"], ["find", "findOne", "create", "update", "delete"]);
} };
"""
RANGE = [("Teapot", 34.9, 12), ("Mug", 8.5, 140), ("Théière en fonte", 79, 0), ("Strainer", 4.25, 33), ("Tray", 21, 5)]


def serve(host, new):
    modules, keys = tool("strapi").parent, [secrets.token_hex(16) for _ in range(4)]
    needs = json.loads((modules.parent / "package.json").read_text())["dependencies"]
    quiet = {"logger": {"updates": {"enabled": False}}}
    users = {"jwtSecret": keys[3], "ratelimit": {"max": 1000}}
    files = {
        "package.json": {"name": "shop", "version": "1.0.0", "dependencies": needs},
        "config/server.json": {"host": "127.0.0.1", "port": host.port, "app": {"keys": keys[:1]}, **quiet},
        "config/admin.json": {"serveAdminPanel": False, "auth": {"secret": keys[1]}, "apiToken": {"salt": keys[2]}},
        "config/database.json": {
            "connection": {"client": "postgres", "connection": {"connectionString": host.postgres()}}
        },
        "config/plugins.js": f"module.exports = {json.dumps({'users-permissions': {'config': users}})};",
        "src/index.js": GRANTS,
        "src/components/shop/address.json": {"collectionName": "addresses", "info": {}, "attributes": ADDRESS},
        "public/uploads/.keep": "",
    }
    for (one, many), attributes in TYPES.items():
        schema = {"kind": "collectionType", "collectionName": many, "attributes": attributes}
        schema["info"] = {"singularName": one, "pluralName": many, "displayName": one}
        schema["options"] = {"draftAndPublish": one == "product"}
        files[f"src/api/{one}/content-types/{one}/schema.json"] = schema
        for folder, part in ("routes", "Router"), ("controllers", "Controller"), ("services", "Service"):
            code = f'module.exports = require("@strapi/strapi").factories.createCore{part}("api::{one}.{one}");'
            files[f"src/api/{one}/{folder}/{one}.js"] = code
    for name, content in files.items():
        (host.folder / name).parent.mkdir(parents=True, exist_ok=True)
        host.write(name, content if isinstance(content, str) else json.dumps(content))
    (host.folder / "node_modules").symlink_to(modules)
    host.start(modules / ".bin/strapi", "start", NODE_ENV="production", STRAPI_TELEMETRY_DISABLED="true")


def sign_up(api):
    login = {"username": (name := made_up("clerk")), "email": f"{name}@example.com", "password": PASSWORD}
    api.headers["Authorization"] = f"Bearer {api.post('/api/auth/local/register', login)['jwt']}"
    return login


def create(api, kind, **fields):
    return api.post(f"/api/{kind}", {"data": fields})["data"]["documentId"]


def product(api, name="Teapot", **fields):
    return create(api, "products", name=name, sku=made_up("sku"), **fields)


def stocked(api):
    """Fills a new category, and returns the query for its products."""
    sign_up(api)
    category = create(api, "categories", name=made_up("Tea"))
    for name, price, stock in RANGE:
        product(api, name, price=price, stock=stock, category=category)
    return {"filters[category][documentId][$eq]": category}


def test_signs_up(api):
    api.get("/_health")
    login = sign_up(api)
    assert api.get("/api/users/me")["username"] == login["username"]
    del api.headers["Authorization"]
    api.post("/api/auth/local/register", login, fails=True)
    api.post("/api/auth/local/register", login | {"email": "nowhere"}, fails=True)


def test_changes_a_password(api):
    email, new = sign_up(api)["email"], secrets.token_hex(12)
    change = {"currentPassword": PASSWORD, "password": new, "passwordConfirmation": new}
    api.post("/api/auth/change-password", change | {"passwordConfirmation": "other"}, fails=True)
    api.post("/api/auth/change-password", change)
    del api.headers["Authorization"]
    api.post("/api/auth/local", {"identifier": email, "password": PASSWORD}, fails=True)
    assert api.post("/api/auth/local", {"identifier": email, "password": new})["jwt"]


def test_lets_a_visitor_only_read(api):
    sign_up(api)
    path = f"/api/products/{product(api, price=34.9)}"
    del api.headers["Authorization"]
    api.get(path)
    api.delete(path, fails=True)
    api.get("/api/orders", fails=True)
    api.get("/api/orders", headers={"Authorization": "Bearer expired"}, fails=True)


def test_manages_a_product(api):
    sign_up(api)
    path = f"/api/products/{product(api, description='Grès émaillé', price=34.9, barcode='9007199254740993')}"
    api.get(path)
    assert api.put(path, {"data": {"price": 29.95, "featured": True}})["data"]["featured"]
    api.put(path, {"data": {"description": None}})
    api.delete(path)
    api.get(path, fails=True)


def test_keeps_specifications(api):
    sign_up(api)
    specs = {"litres": 1.125, "colours": ["white", "celadon"], "dishwasher": False, "accessories": []}
    path = f"/api/products/{product(api, specs=specs)}"
    api.get(path)
    api.put(path, {"data": {"specs": {"litres": 0.75}}})
    api.get(path, fields="name,specs")


def test_validates_a_product(api):
    sign_up(api)
    create(api, "products", name="Mug", sku=(sku := made_up("sku")))
    for fields in {"name": "Cup", "sku": sku}, {"price": -1}, {"name": "Cup", "stock": "few"}, {"colour": "red"}:
        api.post("/api/products", {"data": fields}, fails=True)
    api.post("/api/products", {"name": "Cup"}, fails=True)


def test_publishes_a_draft(api):
    sign_up(api)
    draft = api.post("/api/products", {"data": {"name": "Samovar", "sku": made_up("sku")}}, status="draft")["data"]
    api.get(path := f"/api/products/{draft['documentId']}", fails=True)
    api.get(path, status="draft")
    api.put(path, {"data": {"price": 190}}, status="published")
    api.put(path, {"data": {"price": 210}}, status="draft")
    api.get(path)


def test_pages_through_products(api):
    query = stocked(api) | {"sort": "name"}
    for page in (1, 2, 3, 4):
        api.get("/api/products", **query, **{"pagination[page]": page, "pagination[pageSize]": 2})
    api.get("/api/products", **query, **{"pagination[start]": 3, "pagination[limit]": 10})


def test_sorts_products(api):
    query = stocked(api)
    api.get("/api/products", sort="price:desc", **query)
    api.get("/api/products", sort="createdAt:desc", fields="name", **query)
    api.get("/api/products", sort="popularity", fails=True)


def test_searches_products(api):
    query = stocked(api)
    api.get("/api/products", **query, **{"filters[name][$containsi]": "TRA"})
    api.get("/api/products", **query, **{"filters[price][$lte]": 21, "filters[stock][$gt]": 0})
    api.get("/api/products", **query, _q="fonte")
    api.get("/api/products", **query, **{"filters[name][$eq]": "Kettle"})
    api.get("/api/products", **{"filters[colour][$eq]": "red"}, fails=True)


def test_moves_a_product(api):
    sign_up(api)
    tea, sale = (create(api, "categories", name=made_up(name)) for name in ("Tea", "Sale"))
    path = f"/api/products/{product(api, category=tea)}"
    api.get(path, populate="category")
    api.put(path, {"data": {"category": sale}}, populate="category")
    for category in (tea, sale):
        api.get(f"/api/categories/{category}", populate="products")
    api.delete(f"/api/categories/{sale}")
    api.get(path, populate="category")


def test_lists_categories(api):
    sign_up(api)
    category = create(api, "categories", name=made_up("Gifts"))
    api.put(f"/api/categories/{category}", {"data": {"name": made_up("Presents")}})
    assert api.get("/api/categories", sort="updatedAt:desc")["data"][0]["documentId"] == category


def test_places_an_order(api):
    email, basket = sign_up(api)["email"], [product(api, name) for name in ("Teapot", "Mug")]
    address = {"street": "4 rue Émile Zola", "postcode": "06000", "city": "Nice"}
    fields = {"email": email, "address": address, "products": basket, "deliverOn": "2025-03-01"}
    path = f"/api/orders/{create(api, 'orders', reference=made_up('order'), **fields)}"
    api.get(path, populate="*")
    api.put(path, {"data": {"stage": "paid", "paidAt": "2025-02-26T09:30:00.250+01:00"}})
    api.put(path, {"data": {"address": address | {"street": "9 quai Lunel"}}}, populate="address")


def test_edits_a_basket(api):
    sign_up(api)
    teapot, mug, tray = (product(api, name) for name in ("Teapot", "Mug", "Tray"))
    path = f"/api/orders/{create(api, 'orders', reference=made_up('order'), products=[teapot, mug])}"
    first = {"documentId": tray, "position": {"start": True}}
    for edit in {"connect": [first]}, {"connect": [mug]}, {"disconnect": [teapot]}:
        api.put(path, {"data": {"products": edit}}, **{"populate[products][fields]": "name"})
    api.put(path, {"data": {"products": {"connect": ["unknown"]}}}, fails=True)


def test_reports_on_orders(api):
    email = sign_up(api)["email"]
    for stage, paid in ("shipped", "2025-01-31T23:30:00Z"), ("paid", "2025-02-14T12:00:00Z"), ("placed", None):
        create(api, "orders", reference=made_up("order"), email=email, stage=stage, paidAt=paid)
    mine = {"filters[email][$eq]": email, "sort": "createdAt"}
    api.get("/api/orders", **mine, **{"filters[paidAt][$gte]": "2025-02-01T00:00:00Z"})
    api.get("/api/orders", **mine, **{"filters[paidAt][$null]": "true"})
    api.get("/api/orders", **mine, **{"filters[stage][$in]": ["paid", "shipped"]})


def test_validates_an_order(api):
    sign_up(api)
    for fields in {"stage": "lost"}, {"email": "nowhere"}, {"deliverOn": "soon"}:
        api.post("/api/orders", {"data": {"reference": made_up("order"), **fields}}, fails=True)
    api.put("/api/orders/unknown", {"data": {"stage": "paid"}}, fails=True)


def by_price_as_text(rows):
    return sorted(rows, key=lambda row: str(row["price"]), reverse=True)


def rounded_down(pages, answer):
    paging = answer.body["meta"]["pagination"]
    return paging["total"] // paging["pageSize"]


def created(updated, answer):
    return answer.body["data"]["createdAt"]


def with_mug_again(products, answer):
    return [*products, products[-1]] if '"connect": ["' in answer.sent else products


PRODUCTS, ORDERS = "/api/products", "/api/orders"
PRODUCT, ORDER = f"{PRODUCTS}/{{id}}", f"{ORDERS}/{{id}}"
BUGS = [
    Bug("a new category answers 200", "POST /api/categories", ":status", swap(201, 200)),
    Bug("a bad token answers 403", f"GET {ORDERS}", ":status", swap(401, 403)),
    Bug(
        "a taken name is another kind of error", "POST /api/auth/local/register", "error.name", sub("^Application", "")
    ),
    Bug("a login omits whether the user is blocked", "POST /api/auth/local", "user.blocked", drop),
    Bug(
        "a barcode passes through a float",
        f"POST {PRODUCTS}, GET {PRODUCT}, PUT {PRODUCT}",
        "data.barcode",
        apply(lambda code: code and str(int(float(code)))),
    ),
    Bug("a cleared description is empty, not null", f"PUT {PRODUCT}", "data.description", if_sent("null", to(""))),
    Bug("an update turns a stock of zero into null", f"PUT {PRODUCT}", "data.stock", swap(0, None), "moves_a_product"),
    Bug("an empty list in the specifications is null", f"GET {PRODUCT}", "data.specs.accessories", swap([], None)),
    Bug("only the first fault is reported", f"POST {PRODUCTS}", "error.details.errors", without_last),
    Bug("a draft's price shows to readers", f"GET {PRODUCT}", "data.price", swap(190, 210), "publishes_a_draft"),
    Bug(
        "the count of pages is rounded down",
        f"GET {PRODUCTS}",
        "meta.pagination.pageCount",
        rounded_down,
        "pages_through",
    ),
    Bug(
        "prices sort as text",
        f"GET {PRODUCTS}",
        "data",
        if_sent("sort=price", apply(by_price_as_text)),
        "sorts_products",
        kind="order_changed",
    ),
    Bug(
        "an upper bound leaves out its own value",
        f"GET {PRODUCTS}",
        "data",
        if_sent("%24lte", apply(lambda rows: [row for row in rows if row["price"] < 21])),
        "searches_products",
    ),
    Bug("a renamed category keeps its time of update", "PUT /api/categories/{id}", "data.updatedAt", created),
    Bug(
        "a category's product has another document id",
        "GET /api/categories/{id}",
        "data.products[].documentId",
        apply(lambda _: "".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(24))),
    ),
    Bug("a postcode loses its leading zero", f"GET {ORDER}, PUT {ORDER}", "data.address.postcode", sub("^0", "")),
    Bug("a time of payment loses its offset", f"PUT {ORDER}", "data.paidAt", later(hours=1)),
    Bug("a day of delivery is a day early", f"GET {ORDER}", "data.deliverOn", swap("2025-03-01", "2025-02-28")),
    Bug("adding a product again lists it twice", f"PUT {ORDER}", "data.products", with_mug_again, "edits_a_basket"),
    Bug("the list of orders drops its charset", f"GET {ORDERS}", ":header.content-type", sub(";.*", "")),
]
