"""Syncthing's REST API, on one device with no peers online, with planted bugs."""

import os
import secrets
from base64 import b32encode
from pathlib import Path

from bugs import Bug, apply, drop, if_sent, later, sub, swap, to, without_last
from client import made_up, poll
from servers import free_port, tool

KEY = secrets.token_hex(16)
SETTINGS = """<configuration version="51">
<gui enabled="true" tls="false"><address>{address}</address><apikey>{key}</apikey></gui>
<options>
<listenAddress>tcp://127.0.0.1:{peers}</listenAddress>
<globalAnnounceEnabled>false</globalAnnounceEnabled>
<localAnnounceEnabled>false</localAnnounceEnabled>
<relaysEnabled>false</relaysEnabled>
<natEnabled>false</natEnabled>
<stunKeepaliveStartS>0</stunKeepaliveStartS>
<urAccepted>-1</urAccepted>
<autoUpgradeIntervalH>0</autoUpgradeIntervalH>
<crashReportingEnabled>false</crashReportingEnabled>
<startBrowser>false</startBrowser>
</options>
</configuration>
"""
FILES = {"notes.txt": "Buy tea\n", "photos/été.jpg": "x" * 2000, "photos/2024/ski.jpg": "y" * 300, "build.tmp": "0"}
FOLDERS, DEVICES = "/rest/config/folders", "/rest/config/devices"


def serve(host, new):
    host.write("config.xml", SETTINGS.format(address=host.address, key=KEY, peers=free_port()))
    options = ["--no-browser", "--no-upgrade", "--no-restart", "--no-port-probing"]
    host.start(tool("syncthing") / "syncthing", "serve", "--home", host.folder, *options)


def log_in(api):
    api.headers["X-API-Key"] = KEY


def settled(api, folder):
    api.post("/rest/db/scan", folder=folder)
    return poll(lambda: api.get("/rest/db/status", folder=folder), lambda status: status["state"] == "idle")


def share(api, **options):
    """Creates a folder of files, and returns its id and its place on disk."""
    log_in(api)
    folder = made_up("docs")
    place = Path(api.get("/rest/system/paths")["baseDir-userHome"], "shared", folder)
    for name, text in FILES.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_text(text)
        os.utime(place / name, (1709281800.25, 1709281800.25))
    api.post(FOLDERS, {"id": folder, "label": "Café files", "path": str(place), "fsWatcherEnabled": False, **options})
    poll(lambda: api.get("/rest/db/status", folder=folder), lambda status: status["localFiles"] == len(FILES))
    return folder, place


def pair(api, **options):
    """Adds a device that is never online, and returns its id."""
    log_in(api)
    device = api.get("/rest/svc/deviceid", id=b32encode(secrets.token_bytes(32)).decode().rstrip("="))["id"]
    api.post(DEVICES, {"deviceID": device, "name": made_up("laptop"), **options})
    return device


def test_needs_a_key(api):
    assert api.get("/rest/noauth/health")["status"]
    api.get("/rest/system/ping", fails=True)
    api.get("/rest/system/ping", headers={"X-API-Key": "wrong"}, fails=True)
    api.get("/rest/system/ping", headers={"Authorization": f"Bearer {KEY}"})


def test_describes_itself(api):
    log_in(api)
    api.get("/rest/system/version")
    me = api.get("/rest/system/status")["myID"]
    api.get(f"{DEVICES}/{me}")
    api.get("/rest/config/restart-required")


def test_changes_options(api):
    log_in(api)
    api.patch("/rest/config/options", {"maxSendKbps": 5000, "minHomeDiskFree": {"value": 2.5, "unit": "GB"}})
    api.get("/rest/config/options")
    api.patch("/rest/config/options", {"maxSendKbps": "fast"}, fails=True)


def test_manages_a_folder(api):
    folder, _ = share(api)
    api.get(path := f"{FOLDERS}/{folder}")
    api.patch(path, {"rescanIntervalS": 600, "type": "sendonly"})
    api.get(path)
    api.get(FOLDERS)
    api.delete(path)
    api.get(path, fails=True)


def test_manages_a_device(api):
    device = pair(api, compression="always", maxRecvKbps=800, paused=True)
    api.get(path := f"{DEVICES}/{device}")
    api.patch(path, {"name": "Zoë's phone"})
    api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_checks_device_ids(api):
    log_in(api)
    api.get("/rest/svc/deviceid", id="1234")
    api.post(DEVICES, {"deviceID": "not-an-id"}, fails=True)
    api.get("/rest/svc/random/string", length=24)


def test_pauses_a_device(api):
    device = pair(api)
    api.post("/rest/system/pause", device=device)
    api.get("/rest/system/connections")
    api.post("/rest/system/resume", device=device)
    api.get("/rest/stats/device")
    api.delete(f"{DEVICES}/{device}")


def test_shares_with_a_device(api):
    device = pair(api)
    folder, _ = share(api, devices=[{"deviceID": device}])
    api.get(f"{FOLDERS}/{folder}")
    api.get("/rest/db/completion", folder=folder, device=device)
    api.get("/rest/db/remoteneed", folder=folder, device=device, page=1, perpage=2)
    api.get("/rest/cluster/pending/folders")
    api.delete(f"{DEVICES}/{device}")


def test_browses_a_folder(api):
    folder, _ = share(api)
    api.get("/rest/db/browse", folder=folder)
    api.get("/rest/db/browse", folder=folder, levels=0)
    api.get("/rest/db/browse", folder=folder, prefix="photos")
    api.get("/rest/db/status", folder="unknown", fails=True)


def test_describes_a_file(api):
    folder, _ = share(api)
    api.get("/rest/db/file", folder=folder, file="photos/été.jpg")
    api.get("/rest/db/file", folder=folder, file="missing.txt", fails=True)


def test_notices_an_edit(api):
    folder, place = share(api)
    api.get("/rest/db/file", folder=folder, file="notes.txt")
    (place / "notes.txt").write_text("Buy tea and milk\n")
    settled(api, folder)
    api.get("/rest/db/file", folder=folder, file="notes.txt")
    api.get("/rest/db/need", folder=folder)


def test_notices_a_deletion(api):
    folder, place = share(api)
    (place / "notes.txt").unlink()
    settled(api, folder)
    api.get("/rest/db/file", folder=folder, file="notes.txt")
    api.get("/rest/db/completion", folder=folder)


def test_ignores_files(api):
    folder, _ = share(api)
    api.post("/rest/db/ignores", {"ignore": ["// scratch", "!keep.tmp", "*.tmp", "(?i)thumbs.db"]}, folder=folder)
    settled(api, folder)
    api.get("/rest/db/ignores", folder=folder)
    api.get("/rest/db/file", folder=folder, file="build.tmp")


def test_sets_default_ignores(api):
    log_in(api)
    api.put(defaults := "/rest/config/defaults/ignores", {"lines": ["node_modules", ".DS_Store"]})
    api.get(defaults)
    api.put(defaults, {"lines": []})
    api.get("/rest/config/defaults/folder")


def test_lists_local_changes(api):
    folder, _ = share(api, type="receiveonly")
    api.get("/rest/db/localchanged", folder=folder, page=1, perpage=4)
    api.get("/rest/db/localchanged", folder=folder, page=2, perpage=4)


def test_restores_a_version(api):
    folder, place = share(api, versioning={"type": "simple", "params": {"keep": "5"}})
    (place / ".stversions").mkdir()
    (place / ".stversions/plan~20240301-083000.txt").write_text("Draft\n")
    (version,) = api.get("/rest/folder/versions", folder=folder)["plan.txt"]
    api.post("/rest/folder/versions", {"plan.txt": version["versionTime"]}, folder=folder)
    api.post("/rest/folder/versions", {"gone.txt": version["versionTime"]}, folder=folder)
    api.get(f"{FOLDERS}/{folder}")


def test_pauses_a_folder(api):
    folder, _ = share(api)
    api.patch(f"{FOLDERS}/{folder}", {"paused": True})
    api.post("/rest/db/scan", folder=folder, fails=True)
    api.get("/rest/folder/errors", folder=folder, fails=True)


def test_follows_events(api):
    log_in(api)
    watch = {"events": "DevicePaused,DeviceResumed", "timeout": 1}
    since = max((event["id"] for event in api.get("/rest/events", **watch)), default=0)
    device = pair(api)
    api.post("/rest/system/pause", device=device)
    api.post("/rest/system/resume", device=device)
    poll(lambda: api.get("/rest/events", since=since, **watch), lambda events: len(events) >= 2)
    api.delete(f"{DEVICES}/{device}")


def test_shows_errors(api):
    log_in(api)
    api.post("/rest/system/error/clear")
    api.post("/rest/system/error", data="Backup disk is full")
    api.get("/rest/system/error")
    api.post("/rest/system/error/clear")
    api.get("/rest/system/error")


def folders_first(entries):
    return sorted(entries, key=lambda entry: entry["type"])


def another_id(device, answer):
    return "-".join(reversed(device.split("-")))


FILE, STATUS, BROWSE = "GET /rest/db/file", "GET /rest/db/status", "GET /rest/db/browse"
FOLDER, DEVICE = f"GET {FOLDERS}/{{id}}", f"GET {DEVICES}/{{id}}"
BUGS = [
    Bug("a call with no key answers 401", "GET /rest/system/ping", ":status", swap(403, 401)),
    Bug("a fraction of free space is cut off", "GET /rest/config/options", "minHomeDiskFree.value", apply(int)),
    Bug(
        "a patch of a folder clears its label",
        FOLDER,
        "label",
        lambda label, answer: "" if answer.body["type"] == "sendonly" else label,
    ),
    Bug("a device's compression has its old spelling", DEVICE, "compression", swap("always", "true")),
    Bug("a rate limit is read in bytes", DEVICE, "maxRecvKbps", apply(lambda rate: rate * 1024)),
    Bug(
        "a random string ignores the length",
        "GET /rest/svc/random/string",
        "random",
        apply(lambda text: text + secrets.token_hex(4)),
    ),
    Bug("a peer that lacks everything needs no items", "GET /rest/db/completion", "needItems", to(0)),
    Bug(
        "directories are listed first", BROWSE, ":body", if_sent("levels=0", apply(folders_first)), kind="order_changed"
    ),
    Bug("a name is decomposed", BROWSE, "[].children[].name", sub("é", "e\u0301")),
    Bug("a file's time loses its fraction", FILE, "local.modified", sub(r"\.\d+Z", "Z"), "describes_a_file"),
    Bug("permissions are in decimal", FILE, "global.permissions", apply(lambda mode: str(int(mode, 8)))),
    Bug(
        "an edited file keeps its size",
        FILE,
        "local.size",
        swap(17, 8),
        "notices_an_edit",
    ),
    Bug("deletions are not counted", STATUS, "localDeleted", to(0), "notices_a_deletion"),
    Bug(
        "comments are dropped from ignore patterns",
        "GET /rest/db/ignores",
        "ignore",
        apply(lambda lines: [line for line in lines if not line.startswith("//")]),
    ),
    Bug(
        "the last page of local changes is short", "GET /rest/db/localchanged", "files", if_sent("page=2", without_last)
    ),
    Bug("a folder forgets how many versions to keep", FOLDER, "versioning.params.keep", drop),
    Bug("a failed restore is not reported", "POST /rest/folder/versions", '["gone.txt"]', drop),
    Bug("an event names another device", "GET /rest/events", "[].data.device", another_id),
    Bug("an error is dated in local time", "GET /rest/system/error", "errors[].when", later(hours=-5)),
    Bug("a missing folder answers 500", STATUS, ":status", swap(404, 500)),
]
