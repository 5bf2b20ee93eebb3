"""Opsets 28 and 29. ONNX Runtime lacks the last, so ONNX's reference implementation judges."""

import numpy as np
import onnx
import pytest
from harness import make_feeds, parse, run_model
from onnx.reference import ReferenceEvaluator
from surgery import refusal

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

CORNERS = [1e-30, -1e-8, 1e-4, 0, 0.5, -0.999, -1, -2, 80, 100, np.inf, -np.inf, np.nan]
CASES = {
    "gates": """(float[2,3] a, float[2,3] b) => (float[2,3] y) {
      s = SwiGLU<alpha=0.5>(a, b)  y = GeGLU(s, b) }""",
    "gemm": """(float[2,3,4] a, float[3,2] w, float[4,1] c, double[3] v, double[2,3] u)
      => (float[2,4,2] y, double[2] z) { y = Gemm<transA=1>(a, w, c)  z = Gemm<transB=1>(v, u) }""",
    "grouped": """(float[2,3] x, float[2,3,4] w, int64[2,2] i, float[2,4] b) => (float[2,2,4] y) {
      y = GroupedMatMul(x, w, i, b) }""",
    "indices": """(float[3,2] x, int32[4,1] i) => (float[3,2] y) {
      u = GatherND(x, i)  d = Neg(x)  y = ScatterND<reduction="mean">(d, i, u) }""",
    "integers": """(int32[1,4] x, int32[1,4] n) => (int32[1,4] y)
      <int32[1,4] c = {-7, 9, -2, 5}, int32[1,4] s = {1, 40, -1, 0}> {
      a = Add(x, c)  b = BitShift<direction="RIGHT">(a, s)
      y = ScatterElements<axis=1, reduction="mean">(a, n, b) }""",
    "packed": """(uint8[2,7] x) => (uint32[2,1] y, uint8[2,7] z) <int64 n = {7}> {
      y = Pack<bits=3, output_type=12>(x)
      p = Pack<radix=3, group_size=5>(x)  z = Unpack<radix=3, group_size=5>(p, n) }""",
    "images": """(float[1,2,2,4] x) => (float[1,8,1,2] y) <float m = {-1.5}> {
      d = SpaceToDepth<blocksize=2, mode="CRD">(x)  r = Mod(d, m)
      y = MeanVarianceNormalization<axes=[1], epsilon=0.5>(r) }""",
    "running": "(float[2,5] x) => (float[2,5] y) { y = LogCumSumExp<axis=1>(x) }",
    "window": """(float[N] x) => (float[N] y) {
      n = Size(x)  w = HammingWindow(n)  y = Mul(x, w) }""",
}


def newest(text):
    return parse(text, 29, 14)


def assert_agrees_with_reference(result, run=run_model, given=None, atol=1e-5):
    result.assert_valid()
    feeds = make_feeds(result.original, given=given)
    wanted = run_reference(result.original, feeds)
    for want, got in zip(wanted, run(result.model, feeds), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=atol, strict=True)


def run_reference(model, feeds):
    return ReferenceEvaluator(model).run(None, feeds)


@pytest.mark.parametrize("case", CASES)
def test_new_ops_and_forms_are_written_out_and_verified(work, case):
    result = work.rewrite(newest(CASES[case]), "--opset", 21, "--verify")
    assert_agrees_with_reference(result)
    assert "Verified" in result.stdout


@pytest.mark.parametrize("op", ["Log1p", "Expm1"])
def test_small_values_keep_their_digits_when_written_out_or_folded(work, op):
    model = newest(f"(float[{len(CORNERS)}] x) => (float[{len(CORNERS)}] y) {{ y = {op}(x) }}")
    assert_agrees_with_reference(work.rewrite(model, "--opset", 21), given={"x": CORNERS}, atol=0)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(CORNERS), "x"))
    del model.graph.input[:]
    result = work.rewrite(model)
    assert op not in result.ops
    assert_agrees_with_reference(result, run_reference, atol=0)


def test_written_out_ops_are_recognized_and_constants_folded(work):
    text = """(float[2,2] x) => (float[2,2] y) <float[2,2] w = {1, 2, 3, 4}, float one = {1}> {
      i = Identity(x)  c = Gemm<transB=1>(w, w, w)  k = Sin(c)  a = MatMul(i, k)
      s = Sigmoid(a)  g = Mul(a, s)  u = Mul(g, x)  e = Exp(u)  y = Sub(e, one) }"""
    result = work.rewrite(newest(text), "--verify")
    assert result.ops == ["MatMul", "SwiGLU", "Expm1"]
    assert "Verified" in result.stdout and "does not load opset 29" in result.stdout
    assert_agrees_with_reference(result, run_reference)
    # The runtime cannot run a SwiGLU at opset 28.
    work.rewrite(parse(text, 28, 14)).assert_faithful(tolerance=1e-5)
    for target in ["onnxruntime", "openvino"]:
        result = work.rewrite(newest(text), "--target", target)
        assert result.counts.keys() <= {"MatMul", "Sigmoid", "Mul", "Exp", "Sub"}
        assert_agrees_with_reference(result)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Log1p(x)", "Expm1(x)"),
        ('ScatterND<reduction="mean">(x, i, x)', "ScatterND(x, i, x)"),
        ("HammingWindow(n)", "HammingWindow<alpha=0.5434783, beta=0.4565217>(n)"),
    ],
)
def test_verifying_tells_apart_what_only_opset_29_does(work, one, other):
    text = "(float[2] x) => (float[2] y) <int64[2,1] i = {{1, 0}}, int64 n = {{2}}> {{ y = {} }}"
    files = [work.save(newest(text.format(op)), f"{i}.onnx") for i, op in enumerate([one, other])]
    assert work.run("verify", *files).returncode == 1


def test_equal_elements_are_still_normalized_to_zeros(work):
    model = newest("(float[2] x) => (float[2] y) { y = MeanVarianceNormalization<axes=[0]>(x) }")
    assert_agrees_with_reference(work.rewrite(model, "--opset", 28), given={"x": [3, 3]})


def test_an_stft_of_rank_2_is_made_valid(work):
    text = """(float[2,8] x) => (float[2,3,3,2] y) <int64 step = {2}, int64 length = {4}> {
      y = STFT<onesided=1>(x, step, , length) }"""
    work.rewrite(text, "--verify").assert_faithful()


def test_a_hamming_window_keeps_its_coefficients_going_up_and_down(work):
    model = parse(CASES["window"], 17)
    up = work.rewrite(model, "--opset", 29)
    assert_agrees_with_reference(up, run_reference)
    down = work.rewrite(up.model, "--opset", 17)
    assert "HammingWindow" in down.ops and not down.node("HammingWindow").attribute


def test_what_has_no_definition_is_neither_converted_nor_verified(work):
    model = newest("""(uint8[18] x) => (float[32] y) {
      d = DequantizePacked<format="gguf:q4_0", shape=[32]>(x)  y = Identity(d) }""")
    assert "opset 28 has no DequantizePacked" in refusal(work, model, "--opset", 28)
    run = work.run("rewrite", "in.onnx", "out.onnx", "--verify")
    assert run.returncode != 0 and "DequantizePacked(29)" in run.stdout + run.stderr


def test_a_model_with_external_data_is_verified(work):
    model = newest("(float[2,1,600] x) => (float[2,1,2] y) { g = Gemm(x, w)  y = Identity(g) }")
    weights = np.random.default_rng(0).random((600, 2), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, work.folder / "in.onnx", save_as_external_data=True, location="weights")
    assert "Verified" in work.run("rewrite", "in.onnx", "out.onnx", "--verify").stdout
