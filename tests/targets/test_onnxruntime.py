"""The onnxruntime target, on whole layers. Each rule alone is tested by its examples."""

import sys
from unittest.mock import Mock

import numpy as np
import onnx
import pytest
from harness import ROOT, attributes
from layers import PLAIN, ROTARY, attention, build, with_weights

TARGET = ("--target", "onnxruntime")
EARLIER = ("--set", "onnxruntime=1.26")


def fuse(work, model, *flags, feeds=None):
    result = work.rewrite(model, *TARGET, *flags)
    for batch in 1, 3:
        result.assert_faithful({"B": batch}, feeds, tolerance=1e-4)
    return result


def test_a_whole_attention_without_a_mask_becomes_one_op(work):
    model = attention("", "q", "k", "v", 16)
    (add,) = [node for node in model.graph.node if node.output == ["logits"]]
    add.CopyFrom(onnx.helper.make_node("Identity", ["scores"], ["logits"]))
    result = fuse(work, model)
    assert result.ops == ["Attention"]
    assert result.node("Attention").domain == "com.microsoft"


def test_the_mask_survives_the_runtimes_quantizer(work, monkeypatch):
    # The package imports this, which needs sympy, and the quantizer does not call it.
    monkeypatch.setitem(sys.modules, "onnxruntime.quantization.shape_inference", Mock())
    from onnxruntime.quantization import quantize_dynamic

    result = fuse(work, PLAIN)
    assert result.counts["Softmax"] == 0
    quantize_dynamic(work.folder / "out.onnx", work.folder / "quantized.onnx", reduce_range=True)
    result.model = onnx.load(work.folder / "quantized.onnx")
    assert result.counts["MatMul"] == 0
    hiding = np.array([0, -1e9, -1e9, -1e9, -1e9]).reshape(1, 1, 1, 5)
    result.assert_same_outputs({"B": 1}, {"mask": hiding}, tolerance=0.1)


@pytest.mark.parametrize(("runtime", "count"), [("1.19.2", 0), ("1.20", 1)])
def test_the_release_decides_on_attention(work, runtime, count):
    counts = fuse(work, ROTARY, "--set", f"onnxruntime={runtime}").counts
    assert (counts["RotaryEmbedding"], counts["MultiHeadAttention"]) == (2 * count, count)


@pytest.mark.parametrize(("runtime", "heads"), [("0", 4), ("1.20.1", 4), ("1.21", 1)])
def test_a_mask_has_every_head_for_the_release_that_needs_it(work, runtime, heads):
    result = fuse(work, PLAIN, "--trust-dim-names", "--set", f"onnxruntime={runtime}")
    assert result.constant(result.node("Expand").input[1]).tolist() == [1, heads, 5, 5]


def test_rotations_and_grouped_heads(work):
    counts = fuse(work, ROTARY).counts
    ops = ("RotaryEmbedding", "MultiHeadAttention", "MatMul", "Softmax", "Gather")
    assert [counts[op] for op in ops] == [2, 1, 1, 0, 0]


@pytest.mark.parametrize("hidden", [-np.inf, np.finfo(np.float32).min, -10000])
def test_a_mask_keeps_its_meaning_also_where_it_hides_a_whole_row(work, hidden):
    mask = np.array([[0] * 5, [0, 0, 0, hidden, hidden], [hidden] * 5]).reshape(3, 1, 1, 5)
    result = work.rewrite(PLAIN, *TARGET)
    result.assert_faithful({"B": 3}, {"mask": mask}, tolerance=2e-3)


@pytest.mark.parametrize(
    ("flags", "ops"),
    [((), "MatMul MatMul MatMul MultiHeadAttention"), (("--dim", "B=1"), "Attention")],
)
def test_large_weights_are_read_once_for_the_whole_batch(work, flags, ops):
    text = """(float[B,3,512] x) => (float[B,3,512] y)
        <int64[4] cut = {0, 0, 12, 128}, int64[3] sizes = {4, 4, 4}, int64[3] join = {0, 0, 512}> {
        p = MatMul(x, w)  r = Reshape(p, cut)  t = Transpose<perm=[0,2,1,3]>(r)
        q, k, v = Split<axis=1>(t, sizes)  keys = Transpose<perm=[0,1,3,2]>(k)
        s = MatMul(q, keys)  a = Softmax(s)  o = MatMul(a, v)
        back = Transpose<perm=[0,2,1,3]>(o)  y = Reshape(back, join) }"""
    result = work.rewrite(with_weights(text, 17, w=(512, 1536)), *TARGET, *flags)
    assert result.ops == ops.split()
    result.assert_same_outputs({"B": 1 if flags else 2}, tolerance=1e-4)


def test_heads_that_are_joined_in_another_order_keep_that_order(work):
    model = attention("", "q", "k", "v", 16)
    (back,) = [node for node in model.graph.node if node.output == ["back"]]
    back.attribute[0].ints[:] = [0, 2, 3, 1]
    assert fuse(work, model).ops[-3:] == ["Reshape", "Transpose", "Reshape"]


RESIDUAL = "h = Add(x, b)  {0} = Add(h, skip)  y = LayerNormalization({0}, b, b)"


@pytest.mark.parametrize(
    ("total", "runtime", "ops"),
    [
        ("total", "0", "Add Sum LayerNormalization"),
        ("total", "1.29", "SkipLayerNormalization"),
        ("y_total", "1.29", "SkipLayerNormalization"),
        ("total", "1.30", "Add Sum LayerNormalization"),
    ],
)
def test_the_release_decides_on_the_norms(work, total, runtime, ops):
    model = build("float[B,3,8] x, float[B,3,8] skip", RESIDUAL.format(total), b=(8,))
    result = fuse(work, model, "--trust-dim-names", "--set", f"onnxruntime={runtime}")
    assert result.ops == ops.split()


@pytest.mark.parametrize("dtype", ["float16", "double"])
def test_types_that_the_kernels_lack_are_left(work, dtype):
    body = "t = Transpose<perm=[0,2,1]>(x)  y = MatMul(x, t)"
    result = fuse(work, build(f"{dtype}[B,3,4] x", body))
    assert result.ops == ["Transpose", "MatMul"]
    assert [entry.domain for entry in result.model.opset_import] == [""]


def test_a_real_encoder(work):
    result = work.rewrite(onnx.load(ROOT / "examples/t5-encoder.onnx"), *TARGET, *EARLIER)
    ops = ("MultiHeadAttention", "SkipSimplifiedLayerNormalization", "Softmax")
    assert [result.counts[op] for op in ops] == [6, 12, 0]
    result.assert_faithful(tolerance=1e-4)


def four_bits(name, dtype, shape):
    """Seeded, and over the whole range."""
    size = (int(np.prod(shape)) + 1) // 2
    data = np.random.default_rng(len(name)).integers(0, 256, size, np.uint8).tobytes()
    return onnx.TensorProto(name=name, data_type=dtype, dims=shape, raw_data=data)


def quantized(product, keywords, shape, scales, dtype=onnx.TensorProto.INT4, has_zero=False):
    text = f"""(float[B,80] x) => (float[B,130] y) {{
        d = DequantizeLinear<{keywords}>(w, scale{", zero" * has_zero})  {product} }}"""
    model = with_weights(text, 21, scale=scales)
    model.graph.initializer.append(four_bits("w", dtype, shape))
    model.graph.initializer.extend([four_bits("zero", dtype, scales)] * has_zero)
    return model


BY_BLOCKS = ("y = MatMul(x, d)", "axis=0, block_size=32", (80, 130), (3, 130))


@pytest.mark.parametrize("has_zero", [False, True])
@pytest.mark.parametrize("dtype", [onnx.TensorProto.INT4, onnx.TensorProto.UINT4])
@pytest.mark.parametrize(
    "layout",
    [
        BY_BLOCKS,
        ("t = Transpose(d)  y = MatMul(x, t)", "axis=1, block_size=16", (130, 80), (130, 5)),
        ("y = Gemm<transB=1>(x, d)", "axis=0", (130, 80), (130,)),
        ("y = MatMul(x, d)", "axis=0", (80, 130), ()),
    ],
    ids=["blocks", "transposed", "channels", "whole"],
)
def test_weights_of_4_bits(work, layout, dtype, has_zero):
    assert fuse(work, quantized(*layout, dtype, has_zero)).ops == ["MatMulNBits"]


def test_weights_of_4_bits_with_scales_of_float16(work):
    text = """(float16[B,80] x) => (float16[B,130] y) {
        d = DequantizeLinear<axis=0, block_size=32>(w, scale)  y = MatMul(x, d) }"""
    model = with_weights(text, 21, np.float16, scale=(3, 130))
    model.graph.initializer.append(four_bits("w", onnx.TensorProto.INT4, (80, 130)))
    result = work.rewrite(model, *TARGET)
    assert result.ops == ["MatMulNBits"]
    result.assert_faithful(tolerance=2e-2)


def test_activations_are_rounded_only_on_request(work):
    result = work.rewrite(quantized(*BY_BLOCKS), *TARGET, "--fidelity", "lossy")
    assert attributes(result.node("MatMulNBits"))["accuracy_level"] == 4
    result.assert_faithful(tolerance=0.5)


def test_a_quantized_product_keeps_its_bias(work):
    body = """q, s, z = DynamicQuantizeLinear(x)  p = MatMulInteger(q, w, z)  c = Cast<to=1>(p)
        m = Mul(c, s)  h = Add(m, b)  y = Gelu<approximate="tanh">(h)"""
    model = build("float[B,3,2] x", body, 20, w=np.int8([[1, 2], [3, 4]]), b=(2,))
    assert fuse(work, model).ops[-2:] == ["Add", "Gelu"]
