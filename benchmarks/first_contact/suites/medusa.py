"""Medusa's REST APIs for a shop and its staff, with planted bugs."""

import html
import secrets
import shutil
import subprocess
from collections import namedtuple

import client
from bugs import Bug, apply, drop, later, mojibake, reverse, sub, swap, to
from client import made_up, poll
from servers import tool

PASSWORD = secrets.token_hex(12)
CONFIG = """module.exports = require("@medusajs/framework/utils").defineConfig({
  admin: { disable: true },
  projectConfig: { databaseUrl: process.env.DATABASE_URL },
});
"""


def serve(host, new):
    medusa = [shutil.which("node"), tool("medusa") / "medusa"]
    (host.folder / "node_modules").symlink_to(tool("medusa").parent)
    host.write("package.json", '{"name": "shop", "dependencies": {"@medusajs/medusa": "*"}}')
    host.write("medusa-config.js", CONFIG)
    env = {"DATABASE_URL": host.postgres(), "MEDUSA_DISABLE_TELEMETRY": "true", "NO_UPDATE_NOTIFIER": "true"}
    env |= {"JWT_SECRET": secrets.token_hex(32), "COOKIE_SECRET": secrets.token_hex(32), "HOME": str(host.folder)}
    env |= {"NODE_ENV": "production"}
    for step in (["db:migrate", "--skip-scripts"], ["user", "--email", "ada@example.com", "--password", PASSWORD]):
        done = subprocess.run([*medusa, *step], env=env, cwd=host.folder, capture_output=True, text=True)
        assert not done.returncode, (done.stdout + done.stderr)[-3000:]
    host.start(*medusa, "start", "--host", "127.0.0.1", "--port", host.port, **env)


HOME = {"first_name": "Zoë", "last_name": "Léger", "address_1": "4 rue Émile Zola", "postal_code": "06000"}
HOME |= {"city": "Nice", "country_code": "fr"}
PAY_LATER = "pp_system_default"
Delivery = namedtuple("Delivery", "region depot profile post")


def bear(api, token):
    api.headers["Authorization"] = f"Bearer {token}"


def log_in(api, email="ada@example.com", actor="user"):
    bear(api, api.post(f"/auth/{actor}/emailpass", {"email": email, "password": PASSWORD})["token"])


def create(api, path, /, **fields):
    """Returns what it made."""
    (made,) = api.post(f"/admin/{path}", fields).values()
    return made


def product(api, title="Théière en fonte", price=34.9, sizes=("Small",), **fields):
    prices = [{"amount": price, "currency_code": "eur"}]
    variants = [
        {"title": size, "sku": made_up("SKU"), "options": {"Size": size}, "prices": prices, "manage_inventory": False}
        for size in sizes
    ]
    wish = {"title": title, "handle": made_up("teapot"), "status": "published", "variants": variants}
    return create(api, "products", options=[{"title": "Size", "values": sizes}], **wish | fields)


class Shop:
    """A sales channel that delivers in France, with one product. The region is shared, as a country has only one."""

    def __init__(self, api):
        log_in(api)
        self.api = api
        self.channel = create(api, "sales-channels", name=made_up("web"))["id"]
        key = create(api, "api-keys", title="Storefront", type="publishable")
        api.post(f"/admin/api-keys/{key['id']}/sales-channels", {"add": [self.channel]})
        api.headers["x-publishable-api-key"] = key["token"]
        self.region, self.depot, self.profile, self.post = api.delivery
        api.post(f"/admin/stock-locations/{self.depot}/sales-channels?fields=id", {"add": [self.channel]})
        self.product = product(api, sales_channels=[{"id": self.channel}], shipping_profile_id=self.profile)
        self.variant = self.product["variants"][0]["id"]

    def cart(self, quantity=2):
        wish = {"region_id": self.region, "email": f"{made_up('zoe')}@example.com", "shipping_address": HOME}
        items = [{"variant_id": self.variant, "quantity": quantity}]
        return self.api.post("/store/carts", wish | {"items": items})["cart"]

    def order(self):
        cart = self.cart()["id"]
        self.api.post(f"/store/carts/{cart}/shipping-methods", {"option_id": self.post})
        payments = self.api.post("/store/payment-collections", {"cart_id": cart})["payment_collection"]["id"]
        self.api.post(f"/store/payment-collections/{payments}/payment-sessions", {"provider_id": PAY_LATER})
        return self.api.post(f"/store/carts/{cart}/complete")["order"]


def deliver_in_france(api):
    log_in(api)
    region = create(api, "regions", name="France", currency_code="eur", countries=["fr"], payment_providers=[PAY_LATER])
    rate = {"name": "TVA", "code": "FR20", "rate": 20}
    create(api, "tax-regions", country_code="fr", provider_id="tp_system", default_tax_rate=rate)
    depot = create(api, "stock-locations", name="Depot")["id"]
    create(api, f"stock-locations/{depot}/fulfillment-providers", add=["manual_manual"])
    sets = f"stock-locations/{depot}/fulfillment-sets?fields=*fulfillment_sets"
    (parcels,) = create(api, sets, name="Parcels", type="shipping")["fulfillment_sets"]
    zones = f"fulfillment-sets/{parcels['id']}/service-zones"
    (zone,) = create(api, zones, name="France", geo_zones=[{"type": "country", "country_code": "fr"}])["service_zones"]
    profile = create(api, "shipping-profiles", name="Standard", type="default")["id"]
    option = {"name": "Post", "price_type": "flat", "prices": [{"currency_code": "eur", "amount": 4.9}]}
    option |= {"provider_id": "manual_manual", "type": {"label": "Post", "code": "post"}}
    post = create(api, "shipping-options", service_zone_id=zone["id"], shipping_profile_id=profile, **option)["id"]
    return Delivery(region["id"], depot, profile, post)


def runner(host, bugs):
    delivery = deliver_in_france(client.Client(host.url, "", []))

    def connect(host, test, bugs):
        api = client.Client(host.url, test, bugs)
        api.delivery = delivery
        return api

    return client.runner(host, bugs, connect)


def register(api):
    email = f"{made_up('zoe')}@example.com"
    bear(api, api.post("/auth/customer/emailpass/register", {"email": email, "password": PASSWORD})["token"])
    api.post("/store/customers", {"email": email, "first_name": "Zoë", "last_name": "O'Neil"})
    log_in(api, email, "customer")
    return email


def test_logs_in(api):
    api.get("/admin/users/me", fails=True)
    api.post("/auth/user/emailpass", {"email": "ada@example.com", "password": "wrong"}, fails=True)
    log_in(api)
    bear(api, api.post("/auth/token/refresh")["token"])
    assert api.get("/admin/users/me")["user"]["email"] == "ada@example.com"


def test_invites_a_colleague(api):
    log_in(api)
    invite = create(api, "invites", email=(email := f"{made_up('marc')}@example.com"))
    assert api.get(f"/admin/invites/{invite['id']}")["invite"]["email"] == email
    bear(api, api.post("/auth/user/emailpass/register", {"email": email, "password": PASSWORD})["token"])
    api.post("/admin/invites/accept", {"first_name": "Marc"}, token=invite["token"])
    log_in(api, email)
    assert api.get("/admin/users", email=email)["users"]


def test_revokes_a_key(api):
    log_in(api)
    key = create(api, "api-keys", title=made_up("erp"), type="secret")
    api.delete(path := f"/admin/api-keys/{key['id']}", fails=True)
    api.post(f"{path}/revoke", {})
    assert api.get(path)["api_key"]["revoked_at"]
    api.delete(path)


def test_manages_a_product(api):
    log_in(api)
    teapot = product(api, sizes=("Small", "Large"), weight=1250, metadata={"origin": "Morioka", "fragile": False})
    api.post(path := f"/admin/products/{teapot['id']}", {"subtitle": "Émaillée, 0,8 l"})
    assert len(api.get(path)["product"]["variants"]) == 2
    assert api.delete(path)["deleted"]
    api.get(path, fails=True)


def test_refuses_a_bad_product(api):
    log_in(api)
    api.post("/admin/products", {"status": "sold"}, fails=True)
    wish = {"title": "Copy", "handle": product(api)["handle"], "options": [{"title": "Size", "values": ["Small"]}]}
    api.post("/admin/products", wish, fails=True)


def test_pages_products(api):
    log_in(api)
    shelf = create(api, "collections", title=made_up("Winter"))["id"]
    for title in ("Teapot", "Mug", "Strainer", "Tray", "Kettle"):
        product(api, title, collection_id=shelf)
    query = {"collection_id": shelf, "order": "title", "limit": 2, "fields": "id,title,handle,created_at"}
    for offset in (0, 2, 4):
        assert api.get("/admin/products", offset=offset, **query)["products"]


def test_searches_the_shop(api):
    shop = Shop(api)
    for title, status in (("Blue mug", "published"), ("Red mug", "published"), ("Green mug", "draft")):
        product(api, title, 8.5, status=status, sales_channels=[{"id": shop.channel}])
    assert api.get("/store/products", q="mug", order="title", region_id=shop.region)["products"]
    del api.headers["x-publishable-api-key"]
    api.get("/store/products", fails=True)


def test_nests_categories(api):
    log_in(api)
    kitchen = create(api, "product-categories", name="Kitchen", handle=made_up("kitchen"), is_active=True)["id"]
    for name in ("Pots", "Cups"):
        create(api, "product-categories", name=name, handle=made_up(name.lower()), parent_category_id=kitchen)
    tree = api.get(path := f"/admin/product-categories/{kitchen}", include_descendants_tree="true")
    assert len(tree["product_category"]["category_children"]) == 2
    api.delete(path, fails=True)


def test_runs_a_sale(api):
    shop = Shop(api)
    sale = {"title": made_up("Sale"), "description": "Soldes", "status": "active", "ends_at": "2035-01-31T23:00:00Z"}
    prices = [{"variant_id": shop.variant, "currency_code": "eur", "amount": 27.95}]
    api.get(f"/admin/price-lists/{create(api, 'price-lists', prices=prices, **sale)['id']}")
    (variant,) = api.get(f"/store/products/{shop.product['id']}", region_id=shop.region)["product"]["variants"]
    assert variant["calculated_price"]["calculated_amount"] < 34.9


def test_keeps_stock(api):
    log_in(api)
    depot, item = api.delivery.depot, create(api, "inventory-items", sku=made_up("SKU"), title="Gift box")["id"]
    create(api, f"inventory-items/{item}/location-levels", location_id=depot, stocked_quantity=10)
    wish = {"inventory_item_id": item, "location_id": depot}
    held = create(api, "reservations", quantity=3, **wish)
    api.post("/admin/reservations", wish | {"quantity": 8}, fails=True)
    assert api.get(f"/admin/inventory-items/{item}/location-levels")["inventory_levels"]
    api.delete(f"/admin/reservations/{held['id']}")


def test_registers_a_customer(api):
    Shop(api)
    email = register(api)
    assert api.get("/store/customers/me")["customer"]["email"] == email
    api.post("/auth/customer/emailpass/register", {"email": email, "password": "another"}, fails=True)
    api.get("/admin/orders", fails=True)


def test_keeps_addresses(api):
    Shop(api)
    register(api)
    api.post(path := "/store/customers/me/addresses", HOME | {"is_default_shipping": True})
    api.post(path, HOME | {"address_1": "12 quai Lunel", "company": "Léger & fils"})
    work, _ = api.get(path, order="address_1")["addresses"]
    api.delete(f"{path}/{work['id']}")


def test_groups_customers(api):
    log_in(api)
    group = create(api, "customer-groups", name=made_up("Trade"))["id"]
    emails = [f"{made_up(name)}@example.com" for name in ("marc", "anna", "zoe")]
    members = [create(api, "customers", email=email, phone="+33639980001")["id"] for email in emails]
    api.post(f"/admin/customer-groups/{group}/customers", {"add": members})
    assert api.get("/admin/customers", groups=group, order="email")["count"] == 3


def test_edits_a_cart(api):
    cart = Shop(api).cart()
    line = f"/store/carts/{cart['id']}/line-items/{cart['items'][0]['id']}"
    assert api.post(line, {"quantity": 3})["cart"]["items"][0]["quantity"] == 3
    api.post(line, {"quantity": -1}, fails=True)
    api.delete(line)
    assert not api.get(f"/store/carts/{cart['id']}")["cart"]["items"]


def test_applies_a_promotion(api):
    shop = Shop(api)
    method = {"type": "percentage", "target_type": "items", "allocation": "across", "value": 15, "currency_code": "eur"}
    code = create(api, "promotions", code=made_up("TEA"), type="standard", status="active", application_method=method)
    path = f"/store/carts/{shop.cart()['id']}/promotions"
    assert api.post(path, {"promo_codes": [code["code"]]})["cart"]["discount_total"]
    assert not api.delete(path, {"promo_codes": [code["code"]]})["cart"]["discount_total"]


def test_refuses_an_unpaid_cart(api):
    cart = Shop(api).cart()["id"]
    assert api.get("/store/shipping-options", cart_id=cart)["shipping_options"]
    api.post(f"/store/carts/{cart}/complete", fails=True)


def test_checks_out(api):
    shop = Shop(api)
    register(api)
    order = shop.order()
    assert api.get(f"/store/orders/{order['id']}")["order"]["status"] == "pending"
    assert api.get("/store/orders")["count"] == 1


def test_refunds_a_payment(api):
    path = f"/admin/orders/{Shop(api).order()['id']}"
    (payment,) = api.get(path)["order"]["payment_collections"][0]["payments"]
    api.post(f"/admin/payments/{payment['id']}/capture", {})
    api.post(refund := f"/admin/payments/{payment['id']}/refund", {"amount": 10.5, "note": "Chipped lid"})
    api.post(refund, {"amount": 500}, fails=True)
    assert api.get(path, fields="id,payment_status,total")["order"]["payment_status"]


def test_ships_an_order(api):
    order = (shop := Shop(api)).order()
    path, items = f"/admin/orders/{order['id']}", [{"id": order["items"][0]["id"], "quantity": 2}]
    api.post(f"{path}/fulfillments", {"items": items, "location_id": shop.depot})
    (parcel,) = api.get(path)["order"]["fulfillments"]
    label = {"tracking_number": made_up("6A"), "tracking_url": "https://example.com/track", "label_url": "#"}
    api.post(f"{path}/fulfillments/{parcel['id']}/shipments", {"items": items, "labels": [label]})
    assert api.get(path)["order"]["fulfillments"][0]["shipped_at"]
    api.post(f"{path}/cancel", fails=True)


def test_cancels_an_order(api):
    shop = Shop(api)
    shop.order()
    api.post(f"/admin/orders/{shop.order()['id']}/cancel")
    assert api.get("/admin/orders", order="-created_at", **{"sales_channel_id[]": shop.channel})["count"] == 2


def test_exports_products(api):
    log_in(api)
    assert api.post("/admin/products/export", {}, id=product(api)["id"])["transaction_id"]
    told = poll(lambda: api.get("/admin/notifications", channel="feed"), lambda found: found["count"])
    assert told["notifications"][0]["data"]["file"]


def own_id(text, answer):
    return answer.body["api_key"]["id"]


def stocked(count, answer):
    return answer.body["inventory_levels"][0]["stocked_quantity"]


def first_line(order, answer):
    return answer.body["order"]["items"][0]["id"]


PRODUCT, ORDER, CART = "/admin/products/{id}", "/admin/orders/{id}", "/store/carts/{id}"
BUGS = [
    Bug("a wrong password answers 400", "POST /auth/user/emailpass", ":status", swap(401, 400), "logs_in"),
    Bug("an invitation lasts a week, not a day", "GET /admin/invites/{id}", "invite.expires_at", later(days=6)),
    Bug("a key is revoked by itself, not by its user", "GET /admin/api-keys/{id}", "api_key.revoked_by", own_id),
    Bug("a product's subtitle is garbled", f"GET {PRODUCT}", "product.subtitle", mojibake),
    Bug("metadata loses a value that is false", f"GET {PRODUCT}", "product.metadata.fragile", drop),
    Bug("an error names only the first bad field", "POST /admin/products", "message", sub("; .*", "")),
    Bug(
        "a page's count is that of the page",
        "GET /admin/products",
        "count",
        lambda count, answer: len(answer.body["products"]),
    ),
    Bug(
        "a search in the shop misses the first product",
        "GET /store/products",
        "products",
        apply(lambda rows: rows[1:]),
    ),
    Bug(
        "a category's children all rank first",
        "GET /admin/product-categories/{id}",
        "product_category.category_children[].rank",
        to(0),
    ),
    Bug("a sale ends an hour late", "GET /admin/price-lists/{id}", "price_list.ends_at", later(hours=1)),
    Bug(
        "the price before a sale is the sale's price",
        "GET /store/products/{id}",
        "product.variants[].calculated_price.original_amount",
        to(27.95),
    ),
    Bug(
        "reserved stock counts as available",
        "GET /admin/inventory-items/{id}/location-levels",
        "inventory_levels[].available_quantity",
        stocked,
    ),
    Bug("a customer's name is escaped as HTML", "GET /store/customers/me", "customer.last_name", apply(html.escape)),
    Bug("a postal code loses its zero", "GET /store/customers/me/addresses", "addresses[].postal_code", sub("^0", "")),
    Bug("customers run from Z to A", "GET /admin/customers", "customers", reverse, kind="order_changed"),
    Bug(
        "a cart's tax is rounded to ten cents",
        f"POST {CART}/line-items/{{id}}",
        "cart.tax_total",
        apply(lambda tax: round(tax, 1)),
    ),
    Bug("a discount's line forgets its code", f"POST {CART}/promotions", "cart.items[].adjustments[].code", to(None)),
    Bug(
        "an order's item points at itself, not at its variant",
        "GET /store/orders/{id}",
        "order.items[].variant_id",
        first_line,
    ),
    Bug(
        "a partial refund counts as a full one",
        f"GET {ORDER}",
        "order.payment_status",
        swap("partially_refunded", "refunded"),
        "refunds",
    ),
    Bug(
        "a parcel's time of shipping is local",
        f"GET {ORDER}",
        "order.fulfillments[].shipped_at",
        later(hours=1),
        "ships",
    ),
    Bug(
        "an export is labelled as plain text",
        "GET /admin/notifications",
        "notifications[].data.file.mimeType",
        to("text/plain"),
    ),
]
