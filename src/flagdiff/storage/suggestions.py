"""Writes drift's suggestions into a settings file or a proxymock blueprint, keeping what is there."""

import re
import tomllib
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from flagdiff import text
from flagdiff.bodies import headers
from flagdiff.errors import FlagdiffError
from flagdiff.model import fields
from flagdiff.model.drift import Recommendation
from flagdiff.model.exchange import Exchange
from flagdiff.model.settings import Settings
from flagdiff.shapes.secrets import MASKED
from flagdiff.storage import settings
from flagdiff.storage.baselines import locked
from flagdiff.storage.files import as_text, read_bytes, write_atomically
from flagdiff.storage.reports import to_json

_FIRST_RULE = re.compile(r"""^(?:[ \t]*#(?!:).*\n)*[ \t]*\[\[\s*["']?rule["']?\s*\]\]""", re.MULTILINE)


def is_dead(one: Recommendation, chosen: Settings) -> bool:
    """Whether its rule would be for a header that no comparison looks at."""
    name = one.field.removeprefix(":header.")
    if one.part != "response" or name == one.field or name in chosen.compared_headers:
        return False
    sample = Exchange("GET", "", {}, b"", 200, {name: "<a>; b"}, b"", 0, None, "")
    return not (chosen.all_headers and headers.of(sample)) or name in headers.VALIDATORS


def is_held_exact(one: Recommendation, chosen: Settings) -> bool:
    """Whether one of the user's own rules says that the field is never noise, on a route where it drifts."""
    routes = [endpoint.partition(" ") for endpoint in one.endpoints if one.part == "response"]
    steps = fields.parse(one.field) if routes and MASKED not in one.field else None
    return steps is not None and any(
        any(replace(rule, test=None, host=None).covers("", method, "", path) for method, _, path in routes)
        and any(fields.matches(fields.parse(rule.field or "**"), steps[:end]) for end in range(len(steps) + 1))
        for rule in chosen.rule
        if rule.exact
    )


def add_rules(path: Path, rules: Iterable[str]) -> int:
    """Adds the TOML rules that the file lacks, so its comments and layout stay. Returns how many.

    The later rule wins, so where the file has an `exact` rule, they go before its own.
    """
    with locked(path):
        content = _settings(path)
        new = _lacking(content, rules)
        if new or not content:
            newline = "\r\n" if "\r\n" in content else "\n"
            own = settings.parse(content.encode(), str(path), path.parent).rule
            first = _FIRST_RULE.search(content) if any(rule.exact for rule in own) else None
            head, tail = (content[: first.start()], content[first.start() :]) if first else (content, "")
            parts = [head and head.rstrip("\r\n") + newline, *(rule.replace("\n", newline) for rule in new), tail]
            content = newline.join(filter(None, parts))
            settings.parse(content.encode(), f"{path}, with the new rules", path.parent)
            write_atomically(path, content)
    return len(new)


def lacking_rules(path: Path, rules: Iterable[str]) -> list[str]:
    """Those that the settings file does not have yet, with whatever reason."""
    return _lacking(_settings(path), rules)


def add_transforms(path: Path, transforms: Iterable[dict[str, Any]]) -> int:
    """Adds the transform chains that the blueprint lacks, making it if needed. Returns how many."""
    blueprint = _blueprint(path) if path.exists() else _new_blueprint(path)
    chains = blueprint["tokenizeConfig"].setdefault("responder", [])
    before = len(chains)
    for transform in transforms:
        if not _among(transform, chains):
            chains.append({**transform, "tags": {"source": "flagdiff"}})
    write_atomically(path, to_json(blueprint))
    return len(chains) - before


def lacking_transforms(path: Path, transforms: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    chains = _blueprint(path)["tokenizeConfig"].get("responder", []) if path.exists() else []
    return [transform for transform in transforms if not _among(transform, chains)]


def check_blueprint(path: Path) -> None:
    if path.exists():
        _blueprint(path)


def _settings(path: Path) -> str:
    """The text of a sound settings file; of a missing one, none."""
    data = read_bytes(path) if path.exists() else b""
    settings.parse(data, str(path), path.parent)
    return as_text(data, path)


def _lacking(content: str, rules: Iterable[str]) -> list[str]:
    have = [_bare(rule) for rule in tomllib.loads(re.sub(r"\r\n?", "\n", content)).get("rule", [])]
    return [rule for rule in dict.fromkeys(rules) if _bare(tomllib.loads(rule)["rule"][0]) not in have]


def _among(transform: dict[str, Any], chains: list[dict[str, Any]]) -> bool:
    return any(transform.items() <= chain.items() for chain in chains)


def _bare(rule: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in rule.items() if key != "reason"}


def _blueprint(path: Path) -> dict[str, Any]:
    try:
        blueprint: dict[str, Any] = text.load_json(as_text(read_bytes(path), path), dict)
        chains = blueprint["tokenizeConfig"].get("responder", [])
        if isinstance(chains, list) and all(isinstance(chain, dict) for chain in chains):
            return blueprint
    except ValueError as error:
        raise FlagdiffError(f"{path}: {text.explain(error)}") from None
    except (KeyError, AttributeError, TypeError):
        pass
    raise FlagdiffError(f"{path}: not a proxymock blueprint")


def _new_blueprint(path: Path) -> dict[str, Any]:
    names = {"id": str(uuid.uuid4()), "name": path.stem}
    return {
        **names,
        "description": "Request fields that drift between recordings, matched as wildcards.",
        "createdAt": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "active": True,
        "tokenizeConfig": {**names, "responder": []},
    }
