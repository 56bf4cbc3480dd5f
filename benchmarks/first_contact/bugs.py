"""Plant a bug in a server's answer before the test sees it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlsplit

import requests

DROP = object()


@dataclass
class Answer:
    test: str
    request: requests.PreparedRequest
    status: int
    headers: dict
    text: str

    @property
    def sent(self):
        body = self.request.body or ""
        return body if isinstance(body, str) else body.decode()

    @property
    def body(self):
        labelled = re.search(r"json|^\*$", self.headers.get("Content-Type", ""))  # Temporal labels its JSON "*".
        return json.loads(self.text) if self.text and labelled else self.text


@dataclass
class Bug:
    """`edit(value, answer)` gives the field its new value. In XML and HTML, it gets the whole text."""

    change: str
    routes: str  # "GET /a/{id}, POST /b"
    field: str  # "rows[].name", ":body", ":status" or ":header.location"
    edit: Callable
    test: str = ""  # a part of the name of each test in which it shows
    kind: str = ""
    also: tuple = ()  # "GET /a field": where a value shows that the changed one should equal
    shows: str = ""  # text that a finding must quote, where no field can be named; `field` then only guides `edit`
    planted: int = 0

    @property
    def truth(self):
        places = [[*route.split(), "*" if self.shows else self.field] for route in self.routes.split(", ")]
        places += [place.split() for place in self.also]
        truth = {"change": self.change, "at": places, "test": self.test, "kind": self.kind, "shows": self.shows}
        return {key: value for key, value in truth.items() if value}

    def plant(self, answer):
        route = f"{answer.request.method} {urlsplit(answer.request.url).path}"
        routes = [re.escape(one).replace(r"\{id\}", "[^/]+") for one in self.routes.split(", ")]
        if self.test not in answer.test or not re.fullmatch("|".join(routes), route):
            return
        before = answer.status, dict(answer.headers), answer.text
        if self.field == ":status":
            answer.status = self.edit(answer.status, answer)
        elif (header := self.field.removeprefix(":header.")) != self.field:
            for name in [name for name in answer.headers if name.lower() == header]:
                answer.headers[name] = self.edit(answer.headers[name], answer)
        elif re.search("xml|html", answer.headers.get("Content-Type", "")):
            answer.text = self.edit(answer.text, answer)
        elif not isinstance(body := answer.body, str):
            steps = re.findall(r'\[\]|(?<=\[")[^"]+|[^."\[\]]+', self.field.removeprefix(":body"))
            if (edited := json.dumps(self._edited(body, steps, answer))) != json.dumps(answer.body):
                answer.text = json.dumps(json.loads(edited), ensure_ascii=False, separators=(",", ":"))
        if answer.text != before[2] and "Content-Length" in answer.headers:
            answer.headers["Content-Length"] = str(len(answer.text.encode()))
        self.planted += before != (answer.status, dict(answer.headers), answer.text)

    def _edited(self, value, steps, answer):
        if not steps:
            return self.edit(value, answer)
        step, *rest = steps
        if step == "[]" and isinstance(value, list):
            return [self._edited(item, rest, answer) for item in value]
        if isinstance(value, dict) and step in value:
            value = value | {step: self._edited(value[step], rest, answer)}
            return {key: item for key, item in value.items() if item is not DROP}
        return value


def to(new):
    return lambda value, answer: new


def swap(old, new):
    return lambda value, answer: new if value == old else value


def apply(function):
    return lambda value, answer: function(value)


def sub(pattern, new):
    return lambda value, answer: re.sub(pattern, new, value) if isinstance(value, str) else value


def later(**span):
    """Moves an ISO time, and keeps its spelling."""
    return sub(
        r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d",
        lambda time: (datetime.fromisoformat(time[0]) + timedelta(**span)).isoformat(),
    )


def if_sent(text, edit):
    return lambda value, answer: edit(value, answer) if text in answer.request.url + answer.sent else value


drop = to(DROP)
reverse = apply(lambda rows: rows[::-1])
without_last = apply(lambda rows: rows[:-1] if len(rows) > 1 else rows)
mojibake = apply(lambda text: text.encode().decode("latin-1") if isinstance(text, str) else text)
