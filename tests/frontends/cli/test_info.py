"""`regraft info`"""

import json

from harness import parse
from surgery import BRANCHES

MODEL = """(float[batch,?,2] x, float gain = {2}) => (seq(float[3]) y) <float16[3] w = {1, 2, 3}> {
  k = Constant<value = int64[2] {-1, 2}>()  flat = Reshape(x, k)  y = acme.Op(flat, w, gain)
}"""


def info(work, model, *flags):
    run = work.run("info", work.save(parse(model, imports={"acme": 2})), *flags)
    return run.returncode, [" ".join(line.split()) for line in run.stdout.splitlines()], run.stdout


def test_it_shows_versions_interface_weights_and_ops(work):
    assert info(work, MODEL)[1] == [
        "in.onnx: IR version 10, acme 2, opset 18",
        "",
        "input x float32[batch, ?, 2]",
        "input gain float32[] has a default",
        "output y seq(float32[3])",
        "",
        *("bytes of weights 26", "int64 16", "float16 6", "float32 4"),
        *("nodes 3", "Constant 1", "Reshape 1", "acme.Op 1"),
    ]


def test_inner_tensors_have_their_inferred_shapes(work):
    code, lines, _ = info(work, BRANCHES, "--tensors", "^h|nn")
    assert code == 0
    assert lines[-2:] == [
        "h float32[N, 2] Relu",
        "inner float32[N, 2] Neg in main/choose.then_branch",
    ]
    assert info(work, BRANCHES, "--tensors", "zzz")[0] == 1
    assert info(work, BRANCHES, "--tensors", "(")[0] == 2


def test_json(work):
    found = json.loads(info(work, MODEL, "--json", "--tensors", "flat")[2])
    assert (found["opsets"], found["weight_bytes"]) == ({"ai.onnx": 18, "acme": 2}, 26)
    assert [each["shape"] for each in found["inputs"]] == [["batch", None, 2], []]
    assert [(each["name"], each["op"]) for each in found["tensors"]] == [("flat", "Reshape")]
