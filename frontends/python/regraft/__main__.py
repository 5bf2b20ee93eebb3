"""The `regraft` command, which is the program that the package holds."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from regraft._installed import installed_targets


def main() -> None:
    folder = Path(__file__).with_name("bin")
    # The search is slow, and only these words lead to a target that is not built in.
    if any(word.partition("=")[0] in ("--target", "targets", "replay") for word in sys.argv[1:]):
        files = map(str, installed_targets())
        os.environ["REGRAFT_PATH"] = os.pathsep.join([os.environ.get("REGRAFT_PATH", ""), *files])
    if sys.platform == "win32":
        # No process can turn into another there. Ctrl-C reaches both, and is the program's affair.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(subprocess.call([folder / "regraft.exe", *sys.argv[1:]]))
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(folder / "regraft", ["regraft", *sys.argv[1:]])


if __name__ == "__main__":
    main()
