"""Record a true migration's suite once, and replay it on fresh servers, old and new: replay.py OUT SERVER..."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import record
import score
from servers import Host

REPLAYS = {"off-again": False, "off-third": False, "on": True}  # whether to the new backend


def replay(suite, new, folder, name):
    with Host() as host:
        suite.serve(host, new)
        subprocess.run(["flagdiff", "replay", "off", "--to", host.url, "--out", name], cwd=folder, check=False)


def answered(run):
    entries = [entry for file in run.glob("*.har") for entry in json.loads(file.read_text())["log"]["entries"]]
    return sum(entry["response"]["status"] > 0 for entry in entries)


def main(out, servers):
    rows = []
    for server in servers:
        suite, folder = importlib.import_module(f"suites.{server}"), out / server
        record.record(suite, False, folder / "off")
        for name, new in REPLAYS.items():
            replay(suite, new, folder, name)
        (folder / "truth.json").write_text(record.truth(server, suite))
        numbers, _ = score.score(folder)
        rows.append(
            f"{score.table_row(server, numbers)} {answered(folder / 'off-third')} of {answered(folder / 'off')} |"
        )
    print(f"{score.HEAD} Calls replayed |", "|---" + "|--:" * 5 + "|", *rows, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:]) if sys.argv[2:] else sys.exit(__doc__)
