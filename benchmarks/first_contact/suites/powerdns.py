"""PowerDNS, an authoritative name server: on SQLite, then on LMDB."""

import secrets
import sqlite3
from contextlib import closing

from client import made_up
from servers import free_port, libraries, tool

KEY = secrets.token_hex(16)
SERVER = "/api/v1/servers/localhost"
ZONES = f"{SERVER}/zones"
SETTINGS = """module-dir={modules}
socket-dir={folder}
local-address=127.0.0.1
local-port={dns}
webserver-address=127.0.0.1
webserver-port={port}
api=yes
api-key={key}
security-poll-suffix=
disable-syslog=yes
default-soa-content=ns1.example.net. hostmaster.@ 0 10800 3600 604800 3600
"""


def serve(host, new):
    usr, database = tool("powerdns").parent, host.folder / "zones"
    if new:
        backend = f"launch=lmdb\nlmdb-filename={database}\n"
    else:
        backend = f"launch=gsqlite3\ngsqlite3-database={database}\ngsqlite3-dnssec=yes\n"
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript((usr / "share/pdns-backend-sqlite3/schema/schema.sqlite3.sql").read_text())
    modules = next(usr.glob("lib/*/pdns"))
    settings = SETTINGS.format(modules=modules, folder=host.folder, dns=free_port(), port=host.port, key=KEY)
    host.write("pdns.conf", settings + backend)
    host.start(usr / "sbin/pdns_server", f"--config-dir={host.folder}", **libraries("powerdns"))


def log_in(api):
    api.headers["X-API-Key"] = KEY


def wish(name=None, **fields):
    name = name or f"{made_up('shop')}.example."
    return {"name": name, "kind": "Native", "nameservers": ["ns1.example.net.", "ns2.example.net."]} | fields


def zone(api, name=None, **fields):
    """Creates a zone, and returns its name and its path."""
    log_in(api)
    created = api.post(ZONES, wish(name, **fields))
    return created["name"], created["url"]


def rrset(name, kind, *contents, **fields):
    records = [{"content": content, "disabled": False} for content in contents]
    return {"name": name, "type": kind, "ttl": 300, "changetype": "REPLACE", "records": records} | fields


def change(api, path, *rrsets, fails=False):
    api.patch(path, {"rrsets": rrsets}, fails=fails)


def held(api, path, kind):
    return [one["content"] for rows in api.get(path)["rrsets"] if rows["type"] == kind for one in rows["records"]]


def test_needs_a_key(api):
    api.get(ZONES, fails=True)
    api.get(ZONES, headers={"X-API-Key": "wrong"}, fails=True)
    log_in(api)
    api.get("/api/v1/servers")
    assert api.get(SERVER)["daemon_type"] == "authoritative"
    api.get("/api/v1/servers/elsewhere", fails=True)


def test_lists_zones(api):
    for name in ("shop.example.", "blog.example.", "eu.shop.example.", "archive.test."):
        zone(api, name, account="web")
    assert len(api.get(ZONES)) == 4
    api.get(ZONES, dnssec="false")
    assert len(api.get(ZONES, zone="blog.example.")) == 1
    assert not api.get(ZONES, zone="missing.example.")


def test_manages_a_zone(api):
    _, path = zone(api, account="billing")
    api.put(path, {"kind": "Master", "account": "Équipe réseau", "soa_edit": "INCEPTION-INCREMENT"})
    assert api.get(path, rrsets="false")["kind"] == "Master"
    api.delete(path)
    api.get(path, fails=True)
    api.delete(path, fails=True)


def test_validates_a_zone(api):
    name, _ = zone(api)
    api.post(ZONES, wish(name), fails=True)
    api.post(ZONES, wish("no-final-dot.example"), fails=True)
    api.post(ZONES, wish("bad name.example."), fails=True)
    api.post(ZONES, wish(nameservers=["ns1"]), fails=True)
    api.post(ZONES, {"kind": "Native"}, fails=True)
    api.post(ZONES, data="{", fails=True)


def test_creates_a_zone_with_records(api):
    name = f"{made_up('shop')}.example."
    rrsets = [rrset(name, "A", "192.0.2.10"), rrset(f"www.{name}", "CNAME", name)]
    _, path = zone(api, name, rrsets=[*rrsets, rrset(name, "AAAA", "2001:db8::10")])
    assert held(api, path, "CNAME") == [name]


def test_replaces_records(api):
    name, path = zone(api)
    change(api, path, rrset(f"www.{name}", "A", "192.0.2.30", "192.0.2.4", "192.0.2.100"))
    assert len(held(api, path, "A")) == 3
    change(api, path, rrset(f"www.{name}", "A", "192.0.2.7", ttl=60))
    assert held(api, path, "A") == ["192.0.2.7"]
    change(api, path, rrset(f"www.{name}", "A", changetype="DELETE"))
    assert not held(api, path, "A")


def test_validates_records(api):
    name, path = zone(api)
    change(api, path, rrset(www := f"www.{name}", "A", "192.0.2.1"))
    change(api, path, rrset(www, "A", "192.0.2.300"), fails=True)
    change(api, path, rrset(www, "A", "192.0.2.2", "192.0.2.2"), fails=True)
    change(api, path, rrset(www, "CNAME", name), fails=True)
    change(api, path, rrset(www, "SHOE", "42"), fails=True)
    change(api, path, rrset("www.elsewhere.example.", "A", "192.0.2.1"), fails=True)


def test_applies_all_of_a_change_or_nothing(api):
    name, path = zone(api)
    change(api, path, rrset(f"a.{name}", "A", "192.0.2.1"), rrset(f"b.{name}", "MX", "soon"), fails=True)
    assert not held(api, path, "A")


def test_sets_up_mail(api):
    name, path = zone(api)
    change(
        api,
        path,
        rrset(name, "MX", "20 Backup.Example.NET.", "10 mx.example.net."),
        rrset(name, "TXT", '"v=spf1 mx -all"'),
        rrset(f"_dmarc.{name}", "TXT", '"v=DMARC1; p=reject"'),
        rrset(f"mail._domainkey.{name}", "TXT", f'"v=DKIM1; p={"MIIB" * 50}" "{"AQAB" * 40}"'),
        rrset(f"_submission._tcp.{name}", "SRV", "0 1 587 mx.example.net."),
    )
    assert len(held(api, path, "TXT")) == 3


def test_takes_unusual_names(api):
    name, path = zone(api)
    change(api, path, *(rrset(f"{host}.{name}", "A", "192.0.2.1") for host in ("*", "API", "xn--t-9fab")))
    change(api, path, rrset(name, "CAA", '0 issue "ca.example.net"'), rrset(f"v6.{name}", "AAAA", "2001:DB8:0:0::1"))
    assert len(held(api, path, "A")) == 3


def test_disables_a_record(api):
    name, path = zone(api)
    records = [{"content": "192.0.2.1", "disabled": True}, {"content": "192.0.2.2", "disabled": False}]
    change(api, path, rrset(f"www.{name}", "A", records=records))
    assert len(held(api, path, "A")) == 2
    api.get(path, rrset_name=f"www.{name}", rrset_type="A")


def test_comments_on_records(api):
    name, path = zone(api)
    note = {"content": "Moved for OPS-7", "account": "zoe", "modified_at": 1700000000}
    change(api, path, rrset(f"www.{name}", "A", "192.0.2.1", comments=[note]), fails=None)
    api.get(path)


def test_raises_the_serial(api):
    name, path = zone(api, soa_edit_api="INCREASE")
    before = api.get(path, rrsets="false")["serial"]
    change(api, path, rrset(f"www.{name}", "A", "192.0.2.1"))
    assert api.get(path, rrsets="false")["serial"] > before
    api.get(ZONES, zone=name)


def test_imports_and_exports_a_zone(api):
    name = f"{made_up('legacy')}.example."
    lines = ["@ 3600 IN SOA ns1 admin 2024010101 7200 900 1209600 300", "@ 3600 IN NS ns1", "ns1 3600 IN A 192.0.2.53"]
    lines += ["www 300 IN CNAME @", "@ 300 IN MX 10 mail", "mail 300 IN A 192.0.2.25"]
    _, path = zone(api, name, nameservers=[], soa_edit_api="", zone="\n".join([f"$ORIGIN {name}", *lines, ""]))
    assert "192.0.2.25" in api.get(f"{path}/export")
    api.post(ZONES, wish(zone="www IN A nowhere\n"), fails=True)


def test_keeps_a_reverse_zone(api):
    name, path = zone(api, "2.0.192.in-addr.arpa.")
    change(api, path, *(rrset(f"{host}.{name}", "PTR", f"host{host}.example.net.") for host in (2, 10, 1)))
    assert len(held(api, path, "PTR")) == 3
    api.delete(path)


def test_keeps_a_secondary_zone(api):
    _, path = zone(api, kind="Slave", nameservers=[], masters=["192.0.2.53", "192.0.2.54:5300"])
    api.put(path, {"masters": ["192.0.2.55"]})
    assert api.get(path)["masters"] == ["192.0.2.55"]
    api.delete(path)


def test_searches(api):
    name, path = zone(api)
    change(api, path, rrset(f"www.{name}", "A", "192.0.2.77"), rrset(f"cdn.{name}", "CNAME", f"www.{name}"))
    api.get(search := f"{SERVER}/search-data", q=f"*{name[:-1]}", max=20)
    api.get(search, q="192.0.2.77", object_type="record")
    api.get(search, q=name[:-1], object_type="zone")
    api.get(search, fails=True)


def test_manages_metadata(api):
    _, path = zone(api)
    api.post(metadata := f"{path}/metadata", {"kind": "ALLOW-AXFR-FROM", "metadata": ["192.0.2.0/24", "AUTO-NS"]})
    api.put(f"{metadata}/X-OWNER", {"metadata": ["web", "ops", "billing"]})
    api.post(metadata, {"kind": "SHOE-SIZE", "metadata": ["42"]}, fails=True)
    api.get(metadata)
    api.delete(f"{metadata}/ALLOW-AXFR-FROM")
    assert not api.get(f"{metadata}/ALLOW-AXFR-FROM")["metadata"]


def test_signs_a_zone(api):
    name, path = zone(api, dnssec=True, nsec3param="1 0 0 -", api_rectify=True)
    change(api, path, rrset(f"db.eu.{name}", "A", "192.0.2.1"))
    api.put(f"{path}/rectify")
    assert api.get(path)["dnssec"]
    assert len(api.get(f"{path}/cryptokeys")) == 1
    api.put(path, {"dnssec": False, "nsec3param": ""})
    api.get(path, rrsets="false")


def test_rolls_a_key(api):
    _, path = zone(api)
    key = {"keytype": "ksk", "algorithm": "ECDSAP256SHA256"}
    old, new = (api.post(f"{path}/cryptokeys", key | {"active": active})["id"] for active in (True, False))
    api.post(f"{path}/cryptokeys", key | {"keytype": "skeleton", "active": True}, fails=True)
    api.put(f"{path}/cryptokeys/{new}", {"active": True, "published": True})
    api.delete(f"{path}/cryptokeys/{old}")
    assert [one["id"] for one in api.get(f"{path}/cryptokeys")] == [new]
    api.get(f"{path}/cryptokeys/{old}", fails=True)


def test_manages_a_transfer_key(api):
    log_in(api)
    key = api.post(keys := f"{SERVER}/tsigkeys", fields := {"name": made_up("transfer"), "algorithm": "hmac-sha256"})
    api.post(keys, fields, fails=True)
    api.post(keys, {"name": made_up("weak"), "algorithm": "rot13"}, fails=True)
    zone(api, kind="Master", master_tsig_key_ids=[key["id"]])
    api.put(path := f"{keys}/{key['id']}", {"key": "c2Vjb25kIHRocm93YXdheSBrZXk="})
    api.get(path)
    api.get(keys)
    api.delete(path)
    api.get(path, fails=None)


def test_manages_an_autoprimary(api):
    log_in(api)
    primary = {"ip": "192.0.2.53", "nameserver": "ns1.example.net", "account": "ops"}
    api.post(path := f"{SERVER}/autoprimaries", primary, fails=None)
    api.get(path, fails=None)
    api.delete(f"{path}/192.0.2.53/ns1.example.net", fails=None)


def test_looks_after_the_server(api):
    name, _ = zone(api)
    api.put(f"{SERVER}/cache/flush", domain=name)
    api.put(f"{SERVER}/cache/flush", domain="no-final-dot", fails=True)
    api.get(f"{SERVER}/statistics", statistic="uptime")
    api.get(f"{SERVER}/statistics", statistic="shoe-size", fails=True)
