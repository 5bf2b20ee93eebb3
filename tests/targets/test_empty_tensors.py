"""No target makes an op that refuses zero detections, where the model took them."""

import pytest
from harness import parse

SHAPE = (2, 4, 2, 4)
OPS = [
    "ReduceSum(b, last)",
    "ReduceMean(b, one)",
    "ReduceMax(b, last)",
    "MatMul(b, w)",
    "Gather<axis=3>(b, picks)",
    "Mul(b, gate)",
    "Softmax(b)",
    "Slice(b, one, nine, last, two)",
]


def model(axis, ops):
    """Each of `ops` reads `b`, which is `x` with as many rows along `axis` as `keep` keeps."""
    outputs = ", ".join(f"float[?,?,?,?] y{i}" for i in range(len(ops)))
    body = "  ".join(f"y{i} = {op}" for i, op in enumerate(ops))
    text = f"""(float{list(SHAPE)} x, bool[{SHAPE[axis]}] keep, float[1,1,1,4] gate) => ({outputs})
        <int64[1] one = {{1}}, int64[1] two = {{2}}, int64[1] last = {{3}}, int64[1] nine = {{9}},
         int64[9] picks = {{3, 1, 0, 0, 2, 1, 1, 0, 0}}, float[4,1] w = {{1, 2, 3, 4}}> {{
        b = Compress<axis={axis}>(x, keep)  {body} }}"""
    return parse(text, 21)


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("target", ["dla", "coreml", "onnxruntime"])
def test_lowered_ops_take_an_empty_axis(work, target, axis):
    result = work.rewrite(model(axis, OPS), "--target", target)
    for kept in False, True:
        result.assert_faithful(feeds={"keep": [kept] * SHAPE[axis]}, tolerance=1e-5)


def test_a_group_norm_of_detections_stays_written_out(work):
    text = f"""(float{list(SHAPE)} x, bool[2] keep) => (float[?,4,2,4] y)
        <int64[3] groups = {{0, 1, 32}}, float[1] unit = {{1}}> {{
        b = Compress<axis=0>(x, keep)  r = Reshape(b, groups)
        n = InstanceNormalization(r, unit, unit)  s = Shape(b)  y = Reshape(n, s) }}"""
    result = work.rewrite(parse(text, 21), "--opset", "21", "--fidelity", "lossy")
    result.assert_faithful(feeds={"keep": [False, False]})


def test_a_product_over_no_rows_is_zero(work):
    text = """(float[2,3,4] x, bool[3] keep) => (float[2,4,4] y) {
        b = Compress<axis=1>(x, keep)  t = Transpose<perm=[0,2,1]>(b)  y = MatMul(t, b) }"""
    result = work.rewrite(text, "--target", "onnxruntime")
    assert "FusedMatMul" not in result.ops
    result.assert_faithful(feeds={"keep": [False] * 3})


def test_a_global_pool_of_volumes_takes_an_empty_batch(work):
    text = """(float[2,2,2,2,2] x, bool[2] keep) => (float[?,2,1,1,1] y) {
        b = Compress<axis=0>(x, keep)  y = GlobalAveragePool(b) }"""
    work.rewrite(text, "--target", "coreml").assert_faithful(feeds={"keep": [False, False]})
