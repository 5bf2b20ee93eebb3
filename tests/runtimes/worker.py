"""Runs many models in one runtime, which is imported only once.

usage: worker.py NAME

Each line of its input has a limit in processor seconds, and a runner's folder with `model.onnx` in
it. The answer is a line with the exit code. Converters crash, hang and keep state, so each model
gets a fork of this process.
"""

import importlib
import os
import resource
import sys
from multiprocessing import get_context
from pathlib import Path

import onnx  # noqa: F401

sys.path.insert(0, str(Path(__file__).parents[2] / "verify/runtimes"))
import driver


def run(runtime, seconds, folder):
    os.chdir(folder)
    log = os.open("log.txt", os.O_WRONLY | os.O_CREAT)
    for stream in 1, 2:
        os.dup2(log, stream)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    driver.run(runtime, [], folder / "model.onnx", folder)


def main():
    # Runtimes print as they are imported.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    driver.disable_telemetry()
    runtime = driver.RUNTIMES[sys.argv[1]]
    importlib.import_module(runtime.module)
    runtime.find_the_rest()
    print("ready", file=answers, flush=True)
    for line in sys.stdin:
        seconds, folder = line.rstrip("\n").split(" ", 1)
        child = get_context("fork").Process(target=run, args=(runtime, int(seconds), Path(folder)))
        child.start()
        child.join()
        print(child.exitcode, file=answers, flush=True)


if __name__ == "__main__":
    main()
