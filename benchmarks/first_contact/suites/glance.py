"""OpenStack Glance's Image API, with planted bugs."""

import hashlib
import json
import subprocess
import uuid

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import libraries, tool

IMAGES, NAMESPACES = "/v2/images", "/v2/metadefs/namespaces"
SHOP, LAB, OPS = (uuid.uuid4().hex for _ in range(3))
DISK = "A very small disk.\n" * 64
CONFIG = """[DEFAULT]
bind_host = 127.0.0.1
bind_port = {port}
workers = 0
use_stderr = true
enabled_backends = fast:file, cheap:file
enabled_import_methods = [glance-direct, copy-image]
image_size_cap = 100000
[database]
connection = sqlite:///{folder}/glance.db
[paste_deploy]
flavor = keystone
config_file = {folder}/paste.ini
[glance_store]
default_backend = fast
"""
STORES = "fast", "cheap", "os_glance_staging_store", "os_glance_tasks_store"


def serve(host, new):
    usr = tool("glance").parent
    stores = "".join(f"[{name}]\nfilesystem_store_datadir = {host.folder / name}\n" for name in STORES)
    config = host.write("glance-api.conf", CONFIG.format(port=host.port, folder=host.folder) + stores)
    paste = (usr / "share/glance-common/glance-api-paste.ini").read_text()
    host.write("paste.ini", paste.replace(" authtoken context", " context"))  # There is no Keystone: see act_as.
    env = libraries("glance") | {"PYTHONPATH": str(usr / "lib/python3/dist-packages")}
    install = ["/usr/bin/python3", usr / "bin/glance-manage", "--config-file", config, "db_sync"]
    done = subprocess.run(install, env=env, capture_output=True, text=True)
    assert not done.returncode, done.stderr[-3000:]
    host.start("/usr/bin/python3", usr / "bin/glance-api", "--config-file", config, **env)


def act_as(api, project=SHOP, roles="member,reader"):
    """Sends the headers that Keystone's middleware would add."""
    api.headers.update({"X-Identity-Status": "Confirmed", "X-Roles": roles, "X-User-Id": "ada"})
    api.headers.update({"X-Project-Id": project, "X-Tenant-Id": project})


def administer(api):
    act_as(api, OPS, "admin,member,reader")


def image(api, **fields):
    """Returns the path of a new image."""
    usual = {"name": made_up("debian"), "disk_format": "raw", "container_format": "bare"}
    return f"{IMAGES}/{api.post(IMAGES, usual | fields)['id']}"


def send(api, path, data=DISK, **options):
    api.put(path, data=data, headers={"Content-Type": "application/octet-stream"}, **options)


def active(api, data=DISK, **fields):
    send(api, f"{(path := image(api, **fields))}/file", data)
    return path


def change(api, path, op="replace", fails=False, **fields):
    steps = [{"op": op, "path": f"/{name}", "value": value} for name, value in fields.items()]
    kind = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
    return api.patch(path, data=json.dumps(steps), headers=kind, fails=fails)


def namespace(api, **fields):
    administer(api)
    return f"{NAMESPACES}/{api.post(NAMESPACES, {'namespace': made_up('Shop::Disk')} | fields)['namespace']}"


def test_discovers_the_service(api):
    assert api.get("/versions")["versions"]
    api.get(IMAGES, fails=True)
    act_as(api)
    assert api.get("/v2/info/stores")["stores"]
    api.get("/v2/info/import")
    api.get("/v2/schemas/member")


def test_registers_an_image(api):
    act_as(api)
    path = image(api, name="Debian 12 – générique", min_ram=2048, min_disk=10, os_version="12.10", tags=["lts"])
    assert api.get(path)["status"] == "queued"
    api.get(f"{path}/file")


def test_validates_an_image(api):
    act_as(api)
    api.post(IMAGES, {"disk_format": "floppy"}, fails=True)
    api.post(IMAGES, {"min_ram": -1}, fails=True)
    api.post(IMAGES, {"status": "active"}, fails=True)
    api.post(IMAGES, {"id": image(api).rpartition("/")[2]}, fails=True)
    api.get(f"{IMAGES}/{uuid.uuid4()}", fails=True)


def test_uploads_and_downloads(api):
    act_as(api)
    path = active(api)
    assert api.get(path)["status"] == "active"
    assert api.get(f"{path}/file") == DISK
    assert api.get(f"{path}/file", headers={"Range": "bytes=2-11"}) == DISK[2:12]
    send(api, f"{path}/file", fails=True)


def test_refuses_a_large_upload(api):
    act_as(api)
    send(api, f"{(path := image(api))}/file", DISK * 100, fails=True)
    assert api.get(path)["status"] == "queued"


def test_updates_an_image(api):
    act_as(api)
    change(api, path := active(api, os_distro="debian"), name="Bookworm", min_ram=512)
    change(api, path, "add", hw_disk_bus="scsi")
    change(api, path, "remove", os_distro=None)
    change(api, path, checksum="0" * 32, fails=True)
    change(api, path, disk_format="qcow2", fails=True)
    assert api.get(path)["name"] == "Bookworm"


def test_tags_an_image(api):
    act_as(api)
    path = image(api)
    for tag in ("stable", "GPU", "eu-west"):
        api.put(f"{path}/tags/{tag}")
    api.delete(f"{path}/tags/stable")
    api.delete(f"{path}/tags/unknown", fails=True)
    assert len(api.get(path)["tags"]) == 2


def test_protects_an_image(api):
    act_as(api)
    api.delete(path := active(api, protected=True), fails=True)
    change(api, path, protected=False)
    api.delete(path)
    api.get(path, fails=True)


def test_deactivates_an_image(api):
    act_as(api)
    api.post(f"{(path := active(api))}/actions/deactivate")
    api.get(path)
    api.get(f"{path}/file", fails=True)
    api.post(f"{path}/actions/reactivate")
    assert api.get(path)["status"] == "active"


def test_filters_images(api):
    act_as(api)
    tag = made_up("batch")
    for name, size in (("alpine", 5), ("fedora", 40), ("ubuntu", 200)):
        active(api, "x" * size, name=name, tags=[tag])
    image(api, name="windows", disk_format="vhd", tags=[tag])
    assert api.get(IMAGES, tag=tag, size_min=40, sort="size:desc")["images"]
    assert api.get(IMAGES, tag=tag, status="queued")["images"]
    api.get(IMAGES, tag=tag, name="in:alpine,ubuntu")
    api.get(IMAGES, sort="colour:asc", fails=True)


def test_pages_images(api):
    act_as(api)
    tag = made_up("batch")
    for number in range(5):
        image(api, name=f"nightly-{number}", tags=[tag])
    page = api.get(IMAGES, tag=tag, limit=2, sort="name:asc")
    while "next" in page:
        page = api.get(page["next"])
    api.get(IMAGES, marker=uuid.uuid4(), fails=True)


def test_hides_an_image(api):
    act_as(api)
    change(api, image(api, name=(name := made_up("retired"))), os_hidden=True)
    assert not api.get(IMAGES, name=name)["images"]
    assert api.get(IMAGES, name=name, os_hidden="true")["images"]


def test_shares_an_image(api):
    act_as(api)
    api.post(f"{(path := active(api))}/members", {"member": LAB})
    api.post(f"{path}/members", {"member": LAB}, fails=True)
    act_as(api, LAB)
    api.put(f"{path}/members/{LAB}", {"status": "accepted"})
    assert api.get(IMAGES, visibility="shared")["images"]
    act_as(api)
    assert api.get(f"{path}/members")["members"]
    api.delete(f"{path}/members/{LAB}")


def test_limits_visibility(api):
    act_as(api)
    change(api, path := image(api, visibility="private"), visibility="public", fails=True)
    act_as(api, LAB)
    api.get(path, fails=True)
    administer(api)
    change(api, path, visibility="public")
    act_as(api, LAB)
    api.get(path)
    api.delete(path, fails=True)


def test_imports_an_image(api):
    act_as(api)
    send(api, f"{(path := image(api))}/stage")
    api.post(f"{path}/import", {"method": {"name": "glance-direct"}, "stores": ["attic"]}, fails=True)
    api.post(f"{path}/import", {"method": {"name": "glance-direct"}, "stores": ["cheap"]})
    poll(lambda: api.get(f"{path}/tasks"), lambda found: found["tasks"][0]["status"] == "success")
    assert api.get(path)["status"] == "active"


def test_copies_to_another_store(api):
    administer(api)
    api.post(f"{(path := active(api))}/import", {"method": {"name": "copy-image"}, "stores": ["cheap"]})
    poll(lambda: api.get(f"{path}/tasks"), lambda found: found["tasks"][0]["status"] == "success")
    assert "cheap" in api.get(path)["stores"]
    api.delete(path.replace("images", "stores/fast"))
    api.delete(path.replace("images", "stores/cheap"), fails=True)


def test_manages_a_namespace(api):
    found = api.get(path := namespace(api, display_name="Disks", description="Bus & cache", visibility="public"))
    api.post(NAMESPACES, {"namespace": found["namespace"]}, fails=True)
    api.put(path, {"namespace": found["namespace"], "display_name": "Disk options", "protected": True})
    api.delete(path, fails=True)
    assert api.get(NAMESPACES)["namespaces"]


def test_defines_properties(api):
    path = f"{namespace(api)}/properties"
    api.post(path, {"name": "bus", "title": "Bus", "type": "string", "enum": ["virtio", "scsi", "ide"]})
    api.post(path, {"name": "queues", "title": "Queues", "type": "integer", "minimum": 0, "maximum": 16})
    api.post(path, {"name": "speed", "title": "Speed", "type": "fast"}, fails=True)
    api.get(f"{path}/bus")
    assert len(api.get(path)["properties"]) == 2


def test_defines_objects(api):
    path = namespace(api)
    limit = {"title": "IOPS", "type": "integer", "default": 500}
    api.post(f"{path}/objects", {"name": "Quota", "required": ["iops"], "properties": {"iops": limit}})
    api.post(f"{path}/resource_types", {"name": "OS::Glance::Image", "prefix": "hw_"})
    assert api.get(f"{path}/objects/Quota")["properties"]
    assert api.get(f"{path}/resource_types")["resource_type_associations"]
    api.delete(f"{path}/objects/Quota")


def test_defines_tags(api):
    path = f"{namespace(api)}/tags"
    api.post(path, {"tags": [{"name": name} for name in ("ssd", "nvme", "tape")]})
    api.put(f"{path}/tape", {"name": "archive"})
    assert api.get(path, sort_key="name", sort_dir="asc")["tags"]
    act_as(api)
    api.post(f"{path}/mine", fails=True)


IMAGE, NAMESPACE = f"{IMAGES}/{{id}}", f"{NAMESPACES}/{{id}}"
BUGS = [
    Bug("the default store is not marked", "GET /v2/info/stores", "stores[].default", drop),
    Bug("a name is garbled", f"GET {IMAGE}", "name", mojibake, "registers"),
    Bug("a version is read as a number", f"POST {IMAGES}", "os_version", swap("12.10", "12.1")),
    Bug("an id that is taken answers 400", f"POST {IMAGES}", ":status", swap(409, 400)),
    Bug(
        "the hash is that of no data",
        f"GET {IMAGE}",
        "os_hash_value",
        to(hashlib.sha512().hexdigest()),
        "uploads_and_downloads",
    ),
    Bug("a range's end is exclusive in its header", f"GET {IMAGE}/file", ":header.content-range", sub("-11", "-12")),
    Bug("a refused upload leaves a size of 0", f"GET {IMAGE}", "size", swap(None, 0), "large_upload"),
    Bug(
        "a removed property comes back empty",
        f"GET {IMAGE}",
        ":body",
        apply(lambda found: found | {"os_distro": ""}),
        "updates_an_image",
        also=(f"GET {IMAGE} os_distro",),
    ),
    Bug("tags are put in lower case", f"GET {IMAGE}", "tags[]", apply(str.lower), "tags_an_image"),
    Bug(
        "a protected image's refusal gives the wrong reason",
        f"DELETE {IMAGE}",
        ":body",
        sub("is protected", "is in use"),
    ),
    Bug("a deactivated image is called killed", f"GET {IMAGE}", "status", swap("deactivated", "killed")),
    Bug("the least size is exclusive", f"GET {IMAGES}", "images", if_sent("size_min", without_last), "filters"),
    Bug(
        "the link to the next page forgets the limit",
        f"GET {IMAGES}",
        "next",
        sub(r"limit=\d+&|&limit=\d+", ""),
        "pages_images",
        also=(f"GET {IMAGES} *",),  # The test follows the link: it gets one long page, and asks for no third.
    ),
    Bug("hidden is 1, not true", f"PATCH {IMAGE}", "os_hidden", apply(int), "hides"),
    Bug(
        "a share names its owner, not its member",
        f"GET {IMAGE}/members",
        "members[].member_id",
        to(SHOP),
        also=(f"POST {IMAGE}/members member_id", f"PUT {IMAGE}/members/{{id}} member_id"),
    ),
    Bug("a private image answers 403 to a stranger", f"GET {IMAGE}", ":status", swap(404, 403), "limits_visibility"),
    Bug("a task expires a day early", f"GET {IMAGE}/tasks", "tasks[].expires_at", later(days=-1), "imports"),
    Bug("a copy replaces the first store", f"GET {IMAGE}", "stores", to("cheap"), "copies"),
    Bug("a minimum of 0 is left out", f"GET {NAMESPACE}/properties", "properties.queues.minimum", drop),
    Bug("tags ignore the direction of their sort", f"GET {NAMESPACE}/tags", "tags", reverse, kind="order_changed"),
]
