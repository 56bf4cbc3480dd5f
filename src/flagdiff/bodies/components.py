"""React server components: numbered rows of JSON that refer to one another.

References are followed from the first row, so row numbers and the order of streaming mean nothing. Elements are read
as a page's are; `props` has the data handed to client components, and `result` the JSON around the elements.
"""

import re
from typing import Any

from flagdiff.bodies import content, json_text
from flagdiff.bodies.compression import TooLarge
from flagdiff.bodies.content import Element, Tree
from flagdiff.model.values import ABSENT, leaves

_ROW = re.compile(rb"([0-9a-f]{0,8}):(?:([TAOoUSsLlGgMmVb])([0-9a-f]{1,9}),|([A-Z]|[rx])?)")
_START = re.compile(r'(?:[0-9a-f]{1,4}:(?:"\$S|I\[|\["\$|\{"\w{1,2}":)|:?[0-9a-f]{0,4}:HL\[)')
_REFERENCE = re.compile(r"\$([L@QWKFh]?)([0-9a-f]+)((?::[^:]*)*)")
_NO_CONTENT = {b"I", b"H", b"D", b"W", b"N", b"J", b"X", b"x", b"R", b"r", b"C"}  # code, hints, debugging, streams
_LOOKS = {"className", "style", "nonce", "ref", "buildId", "width", "height", "fallback", "children"}
_STAND_BY = {"notFound", "forbidden", "unauthorized", "loading"}  # Next.js sends these views along, unshown
_AS_IN_HTML = {"defaultValue": "value", "defaultChecked": "checked", "colSpan": "colspan", "httpEquiv": "http-equiv"}
_CHUNK = re.compile(r"(/_next/)?static/(chunks|css)/")
_MOST_GROWTH = 50  # a row can be referred to many times, and so can each row that refers to it


def looks_like(text: str) -> bool:
    return _START.match(text) is not None


def read(text: str) -> Tree:
    """Raises ValueError."""
    rows = _rows(text.encode(errors="backslashreplace"))
    if "0" not in rows:
        raise ValueError("there is no first row")
    reader = _Reader(rows, _MOST_GROWTH * len(text))
    nodes: list[Element | str] = []
    result = reader.data(_without_build(root := rows["0"]), nodes)
    if type(root) is dict and type(root.get("b")) is str and type(result) is dict:
        result = result.get("a", ABSENT)  # an action's answer; the rest of Next.js's tells what was prefetched
    tree = content.of(nodes)
    if reader.props:
        tree["props"] = reader.props
    return tree if result is ABSENT else {**tree, "result": result}


def beside(page: Tree, text: str) -> Tree:
    """Those inline in a page that was drawn from them: their data, and only the text that the page does not show."""
    try:
        tree = read(text)
    except ValueError:
        return {"text": text.splitlines()}
    data: Tree = {key: tree.pop(key) for key in ("props", "result") if key in tree}
    shown = {line for _, value in leaves(page) for line in str(value).split("\n")}
    lines = (line for place, value in leaves(tree) if "forms" not in place for line in str(value).split("\n"))
    return {**data, "text": [line for line in lines if line and line not in shown]}


def _rows(data: bytes) -> dict[str, Any]:
    rows: dict[str, Any] = {}
    streams: dict[str, list[Any]] = {}
    at = 0
    while at < len(data):
        if not (row := _ROW.match(data, at)):
            if data[at:].isspace():
                break
            raise ValueError("not a row")
        number = row[1].decode()
        if row[2]:
            if (at := row.end() + int(row[3], 16)) > len(data):
                raise json_text.CutOff
            value: list[Any] = [_Literal(data[row.end() : at].decode(errors="backslashreplace"))]
        else:
            end = data.find(b"\n", row.end())
            line, at = (data[row.end() :], len(data)) if end < 0 else (data[row.end() : end], end + 1)
            if row[4] in (b"X", b"x", b"R", b"r"):
                rows[number] = streams[number] = []
            value = [] if row[4] in _NO_CONTENT else [json_text.whole(line)]
            if row[4] == b"E":  # its digest is a hash of the build's stack trace
                value = [{"error": value[0].get("message", True) if type(value[0]) is dict else True}]
        if number in streams:
            streams[number] += value
        elif value:
            rows[number] = value[0]
    return rows


class _Literal(str):
    """A row of text, in which `$` is no escape."""


def _without_build(root: Any) -> Any:
    """Next.js names its build in the first row: under `b`, and before version 15 ahead of the routes."""
    if type(root) is dict:
        return {key: value for key, value in root.items() if key not in ("b", "buildId")}
    if type(root) is list and len(root) == 2 and type(root[0]) is str and type(root[1]) in (list, type(None)):
        return [root[0], _without_build(root[1])] if root[0].startswith("$") else root[1]
    return root


def _is_element(value: Any) -> bool:
    return type(value) is list and len(value) >= 4 and value[0] == "$" and type(value[1]) is str


class _Reader:
    def __init__(self, rows: dict[str, Any], budget: int) -> None:
        self.props: list[Tree] = []
        self._rows, self._budget = rows, budget
        self._open: set[int] = set()

    def data(self, value: Any, nodes: list[Element | str]) -> Any:
        """The value without its elements, which go to `nodes`. ABSENT where nothing else is left."""
        value = self._followed(value)
        if type(value) not in (list, dict):
            return ABSENT if type(value) is str and _CHUNK.match(value) else value
        if id(value) in self._open:
            return ABSENT
        if _is_element(value):
            nodes += self._nodes(value)
            return ABSENT
        self._open.add(id(value))
        pairs = value.items() if type(value) is dict else enumerate(value)
        kept = {key: found for key, inner in pairs if (found := self.data(inner, nodes)) is not ABSENT}
        self._open.remove(id(value))
        return ABSENT if value and not kept else kept if type(value) is dict else list(kept.values())

    def _nodes(self, value: Any) -> list[Element | str]:
        value = self._followed(value)
        if type(value) in (str, int, float):
            return [str(value)]
        nodes: list[Element | str] = []
        if type(value) is dict and (data := self.data(value, nodes)) is not ABSENT:
            self.props.append({"children": data})
        if type(value) is list and id(value) not in self._open:
            self._open.add(id(value))
            nodes = self._element(value) if _is_element(value) else [one for item in value for one in self._nodes(item)]
            self._open.remove(id(value))
        return nodes

    def _element(self, element: list[Any]) -> list[Element | str]:
        tag, props = element[1], self._followed(element[3])
        props = props if type(props) is dict else {}
        nodes: list[Element | str] = []
        unshown = {key for key in _STAND_BY.intersection(props) if type(self._followed(props[key])) is list}
        found = {
            key: self.data(value, nodes) for key, value in props.items() if key not in _LOOKS and key not in unshown
        }
        found = {key: value for key, value in found.items() if value is not ABSENT}
        nodes += self._nodes(props.get("children"))
        if tag.startswith("$"):  # a client component, of which only the props are known
            tag = "a" if type(found.get("href")) is str else "img" if type(found.get("src")) is str else ""
            shown = {"a": ("href",), "img": ("src", "alt")}.get(tag, ())
            data = {key: value for key, value in found.items() if key not in shown}
            if data and "parallelRouterKey" not in data:  # which marks the router's own
                self.props.append(data)
        elif type(inner := found.get("dangerouslySetInnerHTML")) is dict and tag not in ("script", "style"):
            self.props.append(inner)
        attributes = {_AS_IN_HTML.get(key, key): value for key, value in found.items() if value is not False}
        return [Element(tag.lstrip("#"), attributes, nodes)] if tag else nodes

    def _followed(self, value: Any) -> Any:
        """What a string stands for. One step at a time, since a row may refer to another."""
        self._budget -= len(value) + 1 if isinstance(value, str) else 1
        if self._budget < 0:
            raise TooLarge
        if type(value) is not str or not value.startswith("$"):
            return str(value) if type(value) is _Literal else value
        if not (reference := _REFERENCE.fullmatch(value)):
            if value == "$undefined" or value[1:2] == "S":
                return ABSENT
            return value[2:] if value[1:2] in ("D", "n") else value[1:] if value[1:2] == "$" else value
        if reference[1] in ("F", "h"):  # a server action, named by a hash of the build
            return ABSENT
        found = self._rows.get(reference[2], ABSENT)
        for step in reference[3].split(":")[1:]:
            found = self._followed(found)
            if type(found) is list:
                at = {"type": "1", "key": "2", "props": "3"}.get(step, step)
                found = found[int(at)] if at.isdecimal() and int(at) < len(found) else ABSENT
            else:
                found = found.get(step, ABSENT) if type(found) is dict else ABSENT
        return self._followed(found)
