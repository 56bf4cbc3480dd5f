"""Finds credentials inside text that has no tree: URLs, log lines, connection strings, markup and broken JSON."""

import re
from collections.abc import Iterator
from itertools import chain
from urllib.parse import unquote

from flagdiff.shapes import secret_looks as looks
from flagdiff.shapes import times
from flagdiff.shapes.names import name_of
from flagdiff.shapes.secret_looks import Span
from flagdiff.shapes.secret_names import ROOT, Level, Names, Standing

SECRET_IN_URLS = {"key", "code"}

_LONG = 200  # characters

# A name and what follows it, as they read backwards. A search is far quicker when it starts at the rare character.
_NAME_BACKWARDS = re.compile(r"""[:=] ?(?:["']\\{0,3})?([\w.%\[\]-]{1,80}[A-Za-z_])(?![\w$])""")
_GAP = re.compile(r"(?<==)>[ \t]*|[ \t]+")
_QUOTED = re.compile(r"""(\\{0,3}["'])((?:(?!\1)(?:\\.|[^\n]))*+)""")
_LIST = re.compile(r"""\[\s*\\?["'][^\]]{0,4000}""")
_ITEM = re.compile(r"""["']([^"'\\]+)\\?["']\s*(?:,|$)""")
_BARE = re.compile(r"""(?:Bearer |Basic |Token )?((?:[^\s&;,<>"'(){}\[\]]|[()\[\]](?=\w)|;(?=\w++(?!=)))++)""")
_LINE = re.compile(r"([^\r\n]+)")
_IN_A_URL = re.compile(r"""([^\s&#<>"]*[^\s&#<>"'\\),])""")
_TO_THE_END = re.compile(
    r"""(?:Bearer |Basic |Token )?((?:(?![&;,] ?[\w ]{1,30}[=:]| [\w.-]{1,30}=|</|;?\s*$)[^\r\n])+)""", re.MULTILINE
)
_STARTS_A_SETTING = re.compile(r"(?:^|[\n;])[ \t]*(?:export |- )?\Z")
_LETTERS_AND_DIGITS = re.compile(r"(?=[0-9]*[A-Za-z])[A-Za-z0-9]{20,}")
# A literal, a placeholder, an object or a script's call.
_NO_VALUE = re.compile(
    r"""(?:null|true|false|None|undefined)(?![^\s,;&}\])])|\$\{|(?<!=)[{\[]|[A-Za-z.]{1,40}\([)"']"""
)
_STARTS_A_SENTENCE = re.compile(r"(?:[A-Z]?[a-z']+ ){0,6}[A-Z]?[a-z']+(?![^\s.,:;\"<])")

_TAG = re.compile(r"<([A-Za-z][\w:.-]*+)([^<>]*+)>(?:<!\[CDATA\[((?:[^\]<]|\](?!\]>)|<(?!!))*+)|([^<]*+))")
_TAG_NAME = re.compile(r"<([A-Za-z][\w:.-]*+)")
_IS_NAMED = re.compile(r"\s(?:name|key|type)\s*=", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s([\w:-]++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_LABELS = {"a", "button", "label", "option", "select", "form"}  # of HTML; their text is not their value

_AFTER_THE_USER = r"""([^\s?#"'<>]*+)(?:\?[^\s#"'<>]*+)?(#[\w-]++(?!=))?"""
_URL = re.compile(r"""://(?:([^\s/?#@:"'<>]*+)(?::[^\s/?#@"'<>]*+)?@)?""" + _AFTER_THE_USER)
_PATH = re.compile(r"""/(?<![^\n"']/)()""" + _AFTER_THE_USER)
_OPENS_SOMETHING = re.compile(r"hook|reset|invit|verif|confirm|activat|magic|token|secret|password")


def spans(text: str, names: Names) -> Iterator[Span]:
    """In no order, and they may overlap."""
    if len(text) >= 12:
        yield from looks.spans(text)
    if "=" in text or ":" in text:
        yield from _named(text, names)
    if "/" in text:
        yield from _in_addresses(text)
    if "<" in text:
        yield from _in_markup(text, names)


def under(standing: Standing, text: str, start: int = 0) -> list[Span]:
    """What a key makes secret of its value, which begins at `start` of some longer text."""
    level, key = standing.level, standing.key
    if not (text and level):
        return []
    if level > Level.DOUBTFUL and _LETTERS_AND_DIGITS.fullmatch(text):  # most credentials; it can be nothing else
        return [Span(start, start + len(text), key)]
    if level is Level.ASKED or (level is Level.SECRET and standing.is_sent and not _is_a_row_number(key, text)):
        return [Span(start, start + len(text), key)]
    if looks.is_address(text):
        return [
            Span(start + one.start, start + one.end, key)
            for one in looks.generated(text)
            if looks.is_token(text[one.start : one.end])
        ]
    return [] if _is_something_else(standing, text) else [Span(start, start + len(text), key)]


def _is_something_else(standing: Standing, text: str) -> bool:
    level = standing.level
    if level is Level.DOUBTFUL:
        return not looks.is_token(text)
    if looks.is_complaint(text) or (standing.in_errors and looks.is_prose(text)):
        return True
    if level is Level.SECRET:
        return _is_a_row_number(standing.key, text)
    is_sentence = text[0].isupper() and text.count(" ") > 1 and looks.is_prose(text)
    return bool(
        is_sentence or looks.is_version(text) or times.of_value(text) or re.fullmatch(r"-?\d{1,5}(\.\d+)?", text)
    )


def _is_a_row_number(key: str, text: str) -> bool:
    """`credential_id: 17`. In Vault, a `secret_id` that is no number is the secret itself."""
    return text.isdecimal() and len(text) < 9 and name_of(key).id


def _named(text: str, names: Names) -> Iterator[Span]:
    """a=b, a: b and "a": "b"."""
    backwards, done = text[::-1], 0
    standings = {name: names.below(ROOT, unquote(name[::-1])) for name in set(_NAME_BACKWARDS.findall(backwards))}
    secret = {name: standing for name, standing in standings.items() if standing.level}
    for found in reversed([one for one in _NAME_BACKWARDS.finditer(backwards) if one[1] in secret] if secret else []):
        standing, start, at = secret[found[1]], len(text) - found.end(), len(text) - found.start()
        if start < done:
            continue
        name, at = standing.key, gap.end() if (gap := _GAP.match(text, at)) else at
        in_url = start > 0 and text[start - 1] in "?&#" and text[at - 1] == "="
        if listed := _LIST.match(text, at):
            done = listed.end()
            for item in _ITEM.finditer(listed[0]):
                yield from under(standing, item[1], at + item.start(1))
        elif value := _value(text, start, at, in_url=in_url):
            plain, start = value[value.re.groups], value.start(value.re.groups)
            if in_url and name in SECRET_IN_URLS and standing.level is Level.DOUBTFUL:
                some = [Span(start, value.end(), name, doubtful=True)]
            elif standing.level is Level.DOUBTFUL and looks.is_token(unquote(plain)):
                some = [Span(start, value.end(), name)]
            else:
                some = under(standing, plain, start)
            done = value.end() if some or len(plain) > _LONG else done  # a short value may hold another name
            yield from some


def _value(text: str, name: int, at: int, *, in_url: bool) -> re.Match[str] | None:
    """Without quotes it ends at a space, unless it is a setting that has a line or a clause to itself."""
    if quoted := _QUOTED.match(text, at):
        return quoted
    if in_url:
        return _IN_A_URL.match(text, at)
    ahead = text[at : at + 80]
    if (words := _STARTS_A_SENTENCE.match(ahead)) and looks.is_complaint(words[0]) and text[at - 1] != "=":
        return None
    if text[name:at].lower().endswith("cookie: "):
        return _LINE.match(text, at)
    if _NO_VALUE.match(text, at):
        return None
    bare = _BARE.match(text, at)
    if bare and bare[1][0] == "$" and f"{bare[1]}:" in text[max(0, at - 2000) : at]:  # a GraphQL variable
        return None
    is_setting = _STARTS_A_SETTING.search(text, max(0, name - 20), name)
    return _TO_THE_END.match(text, at, at + 10_000) if is_setting else bare


def _in_addresses(text: str) -> Iterator[Span]:
    """A token before the host, as the fragment, or in the path of a webhook or an emailed link."""
    for url in chain(_URL.finditer(text), _PATH.finditer(text)):
        opens = _OPENS_SOMETHING.search(url[2].lower()) if len(url[2]) > 20 else None
        if not (opens or url[1] or url[3]):
            continue
        for group, skip in ((1, 0), (3, 0), *([(2, max(opens.end(), url[2].find("/")))] if opens else [])):
            part, at = (url[group] or "")[skip:], url.start(group) + skip
            for one in looks.generated(part):
                if group == 1 or looks.is_token(part[one.start : one.end]):
                    yield Span(at + one.start, at + one.end)


def _in_markup(text: str, names: Names) -> Iterator[Span]:
    """<a>b</a>, and an element whose attributes name it and give its value, in any order."""
    secret = {name for name in set(_TAG_NAME.findall(text)) if names.below(ROOT, name).level}
    for tag in _TAG.finditer(text):
        if tag[1] not in secret and not _IS_NAMED.search(tag[2]):
            continue
        standing = names.below(ROOT, tag[1])
        attributes = {one[1].lower(): one for one in _ATTRIBUTE.finditer(tag[2])} if "=" in tag[2] else {}
        for label in attributes.keys() & {"name", "key", "type"} if tag[1].lower() not in _LABELS else ():
            named = names.below(ROOT, attributes[label][attributes[label].lastindex or 0])
            standing = max(standing, named, key=lambda one: (one.level, one.key))
        if not standing.level:
            continue
        if own := attributes.get("name"):  # which is its key in a page's tree
            standing = standing._replace(key=own[own.lastindex or 0])
        if given := attributes.get("value") or attributes.get("content"):
            group = given.lastindex or 0
            yield from under(standing, given[group], tag.start(2) + given.start(group))
        elif tag[1].lower() != "input" and not tag[2].endswith("/"):
            inner = tag[group := tag.lastindex or 0]
            yield from under(standing, inner.strip(), tag.start(group) + len(inner) - len(inner.lstrip()))
