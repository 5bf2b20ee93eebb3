"""Measures `regraft adapt` in a real runtime, from `default`.

usage: ./dev runtimes tests/runtimes/adapting.py ncnn|opencv4|tract|... SCRATCH
           [--models FOLDER] [--only REGEX] [--halves]

It adapts each model. With `--halves` it learns one target on every second model, and tries that
alone on the others. SCRATCH keeps the targets and the answers, so a run resumes.

The models are our exports, or those of FOLDER. NAME.json may give `shapes` and `feeds` for one.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

import onnx

sys.path.insert(0, str(Path(__file__).parents[1]))

from bench import exports
from harness import PROGRAM
from runtimes.real import RUNTIMES


class Case:
    """A model, with inputs of its own for judging a result."""

    def __init__(self, path, runtime, scratch):
        self.path, self.runtime, self.scratch = path, runtime, scratch
        self.runs = runtime.runs_of(path)
        self.pins = [
            f"--shape={name}={','.join(map(str, array.shape))}"
            for name, array in self.runs[0][0].items()
            if runtime.is_pinned and array.shape
        ]

    def regraft(self, command, *flags):
        """What it prints, and whether the runtime gets the result right."""
        output = self.scratch / "out.onnx"
        output.unlink(missing_ok=True)
        apart = {"PYTHONPATH": str(Path(sys.prefix, self.runtime.folder))}
        run = subprocess.run(
            [PROGRAM, command, self.path, "-o", output, "--json", *self.pins, *flags],
            capture_output=True,
            text=True,
            env=os.environ | apart,
        )
        assert run.returncode in (0, 1), run.stderr
        works = output.exists() and self.runtime.run_all(onnx.load(output), self.runs).works
        return json.loads(run.stdout), works

    def adapt(self, *flags):
        answers = self.scratch / "answers"
        found, works = self.regraft(
            "adapt", "--runtime", self.runtime.target, "--answers", answers, *flags
        )
        questions = found["calls"] + found["recalled"]
        obstacles = "; ".join(each["what"] for each in found["obstacles"])
        print(f"{self.path.stem:20} {questions:3} calls, works: {works} {obstacles}")
        return questions, works


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("runtime", choices=RUNTIMES)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--only", default="")
    parser.add_argument("--halves", action="store_true")
    options = parser.parse_args()
    runtime, scratch = RUNTIMES[options.runtime], options.scratch
    scratch.mkdir(exist_ok=True)
    folder = options.models or scratch
    if not options.models:
        exports.unpack(scratch)
    paths = sorted(path for path in folder.glob("*.onnx") if re.search(options.only, path.stem))
    unwanted = re.compile(r"^out\b|-cache|-merged")
    cases = [Case(path, runtime, scratch) for path in paths if not unwanted.search(path.stem)]

    if options.halves:
        target, start = scratch / "half.yaml", "default"
        for case in cases[::2]:
            case.adapt("--target", start, "--save-target", target)
            start = target
        others = cases[1::2]
        failing = [c.path.stem for c in others if not c.regraft("rewrite", "--target", target)[1]]
        print(f"Of the other {len(others)}, {len(failing)} fail with that target:", *failing)
        return
    results = [case.adapt("--save-target", scratch / f"{case.path.stem}.yaml") for case in cases]
    calls, working = zip(*results, strict=True)
    print(f"{sum(working)} of {len(cases)} work.")
    print(f"Calls: {statistics.median(calls)} in the median, {max(calls)} at most.")


if __name__ == "__main__":
    main()
