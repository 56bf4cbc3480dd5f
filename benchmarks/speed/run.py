"""Times flagdiff beside DeepDiff and microdiff, and then on inputs of two sizes: run.py FOLDER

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
WITH_RIVALS = 3  # the first of the workloads


class Timing(NamedTuple):
    seconds: float
    mb: int  # the peak of the largest process


def timed(command: list[str | Path], output: Path, rounds: int = ROUNDS) -> Timing:
    """The quickest of some rounds."""
    found = []
    for _ in range(rounds):
        with output.open("wb") as file:
            start = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=file).pid, 0)
        found.append(Timing(time.perf_counter() - start, usage.ru_maxrss // 1024))
        if os.waitstatus_to_exitcode(status) not in (0, 1) or not output.stat().st_size:
            sys.exit(f"failed: {command}")
    return min(found)


def in_a_process(expression: str) -> str:
    """A child's peak memory starts at its parent's, so this process holds nothing large."""
    code = f"import orjson; from pathlib import Path; from workloads import WORKLOADS; print({expression})"
    return subprocess.run([sys.executable, "-c", code], cwd=HERE, check=True, stdout=subprocess.PIPE, text=True).stdout


def inputs(folder: Path, name: str, size: int) -> Path:
    path = folder / f"{''.join(filter(str.isalnum, name))}-{size}"
    if not path.exists():
        in_a_process(f"WORKLOADS[{name!r}].write(Path({str(path)!r}), {size})")
    return path


def flagdiff(folder: Path, name: str, size: int, rounds: int = ROUNDS) -> Timing:
    data, report = inputs(folder, name, size), folder / "report.json"
    command = [sys.executable, "-m", "flagdiff", "compare", data / "off", data / "on", "--format", "json"]
    timing = timed(command, report, rounds)
    found = in_a_process(f"len(orjson.loads(Path({str(report)!r}).read_bytes())['comparisons'][0]['findings'])")
    if int(found) != (planted := WORKLOADS[name].findings(size)):
        sys.exit(f"{name}: {int(found)} findings, and {planted} were planted")
    return timing


def beside_rivals(folder: Path) -> None:
    rivals, output = folder / "rivals", folder / "count"
    if not rivals.exists():
        subprocess.run([sys.executable, "-m", "venv", rivals], check=True)
        subprocess.run([rivals / "bin/pip", "install", "-q", DEEPDIFF, f"orjson=={orjson.__version__}"], check=True)
        subprocess.run(["npm", "install", "--silent", "--prefix", rivals, *NODE_PACKAGES], check=True)
    script = shutil.copy(HERE / "microdiff.mjs", rivals)
    print("| Input | Tool | Seconds | Times the floor | MB | Differences reported |\n|---|---|--:|--:|--:|--:|")
    for name, workload in list(WORKLOADS.items())[:WITH_RIVALS]:
        data = inputs(folder, name, workload.size)
        floor = timed([sys.executable, HERE / "rivals.py", "floor", data], output)
        rows = [("The floor", floor, 0)]
        rows.append(("flagdiff", flagdiff(folder, name, workload.size), workload.findings(workload.size)))
        rows.append((NODE_PACKAGES[0], timed(["node", script, data], output), int(output.read_text())))
        deepdiff = timed([rivals / "bin/python", HERE / "rivals.py", "deepdiff", data], output, rounds=1)
        for tool, (seconds, mb), count in [*rows, (DEEPDIFF, deepdiff, int(output.read_text()))]:
            print(f"| {name} | {tool} | {seconds:.1f} | {seconds / floor.seconds:.1f} | {mb} | {count:,} |", flush=True)


def growth(folder: Path) -> None:
    print("\n| Input | Seconds | MB | A tenth of it: seconds | MB |\n|---|--:|--:|--:|--:|")
    for name, workload in WORKLOADS.items():
        whole, tenth = (flagdiff(folder, name, workload.size // share, rounds=1) for share in (1, 10))
        print(f"| {name} | {whole.seconds:.1f} | {whole.mb} | {tenth.seconds:.1f} | {tenth.mb} |", flush=True)


if __name__ == "__main__":
    (scratch := Path(sys.argv[1]).resolve()).mkdir(parents=True, exist_ok=True)
    beside_rivals(scratch)
    growth(scratch)
