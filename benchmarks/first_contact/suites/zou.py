"""The REST API of Zou, which tracks the production of animated films for Kitsu, with planted bugs."""

import secrets
from urllib.parse import urlsplit

from bugs import Bug, apply, drop, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up
from servers import free_port, libraries, tool

PASSWORD, ADMIN = secrets.token_hex(12), "admin@example.com"
SET_UP = """import sys
from zou.cli import cli
for step in (["init-db"], ["init-data"], ["create-admin", sys.argv[1], "--password", sys.argv[2]]):
    cli(step, standalone_mode=False)
"""
PROJECTS, PERSONS, TASKS, ENTITIES = (f"/data/{name}" for name in ("projects", "persons", "tasks", "entities"))


def serve(host, new):
    programs, redis = tool("zou"), free_port()
    host.start(tool("redis") / "redis-server", "--bind", "127.0.0.1", "--port", redis, port=redis, **libraries("redis"))
    env = {"DB_HOST": "127.0.0.1", "DB_PORT": str(urlsplit(host.postgres()).port), "DB_USERNAME": "app"}
    env |= {"DB_DATABASE": "postgres", "KV_HOST": "127.0.0.1", "KV_PORT": str(redis), "TMP_DIR": str(host.folder)}
    env |= {"SECRET_KEY": secrets.token_hex(32), "BCRYPT_LOG_ROUNDS": "4", "DOMAIN_NAME": host.address}
    env |= dict.fromkeys(("MAIL_ENABLED", "MAIL_CHECK_DELIVERABILITY", "IS_SELF_HOSTED"), "false")  # So no telemetry.
    command = [programs / "python", "-c", SET_UP, ADMIN, PASSWORD]
    host.run(command, env)
    host.start(programs / "gunicorn", "--bind", host.address, "zou.app:app", **env)


def log_in(api, email=ADMIN, password=PASSWORD):
    api.headers.pop("Authorization", None)
    session = api.post("/auth/login", {"email": email, "password": password})
    api.session.cookies.clear()
    api.headers["Authorization"] = f"Bearer {session['access_token']}"
    return session


def create(api, path, /, **fields):
    return api.post(path, fields)["id"]


def find(api, kind, **query):
    return api.get(f"/data/{kind}", **query)[0]["id"]


def hire(api, **fields):
    person = {"first_name": "Zoë", "last_name": "Léger", "email": f"{made_up('artist')}@example.com"}
    return api.post(PERSONS, person | {"role": "user", "password": PASSWORD} | fields)


def film(api, **fields):
    """Returns the path of a new project."""
    log_in(api)
    return f"{PROJECTS}/{create(api, PROJECTS, name=made_up('Aurora'), production_type='short', **fields)}"


def key(path):
    return path.split("/")[-1]


def asset(api, home, name="Arctic fox", kind="Character", **fields):
    path = f"{home}/asset-types/{find(api, 'entity-types', name=kind)}/assets/new"
    return create(api, path, **{"name": name, "description": "Née à Tromsø", "data": {}} | fields)


def shots(api, home, *frames):
    sequence = create(api, f"{home}/sequences", name="SQ01")
    wishes = [{"name": f"SH{at:02}0", "nb_frames": count} for at, count in enumerate(frames, 1)]
    return sequence, [create(api, f"{home}/shots", sequence_id=sequence, **wish) for wish in wishes]


def task(api, home):
    """Returns the id of the animation task of a new shot."""
    shots(api, home, 48)
    kind = find(api, "task-types", name="Animation")
    api.post(f"{home}/settings/task-types", {"task_type_id": kind, "priority": 1})
    return api.post(f"/actions/projects/{key(home)}/task-types/{kind}/shots/create-tasks", {})[0]["id"]


def assign(api, home, job):
    artist = hire(api)
    api.post(f"{home}/team", {"person_id": artist["id"]})
    api.put(f"/actions/persons/{artist['id']}/assign", {"task_ids": [job]})
    return artist


def comment(api, job, text, status="wip", **fields):
    wish = {"task_status_id": find(api, "task-status", short_name=status), "comment": text}
    return create(api, f"/actions/tasks/{job}/comment", **wish | fields)


def test_authenticates(api):
    api.get(PROJECTS, fails=True)
    api.post("/auth/login", {"email": ADMIN, "password": "not the password"}, fails=True)
    session = log_in(api)
    assert api.get("/auth/authenticated")["user"]["email"] == ADMIN
    assert api.get("/auth/refresh-token", headers={"Authorization": f"Bearer {session['refresh_token']}"})
    api.get("/auth/logout")


def test_changes_a_password(api):
    log_in(api)
    log_in(api, email := hire(api)["email"])
    wish = {"old_password": PASSWORD, "password": (password := secrets.token_hex(12)), "password_2": password}
    api.post("/auth/change-password", wish | {"password_2": "something else"}, fails=True)
    api.post("/auth/change-password", wish)
    log_in(api, email, password)


def test_manages_a_person(api):
    log_in(api)
    person = hire(api, phone="+47 555 01 234")
    api.put(path := f"{PERSONS}/{person['id']}", {"role": "supervisor", "timezone": "Europe/Oslo"})
    assert api.get(path)["role"] == "supervisor"
    api.post(PERSONS, {"first_name": "Omar", "last_name": "Haddad", "email": person["email"]}, fails=True)
    api.put(path, {"active": False})
    api.post("/auth/login", {"email": person["email"], "password": PASSWORD}, fails=True)


def test_joins_a_department(api):
    log_in(api)
    department, person = create(api, "/data/departments", name=made_up("Grooming"), color="#8D6E63"), hire(api)["id"]
    api.post(f"/actions/persons/{person}/departments/add", {"department_id": department})
    assert api.get(f"{PERSONS}/{person}", relations="true")["departments"] == [department]


def test_manages_a_project(api):
    home = film(api, fps="23.976", start_date="2025-03-03", end_date="2025-09-30")
    api.put(home, {"description": "A fox goes north.", "resolution": "2048x858"})
    name = api.get(home)["name"]
    api.post(PROJECTS, {"name": name}, fails=True)
    assert len(api.get(f"{PROJECTS}/open", name=name)) == 1


def test_deletes_a_closed_project(api):
    api.delete(home := film(api), fails=True)
    api.put(home, {"project_status_id": find(api, "project-status", name="Closed")})
    api.delete(home)
    api.get(home, fails=True)


def test_keeps_outsiders_out(api):
    home = film(api)
    log_in(api, hire(api)["email"])
    api.get(f"{home}/shots", fails=True)
    api.post(PROJECTS, {"name": made_up("Mine")}, fails=True)
    assert api.get("/data/user/projects/open") == []


def test_manages_a_team(api):
    team = f"{film(api)}/team"
    people = [hire(api, first_name=name)["id"] for name in ("Omar", "Ines", "Émile")]
    for person in people:
        api.post(team, {"person_id": person})
    api.delete(f"{team}/{people[0]}")
    assert len(api.get(team)) == 2


def test_manages_assets(api):
    fox = asset(api, home := film(api))
    asset(api, home, "Sledge", "Prop")
    api.put(f"{ENTITIES}/{fox}", {"data": {"polygons": 48200, "rig": "quadruped"}})
    assert api.get(f"/data/assets/{fox}")["data"]["rig"]
    assert len(api.get(f"{home}/assets")) == 2
    api.delete(f"/data/assets/{fox}")
    api.get(f"/data/assets/{fox}", fails=True)


def test_manages_shots(api):
    sequence, (first, *_) = shots(api, film(api), 48, 120, 36)
    api.put(f"/data/shots/{first}", {"data": {"frame_in": 1001, "frame_out": 1048}})
    assert api.get(f"/data/shots/{first}")["sequence_name"] == "SQ01"
    assert len(api.get(f"/data/sequences/{sequence}/shots")) == 3
    api.get(f"/data/shots/{first}/versions")


def test_refuses_a_bad_shot(api):
    api.post(f"{film(api)}/shots", {"nb_frames": "many"}, fails=True)
    api.get("/data/shots/SH010", fails=True)
    api.get("/data/shots/00000000-0000-4000-8000-000000000000", fails=True)


def test_pages_entities(api):
    sequence, _ = shots(api, film(api), 10, 20, 30, 40, 50)
    pages = [api.get(ENTITIES, parent_id=sequence, page=page, limit=2, sort_by="created_at") for page in (1, 2, 3)]
    assert sum(len(page["data"]) for page in pages) == 5


def test_casts_a_shot(api):
    _, (shot,) = shots(api, home := film(api), 48)
    fox, pine = asset(api, home), asset(api, home, "Pine", "Prop")
    cast = [{"asset_id": fox, "nb_occurences": 1, "label": "animate"}, {"asset_id": pine, "nb_occurences": 12}]
    api.put(casting := f"{home}/entities/{shot}/casting", cast)
    assert len(api.get(casting)) == 2
    assert len(api.get(f"/data/assets/{pine}/cast-in")) == 1


def test_plans_a_task(api):
    job = task(api, film(api))
    api.put(f"{TASKS}/{job}", {"estimation": 960, "start_date": "2025-03-10", "due_date": "2025-03-12", "priority": 2})
    assert api.get(f"{TASKS}/{job}/full")["task_type"]["name"] == "Animation"
    api.delete(f"{TASKS}/{job}")
    api.get(f"{TASKS}/{job}", fails=True)


def test_assigns_a_task(api):
    job = task(api, home := film(api))
    log_in(api, assign(api, home, job)["email"])
    assert len(api.get("/data/user/tasks")) == 1
    log_in(api)
    api.put("/actions/tasks/clear-assignation", {"task_ids": [job]})
    assert not api.get(f"{TASKS}/{job}", relations="true")["assignees"]


def test_reviews_a_task(api):
    job = task(api, film(api))
    comment(api, job, "First pass is up.", "wfa")
    comment(api, job, "The tail pops at frame 12.", "retake", checklist=[{"text": "Fix the tail", "checked": False}])
    assert len(api.get(f"{TASKS}/{job}/comments")) == 2
    assert api.get(f"{TASKS}/{job}")["last_comment_date"]


def test_replies_to_a_comment(api):
    job = task(api, film(api))
    path = f"{TASKS}/{job}/comments/{comment(api, job, 'Is the snow final?')}"
    assert api.post(f"{path}/reply", {"text": "Oui, c'est validé."})["id"]
    assert len(api.get(path)["replies"]) == 1
    api.delete(path)
    assert api.get(f"{TASKS}/{job}/comments") == []


def test_notifies_an_artist(api):
    job = task(api, home := film(api))
    artist = assign(api, home, job)
    comment(api, job, "Please start on Monday.")
    log_in(api, artist["email"])
    assert len(api.get("/data/user/notifications")) == 2


def test_logs_time(api):
    job = task(api, home := film(api))
    artist, sheet = assign(api, home, job)["id"], f"/actions/tasks/{job}/time-spents"
    api.post(f"{sheet}/2025-03-10/persons/{artist}", {"duration": 240})
    api.post(f"{sheet}/2025-03-10/persons/{artist}/add", {"duration": 90})
    api.post(f"{sheet}/2025-03-11/persons/{artist}", {"duration": 480})
    assert api.get(sheet)["total"]
    assert api.get(f"{TASKS}/{job}")["duration"] == 810


def test_describes_metadata(api):
    path = f"{film(api)}/metadata-descriptors"
    wish = {"name": "Difficulté", "entity_type": "Shot", "data_type": "list", "choices": ["easy", "fair", "hard"]}
    api.post(path, wish)
    api.post(path, wish | {"entity_type": "Planet"}, fails=True)
    assert len(api.get(path)) == 1


def test_sets_milestones(api):
    home = film(api)
    for name, day in (("Animatic", "2025-04-01"), ("Picture lock", "2025-08-15")):
        create(api, "/data/milestones", project_id=key(home), name=name, date=day)
    assert len(api.get(f"{home}/milestones")) == 2


def test_makes_a_playlist(api):
    _, cut = shots(api, home := film(api), 48, 72)
    wish = {"name": made_up("Dailies"), "project_id": key(home), "shots": [{"entity_id": shot} for shot in cut]}
    playlist = create(api, "/data/playlists", **wish)
    assert len(api.get(f"{home}/playlists/{playlist}")["shots"]) == 2
    assert len(api.get(f"{home}/playlists")) == 1


def test_exports_shots(api):
    task(api, home := film(api))
    assert "SH010" in api.get(f"/export/csv/projects/{key(home)}/shots.csv")
    assert api.get("/data/events/last", project_id=key(home), limit=3)


def with_their_project(rows):
    return [row | {"parent_id": row["project_id"]} for row in rows]


PROJECT, PERSON, TASK = (f"{path}/{{id}}" for path in (PROJECTS, PERSONS, TASKS))
BUGS = [
    Bug("an inactive person's login answers 400", "POST /auth/login", ":status", swap(401, 400)),
    Bug("a person's time zone is not saved", f"GET {PERSON}", "timezone", swap("Europe/Oslo", "Europe/Paris")),
    Bug("a taken address is refused in other words", f"POST {PERSONS}", "message", sub("already in use", "invalid")),
    Bug("a frame rate is rounded", f"GET {PROJECT}", "fps", swap("23.976", "23.98")),
    Bug("an open project has no end date", f"GET {PROJECTS}/open", "[].end_date", to(None)),
    Bug("an outsider is answered 404", f"GET {PROJECT}/shots", ":status", swap(403, 404)),
    Bug("a team's names are read as Latin-1", f"GET {PROJECT}/team", "[].last_name", mojibake),
    Bug("a number in an asset's data becomes text", "GET /data/assets/{id}", "data.polygons", apply(str)),
    Bug("a shot ends a frame late", "GET /data/shots/{id}", "frame_out", swap(1048, 1049)),
    Bug(
        "a sequence's shots have the project as their parent",
        "GET /data/sequences/{id}/shots",
        ":body",
        apply(with_their_project),
        also=("GET /data/sequences/{id}/shots [].parent_id",),
    ),
    Bug("only a shot's first fault is reported", f"POST {PROJECT}/shots", "data.errors", without_last),
    Bug("a part-filled page is not counted", f"GET {ENTITIES}", "nb_pages", swap(3, 2)),
    Bug("an asset is cast only once", "GET /data/assets/{id}/cast-in", "[].nb_occurences", to(1)),
    Bug("a due date moves to the evening before", f"GET {TASK}/full", "due_date", later(hours=-1)),
    Bug("an artist's task lacks its sequence", "GET /data/user/tasks", "[].sequence_name", drop),
    Bug("a retake is not counted", f"GET {TASK}", "retake_count", swap(1, 0)),
    Bug("a checklist comes ticked", f"GET {TASK}/comments", "[].checklist[].checked", to(True)),
    Bug(
        "a reply's author is the comment's id",
        f"GET {TASK}/comments/{{id}}",
        "replies[].person_id",
        lambda value, answer: answer.body["id"],
    ),
    Bug("a notification is dated two hours late", "GET /data/user/notifications", "[].created_at", later(hours=2)),
    Bug("added time is left out of the total", "GET /actions/tasks/{id}/time-spents", "total", swap(810, 720.0)),
    Bug("a playlist plays backwards", f"GET {PROJECT}/playlists/{{id}}", "shots", reverse, kind="order_changed"),
]
