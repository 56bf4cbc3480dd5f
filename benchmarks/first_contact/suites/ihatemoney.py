"""The REST API of I Hate Money, which shares a group's expenses: 6.1 on SQLite, then 7.2 on PostgreSQL."""

import secrets

from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
SETTINGS = """SQLALCHEMY_DATABASE_URI, SECRET_KEY = "{database}", "{secret}"
MAIL_SUPPRESS_SEND, SESSION_COOKIE_SECURE, RATELIMIT_ENABLED = True, False, False
PASSWORD_HASH_METHOD = "pbkdf2:sha256:1000"
"""
# Fixed rates, in place of those of a service on the internet.
APPLICATION = """from ihatemoney.currency_convertor import CurrencyConverter
CurrencyConverter.get_rates = lambda self: {"USD": 1, "EUR": 0.92, "CHF": 0.88, "JPY": 151.3, "XXX": 1}
from ihatemoney.wsgi import application
"""
PROJECTS = "/api/projects"


def serve(host, new):
    programs = tool("ihatemoney-new" if new else "ihatemoney-old")
    database = host.postgres() if new else f"sqlite:///{host.folder}/budget.sqlite"
    settings = host.write("budget.cfg", SETTINGS.format(database=database, secret=secrets.token_hex(32)))
    host.write("budget.py", APPLICATION)
    env = {"IHATEMONEY_SETTINGS_FILE_PATH": str(settings)}
    host.start(programs / "gunicorn", "--preload", "--bind", host.address, "budget", **env)


def settings(**fields):
    return {"name": "Week in Tromsø", "password": PASSWORD, "contact_email": "zoe@example.com"} | fields


def project(api, **fields):
    """Logs in to a new project, and returns its path."""
    api.session.auth = (name := api.post(PROJECTS, settings(id=made_up("trip"), **fields))), PASSWORD
    return f"{PROJECTS}/{name}"


def join(api, trip, name, **fields):
    return api.post(f"{trip}/members", {"name": name} | fields)


def group(api, **fields):
    trip = project(api, **fields)
    return trip, [join(api, trip, name) for name in ("Zoë", "Omar", "Ines")]


def bill(payer, owers, **fields):
    return {"date": "2025-03-04", "what": "Crêpes", "payer": payer, "payed_for": owers, "amount": "25.50"} | fields


def spend(api, trip, payer, owers, **fields):
    """Returns the path of a new bill."""
    return f"{trip}/bills/{api.post(f'{trip}/bills', bill(payer, owers, **fields))}"


def balances(api, trip):
    return {row["member"]["name"]: round(row["balance"], 2) for row in api.get(f"{trip}/statistics")}


def test_creates_a_project(api):
    assert api.get(project(api))["name"] == "Week in Tromsø"


def test_refuses_a_bad_project(api):
    api.post(PROJECTS, {"name": "No more than a name"}, fails=True)
    api.post(PROJECTS, settings(id=made_up("trip"), contact_email="zoe"), fails=True)
    api.post(PROJECTS, settings(id=made_up("trip"), default_currency="GOLD"), fails=True)
    api.post(PROJECTS, settings(id=project(api).split("/")[-1]), fails=True)


def test_authenticates(api):
    mine, theirs = project(api), project(api)
    api.get(mine, fails=True)
    api.session.auth = theirs.split("/")[-1], "wrong"
    api.get(theirs, fails=True)
    api.session.auth = None
    api.get(f"{theirs}/bills", fails=True)


def test_uses_a_token(api):
    other, trip = project(api), project(api)
    api.headers["Authorization"] = f"Bearer {api.get(f'{trip}/token')['token']}"
    api.session.auth = None
    assert api.get(trip)["members"] == []
    api.get(other, fails=True)


def test_edits_a_project(api):
    trip = project(api)
    wish = settings(name="Flat share", contact_email="omar@example.com", default_currency="EUR", project_history="y")
    api.put(trip, wish, fails=True)
    api.put(trip, wish | {"current_password": PASSWORD})
    assert api.get(trip)["default_currency"] == "EUR"


def test_changes_the_password(api):
    trip, password = project(api), secrets.token_hex(12)
    api.put(trip, settings(password=password, current_password=PASSWORD, default_currency="XXX"))
    api.get(trip, fails=True)
    api.session.auth = trip.split("/")[-1], password
    api.get(trip)


def test_deletes_a_project(api):
    trip, members = group(api)
    spend(api, trip, members[0], members)
    api.delete(trip)
    api.get(trip, fails=True)


def test_lists_members(api):
    trip = project(api)
    for name in ("Zoë", "adam", "Émile", "Omar", made_up("guest")):
        join(api, trip, name)
    assert len(api.get(f"{trip}/members")) == 5
    assert len(api.get(f"{trip}/statistics")) == 5


def test_edits_a_member(api):
    trip, (zoe, *_) = group(api)
    api.put(path := f"{trip}/members/{zoe}", {"name": (name := made_up("Zoe")), "weight": 1.5, "activated": True})
    assert api.get(path)["name"] == name


def test_refuses_a_bad_member(api):
    trip, _ = group(api)
    for wish in ({}, {"name": "Omar"}, {"name": "Lena", "weight": -1}):
        api.post(f"{trip}/members", wish, fails=True)
    api.get(f"{trip}/members/99999", fails=True)
    api.delete(f"{trip}/members/99999", fails=True)


def test_removes_a_member(api):
    trip, (zoe, omar, ines) = group(api)
    spend(api, trip, zoe, [zoe, omar])
    api.delete(f"{trip}/members/{ines}")
    api.delete(f"{trip}/members/{omar}")
    assert len(api.get(f"{trip}/members")) == 2
    assert not api.get(f"{trip}/members/{omar}")["activated"]
    assert api.put(f"{trip}/members/{omar}", {"name": "Omar", "activated": True})["activated"]


def test_adds_a_bill(api):
    trip, members = group(api)
    path = spend(api, trip, members[0], members, external_link=f"https://example.com/{made_up('receipt')}.pdf")
    assert api.get(path)["amount"] == 25.5
    assert len(api.get(trip)["members"]) == 3


def test_adds_up_an_amount(api):
    trip, members = group(api)
    assert api.get(spend(api, trip, members[1], members, amount="(12.5 + 7.5) * 3"))["amount"] == 60
    api.post(f"{trip}/bills", bill(members[1], members, amount="12 +"), fails=True)


def test_refuses_a_bad_bill(api):
    trip, members = group(api)
    api.post(f"{trip}/bills", {"what": "Nothing else"}, fails=True)
    for mistake in ({"date": "4 March"}, {"external_link": "receipt"}, {"payed_for": [99999]}, {"payer": 99999}):
        api.post(f"{trip}/bills", bill(members[0], members) | mistake, fails=True)
    api.get(f"{trip}/bills/99999", fails=True)


def test_edits_a_bill(api):
    trip, (zoe, omar, ines) = group(api)
    path = spend(api, trip, zoe, [zoe, omar])
    api.put(path, bill(omar, [omar, ines], what=made_up("Ferry"), amount="80", date="2025-03-06"))
    assert api.get(path)["payer_id"] == omar
    assert balances(api, trip)["Ines"] == -40


def test_deletes_a_bill(api):
    trip, members = group(api)
    api.delete(path := spend(api, trip, members[0], members))
    api.delete(path, fails=True)
    assert api.get(f"{trip}/bills") == []


def test_lists_bills(api):
    trip, members = group(api)
    for what, day in (("Fuel", 5), ("Cabin", 1), ("Dinner", 5), ("Museum", 3)):
        spend(api, trip, members[day % 3], members, what=what, date=f"2025-03-0{day}")
    assert len(api.get(f"{trip}/bills")) == 4


def test_keeps_projects_apart(api):
    trip, strangers = group(api)
    number = spend(api, trip, strangers[0], strangers).split("/")[-1]
    trip, _ = group(api)
    api.get(f"{trip}/bills/{number}", fails=True)
    api.get(f"{trip}/members/{strangers[0]}", fails=True)


def test_shares_by_weight(api):
    trip = project(api)
    members = [join(api, trip, "The Légers", weight=3), join(api, trip, "Omar"), join(api, trip, "Kid", weight=0.5)]
    spend(api, trip, members[1], members, amount="100")
    spend(api, trip, members[0], members[:2], amount="19.99")
    assert balances(api, trip)["Kid"] == -11.11


def test_takes_a_refund(api):
    trip, members = group(api)
    spend(api, trip, members[0], members, what="Cabin", amount="300")
    api.get(spend(api, trip, members[0], members, what="Deposit", amount="-60"))
    assert balances(api, trip)["Zoë"] == 160


def test_settles_a_debt(api):
    trip, (zoe, omar, _) = group(api)
    spend(api, trip, zoe, [zoe, omar], amount="50")
    spend(api, trip, omar, [zoe], what="Paid back", amount="25", bill_type="Reimbursement")
    assert not any(balances(api, trip).values())


def test_keeps_to_the_projects_currency(api):
    assert "CHF" in api.get("/api/currencies")
    trip, members = group(api, default_currency="EUR")
    assert api.get(spend(api, trip, members[0], members, original_currency="EUR"))["converted_amount"]
    for currency in ("JPY", "GOLD"):
        api.post(f"{trip}/bills", bill(members[0], members, original_currency=currency), fails=True)


def test_keeps_the_currency_of_bills(api):
    trip, members = group(api, default_currency="EUR")
    for currency in ("EUR", "XXX"):
        spend(api, trip, members[0], members, what=f"Lunch in {currency}", original_currency=currency)
    api.put(trip, settings(current_password=PASSWORD, default_currency="USD"), fails=True)
    assert len(api.get(f"{trip}/bills")) == 2
