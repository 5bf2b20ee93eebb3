"""The time and the peak memory of whole processes.

A child's peak starts at its parent's, so this and its users import nothing big.
"""

import os
import resource
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

MIB = 1 << 20


@dataclass(frozen=True)
class Run:
    seconds: float
    peak: int  # In bytes.
    output: str
    failure: str = ""

    def __str__(self) -> str:
        return self.failure or f"{self.seconds:.3g} s, {self.peak / MIB:,.0f} MiB"


def run(command: Sequence[object], timeout: float = 600) -> Run:
    """A process may take half of the machine's memory."""
    most_memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command], stdout=output, stderr=subprocess.DEVNULL
        )
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (most_memory, most_memory))
        timer = threading.Timer(timeout, os.kill, (process.pid, signal.SIGKILL))
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        failure = f"over {timeout:.0f} s" if seconds >= timeout else "failed" if status else ""
        return Run(seconds, usage.ru_maxrss * 1024, output.read(), failure)


def fastest(*commands: Sequence[object], rounds: int) -> list[Run]:
    """The fastest run of each command. They take turns, so that noise meets them alike."""
    runs = [[run(command) for command in commands] for _ in range(rounds)]
    for round_ in runs:
        for command, each in zip(commands, round_, strict=True):
            if each.failure:
                raise RuntimeError(f"{' '.join(map(str, command))}: {each.failure}")
    return [min(column, key=lambda each: each.seconds) for column in zip(*runs, strict=True)]
