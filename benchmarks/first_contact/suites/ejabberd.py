"""ejabberd's administration API, with planted bugs."""

import html
import json
import secrets

from bugs import Bug, apply, drop, later, mojibake, sub, swap, to, without_last
from client import made_up, poll
from servers import libraries, tool

PASSWORD = secrets.token_hex(12)
HOST, ROOMS = "chat.example", "conference.chat.example"
CONFIG = """hosts: [chat.example]
loglevel: warning
acme: {{auto: false}}
s2s_access: none
listen:
  - {{port: {port}, ip: 127.0.0.1, module: ejabberd_http, request_handlers: {{/api: mod_http_api}}}}
acl:
  admin: {{user: admin@chat.example}}
oauth_access: all
api_permissions:
  administrators:
    who: {{access: {{allow: {{acl: admin}}}}}}
    what: ["*", "!stop", "!restart"]
  tokens:
    who: {{oauth: {{scope: "ejabberd:admin", access: {{allow: {{acl: admin}}}}}}}}
    what: [registered_users, stats]
  anyone:
    who: {{ip: 127.0.0.1/32}}
    what: [status]
modules:
  mod_admin_extra: {{}}
  mod_last: {{}}
  mod_mam: {{}}
  mod_muc: {{default_room_options: {{persistent: true, allow_subscription: true}}}}
  mod_muc_admin: {{}}
  mod_offline: {{}}
  mod_private: {{}}
  mod_roster: {{}}
  mod_shared_roster: {{}}
  mod_vcard: {{}}
"""
# The node has no name, so it opens no port for other nodes.
START = f"""{{ok, _}} = application:ensure_all_started(ejabberd),
ok = ejabberd_auth:try_register(<<"admin">>, <<"{HOST}">>, <<"{PASSWORD}">>),
ok = file:write_file("ready", "")."""


def serve(host, new):
    lib = tool("ejabberd").parent / "lib"
    programs = next(lib.glob("erlang/erts-*/bin"))
    env = libraries("ejabberd") | {"ROOTDIR": lib / "erlang", "BINDIR": programs, "EMU": "beam", "PROGNAME": "erl"}
    env |= {"EJABBERD_CONFIG_PATH": host.write("ejabberd.yml", CONFIG.format(port=host.port))}
    env |= {"ERL_LIBS": next(lib.glob("*-linux-gnu")), "EJABBERD_LOG_PATH": host.folder / "ejabberd.log"}
    host.start(programs / "erlexec", "-noinput", "-mnesia", "dir", '"data"', "-eval", START, **env)
    poll((host.folder / "ready").exists, bool)


def log_in(api, name="admin", password=PASSWORD):
    api.session.auth = f"{name}@{HOST}", password


def run(api, command, /, fails=False, **arguments):
    return api.post(f"/api/{command}", arguments, fails=fails)


def account(api, name="anna"):
    """Registers a user, and returns the arguments that name her."""
    log_in(api)
    run(api, "register", **(who := {"user": made_up(name), "host": HOST}), password=PASSWORD)
    return who


def jid(who):
    return f"{who['user']}@{HOST}"


def befriend(api, who, friend, nick, group="Friends", subs="both"):
    ends = {"localuser": who["user"], "localhost": HOST} | friend
    run(api, "add_rosteritem", **ends, nick=nick, group=group, subs=subs)
    return ends


def roster(api, who):
    return run(api, "get_roster", user=who["user"], server=HOST)


def room(api, **options):
    """Creates a room, and returns the arguments that name it."""
    log_in(api)
    where = {"name": made_up("team"), "service": ROOMS}
    pairs = [{"name": name, "value": value} for name, value in options.items()]
    run(api, "create_room_with_opts", **where, host=HOST, options=pairs)
    return where


def room_jid(where):
    return f"{where['name']}@{ROOMS}"


def group(api, label="Sales"):
    log_in(api)
    run(
        api,
        "srg_create",
        **(which := {"group": made_up("sales"), "host": HOST}),
        name=label,
        description="Équipe de Lyon",
        display="",
    )
    return which


def send(api, sender, receiver, body, kind="chat"):
    run(api, "send_message", type=kind, to=receiver, subject="", body=body, **{"from": sender})


def test_authenticates(api):
    assert "started" in run(api, "status")
    run(api, "registered_vhosts", fails=True)
    log_in(api, password="wrong")
    run(api, "registered_vhosts", fails=True)
    log_in(api)
    assert run(api, "registered_vhosts") == [HOST]


def test_refuses_a_plain_user(api):
    log_in(api, account(api)["user"])
    run(api, "registered_users", host=HOST, fails=True)


def test_refuses_bad_calls(api):
    log_in(api)
    run(api, "make_coffee", fails=True)
    run(api, "register", user="anna", fails=True)
    api.post("/api/register", data="{not json", fails=True)


def test_issues_a_token(api):
    log_in(api)
    token = run(api, "oauth_issue_token", jid=f"admin@{HOST}", ttl=3600, scopes="ejabberd:admin")["token"]
    assert run(api, "oauth_list_tokens")
    api.session.auth, bearer = None, {"Authorization": f"Bearer {token}"}
    api.post("/api/stats", {"name": "onlineusers"}, headers=bearer)
    log_in(api)
    run(api, "oauth_revoke_token", token=token)
    api.session.auth = None
    api.post("/api/stats", {"name": "onlineusers"}, headers=bearer, fails=True)


def test_registers(api):
    who = account(api)
    run(api, "register", **who, password=PASSWORD, fails=True)
    run(api, "register", user="an na", host=HOST, password=PASSWORD, fails=True)
    run(api, "register", user="anna", host="other.example", password=PASSWORD, fails=True)
    assert run(api, "check_account", **who) == 0


def test_lists_users(api):
    who = account(api, "zoe")
    assert who["user"] in run(api, "registered_users", host=HOST)
    assert run(api, "stats_host", name="registeredusers", host=HOST)["stat"]


def test_unregisters(api):
    run(api, "unregister", **(who := account(api)))
    assert run(api, "check_account", **who) == 1
    run(api, "change_password", **who, newpass="too late", fails=True)


def test_changes_a_password(api):
    run(api, "change_password", **(who := account(api)), newpass=(new := secrets.token_hex(12)))
    assert run(api, "check_password", **who, password=new) == 0
    assert run(api, "check_password", **who, password=PASSWORD) == 1


def test_bans(api):
    run(api, "ban_account", **(who := account(api)), reason="Spam")
    run(api, "check_password", **who, password=PASSWORD)
    assert run(api, "user_sessions_info", **who) == []


def test_reports_statistics(api):
    log_in(api)
    for name in ("registeredusers", "onlineusers", "uptimeseconds", "processes"):
        assert "stat" in run(api, "stats", name=name)
    run(api, "connected_users_number")
    run(api, "list_cluster")


def test_remembers_a_last_visit(api):
    run(api, "get_last", **(who := account(api)))
    run(api, "set_last", **who, timestamp=1714557600, status="Gone fishing")
    assert run(api, "get_last", **who)["status"] == "Gone fishing"


def test_reads_presence(api):
    who = account(api)
    assert run(api, "get_presence", user=who["user"], server=HOST)["jid"]
    run(api, "num_resources", **who)
    run(api, "user_resources", **who)


def test_fills_a_card(api):
    who = account(api)
    run(api, "set_vcard", **who, name="FN", content="Zoë Léger")
    run(api, "set_vcard2", **who, name="ORG", subname="ORGNAME", content="Léger & Fils")
    assert run(api, "get_vcard", **who, name="FN")["content"]
    assert run(api, "get_vcard2", **who, name="ORG", subname="ORGNAME")["content"]
    run(api, "get_vcard", **who, name="BDAY", fails=True)


def test_keeps_several_units(api):
    field = account(api) | {"name": "ORG", "subname": "ORGUNIT"}
    run(api, "set_vcard2_multi", **field, contents=["Sales", "Export", "Nordics"])
    assert run(api, "get_vcard2_multi", **field)


def test_sets_a_nickname(api):
    run(api, "set_nickname", **(who := account(api)), nickname="Annie")
    assert run(api, "get_vcard", **who, name="NICKNAME")["content"] == "Annie"


def test_builds_a_roster(api):
    anna, marc, zoe = account(api), account(api, "marc"), account(api, "zoe")
    befriend(api, anna, marc, "Marc")
    befriend(api, anna, zoe, "Zoë", "Work", "to")
    assert len(roster(api, anna)) == 2
    assert roster(api, marc) == []


def test_edits_a_roster(api):
    anna, marc = account(api), account(api, "marc")
    befriend(api, anna, marc, "Marc")
    ends = befriend(api, anna, marc, "Marc (home)", "Family")
    assert roster(api, anna)[0]["nick"] == "Marc (home)"
    run(api, "delete_rosteritem", **ends)
    assert roster(api, anna) == []


def test_stores_private_data(api):
    who = account(api)
    run(
        api, "private_set", **who, element="<prefs xmlns='urn:example:prefs'><theme>dark</theme><size>14</size></prefs>"
    )
    assert "dark" in run(api, "private_get", **who, element="prefs", ns="urn:example:prefs")["res"]
    run(api, "private_get", **who, element="other", ns="urn:example:other")


def test_keeps_offline_messages(api):
    anna, marc = account(api), account(api, "marc")
    for body in ("Lunch?", "At noon."):
        send(api, jid(anna), jid(marc), body)
    poll(lambda: run(api, "get_offline_count", user=marc["user"], server=HOST), lambda count: count["value"] >= 2)
    run(api, "delete_expired_messages")


def test_manages_a_group(api):
    which = group(api)
    assert which["group"] in run(api, "srg_list", host=HOST)
    assert run(api, "srg_get_info", **which)
    run(api, "srg_delete", **which)
    run(api, "srg_list", host=HOST)


def test_fills_a_group(api):
    name, people = (which := group(api))["group"], [account(api, name) for name in ("anna", "marc", "zoe")]
    for who in people:
        run(api, "srg_user_add", **who, group=name, grouphost=HOST)
    assert run(api, "srg_get_members", **which)
    run(api, "srg_user_del", **people[0], group=name, grouphost=HOST)
    assert jid(people[0]) not in run(api, "srg_get_members", **which)


def test_manages_a_room(api):
    where = room(api)
    run(api, "create_room", **where, host=HOST, fails=True)
    assert room_jid(where) in run(api, "muc_online_rooms", service=ROOMS)
    run(api, "destroy_room", **where)
    run(api, "destroy_room", **where, fails=True)


def test_configures_a_room(api):
    where = room(api, title="Café du matin", members_only="true")
    run(api, "change_room_option", **where, option="max_users", value="25")
    assert run(api, "get_room_options", **where)["max_users"] == "25"


def test_finds_rooms(api):
    where = room(api, public="false")
    assert run(api, "muc_online_rooms_by_regex", service=ROOMS, regex=f"^{where['name']}")
    run(api, "get_room_occupants", **where)
    run(api, "get_room_occupants_number", **where)


def test_affiliates(api):
    where = room(api)
    for name, rank in (("anna", "owner"), ("marc", "member"), ("zoe", "outcast")):
        run(api, "set_room_affiliation", **where, jid=(last := jid(account(api, name))), affiliation=rank)
    assert run(api, "get_room_affiliations", **where)
    assert run(api, "get_room_affiliation", **where, jid=last)["affiliation"]
    run(api, "set_room_affiliation", **where, jid=last, affiliation="king", fails=True)


def test_subscribes_to_a_room(api):
    where, who = room(api), account(api)
    nodes = "urn:xmpp:mucsub:nodes:messages,urn:xmpp:mucsub:nodes:subject"
    assert run(api, "subscribe_room", user=jid(who), nick="Anna", room=room_jid(where), nodes=nodes)
    assert run(api, "get_subscribers", **where)
    assert run(api, "get_user_subscriptions", **who)
    run(api, "unsubscribe_room", user=jid(who), room=room_jid(where))
    assert run(api, "get_subscribers", **where) == []


def test_invites(api):
    where, who = room(api), account(api)
    run(api, "send_direct_invitation", **where, password="none", reason="Stand-up", users=jid(who))
    run(api, "get_user_rooms", **who)
    run(api, "subscribe_room", user=jid(who), nick="Anna", room=f"nowhere@{ROOMS}", nodes="", fails=True)


def test_sets_the_log_level(api):
    log_in(api)
    run(api, "set_loglevel", loglevel="error")
    assert run(api, "get_loglevel")["levelatom"] == "error"
    run(api, "set_loglevel", loglevel="warning")


def post(command):
    return f"POST /api/{command}"


BUGS = [
    Bug("a user without the right gets 401, was 403", post("registered_users"), ":status", swap(403, 401)),
    Bug("a name that is taken gets the general error's code", post("register"), "code", swap(10090, 10001)),
    Bug(
        "the list of users leaves out the administrator",
        post("registered_users"),
        ":body",
        lambda names, answer: [name for name in names if name != "admin"] if answer.status == 200 else names,
    ),
    Bug("a host's count of users is one short", post("stats_host"), "stat", apply(lambda count: count - 1)),
    Bug("a banned user's password still works", post("check_password"), ":body", to(0), "test_bans"),
    Bug("the count of sessions is text", post("connected_users_number"), "num_sessions", apply(str)),
    Bug("a last visit is in local time, marked as UTC", post("get_last"), "timestamp", later(hours=2)),
    Bug("an empty status is null", post("get_presence"), "status", swap("", None)),
    Bug("a card's name is garbled", post("get_vcard"), "content", mojibake),
    Bug("a company's name stays escaped as XML", post("get_vcard2"), "content", apply(html.escape)),
    Bug("a one-way subscription points the other way", post("get_roster"), "[].subscription", swap("to", "from")),
    Bug("a contact keeps its former group", post("get_roster"), "[].group", swap("Family", "Friends"), "edits_a"),
    Bug("private data loses its namespace", post("private_get"), "res", sub(" xmlns='urn:example:prefs'", "")),
    Bug("a group's members lose the last one", post("srg_get_members"), ":body", without_last),
    Bug(
        "a room that is gone answers 404, was 400",
        post("destroy_room"),
        ":status",
        swap(400, 404),
    ),
    Bug("a room for members only is open", post("get_room_options"), "members_only", to("false")),
    Bug("a found room's address lacks its service", post("muc_online_rooms_by_regex"), "[].jid", sub("@.*", "")),
    Bug("an affiliation has no reason", post("get_room_affiliations"), "[].reason", drop),
    Bug(
        "a subscription names the user in place of the room",
        post("get_user_subscriptions"),
        "[].roomjid",
        lambda address, answer: f"{json.loads(answer.sent)['user']}@{ROOMS}",
    ),
    Bug("a subscriber's address has the rooms' domain", post("get_subscribers"), "[]", sub(f"@{HOST}", f"@{ROOMS}")),
]
