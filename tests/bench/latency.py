"""Prints a Markdown table of each model's latency and size, before and after `regraft rewrite`.

Latency is the CPU time of ONNX Runtime on one thread, with all its optimizations on, at the first
sizes that the model's notes give (see running.py). Sizes leave out value_info. Exits 1 if any model
becomes more than 5% slower or bigger.

usage, from the project's root:
    ./dev python tests/bench/latency.py MODEL.onnx... [-- FLAGS for regraft rewrite]
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from running import Inputs, load_case, make_inputs, open_session

LIMIT = 1.05

# Where a session's buffers land moves its speed by a few percent, so one pair does not settle it.
SESSION_PAIRS = 11
MIN_ROUNDS = 5
RUNS_IN_A_TURN = 3

# Other work on the machine only ever adds time.
QUANTILE = 0.1


def time_pair(models: list[onnx.ModelProto], inputs: Inputs, seconds: float) -> list[float]:
    """The seconds that a run of each model takes, in fresh sessions that take turns."""
    sessions = [open_session(model, optimized=True) for model in models]
    samples: list[list[float]] = [[] for _ in sessions]
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline or len(samples[0]) < MIN_ROUNDS * RUNS_IN_A_TURN:
        for session, times in zip(sessions, samples, strict=True):
            for _ in range(RUNS_IN_A_TURN):
                start = time.thread_time()
                session.run(None, inputs)
                times.append(time.thread_time() - start)
    return [float(np.quantile(times, QUANTILE)) for times in samples]


def latencies(
    original: onnx.ModelProto, result: onnx.ModelProto, inputs: Inputs, seconds: float
) -> tuple[float, float]:
    """The times of the pair of sessions whose ratio is the median."""
    share = seconds / SESSION_PAIRS
    pairs = []
    for index in range(SESSION_PAIRS):
        if index % 2:
            before, after = time_pair([original, result], inputs, share)
        else:
            after, before = time_pair([result, original], inputs, share)
        pairs.append((before, after))
    return sorted(pairs, key=lambda pair: pair[1] / pair[0])[len(pairs) // 2]


def size_without_value_info(model: onnx.ModelProto) -> int:
    bare = onnx.ModelProto()
    bare.CopyFrom(model)
    bodies: list[onnx.GraphProto | onnx.FunctionProto] = [bare.graph, *bare.functions]
    for body in bodies:  # The list grows as subgraphs are met.
        del body.value_info[:]
        for attribute in (attribute for node in body.node for attribute in node.attribute):
            bodies += [attribute.g] if attribute.HasField("g") else attribute.graphs
    return len(bare.SerializeToString())


def rewrite(regraft: str, source: Path, flags: list[str]) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out.onnx"
        command = [regraft, "rewrite", str(source), "-o", str(out), *flags]
        run = subprocess.run(command, capture_output=True, text=True)
        if run.returncode:
            sys.exit(f"regraft failed on {source}:\n{run.stderr}")
        return onnx.load(out)


def optimize_transformer(source: Path, model_type: str) -> onnx.ModelProto:
    """The model after onnxruntime.transformers.optimizer, which needs the package sympy."""
    from onnxruntime.transformers.optimizer import optimize_model

    # Level 1 needs PyTorch, and adds only what the runtime does at load.
    model: onnx.ModelProto = optimize_model(str(source), model_type, opt_level=0).model
    return model


def dimension(text: str) -> tuple[str, int]:
    name, size = text.split("=")
    return name, int(size)


def parse_options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL.onnx")
    parser.add_argument("--regraft", default="build/bin/regraft", metavar="PATH")
    parser.add_argument(
        "--dim",
        type=dimension,
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="feed a named dimension at this size",
    )
    parser.add_argument("--seconds", type=float, default=3, help="how long to time each model")
    parser.add_argument(
        "--against-optimizer",
        metavar="MODEL_TYPE",
        help="compare with what onnxruntime.transformers.optimizer makes of a model of this type, "
        "such as bert, in place of the original",
    )
    cut = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:cut], argparse.Namespace(flags=words[cut + 1 :]))
    if not shutil.which(options.regraft):
        parser.error(f"{options.regraft} is not built")
    return options


def main(options: argparse.Namespace) -> None:
    baseline_name = "optimizer" if options.against_optimizer else "original"
    print(f"| model | {baseline_name}, ms | regraft, ms | latency ratio | size ratio |")
    print("| --- | ---: | ---: | ---: | ---: |")
    worse, ratios = [], []
    for source in options.models:
        case = load_case(source)
        baseline = case.model
        if options.against_optimizer:
            baseline = optimize_transformer(source, options.against_optimizer)
        result = rewrite(options.regraft, source, options.flags)
        inputs = make_inputs(case, case.dims[0] | dict(options.dim))
        before, after = latencies(baseline, result, inputs, options.seconds)
        size = size_without_value_info(result) / size_without_value_info(baseline)
        figures = (before * 1000, after * 1000, after / before, size)
        print(f"| {source.stem} |", *(f"{figure:.3f} |" for figure in figures), flush=True)
        ratios.append(after / before)
        if max(after / before, size) > LIMIT:
            worse.append(source.stem)
    if len(ratios) > 1:
        print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.3f} | |")
    if worse:
        sys.exit(f"more than {LIMIT - 1:.0%} slower or bigger: {', '.join(worse)}")


if __name__ == "__main__":
    main(parse_options(sys.argv[1:]))
