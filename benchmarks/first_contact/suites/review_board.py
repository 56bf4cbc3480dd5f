"""Review Board's Web API: 5 on SQLite, then 7 on PostgreSQL."""

import hashlib
import os
import secrets
import subprocess
from urllib.parse import urlsplit

from client import made_up
from servers import tool
from urllib3 import encode_multipart_formdata

PASSWORD = secrets.token_hex(12)
REQUESTS = "/api/review-requests/"
BASKET = "def total(lines):\n    return sum(line.price for line in lines)\n"
DIFF = """diff --git a/basket.py b/basket.py
index {blob}..{new} 100644
--- a/basket.py
+++ b/basket.py
@@ -1,2 +1,3 @@
 def total(lines):
-    return sum(line.price for line in lines)
+    # {note}
+    return sum(line.price * line.quantity for line in lines)
"""
INSTALL = """import sys
import django
django.setup()
from django_evolution.evolve import Evolver
from django_evolution.utils.apps import import_management_modules
import_management_modules()
evolver = Evolver()
evolver.queue_evolve_all_apps()
evolver.evolve()
from reviewboard.admin.management.sites import init_siteconfig
from djblets.siteconfig.models import SiteConfiguration
init_siteconfig()
config = SiteConfiguration.objects.get_current()
config.site.domain = sys.argv[1]
config.site.save()
config.set("send_support_usage_stats", False)
config.save()
import reviewboard
reviewboard.initialize()
from django.contrib.auth.models import User
from reviewboard.scmtools.models import Repository, Tool
User.objects.create_superuser("admin", "admin@example.com", sys.argv[2])
Repository.objects.create(name="shop", path=sys.argv[3], tool=Tool.objects.get(name="Git"))
"""


def serve(host, new):
    programs = tool("review-board-new" if new else "review-board-old")
    for name in ("conf", "data", "shop", "htdocs/media/uploaded/images", "htdocs/media/ext", "htdocs/static/ext"):
        (host.folder / name).mkdir(parents=True)
    (host.folder / "htdocs/static/rb").symlink_to(next(programs.parent.glob("lib/*/*/reviewboard/htdocs/static/rb")))
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(host.folder / "data/reviews.db")}
    if new:
        database = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "app"}
        database |= {"HOST": "127.0.0.1", "PORT": urlsplit(host.postgres()).port}
    settings = {
        "DATABASES": {"default": database},
        "CACHES": {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}},
        "PASSWORD_HASHERS": ["django.contrib.auth.hashers.MD5PasswordHasher"],
        "SECRET_KEY": secrets.token_hex(32),
        "SITE_ROOT": "/",
        "DEBUG": False,
    }
    host.write("conf/settings_local.py", "".join(f"{name} = {value!r}\n" for name, value in settings.items()))
    host.write("shop/basket.py", BASKET)
    for step in (["init", "--quiet"], ["add", "basket.py"]):
        subprocess.run(["git", "-C", host.folder / "shop", *step], check=True, env={"PATH": os.environ["PATH"]})
    env = {"PYTHONPATH": str(host.folder / "conf"), "DJANGO_SETTINGS_MODULE": "reviewboard.settings"}
    install = [programs / "python", "-c", INSTALL, host.address, PASSWORD, host.folder / "shop/.git"]
    done = subprocess.run(install, env=env | {"PATH": os.environ["PATH"]}, capture_output=True, text=True)
    assert not done.returncode, done.stderr[-3000:]
    env["REVIEWBOARD_SITEDIR"] = str(host.folder)
    host.start(programs / "gunicorn", "--bind", host.address, "reviewboard.wsgi", **env)


def log_in(api, name="admin", password=PASSWORD):
    api.session.cookies.clear()
    api.session.auth = name, password


def upload(api, path, /, fails=False, **fields):
    data, kind = encode_multipart_formdata(fields)
    return api.post(path, data=data, headers={"Content-Type": kind}, fails=fails)


def hire(api, name=None, **fields):
    name = name or made_up("dev")
    api.post("/api/users/", data={"username": name, "email": f"{name}@example.com", "password": PASSWORD} | fields)
    return name


def group(api, **fields):
    api.post("/api/groups/", data={"name": (name := made_up("team")), "display_name": "Checkout"} | fields)
    return name


def draft(api, **fields):
    """Returns the path of a new review request."""
    return f"{REQUESTS}{api.post(REQUESTS, data=fields)['review_request']['id']}/"


def publish(api, path, **fields):
    usual = {"summary": "Count quantities", "description": "Totals were too low.", "target_people": "admin"}
    api.put(f"{path}draft/", data=usual | fields | {"public": 1})
    return path


def send_diff(api, path, note="Counts each item.", content=BASKET, **options):
    blob = hashlib.sha1(f"blob {len(content)}\0{content}".encode()).hexdigest()
    diff = DIFF.format(blob=blob, new=hashlib.sha1(note.encode()).hexdigest(), note=note)
    return upload(api, f"{path}diffs/", path=("change.diff", diff), **options)


def with_diff(api):
    send_diff(api, path := draft(api, repository="shop"))
    return publish(api, path)


def review(api, path, **fields):
    return f"{path}reviews/{api.post(f'{path}reviews/', data=fields)['review']['id']}/"


def test_logs_in(api):
    assert not api.get("/api/session/")["session"]["authenticated"]
    api.post(REQUESTS, fails=True)
    log_in(api, password="wrong")
    api.post(REQUESTS, fails=True)
    log_in(api)
    assert api.get("/api/session/", expand="user")["session"]["authenticated"]


def test_describes_the_server(api):
    assert api.get("/api/info/")["info"]["product"]["name"] == "Review Board"


def test_manages_a_user(api):
    log_in(api)
    name = hire(api, first_name="Zoë", last_name="Léger")
    api.post("/api/users/", data={"username": name, "email": "twin@example.com", "password": PASSWORD}, fails=True)
    api.post("/api/users/", data={"username": made_up("dev"), "email": "nowhere"}, fails=True)
    assert api.get(f"/api/users/{name}/")["user"]["first_name"] == "Zoë"
    api.get("/api/users/nobody/", fails=True)


def test_searches_users(api):
    log_in(api)
    for name, first in (("qa_marc", "Marc"), ("qa-Zoe", "Zoé"), ("qa.emile", "Émile"), ("qa-anna", "Anna")):
        hire(api, name, first_name=first)
    assert len(api.get("/api/users/", q="qa", **{"only-fields": "username", "only-links": ""})["users"]) == 4
    api.get("/api/users/", q="émi", fullname=1)
    api.get("/api/users/", q="qa", **{"counts-only": 1})


def test_uses_a_token(api):
    log_in(api)
    token = api.post(tokens := "/api/users/admin/api-tokens/", data={"note": "CI", "policy": "{}"})["api_token"]
    api.post(tokens, data={"note": "Broken", "policy": "{"}, fails=True)
    api.session.auth = None
    api.session.cookies.clear()
    assert api.get("/api/session/", headers={"Authorization": f"token {token['token']}"})["session"]["authenticated"]
    log_in(api)
    assert api.get(tokens)["api_tokens"]
    api.delete(f"{tokens}{token['id']}/")


def test_fills_a_group(api):
    log_in(api)
    path = f"/api/groups/{(name := group(api, mailing_list='checkout@example.com'))}/"
    api.post("/api/groups/", data={"name": name, "display_name": "Twin"}, fails=True)
    api.post(f"{path}users/", data={"username": (member := hire(api))})
    api.post(f"{path}users/", data={"username": "nobody"}, fails=True)
    assert len(api.get(f"{path}users/")["users"]) == 1
    api.delete(f"{path}users/{member}/")
    api.put(path, data={"display_name": "Paiement & caisse"})
    api.delete(path)


def test_lists_repositories(api):
    log_in(api)
    (shop,) = api.get("/api/repositories/", name="shop")["repositories"]
    api.put(f"/api/repositories/{shop['id']}/", data={"encoding": "utf-8"})
    api.get(f"/api/repositories/{shop['id']}/branches/", fails=True)
    api.post("/api/repositories/", data={"name": "lost", "path": "/nowhere", "tool": "Git"}, fails=True)


def test_publishes_a_request(api):
    log_in(api)
    path = draft(api, repository="shop")
    api.put(f"{path}draft/", data={"summary": "Arrondir à deux décimales", "bugs_closed": "120, 9", "branch": "main"})
    api.get(f"{path}draft/")
    publish(api, path, target_groups=group(api), testing_done="Ran **all** tests", testing_done_text_type="markdown")
    assert api.get(path)["review_request"]["public"]


def test_validates_a_request(api):
    log_in(api)
    api.post(REQUESTS, data={"repository": "nowhere"}, fails=True)
    api.put(f"{(path := draft(api))}draft/", data={"public": 1}, fails=True)
    api.put(f"{path}draft/", data={"target_people": "nobody"}, fails=True)
    api.put(path, data={"status": "asleep"}, fails=True)
    api.get(f"{REQUESTS}9999/", fails=True)


def test_renders_markdown(api):
    log_in(api)
    text = "# Why\n\n* totals < prices\n* see `basket.py`\n\n```python\ntotal([])\n```"
    path = publish(api, draft(api), description=text, description_text_type="markdown")
    for kind in ("html", "plain"):
        api.get(path, **{"force-text-type": kind, "only-fields": "description,description_text_type"})


def test_uploads_a_diff(api):
    log_in(api)
    path = with_diff(api)
    (file,) = api.get(f"{path}diffs/1/files/")["files"]
    assert "quantity" in api.get(f"{path}diffs/1/", headers={"Accept": "text/x-patch"})
    chunks = {"Accept": "application/vnd.reviewboard.org.diff.data+json"}
    assert api.get(f"{path}diffs/1/files/{file['id']}/", headers=chunks)["diff_data"]["chunks"]
    assert "quantity" in api.get(f"{path}diffs/1/files/{file['id']}/patched-file/")


def test_refuses_a_bad_diff(api):
    log_in(api)
    send_diff(api, path := draft(api, repository="shop"), content="Never committed", fails=True)
    upload(api, f"{path}diffs/", path=("change.diff", "Dear reviewer,\n"), fails=True)
    api.post(f"{path}diffs/", data={"basedir": "/"}, fails=True)


def test_keeps_changes(api):
    log_in(api)
    send_diff(api, path := with_diff(api), note="Prices are per item.")
    publish(api, path, summary="Multiply by quantity", changedescription="Reworded")
    assert len(api.get(f"{path}changes/")["changes"]) == 1
    assert api.get(f"{path}diffs/")["total_results"] == 2
    api.get(f"{path}last-update/")


def test_comments_on_a_diff(api):
    log_in(api)
    file = api.get(f"{(path := with_diff(api))}diffs/1/files/")["files"][0]["id"]
    mine = review(api, path, body_top="One remark")
    remark = {"filediff_id": file, "first_line": 2, "num_lines": 2, "text": "Round it", "issue_opened": 1}
    comment = api.post(f"{mine}diff-comments/", data=remark)["diff_comment"]["id"]
    api.put(mine, data={"public": 1})
    assert api.get(path)["review_request"]["issue_open_count"] == 1
    api.put(f"{mine}diff-comments/{comment}/", data={"issue_status": "resolved"})
    api.get(f"{path}diffs/1/files/{file}/diff-comments/")


def test_ships_it(api):
    log_in(api)
    path = publish(api, draft(api), target_people=(reviewer := hire(api)))
    log_in(api, reviewer)
    theirs = review(api, path, ship_it=1, body_top="Ship It!", public=1)
    api.put(theirs, data={"body_top": "On second thought"}, fails=True)
    log_in(api)
    api.post(f"{theirs}replies/", data={"body_top": "Merci", "public": 1})
    assert api.get(f"{theirs}replies/")["replies"]
    assert api.get(path)["review_request"]["approved"]


def test_closes_and_reopens(api):
    log_in(api)
    path = publish(api, draft(api))
    api.put(path, data={"status": "submitted", "close_description": "Pushed to main"})
    api.put(path, data={"status": "pending"})
    assert api.get(f"{path}changes/")["total_results"] == 2
    api.delete(path)
    api.get(path, fails=True)


def test_attaches_a_file(api):
    log_in(api)
    files = f"{(path := draft(api))}file-attachments/"
    file = upload(api, files, path=("totals.csv", "basket,total\n1,4.20\n", "text/csv"), caption="Totals")
    publish(api, path)
    assert api.get(files)["total_results"] == 1
    remark = {"file_attachment_id": file["file_attachment"]["id"], "text": "In euros?"}
    api.post(f"{review(api, path)}file-attachment-comments/", data=remark)


def test_reports_a_check(api):
    log_in(api)
    checks = f"{publish(api, draft(api))}status-updates/"
    check = api.post(checks, data={"service_id": "ci", "summary": "Unit tests", "timeout": 600})["status_update"]
    api.put(f"{checks}{check['id']}/", data={"state": "done-failure", "description": "1 failed", "extra_data.job": 7})
    assert api.get(checks, state="done-failure")["status_updates"]


def test_pages_requests(api):
    log_in(api)
    team = group(api)
    for number in range(5):
        publish(api, draft(api), summary=f"Step {number}", target_groups=team)
    for start in (0, 2, 4):
        assert api.get(REQUESTS, start=start, **{"to-groups": team, "max-results": 2})["review_requests"]
    api.get(REQUESTS, status="all", **{"counts-only": 1})
    api.get(REQUESTS, **{"time-added-from": "yesterday"}, fails=True)


def test_hides_a_private_request(api):
    log_in(api)
    path = publish(api, draft(api), target_people="", target_groups=(team := group(api, invite_only=1)))
    log_in(api, hire(api))
    api.get(path, fails=True)
    api.get(f"/api/groups/{team}/", fails=True)
    api.post("/api/groups/", data={"name": made_up("mine"), "display_name": "Mine"}, fails=True)


def test_watches_a_request(api):
    log_in(api)
    number = publish(api, draft(api)).split("/")[-2]
    api.post(watched := "/api/users/admin/watched/review-requests/", data={"object_id": number})
    assert api.get(watched)["watched_review_requests"]
    api.delete(f"{watched}{number}/")


def test_assigns_default_reviewers(api):
    log_in(api)
    rule = {"name": "Python", "file_regex": r".*\.py", "users": hire(api), "repositories": "1"}
    made = api.post("/api/default-reviewers/", data=rule)["default_reviewer"]
    api.post("/api/default-reviewers/", data=rule | {"file_regex": "("}, fails=True)
    send_diff(api, path := draft(api, repository="shop"))
    assert api.get(f"{path}draft/")["draft"]["target_people"]
    api.delete(f"/api/default-reviewers/{made['id']}/")
