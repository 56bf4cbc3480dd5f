"""Pages and HTML fragments, parsed as a browser does and reduced to their content."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from flagdiff.bodies import components, content, json_text
from flagdiff.bodies.content import DATA, Element, Tree
from flagdiff.model.values import ABSENT

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_OPENING = re.compile(
    r"\s*(?:<[?]xml[^>]*>\s*)?(?:<!--.{0,2000}?-->\s*){0,9}<(!doctype html|[a-z][\w:-]*)", re.I | re.S
)
_DOCUMENT = {"!doctype html", "html"}
_IN_A_TABLE = {"tr", "td", "th", "tbody", "thead", "tfoot"}
_COMMON = {
    *_IN_A_TABLE,
    *("a", "article", "aside", "b", "blockquote", "body", "br", "button", "details", "dialog", "div", "dl", "em"),
    *("fieldset", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "head", "header", "hr", "i", "img"),
    *("input", "label", "li", "link", "main", "meta", "nav", "ol", "option", "p", "pre", "script", "section"),
    *("select", "small", "span", "strong", "style", "svg", "table", "template", "textarea", "title", "ul"),
}
_MANY_TAGS = 5000
_TAG = re.compile(r"<(/?)([a-z][\w-]*+)(?:[^<>]*?(/)>)?", re.IGNORECASE)
_NEED_NO_END = {
    *_IN_A_TABLE,
    *("area", "base", "br", "col", "dd", "dt", "embed", "hr", "img", "input", "li", "link", "meta", "option", "p"),
    *("a", "source", "track", "wbr"),
}
_SEGMENT = re.compile(r"(.*)[BP](:[0-9a-f]+)")
_FLIGHT = re.compile(r"__next_f\.push\((?=\[1,)")
_ASSIGNED = re.compile(r"([A-Za-z_$][\w$]{0,60})\s{0,9}=\s{0,9}(?=\{\s*\"|\[\s*[\"{\d])")
_MOST_ASSIGNMENTS = 50  # in one script; each failed try may read all of it
_raw_decode = json.JSONDecoder(strict=False).raw_decode


def is_document(text: str) -> bool:
    return _first_tag(text) in _DOCUMENT


def may_be_fragment(text: str) -> bool:
    """Whether it starts with an element of HTML, or a custom one."""
    tag = _first_tag(text)
    return tag in _COMMON or ("-" in tag and ":" not in tag)


def embedded(text: str) -> Tree | None:
    """The content of a string that is HTML from end to end, as a JSON field may hold."""
    is_html = text.rstrip().endswith(">") and (may_be_fragment(text) or is_document(text))
    return read(text) if is_html else None


def read(text: str) -> Tree:
    """Raises RecursionError where elements are nested without end."""
    from selectolax.lexbor import LexborHTMLParser

    if text.count("<") > _MANY_TAGS:
        _check_depth(text)
    if _first_tag(text) in _IN_A_TABLE:  # a browser drops these tags anywhere else
        text = f"<table>{text}"
    parser = LexborHTMLParser(text.encode(errors="backslashreplace"))
    page = _Page({node.id: node for node in parser.css('[hidden][id*="S:"], [hidden] > [id*="S:"]')})
    tree = content.of(page.children(parser.root) if parser.root else [])
    if page.flight:
        tree["components"] = components.beside(tree, "".join(page.flight))
    return tree


def _first_tag(text: str) -> str:
    return found[1].lower() if (found := _OPENING.match(text[:8192].lstrip())) else ""


def _check_depth(text: str) -> None:
    """The parser's time grows with the square of the depth."""
    unclosed, depth = Counter[str](), 0
    for closes, name, is_empty in (found.groups() for found in _TAG.finditer(text)):
        if (name := name.lower()) not in _NEED_NO_END and not (is_empty and name not in _COMMON):
            step = -min(unclosed[name], 1) if closes else 1
            unclosed[name] += step
            if (depth := depth + step) > 10 * sys.getrecursionlimit():
                raise RecursionError


class _Page:
    """Turns parsed nodes into elements.

    React streams a slow part at the page's end, and a script moves it over its placeholder. Whether a part was slow is
    chance, so it is moved here too.
    """

    def __init__(self, segments: "dict[str | None, LexborNode]") -> None:
        self.flight: list[str] = []
        self._segments, self._moved = segments, set[int]()

    def children(self, parent: "LexborNode") -> list[Element | str]:
        found: list[Element | str] = []
        waiting = 0  # how many placeholders are open around what is passed over
        for node in parent.iter(include_text=True):
            if node.is_comment_node:
                if waiting and (mark := node.comment_content or "").startswith(("$", "/$")):
                    waiting += 1 if mark[0] == "$" else -1
            elif waiting:
                continue
            elif node.is_text_node:
                found.append(node.text_content or "")
            elif node.tag == "template" and (segment := self._segment(node)):
                found += self.children(segment)
                waiting = int("B:" in (node.id or ""))
            elif not self._is_moved(node):
                found += self._elements(node)
        return found

    def _segment(self, placeholder: "LexborNode") -> "LexborNode | None":
        named = _SEGMENT.fullmatch(placeholder.id or "")
        if segment := self._segments.pop(f"{named[1]}S{named[2]}", None) if named else None:
            self._moved.add(segment.mem_id)
            if segment.parent and "hidden" not in segment.attributes:
                self._moved.add(segment.parent.mem_id)
        return segment

    def _is_moved(self, node: "LexborNode") -> bool:
        return bool(self._moved) and node.mem_id in self._moved

    def _elements(self, node: "LexborNode") -> Iterator[Element]:
        tag, attributes = node.tag or "", {name: value or "" for name, value in node.attributes.items()}
        for name, value in attributes.items():
            if (
                value.startswith(('{"', "[{", '["'))
                and name != "value"
                and (data := json_text.container(value)) is not ABSENT
            ):
                yield Element(DATA, {"name": name, "value": data, "many": True}, [])
        if tag == "script":
            for name, data in self._script(attributes, node.text()):
                yield Element(DATA, {"name": name, "value": data}, [])
        elif tag == "template":
            yield Element(tag, attributes, [one for part in node.template_fragments() for one in self.children(part)])
        else:
            yield Element(tag, attributes, self.children(node))

    def _script(self, attributes: dict[str, str], code: str) -> Iterator[tuple[str, Any]]:
        """The JSON that a script is, or that it assigns to a name."""
        kind = attributes.get("type", "")
        if "json" in kind and (data := json_text.container(code)) is not ABSENT:
            if attributes.get("id") == "__NEXT_DATA__" and type(data) is dict:
                data.pop("buildId", None)
            yield attributes.get("id") or kind.rpartition("/")[2], data
        elif pushed := _FLIGHT.search(code):
            with suppress(ValueError):
                self.flight += map(str, _raw_decode(code, pushed.end())[0][1:])
        elif kind != "importmap":
            at = 0
            for _ in range(_MOST_ASSIGNMENTS):
                if not (assigned := _ASSIGNED.search(code, at)):
                    break
                at = assigned.end()
                with suppress(ValueError):
                    data, at = _raw_decode(code, at)
                    yield assigned[1], data
