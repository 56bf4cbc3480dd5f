"""Scores flagdiff on the recordings that record.sh makes: score.py FOLDER [--verbose]

For each server it counts the false alarms between its three runs, and then changes one leaf of one JSON response at a
time in run b, and counts the changes that give a blocking finding which the unchanged pair does not have.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from itertools import combinations
from pathlib import Path
from typing import Any

from flagdiff.comparison.lending import Ledger
from flagdiff.comparison.noise.lent import Lent
from flagdiff.comparison.study import Study
from msgspec.structs import replace

import flagdiff
from flagdiff.comparison.findings.tally import Tally
from flagdiff.comparison.options import Options
from flagdiff.model.exchange import Recording
from flagdiff.model.settings import Settings
from flagdiff.model.values import ABSENT, Place, leaves
from flagdiff.pipeline import runs
from flagdiff.pipeline.sources import sources_of
from flagdiff.pipeline.workers import Context, Workers
from flagdiff.readers.files import Store

OPTIONS = Options(Settings())
CHANGES = ("steady value changed", "moving value emptied or retyped", "field removed")


def tests_of(server: Path) -> Iterator[tuple[str, list[Recording]]]:
    with Workers(OPTIONS, 1) as workers:
        _, jobs = runs.survey(
            sources_of([server / "a", server / "b"]), OPTIONS.settings.limits, workers, lambda *_: None
        )
    context = Context(Store(OPTIONS.settings.limits), OPTIONS)
    for job in jobs:
        yield job.test, runs.load(context, job, runs.Census())[0]


def blocking(test: str, before: Recording, after: Recording, others: Ledger) -> set[tuple[str, str]]:
    """As the pipeline does it: once, and again if the run's other tests know a value that this one doubts."""
    study, own, known = Study(test, before, after, OPTIONS), Ledger(), deepcopy(others)
    own.add(study)
    known.take_over(own)
    known.close()
    if lent := known.settling(own).get(test):
        study = Study(test, before, after, OPTIONS, lent=Lent(lent, {}))
    tally = Tally("a", "b", OPTIONS)
    tally.add(study)
    return {(finding.id, repr(finding.examples)) for finding in tally.result().findings if finding.blocking}


def nudged(value: Any) -> Any:
    """The smallest change that a migration might make: a cent, a flag, one character."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + (1 if isinstance(value, int) else 0.01)
    if not value:
        return "x"
    at = max((at for at, char in enumerate(value) if char.isalnum()), default=0)
    return (
        value[:at]
        + (str((int(value[at]) + 1) % 10) if value[at].isdecimal() else "ab"[value[at] == "a"])
        + value[at + 1 :]
    )


def with_leaf(body: bytes, place: Place, value: Any) -> bytes:
    holder = root = json.loads(body)
    for step in place[:-1]:
        holder = holder[step]
    if value is ABSENT:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    return json.dumps(root).encode()


def changes(study: Study) -> Iterator[tuple[str, int, Place, Any]]:
    """What to change in which of the later run's calls. Of a large body, about 200 leaves, evenly spread."""
    for pair in (pair for endpoint in study.endpoints for pair in endpoint.pairs if pair.walked):
        if "json" not in pair.after.exchange.media_type:
            continue
        earlier = dict(leaves(pair.before.response()))
        found = [leaf for leaf in leaves(pair.after.response()) if leaf[0]]
        for place, value in found[:: 1 + len(found) // 200]:
            if earlier.get(place, ABSENT) == value:
                yield CHANGES[0], pair.after.index, place, nudged(value)
            else:
                yield CHANGES[1], pair.after.index, place, "" if isinstance(value, str) else str(value)
            if value is not None and isinstance(place[-1], str):
                yield CHANGES[2], pair.after.index, place, ABSENT


def mutate(server: Path, verbose: bool) -> tuple[Counter[str], Counter[str]]:
    made: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    studies = [Study(test, before, after, OPTIONS) for test, (before, after) in tests_of(server)]
    for study in studies:
        test, (before, after), others = study.test, study.runs, Ledger()
        for other in studies:
            if other is not study:
                others.add(other)
        clean = blocking(test, before, after, others)
        for kind, index, place, value in changes(study):
            exchanges = list(after.exchanges)
            exchanges[index] = replace(exchanges[index], body=with_leaf(exchanges[index].body, place, value))
            found = bool(blocking(test, before, replace(after, exchanges=exchanges), others) - clean)
            made[kind] += 1
            caught[kind] += found
            if verbose and not found:
                print(f"missed: {test}, call {index}, {place} = {value!r}", file=sys.stderr)
    return made, caught


def alarms(report: flagdiff.Report, verbose: bool) -> int:
    found = [finding for finding in report.findings if finding.blocking]
    for one in found if verbose else ():
        print(f"false alarm: {one.method} {one.path} {one.field}: {one.before!r}, {one.after!r}", file=sys.stderr)
    return len(found)


def main(folder: Path, verbose: bool) -> None:
    print(
        "| Server | Endpoints | False alarms: a–b, a–c, b–c | With a control | "
        + " | ".join(CHANGES).capitalize()
        + " |"
    )
    print("|---" * (4 + len(CHANGES)) + "|")
    for server in sorted(path for path in folder.iterdir() if path.is_dir()):
        reports = [flagdiff.compare(server / one, server / two) for one, two in combinations("abc", 2)]
        controlled = flagdiff.compare(server / "a", server / "b", control=server / "c")
        made, caught = mutate(server, verbose)
        cells = [
            server.name,
            reports[0].comparisons[0].summary.endpoints,
            ", ".join(str(alarms(report, verbose)) for report in reports),
            alarms(controlled, verbose),
            *(f"{caught[kind]} of {made[kind]}" for kind in CHANGES),
        ]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--verbose" in sys.argv)
