"""The REST API of Pulp, a manager of software repositories, with planted bugs."""

import base64
import hashlib
import secrets
import subprocess
from urllib.parse import quote, urlsplit

import client
from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import tool
from urllib3 import encode_multipart_formdata

PASSWORD = secrets.token_hex(12)
UPSTREAM = {"readme.txt": "Read me first.\n", "app-1.0.txt": "One.\n" * 40, "app-1.1.txt": "One, mended.\n" * 40}
CONFIG = """ANALYTICS = False
SECRET_KEY = "{secret}"
CONTENT_ORIGIN = "{origin}"
DB_ENCRYPTION_KEY = "{folder}/fields.key"
MEDIA_ROOT = "{folder}/media"
WORKING_DIRECTORY = FILE_UPLOAD_TEMP_DIR = "{folder}/work"
ALLOWED_IMPORT_PATHS = ["{folder}/upstream"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES = {{"default": {{"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "app",
    "HOST": "127.0.0.1", "PORT": {port}, "CONN_MAX_AGE": 600}}}}
"""


def serve(host, new):
    programs, database = tool("pulp"), host.postgres()
    for folder in ("media", "work", "upstream"):
        (host.folder / folder).mkdir()
    for name, text in UPSTREAM.items():
        host.write(f"upstream/{name}", text)
    manifest = [f"{name},{digest(text)},{len(text)}\n" for name, text in UPSTREAM.items()]
    host.write("upstream/PULP_MANIFEST", "".join(manifest))
    host.write("fields.key", base64.urlsafe_b64encode(secrets.token_bytes(32)).decode())
    settings = {"secret": secrets.token_hex(32), "origin": host.url, "port": urlsplit(database).port}
    env = {"PULP_SETTINGS": str(host.write("settings.py", CONFIG.format(folder=host.folder, **settings)))}
    env["DJANGO_SETTINGS_MODULE"] = "pulpcore.app.settings"
    for step in (["migrate"], ["reset-admin-password", "--password", PASSWORD]):
        done = subprocess.run([programs / "pulpcore-manager", *step], env=env, capture_output=True, text=True)
        assert not done.returncode, done.stderr[-3000:]
    host.start(programs / "pulpcore-api", "--preload", "--bind", host.address, **env)
    host.start(programs / "pulpcore-worker", **env)


def runner(host, bugs):
    def connect(host, test, bugs):
        api = client.Client(host.url, test, bugs)
        api.upstream = (host.folder / "upstream/PULP_MANIFEST").as_uri()
        return api

    return client.runner(host, bugs, connect)


V3 = "/pulp/api/v3"
REPOSITORIES, REMOTES, FILES = f"{V3}/repositories/file/file/", f"{V3}/remotes/file/file/", f"{V3}/content/file/files/"
DISTRIBUTIONS, PUBLICATIONS = f"{V3}/distributions/file/file/", f"{V3}/publications/file/file/"
USERS, GROUPS, ROLES, TASKS = (f"{V3}/{name}/" for name in ("users", "groups", "roles", "tasks"))
ARTIFACTS, UPLOADS = f"{V3}/artifacts/", f"{V3}/uploads/"


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def log_in(api, name="admin", password=PASSWORD):
    api.session.auth = name, password


def create(api, path, /, **fields):
    """Returns the path of what it made."""
    return api.post(path, fields)["pulp_href"]


def finish(api, started, state="completed"):
    """Waits for a task, and returns it."""
    task = poll(lambda: api.get(started["task"]), lambda task: task["state"] not in ("waiting", "running"))
    assert task["state"] == state, task
    return task


def repository(api, **fields):
    log_in(api)
    return create(api, REPOSITORIES, **{"name": made_up("releases")} | fields)


def send(api, method, path, text, headers=None, fails=False, **fields):
    data, kind = encode_multipart_formdata(fields | {"file": ("upload.txt", text)})
    return api.call(method, path, data=data, headers={"Content-Type": kind} | (headers or {}), fails=fails)


def upload(api, name, **fields):
    """Returns the path of a new file."""
    task = finish(api, send(api, "POST", FILES, f"{made_up('build')}\n", relative_path=name, **fields))
    return next(path for path in task["created_resources"] if path.startswith(FILES))


def mirror(api, **fields):
    """Returns a repository that holds the upstream files, and the task that fetched them."""
    path = repository(api, **fields)
    remote = create(api, REMOTES, name=made_up("vendor"), url=api.upstream)
    return path, finish(api, api.post(f"{path}sync/", {"remote": remote}))


def hire(api):
    """Returns the name and the path of a new user."""
    log_in(api)
    person = {"username": (name := made_up("zoe")), "first_name": "Zoë", "email": f"{name}@example.com"}
    return name, create(api, USERS, password=PASSWORD, **person)


def test_reports_its_status(api):
    status = poll(lambda: api.get(f"{V3}/status/"), lambda status: status["online_workers"], every=0.5)
    assert status["database_connection"]["connected"]


def test_authenticates(api):
    api.get(REPOSITORIES, fails=True)
    log_in(api, password="wrong")
    api.get(REPOSITORIES, fails=True)
    log_in(api)
    assert api.post(f"{V3}/login/")["username"] == "admin"
    api.session.auth = None
    assert api.get(f"{V3}/login/")["username"] == "admin"


def test_manages_a_repository(api):
    path = repository(api, description="Builds for Zoë's team")
    finish(api, api.patch(path, {"retain_repo_versions": 5}))
    assert api.get(path)["retain_repo_versions"] == 5
    finish(api, api.delete(path))
    api.get(path, fails=True)


def test_refuses_a_bad_repository(api):
    repository(api, name=(name := made_up("releases")))
    api.post(REPOSITORIES, {"name": name}, fails=True)
    api.post(REPOSITORIES, {"retain_repo_versions": 0}, fails=True)
    api.post(REPOSITORIES, {"name": made_up("releases"), "colour": "red"}, fails=True)
    api.get(REPOSITORIES, colour="red", fails=True)


def test_pages_repositories(api):
    team = made_up("team")
    for stage in ("test", "dev", "prod", "canary", "qa"):
        repository(api, name=f"{team}-{stage}")
    for offset in (0, 2, 4):
        assert api.get(REPOSITORIES, name__startswith=team, ordering="name", limit=2, offset=offset)["count"] == 5


def test_searches_repositories(api):
    team = made_up("team")
    for name in ("Nightly", "nightly-arm", "stable"):
        repository(api, name=f"{team}-{name}")
    assert api.get(REPOSITORIES, name__icontains=f"{team}-night", ordering="-pulp_created", fields="name,prn")[
        "results"
    ]
    assert api.get(REPOSITORIES, q=f"name__startswith={team} AND NOT name__contains=ightly")["count"] == 1


def test_labels_a_repository(api):
    path = repository(api, pulp_labels={"team": (team := made_up("shop")), "tier": "02"})
    api.post(f"{path}set_label/", {"key": "stage", "value": "prod"})
    api.post(f"{path}set_label/", {"key": "not, valid", "value": "x"}, fails=True)
    assert api.get(REPOSITORIES, pulp_label_select=f"team={team},stage=prod")["count"] == 1
    api.post(f"{path}unset_label/", {"key": "stage"})
    assert "stage" not in api.get(path)["pulp_labels"]


def test_manages_a_remote(api):
    log_in(api)
    wish = {"url": api.upstream, "username": "mirror", "password": PASSWORD, "total_timeout": 90.5}
    path = create(api, REMOTES, name=made_up("vendor"), **wish)
    finish(api, api.patch(path, {"policy": "on_demand", "download_concurrency": 4}))
    assert "password" not in api.get(path)
    api.post(REMOTES, {"name": made_up("vendor"), "url": api.upstream, "policy": "never"}, fails=True)
    finish(api, api.delete(path))


def test_stores_an_artifact(api):
    log_in(api)
    path = send(api, "POST", ARTIFACTS, text := f"{made_up('notes')}\n")["pulp_href"]
    assert api.get(path)["size"]
    send(api, "POST", ARTIFACTS, text, fails=True)
    send(api, "POST", ARTIFACTS, "Damaged.\n", sha256="0" * 64, fails=True)
    assert api.get(ARTIFACTS, sha256=digest(text))["count"] == 1


def test_uploads_in_chunks(api):
    log_in(api)
    text = made_up("chunked") * 4
    path = create(api, UPLOADS, size=len(text))
    for start in (0, 32):
        send(api, "PUT", path, text[start : start + 32], {"Content-Range": f"bytes {start}-{start + 31}/64"})
    assert len(api.get(path)["chunks"]) == 2
    (artifact,) = finish(api, api.post(f"{path}commit/", {"sha256": digest(text)}))["created_resources"]
    assert api.get(artifact)["sha256"]


def test_uploads_a_file(api):
    path = repository(api)
    assert api.get(upload(api, "docs/Café menu.txt", repository=path))["relative_path"]
    assert api.get(api.get(path)["latest_version_href"])["number"] == 1
    send(api, "POST", FILES, "Lost.\n", relative_path="/docs/menu.txt", fails=True)


def test_syncs_a_repository(api):
    path, task = mirror(api)
    assert task["progress_reports"]
    assert api.get(FILES, repository_version=f"{path}versions/1/", ordering="relative_path")["results"]


def test_reports_a_failed_sync(api):
    path = repository(api)
    api.post(f"{path}sync/", {}, fails=True)
    remote = create(api, REMOTES, name=made_up("vendor"), url=f"{api.upstream}.old")
    assert finish(api, api.post(f"{path}sync/", {"remote": remote}), "failed")["error"]


def test_keeps_versions(api):
    path, _ = mirror(api)
    (old,) = api.get(FILES, repository_version=f"{path}versions/1/", relative_path="app-1.0.txt")["results"]
    finish(api, api.post(f"{path}modify/", {"remove_content_units": [old["pulp_href"]]}))
    assert api.get(f"{path}versions/")["count"] == 3
    assert api.get(FILES, repository_version_removed=f"{path}versions/2/")["count"] == 1
    finish(api, api.delete(f"{path}versions/2/"))
    assert api.get(path)["latest_version_href"]


def test_promotes_a_version(api):
    (source, _), target = mirror(api), repository(api)
    finish(api, api.post(f"{target}modify/", {"base_version": f"{source}versions/1/"}))
    assert api.get(f"{target}versions/1/")["content_summary"]["added"]


def test_publishes_a_repository(api):
    path, _ = mirror(api)
    (publication,) = finish(api, api.post(PUBLICATIONS, {"repository": path}))["created_resources"]
    assert api.get(publication)["manifest"]
    wish = {"name": made_up("downloads"), "base_path": f"{made_up('shop')}/stable", "publication": publication}
    (distribution,) = finish(api, api.post(DISTRIBUTIONS, wish))["created_resources"]
    assert api.get(distribution)["base_url"]
    api.post(DISTRIBUTIONS, {"name": made_up("downloads"), "base_path": f"{wish['base_path']}/arm"}, fails=True)


def test_guards_a_distribution(api):
    name, _ = hire(api)
    guard = create(api, f"{V3}/contentguards/core/rbac/", name=made_up("customers"))
    api.post(f"{guard}add_role/", {"role": "core.rbaccontentguard_downloader", "users": [name]})
    assert api.get(guard)["users"]
    wish = {"name": made_up("downloads"), "base_path": made_up("paid"), "content_guard": guard}
    finish(api, api.post(DISTRIBUTIONS, wish))
    assert api.get(DISTRIBUTIONS, name=wish["name"])["count"] == 1


def test_lists_tasks(api):
    path = repository(api)
    for text in ("First", "Second"):
        task = finish(api, api.patch(path, {"description": text}))
    assert api.get(TASKS, reserved_resources=path, state="completed", ordering="pulp_created")["count"] == 2
    api.patch(task["pulp_href"], {"state": "canceled"}, fails=True)
    api.delete(task["pulp_href"])


def test_manages_a_user(api):
    name, path = hire(api)
    api.post(USERS, {"username": made_up("omar"), "password": "1234"}, fails=True)
    api.patch(path, {"last_name": "Léger", "is_active": False})
    assert api.get(USERS, username=name)["count"] == 1
    log_in(api, name)
    api.get(REPOSITORIES, fails=True)
    log_in(api)
    api.delete(path)


def test_groups_users(api):
    names = [hire(api)[0] for _ in range(3)]
    group = create(api, GROUPS, name=made_up("builders"))
    for name in names:
        api.post(f"{group}users/", {"username": name})
    assert api.get(f"{group}users/")["count"] == 3
    api.post(f"{group}roles/", {"role": "file.filerepository_creator", "content_object": None})
    log_in(api, names[0])
    assert api.get(f"{create(api, REPOSITORIES, name=made_up('own'))}my_permissions/")["permissions"]


def test_defines_a_role(api):
    log_in(api)
    permissions = ["file.view_filerepository", "file.sync_filerepository"]
    path = create(api, ROLES, name=made_up("syncer"), description="May sync", permissions=permissions)
    assert api.get(path)["permissions"]
    (builtin,) = api.get(ROLES, name="file.filerepository_viewer")["results"]
    api.delete(builtin["pulp_href"], fails=True)
    api.delete(path)


def test_shares_a_repository(api):
    (name, person), shared, other = hire(api), repository(api), repository(api)
    api.post(f"{shared}add_role/", {"role": "file.filerepository_viewer", "users": [name]})
    assert api.get(f"{person}roles/")["count"] == 1
    log_in(api, name)
    assert api.get(REPOSITORIES)["count"] == 1
    api.get(other, fails=True)
    api.delete(shared, fails=True)


def test_cleans_up_orphans(api):
    log_in(api)
    path = upload(api, "scratch.txt")
    finish(api, api.post(f"{V3}/orphans/cleanup/", {"content_hrefs": [path], "orphan_protection_time": 0}))
    api.get(path, fails=True)


def own_version(base, answer):
    return base and answer.body["pulp_href"]


def unset(fields):
    return [field | {"is_set": False} if field["name"] == "password" else field for field in fields]


REPOSITORY, REMOTE, TASK = (f"{path}{{id}}/" for path in (REPOSITORIES, REMOTES, TASKS))
BUGS = [
    Bug("missing or bad credentials answer 403", f"GET {REPOSITORIES}", ":status", swap(401, 403), "authenticates"),
    Bug("a description is decoded as Latin-1", f"GET {REPOSITORY}", "description", mojibake, "manages_a_repository"),
    Bug("an error names only the first bad field", f"POST {REPOSITORIES}", "retain_repo_versions", drop, "bad_repos"),
    Bug("the link to the page before forgets the order", f"GET {REPOSITORIES}", "previous", sub("&ordering=name", "")),
    Bug(
        "the newest repository comes last, not first",
        f"GET {REPOSITORIES}",
        "results",
        if_sent("-pulp_created", reverse),
        "searches",
        kind="order_changed",
    ),
    Bug("a label that looks like a number becomes one", f"GET {REPOSITORY}", "pulp_labels.tier", apply(int)),
    Bug("a timeout is cut to whole seconds", f"GET {REMOTE}", "total_timeout", swap(90.5, 90.0)),
    Bug(
        "an update clears a remote's password",
        f"GET {REMOTE}",
        "hidden_fields",
        apply(unset),
        also=(f"GET {REMOTE} hidden_fields[].is_set",),
    ),
    Bug(
        "an artifact's SHA-224 is its SHA-256, cut short",
        f"GET {ARTIFACTS}{{id}}/",
        "sha224",
        lambda _, answer: answer.body["sha256"][:56],
        "stores_an_artifact",
    ),
    Bug("a later chunk starts a byte early", f"GET {UPLOADS}{{id}}/", "chunks[].offset", swap(32, 31)),
    Bug("a file's path is percent-encoded", f"GET {FILES}{{id}}/", "relative_path", apply(quote), "uploads_a_file"),
    Bug("a sync counts one file too few", f"GET {TASK}", "progress_reports[].done", swap(3, 2), "syncs_a_repository"),
    Bug("a failed task has no end", f"GET {TASK}", "finished_at", to(None), "failed_sync"),
    Bug(
        "after a deletion, the latest version is the oldest",
        f"GET {REPOSITORY}",
        "latest_version_href",
        sub("/versions/1/", "/versions/0/"),
        "keeps_versions",
    ),
    Bug("a promoted version is based on itself", f"GET {REPOSITORY}versions/{{id}}/", "base_version", own_version),
    Bug("a distribution's URL loses its last slash", f"GET {DISTRIBUTIONS}{{id}}/", "base_url", sub("/$", "")),
    Bug("a distribution loses its guard", f"GET {DISTRIBUTIONS}", "results[].content_guard", to(None)),
    Bug("a listed task starts in local time", f"GET {TASKS}", "results[].started_at", later(hours=-5)),
    Bug("a deleted user answers 200, not 204", f"DELETE {USERS}{{id}}/", ":status", swap(204, 200)),
    Bug("a group's last member is not listed", f"GET {GROUPS}{{id}}/users/", "results", without_last),
    Bug(
        "an owner may no longer sync",
        f"GET {REPOSITORY}my_permissions/",
        "permissions",
        apply(lambda names: [name for name in names if name != "file.sync_filerepository"]),
    ),
]
