"""Runs a suite and records it: once behind the proxy, or once for each value of a flag."""

import re
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

from flagdiff.errors import FlagdiffError
from flagdiff.recording import processes, proxy
from flagdiff.recording.har_log import HarLog, fresh_folder
from flagdiff.recording.protocol import OUT_VARIABLE, URL_VARIABLE
from flagdiff.recording.target import Target

Say = Callable[[str], None]

_PLACEHOLDER = re.compile(r"(?<![{$])\{(\w+)\}")  # not Postman's {{url}}, nor the shell's ${url}
_LABEL = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,40}")


class Side(NamedTuple):
    label: str
    value: str
    target: str | None
    is_control: bool = False


class Recorded(NamedTuple):
    label: str
    folder: Path
    is_control: bool
    code: int  # the suite's


@dataclass(frozen=True, kw_only=True)
class Plan:
    variable: str
    sides: list[Side]
    command: Sequence[str]
    serve: str | None
    reset: str | None
    port: int
    headers: Sequence[str]
    timeout: float
    insecure: bool


def sides_of(flag: str, targets: Sequence[str], controls: int) -> tuple[str, list[Side]]:
    """The flag's variable, and the runs in the order in which they are made."""
    variable, _, listed = flag.partition("=")
    values = listed.split(",")
    if not variable or len(values) < 2:
        raise FlagdiffError(f"--flag {flag}: give a variable and two or more values, as in NEW_BACKEND=off,on")
    if len(set(values)) < len(values):
        raise FlagdiffError(f"--flag {flag}: a value is given twice; the first is already run again, as the control")
    if len(targets) not in (0, 1, len(values)):
        raise FlagdiffError(f"give one --target, or one for each of the flag's {len(values)} values")
    labels = values
    if not all(map(_LABEL.fullmatch, values)) or len(set(map(str.lower, values))) < len(values):
        labels = ["off", "on", *(f"on-{number}" for number in range(2, len(values)))]
    sides = [
        Side(labels[at], value, targets[at % len(targets)] if targets else None) for at, value in enumerate(values)
    ]
    again = [f"{labels[0]}.again" + f"-{number}" * (number > 1) for number in range(1, controls + 1)]
    return variable, [sides[0], *(sides[0]._replace(label=label, is_control=True) for label in again), *sides[1:]]


def record(target: Target, port: int, out: Path, command: Sequence[str], say: Say, warn: Say) -> tuple[int, HarLog]:
    """The command's exit code, and what was kept. With no command, records until it is interrupted."""
    with processes.interruptible(), proxy.listen(port) as listener:
        log = HarLog(out)
        try:
            with proxy.recording(listener, target, log, warn) as url:
                say(f"recording {target.origin} at {url}{'' if command else '; stop with Ctrl-C'}")
                if not command:
                    threading.Event().wait()
                filled = [_filled(word, {"url": url}) for word in command]
                with processes.started(filled, {URL_VARIABLE: url}) as process:
                    return processes.exit_code(process), log
        except KeyboardInterrupt:
            return 130 if command else 0, log


def record_all(plan: Plan, folder: Path, say: Say, warn: Say) -> list[Recorded]:
    """A suite that fails is still compared, so only a run that recorded nothing stops the rest."""
    with proxy.listen(0) as free:
        server_port = str(free.getsockname()[1])
    places = [
        {"flag": side.value, "port": server_port, "out": str(folder.absolute() / side.label)} for side in plan.sides
    ]
    targets = [_target(plan, side, known) for side, known in zip(plan.sides, places, strict=True)]
    first = targets[0]
    if first and all(target == first for target in targets) and not (plan.serve or plan.reset) and first.listens():
        warn(f"only the suite sees {plan.variable}; if the server reads it, start the server with --serve")
    runs = []
    with processes.interruptible(), proxy.listen(plan.port) as listener:  # one port, since answers may quote it
        fresh_folder(folder)
        for number, (side, target, known) in enumerate(zip(plan.sides, targets, places, strict=True), 1):
            say(f"run {number} of {len(plan.sides)}: {side.label} ({plan.variable}={side.value})")
            try:
                runs.append(_record_side(plan, side, target, folder / side.label, known, listener, warn))
            except FlagdiffError as error:
                kept = f"; the earlier runs are in {folder}" if runs else ""
                raise FlagdiffError(f'run "{side.label}": {error}{kept}') from None
    return runs


def _target(plan: Plan, side: Side, known: Mapping[str, str]) -> Target | None:
    if side.target is None:
        return None
    headers = [_filled(line, known) for line in plan.headers]
    return Target.of(_filled(side.target, known), headers, plan.timeout, plan.insecure)


def _record_side(
    plan: Plan,
    side: Side,
    target: Target | None,
    out: Path,
    known: Mapping[str, str],
    listener: socket.socket,
    warn: Say,
) -> Recorded:
    variables = {plan.variable: side.value, OUT_VARIABLE: known["out"]}
    log = HarLog(out)
    with ExitStack() as running:
        if plan.reset:
            reset = running.enter_context(processes.started(_filled(plan.reset, known), variables, aside=True))
            if code := processes.exit_code(reset):
                raise FlagdiffError(f"--reset failed with exit code {code}")
        if target:
            if plan.serve:
                running.enter_context(_served(_filled(plan.serve, known), variables, target))
            url = running.enter_context(proxy.recording(listener, target, log, warn))
            known, variables = {**known, "url": url}, {**variables, URL_VARIABLE: url}
        command = [_filled(word, known) for word in (plan.command if target else _with_tracing(plan.command))]
        code = processes.exit_code(running.enter_context(processes.started(command, variables, aside=True)))
    if not (log.answered if target else any(not path.name.startswith(".") for path in out.glob("*"))):
        raise FlagdiffError(f"nothing was recorded (the suite's exit code is {code}); {_remedy(target, log)}")
    return Recorded(side.label, out, side.is_control, code)


def _remedy(target: Target | None, log: HarLog) -> str:
    if target is None:
        return "give --target to record through the proxy, or have the suite write its recordings to {out}"
    if log.calls:
        return f"{target.origin} answered no call"
    return f"the suite must call the proxy, which is {{url}} in its arguments and ${URL_VARIABLE} in its environment"


@contextmanager
def _served(command: str, variables: Mapping[str, str], target: Target) -> Iterator[None]:
    if target.listens():
        raise FlagdiffError(f"{target.origin} is in use before --serve has started; stop the server that is there")
    with processes.started(command, variables, aside=True) as server:
        deadline = time.monotonic() + target.timeout
        while not target.listens():
            if server.poll():
                raise FlagdiffError(f"--serve ended with exit code {processes.exit_code(server)}")
            if time.monotonic() > deadline:
                raise FlagdiffError(f"--serve did not listen on {target.origin} within {target.timeout:g} seconds")
            time.sleep(0.05)
        yield


def _with_tracing(command: Sequence[str]) -> list[str]:
    """Both runners let the last of a repeated option win."""
    names = [PurePath(word).stem.partition("@")[0] for word in command]
    if "{out}" in placeholders(command):
        return [*command]
    if "playwright" in names and "test" in command[names.index("playwright") :]:
        return [*command, "--trace", "on", "--output", "{out}"]
    if "pytest" in names:
        return [*command, "--tracing", "on", "--output", "{out}"]
    return [*command]


def placeholders(templates: Sequence[str]) -> set[str]:
    return {found[0] for template in templates for found in _PLACEHOLDER.finditer(template)}


def _filled(template: str, known: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: known.get(found[1], found[0]), template)
