"""Reads and checks `flagdiff.toml`."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import msgspec.inspect
from msgspec.structs import replace

from flagdiff.errors import FlagdiffError
from flagdiff.model import fields
from flagdiff.model.kinds import KINDS
from flagdiff.model.settings import VERSION, Exclude, Rule, Settings
from flagdiff.storage.files import as_text, read_bytes

DEFAULT = Path("flagdiff.toml")


def load(path: Path) -> Settings:
    return parse(read_bytes(path), str(path), path.parent)


def named_or_default(path: Path | None) -> Settings:
    """A named file must exist. The default one is read where it does."""
    return load(path or DEFAULT) if path or DEFAULT.exists() else Settings()


def parse(data: bytes, name: str, folder: Path) -> Settings:
    """Paths in the settings are relative to `folder`."""
    try:
        table = tomllib.loads(re.sub(r"\r\n?", "\n", as_text(data, name)))
        if isinstance(version := table.get("version"), int) and version > VERSION:
            raise ValueError(f"version {version} is from a newer flagdiff; upgrade to read it")
        _check_keys(table, msgspec.inspect.type_info(Settings), "")
        settings = msgspec.convert(table, Settings)
        _check(settings)
    except tomllib.TOMLDecodeError as error:
        raise FlagdiffError(f"{name}: not valid TOML: {error}") from None
    except RecursionError:
        raise FlagdiffError(f"{name}: not valid TOML: nested too deeply") from None
    except ValueError as error:
        raise FlagdiffError(f"{name}: {_plainly(error)}") from None
    settings = replace(settings, **{key: str(folder / file) for key, file in settings.files.items()})
    if os.path.isdir(model := folder / settings.semantic.model):  # noqa: PTH112 - never raises
        settings = replace(settings, semantic=replace(settings.semantic, model=str(model)))
    return settings


def schema() -> dict[str, Any]:
    """The JSON Schema for editors."""
    found = msgspec.json.schema(Settings)
    tables = found["$defs"]
    tables["Settings"]["properties"]["blocking"]["propertyNames"] = {"enum": list(KINDS)}
    tables["Rule"]["properties"]["kinds"]["items"] = {"enum": list(KINDS)}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **tables.pop("Settings"), "$defs": tables}


def _plainly(error: ValueError) -> str:
    """msgspec says "Expected `float`, got `str` - at `$.rule[0].tolerance`"; people count tables from one."""
    message, _, place = str(error).replace("`", "").partition(" - at $.")
    if not place:
        return message
    place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place.replace("[...]", ""))
    for theirs, ours in (
        ("float", "a number"),
        ("int", "a whole number"),
        ("str", "text"),
        ("bool", "true or false"),
        ("array", "a list"),
        ("object", "a table"),
    ):
        message = re.sub(rf"\b{theirs}\b", ours, message)
    return f"{place.replace('.', ': ')}: {message[0].lower()}{message[1:].replace(' | null', '')}"


def _unknown(what: str, name: str, known: Iterable[str], where: str) -> ValueError:
    nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)
    return ValueError(f'{where}unknown {what} "{name}"; did you mean "{nearest[0]}"?')


def _check_keys(value: Any, kind: Any, where: str) -> None:
    if isinstance(kind, msgspec.inspect.StructType) and isinstance(value, dict):
        known = {field.name: field.type for field in kind.fields}
        for key, inner in value.items():
            if key not in known:
                if where and key in Settings.__struct_fields__:
                    raise ValueError(f'{where}unknown key "{key}"; to set it for all, put it above the first table')
                raise _unknown("key", key, known, where)
            _check_keys(inner, known[key], f"{where}{key}: ")
    elif where in ("rule: ", "exclude: ") and isinstance(value, dict):
        raise ValueError(f"{where}needs double brackets: [[{where[:-2]}]]")
    elif isinstance(kind, msgspec.inspect.VarTupleType) and isinstance(value, list):
        for number, inner in enumerate(value, 1):
            _check_keys(inner, kind.item_type, f"{where[:-2]} {number}: ")


def _check(settings: Settings) -> None:
    for kind in settings.blocking:
        if kind not in KINDS:
            raise _unknown("kind", kind, KINDS, "blocking: ")
    for number, rule in enumerate(settings.rule, 1):
        _check_rule(rule, f"rule {number}: ")
    for number, exclude in enumerate(settings.exclude, 1):
        if replace(exclude, reason="") == Exclude():
            raise ValueError(f"exclude {number}: needs a path, host, method or test")
    for pattern in settings.paths:
        if not pattern.startswith("/"):
            raise ValueError(f'paths: "{pattern}" must start with a slash')
        if re.search(r"/[:*<]", pattern):
            raise ValueError(f'paths: "{pattern}" must have its variable segments in braces, as in /users/{{name}}')
    for prefix in (*settings.moved, *settings.moved.values()):
        if prefix and not re.fullmatch(r"/.*[^/]", prefix):
            raise ValueError(f'moved: "{prefix}" must start with a slash, and end without one')
    if settings.flag.header and settings.flag.field:
        raise ValueError("flag: give a header or a field, not both")
    _check_field(settings.flag.name, "flag: ")
    if settings.semantic.divergent > settings.semantic.match:
        raise ValueError(f"semantic: divergent ({settings.semantic.divergent:g}) must not be above match")
    if not settings.tolerance < float("inf"):
        raise ValueError("tolerance: must be a finite number")


def _check_rule(rule: Rule, where: str) -> None:
    _check_field(rule.field, f"{where}field: ")
    _check_field(rule.key, f"{where}key: ")
    for kind in rule.kinds:
        if kind not in KINDS:
            raise _unknown("kind", kind, KINDS, f"{where}kinds: ")
    modes = rule.ignore + rule.volatile + rule.exact
    if modes > 1:
        raise ValueError(f"{where}ignore, volatile and exact exclude one another")
    if not (
        modes or rule.unordered or rule.key or rule.semantic or rule.renamed or rule.strip or rule.tolerance is not None
    ):
        raise ValueError(
            f"{where}does nothing; add ignore, volatile, exact, unordered, key, tolerance, semantic, renamed or strip"
        )
    try:
        re.compile(rule.strip)
    except re.error as error:
        raise ValueError(f"{where}strip: not a regular expression ({error})") from None
    if rule.kinds and not rule.ignore:
        raise ValueError(f"{where}kinds: goes with ignore = true")
    if rule.field is None and not rule.kinds:
        raise ValueError(f"{where}field: is missing; to leave whole calls out, use [[exclude]]")


def _check_field(name: str | None, where: str) -> None:
    try:
        if name is not None:
            fields.parse(name)
    except ValueError as error:
        raise ValueError(f'{where}"{name}" {error}') from None
