"""Times flagdiff beside DeepDiff and microdiff, and then on large inputs: run.py FOLDER

Run it with the Python that has flagdiff installed. It needs Node, and keeps its inputs and the rivals in FOLDER.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import orjson
from workloads import WORKLOADS

HERE = Path(__file__).parent
DEEPDIFF, NODE_PACKAGES = "deepdiff==9.3.0", ("microdiff@1.6.0", "adm-zip@0.6.1")
ROUNDS = 3


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float  # of all processes
    mb: int  # the peak of the largest process


def timed(command: list[str | Path], output: Path, rounds: int = ROUNDS) -> Timing:
    """The quickest of some rounds."""
    found = []
    for _ in range(rounds):
        with output.open("wb") as file:
            start = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=file).pid, 0)
        found.append(Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024))
        if os.waitstatus_to_exitcode(status) not in (0, 1) or not output.stat().st_size:
            sys.exit(f"failed: {command}")
    return min(found)


def in_a_process(expression: str) -> str:
    """A child's peak memory starts at its parent's, so this process holds nothing large."""
    code = f"import orjson; from pathlib import Path; from workloads import WORKLOADS; print({expression})"
    return subprocess.run([sys.executable, "-c", code], cwd=HERE, check=True, stdout=subprocess.PIPE, text=True).stdout


def inputs(folder: Path, name: str) -> Path:
    path = folder / "".join(filter(str.isalnum, name))
    if not path.exists():
        in_a_process(f"WORKLOADS[{name!r}][0](Path({str(path)!r}))")
    return path


def flagdiff(folder: Path, name: str, *options: str, rounds: int = ROUNDS) -> Timing:
    data, report = inputs(folder, name), folder / "report.json"
    command = [sys.executable, "-m", "flagdiff", "compare", data / "off", data / "on", "--format", "json", *options]
    timing = timed(command, report, rounds)
    found = in_a_process(f"len(orjson.loads(Path({str(report)!r}).read_bytes())['comparisons'][0]['findings'])")
    if int(found) != WORKLOADS[name][1]:
        sys.exit(f"{name}: {int(found)} findings, and {WORKLOADS[name][1]} were planted")
    return timing


def beside_rivals(folder: Path) -> None:
    name = next(iter(WORKLOADS))
    data, rivals, output = inputs(folder, name), folder / "rivals", folder / "count"
    if not rivals.exists():
        subprocess.run([sys.executable, "-m", "venv", rivals], check=True)
        subprocess.run([rivals / "bin/pip", "install", "-q", DEEPDIFF, f"orjson=={orjson.__version__}"], check=True)
        subprocess.run(["npm", "install", "--silent", "--prefix", rivals, *NODE_PACKAGES], check=True)
    script = shutil.copy(HERE / "microdiff.mjs", rivals)
    floor = timed([sys.executable, HERE / "rivals.py", "floor", data], output)
    print("| Tool | Seconds | Times the floor | CPU seconds | MB | Differences reported |\n|---|--:|--:|--:|--:|--:|")

    def row(tool: str, timing: Timing, count: int | None = None) -> None:
        figures = f"{timing.seconds:.1f} | {timing.seconds / floor.seconds:.1f} | {timing.cpu_seconds:.1f}"
        print(f"| {tool} | {figures} | {timing.mb} | {count or int(output.read_text()):,} |", flush=True)

    row("The floor", floor)
    row("flagdiff", flagdiff(folder, name), WORKLOADS[name][1])
    row("flagdiff `--jobs 1`", flagdiff(folder, name, "--jobs", "1"), WORKLOADS[name][1])
    row(NODE_PACKAGES[0], timed(["node", script, data], output))
    row(DEEPDIFF, timed([rivals / "bin/python", HERE / "rivals.py", "deepdiff", data], output, rounds=1))


def large_inputs(folder: Path) -> None:
    print("\n| Input | Seconds | MB |\n|---|--:|--:|")
    for name in WORKLOADS:
        timing = flagdiff(folder, name, rounds=1)
        print(f"| {name} | {timing.seconds:.1f} | {timing.mb} |", flush=True)


if __name__ == "__main__":
    (scratch := Path(sys.argv[1]).resolve()).mkdir(parents=True, exist_ok=True)
    beside_rivals(scratch)
    large_inputs(scratch)
