"""Runs the `tinct` command that the package contains."""

import os
import signal
import sys

from ._library import PROGRAM_PATH


def main() -> None:
    # The interpreter ignores SIGPIPE and SIGXFSZ, and the command would inherit that disposition.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(PROGRAM_PATH, ["tinct", *sys.argv[1:]])


if __name__ == "__main__":
    main()
