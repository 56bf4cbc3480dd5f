"""Vault, a store of secrets, with planted bugs."""

import hashlib
import json
import secrets
import uuid
from base64 import b64decode, b64encode

from bugs import Bug, apply, if_sent, later, sub, swap, to, without_last
from client import Client, made_up, poll
from servers import tool

ROOT = {}
READER = 'path "secret/data/shared/*" { capabilities = ["read", "list"] }'


def serve(host, new):
    ROOT["X-Vault-Token"] = token = secrets.token_hex(16)
    options = [f"-dev-listen-address={host.address}", f"-dev-root-token-id={token}", "-dev-no-store-token"]
    settings = host.write("settings.hcl", "disable_clustering = true")
    host.start(tool("vault") / "vault", "server", "-dev", f"-config={settings}", *options)
    # It listens before it has unsealed itself and mounted its store.
    api = Client(host.url, "", [])
    poll(lambda: api.get("/v1/secret/config", headers=ROOT, fails=None), lambda _: api.last.status == 200)


def mount(api, kind, **settings):
    api.headers.update(ROOT)
    api.post(f"/v1/sys/mounts/{kind}", {"type": kind, **settings})


def write(api, name, fails=False, options=None, **values):
    return api.post(f"/v1/secret/data/{name}", {"data": values, "options": options or {}}, fails=fails)


def as_user(login):
    return {"X-Vault-Token": login["auth"]["client_token"]}


def test_logs_in_with_a_password(api):
    api.get("/v1/sys/health")
    api.headers.update(ROOT)
    api.post("/v1/sys/auth/userpass", {"type": "userpass", "description": "Staff"})
    name, password = made_up("dev"), secrets.token_urlsafe(12)
    api.post(f"/v1/auth/userpass/users/{name}", {"password": password, "token_policies": ["web"], "token_ttl": "8h"})
    api.get(f"/v1/auth/userpass/users/{name}")
    del api.headers["X-Vault-Token"]
    api.post(f"/v1/auth/userpass/login/{name}", {"password": "wrong"}, fails=True)
    api.headers.update(as_user(api.post(f"/v1/auth/userpass/login/{name}", {"password": password})))
    api.get("/v1/auth/token/lookup-self")
    api.post("/v1/auth/token/revoke-self")
    api.get("/v1/auth/token/lookup-self", fails=True)


def test_logs_in_a_service(api):
    api.headers.update(ROOT)
    api.post("/v1/sys/auth/approle", {"type": "approle"})
    role = f"/v1/auth/approle/role/{made_up('worker')}"
    api.post(role, {"token_policies": ["jobs"], "token_ttl": "20m", "secret_id_num_uses": 1, "secret_id_ttl": "1h"})
    api.get(role)
    login = {"role_id": api.get(f"{role}/role-id")["data"]["role_id"]}
    login["secret_id"] = api.post(f"{role}/secret-id")["data"]["secret_id"]
    api.post(f"{role}/secret-id/lookup", {"secret_id": login["secret_id"]})
    api.post("/v1/auth/approle/login", login)
    api.post("/v1/auth/approle/login", login, fails=True)


def test_versions_a_secret(api):
    api.headers.update(ROOT)
    name = made_up("database")
    write(api, name, user="shop", password=secrets.token_urlsafe(12), port=5432, schema="007")
    write(api, name, user="shop", password=secrets.token_urlsafe(12), port=6432, schema="007", options={"cas": 1})
    write(api, name, user="late", options={"cas": 1}, fails=True)
    assert api.get(f"/v1/secret/data/{name}")["data"]["data"]["user"] == "shop"
    api.get(f"/v1/secret/data/{name}", version=1)
    patch = {"data": {"pool": {"min": 0, "max": 20}, "port": None}}
    api.patch(f"/v1/secret/data/{name}", patch, headers={"Content-Type": "application/merge-patch+json"})
    api.get(f"/v1/secret/subkeys/{name}")


def test_deletes_and_restores(api):
    api.headers.update(ROOT)
    write(api, name := made_up("mail"), key=secrets.token_hex(16))
    api.post(f"/v1/secret/metadata/{name}", {"max_versions": 5, "custom_metadata": {"owner": "Zoë", "team": "R&D"}})
    api.delete(f"/v1/secret/data/{name}")
    api.get(f"/v1/secret/data/{name}", fails=True)
    api.post(f"/v1/secret/undelete/{name}", {"versions": [1]})
    api.get(f"/v1/secret/data/{name}")
    api.put(f"/v1/secret/destroy/{name}", {"versions": [1]})
    api.get(f"/v1/secret/metadata/{name}")


def test_lists_a_folder(api):
    api.headers.update(ROOT)
    team = made_up("team")
    for name in ("stripe", "Sentry", "staging/redis"):
        write(api, f"{team}/{name}", token=secrets.token_hex(8))
    api.get(f"/v1/secret/metadata/{team}", list="true")
    api.get("/v1/secret/metadata/nobody", list="true", fails=True)


def test_enforces_a_policy(api):
    api.headers.update(ROOT)
    api.put(f"/v1/sys/policies/acl/{(name := made_up('reader'))}", {"policy": READER})
    api.put("/v1/sys/policies/acl/broken", {"policy": 'path "x" { capabilities = ["fly"] }'}, fails=True)
    api.get(f"/v1/sys/policies/acl/{name}")
    write(api, "shared/wifi", network="Guests")
    api.headers.update(as_user(api.post("/v1/auth/token/create", {"policies": [name]})))
    api.post("/v1/sys/capabilities-self", {"paths": ["secret/data/shared/wifi", "sys/mounts"]})
    api.get("/v1/secret/data/shared/wifi")
    write(api, "shared/wifi", network="Mine", fails=True)


def test_renews_a_token(api):
    api.headers.update(ROOT)
    asked = {"policies": ["web"], "ttl": "1h", "display_name": "deploy", "meta": {"build": made_up("ci")}}
    token = api.post("/v1/auth/token/create", asked)["auth"]
    api.post("/v1/auth/token/lookup-accessor", {"accessor": token["accessor"]})
    api.post("/v1/auth/token/renew", {"token": token["client_token"], "increment": "2h"})
    api.post("/v1/auth/token/revoke-accessor", {"accessor": token["accessor"]})
    api.post("/v1/auth/token/lookup-accessor", {"accessor": token["accessor"]}, fails=True)


def test_expires_a_token(api):
    api.headers.update(ROOT)
    user = as_user(api.post("/v1/auth/token/create", {"policies": ["default"], "ttl": "2s"}))
    poll(lambda: api.get("/v1/auth/token/lookup-self", headers=user, fails=None), lambda body: "errors" in body, 0.7)


def test_wraps_a_secret(api):
    api.headers.update(ROOT)
    wrapped = api.post("/v1/sys/wrapping/wrap", {"pin": secrets.token_hex(6)}, headers={"X-Vault-Wrap-TTL": "5m"})
    token = {"token": wrapped["wrap_info"]["token"]}
    api.post("/v1/sys/wrapping/lookup", token)
    api.post("/v1/sys/wrapping/unwrap", token)
    api.post("/v1/sys/wrapping/unwrap", token, fails=True)


def test_encrypts_and_rotates(api):
    mount(api, "transit")
    api.post("/v1/transit/keys/cards", {"auto_rotate_period": "720h"})
    plain = b64encode(b"order 1042").decode()
    sealed = {"ciphertext": api.post("/v1/transit/encrypt/cards", {"plaintext": plain})["data"]["ciphertext"]}
    api.post("/v1/transit/keys/cards/rotate")
    api.post("/v1/transit/rewrap/cards", sealed)
    assert b64decode(api.post("/v1/transit/decrypt/cards", sealed)["data"]["plaintext"]) == b"order 1042"
    api.post("/v1/transit/hash/sha2-256", {"input": plain})
    api.delete("/v1/transit/keys/cards", fails=True)


def test_issues_a_certificate(api):
    mount(api, "pki", config={"max_lease_ttl": "8760h"})
    api.post("/v1/pki/root/generate/internal", {"common_name": "Shop CA", "key_type": "ec", "ttl": "8760h"})
    api.post("/v1/pki/roles/web", {"allowed_domains": ["shop.test"], "allow_subdomains": True, "key_type": "ec"})
    issued = api.post("/v1/pki/issue/web", {"common_name": "api.shop.test", "ttl": "72h"})["data"]
    api.post("/v1/pki/issue/web", {"common_name": "other.test"}, fails=True)
    api.post("/v1/pki/revoke", {"serial_number": issued["serial_number"]})
    api.get(f"/v1/pki/cert/{issued['serial_number']}")
    api.get("/v1/pki/certs", list="true")


def test_groups_people(api):
    api.headers.update(ROOT)
    people = [{"name": made_up("person"), "metadata": {"office": office}} for office in ("Malmö", "Porto")]
    members = [api.post("/v1/identity/entity", person)["data"]["id"] for person in people]
    group = {"name": made_up("oncall"), "policies": ["pager"], "member_entity_ids": members}
    api.get(f"/v1/identity/group/id/{api.post('/v1/identity/group', group)['data']['id']}")
    api.get(f"/v1/identity/entity/name/{people[0]['name']}")
    api.get("/v1/identity/entity/id", list="true")


def another_id(old, answer):
    return str(uuid.uuid4())


SELF, SECRET, METADATA = "GET /v1/auth/token/lookup-self", "GET /v1/secret/data/{id}", "GET /v1/secret/metadata/{id}"
BUGS = [
    Bug("a user's token lifetime is text", "GET /v1/auth/userpass/users/{id}", "data.token_ttl", swap(28800, "8h")),
    Bug(
        "a login leaves out the default policy",
        "POST /v1/auth/userpass/login/{id}",
        "auth.token_policies",
        apply(lambda names: names[1:]),
    ),
    Bug(
        "a token belongs to another entity than its login",
        SELF,
        "data.entity_id",
        another_id,
        "with_a_password",
        also=("POST /v1/auth/userpass/login/{id} auth.entity_id",),
    ),
    Bug("a wrong password answers 401", "POST /v1/auth/userpass/login/{id}", ":status", swap(400, 401)),
    Bug(
        "a secret id expires a day late",
        "POST /v1/auth/approle/role/{id}/secret-id/lookup",
        "data.expiration_time",
        later(days=1),
    ),
    Bug("a stored text of digits loses its zeros", SECRET, "data.data.schema", swap("007", "7")),
    Bug("an old version is labelled as the latest", SECRET, "data.metadata.version", if_sent("version=1", to(2))),
    Bug("a password comes back cut short", SECRET, "data.data.password", apply(lambda text: text[:12])),
    Bug(
        "a patch with null keeps the key",
        "GET /v1/secret/subkeys/{id}",
        "data.subkeys",
        apply(lambda keys: keys | {"port": None}),
    ),
    Bug("metadata is escaped for HTML", METADATA, "data.custom_metadata.team", sub("&", "&amp;")),
    Bug("a destroyed version is not marked", METADATA, "data.versions.1.destroyed", to(False)),
    Bug("a listed folder loses its slash", METADATA, "data.keys[]", sub("/$", "")),
    Bug(
        "a token's creation time is in milliseconds",
        "POST /v1/auth/token/lookup-accessor",
        "data.creation_time",
        apply(lambda seconds: seconds * 1000),
    ),
    Bug(
        "a lookup by accessor gives the token away",
        "POST /v1/auth/token/lookup-accessor",
        "data.id",
        apply(lambda blank: f"hvs.{secrets.token_urlsafe(68)}"),
    ),
    Bug("an unknown policy brings no warning", "POST /v1/auth/token/create", "warnings", to(None), "renews"),
    Bug("a rewrap keeps the old key's prefix", "POST /v1/transit/rewrap/cards", "data.ciphertext", sub(":v2:", ":v1:")),
    Bug(
        "a hash is of the encoded input",
        "POST /v1/transit/hash/sha2-256",
        "data.sum",
        lambda old, answer: hashlib.sha256(json.loads(answer.sent)["input"].encode()).hexdigest(),
    ),
    Bug(
        "a certificate lasts 30 days, not the three that were asked",
        "POST /v1/pki/issue/web",
        "data.expiration",
        apply(lambda seconds: seconds + 27 * 86400),
    ),
    Bug("listed serial numbers have hyphens", "GET /v1/pki/certs", "data.keys[]", sub(":", "-")),
    Bug("a group loses a member", "GET /v1/identity/group/id/{id}", "data.member_entity_ids", without_last),
]
