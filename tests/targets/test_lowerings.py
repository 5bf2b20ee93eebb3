"""All the lowerings in one target. Each alone is tested by its examples."""

import numpy as np
import pytest

LIBRARY = """
extends: default
fidelity: finite
stages: [{name: lower, rules: "builtin:lowering/*.yaml", passes: [fold-constants, cse, prune]}]
"""
# No bool tensor, and no op that has a definition in others.
PLAIN = """
ops:
  Plain: [Add, Sub, Mul, Div, Sqrt, Exp, Relu, Clip, Min, Max, Abs, Floor, MatMul, Conv, Reshape,
          Transpose, Concat, ReduceSum, ReduceMax, ArgMax, Gather, Cast]
supports:
  - match: y = Plain(*xs, **_)
    where: all(v is none or v.dtype != bool for v in xs + [y])
  - match: Slice(x, starts=_, ends=_, axes=[_], steps=[1])
"""
MODELS = {
    "causal mask": """(int64[2,3] mask, float[2,3,3] scores) => (float[2,3,3] y)
        <int64[1] a = {1}, int64[3] s = {2, 3, 3}, float zero = {0}, float low = {-inf}> {
        b = Cast<to=9>(mask)  u = Unsqueeze(b, a)  e = Expand(u, s)  shown = Trilu<upper=0>(e)
        bias = Where(shown, zero, low)  y = Add(scores, bias) }""",
    "positions": """(int64[2,5] ids) => (int64[2,5] y)
        <int64 pad = {1}, int64 a = {1}, int64 n = {3}> {
        e = Equal(ids, pad)  real = Not(e)  c = Cast<to=7>(real)  sums = CumSum(c, a)
        r = Mod(sums, n)  y = Where(real, r, pad) }""",
    "detection head": """(float[2,6] scores, float[2,6] boxes) => (float[2,6] y) {
        best = ArgMax<axis=1>(scores)  box = GatherElements<axis=1>(boxes, best)  n = Neg(box)
        y = ScatterElements<axis=1>(scores, best, n) }""",
    "warp": """(float[1,2,3,4] x, float[1,2,2,2] grid) => (float[1,2,2,2] y) {
        y = GridSample(x, grid) }""",
    "spectrum": """(float[2,12,1] x) => (float[2,7,3] y)
        <int64 hop = {2}, int64 n = {4}, int64[6] p = {0, 2, 0, 0, 2, 0}, float two = {2},
         int64[1] last = {3}> {
        r = Pad<mode="reflect">(x, p)  s = STFT<onesided=1>(r, hop, , n)  q = Pow(s, two)
        y = ReduceMean<keepdims=0>(q, last) }""",
    "layer": """(float[2,4] x, float[4,4] w, float[4] b) => (float[2,2] y) {
        g = Gemm(x, w, b)  n = LayerNormalization(g, b, b)
        l, r = Split<axis=1, num_outputs=2>(n)  s = Softmax(l)  e = Elu(r)  y = Mul(s, e) }""",
}
FEEDS = {"mask": np.array([[1, -7, 0], [0, 2**40, 1]]), "ids": np.array([[0, 5, 1, 9, 1]] * 2)}


@pytest.mark.parametrize("name", MODELS)
def test_lowerings_chain_down_to_what_the_target_has(work, name):
    target = work.write("plain.yaml", LIBRARY + PLAIN)
    result = work.rewrite(MODELS[name], "--target", target)
    check = work.run("check", "out.onnx", "--target", target)
    assert check.returncode == 0, check.stdout
    result.assert_faithful(feeds=FEEDS, tolerance=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_lowerings_end_where_nothing_is_supported(work, name):
    target = work.write("bare.yaml", LIBRARY)
    run = work.run("rewrite", work.save(MODELS[name]), "--dry-run", "--target", target)
    assert (run.returncode, run.stderr) == (0, "")


def test_no_lowering_touches_a_node_that_is_supported(work):
    rules = "stages: [{name: lower, rules: 'builtin:lowering/*.yaml'}]\n"
    supports = "supports: [{match: 'y, *_ = Any(*_, **_)'}]\n"
    ops = "ops: {Any: [Gemm, LayerNormalization, Split, Softmax, Elu, Mul]}"
    target = work.write("all.yaml", rules + supports + ops)
    assert work.rewrite(MODELS["layer"], "--target", target, "--fidelity", "lossy").fired == []
