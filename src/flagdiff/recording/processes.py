"""Starts a user's commands so that nothing they start outlives them."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from flagdiff import text
from flagdiff.errors import FlagdiffError

Process = subprocess.Popen[bytes]

_GRACE = 10  # seconds between asking a process to stop and killing it
_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def interruptible() -> Iterator[None]:
    """A runner that cancels the job, or a terminal that closes, is taken as Ctrl-C."""
    heeded = [stop for stop in _STOPS if signal.getsignal(stop) != signal.SIG_IGN]
    before = {stop: signal.signal(stop, signal.default_int_handler) for stop in heeded}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


@contextmanager
def started(command: str | Sequence[str], variables: Mapping[str, str], *, aside: bool = False) -> Iterator[Process]:
    """A text is run by the shell. `aside` sends the command's output to standard error."""
    is_text = isinstance(command, str)
    try:
        process = subprocess.Popen(
            command if is_text else [shutil.which(command[0]) or command[0], *command[1:]],  # npx.cmd on Windows
            shell=is_text,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL if is_text else None,
            stdout=2 if aside else None,
            start_new_session=True,
        )
    except OSError as error:
        raise FlagdiffError(f"{command[0]}: cannot be run ({text.explain(error)})") from None
    try:
        yield process
    finally:
        _stop(process, signal.SIGINT if not is_text and process.poll() is None else signal.SIGTERM)


def exit_code(process: Process) -> int:
    """Waits. A signal reads as it does in a shell."""
    code = process.wait()
    return code if code >= 0 else 128 - code


def _stop(process: Process, first: signal.Signals) -> None:
    """A test runner is interrupted, since that is when it stops the servers that it started in other groups."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
        return
    try:
        with suppress(ProcessLookupError, PermissionError):  # the group has ended
            os.killpg(process.pid, first)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE if first == signal.SIGINT else 0)
            if first == signal.SIGINT:  # a shell's background jobs ignore that one
                os.killpg(process.pid, signal.SIGTERM)
            deadline = time.monotonic() + _GRACE
            while (process.poll() is None or _has_members(process.pid)) and time.monotonic() < deadline:
                time.sleep(0.02)
    finally:  # also on a second Ctrl-C
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _has_members(group: int) -> bool:
    """Linux counts the dead as members until they are reaped, which in a container may be never."""
    os.killpg(group, 0)
    if sys.platform != "linux":
        return True
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, _, member_of = (stat / "stat").read_bytes().rpartition(b")")[2].split()[:3]
            if state != b"Z" and int(member_of) == group:
                return True
    return False
