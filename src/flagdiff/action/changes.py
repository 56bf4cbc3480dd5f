"""What a change does to the gate itself, in words for its reviewer. Pure."""

import json
from collections.abc import Iterator
from datetime import date
from pathlib import PurePath
from typing import Any

import msgspec
from msgspec.structs import replace

from flagdiff.action import grants
from flagdiff.action.policy import Policy
from flagdiff.model.report import Report
from flagdiff.model.settings import FILE_KEYS, Scope, Settings
from flagdiff.render.markdown import PolicyChange


def between(base: Policy, head: Policy, report: Report, today: date) -> list[PolicyChange]:
    """Settings come first: one rule can hide more than a page of entries."""
    entries = grants.between(base.baseline, head.baseline, report, today) if base.baseline != head.baseline else ()
    return [*_of_settings(base.settings, head.settings), *entries]


def _of_settings(base: Settings, head: Settings) -> Iterator[PolicyChange]:
    for name, noun in (("exclude", "exclusion"), ("rule", "rule")):
        old, new = ({_inline(one): one.reason for one in getattr(side, name)} for side in (base, head))
        yield from (PolicyChange(f"Adds the {noun}", one, reason=new[one]) for one in new if one not in old)
        yield from (PolicyChange(f"Drops the {noun}", one) for one in old if one not in new)
    orders = [[_inline(rule) for rule in side.rule] for side in (base, head)]
    shared = set(orders[0]) & set(orders[1])
    if [rule for rule in orders[0] if rule in shared] != [rule for rule in orders[1] if rule in shared]:
        yield PolicyChange("Reorders", "[[rule]]", "tables, of which the later one wins")
    before, after = (dict(_flat(replace(side, rule=(), exclude=()), "")) for side in (base, head))
    for key in sorted(before.keys() | after.keys()):
        if key not in after:
            yield PolicyChange("Drops", f"{key} = {before[key]}")
        elif before.get(key) != after[key]:
            yield PolicyChange("Sets", f"{key} = {after[key]}", f"(was {before[key]})" if key in before else "")


def _inline(table: Scope) -> str:
    """What it does comes before where, so that a long test title cannot push it out of sight."""
    keys = msgspec.to_builtins(replace(table, reason=""))
    return ", ".join(f"{key} = {_toml(keys[key])}" for key in sorted(keys, key=Scope.__struct_fields__.__contains__))


def _flat(value: Any, key: str) -> Iterator[tuple[str, str]]:
    table = msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else value
    if isinstance(table, dict):
        for name, inner in table.items():
            yield from _flat(inner, f"{key}.{name}" if key else name)
    elif value is not None:
        yield key, _toml(PurePath(value).name if key in FILE_KEYS else value)


def _toml(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
