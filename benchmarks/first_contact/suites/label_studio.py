"""Label Studio's REST API, with planted bugs."""

import hashlib
import html
import secrets

from bugs import Bug, apply, drop, if_sent, mojibake, sub, swap, to
from client import made_up, poll
from servers import tool

TOKEN = secrets.token_hex(20)
FORM = """<View><Text name="review" value="$text"/>
<Choices name="mood" toName="review"><Choice value="Happy"/><Choice value="Angry"/></Choices></View>"""
REVIEWS = [("Great kettle", 5), ("Arrivé cassé", 1), ("Does the job", 3), ("Great value", 10)]


def serve(host, new):
    quiet = {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
    listen = ["--internal-host", "127.0.0.1", "--port", host.port, "--no-browser", "--data-dir", host.folder]
    owner = ["--username", "operator@example.com", "--password", secrets.token_hex(12), "--user-token", TOKEN]
    host.start(tool("label-studio") / "label-studio", "start", *listen, *owner, "--enable-legacy-api-token", **quiet)


def log_in(api):
    api.headers["Authorization"] = f"Token {TOKEN}"


def project(api, **options):
    log_in(api)
    return api.post("/api/projects/", {"title": made_up("Reviews"), "label_config": FORM, **options})["id"]


def stocked(api, **options):
    """Creates a project with tasks, and returns the ids of both."""
    reviews, rows = project(api, **options), [{"text": text, "stars": stars} for text, stars in REVIEWS]
    return reviews, api.post(f"/api/projects/{reviews}/import", rows, return_task_ids="true")["task_ids"]


def mood(choice):
    return [{"from_name": "mood", "to_name": "review", "type": "choices", "value": {"choices": [choice]}}]


def annotate(api, task, choice, **options):
    return api.post(f"/api/tasks/{task}/annotations/", {"result": mood(choice), "lead_time": 4.25, **options})["id"]


def view(api, reviews, **data):
    return api.post("/api/dm/views/", {"project": reviews, "data": data})["id"]


def test_needs_a_token(api):
    api.get("/health")
    api.get("/api/projects/", fails=True)
    api.get("/api/projects/", headers={"Authorization": "Token wrong"}, fails=True)
    log_in(api)
    assert api.get("/api/current-user/whoami")["email"]


def test_manages_a_project(api):
    path = f"/api/projects/{project(api, description='Avis de clients', color='#ff8800')}/"
    api.patch(path, {"maximum_annotations": 2, "expert_instruction": "<b>Read</b> it all"})
    api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_validates_a_project(api):
    reviews = project(api)
    api.post("/api/projects/", {"title": "x"}, fails=True)
    api.post("/api/projects/", {"title": "Broken form", "label_config": "<View><Text"}, fails=True)
    api.post(f"/api/projects/{reviews}/validate/", {"label_config": FORM})


def test_pages_through_projects(api):
    team = made_up("Team")
    for name in ("audio", "images", "chat"):
        project(api, title=f"{team} {name}")
    api.get("/api/projects/", title=team, page_size=2, ordering="title")
    api.get("/api/projects/", title=team, page_size=2, ordering="title", page=2)


def test_manages_a_task(api):
    asked = {"project": project(api), "data": {"text": "Très bien", "order": 1042}, "meta": {"source": "web"}}
    path = f"/api/tasks/{api.post('/api/tasks/', asked)['id']}/"
    api.patch(path, {"data": {"text": "Très, très bien", "order": 1042}})
    api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_imports_tasks(api):
    reviews, _ = stocked(api)
    rows = [
        {
            "data": {"text": "Fine"},
            "annotations": [{"result": mood("Happy")}],
            "predictions": [{"result": mood("Angry")}],
        }
    ]
    api.post(f"/api/projects/{reviews}/import", rows)
    api.post(f"/api/projects/{reviews}/import", [{"title": "No text"}], fails=True)
    api.get(f"/api/projects/{reviews}/summary/")


def test_pages_through_tasks(api):
    reviews, _ = stocked(api)
    for page in (1, 2):
        api.get("/api/tasks/", project=reviews, page_size=3, page=page)
    api.get("/api/tasks/", project=reviews, page_size=3, page=3, fails=True)


def test_annotates_a_task(api):
    _, (task, *_) = stocked(api)
    path = f"/api/annotations/{annotate(api, task, 'Happy')}/"
    api.patch(path, {"result": mood("Angry")})
    api.get(path)
    api.get(f"/api/tasks/{task}/")
    api.delete(path)
    api.get(f"/api/tasks/{task}/annotations/")


def test_skips_a_task(api):
    reviews, tasks = stocked(api)
    annotate(api, tasks[0], "Happy")
    annotate(api, tasks[1], "Angry", was_cancelled=True)
    api.get(f"/api/projects/{reviews}/")
    api.get(f"/api/projects/{reviews}/next/")


def test_saves_a_draft(api):
    _, (task, *_) = stocked(api)
    draft = api.post(f"/api/tasks/{task}/drafts", {"result": mood("Happy"), "lead_time": 1.5})["id"]
    api.get(f"/api/tasks/{task}/drafts")
    annotate(api, task, "Happy", draft_id=draft)
    api.get(f"/api/drafts/{draft}/", fails=True)


def test_stores_predictions(api):
    reviews, (task, *_) = stocked(api)
    for version, score in [("v1", 0.625), ("v2", 0.9137)]:
        api.post("/api/predictions/", {"task": task, "result": mood("Happy"), "score": score, "model_version": version})
    api.get("/api/predictions/", task=task)
    api.get(f"/api/projects/{reviews}/model-versions/")
    api.post("/api/predictions/", {"task": 999999, "result": mood("Happy")}, fails=True)


def test_filters_with_a_view(api):
    reviews, _ = stocked(api)
    item = {"filter": "filter:tasks:data.text", "operator": "contains", "type": "String", "value": "great"}
    great = view(api, reviews, title="Great", filters={"conjunction": "and", "items": [item]})
    api.get("/api/tasks/", view=great)
    api.get("/api/dm/views/", project=reviews)
    api.delete(f"/api/dm/views/{great}/")


def test_sorts_with_a_view(api):
    reviews, _ = stocked(api)
    api.get("/api/tasks/", view=view(api, reviews, title="By text", ordering=["tasks:data.text"]))
    api.get("/api/dm/columns/", project=reviews)


def test_deletes_tasks_in_bulk(api):
    reviews, tasks = stocked(api)
    api.post(
        "/api/dm/actions/", {"selectedItems": {"all": False, "included": tasks[:2]}}, id="delete_tasks", project=reviews
    )
    poll(lambda: api.get("/api/tasks/", project=reviews), lambda page: len(page["tasks"]) == 2)


def test_exports_annotations(api):
    reviews, tasks = stocked(api)
    annotate(api, tasks[0], "Happy")
    annotate(api, tasks[1], "Angry")
    api.get(f"/api/projects/{reviews}/export", exportType="JSON_MIN")
    api.get(f"/api/projects/{reviews}/export", exportType="CSV")


def test_takes_a_snapshot(api):
    reviews, tasks = stocked(api)
    annotate(api, tasks[0], "Happy")
    exports = f"/api/projects/{reviews}/exports/"
    path = f"{exports}{api.post(exports, {'title': 'Friday'})['id']}"
    poll(lambda: api.get(path), lambda export: export["status"] == "completed")
    api.get(exports)
    api.delete(path)


def test_manages_members(api):
    log_in(api)
    name = made_up("zoe")
    member = api.post("/api/users/", {"email": f"{name}@example.com", "username": name, "first_name": "Zoë"})
    api.get(f"/api/users/{member['id']}/")
    api.post("/api/users/", {"email": "no address", "username": "odd"}, fails=True)
    (organization,) = api.get("/api/organizations/")
    api.get(f"/api/organizations/{organization['id']}/memberships")


def test_resets_an_invitation(api):
    log_in(api)
    first = api.get("/api/invite")["token"]
    assert api.post("/api/invite/reset-token")["token"] != first
    api.get("/api/invite")


def when_made(changed, answer):
    return answer.body["created_at"]


def matching_case(tasks):
    return [task for task in tasks if "great" in task["data"]["text"]]


PROJECT, TASKS = "/api/projects/{id}/", "GET /api/tasks/"
BUGS = [
    Bug("a missing token answers 403", "GET /api/projects/", ":status", swap(401, 403)),
    Bug("an instruction's HTML is escaped", f"GET {PROJECT}", "expert_instruction", apply(html.escape)),
    Bug("a title's error is filed under no field", "POST /api/projects/", "validation_errors.title", drop),
    Bug("the link to the next page loses the filter", "GET /api/projects/", "next", sub("&title=[^&]*", "")),
    Bug("a patch of a task clears its meta", "PATCH /api/tasks/{id}/, GET /api/tasks/{id}/", "meta.source", drop),
    Bug("an import does not count predictions", f"POST {PROJECT}import", "prediction_count", to(0)),
    Bug(
        "common columns hold those of any task",
        f"GET {PROJECT}summary/",
        "common_data_columns",
        apply(lambda names: [*names, "stars"]),
    ),
    Bug(
        "tasks are numbered from zero",
        TASKS,
        "tasks[].inner_id",
        apply(lambda number: number - 1),
        "pages_through_tasks",
    ),
    Bug(
        "an edit leaves an annotation's updated_at alone",
        "PATCH /api/annotations/{id}/, GET /api/annotations/{id}/",
        "updated_at",
        when_made,
    ),
    Bug("a task with an annotation is not labelled", "GET /api/tasks/{id}/", "is_labeled", to(False), "annotates"),
    Bug("a skip is not counted", f"GET {PROJECT}", "skipped_annotations_number", swap(1, 0)),
    Bug("a draft names the next task", "GET /api/tasks/{id}/drafts", "[].task", apply(lambda task: task + 1)),
    Bug("a score is kept to two places", "GET /api/predictions/", "[].score", apply(lambda score: round(score, 2))),
    Bug("a text filter minds case", TASKS, "tasks", apply(matching_case), "filters_with_a_view"),
    Bug(
        "a view's order is ignored",
        TASKS,
        "tasks",
        apply(lambda tasks: sorted(tasks, key=lambda task: task["id"])),
        "sorts_with_a_view",
        kind="order_changed",
    ),
    Bug("an export garbles accents", f"GET {PROJECT}export", "[].text", mojibake),
    Bug(
        "a CSV export is labelled as plain text",
        f"GET {PROJECT}export",
        ":header.content-type",
        if_sent("=CSV", to("text/plain")),
    ),
    Bug(
        "a snapshot's checksum is SHA-1",
        f"GET {PROJECT}exports/{{id}}",
        "md5",
        apply(lambda old: hashlib.sha1(old.encode()).hexdigest()),
    ),
    Bug("a member's date of joining loses its zone", "GET /api/users/{id}/", "date_joined", sub("Z$", "")),
    Bug(
        "a new invitation's link holds another token",
        "POST /api/invite/reset-token",
        "invite_url",
        sub(r"(?<=token=).*", lambda token: token[0][::-1]),
        also=("POST /api/invite/reset-token token",),
    ),
]
