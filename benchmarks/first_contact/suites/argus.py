"""Version 2 of the REST API of Argus, which gathers incidents from monitoring systems: Argus 1.30, then 2.10."""

import secrets
from urllib.parse import urlsplit

from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
SETTINGS = """from argus.site.settings.base import *
SECRET_KEY = "{secret}"
ALLOWED_HOSTS = ["127.0.0.1"]
PUBLIC_URLS = ["/api/"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CHANNEL_LAYERS = {{"default": {{"BACKEND": "channels.layers.InMemoryChannelLayer"}}}}
MEDIA_PLUGINS = ["argus.notificationprofile.media.email.EmailNotification"]
INDELIBLE_INCIDENTS = SEND_NOTIFICATIONS = False
PYPI_URL = ""
"""
SET_UP = """import sys, django
from django.core.management import call_command
django.setup()
call_command("migrate", verbosity=0)
from argus.auth.models import User
from argus.incident.models import SourceSystem, SourceSystemType
User.objects.create_superuser("admin", "admin@example.com", sys.argv[1])
User.objects.create_user("zoe", "zoe@example.com", sys.argv[1], first_name="Zoë", last_name="Léger")
User.objects.create_user("omar", "omar@example.com", sys.argv[1], first_name="Omar")
for name in ("nav", "zino"):
    user, kind = User.objects.create_user(name, password=sys.argv[1]), SourceSystemType.objects.create(name=name)
    SourceSystem.objects.create(name=name, type=kind, user=user, base_url=f"https://{name}.example.com/")
"""
AUTH, INCIDENTS, PROFILES = (f"/api/v2/{name}/" for name in ("auth", "incidents", "notificationprofiles"))
SOURCES, TYPES = f"{INCIDENTS}sources/", f"{INCIDENTS}source-types/"
TIMESLOTS, FILTERS, DESTINATIONS = (f"{PROFILES}{name}/" for name in ("timeslots", "filters", "destinations"))
NOON, TICKET = "2025-03-04T12:00:00Z", "https://tickets.example.com/4711"
OFFICE_HOURS = {"days": [1, 2, 3, 4, 5], "start": "08:00", "end": "16:30"}


def serve(host, new):
    programs = tool("argus-new" if new else "argus-old")
    host.write("noc.py", SETTINGS.format(secret=secrets.token_hex(32)))
    env = {"DJANGO_SETTINGS_MODULE": "noc", "DATABASE_URL": host.postgres()}
    command = [programs / "python", "-c", SET_UP, PASSWORD]
    host.run(command, env)
    host.start(programs / "gunicorn", "--preload", "--bind", host.address, "argus.site.wsgi", **env)


def log_in(api, name="zoe"):
    api.headers.pop("Authorization", None)
    token = api.post("/api/v2/token-auth/", {"username": name, "password": PASSWORD})["token"]
    api.headers["Authorization"] = f"Token {token}"


def create(api, path, /, **fields):
    return api.post(path, fields)["pk"]


def site(api):
    """Logs in as a monitoring system, and returns a tag that keeps a test's incidents apart."""
    log_in(api, "nav")
    return f"site={made_up('oslo')}"


def alarm(*tags, **fields):
    incident = {"start_time": "2025-03-04T09:15:30.250Z", "end_time": "infinity", "level": 3}
    incident |= {"description": "Link down in Tromsø", "source_incident_id": made_up("alarm")}
    return incident | {"tags": [{"tag": tag} for tag in tags]} | fields


def report(api, *tags, **fields):
    return create(api, INCIDENTS, **alarm(*tags, **fields))


def incident(api, **fields):
    """Returns the path of a new incident."""
    return f"{INCIDENTS}{report(api, site(api), **fields)}/"


def find(api, tag, **query):
    return api.get(INCIDENTS, tags=tag, **query)["results"]


def mailbox(**fields):
    return {"media": "email", "settings": {"email_address": f"{made_up('noc')}@example.com"}} | fields


def profile(api, tag):
    log_in(api)
    wish = {"timeslot": create(api, TIMESLOTS, name=made_up("office"), time_recurrences=[OFFICE_HOURS])}
    wish["filters"] = [create(api, FILTERS, name=made_up("mine"), filter={"tags": [tag]})]
    wish["destinations"] = [create(api, DESTINATIONS, **mailbox())]
    return wish | {"name": made_up("daytime"), "active": True}


def test_authenticates(api):
    api.get(INCIDENTS, fails=True)
    api.post("/api/v2/token-auth/", {"username": "zoe", "password": "wrong"}, fails=True)
    log_in(api)
    assert api.get(f"{AUTH}user/")["username"] == "zoe"
    api.headers["Authorization"] = f"Token {'0' * 40}"
    api.get(f"{AUTH}user/", fails=True)


def test_logs_in_and_out(api):
    token = api.post(f"{AUTH}token/login/", {"username": "omar", "password": PASSWORD})["token"]
    api.headers["Authorization"] = f"Token {token}"
    assert api.get(f"{AUTH}user/")["username"] == "omar"
    api.post(f"{AUTH}token/logout/")
    api.get(f"{AUTH}user/", fails=True)


def test_manages_a_source(api):
    log_in(api, "admin")
    kind = api.post(TYPES, {"name": made_up("probe")})["name"]
    source = api.post(SOURCES, {"name": made_up("probe"), "username": made_up("robot"), "type": kind})
    api.patch(path := f"{SOURCES}{source['pk']}/", {"name": made_up("edge")})
    assert api.get(path)["type"]["name"] == kind
    assert api.get(f"{AUTH}users/{source['user']}/")["username"]
    api.post(SOURCES, {"name": made_up("probe"), "username": "zoe", "type": "unknown"}, fails=True)


def test_limits_a_user(api):
    log_in(api)
    assert api.get(SOURCES)
    api.post(SOURCES, {"name": made_up("probe"), "username": made_up("robot"), "type": "nav"}, fails=True)
    api.post(INCIDENTS, alarm(), fails=True)


def test_reports_an_incident(api):
    path = incident(api, details_url="alarms/17", metadata={"port": "ge-0/0/1", "loss": 0.75, "peers": ["a", "b"]})
    assert api.get(path)["open"]
    assert len(api.get(f"{path}events/")) == 1


def test_reports_a_stateless_incident(api):
    path = incident(api, end_time=None, description="Configuration saved")
    assert not api.get(path)["stateful"]
    log_in(api)
    api.post(f"{path}events/", {"type": "CLO", "timestamp": NOON}, fails=True)


def test_refuses_a_bad_incident(api):
    tag = site(api)
    api.post(INCIDENTS, {}, fails=True)
    api.post(INCIDENTS, alarm(tag, level=9), fails=True)
    api.post(INCIDENTS, alarm("no equals sign"), fails=True)
    api.post(INCIDENTS, alarm(tag, end_time="2020-01-01T00:00:00Z"), fails=True)
    api.post(INCIDENTS, data='{"level": ', headers={"Content-Type": "application/json"}, fails=True)


def test_refuses_a_repeated_incident(api):
    api.post(INCIDENTS, wish := alarm(tag := site(api)))
    api.post(INCIDENTS, wish, fails=True)
    assert len(find(api, tag)) == 1


def test_edits_an_incident(api):
    path = incident(api)
    assert api.patch(path, {"level": 1})["level"] == 1
    api.patch(path, {"description": "Fibre cut near Bodø"})
    api.patch(path, {"start_time": NOON, "colour": "red"}, fails=True)
    assert len(api.get(f"{path}events/")) == 3


def test_deletes_an_incident(api):
    path = incident(api)
    log_in(api, "zino")
    api.delete(path, fails=True)
    log_in(api, "nav")
    api.delete(path)
    api.get(path, fails=True)


def test_ends_an_incident(api):
    path = incident(api)
    event = create(api, f"{path}events/", type="END", timestamp=NOON, description="Link up")
    assert not api.get(path)["open"]
    assert api.get(f"{path}events/{event}/")["description"]


def test_closes_and_reopens_an_incident(api):
    path = incident(api)
    log_in(api)
    api.post(f"{path}events/", {"type": "CLO", "description": "False alarm"})
    api.post(f"{path}events/", {"type": "CLO"}, fails=True)
    api.post(f"{path}events/", {"type": "REO", "description": "It is real"})
    api.post(f"{path}events/", {"type": "END"}, fails=True)
    assert api.get(path)["open"]


def test_acknowledges_an_incident(api):
    path = incident(api)
    log_in(api)
    ack = create(api, f"{path}acks/", timestamp=NOON, description="On it", expiration="2035-01-01T08:00:00Z")
    api.patch(f"{path}acks/{ack}/", {"expiration": "2035-07-01T08:00:00Z"})
    api.post(f"{path}acks/", {"timestamp": NOON, "expiration": "2020-01-01T00:00:00Z"}, fails=True)
    assert len(api.get(f"{path}acks/")) == 1
    assert api.get(path)["acked"]


def test_tags_an_incident(api):
    path = incident(api)
    api.post(f"{path}tags/", {"tag": "customer=uit"})
    assert len(api.get(f"{path}tags/")) == 2
    assert api.get(f"{path}tags/customer=uit/")["tag"]
    api.delete(f"{path}tags/customer=uit/")
    api.get(f"{path}tags/customer=uit/", fails=True)


def test_links_a_ticket(api):
    path = incident(api)
    log_in(api)
    api.put(f"{path}ticket_url/", {"ticket_url": TICKET})
    api.patch(path, {"ticket_url": "4711"}, fails=True)
    assert api.get(path)["ticket_url"] == TICKET


def test_acts_in_bulk(api):
    tag = site(api)
    ids = [report(api, tag, start_time=f"2025-03-0{day}T09:00:00Z") for day in (1, 2)]
    log_in(api)
    api.post(f"{INCIDENTS}acks/bulk/", {"ids": ids, "ack": {"timestamp": NOON, "description": "Planned work"}})
    api.post(f"{INCIDENTS}ticket_url/bulk/", {"ids": [*ids, 99999], "ticket_url": TICKET})
    api.post(f"{INCIDENTS}events/bulk/", {"ids": ids, "event": {"timestamp": NOON, "type": "CLO"}})
    assert len(find(api, tag, open="false", acked="true", ticket="true")) == 2


def test_pages_incidents(api):
    tag = site(api)
    for day in range(1, 6):
        report(api, tag, start_time=f"2025-02-0{day}T09:00:00Z", description=f"Flap {day}")
    pages = [api.get(INCIDENTS, tags=tag, page_size=2)]
    while link := pages[-1]["next"]:
        pages.append(api.get(f"{INCIDENTS}?{urlsplit(link).query}"))
    assert len(pages) == 3
    api.get(INCIDENTS, cursor="nonsense", fails=True)


def test_filters_incidents(api):
    tag = site(api)
    for level, end in ((1, "infinity"), (3, NOON), (5, None)):
        report(api, tag, level=level, end_time=end, start_time=f"2025-01-0{level}T09:00:00Z")
    assert len(find(api, tag, level__lte=3)) == 2
    assert len(find(api, tag, open="true", stateful="true")) == 1
    assert len(find(api, tag, start_time__gte="2025-01-02T00:00:00Z")) == 2
    assert find(api, tag, duration__gte=60)
    api.get(INCIDENTS, start_time__gte="yesterday", fails=True)


def test_searches_incidents(api):
    tag = site(api)
    for day, text in enumerate(("Power lost in Ålesund", "UPS on battery power", "BGP peer down"), 1):
        report(api, tag, description=text, start_time=f"2025-01-0{day}T09:00:00Z")
    assert len(find(api, tag, search="POWER")) == 2
    find(api, tag, search="ålesund")
    assert not find(api, tag, search="flood")


def test_lists_a_sources_own_incidents(api):
    report(api, tag := site(api))
    log_in(api, "zino")
    api.post(f"{INCIDENTS}mine/", alarm(tag, start_time=NOON))
    assert len(api.get(f"{INCIDENTS}mine/", tags=tag)["results"]) == 1
    assert len(find(api, tag)) == 2


def test_manages_a_timeslot(api):
    log_in(api, "omar")
    path = f"{TIMESLOTS}{create(api, TIMESLOTS, name=(name := made_up('duty')), time_recurrences=[OFFICE_HOURS])}/"
    api.put(path, {"name": name, "time_recurrences": [{"days": [7, 6], "all_day": True}]})
    assert len(api.get(TIMESLOTS)) == 2
    api.post(TIMESLOTS, {"name": name, "time_recurrences": [OFFICE_HOURS | {"end": "07:00"}]}, fails=True)
    api.delete(path)


def test_saves_a_filter(api):
    report(api, tag := site(api), level=2)
    log_in(api)
    saved = create(api, FILTERS, name=made_up("urgent"), filter={"tags": [tag], "maxlevel": 2, "open": True})
    assert len(api.get(INCIDENTS, filter_pk=saved)["results"]) == 1
    api.post(FILTERS, {"name": made_up("urgent"), "filter": {"maxlevel": 9}}, fails=True)
    log_in(api, "omar")
    api.get(f"{FILTERS}{saved}/", fails=True)


def test_manages_a_destination(api):
    log_in(api, "omar")
    path = f"{DESTINATIONS}{create(api, DESTINATIONS, **(wish := mailbox(label='On call')))}/"
    api.post(DESTINATIONS, wish | {"label": "Again"}, fails=True)
    api.post(DESTINATIONS, mailbox(settings={"email_address": "nobody"}), fails=True)
    api.patch(path, mailbox(label="Night shift"))
    assert len(api.get(DESTINATIONS)) == 2
    api.delete(path)


def test_lists_media(api):
    log_in(api)
    assert api.get(f"{PROFILES}media/")
    assert api.get(f"{PROFILES}media/email/json_schema/")["json_schema"]
    api.get(f"{PROFILES}media/pigeon/", fails=True)


def test_manages_a_profile(api):
    report(api, tag := site(api))
    path = f"{PROFILES}{create(api, PROFILES, **(wish := profile(api, tag)))}/"
    assert len(api.get(f"{path}incidents/")) == 1
    api.put(path, wish | {"active": False})
    assert not api.get(path)["active"]
    api.delete(path)


def test_keeps_what_a_profile_uses(api):
    api.post(PROFILES, wish := profile(api, f"site={made_up('oslo')}"))
    api.delete(f"{FILTERS}{wish['filters'][0]}/", fails=True)
    api.delete(f"{DESTINATIONS}{wish['destinations'][0]}/", fails=True)
    api.post(PROFILES, wish, fails=True)
