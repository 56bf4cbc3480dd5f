"""The HTTP client of the suites. It keeps each test's calls as a HAR file."""

import json
import secrets
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus

import requests
from bugs import Answer


def made_up(prefix):
    return f"{prefix}-{secrets.token_hex(4)}"


def poll(ask, done, every=0.25):
    for _ in range(120):
        if done(answer := ask()):
            return answer
        time.sleep(every)
    raise AssertionError(f"still {answer}")


def _plain(host, test, bugs):
    return Client(host.url, test, bugs)


@contextmanager
def runner(host, bugs, connect=_plain):
    """Gives a function that runs one test, and saves its recording in a folder."""

    def run(test, folder):
        test(api := connect(host, test.__name__, bugs))
        api.save(folder)

    yield run


class Client:
    def __init__(self, url, test, bugs):
        self.url, self.test, self.bugs, self.entries = url, test, bugs, []
        self.session = requests.Session()
        self.session.trust_env = False
        self.headers = self.session.headers

    def call(self, method, path, body=None, /, *, fails=False, headers=None, data=None, **query):
        """Returns the body. Asserts only that the call failed, or did not; with `fails=None`, not even that."""
        started = datetime.now(UTC)
        options = {"json": body, "data": data, "params": query, "headers": headers}
        response = self.session.request(method, self.url + path, allow_redirects=False, timeout=60, **options)
        took = (datetime.now(UTC) - started).total_seconds() * 1000
        self.last = answer = Answer(
            self.test, response.request, response.status_code, response.headers, response.content.decode()
        )
        is_waiting = fails is None and answer.status == 404  # a round of a poll, whose page has no such fields
        for bug in () if is_waiting else self.bugs:
            bug.plant(answer)
        self.entries.append(_entry(answer, started, took))
        assert fails in (None, answer.status >= 400), f"{method} {path}: {answer.status} {answer.text[:400]}"
        return answer.body

    def get(self, path, /, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, /, **options):
        return self.call("POST", path, body, **options)

    def put(self, path, body=None, /, **options):
        return self.call("PUT", path, body, **options)

    def patch(self, path, body=None, /, **options):
        return self.call("PATCH", path, body, **options)

    def delete(self, path, body=None, /, **options):
        return self.call("DELETE", path, body, **options)

    def save(self, folder):
        log = {"version": "1.2", "creator": {"name": "first-contact", "version": "1"}, "entries": self.entries}
        (folder / f"{self.test}.har").write_text(json.dumps({"log": log}))


def _message(headers):
    pairs = [{"name": name, "value": value} for name, value in headers.items()]
    return {"httpVersion": "HTTP/1.1", "headers": pairs, "cookies": [], "headersSize": -1, "bodySize": -1}


def _entry(answer, started, took):
    sent = answer.request
    request = {"method": sent.method, "url": sent.url, "queryString": [], **_message(sent.headers)}
    if answer.sent:
        request["postData"] = {"mimeType": sent.headers.get("Content-Type", ""), "text": answer.sent}
    content = {
        "size": len(answer.text.encode()),
        "mimeType": answer.headers.get("Content-Type", ""),
        "text": answer.text,
    }
    response = {"status": answer.status, "statusText": HTTPStatus(answer.status).phrase, "content": content}
    return {
        "startedDateTime": started.isoformat(timespec="milliseconds"),
        "time": took,
        "request": request,
        "response": {**response, "redirectURL": answer.headers.get("Location", ""), **_message(answer.headers)},
        "cache": {},
        "timings": {"send": 0, "wait": took, "receive": 0},
    }
