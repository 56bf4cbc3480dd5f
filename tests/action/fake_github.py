"""A stand-in for GitHub on loopback: the API on one port, and artifact storage on another."""

import base64
import hashlib
import json
import re
import secrets
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

REPOSITORY = {"id": 1, "full_name": "acme/shop", "owner": {"login": "acme"}}
FORK = {"id": 2, "full_name": "visitor/shop", "owner": {"login": "visitor"}}
EVERYTHING = {"actions": "read", "contents": "read", "pull-requests": "write", "statuses": "write"}
WORKFLOW_BOT = {"login": "github-actions[bot]", "type": "Bot"}

REPO = "/repos/{owner}/{repo}"
ROUTES = {  # as GitHub's OpenAPI description spells them -> the handler, and the permission that it takes
    ("GET", "/user"): ("user", None),
    ("GET", REPO): ("repository", None),
    ("GET", REPO + "/actions/runs/{run_id}"): ("run", "actions"),
    ("GET", REPO + "/actions/runs/{run_id}/artifacts"): ("run_artifacts", "actions"),
    ("GET", REPO + "/actions/artifacts"): ("all_artifacts", "actions"),
    ("GET", REPO + "/actions/artifacts/{artifact_id}/{archive_format}"): ("link", "actions"),
    ("GET", REPO + "/pulls"): ("list_pulls", "pull-requests"),
    ("GET", REPO + "/pulls/{pull_number}"): ("pull", "pull-requests"),
    ("GET", REPO + "/issues/{issue_number}/comments"): ("list_comments", "pull-requests"),
    ("POST", REPO + "/issues/{issue_number}/comments"): ("create_comment", "pull-requests"),
    ("PATCH", REPO + "/issues/comments/{comment_id}"): ("edit_comment", "pull-requests"),
    ("POST", REPO + "/statuses/{sha}"): ("create_status", "statuses"),
    ("GET", REPO + "/contents/{path}"): ("content", "contents"),
    ("GET", REPO + "/git/blobs/{file_sha}"): ("blob", "contents"),
    ("GET", REPO + "/git/commits/{commit_sha}"): ("commit", "contents"),
    ("GET", REPO + "/git/ref/{ref}"): ("ref", "contents"),
}


class Reply(NamedTuple):
    status: int
    body: object = None
    headers: dict = {}  # noqa: RUF012 - never changed
    cut: bool = False  # the connection closes halfway through the body


def refusal(status, message, **headers):
    return Reply(status, {"message": message}, {name.replace("_", "-"): str(value) for name, value in headers.items()})


NOT_FOUND = refusal(404, "Not Found")
FORBIDDEN = refusal(403, "Resource not accessible by integration")


@dataclass
class Request:
    verb: str
    path: str
    query: dict
    headers: object
    body: object
    route: str = ""
    reply: Reply = NOT_FOUND


@dataclass
class Fault:
    """`reply` stands in for the real one, or is a function of it; with `after`, the request still takes effect."""

    pattern: str
    reply: object
    times: float = 1
    after: bool = False


@dataclass
class FakeGitHub:
    prefix: str = ""  # /api/v3 on Enterprise Server
    token: str = field(default_factory=lambda: secrets.token_hex(12))
    identity: dict = field(default_factory=lambda: WORKFLOW_BOT)
    permissions: dict = field(default_factory=EVERYTHING.copy)
    tls: object = None  # a server's SSLContext

    def __post_init__(self):
        self.runs, self.pulls, self.refs, self.parents, self.files = {}, {}, {}, {}, {}
        self.artifacts, self.comments, self.statuses, self.requests, self.faults = [], [], [], [], []
        self._bytes, self._links, self._blobs = {}, {}, {}
        self._servers = [_serve(self._api, self.tls), _serve(self._storage, self.tls)]
        scheme = "https" if self.tls else "http"
        self.server_url, self._storage_url = (f"{scheme}://127.0.0.1:{one.server_port}" for one in self._servers)
        self.api_url = self.server_url + self.prefix

    def close(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def add_artifact(self, name, data, run, *, minute=0, **changes):
        """Ids fall as artifacts are added, so they run against the times."""
        number = 9000 - len(self.artifacts)
        self._bytes[number] = data
        origin = self.runs[run]
        url = f"{self.api_url}/repos/acme/shop/actions/artifacts/{number}"
        self.artifacts.append(
            {
                "id": number,
                "node_id": f"A_{number}",
                "name": name,
                "size_in_bytes": len(data),
                "url": url,
                "archive_download_url": f"{url}/zip",
                "expired": False,
                "created_at": f"2026-05-12T15:{minute:02}:00Z",
                "updated_at": None,
                "expires_at": None,
                "digest": f"sha256:{hashlib.sha256(data).hexdigest()}",
                "workflow_run": {
                    "id": run,
                    "repository_id": REPOSITORY["id"],
                    "head_repository_id": origin["head_repository"]["id"],
                    "head_branch": origin["head_branch"],
                    "head_sha": origin["head_sha"],
                },
                **changes,
            }
        )

    def add_comment(self, number, body, user):
        comment = {"id": 500 + len(self.requests) * 1000 + len(self.comments), "body": body, "user": user}
        self.comments.append({**comment, "issue_url": f"{self.api_url}/repos/acme/shop/issues/{number}"})
        return self.comments[-1]

    def fail(self, pattern, reply, **how):
        """`pattern` is searched for in "VERB /path"; a download from storage is "GET /blob"."""
        self.faults.append(Fault(pattern, reply, **how))

    def asked(self, pattern):
        return [request for request in self.requests if re.search(pattern, f"{request.verb} {request.path}")]

    def _answer(self, request, handler):
        self.requests.append(request)
        line = f"{request.verb} {request.path}"
        fault = next((one for one in self.faults if one.times and re.search(one.pattern, line)), None)
        if fault is None or fault.after or callable(fault.reply):
            request.reply = handler(request)
        if fault is None:
            return request.reply
        fault.times -= 1
        return fault.reply(request.reply) if callable(fault.reply) else fault.reply

    def _storage(self, request):
        def blob(request):
            if "Authorization" in request.headers:
                return Reply(400, b"<Error><Code>InvalidAuthenticationInfo</Code></Error>")
            number = self._links.pop(request.query.get("sig"), None)  # a link is good once
            return Reply(200, self._bytes[number]) if number else Reply(403, b"<Error><Code>Expired</Code></Error>")

        return self._answer(request, blob)

    def _api(self, request):
        return self._answer(request, self._route)

    def _route(self, request):
        if request.headers.get("Authorization", "").partition(" ")[2] != self.token:
            return refusal(401, "Bad credentials")
        if (request.verb, request.path) == ("POST", self.prefix.removesuffix("/v3") + "/graphql"):
            return self._graphql(request.body["variables"])
        for (verb, route), (handler, scope) in ROUTES.items():
            pattern = route.replace(REPO, "/repos/acme/shop").replace("{path}", "(.+)").replace("{ref}", "(.+)")
            found = re.fullmatch(self.prefix + re.sub(r"\{\w+\}", "([^/]+)", pattern), request.path)
            if found and verb == request.verb:
                request.route = route
                if scope and self.permissions.get(scope) not in (("read", "write") if verb == "GET" else ("write",)):
                    return FORBIDDEN
                try:
                    return getattr(self, f"_{handler}")(request, *map(unquote, found.groups()))
                except (KeyError, StopIteration):
                    return NOT_FOUND
        return NOT_FOUND

    def _page(self, request, items, key=None):
        size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
        some = items[(page - 1) * size : page * size]
        following = f"{self.server_url}{request.path}?{urlencode({**request.query, 'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        return Reply(200, {"total_count": len(items), key: some} if key else some, headers)

    def _user(self, request):
        return Reply(200, self.identity) if self.identity["type"] == "User" else FORBIDDEN

    def _repository(self, request):
        return Reply(200, {**REPOSITORY, "default_branch": "main"})

    def _run(self, request, number):
        return Reply(200, self.runs[int(number)])

    def _run_artifacts(self, request, number):
        return self._all_artifacts(request, self.runs[int(number)]["id"])

    def _all_artifacts(self, request, run=None):
        chosen = [one for one in self.artifacts if run in (None, one["workflow_run"]["id"])]
        return self._page(
            request, [one for one in chosen if request.query.get("name") in (None, one["name"])], "artifacts"
        )

    def _link(self, request, number, _format):
        if request.headers.get("Accept") == "application/octet-stream":
            return refusal(415, "Unsupported 'Accept' header")
        if next(one for one in self.artifacts if one["id"] == int(number))["expired"]:
            return refusal(410, "Artifact has expired")
        signature = "signed-" + secrets.token_hex(8)
        self._links[signature] = int(number)
        return Reply(302, None, {"Location": f"{self._storage_url}/blob?sig={signature}"})

    def _list_pulls(self, request):
        pulls = [one for one in self.pulls.values() if one["state"] == request.query.get("state", "open")]
        return self._page(request, [one for one in pulls if request.query.get("head") in (None, one["head"]["label"])])

    def _pull(self, request, number):
        return Reply(200, self.pulls[int(number)])

    def _list_comments(self, request, number):
        return self._page(request, [one for one in self.comments if one["issue_url"].endswith(f"/{number}")])

    def _create_comment(self, request, number):
        pull = self.pulls[int(number)]
        return _too_long(request) or Reply(201, self.add_comment(pull["number"], request.body["body"], self.identity))

    def _edit_comment(self, request, number):
        comment = next(one for one in self.comments if one["id"] == int(number))
        if refused := _too_long(request):
            return refused
        comment["body"] = request.body["body"]
        return Reply(200, comment)

    def _create_status(self, request, sha):
        description = request.body.get("description", "")
        if len(description) > 140 or max(description, default="") > "\uffff":
            return refusal(422, "Validation Failed")
        self.statuses.append({"sha": sha, **request.body})
        return Reply(201, {"id": len(self.statuses), **request.body})

    def _graphql(self, variables):
        if "expression" not in variables:
            return Reply(200, {"data": {"viewer": {"login": self.identity["login"]}}})
        if (variables["owner"], variables["name"]) != ("acme", "shop") or "contents" not in self.permissions:
            return Reply(200, {"data": {"repository": None}, "errors": [{"type": "NOT_FOUND", "message": "Not found"}]})
        entries = [
            {"name": name, "oid": self._kept(data), "object": {} if data is None else {"text": _as_text(data)}}
            for name, data in self._folder(*variables["expression"].split(":", 1)).items()
        ]
        return Reply(200, {"data": {"repository": {"object": {"entries": entries} if entries else None}}})

    def _folder(self, commit, path):
        """Its files by name, and None for each folder in it."""
        below = {
            name.removeprefix(f"{path}/"): data
            for name, data in self.files[commit].items()
            if name.startswith(f"{path}/")
        }
        return {name.partition("/")[0]: None if "/" in name else below[name] for name in sorted(below)}

    def _kept(self, data):
        sha = hashlib.sha1(b"tree" if data is None else b"blob %d\0%b" % (len(data), data)).hexdigest()
        self._blobs[sha] = data
        return sha

    def _content(self, request, path):
        if folder := self._folder(request.query["ref"], path):
            listed = [
                {"type": "dir" if data is None else "file", "name": name, "sha": self._kept(data)}
                for name, data in folder.items()
            ]
            return Reply(200, listed[:1000])
        data = self.files[request.query["ref"]][path]
        inline = _inline(data) if len(data) <= 1 << 20 else {"content": "", "encoding": "none"}
        return Reply(200, {"type": "file", "path": path, "sha": self._kept(data), "size": len(data), **inline})

    def _blob(self, request, sha):
        return Reply(200, {"sha": sha, **_inline(self._blobs[sha])})

    def _commit(self, request, sha):
        return Reply(200, {"sha": sha, "parents": [{"sha": parent} for parent in self.parents[sha]]})

    def _ref(self, request, name):
        return Reply(200, {"ref": f"refs/{name}", "object": {"type": "commit", "sha": self.refs[name]}})


def _inline(data):
    return {"content": base64.encodebytes(data).decode(), "encoding": "base64"}


def _as_text(data):
    return None if b"\0" in data else data[:512_000].decode(errors="replace")


def _too_long(request):
    return refusal(422, "Validation Failed") if len(request.body["body"].encode()) > 65_536 else None


def _serve(answer, tls):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(
                Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, json.loads(sent or "null"))
            )
            is_json = isinstance(reply.body, dict | list)
            data = json.dumps(reply.body).encode() if is_json else reply.body or b""
            self.send_response(reply.status)
            media = "application/json; charset=utf-8" if is_json else "application/octet-stream"
            for name, value in {"Content-Type": media, "Content-Length": len(data), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data[: len(data) // 2] if reply.cut else data)

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return server
