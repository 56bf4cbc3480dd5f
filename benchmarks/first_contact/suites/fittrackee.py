"""The REST API of FitTrackee, a social tracker of workouts, with planted bugs."""

import secrets
from datetime import timedelta
from email.utils import format_datetime, parsedate_to_datetime

from bugs import Bug, apply, drop, if_sent, reverse, sub, swap, to
from client import made_up, poll
from servers import free_port, libraries, tool

PASSWORD = secrets.token_hex(12)
SETTINGS = """from fittrackee.config import ProductionConfig
class Config(ProductionConfig):
    BCRYPT_LOG_ROUNDS = 4
"""
WORKER = """import signal
from fittrackee import dramatiq
from fittrackee.__main__ import app
from dramatiq import Worker
Worker(dramatiq.broker, worker_threads=1, worker_timeout=200).start()
signal.pause()
"""
WORKOUTS, EQUIPMENTS, PROFILE = "/api/workouts", "/api/equipments", "/api/auth/profile"
CYCLING, RUNNING, SHOES = 1, 5, 1


def serve(host, new):
    programs, redis = tool("fittrackee"), free_port()
    host.start(tool("redis") / "redis-server", "--bind", "127.0.0.1", "--port", redis, port=redis, **libraries("redis"))
    host.write("club.py", SETTINGS)
    env = {"APP_SETTINGS": "club.Config", "PYTHONPATH": str(host.folder), "UPLOAD_FOLDER": str(host.folder)}
    env |= {"DATABASE_URL": host.postgres(), "REDIS_URL": f"redis://127.0.0.1:{redis}", "UI_URL": host.url}
    env |= {"APP_SECRET_KEY": secrets.token_hex(32), "API_RATE_LIMITS": "3000 per 5 minutes"}
    env |= {"TILE_SERVER_URL": f"{host.url}/tiles", "AUTHLIB_INSECURE_TRANSPORT": "1", "PORT": str(host.port)}
    admin = ["admin", "--email", "admin@example.com", "--password", PASSWORD, "--role", "owner"]
    for step in (["db", "upgrade"], ["users", "create", *admin]):
        host.run([programs / "ftcli", *step], env)
    host.start(programs / "fittrackee", **env)
    host.start(programs / "python", "-c", WORKER, **env)


def log_in(api, name="admin", password=PASSWORD, fails=False):
    api.headers.pop("Authorization", None)
    answer = api.post("/api/auth/login", {"email": f"{name}@example.com", "password": password}, fails=fails)
    if not fails:
        api.headers["Authorization"] = f"Bearer {answer['auth_token']}"


def register(api, name, fails=False, **fields):
    person = {"username": name, "email": f"{name}@example.com", "password": PASSWORD, "accepted_policy": True}
    api.post("/api/auth/register", person | {"timezone": "Europe/Paris"} | fields, fails=fails)


def member(api, name="zoe"):
    """Logs in as a new member, and returns the name."""
    register(api, name := made_up(name).replace("-", "_"))
    log_in(api)
    api.patch(f"/api/users/{name}", {"activate": True})
    log_in(api, name)
    return name


def workout(**fields):
    return {"sport_id": RUNNING, "duration": 3125, "distance": 10.25, "workout_date": "2025-05-04 08:30"} | fields


def train(api, **fields):
    """Returns the path of a new workout."""
    return f"{WORKOUTS}/{api.post(f'{WORKOUTS}/no_gpx', workout(**fields))['data']['workouts'][0]['id']}"


def season(api):
    name = member(api)
    train(api, title="Easy run", workout_date="2025-04-27 09:00", distance=6, duration=2160)
    train(api, title="Hill run", ascent=312.5, descent=298)
    train(api, title="Ride to Èze", sport_id=CYCLING, workout_date="2025-05-10 14:00", distance=42.2, duration=6300)
    return name


def find(api, path=WORKOUTS, **query):
    return api.get(path, **query)["data"]["workouts"]


def shoes(api, **fields):
    wish = {"label": made_up("trainers"), "equipment_type_id": SHOES, "description": "Size 42"}
    return api.post(EQUIPMENTS, wish | fields)["data"]["equipments"][0]["id"]


def friends(api):
    """Returns a member and a follower, logged in as the first."""
    star, fan = member(api), member(api, "omar")
    api.post(f"/api/users/{star}/follow")
    log_in(api, star)
    assert api.get("/api/follow-requests")["data"]["follow_requests"]
    api.post(f"/api/follow-requests/{fan}/accept")
    return star, fan


def comment(api, path, text):
    return api.post(f"{path}/comments", {"text": text, "text_visibility": "public"})["comment"]["id"]


def test_configures_the_site(api):
    assert api.get("/api/ping")["status"] == "success"
    log_in(api)
    api.patch("/api/config", {"admin_contact": "help@example.com", "max_users": 500})
    api.patch("/api/config", {"max_single_file_size": 0}, fails=True)
    assert api.get("/api/config")["data"]["is_registration_enabled"]


def test_authenticates(api):
    api.get(PROFILE, fails=True)
    log_in(api, name := member(api), "wrong password", fails=True)
    log_in(api, name)
    assert api.get(PROFILE)["data"]["username"] == name
    api.post("/api/auth/logout")
    api.get(PROFILE, fails=True)


def test_refuses_a_bad_registration(api):
    register(api, "z!", password="short", fails=True)
    register(api, "admin", fails=True)
    register(api, "undecided", accepted_policy=False, fails=True)


def test_edits_a_profile(api):
    member(api)
    person = {"first_name": "Zoë", "last_name": "Léger", "location": "Nice", "bio": "Runs & rides"}
    api.post(f"{PROFILE}/edit", person | {"birth_date": "1990-03-01"})
    api.post(f"{PROFILE}/edit", {"first_name": "Zoë"}, fails=True)
    assert api.get(PROFILE)["data"]["location"] == "Nice"


def test_changes_a_password(api):
    name, password = member(api), secrets.token_hex(12)
    wish = {"email": f"{name}@example.com", "password": PASSWORD, "new_password": password}
    api.patch(f"{PROFILE}/edit/account", wish)
    log_in(api, name, fails=True)
    log_in(api, name, password)


def test_customises_a_sport(api):
    member(api)
    assert api.get("/api/sports")["data"]["sports"]
    api.post(f"{PROFILE}/edit/sports", {"sport_id": RUNNING, "color": "#00aa7f", "stopped_speed_threshold": 0.5})
    assert api.get(f"/api/sports/{RUNNING}")["data"]["sports"][0]["color"]
    api.patch(f"/api/sports/{RUNNING}", {"is_active": False}, fails=True)


def test_manages_a_workout(api):
    member(api)
    path = train(api, notes="Knee felt fine", description="Along the Promenade")
    api.patch(path, {"title": "Sunday run", "distance": 12.345})
    assert find(api, path)[0]["title"] == "Sunday run"
    api.delete(path)
    api.get(path, fails=True)


def test_refuses_a_bad_workout(api):
    member(api)
    for wrong in ({"duration": None}, {"ascent": 120}, {"equipment_ids": "shoes"}):
        api.post(f"{WORKOUTS}/no_gpx", workout(**wrong), fails=True)
    api.get(f"{train(api)}/gpx", fails=True)


def test_pages_workouts(api):
    member(api)
    for day in range(1, 6):
        train(api, title=f"Day {day}", workout_date=f"2025-06-0{day} 07:00", distance=4 + day)
    assert [len(find(api, per_page=2, page=page)) for page in (1, 2, 3)] == [2, 2, 1]


def test_searches_workouts(api):
    season(api)
    assert len(find(api, title="RUN")) == 2
    assert len(find(api, order_by="distance", order="asc")) == 3
    assert len(find(api, distance_from=10, **{"from": "2025-05-01", "to": "2025-05-05"})) == 1


def test_keeps_records(api):
    season(api)
    assert api.get("/api/records")["data"]["records"]


def test_adds_up_a_season(api):
    name = season(api)
    assert api.get(f"/api/stats/{name}/by_time", time="month")["data"]["statistics"]
    assert api.get(f"/api/stats/{name}/by_sport")["data"]["statistics"]
    assert api.get(f"/api/users/{name}")["data"]["users"][0]["nb_workouts"] == 3
    api.get(f"/api/stats/{name}/by_time", time="decade", fails=True)


def test_wears_out_shoes(api):
    member(api)
    pair = shoes(api, default_for_sport_ids=[RUNNING])
    train(api, equipment_ids=[pair])
    train(api, workout_date="2025-05-06 18:00", distance=5.5)
    assert api.get(f"{EQUIPMENTS}/{pair}")["data"]["equipments"][0]["workouts_count"] == 2
    api.delete(f"{EQUIPMENTS}/{pair}", fails=True)
    api.delete(f"{EQUIPMENTS}/{pair}", force="true")


def test_retires_shoes(api):
    member(api)
    assert api.get("/api/equipment-types")["data"]["equipment_types"]
    api.patch(f"{EQUIPMENTS}/{(pair := shoes(api, label='Old pair'))}", {"is_active": False})
    api.post(EQUIPMENTS, {"label": "Old pair", "equipment_type_id": SHOES}, fails=True)
    api.post(f"{WORKOUTS}/no_gpx", workout(equipment_ids=[pair]), fails=True)
    assert len(api.get(EQUIPMENTS)["data"]["equipments"]) == 1


def test_follows_a_member(api):
    star, fan = friends(api)
    assert api.get(f"/api/users/{star}/followers")["data"]["followers"]
    log_in(api, fan)
    api.post(f"/api/users/{star}/unfollow")
    assert not api.get(f"/api/users/{fan}/following")["data"]["following"]


def test_shares_with_followers(api):
    _, fan = friends(api)
    shared = train(api, workout_visibility="followers_only", notes="Felt ill")
    private = train(api, workout_date="2025-05-05 08:30")
    log_in(api, fan)
    assert len(find(api, "/api/timeline")) == 1
    assert find(api, shared)
    api.get(private, fails=True)
    api.delete(shared, fails=True)


def test_discusses_a_workout(api):
    name = member(api)
    path = train(api, workout_visibility="public")
    member(api, "omar")
    first = comment(api, path, f"Well done @{name}!")
    comment(api, path, "Same time next week?")
    api.patch(f"/api/comments/{first}", {"text": f"Très bien @{name}!"})
    assert api.get(f"{path}/comments")["data"]["comments"]
    api.delete(f"/api/comments/{first}")


def test_likes_a_workout(api):
    member(api)
    path = train(api, workout_visibility="public")
    member(api, "omar")
    assert api.post(f"{path}/like")["data"]["workouts"][0]["liked"]
    assert api.get(f"{path}/likes")["data"]["likes"]
    api.post(f"{path}/like/undo")


def test_notifies_a_member(api):
    name = member(api)
    path = train(api, workout_visibility="public")
    member(api, "omar")
    api.post(f"{path}/like")
    comment(api, path, "Fast!")
    log_in(api, name)
    newest, _ = api.get("/api/notifications")["notifications"]
    api.patch(f"/api/notifications/{newest['id']}", {"read_status": True})
    api.post("/api/notifications/mark-all-as-read", {})
    assert not api.get("/api/notifications/unread")["unread"]


def test_blocks_a_member(api):
    pest, _ = member(api, "omar"), member(api)
    path = train(api, workout_visibility="public")
    api.post(f"/api/users/{pest}/block")
    assert api.get("/api/auth/blocked-users")["blocked_users"]
    log_in(api, pest)
    api.get(path, fails=True)


def test_moderates_a_workout(api):
    member(api)
    suspect = train(api, workout_visibility="public", distance=99).split("/")[-1]
    reporter = member(api, "omar")
    api.post("/api/reports", {"note": "Done by car", "object_type": "workout", "object_id": suspect})
    log_in(api)
    (report,) = api.get("/api/reports", reporter=reporter)["reports"]
    path = f"/api/reports/{report['id']}"
    api.post(f"{path}/actions", {"action_type": "workout_suspension", "workout_id": suspect, "reason": "Too fast"})
    api.patch(path, {"comment": "Suspended", "resolved": True})
    assert api.get(path)["report"]["resolved"]


def test_administers_a_member(api):
    name = member(api)
    api.patch(f"/api/users/{name}", {"role": "admin"}, fails=True)
    log_in(api)
    api.patch(f"/api/users/{name}", {"role": "moderator"})
    assert len(api.get("/api/users", q=name, with_hidden="true")["data"]["users"]) == 1
    api.delete(f"/api/users/{name}")
    api.get(f"/api/users/{name}", fails=True)


def test_registers_an_app(api):
    member(api)
    wish = {"client_name": made_up("watch"), "client_uri": "https://watch.example.com"}
    wish |= {"redirect_uris": ["https://watch.example.com/back"], "scope": "profile:read workouts:read"}
    app = api.post("/api/oauth/apps", wish)["data"]["client"]
    assert api.get(f"/api/oauth/apps/{app['client_id']}")["data"]["client"]["name"]
    assert len(api.get("/api/oauth/apps")["data"]["clients"]) == 1
    api.delete(f"/api/oauth/apps/{app['id']}")


def test_exports_an_account(api):
    season(api)
    api.post("/api/auth/account/export/request")
    done = poll(lambda: api.get("/api/auth/account/export")["request"], lambda job: job["status"] == "successful")
    assert done["file_name"]
    api.post("/api/auth/account/export/request", fails=True)


def of_one_workout(records):
    return [record | {"workout_id": records[0]["workout_id"]} for record in records]


def in_paris(time):
    return format_datetime(parsedate_to_datetime(time) + timedelta(hours=1), usegmt=True)


WORKOUT, FIRST = f"{WORKOUTS}/{{id}}", "data.workouts[]"
BUGS = [
    Bug("a list of errors becomes one string", "PATCH /api/config", "message", apply("".join)),
    Bug("a wrong password answers 400", "POST /api/auth/login", ":status", swap(401, 400), "authenticates"),
    Bug("a refusal omits the short password", "POST /api/auth/register", "message", sub("password: .*\n", "")),
    Bug("a birthday is a day early", f"GET {PROFILE}", "data.birth_date", sub("Thu, 01 Mar", "Wed, 28 Feb"), "edits"),
    Bug(
        "a member's own threshold is ignored", "GET /api/sports/{id}", "data.sports[].stopped_speed_threshold", to(1.0)
    ),
    Bug(
        "an edit leaves the old speed", f"GET {WORKOUT}", f"{FIRST}.ave_speed", swap(14.22, 11.81), "manages_a_workout"
    ),
    Bug("the last page claims a next", f"GET {WORKOUTS}", "pagination.has_next", if_sent("page=3", to(True)), "pages"),
    Bug(
        "an ascending order is descending",
        f"GET {WORKOUTS}",
        "data.workouts",
        if_sent("order=asc", reverse),
        "searches",
        kind="order_changed",
    ),
    Bug(
        "all records point to one workout",
        "GET /api/records",
        "data.records",
        apply(of_one_workout),
        also=("GET /api/records data.records[].workout_id",),
    ),
    Bug(
        "a month is not padded",
        "GET /api/stats/{id}/by_time",
        "data.statistics",
        apply(lambda months: {month.replace("-0", "-"): sums for month, sums in months.items()}),
        also=tuple(f"GET /api/stats/{{id}}/by_time data.statistics.2025-{month}" for month in ("04", "05", "4", "5")),
    ),
    Bug(
        "a total of hours is padded", "GET /api/users/{id}", "data.users[].total_duration", sub("^3:", "03:"), "season"
    ),
    Bug("shoes count only their last run", f"GET {EQUIPMENTS}/{{id}}", "data.equipments[].total_distance", to(5.5)),
    Bug("a refusal does not name the retired shoes", f"POST {WORKOUTS}/no_gpx", "equipment_id", drop, "retires"),
    Bug(
        "a follower is not shown as following", "GET /api/users/{id}/followers", "data.followers[].follows", to("false")
    ),
    Bug("a follower reads private notes", f"GET {WORKOUT}", f"{FIRST}.notes", to("Felt ill"), "shares"),
    Bug(
        "a mention links to a wrong page",
        f"GET {WORKOUT}/comments",
        "data.comments[].text_html",
        sub("/users/", "/user/"),
    ),
    Bug(
        "an edited comment has no time of change",
        f"GET {WORKOUT}/comments",
        "data.comments[].modification_date",
        to(None),
    ),
    Bug("a like is counted twice", f"POST {WORKOUT}/like", f"{FIRST}.likes_count", swap(1, 2)),
    Bug("a new notification is already read", "GET /api/notifications", "notifications[].marked_as_read", to(True)),
    Bug(
        "a report is resolved in local time, labelled GMT",
        "GET /api/reports/{id}",
        "report.resolved_at",
        apply(in_paris),
    ),
    Bug("a listed app has another client id", "GET /api/oauth/apps", "data.clients[].client_id", apply(str.swapcase)),
    Bug(
        "an export's name lacks its extension", "GET /api/auth/account/export", "request.file_name", sub(r"\.zip$", "")
    ),
]
