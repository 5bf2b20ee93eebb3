"""`--timings`, progress on a terminal, and what a run spares itself."""

import json
import os
import pty
import signal
import subprocess

import numpy as np
import pytest
from harness import PROGRAM

MODEL = "(float[2] x) => (float[2] y) { a = Neg(x)  b = Neg(a)  y = Relu(b) }"
RULES = "rules: [{id: mine, match: Neg(Neg(x)), rewrite: x}]"


def test_timings_name_each_step_stage_rule_and_pass(work):
    flags = [work.save(MODEL), "--dry-run", "--rules", work.write("mine.yaml", RULES)]
    timings = json.loads(work.run("rewrite", *flags, "--timings", "--json").stdout)["timings"]
    assert list(timings["steps"]) == ["target", "read", "rewrite", "write"]
    stages = {stage["name"]: stage for stage in timings["stages"]}
    assert "mine" in stages["user-first"]["seconds_by_id"]
    assert "fold-constants" in stages["simplify"]["seconds_by_id"]
    assert 0 < sum(stage["seconds"] for stage in stages.values()) <= timings["steps"]["rewrite"]

    assert "stage simplify" in work.run("rewrite", *flags, "--timings").stdout
    assert "stage simplify" not in work.run("rewrite", *flags).stdout
    assert "timings" not in json.loads(work.run("rewrite", *flags, "--json").stdout)


def start_endless_work(rules, stderr):
    command = [PROGRAM, "test", rules, "--fuzz", "100000000"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr, process_group=0)


def test_slow_work_shows_progress_on_a_terminal_and_none_in_a_pipe(work):
    rules = work.folder / work.write("mine.yaml", RULES)
    ours, theirs = pty.openpty()
    in_pipe = start_endless_work(rules, subprocess.PIPE)
    on_terminal = start_endless_work(rules, theirs)
    os.close(theirs)
    try:
        shown = b""
        while b"[2 s]" not in shown:
            shown += os.read(ours, 1000)
    finally:
        for process in (in_pipe, on_terminal):
            os.killpg(process.pid, signal.SIGKILL)
        os.close(ours)
    assert shown.startswith(b"\r[1 s] testing mine\x1b[K")
    assert in_pipe.communicate()[1] == b""
    on_terminal.wait()


@pytest.mark.parametrize(
    ("op", "needs_runtime"), [("Unsqueeze(w, axes)", False), ("Sqrt(w)", False), ("Exp(w)", True)]
)
def test_the_runtime_is_loaded_only_for_what_no_record_folds(work, op, needs_runtime):
    model = f"""
        (float[1, 2] x) => (float[1, 2] y) <float[2] w = {{4, 9}}, int64[1] axes = {{0}}> {{
          c = {op}  y = Max(x, c)
        }}
    """
    traced = work.run(
        "rewrite", work.save(model), "--dry-run", env={**os.environ, "LD_DEBUG": "files"}
    )
    assert ("libonnxruntime" in traced.stderr) == needs_runtime

    result = work.rewrite(model)
    assert result.ops == ["Max"]
    result.assert_faithful(feeds={"x": np.zeros((1, 2), np.float32)})
