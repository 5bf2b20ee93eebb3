"""Models run in a worker process, where they cannot harm the command or a Python program."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import NEEDS_PACKAGE, PROGRAM, parse, wait_for

ENDLESS = """
    (float[1] x) => (float[1] y) <bool go = {1}> {
      y = Loop("", go, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
        d = Identity(c)  w = Neg(v) }> }"""
CRASHES_THE_RUNTIME = """
    (int32[1] x) => (int32[1] y) <int32[1] lowest = {-2147483648}, int32[1] minus = {-1}> {
      q = Div(lowest, minus)  y = Add(x, q) }"""
FOLDABLE = """
    (float[3] x) => (float[3] y) <float[3] c = {1, 2, 3}> {
      s = Softmax(c)  e = Exp(s)  y = Mul(x, e) }"""


def python(script):
    return [sys.executable, "-c", f"import os, regraft, signal, sys, threading\n{script}"]


COMMAND = [PROGRAM, "verify", "in.onnx", "in.onnx"]
PYTHON = python("regraft.verify('in.onnx', 'in.onnx')")


def status_of(pid):
    """The fields of /proc/PID/stat from the state on; none if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def has_ended(pid):
    return status_of(pid)[:1] in ([], ["Z"])


def busy_child_of(parent):
    """One that has used half a second of processor time, and so is inside the Loop."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        status = status_of(pid)
        if status and int(status[1]) == parent and int(status[11]) > os.sysconf("SC_CLK_TCK") / 2:
            return pid
    return None


@pytest.fixture
def start_endless(work):
    """Starts a host that verifies an endless Loop. Returns it, and the id of its worker."""
    hosts = []

    def start(command):
        work.save(parse(ENDLESS, opset=21))
        host = subprocess.Popen(
            command,
            cwd=work.folder,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            # A job in the background ignores the signal.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        hosts.append(host)
        return host, wait_for(lambda: busy_child_of(host.pid))

    yield start
    for host in hosts:
        if host.poll() is None:
            os.killpg(host.pid, signal.SIGKILL)
        host.wait()


FAILURES = {
    "loop": (ENDLESS, "ONNX Runtime passed the time limit of 1 s while running the original"),
    "runtime": (CRASHES_THE_RUNTIME, "error: ONNX Runtime crashed ("),
}


@pytest.mark.parametrize("case", FAILURES)
@pytest.mark.parametrize(
    "words", ["verify in.onnx in.onnx", "rewrite in.onnx -o out.onnx --verify"]
)
def test_the_command_reports_a_crash_or_an_endless_loop(work, words, case):
    model, message = FAILURES[case]
    work.save(parse(model, opset=21))
    run = work.run(*words.split(), "--time-limit", "1")
    assert run.returncode == 2 and message in run.stderr
    assert not (work.folder / "out.onnx").exists()


@NEEDS_PACKAGE
@pytest.mark.parametrize("case", FAILURES)
def test_python_raises_an_error_for_them(work, case):
    model, message = FAILURES[case]
    work.save(parse(model, opset=21))
    script = """
try:
    regraft.verify("in.onnx", "in.onnx", time_limit=1)
except regraft.Error as error:
    print(error)"""
    run = subprocess.run(python(script), cwd=work.folder, capture_output=True, text=True)
    assert run.returncode == 0 and message in run.stdout, run.stderr


@pytest.mark.parametrize(
    "command", [COMMAND, pytest.param(PYTHON, marks=NEEDS_PACKAGE)], ids=["command", "python"]
)
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_signal_ends_the_host_and_its_worker(start_endless, command, sent):
    host, worker = start_endless(command)
    os.killpg(host.pid, sent)
    assert host.wait(timeout=30) == -sent
    wait_for(lambda: has_ended(worker))


@NEEDS_PACKAGE
def test_a_python_program_may_fork_while_another_thread_runs_a_model(work, start_endless):
    work.save(parse(FOLDABLE, opset=21), "foldable.onnx")
    script = """
threading.Thread(target=regraft.verify, args=["in.onnx"] * 2, daemon=True).start()
sys.stdin.readline()
if os.fork() == 0:
    signal.alarm(60)
    result = regraft.rewrite("foldable.onnx", verify=True)
    print(result.nodes.after, result.verification.verdict, flush=True)
    sys.stdin.readline()
    os._exit(0)
os.wait()"""
    host, worker = start_endless(python(script))
    print(file=host.stdin, flush=True)
    assert host.stdout.readline() == "1 agree\n"
    assert not has_ended(worker)
    # The fork keeps the worker's socket open, and the worker ends with its host all the same.
    host.kill()
    wait_for(lambda: has_ended(worker))
    host.stdin.close()
