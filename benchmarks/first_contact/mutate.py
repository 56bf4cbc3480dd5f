"""Alter single values in `off-third`, compare it with `off`, and count the alterations that pass."""

import argparse
import copy
import json
import random
import re
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial, reduce
from operator import getitem
from pathlib import Path

import flagdiff

RUNS = ("off", "off-again", "off-third")
WORD = re.compile(r"[^\W_]+")
ISO_HOUR = re.compile(r"\d{4}-\d\d-\d\dT\d\d")


def nodes(value, place=()):
    yield place, value
    inner = value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    for key, one in inner:
        yield from nodes(one, (*place, key))


def body(entry):
    with suppress(ValueError):
        return json.loads(entry["response"]["content"].get("text", ""))


def alterations(values, earlier):
    """Each kind of alteration that fits, with the new value. `values` are what the three old runs hold in one place."""
    value = values[-1]
    if len(set(map(type, values))) > 1:
        return
    if type(value) is list and value and len(set(map(len, values))) == 1:
        yield "A list loses its last item", value[:-1]
        yield "A list repeats its last item", value + value[-1:]
    elif type(value) in (dict, list, type(None)):
        return
    elif len(set(values)) == 1:
        other = not value if type(value) is bool else value + ("s" if type(value) is str else 1)
        yield "A steady value changes a little", other
    elif type(value) is not str:
        if min(values) > 1e9:
            yield "A time becomes zero", 0
    elif hour := ISO_HOUR.match(value):
        later = datetime.fromisoformat(hour[0]) + timedelta(hours=1)
        yield "A time is an hour later", later.isoformat()[:13] + value[13:]
        yield "A time becomes zero", "1970-01-01" + re.sub(r"\d", "0", value[10:])
    elif not value.startswith("eyJ"):
        yield from of_a_moving_text(values, earlier)


def of_a_moving_text(values, earlier):
    value = values[-1]
    steady, moving = [], []
    for words in zip(*map(WORD.finditer, values), strict=False):
        (steady if len({word[0] for word in words}) == 1 else moving).append(words[-1])

    def replaced(word, text):
        return value[: word.start()] + text + value[word.end() :]

    for word in steady:
        if word[0].isalpha() and len(word[0]) > 2:
            yield "A moving text changes a steady word", replaced(word, "zebra")
        elif word[0].isdecimal() and len(word[0]) < 9:
            yield "A moving text changes a steady number", replaced(word, str(int(word[0]) + 1))
    for word in moving:
        if len(word[0]) >= 8 and not word[0].isdecimal() and word[0] in earlier:
            yield "An id is not the one that its test showed or sent before", replaced(word, word[0][::-1])
    if len(value) > 12:
        yield "A moving text is cut in half", value[: len(value) // 2]


def candidates(recordings):
    """By kind. Rounds of a poll are left out, since a stage that one side missed means nothing."""
    calls = [recording["log"]["entries"] for recording in recordings]
    requests = [(entry["request"]["method"], entry["request"]["url"]) for entry in calls[-1]]
    earlier, found = "", defaultdict(list)
    for at, entries in enumerate(zip(*calls, strict=True) if len(set(map(len, calls))) == 1 else ()):
        earlier += json.dumps(entries[-1]["request"])
        held = [dict(nodes(body(entry))) for entry in entries] if requests[at] not in requests[at + 1 : at + 2] else []
        for place in held[-1] if held else ():
            if place and all(place in one for one in held):
                for kind, value in alterations([one[place] for one in held], earlier):
                    found[kind].append((at, place, value))
        earlier += entries[-1]["response"]["content"].get("text", "")
    return found


def altered(recording, at, place, value):
    recording = copy.deepcopy(recording)
    entry = recording["log"]["entries"][at]
    reduce(getitem, place[:-1], tree := body(entry))[place[-1]] = value
    entry["response"]["content"] |= {"text": (text := json.dumps(tree)), "size": len(text)}
    return recording


def blocking(folder, later):
    """Without a control and with one: the findings of each test."""
    found = []
    for control in (None, folder / "off-again"):
        found.append(by_test := defaultdict(set))
        for one in flagdiff.compare(folder / "off", later, control=control, jobs=1).findings:
            by_test[one.test].update([(one.id, one.count, *one.pins)] * one.blocking)
    return found


def trials(count, folder):
    """In each trial, every test has one alteration. Gives its kind, whether it passed, and where it was."""
    chance, results = random.Random(folder.name), []
    names = sorted(path.name for path in (folder / RUNS[-1]).glob("*.har"))
    tests = {name: [json.loads((folder / run / name).read_text()) for run in RUNS] for name in names}
    possible, unaltered = {name: candidates(runs) for name, runs in tests.items()}, blocking(folder, folder / RUNS[-1])
    for _ in range(count):
        kinds = {name: chance.choice(sorted(some)) for name, some in possible.items() if some}
        chosen = {name: chance.choice(possible[name][kind]) for name, kind in kinds.items()}
        with tempfile.TemporaryDirectory() as later:
            for name, runs in tests.items():
                Path(later, name).write_text(
                    json.dumps(altered(runs[-1], *chosen[name]) if name in chosen else runs[-1])
                )
            found = blocking(folder, later)
        for name, (at, place, value) in chosen.items():
            test = name.removesuffix(".har")
            passed = [now[test] <= before[test] for now, before in zip(found, unaltered, strict=True)]
            results.append((kinds[name], passed, f"{folder.name} {test} call {at} {list(place)} → {value!r:.80}"))
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="folders that hold servers' recordings")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--verbose", action="store_true", help="list the alterations that passed")
    options = parser.parse_args()
    folders = [
        run.parent for top in options.folders for run in sorted(top.glob("*/off-third")) if any(run.glob("*.har"))
    ]
    with ProcessPoolExecutor() as pool:
        results = [one for some in pool.map(partial(trials, options.trials), folders) for one in some]
    counts = defaultdict(Counter)
    for kind, (alone, controlled), _ in sorted(results):
        counts[kind].update(tried=1, alone=alone, controlled=controlled)
    counts["All"] = sum(counts.values(), Counter())
    print("| Alteration | Tried | Passed, no control | Passed, with a control |\n|---|--:|--:|--:|")
    for kind, count in counts.items():
        print(f"| {kind} | {count['tried']} | {count['alone']:d} | {count['controlled']:d} |")
    for kind, passed, where in sorted(results) if options.verbose else ():
        if any(passed):
            print(f"- {kind}{'' if all(passed) else ', with a control' if passed[1] else ', without one'}: {where}")


if __name__ == "__main__":
    main()
