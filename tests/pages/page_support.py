"""Reports for the page tests, and what a reader does with a page."""

import http.client
import json
from functools import cache
from urllib.parse import parse_qsl, urlsplit

from msgspec.structs import replace
from support import EXAMPLE, LOST, call, compare

import flagdiff
from flagdiff.gate.verdict import decide

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]
PHONE = {"viewport": {"width": 360, "height": 700}}
TABS = ("Changes", "Routes", "Endpoints", "Latency", "Security", "Noise", "Coverage")


class Server:
    def __init__(self, link, projects):
        self.link, self.projects = link, projects
        self.origin, _, self.token = link.partition("/#token=")
        self.port = urlsplit(link).port

    def ask(self, path, body=None, **headers):
        """(status, answer) of a GET, or with a body a POST, as the page sends it. A header of None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            sent = {name: value for name, value in headers.items() if value is not None}
            connection.request("GET" if body is None else "POST", path, data, sent)
            response = connection.getresponse()
            is_json = response.headers["content-type"] == "application/json"
            return response.status, json.load(response) if is_json else response.read()
        finally:
            connection.close()


@cache
def example():
    return flagdiff.compare(EXAMPLE / "off", EXAMPLE / "on")


def eventful(folder):
    """Something for every part of the page: new, intended, a bug, fixed, slower, security, errors, rules and gaps."""

    def calls(later, fee=2):
        return [
            call(
                "GET /cart",
                {"total": 12 if later else 10, "etag": f"v{later:d}"},
                headers={"X-Request-Id": f"req-{later:d}"},
            ),
            call("GET /user", {"name": "Ada", **({} if later else {"nick": "ada"})}),
            call("GET /tax", {"rate": 7 if later else 9}),
            call("GET /fees", {"fee": fee}),
            call("GET /search", {"hits": 3}, ms=900 if later else 40),
            call("GET /stock", {"error": "down"} if later else {"left": 4}, status=503 if later else 200),
            call("GET /frame", {}, headers={} if later else {"X-Frame-Options": "DENY"}),
            call("GET /cors", {}, headers={} if later else {"Access-Control-Allow-Origin": "*"}),
            call("GET /export", LOST),
            call("GET /metrics", {"up": later}),
        ]

    config = (
        '[[rule]]\nfield = "etag"\nvolatile = true\n[[rule]]\nfield = "nowhere"\nignore = true\n'
        '[[exclude]]\npath = "/metrics"\n'
    )
    baseline = folder / "baseline.json"
    earlier = compare(folder, calls(False), calls(True, fee=3), config=config)
    ids = {change.subjects[0]: change.id for change in earlier.comparisons[0].causes}
    flagdiff.accept(earlier, [ids["nick"], ids["fee"]], baseline=baseline, reason="agreed with billing")
    flagdiff.accept(earlier, [ids["rate"]], baseline=baseline, reason="ticket 41", as_="bug")
    return compare(folder, calls(False), calls(True), config=config, baseline=baseline)


def large(endpoints):
    """The example's first finding and endpoint, over and over: two findings an endpoint, half of them of one cause."""
    report = example()
    comparison = report.comparisons[0]
    finding, route = comparison.findings[0], comparison.routes[0]
    endpoint = next(one for one in comparison.endpoints if one.verdict == "MISMATCH")
    places = [{"test": f"suite.spec.js › case {at}", "path": f"/api/thing-{at}"} for at in range(endpoints)]
    findings = []
    for at, place in enumerate(places):
        calls = {side: replace(getattr(finding, side), request_id=f"r{at}") for side in ("before_call", "after_call")}
        own = {"field": f"field{at}", "subject": f"field{at}", "kind": "value_changed", "cause": "value changed"}
        own |= {"how": "", "pins": [f"pin{at}"], "before": "text"}
        findings += [
            replace(finding, id=f"a{at:011x}", **place, **calls),
            replace(finding, id=f"b{at:011x}", view="dropped", **place, **calls, **own),
        ]
    comparison = replace(
        comparison,
        findings=findings,
        endpoints=[replace(endpoint, **place) for place in places],
        routes=[replace(route, path=place["path"]) for place in places],
    )
    return decide(replace(report, comparisons=[comparison]))


def changes(page):
    return page.get_by_role("listbox", name="Changes").get_by_role("option")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def address(page):
    """The keys of its fragment."""
    return dict(parse_qsl(page.evaluate("location.hash")[1:]))


def overflow(page):
    """How far the page, or a table in it, reaches past the screen."""
    return page.evaluate(
        "Math.max(...[...document.querySelectorAll('html, .table')].map(one => one.scrollWidth - one.clientWidth))"
    )


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel")


def copied(page, button):
    """Presses a button, and pastes what it copied."""
    button.click()
    page.get_by_role("status").get_by_text("Copied").wait_for()
    page.evaluate("document.getElementById('toast').replaceChildren()")
    area = page.evaluate_handle("document.body.appendChild(document.createElement('textarea'))").as_element()
    area.press("ControlOrMeta+v")
    return area.evaluate("area => (area.remove(), area.value)")
