"""The convert-opset pass moves a model to another opset, and the model computes what it did."""

import numpy as np
import onnx
import pytest
from harness import all_nodes, attributes, make_feeds, parse, run_model
from surgery import build

X = "float[2,3,4] x"
IMAGE = "float[1,2,5,6] x"
RNN = "float[3,1,2] x, float[1,{0},2] w, float[1,{0},2] r"
NORM = f"{IMAGE}, float[2] s, float[2] b, float[2] m"
ROIS = "<float[1,4] r = {0.5,1,4,3.5}, int64[1] b = {0}>"
SCATTER = "float[2,3] x, int64[2,1] i, float[2,1] u"
REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "SumSquare"]
SOFTMAXES = ["Softmax", "LogSoftmax", "Hardmax"]
# From opset 19, the runtime leaves what overhangs the padding out of the divisor.
OVERHANGING_POOL = (
    "y = AveragePool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1], ceil_mode=1, "
    "count_include_pad=1>(x)"
)


def convert(work, model, opset):
    result = work.rewrite(model, "--target", "none", "--opset", opset)
    for owner in [result.model, *result.model.functions]:
        assert [each.version for each in owner.opset_import if not each.domain] == [opset]
    assert result.fired == ["convert-opset"]
    return result


def refusal(work, model, opset):
    flags = ["--opset", opset, "--target", "none"]
    run = work.run("rewrite", work.save(model), "-o", "refused.onnx", *flags)
    assert run.returncode == 2, run.stderr
    assert not (work.folder / "refused.onnx").exists()
    return run.stderr


def table(*rows):
    ids = [f"{row[0]}-{row[1]}-{row[3].split('>', row[3][0] == '<')[-1].strip()}" for row in rows]
    return pytest.mark.parametrize(("old", "new", "inputs", "body"), rows, ids=ids)


@table(
    (7, 25, X, "y = ArgMax<axis=2, keepdims=0>(x) z = ArgMin(x)"),
    (7, 22, IMAGE, "y = AveragePool<kernel_shape=[3,2], pads=[1,0,1,1], count_include_pad=1>(x)"),
    (10, 22, IMAGE, "y = AveragePool<kernel_shape=[2,3], strides=[2,2], ceil_mode=1>(x)"),
    (7, 15, NORM, "v = Abs(s) y = BatchNormalization<epsilon=0.5, spatial=1>(x, s, b, m, v)"),
    (7, 25, X, "y = Cast<to=6>(x)"),
    (15, 25, f"{X}, int32 i", "y = CastLike(x, i)"),
    (7, 13, X, "y = Clip<min=-0.3, max=1.7>(x) z = Clip<max=0.1>(x)"),
    (7, 13, "float16[9] x", "y = Clip<min=-0.3, max=1e6>(x)"),
    (7, 22, f"{IMAGE}, float[2,2,2,2] w", 'y = Conv<auto_pad="SAME_LOWER", strides=[2,2]>(x, w)'),
    (7, 22, f"{IMAGE}, float[2,2,2,2] w", 'y = ConvTranspose<auto_pad="SAME_UPPER">(x, w)'),
    (17, 20, "float[2,3,4,1] x", "y = DFT(x) z = DFT<axis=2, onesided=1>(x)"),
    (7, 13, "float[1,8,2,2] x", "y = DepthToSpace<blocksize=2>(x)"),
    (10, 25, X, "<float s = {0.1}> y = QuantizeLinear(x, s) z = DequantizeLinear(y, s)"),
    (10, 13, X, "<float[1] s = {0.1}> y = QuantizeLinear(x, s) z = DequantizeLinear(y, s)"),
    (13, 23, X, "<float[2] s = {0.1,2}> y = QuantizeLinear<axis=0>(x, s)"),
    (7, 22, X, "y = Dropout<ratio=0.3>(x)"),
    (7, 13, X, "y, unused = Dropout(x)"),
    (7, 14, RNN.format(2), 'y, z = RNN<hidden_size=2, direction="reverse">(x, w, r)'),
    (7, 14, RNN.format(6), "y, z = GRU<hidden_size=2, linear_before_reset=1>(x, w, r)"),
    (7, 22, RNN.format(8), 'y, "", z = LSTM<hidden_size=2, clip=0.5>(x, w, r)'),
    (11, 13, f"{X}, int64[2,1] i", "y = GatherND(x, i)"),
    (7, 13, "float[2,2] x, float[2] c", "y = Gemm<alpha=2.0, transA=1>(x, x, c)"),
    (16, 20, f"{IMAGE}, float[1,2,2,2] g", 'y = GridSample<mode="bicubic">(x, g)'),
    (16, 22, f"{IMAGE}, float[1,2,2,2] g", 'y = GridSample<padding_mode="border">(x, g)'),
    (7, 18, IMAGE, "y = LpPool<kernel_shape=[2,2], p=3>(x)"),
    (7, 13, "float[3] x, float[3] w", "y = Max(x, w) a = Min(x, w) b = Sum(a, w) z = Mean(b, x)"),
    (7, 22, IMAGE, 'y = MaxPool<kernel_shape=[2,3], auto_pad="SAME_UPPER">(x)'),
    (8, 12, IMAGE, "y, z = MaxPool<kernel_shape=[2,2], storage_order=1>(x)"),
    (9, 11, "int64[2] i, float[2] v", "<int64 d = {3}> y = OneHot<axis=0>(i, d, v)"),
    (7, 19, X, "y = Pad<pads=[0,1,2,0,-1,1], value=1.5>(x)"),
    (7, 11, "double[2,3] x", 'y = Pad<pads=[0,1,0,2], mode="reflect">(x)'),
    *[(7, 18, X, f"y = Reduce{r}<axes=[2,0], keepdims=0>(x) z = Reduce{r}(x)") for r in REDUCTIONS],
    (7, 13, X, "y = ReduceSum<axes=[1]>(x) z = ReduceSum<keepdims=0>(x)"),
    (7, 14, X, "<int64[2] s = {0,-1}> y = Reshape(x, s)"),
    (10, 11, IMAGE, "<float[4] s = {1,1,1.7,2.5}> y = Resize(x, s)"),
    (10, 19, IMAGE, '<float[4] s = {1,1,0.6,2.5}> y = Resize<mode="linear">(x, s)'),
    (10, 16, IMAGE, f"{ROIS} y = RoiAlign<output_height=2, sampling_ratio=2>(x, r, b)"),
    (11, 18, SCATTER, "y = ScatterElements<axis=1>(x, i, u)"),
    (11, 18, "float[2,3] x, int64[1,1] i, float[1,3] u", "y = ScatterND(x, i, u)"),
    (7, 15, X, "y = Shape(x)"),
    (7, 13, X, "y = Slice<starts=[1,-3], ends=[9,-1], axes=[2,1]>(x)"),
    (9, 10, X, "y = Slice<starts=[1], ends=[9223372036854775807]>(x)"),
    *[(7, 13, X, f"y = {op}(x) z = {op}<axis=2>(x)") for op in SOFTMAXES],
    (7, 13, X, "y, z = Split<axis=2, split=[1,3]>(x)"),
    (7, 18, X, "y, z = Split<axis=2>(x)"),
    (7, 13, "float[1,3,1] x", "y = Squeeze<axes=[2]>(x) z = Squeeze(x)"),
    (7, 13, X, "y = Unsqueeze<axes=[4,0]>(x)"),
    (7, 11, X, "y, z = TopK<k=2, axis=1>(x)"),
    (7, 9, IMAGE, "y = Upsample<scales=[1.0,1.0,2.0,1.5]>(x)"),
    (23, 24, "float[1,2,3,4] x", "y = Attention<is_causal=1>(x, x, x)"),
)
def test_an_op_goes_up_and_comes_back_with_the_same_results(work, old, new, inputs, body):
    up = convert(work, build(old, inputs, body), new)
    up.assert_faithful(tolerance=1e-6)
    convert(work, up.model, old).assert_faithful(tolerance=1e-6)


@table(
    (7, 13, IMAGE, 'y = Upsample<scales=[1.0,1.0,2.0,1.5], mode="linear">(x)'),
    (9, 10, IMAGE, "<float[4] s = {1,1,1.7,2.5}> y = Upsample(x, s)"),
    (9, 11, f"{IMAGE}, float[4] s", "<float[4] s = {1,1,1.7,2.5}> y = Upsample(x, s)"),
    (10, 13, IMAGE, "<float[4] s = {1,1,0.6,0.7}> y = Resize(x, s)"),
    (9, 18, SCATTER, "y = Scatter<axis=1>(x, i, u)"),
    (11, 18, "float[N,3,M,2] x", "y = Softmax<axis=-2>(x) z = Softmax<axis=0>(x)"),
    (11, 13, "float[2,3,0] x", "y = Softmax(x)"),
    (11, 14, "float[2,3,0] x", "y = Softmax(x)"),
    (13, 18, "float[N,2] x", "c = Concat<axis=0>(x, x) y, z = Split(c)"),
    (13, 11, X, "y = Constant<value_floats=[1.0,2.0]>() z = Constant<value_int=3>()"),
    (13, 10, X, '<float a = {-1}> y = Clip(x, a) z = Clip(x, "", a)'),
    (13, 10, X, "<float r = {0.2}, bool t = {0}> y = Dropout(x, r, t)"),
    (13, 11, X, "y = Dropout<seed=1>(x)"),
    (20, 17, "float[2,3,4,1] x", "y = DFT(x)"),
    (13, 10, "float[2,2] x", "y = Gemm(x, x)"),
    (13, 10, X, "y = Flatten<axis=-1>(x) z = Concat<axis=-2>(x, x)"),
    (13, 10, X, "<int64[2] a = {-1,0}> y = Unsqueeze(x, a) z = ReduceSum(x, a)"),
    (13, 10, X, "<int64[1] a = {-1}, int64[1] s = {1}> y = Slice(x, s, a, a)"),
    (13, 9, X, "<int32[1] a = {-1}, int32[1] s = {1}> y = Slice(x, s, a, a, s)"),
    (18, 13, X, "<int64[3] a = {0,1,2}, int64[6] q = {0,0,1,0,0,2}> "
     'y = Pad(x, q, "", a)'),
    (18, 11, X, "<int64[0] a = {}> y = ReduceMax(x, a) z = ReduceSum(x, a)"),
    (18, 11, X, "<int64[1] a = {1}> y = ReduceSum<noop_with_empty_axes=1>(x, a)"),
    (18, 11, IMAGE, '<int64[4] s = {1,2,7,4}> y = Resize<mode="cubic">(x, "", "", s)'),
    (18, 11, IMAGE, '<float[4] s = {1,1,2,0.6}> y = Resize<antialias=0>(x, "", s)'),
    (18, 11, "float[7] x", "y, a, z = Split<num_outputs=3>(x)"),
    (18, 13, "float[N] x", "y, z = Split<num_outputs=2>(x)"),
    (18, 11, "float[N] x", "c = Concat<axis=0>(x, x) y, z = Split<num_outputs=2>(c)"),
    (19, 9, IMAGE, "y = AveragePool<kernel_shape=[2,2], dilations=[1,1], ceil_mode=0>(x)"),
    (14, 13, X, "<int64[2] s = {6,4}> y = Reshape<allowzero=1>(x, s)"),
    (11, 10, IMAGE, '<float[0] r = {}, float[4] s = {1,1,2,2}> y = Resize<mode="linear", '
     'coordinate_transformation_mode="asymmetric", nearest_mode="floor">(x, r, s)'),
    (11, 18, IMAGE, "<float[0] r = {}, int64[4] s = {1,2,7,7}> y = Resize(x, r, r, s)"),
    (15, 13, X, "y = Shape<start=0, end=3>(x)"),
    (13, 11, X, "y = Softmax(x) z = LogSoftmax<axis=2>(x)"),
    (13, 11, "float[2,5,1,1] x", "y = Softmax<axis=1>(x)"),
)  # fmt: skip
def test_an_op_goes_one_way_with_the_same_results(work, old, new, inputs, body):
    result = convert(work, build(old, inputs, body), new)
    result.assert_faithful(tolerance=1e-6)
    assert not {"Upsample", "Scatter"} & set(result.ops)


@table(
    (18, 19, IMAGE, OVERHANGING_POOL),
    (22, 21, "float[1,1,H,W] x", "y = AveragePool<kernel_shape=[3,3], strides=[3,3], "
     "pads=[1,1,1,1], ceil_mode=1, count_include_pad=1>(x)"),
    (8, 9, "float[1,2,3] x, float[2,3] s", "y = BatchNormalization<spatial=0>(x, s, s, s, s)"),
    (13, 10, f"{X}, float a", "y = Clip(x, a)"),
    (12, 10, "double[3] x", "<double a = {0.1}> y = Clip(x, a)"),
    (11, 10, "float[1,8,H,W] x", 'y = DepthToSpace<blocksize=2, mode="CRD">(x)'),
    (13, 11, X, "<float r = {0.2}, bool t = {1}> y = Dropout(x, r, t)"),
    (7, 10, X, "y, z = Dropout(x)"),
    (10, 13, X, "y, z = Dropout(x)"),
    (13, 10, "float[N] x", "<int64[1] i = {-1}> y = Gather(x, i)"),
    (18, 21, "float[1,4,3] x, float[2] s", "y = GroupNormalization<num_groups=2>(x, s, s)"),
    (8, 7, f"{X}, float[4] w", "y = Max(x, w)"),
    (8, 7, IMAGE, "y, z = MaxPool<kernel_shape=[2,2]>(x)"),
    (18, 17, X, "y = OptionalHasElement(x)"),
    (18, 17, f"{X}, int64[1] a", "<int64[1] a = {1}> y = ReduceMean(x, a)"),
    (13, 10, "float[1,2,H,W] x", '<float[4] s = {1,1,2,2}> y = Resize<mode="linear">(x, "", s)'),
    (13, 10, IMAGE, '<float[4] s = {1,1,2,2}> y = Resize<mode="cubic", '
     'coordinate_transformation_mode="asymmetric">(x, "", s)'),
    (11, 13, IMAGE, "<float[0] r = {}, float[4] s = {1,1,2,2}> "
     'y = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn">(x, r, s)'),
    (16, 15, IMAGE, f"{ROIS} y = RoiAlign(x, r, b)"),
    (10, 9, "float[1,1,N] x", "<int64[1] a = {0}, int64[1] b = {2}> y = Slice(x, a, b, b, b)"),
    (11, 10, X, "<int64[1] k = {2}> y, z = TopK<largest=0>(x, k)"),
)  # fmt: skip
def test_what_the_opset_cannot_say_is_an_error_that_names_the_node(work, old, new, inputs, body):
    model = build(old, inputs, body)
    model.graph.node[-1].name = "culprit"
    message = refusal(work, model, new)
    assert "culprit" in message and model.graph.node[-1].op_type in message


@table(
    (12, 11, X, "y = ArgMax<select_last_index=1>(x)"),
    (10, 9, IMAGE, "y = AveragePool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(x)"),
    (19, 18, IMAGE, "y = AveragePool<kernel_shape=[2,2], dilations=[2,2]>(x)"),
    (19, 18, IMAGE, OVERHANGING_POOL),
    (13, 11, "int32[2] x", "y = Clip(x)"),
    (13, 11, f"{X}, int64[2,1] i", "y = GatherND<batch_dims=1>(x, i)"),
    (20, 19, X, "y = Gelu(x)"),
    (20, 16, "float[1,1,2,2,2] x, float[1,1,1,1,3] g", "y = GridSample(x, g)"),
    (21, 18, "float[1,4,3] x, float[4] s", "y = GroupNormalization<num_groups=2>(x, s, s)"),
    (8, 7, "float[?] x, float[?] w", "y = Sum(x, w)"),
    (19, 18, "float[3] x", '<int64[2] p = {1,1}> y = Pad<mode="wrap">(x, p)'),
    (18, 17, X, '<int64[2] p = {1,1}, int64[1] a = {1}> y = Pad(x, p, "", a)'),
    (11, 10, "double[3] x", "<int64[2] p = {1,1}, double v = {0.1}> y = Pad(x, p, v)"),
    (13, 12, X, "<float[3] s = {1,2,3}> y = QuantizeLinear(x, s)"),
    (21, 19, X, "<float s = {1}> y = QuantizeLinear<output_dtype=3>(x, s)"),
    (18, 17, X, "y = ReduceMax<noop_with_empty_axes=1>(x)"),
    (14, 13, "float[3,0] x", "<int64[2] s = {0,3}> y = Reshape<allowzero=1>(x, s)"),
    (18, 13, IMAGE, '<float[2] s = {2,2}> y = Resize<axes=[2,3]>(x, "", s)'),
    (16, 15, SCATTER, 'y = ScatterElements<axis=1, reduction="add">(x, i, u)'),
    (18, 16, SCATTER, 'y = ScatterElements<axis=1, reduction="max">(x, i, u)'),
    (15, 14, X, "y = Shape<start=1>(x)"),
    (13, 12, X, "y = Softmax<axis=1>(x)"),
)  # fmt: skip
def test_what_the_opset_can_say_in_other_nodes_is_written_out(work, old, new, inputs, body):
    result = work.rewrite(build(old, inputs, body), "--target", "none", "--opset", new)
    assert result.fired[0] != "convert-opset" == result.fired[-1]
    result.assert_faithful(tolerance=1e-5)


def test_an_old_clip_still_bounds_infinity(work):
    result = convert(work, build(10, "float[3] x", "y = Clip<min=0.0>(x)"), 13)
    result.assert_faithful(feeds={"x": [np.inf, -np.inf, 1]})


def test_a_model_of_ir_version_3_stays_valid_with_its_new_operands(work):
    result = convert(work, build(9, X, "y = Slice<starts=[1], ends=[2]>(x)", ir_version=3), 13)
    assert result.constant(result.node("Slice").input[2]).tolist() == [2]
    result.assert_faithful()


def test_the_ir_version_rises_to_what_the_opset_needs_and_weights_stay_constants(work):
    text = "(float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Mul(x, w) }"
    up = convert(work, parse(text, opset=8, ir_version=3), 21)
    assert (up.model.ir_version, [value.name for value in up.model.graph.input]) == (10, ["x"])
    assert "The IR version is now 10, and was 3." in up.stdout
    up.assert_faithful()
    assert convert(work, up.model, 13).model.ir_version == 10


POOLS = ["MaxPool<", "LpPool<", "AveragePool<", "AveragePool<count_include_pad=1, "]


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize(
    "window",
    [
        "kernel_shape=[2,2], strides=[2,2], pads=[1,1,1,1]",
        'kernel_shape=[1,1], strides=[3,2], auto_pad="VALID"',
        "kernel_shape=[3,2], strides=[3,4], pads=[2,0,2,1]",
    ],
)
@pytest.mark.parametrize("sizes", ["5,6", "H,W"])
def test_a_pool_keeps_its_windows_across_opset_22(work, pool, window, sizes):
    model = build(22, f"float[1,1,{sizes}] x", f"y = {pool}{window}, ceil_mode=1>(x)")
    for opset in (21, 22):
        result = convert(work, model, opset)
        for height in range(3, 7):
            result.assert_faithful(dims={"H": height, "W": height + 1})
        inferred = onnx.shape_inference.infer_shapes(result.model).graph.output[0]
        if sizes == "5,6":
            shape = tuple(dim.dim_value for dim in inferred.type.tensor_type.shape.dim)
            assert shape == run_model(model, make_feeds(model))[0].shape
        model.opset_import[0].version = 21


def test_a_pool_on_which_the_opsets_agree_stays_as_it_is(work):
    body = "y = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x)"
    result = convert(work, build(22, "float[1,1,H,W] x", body), 21)
    assert result.model.graph == result.original.graph


def test_sizes_that_count_the_dropped_window_do_not_come_along_to_opset_22(work):
    text = """(float[1,1,5] x) => (float[1,1,{}] y) <float[1,1,4] p> {{
      p = MaxPool<kernel_shape=[2], strides=[2], pads=[1,1], ceil_mode=1>(x)  y = Neg(p) }}"""
    convert(work, parse(text.format("?"), 21), 22).assert_faithful()
    assert "'y' is declared" in refusal(work, parse(text.format(4), 21), 22)


def test_the_ops_that_lose_their_kernel_are_named(work):
    body = f"""{ROIS} n = RandomNormalLike(x) p = GlobalLpPool(n) s = Add(x, p)
               c = MaxPool<kernel_shape=[1,1]>(s) y = RoiAlign(c, r, b)"""
    model = build(17, IMAGE, body)
    assert convert(work, model, 21).stderr == ""
    result = convert(work, model, 22)
    assert "no kernel for GlobalLpPool, RandomNormalLike, RoiAlign at opset 22" in result.stderr
    assert convert(work, result.model, 17).stderr == ""


NESTED = """(float[2,3] x, bool c) => (float[2,1] y) <int64 n = {2}> {
  [branch] y = If(c) <
    then_branch = t () => (float[2,1] a) { [inner] a = ReduceMax<axes=[1]>(x) },
    else_branch = e () => (float[2,1] b) {
      first = local.Sum(x)
      b = Loop(n, "", first) <body = l (int64 i, bool go, float[2,1] v) => (bool on, float[2,1] w) {
        on = Identity(go)  u = Unsqueeze<axes=[0]>(v)  s = Squeeze<axes=[0]>(u)  w = Add(s, s)
      }>
    }>
}
<domain: "local", opset_import: ["" : 11]> Sum (p) => (q) { q = ReduceSum<axes=[1]>(p) }"""


def test_subgraphs_and_functions_move_too_and_other_domains_stay(work):
    up = convert(work, parse(NESTED, 11, imports={"local": 1}), 21)
    down = convert(work, up.model, 11)
    assert attributes(up.node("ReduceMax")) == attributes(up.node("ReduceSum")) == {}
    assert attributes(down.node("ReduceMax")) == attributes(down.node("ReduceSum")) == {"axes": [1]}
    for result in up, down:
        assert result.model.opset_import[1] == result.original.opset_import[1]
        assert {"branch", "inner"} <= {node.name for node in all_nodes(result.model)}
        assert result.counts == up.counts
        for condition in True, False:
            result.assert_faithful(feeds={"c": condition})


def calling(body):
    return parse(
        f"""(float[2,3] x) => (float[?,?] y) {{ y = local.F<n=0>(x) }}
        <domain: "local", opset_import: ["" : 11]> F <n> (p) => (q) {{ {body} }}""",
        opset=11,
        imports={"local": 1},
    )


def test_a_reference_to_a_callers_attribute_stays_where_the_op_is_spelled_alike(work):
    result = convert(work, calling("q = Concat<axis: int = @n>(p, p)"), 18)
    assert result.node("Concat").attribute[0].ref_attr_name == "n"
    result.assert_faithful()


def test_a_reference_whose_meaning_would_change_is_an_error(work):
    assert "inline" in refusal(work, calling("q = Softmax<axis: int = @n>(p)"), 18)


def test_a_softmax_of_unknown_rank_keeps_its_meaning_in_a_function(work):
    convert(work, calling("q = Softmax<axis=0>(p)"), 18).assert_faithful(tolerance=1e-6)


def test_a_type_that_a_function_is_called_with_has_to_be_in_the_opset(work):
    text = """(int8[2] x) => (int8[2] y) { y = local.F(x) }
      <domain: "local", opset_import: ["" : 18]> F (p) => (q) { q = Add(p, p) }"""
    result = work.rewrite(parse(text, imports={"local": 1}), "--target", "none", "--opset", 13)
    assert result.ops == ["Cast", "Cast", "Add", "Cast"]
    result.assert_faithful()


def test_branches_of_different_shapes_do_not_go_below_opset_11(work):
    text = """(float[2] x, bool c) => (float[?] y) { [choice] y = If(c) <
      then_branch = t () => (float[2] a) { a = Neg(x) },
      else_branch = e () => (float[4] b) { b = Concat<axis=0>(x, x) }> }"""
    assert "choice" in refusal(work, parse(text, 13), 10)


def scan(opset, shape, lengths="", more=""):
    return parse(
        f"""(float[{shape}] x) => (float[{shape}] y) {{ [scan] y = Scan({lengths} x) <{more}
          num_scan_inputs=1, body = b (float[2] r) => (float[2] n) {{ n = Neg(r) }}> }}""",
        opset,
    )


def test_a_scan_moves_among_the_opsets_from_9_but_does_not_cross_it(work):
    convert(work, scan(9, "3,2"), 21).assert_faithful()
    assert "scan" in refusal(work, scan(9, "3,2"), 8)
    assert "scan" in refusal(work, scan(8, "1,3,2", lengths='"",'), 9)


def test_every_kind_of_obstacle_is_reported_once(work):
    model = build(20, X, "[g1] a = Bernoulli(x) [g2] b = Bernoulli(a) y = Celu<alpha=-1.0>(b)")
    first, second = refusal(work, model, 11).splitlines()
    assert "g1" in first and "1 more" in first and "Celu" in second


def test_the_opset_that_the_model_has_changes_nothing(work):
    result = work.rewrite(build(13, X, "y = Softmax(x)"), "--target", "none", "--opset", 13)
    assert result.model == result.original and result.fired == []


@pytest.mark.parametrize("opset", [0, 6, 99])
def test_an_opset_out_of_range_is_an_error(work, opset):
    assert f"cannot convert to opset {opset}" in refusal(work, build(13, X, "y = Neg(x)"), opset)


def test_a_target_file_converts_as_the_flag_does_and_the_summary_says_so(work):
    model = build(11, X, "y = ReduceSum<axes=[1]>(x)")
    result = work.apply_passes("{convert-opset: {opset: 18}}", model)
    assert result.model == convert(work, model, 18).model
    assert "The opset is now 18, and was 11." in result.stdout


def test_the_conversion_comes_before_the_target(work):
    result = work.rewrite(build(11, X, "a = Identity(x) y = Softmax(a)"), "--opset", 18)
    assert result.fired[0] == "convert-opset" and "Identity" not in result.ops
    result.assert_faithful(tolerance=1e-6)
