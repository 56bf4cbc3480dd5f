"""An OpenAPI or Swagger document: its path patterns, and which of its operations no call reached."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.model.report import Comparison
from flagdiff.storage.files import as_text, read_bytes

T = TypeVar("T")

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_ANY = "ANY"  # the method of a path that another file describes
_VARIABLE = re.compile(r"\{[^{}/]*\}")
_MOST_PREFIXES = 20


class _Variable(Struct):
    default: str | int
    enum: list[str | int] = []


class _Server(Struct):
    url: str
    variables: dict[str, _Variable] = {}


class _Served(Struct):
    """The document, a path and an operation can each have servers of their own."""

    servers: list[_Server] = []


class _Document(_Served, rename="camel"):
    base_path: str = ""
    paths: dict[str, Any] = {}


class Operation(NamedTuple):
    method: str
    paths: tuple[str, ...]  # under each of its servers' prefixes. The first names it.


def load(path: Path, moved: Mapping[str, str]) -> list[Operation]:
    """The document may describe either backend, so what has `moved` is known at both places."""
    both_ways = [*moved.items(), *((new, old) for old, new in moved.items())]
    found = []
    for method, paths in parse(read_bytes(path), str(path)):
        others = (to + one.removeprefix(at) for one in paths for at, to in both_ways if f"{one}/".startswith(f"{at}/"))
        found.append(Operation(method, (*paths, *others)))
    return found


def patterns(operations: list[Operation]) -> tuple[str, ...]:
    """As the setting `paths` has them, which knows only whole segments as variables."""
    paths = {path for operation in operations for path in operation.paths}
    return tuple(sorted((path for path in paths if 1 not in _looseness(path)), key=lambda one: (_looseness(one), one)))


def with_never_called(comparison: Comparison, operations: list[Operation]) -> Comparison:
    """Each route counts for the one operation that fits it best."""
    candidates: dict[tuple[str, int], list[tuple[str, Operation]]] = defaultdict(list)
    for operation in operations:
        for path in operation.paths:
            candidates[operation.method, path.count("/")].append((path, operation))
    called: set[Operation] = set()
    for method, route in {(one.method, one.path) for one in comparison.endpoints if one.direction == "in"}:
        some = (both for verb in (method, _ANY) for both in candidates[verb, route.count("/")])
        fitting = [(_looseness(path), one) for path, one in some if _fits(path, route)]
        called.update(one for _, one in sorted(fitting)[:1])
    left = sorted(f"{one.method} {one.paths[0]}" for one in set(operations) - called)
    note = f"no call fits an operation of the OpenAPI document, such as {min(left, default='')}; check its servers"
    return replace(comparison, never_called=left, notes=comparison.notes + [note] * (not called))


def _looseness(path: str) -> list[int]:
    """For each segment: 0 if it is literal, 1 if it has a variable in it, and 2 if it is one."""
    return [bool(_VARIABLE.search(part)) + bool(_VARIABLE.fullmatch(part)) for part in path.split("/")]


def _fits(path: str, route: str) -> bool:
    """A segment that a report has made a variable of fits any that has one."""
    for part, segment in zip(path.split("/"), route.split("/"), strict=True):
        if part == segment:
            continue
        start, *rest = _VARIABLE.split(part)
        if not (rest and segment):
            return False
        if not (_VARIABLE.fullmatch(segment) or (segment.startswith(start) and segment.endswith(rest[-1]))):
            return False
    return True


@lru_cache(maxsize=1)  # a comparison asks before and after
def parse(data: bytes, name: str) -> tuple[Operation, ...]:
    if not (content := as_text(data, name)).strip():
        raise FlagdiffError(f"{name}: the file is empty")
    try:
        tree = text.load_json(content, object) if content.lstrip()[0] == "{" else _from_yaml(content)
        if not isinstance(tree, dict) or str(tree.get("openapi", tree.get("swagger")))[:2] not in ("2.", "3."):
            raise ValueError("it must have the key openapi, at 3.x, or swagger, at 2.0")
        if not (found := tuple(_operations(tree))):
            raise ValueError("it has no operations under paths")
    except (ValueError, RecursionError) as error:
        raise FlagdiffError(f"{name}: not a valid OpenAPI document: {text.explain(error)}") from None
    return found


def _from_yaml(content: str) -> object:
    """Every scalar stays text, since examples hold dates and tags that YAML 1.1 would refuse."""
    import yaml

    try:
        return yaml.load(content, yaml.CBaseLoader)
    except yaml.YAMLError as error:
        line = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise ValueError(f"not valid YAML{line} ({getattr(error, 'problem', 'a control character')})") from None


def _operations(tree: dict[str, Any]) -> Iterator[Operation]:
    document = _typed(tree, _Document, "")
    for path, given in document.paths.items():
        if path.startswith("x-"):
            continue
        if not path.startswith("/"):
            raise ValueError(f'paths: "{path}" must start with a slash')
        where = f"paths: {path}: "
        item = _resolved(given, tree, where)
        methods = {key.upper(): item[key] for key in _METHODS if key in item}
        methods |= _typed(item.get("additionalOperations"), dict[str, Any], where)
        for method, operation in (methods or ({_ANY: {}} if "$ref" in item else {})).items():
            servers = _typed(operation, _Served, where).servers or _typed(item, _Served, where).servers
            prefixes = _prefixes(servers or document.servers or [_Server(document.base_path)])
            yield Operation(method, tuple(unquote(prefix + path) for prefix in prefixes))


def _resolved(given: object, tree: object, where: str) -> dict[str, Any]:
    """A path's item, with what it refers to within the document."""
    item = _typed(given, dict[str, Any], where)
    if not isinstance(reference := item.get("$ref"), str) or not reference.startswith("#/"):
        return item
    target = tree
    for key in unquote(reference).split("/")[1:]:
        key = key.replace("~1", "/").replace("~0", "~")
        if not isinstance(target, dict) or key not in target:
            raise ValueError(f'{where}"{reference}" refers to nothing')
        target = target[key]
    return _resolved(target, tree, where) | {key: item[key] for key in item if key != "$ref"}


def _prefixes(servers: list[_Server]) -> list[str]:
    """The paths of their URLs, for each value that a variable may have."""
    found = []
    for server in servers[:_MOST_PREFIXES]:
        path = re.sub(r"^[^/]*//[^/]*", "", server.url)
        choices = [
            [(name, value) for value in (one.default, *one.enum * (f"{{{name}}}" in path))]
            for name, one in server.variables.items()
        ]
        for values in islice(product(*choices), _MOST_PREFIXES):
            url = server.url
            for name, value in values:
                url = url.replace(f"{{{name}}}", str(value))
            found.append("".join(f"/{part}" for part in urlsplit(url).path.split("/") if part.strip(".")))
    return list(dict.fromkeys(found))[:_MOST_PREFIXES]


def _typed(value: object, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(value or {}, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{where}{error}") from None
