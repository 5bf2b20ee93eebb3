"""Simplifies a model with one peer, at its default options. peers.py runs this in a subprocess.

usage: python bench/run_peer.py PEER IN.onnx OUT.onnx
"""

import sys

import onnx

# Each function imports its own peer, so that one that fails to load takes no other with it.


def run_onnxsim(source: str, out: str) -> None:
    import onnxsim

    result, _ = onnxsim.simplify(onnx.load(source))
    onnx.save(result, out)


def run_onnxslim(source: str, out: str) -> None:
    import onnxslim

    onnx.save(onnxslim.slim(onnx.load(source)), out)


def run_onnxscript(source: str, out: str) -> None:
    import onnxscript.optimizer

    onnx.save(onnxscript.optimizer.optimize(onnx.load(source)), out)


def run_ort_basic(source: str, out: str) -> None:
    """The higher levels write ops that only ONNX Runtime knows."""
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = out
    ort.InferenceSession(source, options, ["CPUExecutionProvider"])


PEERS = {
    "onnxsim": run_onnxsim,
    "onnxslim": run_onnxslim,
    "onnxscript": run_onnxscript,
    "ort-basic": run_ort_basic,
}

if __name__ == "__main__":
    peer, source, out = sys.argv[1:]
    PEERS[peer](source, out)
