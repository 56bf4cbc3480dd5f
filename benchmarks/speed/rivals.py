"""What flagdiff is set against, on folders of traces: rivals.py floor|deepdiff FOLDER

Neither pairs nor checks noise: the calls of one test are taken in order.
"""

import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson


def bodies(path: Path) -> Iterator[Any]:
    with zipfile.ZipFile(path) as trace:
        for line in trace.read("0-trace.network").splitlines():
            yield orjson.loads(trace.read(orjson.loads(line)["snapshot"]["response"]["content"]["_file"]))


def pairs(folder: Path) -> Iterator[tuple[Any, Any]]:
    for off in (folder / "off").glob("*/trace.zip"):
        yield from zip(bodies(off), bodies(folder / "on" / off.relative_to(folder / "off")), strict=True)


if __name__ == "__main__":
    if sys.argv[1] == "floor":
        print(sum(0 for _ in pairs(Path(sys.argv[2]))))
    else:
        from deepdiff import DeepDiff

        print(sum(len(found) for both in pairs(Path(sys.argv[2])) for found in DeepDiff(*both).values()))
