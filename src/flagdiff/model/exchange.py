"""One recorded request with its response, whatever format it came from."""

from typing import Literal

from msgspec import Struct

Direction = Literal["in", "out"]
Role = Literal["api", "document", "asset", "faked", "chaos"]
Incidental = Literal["", "prefetch", "cut off"]  # cut off by a navigation or by the test's end

NO_RESPONSE = 0


class Exchange(Struct, frozen=True, gc=False):
    """Header names are lower case. Repeats are joined by a comma and a space, or by a line break for Set-Cookie."""

    method: str
    url: str
    request_headers: dict[str, str]
    request_body: bytes
    status: int
    headers: dict[str, str]
    body: bytes
    started: float  # seconds since the epoch; 0 where unknown
    ms: float | None
    source: str  # the file that holds it, relative to its run
    lost: str = ""  # why the body cannot be compared, if it cannot
    declared_size: int = -1
    transcoded: bool = False  # the recorder stored the body as UTF-8, whatever the headers say
    role: Role = "api"
    direction: Direction = "in"
    origin: str = ""  # shared by a recorded call and its replays
    socket: bool = False  # the bodies hold the messages sent and received
    incidental: Incidental = ""  # why the call's absence, or its lack of an answer, proves nothing
    unkept: bool = False  # `lost` only because the run was captured without pages or sockets

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()


class Recording(Struct, frozen=True):
    """What one run recorded for one test, in order of time, and when that whole run began and ended."""

    exchanges: list[Exchange]
    run_start: float
    run_end: float
    first: int = 0  # of a stretch of a long test: how many calls came before it
