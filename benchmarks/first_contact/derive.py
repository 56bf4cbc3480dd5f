"""List what is steady in a migration's old runs and in its new ones, and differs: derive.py FOLDER

The truth files group these lines into changes. Nothing here uses flagdiff.
"""

import json
import re
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from urllib.parse import urlsplit

OLD, NEW = ["off", "off-again", "off-third"], ["on", "on-again"]
# Made-up names, UUIDs and ports, so that a sentence that quotes one can be steady.
GENERATED = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4}){0,6}(?![0-9a-f])|(?<=127\.0\.0\.1:)\d+")


def only_reads(request):
    """A GET, or a JSON-RPC call such as Zabbix's `host.get`."""
    sent = request.get("postData", {}).get("text", "")
    return request["method"] == "GET" or re.search(r'"method": "\w+\.get"', sent)


def calls(file):
    """A test's calls, with only the last of each poll."""
    entries = json.loads(file.read_text())["log"]["entries"]
    same = groupby(entries, lambda entry: entry["request"] if only_reads(entry["request"]) else id(entry))
    return [list(repeats)[-1] for _, repeats in same]


def facts(entry):
    response, found = entry["response"], defaultdict(list)

    def walk(value, field):
        name = field or ":body"
        found[name, "type"].append(type(value).__name__)
        if isinstance(value, dict):
            for key, item in value.items():
                key = GENERATED.sub("{id}", key)
                walk(item, f"{field}.{key}".lstrip(".") if re.fullmatch(r"[\w$@#{}-]+", key) else f'{field}["{key}"]')
        elif isinstance(value, list):
            found[name, "length"].append(len(value))
            for item in value:
                walk(item, f"{field}[]")
        else:
            found[name, "value"].append(GENERATED.sub("…", value) if isinstance(value, str) else value)
            found[name, "format"].append(re.sub(r"[^\W_]+", "x", str(value)) + f" {len(str(value))}")

    text, kind = response["content"]["text"], response["content"]["mimeType"]
    walk(json.loads(text) if text and "json" in kind else text, "")
    walk(response["status"], ":status")
    walk(kind, ":header.content-type")
    walk(response["redirectURL"], ":header.location")
    return found


def differences(entries):
    runs = [facts(entry) for entry in entries]
    told = set()
    for aspect in ("type", "length", "value", "format"):
        for field in dict.fromkeys(field for run in runs for field, _ in run):
            values = [run.get((field, aspect), []) for run in runs]
            values = [sorted(set(value)) for value in values] if aspect == "type" else values
            old, new = values[: len(OLD)], values[len(OLD) :]
            steady = all(side.count(side[0]) == len(side) for side in (old, new))
            if steady and old[0] != new[0] and not any(f"{field}.".startswith((f"{one}.", f"{one}[")) for one in told):
                told.add(field)
                yield field, aspect, old[0], new[0]


def main(folder):
    seen = defaultdict(dict)
    for file in sorted((folder / "off").glob("*.har")):
        for entries in zip(*(calls(folder / run / file.name) for run in OLD + NEW), strict=True):
            segments = zip(*(urlsplit(entry["request"]["url"]).path.split("/") for entry in entries), strict=True)
            path = "/".join(each[0] if len(set(each)) == 1 else "{id}" for each in segments)
            for field, aspect, old, new in differences(entries):
                place = json.dumps([entries[0]["request"]["method"], path, field])
                seen[place].setdefault(f"{aspect} {old!s:.160} -> {new!s:.160}", file.stem)
    for place, shown in sorted(seen.items()):
        print(place, *(f"{difference} ({test})" for difference, test in shown.items()), sep="\n    ")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
