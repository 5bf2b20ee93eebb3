"""Simplifies a model with one peer, at its default options, and prints the seconds that the peer's
own call took. The other scripts run this in a subprocess.

usage: python tests/bench/run_peer.py PEER IN.onnx OUT.onnx
"""

import sys
import time
from collections.abc import Callable
from typing import Any

# Each function imports only what its own peer needs: a process is charged for no other's start-up,
# and one that fails to load takes no other with it.


def run_on_proto(simplify: Callable[[Any], Any], source: str, out: str) -> float:
    import onnx

    model = onnx.load(source)
    start = time.perf_counter()
    result = simplify(model)
    seconds = time.perf_counter() - start
    onnx.save(result, out)
    return seconds


def run_onnxsim(source: str, out: str) -> float:
    import onnxsim

    return run_on_proto(lambda model: onnxsim.simplify(model)[0], source, out)


def run_onnxslim(source: str, out: str) -> float:
    import onnxslim

    return run_on_proto(onnxslim.slim, source, out)


def run_onnxscript(source: str, out: str) -> float:
    import onnxscript.optimizer

    return run_on_proto(onnxscript.optimizer.optimize, source, out)


def run_ort_basic(source: str, out: str) -> float:
    """The higher levels write ops that only ONNX Runtime knows. Its one call reads and writes."""
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = out
    start = time.perf_counter()
    ort.InferenceSession(source, options, ["CPUExecutionProvider"])
    return time.perf_counter() - start


PEERS = {
    "onnxsim": run_onnxsim,
    "onnxslim": run_onnxslim,
    "onnxscript": run_onnxscript,
    "ort-basic": run_ort_basic,
}

if __name__ == "__main__":
    peer, source, out = sys.argv[1:]
    print(PEERS[peer](source, out))
