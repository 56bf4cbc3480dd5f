"""A stateful server that mints every kind of value that a replay must carry, and a client that uses them all."""

import asyncio
import base64
import itertools
import re
import secrets
import uuid

import requests
from aiohttp import web


class Shop:
    """`change` names one way in which this copy differs."""

    def __init__(self, first_id=1, change=""):
        self.change, self.heard = change, []
        self.cookie = "sid" if change == "cookie" else "session"
        self.csrf, self.session, self.token = secrets.token_hex(16), secrets.token_urlsafe(24), secrets.token_hex(20)
        self.ids, self.orders, self.notes, self.jobs = itertools.count(first_id), {}, {}, {}
        self.ordered = asyncio.Event()

    async def __call__(self, request):
        self.heard.append(f"{request.method} {request.path}")
        name, _, key = request.path[1:].partition("/")
        if name not in ("login", "token", "aisles") and request.headers.get("Authorization") != f"Bearer {self.token}":
            return web.json_response({"error": "who?"}, status=401)
        try:
            answer = await getattr(self, f"{request.method.lower()}_{name}")(request, key)
        except (LookupError, AssertionError):
            return web.json_response({"error": "no"}, status=409)
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)

    async def get_login(self, request, _):
        form = f'<html><form method="post"><input type="hidden" name="csrf" value="{self.csrf}"></form></html>'
        return web.Response(text=form, content_type="text/html")

    async def post_login(self, request, _):
        assert (await request.post())["csrf"] == self.csrf
        return web.Response(status=303, headers={"Location": "/token", "Set-Cookie": f"{self.cookie}={self.session}"})

    async def get_token(self, request, _):
        assert request.cookies[self.cookie] == self.session
        return {"token": self.token}

    async def get_aisles(self, request, key):
        return {"id": int(key), "name": ["", "tea", "rice"][int(key)]}

    async def post_orders(self, request, _):
        if self.change == "broken":
            return web.json_response({"error": "down"}, status=500)
        order = {"id": next(self.ids), **await request.json(), "state": "new" if self.change == "state" else "open"}
        order["seller"] = {"id": 1}
        if self.change == "aisle":
            order["aisleId"] = 2
        self.orders[str(order["id"])] = order
        self.ordered.set()
        return web.json_response(order, status=201, headers={"Location": f"/orders/{order['id']}"})

    async def get_orders(self, request, key):
        if key:
            return web.json_response(self.orders[key], headers={"ETag": f'"{self.csrf[::-1]}"'})
        after = base64.b64decode(request.query.get("cursor", "MA==")).decode().rpartition(":")[2]
        assert after == "0" or after in self.orders
        rows = [order for order in self.orders.values() if order["id"] > int(after)][:2]
        cursor = base64.b64encode(f"order:{rows[-1]['id']}".encode()).decode() if len(rows) == 2 else None
        return {"rows": rows, "nextCursor": cursor}

    async def delete_orders(self, request, key):
        assert request.headers["If-Match"] == f'"{self.csrf[::-1]}"'
        del self.orders[key]
        return web.Response(status=204)

    async def post_notes(self, request, _):
        sent = await request.json()
        assert str(sent["orderId"]) in self.orders
        note = {"id": str(uuid.uuid4()), **sent}
        self.notes[note["id"]] = note
        return web.json_response(note, status=201)

    async def get_notes(self, request, key):
        return self.notes[key]

    async def post_jobs(self, request, _):
        self.jobs[key := f"job_{secrets.token_hex(8)}"] = 4 if self.change == "slow" else 2
        return web.json_response({"id": key}, status=202)

    async def get_jobs(self, request, key):
        self.jobs[key] -= 1
        return {"id": key, "done": self.jobs[key] <= 0}

    async def get_news(self, request, _):
        await self.ordered.wait()
        return {"orders": "some"}


def log_in(url):
    client = requests.Session()
    client.headers["Flagdiff-Test"] = "logs in"
    csrf = re.search('value="(.*?)"', client.get(f"{url}/login").text)[1]
    client.headers["Authorization"] = f"Bearer {client.post(f'{url}/login', {'csrf': csrf}).json()['token']}"
    client.hooks["response"].append(lambda response, **_: response.raise_for_status())
    return client


def suite(url):
    with log_in(url) as client:
        client.headers["Flagdiff-Test"] = "orders"
        first, *_ = [client.post(f"{url}/orders", json={"aisleId": 1, "count": n}).json()["id"] for n in (1, 2, 3)]
        note = client.post(f"{url}/notes", json={"orderId": first, "state": "open", "stars": 1}).json()
        client.get(f"{url}/notes/{note['id']}")
        client.get(f"{url}/aisles/1")
        client.get(f"{url}/orders", params={"cursor": client.get(f"{url}/orders").json()["nextCursor"]})
        client.delete(
            f"{url}/orders/{first}", headers={"If-Match": client.get(f"{url}/orders/{first}").headers["ETag"]}
        )
        client.headers["Flagdiff-Test"] = "jobs"
        job = client.post(f"{url}/jobs").json()["id"]
        while not client.get(f"{url}/jobs/{job}").json()["done"]:
            pass
