"""aptly, a manager of Debian repositories, with planted bugs."""

import io
import json
import sys
import tarfile

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import free_port, tool
from urllib3 import encode_multipart_formdata

REPOS, SNAPSHOTS, FILES, PUBLISH = "/api/repos", "/api/snapshots", "/api/files", "/api/publish"
MIRRORS, TASKS = "/api/mirrors", "/api/tasks"
RUN = {}  # where this run's published repositories are served, and the snapshot that was switched from
CONTROL = """Package: {name}
Version: {version}
Architecture: {architecture}
Maintainer: Zoë Léger <zoe@example.com>
Installed-Size: 12
Section: utils
Priority: optional
{depends}Description: a tool of the shop
 It does one thing.
"""


def serve(host, new):
    (public := host.folder / "public").mkdir()
    port = free_port()
    RUN["upstream"] = f"http://127.0.0.1:{port}"
    host.start(sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "--directory", public, port, port=port)
    config = host.write("aptly.conf", json.dumps({"rootDir": str(host.folder), "gpgProvider": "internal"}))
    host.start(tool("aptly") / "aptly", f"-config={config}", "api", "serve", f"-listen={host.address}")


def tar(name, text):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(text.encode())
        archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue().rstrip(b"\0").ljust(2048, b"\0")


def deb(name, version="1.0", architecture="amd64", depends="", text="echo hello"):
    """A package's file name and content. It is not compressed, so that a HAR file can hold it as text."""
    fields = {"name": name, "version": version, "architecture": architecture}
    control = CONTROL.format(depends=depends and f"Depends: {depends}\n", **fields)
    parts = {"debian-binary": b"2.0\n", "control.tar": tar("./control", control), "data.tar": tar(f"./{name}", text)}
    members = [
        f"{part:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data for part, data in parts.items()
    ]
    return f"{name}_{version}_{architecture}.deb", b"!<arch>\n" + b"".join(members)


def upload(api, *files):
    body, kind = encode_multipart_formdata([("file", file) for file in files])
    api.post(f"{FILES}/{(folder := made_up('build'))}", data=body, headers={"Content-Type": kind})
    return folder


def add(api, name, *files, **options):
    return api.post(f"{REPOS}/{name}/file/{upload(api, *files)}", **options)


def repo(api, *files, **fields):
    name = api.post(REPOS, {"Name": made_up("repo"), "DefaultDistribution": "stable"} | fields)["Name"]
    if files:
        add(api, name, *files)
    return name


def held(api, name, kind=REPOS, **options):
    return api.get(f"{kind}/{name}/packages", **options)


def snapshot(api, source, **fields):
    return api.post(f"{REPOS}/{source}/snapshots", {"Name": made_up("snap")} | fields)["Name"]


def release(kind, name, **fields):
    return {"SourceKind": kind, "Sources": [{"Name": name}], "Signing": {"Skip": True}} | fields


def publish(api, kind, name, **fields):
    """Returns the prefix under which it is published."""
    api.post(f"{PUBLISH}/{(prefix := made_up('site'))}", release(kind, name, **fields))
    return prefix


def mirror(api, *files, **fields):
    prefix = publish(api, "local", repo(api, *files))
    wish = {"Name": made_up("mirror"), "ArchiveURL": f"{RUN['upstream']}/{prefix}", "Distribution": "stable"}
    return api.post(MIRRORS, wish | {"IgnoreSignatures": True} | fields)["Name"], prefix


def finished(api, task):
    return poll(lambda: api.get(f"{TASKS}/{task['ID']}"), lambda task: task["State"] > 1)


def test_tells_its_version(api):
    assert api.get("/api/version")["Version"]
    api.get("/api/nothing", fails=True)


def test_lists_repositories(api):
    names = [repo(api, Name=name, Comment=f"For {name}") for name in ("testing", "production", "nightly")]
    assert len(api.get(REPOS)) == 3
    for name in names:
        api.delete(f"{REPOS}/{name}")
    assert not api.get(REPOS)


def test_manages_a_repository(api):
    path = f"{REPOS}/{repo(api, Comment='Outils internes', DefaultComponent='main')}"
    api.put(path, {"Comment": "Équipe réseau", "DefaultDistribution": "bookworm"})
    assert api.get(path)["DefaultDistribution"] == "bookworm"
    api.delete(path)
    api.get(path, fails=True)
    api.delete(path, fails=True)


def test_validates_a_repository(api):
    api.post(REPOS, {"Name": repo(api)}, fails=True)
    api.post(REPOS, {"Comment": "No name"}, fails=True)
    api.post(REPOS, data="{", headers={"Content-Type": "application/json"}, fails=True)
    api.put(f"{REPOS}/missing", {"Comment": "Hello"}, fails=True)


def test_manages_uploads(api):
    folder = upload(api, deb("cart"), deb("till"))
    assert folder in api.get(FILES)
    path = f"{FILES}/{folder}"
    assert len(api.get(path)) == 2
    api.delete(f"{path}/cart_1.0_amd64.deb")
    api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_adds_packages(api):
    name, folder = repo(api), upload(api, deb("cart"), deb("till"), deb("docs", architecture="all"))
    api.post(f"{REPOS}/{name}/file/{folder}/cart_1.0_amd64.deb", noRemove=1)
    api.post(f"{REPOS}/{name}/file/{folder}")
    assert len(held(api, name)) == 3
    api.get(f"{FILES}/{folder}", fails=True)


def test_reports_a_broken_package(api):
    assert add(api, name := repo(api), ("broken_1.0_amd64.deb", b"Not a package"), deb("cart"))["FailedFiles"]
    assert len(held(api, name)) == 1


def test_replaces_a_package(api):
    name, rebuilt = repo(api, deb("label")), deb("label", text="echo goodbye")
    assert add(api, name, rebuilt)["FailedFiles"]
    add(api, name, rebuilt, forceReplace=1)
    assert len(held(api, name, format="details")) == 1


def test_shows_a_package(api):
    (key,) = held(api, repo(api, deb("scale", "2:1.4~rc1-3", depends="libc6 (>= 2.36), cart | till")))
    assert api.get(f"/api/packages/{key}")["Package"] == "scale"
    api.get("/api/packages/Pamd64 missing 1.0 0", fails=True)


def test_queries_packages(api):
    name = repo(api, *(deb("cart", version) for version in ("1.2", "1.9", "1.10")), deb("till", architecture="arm64"))
    assert held(api, name, q="cart (>= 1.9)")
    held(api, name, q="$Architecture (arm64)", format="details")
    assert not held(api, name, q="Name (% shoe*)")
    held(api, name, q="cart (", fails=True)


def test_follows_dependencies(api):
    name = repo(api, deb("shop", depends="libpay (>= 2)"), deb("libpay", "2.1"), deb("cart"))
    assert len(held(api, name, q="shop", withDeps=1)) == 2


def test_promotes_a_package(api):
    keys, production = held(api, repo(api, deb("cart"), deb("till")), q="cart"), repo(api)
    api.post(path := f"{REPOS}/{production}/packages", {"PackageRefs": keys})
    assert api.get(path) == keys
    api.post(path, {"PackageRefs": ["Pamd64 missing 1.0 0"]}, fails=True)
    api.delete(path, {"PackageRefs": keys})
    assert not api.get(path)


def test_lists_snapshots(api):
    source = repo(api, deb("cart"))
    for name in ("winter", "autumn", "spring"):
        snapshot(api, source, Name=name)
    assert len(api.get(SNAPSHOTS)) == 3
    api.get(SNAPSHOTS, sort="time")


def test_manages_a_snapshot(api):
    name = snapshot(api, source := repo(api, deb("cart")), Description="Before the sale")
    api.post(f"{REPOS}/{source}/snapshots", {"Name": name}, fails=True)
    api.put(f"{SNAPSHOTS}/{name}", {"Name": "winter"}, fails=True)
    api.put(f"{SNAPSHOTS}/{name}", {"Name": (renamed := made_up("final")), "Description": "Signed off"})
    api.get(f"{SNAPSHOTS}/{name}", fails=True)
    api.get(path := f"{SNAPSHOTS}/{renamed}")
    api.delete(path)


def test_freezes_a_repository(api):
    name = snapshot(api, source := repo(api, deb("cart")))
    add(api, source, deb("till"))
    assert held(api, name, SNAPSHOTS, format="details")
    api.delete(f"{REPOS}/{source}", fails=True)
    api.delete(f"{REPOS}/{source}", force=1)
    held(api, name, SNAPSHOTS)


def test_builds_a_snapshot_from_packages(api):
    base = snapshot(api, repo(api, deb("cart"), deb("till")))
    wish = {"Name": made_up("slim"), "SourceSnapshots": [base], "PackageRefs": held(api, base, SNAPSHOTS, q="till")}
    api.post(SNAPSHOTS, wish)
    assert len(held(api, wish["Name"], SNAPSHOTS)) == 1
    api.delete(f"{SNAPSHOTS}/{base}", fails=True)
    api.post(SNAPSHOTS, {"Name": made_up("odd"), "SourceSnapshots": ["missing"]}, fails=True)


def test_compares_snapshots(api):
    old = snapshot(api, repo(api, deb("cart"), deb("fax")))
    new = snapshot(api, repo(api, deb("cart", "1.2"), deb("till")))
    api.get(path := f"{SNAPSHOTS}/{old}/diff/{new}")
    assert len(api.get(path, onlyMatching=1)) == 1
    api.get(f"{SNAPSHOTS}/{old}/diff/missing", fails=True)


def test_publishes_a_repository(api):
    prefix = publish(api, "local", name := repo(api, deb("cart")), Origin="Shop", Label="Tools", AcquireByHash=True)
    assert len(api.get(PUBLISH)) == 1
    add(api, name, deb("till"))
    api.put(path := f"{PUBLISH}/{prefix}/stable", {"Signing": {"Skip": True}})
    api.delete(f"{REPOS}/{name}", force=1, fails=True)
    api.delete(path)
    api.delete(path, fails=True)


def test_switches_a_snapshot(api):
    old, new = (snapshot(api, repo(api, deb("cart", version))) for version in ("1.0", "1.2"))
    RUN["old"] = old
    prefix = publish(api, "snapshot", old, Distribution="bookworm", Architectures=["amd64", "arm64"])
    api.delete(f"{SNAPSHOTS}/{old}", fails=True)
    switch = {"Snapshots": [{"Component": "main", "Name": new}], "Signing": {"Skip": True}}
    api.put(path := f"{PUBLISH}/{prefix}/bookworm", switch)
    api.delete(f"{SNAPSHOTS}/{old}")
    api.delete(path)


def test_publishes_components(api):
    sources = [{"Component": part, "Name": repo(api, deb(name))} for part, name in (("main", "cart"), ("extra", "fax"))]
    prefix = publish(api, "local", "", Sources=sources, NotAutomatic="yes")
    api.get(PUBLISH)
    api.delete(f"{PUBLISH}/{prefix}/stable")


def test_validates_a_release(api):
    path = f"{PUBLISH}/{publish(api, 'local', name := repo(api, deb('cart')))}"
    api.post(path, release("local", name), fails=True)
    api.post(path, release("shoe", name), fails=True)
    api.post(path, release("snapshot", "missing"), fails=True)
    api.post(path, release("local", repo(api), Distribution="empty"), fails=True)
    api.delete(f"{path}/stable")


def test_mirrors_a_repository(api):
    name, prefix = mirror(api, deb("cart"), deb("till"))
    held(api, name, MIRRORS, fails=True)
    task = api.put(path := f"{MIRRORS}/{name}", {"IgnoreSignatures": True}, _async="true")
    assert finished(api, task)["State"] == 2
    assert len(held(api, name, MIRRORS)) == 2
    api.get(path)
    api.post(f"{path}/snapshots", {"Name": made_up("upstream")})
    api.delete(path, fails=True)
    api.delete(path, force=1)
    api.delete(f"{PUBLISH}/{prefix}/stable")


def test_filters_a_mirror(api):
    name, prefix = mirror(api, deb("cart"), deb("till"), Filter="till", Architectures=["amd64"])
    api.put(f"{MIRRORS}/{name}", {"IgnoreSignatures": True})
    assert len(held(api, name, MIRRORS)) == 1
    api.get(MIRRORS)
    api.post(MIRRORS, {"Name": "nowhere"}, fails=True)
    api.delete(f"{PUBLISH}/{prefix}/stable")


def test_works_in_the_background(api):
    api.post("/api/tasks-clear")
    task = finished(api, add(api, repo(api), deb("cart"), _async="true"))
    path = f"{TASKS}/{task['ID']}"
    api.get(f"{path}/output")
    api.get(f"{path}/return_value")
    assert len(api.get(TASKS)) == 1
    api.delete(path)
    api.get(path, fails=True)


def test_cleans_up(api):
    api.delete(f"{REPOS}/{repo(api, deb('orphan'))}")
    task = api.post("/api/db/cleanup", _async="true")
    assert api.get(f"{TASKS}/{task['ID']}/wait")["State"] == 2
    api.get(f"{TASKS}/{task['ID']}/output")


REPO, SNAPSHOT, MIRROR = f"{REPOS}/{{id}}", f"{SNAPSHOTS}/{{id}}", f"{MIRRORS}/{{id}}"
ADD, PACKAGE = f"POST {REPO}/file/{{id}}", "GET /api/packages/{id}"
BUGS = [
    Bug("dropping a published snapshot answers 500", f"DELETE {SNAPSHOT}", ":status", swap(409, 500), "switches"),
    Bug("a cleanup in the background answers 200", "POST /api/db/cleanup", ":status", swap(202, 200)),
    Bug("no repositories are listed as null", f"GET {REPOS}", ":body", swap([], None)),
    Bug("an edit clears the default component", f"PUT {REPO}", "DefaultComponent", to("")),
    Bug("a comment is garbled", f"GET {REPO}", "Comment", mojibake),
    Bug(
        "a deleted upload is still listed",
        f"GET {FILES}/{{id}}",
        ":body",
        swap(["till_1.0_amd64.deb"], ["cart_1.0_amd64.deb", "till_1.0_amd64.deb"]),
    ),
    Bug("a replaced package is not reported", ADD, "Report.Removed", to([]), "replaces_a_package"),
    Bug("a failed file loses its folder", ADD, "FailedFiles[]", sub(r"/build-\w+", ""), "reports_a_broken"),
    Bug("a version loses its epoch", PACKAGE, "Version", sub(r"^\d+:", "")),
    Bug("a dependency loses its alternative", PACKAGE, "Depends", sub(r" \| \w+", "")),
    Bug(
        "versions are compared as text",
        f"GET {REPO}/packages",
        ":body",
        if_sent("1.9", apply(lambda keys: [key for key in keys if " 1.10 " not in key])),
        "queries_packages",
    ),
    Bug("a checksum is in capitals", f"GET {SNAPSHOT}/packages", "[].SHA256", apply(str.upper), "freezes"),
    Bug("a size is a number", f"GET {REPO}/packages", "[].Size", apply(int), "replaces_a_package"),
    Bug("a sort by time falls", f"GET {SNAPSHOTS}", ":body", if_sent("sort=time", reverse), kind="order_changed"),
    Bug("a renamed snapshot is a day older", f"GET {SNAPSHOT}", "CreatedAt", later(days=-1)),
    Bug("a difference lacks what was added", f"GET {SNAPSHOT}/diff/{{id}}", ":body", without_last),
    Bug(
        "a release does not acquire by hash", f"GET {PUBLISH}", "[].AcquireByHash", to(False), "publishes_a_repository"
    ),
    Bug(
        "a switch answers with the old snapshot",
        f"PUT {PUBLISH}/{{id}}/bookworm",
        "Sources[].Name",
        lambda name, answer: RUN["old"],
    ),
    Bug("a mirror has never been downloaded", f"GET {MIRROR}", "LastDownloadDate", to("0001-01-01T00:00:00Z")),
    Bug("a listed mirror has no filter", f"GET {MIRRORS}", "[].Filter", drop),
    Bug(
        "a task's name swaps the folder and the repository",
        f"GET {TASKS}",
        "[].Name",
        sub(r"(build-\w+)( to repo )(repo-\w+)", r"\3\2\1"),
    ),
]
