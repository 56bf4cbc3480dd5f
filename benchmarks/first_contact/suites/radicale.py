"""Radicale, a CalDAV and CardDAV server that answers in XML, with planted bugs."""

import re
import secrets
import uuid
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime

from bugs import Bug, sub, swap
from client import made_up
from servers import tool

USERS = {}
SPACES = 'xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav" xmlns:R="urn:ietf:params:xml:ns:carddav"'
SPACES += ' xmlns:S="http://calendarserver.org/ns/" xmlns:I="http://apple.com/ns/ical/"'


def serve(host, new):
    USERS.clear()
    USERS.update({made_up(name): secrets.token_hex(8) for name in ("ana", "ben")})
    users = host.write("users", "".join(f"{name}:{password}\n" for name, password in USERS.items()))
    command = [tool("radicale") / "radicale", "--config", "", "--hosts", host.address, "--auth-type=htpasswd"]
    command += [f"--auth-htpasswd-filename={users}", "--auth-htpasswd-encryption=plain", "--auth-delay=0"]
    host.start(*command, f"--storage-filesystem-folder={host.folder}/data")


def log_in(api, who=0):
    api.session.auth = list(USERS.items())[who]
    return f"/{api.session.auth[0]}/"


def dav(api, method, path, root, inner, depth="0", fails=False):
    headers = {"Depth": depth, "Content-Type": "application/xml; charset=utf-8"}
    return api.call(method, path, data=f"<{root} {SPACES}>{inner}</{root}>".encode(), headers=headers, fails=fails)


def find(api, path, *names, depth="0", fails=False):
    return dav(
        api, "PROPFIND", path, "propfind", f"<prop>{''.join(f'<{name}/>' for name in names)}</prop>", depth, fails
    )


def calendar(api, name="Work"):
    path = f"{log_in(api)}{uuid.uuid4()}/"
    props = f"<displayname>{name}</displayname><I:calendar-color>#3366ccff</I:calendar-color>"
    dav(api, "MKCALENDAR", path, "C:mkcalendar", f"<set><prop>{props}</prop></set>")
    return path


def save(api, path, kind, lines, fails=False, **headers):
    text = "".join(f"{line}\r\n" for line in lines)
    api.put(path, data=text.encode(), headers={"Content-Type": f"text/{kind}; charset=utf-8", **headers}, fails=fails)
    return path


def event(api, folder, title, day=14, *more, key=None, part="VEVENT", **options):
    key = key or str(uuid.uuid4())
    lines = [f"UID:{key}", f"DTSTAMP:{datetime.now(UTC):%Y%m%dT%H%M%SZ}", f"DTSTART:204003{day}T090000Z"]
    lines = [f"BEGIN:{part}", *lines, "DURATION:PT1H", f"SUMMARY:{title}", *more, f"END:{part}"]
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Planner//EN", *lines, "END:VCALENDAR"]
    return save(api, f"{folder}{key}.ics", "calendar", lines, **options)


def query(api, folder, condition="", part="VEVENT", data="<C:calendar-data/>"):
    wanted = f'<C:comp-filter name="VCALENDAR"><C:comp-filter name="{part}">{condition}</C:comp-filter></C:comp-filter>'
    return dav(
        api, "REPORT", folder, "C:calendar-query", f"<prop><getetag/>{data}</prop><C:filter>{wanted}</C:filter>", "1"
    )


def sync(api, folder, token="", fails=False):
    inner = f"<sync-token>{token}</sync-token><sync-level>1</sync-level><prop><getetag/></prop>"
    return dav(api, "REPORT", folder, "sync-collection", inner, fails=fails)


def address_book(api):
    path = f"{log_in(api)}{made_up('contacts')}/"
    dav(
        api,
        "MKCOL",
        path,
        "mkcol",
        "<set><prop><resourcetype><collection/><R:addressbook/></resourcetype></prop></set>",
    )
    for name, phone in (("Zoë Müller", "+49 30 0123456"), ("Li Wei", "+86 10 5550100")):
        lines = [
            "BEGIN:VCARD",
            "VERSION:3.0",
            f"UID:{uuid.uuid4()}",
            f"FN:{name}",
            f"N:{name};;;;",
            f"TEL:{phone}",
            "END:VCARD",
        ]
        card = save(api, f"{path}{uuid.uuid4()}.vcf", "vcard", lines)
    return path, card


def test_discovers_the_account(api):
    find(api, "/", "current-user-principal", fails=True)
    home = log_in(api)
    api.get("/.well-known/caldav")
    assert "href" in find(api, "/", "current-user-principal")
    find(api, home, "C:calendar-home-set", "R:addressbook-home-set")
    api.call("OPTIONS", home)


def test_creates_a_calendar(api):
    path = calendar(api, "Café &amp; Co")
    find(api, path, "displayname", "I:calendar-color", "resourcetype", "owner", "S:getctag", "quota-used-bytes")
    find(api, path, "current-user-privilege-set", "C:supported-calendar-component-set")
    dav(api, "MKCALENDAR", path, "C:mkcalendar", "", fails=True)


def test_renames_a_calendar(api):
    path = calendar(api)
    dav(api, "PROPPATCH", path, "propertyupdate", "<set><prop><displayname>Office</displayname></prop></set>")
    find(api, path, "displayname")
    find(api, log_in(api), "displayname", "resourcetype", depth="1")


def test_saves_an_event(api):
    path = event(api, calendar(api), "Stand-up", 14, "LOCATION:Room 4")
    api.get(path)
    find(api, path, "getetag", "getlastmodified", "getcontentlength", "getcontenttype")
    api.delete(path)
    api.get(path, fails=True)


def test_refuses_a_stale_edit(api):
    folder, key = calendar(api), str(uuid.uuid4())
    event(api, folder, "Review", key=key)
    seen = {"If-Match": api.last.headers["ETag"]}
    event(api, folder, "Review, moved", 15, key=key, **seen)
    event(api, folder, "Review, late", 16, key=key, fails=True, **seen)
    query(api, folder)


def test_finds_events_in_a_week(api):
    folder = calendar(api)
    for title, day in (("Dentist", 10), ("Lunch", 13), ("Flight", 15), ("Party", 24)):
        event(api, folder, title, day)
    query(api, folder, '<C:time-range start="20400312T000000Z" end="20400319T000000Z"/>')
    query(api, folder, '<C:prop-filter name="SUMMARY"><C:text-match>party</C:text-match></C:prop-filter>')
    find(api, folder, "getetag", depth="1")


def test_expands_a_series(api):
    event(api, folder := calendar(api), "Yoga", 12, "RRULE:FREQ=WEEKLY;COUNT=3")
    month = 'start="20400301T000000Z" end="20400401T000000Z"'
    query(api, folder, f"<C:time-range {month}/>", data=f"<C:calendar-data><C:expand {month}/></C:calendar-data>")


def test_keeps_tasks_apart(api):
    event(api, folder := calendar(api), "Taxes", 20, "PRIORITY:1", part="VTODO")
    event(api, folder, "Call")
    query(api, folder, part="VTODO")


def test_syncs_changes(api):
    old = event(api, folder := calendar(api), "Old")
    token = re.search("<sync-token>(.*?)<", sync(api, folder))[1]
    event(api, folder, "New")
    api.delete(old)
    sync(api, folder, token)
    sync(api, folder, "unknown", fails=True)


def test_moves_an_event(api):
    source, target = calendar(api), calendar(api, "Home")
    path = event(api, source, "Plumber")
    api.call("MOVE", path, headers={"Destination": api.url + path.replace(source, target)})
    find(api, target, "getetag", depth="1")
    find(api, path, "getetag", fails=True)


def test_refuses_bad_events(api):
    folder, key = calendar(api), str(uuid.uuid4())
    save(api, f"{folder}broken.ics", "calendar", ["BEGIN:VCALENDAR"], fails=True)
    event(api, folder, "First", key=key)
    event(api, f"{folder}copy-", "Second", key=key, fails=True)
    event(api, f"{log_in(api)}unknown/", "Lost", fails=True)


def test_searches_contacts(api):
    path, _ = address_book(api)
    wanted = '<R:filter><R:prop-filter name="FN"><R:text-match>müller</R:text-match></R:prop-filter></R:filter>'
    dav(api, "REPORT", path, "R:addressbook-query", f"<prop><getetag/><R:address-data/></prop>{wanted}", "1")


def test_fetches_contacts(api):
    path, card = address_book(api)
    dav(api, "REPORT", path, "R:addressbook-multiget", f"<prop><R:address-data/></prop><href>{card}</href>")
    api.delete(path)


def test_keeps_calendars_private(api):
    path = event(api, folder := calendar(api), "Doctor")
    find(api, log_in(api, 1), "displayname", depth="1")
    find(api, folder, "displayname", fails=True)
    api.delete(path, fails=True)


def without(word):
    """Loses the row that holds the word."""
    return sub(f"(?s)<response>(?:(?!</response>).)*{word}.*?</response>", "")


def a_day_earlier(time):
    return format_datetime(parsedate_to_datetime(time[0]) - timedelta(days=1), usegmt=True)


def same_token(text, answer):
    sent = re.search("<sync-token>http.*?<", answer.sent)
    return re.sub("<sync-token>.*?<", sent[0], text) if sent else text


FOLDER, ITEM = "/{id}/{id}/", "/{id}/{id}/{id}"
ROW = "multistatus.response"
PROP = f"{ROW}.propstat.prop"
EVENT, CARD = f'{PROP}["C:calendar-data"]', f'{PROP}["CR:address-data"]'
BUGS = [
    Bug("discovery redirects elsewhere", "GET /.well-known/caldav", ":header.location", swap("/", "/dav/")),
    Bug(
        "the principal is another user",
        "PROPFIND /",
        f"{PROP}.current-user-principal",
        sub(r"ana-\w+", lambda name: list(USERS)[1]),
    ),
    Bug("a name is escaped twice", f"PROPFIND {FOLDER}", f"{PROP}.displayname", sub("&amp;", "&amp;amp;"), "creates"),
    Bug(
        "a colour loses its opacity", f"PROPFIND {FOLDER}", f'{PROP}["ICAL:calendar-color"]', sub("3366ccff", "3366cc")
    ),
    Bug(
        "a privilege is lost",
        f"PROPFIND {FOLDER}",
        f"{PROP}.current-user-privilege-set",
        sub("<privilege><write-content /></privilege>", ""),
    ),
    Bug("making a calendar twice answers 405", f"MKCALENDAR {FOLDER}", ":status", swap(409, 405)),
    Bug(
        "a renamed calendar keeps its name",
        f"PROPFIND {FOLDER}",
        f"{PROP}.displayname",
        sub("Office", "Work"),
        "renames",
    ),
    Bug(
        "an event was last modified a day earlier",
        f"PROPFIND {ITEM}",
        f"{PROP}.getlastmodified",
        sub(r"\w{3}, \d\d .*? GMT", a_day_earlier),
    ),
    Bug("a length counts line ends once", f"PROPFIND {ITEM}", f"{PROP}.getcontentlength", sub(">238<", ">226<")),
    Bug("a stale edit answers 409", f"PUT {ITEM}", ":status", swap(412, 409)),
    Bug("a moved event keeps its day", f"REPORT {FOLDER}", EVENT, sub("20400315", "20400314"), "stale"),
    Bug("a week loses an event", f"REPORT {FOLDER}", ROW, without("Flight"), "week"),
    Bug(
        "the last of a series starts an hour late",
        f"REPORT {FOLDER}",
        EVENT,
        sub("DTSTART:20400326T09", "DTSTART:20400326T10"),
        "series",
    ),
    Bug("a task loses its priority", f"REPORT {FOLDER}", EVENT, sub(r"PRIORITY:1\s+", ""), "tasks"),
    Bug("a sync leaves out a deletion", f"REPORT {FOLDER}", ROW, without("404 Not Found"), "syncs"),
    Bug("a sync's token does not advance", f"REPORT {FOLDER}", "multistatus.sync-token", same_token, "syncs"),
    Bug(
        "a moved event is listed under a new name",
        f"PROPFIND {FOLDER}",
        f"{ROW}.href",
        sub(r"[\w-]+(?=\.ics)", lambda name: str(uuid.uuid4())),
        "moves",
    ),
    Bug("a name loses its accents", f"REPORT {FOLDER}", CARD, sub("Zoë Müller", "Zoe Muller"), "searches"),
    Bug("a phone number loses its plus", f"REPORT {FOLDER}", CARD, sub(r"TEL:\+", "TEL:"), "fetches"),
    Bug("a stranger's calendar answers 404", f"PROPFIND {FOLDER}", ":status", swap(403, 404)),
]
