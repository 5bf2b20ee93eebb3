"""Prints a Markdown table of the nodes that regraft and each of its peers leave in each model.

A count leaves out Constant, and includes subgraphs and functions. A result that cannot stand in
for the original gets the reason instead of a count. running.py says how models are fed.

usage: ./dev peers tests/bench/peers.py MODEL.onnx...
"""

import argparse
import importlib.util
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from faithful import fault
from run_peer import PEERS
from running import Case, load_case

TOOLS = ["regraft", *PEERS]


def count_nodes(model: onnx.ModelProto) -> int:
    nodes = [*model.graph.node, *(node for function in model.functions for node in function.node)]
    for node in nodes:  # The list grows as subgraphs are met.
        for attribute in node.attribute:
            nodes += [inner for graph in (attribute.g, *attribute.graphs) for inner in graph.node]
    return sum(node.op_type != "Constant" for node in nodes)


def measure(tool: str, source: Path, case: Case, options: argparse.Namespace) -> int | str:
    """The nodes that a tool leaves, or why its result does not count."""
    out = options.keep / tool / source.name
    out.parent.mkdir(parents=True, exist_ok=True)
    out.unlink(missing_ok=True)
    if tool == "regraft":
        command = [options.regraft, "rewrite", source, "-o", out]
    else:
        command = [sys.executable, Path(__file__).with_name("run_peer.py"), tool, source, out]
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=options.timeout)
    except subprocess.TimeoutExpired:
        return "timed out"
    except subprocess.CalledProcessError:
        return "crashed"
    result = onnx.load(out)
    return fault(case, result) or count_nodes(result)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_table(options: argparse.Namespace) -> None:
    print_row("model", "original", *TOOLS, "regraft / best peer")
    print_row("---", *["---:"] * (len(TOOLS) + 2))
    ratios = []
    for source in options.models:
        case = load_case(source)
        ours, *theirs = (measure(tool, source, case, options) for tool in TOOLS)
        best = min((count for count in theirs if isinstance(count, int)), default=0)
        ratio = ""
        if isinstance(ours, int) and ours and best:
            ratios.append(ours / best)
            ratio = f"{ratios[-1]:.2f}"
        print_row(source.stem, count_nodes(case.model), ours, *theirs, ratio)
    mean = f"{statistics.geometric_mean(ratios):.3f}" if ratios else ""
    print_row(f"geometric mean of {len(ratios)}", *[""] * (len(TOOLS) + 1), mean)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL.onnx")
    parser.add_argument("--regraft", default="build/bin/regraft", metavar="PATH")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write DIR/TOOL/MODEL.onnx")
    parser.add_argument("--timeout", type=float, default=300, metavar="SECONDS", help="of one run")
    options = parser.parse_args()
    if not shutil.which(options.regraft):
        parser.error(f"{options.regraft} is not built")
    for package in ("onnxsim", "onnxslim", "onnxscript"):
        if not importlib.util.find_spec(package):
            parser.error(f"{package} is not installed; --help says how to install the peers")
    with tempfile.TemporaryDirectory() as scratch:
        options.keep = options.keep or Path(scratch)
        print_table(options)


if __name__ == "__main__":
    main()
