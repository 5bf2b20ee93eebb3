"""Element types that are newer than the model's IR version, than the runtime, or than regraft."""

import numpy as np
import onnx
import pytest
from harness import parse
from onnx import TensorProto, helper, numpy_helper
from surgery import refusal

QUANTIZED = """(float[4] x) => (float[4] y) <float[4] w = {{0, 1, 1, 0}}, float s = {{1}}> {{
  q = Cast<to={}>(w)  d = DequantizeLinear(q, s)  y = Add(x, d)
}}"""
TO_INT4 = """rules:
  - id: w4
    match: MatMul(x, w)
    where: const(w)
    rewrite: MatMul(x, DequantizeLinear(Cast(w, to=int4), tensor(1, float32)))"""
PRODUCT = "(float[1,2] x) => (float[1,2] y) <float[2,2] w = {1,2,3,4}> { y = MatMul(x, w) }"


@pytest.mark.parametrize("dtype", [TensorProto.UINT2, TensorProto.INT2])
def test_two_bit_tensors_go_to_the_runtime_and_come_back(work, dtype):
    cast = work.rewrite(parse(QUANTIZED.format(dtype), 25, 13))
    cast.assert_faithful()
    assert cast.ops == ["DequantizeLinear", "Add"]

    array = (
        (np.arange(64 * 65) % 3 % 2).reshape(64, 65).astype(helper.tensor_dtype_to_np_dtype(dtype))
    )
    model = parse(
        "(float s) => (float[65,64] y) { t = Transpose(w)  y = DequantizeLinear(t, s) }", 25, 13
    )
    model.graph.initializer.append(numpy_helper.from_array(array, "w"))
    moved = work.apply_passes("fold-constants", model)
    assert moved.ops == ["DequantizeLinear"]
    np.testing.assert_array_equal(moved.constant("t"), array.T, strict=True)


def test_float8e8m0_goes_to_the_runtime_and_comes_back(work):
    text = """(float[3] x) => (float[3] y) <float[3] w = {0.25, 1, 8}> {
      e = Cast<to=24>(w)  f = Cast<to=1>(e)  y = Mul(x, f)
    }"""
    result = work.apply_passes("fold-constants", parse(text, 25, 13))
    assert result.ops == ["Mul"]
    assert result.constant("f").tolist() == [0.25, 1, 8]


@pytest.mark.parametrize(
    ("dtype", "payload"),
    [
        (27, {"int32_data": [0, 8, 16, 20, 4]}),
        (28, {"raw_data": b"\x00\x02\x51\x04"}),
        (99, {"int32_data": [1, 2]}),
        (99, {"raw_data": b"abc"}),
    ],
)
def test_a_type_that_the_runtime_or_regraft_lacks_passes_through_whole(work, dtype, payload):
    text = "(float[5] x) => (float[5] y) { i = Identity(x)  c = Cast<to=1>(w)  y = Add(i, c) }"
    model = parse(text, 28, 14)
    model.graph.initializer.append(TensorProto(name="w", data_type=dtype, dims=[5], **payload))
    result = work.rewrite(model)
    assert result.ops == ["Cast", "Add"]
    assert result.model.graph.initializer == model.graph.initializer
    assert "IR version 13 lacks" in refusal(work, model, "--ir-version", 13)


def test_folding_and_inference_write_no_type_that_the_ir_version_lacks(work):
    result = work.rewrite(parse(QUANTIZED.format(TensorProto.INT4), 21, 8))
    result.assert_faithful()
    assert "Cast" in result.ops
    assert "q" not in [value.name for value in result.model.graph.value_info]
    assert "Cast" not in work.rewrite(result.original, "--ir-version", 10).ops


def test_a_rule_writes_a_type_only_where_the_ir_version_has_it(work):
    refused = work.apply(TO_INT4, parse(PRODUCT, 21, 8))
    assert refused.model == refused.original
    assert refused.reasons == ["IR version 8 lacks the element type int4; add --ir-version 10"]
    raised = work.apply(TO_INT4, parse(PRODUCT, 17, 8), "--opset", 21)
    assert (raised.ops, raised.model.ir_version) == (["DequantizeLinear", "MatMul"], 10)
    raised.assert_faithful()


@pytest.mark.parametrize("flags", [["--retype", "y=int4"], ["--outputs", "q"]])
def test_a_flag_that_declares_a_type_raises_the_ir_version(work, flags):
    model = parse(QUANTIZED.format(TensorProto.INT4), 21, 8)
    result = work.rewrite(model, "--target", "none", *flags)
    assert result.model.graph.output[0].type.tensor_type.elem_type == TensorProto.INT4
    assert result.model.ir_version == 10 and "The IR version is now 10" in result.stdout
    onnx.checker.check_model(result.model, full_check=True)
