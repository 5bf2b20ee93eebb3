"""The `regraft` command, which is the program that the package holds."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("bin") / "regraft"
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["regraft", *sys.argv[1:]])


if __name__ == "__main__":
    main()
