"""Stripe's API as two stateful stand-ins serve it: localstripe, in Python, then stripe-stateful-mock, in Node."""

import json
import secrets

from client import made_up
from servers import tool

# localstripe's own command listens on every interface and saves to a fixed file. It also lacks Stripe's test tokens.
OLD = """import sys
from aiohttp import web
from localstripe import resources, server
CARDS = {"tok_visa": "4242424242424242", "tok_visa_debit": "4000056655665556"}
CARDS["tok_chargeCustomerFail"] = "4000000000000341"
card = lambda token: {"number": CARDS[token], "exp_month": 12, "exp_year": 2034, "cvc": "123"}
resources.Token._api_retrieve = lambda token: resources.Token(card=card(token))
resources.Store.dump_to_disk = lambda store: None
web.run_app(server.app, host="127.0.0.1", port=int(sys.argv[1]))
"""
NEW = 'require({package}).createExpressApp().listen({port}, "127.0.0.1");'
KEY = f"sk_test_{secrets.token_hex(12)}"


def serve(host, new):
    if new:
        package = json.dumps(str(tool("stripe-new").parent / "stripe-stateful-mock"))
        host.start("node", host.write("serve.js", NEW.format(package=package, port=host.port)))
    else:
        host.start(tool("stripe-old") / "python", host.write("serve.py", OLD), host.port)


def form(fields, prefix=""):
    """Spells nested fields as Stripe's forms do: `metadata[order]`."""
    flat = {}
    for key, value in fields.items():
        name = f"{prefix}[{key}]" if prefix else key
        if isinstance(value, list | dict):
            flat |= form(dict(enumerate(value)) if isinstance(value, list) else value, name)
        else:
            flat[name] = json.dumps(value) if isinstance(value, bool) else value
    return flat


def post(api, path, fails=False, **fields):
    return api.post(f"/v1/{path}", data=form(fields), headers={"Authorization": f"Bearer {KEY}"}, fails=fails)


def get(api, path, **options):
    return api.get(f"/v1/{path}", headers={"Authorization": f"Bearer {KEY}"}, **options)


def customer(api, **fields):
    return post(api, "customers", name="Zoë Léger", email=f"{made_up('zoe')}@example.com", **fields)["id"]


def payer(api, token="tok_visa"):
    post(api, f"customers/{(buyer := customer(api))}/sources", source=token)
    return buyer


def charge(api, buyer, amount=2490, **fields):
    return post(api, "charges", customer=buyer, amount=amount, currency="eur", **fields)["id"]


def plan(api, amount=900, interval="month", **fields):
    product = post(api, "products", name=made_up("Tea club"), type="service")["id"]
    return post(api, "plans", product=product, amount=amount, currency="eur", interval=interval, **fields)["id"]


def test_needs_a_key(api):
    api.get("/v1/customers", fails=True)
    api.get("/v1/customers", headers={"Authorization": "Bearer pk_test_public"}, fails=True)
    assert get(api, "customers")["data"] == []


def test_manages_a_customer(api):
    address = {"line1": "4 rue Émile Zola", "postal_code": "06000", "city": "Nice", "country": "FR"}
    path = f"customers/{customer(api, address=address, phone='+33493000000', metadata={'crm': made_up('lead')})}"
    get(api, path)
    post(api, path, description="Buys for the office", email=(email := f"{made_up('office')}@example.com"))
    assert get(api, path)["email"] == email
    get(api, "customers/cus_unknown", fails=True)
    post(api, "customers/cus_unknown", name="Nobody", fails=True)


def test_finds_a_customer_by_email(api):
    email = f"{made_up('ben')}@example.com"
    post(api, "customers", name="Ben Roy", email=email)
    customer(api)
    assert len(get(api, "customers", email=email)["data"]) == 1
    assert get(api, "customers", email="nobody@example.com")["data"] == []


def test_pages_through_customers(api):
    email = f"{made_up('family')}@example.com"
    family = [post(api, "customers", name=name, email=email)["id"] for name in ("Ana", "Émile", "Gus")]
    assert get(api, "customers", email=email, limit=2)["has_more"]
    assert len(get(api, "customers", email=email, limit=2, starting_after=family[1])["data"]) == 1


def test_keeps_cards(api):
    path = f"customers/{customer(api)}"
    first, second = (post(api, f"{path}/sources", source=token)["id"] for token in ("tok_visa", "tok_visa_debit"))
    get(api, f"{path}/sources/{second}")
    assert get(api, path)["default_source"] == first
    post(api, path, default_source=second)
    api.delete(f"/v1/{path}/sources/{first}", headers={"Authorization": f"Bearer {KEY}"})
    get(api, f"{path}/sources/{first}", fails=True)


def test_charges_a_card(api):
    order = made_up("order")
    path = f"charges/{charge(api, payer(api), description='Théière en fonte', metadata={'order': order})}"
    assert get(api, path)["paid"]
    post(api, path, description="Théière et tasses", metadata={"parcel": "2"})
    get(api, path)


def test_captures_later(api):
    buyer = payer(api)
    whole, part = (f"charges/{charge(api, buyer, 5000, capture=False)}" for _ in range(2))
    assert post(api, f"{whole}/capture", amount=5000)["captured"]
    post(api, f"{whole}/capture", amount=5000, fails=True)
    post(api, f"{part}/capture", amount=3500)
    assert get(api, part)["amount_refunded"] == 1500


def test_handles_a_declined_card(api):
    buyer = payer(api, "tok_chargeCustomerFail")
    error = post(api, "charges", customer=buyer, amount=2490, currency="eur", fails=True)["error"]
    assert get(api, f"charges/{error['charge']}")["status"] == "failed"


def test_validates_a_charge(api):
    buyer = payer(api)
    post(api, "charges", customer=buyer, currency="eur", fails=True)
    post(api, "charges", customer=buyer, amount=-5, currency="eur", fails=True)
    post(api, "charges", customer=customer(api), amount=2490, currency="eur", fails=True)
    get(api, "charges/ch_unknown", fails=True)


def test_pages_through_charges(api):
    buyer = payer(api)
    charges = [charge(api, buyer, amount) for amount in (1200, 450, 9900)]
    get(api, "charges", customer=buyer, limit=2)
    get(api, "charges", customer=buyer, limit=2, starting_after=charges[1], fails=None)


def test_refunds_a_charge(api):
    paid = charge(api, payer(api))
    refund = post(api, "refunds", charge=paid, metadata={"ticket": made_up("ticket")})["id"]
    get(api, f"refunds/{refund}")
    assert get(api, f"charges/{paid}")["refunded"]
    post(api, "refunds", charge="ch_unknown", fails=True)


def test_refunds_a_part(api):
    paid = charge(api, payer(api), 6000)
    post(api, "refunds", charge=paid, amount=1500)
    assert len(get(api, "refunds", charge=paid)["data"]) == 1
    assert not get(api, f"charges/{paid}")["refunded"]
    post(api, "refunds", charge=paid, amount=9000, fails=None)
    post(api, "refunds", charge=paid, amount=0, fails=True)


def test_keeps_a_catalogue(api):
    fields = {"id": made_up("teapot"), "name": "Théière", "type": "good", "description": "Cast iron, 1.1 l"}
    post(api, "products", attributes=["colour", "size"], **fields)
    post(api, "products", fails=True, **fields)
    post(api, "products", type="good", fails=True)
    post(api, "products", name="Samovar", type="good", active=False)
    get(api, f"products/{fields['id']}")
    get(api, "products", active="true")


def test_offers_plans(api):
    monthly = plan(api, nickname="Monthly", trial_period_days=14)
    plan(api, 2400, interval_count=3, nickname="Quarterly")
    get(api, f"plans/{monthly}")
    assert len(get(api, "plans")["data"]) == 2
    post(api, "plans", amount=900, currency="eur", interval="fortnight", product={"name": "Odd"}, fails=True)
    get(api, "plans/plan_unknown", fails=True)


def test_subscribes(api):
    buyer, items = payer(api), [{"plan": plan(api), "quantity": 2}]
    subscription = post(api, "subscriptions", customer=buyer, items=items, metadata={"channel": "shop"})["id"]
    assert get(api, f"subscriptions/{subscription}")["status"] == "active"
    assert len(get(api, "subscriptions", customer=buyer)["data"]) == 1
    get(api, "subscriptions/sub_unknown", fails=True)


def test_manages_tax_rates(api):
    rate = post(api, "tax_rates", display_name="TVA", percentage=5.5, inclusive=True, jurisdiction="FR")["id"]
    post(api, "tax_rates", display_name="Sales tax", percentage=8.875, inclusive=False, jurisdiction="NY")
    post(api, f"tax_rates/{rate}", description="Taux réduit")
    get(api, f"tax_rates/{rate}")
    get(api, "tax_rates")
    post(api, "tax_rates", display_name="TVA", inclusive=True, fails=None)
