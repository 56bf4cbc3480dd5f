"""The API of Misago, a forum, with planted bugs."""

import secrets
from urllib.parse import urlsplit

from bugs import Bug, apply, drop, if_sent, later, reverse, sub, swap, to
from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
SETTINGS = """from misago.settings import *
SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF, USE_TZ = "{secret}", ["127.0.0.1"], "routes", True
DATABASES = {{"default": {{"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "app"}}}}
DATABASES["default"] |= {{"HOST": "127.0.0.1", "PORT": {port}, "CONN_MAX_AGE": None}}
MIDDLEWARE = '''misago.users.middleware.RealIPMiddleware misago.core.middleware.FrontendContextMiddleware
django.contrib.sessions.middleware.SessionMiddleware django.middleware.common.CommonMiddleware
django.middleware.csrf.CsrfViewMiddleware django.contrib.auth.middleware.AuthenticationMiddleware
django.contrib.messages.middleware.MessageMiddleware misago.cache.middleware.cache_versions_middleware
misago.conf.middleware.dynamic_settings_middleware misago.socialauth.middleware.socialauth_providers_middleware
misago.users.middleware.UserMiddleware misago.acl.middleware.user_acl_middleware
misago.core.middleware.ExceptionHandlerMiddleware misago.users.middleware.OnlineTrackerMiddleware
misago.admin.middleware.AdminAuthMiddleware misago.threads.middleware.UnreadThreadsCountMiddleware'''.split()
TEMPLATES = [{{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}}]
TEMPLATES[0]["OPTIONS"] = {{"context_processors": TEMPLATE_CONTEXT_PROCESSORS}}
AUTH_USER_MODEL, AUTHENTICATION_BACKENDS = "misago_users.User", ["misago.users.authbackends.MisagoBackend"]
AUTH_PASSWORD_VALIDATORS = [{{"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"}}]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
STATIC_URL, MEDIA_URL, MEDIA_ROOT, LOGIN_URL = "/static/", "/media/", "media", "misago:login"
TIME_ZONE, MISAGO_SEARCH_CONFIG, MISAGO_AVATARS_SIZES = "UTC", "simple", [400, 200, 100]
REST_FRAMEWORK = {{
    "DEFAULT_PERMISSION_CLASSES": ["misago.core.rest_permissions.IsAuthenticatedOrReadOnly"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "EXCEPTION_HANDLER": "misago.core.exceptionhandler.handle_api_exception",
    "UNAUTHENTICATED_USER": "misago.users.models.AnonymousUser",
    "URL_FORMAT_OVERRIDE": None,
}}
"""
ROUTES = """from celery import Celery
from django.urls import include, path
from django.views.i18n import JavaScriptCatalog
Celery(broker="memory://").conf.update(task_always_eager=True)
urlpatterns = [path("", include("misago.urls")), path("i18n.js", JavaScriptCatalog.as_view(), name="django-i18n")]
"""
SET_UP = """import sys, django
from django.core.management import call_command
django.setup()
call_command("migrate", verbosity=0, skip_checks=True)
from misago.acl.models import Role
from misago.conf.models import Setting
from misago.users.models import User
for name, value in {"default_avatar": "dynamic", "forum_address": sys.argv[2], "threads_per_page": 3}.items():
    Setting.objects.change_setting(name, value)
for role in Role.objects.filter(special_role="authenticated"):
    role.permissions |= {"misago.threads.permissions.threads": {"can_omit_flood_protection": 1}}
    role.save()
User.objects.create_superuser("Admin", "admin@example.com", sys.argv[1])
"""
USERS, THREADS, PRIVATE = "/api/users/", "/api/threads/", "/api/private-threads/"
GENERAL = 3


def serve(host, new):
    programs = tool("misago")
    host.write("forum.py", SETTINGS.format(secret=secrets.token_hex(32), port=urlsplit(host.postgres()).port))
    host.write("routes.py", ROUTES)
    env, command = {"DJANGO_SETTINGS_MODULE": "forum"}, [programs / "python", "-c", SET_UP, PASSWORD, host.url]
    host.run(command, env)
    application = "django.core.wsgi:get_wsgi_application()"
    host.start(programs / "gunicorn", "--preload", "--bind", host.address, application, **env)


def arrive(api):
    """Becomes a guest, with a CSRF token of the client's making."""
    api.session.cookies.clear()
    api.session.cookies.set("csrftoken", token := secrets.token_hex(16), domain="127.0.0.1")
    api.headers["X-CSRFToken"] = token


def log_in(api, name="Admin", password=PASSWORD, fails=False):
    arrive(api)
    api.post("/api/auth/", {"username": name, "password": password}, fails=fails)
    api.headers["X-CSRFToken"] = api.session.cookies["csrftoken"]


def register(api, name, fails=False, **fields):
    arrive(api)
    api.post(USERS, {"username": name, "email": f"{name}@example.com", "password": PASSWORD} | fields, fails=fails)
    api.headers["X-CSRFToken"] = api.session.cookies["csrftoken"]


def member(api, name="Zoe"):
    """Signs up, and returns the new member's name and path."""
    register(api, name := made_up(name).replace("-", ""))
    return name, f"{USERS}{api.get('/api/auth/')['id']}/"


def start(api, title="Sourdough will not rise", post="My starter smells fine, but the dough stays flat."):
    """Returns the path of a new thread."""
    return f"{THREADS}{api.post(THREADS, {'category': GENERAL, 'title': title, 'post': post})['id']}/"


def reply(api, thread, post="Try a warmer spot, about 26 °C."):
    return f"{thread}posts/{api.post(f'{thread}posts/', {'post': post})['id']}/"


def posts(api, thread, **query):
    return api.get(f"{thread}posts/", **query)["post_set"]["results"]


def change(api, path, field, value, op="replace", fails=False):
    return api.patch(path, [{"op": op, "path": field, "value": value}], fails=fails)


def number(path):
    return int(path.split("/")[-2])


def test_authenticates(api):
    assert not api.get("/api/auth/")["id"]
    name, _ = member(api)
    log_in(api, name, "wrong password", fails=True)
    log_in(api, f"{name}@example.com")
    assert api.get("/api/auth/")["username"] == name


def test_refuses_a_bad_registration(api):
    assert api.get("/api/auth/criteria/")["username"]
    register(api, "z!", password="short", fails=True)
    register(api, "ADMIN", fails=True)


def test_resets_a_password(api):
    name, _ = member(api)
    arrive(api)
    assert api.post("/api/auth/send-password-form/", {"email": f"{name}@example.com"})["username"] == name
    api.post("/api/auth/send-password-form/", {"email": "nobody@example.com"}, fails=True)


def test_renames_a_member(api):
    _, path = member(api)
    assert api.get(f"{path}username/")["changes_left"]
    api.post(f"{path}username/", {"username": (name := made_up("Ines").replace("-", ""))})
    assert api.get(path)["username"] == name
    assert len(api.get("/api/username-changes/", user=number(path))["results"]) == 1


def test_follows_a_member(api):
    (_, star), (_, fan) = member(api), member(api, "Omar")
    assert api.post(f"{star}follow/")["is_followed"]
    assert len(api.get(f"{star}followers/")["results"]) == 1
    api.post(f"{fan}follow/", fails=True)
    assert not api.post(f"{star}follow/")["is_followed"]


def test_starts_a_thread(api):
    member(api)
    thread = start(api, "Crème brûlée without a torch?", "Will **the grill** do? See https://example.com/tips")
    assert api.get(thread)["title"]
    assert len(posts(api, thread)) == 1


def test_refuses_a_bad_thread(api):
    arrive(api)
    api.post(THREADS, {"category": GENERAL, "title": "Hello there", "post": "I am only a guest."}, fails=True)
    member(api)
    api.post(THREADS, {"category": 999, "title": "Hi", "post": ""}, fails=True)
    api.get(f"{THREADS}99999/", fails=True)


def test_replies(api):
    member(api)
    thread = start(api)
    member(api, "Omar")
    answer = reply(api, thread)
    assert len(posts(api, thread)) == 2
    assert api.get(thread)["last_post"] == number(answer)


def test_edits_a_post(api):
    member(api)
    path = reply(api, start(api), "Bake it for 20 minutes.")
    api.put(path, {"post": "Bake it for 40 minutes.\n\nThen let it cool."})
    assert api.get(f"{path}edits/")["diff"]
    member(api, "Omar")
    api.put(path, {"post": "This is not my post."}, fails=True)


def test_previews_markup(api):
    member(api)
    text = "# Rye\n\n1. Mix *well*\n2. Wait\n\n[quote]Salt < 2% & no sugar[/quote]"
    assert "<ol>" in api.post("/api/parse-markup/", {"post": text})["parsed"]
    api.post("/api/parse-markup/", {"post": "Hm"}, fails=True)


def test_mentions_a_member(api):
    (name, _), _ = member(api), member(api, "Omar")
    assert api.get("/api/mention/", q=name[:9])
    assert name in posts(api, start(api, post=f"What do you think, @{name}?"))[0]["content"]


def test_likes_a_post(api):
    member(api)
    path = reply(api, start(api))
    for name in ("Omar", "Ines"):
        member(api, name)
        change(api, path, "is-liked", True)
    assert len(api.get(f"{path}likes/")) == 2
    assert change(api, path, "is-liked", False)["likes"] == 1


def test_pages_threads(api):
    member(api)
    for week in range(1, 6):
        start(api, f"Bake of week {week}")
    first = api.get(THREADS, category=GENERAL, list="my")
    assert len(api.get(THREADS, category=GENERAL, list="my", start=first["next"])["results"]) == 2
    api.get(THREADS, list="best", fails=True)


def test_searches(api):
    name, _ = member(api)
    start(api, "Which flour for panettone?", f"I use {(brand := made_up('Molino').replace('-', ''))} at present.")
    assert api.get("/api/search/threads/", q=brand)[0]["results"]["count"] == 1
    assert api.get("/api/search/users/", q=name)[1]["results"]["count"] == 1


def test_runs_a_poll(api):
    member(api)
    wish = {"question": "Which flour is best?", "length": 7, "allowed_choices": 2, "is_public": True}
    wish["choices"] = [{"label": label} for label in ("Rye", "Spelt", "Wheat")]
    poll = api.post(polls := f"{start(api)}poll/", wish)
    member(api, "Omar")
    votes, hashes = f"{polls}{poll['id']}/votes/", [choice["hash"] for choice in poll["choices"]]
    api.post(votes, hashes, fails=True)
    assert api.post(votes, hashes[:2])["votes"] == 2
    assert len(api.get(votes)) == 3


def test_notifies_a_watcher(api):
    name, _ = member(api)
    thread = start(api)
    api.post(f"/api/v2/threads/{number(thread)}/watch/", {"notifications": 1})
    member(api, "Omar")
    reply(api, thread)
    log_in(api, name)
    assert len(api.get("/api/v2/notifications/")["results"]) == 1
    api.post("/api/v2/notifications/read-all/")
    assert not api.get("/api/v2/notifications/", filter="unread")["results"]


def test_writes_in_private(api):
    (friend, _), _ = member(api, "Omar"), member(api)
    made = api.post(PRIVATE, {"to": [friend], "title": "The secret recipe", "post": "It is just more butter."})
    log_in(api, friend)
    path = f"{PRIVATE}{made['id']}/"
    assert len(api.get(path)["participants"]) == 2
    assert len(api.get(PRIVATE)["results"]) == 1
    member(api, "Ines")
    api.get(path, fails=True)


def test_closes_a_thread(api):
    name, _ = member(api)
    change(api, thread := start(api), "is-closed", True, fails=True)
    log_in(api)
    change(api, thread, "is-closed", True)
    assert len(posts(api, thread)) == 2
    log_in(api, name)
    api.post(f"{thread}posts/", {"post": "But I have more to say."}, fails=True)


def test_hides_a_post(api):
    member(api)
    path = reply(api, thread := start(api), "Buy cheap ovens from my shop!")
    log_in(api)
    change(api, path, "is-hidden", True)
    member(api, "Omar")
    assert posts(api, thread)[1]["is_hidden"]


def test_merges_threads(api):
    member(api)
    kept, twin = start(api), start(api, "Flat sourdough again")
    log_in(api)
    api.post(f"{twin}merge/", {"other_thread": api.url + api.get(kept)["url"]["index"]})
    assert len(posts(api, kept)) == 3
    api.get(twin, fails=True)


def test_deletes_a_thread(api):
    member(api)
    path = reply(api, thread := start(api))
    api.delete(thread, fails=True)
    log_in(api)
    api.delete(path)
    api.delete(thread)
    api.get(thread, fails=True)


def test_lists_a_members_posts(api):
    _, path = member(api)
    reply(api, start(api))
    assert len(api.get(f"{path}posts/")["results"]) == 2
    assert api.get(path)["threads"] == 1
    assert api.get("/api/ranks/")


def under_the_new_name(changes):
    return [one | {"old_username": one["new_username"]} for one in changes]


def out_of_step(choices):
    hashes = [choice["hash"] for choice in choices]
    return [choice | {"hash": one} for choice, one in zip(choices, hashes[1:] + hashes[:1], strict=True)]


THREAD, USER, POSTED = f"{THREADS}{{id}}/", f"{USERS}{{id}}/", "post_set.results[]"
POST = f"{THREAD}posts/{{id}}/"
BUGS = [
    Bug("a failed login has another code", "POST /api/auth/", "code", swap("invalid_login", "invalid")),
    Bug("an address is put in lower case", "POST /api/auth/send-password-form/", "email", apply(str.lower)),
    Bug("a taken address is not reported", f"POST {USERS}", "email", if_sent("ADMIN", drop), "bad_registration"),
    Bug("a rename uses up no change", f"POST {USER}username/", "options.changes_left", swap(1, 2)),
    Bug(
        "a history has the new name as the old",
        "GET /api/username-changes/",
        "results",
        apply(under_the_new_name),
        also=("GET /api/username-changes/ results[].old_username",),
    ),
    Bug("a follower who leaves is still counted", f"POST {USER}follow/", "followers", swap(0, 1)),
    Bug("a slug loses its accented letters", f"POST {THREADS}", "url", sub("creme-brulee", "crme-brle"), "starts"),
    Bug("a guest's thread answers 401", f"POST {THREADS}", ":status", swap(403, 401)),
    Bug(
        "a thread's starter is shown as its last poster",
        f"GET {THREAD}",
        "last_poster_name",
        lambda value, answer: answer.body["starter_name"],
        "replies",
    ),
    Bug("an edit is not counted", f"PUT {POST}", "edits", swap(1, 0)),
    Bug("a preview is escaped twice", "POST /api/parse-markup/", "parsed", sub("&amp;", "&amp;amp;")),
    Bug("an avatar lacks the media prefix", "GET /api/mention/", "[].avatar", sub("^/media", "")),
    Bug("likes come oldest first", f"GET {POST}likes/", ":body", reverse, kind="order_changed"),
    Bug("a last page has a cursor", f"GET {THREADS}", "next", if_sent("start=", to(1)), "pages"),
    Bug("a hit loses its thread's link", "GET /api/search/threads/", "[].results.results[].thread.url", to(None)),
    Bug(
        "a poll's choices have one another's hashes",
        f"GET {THREAD}poll/{{id}}/votes/",
        ":body",
        apply(out_of_step),
        also=(f"GET {THREAD}poll/{{id}}/votes/ [].hash",),
    ),
    Bug("a notification is dated a day early", "GET /api/v2/notifications/", "results[].createdAt", later(days=-1)),
    Bug("every participant owns a private thread", f"GET {PRIVATE}{{id}}/", "participants[].is_owner", to(True)),
    Bug("a closing is logged as an opening", f"GET {THREAD}posts/", f"{POSTED}.event_type", swap("closed", "opened")),
    Bug(
        "a hidden post's text is shown",
        f"GET {THREAD}posts/",
        f"{POSTED}.content",
        swap(None, "<p>Buy cheap ovens from my shop!</p>"),
        "hides",
    ),
    Bug("a merge leaves the count of replies", f"GET {THREAD}posts/", "replies", swap(1, 0), "merges"),
]
