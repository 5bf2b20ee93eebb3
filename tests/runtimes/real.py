"""The real runtimes, each with the target that stands for it."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from harness import make_feeds, run_model

SIZES = [{"batch": 1, "seq": 7}, {"batch": 3, "seq": 9}]


class Outcome(NamedTuple):
    verdict: str  # "works", "fails", or "WRONG" for other values with no error.
    log: str = ""

    @property
    def works(self):
        return self.verdict == "works"


def agrees(want, got, tolerance=3e-3):
    """Some runtimes add or drop axes of size 1."""
    if np.squeeze(want).shape != np.squeeze(got).shape:
        return False
    got = got.reshape(want.shape)
    if want.dtype.kind != "f":
        return np.array_equal(want, got)
    largest = np.abs(want[np.isfinite(want)]).max(initial=0)
    return np.allclose(got, want, rtol=0, atol=tolerance * largest, equal_nan=True)


@dataclass
class Runtime:
    target: str  # Also its name in the driver.
    release: str = ""  # If it is not the target's default.
    is_pinned: bool = False  # Whether a model gets fixed sizes first.
    folder: str = ""  # Of this Python's prefix, if its packages are kept apart.

    @property
    def flags(self):
        release = ["--set", f"{self.target}={self.release}"] if self.release else []
        return ["--target", self.target, *release]

    @cached_property
    def worker(self):
        """It ends with this process, which closes its input."""
        apart = {"PYTHONPATH": str(Path(sys.prefix, self.folder))} if self.folder else {}
        worker = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("worker.py"), self.target],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": "1", "RUST_BACKTRACE": "0"} | apart,
        )
        assert worker.stdout.readline(), f"{self.target} is missing; run ./dev test --runtimes"
        return worker

    def run(self, model, feeds, wanted, seconds=300):
        """Whether it gives the wanted outputs. `feeds` is in the model's order."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            onnx.save(model, folder / "model.onnx")
            for place, array in enumerate(feeds.values()):
                np.save(folder / f"input_{place}.npy", array)
            print(seconds, folder, file=self.worker.stdin, flush=True)
            if code := int(self.worker.stdout.readline()):
                log = (folder / "log.txt").read_text(errors="replace")
                return Outcome("fails", f"exit code {code}\n{log}")
            for place, want in enumerate(wanted):
                got = np.load(folder / f"output_{place}.npy")
                if not agrees(want, got):
                    return Outcome("WRONG", f"output {place} is\n{got}\nand not\n{want}")
        return Outcome("works")

    def run_all(self, model, runs):
        """The first outcome that is a failure, if there is one."""
        outcomes = (self.run(model, *run) for run in runs)
        return next((each for each in outcomes if not each.works), Outcome("works"))

    def runs_of(self, path):
        """Inputs for an export, each set with ONNX Runtime's outputs. NAME.json may give `shapes`
        and `feeds`. A mask ends in padding."""
        model, notes = onnx.load(path), path.with_suffix(".json")
        given = json.loads(notes.read_text()) if notes.exists() else {}
        random = np.random.default_rng(0)
        fixed = {name: random.normal(0, 1, each) for name, each in given.get("shapes", {}).items()}
        runs = []
        for sizes in SIZES[:1] if self.is_pinned else SIZES:
            feeds = make_feeds(model, sizes, fixed | given.get("feeds", {}))
            if "attention_mask" in feeds:
                feeds["attention_mask"][:] = 1
                feeds["attention_mask"][0, -2:] = 0
            runs.append((feeds, run_model(model, feeds)))
        return runs


RUNTIMES = {
    "iree": Runtime("iree", is_pinned=True),
    "mnn": Runtime("mnn"),
    "ncnn": Runtime("ncnn", is_pinned=True),
    "opencv": Runtime("opencv", release="5.1"),
    "opencv4": Runtime("opencv", release="4.10", is_pinned=True, folder="opencv4"),
    "openvino": Runtime("openvino"),
    "tract": Runtime("tract"),
}


def pin(model, feeds):
    for value in model.graph.input:
        for dim, size in zip(
            value.type.tensor_type.shape.dim, feeds[value.name].shape, strict=True
        ):
            dim.dim_value = size


class Answer(NamedTuple):
    """Of `regraft check`."""

    accepts: bool
    text: str


def check(work, runtime, model):
    run = work.run("check", work.save(model, "checked.onnx"), *runtime.flags)
    assert run.returncode in (0, 1), run.stderr
    return Answer(run.returncode == 0, run.stdout)
