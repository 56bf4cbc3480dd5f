"""What a change does to the gate itself, in words for its reviewer. Pure."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import msgspec
from msgspec.structs import replace

from flagdiff.action.policy import Policy
from flagdiff.model.baseline import Baseline, Entry
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Finding, Report
from flagdiff.model.settings import Scope, Settings
from flagdiff.render.markdown import PolicyChange


def between(base: Policy, head: Policy, report: Report) -> list[PolicyChange]:
    """Settings come first: one rule can hide more than a page of entries."""
    return [*_of_settings(base.settings, head.settings), *_of_baseline(base.baseline, head.baseline, report)]


def _of_baseline(base: Baseline, head: Baseline, report: Report) -> Iterator[PolicyChange]:
    """An entry counts by its id, whatever its other keys claim, so the finding with that id speaks for it."""
    held = {_terms(entry) for entry in base.accepted}
    findings = {finding.id: finding for finding in report.findings}
    groups: dict[PolicyChange, list[Entry | Finding]] = defaultdict(list)
    for entry in head.accepted:
        if _terms(entry) in held:
            continue
        finding = findings.get(entry.id)
        covered: list[Entry | Finding] = [finding] if finding else []
        for one in [*covered, entry] if _says_more(entry, finding) else covered:
            what = one.cause if isinstance(one, Finding) else KINDS[one.kind].phrase if one.kind in KINDS else one.kind
            terms = [what, *["any value"] * entry.any_value, *["any test"] * entry.any_test]
            terms += [f"until {entry.until}"] if entry.until else []
            subject = one.field or f"{one.method} {one.path}"
            groups[PolicyChange("Accepts", subject, ", ".join(terms), entry.reason)].append(one)
    for change, group in groups.items():
        place = f"{group[0].method} {group[0].path}"
        scope = f" on {place}" * (place != change.subject) if len(group) == 1 else f", {len(group):,} endpoints"
        yield change._replace(detail=change.detail + scope)


def _terms(entry: Entry) -> Entry:
    return replace(entry, before=None, after=None, reason="")


def _says_more(entry: Entry, finding: Finding | None) -> bool:
    """A wide entry also covers whatever its own keys describe."""
    if finding is None:
        return True
    keys = ("method", "path", "field", "kind")
    return (entry.any_value or entry.any_test) and any(getattr(entry, key) != getattr(finding, key) for key in keys)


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
        yield key, _toml(PurePath(value).name if key == "descriptor_set" else value)


def _toml(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
