"""Score the installed flagdiff on recorded suites, and print a Markdown table."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

HEAD = "| Server | False rows, no control | False rows, with a control | Changes found | Rows that match no change |"


def compare(folder, *runs):
    done = subprocess.run(
        ["flagdiff", "compare", *runs, "--format", "json"], cwd=folder, capture_output=True, text=True
    )
    if not done.stdout:
        sys.exit(f"{folder}: flagdiff wrote no report: {done.stderr}")
    comparison = json.loads(done.stdout)["comparisons"][0]
    return comparison | {"rows": [row for row in comparison["causes"] if row["blocking"]], "code": done.returncode}


def same_route(one, other):
    """A segment such as `{id}`, on either side, stands for any. An operation after the path is set aside."""
    one, other = (re.split("[ ?#]", path)[0].split("/") for path in (one, other))
    return len(one) == len(other) and all(
        a == b or re.search(r"\{.+\}", a + b) for a, b in zip(one, other, strict=True)
    )


def at(finding, method, path, field):
    wanted, got = field.replace("[]", ""), (finding["field"] or "").replace("[]", "")
    return (
        method in ("*", finding["method"])
        and (path == "*" or same_route(path, finding["path"]))
        and (field == "*" or got == wanted or got.startswith((f"{wanted}.", f"{wanted}[")))
    )


def places(finding, change):
    return [place for place in change["at"] if at(finding, *place) and change.get("test", "") in finding["test"]]


def told(finding, changes):
    """The changes that a finding tells. A changed field does not also tell a change of the list that holds it."""
    text = json.dumps([finding[key] for key in ("field", "before", "after", "examples")], ensure_ascii=False)
    matches = [
        (len(field.replace("[]", "")), change["change"])
        for change in changes
        if finding["blocking"] or change.get("notice")
        if change.get("shows", "") in text and change.get("kind", finding["kind"]) == finding["kind"]
        for _, _, field in places(finding, change)
    ]
    return {name for depth, name in matches if depth == max(matches)[0]}


def describe(row, comparison):
    first = next(finding for finding in comparison["findings"] if finding["id"] in row["findings"])
    return f"{first['method']} {first['path']} {', '.join(row['subjects'])}: {row['cause']}"[:240]


def score(folder):
    """Returns the table's numbers, and the lines behind them."""
    changes = json.loads((folder / "truth.json").read_text())
    alone = compare(folder, "off", "off-third")
    controlled = compare(folder, "off", "off-third", "--control", "off-again")
    changed = compare(folder, "off", "on", "--control", "off-again")
    findings = changed["findings"]
    named = {name for finding in findings for name in told(finding, changes)}
    missed = [change for change in changes if change["change"] not in named]
    real = {finding["id"] for finding in findings if any(places(finding, change) for change in changes)}
    stray = [row for row in changed["rows"] if real.isdisjoint(row["findings"])]
    lines = [f"false without a control: {describe(row, alone)}" for row in alone["rows"]]
    lines += [f"false with a control: {describe(row, controlled)}" for row in controlled["rows"]]
    lines += [f"missed: {change['change']} {change['at'][0]}" for change in missed]
    lines += [f"matches no change: {describe(row, changed)}" for row in stray]
    undecided = sum(comparison["code"] == 2 for comparison in (alone, controlled, changed))
    found = len(changes) - len(missed)
    return (len(alone["rows"]), len(controlled["rows"]), found, len(changes), len(stray), undecided), lines


def table_row(name, numbers):
    alone, controlled, found, changes, stray, undecided = numbers
    name += f" ({undecided} without a verdict)" if undecided else ""
    return f"| {name} | {alone} | {controlled} | {found} of {changes} | {stray} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="a server's recordings, or a folder of such folders")
    parser.add_argument("--verbose", action="store_true", help="list the false rows and the misses")
    options = parser.parse_args()
    folders = [
        run.parent for top in options.folders for run in sorted([*top.glob("off-third"), *top.glob("*/off-third")])
    ]
    if not folders:
        parser.error("no folder holds a run named off-third")
    scores = {folder.resolve().name: score(folder) for folder in folders}
    print(HEAD)
    print("|---|--:|--:|--:|--:|")
    for name, (numbers, _) in scores.items():
        print(table_row(name, numbers))
    print(table_row("All", map(sum, zip(*(numbers for numbers, _ in scores.values()), strict=True))))
    for name, (_, lines) in scores.items():
        if options.verbose and lines:
            print(f"\n{name}", *lines, sep="\n- ")


if __name__ == "__main__":
    main()
