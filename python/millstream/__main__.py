"""The `millstream` command, which the package carries as a program of its own."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Becomes that program."""
    # A program inherits the signals that Python ignores.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    program = str(Path(__file__).parent / "bin" / "millstream")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
