"""Prints the README's table: how many models work in each runtime, before and after each tool.

usage: ./dev runtimes tests/runtimes/counting.py [--runtime NAME]... MODEL.onnx...

A model counts for the peers if the result of either works. Each model's own outcomes go to standard
error. `tests/bench/exports.py` unpacks our exports.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import onnx

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness import PROGRAM, ROOT
from runtimes.real import RUNTIMES, pin

PEERS = ["onnxsim", "onnxslim"]


@cache
def peers_python():
    command = [ROOT / "dev", "peers", "-c", "import sys; print(sys.executable)"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def result_of(command, output):
    """Nothing if the tool fails."""
    run = subprocess.run([*command, output], capture_output=True)
    return onnx.load(output) if run.returncode == 0 else None


@cache
def after_peer(peer, source):
    command = [peers_python(), ROOT / "tests/bench/run_peer.py", peer, source]
    return result_of(command, source.with_suffix(".out.onnx"))


def outcomes(runtime, path, scratch):
    """Whether the model works as exported, after a peer, and after regraft."""
    model, runs = onnx.load(path), runtime.runs_of(path)
    if runtime.is_pinned:
        pin(model, runs[0][0])
    source = scratch / f"{path.stem}-{'pinned' if runtime.is_pinned else 'open'}.onnx"
    onnx.save(model, source)

    def works(result):
        return result is not None and runtime.run_all(result, runs).works

    ours = result_of([PROGRAM, "rewrite", *runtime.flags, source], scratch / "out.onnx")
    return works(model), any(works(after_peer(peer, source)) for peer in PEERS), works(ours)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--runtime", choices=RUNTIMES, action="append")
    options = parser.parse_args()
    print(f"| of {len(options.models)} | as exported | after a peer | after regraft |")
    print("|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.runtime or RUNTIMES:
            rows = []
            for path in options.models:
                rows.append(outcomes(RUNTIMES[name], path, Path(scratch)))
                print(name, path.stem, *rows[-1], file=sys.stderr)
            counts = (sum(column) for column in zip(*rows, strict=True))
            print("|", " | ".join(map(str, [name, *counts])), "|", flush=True)


if __name__ == "__main__":
    main()
