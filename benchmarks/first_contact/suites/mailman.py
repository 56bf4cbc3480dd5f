"""GNU Mailman's REST API, with planted bugs."""

import html
import secrets
import subprocess
from urllib.parse import unquote

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import free_port, tool

PASSWORD = secrets.token_hex(12)
API = "/3.1"
CONFIG = """[mailman]
layout: trial
site_owner: postmaster@example.com
[paths.trial]
var_dir: {folder}/var
[webservice]
hostname: 127.0.0.1
port: {port}
admin_user: admin
admin_pass: {password}
workers: 1
[mta]
incoming: mailman.mta.null.NullMTA
smtp_host: 127.0.0.1
smtp_port: {unused}
[runner.in]
sleep_time: 0.2s
"""


def serve(host, new):
    programs = tool("mailman")
    text = CONFIG.format(folder=host.folder, port=host.port, password=PASSWORD, unused=free_port())
    config = host.write("mailman.cfg", text)
    subprocess.run([programs / "mailman", "-C", config, "--run-as-root", "info"], check=True, capture_output=True)
    # No runner delivers: what Mailman would send stays in its queues.
    for runner in ("rest", "in"):
        host.start(programs / "runner", "-C", config, f"--runner={runner}")


def log_in(api, password=PASSWORD):
    api.session.auth = "admin", password


def create(api, path, **fields):
    """Returns the path of what it made."""
    api.post(f"{API}/{path}", fields)
    return api.last.headers["Location"].removeprefix(api.url)


def domain(api, **fields):
    create(api, "domains", mail_host=(name := f"{made_up('club')}.example.com"), **fields)
    return name


def mailing_list(api, name="news", host=None, **fields):
    """Returns the list's id."""
    return create(api, "lists", fqdn_listname=f"{name}@{host or domain(api)}", **fields).rpartition("/")[2]


def address(name="reader"):
    return f"{made_up(name)}@example.org"


def subscribe(api, list_id, subscriber=None, **fields):
    agreed = {"pre_verified": True, "pre_confirmed": True, "pre_approved": True}
    return create(api, "members", list_id=list_id, subscriber=subscriber or address(), **agreed | fields)


def test_authenticates(api):
    api.get(f"{API}/system/versions", fails=True)
    log_in(api, "wrong")
    api.get(f"{API}/domains", fails=True)
    log_in(api)
    assert api.get(f"{API}/system/versions")["api_version"] == "3.1"
    api.get(f"{API}/system/preferences")


def test_manages_a_domain(api):
    log_in(api)
    path = f"{API}/domains/{(name := domain(api, description='Société de lecture', owner=address('owner')))}"
    api.post(f"{API}/domains", {"mail_host": name}, fails=True)
    api.patch(path, {"alias_domain": "x.example.com"})
    assert api.get(path)["mail_host"] == name
    assert api.get(f"{path}/owners")["entries"]
    api.delete(path)
    api.get(path, fails=True)


def test_creates_a_list(api):
    log_in(api)
    path = f"{API}/lists/{mailing_list(api)}"
    found = api.get(path)
    api.post(f"{API}/lists", {"fqdn_listname": found["fqdn_listname"]}, fails=True)
    api.post(f"{API}/lists", {"fqdn_listname": "news@unknown.example.com"}, fails=True)
    api.delete(path)
    api.get(path, fails=True)


def test_configures_a_list(api):
    log_in(api)
    path = f"{API}/lists/{mailing_list(api)}/config"
    wishes = {"subject_prefix": "[Club] ", "max_message_size": 200, "digest_size_threshold": 12.5}
    api.patch(path, wishes | {"autoresponse_grace_period": "45d", "acceptable_aliases": ["all@example.com"]})
    assert api.get(path)["max_message_size"] == 200
    api.patch(path, {"archive_policy": "secret"}, fails=True)
    api.patch(path, {"list_name": "other"}, fails=True)


def test_applies_a_style(api):
    log_in(api)
    assert api.get(f"{API}/lists/styles")["styles"]
    path = f"{API}/lists/{mailing_list(api, style_name='private-default')}"
    for setting in ("advertised", "subscription_policy", "archive_policy"):
        api.get(f"{path}/config/{setting}")


def test_pages_lists(api):
    log_in(api)
    host = domain(api)
    for name in ("news", "board", "events", "help", "jobs"):
        mailing_list(api, name, host)
    for page in (1, 2, 3):
        assert api.get(f"{API}/domains/{host}/lists", count=2, page=page)["entries"]
    api.get(f"{API}/domains/{host}/lists", count=-1, page=1, fails=True)


def test_subscribes(api):
    log_in(api)
    path = subscribe(api, news := mailing_list(api), email := address(), display_name="Zoë Léger")
    assert api.get(path)["email"] == email
    again = {"list_id": news, "subscriber": email, "pre_verified": True, "pre_confirmed": True}
    api.post(f"{API}/members", again, fails=True)
    api.post(f"{API}/members", again | {"subscriber": "not an address"}, fails=True)
    assert api.get(f"{API}/lists/{news}")["member_count"]


def test_lists_rosters(api):
    log_in(api)
    news = mailing_list(api)
    for name, role in (("marc", "member"), ("anna", "member"), ("zoe", "member"), ("ada", "owner")):
        subscribe(api, news, address(name), role=role)
    assert api.get(f"{API}/lists/{news}/roster/member")["entries"]
    api.get(f"{API}/lists/{news}/roster/owner", fields=["email", "role"])
    api.get(f"{API}/lists/{news}/roster/moderator")


def test_finds_memberships(api):
    log_in(api)
    host, email = domain(api), address()
    for name in ("news", "events"):
        subscribe(api, mailing_list(api, name, host), email)
    assert api.post(f"{API}/members/find", {"subscriber": email})["entries"]
    assert api.post(f"{API}/lists/find", {"subscriber": email, "role": "member"})["entries"]
    api.get(f"{API}/addresses/{email}/memberships")


def test_sets_preferences(api):
    log_in(api)
    path = subscribe(api, mailing_list(api))
    api.patch(path, {"delivery_mode": "mime_digests", "moderation_action": "hold"})
    api.patch(f"{path}/preferences", {"receive_own_postings": False, "preferred_language": "fr"})
    api.patch(path, {"delivery_mode": "pigeon"}, fails=True)
    api.get(f"{path}/preferences")
    assert api.get(f"{path}/all/preferences")["delivery_mode"] == "mime_digests"


def test_unsubscribes_many(api):
    log_in(api)
    news = mailing_list(api)
    for name in ("marc", "anna", "zoe"):
        subscribe(api, news, f"{name}@example.org")
    leaving = ["marc@example.org", "zoe@example.org", "stranger@example.org"]
    api.delete(roster := f"{API}/lists/{news}/roster/member", {"emails": leaving})
    assert api.get(roster)["total_size"] == 1


def test_moderates_a_subscription(api):
    log_in(api)
    path = f"{API}/lists/{(news := mailing_list(api))}"
    api.patch(f"{path}/config", {"subscription_policy": "moderate"})
    wish = {"list_id": news, "subscriber": (email := address()), "pre_verified": True, "pre_confirmed": True}
    token = api.post(f"{API}/members", wish)["token"]
    assert api.get(f"{path}/requests")["entries"]
    api.post(f"{path}/requests/{token}", {"action": "accept"})
    api.get(f"{path}/requests/count")
    api.get(f"{path}/member/{email}")


def test_holds_a_message(api):
    log_in(api)
    path = f"{API}/lists/{(news := mailing_list(api))}"
    text = f"From: stranger@example.org\nTo: {news.replace('.', '@', 1)}\nSubject: =?utf-8?q?Caf=C3=A9_on_Friday?=\n"
    api.post(f"{API}/queues/in", {"list_id": news, "text": f"{text}\nWho comes?\n"})
    (held,) = poll(lambda: api.get(f"{path}/held"), lambda found: found["total_size"])["entries"]
    api.get(message := f"{path}/held/{held['request_id']}")
    api.post(message, {"action": "discard"})
    api.get(message, fails=True)


def test_manages_a_user(api):
    log_in(api)
    path = create(api, "users", email=(email := address()), display_name="Anna O'Neil", password=PASSWORD)
    api.post(f"{API}/users", {"email": email}, fails=True)
    api.patch(path, {"is_server_owner": True})
    assert api.get(f"{API}/users/{email}")["display_name"]
    assert api.get(f"{API}/owners")["entries"]
    api.delete(path)


def test_checks_a_password(api):
    log_in(api)
    path = create(api, "users", email=address(), password=PASSWORD)
    api.post(f"{path}/login", {"cleartext_password": PASSWORD})
    api.post(f"{path}/login", {"cleartext_password": "wrong"}, fails=True)


def test_adds_an_address(api):
    log_in(api)
    path = create(api, "users", email=address("home"))
    api.post(f"{path}/addresses", {"email": (work := address("Work")), "display_name": "At work"})
    api.post(f"{path}/preferred_address", {"email": work.lower()}, fails=True)
    api.post(f"{API}/addresses/{work.lower()}/verify")
    api.post(f"{path}/preferred_address", {"email": work.lower()})
    assert api.get(f"{path}/preferred_address")["verified_on"]
    assert len(api.get(f"{path}/addresses")["entries"]) == 2


def test_bans(api):
    log_in(api)
    bans = f"{API}/lists/{(news := mailing_list(api))}/bans"
    for email in ("spam@example.net", r"^.*@junk\.example\.net"):
        api.post(bans, {"email": email})
    api.post(f"{API}/members", {"list_id": news, "subscriber": "bob@junk.example.net"}, fails=True)
    assert api.get(bans)["total_size"] == 2
    api.delete(f"{bans}/spam@example.net")


def test_matches_headers(api):
    log_in(api)
    path = f"{API}/lists/{mailing_list(api)}/header-matches"
    for header, pattern, action in (("X-Spam", "yes", "discard"), ("Subject", "lottery", "hold")):
        api.post(path, {"header": header, "pattern": pattern, "action": action})
    api.patch(f"{path}/1", {"position": 0})
    assert len(api.get(path)["entries"]) == 2
    api.get(f"{path}/5", fails=True)


def test_sets_templates(api):
    log_in(api)
    path = f"{API}/lists/{mailing_list(api)}/uris"
    api.patch(path, {"list:user:notice:goodbye": "mailman:///list:user:notice:goodbye.txt"})
    api.patch(path, {"list:user:notice:birthday": "mailman:///birthday.txt"}, fails=True)
    assert api.get(path)["entries"]
    api.delete(path)


def test_bumps_a_digest(api):
    log_in(api)
    path = f"{API}/lists/{mailing_list(api)}"
    api.get(f"{path}/archivers")
    api.patch(f"{path}/archivers", {"attic": True}, fails=True)
    api.post(f"{path}/digest", {"bump": True})
    assert api.get(f"{path}/digest")["volume"]


def own_id(link, answer):
    return f"{link.rpartition('/')[0]}/{answer.body['member_id']}"


LIST, MEMBER = f"{API}/lists/{{id}}", f"{API}/members/{{id}}"
BUGS = [
    Bug("a domain's description is garbled", f"GET {API}/domains/{{id}}", "description", mojibake),
    Bug("a list that exists already answers 409", f"POST {API}/lists", ":status", if_sent("@club", swap(400, 409))),
    Bug("a subject's prefix loses its last space", f"GET {LIST}/config", "subject_prefix", sub(" $", "")),
    Bug("a digest's threshold is cut to a whole number", f"GET {LIST}/config", "digest_size_threshold", apply(int)),
    Bug("a private list is advertised", f"GET {LIST}/config/advertised", "advertised", to(True)),
    Bug(
        "a page's total counts only that page",
        f"GET {API}/domains/{{id}}/lists",
        "total_size",
        lambda total, answer: len(answer.body["entries"]),
    ),
    Bug("a member's link to its user holds the member's id", f"GET {MEMBER}", "user", own_id),
    Bug("a list's count of members is text", f"GET {LIST}", "member_count", apply(str), "test_subscribes"),
    Bug("a roster runs from Z to A", f"GET {LIST}/roster/member", "entries", reverse, kind="order_changed"),
    Bug("a search misses a subscriber's last list", f"POST {API}/members/find", "entries", without_last),
    Bug(
        "a member's choice of false gives way to the default",
        f"GET {MEMBER}/all/preferences",
        "receive_own_postings",
        to(True),
    ),
    Bug(
        "a stranger is reported as unsubscribed",
        f"DELETE {LIST}/roster/member",
        '["stranger@example.org"]',
        to(True),
    ),
    Bug("a request's time is local", f"GET {LIST}/requests", "entries[].when", later(hours=2)),
    Bug(
        "a held message's subject is not decoded",
        f"GET {LIST}/held/{{id}}",
        "subject",
        lambda subject, answer: answer.body["original_subject"],
    ),
    Bug("a user's name is escaped as HTML", f"GET {API}/users/{{id}}", "display_name", apply(html.escape)),
    Bug(
        "an address forgets its capitals",
        f"GET {API}/users/{{id}}/addresses",
        "entries[].original_email",
        apply(str.lower),
    ),
    Bug(
        "a new subscription's Location names the API's older version",
        f"POST {API}/members",
        ":header.location",
        sub(r"/3\.1/", "/3.0/"),
        "lists_rosters",
    ),
    Bug("a ban's link is not escaped", f"GET {LIST}/bans", "entries[].self_link", apply(unquote)),
    Bug("a header's rule loses its action", f"GET {LIST}/header-matches", "entries[].action", drop),
    Bug(
        "an error does not name the unknown template",
        f"PATCH {LIST}/uris",
        "description",
        sub(": .*", ""),
    ),
]
