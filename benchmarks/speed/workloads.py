"""Generated recordings for the speed benchmark. Every body has new ids and times on each side, as real ones do."""

import random
import uuid
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

SIDES = ("off", "on")
CALLS_A_TEST, WRONG_EVERY = 20, 50

Call = tuple[str, Any]  # path and body


class Side:
    def __init__(self, name: str) -> None:
        self.name, self.is_on = name, name == "on"
        self._chance = random.Random(name)

    def new_id(self) -> str:
        return str(uuid.UUID(int=self._chance.getrandbits(128), version=4))

    def now(self) -> str:
        return f"2026-06-01T{9 + self.is_on:02}:{self._chance.randrange(10):02}:00.{self._chance.randrange(1000):03}Z"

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
        headers = [{"name": "Content-Type", "value": "application/json"}]
        return {
            "startedDateTime": self.now(),
            "time": self._chance.uniform(3, 12),
            "request": {"method": "GET", "url": f"http://localhost:3000{path}", "headers": []},
            "response": {"status": 200, "headers": headers, "content": content},
        }


def traces(folder: Path, tests: int, wrong: Callable[[int, int], bool]) -> None:
    for side in map(Side, SIDES):
        for test in range(tests):
            (folder / side.name / f"test-{test}").mkdir(parents=True)
            with zipfile.ZipFile(
                folder / side.name / f"test-{test}/trace.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
            ) as trace:
                lines = []
                for call in range(CALLS_A_TEST):
                    trace.writestr(
                        name := f"resources/{call}.json",
                        orjson.dumps(side.bookings(test + call, wrong=wrong(test, call))),
                    )
                    entry = side.entry(f"/hotels/{side.new_id()}/wing-{chr(97 + call)}", {"_file": name})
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
                file.write(b"," * bool(number) + orjson.dumps(side.entry(path, {"text": orjson.dumps(body).decode()})))
            file.write(b"]}}")


def _one_wrong_in_some_tests(test: int, call: int) -> bool:
    return call == 3 and test % WRONG_EVERY == 0


def _shuffled_list(side: Side) -> Iterator[Call]:
    body = side.bookings(0, 50_000, wrong=True)
    if side.is_on:
        del body["bookings"][7]
        random.Random(1).shuffle(body["bookings"])
    yield "/bookings", body


# Name -> how to write it, and how many findings it holds.
WORKLOADS: dict[str, tuple[Callable[[Path], None], int]] = {
    "20,000 pairs": (lambda folder: traces(folder, 1000, _one_wrong_in_some_tests), 20),
    "200,000 pairs": (lambda folder: traces(folder, 10_000, _one_wrong_in_some_tests), 200),
    "10,000 findings": (lambda folder: traces(folder, 500, lambda test, call: True), 10_000),
    "200 MB HAR": (
        lambda folder: har(
            folder, lambda side: ((f"/hotels/{n}", side.bookings(n, wrong=n == 9)) for n in range(40_000))
        ),
        1,
    ),
    "50 MB body": (lambda folder: har(folder, lambda side: [("/bookings", side.bookings(0, 270_000, wrong=True))]), 1),
    "50,000 items, shuffled": (lambda folder: har(folder, _shuffled_list), 3),
}
