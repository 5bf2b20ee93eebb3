"""The rules together, on whole layers. Each rule alone is tested by its examples."""

import json
from collections import Counter

import numpy as np
import onnx
import pytest
from harness import parse
from layers import PLAIN, ROTARY, with_weights


def check(result):
    for batch in 1, 3:
        result.assert_faithful({"B": batch}, tolerance=1e-4)


def test_the_projections_of_attention_become_one_and_take_in_the_scale(work):
    result = work.rewrite(PLAIN)
    assert " ".join(result.ops) == (
        "MatMul Add Reshape Transpose Split Transpose MatMul Add Softmax MatMul Transpose Reshape"
    )
    check(result)


def test_on_request_queries_and_keys_are_rotated_together_and_heads_repeated_by_gather(work):
    result = work.rewrite(ROTARY, "--enable", "rotation-.*|repeat-as-gather")
    assert [result.counts[op] for op in ("MatMul", "Neg", "Gather", "Expand")] == [3, 0, 2, 0]
    assert "rotation-before-split" in result.fired
    check(result)


@pytest.mark.parametrize(("model", "rotations"), [(PLAIN, 0), (ROTARY, 2)], ids=["plain", "rotary"])
def test_at_opset_23_no_head_is_cut_outside_the_ops(work, model, rotations):
    result = work.rewrite(model, "--opset", "23")
    ops = ("MatMul", "Attention", "RotaryEmbedding", "Transpose", "Reshape")
    assert [result.counts[op] for op in ops] == [1, 1, rotations, 0, 0]
    check(result)


@pytest.mark.parametrize("model", [PLAIN, ROTARY], ids=["plain", "rotary"])
def test_a_second_run_changes_nothing(work, model):
    assert work.rewrite(work.rewrite(model).model).fired == []


def test_transposes_between_channels_last_convolutions_cancel(work):
    def conv(source, name):
        return f"""{name}i = Transpose<perm=[0,3,1,2]>({source})  {name}c = Conv({name}i, w{name})
                   {name} = Transpose<perm=[0,2,3,1]>({name}c)"""

    text = f"""(float[B,3,3,2] x) => (float[B,2] y) <int64[2] space = {{1, 2}}> {{
        {conv("x", "a")}  scaled = Mul(a, scale)  shifted = Add(scaled, shift)
        gate = Sigmoid(shifted)  swish = Mul(shifted, gate)
        {conv("swish", "b")}  sum = Add(b, swish)  r = Relu(sum)
        y = ReduceMean<keepdims=0>(r, space) }}"""
    result = work.rewrite(
        with_weights(text, 18, wa=(2, 2, 1, 1), wb=(2, 2, 1, 1), scale=2, shift=2)
    )
    assert " ".join(result.ops) == "Transpose Conv Sigmoid Mul Conv Add Relu ReduceMean"
    check(result)


def test_a_weight_that_two_layers_read_is_not_stored_twice(work):
    text = """(float[1,32] x, float[1,32] z) => (float[1,32] y) {
        a = MatMul(x, w)  b = MatMul(z, w)  scaled = Mul(a, c)  y = Max(scaled, b) }"""
    assert work.rewrite(with_weights(text, 18, w=(32, 32), c=32)).counts["Mul"] == 1


@pytest.mark.parametrize(("flags", "ops"), [((), 2), (("--fidelity", "lossy"), 1)])
def test_float16_weights_are_rounded_anew_only_on_request(work, flags, ops):
    text = """(float16[1,2,3] x) => (float16[1,2,3] y) {
        c = Conv(x, w)  y = BatchNormalization(c, p, p, p, p) }"""
    result = work.rewrite(with_weights(text, 18, np.float16, w=(2, 2, 1), p=2), *flags)
    assert len(result.ops) == ops
    assert {tensor.data_type for tensor in result.model.graph.initializer} == {
        onnx.TensorProto.FLOAT16
    }
    result.assert_faithful(tolerance=2e-3)


def test_a_quantized_layer_keeps_its_structure(work):
    text = """(float[2,2] x) => (float[2,2] y)
        <int8[2,2] w = {1, 2, 3, 4}, float s = {0.5}, int8 z = {0}, float[2] b = {1, 2}> {
        q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  dw = DequantizeLinear(w, s, z)
        p = MatMul(d, dw)  biased = Add(p, b)  scaled = Mul(biased, b)
        qy = QuantizeLinear(scaled, s, z)  y = DequantizeLinear(qy, s, z) }"""
    result = work.rewrite(text)
    assert result.counts == Counter(node.op_type for node in result.original.graph.node)


@pytest.mark.parametrize(("options", "is_folded"), [("", True), (": {max_growth: 262144}", False)])
def test_a_big_model_affords_a_bigger_table(work, options, is_folded):
    text = """(float x) => (float[70000] y, float[?] z) <float one = {1}, int64[1] n = {70000}> {
        ones = Expand(one, n)  y = Add(x, ones)  z = Add(x, w) }"""
    model, size = parse(text), 150 << 20
    with (work.folder / "w.data").open("wb") as file:
        file.truncate(size)
    weight = model.graph.initializer.add(name="w", data_type=1, dims=[size // 4], data_location=1)
    weight.external_data.add(key="location", value="w.data")
    (work.folder / "in.onnx").write_bytes(model.SerializeToString())
    target = work.write("t.yaml", f"stages: [{{name: a, passes: [fold-constants{options}]}}]")
    run = work.run("rewrite", "in.onnx", "--target", target, "--dry-run", "--json")
    assert ("fold-constants" in json.loads(run.stdout)["summary"]) == is_folded


def test_a_resize_keeps_the_sizes_that_it_scales_by_one(work):
    result = work.rewrite("""(float[N,5] x) => (float[N,?] y) <float[2] s = {1, 0.7}> {
        r = Resize(x, , s)  y = Neg(r) }""")
    (resized,) = result.model.graph.value_info
    assert resized.type.tensor_type.shape.dim[0].dim_param == "N"
    result.assert_faithful()


def test_a_negative_axis_before_opset_11_is_no_reason_to_remove_an_unsqueeze(work):
    text = """(float[2,3] x) => (float[?] y) <int64[1] flat = {-1}, int64[3] s = {1, 2, 1}> {
        u = Unsqueeze<axes=[-2]>(x)  e = Expand(u, s)  y = Reshape(e, flat) }"""
    result = work.rewrite(parse(text, opset=10))
    assert "Unsqueeze" in result.ops
    result.assert_same_outputs()


@pytest.mark.parametrize(("count", "splits"), [(1000, 1), (3000, 0)])
def test_an_unrolled_loop_stays_within_the_limit_on_steps(work, count, splits):
    bounds = ", ".join(f"int64[1] b{i} = {{{i}}}" for i in range(count + 1))
    steps = " ".join(f"s{i} = Slice(x, b{i}, b{i + 1})  e{i} = Exp(s{i})" for i in range(count))
    joined = ", ".join(f"e{i}" for i in range(count))
    result = work.rewrite(f"""(float[{count}] x) => (float[2] y) <{bounds}> {{
        {steps}  all = Concat<axis=0>({joined})  y = Slice(all, b1, b3) }}""")
    assert result.counts["Split"] == splits
    result.assert_faithful()
