"""The runner's `test.trace`: whether a test failed, and when its hooks and fixtures ran."""

import re
from typing import Any, NamedTuple

from msgspec import Struct, field

from flagdiff.readers import jsonl
from flagdiff.readers.survey import Window

_FIXTURE = re.compile(r'[Ff]ixture:? "?(.*?)"?')
_FETCH = re.compile(r"apiRequestContext\.(fetch|get|head|post|put|patch|delete)")
_ONCE_A_WORKER = {"beforeAll hook": "beforeAll", "afterAll hook": "afterAll"}
_ONCE_A_TEST = {"beforeEach hook", "afterEach hook"}
_BEFORE, _AFTER, _CLEANUP = "Before Hooks", "After Hooks", "Worker Cleanup"


class _Frame(Struct):
    line: int = 0


class Event(Struct):
    type: str = ""
    call: str = field(name="callId", default="")
    parent: str | None = field(name="parentId", default=None)
    title: str | None = None
    api_name: str | None = field(name="apiName", default=None)
    method: str = ""
    start: float = field(name="startTime", default=0)
    end: float = field(name="endTime", default=0)
    monotonic: float = field(name="monotonicTime", default=0)
    wall: float = field(name="wallTime", default=0)
    stack: list[_Frame] | None = None
    error: Any = None

    @property
    def name(self) -> str:
        return self.title or self.api_name or ""

    @property
    def is_fetch(self) -> bool:
        return self.method == "fetch" or _FETCH.fullmatch(self.name) is not None


class Steps(NamedTuple):
    failed: bool
    begins: float
    windows: list[Window]  # where two overlap, the first one owns the call
    origin: float = 0  # when its monotonic clock stood at zero, in milliseconds since the epoch


def read(data: bytes, test_file: str) -> Steps:
    events = list(jsonl.each(data, Event, "test.trace"))
    steps = {event.call: event for event in events if event.type == "before"}
    ends = {event.call: event for event in events if event.type == "after"}
    if any(event.type == "context-options" for event in events[:1]):
        failed = any(event.type == "error" for event in events)
    else:  # 1.40 marks only steps, and a test goes on after a call whose error it catches
        top = [step for step in steps.values() if not step.parent and step.call in ends]
        final = [step for step in top if step.name != _AFTER][-1:]
        failed = any(ends[step.call].error for step in top if step in final or not step.call.startswith("pw:api"))

    def parent_name(step: Event) -> str:
        return steps[step.parent].name if step.parent in steps else ""

    def window(step: Event, owner: str, *, shared: bool) -> Window:
        end = ends[step.call].end if step.call in ends else float("inf")
        return Window(owner, step.stack[0].line if step.stack else 0, step.start, end, shared)

    fixtures: dict[str, list[Event]] = {}
    hooks = []
    for step in steps.values():
        if step.method == "fixture" or step.call.startswith("fixture@"):
            if parent_name(step) != _CLEANUP:
                named = _FIXTURE.fullmatch(step.name)
                fixtures.setdefault(named[1] if named else step.name, []).append(step)
        elif step.name == _CLEANUP:
            hooks.append(window(step, "worker cleanup", shared=True))
        elif parent_name(step) in (_BEFORE, _AFTER) and step.name not in _ONCE_A_TEST:
            name = _ONCE_A_WORKER.get(step.name)  # a hook with a title of its own does not say which kind it is
            hooks.append(window(step, f"{test_file} › {name or step.name}", shared=name is not None))
    # A test's fixture has a second step, its teardown. A worker's outlives the test.
    lasting = [window(uses[0], f"fixture {name}", shared=True) for name, uses in fixtures.items() if len(uses) == 1]
    begins = min((step.start for step in steps.values()), default=0)
    origin = next((event.wall - (event.monotonic or event.start) for event in events if event.wall), 0)
    return Steps(failed, begins, [*lasting, *hooks], origin)
