"""What flagdiff is set against, on folders of traces or on one HAR file a side: rivals.py floor|deepdiff FOLDER

Neither pairs nor checks noise: the calls of one test are taken in order. For the floor, a page is parsed with the
parser that flagdiff uses; DeepDiff takes it as text.
"""

import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson


def bodies(path: Path) -> Iterator[Any]:
    if path.suffix == ".har":
        for entry in orjson.loads(path.read_bytes())["log"]["entries"]:
            yield orjson.loads(entry["response"]["content"]["text"])
        return
    with zipfile.ZipFile(path) as trace:
        for line in trace.read("0-trace.network").splitlines():
            data = trace.read(orjson.loads(line)["snapshot"]["response"]["content"]["_file"])
            yield data.decode() if data.startswith(b"<") else orjson.loads(data)


def pairs(folder: Path) -> Iterator[tuple[Any, Any]]:
    for off in (folder / "off").rglob("*.*"):
        yield from zip(bodies(off), bodies(folder / "on" / off.relative_to(folder / "off")), strict=True)


if __name__ == "__main__":
    if sys.argv[1] == "floor":
        from selectolax.lexbor import LexborHTMLParser

        for page in (body for both in pairs(Path(sys.argv[2])) for body in both if type(body) is str):
            LexborHTMLParser(page)
        print(0)
    else:
        from deepdiff import DeepDiff

        print(sum(len(found) for both in pairs(Path(sys.argv[2])) for found in DeepDiff(*both).values()))
