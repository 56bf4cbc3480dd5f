"""Verdaccio, a private npm registry, with planted bugs."""

import hashlib
import io
import json
import secrets
import tarfile
from base64 import b64encode

from bugs import Bug, apply, drop, if_sent, later, mojibake, sub, swap, to, without_last
from client import made_up
from servers import tool

WEB = "/-/verdaccio/data"


def serve(host, new):
    rights = {"access": "$authenticated", "publish": "$authenticated", "unpublish": "$authenticated"}
    settings = {
        "storage": "storage",
        "auth": {"htpasswd": {"file": "users"}},
        "uplinks": {},
    }
    settings["packages"] = {"internal-*": rights, "**": rights | {"access": "$all"}}
    settings["web"] = {"gravatar": False}
    host.start(
        tool("verdaccio") / "verdaccio", "-c", host.write("config.yaml", json.dumps(settings)), "-l", host.address
    )


def sign_up(api):
    login = {"name": made_up("dev"), "password": secrets.token_urlsafe(12)}
    api.headers["Accept"] = "application/json"
    api.headers["Authorization"] = "Bearer " + api.put(f"/-/user/org.couchdb.user:{login['name']}", login)["token"]
    return login


def publish(api, name, version="1.0.0", tag="latest", fails=False):
    manifest = {"name": name, "version": version, "description": "Formats prices in € and £", "license": "MIT"}
    manifest |= {
        "keywords": ["money", "format", "i18n"],
        "dependencies": {"decimal.js": "^10.4.0"},
        "author": {"name": "Ana"},
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("package/package.json")
        member.size = len(text := json.dumps(manifest).encode())
        archive.addfile(member, io.BytesIO(text))
    data, file = packed.getvalue(), f"{name}-{version}.tgz"
    dist = {"shasum": hashlib.sha1(data).hexdigest(), "tarball": f"{api.url}/{name}/-/{file}"}
    dist["integrity"] = f"sha512-{b64encode(hashlib.sha512(data).digest()).decode()}"
    body = {"_id": name, "name": name, "dist-tags": {tag: version}, "readme": f"# {name}"}
    body["versions"] = {version: {**manifest, "_id": f"{name}@{version}", "dist": dist}}
    body["_attachments"] = {file: {"data": b64encode(data).decode(), "length": len(data)}}
    api.put(f"/{name}", body, fails=fails)


def package(api, *versions):
    name = made_up("prices")
    for version in versions or ["1.0.0"]:
        publish(api, name, version)
    return name


def test_signs_up(api):
    api.get("/-/ping")
    login = sign_up(api)
    assert api.get("/-/whoami")["username"]
    api.get(f"/-/user/org.couchdb.user:{login['name']}")
    del api.headers["Authorization"]
    api.put(f"/-/user/org.couchdb.user:{login['name']}", {**login, "password": "another"}, fails=True)


def test_changes_a_password(api):
    login = sign_up(api)
    api.get("/-/npm/v1/user")
    api.post("/-/npm/v1/user", {"password": {"old": login["password"], "new": "x"}}, fails=True)
    api.post("/-/npm/v1/user", {"password": {"old": login["password"], "new": secrets.token_urlsafe(12)}})


def test_manages_tokens(api):
    login = sign_up(api)
    asked = {"password": login["password"], "readonly": True, "cidr_whitelist": ["127.0.0.0/8"]}
    token = api.post("/-/npm/v1/tokens", asked)
    api.get("/-/npm/v1/tokens")
    api.delete(f"/-/npm/v1/tokens/token/{token['key']}")
    api.get("/-/npm/v1/tokens")
    api.post("/-/npm/v1/tokens", {**asked, "password": "wrong"}, fails=True)


def test_publishes_a_package(api):
    sign_up(api)
    name = package(api)
    assert api.get(f"/{name}")["name"] == name
    api.get(f"/{name}/1.0.0")
    api.get(f"/{name}/2.0.0", fails=True)
    publish(api, name, fails=True)


def test_publishes_more_versions(api):
    sign_up(api)
    name = package(api, "1.0.0", "1.9.0", "1.10.0")
    api.get(f"/{name}")
    api.get(f"/{name}/latest")
    api.get(f"/{name}", headers={"Accept": "application/vnd.npm.install-v1+json"})


def test_moves_tags(api):
    sign_up(api)
    publish(api, name := package(api), "2.0.0-rc.1", "next")
    api.put(f"/-/package/{name}/dist-tags/stable", "1.0.0")
    api.get(f"/-/package/{name}/dist-tags")
    api.put(f"/-/package/{name}/dist-tags/beta", "9.9.9", fails=True)
    api.delete(f"/-/package/{name}/dist-tags/next")
    api.get(f"/-/package/{name}/dist-tags")


def test_deprecates_a_version(api):
    sign_up(api)
    name = package(api)
    document = api.get(f"/{name}", write="true")
    document["versions"]["1.0.0"]["deprecated"] = "Use version 2"
    api.put(f"/{name}", document)
    api.get(f"/{name}/1.0.0")


def test_stars_a_package(api):
    login, name = sign_up(api), package(api)
    revision = api.get(f"/{name}", write="true")["_rev"]
    api.put(f"/{name}", {"_id": name, "_rev": revision, "users": {login["name"]: True}})
    api.get(f"/{name}")
    api.get("/-/_view/starredByUser", key=json.dumps(login["name"]))


def test_unpublishes(api):
    sign_up(api)
    name = package(api)
    api.delete(f"/{name}/-rev/{api.get(f'/{name}', write='true')['_rev']}")
    api.get(f"/{name}", fails=True)


def test_hides_packages_from_strangers(api):
    sign_up(api)
    publish(api, name := made_up("internal"))
    api.get(f"/{name}/latest")
    del api.headers["Authorization"]
    api.get(f"/{name}", fails=True)
    publish(api, name, "1.0.1", fails=True)
    api.get(f"{WEB}/packages")


def test_searches(api):
    sign_up(api)
    team = made_up("team")
    for part in ("cart", "auth", "mail"):
        publish(api, f"{team}-{part}")
    api.get("/-/v1/search", text=team, size=20)
    api.get("/-/v1/search", text=team, size=2)
    api.get("/-/v1/search", text="no-such-thing")


def test_browses_the_site(api):
    login, name = sign_up(api), package(api, "1.0.0", "1.1.0")
    api.post("/-/verdaccio/sec/login", {"username": login["name"], "password": "wrong"}, fails=True)
    session = api.post("/-/verdaccio/sec/login", {"username": login["name"], "password": login["password"]})
    api.headers["Authorization"] = f"Bearer {session['token']}"
    api.get(f"{WEB}/packages")
    api.get(f"{WEB}/sidebar/{name}")
    api.get(f"{WEB}/package/readme/{name}")


def another_checksum(checksum, answer):
    return answer.body["versions"]["1.0.0"]["dist"]["shasum"]


PACKAGE, VERSION, TOKENS, SEARCH = "GET /{id}", "GET /{id}/1.0.0", "GET /-/npm/v1/tokens", "GET /-/v1/search"
BUGS = [
    Bug("whoami names another user", "GET /-/whoami", "username", apply(lambda name: made_up("dev"))),
    Bug("no allowed networks is an empty list, not null", "GET /-/npm/v1/user", "cidr_whitelist", to([])),
    Bug("a read-only token is listed as writable", TOKENS, "objects[].readonly", to(False)),
    Bug("a listed token was made five hours earlier", TOKENS, "objects[].created", later(hours=-5)),
    Bug("a listed token has another key", TOKENS, "objects[].key", apply(lambda key: secrets.token_hex(16))),
    Bug("publishing twice answers 403", "PUT /{id}", ":status", swap(409, 403)),
    Bug("a description is decoded as Latin-1", VERSION, "description", mojibake, "publishes"),
    Bug("keywords come sorted", "GET /{id}/latest", "keywords", apply(sorted), kind="order_changed"),
    Bug("a tarball's address loses its version", VERSION, "dist.tarball", sub(r"-1\.0\.0", "")),
    Bug("latest is chosen as text", PACKAGE, "dist-tags.latest", swap("1.10.0", "1.9.0")),
    Bug("a version has the checksum of another", PACKAGE, 'versions["1.9.0"].dist.shasum', another_checksum),
    Bug("a package's creation time has no zone", PACKAGE, "time.created", sub("Z$", ""), "publishes_a"),
    Bug("a tag points at the prerelease", "GET /-/package/{id}/dist-tags", "stable", to("2.0.0-rc.1")),
    Bug("a deprecation is lost", VERSION, "deprecated", drop),
    Bug("a star is lost", PACKAGE, "users", to({})),
    Bug("an unpublished package answers 410", PACKAGE, ":status", swap(404, 410)),
    Bug("a search loses its last hit", SEARCH, "objects", if_sent("size=20", without_last)),
    Bug("a search's total is text", SEARCH, "total", apply(str)),
    Bug(
        "a refusal is worded otherwise", "PUT /-/package/{id}/dist-tags/beta", "error", to("no such package available")
    ),
    Bug(
        "a dependency's range is pinned",
        f"GET {WEB}/sidebar/{{id}}",
        'latest.dependencies["decimal.js"]',
        sub(r"\^", ""),
    ),
]
