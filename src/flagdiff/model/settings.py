"""What `flagdiff.toml` can say. The descriptions here become the JSON Schema that editors use."""

import re
from functools import cache
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

VERSION = 1
FILE_KEYS = ("descriptor_set", "openapi")  # each names a file, relative to the settings

Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0)]
Count = Annotated[int, Meta(gt=0)]


def _doc(text: str) -> Meta:
    return Meta(description=text)


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


@cache
def _glob(pattern: str, star: str) -> re.Pattern[str]:
    parts = re.split(r"(\*\*?)", pattern)
    return re.compile("".join({"**": ".*", "*": star}.get(part) or re.escape(part) for part in parts), re.DOTALL)


class Scope(Table, frozen=True):
    """Which calls a table is about. A key that is left out matches every call."""

    test: Annotated[str, _doc("The test's file and titles, as reports print them; * is any text.")] | None = None
    method: Annotated[str, _doc("The HTTP method.")] | None = None
    path: Annotated[str, _doc("The URL path; * is one segment and ** any number.")] | None = None
    host: Annotated[str, _doc("The host, with or without its port; * is any text.")] | None = None
    reason: Annotated[str, _doc("Why, for whoever reads this next.")] = ""

    def covers(self, test: str, method: str, host: str, *paths: str) -> bool:
        return (
            (self.test is None or _glob(self.test, ".*").fullmatch(test) is not None)
            and (self.method is None or self.method.upper() == method)
            and (self.path is None or any(map(_glob(self.path, "[^/]*").fullmatch, paths)))
            and (self.host is None or any(map(_glob(self.host.lower(), ".*").fullmatch, (host, host.split(":")[0]))))
        )


class Exclude(Scope, frozen=True):
    """Calls to leave out of the comparison. They are counted in the report."""


class Rule(Scope, frozen=True):
    """How to treat a field. Where rules disagree, the later one wins."""

    field: Annotated[str, _doc("A field as reports print it; * is one key and ** any depth.")] | None = None
    ignore: Annotated[bool, _doc("Report nothing about the field or what is below it.")] = False
    kinds: Annotated[tuple[str, ...], _doc("With ignore: only these kinds of finding.")] = ()
    volatile: Annotated[bool, _doc("The value may move, but keeps its presence, type and format.")] = False
    exact: Annotated[bool, _doc("Never noise, and no tolerance.")] = False
    unordered: Annotated[bool, _doc("The list's order means nothing.")] = False
    key: Annotated[str, _doc("Line the list's items up by this field of theirs.")] | None = None
    tolerance: Annotated[Amount, _doc("The tolerance for this field, whole numbers included.")] | None = None
    semantic: Annotated[bool, _doc("Compare the text by meaning, with an embedding model.")] = False
    renamed: Annotated[str, _doc("The key that the later run has in this field's place.")] = ""
    strip: Annotated[str, _doc("A regular expression. What it matches is taken out of both texts.")] = ""

    def rewrite(self, text: str) -> str:
        return re.sub(self.strip, "", text)


class Latency(Table, frozen=True):
    """When an endpoint counts as slower, by the median of its calls. Both limits must be passed."""

    factor: Annotated[float, Meta(ge=1), _doc("At least this many times as slow.")] = 2.0
    min_ms: Annotated[Amount, _doc("At least this many milliseconds slower.")] = 100.0


class Flag(Table, frozen=True):
    """Proof that the flag took effect. Where it differs in no response, there is no verdict."""

    header: Annotated[str, _doc("A response header that must differ between the runs.")] | None = None
    field: Annotated[str, _doc("A response field that must differ between the runs.")] | None = None

    @property
    def name(self) -> str | None:
        return f":header.{self.header.lower()}" if self.header else self.field


class Semantic(Table, frozen=True):
    """Comparing prose by meaning."""

    model: Annotated[str, _doc("An ONNX model: a name on the Hugging Face hub, or a folder.")] = (
        "Xenova/all-MiniLM-L6-v2"
    )
    match: Annotated[Share, _doc("From this score on, two texts match.")] = 0.92
    divergent: Annotated[Share, _doc("From this score on, they are shown but do not block.")] = 0.70


class Limits(Table, frozen=True):
    """Bounds on what a recording may ask of the machine."""

    unpacked_mb: Annotated[Count, _doc("All that one run's archives unpack to.")] = 20_000
    members: Annotated[Count, _doc("Files in one trace, and in all other archives of a run together.")] = 100_000
    file_mb: Annotated[Count, _doc("One recording file, such as a HAR, and all the bodies of one test.")] = 300
    body_mb: Annotated[Count, _doc("One exchange as it is stored, and one body after decompression.")] = 100
    archive_depth: Annotated[Count, _doc("Archives within archives.")] = 5
    body_depth: Annotated[int, Meta(gt=0, le=300), _doc("Lists and objects within one another.")] = 200


class Settings(Table, frozen=True):
    """Settings for flagdiff."""

    version: Annotated[Literal[1], _doc("The version of this file's format.")] = 1
    tolerance: Annotated[Amount, _doc("Numbers that are not whole are equal within this, bounds included.")] = 0.005
    min_compared: Annotated[Share, _doc("The share of paired responses whose bodies must have been compared.")] = 0.8
    headers: Annotated[tuple[str, ...], _doc("Response headers to compare, even if they would be left out.")] = ()
    paths: Annotated[tuple[str, ...], _doc("Path patterns of your own, such as /users/{name}.")] = ()
    mask: Annotated[tuple[str, ...], _doc("More keys, headers and query parameters to mask in every output.")] = ()
    page_assets: Annotated[bool, _doc("Also compare scripts, styles, images and fonts.")] = False
    descriptor_set: Annotated[str, _doc("A protobuf descriptor set, to name the fields of gRPC messages.")] = ""
    blocking: Annotated[dict[str, bool], _doc("Whether each kind of finding can fail the gate.")] = field(
        default_factory=dict
    )
    moved: Annotated[dict[str, str], _doc("How paths start in the earlier run, and how in the later.")] = field(
        default_factory=dict
    )
    openapi: Annotated[str, _doc("An OpenAPI document, for its path patterns and the operations never called.")] = ""
    latency: Latency = Latency()
    flag: Flag = Flag()
    semantic: Semantic = Semantic()
    limits: Limits = Limits()
    exclude: tuple[Exclude, ...] = ()
    rule: tuple[Rule, ...] = ()
    pages: Annotated[bool, _doc("Compare the content of page loads, and not only their status.")] = True
    sockets: Annotated[bool, _doc("Compare the messages that WebSockets received.")] = True
    all_headers: Annotated[
        bool, _doc("Compare every header that a caller can see; else the media type, Location and `headers`.")
    ] = True

    @property
    def files(self) -> dict[str, str]:
        """The files that are named, by key."""
        return {key: getattr(self, key) for key in FILE_KEYS if getattr(self, key)}

    @property
    def compared_headers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.lower() for name in ("content-type", "location", *self.headers)))
