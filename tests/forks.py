"""Runs flagdiff in real processes, without paying for its imports each time.

A server loads flagdiff once, and forks for each run. The child takes its own arguments, variables, folder and output,
and runs the program as `__main__`. A test of start-up, of what is imported, or of a variable that Python reads as it
starts needs `subprocess` instead.
"""

import atexit
import gc
import io
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

TIMEOUT = 120
_CAN_FORK = sys.platform == "linux"  # the system libraries of macOS do not survive a fork
_VARIABLES = {**os.environ, "PYTHONUNBUFFERED": ""}  # taken before any test changes them


def python(*arguments, cwd=None, env=None, text=False):
    """Runs a script, or `-m` and a module, and captures its output as `subprocess.run` does. One at a time."""
    command = [sys.executable, *map(str, arguments)]
    if not _CAN_FORK:
        return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=text, timeout=TIMEOUT)
    request = [command[1:], str(Path(cwd or ".").absolute()), dict(os.environ if env is None else env)]
    mode = "w+" if text else "w+b"
    with TemporaryFile(mode) as out, TemporaryFile(mode) as err:
        socket.send_fds(_server(), [json.dumps(request).encode()], [out.fileno(), err.fileno()])
        code = int(_server().recv(16))
        if code == -signal.SIGALRM:
            raise subprocess.TimeoutExpired(command, TIMEOUT)
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(command, code, out.read(), err.read())


@cache
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen([sys.executable, __file__], env=_VARIABLES, stdin=theirs, stdout=subprocess.DEVNULL)
    atexit.register(process.wait)
    atexit.register(ours.close)  # comes first, and ends the server
    return ours


def _warm_up():
    """One comparison loads what most commands need, and compiles the templates."""
    from flagdiff.cli.app import app

    for module in ("action.main", "projects.home", "projects.capturing", "recording.suite", "recording.replay"):
        import_module(f"flagdiff.{module}")
    example = Path(__file__).parent.parent / "examples/bikeshare/recordings"
    with TemporaryDirectory() as out, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        app(["compare", f"{example}/off", f"{example}/on", "--jobs", "1", "--out", out], standalone_mode=False)
    gc.freeze()  # or each child's collector would touch, and so copy, all of the server's memory


def _serve():
    """Returns only in a child, with its request. Exits once the tests hang up."""
    with socket.socket(fileno=os.dup(0)) as line:
        while True:
            request, outputs, _, _ = socket.recv_fds(line, 1 << 20, 2)
            if not request:
                sys.exit()
            if not (child := os.fork()):
                return outputs, *json.loads(request)
            for output in outputs:
                os.close(output)
            line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _run(outputs, arguments, cwd, env):
    signal.alarm(TIMEOUT)
    for standard, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), *outputs]):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    if arguments[0] == "-m":
        sys.argv, sys.path[0] = arguments[1:], cwd
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path[0] = arguments, str(Path(arguments[0]).parent)
        runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__main__":
    _warm_up()
    request = _serve()
    try:
        _run(*request)
    except SystemExit as ending:
        # By then Python has flushed the output and joined the threads. Unloading the modules takes longer than a run.
        atexit.register(os._exit, ending.code or 0)
        raise
