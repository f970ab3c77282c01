"""The `clew` command, which the package installs."""

import signal
import sys

from clewdb import _native


def main() -> int:
    # The command handles Ctrl-C itself, and Python's handler would raise only after it has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["clew", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
