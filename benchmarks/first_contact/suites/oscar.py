"""The REST API of a shop built on Oscar: 3.2 on SQLite, then 4.0 on PostgreSQL."""

import secrets
from urllib.parse import urlsplit

from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
SETTINGS = """import oscar
from oscar.defaults import *
SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF, SITE_ID = "{secret}", ["127.0.0.1"], "routes", 1
DATABASES = {{"default": {database} | {{"ATOMIC_REQUESTS": True}}}}
INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail", "rest_framework", "oscarapi"]
MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.common.CommonMiddleware"]
MIDDLEWARE += ["django.middleware.csrf.CsrfViewMiddleware", "django.contrib.auth.middleware.AuthenticationMiddleware"]
MIDDLEWARE += ["django.contrib.messages.middleware.MessageMiddleware", "oscarapi.middleware.ApiBasketMiddleWare"]
TEMPLATES = [{{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}}]
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend"]
AUTH_PASSWORD_VALIDATORS = [{{"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"}}]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
HAYSTACK_CONNECTIONS = {{"default": {{"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}}}
USE_TZ, TIME_ZONE, STATIC_URL, MEDIA_URL = True, "Europe/Amsterdam", "/static/", "/media/"
REST_FRAMEWORK = {{"DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.LimitOffsetPagination", "PAGE_SIZE": 5}}
OSCAR_DEFAULT_CURRENCY = "EUR"
OSCAR_ORDER_STATUS_PIPELINE = {{"new": ("paid", "cancelled"), "paid": ("shipped",), "shipped": (), "cancelled": ()}}
OSCAR_ALLOW_ANON_CHECKOUT = OSCARAPI_ENABLE_REGISTRATION = OSCARAPI_EXPOSE_USER_DETAILS = True
OSCARAPI_BLOCK_ADMIN_API_ACCESS = False
"""
ROUTES = """from django.apps import apps
from django.urls import include, path
urlpatterns = [path("api/", include("oscarapi.urls")), path("", include(apps.get_app_config("oscar").urls[0]))]
"""
SET_UP = """import sys, django
from django.core.management import call_command
django.setup()
call_command("migrate", verbosity=0, skip_checks=True)
from django.contrib.auth.models import User
from oscar.core.loading import get_model
def add(model, **fields):
    return get_model(*model.split(".")).objects.create(**fields)
User.objects.create_superuser("admin", "admin@example.com", sys.argv[1])
for code, name in (("NL", "Netherlands"), ("AX", "Åland Islands"), ("BE", "Belgium")):
    add("address.Country", iso_3166_1_a2=code, printable_name=name, name=name, is_shipping_country=True)
add("partner.Partner", name="Warehouse")
add("catalogue.ProductClass", name="Book")
add("catalogue.Option", name="Dedication", code="dedication")
everything = add("offer.Range", name="Everything", includes_all_products=True, is_public=True)
condition = add("offer.Condition", range=everything, type="Count", value=1)
benefit = add("offer.Benefit", range=everything, type="Percentage", value=15)
offer = add("offer.ConditionalOffer", name="Welcome", offer_type="Voucher", condition=condition, benefit=benefit)
for code, year in (("WELCOME", 2099), ("SUMMER", 2021)):
    span = {"start_datetime": "2020-01-01T00:00Z", "end_datetime": f"{year}-09-01T00:00Z"}
    add("voucher.Voucher", name=code.title(), code=code, **span).offers.add(offer)
"""
ADMIN, BASKET, ADDRESSES = "/api/admin/", "/api/basket/", "/api/useraddresses/"
HOME = {"title": "Ms", "first_name": "Zoë", "last_name": "de Vries", "line1": "Oudegracht 12", "line4": "Utrecht"}
HOME |= {"postcode": "3511 AB", "country": "/api/countries/NL/", "phone_number": "+31 30 123 4567"}


def serve(host, new):
    programs = tool("oscar-new" if new else "oscar-old")
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}
    if new:
        database = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "app", "HOST": "127.0.0.1"}
        database["PORT"] = urlsplit(host.postgres()).port
    host.write("shop.py", SETTINGS.format(secret=secrets.token_hex(32), database=database))
    host.write("routes.py", ROUTES)
    env, command = {"DJANGO_SETTINGS_MODULE": "shop"}, [programs / "python", "-c", SET_UP, PASSWORD]
    host.run(command, env)
    application = "django.core.wsgi:get_wsgi_application()"
    host.start(programs / "gunicorn", "--preload", "--bind", host.address, application, **env)


def at(url):
    return urlsplit(url).path


def leave(api):
    api.session.cookies.clear()
    api.headers.pop("X-CSRFToken", None)


def log_in(api, email="admin@example.com"):
    api.post("/api/login/", {"username": email, "password": PASSWORD})
    api.headers["X-CSRFToken"] = api.session.cookies["csrftoken"]


def register(api, email, fails=False, **fields):
    api.post("/api/register/", {"email": email, "password1": PASSWORD, "password2": PASSWORD} | fields, fails=fails)


def customer(api):
    """Logs in as a new customer, and returns the address."""
    leave(api)
    register(api, email := f"{made_up('zoe')}@example.com")
    log_in(api, email)
    return email


def stock(price="12.95", count=10):
    return [{"partner": f"{ADMIN}partners/1/", "partner_sku": made_up("sku"), "price": price, "num_in_stock": count}]


def book(**fields):
    wish = {"title": "De ontdekking van de hemel", "slug": made_up("book"), "upc": made_up("upc")}
    return wish | {"product_class": "book", "stockrecords": stock()} | fields


def publish(api, **fields):
    """Returns the public path of a new product."""
    return f"/api/products/{api.post(f'{ADMIN}products/', book(**fields))['id']}/"


def managed(path):
    return path.replace("/api/", ADMIN)


def add(api, product, quantity=1, fails=False, **fields):
    return api.post(f"{BASKET}add-product/", {"url": product, "quantity": quantity} | fields, fails=fails)


def shop(api, quantity=2):
    """Returns a new product, and a new customer's basket with it."""
    log_in(api)
    product = publish(api)
    customer(api)
    return product, add(api, product, quantity)


def check_out(api, basket, fails=False, **fields):
    return api.post("/api/checkout/", {"basket": basket["url"], "shipping_address": HOME} | fields, fails=fails)


def test_lists_resources(api):
    assert api.get("/api/")["products"]
    assert api.get("/api/countries/")["count"] == 3
    assert api.get("/api/countries/NL/")["is_shipping_country"]
    assert api.get("/api/ranges/")["results"]
    api.get("/api/countries/ZZ/", fails=True)


def test_logs_in_and_out(api):
    email = customer(api)
    assert api.get("/api/login/")["email"] == email
    api.delete("/api/login/")
    api.get("/api/orders/", fails=True)
    api.post("/api/login/", {"username": email, "password": "wrong"}, fails=True)
    log_in(api, email.upper())


def test_refuses_a_bad_registration(api):
    register(api, "admin@example.com", fails=True)
    register(api, "nobody", fails=True)
    register(api, "omar@example.com", password2="another one", fails=True)
    register(api, "omar@example.com", password1="short", password2="short", fails=True)


def test_keeps_customers_out_of_the_back_office(api):
    api.get(f"{ADMIN}products/", fails=True)
    customer(api)
    api.post(f"{ADMIN}products/", book(), fails=True)
    api.get("/api/users/1/", fails=True)


def test_manages_a_partner(api):
    log_in(api)
    path = at(api.post(f"{ADMIN}partners/", {"name": made_up("Boekhuis")})["url"])
    api.patch(path, {"name": "Écrins & Co"})
    assert api.get(f"{ADMIN}partners/")["count"] == 2
    api.delete(path)
    api.get(path, fails=True)


def test_manages_a_product(api):
    log_in(api)
    path = publish(api, description="<p>A novel in four parts.</p>")
    api.patch(managed(path), {"title": "Het stenen bruidsbed"})
    assert api.get(path)["title"] == "Het stenen bruidsbed"
    api.delete(managed(path))
    api.get(path, fails=True)


def test_refuses_a_bad_product(api):
    log_in(api)
    for wrong in ({"slug": ""}, {"product_class": "vinyl"}, {"stockrecords": stock("cheap")}, {"structure": "odd"}):
        api.post(f"{ADMIN}products/", book(**wrong), fails=True)
    api.post(f"{ADMIN}products/", data='{"title": ', headers={"Content-Type": "application/json"}, fails=True)


def test_describes_a_product_with_attributes(api):
    log_in(api)
    kinds = {"weight": "float", "pages": "integer", "signed": "boolean", "issued": "date", "author": "text"}
    slug = api.post(f"{ADMIN}productclasses/", {"name": "Rarity", "slug": made_up("rare")})["slug"]
    for code, kind in kinds.items():
        api.post(f"{ADMIN}productattributes/", {"name": code, "code": code, "type": kind, "product_class": slug})
    values = {"weight": 0.85, "pages": 927, "signed": True, "issued": "1992-10-01", "author": "Mulisch"}
    path = publish(api, product_class=slug, attributes=[{"code": code, "value": one} for code, one in values.items()])
    assert len(api.get(path)["attributes"]) == 5
    api.patch(managed(path), {"attributes": [{"code": "pages", "value": "many"}]}, fails=True)


def test_manages_an_option_group(api):
    log_in(api)
    group = api.post(f"{ADMIN}attributeoptiongroups/", {"name": made_up("sizes"), "options": ["S", "M", "L"]})
    api.patch(at(group["url"]), {"name": group["name"], "options": ["M", "L", "XL"]})
    assert "XL" in api.get(at(group["url"]))["options"]


def test_sells_variants(api):
    log_in(api)
    parent = publish(api, structure="parent", stockrecords=[])
    child = {"structure": "child", "parent": int(parent.split("/")[-2]), "product_class": None}
    for title, price in (("Paperback", "9.99"), ("Hardback", "24.50")):
        variant = publish(api, title=title, stockrecords=stock(price), **child)
    assert len(api.get(parent)["children"]) == 2
    assert api.get(f"{variant}price/")["excl_tax"]
    assert api.get("/api/products/", structure="child")["count"] == 2


def test_files_a_product_in_categories(api):
    log_in(api)
    top = api.post(f"{ADMIN}categories/", {"name": "Fiction", "slug": "fiction"})
    api.post(f"{ADMIN}categories/fiction/", {"name": "Poésie", "slug": "poesie", "description": "Verse"})
    assert api.get(publish(api, categories=["Fiction > Poésie"]))["categories"]
    assert api.get("/api/categories/fiction/")["count"] == 1
    assert api.get(at(top["url"]))["name"] == "Fiction"


def test_pages_products(api):
    log_in(api)
    for volume in range(1, 5):
        publish(api, title=f"Het Bureau {volume}")
    leave(api)
    link = api.get("/api/products/", limit=2)["next"]
    assert len(api.get(f"/api/products/?{urlsplit(link).query}")["results"]) == 2
    assert not api.get("/api/products/", offset=900)["results"]


def test_restocks_a_product(api):
    log_in(api)
    path = publish(api, stockrecords=stock(count=0))
    assert not api.get(f"{path}availability/")["is_available_to_buy"]
    add(api, path, fails=True)
    (record,) = api.get(f"{path}stockrecords/")["results"]
    api.patch(f"{ADMIN}stockrecords/{record['id']}/", {"num_in_stock": 4, "price": "14.5"})
    assert api.get(f"{path}availability/")["num_available"] == 4
    assert api.get(f"{path}price/")["excl_tax"] == "14.50"


def test_edits_a_basket(api):
    product, basket = shop(api)
    add(api, product)
    (line,) = api.get(at(basket["lines"]))["results"]
    api.patch(at(line["url"]), {"quantity": 5})
    assert api.get(BASKET)["total_excl_tax"] == "64.75"
    add(api, product, 50, fails=True)
    api.delete(at(line["url"]))
    assert not api.get(at(basket["lines"]))["results"]


def test_merges_a_guests_basket(api):
    log_in(api)
    product, email = publish(api), customer(api)
    leave(api)
    add(api, product, 3)
    log_in(api, email)
    assert api.get(BASKET)["total_excl_tax"] == "38.85"
    assert api.get("/api/baskets/")["count"] == 1


def test_dedicates_a_book(api):
    product, _ = shop(api, 1)
    (option,) = api.get("/api/options/")["results"]
    basket = add(api, product, options=[{"option": option["url"], "value": "Voor Sinéad"}])
    assert api.get(at(basket["lines"]))["count"] == 2
    assert api.get(at(check_out(api, basket)["lines"]))["count"] == 2


def test_redeems_a_voucher(api):
    _, basket = shop(api, 3)
    for code in ("SUMMER", "UNKNOWN"):
        api.post(f"{BASKET}add-voucher/", {"vouchercode": code}, fails=True)
    api.post(f"{BASKET}add-voucher/", {"vouchercode": "welcome"})
    assert api.get(BASKET)["voucher_discounts"]
    assert check_out(api, basket)["voucher_discounts"]


def test_checks_out(api):
    product, basket = shop(api)
    assert api.post(f"{BASKET}shipping-methods/", HOME)
    order = check_out(api, basket, total="25.90", billing_address=HOME)
    assert api.get(at(order["url"]))["status"] == "new"
    assert api.get(at(order["lines"]))["count"] == 1
    assert api.get("/api/orders/")["count"] == 1
    assert api.get(f"{product}availability/")["num_available"] == 8


def test_checks_out_as_a_guest(api):
    log_in(api)
    product = publish(api)
    leave(api)
    check_out(api, basket := add(api, product), fails=True)
    assert check_out(api, basket, guest_email="guest@example.com")["number"]


def test_refuses_a_bad_checkout(api):
    _, basket = shop(api)
    check_out(api, basket, total="1.00", fails=True)
    check_out(api, basket, shipping_address=HOME | {"phone_number": "12", "line1": ""}, fails=True)
    check_out(api, basket)
    check_out(api, basket, fails=True)
    check_out(api, api.get(BASKET), fails=True)


def test_keeps_customers_apart(api):
    _, basket = shop(api)
    order = check_out(api, basket)
    customer(api)
    api.get(at(order["url"]), fails=True)
    api.get(at(basket["url"]), fails=True)
    assert not api.get("/api/orders/")["results"]


def test_administers_orders(api):
    order = check_out(api, shop(api)[1])
    leave(api)
    log_in(api)
    assert api.get(f"{ADMIN}orders/", limit=2)["results"][0]["number"] == order["number"]
    (line,) = api.get(managed(at(order["lines"])))["results"]
    assert api.get(at(line["url"]))["quantity"] == 2
    api.delete(path := managed(at(order["url"])))
    api.get(path, fails=True)


def test_keeps_an_address_book(api):
    customer(api)
    path = at(api.post(ADDRESSES, HOME | {"is_default_for_shipping": True})["url"])
    api.post(ADDRESSES, HOME, fails=True)
    api.patch(path, {"notes": "Ring twice", "line2": "2nd floor"})
    assert api.get(ADDRESSES)["count"] == 1
    api.delete(path)


def test_lists_users(api):
    log_in(api)
    users = api.get(f"{ADMIN}users/", limit=3)["results"]
    assert api.get(at(users[0]["url"]))["email"]
    api.get(f"{ADMIN}users/99999/", fails=True)
