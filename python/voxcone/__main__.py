"""The `voxcone` command: the program that lies beside the library."""

import os
import signal
import sys

from ._c import LIBRARY


def main() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    os.execv(LIBRARY.with_name("voxcone"), ["voxcone", *sys.argv[1:]])


if __name__ == "__main__":
    main()
