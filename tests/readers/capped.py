"""capped.py MB ARGUMENT...: runs a command in so much address space."""

import resource
import sys

from flagdiff.cli import main

if __name__ == "__main__":
    most = int(sys.argv.pop(1)) << 20
    resource.setrlimit(resource.RLIMIT_AS, (most, most))
    main()
