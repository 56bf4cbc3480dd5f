"""Sends a recorded run's requests to another server, and records the answers."""

import asyncio
import dataclasses
import re
import time
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import aiohttp
from msgspec.structs import replace

from flagdiff.bodies.headers import NOT_SENT
from flagdiff.comparison.options import Options
from flagdiff.errors import FlagdiffError
from flagdiff.model.exchange import Exchange
from flagdiff.model.values import leaves
from flagdiff.pipeline.runs import Progress
from flagdiff.pipeline.sources import Source
from flagdiff.readers.har_entry import Pair, header_map
from flagdiff.recording.flow import Flow, Gap, NeverAppeared
from flagdiff.recording.har_log import Call, HarLog, keep
from flagdiff.recording.origins import Origin, Origins, ended, host_of, writes
from flagdiff.recording.outcome import Outcome
from flagdiff.recording.target import FAILURES, Target, end_to_end, note_answer, sendable, without
from flagdiff.shapes.moving import blurred

OTHER_HOST, SOCKET, NO_BODY = "to other hosts", "on WebSockets", "whose request body the recording lacks"

_ADDRESS = re.compile(r"(?:(\w+://[^/?#]*))?([^#]*)", re.DOTALL)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 10  # seconds; the longest also bounds the wait for a poll to end
_HEAD_START = 1  # seconds that a call gets before one is sent that overlapped with it, and may be what it waits for


def replay_run(
    source: Source,
    target: Target,
    out: Path,
    options: Options,
    progress: Progress,
    *,
    hosts: Collection[str] = (),
    allow_writes: bool = False,
) -> Outcome:
    """`hosts` are the recorded ones that the target stands for. Nothing is sent unless all of it may be."""
    if target.url.path != "/":
        raise FlagdiffError(f"--to takes a server without a path, such as {target.origin}; calls keep their own paths")
    origins = Origins(source, options, progress)
    chosen = _chosen(origins.calls, hosts, target)
    if (count := sum(origins.writes[host] for host in chosen)) and not (target.is_loopback or allow_writes):
        raise FlagdiffError(
            f"{target.origin} is not on this machine, and {count:,} of the calls may change its data; "
            "nothing was sent. If they may, add --allow-writes"
        )
    sender = _Sender(target, HarLog(out), options, Outcome(chosen, origins.calls.total()))
    asyncio.run(sender.send_all(origins, progress))
    return sender.outcome


def _chosen(calls: Counter[str], given: Collection[str], target: Target) -> list[str]:
    hosts = [host_of(host if "://" in host else f"http://{host}") for host in given]
    if unknown := [host for host in hosts if host not in calls]:
        known = ", ".join(host for host, _ in calls.most_common(5))
        raise FlagdiffError(f"--from {unknown[0]}: the run has no call to that host; it calls {known}")
    return hosts or [own if (own := host_of(target.origin)) in calls else calls.most_common(1)[0][0]]


class _Sender:
    def __init__(self, target: Target, log: HarLog, options: Options, outcome: Outcome) -> None:
        self._target, self._log, self._options, self.outcome = target, log, options, outcome
        self._flow = Flow(options)
        self._last_answer: dict[str, float] = {}  # by test

    async def send_all(self, origins: Origins, progress: Progress) -> None:
        """One at a time, unless a call is held open as it was in the recording."""
        running: dict[asyncio.Task[None], float] = {}  # -> when its origin ended
        async with self._target.session() as self._session:
            try:
                for done, origin in enumerate(origins):
                    progress("replaying", done, self.outcome.calls)
                    for task, end in list(running.items()):
                        if task.done() or end <= origin.exchange.started:
                            del running[task]
                            await task
                    await asyncio.sleep(self._pause(origin))
                    running[task := asyncio.create_task(self._replay(origin))] = origin.ended
                    await asyncio.wait([task], timeout=_HEAD_START)
                await asyncio.gather(*running)
            finally:
                for task in running:
                    task.cancel()
                await asyncio.gather(*running, return_exceptions=True)

    def _pause(self, origin: Origin) -> float:
        """A test that waited may have waited for the server."""
        waited = min(origin.exchange.started - ended(origin.previous), _LONGEST_PAUSE) if origin.previous else 0
        return self._last_answer.get(origin.test, 0) + waited - time.time() if waited >= _SHORTEST_PAUSE else 0

    async def _replay(self, origin: Origin) -> None:
        old, outcome = origin.exchange, self.outcome
        if why := self._why_left_out(old):
            outcome.left_out[why] += 1
            self._keep_unsent(origin, f"it is one of the calls {why}")
            return
        try:
            request = self._request(origin)
        except NeverAppeared as error:
            outcome.gaps += [error.gap] * (not error.gap.unsent)
            error.gap.unsent += 1
            self._flow.learn(origin.test, old, None, error.gap)
            self._keep_unsent(origin, "an earlier answer lacks a value that it needs")
            return
        patience = time.time() + _LONGEST_PAUSE
        while True:
            call = dataclasses.replace(request, body=bytearray(), started=time.time())
            await self._send(call, origin)
            new = _exchange(call, old)
            if time.time() > patience or not self._still_waits(origin, new):
                break
            await asyncio.sleep(0.2)
        self._last_answer[origin.test] = time.time()
        self._keep(origin, call)
        self._flow.learn(origin.test, old, new, Gap(origin.test, old, new.status))
        outcome.failures.update([call.failure] * bool(call.failure))
        outcome.answered += bool(call.status)
        outcome.alike += call.status == old.status
        outcome.refused += call.status in (401, 403) and call.status != old.status

    def _why_left_out(self, old: Exchange) -> str:
        if host_of(old.url) not in self.outcome.hosts:
            return OTHER_HOST
        if old.status == 101:
            return SOCKET
        return NO_BODY if not old.request_body and old.request_headers.get("content-length", "0") != "0" else ""

    def _keep_unsent(self, origin: Origin, why: str) -> None:
        """With the host that it would have gone to, so that it pairs with its origin, and counts as not compared."""
        old = origin.exchange
        url = self._moved(_ADDRESS.findall(old.url)[0][1]) if host_of(old.url) in self.outcome.hosts else old.url
        call = Call(old.method, url, [*old.request_headers.items()], bytearray(old.request_body))
        call.headers, call.marks = [(NOT_SENT, why)], _marks(origin)
        self._keep(origin, call)

    def _keep(self, origin: Origin, call: Call) -> None:
        if origin.is_kept:
            self._log.add(origin.test, call)

    def _request(self, origin: Origin) -> Call:
        old, own = origin.exchange, self._target.origin
        address, path = _ADDRESS.findall(old.url)[0]
        replaced = {"host", "content-length", "expect", *(name.lower() for name, _ in self._target.headers)}
        kept = without(end_to_end([*old.request_headers.items()]), replaced)
        path, headers, body = self._flow.request(origin.test, old, path or "/", kept)
        headers = [
            (
                name,
                sendable(value.replace(address, own) if name in ("origin", "referer") and address else value),
            )
            for name, value in headers
            if _HEADER_NAME.fullmatch(name)
        ]
        return Call(old.method, self._moved(path), headers, bytearray(body), marks=_marks(origin))

    def _moved(self, path: str) -> str:
        return f"{self._target.origin}/{path.removeprefix('/')}"

    async def _send(self, call: Call, origin: Origin) -> None:
        target = self._target
        url, headers = target.at(call.url.removeprefix(target.origin)), target.with_own(call.request_headers)
        try:
            async with asyncio.timeout(target.timeout) as limit:
                body = bytes(call.request_body) or None
                async with self._session.request(
                    call.method, url, headers=headers, data=body, allow_redirects=False
                ) as response:
                    note_answer(call, response)
                    if call.is_stream:  # it may never end, and is heard for as long as it was
                        heard = (origin.exchange.ms or 0) / 1000 + _HEAD_START
                        limit.reschedule(asyncio.get_running_loop().time() + min(heard, target.timeout))
                    async for chunk in response.content.iter_any():
                        keep(call.body, chunk)
            call.whole = True
        except aiohttp.ClientConnectorError as error:
            kept = f"; {self._log.folder} has the calls until then" if self._log.answered else ""
            raise FlagdiffError(target.explain(error) + kept) from None
        except FAILURES as error:
            call.failure = "" if call.is_stream and isinstance(error, TimeoutError) else target.explain(error)
        call.ended = time.time()

    def _still_waits(self, origin: Origin, new: Exchange) -> bool:
        """Whether this round of a poll saw a change in the recording, and still has the answer from before it."""
        old, previous = origin.exchange, origin.previous
        if previous is None or writes(old) or (previous.method, previous.url) != (old.method, old.url):
            return False
        before, recorded, fresh = (
            (one.status, sorted(blurred(repr(leaf)) for leaf in leaves(self._options.decoder.response(one))))
            for one in (previous, old, new)
        )
        return fresh == before != recorded


def _marks(origin: Origin) -> dict[str, str]:
    kinds = {"document": "document", "asset": "script"}
    return {"_origin": origin.id, "_resourceType": kinds.get(origin.exchange.role, "fetch")}


def _exchange(call: Call, old: Exchange) -> Exchange:
    """The fresh answer to the recorded request, so that the two differ only in their answers."""
    headers = header_map(Pair(*pair) for pair in call.headers)
    answer = {"status": call.status, "headers": headers, "body": bytes(call.body), "started": call.started}
    return replace(old, **answer, lost="", declared_size=-1, transcoded=False)
