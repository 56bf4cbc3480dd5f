"""The REST API of doccano, in which a team annotates texts, with planted bugs."""

import json
import secrets

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import tool

PASSWORD = secrets.token_hex(12)
SETTINGS = """import os, sys, backend
sys.path.append(backend.__path__[0])
from config.settings.base import *
BASE_DIR = os.getcwd()
MEDIA_ROOT, DJANGO_DRF_FILEPOND_UPLOAD_TMP = f"{BASE_DIR}/media", f"{BASE_DIR}/uploads"
DJANGO_DRF_FILEPOND_FILE_STORE_PATH, DJANGO_DRF_FILEPOND_ALLOW_EXTERNAL_UPLOAD_DIR = MEDIA_ROOT, True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
"""
# Sets up the database, then runs the worker beside the web server.
APPLICATION = """import os, site_settings, django
from config.celery import app
from django.core.management import call_command
django.setup()
call_command("migrate", verbosity=0)
call_command("create_roles")
from django.contrib.auth.models import User
User.objects.create_superuser("admin", "admin@example.com", os.environ["PASSWORD"])
django.db.connections.close_all()
if not os.fork():
    raise SystemExit(app.worker_main(["worker", "--pool=solo", "--without-mingle", "--without-gossip"]))
from config.wsgi import application
"""
PROJECTS = "/v1/projects"
KINDS = {"DocumentClassification": "TextClassification", "SequenceLabeling": "SequenceLabeling", "Seq2seq": "Seq2seq"}
SENTENCE = "Zoë Léger flew from Tromsø to Paris."


def serve(host, new):
    host.write("site_settings.py", SETTINGS)
    host.write("corpus.py", APPLICATION)
    env = {"DJANGO_SETTINGS_MODULE": "site_settings", "DEBUG": "False", "SECRET_KEY": secrets.token_hex(32)}
    env |= {"DATABASE_URL": f"sqlite:///{host.folder}/corpus.sqlite", "PASSWORD": PASSWORD}
    env |= {"CELERY_BROKER_URL": f"sqla+sqlite:///{host.folder}/queue.sqlite"}
    host.start(tool("doccano") / "gunicorn", "--preload", "--bind", host.address, "corpus", **env)


def log_in(api, name="admin", password=PASSWORD):
    api.headers.pop("Authorization", None)
    key = api.post("/v1/auth/login/", {"username": name, "password": password})["key"]
    api.session.cookies.clear()
    api.headers["Authorization"] = f"Token {key}"


def create(api, path, /, **fields):
    return api.post(path, fields)["id"]


def user(api, name="zoe"):
    return api.post("/v1/users/create", {"username": made_up(name), "password1": PASSWORD, "password2": PASSWORD})


def project(api, kind="DocumentClassification", **fields):
    """Returns the path of a new project."""
    log_in(api)
    wish = {"name": made_up("reviews"), "description": "Reviews of cafés", "guideline": "Read it all.\n\nThen judge."}
    wish |= {"project_type": kind, "resourcetype": f"{KINDS[kind]}Project"}
    return f"{PROJECTS}/{create(api, PROJECTS, **wish | fields)}"


def example(api, home, text=SENTENCE, **fields):
    return f"{home}/examples/{create(api, f'{home}/examples', text=text, **fields)}"


def enrol(api, home, role="annotator"):
    roles = {one["name"]: one["id"] for one in api.get("/v1/roles")}
    return api.post(f"{home}/members", {"user": user(api)["id"], "role": roles[role]})


def labels(api, home, kind, *texts):
    return [create(api, f"{home}/{kind}-types", text=text) for text in texts]


def number(path):
    return int(path.split("/")[-1])


def finish(api, job):
    return poll(lambda: api.get(f"/v1/tasks/status/{job['task_id']}"), lambda status: status["ready"])


def load(api, home, lines):
    boundary = secrets.token_hex(16)
    part = f'Content-Disposition: form-data; name="filepond"; filename="{made_up("batch")}.jsonl"'
    form = f"--{boundary}\r\n{part}\r\n\r\n{chr(10).join(lines)}\r\n--{boundary}--\r\n"
    kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    upload = api.post("/v1/fp/process/", data=form.encode(), headers=kind)
    wish = {"uploadIds": [upload], "format": "JSONL", "task": "DocumentClassification"}
    return finish(api, api.post(f"{home}/upload", wish))


def test_authenticates(api):
    api.get("/v1/me", fails=True)
    api.post("/v1/auth/login/", {"username": "admin", "password": "wrong"}, fails=True)
    log_in(api)
    assert api.get("/v1/me")["is_superuser"]
    api.post("/v1/auth/logout/")
    api.get("/v1/me", fails=True)


def test_creates_a_user(api):
    log_in(api)
    name = user(api)["username"]
    assert len(api.get("/v1/users", q=name)) == 1
    api.post("/v1/users/create", {"username": name, "password1": "1234", "password2": "1234"}, fails=True)
    log_in(api, name)
    assert api.get("/v1/me")["username"] == name


def test_changes_a_password(api):
    log_in(api)
    log_in(api, name := user(api)["username"])
    password = secrets.token_hex(12)
    api.post("/v1/auth/password/change/", {"new_password1": password, "new_password2": "other"}, fails=True)
    api.post("/v1/auth/password/change/", {"new_password1": password, "new_password2": password})
    log_in(api, name, password)


def test_manages_a_project(api):
    home = project(api, tags=[{"text": "french"}, {"text": "pilot"}])
    api.patch(home, {"name": (name := made_up("menus")), "resourcetype": "TextClassificationProject"})
    assert api.get(home)["name"] == name
    api.delete(home)
    api.get(home, fails=True)


def test_refuses_a_bad_project(api):
    log_in(api)
    api.post(PROJECTS, {"name": "No type"}, fails=True)
    api.post(PROJECTS, {"name": "x" * 101, "project_type": "Poetry", "resourcetype": "Seq2seqProject"}, fails=True)


def test_searches_projects(api):
    client = made_up("acme")
    for topic in ("tickets", "chats", "mails"):
        project(api, name=f"{client} {topic}")
    assert api.get(PROJECTS, q=client, ordering="name")["count"] == 3
    assert len(api.get(PROJECTS, q=client, ordering="-created_at", limit=2)["results"]) == 2


def test_tags_a_project(api):
    tags = f"{project(api)}/tags"
    first, _ = (create(api, tags, text=text) for text in ("draft", made_up("sprint")))
    api.delete(f"{tags}/{first}")
    assert len(api.get(tags)) == 1


def test_clones_a_project(api):
    example(api, home := project(api))
    labels(api, home, "category", "Good", "Bad")
    twin = f"{PROJECTS}/{api.post(f'{home}/clone')['id']}"
    assert api.get(f"{twin}/examples")["count"] == 1
    assert len(api.get(f"{twin}/category-types")) == 2


def test_manages_members(api):
    member = enrol(api, home := project(api))
    api.post(f"{home}/members", {"user": member["user"], "role": member["role"]}, fails=True)
    api.patch(f"{home}/members/{member['id']}", {"role": 3})
    assert len(api.get(f"{home}/members")) == 2
    api.delete(f"{home}/members", {"ids": [member["id"]]})
    assert len(api.get(f"{home}/members")) == 1


def test_limits_an_annotator(api):
    other, home = project(api), project(api)
    log_in(api, enrol(api, home)["username"])
    assert api.get(f"{home}/my-role")["rolename"] == "annotator"
    assert api.get(PROJECTS)["count"] == 1
    api.get(f"{other}/examples", fails=True)
    api.delete(home, fails=True)


def test_manages_label_types(api):
    types = f"{project(api)}/category-types"
    good = create(api, types, text="Très bon", suffix_key="g", background_color="#2E7D32")
    api.post(types, {"text": "Très bon"}, fails=True)
    api.post(types, {"text": "Bad", "suffix_key": "?"}, fails=True)
    api.patch(f"{types}/{good}", {"text": "Délicieux"})
    assert len(api.get(types)) == 1


def test_manages_an_example(api):
    path = example(api, project(api), meta={"source": made_up("crawl"), "stars": 4.5, "shop": "007"})
    api.patch(path, {"text": "The crème brûlée was cold.", "score": 62.5})
    assert api.get(path)["meta"]["stars"]
    api.delete(path)
    api.get(path, fails=True)


def test_pages_examples(api):
    home = project(api)
    for visit in range(1, 8):
        example(api, home, f"Visit {visit}: the {'tea' if visit % 3 else 'coffee'} was fine.")
    assert api.get(f"{home}/examples", limit=3)["next"]
    assert len(api.get(f"{home}/examples", limit=3, offset=3)["results"]) == 3
    assert len(api.get(f"{home}/examples", limit=3, offset=6)["results"]) == 1
    assert api.get(f"{home}/examples", q="coffee")["count"] == 2


def test_classifies(api):
    path = example(api, home := project(api, single_class_classification=True))
    for label in labels(api, home, "category", "Good", "Bad"):
        api.post(f"{path}/categories", {"label": label})
    assert len(api.get(f"{path}/categories")) == 1
    api.post(f"{path}/categories", {"label": 99999}, fails=True)
    assert api.get(f"{home}/metrics/category-distribution")["admin"]


def test_marks_spans(api):
    path = example(api, home := project(api, "SequenceLabeling"))
    person, place = labels(api, home, "span", "Person", "Place")
    for label, start, end in ((person, 0, 9), (place, 20, 26), (place, 30, 35)):
        create(api, f"{path}/spans", label=label, start_offset=start, end_offset=end)
    api.post(f"{path}/spans", {"label": person, "start_offset": 4, "end_offset": 9}, fails=True)
    assert len(api.get(f"{path}/spans")) == 3
    assert api.get(f"{home}/metrics/span-distribution")["admin"]["Place"] == 2


def test_relates_spans(api):
    path = example(api, home := project(api, "SequenceLabeling", use_relation=True))
    (name,), (left,) = labels(api, home, "span", "Name"), labels(api, home, "relation", "left")
    who, where = (create(api, f"{path}/spans", label=name, start_offset=at, end_offset=at + 3) for at in (0, 20))
    create(api, f"{path}/relations", from_id=who, to_id=where, type=left)
    assert len(api.get(f"{path}/relations")) == 1
    api.delete(f"{path}/spans/{who}")
    assert not api.get(f"{path}/relations")


def test_translates(api):
    texts = f"{example(api, project(api, 'Seq2seq'))}/texts"
    draft = create(api, texts, text="Zoë a volé à Paris.")
    api.patch(f"{texts}/{draft}", {"text": "Zoë Léger a pris l'avion de Tromsø à Paris."})
    assert len(api.get(texts)) == 1


def test_comments(api):
    path = example(api, home := project(api))
    comments = f"{home}/comments"
    first = api.post(comments, {"text": "Is this sarcasm?"}, example=number(path))["id"]
    log_in(api, enrol(api, home)["username"])
    api.post(comments, {"text": "I think not."}, example=number(path))
    api.patch(f"{comments}/{first}", {"text": "Not my comment"}, fails=True)
    assert api.get(comments, example=number(path))["count"] == 2
    assert api.get(path)["comment_count"]


def test_tracks_progress(api):
    home = project(api)
    done, *_ = [example(api, home, text) for text in ("Lovely.", "Too loud.", "Closed on Mondays.")]
    log_in(api, enrol(api, home)["username"])
    api.post(f"{done}/states", {})
    assert api.get(f"{done}/states")["count"] == 1
    assert api.get(f"{home}/examples", confirmed="true")["count"] == 1
    assert api.get(f"{home}/metrics/progress")["total"] == 3
    log_in(api)
    assert len(api.get(f"{home}/metrics/member-progress")["progress"]) == 2


def test_imports_a_file(api):
    rows = [{"text": "Great espresso.", "label": ["Good"], "stars": 5}]
    rows += [{"text": "Burnt toast.", "label": ["Bad"], "stars": 2}]
    assert not load(api, home := project(api), [json.dumps(row) for row in rows])["error"]
    assert api.get(f"{home}/examples")["count"] == 2
    assert len(api.get(f"{home}/category-types")) == 2


def test_reports_a_bad_line(api):
    status = load(api, home := project(api), ['{"text": "Fine.", "label": ["Good"]}', '{"text": "Cut off'])
    assert status["result"]["error"]
    assert api.get(f"{home}/examples")["count"] == 1


def test_deletes_in_bulk(api):
    home = project(api)
    numbers = [number(example(api, home, text)) for text in ("Spam.", "More spam.", "A real review.")]
    api.delete(f"{home}/examples", {"ids": numbers[:2]})
    assert api.get(f"{home}/examples")["count"] == 1
    assert api.get(f"{home}/download-format")


HOME = f"{PROJECTS}/{{id}}"
EXAMPLE, METRICS = f"{HOME}/examples/{{id}}", f"{HOME}/metrics"
BUGS = [
    Bug("a stranger is answered 401", "GET /v1/me", ":status", swap(403, 401)),
    Bug("a weak password's last fault is left out", "POST /v1/users/create", "password1", without_last),
    Bug("a new user is staff", "GET /v1/users", "[].is_staff", to(True)),
    Bug(
        "an edit does not move a project's `updated_at`",
        f"PATCH {HOME}, GET {HOME}",
        "updated_at",
        lambda value, answer: answer.body["created_at"],
        "manages_a_project",
    ),
    Bug("a clone's guideline loses its line breaks", f"POST {HOME}/clone", "guideline", sub("\n+", " ")),
    Bug(
        "projects are sorted by name backwards",
        f"GET {PROJECTS}",
        "results",
        if_sent("ordering=name", reverse),
        kind="order_changed",
    ),
    Bug("a tag does not name its project", f"GET {HOME}/tags", "[].project", drop),
    Bug(
        "a member keeps the old role's name",
        f"PATCH {HOME}/members/{{id}}",
        "rolename",
        swap("annotation_approver", "annotator"),
    ),
    Bug("a role's `user` is the member's id", f"GET {HOME}/my-role", "user", lambda value, answer: answer.body["id"]),
    Bug(
        "an edit answers with the default colour",
        f"PATCH {HOME}/category-types/{{id}}",
        "background_color",
        swap("#2E7D32", "#209cee"),
    ),
    Bug("a code in `meta` becomes a number", f"GET {EXAMPLE}", "meta.shop", apply(int)),
    Bug("a score is cut to a whole number", f"PATCH {EXAMPLE}", "score", swap(62.5, 62.0)),
    Bug("a next page skips an example", f"GET {HOME}/examples", "next", sub("offset=6", "offset=7")),
    Bug("a replaced category keeps the first label", f"GET {EXAMPLE}/categories", "[].label", apply(lambda n: n - 1)),
    Bug("the first span ends at a count of bytes", f"GET {EXAMPLE}/spans", "[].end_offset", swap(9, 11)),
    Bug(
        "a relation ends where it starts",
        f"GET {EXAMPLE}/relations",
        "[].to_id",
        lambda value, answer: answer.body[0]["from_id"],
    ),
    Bug("a translation is read as Latin-1", f"GET {EXAMPLE}/texts", "[].text", mojibake),
    Bug("every comment bears the admin's name", f"GET {HOME}/comments", "results[].username", to("admin")),
    Bug("a confirmation is dated an hour late", f"GET {EXAMPLE}/states", "results[].confirmed_at", later(hours=1)),
    Bug("a confirmed example still remains", f"GET {METRICS}/progress", "remaining", swap(2, 3)),
    Bug("an import counts lines from 0", "GET /v1/tasks/status/{id}", "result.error[].line", swap(2, 1)),
]
