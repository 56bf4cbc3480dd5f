"""Tryton's JSON-RPC API: 6.0 on SQLite, then 7.0 on PostgreSQL."""

import base64
import secrets
import string
import subprocess
from datetime import date, timedelta

from client import made_up
from servers import tool

PASSWORD = "".join(secrets.SystemRandom().sample(string.ascii_letters, 20))  # 6.0 refuses many repeats.
PARTY, ADDRESS, CONTACT, USER = "party.party", "party.address", "party.contact_mechanism", "res.user"
TEMPLATE, PRODUCT, LOCATION, MOVE = "product.template", "product.product", "stock.location", "stock.move"
CONFIG = """[web]
listen = {address}
[database]
uri = {uri}
path = {folder}
"""


def serve(host, new):
    programs, uri = tool("tryton-new" if new else "tryton-old"), "sqlite://"
    if new:
        uri = host.postgres().removesuffix("postgres")
        subprocess.run([tool("postgresql") / "createdb", f"--maintenance-db={uri}postgres", "erp"], check=True)
    else:
        host.write("erp.sqlite", "")
    config = host.write("trytond.conf", CONFIG.format(address=host.address, uri=uri, folder=host.folder))
    install = [programs / "trytond-admin", "-c", config, "-d", "erp", "-u", "stock", "--activate-dependencies"]
    env = {"TRYTONPASSFILE": host.write("password", PASSWORD)}
    done = subprocess.run([*install, "--email", "admin@example.com"], env=env, capture_output=True, text=True)
    assert not done.returncode, done.stderr[-3000:]
    host.start(programs / "trytond", "-c", config, "-d", "erp")


def rpc(api, method, *params, fails=False):
    """Tryton reports most errors in the body of a 200."""
    answer = api.post("/erp/", {"id": len(api.entries) + 1, "method": method, "params": params}, fails=None)
    failed = api.last.status >= 400 or "error" in answer
    assert fails in (None, failed), f"{method}: {api.last.status} {api.last.text[-900:]}"
    return None if failed else answer["result"]


def version(api):
    asked = {"id": len(api.entries) + 1, "method": "common.server.version", "params": []}
    return api.post("/", asked, headers={"Authorization": None})["result"]


def log_in(api, name="admin", password=PASSWORD, fails=False):
    api.headers.pop("Authorization", None)
    api.context = {}
    if session := rpc(api, "common.db.login", name, {"password": password}, fails=fails):
        proof = f"{name}:{session[0]}:{session[1]}"
        api.headers["Authorization"] = f"Session {base64.b64encode(proof.encode()).decode()}"


def call(api, model, method, *params, fails=False, **context):
    return rpc(api, f"model.{model}.{method}", *params, api.context | context, fails=fails)


def create(api, model, fails=False, **fields):
    return (call(api, model, "create", [fields], fails=fails) or [None])[0]


def read(api, model, number, fields, **context):
    return call(api, model, "read", [number], fields.split(), **context)[0]


def write(api, model, number, fails=False, **fields):
    call(api, model, "write", [number], fields, fails=fails)


def search(api, model, domain, fields="rec_name", order=None, offset=0, limit=None, **context):
    return call(api, model, "search_read", domain, offset, limit, order, fields.split(), **context)


def find(api, model, **fields):
    return call(api, model, "search", [[name, "=", value] for name, value in fields.items()], 0, 1, None)[0]


def decimal(text):
    return {"__class__": "Decimal", "decimal": text}


def day(ahead=0):
    when = date.today() + timedelta(ahead)
    return {"__class__": "date", "year": when.year, "month": when.month, "day": when.day}


def party(api, **fields):
    return create(api, PARTY, **{"name": made_up("Customer")} | fields)


def customers(api, *names):
    """Returns the domain that finds them."""
    category = create(api, "party.category", name=made_up("Campaign"))
    call(api, PARTY, "create", [{"name": name, "categories": [["add", [category]]]} for name in names])
    return [["categories", "=", category]]


def product(api, **fields):
    usual = {"name": made_up("Chair"), "type": "goods", "default_uom": find(api, "product.uom", symbol="u")}
    template = create(api, TEMPLATE, **usual | fields)
    return template, create(api, PRODUCT, template=template)


def company(api):
    """Logs in, and works for a new company. Returns its currency."""
    log_in(api)
    euro = create(api, "currency.currency", name="Euro", code="EUR", symbol="€")
    number = create(api, "company.company", party=party(api, name="Meubles Léger"), currency=euro)
    write(api, USER, 1, companies=[["add", [number]]], company=number)
    api.context = {"company": number}
    return euro


def move(api, item, quantity, source="SUP", target="STO", **fields):
    """The fields of a move. 7.0 renames its unit, so a client asks for the version."""
    unit = "uom" if version(api).startswith("6.") else "unit"
    places = {"from_location": find(api, LOCATION, code=source), "to_location": find(api, LOCATION, code=target)}
    return {"product": item, "quantity": quantity, unit: find(api, "product.uom", symbol="u")} | places | fields


def receive(api, euro, item, quantity, price="40.00"):
    number = create(api, MOVE, **move(api, item, quantity, unit_price=decimal(price), currency=euro))
    call(api, MOVE, "do", [number], _skip_warnings=True)
    return number


def test_logs_in(api):
    version(api)
    log_in(api, "nobody", fails=True)
    call(api, PARTY, "search", [], 0, 1, None, fails=True)
    log_in(api)
    assert read(api, USER, 1, "login name active email")["login"] == "admin"


def test_logs_out(api):
    log_in(api)
    rpc(api, "common.db.logout")
    call(api, PARTY, "search", [], 0, 1, None, fails=True)


def test_reads_preferences(api):
    log_in(api)
    call(api, USER, "set_preferences", {"signature": "Ada\nAccounts"})
    assert call(api, USER, "get_preferences", True)["language"] == "en"
    read(api, USER, 1, "signature")


def test_refuses_bad_calls(api):
    log_in(api)
    call(api, PARTY, "explode", fails=True)
    call(api, PARTY, "read", [999999], ["name"], fails=True)
    call(api, PARTY, "write", [999999], {"name": "Nobody"}, fails=True)


def test_manages_a_party(api):
    log_in(api)
    number = party(api, name="Café Zoë & Söhne")
    assert read(api, PARTY, number, "name code active addresses lang create_date write_date")["code"]
    write(api, PARTY, number, name="Café Zoë 🌿")
    assert read(api, PARTY, number, "rec_name create_uid write_uid write_date")["write_date"]
    call(api, PARTY, "delete", [number])
    assert not search(api, PARTY, [["id", "=", number]])


def test_keeps_codes_unique(api):
    log_in(api)
    party(api, code=(code := made_up("C")))
    party(api, code=code, fails=True)
    assert len(search(api, PARTY, [["code", "=", code]], "name code")) == 1


def test_describes_a_form(api):
    log_in(api)
    call(api, PARTY, "default_get", ["name", "active", "lang", "categories"])
    assert call(api, CONTACT, "fields_get", ["type", "value"], 0)["type"]["selection"]


def test_searches_parties(api):
    log_in(api)
    mine = customers(api, "Émile Roux", "émilie Blanc", "Emil Berg", "de Vries", "Zoë Martin")
    assert search(api, PARTY, [*mine, ["name", "ilike", "%martin%"]])
    search(api, PARTY, [*mine, ["name", "ilike", "émil%"]])
    search(api, PARTY, [*mine, ["name", "like", "De %"]])


def test_pages_parties(api):
    log_in(api)
    mine = customers(api, "Weber", "Álvarez", "van Dam", "Brown", "Okafor")
    assert call(api, PARTY, "search_count", mine) == 5
    for offset in (0, 2, 4):
        assert search(api, PARTY, mine, "name", [["name", "ASC"]], offset, 2)


def test_archives_a_party(api):
    log_in(api)
    write(api, PARTY, number := party(api), active=False)
    assert not search(api, PARTY, [["id", "=", number]])
    assert search(api, PARTY, [["id", "=", number]], "name active", active_test=False)


def test_copies_a_party(api):
    log_in(api)
    number = party(api, addresses=[["create", [{"city": "Lyon"}]]])
    (twin,) = call(api, PARTY, "copy", [number], {"name": "The twin"})
    assert read(api, PARTY, twin, "name code addresses.city")["addresses."]


def test_formats_an_address(api):
    log_in(api)
    france = create(api, "country.country", name="France", code="FR", code3="FRA")
    place = {"street": "12 rue de l'Église\nBâtiment B", "postal_code": "69002", "city": "Lyon", "country": france}
    number = create(api, ADDRESS, party=party(api), **place)
    assert "69002" in read(api, ADDRESS, number, "full_address rec_name country.name party.name")["full_address"]
    create(api, ADDRESS, city="Nowhere", fails=True)


def test_keeps_contacts(api):
    log_in(api)
    number = party(api)
    for kind, value in (("email", "Zoe@Example.com"), ("phone", "+33 4 72 00 00 00"), ("website", "example.com")):
        create(api, CONTACT, party=number, type=kind, value=value)
    create(api, CONTACT, party=number, type="pigeon", value="Gaston", fails=True)
    assert len(search(api, CONTACT, [["party", "=", number]], "type value url rec_name")) == 3
    read(api, PARTY, number, "email phone mobile")


def test_checks_a_tax_number(api):
    log_in(api)
    number = party(api)
    create(api, "party.identifier", party=number, type="eu_vat", code="BE 0897.290.877")
    create(api, "party.identifier", party=number, type="eu_vat", code="BE0897290878", fails=True)
    assert read(api, PARTY, number, "tax_identifier.code tax_identifier.type")["tax_identifier."]


def test_nests_categories(api):
    log_in(api)
    top = create(api, "party.category", name=made_up("Retail"))
    shops = create(api, "party.category", name="Shops", parent=top)
    create(api, "party.category", name="Shops", parent=top, fails=True)
    write(api, "party.category", top, parent=shops, fails=True)
    assert len(search(api, "party.category", [["parent", "child_of", [top]]], "rec_name parent childs")) == 2


def test_exports_and_imports(api):
    log_in(api)
    rows = [["Weber GmbH", (code := made_up("W"))], ["O'Neil, Ltd", f"{code}-2"]]
    assert call(api, PARTY, "import_data", ["name", "code"], rows) == 2
    numbers = call(api, PARTY, "search", [["code", "like", f"{code}%"]], 0, None, [["code", "ASC"]])
    assert call(api, PARTY, "export_data", numbers, ["code", "name", "active", "lang/code"])


def test_attaches_a_file(api):
    log_in(api)
    owner = f"{PARTY},{party(api)}"
    data = {"__class__": "bytes", "base64": base64.b64encode(b"Payment within 30 days.\n").decode()}
    number = create(api, "ir.attachment", name="terms.txt", resource=owner, type="data", data=data)
    assert read(api, "ir.attachment", number, "name data resource file_id last_user last_modification")["data"]
    read(api, "ir.attachment", number, "data", **{"ir.attachment.data": "size"})


def test_leaves_a_note(api):
    log_in(api)
    owner = f"{PARTY},{party(api)}"
    create(api, "ir.note", resource=owner, message="Call back on Friday.\nAsk for Zoë.")
    assert search(api, "ir.note", [["resource", "=", owner]], "message message_wrapped unread last_user")


def test_manages_a_user(api):
    log_in(api)
    create(api, USER, name="Marc", login=(name := made_up("marc")), password="short", fails=True)
    number = create(api, USER, name="Marc", login=name, password=PASSWORD, email="marc@example.com")
    create(api, USER, name="Marc again", login=name, fails=True)
    read(api, USER, number, "name login password groups active")
    write(api, USER, number, active=False)
    log_in(api, name, fails=True)


def test_guards_models(api):
    log_in(api)
    create(api, USER, name="Anna", login=(name := made_up("anna")), password=PASSWORD)
    log_in(api, name)
    assert search(api, "product.uom", [["symbol", "=", "kg"]])
    create(api, "product.category", name="Mine", fails=True)
    write(api, USER, 1, name="Anna", fails=True)


def test_lists_units(api):
    log_in(api)
    weight = [["category.name", "=", "Weight"]]
    assert search(api, "product.uom", weight, "name symbol factor rate rounding digits", [["factor", "ASC"]])
    write(api, "product.uom", find(api, "product.uom", symbol="kg"), factor=2, fails=True)


def test_keeps_exchange_rates(api):
    log_in(api)
    franc = create(api, "currency.currency", name="Swiss franc", code="CHF", symbol="Fr", rounding=decimal("0.05"))
    for ahead, rate in ((-7, "0.9410"), (0, "0.935200")):
        create(api, "currency.currency.rate", currency=franc, date=day(ahead), rate=decimal(rate))
    create(api, "currency.currency.rate", currency=franc, date=day(), rate=decimal("1"), fails=True)
    assert read(api, "currency.currency", franc, "rate rounding digits rates.rate rates.date")["rate"]


def test_prices_a_product(api):
    company(api)
    template, item = product(api, list_price=decimal("129.90"), code="CH-")
    write(api, PRODUCT, item, suffix_code=made_up("OAK"), cost_price=decimal("61.5"), description="Solid oak")
    assert read(api, PRODUCT, item, "code rec_name list_price cost_price cost_price_method default_uom.name")["code"]
    write(api, TEMPLATE, template, list_price=decimal("1.234567"), fails=True)
    create(api, TEMPLATE, name="No unit", fails=True)


def test_checks_a_barcode(api):
    company(api)
    _, item = product(api)
    create(api, "product.identifier", product=item, type="ean", code="4006381333931")
    create(api, "product.identifier", product=item, type="ean", code="4006381333932", fails=True)
    assert search(api, PRODUCT, [["rec_name", "ilike", "4006381333931"]], "name identifiers.code")


def test_hires_an_employee(api):
    company(api)
    number = create(api, "company.employee", party=party(api, name="Ada Byron"), start_date=day(-30))
    write(api, "company.employee", number, end_date=day(-60), fails=True)
    assert read(api, "company.employee", number, "rec_name company.rec_name start_date end_date")["start_date"]


def test_lists_locations(api):
    company(api)
    shelf = create(api, LOCATION, name=made_up("Shelf"), type="storage", parent=find(api, LOCATION, code="STO"))
    read(api, LOCATION, shelf, "rec_name warehouse.name flat_childs")
    assert search(api, LOCATION, [], "name code type parent.code")


def test_receives_stock(api):
    euro = company(api)
    _, item = product(api, cost_price_method="average")
    receive(api, euro, item, 10)
    number = receive(api, euro, item, 5, "46.10")
    assert read(api, MOVE, number, "state quantity effective_date unit_price cost_price rec_name")["state"] == "done"
    stock = read(
        api, PRODUCT, item, "quantity forecast_quantity cost_price", locations=[find(api, LOCATION, code="WH")]
    )
    assert stock["quantity"] == 15


def test_guards_a_move(api):
    euro = company(api)
    _, item = product(api)
    write(api, MOVE, number := receive(api, euro, item, 3), quantity=4, fails=True)
    call(api, MOVE, "delete", [number], fails=True)
    call(api, PRODUCT, "delete", [item], fails=True)


def test_ships_internally(api):
    euro = company(api)
    receive(api, euro, item := product(api)[1], 8)
    line, kind = move(api, item, 3, "STO", "OUT"), "stock.shipment.internal"
    places = {name: line[name] for name in ("from_location", "to_location")}
    number = create(api, kind, planned_date=day(), planned_start_date=day(), moves=[["create", [line]]], **places)
    for step in ("wait", "assign_try", "done"):
        call(api, kind, step, [number])
    assert read(api, kind, number, "number state effective_date moves.state moves.quantity")["state"] == "done"


def test_counts_an_inventory(api):
    euro = company(api)
    receive(api, euro, item := product(api)[1], 12)
    lines = [["create", [{"product": item, "quantity": 11}]]]
    number = create(api, "stock.inventory", location=find(api, LOCATION, code="STO"), date=day(), lines=lines)
    call(api, "stock.inventory", "confirm", [number])
    fields = "number state lines.expected_quantity lines.quantity lines.moves.quantity"
    assert read(api, "stock.inventory", number, fields)["state"] == "done"
