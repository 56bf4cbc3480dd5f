"""Writes drift's suggestions into a settings file or a proxymock blueprint, keeping what is there."""

import re
import tomllib
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.model.drift import Recommendation
from flagdiff.model.settings import Settings
from flagdiff.storage import settings
from flagdiff.storage.files import as_text, read_bytes, write_atomically
from flagdiff.storage.reports import to_json


def is_dead(one: Recommendation, chosen: Settings) -> bool:
    """Whether its rule would be for a header that no comparison looks at."""
    name = one.field.removeprefix(":header.")
    return one.part == "response" and name != one.field and name not in chosen.compared_headers


def add_rules(path: Path, rules: Iterable[str]) -> int:
    """Appends the TOML rules that the file lacks, so its comments and layout stay. Returns how many."""
    content = _settings(path)
    new = _lacking(content, rules)
    if new or not content:
        newline = "\r\n" if "\r\n" in content else "\n"
        content = newline.join(
            [content.rstrip("\r\n") + newline] * bool(content) + [rule.replace("\n", newline) for rule in new]
        )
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
        if all(isinstance(chain, dict) for chain in blueprint["tokenizeConfig"].get("responder", [])):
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
