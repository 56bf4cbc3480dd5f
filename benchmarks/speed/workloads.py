"""Generated recordings for the speed benchmark. Every body has new ids and times on each side, as real ones do."""

import random
import uuid
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

SIDES = ("off", "on")
CALLS_A_TEST, WRONG_EVERY = 20, 50
MEDIA = {"html": "text/html", "csv": "text/csv"}

Call = tuple[str, Any]  # path and body; a text is sent as it is


class Side:
    def __init__(self, name: str) -> None:
        self.name, self.is_on = name, name == "on"
        self._chance = random.Random(name)
        self._clock = datetime(2026, 6, 1, 9 + self.is_on, tzinfo=UTC)

    def new_id(self) -> str:
        return str(uuid.UUID(int=self._chance.getrandbits(128), version=4))

    def now(self) -> str:
        return self._clock.isoformat(timespec="milliseconds")

    def bookings(self, seed: int, count: int = 22, *, wrong: bool = False) -> dict[str, Any]:
        """About 185 bytes a row."""
        rows = [
            {
                "id": self.new_id(),
                "code": f"R{seed}-{n}",
                "guest": f"Guest {(seed + n) * 7 % 900}",
                "rate": 40 + (seed + n) % 200 + 0.5 + (0.01 if wrong and self.is_on and n == count // 2 else 0),
                "nights": 1 + n % 6,
                "paid": n % 3 > 0,
                "extras": ["wifi"],
                "room": {"floor": n % 9, "view": "sea"},
                "memo": None,
            }
            for n in range(count)
        ]
        return {"requestId": self.new_id(), "generatedAt": self.now(), "bookings": rows}

    def entry(self, path: str, content: dict[str, Any]) -> dict[str, Any]:
        headers = [{"name": "Content-Type", "value": MEDIA.get(path.rpartition(".")[2], "application/json")}]
        started = self.now()
        self._clock += timedelta(milliseconds=self._chance.randrange(13, 20))
        return {
            "startedDateTime": started,
            "time": self._chance.uniform(3, 12),
            "request": {"method": "GET", "url": f"http://localhost:3000{path}", "headers": []},
            "response": {"status": 200, "headers": headers, "content": content},
        }


def _text(body: Any) -> str:
    return body if type(body) is str else orjson.dumps(body).decode()


def _page(body: dict[str, Any]) -> str:
    rows = "".join(
        f'<tr><td><a href="/bookings/{row["id"]}">{row["code"]}</a></td>'
        f"<td>{row['guest']}</td><td>{row['rate']}</td></tr>"
        for row in body["bookings"]
    )
    return (
        '<!doctype html><html><head><title>Bookings</title></head><body><nav><a href="/">Home</a></nav><main>'
        f"<h1>Bookings</h1><table><tr><th>Code</th><th>Guest</th><th>Rate</th></tr>{rows}</table></main>"
        f"<footer>Made at {body['generatedAt']}</footer></body></html>"
    )


def traces(folder: Path, tests: int, wrong: Callable[[int, int], bool], *, pages: bool = False) -> None:
    for side in map(Side, SIDES):
        for test in range(tests):
            (folder / side.name / f"test-{test}").mkdir(parents=True)
            with zipfile.ZipFile(
                folder / side.name / f"test-{test}/trace.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
            ) as trace:
                lines = []
                for call in range(CALLS_A_TEST):
                    body = side.bookings(test + call, wrong=wrong(test, call))
                    trace.writestr(name := f"resources/{call}", _page(body) if pages else _text(body))
                    path = f"/hotels/{side.new_id()}/wing-{chr(97 + call)}" + ".html" * pages
                    entry = side.entry(path, {"_file": name})
                    snapshot = entry | {"_monotonicTime": call + 1, "_apiRequest": True}
                    lines.append(orjson.dumps({"type": "resource-snapshot", "snapshot": snapshot}))
                trace.writestr("0-trace.network", b"\n".join(lines))
                trace.writestr("0-trace.trace", orjson.dumps({"title": f"hotels.spec.ts:{test} › test {test}"}))


def har(folder: Path, calls: Callable[[Side], Iterable[Call]]) -> None:
    for side in map(Side, SIDES):
        (folder / side.name).mkdir(parents=True)
        with (folder / side.name / "run.har").open("wb") as file:
            file.write(b'{"log":{"entries":[')
            for number, (path, body) in enumerate(calls(side)):
                file.write(b"," * bool(number) + orjson.dumps(side.entry(path, {"text": _text(body)})))
            file.write(b"]}}")


def _one_wrong_in_some_tests(test: int, call: int) -> bool:
    return call == 3 and test % WRONG_EVERY == 0


def _many_calls(side: Side, calls: int) -> Iterator[Call]:
    return ((f"/hotels/{n}", side.bookings(n, wrong=n == 9)) for n in range(calls))


def _one_body(side: Side, rows: int) -> Iterator[Call]:
    yield "/bookings", side.bookings(0, rows, wrong=True)


def _shuffled_list(side: Side, rows: int) -> Iterator[Call]:
    body = side.bookings(0, rows, wrong=True)
    if side.is_on:
        del body["bookings"][7]
        random.Random(1).shuffle(body["bookings"])
    yield "/bookings", body


def _csv(side: Side, lines: int) -> Iterator[Call]:
    rows = side.bookings(0, lines, wrong=True)["bookings"]
    yield (
        "/bookings.csv",
        "code,guest,rate\n" + "".join(f"{row['code']},{row['guest']},{row['rate']}\n" for row in rows),
    )


def _long_string(side: Side, words: int) -> Iterator[Call]:
    text = random.Random(1).choices(["room", "with", "view", "over", "the", "harbour,", "quiet", "and"], k=words)
    text[words // 2] = "suite" if side.is_on else "attic"
    yield "/terms", {"text": " ".join(text)}


def _in_a_har(calls: Callable[[Side, int], Iterable[Call]]) -> Callable[[Path, int], None]:
    return lambda folder, size: har(folder, lambda side: calls(side, size))


class Workload(NamedTuple):
    write: Callable[[Path, int], None]
    size: int  # it is also run at a tenth of this
    findings: Callable[[int], int] = lambda size: 1


def _some_tests(tests: int) -> int:
    return len(range(0, tests, WRONG_EVERY))


_SUITE = partial(traces, wrong=_one_wrong_in_some_tests)

WORKLOADS = {
    "20,000 pairs": Workload(_SUITE, 1000, _some_tests),
    "4,000 pages": Workload(partial(_SUITE, pages=True), 200, _some_tests),
    "200 MB HAR": Workload(_in_a_har(_many_calls), 40_000),
    "200,000 pairs": Workload(_SUITE, 10_000, _some_tests),
    "10,000 findings": Workload(
        partial(traces, wrong=lambda test, call: True), 500, lambda tests: tests * CALLS_A_TEST
    ),
    "50 MB body": Workload(_in_a_har(_one_body), 270_000),
    "50,000 items, shuffled": Workload(_in_a_har(_shuffled_list), 50_000, lambda size: 3),
    "CSV of 50,000 lines": Workload(_in_a_har(_csv), 50_000),
    "1 MB string": Workload(_in_a_har(_long_string), 190_000),
}
