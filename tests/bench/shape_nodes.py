"""Counts the nodes that depend only on shapes, before and after the default target.

usage, from the project's root: ./dev python tests/bench/shape_nodes.py MODEL.onnx...
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import onnx


def shape_nodes(graph: onnx.GraphProto) -> int:
    """Shape and Size, and whatever reads only their results and constants. Constants aside."""
    known = {"", *(tensor.name for tensor in graph.initializer)}
    count = 0
    for node in graph.node:
        if node.op_type in ("Shape", "Size") or known.issuperset(node.input):
            known.update(node.output)
            count += node.op_type != "Constant"
    return count


def main(models: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.onnx"
        for model in models:
            command = ["build/bin/regraft", "rewrite", str(model), "-o", str(out)]
            subprocess.run(command, check=True, capture_output=True)
            before, after = (shape_nodes(onnx.load(path).graph) for path in (model, out))
            print(f"{model.stem:24} {before:6} -> {after}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
