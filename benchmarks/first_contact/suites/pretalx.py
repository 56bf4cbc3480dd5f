"""The REST API of pretalx, which runs a conference's call for papers and its schedule, with planted bugs."""

import secrets

from bugs import Bug, apply, drop, if_sent, later, mojibake, reverse, sub, swap, to, without_last
from client import made_up
from servers import tool

TOKENS = {name: secrets.token_hex(32) for name in ("chair", "reviewer")}
SETTINGS = """from pretalx.settings import *
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
STORAGES["staticfiles"]["BACKEND"] = "django.contrib.staticfiles.storage.StaticFilesStorage"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
"""
SET_UP = """import sys, django
from datetime import date
from django.conf import settings
from django.core.management import call_command
django.setup()
settings.MIGRATION_MODULES = {app.label: None for app in django.apps.apps.get_app_configs()}  # Much quicker.
call_command("migrate", run_syncdb=True, verbosity=0)
from django_scopes import scopes_disabled
from pretalx.common.models.settings import GlobalSettings
from pretalx.event.models import Event, Organiser
from pretalx.person.models import User, auth_token
GlobalSettings().settings.update_check_enabled = False
with scopes_disabled():
    club = Organiser.objects.create(name="Python club", slug="club")
    for slug, is_public in (("pycon", True), ("retreat", False)):
        Event.objects.create(
            organiser=club, name=slug.title(), slug=slug, is_public=is_public, email="team@example.com",
            date_from=date(2035, 6, 21), date_to=date(2035, 6, 22), timezone="Europe/Paris", locale_array="en,fr",
        )
    powers = [f"can_change_{what}" for what in ("teams", "organiser_settings", "event_settings", "submissions")]
    for name, rights, token in zip(("chair", "reviewer"), (powers, []), sys.argv[1:]):
        user = User.objects.create_user(email=f"{name}@example.com", name=name.title(), password=token)
        club.teams.create(name=name, all_events=True, is_reviewer=True, **dict.fromkeys(rights, True)).members.add(user)
        endpoints = dict.fromkeys(auth_token.ENDPOINTS, auth_token.WRITE_PERMISSIONS)
        user.api_tokens.create(name="tests", token=token, endpoints=endpoints).events.set(Event.objects.all())
    Event.objects.get(slug="pycon").review_phases.update(can_review=True)
"""
EVENT, TEAMS = "/api/events/pycon", "/api/organisers/club/teams/"
TALKS, TYPES, TRACKS, TAGS = (f"{EVENT}/{name}/" for name in ("submissions", "submission-types", "tracks", "tags"))
ROOMS, SLOTS, SCHEDULES, SPEAKERS = (f"{EVENT}/{name}/" for name in ("rooms", "slots", "schedules", "speakers"))
QUESTIONS, ANSWERS, REVIEWS = (f"{EVENT}/{name}/" for name in ("questions", "answers", "reviews"))
CODES, TEMPLATES = f"{EVENT}/access-codes/", f"{EVENT}/mail-templates/"
MAYBE, YES = 2, 3  # Scores that a new event has.


def serve(host, new):
    programs = tool("pretalx")
    env = {"DJANGO_SETTINGS_MODULE": "conference", "PRETALX_SITE_URL": host.url, "PRETALX_DATA_DIR": str(host.folder)}
    env |= {"PRETALX_FILESYSTEM_STATIC": str(host.folder / "static")}
    host.write("conference.py", SETTINGS)
    command = [programs / "python", "-c", SET_UP, *TOKENS.values()]
    host.run(command, env)
    host.start(programs / "gunicorn", "--preload", "--bind", host.address, "pretalx.wsgi", **env)


def log_in(api, name="chair"):
    api.headers["Authorization"] = f"Token {TOKENS[name]}"


def create(api, path, /, **fields):
    return api.post(path, fields)["id"]


def talk_type(api, **fields):
    log_in(api)
    return create(api, TYPES, **{"name": {"en": made_up("Talk")}, "default_duration": 45} | fields)


def propose(api, kind=None, **fields):
    """Returns the code of a new proposal."""
    talk = {"title": "Déjà vu: caching in practice", "abstract": "What to keep.\n\nAnd **when** to let go."}
    talk |= {"submission_type": kind or talk_type(api), "content_locale": "en"}
    return api.post(TALKS, talk | fields)["code"]


def add_speaker(api, code, name="Zoë Léger"):
    wish = {"email": f"{made_up('speaker')}@example.com", "name": name}
    api.post(f"{TALKS}{code}/add-speaker/", wish)
    return api.get(f"{TALKS}{code}/")["speakers"]


def schedule(api, start):
    """Returns the code of a confirmed talk, and the path of its slot."""
    add_speaker(api, code := propose(api))
    api.post(f"{TALKS}{code}/accept/")
    api.post(f"{TALKS}{code}/confirm/")
    room = create(api, ROOMS, name={"en": made_up("Hall")}, capacity=200)
    (slot,) = api.get(SLOTS, submission=code, schedule=api.get(f"{SCHEDULES}wip/")["id"])["results"]
    api.patch(path := f"{SLOTS}{slot['id']}/", {"room": room, "start": start})
    return code, path


def test_lists_events(api):
    assert len(api.get("/api/events/")) == 1
    api.get("/api/events/retreat/", fails=True)
    log_in(api)
    assert len(api.get("/api/events/")) == 2
    assert api.get(f"{EVENT}/")["timezone"]


def test_checks_a_token(api):
    api.get(TEAMS, fails=True)
    api.get(TALKS, headers={"Authorization": "Token wrong"}, fails=True)
    log_in(api, "reviewer")
    api.post(ROOMS, {"name": {"en": "Attic"}}, fails=True)
    api.get(CODES, fails=True)


def test_manages_a_proposal(api):
    path = f"{TALKS}{propose(api, notes='I need a whiteboard')}/"
    api.patch(path, {"duration": 60, "internal_notes": "Keynote?", "do_not_record": True})
    assert api.get(path)["duration"] == 60
    api.delete(path)
    api.get(path, fails=True)


def test_refuses_a_bad_proposal(api):
    talk = {"title": "Types", "abstract": "All of them.", "content_locale": "en", "submission_type": talk_type(api)}
    api.post(TALKS, {}, fails=True)
    for wrong in ({"title": "Long " * 250}, {"content_locale": "xx"}, {"slot_count": 3}, {"track": 99999}):
        api.post(TALKS, talk | wrong, fails=True)


def test_accepts_a_proposal(api):
    path = f"{TALKS}{propose(api)}/"
    for step in ("accept", "confirm", "cancel"):
        api.post(f"{path}{step}/")
    assert api.get(path)["state"] == "canceled"
    assert api.get(f"{path}log/")["results"]


def test_rejects_a_proposal(api):
    path = f"{TALKS}{propose(api)}/"
    assert api.post(f"{path}reject/")["state"] == "rejected"
    api.post(f"{path}confirm/", fails=True)
    assert api.post(f"{path}make-submitted/")["state"] == "submitted"


def test_pages_proposals(api):
    kind = talk_type(api)
    for number in range(5):
        propose(api, kind, title=f"Lightning talk {number + 1}")
    for page in (1, 2, 3):
        assert api.get(TALKS, submission_type=kind, page_size=2, page=page)["results"]
    api.get(TALKS, submission_type=kind, page_size=2, page=4, fails=True)


def test_searches_proposals(api):
    kind = talk_type(api)
    codes = [propose(api, kind, title=title) for title in ("Async in anger", "Testing async code", "Packaging")]
    api.post(f"{TALKS}{codes[2]}/accept/")
    assert api.get(TALKS, submission_type=kind, q="ASYNC")["results"]
    assert api.get(TALKS, submission_type=kind, state="accepted")["count"] == 1
    api.get(TALKS, state="famous", fails=True)


def test_manages_a_speaker(api):
    (speaker,) = add_speaker(api, code := propose(api))
    api.patch(f"{SPEAKERS}{speaker}/", {"biography": "Writes Python in Nice."})
    assert api.get(f"{SPEAKERS}{speaker}/")["submissions"] == [code]
    api.post(f"{TALKS}{code}/add-speaker/", {"email": "nobody"}, fails=True)


def test_swaps_a_speaker(api):
    (first,) = add_speaker(api, code := propose(api))
    assert len(add_speaker(api, code, "Omar Haddad")) == 2
    api.post(f"{TALKS}{code}/remove-speaker/", {"user": first})
    assert len(api.get(f"{TALKS}{code}/", expand="speakers")["speakers"]) == 1


def test_manages_a_track(api):
    log_in(api)
    wish = {"name": {"en": made_up("Data"), "fr": "Données"}, "color": "#1A7F5C", "position": 0}
    track = create(api, TRACKS, **wish)
    api.post(TRACKS, wish, fails=True)
    assert api.get(f"{TALKS}{propose(api, track=track)}/", expand="track,submission_type")["track"]["id"] == track
    assert api.get(f"{TRACKS}{track}/", lang="fr")["name"]


def test_manages_tags(api):
    log_in(api)
    tags = [create(api, TAGS, tag=made_up(name), color="#336699") for name in ("beginner", "sponsored")]
    api.post(TAGS, {"tag": made_up("loud"), "color": "red"}, fails=True)
    api.patch(f"{TAGS}{tags[1]}/", {"is_public": True})
    api.delete(f"{TAGS}{tags[0]}/")
    assert api.get(TAGS)["count"] == 1


def test_changes_a_type(api):
    code = propose(api, kind := talk_type(api, deadline="2035-03-31T23:59:00+02:00"))
    api.patch(f"{TYPES}{kind}/", {"default_duration": 90})
    assert api.get(f"{TYPES}{kind}/")["deadline"]
    assert api.get(f"{TALKS}{code}/")["duration"]


def test_manages_a_room(api):
    log_in(api)
    hours = [{"start": f"2035-06-{day}T09:00:00+02:00", "end": f"2035-06-{day}T18:00:00+02:00"} for day in (21, 22)]
    path = f"{ROOMS}{create(api, ROOMS, name={'en': made_up('Studio')}, availabilities=hours)}/"
    api.patch(path, {"capacity": 80})
    api.patch(path, {"capacity": -1}, fails=True)
    assert api.get(path)["availabilities"]
    api.delete(path)


def test_asks_a_question(api):
    code = propose(api)
    options = [{"answer": {"en": level}, "position": at} for at, level in enumerate(("Novice", "Regular", "Expert"))]
    wish = {"question": {"en": "Audience?"}, "variant": "choices", "target": "submission", "options": options}
    question = api.get(f"{QUESTIONS}{create(api, QUESTIONS, **wish)}/")
    answer = {"question": question["id"], "submission": code, "answer": "Regular"}
    api.post(ANSWERS, answer, fails=True)
    api.post(f"{EVENT}/question-options/", {"question": question["id"], "answer": {"en": "Anyone"}, "position": 3})
    assert api.get(f"{EVENT}/question-options/", question=question["id"])["count"] == 4


def test_corrects_an_answer(api):
    (speaker,) = add_speaker(api, propose(api))
    wish = {"question": {"en": "Travel costs?"}, "variant": "number", "target": "speaker", "max_number": "750.50"}
    api.post(ANSWERS, {"question": (question := create(api, QUESTIONS, **wish)), "person": speaker, "answer": "120"})
    answer = api.get(ANSWERS, question=question)["results"][0]["id"]
    api.patch(f"{ANSWERS}{answer}/", {"answer": "120.50"})
    assert api.get(f"{ANSWERS}{answer}/", expand="question")["person"]


def test_reviews_a_proposal(api):
    code = propose(api)
    for name, score in (("reviewer", MAYBE), ("chair", YES)):
        log_in(api, name)
        api.post(REVIEWS, {"submission": code, "text": "Clear and useful.", "scores": [score]})
    api.post(REVIEWS, {"submission": code, "text": "Once more."}, fails=True)
    assert api.get(REVIEWS, submission=code)["count"] == 2
    assert api.get(f"{TALKS}{code}/")["mean_score"]


def test_schedules_a_talk(api):
    _, slot = schedule(api, "2035-06-21T10:00:00+02:00")
    assert api.get(slot, expand="room")["end"]
    api.patch(slot, {"end": "2035-06-21T12:00:00+02:00"}, fails=True)
    assert "BEGIN:VEVENT" in api.get(f"{slot}ical/")


def test_releases_a_schedule(api):
    code, _ = schedule(api, "2035-06-22T14:30:00+02:00")
    api.post(f"{SCHEDULES}release/", wish := {"version": made_up("draft"), "comment": "First look"})
    api.post(f"{SCHEDULES}release/", wish, fails=True)
    api.get(f"{SCHEDULES}by-version/", version=wish["version"])
    del api.headers["Authorization"]
    assert api.get(f"{SCHEDULES}latest/", expand="slots")["slots"]
    assert api.get(f"{TALKS}{code}/")["state"] == "confirmed"


def test_issues_an_access_code(api):
    wish = {"submission_type": talk_type(api), "maximum_uses": 3, "valid_until": "2035-05-01T12:00:00Z"}
    path = f"{CODES}{create(api, CODES, code=secrets.token_hex(8).upper(), **wish)}/"
    api.patch(path, {"maximum_uses": None})
    assert api.get(path)["code"]
    api.delete(path)


def test_writes_a_mail_template(api):
    log_in(api)
    wish = {"subject": {"en": "See you at {event_name}"}, "text": {"en": "Hi {name},\n\nBring slides & an adapter."}}
    path = f"{TEMPLATES}{create(api, TEMPLATES, bcc='archive@example.com', **wish)}/"
    api.patch(path, {"text": {"en": "Hi {nickname}"}}, fails=True)
    assert api.get(path)["text"]
    api.delete(path)


def test_invites_to_a_team(api):
    log_in(api)
    api.post(TEAMS, {"name": made_up("idle"), "all_events": True}, fails=True)
    path = f"{TEAMS}{create(api, TEAMS, name=made_up('jury'), all_events=True, is_reviewer=True)}/"
    invite = create(api, f"{path}invite/", email=(email := f"{made_up('omar')}@example.com"))
    api.post(f"{path}invite/", {"email": email}, fails=True)
    assert api.get(path, expand="invites")["invites"]
    api.delete(f"{path}invites/{invite}/")
    api.delete(path)


def same_as(field):
    return lambda value, answer: answer.body[field]


def by_one_reviewer(reviews):
    return [review | {"user": reviews[0]["user"]} for review in reviews]


TALK = f"{TALKS}{{id}}/"
BUGS = [
    Bug("a wrong token answers 403", f"GET {TALKS}", ":status", swap(401, 403), "checks_a_token"),
    Bug("an event loses its second language", f"GET {EVENT}/", "locales", without_last),
    Bug("a wish not to be recorded is not saved", f"GET {TALK}", "do_not_record", to(False), "manages_a_proposal"),
    Bug("a title may have only 100 characters", f"POST {TALKS}", "title[]", sub("200", "100"), "bad_proposal"),
    Bug("the log is oldest first", f"GET {TALK}log/", "results", reverse, kind="order_changed"),
    Bug(
        "a rejected proposal's review code is its invitation token",
        f"POST {TALK}reject/",
        "review_code",
        same_as("invitation_token"),
    ),
    Bug("the link to the next page forgets the filter", f"GET {TALKS}", "next", sub(r"&submission_type=\d+", "")),
    Bug("a search counts what does not match", f"GET {TALKS}", "count", if_sent("q=ASYNC", to(3)), "searches"),
    Bug("a speaker's name is decoded as Latin-1", f"GET {SPEAKERS}{{id}}/", "name", mojibake),
    Bug(
        "an expanded speaker's code is in lower case",
        f"GET {TALK}",
        "speakers[].code",
        apply(str.lower),
        "swaps_a_speaker",
    ),
    Bug("a track's position 0 becomes null", f"GET {TRACKS}{{id}}/", "position", swap(0, None)),
    Bug("a deleted tag answers 200, not 204", f"DELETE {TAGS}{{id}}/", ":status", swap(204, 200)),
    Bug("a proposal keeps its type's former duration", f"GET {TALK}", "duration", swap(90, 45), "changes_a_type"),
    Bug("a deadline has the winter's offset", f"GET {TYPES}{{id}}/", "deadline", sub(r"\+02:00", "+01:00")),
    Bug("a room's hours lack `allDay`", f"GET {ROOMS}{{id}}/", "availabilities[].allDay", drop),
    Bug("a limit is a number, not a decimal string", f"GET {ANSWERS}{{id}}/", "question.max_number", apply(float)),
    Bug(
        "all reviews are put down to the first reviewer",
        f"GET {REVIEWS}",
        "results",
        apply(by_one_reviewer),
        also=(f"GET {REVIEWS} results[].user",),
    ),
    Bug("a mean score is rounded", f"GET {TALK}", "mean_score", swap(1.5, 2.0), "reviews_a_proposal"),
    Bug("a slot ends a minute early", f"GET {SLOTS}{{id}}/", "end", later(minutes=-1)),
    Bug("a release is dated an hour late", f"GET {SCHEDULES}latest/", "published", later(hours=1)),
    Bug("an access code is cut to 12 characters", f"GET {CODES}{{id}}/", "code", apply(lambda code: code[:12])),
    Bug("a mail's text is escaped as HTML", f"GET {TEMPLATES}{{id}}/", "text.en", sub("&", "&amp;")),
]
