"""What a tree of elements says, without how it is marked up. Pages and server components both end here.

Keys come from a fixed set, or are the names of columns, form fields and embedded data. No key counts elements, so a
wrapper or an inserted item moves nothing.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from flagdiff.bodies.keys import steady
from flagdiff.bodies.tables import keys_of

DATA = "#data"  # the tag of embedded JSON, which is its `value`, under its `name`

Tree = dict[str, Any]

_LANDMARKS = {"header", "nav", "main", "aside", "footer", "dialog"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_INLINE = {
    *("a", "abbr", "b", "bdi", "cite", "code", "data", "del", "em", "font", "i", "ins", "kbd", "label", "mark", "q"),
    *("s", "samp", "small", "span", "strong", "sub", "sup", "time", "u", "var", "wbr", "svg", "path", "use", "g"),
}
_MEDIA = {"img", "iframe", "video", "audio", "source", "embed"}
_UNSEEN = {"script", "style", "base"}
_PRESENTATION = {
    "viewport",
    "generator",
    "theme-color",
    "color-scheme",
    "next-size-adjust",
    "content-type",
    "x-ua-compatible",
}
_FOR_ONE_REQUEST = re.compile(r"nonce|^sentry-trace$|^baggage$|^traceparent$")
_RELATIONS = {"canonical", "alternate", "next", "prev"}
_BUILT = re.compile(r"/(static|assets|_next|_nuxt|_astro|build|dist|packs)/")
_BUILD_HASH = re.compile(r"(?<=\w)[.-](?=[\w-]{0,63}[\dA-Z])[\w]{8,64}(?=\.\w{2,5}\b)|[?&](v|dpl)=[\w.-]+")
_MOST_SPANNED = 50


class Element(NamedTuple):
    tag: str
    attributes: dict[str, Any]
    children: list["Element | str"]


def of(nodes: list[Element | str]) -> Tree:
    page: Tree = {}
    scope = _Scope(page, page, page)
    scope.read(nodes)
    scope.end_line()
    return page


class _Scope:
    """Gathers into one part of a page: a landmark, a table's row or a list's item."""

    def __init__(self, page: Tree, part: Tree, form: Tree, lines: list[str] | None = None) -> None:
        self._page, self._part, self._form = page, part, form
        self._lines = lines  # where the text of a cell or an item goes
        self._words: list[str] = []
        self._kind = "text"

    def read(self, nodes: list[Element | str]) -> None:
        run = ""  # texts with no element between them are one text
        for node in nodes:
            if isinstance(node, str):
                run += node
            else:
                self._say(run)
                run = ""
                self._element(node)
        self._say(run)

    def end_line(self) -> None:
        if self._words:
            lines = self._part.setdefault(self._kind, []) if self._lines is None else self._lines
            lines.append("".join(self._words))
            self._words = []

    def _say(self, text: str) -> None:
        """Every tag parts two words, except at punctuation, so the spaces around a tag mean nothing."""
        if text := " ".join(text.split()):
            is_joined = not self._words or text[0] in ".,;:!?)]%" or self._words[-1][-1] in "([$€£"
            self._words.append(text if is_joined else f" {text}")

    def _add(self, key: str, value: Any) -> None:
        self._part.setdefault(key, []).append(value)

    def _element(self, element: Element) -> None:
        tag, attributes, children = element
        if tag in ("a", "area") and attributes.get("href") is not None:
            self._add("links", _address(attributes["href"]))
        if tag in ("a", "button") and "aria-label" in attributes and not _text(element):
            children = [*children, str(attributes["aria-label"])]
        if tag in _INLINE:
            self.read([one for one in children if tag != "svg" or isinstance(one, str) or one.tag != "title"])
        elif tag in _MEDIA:
            if shown := {key: attributes[key] for key in ("alt", "src") if attributes.get(key)}:
                self._add("media", shown | ({"src": _address(shown["src"])} if "src" in shown else {}))
            self.read(children)
        elif tag in ("input", "select", "textarea"):
            self._field(element)
        elif tag in ("title", "meta", "link", DATA):
            self._about(element)
        elif tag not in _UNSEEN:
            self.end_line()
            self._block(element._replace(children=children))
            self.end_line()

    def _block(self, element: Element) -> None:
        tag, attributes, children = element
        if tag in _LANDMARKS and self._lines is None:
            part = self._page.setdefault(tag, {})
            scope = _Scope(self._page, part, part if self._form is self._part else self._form)
            scope.read(children)
            scope.end_line()
        elif tag in _HEADINGS:
            kind, self._kind = self._kind, "headings"
            self.read(children)
            self.end_line()
            self._kind = kind
        elif tag == "table":
            self._table(element)
        elif tag in ("ul", "ol", "menu"):
            items = [self._item([one]) for one in children if not isinstance(one, str) or one.strip()]
            if items := list(filter(None, items)):
                self._add("lists", {"items": items})
        elif tag == "form":
            outer, self._form = self._form, {"method": str(attributes.get("method") or "get").lower()}
            self._form["action"] = _address(attributes.get("action") or "")
            self._add("forms", self._form)
            self.read(children)
            self._form = outer
        elif tag == "pre":
            for line in "".join(_strings(element)).splitlines():
                self._say(line)
                self.end_line()
        else:
            self.read(children)
            if tag == "button" and "disabled" in attributes:
                self._say("(disabled)")
            if tag == "button" and attributes.get("name"):
                self._field(element)

    def _within(self, nodes: list[Element | str], part: Tree) -> list[str]:
        """The lines of a cell or an item. All else in it goes to `part`."""
        lines: list[str] = []
        scope = _Scope(self._page, part, part, lines)
        scope.read(nodes)
        scope.end_line()
        return lines

    def _item(self, nodes: list[Element | str]) -> Tree:
        item: Tree = {}
        if len(lines := self._within(nodes, item)) > 1:
            item["details"] = lines[1:]
        return {"text": lines[0], **item} if lines else item

    def _table(self, element: Element) -> None:
        rows, rest = _rows(element)
        self.read(rest)
        read = [self._row(row) for row in rows]
        is_headed = rows and all(cell.tag == "th" or not _text(cell) for cell in _cells(rows[0]))
        header, beside = read.pop(0) if is_headed else ({}, {})
        names = [" ".join(header.get(at, "").split()) for at in range(max(header, default=-1) + 1)]
        keys = keys_of(names, max((max(cells, default=0) + 1 for cells, _ in read), default=0))
        named = [
            {keys[at]: text for at, text in cells.items()} | {f"#{key}": value for key, value in more.items()}
            for cells, more in read
        ]
        self._add("tables", {"columns": names, **beside, "rows": named})

    def _row(self, row: Element) -> tuple[dict[int, str], Tree]:
        cells, more, at = {}, Tree(), 0
        for cell in _cells(row):
            cells[at] = "\n".join(self._within(cell.children, more))
            span = str(cell.attributes.get("colspan", ""))[:4]
            at += min(max(int(span), 1), _MOST_SPANNED) if span.isdecimal() else 1
        return cells, more

    def _field(self, element: Element) -> None:
        tag, attributes, _ = element
        value: Any = "".join(_strings(element)).strip() if tag == "textarea" else attributes.get("value", "")
        is_choice = str(attributes.get("type")).lower() in ("checkbox", "radio")
        if is_choice:
            value = {"value": value, "checked": "checked" in attributes}
        elif tag == "select":
            options = list(_options(element))
            value = {
                "selected": [value] if value else [_value(one) for one in options if "selected" in one.attributes],
                "options": [{"value": _value(one), "text": _text(one)} for one in options],
            }
        name = str(attributes.get("name") or "")
        if (name or value) and not name.startswith("$ACTION_"):  # React's name for a server action is a build's hash
            _put(self._form.setdefault("fields", {}), name or "#", value, many=is_choice or not name)

    def _about(self, element: Element) -> None:
        """What belongs to the whole page, wherever it stands."""
        tag, attributes, _ = element
        if tag == "title":
            self._page.setdefault("title", _text(element))
        elif tag == DATA:
            _put(self._page.setdefault("data", {}), attributes["name"], attributes["value"], many="many" in attributes)
        elif tag == "link":
            if (relation := str(attributes.get("rel"))) in _RELATIONS:
                _put(self._page.setdefault("meta", {}), relation, _address(attributes.get("href", "")))
        else:
            name = str(
                attributes.get("name") or attributes.get("property") or attributes.get("http-equiv") or ""
            ).lower()
            if name and name not in _PRESENTATION and not _FOR_ONE_REQUEST.search(name):
                _put(self._page.setdefault("meta", {}), name, _address(attributes.get("content", "")))


def _put(named: Tree, name: str, value: Any, *, many: bool = False) -> None:
    """A name that stands for many has a list. Where another repeats, its first value keeps its place."""
    key = steady(name)
    if many or key != name:
        if type(named.setdefault(key, [])) is list:
            named[key].append(value)
            return
    elif key not in named:
        named[key] = value
        return
    named.setdefault(f"{key}#more", []).append(value)


def _address(value: Any) -> Any:
    if type(value) is not str:
        return value
    plain = unquote(value := value.strip())
    return _BUILD_HASH.sub("", plain) if _BUILT.search(plain) else value


def _strings(element: Element) -> Iterator[str]:
    for child in element.children:
        if isinstance(child, str):
            yield child
        elif child.tag not in _UNSEEN:
            yield from _strings(child)


def _text(element: Element) -> str:
    return " ".join("".join(_strings(element)).split())


def _value(option: Element) -> Any:
    return option.attributes.get("value", _text(option))


def _options(element: Element) -> Iterator[Element]:
    for child in element.children:
        if not isinstance(child, str):
            yield from [child] if child.tag == "option" else _options(child)


def _rows(element: Element) -> tuple[list[Element], list[Element | str]]:
    """A table's rows, and what else it holds, such as a caption."""
    rows, rest = [], list[Element | str]()
    for child in element.children:
        if not isinstance(child, str) and child.tag in ("thead", "tbody", "tfoot"):
            inner, others = _rows(child)
            rows += inner
            rest += others
        elif not isinstance(child, str) and child.tag == "tr":
            rows.append(child)
            rest += [one for one in child.children if isinstance(one, str) or one.tag not in ("td", "th")]
        else:
            rest.append(child)
    return rows, rest


def _cells(row: Element) -> list[Element]:
    return [one for one in row.children if not isinstance(one, str) and one.tag in ("td", "th")]
