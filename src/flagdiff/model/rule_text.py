"""Rules as TOML, ready to paste."""

import json

import msgspec

from flagdiff.model.settings import Rule, Scope

_ORDER = ("field", "method", "path", "test", "host")


def entries(rule: Scope) -> list[str]:
    table = msgspec.to_builtins(rule)
    keys = sorted(table, key=lambda key: (key == "reason", _ORDER.index(key) if key in _ORDER else len(_ORDER)))
    return [f"{key} = {_inert(json.dumps(table[key], ensure_ascii=False))}" for key in keys]


def _inert(value: str) -> str:
    """The same TOML value, without what a terminal or a runner's log would act on."""
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in value).replace("##[", "#\\u0023[")


def as_toml(rule: Rule) -> str:
    return "\n".join(["[[rule]]", *entries(rule), ""])


def in_short(rule: Scope) -> str:
    return ", ".join(entries(msgspec.structs.replace(rule, reason="")))
