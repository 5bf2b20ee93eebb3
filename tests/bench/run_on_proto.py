"""Prints the seconds and the extra bytes of memory that one call on a loaded ModelProto takes.

usage: run_on_proto.py regraft|inplace|onnxsim MODEL.onnx
"""

import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import onnx


def memory(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def call_of(tool: str) -> Callable[[onnx.ModelProto], object]:
    if tool == "onnxsim":
        import onnxsim

        return lambda model: onnxsim.simplify(model)[0]
    import regraft

    return lambda model: regraft.rewrite(model, inplace=tool == "inplace").model


if __name__ == "__main__":
    call, model = call_of(sys.argv[1]), onnx.load(sys.argv[2])
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before, start = memory("VmRSS"), time.perf_counter()
    result = call(model)
    print(time.perf_counter() - start, memory("VmHWM") - before)
