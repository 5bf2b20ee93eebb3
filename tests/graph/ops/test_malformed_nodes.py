"""Nodes on which ONNX's inference or ONNX Runtime crashes, or never ends, stay as they are."""

import json

import numpy as np
import onnx
import pytest
from harness import capped
from onnx import TensorProto, helper, numpy_helper


def floats(*shape):
    return np.ones(shape, np.float32)


def integers(*values):
    return np.array(values, np.int64)


ENDLESS = "a shape input that is declared with 2**31 elements"
HEADS = [floats(1, 2, 4)] * 3
PAIRS = np.zeros((2, 1), np.int64)

NODES = [
    # In ONNX's inference.
    ("Attention", HEADS, 1, {"q_num_heads": 2, "kv_num_heads": 0}),
    ("Attention", HEADS, 1, {"q_num_heads": 0, "kv_num_heads": 2}),
    ("DepthToSpace", [floats(1, 4, 1, 1)], 1, {"blocksize": 2**32}),
    ("GatherND", [floats(2, 2, 2), PAIRS], 1, {"batch_dims": -100}),
    ("LayerNormalization", [floats(2, 2)] * 3, 3, {"axis": 2**31}),
    ("OneHot", [integers(0, 1), integers(), floats(2)], 1, {}),
    ("SplitToSequence", [floats(2), np.array(0)], 1, {}),
    ("ConstantOfShape", [ENDLESS], 1, {}),
    ("Reshape", [floats(2), ENDLESS], 1, {}),
    ("Expand", [floats(2), ENDLESS], 1, {}),
    ("Resize", [floats(2), None, None, ENDLESS], 1, {}),
    ("AffineGrid", [floats(1, 2, 3), ENDLESS], 1, {}),
    # In the runtime.
    ("BatchNormalization", [floats(2, 3, 4), *[floats(3)] * 4], [1, 0, 1], {"training_mode": 1}),
    ("Col2Im", [floats(1, 5, 5), integers(5, 5), integers(1, 5)], 1, {"strides": [0, 1]}),
    ("GatherND", [floats(2, 2, 2), PAIRS[:1]], 1, {"batch_dims": 1}),
    ("GroupNormalization", [floats(1, 4, 2), floats(4), floats(4)], 1, {"num_groups": 0}),
    ("LSTM", [floats(1, 3, 2), floats(1, 12, 2), floats(1, 3)], 2, {"hidden_size": 3}),
]


def model_of(op, operands, outputs, attributes):
    names = [f"i{index}" * (operand is not None) for index, operand in enumerate(operands)]
    named = list(zip(names, operands, strict=True))
    present = outputs if isinstance(outputs, list) else [1] * outputs
    results = [f"o{index}" * is_present for index, is_present in enumerate(present)]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, **attributes)],
        "malformed",
        [
            helper.make_tensor_value_info(n, TensorProto.INT64, [2**31])
            for n, o in named
            if o is ENDLESS
        ],
        [onnx.ValueInfoProto(name=name) for name in results if name],
        [numpy_helper.from_array(o, n) for n, o in named if isinstance(o, np.ndarray)],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 23)])


def rewrite(work, *node):
    run = work.run("rewrite", work.save(model_of(*node)), "-o", "out.onnx", preexec_fn=capped)
    assert run.returncode == 0, run.stderr
    return [node.op_type for node in onnx.load(work.folder / "out.onnx").graph.node]


@pytest.mark.parametrize("node", NODES, ids=[node[0] for node in NODES])
def test_a_malformed_node_stays(work, node):
    assert rewrite(work, *node) == [node[0]]


def test_a_sound_node_of_such_an_op_is_still_folded(work):
    assert "GatherND" not in rewrite(
        work, "GatherND", [floats(2, 2, 2), PAIRS], 1, {"batch_dims": 1}
    )


OVERFLOWS = """
    (int32[1] x) => (int32[1] y) <int32[1] lowest = {-2147483648}, int32[1] minus = {-1}> {
      n = Neg(x)  q = Div(lowest, minus)  y = Add(n, q) }"""


def test_an_example_that_crashes_the_runtime_fails_alone(work):
    rule = {"match": "Neg(x)", "rewrite": "x * -1"}
    examples = {"crashes": OVERFLOWS, "sound": "(float x) => (float y) { y = Neg(x) }"}
    rules = [
        {"id": name, **rule, "examples": [{"given": given, "opset": 21, "becomes": "Mul(_, _)"}]}
        for name, given in examples.items()
    ]
    run = work.run("test", work.write("my.yaml", json.dumps({"rules": rules})))
    assert run.returncode == 1 and "ONNX Runtime crashed" in run.stdout
    assert "1 passed" in run.stdout
