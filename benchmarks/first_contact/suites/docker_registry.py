"""The Docker registry's API, with planted bugs."""

import hashlib
import json
import secrets
import subprocess
from urllib.parse import urlsplit

from bugs import Bug, apply, drop, if_sent, mojibake, reverse, sub, swap, to, without_last
from client import made_up
from servers import tool

PASSWORD = secrets.token_hex(12)
DOCKER, LIST = (f"application/vnd.docker.distribution.manifest.{kind}+json" for kind in ("v2", "list.v2"))
OCI, INDEX = (f"application/vnd.oci.image.{kind}.v1+json" for kind in ("manifest", "index"))
PARTS = {
    DOCKER: ("application/vnd.docker.container.image.v1+json", "application/vnd.docker.image.rootfs.diff.tar.gzip"),
    OCI: ("application/vnd.oci.image.config.v1+json", "application/vnd.oci.image.layer.v1.tar"),
}
BASE, APP, BYTES = "A very small system.\n" * 40, "print('hello')\n" * 8, {"Content-Type": "application/octet-stream"}
CONFIG = """version: 0.1
storage:
  filesystem: {{rootdirectory: {folder}/data}}
  delete: {{enabled: true}}
http:
  addr: {address}
  headers: {{X-Content-Type-Options: [nosniff]}}
auth:
  htpasswd: {{realm: Registry, path: {folder}/htpasswd}}
"""
BCRYPT = "print 'ci:', crypt($ARGV[0], '$2b$04$' . $ARGV[1])"


def serve(host, new):
    host.write("htpasswd", subprocess.check_output(["perl", "-e", BCRYPT, PASSWORD, secrets.token_hex(11)], text=True))
    config = host.write("config.yml", CONFIG.format(folder=host.folder, address=host.address))
    host.start(tool("docker-registry") / "docker-registry", "serve", config)


def log_in(api, password=PASSWORD):
    api.session.auth = "ci", password
    api.headers["Accept"] = ", ".join((DOCKER, LIST, OCI, INDEX))


def repository(api, name="web"):
    """Logs in, and returns the path of a repository that is still empty."""
    log_in(api)
    return f"/v2/{made_up('team')}/{name}"


def digest(text):
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def describe(text, kind):
    return {"mediaType": kind, "size": len(text.encode()), "digest": digest(text)}


def location(api):
    return "{0.path}?{0.query}".format(urlsplit(api.last.headers["Location"]))


def begin(api, repo, **query):
    api.post(f"{repo}/blobs/uploads/", **query)
    return location(api)


def upload(api, repo, text):
    api.put(begin(api, repo), data=text, headers=BYTES, digest=digest(text))
    return f"{repo}/blobs/{digest(text)}"


def image(api, repo, kind=DOCKER, cpu="amd64", **fields):
    """Uploads an image's parts, and returns its manifest."""
    rootfs = {"type": "layers", "diff_ids": [digest(BASE), digest(APP)]}
    config = json.dumps({"architecture": cpu, "os": "linux", "rootfs": rootfs, "history": [{}, {}]})
    for text in (config, BASE, APP):
        upload(api, repo, text)
    parts = {
        "config": describe(config, PARTS[kind][0]),
        "layers": [describe(one, PARTS[kind][1]) for one in (BASE, APP)],
    }
    return json.dumps({"schemaVersion": 2, "mediaType": kind} | parts | fields)


def push(api, repo, manifest, tag="latest", **options):
    kind = {"Content-Type": json.loads(manifest)["mediaType"]}
    api.put(f"{repo}/manifests/{tag}", data=manifest, headers=kind, **options)
    return f"{repo}/manifests/{tag}"


def platforms(api, repo, kind, each):
    """Pushes an image for each of two platforms, and returns their list."""
    entries = []
    for platform in ({"architecture": "amd64"}, {"architecture": "arm64", "variant": "v8"}):
        push(api, repo, manifest := image(api, repo, each, platform["architecture"]), digest(manifest))
        entries.append(describe(manifest, each) | {"platform": {"os": "linux"} | platform})
    return json.dumps({"schemaVersion": 2, "mediaType": kind, "manifests": entries})


def test_authenticates(api):
    api.get("/v2/", fails=True)
    log_in(api, "wrong")
    api.get("/v2/", fails=True)
    log_in(api)
    assert api.get("/v2/") == {}


def test_guards_a_repository(api):
    repo = f"/v2/{made_up('team')}/web"
    api.get(f"{repo}/tags/list", fails=True)
    api.post(f"{repo}/blobs/uploads/", fails=True)
    api.get("/v2/_catalog", fails=True)


def test_uploads_a_blob(api):
    blob = upload(api, repository(api), BASE)
    api.call("HEAD", blob)
    assert api.get(blob) == BASE


def test_uploads_in_chunks(api):
    path = begin(api, repo := repository(api))
    for start in (0, 420):
        api.patch(path, data=BASE[start : start + 420], headers=BYTES | {"Content-Range": f"{start}-{start + 419}"})
        path = location(api)
    api.put(path, digest=digest(BASE))
    assert api.get(f"{repo}/blobs/{digest(BASE)}") == BASE


def test_resumes_an_upload(api):
    api.patch(begin(api, repository(api)), data=BASE[:100], headers=BYTES)
    api.get(location(api))
    api.put(location(api), data=BASE[100:], headers=BYTES, digest=digest(BASE))


def test_cancels_an_upload(api):
    api.delete(path := begin(api, repository(api)))
    api.get(path, fails=True)


def test_checks_a_digest(api):
    repo = repository(api)
    api.put(begin(api, repo), data=BASE, headers=BYTES, digest=digest(APP), fails=True)
    api.put(begin(api, repo), data=BASE, headers=BYTES, fails=True)
    api.get(f"{repo}/blobs/{digest(APP)}", fails=True)


def test_reads_a_range(api):
    blob = upload(api, repository(api), BASE)
    assert api.get(blob, headers={"Range": "bytes=21-41"}) == BASE[21:42]
    assert api.get(blob, headers={"Range": "bytes=-21"}) == BASE[-21:]


def test_caches_a_blob(api):
    api.get(blob := upload(api, repository(api), APP))
    assert not api.get(blob, headers={"If-None-Match": api.last.headers["Etag"]})


def test_mounts_a_blob(api):
    upload(api, source := repository(api, "base"), BASE)
    repo, origin = repository(api), {"from": source.removeprefix("/v2/")}
    api.call("HEAD", f"{repo}/blobs/{digest(BASE)}", fails=True)
    assert api.get(begin(api, repo, mount=digest(BASE), **origin)) == BASE
    api.delete(begin(api, repo, mount=digest("elsewhere"), **origin))


def test_deletes_a_blob(api):
    api.delete(blob := upload(api, repository(api), APP))
    api.get(blob, fails=True)
    api.delete(blob, fails=True)


def test_pushes_and_pulls(api):
    repo = repository(api)
    manifest = api.get(push(api, repo, image(api, repo)))
    for part in (manifest["config"], *manifest["layers"]):
        assert api.get(f"{repo}/blobs/{part['digest']}")


def test_pulls_by_digest(api):
    repo = repository(api)
    api.call("HEAD", push(api, repo, manifest := image(api, repo)))
    assert api.get(f"{repo}/manifests/{digest(manifest)}")["schemaVersion"] == 2
    api.get(f"{repo}/manifests/{digest('other')}", fails=True)


def test_caches_a_manifest(api):
    repo = repository(api)
    api.get(path := push(api, repo, image(api, repo)))
    assert not api.get(path, headers={"If-None-Match": api.last.headers["Etag"]})


def test_annotates_an_image(api):
    repo = repository(api)
    notes = {"authors": "Zoë Léger", "revision": secrets.token_hex(20), "version": "1.10"}
    notes = {f"org.opencontainers.image.{name}": value for name, value in notes.items()}
    path = push(api, repo, image(api, repo, OCI, annotations=notes))
    assert api.get(path)["annotations"]
    api.get(path, headers={"Accept": DOCKER}, fails=True)


def test_lists_platforms(api):
    repo = repository(api)
    assert len(api.get(push(api, repo, platforms(api, repo, LIST, DOCKER)))["manifests"]) == 2


def test_serves_one_platform_to_an_old_client(api):
    repo = repository(api)
    path = push(api, repo, platforms(api, repo, LIST, DOCKER))
    assert api.get(path, headers={"Accept": DOCKER})["layers"]


def test_pushes_an_index(api):
    repo = repository(api)
    index = api.get(push(api, repo, platforms(api, repo, INDEX, OCI), "2.0"))
    assert api.get(f"{repo}/manifests/{index['manifests'][0]['digest']}")["config"]


def test_stores_a_chart(api):
    repo, config = repository(api, "chart"), json.dumps({"name": "shop", "version": "0.3.1"})
    for text in (config, APP):
        upload(api, repo, text)
    parts = {"config": describe(config, "application/vnd.cncf.helm.config.v1+json")}
    parts["layers"] = [describe(APP, "application/vnd.cncf.helm.chart.content.v1.tar+gzip")]
    assert api.get(push(api, repo, json.dumps({"schemaVersion": 2, "mediaType": OCI} | parts), "0.3.1"))["layers"]


def test_refuses_missing_layers(api):
    manifest = image(api, repository(api))
    push(api, repository(api, "api"), manifest, fails=True)


def test_validates_a_manifest(api):
    repo = repository(api)
    push(api, repo, image(api, repo), digest("other"), fails=True)
    api.put(f"{repo}/manifests/latest", data="{not json", headers={"Content-Type": DOCKER}, fails=True)


def test_moves_a_tag(api):
    repo = repository(api)
    push(api, repo, first := image(api, repo))
    path = push(api, repo, image(api, repo, cpu="arm64"))
    assert api.get(path)["config"]
    api.get(f"{repo}/manifests/{digest(first)}")
    assert api.get(f"{repo}/tags/list")["tags"]


def test_lists_tags(api):
    manifest = image(api, repo := repository(api))
    for tag in ("1.9.0", "1.10.0", "RC1", "latest", made_up("sha")):
        push(api, repo, manifest, tag)
    assert "latest" in api.get(f"{repo}/tags/list")["tags"]


def test_deletes_an_image(api):
    repo = repository(api)
    api.delete(path := push(api, repo, manifest := image(api, repo)), fails=True)
    api.delete(f"{repo}/manifests/{digest(manifest)}")
    api.get(path, fails=True)
    assert not api.get(f"{repo}/tags/list")["tags"]


def test_misses_a_repository(api):
    repo = repository(api)
    api.get(f"{repo}/tags/list", fails=True)
    api.get(f"{repo}/manifests/latest", fails=True)
    api.get("/v2/Not_Valid/tags/list", fails=True)


def test_lists_the_catalog(api):
    upload(api, repo := repository(api), APP)
    assert repo.removeprefix("/v2/") in api.get("/v2/_catalog")["repositories"]


def test_pages_the_catalog(api):
    log_in(api)
    team = made_up("zoo")
    for name in ("web", "api", "worker"):
        upload(api, f"/v2/{team}/{name}", APP)
    page = api.get("/v2/_catalog", n=2, last=f"{team}/a")["repositories"]
    assert api.get("/v2/_catalog", n=2, last=page[-1])["repositories"]
    api.get("/v2/_catalog", n=5000, fails=True)


REPO = "/v2/{id}/{id}"
BLOB, UPLOAD, MANIFEST = f"{REPO}/blobs/{{id}}", f"{REPO}/blobs/uploads/{{id}}", f"{REPO}/manifests/{{id}}"
BUGS = [
    Bug("the challenge names another realm", "GET /v2/", ":header.www-authenticate", sub("Registry", "Restricted")),
    Bug(
        "a refused push names only one of its two rights",
        f"POST {REPO}/blobs/uploads/",
        "errors[].detail",
        without_last,
    ),
    Bug("a blob's digest lacks its algorithm", f"HEAD {BLOB}", ":header.docker-content-digest", sub("sha256:", "")),
    Bug(
        "an upload's progress is one byte too far",
        f"GET {UPLOAD}",
        ":header.range",
        sub(r"\d+$", lambda end: str(int(end[0]) + 1)),
    ),
    Bug("a cancelled upload is an unknown blob", f"GET {UPLOAD}", "errors[].code", to("BLOB_UNKNOWN")),
    Bug("a part of a blob answers 200", f"GET {BLOB}", ":status", swap(206, 200)),
    Bug("deleting a blob answers 204, was 202", f"DELETE {BLOB}", ":status", swap(202, 204)),
    Bug("layers come top first", f"GET {MANIFEST}", "layers", reverse, "pushes_and_pulls", kind="order_changed"),
    Bug(
        "an unknown digest's error names the repository without its team",
        f"GET {MANIFEST}",
        "errors[].detail.Name",
        sub(".*/", ""),
    ),
    Bug("an image's author is garbled", f"GET {MANIFEST}", 'annotations["org.opencontainers.image.authors"]', mojibake),
    Bug(
        "an annotation's version is read as a number",
        f"GET {MANIFEST}",
        'annotations["org.opencontainers.image.version"]',
        apply(lambda text: str(float(text))),
    ),
    Bug("a platform loses its variant", f"GET {MANIFEST}", "manifests[].platform.variant", drop, "lists_platforms"),
    Bug(
        "an old client's manifest is labelled as a list",
        f"GET {MANIFEST}",
        ":header.content-type",
        swap(DOCKER, LIST),
        "old_client",
    ),
    Bug(
        "every platform of an index points to the first image",
        f"GET {MANIFEST}",
        "manifests[].digest",
        lambda own, answer: answer.body["manifests"][0]["digest"],
        "pushes_an_index",
    ),
    Bug("a chart is labelled as an image", f"GET {MANIFEST}", "config.mediaType", to(PARTS[OCI][0]), "stores_a_chart"),
    Bug("only the first missing part is reported", f"PUT {MANIFEST}", "errors", apply(lambda errors: errors[:1])),
    Bug(
        "a pushed tag's Location lacks the team",
        f"PUT {MANIFEST}",
        ":header.location",
        sub(r"/team-\w+", ""),
        "moves_a_tag",
    ),
    Bug("tags lose their capitals", f"GET {REPO}/tags/list", "tags[]", apply(str.lower)),
    Bug("a repository without tags has an empty list, was null", f"GET {REPO}/tags/list", "tags", swap(None, [])),
    Bug(
        "the catalog's next page repeats the last name",
        "GET /v2/_catalog",
        "repositories",
        if_sent("%2Fweb", apply(lambda names: [names[0].replace("worker", "web"), *names])),
        "pages_the_catalog",
    ),
]
