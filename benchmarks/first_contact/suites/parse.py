"""Parse Server: on MongoDB, then on PostgreSQL."""

import json
import secrets
from datetime import UTC, datetime, timedelta

from client import made_up, poll
from servers import tool

MASTER = {"X-Parse-Master-Key": secrets.token_hex(16)}
SCORES = [("ana", 120), ("Ben", 95.5), ("caro", 120), ("Émile", 40), ("Zoe", None)]


def serve(host, new):
    database = host.postgres() if new else host.mongodb("app")
    jobs = 'Parse.Cloud.job("tidy", async ({ message }) => { await new Promise((go) => setTimeout(go, 700)); });'
    settings = {"appId": "arcade", "masterKey": MASTER["X-Parse-Master-Key"], "databaseURI": database}
    settings |= {"host": "127.0.0.1", "port": host.port, "serverURL": f"{host.url}/parse"}
    settings |= {"allowClientClassCreation": True, "cloud": str(host.write("cloud.js", jobs))}
    host.start(tool("parse") / "parse-server", host.write("settings.json", json.dumps(settings)))


def sign_up(api):
    login = {"username": made_up("player"), "password": secrets.token_urlsafe(12)}
    api.headers["X-Parse-Application-Id"] = "arcade"
    api.headers.pop("X-Parse-Session-Token", None)
    user = api.post("/parse/users", {**login, "email": f"{login['username']}@example.com"})
    api.headers["X-Parse-Session-Token"] = user["sessionToken"]
    return user["objectId"], login


def create(api, kind, **fields):
    return api.post(f"/parse/classes/{kind}", fields)["objectId"]


def find(api, kind, where, **options):
    return api.get(f"/parse/classes/{kind}", where=json.dumps(where), **options)


def pointer(kind, key):
    return {"__type": "Pointer", "className": kind, "objectId": key}


def league(api):
    name = made_up("league")
    rows = [{"league": name, "player": player} | ({"points": points} if points else {}) for player, points in SCORES]
    for row in rows:
        create(api, "Score", **row)
    return {"league": name}


def test_signs_up_and_logs_in(api):
    _, login = sign_up(api)
    api.post("/parse/users", login, fails=True)
    api.post("/parse/login", {**login, "password": "wrong"}, fails=True)
    api.headers["X-Parse-Session-Token"] = api.post("/parse/login", login)["sessionToken"]
    assert api.get("/parse/users/me")["username"] == login["username"]
    api.get("/parse/sessions/me")
    api.post("/parse/logout", {})
    api.get("/parse/users/me", fails=True)


def test_saves_a_game(api):
    sign_up(api)
    starts = {"__type": "Date", "iso": (datetime.now(UTC) + timedelta(days=7)).strftime("%Y-%m-%dT%H:%M:%S.000Z")}
    options = {"rounds": 3, "map": "fjord", "hints": None}
    key = create(
        api, "Game", title="Grand Prix", starts=starts, fee=2.5, tags=["race", "team"], options=options, note=None
    )
    api.get(path := f"/parse/classes/Game/{key}")
    api.put(path, {"title": "Petit Prix", "fee": {"__op": "Delete"}, "options.rounds": 5})
    api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_updates_atomically(api):
    sign_up(api)
    path = f"/parse/classes/Wallet/{create(api, 'Wallet', coins=10, badges=['gold', 'early'])}"
    api.put(path, {"coins": {"__op": "Increment", "amount": 5}, "gems": {"__op": "Increment", "amount": 2}})
    api.put(path, {"badges": {"__op": "AddUnique", "objects": ["gold", "streak", "ace"]}})
    api.put(path, {"badges": {"__op": "Remove", "objects": ["early"]}})
    api.get(path)


def test_pages_through_a_ranking(api):
    sign_up(api)
    where = league(api)
    find(api, "Score", where, order="-points,createdAt", limit=3, count=1)
    find(api, "Score", where, order="-points,createdAt", limit=3, skip=3)


def test_filters_scores(api):
    sign_up(api)
    where = league(api)
    find(api, "Score", where, order="player", keys="player")
    find(api, "Score", {**where, "points": {"$gte": 95}}, order="createdAt")
    find(api, "Score", {**where, "points": {"$exists": False}})
    find(api, "Score", {**where, "player": {"$regex": "^b", "$options": "i"}})
    find(api, "Score", {**where, "points": {"$near": 3}}, fails=True)


def test_totals_scores(api):
    sign_up(api)
    total = {"$group": {"_id": "$league", "total": {"$sum": "$points"}, "best": {"$max": "$points"}}}
    api.get("/parse/aggregate/Score", pipeline=json.dumps([{"$match": league(api)}, total]), headers=MASTER)
    api.get("/parse/aggregate/Score", distinct="player", headers=MASTER)


def test_includes_an_author(api):
    user, _ = sign_up(api)
    post = create(api, "Post", text="Nouveau record à Orléans", author=pointer("_User", user))
    create(api, "Comment", text="Bravo", post=pointer("Post", post))
    find(api, "Comment", {"post": pointer("Post", post)}, include="post.author")


def test_keeps_a_note_private(api):
    user, _ = sign_up(api)
    note = create(api, "Note", text="cheat codes", ACL={user: {"read": True, "write": True}})
    api.get(f"/parse/classes/Note/{note}")
    sign_up(api)
    api.get(f"/parse/classes/Note/{note}", fails=True)
    api.put(f"/parse/users/{user}", {"email": "thief@example.com"}, fails=True)


def test_adds_a_user_to_a_role(api):
    user, _ = sign_up(api)
    members = {"__op": "AddRelation", "objects": [pointer("_User", user)]}
    role = {"name": made_up("judges"), "ACL": {"*": {"read": True}}, "users": members}
    key = api.post("/parse/roles", role, headers=MASTER)["objectId"]
    api.post("/parse/roles", role, headers=MASTER, fails=True)
    api.get(f"/parse/roles/{key}")
    api.get("/parse/users", where=json.dumps({"$relatedTo": {"object": pointer("_Role", key), "key": "users"}}))


def test_checks_types(api):
    sign_up(api)
    path = f"/parse/classes/Prize/{create(api, 'Prize', name='cup', stock=3)}"
    api.post("/parse/classes/Prize", {"name": "medal"})
    api.put(path, {"stock": "none"}, fails=True)
    api.post("/parse/classes/Prize", {"bad name!": 1}, fails=True)
    api.delete("/parse/classes/Prize/unknown", fails=True)
    find(api, "Prize", {}, order="name", count=1)


def test_manages_a_schema(api):
    sign_up(api)
    api.headers.update(MASTER)
    fields = {"name": {"type": "String", "required": True}, "seats": {"type": "Number", "defaultValue": 4}}
    api.post("/parse/schemas/Table", {"fields": fields, "indexes": {"by_name": {"name": 1}}})
    api.post("/parse/classes/Table", {"seats": 2}, fails=True)
    create(api, "Table", name="window")
    api.get("/parse/schemas/Table")
    api.delete("/parse/schemas/Table", fails=True)
    api.delete("/parse/purge/Table")
    api.delete("/parse/schemas/Table")


def test_changes_the_config(api):
    sign_up(api)
    api.put("/parse/config", {"params": {"greeting": "Hej", "maxPlayers": 8}}, headers=MASTER)
    api.get("/parse/config")
    api.put("/parse/config", {"params": {"maxPlayers": 99}}, fails=True)
    api.get("/parse/health")


def test_runs_a_job(api):
    sign_up(api)
    api.headers.update(MASTER)
    api.post("/parse/jobs/tidy", {"days": 30})
    status = f"/parse/classes/_JobStatus/{api.last.headers['X-Parse-Job-Status-Id']}"
    poll(lambda: api.get(status), lambda job: job["status"] == "succeeded")
    api.post("/parse/functions/unknown", {}, fails=True)
