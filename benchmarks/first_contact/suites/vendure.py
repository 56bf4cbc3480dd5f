"""Vendure's GraphQL APIs for a shop and its staff, with planted bugs."""

import json
import secrets

from bugs import Bug, apply, later, mojibake, reverse, sub, swap, to
from client import made_up, poll
from servers import tool

PASSWORD = secrets.token_hex(12)
SERVE = """const core = require("@vendure/core"), { populate } = require("@vendure/core/cli");
const { port, database, password, shop } = require("./settings.json");
const bcrypt = require("bcryptjs"); // The native one needs an install script.
const config = {
  apiOptions: { hostname: "127.0.0.1", port },
  authOptions: {
    tokenMethod: "bearer",
    requireVerification: false,
    passwordHashingStrategy: { hash: (text) => bcrypt.hash(text, 8), check: bcrypt.compare },
    superadminCredentials: { identifier: "ada", password },
  },
  dbConnectionOptions: { type: "postgres", url: database, synchronize: true },
  paymentOptions: { paymentMethodHandlers: [core.dummyPaymentHandler] },
  plugins: [core.DefaultSearchPlugin.init({ bufferUpdates: false })],
};
populate(async () => (await core.bootstrapWorker(config)).app, shop)
  .then((worker) => worker.close())
  .then(() => core.bootstrap(config))
  .then((app) => app.get(core.JobQueueService).start());
"""
SET_UP = {
    "defaultLanguage": "en",
    "defaultZone": "Europe",
    "countries": [
        {"name": "France", "code": "FR", "zone": "Europe"},
        {"name": "Italy", "code": "IT", "zone": "Europe"},
    ],
    "taxRates": [{"name": "Standard", "percentage": 20}],
    "shippingMethods": [{"name": "Post", "price": 490}, {"name": "Courier", "price": 1250}],
    "paymentMethods": [
        {
            "name": "Card",
            "handler": {"code": "dummy-payment-handler", "arguments": [{"name": "automaticSettle", "value": "true"}]},
        }
    ],
    "collections": [],
}
RANGE = [("Teapot", 3490), ("Mug", 850), ("Théière en fonte", 7900), ("Strainer", 425), ("Tray", 2100)]
HOME = {"fullName": "Zoë Léger", "streetLine1": "4 rue Émile Zola", "postalCode": "06000", "city": "Nice"}
HOME |= {"countryCode": "FR"}
ERROR = "__typename ... on ErrorResult { errorCode message }"
VARIANT = "id sku name price priceWithTax currencyCode"
PRODUCT = f"id createdAt updatedAt name slug description enabled variants {{ {VARIANT} }}"
ADDRESS = "fullName streetLine1 streetLine2 postalCode city"
CUSTOMER = f"""id createdAt updatedAt firstName lastName emailAddress phoneNumber user {{ verified lastLogin }}
    addresses {{ id {ADDRESS} country {{ code name }} defaultShippingAddress }}"""
ORDER = f"""id code state active createdAt updatedAt orderPlacedAt currencyCode totalQuantity couponCodes
    subTotal subTotalWithTax shippingWithTax totalWithTax customer {{ id emailAddress }} shippingAddress {{ {ADDRESS} }}
    lines {{ id quantity unitPriceWithTax linePriceWithTax productVariant {{ id sku name }} }}
    discounts {{ description amountWithTax }} taxSummary {{ description taxRate taxTotal }}
    payments {{ id method state amount transactionId }}"""
ORDER_OR_ERROR = f"{ERROR} ... on Order {{ {ORDER} }}"
USER_OR_ERROR = f"{ERROR} ... on CurrentUser {{ id identifier channels {{ code token }} }}"
SHOP, ADMIN = "/shop-api", "/admin-api"
# The type of each argument of the operations that the tests use.
TYPES = {
    "login": {"username": "String!", "password": "String!"},
    "registerCustomerAccount": {"input": "RegisterCustomerInput!"},
    "updateCustomerPassword": {"currentPassword": "String!", "newPassword": "String!"},
    "updateCustomer": {"input": "UpdateCustomerInput!"},
    "createCustomerAddress": {"input": "CreateAddressInput!"},
    "createCustomer": {"input": "CreateCustomerInput!"},
    "customers": {"options": "CustomerListOptions"},
    "createProduct": {"input": "CreateProductInput!"},
    "updateProduct": {"input": "UpdateProductInput!"},
    "createProductVariants": {"input": "[CreateProductVariantInput!]!"},
    "products": {"options": "ProductListOptions"},
    "search": {"input": "SearchInput!"},
    "addItemToOrder": {"productVariantId": "ID!", "quantity": "Int!"},
    "adjustOrderLine": {"orderLineId": "ID!", "quantity": "Int!"},
    "setOrderShippingAddress": {"input": "CreateAddressInput!"},
    "setOrderShippingMethod": {"shippingMethodId": "[ID!]!"},
    "transitionOrderToState": {"state": "String!"},
    "addPaymentToOrder": {"input": "PaymentInput!"},
    "orderByCode": {"code": "String!"},
    "createPromotion": {"input": "CreatePromotionInput!"},
    "applyCouponCode": {"couponCode": "String!"},
    "addFulfillmentToOrder": {"input": "FulfillOrderInput!"},
    "transitionFulfillmentToState": {"state": "String!"},
    "cancelOrder": {"input": "CancelOrderInput!"},
    "refundOrder": {"input": "RefundOrderInput!"},
}


def serve(host, new):
    (host.folder / "node_modules").symlink_to(tool("vendure").parent)
    settings = {"port": host.port, "database": host.postgres(), "password": PASSWORD, "shop": SET_UP}
    host.write("settings.json", json.dumps(settings))
    host.start("node", host.write("serve.js", SERVE), NODE_ENV="production", VENDURE_DISABLE_TELEMETRY="true")


class Session:
    """One person's calls to one of the two APIs."""

    def __init__(self, api, path):
        self.api, self.path, self.headers = api, path, {}

    def query(self, field, selection, fails=False, kind="query", **variables):
        types = TYPES.get(field, {})
        declared = ", ".join(f"${name}: {types.get(name, 'ID!')}" for name in variables)
        passed = ", ".join(f"{name}: ${name}" for name in variables)
        name = field[0].upper() + field[1:]
        head, call = (f"{name}({declared})", f"{field}({passed})") if variables else (name, field)
        text = " ".join(f"{kind} {head} {{ {call} {{ {selection} }} }}".split())
        body = {"operationName": name, "query": text, "variables": variables}
        answer = self.api.post(self.path, body, headers=self.headers, fails=None)
        if token := self.api.last.headers.get("vendure-auth-token"):
            self.headers = {"Authorization": f"Bearer {token}"}
        assert ("errors" in answer) == fails, answer
        return None if fails else answer["data"][field]

    def change(self, field, selection, **variables):
        return self.query(field, selection, kind="mutation", **variables)


def staff(api):
    admin = Session(api, ADMIN)
    assert admin.change("login", USER_OR_ERROR, username="ada", password=PASSWORD)["id"]
    return admin


def shopper(api):
    shop = Session(api, SHOP)
    shop.email = f"{made_up('zoe')}@example.com"
    person = {"emailAddress": shop.email, "firstName": "Zoë", "lastName": "Léger", "password": PASSWORD}
    shop.change("registerCustomerAccount", f"{ERROR} ... on Success {{ success }}", input=person)
    assert shop.change("login", USER_OR_ERROR, username=shop.email, password=PASSWORD)["id"]
    return shop


def stock(admin, name="Teapot", price=3490, count=20, slug="item", description="Grès émaillé"):
    """Creates a product with one variant, and returns the ids of both."""
    words = {"languageCode": "en", "name": name}
    page = {"translations": [words | {"slug": made_up(slug), "description": description}]}
    product = admin.change("createProduct", PRODUCT, input=page)["id"]
    variant = {"productId": product, "sku": made_up("sku"), "price": price, "stockOnHand": count}
    variant |= {"trackInventory": "TRUE", "translations": [words]}
    return product, admin.change("createProductVariants", f"{VARIANT} stockOnHand", input=[variant])[0]["id"]


def add(shop, variant, quantity=1):
    return shop.change("addItemToOrder", ORDER_OR_ERROR, productVariantId=variant, quantity=quantity)


def check_out(shop, variant, **metadata):
    add(shop, variant, 2)
    shop.change("setOrderShippingAddress", ORDER_OR_ERROR, input=HOME)
    methods = shop.query("eligibleShippingMethods", "id name priceWithTax")
    post = next(method["id"] for method in methods if method["name"] == "Post")
    shop.change("setOrderShippingMethod", ORDER_OR_ERROR, shippingMethodId=[post])
    shop.change("transitionOrderToState", ORDER_OR_ERROR, state="ArrangingPayment")
    return pay(shop, **metadata)


def pay(shop, **metadata):
    return shop.change("addPaymentToOrder", ORDER_OR_ERROR, input={"method": "card", "metadata": metadata})


def test_signs_up(api):
    api.get("/health")
    shop = shopper(api)
    assert shop.query("activeCustomer", CUSTOMER)["emailAddress"] == shop.email
    shop.change("logout", "success")
    assert shop.query("activeCustomer", CUSTOMER) is None


def test_changes_a_password(api):
    shop, new = shopper(api), secrets.token_hex(12)
    for current in ("wrong", PASSWORD):
        shop.change("updateCustomerPassword", ERROR, currentPassword=current, newPassword=new)
    assert Session(api, SHOP).change("login", USER_OR_ERROR, username=shop.email, password=PASSWORD)["errorCode"]
    assert Session(api, SHOP).change("login", USER_OR_ERROR, username=shop.email, password=new)["id"]


def test_keeps_an_address_book(api):
    shop = shopper(api)
    shop.change("updateCustomer", CUSTOMER, input={"phoneNumber": "+33493000000"})
    for address in HOME | {"defaultShippingAddress": True}, HOME | {"streetLine1": "9 quai Lunel"}:
        shop.change("createCustomerAddress", f"id {ADDRESS}", input=address)
    shop.change("createCustomerAddress", "id", input=HOME | {"countryCode": "XX"}, fails=True)
    assert len(shop.query("activeCustomer", CUSTOMER)["addresses"]) == 2


def test_keeps_a_visitor_out(api):
    visitor = Session(api, ADMIN)
    visitor.query("customers", "totalItems", fails=True)
    visitor.change("login", USER_OR_ERROR, username="ada", password="wrong")
    Session(api, SHOP).query("products", "items { margin }", fails=True)


def test_finds_customers(api):
    admin, family = staff(api), made_up("Roy")
    people = [
        {"firstName": name, "lastName": family, "emailAddress": f"{made_up('roy')}@example.com"}
        for name in ("Gus", "ana", "Émile")
    ]
    for person in (*people, people[0]):
        admin.change("createCustomer", f"{ERROR} ... on Customer {{ {CUSTOMER} }}", input=person)
    options = {"filter": {"lastName": {"eq": family}}, "sort": {"firstName": "ASC"}}
    admin.query("customers", "totalItems items { id firstName emailAddress createdAt }", options=options)


def test_manages_a_product(api):
    admin, shop = staff(api), Session(api, SHOP)
    product, _ = stock(admin)
    shop.query("product", PRODUCT, id=product)
    admin.change("updateProduct", PRODUCT, input={"id": product, "enabled": False})
    assert shop.query("product", PRODUCT, id=product) is None
    admin.change("deleteProduct", "result message", id=product)
    admin.change("updateProduct", PRODUCT, input={"id": "9999", "enabled": True}, fails=True)


def test_pages_through_products(api):
    admin, shop, season = staff(api), Session(api, SHOP), made_up("spring")
    for name, price in RANGE:
        stock(admin, name, price, slug=season)
    options = {"filter": {"slug": {"contains": season}}, "sort": {"name": "ASC"}, "take": 2}
    for skip in (0, 2, 4):
        shop.query("products", f"totalItems items {{ {PRODUCT} }}", options=options | {"skip": skip})
    shop.query("products", "totalItems", options={"take": 5000}, fails=True)


def test_searches_products(api):
    admin, shop = staff(api), Session(api, SHOP)
    for name, price in ("Oolong", 1290), ("Oolong roasted", 990), ("Oolong aged", 11000):
        stock(admin, name, price, description="Loose leaves")
    hits = "totalItems items { productId productName sku priceWithTax { ... on SinglePrice { value } } }"
    wanted = {"term": "oolong", "sort": {"price": "ASC"}}
    poll(lambda: shop.query("search", hits, input=wanted), lambda found: found["totalItems"] == 3)
    shop.query("search", hits, input={"term": "coffee"})


def test_edits_a_basket(api):
    admin, shop = staff(api), Session(api, SHOP)
    (_, teapot), (_, mug) = stock(admin), stock(admin, "Mug", 854)
    line = add(shop, teapot)["lines"][0]["id"]
    add(shop, mug, 3)
    shop.change("adjustOrderLine", ORDER_OR_ERROR, orderLineId=line, quantity=2)
    shop.change("removeOrderLine", ORDER_OR_ERROR, orderLineId=line)
    assert shop.query("activeOrder", ORDER)["totalQuantity"] == 3


def test_runs_out_of_stock(api):
    (_, variant), shop = stock(staff(api), count=2), Session(api, SHOP)
    short = f"{ERROR} ... on InsufficientStockError {{ quantityAvailable order {{ lines {{ quantity }} }} }}"
    shop.change("addItemToOrder", short, productVariantId=variant, quantity=5)
    assert add(shop, variant, -1)["errorCode"]
    assert shop.change("transitionOrderToState", ORDER_OR_ERROR, state="ArrangingPayment")["errorCode"]


def test_redeems_a_coupon(api):
    admin, shop, code = staff(api), Session(api, SHOP), made_up("tea")
    offer = {"enabled": True, "couponCode": code, "conditions": [], "startsAt": "2025-02-01T00:00:00+01:00"}
    offer["actions"] = [{"code": "order_percentage_discount", "arguments": [{"name": "discount", "value": "15"}]}]
    offer["translations"] = [{"languageCode": "en", "name": "Soldes d'été"}]
    admin.change("createPromotion", f"{ERROR} ... on Promotion {{ id couponCode startsAt endsAt }}", input=offer)
    add(shop, stock(admin)[1])
    assert shop.change("applyCouponCode", ORDER_OR_ERROR, couponCode="unknown")["errorCode"]
    assert shop.change("applyCouponCode", ORDER_OR_ERROR, couponCode=code)["discounts"]


def test_checks_out(api):
    admin, shop = staff(api), shopper(api)
    order = check_out(shop, variant := stock(admin)[1])
    assert shop.query("orderByCode", ORDER, code=order["code"])["state"] == "PaymentSettled"
    shop.query("activeCustomer", "orders { totalItems items { code state totalWithTax orderPlacedAt } }")
    admin.query("productVariant", "id stockOnHand stockAllocated", id=variant)
    shop.query("orderByCode", ORDER, code="UNKNOWN", fails=True)


def test_pays_again_after_a_refusal(api):
    shop = shopper(api)
    assert check_out(shop, stock(staff(api))[1], shouldDecline=True)["errorCode"]
    assert pay(shop)["state"] == "PaymentSettled"


def test_ships_an_order(api):
    order = check_out(shopper(api), stock(admin := staff(api))[1])
    carrier = [{"name": "method", "value": "Colissimo"}, {"name": "trackingCode", "value": made_up("parcel")}]
    parcel = {"lines": [{"orderLineId": order["lines"][0]["id"], "quantity": 2}]}
    parcel["handler"] = {"code": "manual-fulfillment", "arguments": carrier}
    shown = f"{ERROR} ... on Fulfillment {{ id state method trackingCode createdAt }}"
    sent = admin.change("addFulfillmentToOrder", shown, input=parcel)["id"]
    admin.change("transitionFulfillmentToState", shown, id=sent, state="Shipped")
    history = "history(options: { sort: { id: ASC } }) { totalItems items { type createdAt data } }"
    assert admin.query("order", f"id state {history}", id=order["id"])["state"] == "Shipped"


def test_cancels_and_refunds(api):
    order = check_out(shopper(api), stock(admin := staff(api))[1])
    admin.change("cancelOrder", ORDER_OR_ERROR, input={"orderId": order["id"], "reason": "Changed her mind"})
    refund = {"paymentId": order["payments"][0]["id"], "reason": "Cancelled", "shipping": 0, "adjustment": 0}
    for amount in (99000, 8376):
        shown = f"{ERROR} ... on Refund {{ id state total reason paymentId }}"
        admin.change("refundOrder", shown, input=refund | {"amount": amount})


def created(updated, answer):
    return answer.body["data"]["updateProduct"]["createdAt"]


def page_size(total, answer):
    return len(answer.body["data"]["products"]["items"])


def rounded_by_unit(line_price, answer):
    line = answer.body["data"]["activeOrder"]["lines"][0]
    return line["quantity"] * line["unitPriceWithTax"]


def by_code_point(rows):
    return sorted(rows, key=lambda row: row["firstName"])


SHOPS, ADMINS = f"POST {SHOP}", f"POST {ADMIN}"
BUGS = [
    Bug("an invalid query answers 200", SHOPS, ":status", swap(400, 200)),
    Bug("a refusal has another code", ADMINS, "errors[].extensions.code", swap("FORBIDDEN", "UNAUTHENTICATED")),
    Bug("a login is not noted", SHOPS, "data.activeCustomer.user.lastLogin", to(None), "signs_up"),
    Bug("a phone number loses its plus", SHOPS, "data.updateCustomer.phoneNumber", sub(r"^\+", "")),
    Bug(
        "the default address is forgotten",
        SHOPS,
        "data.activeCustomer.addresses[].defaultShippingAddress",
        swap(True, False),
    ),
    Bug(
        "customers sort by code point",
        ADMINS,
        "data.customers.items",
        apply(by_code_point),
        kind="order_changed",
    ),
    Bug("an update keeps the product's time of update", ADMINS, "data.updateProduct.updatedAt", created),
    Bug("a product's description is garbled", SHOPS, "data.product.description", mojibake),
    Bug("the total of products counts only the page", SHOPS, "data.products.totalItems", page_size),
    Bug(
        "a search shows prices without tax",
        SHOPS,
        "data.search.items[].priceWithTax.value",
        apply(lambda price: round(price / 1.2)),
    ),
    Bug("a basket rounds each unit, not the line", SHOPS, "data.activeOrder.lines[].linePriceWithTax", rounded_by_unit),
    Bug("a shortage reports nothing available", SHOPS, "data.addItemToOrder.quantityAvailable", to(0)),
    Bug("an offer's start loses its offset", ADMINS, "data.createPromotion.startsAt", later(hours=1)),
    Bug("a discount changes its sign", SHOPS, "data.applyCouponCode.discounts[].amountWithTax", apply(abs)),
    Bug(
        "the list of orders shows another code than the order's",
        SHOPS,
        "data.activeCustomer.orders.items[].code",
        apply(lambda _: "".join(secrets.choice("ABCDEFGHJKLMNPQRSTUVWXYZ123456789") for _ in range(16))),
    ),
    Bug("an order is placed two hours late when read back", SHOPS, "data.orderByCode.orderPlacedAt", later(hours=2)),
    Bug("a sale allocates no stock", ADMINS, "data.productVariant.stockAllocated", to(0)),
    Bug(
        "a second attempt hides the declined payment",
        SHOPS,
        "data.addPaymentToOrder.payments",
        apply(lambda payments: [payment for payment in payments if payment["state"] != "Declined"]),
    ),
    Bug("a shipped parcel loses its tracking code", ADMINS, "data.transitionFulfillmentToState.trackingCode", to("")),
    Bug("an order's history is newest first", ADMINS, "data.order.history.items", reverse, kind="order_changed"),
    Bug("a refund's payment id is a number", ADMINS, "data.refundOrder.paymentId", apply(int)),
]
