"""Request Tracker's REST 2 API, with planted bugs."""

import html
import json
import os
import secrets
import subprocess
from base64 import b64decode, b64encode, encodebytes

from bugs import Bug, apply, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up
from servers import libraries, tool

PASSWORD = secrets.token_hex(12)
API = "/REST/2.0"
CONFIG = """Set($rtname, 'helpdesk'); Set($Organization, 'example.com'); Set($Timezone, 'Europe/Paris');
Set($WebDomain, '127.0.0.1'); Set($WebPort, {port});
Set($DatabaseType, 'SQLite'); Set($DatabaseName, '{folder}/rt.db');
Set($MailCommand, 'mbox'); Set($CorrespondAddress, 'help@example.com');
Set($LogToSyslog, undef); Set($LogToSTDERR, 'error'); Set($BcryptCost, 4); Set(@LexiconLanguages, 'en');
Set(%GnuPG, Enable => 0); Set(%SMIME, Enable => 0);
1;
"""
INSTALL = """use RT; RT->LoadConfig; RT->InitClasses; require RT::Handle;
RT->ConnectToDatabase; RT::Handle->InsertSchema($RT::Handle->dbh); RT->InitLogging;
RT::Handle->InsertInitialData; RT->Init; $RT::Handle->InsertData("$RT::EtcPath/initialdata", $ARGV[0]);
RT->Init; my $group = RT::Group->new(RT->SystemUser); $group->LoadSystemInternalGroup('Privileged');
$group->PrincipalObj->GrantRight(Right => $_, Object => RT->System) for qw(ShowTicket SeeQueue OwnTicket);
"""


def serve(host, new):
    usr = tool("request-tracker").parent
    paths = (usr / "share/request-tracker5/lib/RT/Generated.pm").read_text()  # RT's folders, fixed by the package
    for fixed in ("/usr/local/share", "/var/lib", "/var/cache", "/etc"):
        paths = paths.replace(f"'{fixed}/request-tracker5", f"'{host.folder}")
    for name in ("RT", "session_data"):
        (host.folder / name).mkdir()
    host.write("RT/Generated.pm", paths.replace("'/usr/share", f"'{usr}/share"))
    host.write("RT_SiteConfig.pm", CONFIG.format(port=host.port, folder=host.folder))
    modules = [host.folder, usr / "share/request-tracker5/lib", usr / "share/perl5", *usr.glob("lib/*/perl5/5*")]
    env = libraries("request-tracker") | {"PERL5LIB": os.pathsep.join(map(str, modules))}
    done = subprocess.run(["/usr/bin/perl", "-e", INSTALL, PASSWORD], env=env, capture_output=True, text=True)
    assert not done.returncode, done.stderr[-3000:]
    server = usr / "share/request-tracker5/libexec/rt-server"
    host.start("/usr/bin/perl", server, "--host", "127.0.0.1", "--port", host.port, "--max-workers", 1, **env)


def log_in(api, name="root", password=PASSWORD):
    api.session.auth = name, password


def create(api, kind, **fields):
    """Returns the path of what it made."""
    return f"{API}/{kind}/{api.post(f'{API}/{kind}', fields)['id']}"


def number(path):
    return path.rpartition("/")[2]


def queue(api, **fields):
    create(api, "queue", Name=(name := made_up("Support")), **fields)
    return name


def ticket(api, **fields):
    return create(api, "ticket", **{"Queue": "General", "Subject": made_up("Printer")} | fields)


def hire(api, **fields):
    name = made_up("agent")
    create(api, "user", Name=name, Password=PASSWORD, Privileged=1, EmailAddress=f"{name}@example.com", **fields)
    return name


def search(api, query, **options):
    return api.get(f"{API}/tickets", query=query, **options)


def test_authenticates(api):
    api.get(f"{API}/rt", fails=True)
    log_in(api, password="wrong")
    api.get(f"{API}/queues/all", fails=True)
    log_in(api)
    assert api.get(f"{API}/rt")["Version"]


def test_opens_a_ticket(api):
    log_in(api)
    fields = {"Requestor": "zoe@example.com", "Cc": ["marc@example.com", "anna@example.com"], "Priority": 50}
    path = ticket(api, Subject="Écran cassé", Content="It fell.", Due="2040-03-01 09:00:00", **fields)
    assert api.get(path)["Status"] == "new"


def test_validates_a_ticket(api):
    log_in(api)
    api.post(f"{API}/ticket", {"Subject": "No queue"}, fails=True)
    api.post(f"{API}/ticket", {"Queue": "Nowhere"}, fails=True)
    api.post(f"{API}/ticket", {"Queue": "General", "Status": "asleep"}, fails=True)
    api.get(f"{API}/ticket/9999", fails=True)


def test_updates_a_ticket(api):
    log_in(api)
    api.put(path := ticket(api), {"Subject": "Toner is low", "Priority": 80, "TimeEstimated": 90})
    api.put(path, {"Queue": queue(api)})
    assert api.get(path)["Subject"] == "Toner is low"


def test_resolves_a_ticket(api):
    log_in(api)
    path = ticket(api)
    for status in ("open", "asleep", "resolved"):
        api.put(path, {"Status": status})
    assert api.get(path)["Status"] == "resolved"


def test_refuses_a_stale_update(api):
    log_in(api)
    api.get(path := ticket(api))
    api.put(path, {"Priority": 10}, headers={"If-Match": api.last.headers["ETag"]})
    api.put(path, {"Priority": 20}, headers={"If-Match": '"1000"'}, fails=True)


def test_deletes_a_ticket(api):
    log_in(api)
    api.delete(path := ticket(api))
    assert api.get(path)["Status"] == "deleted"
    assert not search(api, f"id = {number(path)}")["items"]


def test_replies(api):
    log_in(api)
    path = ticket(api, Requestor="zoe@example.com")
    api.post(f"{path}/correspond", {"Content": "Is it plugged in?", "ContentType": "text/plain", "TimeTaken": 15})
    api.post(f"{path}/comment", {"Content": "Third time.", "ContentType": "text/plain", "TimeTaken": 5})
    api.post(f"{path}/comment", {"Content": "Of no type"}, fails=True)
    assert api.get(path)["Status"] == "open"


def test_keeps_a_history(api):
    log_in(api)
    api.put(path := ticket(api, Content="No paper."), {"Priority": 30})
    api.put(path, {"Status": "stalled"})
    history = api.get(f"{path}/history", fields="Type,Field,OldValue,NewValue,Created")["items"]
    assert api.get(f"{API}/transaction/{history[-1]['id']}")["Type"]


def test_attaches_a_file(api):
    log_in(api)
    file = {"FileName": "meter.csv", "FileType": "text/csv", "FileContent": b64encode(b"day,pages\n1,420\n").decode()}
    api.post(f"{(path := ticket(api))}/comment", {"Content": "See", "ContentType": "text/plain", "Attachments": [file]})
    found = api.get(f"{path}/attachments", fields="Filename,ContentType,ContentLength")["items"]
    assert api.get(f"{API}/attachment/{next(each['id'] for each in found if each['Filename'])}")["Content"]


def test_takes_a_ticket(api):
    log_in(api)
    path = ticket(api, Owner=hire(api))
    api.put(f"{path}/steal", {})
    assert api.get(path)["Owner"]["id"]
    api.put(f"{path}/untake", {})
    api.get(path)


def test_links_tickets(api):
    log_in(api)
    first, second = ticket(api), ticket(api)
    api.put(first, {"AddDependsOn": [number(second)]})
    api.put(first, {"Status": "resolved"})
    assert api.get(first)["Status"] == "new"
    api.get(second)


def test_searches_tickets(api):
    log_in(api)
    name = queue(api)
    for subject, priority in (("VPN is down", 100), ("New vpn key", 9), ("Lost badge", 50), ("Mouse", 20)):
        ticket(api, Queue=name, Subject=subject, Priority=priority)
    assert search(api, f"Queue = '{name}' AND Subject LIKE 'vpn'", fields="Subject")["items"]
    search(api, f"Queue = '{name}' AND Priority > 5", fields="Subject,Priority", orderby="Priority", order="DESC")
    search(api, "badge", simple=1, fields="Subject,Queue", **{"fields[Queue]": "Name"})
    search(api, "Colour = 'red'", fails=True)


def test_pages_tickets(api):
    log_in(api)
    name = queue(api)
    for _ in range(5):
        ticket(api, Queue=name)
    for page in (1, 2, 3):
        assert search(api, f"Queue = '{name}'", per_page=2, page=page, orderby="id", fields="Subject")["items"]


def test_works_in_bulk(api):
    log_in(api)
    made = api.post(f"{API}/tickets/bulk", [{"Queue": "General", "Subject": f"Laptop {n}"} for n in range(3)])
    assert api.put(f"{API}/tickets/bulk", [{"id": each["id"], "Status": "rejected"} for each in made])
    search(api, "Status = 'rejected'", fields="Status,Resolved")


def test_manages_a_queue(api):
    log_in(api)
    name = queue(api, Description="Second line", CorrespondAddress="level2@example.com")
    api.post(f"{API}/queue", {"Name": name}, fails=True)
    api.put(path := f"{API}/queue/{name}", {"SubjectTag": "L2"})
    assert api.get(path)["Name"] == name
    api.delete(path)
    assert api.get(f"{API}/queues/all", fields="Name,Disabled")["items"]


def test_manages_a_user(api):
    log_in(api)
    path = f"{API}/user/{(name := hire(api, RealName='Zoë Léger', Zip='06000'))}"
    api.put(path, {"City": "Nice", "Signature": "Zoë\nHelpdesk"})
    assert api.get(path)["City"] == "Nice"
    api.post(f"{API}/user", {"Name": made_up("twin"), "EmailAddress": f"{name}@example.com"}, fails=True)
    api.post(f"{API}/users", [{"field": "City", "value": "Nice"}], fields="Name,RealName")


def test_limits_an_agent(api):
    log_in(api)
    path, name = ticket(api), hire(api)
    log_in(api, name)
    api.get(path)
    api.put(path, {"Subject": "Mine"})
    api.post(f"{API}/queue", {"Name": made_up("Mine")}, fails=True)
    log_in(api)
    api.delete(f"{API}/user/{name}")
    log_in(api, name)
    api.get(path, fails=True)


def test_fills_a_group(api):
    log_in(api)
    path = create(api, "group", Name=made_up("Night"), Description="On call")
    users = [api.get(f"{API}/user/{hire(api)}")["id"] for _ in range(2)]
    api.put(f"{path}/members", users)
    assert len(api.get(f"{path}/members")["items"]) == 2
    api.delete(f"{path}/member/{users[0]}")
    api.get(path)
    api.get(f"{API}/user/{users[1]}/groups")


def test_defines_a_custom_field(api):
    log_in(api)
    path = create(api, "customfield", Name="Site", Type="Select", MaxValues=1, LookupType="RT::Queue-RT::Ticket")
    for order, name in enumerate(("Paris", "Lyon", "Nice")):
        value = api.post(f"{path}/value", {"Name": name, "SortOrder": order})["id"]
    api.put(f"{path}/value/{value}", {"Description": "By the sea"})
    assert len(api.get(f"{path}/values")["items"]) == 3
    api.get(path)
    api.delete(f"{path}/value/{value}")


def test_tracks_assets(api):
    log_in(api)
    create(api, "catalog", Name=(catalog := made_up("Laptops")))
    path = create(api, "asset", Name=(name := made_up("ThinkPad")), Catalog=catalog, Description='14" & dock')
    api.put(path, {"Status": "in-use", "HeldBy": hire(api)})
    assert api.get(path)["Status"] == "in-use"
    assert api.get(f"{API}/assets", query=json.dumps([{"field": "Name", "value": name}]))["items"]


def test_writes_an_article(api):
    log_in(api)
    path = create(api, "article", Name=(name := made_up("Reset")), Class="General", Summary="How to reset a badge")
    api.post(f"{API}/article", {"Name": name, "Class": "General"}, fails=True)
    api.put(path, {"Summary": "Ask at the desk"})
    assert api.get(path)["Summary"]
    api.get(f"{path}/history", fields="Type,Field")


def test_searches_transactions(api):
    log_in(api)
    api.put(path := ticket(api), {"Status": "open"})
    query = f"TicketId = {number(path)} AND Type = 'Status'"
    assert api.get(f"{API}/transactions", query=query, fields="Creator,OldValue,NewValue")["items"]


TICKET, TICKETS = f"{API}/ticket/{{id}}", f"{API}/tickets"
BUGS = [
    Bug("a subject is garbled", f"GET {TICKET}", "Subject", mojibake, "opens_a_ticket"),
    Bug("a due date is read as local time", f"GET {TICKET}", "Due", later(hours=-1), "opens_a_ticket"),
    Bug("only the first Cc is kept", f"GET {TICKET}", "Cc", without_last, "opens_a_ticket"),
    Bug("a missing ticket answers 403", f"GET {TICKET}", ":status", swap(404, 403), "validates_a_ticket"),
    Bug(
        "a new ticket's Location lacks the API's prefix",
        f"POST {API}/ticket",
        ":header.location",
        sub(API, ""),
        "updates_a_ticket",
    ),
    Bug(
        "a resolved ticket has no time of resolution",
        f"GET {TICKET}",
        "Resolved",
        to("1970-01-01T00:00:00Z"),
        "resolves_a_ticket",
    ),
    Bug("time worked is the last entry, not the sum", f"GET {TICKET}", "TimeWorked", swap("20", "5"), "test_replies"),
    Bug("a history is newest first", f"GET {TICKET}/history", "items", reverse, kind="order_changed"),
    Bug(
        "an attachment's lines end in CRLF",
        f"GET {API}/attachment/{{id}}",
        "Content",
        apply(lambda text: encodebytes(b64decode(text).replace(b"\n", b"\r\n")).decode()),
    ),
    Bug(
        "a theft's message names the wrong former owner",
        f"PUT {TICKET}/steal",
        "[]",
        sub(r"agent-\w+", "Nobody"),
    ),
    Bug(
        "a dependency shows from one side only",
        f"GET {TICKET}",
        "_hyperlinks",
        apply(lambda links: [link for link in links if link["ref"] != "depended-on-by"]),
        "links_tickets",
    ),
    Bug(
        "priorities sort as text",
        f"GET {TICKETS}",
        "items",
        if_sent("orderby=Priority", apply(lambda rows: sorted(rows, key=lambda row: str(row["Priority"]))[::-1])),
        "searches_tickets",
        kind="order_changed",
    ),
    Bug(
        "the link to the next page forgets the query",
        f"GET {TICKETS}",
        "next_page",
        sub(r"query=[^&]*&?", ""),
        "pages_tickets",
    ),
    Bug("a bulk update reports one ticket too few", f"PUT {TICKETS}/bulk", ":body", without_last),
    Bug("a queue's subject tag is not kept", f"GET {API}/queue/{{id}}", "SubjectTag", to("")),
    Bug("a postcode loses its leading zero", f"GET {API}/user/{{id}}", "Zip", sub("^0", ""), "manages_a_user"),
    Bug(
        "a user's total of groups counts one that is not listed",
        f"GET {API}/user/{{id}}/groups",
        "total",
        swap(1, 2),
    ),
    Bug(
        "a field's choices are sorted by name",
        f"GET {API}/customfield/{{id}}",
        "Values",
        apply(sorted),
        kind="order_changed",
    ),
    Bug("an asset's description is escaped as HTML", f"GET {API}/asset/{{id}}", "Description", apply(html.escape)),
    Bug(
        "a change is credited to the system, not to its author",
        f"GET {API}/transactions",
        "items[].Creator.id",
        swap("root", "RT_System"),
    ),
]
