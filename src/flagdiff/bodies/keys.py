"""Names that a body supplies, such as a column's or a form field's, made fit to be keys."""

import re

_LONGEST = 60
_HEX = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_PLAIN = re.compile(r"\D+\d{0,2}|sha\d+|[a-z]\d\d?[a-z]", re.IGNORECASE)  # Q1, address2, i18n


def steady(name: str) -> str:
    """The name with `#` for each number or id in it, which another run may have made up otherwise."""
    if len(name) > _LONGEST * 2:
        return "#"
    name = _WORD.sub(lambda word: word[0] if _PLAIN.fullmatch(word[0]) else "#", _HEX.sub("#", name))
    return name if len(name) <= _LONGEST else "#"
