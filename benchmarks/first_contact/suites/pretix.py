"""The REST API of pretix, a ticket shop, with planted bugs."""

import secrets

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to
from client import made_up
from servers import tool

TOKENS = {team: secrets.token_hex(32) for team in ("office", "auditors")}
SETTINGS = """from pretix.settings import *
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
CELERY_BROKER_URL = "memory://"
"""
SET_UP = """import sys, django
from django.conf import settings
from django.core.management import call_command
django.setup()
settings.MIGRATION_MODULES = {app.label: None for app in django.apps.apps.get_app_configs()}  # Much quicker.
call_command("migrate", run_syncdb=True, verbosity=0)
from pretix.base.models import Organizer
from pretix.base.settings import GlobalSettingsObject
GlobalSettingsObject().settings.update_check_perform = False
club = Organizer.objects.create(name="Jazz club", slug="club", plugins="pretix.plugins.banktransfer")
office = club.teams.create(name="Office", all_events=True, all_event_permissions=True, all_organizer_permissions=True)
auditors = club.teams.create(name="Auditors", all_events=True, limit_event_permissions={"event.orders:read": True})
for team, token in zip((office, auditors), sys.argv[1:]):
    team.tokens.create(name="tests", token=token)
"""
CLUB = "/api/v1/organizers/club"
ADDRESS = {"name_parts": {"_scheme": "full", "full_name": "Zoë Léger"}, "street": "4 rue Émile Zola", "city": "Nice"}
ADDRESS |= {"zipcode": "06000", "country": "FR"}


def serve(host, new):
    programs = tool("pretix")
    env = {"DJANGO_SETTINGS_MODULE": "shop", "DATA_DIR": str(host.folder), "PRETIX_PRETIX_URL": host.url}
    host.write("shop.py", SETTINGS)
    command = [programs / "python", "-c", SET_UP, *TOKENS.values()]
    host.run(command, env)
    host.start(programs / "gunicorn", "--preload", "--bind", host.address, "pretix.wsgi", **env)


def log_in(api, team="office"):
    api.headers["Authorization"] = f"Token {TOKENS[team]}"


def event(api, **fields):
    log_in(api)
    concert = {"name": {"en": "Night of jazz", "fr": "Nuit d'été"}, "slug": made_up("jazz"), "currency": "EUR"}
    concert |= {"date_from": "2035-06-21T20:30:00+02:00", "timezone": "Europe/Paris"}
    concert |= {"plugins": ["pretix.plugins.banktransfer"]}
    return f"{CLUB}/events/{api.post(f'{CLUB}/events/', concert | fields)['slug']}"


def on_sale(api, seats=50):
    """Creates an event with a ticket, and returns the event's path, the ticket and its quota."""
    path = event(api)
    tax = api.post(f"{path}/taxrules/", {"name": {"en": "TVA"}, "rate": "5.50", "price_includes_tax": True})["id"]
    fields = {"name": {"en": "Stalls"}, "default_price": "23.50", "tax_rule": tax, "admission": True}
    ticket = api.post(f"{path}/items/", fields)["id"]
    return path, ticket, api.post(f"{path}/quotas/", {"name": "Hall", "size": seats, "items": [ticket]})["id"]


def book(api, path, ticket, guests=("Zoë Léger",), fails=False, **fields):
    positions = [{"item": ticket, "attendee_name": guest} for guest in guests]
    order = {"email": f"{made_up('fan')}@example.com", "locale": "en", "payment_provider": "banktransfer"}
    return api.post(f"{path}/orders/", order | {"positions": positions, "send_email": False} | fields, fails=fails)


def test_checks_a_token(api):
    path = event(api)
    api.get(f"{CLUB}/")
    log_in(api, "auditors")
    api.get(f"{path}/orders/")
    api.post(f"{path}/categories/", {"name": {"en": "Merchandise"}}, fails=True)
    api.get(f"{path}/", headers={"Authorization": "Token revoked"}, fails=True)
    api.get("/api/v1/organizers/rival/events/", fails=True)


def test_manages_an_event(api):
    path = event(api, location={"en": "Théâtre de Verdure"}, geo_lat=43.695512, geo_lon=7.266891)
    api.patch(f"{path}/", {"date_to": "2035-06-22T01:00:00+02:00", "is_public": False})
    api.patch(f"{path}/", {"date_to": "soon"}, fails=True)
    api.patch(f"{path}/", {"live": True}, fails=True)
    api.post(f"{CLUB}/events/", {"slug": api.get(f"{path}/")["slug"], "currency": "EURO"}, fails=True)
    api.delete(f"{path}/")
    api.get(f"{path}/", fails=True)


def test_manages_products(api):
    path = event(api)
    category = api.post(f"{path}/categories/", {"name": {"en": "Merchandise"}})["id"]
    sizes = [{"value": {"en": "S"}, "position": 0}, {"value": {"en": "XL"}, "position": 1, "default_price": "21.00"}]
    shirt = {"name": {"en": "Shirt"}, "default_price": "18.00", "category": category, "variations": sizes}
    item = f"{path}/items/{api.post(f'{path}/items/', shirt)['id']}/"
    api.patch(item, {"max_per_order": 4, "active": False})
    api.get(f"{path}/items/", category=category)
    api.post(f"{path}/items/", {"name": {"en": "Cap"}, "default_price": "cheap"}, fails=True)
    api.delete(item)
    api.get(item, fails=True)


def test_places_an_order(api):
    path, ticket, _ = on_sale(api)
    fee = {"fee_type": "service", "value": "1.20", "description": "Booking"}
    order = book(api, path, ticket, ("Zoë Léger", "Ben Roy"), invoice_address=ADDRESS, fees=[fee])
    api.patch(order := f"{path}/orders/{order['code']}/", {"comment": "Needs a ramp", "phone": "+33493000000"})
    assert api.get(order)["status"] == "n"
    api.get(f"{path}/orders/NOSUCH/", fails=True)


def test_validates_an_order(api):
    path, ticket, _ = on_sale(api)
    book(api, path, ticket, email="nowhere", locale="klingon", fails=True)
    book(api, path, ticket, (), fails=True)
    book(api, path, 9999, fails=True)


def test_sells_out(api):
    path, ticket, quota = on_sale(api, seats=3)
    book(api, path, ticket, ("Ana", "Ben"))
    api.get(seats := f"{path}/quotas/{quota}/availability/")
    book(api, path, ticket, ("Gus", "Émile"), fails=True)
    book(api, path, ticket, ("Gus",))
    assert not api.get(seats)["available"]


def test_pays_and_refunds(api):
    path, ticket, _ = on_sale(api)
    order = f"{path}/orders/{book(api, path, ticket)['code']}"
    api.post(f"{order}/payments/1/confirm/", {"send_email": False})
    api.post(f"{order}/payments/1/confirm/", {"send_email": False}, fails=True)
    refund = {"state": "created", "source": "admin", "amount": "10.00", "payment": 1, "provider": "manual"}
    api.post(f"{order}/refunds/", refund)
    api.post(f"{order}/refunds/1/done/")
    api.get(f"{order}/")


def test_extends_and_cancels(api):
    path, ticket, _ = on_sale(api)
    order = f"{path}/orders/{book(api, path, ticket)['code']}"
    api.post(f"{order}/extend/", {"expires": "2035-06-01"})
    assert api.post(f"{order}/mark_canceled/", {"send_email": False})["status"] == "c"
    api.post(f"{order}/mark_paid/", {"send_email": False}, fails=True)
    api.get(f"{order}/payments/")


def test_pages_through_orders(api):
    path, ticket, _ = on_sale(api)
    for guest in ("Ana", "Ben", "Émile", "Gus", "Zoë"):
        book(api, path, ticket, (guest,))
    query = {"ordering": "datetime", "page_size": 2, "include": ["code", "email", "datetime", "status", "total"]}
    for page in (1, 2, 3):
        assert api.get(f"{path}/orders/", page=page, **query)["results"]
    api.get(f"{path}/orders/", page=4, fails=True, **query)


def test_searches_attendees(api):
    path, ticket, _ = on_sale(api)
    book(api, path, ticket, ("Gus Roy", "Ana Roy"), status="p")
    email = book(api, path, ticket, ("Ben Leroy",))["email"]
    api.get(f"{path}/orderpositions/", search="roy", ordering="attendee_name")
    api.get(f"{path}/orders/", email=email.upper())
    api.get(f"{path}/orders/", status="c")


def test_issues_an_invoice(api):
    path, ticket, _ = on_sale(api)
    api.patch(f"{path}/settings/", {"invoice_generate": "admin", "invoice_address_from_name": "Jazz club"})
    order = f"{path}/orders/{book(api, path, ticket, ('Zoë', 'Ben'), invoice_address=ADDRESS)['code']}"
    number = api.post(f"{order}/create_invoice/")["number"]
    api.post(f"{order}/create_invoice/", fails=True)
    api.get(f"{path}/invoices/{number}/")


def test_redeems_a_voucher(api):
    path, ticket, _ = on_sale(api)
    offer = {"code": made_up("press"), "item": ticket, "price_mode": "percent", "value": "20.00", "max_usages": 1}
    voucher = api.post(f"{path}/vouchers/", offer | {"valid_until": "2035-06-01T23:59:59+02:00"})
    api.post(f"{path}/vouchers/", offer, fails=True)
    for is_spent in (False, True):
        book(api, path, ticket, positions=[{"item": ticket, "voucher": voucher["code"]}], fails=is_spent)
    api.get(f"{path}/vouchers/{voucher['id']}/")


def test_checks_guests_in(api):
    path, ticket, _ = on_sale(api)
    door = api.post(f"{path}/checkinlists/", {"name": "Main door", "all_products": True})["id"]
    paid, unpaid = (book(api, path, ticket, status=status)["positions"][0]["secret"] for status in "pn")
    for secret, fails in (paid, False), (paid, True), (unpaid, True), ("forged", True):
        api.post(f"{CLUB}/checkinrpc/redeem/", {"secret": secret, "lists": [door]}, fails=fails)
    api.get(f"{path}/checkinlists/{door}/status/")


def test_spends_a_gift_card(api):
    log_in(api)
    card = api.post(f"{CLUB}/giftcards/", {"secret": made_up("gift"), "currency": "EUR", "value": "50.00"})
    path = f"{CLUB}/giftcards/{card['id']}"
    api.post(f"{path}/transact/", {"value": "-19.90", "text": "Bar"})
    api.post(f"{path}/transact/", {"value": "-40.00"}, fails=True)
    api.get(f"{path}/transactions/")


def test_manages_a_customer(api):
    log_in(api)
    person = {"email": f"{made_up('zoe')}@example.com", "name_parts": ADDRESS["name_parts"], "send_email": False}
    path = f"{CLUB}/customers/{api.post(f'{CLUB}/customers/', person)['identifier']}"
    api.post(f"{CLUB}/customers/", person, fails=True)
    api.patch(f"{path}/", {"notes": "Season ticket since 2019", "locale": "fr"})
    api.get(f"{CLUB}/customers/", email=person["email"])
    api.post(f"{path}/anonymize/")


def another(secret):
    return "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in secret)


EVENTS = f"{CLUB}/events"
EVENT, CUSTOMER = f"{EVENTS}/{{id}}", f"{CLUB}/customers/{{id}}"
ORDERS, ORDER = f"{EVENT}/orders/", f"{EVENT}/orders/{{id}}"
BUGS = [
    Bug("a revoked token answers 403", f"GET {EVENT}/", ":status", swap(401, 403)),
    Bug("an overdrawn gift card answers 400", f"POST {CLUB}/giftcards/{{id}}/transact/", ":status", swap(409, 400)),
    Bug("an event's end loses its offset", f"PATCH {EVENT}/, GET {EVENT}/", "date_to", later(hours=2)),
    Bug(
        "a latitude keeps four decimals",
        f"POST {EVENTS}/, PATCH {EVENT}/, GET {EVENT}/",
        "geo_lat",
        apply(lambda degrees: degrees and round(degrees, 4)),
    ),
    Bug("an event read back has lost its French name", f"GET {EVENT}/", "name.fr", drop),
    Bug(
        "a listed variation has the product's price", f"GET {EVENT}/items/", "results[].variations[].price", to("18.00")
    ),
    Bug("a fee is a number, not a decimal string", f"POST {ORDERS}, GET {ORDER}/", "fees[].value", apply(float)),
    Bug("an invoice address is garbled", f"PATCH {ORDER}/, GET {ORDER}/", "invoice_address.street", mojibake),
    Bug("editing an order changes its tickets' secrets", f"PATCH {ORDER}/", "positions[].secret", apply(another)),
    Bug(
        "only the first invalid field is reported",
        f"POST {ORDERS}",
        "locale",
        if_sent("klingon", drop),
        "validates_an_order",
    ),
    Bug(
        "a full quota still shows a seat",
        f"GET {EVENT}/quotas/{{id}}/availability/",
        "available_number",
        swap(0, 1),
    ),
    Bug("a finished refund has no date", f"POST {ORDER}/refunds/{{id}}/done/", "execution_date", to(None)),
    Bug("an extended order expires a day early", f"POST {ORDER}/extend/", "expires", later(days=-1)),
    Bug(
        "a cancelled order's payment stays open",
        f"GET {ORDER}/payments/",
        "results[].state",
        swap("canceled", "created"),
    ),
    Bug("the link to the next page loses the ordering", f"GET {ORDERS}", "next", sub("&ordering=datetime", "")),
    Bug(
        "a search matches only whole words",
        f"GET {EVENT}/orderpositions/",
        "results",
        apply(lambda rows: [row for row in rows if "Leroy" not in row["attendee_name"]]),
    ),
    Bug(
        "an invoice cuts off tax and does not round it",
        f"POST {ORDER}/create_invoice/, GET {EVENT}/invoices/{{id}}/",
        "lines[].tax_value",
        swap("1.23", "1.22"),
    ),
    Bug("a spent voucher counts no use", f"GET {EVENT}/vouchers/{{id}}/", "redeemed", to(0)),
    Bug(
        "an unpaid ticket is refused as invalid",
        f"POST {CLUB}/checkinrpc/redeem/",
        "reason",
        swap("unpaid", "invalid"),
    ),
    Bug(
        "a gift card's transactions are newest first",
        f"GET {CLUB}/giftcards/{{id}}/transactions/",
        "results",
        reverse,
        kind="order_changed",
    ),
    Bug("anonymising keeps a customer's notes", f"POST {CUSTOMER}/anonymize/", "notes", to("Season ticket since 2019")),
]
