"""kill_points.py FOLDER ARGUMENT...: runs a command in copies of FOLDER, and kills copy N at its Nth file operation.

The copies are FOLDER-1, FOLDER-2 and so on, up to the first in which the command ends by itself. Prints its number.
"""

import itertools
import os
import shutil
import signal
import sys
from contextlib import suppress

from flagdiff.cli import main

CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.link", "os.chmod"}


def in_a_copy(folder, number):
    os.chdir(shutil.copytree(folder, f"{folder}-{number}"))


def kill_at(number):
    operations = itertools.count(1)

    def hook(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        is_idle = event == "os.mkdir" and os.path.isdir(arguments[0])  # noqa: PTH112
        if (writes or event in CHANGES) and not is_idle and next(operations) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    folder = sys.argv.pop(1)
    in_a_copy(folder, 0)
    with suppress(SystemExit):  # loads the modules once, for all the forks
        main()
    for number in itertools.count(1):
        in_a_copy(folder, number)
        if not (child := os.fork()):
            kill_at(number)
            try:
                main()
            finally:
                os._exit(0)
        if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
            print(number)
            break
