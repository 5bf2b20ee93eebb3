"""Prints a Markdown table of what cutting, freeing the batch and float16 make of each model.

  halves   The model is cut at its middle node, and the halves are run in turn.
  batch    The batch is pinned to 1 and freed again. A batch of 3 is held against three runs of 1.
  float16  The bytes of weights, over those of the same model rewritten in float32, and the error;
           then the same for ONNX Runtime's own converter, against the original.

An error is the largest of any output, as a fraction of that output's largest value. Models are fed
as their notes say (see running.py).

usage, from the project's root:
    ./dev python tests/bench/surgery.py MODEL.onnx...
"""

import argparse
import copy
import json
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime.transformers.float16 import convert_float_to_float16
from running import Case, Inputs, load_case, make_inputs, open_session, required_inputs

PROGRAM = Path("build/bin/regraft")
ENTRIES = 3

Outputs = Sequence[NDArray[Any]]


def regraft(command: str, model: onnx.ModelProto, *flags: str) -> str:
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(model, file.name)
        return subprocess.check_output([PROGRAM, command, file.name, *flags], text=True)


def rewrite(model: onnx.ModelProto, *flags: str) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        regraft("rewrite", model, "-o", f"{folder}/out.onnx", *flags)
        result = onnx.load(f"{folder}/out.onnx")
    onnx.checker.check_model(result, full_check=True)
    return result


def weight_bytes(model: onnx.ModelProto) -> int:
    return int(json.loads(regraft("info", model, "--json"))["weight_bytes"])


def run(model: onnx.ModelProto, *feeds: Inputs) -> list[Outputs]:
    session = open_session(model, optimized=False)
    return [session.run(None, each) for each in feeds]


def error(wanted: Outputs, found: Outputs) -> float:
    assert [each.shape for each in wanted] == [each.shape for each in found]
    pairs = zip(wanted, found, strict=True)
    return float(np.max([np.abs(got - want).max() / np.abs(want).max() for want, got in pairs]))


def halves(case: Case) -> list[str]:
    graph = case.model.graph
    if any(attribute.HasField("g") for node in graph.node for attribute in node.attribute):
        return ["has control flow"]
    nodes = [node for node in graph.node if node.op_type != "Constant"]
    early, late = nodes[: len(nodes) // 2], nodes[len(nodes) // 2 :]
    needed = {name for node in late for name in node.input} | {v.name for v in graph.output}
    made = [v.name for v in required_inputs(case.model)] + [n for e in early for n in e.output]
    cut = [name for name in made if name and name in needed]
    first = rewrite(case.model, "--outputs", ",".join(cut))
    second = rewrite(case.model, "--inputs", ",".join(cut))
    feeds = make_inputs(case, case.dims[0])
    between = dict(zip(cut, run(first, feeds)[0], strict=True))
    return [f"{error(run(case.model, feeds)[0], run(second, between)[0]):.0e}"]


def batch(case: Case) -> list[str]:
    """Takes the first axis of every input and output for the batch."""
    shapes = {name: value.shape for name, value in make_inputs(case, case.dims[0]).items()}
    if () in shapes.values():
        return ["has a scalar input"]
    pins = [f"--shape={name}={','.join(map(str, [1, *s[1:]]))}" for name, s in shapes.items()]
    if "batch" in case.dims[0]:
        pins = ["--dim", "batch=1"]
    fixed = rewrite(case.model, *pins)
    freed = rewrite(fixed, *(f"--dynamic={name}:0=batch" for name in shapes))
    whole = make_inputs(replace(case, shapes={n: [ENTRIES, *s[1:]] for n, s in shapes.items()}), {})
    entries = [{name: value[i : i + 1] for name, value in whole.items()} for i in range(ENTRIES)]
    wanted = [np.concatenate(parts) for parts in zip(*run(case.model, *entries), strict=True)]
    return [f"{error(wanted, run(freed, whole)[0]):.0e}"]


def compare_halved(case: Case, full: onnx.ModelProto, halved: onnx.ModelProto) -> list[str]:
    feeds = [make_inputs(case, dims) for dims in case.dims]
    worst = np.max(list(map(error, run(case.model, *feeds), run(halved, *feeds))))
    return [f"{weight_bytes(halved) / weight_bytes(full):.2f}", f"{worst:.2%}"]


def float16(case: Case) -> list[str]:
    return compare_halved(case, rewrite(case.model), rewrite(case.model, "--precision", "float16"))


def runtimes_float16(case: Case) -> list[str]:
    try:
        halved = convert_float_to_float16(copy.deepcopy(case.model), keep_io_types=True)
        return compare_halved(case, case.model, halved)
    except Exception:  # ONNX Runtime's errors share no base class.
        return ["", "does not run"]


COLUMNS: dict[str, Callable[[Case], list[str]]] = {
    "halves": halves,
    "batch": batch,
    "float16: bytes | error": float16,
    "ONNX Runtime's: bytes | error": runtimes_float16,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="+", type=Path)
    paths = parser.parse_args().models
    heading = " | ".join(COLUMNS)
    print(f"| model | {heading} |\n|---{'|---:' * (heading.count('|') + 1)}|")
    for path in paths:
        case = load_case(path)
        cells = [cell for measure in COLUMNS.values() for cell in measure(case)]
        print(f"| {path.stem} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
