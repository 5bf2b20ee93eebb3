"""The `regraft` command, which is the program that the package holds."""

import os
import signal
import sys
from pathlib import Path

from regraft._installed import installed_targets


def main() -> None:
    program = Path(__file__).with_name("bin") / "regraft"
    # The search is slow, and only these words lead to a target that is not built in.
    if any(word.partition("=")[0] in ("--target", "targets", "replay") for word in sys.argv[1:]):
        files = map(str, installed_targets())
        os.environ["REGRAFT_PATH"] = ":".join([os.environ.get("REGRAFT_PATH", ""), *files])
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["regraft", *sys.argv[1:]])


if __name__ == "__main__":
    main()
