"""Whenever the program is stopped, every model stays usable.

It runs under ptrace, a system call at a time, so that no moment is left to chance.
"""

import ctypes
import itertools
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import PROGRAM, parse, wait_for
from onnx import numpy_helper

TRACE_ME, DETACH, NEXT_SYSTEM_CALL = 0, 17, 24
libc = ctypes.CDLL(None)


def ptrace(request, pid=0):
    assert libc.ptrace(request, pid, None, None) == 0


def save(folder, name, weight):
    model = parse("(float[600] x) => (float[600] y) { y = Add(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.full(600, weight, np.float32), "w"))
    onnx.save(model, folder / name, save_as_external_data=True, location=f"{name}.data")


def weight_of(path):
    (weight,) = set(numpy_helper.to_array(onnx.load(path).graph.initializer[0]))
    return weight


def start(folder, output):
    """The input's weight is 1, and that of the earlier output 2."""
    folder.mkdir()
    save(folder, "in.onnx", 1)
    save(folder, "out.onnx", 2)

    def be_traced():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A job in the background ignores it.
        ptrace(TRACE_ME)

    return subprocess.Popen(
        [PROGRAM, "rewrite", "in.onnx", "-o", output, "--target", "none", "--audit", "audit.json"],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        preexec_fn=be_traced,
        env={**os.environ, "LSAN_OPTIONS": "detect_leaks=0"},  # It needs ptrace for itself.
    )


def moments(process, folder):
    """Pauses the process whenever the folder, or what the process has open in it, has changed."""
    before = None
    while os.WIFSTOPPED(status := os.waitpid(process.pid, 0)[1]):
        # The thread that reads the model is not paused, and may close a file meanwhile.
        held = [os.path.realpath(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
        now = {(entry.name, entry.inode()) for entry in os.scandir(folder)}
        now |= {path for path in held if path.startswith(str(folder))}
        if now != before:
            yield
        before = now
        ptrace(NEXT_SYSTEM_CALL, process.pid)
    process.returncode = os.waitstatus_to_exitcode(status)


@pytest.mark.parametrize("output", ["out.onnx", "in.onnx"])
def test_a_kill_at_any_moment_would_leave_every_model_usable(work, output):
    folder, seen = work.folder / "run", []
    process = start(folder, output)
    for _ in moments(process, folder):
        assert weight_of(folder / "in.onnx") == 1
        is_half_done = any(folder.glob("*.1.data")) and weight_of(folder / "out.onnx") == 2
        seen.append((weight_of(folder / "out.onnx"), is_half_done))
    assert process.returncode == 0
    # In place, the data file that is there already has the right bytes.
    assert ((2, True) in seen) == (output == "out.onnx")
    assert seen[-1][0] == (1 if output == "out.onnx" else 2)


def test_ctrl_c_at_any_moment_leaves_the_old_files_or_the_new_and_no_others(work):
    old, weights = {"in.onnx", "in.onnx.data", "out.onnx", "out.onnx.data"}, set()
    for count in itertools.count():
        folder = work.folder / str(count)
        process = start(folder, "out.onnx")
        if not list(itertools.islice(moments(process, folder), count, count + 1)):
            break
        os.kill(process.pid, signal.SIGINT)
        ptrace(DETACH, process.pid)
        assert process.wait() == -signal.SIGINT
        # Where files cannot go without a name, a child sweeps them away just afterwards.
        wait_for(lambda folder=folder: not any(folder.glob(".regraft-*.tmp")))
        weights.add(weight := weight_of(folder / "out.onnx"))
        added = set(os.listdir(folder)) - old
        assert added in (
            [set()]
            if weight == 2
            else [{"out.onnx.1.data", *audit} for audit in ([], ["audit.json"])]
        )
    assert weights == {1, 2}
