"""--precision bfloat16 halves a model too, and --precision float32 widens one."""

import numpy as np
import onnx
import pytest
from harness import all_nodes, make_feeds, parse, run_model
from onnx.reference import ReferenceEvaluator
from surgery import operate, ports, refusal

LAYERS = """(float[N,2] x) => (float[N,2] y)
  <float[2,2] u = {0.1, 0.2, 0.3, 0.4}, float[2,2] v = {4e5, 3e5, 2e5, 1e-6}> {
  a = MatMul(x, u)  b = Tanh(a)  y = MatMul(b, v)
}"""


def weight_types(model):
    return {tensor.data_type for tensor in model.graph.initializer}


def test_bfloat16_takes_what_float16_has_no_range_for(work):
    result = operate(work, LAYERS, "--precision", "bfloat16")
    result.assert_valid()
    assert result.ops == ["Cast", "MatMul", "Tanh", "MatMul", "Cast"]
    assert weight_types(result.model) == {onnx.TensorProto.BFLOAT16}
    assert "so it is simulated" in result.stdout
    feeds = make_feeds(result.original)
    (wanted,) = run_model(result.original, feeds)
    (found,) = ReferenceEvaluator(result.model).run(None, feeds)
    np.testing.assert_allclose(found, wanted, atol=0.02 * np.abs(wanted).max(), strict=True)


def test_the_simulation_rounds_as_bfloat16_does(work):
    model = "(float[8] x) => (float[8] y) <float c = {1000}> { a = Add(x, c)  y = Sub(a, c) }"
    flags = "rewrite", work.save(model), "-o", "out.onnx", "--target", "none", "--verify"
    run = work.run(*flags, "--precision", "bfloat16")
    assert (run.returncode, "output 'y'" in run.stdout + run.stderr) == (1, True)


def test_bfloat16_says_which_opset_it_needs(work):
    model = "(float[1,1,4] x) => (float[1,1,4] y) <float[1,1,1] w = {2}> { y = Conv(x, w) }"
    assert "opset 12 has no bfloat16" in refusal(work, parse(model, 12), "--precision", "bfloat16")
    result = operate(work, model, "--precision", "bfloat16")
    assert (result.ops, "Conv; add --opset 22" in result.stderr) == (["Conv"], True)
    result = operate(work, model, "--precision", "bfloat16", "--opset", "22")
    assert (result.ops, result.stderr) == (["Cast", "Conv", "Cast"], "")


@pytest.mark.parametrize("half", ["float16", "bfloat16"])
def test_float32_undoes_the_halving(work, half):
    halved = work.rewrite(LAYERS.replace("e5", "").replace("e-6", ""), "--precision", half).model
    result = operate(work, halved, "--precision", "float32")
    result.assert_valid()
    assert result.ops == ["MatMul", "Tanh", "MatMul"]
    assert weight_types(result.model) == {onnx.TensorProto.FLOAT}


MIXED = """(float16[N,2] x, int64[2] i) => (float16[N,2] y)
  <float16[2] w = {15360, 16384}, int8[2] q = {1, 2}> {
  scale = Constant<value = float16 {14336}>()
  shape = Shape(x)
  ones = ConstantOfShape<value = float16[1] {15360}>(shape)
  counts = Cast<to=10>(i)
  scaled = Mul(x, w)
  wide = Cast<to=1>(scaled)  bent = Erf(wide)  narrow = Cast<to=10>(bent)
  real = DequantizeLinear(q, scale)
  y = Sum(narrow, ones, counts, real)
}"""


def test_only_the_interface_stays_half_unless_it_is_retyped(work):
    result = operate(work, parse(MIXED, 19), "--precision", "float32")
    result.assert_faithful(tolerance=5e-3)
    inferred = onnx.shape_inference.infer_shapes(result.model).graph.value_info
    assert onnx.TensorProto.FLOAT16 not in {each.type.tensor_type.elem_type for each in inferred}
    retypes = "--retype", "x=float32", "--retype", "y=float32"
    result = operate(work, parse(MIXED, 19), "--precision", "float32", *retypes, target="default")
    assert ports(result.model) == "x: float[N,2], i: int64[2] -> y: float[N,2]"
    assert result.counts["Cast"] == 1


def test_the_rules_fold_into_widened_weights(work):
    model = """(float16[1,1,4] x) => (float16[1,1,4] y)
      <float16[1,1,1] w = {16384}, float16 k = {16896}> { c = Conv(x, w)  y = Mul(c, k) }"""
    result = operate(work, model, "--precision", "float32", target="default")
    assert result.ops == ["Cast", "Conv", "Cast"]
    result.assert_faithful(tolerance=5e-3)


def test_branches_are_widened_and_their_results_keep_their_type(work):
    model = """(float16[2] x, bool c) => (float16[2] y) {
      h = Tanh(x)
      y = If(c) <then_branch = t () => (float16[2] a) { a = Sub(x, h) },
                 else_branch = e () => (float16[2] b) { b = Mul(h, h) }> }"""
    result = operate(work, model, "--precision", "float32")
    result.assert_faithful(tolerance=5e-3)
    assert "Converted to float32: 3 nodes. Kept in half precision: 1 node (If)." in result.stdout
    casts = [node.attribute[0].i for node in all_nodes(result.model) if node.op_type == "Cast"]
    assert casts.count(onnx.TensorProto.FLOAT16) == 2


def test_nothing_can_be_kept_in_float32_while_widening(work):
    assert "only with" in refusal(work, LAYERS, "--precision", "float32", "--keep-float32", "Tanh")
