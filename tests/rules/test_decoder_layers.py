"""Attention stays fused in layers as exporters write them, where no two inputs share a size."""

import onnx
import pytest
from harness import ROOT
from layers import rotation, with_weights

requests = pytest.mark.parametrize(
    "flags", [("--opset", "23"), ("--target", "onnxruntime")], ids=["opset", "target"]
)
CONSTANTS = """int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] three = {3},
    int64[1] four = {4}, int64[1] end = {99}, int64[1] last = {-1}, int64[2] middle = {1, 2},
    float half = {0.5}, float open = {0}, float closed = {-3.4028235e38}"""


def heads(x, source):
    return f"""{x}m = MatMul({source}, w{x})  {x}h = Reshape({x}m, cut)
        {x} = Transpose<perm=[0,2,1,3]>({x}h)"""


def cached(x, new):
    """Appends to the past, and repeats each of two heads."""
    return f"""{x}S = Concat<axis=2>(past_{x}, {new})
        {x}b = Shape<end=1>({x}S)  {x}l = Shape<start=2, end=3>({x}S)
        {x}wide = Concat<axis=0>({x}b, two, two, {x}l, four)
        {x}flat = Concat<axis=0>({x}b, four, {x}l, four)
        {x}u = Unsqueeze({x}S, two)  {x}e = Expand({x}u, {x}wide)  {x}g = Reshape({x}e, {x}flat)"""


def attend(q, k, v):
    return f"""seen = Unsqueeze(mask, middle)  added = Where(seen, open, closed)
        keys = Transpose<perm=[0,1,3,2]>({k})  product = MatMul({q}, keys)
        scores = Mul(product, half)  logits = Add(scores, added)  weights = Softmax(logits)
        mixed = MatMul(weights, {v})  back = Transpose<perm=[0,2,1,3]>(mixed)
        join = Concat<axis=0>(sizes, last)  rows = Reshape(back, join)  y = MatMul(rows, wo)"""


def fused(result):
    onnx.checker.check_model(result.model, full_check=True)
    counts = result.counts
    return counts["Attention"] + counts["MultiHeadAttention"], counts["Softmax"]


@requests
def test_a_layer_with_a_cache_rotations_and_grouped_heads(work, flags):
    text = f"""(float[xb,xs,16] x, bool[mb,ms] mask, float[ab,1,as,2] angles,
                float[kb,2,kp,4] past_key, float[vb,2,vp,4] past_value) =>
        (float[?,?,16] y, float[?,2,?,4] keyS, float[?,2,?,4] valueS) <{CONSTANTS}> {{
        sizes = Shape<end=2>(x)  cut = Concat<axis=0>(sizes, last, four)
        {heads("q", "x")} {heads("k", "x")} {heads("v", "x")}
        both = Concat<axis=-1>(angles, angles)  cos = Cos(both)  sin = Sin(both)
        {rotation("q")} {rotation("k")} {cached("key", "kr")} {cached("value", "v")}
        {attend("qr", "keyg", "valueg")} }}"""
    model = with_weights(text, 18, wq=(16, 16), wk=(16, 8), wv=(16, 8), wo=(16, 16))
    result = work.rewrite(model, *flags)
    assert fused(result) == (1, 0)
    assert result.counts["Neg"] == 0 < result.counts["RotaryEmbedding"]
    prompt = {"kp": 0, "vp": 0}
    step = {"xs": 1, "as": 1, "kp": 4, "vp": 4, "ms": 5}
    for dims in prompt, step, prompt | {"ab": 1}, step | {"mb": 1}:
        result.assert_same_outputs(dims, tolerance=1e-4)


@requests
def test_heads_that_are_cut_by_the_length_of_the_mask(work, flags):
    text = f"""(float[xb,xs,16] x, bool[1,ms] mask) => (float[?,?,16] y) <{CONSTANTS}> {{
        batch = Shape<end=1>(x)  length = Shape<start=1>(mask)
        sizes = Concat<axis=0>(batch, length)  cut = Concat<axis=0>(sizes, last, four)
        {heads("q", "x")} {heads("k", "x")} {heads("v", "x")} {attend("q", "k", "v")} }}"""
    weights = dict.fromkeys(["wq", "wk", "wv", "wo"], (16, 16))
    result = work.rewrite(with_weights(text, 18, **weights), *flags)
    assert fused(result) == (1, 0)
    result.assert_same_outputs(tolerance=1e-4)


@requests
def test_tokens_that_a_convolution_makes(work, flags):
    text = f"""(float[xb,2,n] audio, bool[1,1] mask) => (float[?,?,16] y) <{CONSTANTS}> {{
        frames = Conv<strides=[2]>(audio, kernel)  x = Transpose<perm=[0,2,1]>(frames)
        sizes = Shape<end=2>(x)  cut = Concat<axis=0>(sizes, last, four)
        {heads("q", "x")} {heads("k", "x")} {heads("v", "x")} {attend("q", "k", "v")} }}"""
    weights = dict.fromkeys(["wq", "wk", "wv", "wo"], (16, 16))
    result = work.rewrite(with_weights(text, 18, kernel=(16, 2, 3), **weights), *flags)
    assert fused(result) == (1, 0)
    # No projection stays only to have its size read.
    assert result.counts["MatMul"] == (2 if "--opset" in flags else 4)
    result.assert_same_outputs({"n": 9}, {"mask": [[1]]}, tolerance=1e-4)


def test_a_real_encoder(work):
    result = work.rewrite(onnx.load(ROOT / "examples/t5-encoder.onnx"), "--opset", "23")
    assert fused(result) == (6, 0)
    result.assert_same_outputs(tolerance=1e-4)
