"""The part of speed.py that times a decoder after `--target onnxruntime`."""

import json
import sys
from collections.abc import Iterator

from bench import HERE, Bench, Figure, report
from processes import fastest

# For each length of the past, the most that a step may take of the original's time.
GOALS = {64: 0.80, 1024: 0.70, 4096: 0.62}


def decoding(bench: Bench) -> Iterator[Figure]:
    if not (model := bench.real.get("smollm2")):
        return
    fastest(bench.rewrite(model, "--target", "onnxruntime"), rounds=1)
    command = [sys.executable, HERE / "run_decoder.py", model, bench.scratch / "out.onnx", *GOALS]
    (run,) = fastest(command, rounds=1)
    measured = json.loads(run.output)
    for length, goal in GOALS.items():
        before, after = measured["steps"][str(length)]
        report(f"smollm2 after {length}", original=f"{before:.4f} s", regraft=f"{after:.4f} s")
        yield Figure(
            f"A step of `smollm2` after {length:,} tokens, with `--target onnxruntime`",
            f"{goal:.2f} of the original's time",
            f"{after / before:.2f}",
            after / before <= goal,
        )
    is_same = measured["same_tokens"]
    yield Figure("Its generated tokens", "the same", "the same" if is_same else "others", is_same)
